//! The Flux objects that make a cluster pull a release.
//!
//! These are applied once, from outside: a source that points at the published artifact, the
//! Secrets with its public key and certificate authority, and the root Kustomization that applies
//! the artifact's `flux/` folder. Flux creates all else from there.

use unitsmith_flux::{Start, flux_object, root_kustomization};
use unitsmith_model::{Error, FluxSettings, Result, VersionRange};
use unitsmith_yaml::{Node, emit};

use crate::Target;

fn document(settings: &FluxSettings, kind: &str, name: &str, body: (&str, Node)) -> Result<String> {
    Ok(emit(&flux_object(&settings.namespace, kind, name, body))?)
}

/// How a cluster reaches a release, beyond its address.
#[derive(Debug, Clone, Default)]
pub struct Access {
    /// The name of a Secret with the credentials.
    pub secret: Option<String>,
    /// Follow the newest tag in this range.
    pub semver: Option<String>,
    /// A cosign public key, in PEM, that the artifact must be signed with.
    pub public_key: Option<String>,
    /// The registry's certificate authority, in PEM.
    pub authority: Option<String>,
    /// The registry is reached without TLS, which is `insecure` on an OCIRepository.
    pub plain_http: bool,
}

/// The source and the root Kustomization, as one YAML stream. Without a `start` it is for a running
/// cluster, which keeps the root that it has.
pub fn bootstrap(
    settings: &FluxSettings,
    target: &Target,
    access: &Access,
    start: Option<&Start>,
) -> Result<String> {
    target.check_fits(settings)?;
    let root = settings.root.as_ref().ok_or_else(|| {
        Error::input("the overlay has no `flux.root`")
            .hint("give it the name of the Kustomization that applies the artifact's flux/ folder")
    })?;
    let (mut documents, mut source) = (Vec::new(), Node::map([("interval", "1m".into())]));
    let mut secret = |suffix: &str, key: &str, pem: &str| -> Result<Node> {
        let name = format!("{}-{suffix}", settings.source_name);
        documents.push(document(
            settings,
            "Secret",
            &name,
            ("stringData", Node::map([(key, pem.into())])),
        )?);
        Ok(Node::map([("name", name.into())]))
    };
    let url = target.repository().for_flux();
    if !["oci://", "https://", "http://", "ssh://"].iter().any(|scheme| url.starts_with(scheme)) {
        return Err(Error::environment(format!("a cluster cannot read {url}"))
            .hint("give the URL by which it reaches the repository"));
    }
    access
        .semver
        .as_deref()
        .map(str::parse::<VersionRange>)
        .transpose()
        .map_err(Error::of_usage)?;
    let is_letter = |letter: char| {
        letter.is_ascii_lowercase() || letter.is_ascii_digit() || "-.".contains(letter)
    };
    if let Some(name) =
        access.secret.as_ref().filter(|name| name.is_empty() || !name.chars().all(is_letter))
    {
        return Err(Error::environment(format!("{name:?} cannot name a Secret")));
    }
    source.set("url", url);
    match target {
        Target::Branch { .. } if access.semver.is_some() || access.public_key.is_some() => {
            return Err(Error::environment("a range of tags and a cosign key need an OCI target"));
        }
        Target::Branch { name, .. } => source.set_at(&["ref", "branch"], name.as_str()),
        Target::Registry(reference) => {
            let digest = reference.digest.map(|digest| digest.to_string());
            let versions =
                [("digest", &digest), ("semver", &access.semver), ("tag", &reference.tag)];
            let (key, version) =
                (versions.into_iter().find_map(|(key, version)| Some((key, version.as_deref()?))))
                    .ok_or_else(|| {
                        Error::environment(format!("{reference} needs a tag, or a range of tags"))
                    })?;
            source.set_at(&["ref", key], version);
            if access.plain_http {
                source.set("insecure", true);
            }
            if let Some(key) = &access.public_key {
                source.set(
                    "verify",
                    Node::map([
                        ("provider", "cosign".into()),
                        ("secretRef", secret("cosign", "cosign.pub", key)?),
                    ]),
                );
            }
            if let Some(authority) = &access.authority {
                source.set("certSecretRef", secret("ca", "ca.crt", authority)?);
            }
        }
    }
    if let Some(name) = &access.secret {
        source.set_at(&["secretRef", "name"], name.as_str());
    }
    documents.push(document(
        settings,
        &settings.source_kind,
        &settings.source_name,
        ("spec", source),
    )?);
    if let Some(start) = start {
        documents.push(emit(&root_kustomization(settings, root, start)?)?);
    }
    Ok(documents.join("---\n"))
}
