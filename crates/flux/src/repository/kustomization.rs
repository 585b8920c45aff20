//! Renders a repository's Kustomization: finds its folder and its variables, and applies its spec.
//!
//! It follows kustomize-controller rather than `kustomize build`: a folder with no kustomization
//! gets a generated one, files outside the folder may be loaded, and unknown keys of the top
//! kustomization are dropped. An empty result is reported, since Flux would prune all that the unit
//! owned.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use unitsmith_engines::Host;
use unitsmith_kustomize::{Build, LoadRestrictor, Reorder, kustomization_file};
use unitsmith_model::{Code, Digest, EntryKind, Error, Finding, Fs, Object, Result, Severity};
use unitsmith_model::{Obstacle, UnitSource, Version};
use unitsmith_yaml::{Node, Pos};

use super::builds::Built;
use super::reconciler::Reconciler;
use super::scope::{Diagnostics, Scope};
use super::source::{ROOT, Tree};
use super::{blanks, variables};
use crate::apply::apply;
use crate::post_build::Variables;
use crate::protection::Pruner;
use crate::spec::{Name, is_kustomization, relative, text};
use crate::substitute::unexpanded;
use unitsmith_engines::Recording;

pub(super) struct Inputs {
    pub(super) tree: Arc<Tree>,
    pub(super) folder: PathBuf,
    pub(super) variables: Variables,
    pub(super) version: Option<Version>,
}

/// Its path, in its source.
pub(super) fn folder(reconciler: &Reconciler) -> PathBuf {
    Path::new(ROOT).join(relative(text(&reconciler.spec, &["path"])))
}

/// Its source, unless it reads this repository without one that is defined.
///
/// Terraform and the clouds' own installers make a source outside the repository, under any name.
/// The entry point's Kustomizations that name it have paths which are folders here.
pub(super) fn source(scope: &Scope, reconciler: &Reconciler) -> Option<Name> {
    let source = reconciler.source().filter(|_| reconciler.parent.is_some())?;
    let is_made_outside = || {
        let folder = folder(reconciler);
        let has_folder = |own: Arc<Tree>| own.kind(&folder) == Some(EntryKind::Folder);
        matches!(source.kind.as_str(), "GitRepository" | "OCIRepository")
            && folder != Path::new(ROOT)
            && scope.cluster.get(&source).is_none()
            && !scope.trees.has_own()
            && scope.cluster.near(&source).is_none()
            && scope.trees.own(scope.cluster).is_ok_and(has_folder)
    };
    (scope.trees.is_known(scope.cluster, &source) || !is_made_outside()).then_some(source)
}

pub(super) fn render(
    scope: &Scope,
    reconciler: &Reconciler,
    notes: &mut Diagnostics,
) -> Result<(Arc<Built>, Inputs)> {
    let tree = match source(scope, reconciler) {
        Some(source) => scope.trees.get(scope.cluster, &source),
        None if reconciler.parent.is_none() || reconciler.source().is_some() => {
            scope.trees.own(scope.cluster)
        }
        None => Err(Error::input("the Kustomization has no `sourceRef`")),
    };
    let tree = tree.map_err(|error| error.at(reconciler.pos(&["sourceRef", "name"])))?;
    let folder = folder(reconciler);
    let (variables, gaps) = variables::read(scope, reconciler)?;
    notes.secrets = variables.secrets();
    let key = Digest::of_parts([reconciler.object.yaml(), &variables.fingerprint()]);
    let built = scope.builds.reuse(key, &*tree, || {
        let fs = Recording::new(tree.clone());
        let built = build(&scope.builds.over(fs.clone()), reconciler, &folder, &variables)?;
        Ok(Built { reads: fs.take(), ..built })
    });
    let built = built.map_err(|error| tree.failure().unwrap_or(error))?;
    notes.findings.extend(gaps.findings(scope, &built.unknown));
    let version = tree.version.clone().or_else(|| shared_version(&built.sources));
    Ok((built, Inputs { tree, folder, variables, version }))
}

