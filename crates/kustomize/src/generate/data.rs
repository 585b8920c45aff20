//! `configMapGenerator` and `secretGenerator`.
//!
//! Entries come from `envs`, `literals` and `files`, in that order. The object must be kustomize's
//! to the byte, down to the line breaks in long base64, because the hash in its name is made from
//! it.

use base64::prelude::{BASE64_STANDARD, Engine};
use rustc_hash::FxHashSet;
use unitsmith_model::{Code, Error, Finding, Result};
use unitsmith_yaml::{Node, Pos, Scalar, Style, Tag};

use crate::config::{Fields, Text};
use crate::edit;
use crate::folder::Folder;
use crate::resource::Resource;
use crate::run::Run;

/// kustomize breaks base64 into lines of this length.
const BASE64_LINE: usize = 70;

/// Go's line scanner gives up, with no error, on a line of this length.
const LONGEST_ENV_LINE: usize = 64 << 10;

#[derive(Debug, Clone, Default)]
pub(crate) struct GeneratorOptions {
    labels: Vec<(Text, Text)>,
    annotations: Vec<(Text, Text)>,
    no_hash: bool,
    immutable: bool,
}

impl GeneratorOptions {
    pub(crate) fn read(f: &mut Fields) -> Result<Self> {
        Ok(Self {
            labels: f.text_map("labels")?,
            annotations: f.text_map("annotations")?,
            no_hash: f.flag("disableNameSuffixHash")?,
            immutable: f.flag("immutable")?,
        })
    }
}

pub(crate) struct DataGenerator {
    pos: Pos,
    /// `None` for a ConfigMap.
    secret_type: Option<Text>,
    name: Option<Text>,
    namespace: Option<Text>,
    behavior: Text,
    envs: Vec<Text>,
    literals: Vec<Text>,
    files: Vec<Text>,
    options: GeneratorOptions,
}

struct Entry {
    key: String,
    value: Vec<u8>,
    pos: Pos,
}

impl DataGenerator {
    pub(crate) fn read_config_map(f: &mut Fields) -> Result<Self> {
        let mut envs = f.texts("envs")?;
        // kustomize knows the old spelling in a plugin's configuration too, but does not use it.
        envs.extend(f.text("env")?.filter(|_| f.is_kustomization()));
        Ok(Self {
            pos: f.pos().clone(),
            secret_type: None,
            name: f.text("name")?,
            namespace: f.text("namespace")?,
            behavior: f.word("behavior")?,
            envs,
            literals: f.texts("literals")?,
            files: f.texts("files")?,
            options: f.nested("options", GeneratorOptions::read)?.unwrap_or_default(),
        })
    }

    pub(crate) fn read_secret(f: &mut Fields) -> Result<Self> {
        let secret_type = f.text("type")?.unwrap_or_else(|| Text::new("Opaque", f.pos()));
        Ok(Self { secret_type: Some(secret_type), ..Self::read_config_map(f)? })
    }

    /// Takes the name and the namespace of a plugin's configuration, if it has none of its own.
    pub(crate) fn named(self, name: &str, namespace: &str) -> Self {
        let text = |text: &str| (!text.is_empty()).then(|| Text::new(text, &self.pos));
        let (name, namespace) = (text(name), text(namespace));
        Self { name: self.name.or(name), namespace: self.namespace.or(namespace), ..self }
    }

    /// Takes in `generatorOptions`. As in kustomize, a flag that is set there cannot be unset here.
    pub(crate) fn inherit(&mut self, global: &GeneratorOptions) {
        let own = &mut self.options;
        own.labels.splice(0..0, global.labels.iter().cloned());
        own.annotations.splice(0..0, global.annotations.iter().cloned());
        own.no_hash |= global.no_hash;
        own.immutable |= global.immutable;
    }

