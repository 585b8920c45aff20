//! Seeded expressions and statements that call every function, with arguments that mostly fit.

use unitsmith_testkit::Rng;

/// Each function, by the letters of its arguments: see [`argument`]. Those in `VOLATILE` are apart.
#[rustfmt::skip]
pub(crate) const SIGNATURES: &[(&str, &str)] = &[
    ("", "hello"),
    ("a", "not empty len toString toStrings quote squote typeOf kindOf toYaml mustToYaml toYamlPretty toJson mustToJson \
        toPrettyJson mustToPrettyJson toRawJson mustToRawJson deepCopy mustDeepCopy html js urlquery call toToml"),
    ("aa", "and or eq ne default coalesce all any deepEqual print println cat quote squote list tuple"),
    ("aaa", "and or eq print coalesce"),
    ("ss", "eq ne lt le gt ge contains hasPrefix hasSuffix trimAll trimall trimPrefix trimSuffix split splitList"),
    ("nn", "eq lt le gt ge add sub mul div mod max biggest min maxf minf addf subf mulf divf"),
    ("nnn", "add mul max minf addf divf"),
    ("n", "int int64 float64 add1 add1f floor ceil toDecimal duration durationRound"),
    ("s", "trim upper lower title untitle swapcase camelcase snakecase kebabcase nospace initials atoi b64enc b64dec \
        b32enc sha1sum sha256sum sha512sum adler32sum regexQuoteMeta getHostByName fail quote toYaml toYamlPretty toJson"),
    ("p", "base osBase dir osDir clean osClean ext osExt isAbs osIsAbs"),
    ("is", "indent nindent trunc repeat abbrev wrap"),
    ("iis", "substr abbrevboth"), ("iss", "wrapWith"), ("sss", "replace"), ("ssi", "plural"), ("sis", "splitn"),
    ("ni", "round"), ("i", "until seq"), ("ii", "seq"), ("iii", "untilStep seq"),
    ("aab", "ternary"), ("sa", "required join"), ("sl", "join"), ("Ka", "typeIs typeIsLike kindIs"),
    ("fa", "printf"), ("fn", "printf"), ("fs", "printf"), ("Faaa", "printf"),
    ("l", "first mustFirst last mustLast rest mustRest initial mustInitial reverse mustReverse compact mustCompact \
        uniq mustUniq sortAlpha toStrings toYaml"),
    ("la", "append push mustAppend mustPush prepend mustPrepend without mustWithout"),
    ("al", "has mustHas"), ("li", "slice mustSlice index"), ("lii", "slice"), ("ll", "concat"), ("il", "chunk mustChunk"),
    ("kaka", "dict"), ("mk", "get hasKey unset pick omit index"), ("mkk", "index pick"), ("mka", "set"), ("kmm", "pluck"),
    ("kkam", "dig"), ("o", "keys values"), ("m", "toToml mustToToml toYaml toYamlPretty toPrettyJson"),
    ("mm", "merge mustMerge mergeOverwrite mustMergeOverwrite"), ("mmm", "merge mergeOverwrite"),
    ("y", "fromYaml fromYamlArray"), ("j", "fromJson fromJsonArray mustFromJson"), ("O", "fromToml"), ("3", "b32dec"),
    ("rs", "regexMatch mustRegexMatch regexFind mustRegexFind"),
    ("rsi", "regexFindAll mustRegexFindAll regexSplit mustRegexSplit"),
    ("rsR", "regexReplaceAll mustRegexReplaceAll regexReplaceAllLiteral mustRegexReplaceAllLiteral"),
    ("v", "semver"), ("cv", "semverCompare"), ("u", "urlParse"), ("U", "urlJoin"),
    ("Lt", "date"), ("Ltz", "dateInZone date_in_zone"), ("t", "htmlDate unixEpoch"), ("tz", "htmlDateInZone"),
    ("dt", "dateModify date_modify mustDateModify must_date_modify"), ("D", "toDate mustToDate"), ("d", "durationRound"),
    ("Ia", "include"), ("Tm", "tpl"), ("ssss", "lookup"),
];

