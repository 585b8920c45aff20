//! Credentials that are known by their form, whoever holds them.
//!
//! This catches what no Secret of the release holds, such as a password in a URL or a token in an
//! argument. A match is replaced, and the text around it stays readable.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use unitsmith_model::secrecy::SECRET_NAME;

/// What stands in the place of a secret.
pub(super) const HIDDEN: &str = "(hidden)";

/// `NAME` in the pattern stands for the end of a name such as `password`.
fn regex(pattern: &str) -> Regex {
    Regex::new(&pattern.replace("NAME", SECRET_NAME)).expect("the patterns here are valid")
}

/// Tokens whose issuers publish their form: GitHub, GitLab, Slack, AWS, Google, Stripe, Vault, npm,
/// Docker Hub, PyPI, SendGrid, OpenAI, DigitalOcean, Grafana, age, RKE2 and any JWT.
const TOKENS: &str = r"(?-u:\b)(?:
    gh[pousr]_[A-Za-z0-9]{20,} | github_pat_[A-Za-z0-9_]{20,} | gl(?:pat|dt|rt|ptt|cbt)-[A-Za-z0-9_.-]{16,}
    | x(?:ox[abeprs]|app)-[A-Za-z0-9-]{10,} | A[KS]IA[A-Z0-9]{16} | AIza[A-Za-z0-9_-]{30,} | ya29\.[A-Za-z0-9_-]{20,}
    | [sr]k_(?:live|test)_[A-Za-z0-9]{16,} | hv[sb]\.[A-Za-z0-9_-]{20,} | npm_[A-Za-z0-9]{30,} | dckr_pat_[A-Za-z0-9_-]{20,}
    | pypi-AgE[A-Za-z0-9_-]{20,} | SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,} | sk-(?:proj-|ant-)[A-Za-z0-9_-]{20,} | sk-[A-Za-z0-9]{32,}
    | do[por]_v1_[a-f0-9]{40,} | gl(?:sa|c)_[A-Za-z0-9_+/=]{30,} | AGE-SECRET-KEY-1[A-Z0-9]{40,} | K10[a-f0-9]{64}::[!-~]+
    | eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*)";

/// In each alternative, the groups are what stays before and after the credential.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let alternatives = [
        r"(://)[^/ \n]*[^/ \n@](@)",
        r"(://[^/:@ \n]*:)[^ \n@]*[^0-9 \n@/][^ \n@]*(@[a-zA-Z0-9.-]+(?:[:/?]|$))",
        r"([a-zA-Z0-9_]:)[^ \n]+(@(?:tcp|unix)\()",
        r"(jdbc:oracle:[a-z]+:[^/ \n@]+/)[^ \n@]+(@)",
        r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[A-Za-z0-9/_-]+()",
        r#"((?-u:\b)curl [^\n]{0,200}?(?:-u|--user)[ =]["']?[^ :\n]+:)[^ \n"'$][^ \n"']*()"#,
        r#"((?-u:\b)(?:mysql|mariadb)[a-z-]* [^\n]{0,200}?(?-u:\B)-p["']?)[^ \n"'$][^ \n"']*()"#,
        r"((?-u:\b)Bearer )[A-Za-z0-9_.~+/=-]{16,}()",
        r"()-----BEGIN [A-Z ]*PRIVATE KEY(?s:.*?)(?:END [A-Z ]*PRIVATE KEY[A-Z ]*-----|$)()",
        // The start of such a key in base64.
        r"()LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFURS|FQyBQUklWQVRF|PUEVOU1NIIFBSSVZBVEU|FTkNSWVBURUQgUFJJVkFURS)[A-Za-z0-9+/=]*()",
        &format!("(){}()", TOKENS.replace([' ', '\n'], "")),
    ];
    regex(&alternatives.join("|"))
});

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"((?:NAME|(?i-u:;pwd|accountkey|[?&]sig))["']?[ \t]*[:=][ \t]*|--[a-z-]*NAME[ \t]+)([^ \t\r\n].*)"#,
    )
});

/// In a connection string or a query, where the next setting starts.
static NEXT_SETTING: LazyLock<Regex> =
    LazyLock::new(|| regex("[;& ][A-Za-z][A-Za-z_ ]{1,24}=[^=]"));

static MENTION: LazyLock<Regex> = LazyLock::new(|| regex(r#"NAME["']?[ \t]*(?:[,}]|:?[ \t]*$)"#));

/// The text without passwords in URLs and connection strings, well-known tokens and private keys.
pub(super) fn without_credentials(text: &str) -> Cow<'_, str> {
    CREDENTIAL.replace_all(text, |found: &Captures| {
        let kept: Vec<_> = found.iter().skip(1).flatten().map(|group| group.as_str()).collect();
        kept.join(HIDDEN)
    })
}

/// The text without what it gives to a name such as `password`.
pub(super) fn without_assignments(text: &str) -> Cow<'_, str> {
    let (mut masked, mut rest) = (String::new(), text);
    while let Some((name, value)) =
        ASSIGNMENT.captures(rest).and_then(|found| found.get(1).zip(found.get(2)))
    {
        // A value runs to the end of its line, unless it is plainly one setting among several.
        let is_bare = name.as_str().ends_with('=') && !value.as_str().starts_with(['"', '\'', '{']);
        let next = NEXT_SETTING.find(value.as_str()).filter(|_| is_bare);
        masked.extend([&rest[..value.start()], HIDDEN]);
        rest = &rest[next.map_or(value.end(), |next| value.start() + next.start())..];
    }
    if masked.is_empty() { text.into() } else { (masked + rest).into() }
}

/// The line ends in a name such as `password`, or has one before a comma: a value may follow.
pub(crate) fn mentions_secret(line: &str) -> bool {
    MENTION.is_match(line)
}
