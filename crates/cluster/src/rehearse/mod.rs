//! Plays an install or an upgrade on a throwaway API server.
//!
//! The old release is installed, the new one is applied over it, and each refusal becomes a
//! finding. So validation and immutable fields are judged by Kubernetes itself. No controller or
//! webhook runs, and the review's remarks say what was therefore not exercised.

mod addresses;
mod applier;
mod controllers;
mod hazards;
mod policies;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::json;
use unitsmith_apiserver::{Server, Settings};
use unitsmith_model::{Error, Finding, Release, Result, Severity};
use unitsmith_review::Review;
use unitsmith_review::text::{count, list};

use self::applier::{Applier, Outcome, Step};
use crate::Client;
use crate::apply::namespace_of;

/// Absolute paths.
#[derive(Debug, Clone)]
pub struct Programs {
    /// The API server's store.
    pub etcd: PathBuf,
    /// The server itself. Its version decides which kinds and fields are accepted.
    pub kube_apiserver: PathBuf,
}

/// Installs `before`, if there is one, and then applies `after`. `progress` hears of each step.
/// Every unit of both must have built.
pub fn rehearse(
    programs: Programs,
    before: Option<&Release>,
    after: &Release,
    progress: &dyn Fn(&str),
) -> Result<Review> {
    let sides = || before.into_iter().chain([after]);
    let ranges = addresses::ranges(sides());
    let mut settings = Settings::new(programs.etcd, programs.kube_apiserver);
    settings.service_range = ranges[..2].join(",");
    progress("starting etcd and kube-apiserver");
    let server = Server::start(settings).map_err(|cause| Error::environment(cause.to_string()))?;
    let client = Client::of_throwaway(&server)?;
    let assumed = prepare(&client, sides(), &ranges[2..]);

    let applier = Applier::new(&client, sides());
    let mut findings = Vec::new();
    if let Some(before) = before {
        progress(&format!("installing {}", before.name));
        let steps = applier.release(None, before)?;
        findings.extend(
            steps
                .iter()
                .filter_map(Step::finding)
                .map(|finding| of_old_side(before, finding.clone())),
        );
    }
    progress(&format!("applying {}", after.name));
    let steps = applier.release(before, after)?;
    findings.extend(steps.iter().filter_map(Step::finding).cloned());
    findings.extend(hazards::find(before, after, &steps));

    let version = client.get("/version")?["gitVersion"].as_str().unwrap_or_default().to_string();
    let remarks = remarks(after, &version, &steps, assumed);
    let title = before.map_or(format!("{} (install)", after.name), |before| {
        format!("{} → {}", before.name, after.name)
    });
    let review = sides().fold(Review::new(title), Review::knowing_secrets_of);
    Ok(review.with_findings(after, findings).with_remarks(remarks))
}

/// Makes what the releases take for granted, and returns the namespaces among that.
fn prepare<'a>(
    client: &Client,
    sides: impl Iterator<Item = &'a Release>,
    more_ranges: &[String],
) -> Vec<&'a str> {
    // A server before 1.33 has no such kind, and will say that the address is out of range.
    for range in more_ranges {
        let body = json!({"metadata": {"generateName": "fixed-"}, "spec": {"cidrs": [range]}});
        client.create("/apis/networking.k8s.io/v1/servicecidrs", &body).ok();
    }
    let (mut own, mut assumed) = (BTreeSet::new(), BTreeSet::new());
    for release in sides {
        let namespaces = release.objects().filter(|(_, object)| object.is("", "Namespace"));
        own.extend(namespaces.map(|(_, namespace)| namespace.id().name.as_str()));
        let used = release.objects().filter_map(|(_, object)| namespace_of(object));
        assumed.extend(used.filter(|name| !own.contains(name)));
    }
    let create =
        |name: &&str| client.create("/api/v1/namespaces", &json!({"metadata": {"name": name}}));
    assumed.into_iter().filter(|name| create(name).is_ok()).collect()
}

/// The upgrade may be what repairs it.
fn of_old_side(before: &Release, mut finding: Finding) -> Finding {
    finding.severity = Severity::Warning;
    finding.message = format!("`{}` is not installed in full: {}", before.name, finding.message);
    finding.pos = Default::default();
    finding
}

fn remarks(release: &Release, version: &str, steps: &[Step], assumed: Vec<&str>) -> Vec<String> {
    let with = |wanted: fn(&Outcome) -> bool| -> Vec<_> {
        steps
            .iter()
            .filter(|step| wanted(&step.outcome))
            .map(|step| step.object.id().to_string())
            .collect()
    };
    let accepted = with(Outcome::is_accepted).len();
    let minor = |version: &unitsmith_model::Version| (version.major(), version.minor());
    let other = release
        .kubernetes
        .as_ref()
        .filter(|own| version.parse().is_ok_and(|served| minor(&served) != minor(own)));
    let other = other
        .map(|own| format!(" The release is for {own}, which may answer otherwise."))
        .unwrap_or_default();
    let mut remarks =
        vec![format!("kube-apiserver {version} accepted {}.{other}", count(accepted, "object"))];
    let mut name = |what: &str, names: Vec<String>| {
        remarks.extend((!names.is_empty()).then(|| format!("{what}: {}.", list(names, 8))));
    };
    name(
        "Deleted and created anew by `force`",
        with(|outcome| matches!(outcome, Outcome::Recreated)),
    );
    name(
        "Deleted and created anew by a move, a hook or a reinstall",
        with(|outcome| matches!(outcome, Outcome::Replaced)),
    );
    name("Pruned", with(|outcome| matches!(outcome, Outcome::Pruned)));
    name("Namespaces that are taken to exist", assumed.into_iter().map(String::from).collect());
    let targets =
        steps.iter().filter(|step| step.outcome.is_accepted()).flat_map(|step| &step.target);
    let bare = targets
        .filter(|target| target.lacks_namespace())
        .map(|target| target.object.id().to_string());
    name("Put in `default`, for which Flux needs `targetNamespace`", bare.collect());
    let mut skipped = BTreeMap::<_, Vec<_>>::new();
    for Step { object, outcome, .. } in steps {
        if let Outcome::Skipped(why) = outcome {
            skipped.entry(why).or_default().push(object.id().to_string());
        }
    }
    skipped.into_iter().for_each(|(why, ids)| name(&format!("Not exercised, objects {why}"), ids));
    remarks.push(
        "Not exercised: admission webhooks, CRD conversion, pods, and all that controllers do, \
         such as emptying a pruned namespace."
            .into(),
    );
    remarks.push(
        "Of the rules of `diff`, only `destructive-prune`, `ownership-moved` and `missing-dependency` are run.".into(),
    );
    remarks
}
