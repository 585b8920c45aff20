//! A Flux Kustomization as a unit.
//!
//! The unit builds from a copy of the files that the Kustomization read, or from its git URL, with
//! the spec's patches and variables as its own. In its plainest form it is the rendered manifests.

use std::path::{Path, PathBuf};

use unitsmith_kustomize::kustomization_file;
use unitsmith_model::{Error, Fs, Object, Result};
use unitsmith_yaml::Node;

use super::Form;
use super::draft::{Draft, Files, common_metadata, literal, plain};
use crate::apply::{add_common_metadata, add_spec};
use crate::repository::found::{self, WalkedUnit};
use crate::repository::kustomization::{Inputs, listing};
use crate::repository::source::{Provenance, ROOT};
use crate::spec::{is_set, text};

type Namer = Box<dyn Fn(&Path) -> Node>;

const CARRIED: [&str; 10] = [
    "interval",
    "retryInterval",
    "timeout",
    "force",
    "ignore",
    "deletionPolicy",
    "healthChecks",
    "healthCheckExprs",
    "decryption",
    "serviceAccountName",
];

/// Fills in `unit`, adds the files that it needs, and returns the objects that it must build.
pub(super) fn draft(
    draft: &Draft,
    at: usize,
    home: &Path,
    unit: &mut Node,
    files: &mut Files,
) -> Result<Vec<Object>> {
    let (each, form) = (&draft.found[at], draft.forms[at]);
    let Some(rendered) = &each.rendered else { return Ok(Vec::new()) };
    let found::Inputs::Kustomization(inputs) = &rendered.inputs else { return Ok(Vec::new()) };
    let (spec, built) = (&each.reconciler.spec, &rendered.built);
    let is_left = form == Form::LeftToFlux || !inputs.variables.are_plain();
    let pairs = built.raw.iter().zip(&built.objects);
    let (replaced, own): (Vec<_>, Vec<_>) = pairs.partition(|pair| draft.is_replaced(pair.1, at));
    let mut expected: Vec<_> =
        own.iter().map(|pair| if is_left { pair.0 } else { pair.1 }.clone()).collect();
    add_common_metadata(spec, &mut expected)?;

    if form == Form::Frozen {
        files.insert(home.join("resources.yaml"), Object::stream(&expected).into());
    } else {
        let base = base(each, inputs, unit, files)?;
        let mut kustomize = Node::empty_map();
        add_spec(&mut kustomize, spec, |component| {
            inputs.tree.kind(&inputs.folder.join(component)).is_some()
        });
        let mut kustomize = literal(&kustomize);
        for component in kustomize.get_mut("components").map(Node::items_mut).unwrap_or_default() {
            *component =
                base(&unitsmith_model::normalize(&inputs.folder.join(text(component, &[]))));
        }
        kustomize.set("resources", Node::seq([base(&inputs.folder)]));
        if !replaced.is_empty() {
            let own = kustomize.items_at(&["patches"]).iter().cloned();
            let all: Vec<_> = own.chain(replaced.iter().map(|(raw, _)| deletion(raw))).collect();
            kustomize.set("patches", Node::seq(all));
        }
        common_metadata(spec, &mut kustomize);
        kustomize.edit_pairs(|pairs| pairs.sort_by_key(|(key, _)| key.text() != Some("resources")));
        unit.set("kustomize", kustomize);
        if !is_left && !inputs.variables.values.is_empty() {
            let is_used = |name: &str| built.raw.iter().any(|raw| raw.yaml().contains(name));
            let used = inputs.variables.values.iter().filter(|(name, _)| is_used(name));
            unit.set(
                "substitute",
                literal(&Node::map(
                    used.map(|(name, value)| (name.as_str(), value.as_str().into())),
                )),
            );
        }
    }
    let flux = unit.entry("flux");
    ["prune", "wait"].into_iter().for_each(|key| flux.set(key, is_set(spec, &[key])));
    let is_carried = |key: &str| CARRIED.contains(&key) || is_left && key == "postBuild";
    for (key, value) in spec.entries().filter(|(key, _)| is_carried(key)) {
        flux.set(key, literal(value));
    }
    // What these checked is now a unit, which its dependents wait for.
    if let Some(checks) = flux.get_mut("healthChecks") {
        let is_replaced = |check: &Node| {
            let name = each.reconciler.refers(check);
            draft
                .found
                .iter()
                .zip(&draft.forms)
                .any(|pair| pair.0.reconciler.name == name && *pair.1 != Form::Kept)
        };
        checks.edit_items(|checks| checks.retain(|check| !is_replaced(check)));
    }
    Ok(expected)
}

