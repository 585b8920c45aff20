//! Finds, and if asked makes, the fields that a replacement's target path names.

use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Style};

use crate::path::Step;
use crate::{edit, select};

/// The empty field that is made for `value`.
pub(super) fn blank_like(value: &Node) -> Node {
    match value.scalar() {
        Some(_) => edit::untyped("", value.pos()),
        None if value.is_seq() => Node::seq([]).placed(value.pos()),
        None => Node::empty_map().placed(value.pos()),
    }
}

/// Calls `set` on each field, and says how many there were. With a `blank`, what is missing is made.
pub(super) fn visit(
    node: &mut Node,
    parts: &[String],
    blank: Option<&Node>,
    set: &mut impl FnMut(&mut Node) -> Result<()>,
) -> Result<usize> {
    let Some((part, rest)) = parts.split_first() else { return set(node).map(|()| 1) };
    let step = Step::parse(part)?;
    let filler = |blank: &Node| match rest.first().map(|next| Step::parse(next)) {
        None => blank.clone(),
        Some(Ok(Step::Key(_) | Step::Every)) => Node::empty_map().placed(blank.pos()),
        Some(_) => Node::seq([]).placed(blank.pos()),
    };
    if let Step::Key(key) = step {
        if key.is_empty() {
            return Err(Error::input("the path has an empty part"));
        }
        edit::expect(node, Node::is_map, "a map")?;
        return match (node.get_mut(key), blank) {
            (Some(field), _) => visit(field, rest, blank, set),
            (None, None) => Ok(0),
            (None, Some(made)) => {
                // Below a null, the new field is attached to nothing, and is lost.
                let mut field = filler(made);
                let count = visit(&mut field, rest, blank, set)?;
                node.push_pair(edit::untyped(key, made.pos()), field);
                Ok(count)
            }
        };
    }
    edit::expect(node, Node::is_seq, "a list")?;
    let mut count = 0;
    match step {
        Step::Index(at) => {
            if let Some(made) = blank.filter(|_| at == node.items().len()) {
                let mut item = filler(made);
                count = visit(&mut item, rest, blank, set)?;
                node.push(item);
            } else {
                let length = node.items().len();
                let item = node.items_mut().get_mut(at);
                let item =
                    item.ok_or_else(|| Error::input(format!("the list has only {length} items")))?;
                count = visit(item, rest, blank, set)?;
            }
        }
        Step::Where { key, value } => {
            let is_plain = select::is_plain(value) && !value.contains('.');
            let pattern = (!is_plain).then(|| select::compile(value, value)).transpose()?;
            let fits = |item: &Node| {
                let text = if key.is_empty() {
                    Some(written(item) + "\n")
                } else {
                    item.get(key).map(written)
                };
                text.is_some_and(|text| {
                    pattern.as_ref().map_or_else(|| text.contains(value), |p| p.is_match(&text))
                })
            };
            let rest = if key.is_empty() { &[] } else { rest };
            for item in node.items_mut().iter_mut().filter(|item| fits(item)) {
                count += visit(item, rest, blank, set)?;
            }
            if let Some(made) = blank.filter(|_| count == 0) {
                let mut item = edit::untyped(value, made.pos());
                if !key.is_empty() {
                    item = Node::map([(edit::untyped(key, made.pos()), item)]).placed(made.pos());
                }
                if !fits(&item) || node.is_null() {
                    return Err(Error::input(format!(
                        "an item that matches `{part}` cannot be made"
                    )));
                }
                count = visit(&mut item, rest, blank, set)?;
                node.push(item);
            }
        }
        Step::Every | Step::Key(_) => {
            for item in node.items_mut() {
                count += visit(item, rest, blank, set)?;
            }
        }
    }
    Ok(count)
}

/// The pattern is tried on the field as YAML, quotes and all.
fn written(field: &Node) -> String {
    match field.scalar().map(|scalar| (scalar.style(), scalar.text())) {
        Some((Style::Double, text)) => format!("\"{text}\""),
        Some((Style::Single, text)) => format!("'{text}'"),
        Some((_, text)) => text.into(),
        None => unitsmith_yaml::emit_in_order(field).unwrap_or_default().trim_end().into(),
    }
}
