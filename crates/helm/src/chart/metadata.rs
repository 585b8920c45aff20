//! `Chart.yaml`, read and checked as Helm does.

use unitsmith_yaml::{Node, Pos};

use crate::error::{Error, ErrorKind, Result};
use crate::go::{runes, yaml_parse};
use crate::semver::Version;

/// The fields that hold text: their keys in the file, and their names in templates.
const TEXTS: [(&str, &str); 11] = [
    ("name", "Name"),
    ("home", "Home"),
    ("version", "Version"),
    ("description", "Description"),
    ("icon", "Icon"),
    ("apiVersion", "APIVersion"),
    ("condition", "Condition"),
    ("tags", "Tags"),
    ("appVersion", "AppVersion"),
    ("kubeVersion", "KubeVersion"),
    ("type", "Type"),
];

/// What a chart says of itself.
pub(crate) struct Metadata {
    texts: Vec<String>,
    pub(crate) sources: Vec<String>,
    pub(crate) keywords: Vec<String>,
    /// The name, the mail address and the URL of each.
    pub(crate) maintainers: Vec<[String; 3]>,
    pub(crate) is_deprecated: bool,
    pub(crate) annotations: Option<Vec<(String, String)>>,
    pub(crate) dependencies: Option<Vec<Dependency>>,
    pub(crate) pos: Pos,
}

/// One entry of `dependencies`.
pub(crate) struct Dependency {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) repository: String,
    pub(crate) condition: String,
    pub(crate) tags: Vec<String>,
    pub(crate) imports: Vec<Import>,
    pub(crate) alias: String,
    pub(crate) pos: Pos,
}

/// One entry of `import-values`: a path in the subchart's values, and where it goes in the parent's.
pub(crate) struct Import {
    pub(crate) child: String,
    pub(crate) parent: String,
}

fn fault(message: impl Into<String>, pos: &Pos) -> Error {
    Error::new(ErrorKind::Chart, message).at(pos.clone())
}

/// Go's decoder does not mind the case of a key, and takes null for absent.
fn field<'a>(map: &'a Node, key: &str) -> Option<&'a Node> {
    let found = map.entries().filter(|(own, _)| own.eq_ignore_ascii_case(key)).last();
    found.map(|(_, value)| value).filter(|value| !value.is_null())
}

fn shaped<'a>(node: &'a Node, shape: &str) -> Result<&'a Node> {
    if node.type_name() == shape || (shape == "text" && node.scalar().is_some()) {
        return Ok(node);
    }
    Err(fault(format!("this must be {shape}, and is {}", node.type_name()), node.pos()))
}

fn raw_text(node: &Node) -> Result<String> {
    if node.is_null() {
        Ok(String::new())
    } else {
        Ok(yaml_parse::key(shaped(node, "text")?)?.into())
    }
}

/// Helm makes each space a plain one, and drops what cannot be printed.
fn clean_text(node: &Node) -> Result<String> {
    let text = raw_text(node)?;
    let spaced = text.chars().map(|c| if c.is_whitespace() { ' ' } else { c });
    Ok(spaced.filter(|c| runes::is_print(*c)).collect())
}

fn text(map: &Node, key: &str) -> Result<String> {
    field(map, key).map_or(Ok(String::new()), clean_text)
}

fn list<T>(map: &Node, key: &str, read: impl Fn(&Node) -> Result<T>) -> Result<Vec<T>> {
    field(map, key)
        .map_or(Ok(Vec::new()), |list| shaped(list, "a list")?.items().iter().map(read).collect())
}

impl Metadata {
    /// Reads `Chart.yaml`, with the keys of an old chart's `requirements.yaml` after its own.
    pub(super) fn read(root: &Node, pos: Pos) -> Result<Self> {
        let texts = TEXTS.iter().map(|(key, _)| match text(root, key)? {
            own if own.is_empty() && *key == "apiVersion" => Ok("v1".into()),
            own => Ok(own),
        });
        let annotations = field(root, "annotations").map(|map| {
            let entries = shaped(map, "a map")?.entries();
            entries
                .map(|(key, value)| Ok((key.to_string(), raw_text(value)?)))
                .collect::<Result<_>>()
        });
        let deprecated = field(root, "deprecated").map(yaml_parse::scalar).transpose()?;
        let dependencies = list(root, "dependencies", Dependency::read)?;
        let metadata = Self {
            texts: texts.collect::<Result<_>>()?,
            sources: list(root, "sources", clean_text)?,
            keywords: list(root, "keywords", clean_text)?,
            maintainers: list(root, "maintainers", |one| {
                Ok([text(shaped(one, "a map")?, "name")?, text(one, "email")?, text(one, "url")?])
            })?,
            is_deprecated: deprecated.is_some_and(|own| own.is_true()),
            annotations: annotations.transpose()?,
            dependencies: field(root, "dependencies").map(|_| dependencies),
            pos,
        };
        metadata.check(root).map(|()| metadata)
    }

    fn check(&self, root: &Node) -> Result<()> {
        let at = |key| field(root, key).map_or(&self.pos, Node::pos);
        if matches!(self.text("name"), "" | "." | "..") || self.text("name").contains('/') {
            return Err(fault("the chart needs a `name`, without slashes", at("name")));
        } else if Version::parse(self.text("version")).is_none() {
            return Err(fault("the chart needs a semantic `version`", at("version")));
        } else if !matches!(self.text("type"), "" | "application" | "library") {
            return Err(fault("`type` must be `application` or `library`", at("type")));
        }
        let all = self.dependencies.as_deref().unwrap_or_default();
        for (index, own) in all.iter().enumerate() {
            if !own.alias.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_') {
                return Err(fault("an alias takes only letters, digits, `-` and `_`", &own.pos));
            } else if all[..index].iter().any(|earlier| earlier.key() == own.key()) {
                return Err(fault(format!("two dependencies are named `{}`", own.key()), &own.pos));
            }
        }
        Ok(())
    }

    /// The text field that the file knows as `key`.
    pub(crate) fn text(&self, key: &str) -> &str {
        TEXTS.iter().position(|(own, _)| *own == key).map_or("", |index| &self.texts[index])
    }

    /// The text fields, by the names that templates know.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        TEXTS.iter().zip(&self.texts).map(|((_, name), text)| (*name, text.as_str()))
    }

    pub(crate) fn is_library(&self) -> bool {
        self.text("type") == "library"
    }
}

impl Dependency {
    fn read(node: &Node) -> Result<Self> {
        let import = |one: &Node| {
            let path = |key| one.get(key).and_then(Node::text).unwrap_or("<nil>").to_string();
            Ok(match one.as_str() {
                Some(name) => Some(Import { child: format!("exports.{name}"), parent: ".".into() }),
                None => {
                    one.is_map().then(|| Import { child: path("child"), parent: path("parent") })
                }
            })
        };
        Ok(Self {
            name: text(shaped(node, "a map")?, "name")?,
            version: text(node, "version")?,
            repository: text(node, "repository")?,
            condition: text(node, "condition")?,
            tags: list(node, "tags", clean_text)?,
            imports: list(node, "import-values", import)?.into_iter().flatten().collect(),
            alias: text(node, "alias")?,
            pos: node.pos().clone(),
        })
    }

    /// The name that the subchart and its values go by.
    pub(crate) fn key(&self) -> &str {
        if self.alias.is_empty() { &self.name } else { &self.alias }
    }

    /// The paths in `condition`, of which the first that holds a boolean decides.
    pub(crate) fn conditions(&self) -> impl Iterator<Item = &str> {
        self.condition.trim().split(',').filter(|path| !path.is_empty())
    }
}