fn build(
    inputs: &unitsmith_engines::Inputs,
    reconciler: &Reconciler,
    folder: &Path,
    variables: &Variables,
) -> Result<Built> {
    let (fs, mut findings) = (&*inputs.fs, Vec::new());
    let path = text(&reconciler.spec, &["path"]);
    let why_not = match fs.resolve(folder) {
        Ok(entry) => (entry.kind == EntryKind::File).then(|| "it is a file".into()),
        Err(cause) => Some(cause.to_string()),
    };
    if let Some(why) = why_not {
        let error = Error::input(format!("cannot open the path `{path}`: {why}"));
        let siblings = folder.parent().and_then(|parent| fs.list(parent).ok()).unwrap_or_default();
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        return Err(error
            .suggest(&name, siblings.iter().map(String::as_str))
            .at(reconciler.pos(&["path"])));
    }
    let own = own_kustomization(fs, folder)?;
    for repeated in own.iter().flat_map(Node::duplicate_keys) {
        let message = format!("{}; the earlier value is ignored", repeated.message);
        let finding = Finding::warning(Code::DuplicateKey, message)
            .about(repeated.duplicate_key.unwrap_or_default())
            .at(&repeated.pos);
        findings.push(finding.hint("join the two into one"));
    }
    let kustomization = match &own {
        Some(own) => own.as_yaml_1_1(),
        None => listing(fs, folder)?,
    };
    let mut sources = Vec::new();
    let build = |merged: &Node| {
        let attempt = |lenient| {
            let host = Host::new(inputs);
            let engine = host.engine(false).load_restrictor(LoadRestrictor::None);
            let engine = engine.reorder(Reorder::None).ignoring_unknown_fields(lenient);
            let built = engine.build_inline(folder, merged, Vec::new());
            host.finish(built)
        };
        let (build, reached) = attempt(false).or_else(|strict| {
            let is_in_top =
                own.as_ref().is_some_and(|own| own.pos().file() == strict.finding().pos.file());
            let lenient = if is_in_top { attempt(true)? } else { return Err(strict) };
            let mut finding = strict.into_finding();
            (finding.code, finding.severity) = (Code::SchemaViolation, Severity::Warning);
            finding.message += ", which Flux ignores";
            findings.push(finding);
            Ok(lenient)
        })?;
        let mut build = build;
        let awaited = await_bootstrap(&mut build);
        if awaited.is_none() || !build.objects.is_empty() {
            findings.extend(emptiness(fs, reconciler, folder, own.as_ref(), &build));
        }
        findings.extend(awaited.into_iter().chain(build.findings));
        sources.extend(reached.entries.into_iter().map(|entry| entry.source));
        Ok(build.objects)
    };
    let exists = |component: &str| fs.kind(&folder.join(component)).is_some();
    let mut applied = apply(&reconciler.spec, kustomization, variables, exists, build)?;
    Pruner::Flux.mark(reconciler.spec.items_at(&["patches"]), &mut applied.objects);
    blanks::weigh(&mut applied.substituted.findings, &applied.raw, &applied.objects);
    findings.extend(applied.substituted.findings);
    if variables.are_none() {
        findings.extend(never_expanded(&applied.objects));
    }
    Ok(Built {
        objects: applied.objects,
        raw: applied.raw,
        sources,
        findings,
        unknown: applied.substituted.unknown,
        secrets: applied.substituted.secrets,
        ..Built::default()
    })
}

/// A child Kustomization's patch may be meant for the child's own variables.
fn never_expanded(objects: &[Object]) -> impl Iterator<Item = Finding> {
    let others: Vec<_> =
        objects.iter().filter(|object| !is_kustomization(object)).cloned().collect();
    let sure = unexpanded(&others, |_| true).into_iter();
    sure.filter(|finding| finding.severity == Severity::Error).map(|finding| {
        finding.hint(
            "give the Kustomization's `postBuild` a variable, or `substituteStrategy: Always`",
        )
    })
}

fn own_kustomization(fs: &dyn Fs, folder: &Path) -> Result<Option<Node>> {
    let Some(file) = kustomization_file(fs, folder)? else { return Ok(None) };
    let blank = || Node::empty_map().placed(&Pos::new(&fs.origin(&file), 0, 0));
    Ok(Some(fs.read_yaml(&file)?.into_iter().next().unwrap_or_else(blank)))
}

/// The kustomization that Flux makes for a folder that has none: every YAML file below it, hidden
/// ones too, with a subfolder that has a kustomization taken as a whole.
pub(super) fn listing(fs: &dyn Fs, root: &Path) -> Result<Node> {
    let (mut entries, mut pending) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(entry) = pending.pop() {
        let path = root.join(&entry);
        let whole = || Pos::new(&fs.origin(&path), 0, 0);
        let is_listed = match fs.kind(&path) {
            Some(EntryKind::Folder) if kustomization_file(fs, &path)?.is_none() => {
                let unreadable =
                    |why| Error::input(format!("cannot read this: {why}")).at(&whole());
                let names = fs.list(&path).map_err(unreadable)?;
                pending.extend(names.iter().rev().map(|name| entry.join(name)));
                false
            }
            Some(EntryKind::File) => {
                entry.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
            }
            kind => kind.is_some(),
        };
        if is_listed {
            entries.push(Node::from(format!("./{}", entry.display())).placed(&whole()));
        }
    }
    Ok(Node::map([("resources", Node::seq(entries))]))
}

