//! Objects as bytes, with the place of every value. Only the program that wrote them reads them.
//!
//! Parsing YAML again would be slower, and would lose the files that the values came from. The
//! format has no version, because the cache's key includes a digest of the program. Numbers are
//! LEB128, and a text is its length and its bytes.

use std::collections::HashMap;
use std::sync::Arc;

use unitsmith_model::stored::File;
use unitsmith_model::{Marks, Object};
use unitsmith_yaml::{MAX_DEPTH, Node, Origin, Pos, Scalar, Style, Tag};

use crate::rendered::ObjectLists;

const TAGS: [Tag; 8] = [
    Tag::Untyped,
    Tag::Null,
    Tag::Bool,
    Tag::Int,
    Tag::Float,
    Tag::Timestamp,
    Tag::Str,
    Tag::Binary,
];
const STYLES: [Style; 5] =
    [Style::Plain, Style::Single, Style::Double, Style::Literal, Style::Folded];
/// A scalar's kind is below these: its style and its tag in one number.
const LIST: usize = TAGS.len() * STYLES.len();
const MAP: usize = LIST + 1;

pub(super) fn encode(lists: &ObjectLists) -> Vec<u8> {
    let mut writer = Writer::default();
    for objects in lists {
        writer.number(objects.len());
        for object in objects {
            writer.node(object.node());
            let marks = Some(object.marks()).filter(|marks| *marks != Marks::NONE);
            writer
                .text(&marks.map(|marks| serde_json::json!(marks).to_string()).unwrap_or_default());
        }
    }
    writer.bytes
}

/// `None` if the bytes are cut short or do not decode, which the cache takes for a miss.
pub(super) fn decode(bytes: &[u8]) -> Option<ObjectLists> {
    let mut reader = Reader { rest: bytes, origins: Vec::new() };
    let mut list = || (0..reader.number()?).map(|_| reader.object()).collect::<Option<_>>();
    Some([list()?, list()?, list()?])
}

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    /// Numbered from 1, and spelled out where they first appear.
    origins: HashMap<Arc<Origin>, usize>,
    /// The origin of the previous value. Neighbours mostly share theirs, which spares a lookup.
    last: Option<(Arc<Origin>, usize)>,
}

impl Writer {
    fn number(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    fn text(&mut self, text: &str) {
        self.number(text.len());
        self.bytes.extend_from_slice(text.as_bytes());
    }

    fn place(&mut self, pos: &Pos) {
        let Some(origin) = pos.origin() else { return self.number(0) };
        match self.last.as_ref().filter(|(last, _)| Arc::ptr_eq(last, origin)) {
            Some(&(_, number)) => self.number(number),
            None => {
                let next = self.origins.len() + 1;
                let number = *self.origins.entry(origin.clone()).or_insert(next);
                self.number(number);
                if number == next {
                    self.text(&serde_json::json!(File::of(pos)).to_string());
                }
                self.last = Some((origin.clone(), number));
            }
        }
        [pos.line(), pos.column()]
            .into_iter()
            .for_each(|number| self.number(number.unwrap_or(0) as usize));
    }

    fn node(&mut self, node: &Node) {
        self.place(node.pos());
        if let Some(scalar) = node.scalar() {
            self.number(scalar.style() as usize * TAGS.len() + scalar.tag() as usize);
            return self.text(scalar.text());
        }
        self.number(if node.is_map() { MAP } else { LIST });
        self.number(node.pairs().len() + node.items().len());
        node.pairs()
            .iter()
            .flat_map(|(key, value)| [key, value])
            .chain(node.items())
            .for_each(|child| self.node(child));
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    origins: Vec<Arc<Origin>>,
}

impl<'a> Reader<'a> {
    fn number(&mut self) -> Option<usize> {
        let mut number = 0;
        for shift in (0..usize::BITS).step_by(7) {
            let byte = *self.rest.split_off_first()?;
            number |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    fn text(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        str::from_utf8(self.rest.split_off(..length)?).ok()
    }

    fn place(&mut self) -> Option<Pos> {
        let Some(index) = self.number()?.checked_sub(1) else { return Some(Pos::default()) };
        if index == self.origins.len() {
            let file: File = serde_json::from_str(self.text()?).ok()?;
            self.origins.push(file.into_origin());
        }
        let (line, column) = (self.number()? as u32, self.number()? as u32);
        Some(Pos::new(self.origins.get(index)?, line, column))
    }

    fn object(&mut self) -> Option<Object> {
        let mut object = Object::from_canonical(self.node(0)?).ok()?;
        if let Some(marks) = Some(self.text()?).filter(|marks| !marks.is_empty()) {
            *object.marks_mut() = serde_json::from_str(marks).ok()?;
        }
        Some(object)
    }

    fn node(&mut self, depth: usize) -> Option<Node> {
        let (pos, kind) = (self.place().filter(|_| depth <= MAX_DEPTH)?, self.number()?);
        let node = match kind {
            LIST => Node::seq(
                (0..self.number()?).map(|_| self.node(depth + 1)).collect::<Option<Vec<_>>>()?,
            ),
            MAP => {
                let pairs = (0..self.number()?)
                    .map(|_| Some((self.node(depth + 1)?, self.node(depth + 1)?)));
                Node::map(pairs.collect::<Option<Vec<_>>>()?)
            }
            _ => {
                Scalar::new(self.text()?, *STYLES.get(kind / TAGS.len())?, TAGS[kind % TAGS.len()])
                    .into()
            }
        };
        Some(node.placed(&pos))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn sample() -> Vec<Object> {
        let yaml =
            "kind: A\nspec: {a: [1, 1.5, '1', true, ~, é, 2001-01-01, {}, []]}\n---\nkind: B";
        let nodes =
            unitsmith_yaml::parse(yaml.as_bytes(), &Origin::upstream("a.yaml").through("patches"))
                .unwrap();
        nodes.iter().map(|node| Object::new(node).unwrap()).collect()
    }

    fn alone(objects: &[Object]) -> Vec<u8> {
        encode(&[objects.to_vec(), Vec::new(), Vec::new()])
    }

    #[test]
    fn objects_come_back_with_their_places() {
        let mut objects = sample();
        objects[0].marks_mut().varying = vec![unitsmith_model::Varying::whole(vec!["spec".into()])];
        let [back, none, _] = decode(&alone(&objects)).unwrap();
        assert_eq!(back[0].marks(), objects[0].marks());
        assert_eq!((Object::stream(&back), none.len()), (Object::stream(&objects), 0));
        assert_eq!(
            back[0].node().items_at(&["spec", "a"])[3].pos(),
            objects[0].node().items_at(&["spec", "a"])[3].pos()
        );
        assert_eq!(alone(&back), alone(&objects));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn damaged_bytes_never_panic_and_cut_ones_are_refused(at: prop::sample::Index, byte: u8) {
            let mut bytes = alone(&sample());
            let at = at.index(bytes.len());
            prop_assert!(decode(&bytes[..at]).is_none());
            bytes[at] = byte;
            decode(&bytes);
        }
    }
}
