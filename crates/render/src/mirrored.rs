//! Points the source of a chart that Flux installs at the overlay's mirror.
//!
//! `vendor` keeps the charts of Helm repositories and of registries alike behind an `index.yaml`, and a
//! git repository as one commit under the name of its locked ref. The source follows that layout.

use unitsmith_flux::ChartRelease;
use unitsmith_model::{Digest, Error, Result, SourceKind};
use unitsmith_source::{LockEntry, Url};
use unitsmith_workspace::{ChartLocation, ChartMirror};
use unitsmith_yaml::Node;

/// `release` names the chart at its upstream, and `entries` are what its unit has locked.
pub(crate) fn apply(
    mirror: &ChartMirror,
    location: &ChartLocation,
    entries: &[LockEntry],
    release: &mut ChartRelease,
) -> Result<()> {
    let address = |url: &str, kind| {
        Ok::<_, Error>(format!("{}/{}", mirror.url, url.parse::<Url>()?.in_mirror(kind)?))
    };
    let source = &mut release.source;
    match location {
        ChartLocation::Repository { repo, name, .. } => {
            if let Some(tag) = source.str_at(&["ref", "tag"]) {
                let kind = Node::map([("kind", "HelmRepository".into())]);
                let chart = [
                    ("chart", name.as_str().into()),
                    // Back from the OCI tag, in which Helm spells `+` as `_`.
                    ("version", tag.replace('_', "+").into()),
                    ("sourceRef", kind),
                ];
                release.release.remove("chartRef");
                release.release.set_at(&["chart", "spec"], Node::map(chart));
            }
            *source = Node::map([("url", address(repo, SourceKind::Chart)?.into())]);
            (release.source_kind, release.pin) = ("HelmRepository", None);
        }
        ChartLocation::Git { url, reference, .. } => {
            if let Some(dependency) =
                entries.iter().find(|entry| entry.source.kind == SourceKind::Chart)
            {
                let error = Error::input(format!(
                    "Flux would fetch this chart's dependency {dependency} from its upstream"
                ));
                return Err(
                    error.hint("use a packaged release of the chart, or let unitsmith render it")
                );
            }
            // The mirror's commit has another id, and bears upstream's as a tag.
            let tag = source.str_at(&["ref", "commit"]).unwrap_or(reference).to_string();
            *source = Node::map([
                ("url", address(url, SourceKind::Git)?.into()),
                ("ref", Node::map([("tag", tag.into())])),
            ]);
            release.pin = release.pin.map(|pin| Digest::of_parts([&pin.hex(), &mirror.url]));
        }
        _ => return Ok(()),
    }
    // Upstream's login must not be sent to the mirror. A GitRepository takes its authority from its `secretRef`.
    for key in [
        "secretRef",
        "certSecretRef",
        "proxySecretRef",
        "provider",
        "serviceAccountName",
        "insecure",
        "verify",
    ] {
        release.given[0].remove(key);
    }
    let authority =
        mirror.certificate_secret.as_ref().filter(|_| release.source_kind == "HelmRepository");
    for (key, name) in [("secretRef", mirror.secret.as_ref()), ("certSecretRef", authority)] {
        name.into_iter().for_each(|name| source.set_at(&[key, "name"], name.as_str()));
    }
    Ok(())
}
