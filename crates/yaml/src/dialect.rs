//! The same tree as other readers and writers in kustomize leave it.

use rustc_hash::FxHashMap;

use crate::node::Data;
use crate::quoting::{reads_as_other_type, style_for};
use crate::{Error, Node, Scalar, Style, Tag, Value, number, refold};

impl Node {
    /// The data as YAML 1.1 means it, which is how kustomization files, JSON patches and Helm
    /// values are read: `yes` is true, a date is text, a key is text, and the last of a repeated
    /// key wins.
    pub fn as_yaml_1_1(&self) -> Node {
        let node = match &self.data {
            Data::Scalar(scalar) => legacy_scalar(scalar).into(),
            Data::Seq { items, .. } => Node::seq(items.iter().map(Node::as_yaml_1_1)),
            Data::Map { pairs, .. } => {
                let mut kept: Vec<(Node, Node)> = Vec::with_capacity(pairs.len());
                let mut places = FxHashMap::default();
                for (key, value) in pairs {
                    let name = key.scalar().map_or_else(Scalar::null, legacy_scalar);
                    let pair = (Node::from(name.text()).placed(key.pos()), value.as_yaml_1_1());
                    match *places.entry(name.text().to_string()).or_insert(kept.len()) {
                        place if place < kept.len() => kept[place] = pair,
                        _ => kept.push(pair),
                    }
                }
                Node::map(kept)
            }
        };
        node.placed(self.pos())
    }

    /// The data as JSON text gives it to a YAML reader: [canonical](Self::canonical), with every
    /// string in double quotes.
    pub fn through_json(&self) -> Result<Node, Error> {
        let mut node = self.canonical()?;
        node.restyle(&|scalar| {
            (scalar.tag() == Tag::Str).then(|| Scalar::new(scalar.text(), Style::Double, Tag::Str))
        });
        Ok(node)
    }

    /// Makes a canonical tree what Go leaves after it has decoded JSON and written it as YAML:
    /// every number is a 64-bit float, and a string is quoted only where it must be.
    pub fn rewrite_from_json(&mut self) {
        self.restyle(&|scalar| match scalar.value()? {
            Value::Str(text) => Some(scalar.restyled(style_for(&text))),
            Value::Int(value) if value.abs() >= 1_000_000 => {
                Some(Scalar::plain(&number::format_float(value as f64)))
            }
            _ => None,
        });
    }

    /// Fails where Go could not read back what it writes on the way of
    /// [`rewrite_from_json`](Self::rewrite_from_json).
    pub fn check_rewritable(&self) -> Result<(), Error> {
        match self.text() {
            Some(text)
                if text.starts_with('\t') && text.contains('\n') && refold::fits_a_block(text) =>
            {
                Err(Error::new("a text of several lines cannot start with a tab", self.pos.clone()))
            }
            Some(_) => Ok(()),
            None => {
                let values = self.pairs().iter().map(|(_, value)| value);
                self.items().iter().chain(values).try_for_each(Self::check_rewritable)
            }
        }
    }

    fn restyle(&mut self, change: &impl Fn(&Scalar) -> Option<Scalar>) {
        match &mut self.data {
            Data::Scalar(scalar) => {
                if let Some(changed) = change(scalar) {
                    *scalar = changed;
                }
            }
            Data::Seq { items, .. } => {
                items.make_mut().iter_mut().for_each(|item| item.restyle(change));
            }
            Data::Map { pairs, .. } => {
                pairs.make_mut().iter_mut().for_each(|(_, value)| value.restyle(change));
            }
        }
    }
}

impl Scalar {
    /// In double quotes if it is an unquoted string that YAML 1.1 would read as another type.
    pub fn guarded(&self) -> Scalar {
        let bare = self.tag() == Tag::Str && self.style() == Style::Plain;
        let ambiguous = bare && !self.text().is_empty() && reads_as_other_type(self.text());
        self.restyled(if ambiguous { Style::Double } else { self.style() })
    }
}

fn legacy_scalar(scalar: &Scalar) -> Scalar {
    match (scalar.legacy_bool(), scalar.value()) {
        (Some(value), _) => Value::Bool(value).into(),
        // A literal block stays one, so that a line of its text can be traced to one of the file.
        _ if scalar.is_string() && scalar.style() == Style::Literal => scalar.clone(),
        _ if scalar.is_string() => scalar.as_plain_string(),
        (None, Some(value)) => value.into(),
        (None, None) => scalar.clone(),
    }
}
