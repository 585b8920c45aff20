//! `IAMPolicyGenerator`: a ServiceAccount that is bound to a Google one.

use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Origin};

use crate::config::Fields;

pub(crate) fn service_account(f: &mut Fields) -> Result<Node> {
    let pos = f.pos().through("IAMPolicyGenerator");
    let mut pair = |field, first, second| {
        let read =
            f.nested(field, |f| Ok((f.word(first)?.to_string(), f.word(second)?.to_string())));
        read.map(Option::unwrap_or_default)
    };
    let (name, namespace) = pair("kubernetesService", "name", "namespace")?;
    let (account, project) = pair("serviceAccount", "name", "projectId")?;
    if &*f.word("cloud")? != "gke" {
        return Err(Error::input("`cloud` must be gke"));
    }
    // kustomize pastes the names into YAML text unquoted, so that decides their types.
    let namespace =
        if namespace.is_empty() { namespace } else { format!("  namespace: {namespace}\n") };
    let text = format!(
        "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  annotations:\n    \
         iam.gke.io/gcp-service-account: {account}@{project}.iam.gserviceaccount.com\n  \
         name: {name}\n{namespace}"
    );
    let parsed = unitsmith_yaml::parse_first(text.as_bytes(), &Origin::local(""));
    let mut object = parsed
        .map_err(|_| Error::input("a name of the account is missing, or is not plain text"))?
        .node;
    object.relocate(&mut |_| pos.clone());
    Ok(object)
}
