//! `values.schema.json`, checked by `boon`, whose author also wrote the validator that Helm uses.

use std::sync::{Arc, OnceLock};

use boon::{CompileError, Compiler, Draft, SchemaIndex, Schemas, UrlLoader, ValidationError};
use serde_json::Value as Json;
use unitsmith_yaml::{Origin, Pos};

use super::outline::Outline;
use crate::error::{Error, ErrorKind, Result};
use crate::go::pattern;

const URL: &str = "file:///values.schema.json";

/// A chart's schema, compiled when it is first needed.
pub(crate) struct Schema {
    text: Vec<u8>,
    pub(crate) origin: Arc<Origin>,
    /// Says quickly that values pass.
    quick: OnceLock<Result<Compiled>>,
    /// Says why they do not.
    full: OnceLock<Result<Compiled>>,
}

struct Compiled {
    outline: Outline,
    rest: Schemas,
    index: SchemaIndex,
}

/// One way in which values break a schema.
pub(crate) struct Violation {
    pub(crate) path: Vec<String>,
    /// It may quote the value.
    pub(crate) message: String,
    /// The keyword that failed.
    pub(crate) keyword: String,
}

/// Fetches nothing.
struct Offline;

impl UrlLoader for Offline {
    fn load(&self, url: &str) -> Result<Json, Box<dyn std::error::Error>> {
        // Helm lets anything pass for a URN that it cannot resolve.
        if url.starts_with("urn:") { Ok(true.into()) } else { Err("nothing is fetched".into()) }
    }
}

impl Schema {
    pub(super) fn new(text: Vec<u8>, origin: Arc<Origin>) -> Self {
        Self { text, origin, quick: OnceLock::new(), full: OnceLock::new() }
    }

    fn compile(&self, outlines: bool) -> Result<Compiled> {
        let at = |line: usize| Pos::new(&self.origin, line as u32, 0);
        let mut json = serde_json::from_slice(&self.text).map_err(|why| {
            Error::new(ErrorKind::Chart, format!("it is no JSON: {why}")).at(at(why.line()))
        })?;
        let outline = if outlines { Outline::extract(&mut json) } else { Outline::default() };
        translate_patterns(&mut json);
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        compiler.set_default_draft(Draft::V2020_12);
        compiler.use_loader(Box::new(Offline));
        let index = match compiler.add_resource(URL, json) {
            Ok(()) => compiler.compile(URL, &mut schemas),
            Err(why) => Err(why),
        };
        let index = index.map_err(|why| match why {
            CompileError::LoadUrlError { url, .. } => {
                Error::unsupported(format!("a way to fetch the schema {url}"))
            }
            other => Error::new(ErrorKind::Chart, format!("the schema is malformed: {other:#}")),
        });
        Ok(Compiled { outline, rest: schemas, index: index.map_err(|why| why.at(at(0)))? })
    }

    pub(crate) fn is_compiled(&self) -> bool {
        self.quick.get().or(self.full.get()).is_some()
    }

    pub(crate) fn violations(&self, values: &Json) -> Result<Vec<Violation>> {
        let mentions = |word: &str| memchr::memmem::find(&self.text, word.as_bytes()).is_some();
        // With these, an entry matters beyond its own key.
        if !["$ref", "$dynamicRef", "$recursiveRef", "unevaluated"].into_iter().any(mentions) {
            let quick =
                self.quick.get_or_init(|| self.compile(true)).as_ref().map_err(Error::clone)?;
            if quick.outline.admits(values) && quick.rest.validate(values, quick.index).is_ok() {
                return Ok(Vec::new());
            }
        }
        let full = self.full.get_or_init(|| self.compile(false)).as_ref().map_err(Error::clone)?;
        let mut found = Vec::new();
        if let Err(error) = full.rest.validate(values, full.index) {
            collect(&error, &mut found);
        }
        Ok(found)
    }
}

fn collect(error: &ValidationError, found: &mut Vec<Violation>) {
    error.causes.iter().for_each(|cause| collect(cause, found));
    if error.causes.is_empty() {
        let pointer = error.instance_location.to_string();
        let path = pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
        let keyword = error.kind.keyword_path().map_or("false".into(), |path| path.keyword.into());
        found.push(Violation { path: path.collect(), message: error.kind.to_string(), keyword });
    }
}

/// Helm reads a schema's patterns as Go's, and not as JavaScript's: `^{{` is a valid one.
fn translate_patterns(schema: &mut Json) {
    let translated = |own: &str| pattern::translate(own).unwrap_or_else(|| own.into());
    if let Json::Array(items) = schema {
        items.iter_mut().for_each(translate_patterns);
    }
    for (keyword, inner) in schema.as_object_mut().into_iter().flatten() {
        match (&**keyword, &mut *inner) {
            ("pattern", Json::String(own)) => *own = translated(own),
            ("patternProperties", Json::Object(own)) => {
                *own = std::mem::take(own)
                    .into_iter()
                    .map(|(key, sub)| (translated(&key), sub))
                    .collect();
            }
            _ => {}
        }
        match &**keyword {
            "const" | "enum" | "default" | "examples" => {}
            // The keys of these are names, which may be spelled like keywords.
            "properties" | "patternProperties" | "definitions" | "$defs" | "dependentSchemas" => {
                inner
                    .as_object_mut()
                    .into_iter()
                    .flatten()
                    .for_each(|(_, sub)| translate_patterns(sub));
            }
            _ => translate_patterns(inner),
        }
    }
}
