//! Sorting a chart's files into their parts, and loading the subcharts under `charts/`.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use unitsmith_yaml::{Node, Origin, Pos};

use super::archive::{self, MAX_CHART_BYTES, MAX_FILE_BYTES};
use super::metadata::Metadata;
use super::schema::Schema;
use crate::error::{Error, ErrorKind, Result};
use crate::go::{path, yaml_parse};
use crate::template::{self, ParseError, Template};
use crate::value::Text;

/// How deeply subcharts may nest.
const MAX_DEPTH: usize = 32;

/// Gives the name that messages and positions show for a path in the chart. A file in a packed
/// subchart has a path such as `charts/redis-1.0.0.tgz/values.yaml`.
pub type Namer<'a> = &'a dyn Fn(&str) -> Arc<Origin>;

type Files = Vec<(String, Vec<u8>)>;
type Parsed = Arc<OnceLock<Result<Template, ParseError>>>;

/// A template with its full name, and the index of its chart in a render.
pub(crate) type Placed<'a> = (String, usize, &'a TemplateFile);

/// One chart or subchart.
pub(crate) struct Package {
    pub(crate) metadata: Metadata,
    /// The documents of `values.yaml`.
    pub(crate) values: Vec<Node>,
    pub(crate) schema: Option<Schema>,
    pub(crate) templates: Vec<TemplateFile>,
    /// What `.Files` holds, in the order that Helm reads it.
    pub(crate) files: Vec<OtherFile>,
    pub(crate) children: Vec<Package>,
}

pub(crate) struct OtherFile {
    pub(crate) name: String,
    pub(crate) origin: Arc<Origin>,
    pub(crate) content: Text,
}

pub(crate) struct TemplateFile {
    pub(crate) file: OtherFile,
    /// Shared by all files with this content: subcharts often each bring the same library.
    parsed: Parsed,
}

impl TemplateFile {
    pub(crate) fn parsed(&self) -> Result<&Template> {
        let parsed = self.parsed.get_or_init(|| template::parse(self.file.content.clone()));
        parsed.as_ref().map_err(|(why, line)| why.clone().at(Pos::new(&self.file.origin, *line, 0)))
    }

    pub(crate) fn is_parsed(&self) -> bool {
        self.parsed.get().is_some()
    }
}

impl Package {
    pub(super) fn load(files: Files, namer: Namer) -> Result<Self> {
        Loader { namer, room: MAX_CHART_BYTES, templates: FxHashMap::default() }
            .package(files, "", 0)
    }

    pub(super) fn mentions(&self, has: &dyn Fn(&[u8]) -> bool) -> bool {
        let files = self.templates.iter().map(|own| &own.file).chain(&self.files);
        let mut printed =
            files.filter(|file| !file.name.ends_with("NOTES.txt") && file.name != "README.md");
        printed.any(|file| has(&file.content))
            || self.values.iter().any(|values| values.any_text(&|text| has(text.as_bytes())))
            || self.children.iter().any(|child| child.mentions(has))
    }

    /// The templates of `charts`, which are given with their paths: each with its full name and the
    /// index of its chart. Helm parses and runs the deepest first, and those in reverse order, so
    /// of two that define one name, the one nearest the top wins.
    pub(crate) fn templates_in_order<'a>(
        charts: impl Iterator<Item = (&'a str, &'a Package)>,
    ) -> Vec<Placed<'a>> {
        let mut all = Vec::new();
        for (index, (path, package)) in charts.enumerate() {
            for own in &package.templates {
                if !package.metadata.is_library() || path::base(&own.file.name).starts_with('_') {
                    all.push((format!("{path}/{}", own.file.name), index, own));
                }
            }
        }
        all.sort_by_cached_key(|(name, ..)| (name.matches('/').count(), name.clone()));
        all.reverse();
        all.dedup_by(|later, first| later.0 == first.0);
        all
    }
}

struct Loader<'a> {
    namer: Namer<'a>,
    /// What packed subcharts may still unpack to.
    room: u64,
    templates: FxHashMap<Text, Parsed>,
}

fn maps(content: &[u8], origin: &Arc<Origin>) -> Result<Vec<Node>> {
    yaml_parse::maps(content, origin, ErrorKind::Chart)
}

impl Loader<'_> {
    fn template(&mut self, mut file: OtherFile) -> TemplateFile {
        let entry = self.templates.entry(file.content);
        file.content = entry.key().clone();
        TemplateFile { file, parsed: entry.or_default().clone() }
    }

    fn package(&mut self, all: Files, prefix: &str, depth: usize) -> Result<Package> {
        let namer = self.namer;
        let origin_of = |name: &str| namer(&format!("{prefix}{name}"));
        let (mut description, mut requirements, mut values, mut schema) =
            (None, Vec::new(), Vec::new(), None);
        let (mut templates, mut files, mut groups) =
            (Vec::new(), Vec::new(), BTreeMap::<String, Files>::new());
        for (name, content) in all {
            if let Some(inner) = name.strip_prefix("charts/").filter(|_| !name.ends_with(".prov")) {
                let (group, rest) = inner.split_once('/').unwrap_or((inner, ""));
                groups.entry(group.into()).or_default().push((rest.into(), content));
                continue;
            }
            let origin = origin_of(&name);
            if content.len() as u64 > MAX_FILE_BYTES {
                return Err(archive::too_large().at(Pos::new(&origin, 0, 0)));
            }
            let content = content.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&content);
            match &*name {
                "Chart.yaml" => {
                    description = Some(maps(yaml_parse::first_document(content), &origin)?)
                }
                "Chart.lock" => drop(maps(content, &origin)?),
                "values.yaml" => values = maps(content, &origin)?,
                "values.schema.json" => schema = Some(Schema::new(content.into(), origin)),
                _ => {
                    if name == "requirements.yaml" {
                        requirements = maps(yaml_parse::first_document(content), &origin)?;
                    }
                    let file = OtherFile { name, origin, content: Text::new(content) };
                    match file.name.starts_with("templates/") {
                        true => templates.push(self.template(file)),
                        false => files.push(file),
                    }
                }
            }
        }
        let pos = Pos::new(&origin_of("Chart.yaml"), 0, 0);
        let missing = || Error::new(ErrorKind::Chart, "the file is missing").at(pos.clone());
        let description = description.ok_or_else(missing)?;
        let pairs = description.iter().chain(&requirements).flat_map(Node::pairs);
        let metadata = Metadata::read(&Node::map(pairs.cloned()), pos)?;
        if metadata.text("apiVersion") != "v1" {
            files.retain(|file| !matches!(&*file.name, "requirements.yaml" | "requirements.lock"));
        }
        let mut children = Vec::new();
        for (name, group) in groups.into_iter().filter(|(name, _)| !name.starts_with(['_', '.'])) {
            let whole = Pos::new(&origin_of(&format!("charts/{name}")), 0, 0);
            let child = self.subchart(&name, group, prefix, depth + 1);
            children.push(child.map_err(|why| why.at(whole))?);
        }
        Ok(Package { metadata, values, schema, templates, files, children })
    }

    fn subchart(
        &mut self,
        name: &str,
        mut files: Files,
        prefix: &str,
        depth: usize,
    ) -> Result<Package> {
        if depth > MAX_DEPTH {
            return Err(Error::limit(format!("subcharts nest deeper than {MAX_DEPTH} levels")));
        }
        if let Some((_, packed)) = files.first().filter(|_| name.ends_with(".tgz")) {
            files = archive::unpack(packed, &mut self.room)?;
        }
        self.package(files, &format!("{prefix}charts/{name}/"), depth)
    }
}