/// How the unit names a folder of its source. A tagged repository stays where it is, and of any
/// other source the files that were read are copied.
fn base(each: &WalkedUnit, inputs: &Inputs, unit: &mut Node, files: &mut Files) -> Result<Namer> {
    let inside = |path: &Path| path.strip_prefix(ROOT).unwrap_or(path).to_path_buf();
    let (tree, has_own) =
        (&inputs.tree, kustomization_file(&*inputs.tree, &inputs.folder)?.is_some());
    if let (Provenance::Git { url, reference, .. }, true) = (&tree.provenance, has_own) {
        let url = url.to_string();
        unit.set("version", reference.as_str());
        unit.set_at(&["track", "git"], url.as_str());
        return Ok(Box::new(move |path| {
            format!("{url}//{}?ref={{{{ version }}}}", inside(path).display()).into()
        }));
    }
    let top = PathBuf::from("sources").join(plain(&tree.name));
    for path in each.rendered.iter().flat_map(|rendered| rendered.built.reads.files()) {
        let bytes = tree.read(path).map_err(|cause| Error::environment(cause.to_string()))?;
        files.insert(top.join(inside(path)), bytes);
    }
    if !has_own {
        let text = unitsmith_yaml::emit(&listing(&**tree, &inputs.folder)?)?;
        files.insert(top.join(inside(&inputs.folder)).join("kustomization.yaml"), text.into());
    }
    Ok(Box::new(move |path| {
        format!("../../{}", top.join(inside(path)).display()).trim_end_matches('/').into()
    }))
}

fn deletion(object: &Object) -> Node {
    let id = object.id();
    let fields = [
        ("group", &id.group),
        ("kind", &id.kind),
        ("name", &id.name),
        ("namespace", &id.namespace),
    ];
    let target = fields
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(key, value)| (key, value.as_str().into()));
    let patch = format!("{{kind: {}, metadata: {{name: any}}, $patch: delete}}", id.kind);
    Node::map([("target", Node::map(target)), ("patch", patch.into())])
}

pub(super) fn caveats(draft: &Draft, at: usize, inputs: &Inputs) -> Vec<String> {
    let each = &draft.found[at];
    let is_linked = matches!(inputs.tree.provenance, Provenance::Git { .. })
        && kustomization_file(&*inputs.tree, &inputs.folder).is_ok_and(|file| file.is_some());
    let copied = (!inputs.tree.is_local() && !is_linked).then(|| {
        format!("is a copy of the source `{}`, and no longer follows it", inputs.tree.name)
    });
    let from = each.reconciler.spec.items_at(&["postBuild", "substituteFrom"]);
    let is_left = draft.forms[at] == Form::LeftToFlux || !inputs.variables.are_plain();
    let key = each.reconciler.spec.at(&["decryption", "secretRef"]);
    let named = |reference: &Node| {
        format!(
            "{}/{}",
            reference.str_at(&["kind"]).unwrap_or("Secret"),
            text(reference, &["name"])
        )
    };
    let needed: Vec<_> = from.iter().filter(|_| is_left).chain(key).map(named).collect();
    let moved =
        (each.reconciler.name.namespace != draft.namespace && !needed.is_empty()).then(|| {
            format!("moves to `{}`, which must then have {}", draft.namespace, needed.join(", "))
        });
    let inlined = (!is_left && !from.is_empty())
        .then(|| "has today's values of its `substituteFrom`, and no longer follows them".into());
    copied.into_iter().chain(inlined).chain(moved).collect()
}
