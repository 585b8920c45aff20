//! A replacement whose path goes on into a string that holds JSON or YAML.

use unitsmith_yaml::{Node, Origin, Tag};

use super::{Outcome, assign, fields};
use crate::{edit, go_json, path};

/// `None` unless the path led into such a string, and to a field in it.
pub(super) fn write(
    object: &mut Node,
    parts: &[String],
    value: &Node,
    blank: Option<&Node>,
) -> Option<Outcome> {
    let is_scalar = |end: &usize| {
        path::lookup(object, &parts[..*end]).ok().flatten().and_then(Node::scalar).is_some()
    };
    let end = (1..parts.len()).find(is_scalar)?;
    let holder = path::lookup_mut(object, &parts[..end]).ok()??;
    let text = holder.text().unwrap_or_default();
    let (trimmed, origin) = (text.trim(), Origin::local(""));
    let is_json = trimmed.starts_with(['{', '[']);
    let before = match is_json {
        true => unitsmith_yaml::parse(text.as_bytes(), &origin).ok()?.into_iter().next()?,
        false => unitsmith_yaml::parse_unexpanded(text, &origin).ok()?,
    };
    if before.is_null() {
        return None;
    }
    let (mut document, mut fits) = (before.clone(), true);
    let mut set = |field: &mut Node| {
        let pos = field.pos().clone();
        // An alias has no type or quoting of its own for the value to take.
        if field
            .scalar()
            .is_some_and(|old| old.tag() == Tag::Untyped && old.text().starts_with('*'))
        {
            *field = value.clone();
            return Ok(());
        }
        assign(field, value);
        fits &= field.scalar().is_none_or(|new| {
            !new.text().is_empty() || !matches!(new.tag(), Tag::Int | Tag::Float | Tag::Bool)
        });
        *field = std::mem::take(field).placed(&pos);
        Ok(())
    };
    fields::visit(&mut document, &parts[end..], blank, &mut set).ok().filter(|count| *count > 0)?;
    let rewritten = if !is_json {
        unitsmith_yaml::reprint(text, &before, &document).trim().into()
    } else if let Some(json) = document.canonical().ok().filter(|_| fits) {
        go_json::write(&json, trimmed.contains('\n') && trimmed.contains("  "))
    } else {
        return Some(Outcome::Lost);
    };
    assign(holder, &edit::string(&rewritten, value.pos()));
    Some(Outcome::Written)
}