/// Expressions that call the random, timed and costly functions, and whose results do not vary.
#[rustfmt::skip]
pub(crate) const VOLATILE: &[&str] = &[
    r#"list (randAlphaNum 40 | regexMatch "^[[:alnum:]]{40}$") (randAlpha 9 | regexMatch "^[a-zA-Z]{9}$") (randAlpha -1)"#,
    r#"list (randNumeric 9 | regexMatch "^\\d{9}$") (randAscii 99 | regexMatch "^[ -~]{99}$") (randBytes 7 | b64dec | len)"#,
    r#"list (randInt 3 4) (shuffle "abca" | splitList "" | sortAlpha) (uuidv4 | regexMatch "^.{8}-.{4}-4...-[89ab]...-.{12}$")"#,
    r#"list (now | date "2006" | len) (now | dateModify "-90m" | ago | trunc 5) (now | typeOf)"#,
    r#"list (bcrypt "a" | trunc 7) (htpasswd "u" "p" | len) (htpasswd "u:" "p") (bcrypt (repeat 73 "a"))"#,
    r#"list (encryptAES "k" "some text" | decryptAES "k") (encryptAES "k" "x" | len) (decryptAES "secretkey" "30tEfhuJSVRhpG97XCuWgz2okj7L8vQ1s6V9zVUPeDQ=")"#,
    r#"derivePassword 1 "long" "password" "user" "example.com""#,
    r#"list (genPrivateKey "ecdsa" | len) (genPrivateKey "ed25519" | len) (genPrivateKey "other")"#,
    r#"list ((genCA "ca" 1).Key | trunc 35) ((genSelfSignedCert "a" nil (list "a.b") 1).Cert | trunc 31)"#,
    r#"(genSignedCert "a" (list "::1") nil 1 (genCAWithKey "ca" 1 (genPrivateKey "ecdsa"))).Key | trunc 35"#,
    r#"$k := genPrivateKey "ecdsa" }}{{ $ca := genSelfSignedCertWithKey "a" nil nil 1 $k }}{{ eq $k (genSignedCertWithKey "b" nil nil 1 (buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key)) $k).Key"#,
];

/// What the expressions can read.
pub(crate) const VALUES: &str = r#"
five: 5
big: 1000000
half: 0.5
huge: 12345678901234567890123
"yes": yes
octal: 0755
day: 2024-01-02
text: "two\nlines\n"
long: the quick brown fox jumps over the lazy dog, and then  once more over the lazy dog, and then it sleeps
list: [1, "a", null, {a: 1}, [2]]
base: &base {a: 1, b: {c: 2}}
merged: {a: 0, <<: *base, d: 1}
map: {b: 1, a10: "", a2: [], B: {c: false, a: {a: x}}, a: {b: 0, c: "<&>"}, 1: one, 1.5: half, on: off}
"#;

/// What `include` can name.
pub(crate) const HELPERS: &str = r#"{{ define "echo" }}<{{ . }}>{{ end }}{{ define "field" }} {{- .a -}} {{ end }}
{{ define "count" }}{{ range $i, $v := . }}{{ $i }}={{ $v }};{{ else }}none{{ end }}{{ end }}"#;

/// Choices, with ` ¦ ` between them.
fn one_of(rng: &mut Rng, choices: &str) -> String {
    rng.pick(&choices.split(" ¦ ").collect::<Vec<_>>()).to_string()
}

fn quoted(rng: &mut Rng, choices: &str) -> String {
    format!("\"{}\"", one_of(rng, choices))
}

