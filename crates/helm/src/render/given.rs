//! What became of the values that a render was given: which were printed, and which into a Secret.

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_yaml::Node;

use super::manifest::{Encoding, Manifest, ReadValue};
use crate::go::yaml_parse::Lines;
use crate::usage::UnusedValue;
use crate::value::{Buffer, Data, Piece, Taint, Text, Value};
use crate::values::Sources;

/// The numbers of the values that the manifests show, or were computed from.
#[derive(Default)]
pub(super) struct Printed {
    anywhere: FxHashSet<u32>,
    in_secrets: FxHashSet<u32>,
}

fn pieces(text: &Value) -> Vec<Piece> {
    let mut buffer = Buffer::default();
    buffer.push_string(text);
    buffer.pieces
}

impl Printed {
    /// `root` is the manifest's document, and `labelled` are the pieces of its text.
    pub(super) fn add(
        &mut self,
        (manifest, root): (&Manifest, &Node),
        labelled: &[Piece],
        encodings: &FxHashMap<Text, Value>,
    ) {
        self.anywhere.extend(labelled.iter().map(|piece| piece.label.source));
        if manifest.kind != "Secret" || labelled.is_empty() {
            return;
        }
        let lines = Lines::new(&manifest.text);
        let fields = root.pairs().iter().map(|(key, _)| (lines.offset(key.pos()), key.text()));
        let fields: Vec<_> = fields.collect();
        for piece in labelled {
            let field = fields.iter().rfind(|(start, _)| *start <= piece.range().start);
            if matches!(field, Some((_, Some("data" | "stringData")))) {
                let inner = encodings.get(&manifest.text[piece.range()]).map(pieces);
                let all = inner.iter().flatten().chain([piece]);
                self.in_secrets.extend(all.map(|piece| piece.label.source));
            }
        }
    }

    /// Each of the values is in the output, so none can be unused.
    pub(super) fn has_all(&self, value: &Value) -> bool {
        match &value.data {
            Data::Map(map, _) if value.is_true() => {
                map.entries().iter().all(|(_, entry)| self.has_all(entry))
            }
            Data::List(items, _) => items.iter().any(|item| self.has_all(item)),
            _ => self.anywhere.contains(&value.label().source),
        }
    }

    /// Adds the strings in `value` that went into a Secret's data.
    pub(super) fn secrets(&self, value: &Value, found: &mut Vec<String>) {
        match &value.data {
            Data::Map(map, _) => {
                map.entries().iter().for_each(|(_, entry)| self.secrets(entry, found))
            }
            Data::List(items, _) => items.iter().for_each(|item| self.secrets(item, found)),
            Data::Str(text) => {
                let source = value.label().source;
                let is_hidden = source != 0 && self.in_secrets.contains(&source);
                found.extend(is_hidden.then(|| text.lossy().into()));
            }
            _ => {}
        }
    }
}

/// Adds the values below `path` that are not `unused`. A list counts as one value.
pub(super) fn read(value: &Value, path: &str, unused: &[UnusedValue], found: &mut Vec<ReadValue>) {
    if value.is_nil() || unused.iter().any(|own| own.path == path) {
        return;
    }
    let setting = match &value.data {
        Data::Map(map, _) => {
            for (key, entry) in map.entries().iter() {
                read(entry, &Sources::join(path, &key.lossy()), unused, found);
            }
            return;
        }
        _ if value.label().taint.has(Taint::SECRET) => None,
        Data::Bool(truth) => Some(truth.to_string()),
        Data::Int(number, _) => Some(number.to_string()),
        Data::Float(number) => Some(number.to_string()),
        _ => None,
    };
    found.push(ReadValue { path: path.into(), setting });
}

/// The encodings of texts of which a part is random or the time.
pub(super) fn volatile_encodings(encodings: &FxHashMap<Text, Value>) -> Vec<Encoding> {
    let describe = |(encoded, plain): (&Text, &Value)| {
        let volatile = pieces(plain).into_iter().filter(|own| own.label.taint.has(Taint::VOLATILE));
        let volatile: Vec<_> = volatile.map(|piece| piece.range()).collect();
        (!volatile.is_empty()).then(|| Encoding {
            encoded: encoded.lossy().into(),
            plain: plain.text().to_vec(),
            volatile,
        })
    };
    encodings.iter().filter_map(describe).collect()
}