/// To customise a bootstrap, one commits its two files empty, with patches for what they will hold.
/// This takes what follows from that out of `build`, and gives a note in its place.
fn await_bootstrap(build: &mut Build) -> Option<Finding> {
    let is_awaited = |(entry, _): &mut (String, Pos)| {
        ["gotk-components.yaml", "gotk-sync.yaml"].iter().any(|file| entry.ends_with(file))
    };
    let (_, pos) = build.empty_entries.extract_if(.., is_awaited).collect::<Vec<_>>().pop()?;
    build.findings.retain(|finding| {
        !matches!(finding.code, Code::UnmatchedPatch | Code::UnmatchedImage)
            || finding.pos.file() != pos.file()
    });
    let message = "the cluster is not bootstrapped yet: Flux's own files are empty";
    Some(Finding::note(Code::EmptyOutput, message).about("bootstrap").at(&pos))
}

/// Teams write `resources: []` for a Kustomization that only orders others.
fn is_gate(kustomization: &Node) -> bool {
    kustomization.get("resources").is_some_and(|list| list.is_seq() && list.items().is_empty())
}

fn emptiness(
    fs: &dyn Fs,
    reconciler: &Reconciler,
    folder: &Path,
    own: Option<&Node>,
    build: &Build,
) -> Vec<Finding> {
    if build.objects.is_empty() {
        let finding = match own.filter(|own| is_gate(own)) {
            Some(_) => Finding::note(Code::EmptyOutput, "the unit has `resources: []`"),
            // Teams switch a part off by commenting out all its entries.
            None if own.and_then(|own| own.get("resources")).is_some_and(Node::is_null) => {
                let mut finding = Finding::warning(Code::EmptyOutput, "the unit renders no objects");
                finding.obstacle = Some(Obstacle::Tolerated);
                finding.hint("if that is meant, write `resources: []`")
            }
            None => Finding::error(Code::EmptyOutput, "the unit renders no objects").hint(
                "Flux would delete all that the unit owned; if that is meant, write `resources: []`",
            ),
        };
        return vec![finding.at(own.map_or(reconciler.pos(&["path"]), Node::pos))];
    }
    // An entry that Flux listed by itself has no line, and was nobody's promise.
    let written = build.empty_entries.iter().filter(|(_, pos)| pos.line().is_some());
    let mut findings = Vec::new();
    for entry in written {
        let lister = folder_of(fs, folder, &entry.1).unwrap_or_else(|| folder.into());
        let base = own_kustomization(fs, &lister.join(&entry.0)).ok().flatten();
        let severity =
            if base.as_ref().is_some_and(is_gate) { Severity::Note } else { Severity::Warning };
        for mut finding in unitsmith_engines::emptiness(false, std::slice::from_ref(entry)) {
            (finding.severity, finding.hint) = (severity, None);
            findings.push(finding);
        }
    }
    findings
}

/// The folder whose kustomization has the place `pos`, among those that `top` leads to.
fn folder_of(fs: &dyn Fs, top: &Path, pos: &Pos) -> Option<PathBuf> {
    let (mut pending, mut seen) = (vec![top.to_owned()], HashSet::new());
    while let Some(folder) = pending.pop() {
        let Ok(entry) = fs.resolve(&folder) else { continue };
        if entry.kind != EntryKind::Folder || !seen.insert(entry.path.clone()) {
            continue;
        }
        let own = own_kustomization(fs, &entry.path).ok()?;
        let own = own.or_else(|| listing(fs, &entry.path).ok())?;
        let listed = ["resources", "bases", "components"].map(|key| own.items_at(&[key]));
        for item in listed.into_iter().flatten() {
            if item.pos() == pos {
                return Some(entry.path);
            }
            pending.push(entry.path.join(text(item, &[])));
        }
    }
    None
}

/// The version in the URLs of a unit's remote resources, if they agree on one.
fn shared_version(sources: &[UnitSource]) -> Option<Version> {
    let version = |source: &UnitSource| {
        let mut parts =
            source.reference.as_deref().into_iter().chain(source.url.split('/').skip(3));
        parts.find_map(|part| {
            part.parse().ok().filter(|v: &Version| v.is_ordered() && part.contains('.'))
        })
    };
    let mut versions = sources.iter().filter_map(version);
    versions.next().filter(|first| versions.all(|other| other == *first))
}
