//! Strategic merge of a list whose elements are told apart by keys.
//!
//! kustomize does this in two passes. It merges the elements of each identity, those of the patch
//! first, into a new list. It then writes each element of the object's list over its like in the
//! new one. Most of its surprises come from the second pass, in which a key that an element lacks
//! matches any value, and an element with no key at all takes the place of the whole list.

use rustc_hash::{FxHashMap, FxHashSet};
use unitsmith_model::{Error, Result};
use unitsmith_yaml::Node;

use super::merge::{DIRECTIVE, Directive, Merger};
use crate::edit;
use crate::schema::Shape;

/// An element's value for each key; empty where it has none.
type Identity = Vec<String>;

impl<'a> Merger<'a> {
    pub(super) fn keyed_list(
        &mut self,
        old: Option<&Node>,
        either: &Node,
        patch: Option<&Node>,
        keys: &[&str],
        element: Option<Shape<'a>>,
    ) -> Result<Option<Node>> {
        let mut changes = patch.map_or(Vec::new(), |patch| patch.items().to_vec());
        let mut own = old
            .filter(|old| patch.is_none_or(|patch| !old.shares(patch) || old.items().is_empty()));
        // A directive for the whole list is seen only if the object has the list.
        let first_directive = changes.iter().find(|item| item.get(DIRECTIVE).is_some());
        if let Some(lone) = first_directive.filter(|item| old.is_some() && item.pairs().len() == 1)
        {
            let (directive, word) = (Directive::of(lone)?, lone.get(DIRECTIVE).cloned());
            // Taking the directive out is a write, and each write also removes null and `{}`.
            changes.retain(|item| {
                item.get(DIRECTIVE) != word.as_ref() && (item.is_seq() || !edit::is_void(item))
            });
            match directive {
                Some(Directive::Delete) => return Ok(None),
                Some(Directive::Replace) => own = None,
                _ => {}
            }
        }
        let mut merged = Node::seq(match keys {
            [] => union(&changes, own.map_or(&[], Node::items)),
            _ => self.elements(own.map(Node::items), &changes, keys, element)?,
        });
        merged.set_flow(either.is_flow());
        Ok(Some(merged.placed(either.pos())))
    }

    /// With no `own` elements, the patch's are merged with themselves.
    fn elements(
        &mut self,
        own: Option<&[Node]>,
        changes: &[Node],
        keys: &[&str],
        shape: Option<Shape<'a>>,
    ) -> Result<Vec<Node>> {
        let old = own.unwrap_or(changes);
        let identities = identities(changes.iter().chain(old), keys);
        if identities.is_empty() {
            return Ok(Vec::new());
        }
        let (keys, identities) = without_unused_keys(keys, identities);
        let (mut current, mut patch) = (List::new(keys[0], old), List::new(keys[0], changes));
        let (mut merged, mut applied) = (List::new(keys[0], &[]), FxHashSet::default());
        let mut added = Vec::new();
        for identity in &identities {
            let at = current.find(&keys, identity);
            let before = at.and_then(|at| current.slots[at].clone());
            let change_at = patch.find(&keys, identity);
            let change = if own.is_some() {
                change_at.and_then(|at| patch.slots[at].clone())
            } else {
                before.clone()
            };
            let change = change.as_ref();
            // A directive is used up by the first identity that finds its element.
            let (list, place) =
                if own.is_some() { (&mut patch, change_at) } else { (&mut current, at) };
            place.and_then(|at| list.slots[at].as_mut()?.remove(DIRECTIVE));
            let replaces = own.is_some()
                && before.is_some()
                && change.map(Directive::of).transpose()?.flatten() == Some(Directive::Replace);
            let Some(mut after) =
                self.node(before.as_ref(), change, shape)?.filter(|after| !edit::is_void(after))
            else {
                applied.extend(change_at.filter(|_| at.is_some() || !current.has(&identity[0])));
                current.set(&keys, identity, None)?;
                continue;
            };
            for (key, value) in keys.iter().zip(identity) {
                if after.get(key).is_none() && !value.is_empty() {
                    let value = edit::untyped(value, after.pos());
                    edit::append(&mut after, key, value);
                }
            }
            if !replaces {
                applied.extend(change_at);
                added.extend(change_at.filter(|_| at.is_none()));
                at.inspect(|&at| current.slots[at] = Some(after.clone()));
            }
            merged.set(&keys, identity, Some(after))?;
        }
        let survivors: Vec<_> = current.slots.into_iter().flatten().collect();
        for element in &survivors {
            edit::expect(element, Node::is_map, "a map in this list")?;
            let mut values = Vec::new();
            for key in &keys {
                match element.get(key) {
                    Some(value) => values.push(value.text().unwrap_or_default().to_string()),
                    None => merged.push(element.clone()),
                }
            }
            let element = Some(element.clone()).filter(|element| !element.is_null());
            if values.is_empty() {
                merged = List::new(keys[0], element.as_slice());
                continue;
            } else if keys.len() > 1 {
                merged.set(&keys, &values, None)?;
            }
            merged.set(&keys, &values, element)?;
        }
        let merged: Vec<_> = merged.slots.into_iter().flatten().collect();
        // The second pass may have written an element that lacks a key over a new one.
        let kept: FxHashSet<_> = merged.iter().map(|element| identity(element, &keys)).collect();
        for at in added.iter().filter(|&&at| !kept.contains(&identity(&changes[at], &keys))) {
            applied.remove(at);
        }
        let unapplied = changes.iter().enumerate().filter(|(at, _)| !applied.contains(at));
        self.note_duplicates(&keys, own.unwrap_or_default(), &merged);
        self.note_losses(&keys, unapplied.map(|(_, change)| change), &survivors, &merged);
        Ok(merged)
    }

