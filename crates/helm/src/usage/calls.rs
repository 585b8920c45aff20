//! What functions do to shapes. One that is not named here reads all of its arguments.

use super::shapes::{Set, Shape, Shapes, UNKNOWN, union};
use crate::template::Expr;
use crate::value::Text;

/// A computed string is followed while it has no more possibilities than this.
const MOST_TEXTS: usize = 64;

/// Reads the field or calls the method `name`.
pub(super) fn member(shapes: &mut Shapes, set: Set, name: &[u8]) -> Set {
    match name {
        b"AsMap" => return set,
        b"YAML" | b"Table" | b"PathValue" => shapes.escape(&set),
        _ => {}
    }
    shapes.field(&set, name)
}

/// The result of the function `name`. `first` is its first argument as it is written.
pub(super) fn call(
    shapes: &mut Shapes,
    name: &str,
    given: &[Set],
    first: Option<&Expr>,
    variables: &mut [Set],
) -> Set {
    let unordered = |shapes: &mut Shapes, items: Set| shapes.one(Shape::Dict(vec![(None, items)]));
    match (name, given) {
        (
            "not" | "len" | "kindIs" | "kindOf" | "typeIs" | "typeOf" | "typeIsLike" | "all"
            | "any" | "eq" | "ne",
            _,
        ) => vec![UNKNOWN],
        ("and" | "or" | "default" | "coalesce", _) => union(given),
        ("ternary", [yes, no, _]) => union([yes, no]),
        ("required", [_, kept]) | ("deepCopy" | "omit" | "unset", [kept, ..]) => kept.clone(),
        ("index" | "get", [whole, keys @ ..]) => {
            keys.iter().fold(whole.clone(), |set, key| shapes.index(&set, key))
        }
        ("dig", [keys @ .., default, whole]) => {
            union([default, &keys.iter().fold(whole.clone(), |set, key| shapes.index(&set, key))])
        }
        ("hasKey", [whole, key]) => {
            shapes.index(whole, key);
            vec![UNKNOWN]
        }
        ("keys", _) => {
            shapes.elements(&union(given));
            vec![UNKNOWN]
        }
        ("pluck", [key, maps @ ..]) => {
            let found = shapes.index(&union(maps), key);
            unordered(shapes, found)
        }
        ("pick", [whole, keys @ ..]) => {
            let entries =
                keys.iter().map(|key| (only_text(shapes, key), shapes.index(whole, key))).collect();
            shapes.one(Shape::Dict(entries))
        }
        ("dict", _) => {
            let entry = |pair: &[Set]| {
                (only_text(shapes, &pair[0]), pair.get(1).cloned().unwrap_or_default())
            };
            shapes.one(Shape::Dict(given.chunks(2).map(entry).collect()))
        }
        ("list", _) => {
            let entry =
                |(index, item): (usize, &Set)| (Some((*index.to_string()).into()), item.clone());
            shapes.one(Shape::Dict(given.iter().enumerate().map(entry).collect()))
        }
        ("first", [list]) => shapes.field(list, b"0"),
        ("last", [list]) => shapes.elements(list),
        ("append" | "prepend", [list, item]) => {
            let items = union([&shapes.elements(list), item]);
            unordered(shapes, items)
        }
        ("concat" | "values" | "rest" | "initial" | "reverse" | "compact" | "uniq", _) => {
            let items = shapes.elements(&union(given));
            unordered(shapes, items)
        }
        ("set", [map, key, value]) => {
            shapes.escape(value);
            let written = shapes.one(Shape::Dict(vec![(only_text(shapes, key), vec![UNKNOWN])]));
            if let Some(Expr::Variable(slot)) = first {
                variables[*slot] = union([&variables[*slot], &written]);
            }
            union([map, &written])
        }
        ("merge" | "mergeOverwrite", [_, sources @ ..]) => {
            // Others may hold the first map too, and would see what is merged into it.
            if !first.is_some_and(is_fresh) {
                shapes.escape(&union(sources));
            }
            union(given)
        }
        _ => {
            shapes.escape(&union(given));
            computed_text(shapes, name, given).unwrap_or(vec![UNKNOWN])
        }
    }
}

fn only_text(shapes: &Shapes, set: &Set) -> Option<Text> {
    shapes.texts(set).filter(|texts| texts.len() == 1)?.pop()
}

fn is_fresh(expr: &Expr) -> bool {
    match expr {
        Expr::Group(pipeline) => pipeline.commands.last().is_some_and(is_fresh),
        Expr::Call { function, .. } => matches!(function.name(), "dict" | "deepCopy"),
        _ => false,
    }
}

/// What `print` or `printf` makes, which is how charts build the names of templates and of keys.
fn computed_text(shapes: &mut Shapes, name: &str, given: &[Set]) -> Option<Set> {
    let mut parts: Vec<Option<Vec<Text>>> = Vec::new();
    match (name, given) {
        ("print", _) => parts.extend(given.iter().map(|set| shapes.texts(set))),
        ("printf", [format, arguments @ ..]) => {
            let format = only_text(shapes, format)?;
            let mut pieces = format.split(|byte| *byte == b'%');
            parts.push(Some(vec![Text::new(pieces.next()?)]));
            for (index, piece) in pieces.enumerate() {
                let [b's' | b'v' | b'd', literal @ ..] = piece else { return None };
                parts.extend([shapes.texts(arguments.get(index)?), Some(vec![Text::new(literal)])]);
            }
        }
        _ => return None,
    }
    let count =
        parts.iter().try_fold(1, |count: usize, part| count.checked_mul(part.as_ref()?.len()));
    if count.is_some_and(|count| count <= MOST_TEXTS) {
        let extend = |heads: Vec<Vec<u8>>, tails: &Vec<Text>| {
            heads
                .iter()
                .flat_map(|head| tails.iter().map(|tail| [&head[..], tail].concat()))
                .collect()
        };
        let texts = parts.iter().flatten().fold(vec![Vec::new()], extend);
        let is_short = texts.iter().all(|text| text.len() <= 4096);
        return is_short
            .then(|| union(texts.iter().map(|text| shapes.one(Shape::Text(Text::new(text))))));
    }
    let end = |part: Option<&Option<Vec<Text>>>| match part.and_then(Option::as_deref) {
        Some([only]) => only.clone(),
        _ => "".into(),
    };
    let (start, end) = (end(parts.first()), end(parts.last()));
    (!start.is_empty() || !end.is_empty()).then(|| shapes.one(Shape::Between(start, end)))
}
