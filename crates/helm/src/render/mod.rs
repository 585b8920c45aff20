//! One render from end to end: settle the subcharts and values, run each template in Helm's order,
//! cut the output into manifests, and sort those as Helm installs them.

mod capabilities;
mod documents;
mod manifest;
mod options;
mod print;
mod scope;

use std::sync::Arc;

pub use capabilities::Capabilities;
pub(crate) use capabilities::HELM_VERSION;
use documents::Collector;
pub use manifest::{Manifest, Rendered, Role, Span, Warning, WarningKind};
pub use options::{Options, Release, Trace};
pub use print::Selection;
use scope::Scope;

use crate::chart::{Chart, Package, TemplateFile};
use crate::error::{Error, ErrorKind, Result, check_text};
use crate::funcs::Env;
use crate::go::path;
use crate::semver::is_compatible;
use crate::template::{File, Interpreter};
use crate::usage::{self, Evidence};
use crate::values::{self, Instance, Nulls, Sources, Subcharts};

/// The stack that values need when they nest to their limit.
const STACK_BYTES: usize = 4 << 20;

impl Chart {
    /// Renders the chart as `helm template` would, and fails where that fails.
    pub fn render(&self, options: &Options) -> Result<Rendered> {
        stacker::maybe_grow(STACK_BYTES, 4 * STACK_BYTES, || self.render_here(options))
    }

    fn render_here(&self, options: &Options) -> Result<Rendered> {
        check_installable(&self.root, options)?;
        let trace = options.trace;
        let mut sources = Sources::new(trace.origins || trace.unused_values);
        let given = values::merge_layers(options.values, &mut sources)?;
        let last_given = sources.last();
        // Only origins need a label on each of the charts' own values.
        let mut unlabelled = Sources::default();
        let whole =
            Instance::new(&self.root, if trace.origins { &mut sources } else { &mut unlabelled })?;
        let root = values::select(whole.clone(), &given, Subcharts::Enabled)?;
        let values = values::coalesce(&root, &given, Nulls::Delete)?;
        if !options.skip_schema_validation {
            values::validate(&root, &values, options.values)?;
        }

        let scopes = Scope::all(&root, &values, options)?;
        let (files, owners) = templates(&scopes)?;
        let env = Env::new(options.local_time()?, &self.patterns, options.lookup);
        let mut interpreter = Interpreter::new(&env, &files, &self.snippets);
        interpreter.traces_lines = trace.origins;
        interpreter.seen_snippets = trace.unused_values.then(Default::default);
        let origins = files.iter().map(|file| Arc::clone(file.origin)).collect();
        let mut collector = Collector::new(origins, trace.origins.then_some(&mut sources));
        let (mut outputs, mut total, mut notes) = (Vec::new(), 0, None);
        for (index, (file, scope)) in files.iter().zip(owners).enumerate() {
            if path::base(&file.name).starts_with('_') {
                continue;
            }
            let asked = env.queries.borrow().len();
            let output = interpreter.render(index, &scope.enter(&file.name))?;
            total += output.text().len();
            check_text(total)?;
            if !file.name.ends_with("NOTES.txt") {
                outputs.push((file, output));
                continue;
            }
            // What only the notes look up changes no manifest.
            env.queries.borrow_mut().truncate(asked);
            if file.name == format!("{}/templates/NOTES.txt", root.name) {
                notes = Some(output.str().into_owned());
            }
        }

        scopes.iter().for_each(|scope| collector.add_crds(scope));
        outputs.sort_by_key(|(file, _)| &file.name);
        outputs.into_iter().try_for_each(|(file, output)| collector.add(file, &output))?;
        let (manifests, warnings) = collector.finish();
        let mut unused = Vec::new();
        if trace.unused_values {
            let snippets = interpreter.seen_snippets.take().unwrap_or_default();
            let evidence =
                Evidence { given: &given, last_given, snippets, indexed: env.indexed.take() };
            unused = usage::unused(whole, evidence, &self.snippets, &sources);
        }
        Ok(Rendered { manifests, notes, warnings, unused, lookups: env.queries.take() })
    }
}

fn check_installable(package: &Package, options: &Options) -> Result<()> {
    options.release.check()?;
    let metadata = &package.metadata;
    let fault = |kind, message: String| Err(Error::new(kind, message).at(metadata.pos.clone()));
    let (wanted, cluster) = (metadata.text("kubeVersion"), options.capabilities.plain_version()?);
    match metadata.text("apiVersion") {
        "v1" | "v2" => {}
        other => {
            return fault(
                ErrorKind::Chart,
                format!("Helm installs no chart of apiVersion `{other}`"),
            );
        }
    }
    if metadata.is_library() {
        return fault(ErrorKind::Chart, "a library chart cannot be installed".into());
    } else if !wanted.is_empty() && !is_compatible(wanted, &cluster) {
        return fault(
            ErrorKind::KubeVersion,
            format!("the chart needs Kubernetes `{wanted}`, and this is {cluster}"),
        );
    }
    let is_there =
        |name: &str| package.children.iter().any(|child| child.metadata.text("name") == name);
    match metadata.dependencies.iter().flatten().find(|own| !is_there(&own.name)) {
        Some(missing) => {
            let message = format!("the dependency `{}` is not in `charts/`", missing.name);
            Err(Error::new(ErrorKind::Chart, message).at(missing.pos.clone()))
        }
        None => Ok(()),
    }
}

/// Every template, in the order that Helm parses and runs them, and the scope of each.
fn templates<'a>(scopes: &'a [Scope]) -> Result<(Vec<File<'a>>, Vec<&'a Scope<'a>>)> {
    let charts = scopes.iter().map(|scope| (&*scope.path, scope.package));
    let file = |(name, index, own): (String, usize, &'a TemplateFile)| {
        Ok((File { name, origin: &own.file.origin, template: own.parsed()? }, &scopes[index]))
    };
    Package::templates_in_order(charts).into_iter().map(file).collect()
}
