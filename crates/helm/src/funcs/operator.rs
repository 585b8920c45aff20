//! The functions of a ResourceSet's template: Go's own, those of slim-sprig that give the same
//! answer each time, and four that the Flux Operator adds.

use super::function::{Function, keeping};
use crate::go::yaml;
use crate::value::Value;

/// The operator cuts a slug to the length of a label's value.
const MAX_SLUG: usize = 63;

/// A chart can call these, and a ResourceSet cannot.
const ONLY_IN_CHARTS: &str = "include tpl lookup required toToml mustToToml fromToml fromYaml \
    fromYamlArray fromJsonArray toYamlPretty now date dateInZone date_in_zone dateModify \
    date_modify htmlDate htmlDateInZone randAlphaNum randAlpha randAscii randNumeric randBytes \
    uuidv4 shuffle getHostByName bcrypt htpasswd genPrivateKey genCA genCAWithKey \
    genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey encryptAES";

const FUNCTIONS: &[Function] = &[
    keeping("inputs", "", |env, _| Ok(env.inputs.clone().unwrap_or_default())),
    keeping("slugify", "s", |_, args| Ok(slug(&args[0].str()).into())),
    // Unlike Helm's, these keep the last line break.
    keeping("toYaml", "a", |_, args| Ok(with_break(&args[0]).unwrap_or_else(|_| "".into()))),
    keeping("mustToYaml", "a", |_, args| with_break(&args[0])),
];

pub(crate) fn find(name: &[u8]) -> Option<&'static Function> {
    let is_denied = ONLY_IN_CHARTS.split(' ').any(|denied| denied.as_bytes() == name);
    let own = FUNCTIONS.iter().find(|function| function.names.as_bytes() == name);
    own.or_else(|| super::find(name).filter(|_| !is_denied))
}

fn with_break(value: &Value) -> crate::error::Result<Value> {
    Ok(format!("{}\n", yaml::encode(value)?.str()).into())
}

/// As gosimple/slug makes one of English text. It spells other scripts in Latin letters, which
/// this does only for the accented letters of Latin-1.
fn slug(text: &str) -> String {
    const ACCENTED: &str = "àáâãäåçèéêëìíîïñòóôõöøùúûüýÿ";
    const PLAIN: &[u8] = b"aaaaaaceeeeiiiinoooooouuuuyy";
    let mut spelled = String::new();
    for letter in text.to_lowercase().chars() {
        match letter {
            '&' => spelled += "and",
            '@' => spelled += "at",
            'ß' => spelled += "ss",
            '"' | '\'' | '’' => {}
            'a'..='z' | '0'..='9' | '_' => spelled.push(letter),
            _ => match ACCENTED.chars().position(|accented| accented == letter) {
                Some(at) => spelled.push(PLAIN[at].into()),
                None if spelled.ends_with('-') => {}
                None => spelled.push('-'),
            },
        }
    }
    let whole = spelled.trim_matches(['-', '_']);
    match whole.get(..=MAX_SLUG) {
        // It is cut after a word, if it has more than one.
        Some(start) => start[..start.rfind('-').unwrap_or(MAX_SLUG)].into(),
        None => whole.into(),
    }
}
