//! `images`. Each entry runs twice: on every container at any depth, then on the field specs.

use std::collections::BTreeSet;

use regex::Regex;
use rustc_hash::FxHashMap;
use unitsmith_model::{Code, Error, Finding, Result, nearest};
use unitsmith_yaml::{Node, Pos};

use super::{BoxedTransformer, Transformer, own_specs};
use crate::config::{Fields, Text};
use crate::resource::Resource;
use crate::run::Run;
use crate::set::ResourceSet;
use crate::specs::{Blank, Specs};
use crate::{edit, select};

/// The search for a near miss looks at no more images than this.
const MAX_SUGGESTED: usize = 500;

#[derive(Clone)]
pub(crate) struct Image {
    pos: Pos,
    name: Text,
    new_name: Text,
    new_tag: Text,
    tag_suffix: Text,
    digest: Text,
}

impl Image {
    pub(crate) fn read(f: &mut Fields) -> Result<Self> {
        Ok(Self {
            pos: f.pos().through("images"),
            name: f.word("name")?,
            new_name: f.word("newName")?,
            new_tag: f.word("newTag")?,
            tag_suffix: f.word("tagSuffix")?,
            digest: f.word("digest")?,
        })
    }

    fn rewrite(&self, reference: &str) -> String {
        let old = unitsmith_model::Image::parse(reference);
        let (mut tag, mut digest) = (self.new_tag.to_string(), &*self.digest);
        if tag.is_empty() && digest.is_empty() {
            tag = [old.tag.unwrap_or_default(), &self.tag_suffix].concat();
            digest = old.digest.filter(|_| self.tag_suffix.is_empty()).unwrap_or_default();
        }
        let name = given(&self.new_name).unwrap_or(old.name);
        unitsmith_model::Image { name, tag: given(&tag), digest: given(digest) }.to_string()
    }

    fn unmatched(&self, present: &BTreeSet<String>) -> Finding {
        let wanted = unitsmith_model::Image::parse(&self.name);
        let images = || present.iter().map(|text| unitsmith_model::Image::parse(text));
        let last = |name: &str| name.rsplit('/').next().map(String::from);
        let hint = if let Some(same) = images().find(|image| image.name == wanted.name) {
            format!("the image is there as `{same}`; leave the tag and the digest out of `name`")
        } else if let Some(near) =
            (images().map(|image| image.name).find(|name| last(name) == last(wanted.name)))
                .or_else(|| nearest(wanted.name, images().map(|image| image.name)))
        {
            format!("did you mean `{near}`?")
        } else {
            "remove the entry, or name an image as the containers spell it".into()
        };
        let message = format!("the image override `{}` matches nothing", self.name);
        Finding::warning(Code::UnmatchedImage, message)
            .about(&self.name)
            .at(&self.name.pos)
            .hint(hint)
    }
}

fn given(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

struct Images {
    entries: Vec<Image>,
    specs: Specs,
    /// Entries with a plain name, by its length in characters and the places of its dots, then by
    /// the name. An image is thus looked up once for each such shape, not once for each entry.
    plain: FxHashMap<usize, FxHashMap<Vec<usize>, ByName>>,
    patterns: Vec<(usize, Regex)>,
    /// A name that is no pattern. kustomize crashes on it at the first image.
    malformed: Option<Error>,
}

type ByName = FxHashMap<String, Vec<usize>>;

pub(super) fn configure(f: &mut Fields) -> Result<BoxedTransformer> {
    Ok(new(f.nested("imageTag", Image::read)?.as_slice(), own_specs(f)?))
}

pub(crate) fn new(entries: &[Image], specs: Specs) -> BoxedTransformer {
    let mut images = Images {
        entries: entries.to_vec(),
        specs,
        plain: FxHashMap::default(),
        patterns: Vec::new(),
        malformed: None,
    };
    for (at, Image { name, .. }) in entries.iter().enumerate() {
        if select::is_plain(name) {
            let dots = name.chars().enumerate().filter(|(_, c)| *c == '.').map(|(at, _)| at);
            let shapes = images.plain.entry(name.chars().count()).or_default();
            shapes.entry(dots.collect()).or_default().entry(name.to_string()).or_default().push(at);
        } else {
            let word = r"[a-zA-Z0-9_.{}-]*";
            let pattern = select::compile(&format!("^{name}(:{word})?(@sha256:{word})?$"), name);
            match pattern {
                Ok(pattern) => images.patterns.push((at, pattern)),
                Err(error) => images.malformed = Some(error.at(&name.pos)),
            }
        }
    }
    Box::new(images)
}

/// Nothing, a tag, a digest, or both.
fn is_tag_and_digest(text: &str) -> bool {
    fn after<'a>(text: &'a str, mark: &str) -> &'a str {
        let is_word = |c: char| c.is_ascii_alphanumeric() || "_.{}-".contains(c);
        text.strip_prefix(mark).map_or(text, |rest| rest.trim_start_matches(is_word))
    }
    after(after(text, ":"), "@sha256:").is_empty()
}

