//! The tree. A clone shares all that is below it; a write copies only the path to the change.

use ecow::EcoVec;
use rustc_hash::FxHashMap;

use crate::{Error, Pos, Scalar, Value};

/// Up to this many keys, a scan of a map beats building an index.
const SMALL_MAP: usize = 16;

/// A scalar, a list or a map, with the place that it came from.
///
/// The readers are forgiving, so that paths chain: a node that is no map has no entries, and one
/// that is no list has no items. Equality compares data, not places, styles or key order.
#[derive(Clone)]
pub struct Node {
    pub(crate) data: Data,
    pub(crate) pos: Pos,
}

#[derive(Clone)]
pub(crate) enum Data {
    Scalar(Scalar),
    Seq { items: EcoVec<Node>, flow: bool },
    Map { pairs: EcoVec<(Node, Node)>, flow: bool },
}

impl Node {
    /// A null that has no position.
    pub fn null() -> Self {
        Scalar::null().into()
    }

    /// A list in block style that has no position.
    pub fn seq(items: impl IntoIterator<Item = Node>) -> Self {
        let data = Data::Seq { items: items.into_iter().collect(), flow: false };
        Self { data, pos: Pos::default() }
    }

    /// A map in block style that has no position. The pairs keep their order, and a repeated key is
    /// not merged.
    pub fn map<K: Into<Node>>(pairs: impl IntoIterator<Item = (K, Node)>) -> Self {
        let pairs = pairs.into_iter().map(|(key, value)| (key.into(), value)).collect();
        Self { data: Data::Map { pairs, flow: false }, pos: Pos::default() }
    }

    /// A map without pairs. Unlike [`map`](Self::map), it needs no type for its keys.
    pub fn empty_map() -> Self {
        Self::map::<Node>([])
    }

    /// Where the node was read. One that was made in code has an empty position, unless it was
    /// [placed](Self::placed).
    pub fn pos(&self) -> &Pos {
        &self.pos
    }

    /// This node, placed at `pos`. What is below it keeps its own place.
    pub fn placed(mut self, pos: &Pos) -> Self {
        self.pos = pos.clone();
        self
    }

    /// Gives this node, and every key and value below it, the place that `place` returns.
    pub fn relocate(&mut self, place: &mut impl FnMut(&Pos) -> Pos) {
        self.pos = place(&self.pos);
        self.items_mut().iter_mut().for_each(|item| item.relocate(place));
        for (key, value) in self.pairs_mut() {
            key.relocate(place);
            value.relocate(place);
        }
    }

    /// Whether it is a map, even an empty one.
    pub fn is_map(&self) -> bool {
        matches!(self.data, Data::Map { .. })
    }

    /// Whether it is a list, even an empty one.
    pub fn is_seq(&self) -> bool {
        matches!(self.data, Data::Seq { .. })
    }

    /// Whether it is a null scalar. An empty string, list or map is not.
    pub fn is_null(&self) -> bool {
        self.scalar().is_some_and(Scalar::is_null)
    }

    /// Written in `[ ]` or `{ }`.
    pub fn is_flow(&self) -> bool {
        matches!(self.data, Data::Seq { flow: true, .. } | Data::Map { flow: true, .. })
    }

    /// Chooses between flow and block style for a list or a map. Does nothing to a scalar.
    pub fn set_flow(&mut self, to: bool) {
        if let Data::Seq { flow, .. } | Data::Map { flow, .. } = &mut self.data {
            *flow = to;
        }
    }

