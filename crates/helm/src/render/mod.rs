//! One render from end to end: settle the subcharts and values, run each template in Helm's order,
//! cut the output into manifests, and sort those as Helm installs them.

mod capabilities;
mod documents;
mod given;
mod manifest;
mod options;
mod overlap;
mod print;
mod scope;

use std::sync::Arc;

pub use capabilities::Capabilities;
pub(crate) use capabilities::HELM_VERSION;
use documents::Collector;
use given::Printed;
pub use manifest::{Encoding, Manifest, ReadValue, Rendered, Role, Span, Warning, WarningKind};
pub use options::{Options, Release, Trace};
pub use print::Selection;
use rustc_hash::FxHashSet;
use scope::Scope;
use unitsmith_yaml::Pos;

use crate::chart::{Chart, Package, Placed};
use crate::error::{Error, ErrorKind, Result, check_text};
use crate::funcs::Env;
use crate::go::path;
use crate::semver::is_compatible;
use crate::template::{File, Interpreter};
use crate::usage::{self, Evidence};
use crate::value::Text;
use crate::values::{self, Instance, Nulls, Sources, Subcharts, Validation};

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
        let validations = match options.skip_schema_validation {
            true => Vec::new(),
            false => Validation::all(&root, &values, &[]),
        };

        let scopes = Scope::all(&root, &values, options)?;
        let templates =
            Package::templates_in_order(scopes.iter().map(|scope| (&*scope.path, scope.package)));
        let env = Env::new(options.local_time()?, &self.patterns, options.lookup);
        let (mut rendered, snippets, printed) =
            overlap::run(&validations, options.values, &templates, || {
                self.run_templates(&scopes, &templates, &env, trace, &mut sources)
            })?;
        printed.secrets(&given, &mut rendered.in_secrets);
        if trace.unused_values && !printed.has_all(&given) {
            let evidence =
                Evidence { given: &given, last_given, snippets, indexed: env.indexed.take() };
            rendered.unused = usage::unused(whole, evidence, &self.snippets, &sources);
        }
        if trace.unused_values {
            given::read(&given, "", &rendered.unused, &mut rendered.read);
        }
        Ok(rendered)
    }

    /// Returns the strings that `tpl` ran too, if unused values are traced.
    fn run_templates(
        &self,
        scopes: &[Scope],
        templates: &[Placed],
        env: &Env,
        trace: Trace,
        sources: &mut Sources,
    ) -> Result<(Rendered, FxHashSet<Text>, Printed)> {
        let mut files = Vec::with_capacity(templates.len());
        for (name, _, own) in templates {
            files.push(File { name, origin: &own.file.origin, template: own.parsed()? });
        }
        let mut interpreter = Interpreter::new(env, &files, &self.snippets);
        interpreter.traces_lines = trace.origins;
        interpreter.seen_snippets = trace.unused_values.then(Default::default);
        let (mut outputs, mut total, mut notes) = (Vec::new(), 0, None);
        for (index, (name, chart, _)) in templates.iter().enumerate() {
            if path::base(name).starts_with('_') {
                continue;
            }
            let asked = env.queries.borrow().len();
            let output = interpreter.render(index, &scopes[*chart].enter(name))?;
            total += output.text().len();
            check_text(total).map_err(|why| why.at(Pos::new(files[index].origin, 0, 0)))?;
            if !name.ends_with("NOTES.txt") {
                outputs.push((&files[index], output));
                continue;
            }
            // What only the notes look up changes no manifest.
            env.queries.borrow_mut().truncate(asked);
            if *name == format!("{}/templates/NOTES.txt", scopes[0].path) {
                notes = Some(output.str().into_owned());
            }
        }

        let origins = files.iter().map(|file| Arc::clone(file.origin)).collect();
        let encodings = env.encodings.take();
        let mut collector = Collector::new(origins, trace.origins.then_some(sources), &encodings);
        scopes.iter().for_each(|scope| collector.add_crds(scope));
        outputs.sort_by_key(|(file, _)| file.name);
        outputs.into_iter().try_for_each(|(file, output)| collector.add(file, &output))?;
        let (manifests, warnings, printed) = collector.finish();
        let rendered = Rendered {
            manifests,
            notes,
            warnings,
            unused: Vec::new(),
            lookups: env.queries.take(),
            escapes: env.escapes.take(),
            read: Vec::new(),
            in_secrets: Vec::new(),
            encodings: given::volatile_encodings(&encodings),
        };
        Ok((rendered, interpreter.seen_snippets.take().unwrap_or_default(), printed))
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
