//! Finds the values of Secrets in other text, plain or encoded.
//!
//! A Secret's value may be a whole file, so its parts count too. A part that tells nobody anything,
//! such as `true` or a port, is left visible: to hide it would hide every ordinary use of it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use data_encoding::BASE32_NOPAD;
use sha1::{Digest as _, Sha1};
use unitsmith_model::kube::{among, is_placeholder};
use unitsmith_model::secrecy::{is_plain, looks_generated};
use unitsmith_model::{Digest, Secrets};
use unitsmith_yaml::{Node, Origin};

/// A shorter value is never hidden by its value.
const SHORTEST: usize = 4;
/// A shorter value would be found inside unrelated words, so it is hidden only as a whole word.
const SHORTEST_INSIDE: usize = 8;
/// A longer run of letters is no word of our own sentences.
const LONGEST_WORD: usize = 13;

/// Words that Secrets hold as settings, and that say nothing of one installation.
const ORDINARY: &str = "true false null none auto default enabled disabled enable disable require required prefer \
    always never admin root user postgres postgresql mysql redis mongodb http https grpc helm json yaml text \
    debug info warn warning error localhost 127.0.0.1 0.0.0.0 main master latest stable production staging \
    opaque config cluster clusterip nodeport loadbalancer ifnotpresent readwriteonce secret configmap \
    flux password";

const SECRET_KEYS: &str = "pass pwd token secret key auth cred salt seed pin";

/// Every spelling of every secret.
pub(super) struct SecretMatcher {
    automaton: Option<AhoCorasick>,
    /// For each of its patterns, the secrets that it spells, by their places in the set.
    spelled: Vec<Vec<usize>>,
}

impl SecretMatcher {
    pub(super) fn new(secrets: &Secrets) -> Self {
        let mut all = BTreeMap::<String, Vec<usize>>::new();
        for (at, secret) in secrets.iter().enumerate() {
            let mut parts = BTreeSet::new();
            add_parts(secret, 2, &mut parts);
            for spelling in parts.iter().flat_map(|part| spellings(part)) {
                all.entry(spelling).or_default().push(at);
            }
        }
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).match_kind(MatchKind::Standard);
        let build = || builder.build(all.keys()).expect("any texts can be searched for");
        Self { automaton: (!all.is_empty()).then(build), spelled: all.into_values().collect() }
    }

    pub(super) fn secrets_in(&self, text: &str) -> impl Iterator<Item = usize> {
        let found =
            self.automaton.iter().flat_map(move |automaton| automaton.find_overlapping_iter(text));
        found.flat_map(|found| &self.spelled[found.pattern()]).copied()
    }

    /// `text` with `replacement` in the place of each secret.
    pub(super) fn hide<'t>(&self, text: &'t str, replacement: &str) -> Cow<'t, str> {
        self.hide_from(text, 0, replacement)
    }

    /// The same, but up to the byte `own` the text is our own sentence. A plain word of that stays,
    /// even if a Secret holds it: the gap would garble the sentence, and give the word away.
    pub(super) fn hide_from<'t>(
        &self,
        text: &'t str,
        own: usize,
        replacement: &str,
    ) -> Cow<'t, str> {
        let Some(automaton) = &self.automaton else { return text.into() };
        let is_word = |letter: char| letter.is_alphanumeric();
        let mut spans = Vec::new();
        for found in automaton.find_overlapping_iter(text) {
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            if found.end() <= own && is_prose(before, &text[found.range()], after) {
                continue;
            }
            if found.len() >= SHORTEST_INSIDE
                || !before.ends_with(is_word) && !after.starts_with(is_word)
            {
                // In base64, the letters on either side hold a few bits of the secret too.
                let start = before.strip_suffix(is_word).unwrap_or(before).len();
                let rest = after.strip_prefix(is_word).unwrap_or(after).trim_start_matches('=');
                let rest =
                    if rest.starts_with(is_word) && after.starts_with('=') { after } else { rest };
                spans.push((start, text.len() - rest.len()));
            }
        }
        spans.sort_unstable();
        let (mut hidden, mut done) = (String::new(), None);
        for (start, end) in spans {
            if done.is_none_or(|done| start > done) {
                hidden.extend([&text[done.unwrap_or(0)..start], replacement]);
            }
            done = done.max(Some(end));
        }
        done.map_or(text.into(), |done| (hidden + &text[done..]).into())
    }
}

/// `word` is a short word of a sentence: it is no part of a name, and in no quotation.
fn is_prose(before: &str, word: &str, after: &str) -> bool {
    let is_quoted = ['`', '"'].iter().any(|mark| before.matches(*mark).count() % 2 == 1);
    let rest = after.trim_start_matches("'s").trim_start_matches(['s', ',', '.', ';', ':']);
    word.len() <= LONGEST_WORD
        && word.bytes().all(|letter| letter.is_ascii_alphabetic())
        && !word.bytes().skip(1).any(|letter| letter.is_ascii_uppercase())
        && !is_quoted
        && (before.is_empty() || before.ends_with(' '))
        && (rest.is_empty() || rest.starts_with(' '))
}

/// It is worth hiding by its value: no short word, amount, common setting or placeholder.
fn is_distinctive(value: &str) -> bool {
    // A port, a count, or an amount such as `512Mi` or `30s`.
    let unit = value.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let is_amount = (1..=5).contains(&(value.len() - unit.len()))
        && (unit.is_empty() || among("ms s m h d Ki Mi Gi Ti", unit));
    value.len() >= SHORTEST
        && !is_amount
        && !among(ORDINARY, &value.to_ascii_lowercase())
        && !stands_in(value)
}

