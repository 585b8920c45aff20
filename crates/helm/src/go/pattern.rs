//! Go's regular expressions on the `regex` crate. The two agree on what matches, and differ in
//! syntax: Go's `\w` is ASCII, its classes do not nest, and a stray `{` is a literal.

use regex::bytes::{Regex, RegexBuilder};

/// `None` if Go would refuse the pattern.
pub(crate) fn compile(pattern: &str) -> Option<Regex> {
    RegexBuilder::new(&translate(pattern)?).size_limit(64 << 20).build().ok()
}

/// The same pattern in the syntax of the `regex` crate.
pub(crate) fn translate(pattern: &str) -> Option<String> {
    let mut translator = Translator { rest: pattern, out: String::new() };
    translator.pattern().map(|()| translator.out)
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
}

enum Atom {
    Char(char),
    Class(String),
}

impl Translator<'_> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn push(&mut self, atom: Atom) {
        match atom {
            Atom::Char(c) if !c.is_control() => self.out += &regex::escape(&c.to_string()),
            Atom::Char(c) => self.out += &format!("\\x{{{:x}}}", c as u32),
            Atom::Class(class) => self.out += &class,
        }
    }

    fn pattern(&mut self) -> Option<()> {
        let mut after_repeat = false;
        while !self.rest.is_empty() {
            let repeat = self.repeat_length()?;
            if repeat > 0 {
                // Go refuses `a**`.
                (!after_repeat).then_some(())?;
                self.out += &self.rest[..repeat];
                self.rest = &self.rest[repeat..];
            } else {
                self.element()?;
            }
            after_repeat = repeat > 0;
        }
        Some(())
    }

    /// The length of the repetition that is next, or 0. `None` for a count that is too large.
    fn repeat_length(&self) -> Option<usize> {
        let counts = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let length = match counts {
            _ if self.rest.starts_with(['*', '+', '?']) => 1,
            Some((counts, _)) => {
                let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
                let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
                if least.is_empty() || !is_number(least) || !is_number(most) {
                    return Some(0);
                }
                let fits =
                    |text: &str| text.is_empty() || text.parse().is_ok_and(|n: u32| n <= 1000);
                (fits(least) && fits(most)).then_some(counts.len() + 2)?
            }
            None => return Some(0),
        };
        Some(length + usize::from(self.rest[length..].starts_with('?')))
    }

    fn element(&mut self) -> Option<()> {
        for (go, own) in
            [(r"\b", r"(?-u:\b)"), (r"\B", r"(?-u:\B)"), (r"\A", r"\A"), (r"\z", r"\z")]
        {
            if self.take(go) {
                self.out += own;
                return Some(());
            }
        }
        if self.take(r"\Q") {
            let (literal, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            literal.chars().for_each(|c| self.push(Atom::Char(c)));
            self.rest = rest;
            return Some(());
        }
        match self.next()? {
            '(' if self.take("?") => {
                let is_named = self.rest.starts_with(['P', '<']);
                let end = self.rest.find(if is_named { &['>'][..] } else { &[':', ')'] })?;
                (is_named || self.rest[..end].chars().all(|c| "imsU-".contains(c))).then_some(())?;
                self.out += &format!("(?{}", &self.rest[..=end]);
                self.rest = &self.rest[end + 1..];
            }
            '[' => self.class()?,
            c @ ('(' | ')' | '|' | '.' | '^' | '$') => self.out.push(c),
            c => self.atom(c).map(|atom| self.push(atom))?,
        }
        Some(())
    }

    fn class(&mut self) -> Option<()> {
        let open = if self.take("^") { "[^" } else { "[" };
        self.out += open;
        let mut is_first = true;
        while std::mem::take(&mut is_first) || !self.take("]") {
            if let Some(end) = self.rest.find(":]").filter(|_| self.rest.starts_with("[:")) {
                self.out += &self.rest[..end + 2];
                self.rest = &self.rest[end + 2..];
                continue;
            }
            let low = self.next().and_then(|c| self.atom(c))?;
            let may_range = matches!(low, Atom::Char(_)) && !self.rest.starts_with("-]");
            self.push(low);
            if may_range && self.take("-") {
                self.out.push('-');
                self.next().and_then(|c| self.atom(c)).map(|high| self.push(high))?;
            }
        }
        self.out.push(']');
        Some(())
    }

    /// The character or class that starts with `c`, which has been read.
    fn atom(&mut self, c: char) -> Option<Atom> {
        if c != '\\' {
            return Some(Atom::Char(c));
        }
        let start = self.rest;
        let letter = self.next()?;
        let ascii = |members: &str| {
            Atom::Class(format!("[{}{members}]", if letter.is_uppercase() { "^" } else { "" }))
        };
        Some(match letter {
            'd' | 'D' => ascii("0-9"),
            'w' | 'W' => ascii("0-9A-Za-z_"),
            's' | 'S' => ascii(r"\t\n\f\r "),
            'a' | 'f' | 'n' | 'r' | 't' | 'v' => {
                Atom::Char("\x07\x0c\n\r\t\x0b".chars().nth("afnrtv".find(letter)?)?)
            }
            'p' | 'P' | 'x' => {
                let plain = if letter == 'x' { 2 } else { 1 };
                let length =
                    if self.rest.starts_with('{') { self.rest.find('}')? + 1 } else { plain };
                let (name, rest) = self.rest.split_at_checked(length)?;
                let name = name.trim_matches(['{', '}']);
                self.rest = rest;
                match (letter, name.strip_prefix('^')) {
                    ('x', _) => Atom::Char(char::from_u32(u32::from_str_radix(name, 16).ok()?)?),
                    (_, Some(name)) => Atom::Class(format!("[^\\{letter}{{{name}}}]")),
                    _ => Atom::Class(format!("\\{letter}{{{name}}}")),
                }
            }
            '0'..='7' => {
                // One other digit alone would be a backreference, which Go does not have.
                let length = start.bytes().take(3).take_while(|d| matches!(d, b'0'..=b'7')).count();
                (letter == '0' || length > 1).then(|| self.rest = &start[length..])?;
                Atom::Char(char::from_u32(u32::from_str_radix(&start[..length], 8).ok()?)?)
            }
            _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => Atom::Char(letter),
            _ => return None,
        })
    }
}