    pub(crate) fn plugin_kind(&self) -> &'static str {
        if self.secret_type.is_some() { "SecretGenerator" } else { "ConfigMapGenerator" }
    }

    pub(crate) fn generate(&self, run: &Run, folder: &Folder) -> Result<Resource> {
        let (kind, step) = match self.secret_type {
            Some(_) => ("Secret", "secretGenerator"),
            None => ("ConfigMap", "configMapGenerator"),
        };
        let pos = self.pos.through(step);
        let text = |text: &Text| edit::string(text, &text.pos.through(step));
        let name = self
            .name
            .as_ref()
            .ok_or_else(|| Error::input("the generator has no `name`").at(&pos))?;
        let mut metadata = Node::empty_map().placed(&pos);
        edit::append(&mut metadata, "name", text(name));
        self.namespace
            .iter()
            .for_each(|given| edit::append(&mut metadata, "namespace", text(given)));
        let head = [("apiVersion", edit::string("v1", &pos)), ("kind", edit::string(kind, &pos))];
        let mut object = Node::map(head.into_iter().chain([("metadata", metadata)])).placed(&pos);
        for (field, pairs) in
            [("labels", &self.options.labels), ("annotations", &self.options.annotations)]
        {
            let pairs: Vec<_> = pairs.iter().map(|(key, value)| (text(key), text(value))).collect();
            edit::set_metadata(&mut object, field, edit::string_map(&pairs));
        }
        if let Some(secret_type) = &self.secret_type {
            edit::append(&mut object, "type", text(secret_type));
            object.set("data", Node::empty_map().placed(&pos));
        }
        if self.options.immutable {
            object.set("immutable", Node::from(true).placed(&pos));
        }
        let (mut data, mut binary) = (Vec::new(), Vec::new());
        for Entry { key, value, pos } in self.entries(run, folder)? {
            let pos = pos.through(step);
            let (map, value) = match (String::from_utf8(value), self.secret_type.is_some()) {
                (Ok(text), false) => (&mut data, text),
                (Ok(text), true) => (&mut data, base64_lines(text.as_bytes())),
                (Err(bytes), true) => (&mut data, base64_lines(bytes.as_bytes())),
                (Err(bytes), false) => (&mut binary, base64_lines(bytes.as_bytes())),
            };
            map.push((edit::string(&key, &pos), edit::string(&value, &pos)));
        }
        for (field, pairs) in [("data", data), ("binaryData", binary)] {
            if !pairs.is_empty() {
                object.set(field, in_blocks(edit::string_map(&pairs)).placed(&pos));
            }
        }
        let mut resource = Resource::new(object, &run.schema);
        resource.ledger.needs_hash = !self.options.no_hash;
        let known = matches!(&*self.behavior, "create" | "merge" | "replace");
        resource.ledger.behavior = if known { &*self.behavior } else { "unspecified" }.into();
        Ok(resource)
    }

    fn entries(&self, run: &Run, folder: &Folder) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for path in &self.envs {
            env_entries(run, &folder.read(run, path)?, &mut entries)?;
        }
        for literal in &self.literals {
            let pair = literal.split_once('=').filter(|(key, _)| !key.is_empty());
            let (key, value) =
                pair.ok_or_else(|| Error::input("a literal is `KEY=VALUE`").at(&literal.pos))?;
            // kustomize takes one pair of matching quotes off a literal, but not off a line of an
            // env file.
            let bare = ['"', '\'']
                .iter()
                .find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
            entries.push(Entry {
                key: key.into(),
                value: bare.unwrap_or(value).into(),
                pos: literal.pos.clone(),
            });
        }
        for source in &self.files {
            let base_name = source.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            let (key, path) = source.split_once('=').unwrap_or((base_name, source));
            if key.is_empty() || path.is_empty() || path.contains('=') {
                return Err(Error::input("a file is `PATH` or `KEY=PATH`, with no other `=`")
                    .at(&source.pos));
            }
            let file = folder.read(run, &Text::new(path, &source.pos))?;
            // A chart's values are often such a file, and a finding about one needs its name.
            let is_values =
                self.secret_type.is_none() && (path.ends_with(".yaml") || path.ends_with(".yml"));
            let is_new = entries.iter().all(|entry| entry.key != key);
            let pos =
                if is_values && is_new { Pos::new(&file.origin, 0, 0) } else { source.pos.clone() };
            entries.push(Entry { key: key.into(), value: file.bytes.to_vec(), pos });
        }
        let mut seen = FxHashSet::default();
        if let Some(again) = entries.iter().find(|entry| !seen.insert(&entry.key)) {
            let error = Error::input(format!("the generator has the key `{}` twice", again.key));
            return Err(error.code(Code::DuplicateKey).at(&again.pos));
        }
        Ok(entries)
    }
}

fn env_entries(run: &Run, file: &crate::parsed::File, entries: &mut Vec<Entry>) -> Result<()> {
    for (number, line) in (1..).zip(file.bytes.split(|&byte| byte == b'\n')) {
        let pos = Pos::new(&file.origin, number, 0);
        if line.len() >= LONGEST_ENV_LINE {
            let message =
                "this line is 64 KiB or longer, so it and the rest of the file are left out";
            run.report(
                Finding::warning(Code::EmptyValue, message)
                    .at(&pos)
                    .hint("put the value under `files`"),
            );
            break;
        }
        let line =
            str::from_utf8(line).map_err(|_| Error::input("the line is not UTF-8").at(&pos))?;
        let line = line.strip_suffix('\r').unwrap_or(line);
        let line =
            line.strip_prefix('\u{feff}').filter(|_| number == 1).unwrap_or(line).trim_start();
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        if !key.is_empty() && !key.starts_with('#') {
            entries.push(Entry { key: key.into(), value: value.into(), pos });
        }
    }
    Ok(())
}

fn base64_lines(bytes: &[u8]) -> String {
    let text = BASE64_STANDARD.encode(bytes);
    if text.len() < BASE64_LINE {
        return text;
    }
    let starts = (0..text.len()).step_by(BASE64_LINE);
    starts.flat_map(|at| [&text[at..text.len().min(at + BASE64_LINE)], "\n"]).collect()
}

/// Marks each value of several lines as a literal block.
pub(super) fn in_blocks(mut map: Node) -> Node {
    for (_, value) in map.pairs_mut() {
        if let Some(text) = value.text().filter(|text| text.contains('\n')) {
            *value = Node::from(Scalar::new(text, Style::Literal, Tag::Str)).placed(value.pos());
        }
    }
    map
}
