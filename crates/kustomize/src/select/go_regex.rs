//! Go's regular expressions in the syntax of the `regex` crate. The two are close, but each takes
//! some that the other refuses, and a few mean different things.

/// Go refuses a larger count in `{n,m}`.
const MAX_COUNT: u32 = 1000;

/// `None` if Go would refuse it. What both refuse may be passed on as it is.
pub(super) fn translate(expression: &str) -> Option<String> {
    let (mut out, mut rest) = (String::new(), expression);
    let mut follows_repeat = false;
    while !rest.is_empty() {
        if let Some(length) = repeat(rest)? {
            if std::mem::replace(&mut follows_repeat, true) {
                return None;
            }
            let length = length + usize::from(rest[length..].starts_with('?'));
            out.push_str(rest.get(..length)?);
            rest = &rest[length..];
            continue;
        }
        follows_repeat = false;
        match take(&mut rest)? {
            '\\' if rest.starts_with('Q') => {
                let (plain, after) = rest[1..].split_once("\\E").unwrap_or((&rest[1..], ""));
                out.push_str(&regex::escape(plain));
                rest = after;
            }
            '\\' if rest.starts_with(['A', 'z', 'b', 'B']) => out.extend(['\\', take(&mut rest)?]),
            '\\' => out.push_str(&escape(&mut rest)?),
            '[' => out.push_str(&class(&mut rest)?),
            '(' if rest.starts_with('?') => {
                rest = &rest[1..];
                let after_flags = rest.trim_start_matches(['i', 'm', 's', 'U', '-']);
                if !after_flags.starts_with([':', ')']) && !rest.starts_with(['P', '<']) {
                    return None;
                }
                out.push_str("(?");
            }
            // It starts no count, as in `${NAME}`.
            '{' => out.push_str("\\{"),
            other => out.push(other),
        }
    }
    Some(out)
}

fn take(rest: &mut &str) -> Option<char> {
    let first = rest.chars().next()?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}

/// The length of the repetition operator that `rest` starts with, if it does.
fn repeat(rest: &str) -> Option<Option<usize>> {
    if rest.starts_with(['*', '+', '?']) {
        return Some(Some(1));
    }
    let Some((inner, _)) = rest.strip_prefix('{').and_then(|after| after.split_once('}')) else {
        return Some(None);
    };
    let bounds =
        inner.strip_suffix(',').filter(|low| !low.contains(',')).unwrap_or(inner).splitn(2, ',');
    let is_number = |text: &str| {
        text == "0"
            || (text.starts_with(|c| c != '0') && text.bytes().all(|byte| byte.is_ascii_digit()))
    };
    if !bounds.clone().all(is_number) {
        return Some(None);
    }
    let fits = |bound: &str| bound.parse().is_ok_and(|count: u32| count <= MAX_COUNT);
    bounds.into_iter().all(fits).then_some(Some(inner.len() + 2))
}

fn literal(code: u32) -> String {
    format!("\\x{{{code:x}}}")
}

/// What follows a backslash. Go's `\d`, `\s` and `\w` know only ASCII.
fn escape(rest: &mut &str) -> Option<String> {
    let octal = rest.bytes().take(3).take_while(|digit| (b'0'..b'8').contains(digit)).count();
    if octal > 1 || rest.starts_with('0') {
        let code = u32::from_str_radix(&rest[..octal], 8).ok()?;
        *rest = &rest[octal..];
        return Some(literal(code));
    }
    let letter = take(rest)?;
    let not = if letter.is_ascii_uppercase() { "^" } else { "" };
    Some(match letter {
        'd' | 'D' => format!("[{not}0-9]"),
        's' | 'S' => format!("[{not}\\t\\n\\f\\r ]"),
        'w' | 'W' => format!("[{not}0-9A-Za-z_]"),
        'p' | 'P' | 'x' if rest.starts_with('{') => {
            let (name, after) = rest.split_once('}')?;
            *rest = after;
            format!("\\{letter}{name}}}")
        }
        'p' | 'P' | 'x' | 'a' | 'f' | 'n' | 'r' | 't' | 'v' => format!("\\{letter}"),
        _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => literal(letter.into()),
        _ => return None,
    })
}

/// What follows a `[`. In Go, classes do not nest, and there are no operations on them.
fn class(rest: &mut &str) -> Option<String> {
    let mut out = String::from("[");
    if rest.starts_with('^') {
        out.push(take(rest)?);
    }
    let member = |rest: &mut &str| match take(rest)? {
        '\\' => escape(rest),
        other if other.is_ascii_punctuation() => Some(literal(other.into())),
        other => Some(other.into()),
    };
    loop {
        if let Some((name, after)) =
            rest.strip_prefix("[:").and_then(|after| after.split_once(":]"))
        {
            out.extend(["[:", name, ":]"]);
            *rest = after;
        } else {
            let low = member(rest)?;
            out.push_str(&low);
            if rest.starts_with('-') && !rest.starts_with("-]") && !low.starts_with('[') {
                out.push(take(rest)?);
                out.push_str(&member(rest)?);
            }
        }
        if rest.starts_with(']') {
            out.push(take(rest)?);
            return Some(out);
        }
    }
}
