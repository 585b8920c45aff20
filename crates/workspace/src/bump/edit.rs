//! Sets one value in YAML text, and leaves every other byte as it is.

use std::ops::Range;
use std::sync::Arc;

use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Origin, Pos, parse};

/// `value` must need no quotes. Maps on the way to `path` are made if they are missing.
pub(super) fn set(text: &str, origin: &Arc<Origin>, path: &[&str], value: &str) -> Result<String> {
    let (mark, body) = text.split_at(if text.starts_with('\u{feff}') { 3 } else { 0 });
    let read = |text: &str| {
        Ok::<_, Error>(parse(text.as_bytes(), origin)?.into_iter().next().unwrap_or_default())
    };
    let mut document = read(body)?;
    let pos = document.at(path).map_or(Pos::new(origin, 0, 0), |node| node.pos().clone());
    let edited = splice(body, &document, path, value)
        .map(|(span, new)| [&body[..span.start], &new, &body[span.end..]].concat());
    // An anchor, an alias or a block scalar can make the edit mean something else.
    let is_right = |edited: &String| {
        let Ok(mut new) = read(edited) else { return false };
        let has_value = new.at(path).and_then(Node::text) == Some(value);
        [&mut new, &mut document].into_iter().for_each(|tree| tree.set_at(path, Node::null()));
        has_value && new == document
    };
    let refusal = || {
        Error::input(format!("`{}` is not written in a way that can be edited", path.join(".")))
            .at(&pos)
            .hint("write it as a plain value, with no anchor or alias")
    };
    edited.filter(is_right).map(|edited| format!("{mark}{edited}")).ok_or_else(refusal)
}

/// The bytes to replace, and what to put there.
fn splice(
    text: &str,
    document: &Node,
    path: &[&str],
    value: &str,
) -> Option<(Range<usize>, String)> {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let depth = (0..=path.len()).rfind(|depth| document.at(&path[..*depth]).is_some())?;
    let (node, rest) = (document.at(&path[..depth])?, &path[depth..]);
    let nested = |keys: &[&str]| {
        keys.iter().rfold(value.to_string(), |inner, key| format!("{{{key}: {inner}}}"))
    };
    let entry = || Some(format!("{}: {}", rest.first()?, nested(&rest[1..])));
    let insert = |at: usize, new: String| Some((at..at, new));
    if depth == 0 && !node.is_flow() {
        let end_line = if text.is_empty() || text.ends_with('\n') { "" } else { newline };
        return insert(text.len(), format!("{end_line}{}{newline}", entry()?));
    }
    if node.is_null() && node.text()?.is_empty() {
        let (key, _) = document
            .at(&path[..depth - 1])?
            .pairs()
            .iter()
            .find(|(key, _)| key.text() == Some(path[depth - 1]))?;
        let start = offset(text, key.pos())?;
        return insert(start + text[start..].find(':')? + 1, format!(" {}", nested(rest)));
    }
    let start = offset(text, node.pos())?;
    if node.is_flow() && node.is_map() {
        return insert(start + 1, entry()? + if node.pairs().is_empty() { "" } else { ", " });
    }
    if let Some((first, _)) = node.pairs().first() {
        let key = offset(text, first.pos())?;
        let line = text[..key].rfind('\n').map_or(0, |at| at + 1);
        // A comment stays with the key that it is above.
        let comments = text[..line]
            .split_inclusive('\n')
            .rev()
            .take_while(|above| above.trim_start().starts_with('#'));
        return insert(
            line - comments.map(str::len).sum::<usize>(),
            format!("{}{}{newline}", &text[line..key], entry()?),
        );
    }
    let start = start + usize::from(text[start..].starts_with(['"', '\'']));
    text[start..]
        .starts_with(node.text()?)
        .then(|| (start..start + node.text().unwrap_or_default().len(), nested(rest)))
}

fn offset(text: &str, pos: &Pos) -> Option<usize> {
    let lines = text.split_inclusive('\n').take(pos.line()? as usize - 1);
    Some(lines.map(str::len).sum::<usize>() + pos.column()? as usize - 1)
        .filter(|at| text.is_char_boundary(*at))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pinned(text: &str) -> Result<String> {
        set(text, &Origin::local("overlay.yaml"), &["units", "a", "version"], "1.10")
    }

    #[test]
    fn changes_nothing_but_the_value() {
        for (before, after) in [
            (
                "# é\nunits:\n  a: {version:  v1 } # v1\n",
                "# é\nunits:\n  a: {version:  1.10 } # v1\n",
            ),
            (
                "\u{feff}units: {a: {version: '1.9'}}\r\n",
                "\u{feff}units: {a: {version: '1.10'}}\r\n",
            ),
            ("units:\n  a: {}\n", "units:\n  a: {version: 1.10}\n"),
            ("units:\n  a: {values: {}}\n", "units:\n  a: {version: 1.10, values: {}}\n"),
            ("units:\n  a: # why\n  b: ~\n", "units:\n  a: {version: 1.10} # why\n  b: ~\n"),
            ("units:\n  a: ~\n", "units:\n  a: {version: 1.10}\n"),
            (
                "units:\r\n  a:\r\n    # why\r\n    values: {}\r\n",
                "units:\r\n  a:\r\n    version: 1.10\r\n    # why\r\n    values: {}\r\n",
            ),
            ("units:\n  b: {}\n", "units:\n  a: {version: 1.10}\n  b: {}\n"),
            ("extends: base", "extends: base\nunits: {a: {version: 1.10}}\n"),
            ("{extends: base}", "{units: {a: {version: 1.10}}, extends: base}"),
            ("", "units: {a: {version: 1.10}}\n"),
        ] {
            assert_eq!(pinned(before).as_deref(), Ok(after));
        }
    }

    #[test]
    fn refuses_to_move_another_pin_through_an_alias() {
        for text in [
            "units:\n  a: {version: &v v1}\n  b: {version: *v}\n",
            "units:\n  b: &b {version: v1}\n  a: *b\n",
        ] {
            assert!(pinned(text).unwrap_err().to_string().contains("edited"), "{text}");
        }
    }
}
