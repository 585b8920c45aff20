//! What the render of one Kustomization or HelmRelease is given, and what it reports.
//!
//! Diagnostics are filled in as a render goes, and not returned with its result. A render that
//! fails still has to say which secrets its error may quote, and whether the cluster would fail
//! too.

use unitsmith_model::{Code, Finding, ObjectId};
use unitsmith_yaml::Node;

use super::builds::Builds;
use super::cluster::{Cluster, PROVIDER};
use super::options::FluxOptions;
use super::source::Trees;
use crate::spec::{Name, OPERATOR_GROUP, is_set};

/// What one render can reach.
pub(super) struct Scope<'a> {
    pub(super) builds: &'a Builds,
    pub(super) options: &'a FluxOptions,
    pub(super) cluster: &'a Cluster,
    pub(super) trees: &'a Trees<'a>,
}

/// What a render has to say, whether or not it succeeds.
#[derive(Default)]
pub(super) struct Diagnostics {
    pub(super) findings: Vec<Finding>,
    /// Values from Secrets that its objects or a message may hold.
    pub(super) secrets: Vec<String>,
    /// The ConfigMaps, Secrets and input providers whose values it is rendered without.
    pub(super) missing_values: Vec<String>,
    /// Set if it has failed, and may not in the cluster.
    pub(super) doubt: Option<Uncertainty>,
    /// It has failed, since nothing that was rendered defines its source.
    pub(super) lacks_source: bool,
}

/// Why a failure here may be none in the cluster.
pub(super) enum Uncertainty {
    /// The cluster has values that the repository lacks.
    UnknownValues,
    /// A folder stands for the chart, and does not hold this version, which is asked for.
    OtherVersion(String),
}

/// Says that a ConfigMap or a Secret that `reference` names is not in the repository.
pub(super) fn absent(scope: &Scope, name: &Name, reference: &Node, effect: &str) -> Finding {
    let finding = match scope.cluster.near(name) {
        Some(near) => Finding::warning(
            Code::DanglingReference,
            format!("{name} is not in the repository, but {near} is; {effect}"),
        )
        .hint("correct the name or the namespace, or generate it with `disableNameSuffixHash`"),
        None => {
            Finding::note(Code::UnknownValue, format!("{name} is not in the repository; {effect}"))
                .hint(format!(
                    "if the cluster has it, give a copy with {} FILE",
                    scope.options.names.assumed
                ))
        }
    };
    let finding = finding.about(name);
    let Name { kind, namespace, name } = name.clone();
    let group = if kind == PROVIDER { OPERATOR_GROUP } else { "" }.into();
    let needed = ObjectId { kind, group, namespace, name };
    // A diff looks for this object on its other side.
    let object = (!is_set(reference, &["optional"])).then_some(needed);
    object.iter().fold(finding, Finding::on).at(reference.pos())
}