impl Images {
    /// The entries that match `reference`, in no order.
    fn matching(&self, reference: &str) -> Vec<usize> {
        let by_pattern = self.patterns.iter().filter(|(_, pattern)| pattern.is_match(reference));
        let mut found: Vec<_> = by_pattern.map(|(at, _)| *at).collect();
        let ends = reference.match_indices([':', '@']).map(|(at, _)| at).chain([reference.len()]);
        for end in ends.filter(|&end| is_tag_and_digest(&reference[end..])) {
            let name = &reference[..end];
            for (dots, names) in self.plain.get(&name.chars().count()).into_iter().flatten() {
                let masked = name
                    .chars()
                    .enumerate()
                    .map(|(at, c)| if dots.contains(&at) { '.' } else { c });
                found.extend(names.get(&masked.collect::<String>()).into_iter().flatten());
            }
        }
        found
    }

    fn each_image(
        &self,
        resource: &mut Resource,
        visit: &mut impl FnMut(&mut Node) -> Result<()>,
    ) -> Result<()> {
        if resource.id.gvk.kind == "CustomResourceDefinition" {
            return Ok(());
        }
        let mut visit = |field: &mut Node| edit::expect_scalar(field).and_then(|()| visit(field));
        in_containers(&mut resource.node, &mut visit)?;
        self.specs.iter().try_for_each(|spec| spec.apply(resource, Blank::Nothing, &mut visit))
    }

    /// Returns the entries that matched.
    fn update(&self, resource: &mut Resource) -> Result<Vec<usize>> {
        let mut applied: Vec<usize> = Vec::new();
        loop {
            let mut later = Vec::new();
            self.each_image(resource, &mut |field| {
                let matching = self.matching(field.text().unwrap_or_default()).into_iter();
                later.extend(matching.filter(|at| Some(at) > applied.last()));
                self.malformed.clone().map_or(Ok(()), Err)
            })?;
            let Some(next) = later.into_iter().min() else { return Ok(applied) };
            let entry = &self.entries[next];
            self.each_image(resource, &mut |field| match field.text().unwrap_or_default() {
                old if self.matching(old).contains(&next) => {
                    edit::overwrite(field, edit::untyped(&entry.rewrite(old), &entry.pos))
                }
                _ => Ok(()),
            })?;
            applied.push(next);
        }
    }
}

fn is_container_list(key: &str) -> bool {
    key == "containers" || key == "initContainers"
}

fn has_containers(node: &Node) -> bool {
    node.items().iter().any(has_containers)
        || node
            .entries()
            .any(|(key, value)| (value.is_seq() && is_container_list(key)) || has_containers(value))
}

fn in_containers(node: &mut Node, visit: &mut impl FnMut(&mut Node) -> Result<()>) -> Result<()> {
    // A look first, as the way to a write copies what is shared.
    if !has_containers(node) {
        return Ok(());
    }
    node.items_mut().iter_mut().try_for_each(|item| in_containers(item, visit))?;
    for (key, value) in node.pairs_mut() {
        in_containers(value, visit)?;
        if key.text().is_some_and(is_container_list) {
            for container in value.items_mut() {
                edit::expect(container, Node::is_map, "a container")?;
                container.get_mut("image").map_or(Ok(()), &mut *visit)?;
            }
        }
    }
    Ok(())
}

impl Transformer for Images {
    fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()> {
        let mut matched = vec![false; self.entries.len()];
        let applied = set.edit_all(&run.schema, |resource| self.update(resource))?;
        applied.into_iter().flatten().for_each(|at| matched[at] = true);
        let mut present = BTreeSet::new();
        let some_missed = matched.contains(&false);
        for (_, resource) in set.iter().take_while(|_| some_missed) {
            self.each_image(&mut resource.clone(), &mut |field| {
                present.extend(field.text().map(String::from));
                Ok(())
            })?;
            if present.len() > MAX_SUGGESTED {
                break;
            }
        }
        for (entry, matched) in self.entries.iter().zip(matched) {
            match matched {
                true => run.matched(&entry.name.pos),
                false => run.unmatched(&entry.name.pos, entry.unmatched(&present)),
            }
        }
        Ok(())
    }
}