    fn note_duplicates(&mut self, keys: &[&str], own: &[Node], merged: &[Node]) {
        let mut seen = FxHashMap::default();
        for element in own.iter().filter(|element| own.len() > 1 && element.get(keys[0]).is_some())
        {
            let id = identity(element, keys);
            let earlier = seen.insert(id.clone(), element).filter(|earlier| *earlier != element);
            let is_merged = || merged.iter().filter(|kept| identity(kept, keys) == id).count() == 1;
            if let Some(earlier) = earlier.filter(|_| is_merged()) {
                let what = format!(
                    "of two entries {}, one is dropped when the object is patched",
                    describe(element, keys)
                );
                self.lose(earlier.pos(), what, "give each entry its own key, or use a JSON patch");
            }
        }
    }

    fn note_losses<'n>(
        &mut self,
        keys: &[&str],
        unapplied: impl Iterator<Item = &'n Node>,
        survivors: &[Node],
        merged: &[Node],
    ) {
        for change in unapplied {
            let remedy = match Directive::of(change) {
                _ if change.get(keys[0]).is_none() => "give the entry its merge key",
                Ok(Some(Directive::Replace)) => {
                    "`$patch: replace` does not work on one entry; use a JSON patch"
                }
                _ if keys.len() > 1 => {
                    "state every key of the entry in both the object and the patch, or use a JSON patch"
                }
                _ => "the patch has this entry twice; join the two",
            };
            self.lose(
                change.pos(),
                format!("the patch's entry {} is ignored", describe(change, keys)),
                remedy,
            );
        }
        let kept: FxHashSet<_> = merged.iter().map(|element| identity(element, keys)).collect();
        for lost in survivors.iter().filter(|element| !kept.contains(&identity(element, keys))) {
            let what =
                format!("the entry {} is dropped when the object is patched", describe(lost, keys));
            self.lose(lost.pos(), what, "give every entry of the list all of its merge keys");
        }
    }
}

/// By its keys and its name, which hold no secret.
fn describe(element: &Node, keys: &[&str]) -> String {
    let name = ["name"].into_iter().filter(|name| !keys.contains(name));
    let field = |key: &str| Some(format!("{key}: {}", element.get(key)?.text()?));
    let fields: Vec<_> = name.chain(keys.iter().copied()).filter_map(field).collect();
    if fields.is_empty() {
        format!("without `{}`", keys[0])
    } else {
        format!("`{}`", fields.join(", "))
    }
}

/// A set of scalars: the patch's, then the others. Of two that are written alike, the object's stays.
fn union(changes: &[Node], own: &[Node]) -> Vec<Node> {
    let spelled: FxHashMap<_, _> = own.iter().map(|item| (item.text(), item)).collect();
    let mut seen = FxHashSet::default();
    let all =
        changes.iter().chain(own).filter(|item| !edit::is_void(item) && seen.insert(item.text()));
    all.map(|item| spelled.get(&item.text()).map_or(item, |own| own).clone()).collect()
}

fn identity(element: &Node, keys: &[&str]) -> Identity {
    keys.iter().map(|key| edit::text_at(element, &[key]).to_string()).collect()
}

