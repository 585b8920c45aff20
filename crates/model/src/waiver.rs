//! Waivers: how they are written, and which findings one covers.
//!
//! A waiver is an `allow` entry of a unit, an overlay or a `.unitsmith-allow` file. It marks a
//! finding as accepted, and does not remove it. One for an upgrade must name its object, so that it
//! cannot hide the next hazard of that kind.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use unitsmith_yaml::{Node, Pos};

use crate::fields::list;
use crate::kube::is_flux_toolkit;
use crate::typed::{self, OneOrMany, Raw, Spanned};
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
            Some(id) if !is_flux_toolkit(&id.group) => false,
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

/// A finding that a person has looked at and accepts.
// This is a `Waiver` as it is written. Its doc comments are what an editor shows.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a waiver")]
pub struct WaiverEntry {
    /// The finding's code.
    #[schemars(extend("enum" = waivable_codes()))]
    finding: Spanned<String>,
    /// Why it is accepted.
    because: String,
    /// Kind/name or Kind/namespace/name, or a list of them. An upgrade finding needs it.
    #[schemars(with = "OneOrMany", default)]
    object: Option<String>,
    /// Only this field, or one below it.
    field: Option<String>,
    /// Only the finding about this, as the waiver that a report offers spells it.
    about: Option<String>,
    /// Only while the unit is at this version.
    to_version: Option<Spanned<String>>,
    /// Only this unit.
    unit: Option<String>,
}

impl Code {
    /// No waiver may name the others, since nothing is known of a release that has them.
    fn is_waivable(self) -> bool {
        !matches!(self, Self::BuildFailed | Self::DependencyCycle)
    }

    /// A report offers a waiver for it. An unused waiver is removed rather than waived.
    pub fn invites_waiver(self) -> bool {
        self.is_waivable() && self != Self::UnusedWaiver
    }
}

fn waivable_codes() -> Vec<&'static str> {
    Code::ALL.iter().copied().filter(|code| code.is_waivable()).map(Code::as_str).collect()
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "this file")]
struct AllowFile {
    /// Checked first, so that a bare list of waivers is told how the file starts.
    #[serde(rename = "format")]
    _format: Raw,
    allow: Raw,
    entry_points: Raw,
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
    if let Some(repeated) = file.duplicate_keys().pop() {
        return Err(repeated.into());
    }
    if file.get("format").and_then(Node::text) != Some("1") {
        return Err(Error::input("this file needs `format: 1`")
            .at(file.pos())
            .hint("start it with the lines `format: 1` and `allow:`, and put the waivers below"));
    }
    let AllowFile { allow, entry_points, .. } = typed::read(&file, ALLOW_FILE)?;
    let own = entry_points.0.entries().filter(|(entry, _)| is_own(entry)).map(|(_, list)| list);
    let lists = [&allow.0].into_iter().chain(own);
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
    // A unit's own waiver cannot name a unit.
    let excluded = if unit.is_some() { &["unit"][..] } else { &[] };
    let entry: WaiverEntry = typed::read_without(node, "allow", excluded)?;
    let code: Code = entry.finding.parse()?;
    let waiver = Waiver {
        unit: unit.map(String::from).or(entry.unit),
        object: entry.object,
        field: entry.field,
        about: entry.about,
        to_version: entry.to_version.map(|version| version.parse()).transpose()?,
        ..Waiver::new(code, entry.because.trim(), node.pos())
    };
    if !code.is_waivable() {
        return Err(Error::input(format!("`{code}` cannot be waived")).at(node.pos()));
    } else if (code.is_upgrade() || code.needs_server()) && waiver.object.is_none() {
        let hint = "name the object as `Kind/name`, so that the waiver cannot hide the next hazard";
        return Err(Error::input(format!("a waiver of `{code}` needs `object`"))
            .at(node.pos())
            .hint(hint));
    }
    Ok(waiver)
}