    /// The type with its article, for messages: "a map", "a number".
    pub fn type_name(&self) -> &'static str {
        match self.value() {
            None if self.is_map() => "a map",
            None if self.is_seq() => "a list",
            Some(Value::Null) => "null",
            Some(Value::Bool(_)) => "a boolean",
            Some(Value::Int(_) | Value::Float(_)) => "a number",
            Some(Value::Str(_)) | None => "a string",
        }
    }

    /// The scalar with its quoting and tag. `None` for a list or a map.
    pub fn scalar(&self) -> Option<&Scalar> {
        match &self.data {
            Data::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// The text of a scalar of any type, as it was written: `1.10` stays `1.10`.
    pub fn text(&self) -> Option<&str> {
        self.scalar().map(Scalar::text)
    }

    /// What a scalar means. `None` for a list, a map, or text that contradicts its tag.
    pub fn value(&self) -> Option<Value<'_>> {
        self.scalar()?.value()
    }

    /// The text of a string, or of a date. `None` for null, a number or a boolean.
    pub fn as_str(&self) -> Option<&str> {
        self.scalar().filter(|scalar| scalar.is_string()).map(Scalar::text)
    }

    /// The value of a boolean. `None` for anything else, also for a quoted `"true"`.
    pub fn as_bool(&self) -> Option<bool> {
        match self.value()? {
            Value::Bool(value) => Some(value),
            _ => None,
        }
    }

    /// The value of a whole number that fits. A whole float such as `1.0` counts as one.
    pub fn as_i64(&self) -> Option<i64> {
        match self.value()? {
            Value::Int(value) => value.try_into().ok(),
            _ => None,
        }
    }

    /// The value of any number. A large integer is rounded.
    pub fn as_f64(&self) -> Option<f64> {
        match self.value()? {
            Value::Int(value) => Some(value as f64),
            Value::Float(value) => Some(value),
            _ => None,
        }
    }

    /// The items of a list. Any other node has none.
    pub fn items(&self) -> &[Node] {
        match &self.data {
            Data::Seq { items, .. } => items,
            _ => &[],
        }
    }

    /// The items of a list, to change in place. A list that is shared with a clone is copied first.
    pub fn items_mut(&mut self) -> &mut [Node] {
        match &mut self.data {
            Data::Seq { items, .. } => items.make_mut(),
            _ => &mut [],
        }
    }

    /// Edits a list's items as a vector. Does nothing to another node.
    pub fn edit_items<T>(&mut self, edit: impl FnOnce(&mut Vec<Node>) -> T) -> Option<T> {
        let Data::Seq { items, .. } = &mut self.data else { return None };
        let mut list = std::mem::take(items).into_iter().collect();
        let result = edit(&mut list);
        *items = list.into();
        Some(result)
    }

    /// Appends to a list. Does nothing to another node.
    pub fn push(&mut self, item: Node) {
        if let Data::Seq { items, .. } = &mut self.data {
            items.push(item);
        }
    }

    /// A map's keys and values in written order. A key is always a scalar.
    pub fn pairs(&self) -> &[(Node, Node)] {
        match &self.data {
            Data::Map { pairs, .. } => pairs,
            _ => &[],
        }
    }

    /// The pairs of a map, to change in place. A map that is shared with a clone is copied first.
    pub fn pairs_mut(&mut self) -> &mut [(Node, Node)] {
        match &mut self.data {
            Data::Map { pairs, .. } => pairs.make_mut(),
            _ => &mut [],
        }
    }

    /// Appends to a map, whether or not it has the key. Does nothing to another node.
    pub fn push_pair(&mut self, key: Node, value: Node) {
        if let Data::Map { pairs, .. } = &mut self.data {
            pairs.push((key, value));
        }
    }

    /// Edits a map's pairs as a vector. Does nothing to another node.
    pub fn edit_pairs<T>(&mut self, edit: impl FnOnce(&mut Vec<(Node, Node)>) -> T) -> Option<T> {
        let Data::Map { pairs, .. } = &mut self.data else { return None };
        let mut list = std::mem::take(pairs).into_iter().collect();
        let result = edit(&mut list);
        *pairs = list.into();
        Some(result)
    }

    /// [`pairs`](Self::pairs), with each key as text.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (&str, &Node)> + Clone {
        self.pairs().iter().map(|(key, value)| (key.text().unwrap_or_default(), value))
    }

    /// Whether `test` holds for its text, or for that of any value below it. Keys are not tested.
    pub fn any_text(&self, test: &impl Fn(&str) -> bool) -> bool {
        let mut below = self.items().iter().chain(self.pairs().iter().map(|(_, value)| value));
        self.text().is_some_and(test) || below.any(|inner| inner.any_text(test))
    }

    fn index_of(&self, key: &str) -> Option<usize> {
        self.pairs().iter().position(|(name, _)| name.text() == Some(key))
    }

    /// The value of the first `key`. This scans the map: index a large one before a loop.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.index_of(key).map(|index| &self.pairs()[index].1)
    }

    /// The value of the first `key`, to change in place. See [`entry`](Self::entry) for one that
    /// may be missing.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.index_of(key).map(|index| &mut self.pairs_mut()[index].1)
    }

    /// The node that `path` leads to, one key of a map at each step. It does not go into lists.
    pub fn at(&self, path: &[&str]) -> Option<&Node> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    /// Like [`at`](Self::at), to change in place. Nothing is copied if the path leads nowhere.
    pub fn at_mut(&mut self, path: &[&str]) -> Option<&mut Node> {
        self.at(path)?;
        path.iter().try_fold(self, |node, key| node.get_mut(key))
    }

    /// The string at `path`. `None` if it is missing, or has another type.
    pub fn str_at(&self, path: &[&str]) -> Option<&str> {
        self.at(path)?.as_str()
    }

    /// The items of the list at `path`; none if it is missing.
    pub fn items_at(&self, path: &[&str]) -> &[Node] {
        self.at(path).map_or(&[], Node::items)
    }

    /// The value of `key`, added as null if it is missing. A node that is no map becomes one.
    pub fn entry(&mut self, key: &str) -> &mut Node {
        if !self.is_map() {
            self.data = Self::empty_map().data;
        }
        let index = self.index_of(key).unwrap_or(self.pairs().len());
        if let Data::Map { pairs, .. } = &mut self.data
            && index == pairs.len()
        {
            pairs.push((key.into(), Self::null()));
        }
        &mut self.pairs_mut()[index].1
    }

    /// Replaces the value of `key` where it stands, or appends the pair. A node that is no map
    /// becomes one.
    pub fn set(&mut self, key: &str, value: impl Into<Node>) {
        *self.entry(key) = value.into();
    }

    /// Sets the value at `path`, making the maps on the way.
    pub fn set_at(&mut self, path: &[&str], value: impl Into<Node>) {
        *path.iter().fold(self, |node, key| node.entry(key)) = value.into();
    }

    /// Takes the first `key` out of a map, and returns its value. The other pairs keep their order.
    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let index = self.index_of(key)?;
        match &mut self.data {
            Data::Map { pairs, .. } => Some(pairs.remove(index).1),
            _ => None,
        }
    }

    /// Both are the same list or map in memory, so they are equal without a look inside.
    pub fn shares(&self, other: &Node) -> bool {
        match (&self.data, &other.data) {
            (Data::Seq { items: a, .. }, Data::Seq { items: b, .. }) => a.as_ptr() == b.as_ptr(),
            (Data::Map { pairs: a, .. }, Data::Map { pairs: b, .. }) => a.as_ptr() == b.as_ptr(),
            _ => false,
        }
    }

    /// An error for each key, at any depth, that its map already has.
    pub fn duplicate_keys(&self) -> Vec<Error> {
        let mut found = Vec::new();
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            let mut seen = FxHashMap::default();
            for (key, _) in node.pairs() {
                if let Some(first) = seen.insert(key.text(), key) {
                    found.push(Error::duplicate(key.text(), first.pos(), key.pos()));
                }
            }
            pending.extend(node.pairs().iter().rev().map(|(_, value)| value));
            pending.extend(node.items().iter().rev());
        }
        found
    }

    fn same_entries(&self, other: &Node) -> bool {
        if self.entries().map(|(key, _)| key).eq(other.entries().map(|(key, _)| key)) {
            return self.entries().zip(other.entries()).all(|(a, b)| a.1 == b.1);
        }
        if self.pairs().len() != other.pairs().len() {
            return false;
        }
        if self.pairs().len() <= SMALL_MAP {
            return self.entries().all(|(key, value)| other.get(key) == Some(value));
        }
        let index: FxHashMap<_, _> = other.entries().collect();
        self.entries().all(|(key, value)| index.get(key) == Some(&value))
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.shares(other)
            || match (&self.data, &other.data) {
                (Data::Scalar(a), Data::Scalar(b)) => a.value() == b.value(),
                (Data::Seq { items: a, .. }, Data::Seq { items: b, .. }) => a == b,
                (Data::Map { .. }, Data::Map { .. }) => self.same_entries(other),
                _ => false,
            }
    }
}

impl Default for Node {
    fn default() -> Self {
        Self::null()
    }
}

impl std::fmt::Debug for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.data {
            Data::Scalar(scalar) if scalar.is_string() => write!(f, "{:?}", scalar.text()),
            Data::Scalar(scalar) if scalar.is_null() => f.write_str("null"),
            Data::Scalar(scalar) => f.write_str(scalar.text()),
            Data::Seq { items, .. } => f.debug_list().entries(items).finish(),
            Data::Map { .. } => f.debug_map().entries(self.entries()).finish(),
        }
    }
}

impl From<Scalar> for Node {
    fn from(scalar: Scalar) -> Self {
        Self { data: Data::Scalar(scalar), pos: Pos::default() }
    }
}

/// A string, whatever it looks like: `"1"` stays text.
impl From<&str> for Node {
    fn from(text: &str) -> Self {
        Scalar::string(text).into()
    }
}

impl From<String> for Node {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<bool> for Node {
    fn from(value: bool) -> Self {
        Scalar::from(Value::Bool(value)).into()
    }
}

impl From<i64> for Node {
    fn from(value: i64) -> Self {
        Scalar::from(Value::Int(value.into())).into()
    }
}
