//! Waivers: how they are written, and which findings one covers.
//!
//! A waiver is an `allow` entry of a unit, an overlay or a `.unitsmith-allow` file. It marks a
//! finding as accepted, and does not remove it. One for an upgrade must name its object, so that it
//! cannot hide the next hazard of that kind.

use std::path::Path;

use unitsmith_yaml::{Node, Pos};

use crate::fields::{Fields, list, parsed};
use crate::{Code, Error, FieldPath, Finding, Fs, Obstacle, Result, Version};

/// In format 1, a waiver of these may name its field by the end of the path, such as `image`.
const TAKE_A_TAIL: [Code; 4] =
    [Code::FloatingImage, Code::StaleOverride, Code::VersionDowngrade, Code::EmptyValue];

/// An `allow` entry: a finding that a person has looked at and accepts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Waiver {
    /// The one kind of finding that it covers.
    pub code: Code,
    /// Why the finding is acceptable. Reports show this beside it.
    pub because: String,
    /// The unit that it is confined to. An overlay's own waiver may have none.
    pub unit: Option<String>,
    /// As [`ObjectId::matches`](crate::ObjectId::matches) reads it.
    pub object: Option<String>,
    /// This field, or any below it.
    pub field: Option<String>,
    /// Only the finding with this [`topic`](Finding::topic).
    pub about: Option<String>,
    /// Only while the finding's unit is at this version.
    pub to_version: Option<Version>,
    /// Where it is written, for the finding that says it is unused.
    pub pos: Pos,
}

impl Waiver {
    /// A waiver for every finding of `code`. Its other fields narrow it.
    pub fn new(code: Code, because: impl Into<String>, pos: &Pos) -> Self {
        let (because, pos) = (because.into(), pos.clone());
        Self {
            code,
            because,
            unit: None,
            object: None,
            field: None,
            about: None,
            to_version: None,
            pos,
        }
    }

    /// `version` is that of the finding's unit.
    pub fn covers(&self, finding: &Finding, version: Option<&Version>) -> bool {
        let is_object = |wanted: &String| match &finding.object {
            Some(id) if id.matches(wanted) => true,
            Some(id) if !id.group.ends_with(".toolkit.fluxcd.io") => false,
            // A finding about a whole unit, or about a Flux object of it, goes by the unit's name.
            _ => finding.unit.as_ref() == Some(wanted),
        };
        let is_field = |wanted: &String| {
            let names = |field: &FieldPath| field.is_under(wanted);
            finding.field.as_ref().is_some_and(|field| {
                names(field)
                    || TAKE_A_TAIL.contains(&self.code) && field.tails().any(|tail| names(&tail))
            })
        };
        // Nothing is known of a chart that Helm refuses, so no reason can accept it.
        self.code == finding.code
            && finding.obstacle != Some(Obstacle::KubeVersion)
            && (self.unit.is_none() || self.unit == finding.unit)
            && self.object.as_ref().is_none_or(is_object)
            && self.field.as_ref().is_none_or(is_field)
            && self.about.as_deref().is_none_or(|wanted| Some(wanted) == finding.topic())
            && self.to_version.as_ref().is_none_or(|wanted| Some(wanted) == version)
    }
}

/// Reads an `allow` list. One that belongs to a `unit` is confined to it.
pub fn read_waivers(allow: &Node, unit: Option<&str>) -> Result<Vec<Waiver>> {
    let entries = list(allow, "allow")?.iter().flat_map(one_for_each_object);
    entries.map(|node| read(&node, unit)).collect()
}

/// The file of waivers outside a workspace. Flux would take a name in `.yaml` for a manifest.
pub const ALLOW_FILE: &str = ".unitsmith-allow";

/// Reads the `.unitsmith-allow` of `folder`, if it has one: its `allow`, and the lists of those
/// `entryPoints` that `is_own` takes.
pub fn read_allow_file(
    fs: &dyn Fs,
    folder: &Path,
    is_own: impl Fn(&str) -> bool,
) -> Result<Vec<Waiver>> {
    let path = folder.join(ALLOW_FILE);
    if fs.kind(&path).is_none() {
        return Ok(Vec::new());
    }
    let Some(file) = fs.read_yaml(&path)?.pop() else { return Ok(Vec::new()) };
    let keys = ["format", "allow", "entryPoints"];
    if let Some(repeated) = file.duplicate_keys().pop() {
        return Err(repeated.into());
    } else if let Some((key, _)) =
        file.pairs().iter().find(|(key, _)| !keys.contains(&key.text().unwrap_or_default()))
    {
        let name = key.text().unwrap_or_default();
        return Err(Error::input(format!("unknown key `{name}`"))
            .suggest(name, keys)
            .at(key.pos()));
    } else if file.get("format").and_then(Node::text) != Some("1") {
        return Err(Error::input("this file needs `format: 1`").at(file.pos()));
    }
    let each = file.get("entryPoints").into_iter().flat_map(Node::entries);
    let own = each.filter(|(entry, _)| is_own(entry)).map(|(_, list)| list);
    let lists = file.get("allow").into_iter().chain(own);
    Ok(lists.map(|list| read_waivers(list, None)).collect::<Result<Vec<_>>>()?.concat())
}

/// An entry whose `object` is a list stands for one waiver for each item.
fn one_for_each_object(entry: &Node) -> Vec<Node> {
    let only = |object: &Node| {
        let mut entry = entry.clone();
        entry.set("object", object.clone());
        entry
    };
    match entry.items_at(&["object"]) {
        [] => vec![entry.clone()],
        objects => objects.iter().map(only).collect(),
    }
}

fn read(node: &Node, unit: Option<&str>) -> Result<Waiver> {
    let keys = ["finding", "because", "object", "field", "about", "toVersion", "unit"];
    // A unit's own waiver cannot name a unit, so it loses the last key.
    let fields = Fields::new(node, "a waiver", &keys[..keys.len() - usize::from(unit.is_some())])?;
    let code: Code = parsed(fields.required("finding")?, "finding")?;
    let mut waiver = Waiver::new(code, fields.required_text("because")?.trim(), node.pos());
    waiver.unit = unit.map(String::from).or(fields.text("unit")?);
    waiver.object = fields.text("object")?;
    waiver.field = fields.text("field")?;
    waiver.about = fields.text("about")?;
    waiver.to_version = fields.parsed("toVersion")?;
    if matches!(code, Code::BuildFailed | Code::DependencyCycle) {
        return Err(Error::input(format!("`{code}` cannot be waived")).at(node.pos()));
    } else if (code.is_upgrade() || code.needs_server()) && waiver.object.is_none() {
        let hint = "name the object as `Kind/name`, so that the waiver cannot hide the next hazard";
        return Err(Error::input(format!("a waiver of `{code}` needs `object`"))
            .at(node.pos())
            .hint(hint));
    }
    Ok(waiver)
}