/// It is what SOPS or an unknown variable leaves in the place of the value.
fn stands_in(value: &str) -> bool {
    is_placeholder(value) && value.starts_with(['$', 'E']) && value.ends_with(['}', ']'])
}

/// Adds `secret` and the values inside it: those of a file, or the password of a URL.
fn add_parts(secret: &str, depth: usize, parts: &mut BTreeSet<String>) {
    let bare = secret.trim().trim_matches(['"', '\'']);
    if !is_distinctive(bare) || !parts.insert(bare.into()) {
        return;
    }
    // With its line break it has another base64.
    parts.insert(secret.into());
    let Some(depth) = depth.checked_sub(1) else { return };
    let mut add = |part: &str| add_parts(part, depth, parts);
    let is_file = bare.contains('\n') || bare.starts_with(['{', '[']);
    let documents =
        is_file.then(|| unitsmith_yaml::parse(bare.as_bytes(), &Origin::local("")).ok()).flatten();
    match documents.filter(|documents| documents.iter().all(|document| document.scalar().is_none()))
    {
        Some(documents) => documents.iter().for_each(|document| leaves("", document, &mut add)),
        None if is_file => {
            let lines =
                bare.lines().map(str::trim).filter(|line| !line.starts_with(['#', '[', '-']));
            let settings = lines.map(|line| assigned(line).unwrap_or(("", line)));
            settings
                .filter(|(key, value)| !is_setting(key, value))
                .for_each(|(_, value)| add(value));
        }
        None => {
            let user_info = bare.split_once("://").map_or(bare, |(_, rest)| rest).rsplit_once('@');
            user_info
                .and_then(|(user_info, _)| user_info.split_once(':'))
                .into_iter()
                .for_each(|(_, password)| add(password));
            let setting = assigned(bare).filter(|(key, value)| !is_setting(key, value));
            setting.into_iter().for_each(|(_, value)| add(value));
            // As in `Bearer TOKEN` or `USER:PASSWORD`.
            let words = bare.split([' ', ':', ',', ';', '=', '&', '@']);
            words.filter(|word| looks_generated(word) && !word.contains('/')).for_each(&mut add);
            // As the `auth` of a Docker configuration.
            let decoded =
                BASE64_STANDARD.decode(bare).ok().and_then(|bytes| String::from_utf8(bytes).ok());
            decoded
                .iter()
                .flat_map(|text| text.rsplit(':').next())
                .filter(|text| text.len() >= SHORTEST_INSIDE)
                .for_each(add);
        }
    }
}

/// The key and the value in a line such as `KEY=value` or `key: value`.
fn assigned(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once('=').or_else(|| line.split_once(": "))?;
    let is_key =
        key.trim().chars().all(|letter| letter.is_alphanumeric() || "_.- ".contains(letter));
    (is_key && !value.trim_matches('=').is_empty()).then(|| (key, value.trim()))
}

/// A file in a Secret is mostly plain words, such as `namespace` or `info`. Those count only
/// under a key that sounds secret.
fn is_setting(key: &str, value: &str) -> bool {
    let key = key.to_ascii_lowercase();
    let sounds_secret = SECRET_KEYS.split(' ').any(|part| key.contains(part));
    !sounds_secret && is_plain(value)
}

fn leaves(key: &str, node: &Node, add: &mut dyn FnMut(&str)) {
    node.text().filter(|text| !is_setting(key, text)).into_iter().for_each(&mut *add);
    node.items().iter().for_each(|item| leaves(key, item, add));
    node.entries().for_each(|(key, value)| leaves(key, value, add));
}

/// The value, and what the usual functions of a template make of it. Case is ignored.
fn spellings(value: &str) -> Vec<String> {
    let quoted = serde_json::Value::from(value).to_string();
    let quoted = &quoted[1..quoted.len() - 1];
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
        true => char::from(byte).into(),
        false => format!("%{byte:02X}"),
    };
    let in_url: String = value.bytes().map(escape).collect();
    let mut all = vec![
        value.into(),
        quoted.into(),
        // Go's JSON encoder, and so Helm's `toJson`, escapes these three.
        quoted.replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026"),
        value.replace('\'', "''"),
        in_url.replace("%20", "+"),
        in_url,
        hex::encode(value),
        // A digest lets a reader confirm a guess.
        Digest::of(value).hex(),
        hex::encode(Sha1::digest(value)),
        BASE64_STANDARD.encode(value),
        BASE32_NOPAD.encode(value.as_bytes()),
    ];
    for bytes in [value.into(), BASE64_STANDARD.encode(value)] {
        let inside =
            base64_inside(bytes.as_bytes()).filter(|letters| letters.len() >= SHORTEST_INSIDE);
        all.extend(
            inside.flat_map(|letters| [letters.replace('+', "-").replace('/', "_"), letters]),
        );
    }
    all
}

/// The letters that `bytes` give inside a longer text in base64, at each of the three offsets.
fn base64_inside(bytes: &[u8]) -> impl Iterator<Item = String> {
    (0..3).map(move |offset: usize| {
        let letters = BASE64_STANDARD_NO_PAD.encode([&[0, 0][..offset], bytes].concat());
        // Letters that also hold bits of a neighbour are left off.
        let (start, end) = ((offset * 8).div_ceil(6), (offset + bytes.len()) * 8 / 6);
        letters.get(start..end).unwrap_or_default().into()
    })
}
