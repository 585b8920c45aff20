//! The text that `helm template` prints for a render.

use super::documents::split;
use super::manifest::{Manifest, Rendered, Role};
use crate::error::{Error, ErrorKind, Result};
use crate::go::glob::Glob;
use crate::go::runes;

/// Which manifests to print. Each field is the flag of `helm template` of its name.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Print the files of `crds/` too.
    pub include_crds: bool,
    /// Leave out all hooks.
    pub no_hooks: bool,
    /// Leave out the hooks that are tests.
    pub skip_tests: bool,
    /// Print only the templates that these patterns match, such as `templates/*.yaml`.
    pub show_only: Vec<String>,
}

impl Selection {
    /// Whether `manifest` passes every field but `show_only`.
    pub fn admits(&self, manifest: &Manifest) -> bool {
        match &manifest.role {
            Role::Crd => self.include_crds,
            Role::Object => true,
            Role::Hook(events) => {
                !(self.no_hooks || (self.skip_tests && events.iter().any(|event| event == "test")))
            }
        }
    }
}

impl Rendered {
    /// The bytes that `helm template` prints. It fails if a pattern of `show_only` matches nothing.
    pub fn print(&self, selection: &Selection) -> Result<Vec<u8>> {
        let admitted = self.manifests.iter().filter(|manifest| selection.admits(manifest));
        let size =
            admitted.clone().map(|own| own.text.len() + own.template.len() + 16).sum::<usize>();
        let mut out = Vec::with_capacity(size + 1);
        let write = |out: &mut Vec<u8>, hooks: bool| {
            for own in admitted.clone().filter(|own| matches!(own.role, Role::Hook(_)) == hooks) {
                for part in [b"---\n# Source: ", own.template.as_bytes(), b"\n", &own.text, b"\n"] {
                    out.extend_from_slice(part);
                }
            }
        };
        write(&mut out, false);
        out.truncate(runes::trimmed(&out, char::is_whitespace).end);
        out.push(b'\n');
        write(&mut out, true);
        if selection.show_only.is_empty() { Ok(out) } else { show_only(&out, &selection.show_only) }
    }
}

/// Helm cuts its own output up again for this, so it shows only the first document of a CRD file.
fn show_only(all: &[u8], patterns: &[String]) -> Result<Vec<u8>> {
    let source = |document: &[u8]| {
        let from = &document[memchr::memmem::find(document, b"# Source: ")?..];
        let line = String::from_utf8_lossy(from.split(|byte| *byte == b'\n').next()?);
        Some(line.split_once('/')?.1.to_string())
    };
    let documents = split(all).into_iter().map(|range| &all[range]);
    let documents: Vec<_> = documents.filter_map(|text| Some((source(text)?, text))).collect();
    let mut out = Vec::new();
    for pattern in patterns {
        let (glob, before) = (Glob::simple(pattern), out.len());
        for (_, text) in documents
            .iter()
            .filter(|(name, _)| glob.as_ref().is_some_and(|glob| glob.matches(name)))
        {
            out.extend([b"---\n", *text, b"\n"].concat());
        }
        if out.len() == before {
            return Err(Error::new(
                ErrorKind::Input,
                format!("no template that prints anything matches `{pattern}`"),
            ));
        }
    }
    Ok(out)
}