fn argument(rng: &mut Rng, letter: char, depth: usize) -> String {
    let inner = |rng: &mut Rng, letter| argument(rng, letter, depth + 1);
    match letter {
        'a' if depth < 2 && rng.one_in(5) => format!("({})", any_call(rng, depth + 1)),
        'a' => {
            let letter = one_of(rng, if depth < 3 { "s ¦ n ¦ l ¦ m ¦ b ¦ 0 ¦ s" } else { "s ¦ n" });
            inner(rng, letter.chars().next().unwrap())
        }
        '0' => one_of(rng, "nil ¦ $.Values.absent ¦ ($.Values.absent) ¦ ($.Values.absent).deeper"),
        's' if rng.one_in(8) => one_of(rng, r#"$.Values.text ¦ $.Values.long ¦ $.Values.day ¦ $.Release.Name ¦ `raw\n"`"#),
        's' => quoted(rng, r#" ¦ a ¦ , ¦ a,b,,c ¦  padded\t ¦ Hello World ¦ HTTPServer2xx ¦ some_key-name 3D ¦ __aB__ ¦ Bld4Floor3rd ¦ é ß 日本 ¦ yes ¦ 1e3 ¦ 0755 ¦ ~ ¦ a: b ¦ - x ¦ #c ¦ <a&b> ¦ it's \"q\" ¦ a\nb ¦  a\n\n ¦ a\n\tb\n ¦ 12 ¦ -7 ¦ 1:30 ¦ null ¦ YWJj ¦ YQ= ¦ \\ ¦ \u00a0😀\x01 ¦ 2024-01-02 ¦ a.b/c+d"#),
        'i' => one_of(rng, "0 ¦ 1 ¦ 1 ¦ 2 ¦ 2 ¦ 3 ¦ 5 ¦ 8 ¦ 11 ¦ -1 ¦ -3 ¦ 2.0"),
        'n' => one_of(rng, r#"0 ¦ 1 ¦ -2 ¦ 7 ¦ 0x1F ¦ 1_000 ¦ 'a' ¦ 1.5 ¦ -2.5 ¦ 0.1 ¦ 1e21 ¦ 1e-7 ¦ 123456.789 ¦ 9223372036854775807 ¦ "12" ¦ "010" ¦ "0x10" ¦ "3.0" ¦ "1.9" ¦ "x" ¦ true ¦ (add 60 1) ¦ $.Values.five ¦ $.Values.big ¦ $.Values.half ¦ $.Values.huge ¦ $.Values.octal"#),
        'b' => one_of(rng, "true ¦ false ¦ $.Values.yes"),
        'l' if rng.one_in(2) => format!("(list {})", rng.some(4, |rng| inner(rng, 'a')).join(" ")),
        'l' => one_of(rng, r#"$.Values.list ¦ (until 4) ¦ (splitList "," "b,a,,b") ¦ (concat) ¦ (list 1 1 2.0 "1")"#),
        'm' if rng.one_in(2) => format!("(dict {})", rng.some(3, |rng| inner(rng, 'k') + " " + &inner(rng, 'a')).join(" ")),
        'm' => one_of(rng, r#"(deepCopy $.Values.map) ¦ (deepCopy $.Values.map.B) ¦ (deepCopy $.Values.merged) ¦ (dict "a" (dict "b" 1 "d" nil) "b" (list 1)) ¦ (dict "a" (list (dict "x" 1) (dict)) "c" (dict)) ¦ (fromYaml "") ¦ (fromJson "null")"#),
        'o' => format!("(dict \"a\" {})", inner(rng, 'a')),
        'k' => quoted(rng, "a ¦ a ¦ b ¦ b ¦ c ¦ B ¦ a2 ¦ a b"),
        'K' => quoted(rng, "string ¦ int ¦ float64 ¦ map ¦ slice ¦ invalid ¦ []interface {} ¦ map[string]interface {}"),
        'f' => rng.fill("\"%<||||+|-|0| |-0|+0><|||3|9><||||.0|.2|.10><v|v|s|s|d|d|q|f|e|g|t|T|o|c|U|E|G|z>!\""),
        'F' => quoted(rng, "%s-%s ¦ %v %v %v %v ¦ %[2]v %[1]v ¦ %[5]v ¦ %*v ¦ 100%% %v% ¦ %#v %#v %#v ¦ %-8v|%8v|%v"),
        'p' => rng.fill("\"<|/|./|../><a|a/b|a//b/..|.|><|.txt|.tar.gz|/>\""),
        'y' if rng.one_in(2) => format!("(toYaml {})", inner(rng, 'a')),
        'y' => quoted(rng, r"a: 1\na: 2 ¦ [1, on, 0o7, 1_0, ~] ¦ a: 1\n---\nb: 2 ¦   a: 1\nb: 2 ¦ a: &x {b: 1}\nc: *x ¦ # only ¦ a: |\n  t ¦ 1e3: 1.0 ¦ a: !!str 1"),
        'j' if rng.one_in(2) => format!("(toJson {})", inner(rng, 'a')),
        'j' => one_of(rng, r#"`{"a":1e2,"a":[null,"\ud83d\ude00\ud800"]}` ¦ `[1, 2.50]` ¦ `null` ¦ `"a"` ¦ """#),
        'O' => one_of(rng, r#""a = 1\nb = [1.5, 'x']\n[c.d]\ne = true" ¦ "[[a]]\nb = 0x10\n[[a]]" ¦ """#),
        '3' => format!("(b32enc {})", inner(rng, 's')),
        'r' => one_of(rng, r#""a" ¦ "" ¦ `\w+` ¦ `(\w)(?P<n>\s*)` ¦ `[^a-z]*` ¦ `^|$` ¦ `(?i)h.*?o` ¦ `\b` ¦ `[[:upper:]\d-]` ¦ `{{|[[]|a{2}` ¦ `(?m)^\S` ¦ `\Q.\E|\pL` ¦ `[,&&]` ¦ `(` ¦ `a**` ¦ `\<`"#),
        'R' => quoted(rng, "- ¦  ¦ $1 ¦ ${1}x ¦ $1x ¦ [$0] ¦ $n$$ ¦ ${ ¦ $"),
        'v' => rng.fill("\"<|v><0|1|2><|.0|.2|.2.0|.2.3|.0.3|.3.1><||||-0|-rc.1|-eks1|+rke2r1>\""),
        'c' => {
            let term = |rng: &mut Rng| {
                one_of(rng, " ¦ = ¦ != ¦ > ¦ < ¦ >= ¦ <= ¦ >=  ¦ ~ ¦ ^ ¦ ~>") + &rng.fill("<|v><0|1|1|2|*><|.0|.2|.x|.2.3|.2.x|.0.0|.0.3><|||-0|-rc.2>")
            };
            let second = one_of(rng, " ¦  ¦  ¦ , ¦   ¦  || ");
            let second = if second.is_empty() { second } else { second + &term(rng) };
            if rng.one_in(9) { "\"1.0 - 1.2\"".into() } else { format!("\"{}{second}\"", term(rng)) }
        }
        'u' => rng.fill("\"<https://|oci://|//||mailto:><|u@|u:p%40@><a.b|a.b:80|[::1]:1|><|/|/a%20b/c d><|?q=1&r><|#f>\""),
        'U' => format!("(urlParse {})", inner(rng, 'u')),
        't' => one_of(rng, r#"(toDate "2006-01-02" "2024-02-29") ¦ (toDate "2006-01-02T15:04:05Z07:00" "2023-07-04T13:05:09.25+02:00") ¦ (toDate "2006" "bad")"#),
        'L' => quoted(rng, "2006-01-02T15:04:05Z07:00 ¦ Mon Jan _2 3:4:5 PM MST 06 ¦ Monday January 2 002 pm -0700 ¦ 05.000 05,999 -07 x_2006"),
        'z' => quoted(rng, "UTC ¦ Local ¦ Europe/Paris ¦ Asia/Kolkata ¦ Nowhere"),
        'd' => quoted(rng, "1h30m ¦ -1.5h ¦ 90s ¦ 2400h ¦ 1ms ¦ 1d ¦ 0"),
        'D' => one_of(rng, r#""02 Jan 06 15:04 -0700" "03 feb 99 07:08 -0130" ¦ "2006-01-02" "2023-02-29" ¦ "1/2/2006 3:04PM" "12/5/2020 12:30AM" ¦ "15:04:05" "01:02:03.5""#),
        'I' => quoted(rng, "echo ¦ field ¦ count ¦ absent"),
        'T' => one_of(rng, r#""plain <no value>" ¦ "{{ .a }}/{{ .x }}" ¦ `{{ define "echo" }}new{{ end }}{{ include "echo" 1 }}` ¦ `{{ tpl "{{ . }}" .b }}` ¦ "{{" ¦ """#),
        other => panic!("no argument is written `{other}`"),
    }
}

/// A call of `name`. Now and then an argument has the wrong type, or comes through a pipe.
pub(crate) fn call(rng: &mut Rng, name: &str, letters: &str, depth: usize) -> String {
    let mut one = |letter| {
        // A wrong argument is the present time to the functions of dates, and a complaint to parsers.
        let is_wrong = rng.one_in(60) && !"tyjO3Do".contains(letter);
        argument(rng, if is_wrong { 'a' } else { letter }, depth)
    };
    let mut arguments: Vec<_> = letters.chars().map(&mut one).collect();
    match arguments.pop_if(|last| rng.one_in(4) && last != "nil" && letters != "D") {
        Some(last) => format!("{last} | {name} {}", arguments.join(" ")),
        None => format!("{name} {}", arguments.join(" ")),
    }
}

fn any_call(rng: &mut Rng, depth: usize) -> String {
    let (letters, names) = SIGNATURES[rng.below(SIGNATURES.len())];
    let name = rng.pick(&names.split_whitespace().collect::<Vec<_>>());
    call(rng, name, letters, depth)
}

/// Text and actions, with blocks, variables and trim markers.
pub(crate) fn statements(rng: &mut Rng, depth: usize, in_loop: bool) -> String {
    let statement = |rng: &mut Rng| {
        let (open, close) = (one_of(rng, "{{ ¦ {{  ¦ {{- "), one_of(rng, "}} ¦  }} ¦  -}} ¦ \n}}"));
        let action = |inside: &str| format!("{open}{inside}{close}");
        let body = |rng: &mut Rng, in_loop| statements(rng, depth + 1, in_loop);
        let value = argument(rng, 'a', 2).replace("nil", "0");
        match rng.below(if depth < 3 { 12 } else { 7 }) {
            0 | 1 => one_of(rng, "a ¦  b  ¦ \n  ¦ }} ¦ {{/* c */}} ¦  {{- /* c */ -}} "),
            2 => action(&one_of(rng, ". ¦ $x ¦ $x ¦ $.Chart.Name ¦ kindOf . ¦ $.Values.map.a.c")),
            3 => action(&format!("$x {} {value}", one_of(rng, ":= ¦ ="))),
            4 if in_loop => action(&one_of(rng, "break ¦ continue")),
            4 | 5 => action(&value),
            6 => action(&format!("template \"echo\" {value}")),
            7..=9 => {
                let keyword = one_of(rng, "if ¦ with");
                let head = action(&format!("{keyword} {}{value}", one_of(rng, " ¦  ¦ $x := ")));
                let next = one_of(rng, &format!("else ¦ else {keyword} $x ¦ else {keyword} 0"));
                [head, body(rng, in_loop), action(&next), body(rng, in_loop), action("end")]
                    .concat()
            }
            _ => {
                let letter = ['l', 'm', 'i'][rng.below(3)];
                let head = format!(
                    "range {}{}",
                    one_of(rng, " ¦ $x := ¦ $x, $y := ¦ $x = "),
                    argument(rng, letter, 2)
                );
                [action(&head), body(rng, true), action("else"), body(rng, false), action("end")]
                    .concat()
            }
        }
    };
    rng.some(4, statement).concat()
}