/// Each identity once. One that lacks a key is then filled in from another that agrees on the rest,
/// and so may come twice.
fn identities<'n>(elements: impl Iterator<Item = &'n Node>, keys: &[&str]) -> Vec<Identity> {
    let unique = |all: Vec<Identity>| {
        let mut seen = FxHashSet::default();
        all.into_iter().filter(|identity| seen.insert(identity.clone())).collect::<Vec<_>>()
    };
    let mut all = unique(elements.map(|element| identity(element, keys)).collect());
    if keys.len() < 2 {
        return all;
    }
    let ungrouped = all.iter().any(|identity| identity[0].is_empty());
    let mut groups: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for (at, identity) in all.iter().enumerate() {
        groups
            .entry(if ungrouped { String::new() } else { identity[0].clone() })
            .or_default()
            .push(at);
    }
    for group in groups.values().filter(|group| group.len() > 1) {
        for &one in group {
            let original = all[one].clone();
            for &other in group {
                let pairs = || original.iter().zip(&all[other]);
                if pairs().any(|(a, b)| a == b)
                    && pairs().all(|(a, b)| a == b || a.is_empty() || b.is_empty())
                {
                    let filled: Identity = pairs().map(|(a, b)| a.max(b).clone()).collect();
                    all[other].clone_from(&filled);
                    all[one] = filled;
                }
            }
        }
    }
    all
}

/// A key that no element has does not count, unless that goes for all of them.
fn without_unused_keys<'k>(
    keys: &[&'k str],
    identities: Vec<Identity>,
) -> (Vec<&'k str>, Vec<Identity>) {
    let is_used = |at: &usize| identities.iter().any(|identity| !identity[*at].is_empty());
    let used: Vec<_> = (0..keys.len()).filter(is_used).collect();
    if used.is_empty() || used.len() == keys.len() {
        return (keys.to_vec(), identities);
    }
    let narrow = |identity: &Identity| used.iter().map(|&at| identity[at].clone()).collect();
    (used.iter().map(|&at| keys[at]).collect(), identities.iter().map(narrow).collect())
}

/// A list with an index by its first key. A removed element leaves its slot empty.
struct List<'k> {
    key: &'k str,
    slots: Vec<Option<Node>>,
    index: FxHashMap<String, Vec<usize>>,
    /// Null and `{}`, which any write removes.
    void: Vec<usize>,
}

impl<'k> List<'k> {
    fn new(key: &'k str, elements: &[Node]) -> Self {
        let mut list =
            Self { key, slots: Vec::new(), index: FxHashMap::default(), void: Vec::new() };
        elements.iter().for_each(|element| list.push(element.clone()));
        list
    }

    fn push(&mut self, element: Node) {
        self.slots.push(None);
        self.place(self.slots.len() - 1, element);
    }

    fn place(&mut self, at: usize, element: Node) {
        if edit::is_void(&element) && !element.is_seq() {
            self.void.push(at);
        } else if let Some(value) = element.get(self.key) {
            let slots = self.index.entry(value.text().unwrap_or_default().into()).or_default();
            if let Err(place) = slots.binary_search(&at) {
                slots.insert(place, at);
            }
        }
        self.slots[at] = Some(element);
    }

    fn has(&self, first: &str) -> bool {
        self.index.contains_key(first)
    }

    /// The first element with these values. An empty value is not looked at, unless all are empty.
    fn find(&self, keys: &[&str], values: &[String]) -> Option<usize> {
        let all_empty = values.iter().all(String::is_empty);
        let fits = |at: &usize| {
            self.slots[*at].as_ref().is_some_and(|element| {
                let mut wanted =
                    keys.iter().zip(values).filter(|(_, value)| all_empty || !value.is_empty());
                wanted.all(|(key, value)| {
                    element.get(key).is_some_and(|has| has.text().unwrap_or_default() == value)
                })
            })
        };
        self.candidates(&values[0]).into_iter().find(fits)
    }

    fn candidates(&self, first: &str) -> Vec<usize> {
        match first {
            "" => (0..self.slots.len()).collect(),
            _ => self.index.get(first).cloned().unwrap_or_default(),
        }
    }

    /// Puts `new` in place of every element with these values, or at the end; `None` removes them.
    /// An empty value matches any element that has the key.
    fn set(&mut self, keys: &[&str], values: &[String], new: Option<Node>) -> Result<()> {
        self.void.drain(..).for_each(|at| self.slots[at] = None);
        let mut found = false;
        for at in self.candidates(&values[0]) {
            let Some(element) = &self.slots[at] else { continue };
            if !element.is_map() {
                let message = format!("the entries of this list must be maps with `{}`", self.key);
                return Err(Error::input(message).at(element.pos()));
            }
            let fits = |(key, value): (&&str, &String)| {
                element.get(key).is_some_and(|has| value.is_empty() || has.text() == Some(value))
            };
            if keys.iter().zip(values).all(fits) {
                found = true;
                self.slots[at] = None;
                new.clone().into_iter().for_each(|new| self.place(at, new));
            }
        }
        new.filter(|_| !found).into_iter().for_each(|new| self.push(new));
        Ok(())
    }
}
