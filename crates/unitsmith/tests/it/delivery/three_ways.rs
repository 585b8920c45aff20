//! Random workspaces give the same objects, fates and findings as a workspace, as its artifact,
//! and as a Flux repository whose entry point is the artifact's `flux/` folder.

use std::collections::{BTreeMap, BTreeSet};

use unitsmith_delivery::{Fate, fates};
use unitsmith_model::{Code, Object, Release};
use unitsmith_ops::{Context, FluxOptions, Loader, Project};
use unitsmith_review::Review;
use unitsmith_source::Settings;
use unitsmith_testkit::{Rng, seeds};

use crate::sandbox::Sandbox;

const UNITS: [&str; 3] = ["shop", "store", "chart"];

/// The objects that may be in any unit. A choice is `<a|b>`.
const OBJECTS: [&str; 7] = [
    "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop, ANNOTATIONS}, \
      spec: {accessModes: [ReadWriteOnce], storageClassName: <fast|fast|slow>, resources: {requests: {storage: 1Gi}}}}",
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop, ANNOTATIONS}, data: {mode: <a|b>}}",
    "{apiVersion: v1, kind: Namespace, metadata: {name: spare, ANNOTATIONS}}",
    "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pots.example.com}, spec: CRD}",
    "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, ANNOTATIONS}, spec: {selector: {matchLabels: {app: web<||, tier: a>}}, \
      template: {metadata: {labels: {app: web, tier: a}}, spec: {containers: [{name: web, image: 'web:<1|2|latest>'}]}}}}",
    "{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: shop}, type: <Opaque|Opaque|example.com/key>}",
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: run, namespace: shop, annotations: {helm.sh/hook: <pre-install|pre-upgrade>}}, data: {a: <a|b>}}",
];

const CRD: &str = "{group: example.com, scope: Namespaced, names: {kind: Pot, plural: pots}, versions: [{name: <v1|v1|v2>, \
    served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {<lid|handle>: {type: string}}}}}]}";

const ANNOTATIONS: &str = "annotations: {<a: b|a: b|a: b|helm.sh/resource-policy: keep|kustomize.toolkit.fluxcd.io/\
    <prune: disabled|force: enabled|ssa: IfNotPresent|ssa: Ignore>>}";

/// A workspace, as the choices that make it. An upgrade makes some of them again.
#[derive(Clone)]
struct Choices(BTreeMap<String, String>);

impl Choices {
    fn new(rng: &mut Rng) -> Self {
        let mut all = BTreeMap::new();
        let mut choose = |key: String, template: &str| all.insert(key, rng.fill(template));
        choose(
            "overlay".into(),
            "{root: root, prefix: '<|||eu->', protect: <true|false>, source: {kind: GitRepository, name: flux-system}}",
        );
        for (at, object) in OBJECTS.iter().enumerate() {
            choose(
                format!("object{at}"),
                &object.replace("ANNOTATIONS", ANNOTATIONS).replace("CRD", CRD),
            );
            choose(format!("home{at}"), "<shop|store|templates|templates|crds|beside|nowhere>");
        }
        for unit in UNITS {
            choose(format!("{unit}.enabled"), "<true|true|true|false>");
            choose(
                format!("{unit}.flux"),
                "{prune: <true|true|false>, force: <false|false|true><|||, deletionPolicy: <Orphan|Delete>>\
                <|||, commonMetadata: {labels: {team: <a|b>}}><||||, postBuild: {substitute: {WORD: <a|b>}}>}",
            );
        }
        choose("order".into(), "<[]|[store]>");
        choose("cluster".into(), "<||||, kubeConfig: {secretRef: {name: <east|west>}}>");
        choose("name".into(), "<app|app|app|other>");
        choose(
            "helmRelease".into(),
            "{storageNamespace: <shop|shop|records>, upgrade: {crds: <Create|CreateReplace>, \
            chartNameChangeStrategy: <Reinstall|InPlaceUpdate>}}",
        );
        Self(all)
    }

    fn upgraded(&self, rng: &mut Rng) -> Self {
        let fresh = Self::new(rng).0.into_iter().filter(|_| rng.one_in(3));
        Self(self.0.clone().into_iter().chain(fresh).collect())
    }

