//! Renders one unit with its controller's engine, and says what kept it from that.
//!
//! A failure is an error only if the cluster will fail too. One that an unknown value may have
//! caused is a note.

use std::sync::Arc;

use unitsmith_model::{Code, Digest, Fault, Finding, Result, Severity};
use unitsmith_yaml::{Node, Pos};

use super::found::{Inputs, Rendered, WalkedUnit};
use super::reconciler::Reconciler;
use super::scope::{Diagnostics, Scope, Uncertainty};
use super::{helm, kustomization, operator};
use crate::spec::{Name, text};
use crate::{OptionNames, schema};

/// With `may_wait`, a unit that is costly to render is put off.
pub(super) fn render(
    scope: &Scope,
    unit: String,
    reconciler: Reconciler,
    may_wait: bool,
) -> WalkedUnit {
    let (mut notes, mut held_back) = (Diagnostics::default(), None);
    let is_skipped = scope.options.skipped.contains(&unit);
    if may_wait && !is_skipped && is_costly(scope, &reconciler) {
        return WalkedUnit {
            reconciler,
            unit,
            rendered: None,
            held_back,
            is_deferred: true,
            notes,
        };
    }
    notes.findings.extend(wrong_field(&reconciler));
    let left_out = |why: &str, pos: &Pos| {
        let message = format!("`{unit}` is {why}, so its objects are unknown");
        Finding::note(Code::UnknownValue, message).about(format!("{why} {unit}")).at(pos)
    };
    let outcome = if is_skipped {
        Err(left_out("skipped", reconciler.pos(&[])))
    } else if reconciler.is_suspended() && reconciler.parent.is_some() {
        let would_apply = build(scope, &reconciler, &mut Diagnostics::default());
        held_back = would_apply.ok().map(|rendered| rendered.built);
        Err(left_out("suspended", reconciler.pos(&["suspend"])))
    } else {
        let rendered = build(scope, &reconciler, &mut notes);
        rendered.map_err(|error| explained(scope, &reconciler, &mut notes, error.into_finding()))
    };
    let rendered = outcome.map_err(|finding| notes.findings.push(finding)).ok();
    if let Some(Rendered { built, .. }) = &rendered {
        notes.findings.extend_from_slice(&built.findings);
        notes.findings.extend(built.objects.iter().flat_map(schema::misspelt_keys));
        notes.secrets.extend_from_slice(&built.secrets);
    }
    WalkedUnit { reconciler, unit, rendered, held_back, is_deferred: false, notes }
}

fn is_costly(scope: &Scope, reconciler: &Reconciler) -> bool {
    let is_remote = |source: Name| scope.trees.remote_digest(scope.cluster, &source).is_some();
    reconciler.is_helm() || kustomization::source(scope, reconciler).is_some_and(is_remote)
}

fn build(scope: &Scope, reconciler: &Reconciler, notes: &mut Diagnostics) -> Result<Rendered> {
    Ok(if reconciler.is_helm() {
        let (built, inputs) = helm::render(scope, reconciler, notes)?;
        Rendered { built, inputs: Inputs::Helm(inputs.into()) }
    } else if reconciler.is_operated() {
        Rendered {
            built: Arc::new(operator::render(scope, reconciler, notes)?),
            inputs: Inputs::Operator,
        }
    } else {
        let (built, inputs) = kustomization::render(scope, reconciler, notes)?;
        Rendered { built, inputs: Inputs::Kustomization(inputs) }
    })
}

/// `failure`, with a subject that it shares with the units that fail for the same reason.
fn explained(
    scope: &Scope,
    reconciler: &Reconciler,
    notes: &mut Diagnostics,
    mut failure: Finding,
) -> Finding {
    if failure.code != Code::BuildFailed {
        return failure;
    }
    let mut source = reconciler.source();
    if let Some(chart) = source.clone().filter(|name| name.kind == "HelmChart") {
        let spec = scope.cluster.peek(&chart).and_then(|own| own.node().at(&["spec", "sourceRef"]));
        source = spec.map(|own| Name::referred(own, "", &chart.namespace)).or(source);
    }
    let remote = source.filter(|name| scope.trees.remote_digest(scope.cluster, name).is_some());
    let definition = remote.as_ref().and_then(|name| scope.cluster.peek(name));
    notes.lacks_source = remote.is_some() && definition.is_none() && reconciler.parent.is_some();
    notes.doubt =
        notes.doubt.take().or(names_unknown(reconciler).then_some(Uncertainty::UnknownValues));
    if let Some(doubt) = &notes.doubt {
        let OptionNames { sources, variables, assumed, .. } = scope.options.names;
        let (why, hint) = match doubt {
            Uncertainty::UnknownValues => (
                "it does not render without its unknown values".into(),
                format!("give them with {variables} NAME=VALUE or {assumed} FILE"),
            ),
            Uncertainty::OtherVersion(wanted) => (
                format!(
                    "its chart is read from a folder that does not hold version {wanted}, and fails"
                ),
                format!("give {sources} a folder with that version"),
            ),
        };
        (failure.message, failure.hint) = (format!("{why}: {}", failure.message), Some(hint));
        (failure.code, failure.severity, failure.fault) =
            (Code::UnknownValue, Severity::Note, Fault::Input);
    } else {
        let url =
            definition.map(|own| text(own.node(), &["spec", "url"])).filter(|url| !url.is_empty());
        // Many sources may have one URL, and a message starts with the name of its own.
        let own_words =
            remote.as_ref().and_then(|name| failure.message.strip_prefix(&format!("{name}: ")));
        let is_of_source = remote.is_some() && reconciler.is_about_source(&failure.pos);
        let cause = match failure.fault {
            Fault::Environment => Some(url.unwrap_or(&failure.message)),
            Fault::Input => own_words.or(is_of_source.then_some(&failure.message)),
        };
        // A URL may hold a password.
        failure.subject = cause.map(|cause| Digest::of(cause).short());
    }
    failure
}

/// A placeholder is in its name, or in a field that says what it renders.
fn names_unknown(reconciler: &Reconciler) -> bool {
    fn is_open(node: &Node) -> bool {
        text(node, &[]).contains("${") || node.entries().any(|(_, value)| is_open(value))
    }
    let fields = ["path", "sourceRef", "chart", "chartRef", "releaseName", "targetNamespace"];
    let mut fields = fields.into_iter().filter_map(|key| reconciler.spec.get(key));
    let is_named_so = reconciler.is_helm() && reconciler.name.to_string().contains("${");
    // A template may compute with any of its inputs.
    let may_compute = reconciler.is_operated();
    !reconciler.object.marks().unknown.is_empty()
        && (may_compute || is_named_so || fields.any(is_open))
}

/// It is only a warning, since the cluster may run a later Flux than the schemas are of.
fn wrong_field(reconciler: &Reconciler) -> Option<Finding> {
    let object = &reconciler.object;
    let version = if reconciler.is_helm() { "/v2" } else { "/v1" };
    if reconciler.is_operated()
        || !object.api_version().ends_with(version)
        || !object.marks().unknown.is_empty()
    {
        return None;
    }
    let mut finding =
        schema::check_given(&object.id().kind, &reconciler.spec).err()?.into_finding();
    // The unit that applies it has said more of such a key.
    if schema::misspelt_keys(object).iter().any(|misspelt| misspelt.pos == finding.pos) {
        return None;
    }
    finding.message = format!("Flux 2.9 refuses {}: {}", object.id(), finding.message);
    (finding.code, finding.severity) = (Code::SchemaViolation, Severity::Warning);
    Some(finding.on(object.id()))
}