    /// Writes the workspace `side`, and its chart as the release `version` of a Helm repository.
    fn write(&self, sandbox: &Sandbox, side: &str, version: &str) {
        let get = |key: &str| self.0[key].as_str();
        let write = |path: &str, text: String| sandbox.write(&format!("{side}/{path}"), text);
        let objects = |home: &str| {
            // Only a CRD can be in `crds/`.
            let home_of = |at| match get(&format!("home{at}")) {
                "crds" if !get(&format!("object{at}")).contains("Pot") => "templates",
                other => other,
            };
            let own = (0..OBJECTS.len()).filter(|at| home_of(*at) == home);
            own.map(|at| format!("---\n{}\n", get(&format!("object{at}")))).collect::<String>()
        };
        let anchor = |name: &str, word: &str| {
            format!(
                "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: shop}}\ndata: {{word: '{word}'}}\n"
            )
        };
        let is_on = |unit: &&str| get(&format!("{unit}.enabled")) == "true";
        let units: String =
            UNITS.into_iter().filter(is_on).map(|unit| format!("{unit}: {{}}, ")).collect();
        write("unitsmith.yaml", "format: 1".into());
        write(
            "overlays/prod/overlay.yaml",
            format!("flux: {}\nunits: {{{units}base: {{}}}}", get("overlay")),
        );
        write("units/base/unit.yaml", "description: So that the release is never empty".into());
        write("units/base/all.yaml", anchor("base", "a"));
        let order = if is_on(&"store") { get("order") } else { "[]" };
        write("units/shop/unit.yaml", format!("dependsOn: {order}\nflux: {}", get("shop.flux")));
        write(
            "units/store/unit.yaml",
            format!("flux: {}{}}}", get("store.flux").strip_suffix('}').unwrap(), get("cluster")),
        );
        for unit in ["shop", "store"] {
            write(&format!("units/{unit}/all.yaml"), anchor(unit, "is ${WORD}") + &objects(unit));
        }
        let (name, release) = (get("name"), get("helmRelease"));
        let chart = format!(
            "{{repo: 'https://example.com/charts', name: {name}, namespace: shop, delivery: helmRelease, helmRelease: {release}}}"
        );
        write(
            "units/chart/unit.yaml",
            format!(
                "version: {version}\nchart: {chart}\nkustomize: {{resources: [all.yaml]}}\nflux: {}",
                get("chart.flux")
            ),
        );
        write("units/chart/all.yaml", anchor("beside", "a") + &objects("beside"));
        let files = [
            (
                format!("{name}/Chart.yaml"),
                format!("{{apiVersion: v2, name: {name}, version: {version}}}"),
            ),
            (format!("{name}/templates/all.yaml"), anchor("chart", "a") + &objects("templates")),
            (format!("{name}/crds/all.yaml"), objects("crds")),
        ];
        let archive = unitsmith_source::archive::pack(
            files.iter().map(|(path, text)| (path.as_str(), text.as_bytes())),
        );
        sandbox.write(
            &format!("../upstream/example.com/charts/{name}-{version}.tgz"),
            archive.unwrap(),
        );
    }
}

/// The release of `side`, in each of the three ways.
fn three_ways(sandbox: &Sandbox, context: &Context, side: &str) -> [Release; 3] {
    let folder = sandbox.path(side);
    sandbox.run(&format!("-C {side} lock")).ok();
    let loader = Loader::new(context, Project::open(context, &folder));
    let workspace = loader.load(&loader.side("prod").unwrap(), None).unwrap();
    let artifact = unitsmith_artifact::Artifact::new(&workspace)
        .unwrap_or_else(|_| panic!("{:?}", workspace.findings));
    for (path, text) in artifact.files().iter().filter(|(path, _)| *path != "release.json") {
        sandbox.write(&format!("{side}/repository/{path}"), text);
    }
    let options = FluxOptions { entry: "flux".into(), ..FluxOptions::default() };
    let loader = loader.with_flux(options, unitsmith_ops::Clusters::Named);
    let repository = loader.load(&loader.side("repository").unwrap(), None).unwrap();
    [workspace, artifact.release("artifact").unwrap(), repository]
}

/// Each object with its cluster. Protection is a mark in a workspace, and in a repository also the
/// annotation that it leads to. A workspace does not list its Flux objects.
fn objects(release: &Release) -> BTreeSet<String> {
    let shown = |object: &Object| {
        let mut node = object.node().clone();
        if object.marks().protected {
            let annotations = node.entry("metadata").entry("annotations");
            annotations.set("kustomize.toolkit.fluxcd.io/prune", "disabled");
            annotations.set("helm.sh/resource-policy", "keep");
        }
        unitsmith_yaml::emit(&node).unwrap()
    };
    let index = unitsmith_delivery::Index::new(release);
    let all = index.all.iter().chain(&index.definitions);
    all.map(|placed| {
        format!("{} by {:?}\n{}", placed.key.cluster, placed.owner.id(), shown(placed.object))
    })
    .collect()
}

fn all_fates(before: &Release, after: &Release) -> BTreeSet<String> {
    let fates = fates(before, after);
    let single =
        fates.added.iter().chain(&fates.removed).map(|outcome| (outcome.placed, outcome.fate));
    // Only in a repository is the annotation of protection part of the object.
    let kept = fates.kept.iter().map(|pair| {
        let [was, is] = [pair.old, pair.new].map(|placed| placed.object.marks().protected);
        let annotation_moves =
            was != is || is && pair.old.owner.is_helm() != pair.new.owner.is_helm();
        match pair.fate {
            Fate::Unchanged | Fate::Skip(_) if annotation_moves => (pair.new, Fate::Update),
            fate => (pair.new, fate),
        }
    });
    let all = single.chain(kept);
    all.map(|(placed, fate)| format!("{fate:?} {} in {}", placed.id(), placed.key.cluster))
        .collect()
}

/// Without what speaks of units as such, since a repository has a unit more for each chart, and
/// names a unit after its Kustomization.
fn findings(before: &Release, after: &Release) -> BTreeSet<String> {
    let of_units = [Code::OutputShrunk, Code::MissingDependency, Code::NewWorkload];
    let mut findings = Review::of(after).findings;
    findings.extend(
        Review::between(before, after)
            .findings
            .into_iter()
            .filter(|finding| finding.code.is_upgrade()),
    );
    findings.retain(|finding| !of_units.contains(&finding.code));
    let shown = findings.iter().map(|finding| {
        let [object, field] = [
            finding.object.as_ref().map(ToString::to_string),
            finding.field.as_ref().map(ToString::to_string),
        ];
        format!("{} {} {object:?} {field:?}", finding.severity, finding.code)
    });
    shown.collect()
}

#[test]
fn a_workspace_its_artifact_and_a_flux_repository_agree() {
    let mut seen = BTreeSet::new();
    for seed in seeds(30) {
        let (sandbox, rng) = (Sandbox::new([]), &mut Rng::new(seed));
        let entries = |name| {
            ["1.0.0", "1.1.0"]
                .map(|version| {
                    format!("{{name: {name}, version: {version}, urls: [{name}-{version}.tgz]}}")
                })
                .join(", ")
        };
        sandbox.write(
            "../upstream/example.com/charts/index.yaml",
            format!("entries: {{app: [{}], other: [{}]}}", entries("app"), entries("other")),
        );
        let old = Choices::new(rng);
        old.write(&sandbox, "before", "1.0.0");
        old.upgraded(rng).write(&sandbox, "after", "1.1.0");
        let mut settings = Settings::new(sandbox.path("../cache"));
        settings.mirrors =
            format!("https://=file://{}/", sandbox.path("../upstream").display()).parse().unwrap();
        let context = Context::new(settings, None);
        let [before, after] = ["before", "after"].map(|side| three_ways(&sandbox, &context, side));
        let answers = [0, 1, 2].map(|way| {
            [
                objects(&after[way]),
                all_fates(&before[way], &after[way]),
                findings(&before[way], &after[way]),
            ]
        });
        let messages = |way: usize| {
            let findings = Review::between(&before[way], &after[way]).findings;
            format!("{:#?}", Vec::from_iter(findings.iter().map(|finding| &finding.message)))
        };
        for (way, name) in [(1, "artifact"), (2, "repository")] {
            for (own, other) in answers[0].iter().zip(&answers[way]) {
                let [lacks, adds] = [own - other, other - own];
                assert!(
                    own == other,
                    "seed {seed}: the {name} lacks {lacks:#?} and adds {adds:#?}\n{}{}",
                    messages(0),
                    messages(way),
                );
            }
        }
        seen.extend(
            answers[0][1].iter().map(|fate| fate.split([' ', '(']).next().unwrap().to_string()),
        );
    }
    assert_eq!(
        Vec::from_iter(seen).join(" "),
        "Create Keep Prune Recreate Refuse Skip Unchanged Uninstall Update"
    );
}
