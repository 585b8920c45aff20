//! The entries under `generators`, `transformers` and `validators`, each of which configures a
//! plugin. Only the built-in ones run.

use unitsmith_model::{Error, Result};
use unitsmith_yaml::Node;

use crate::config::{Fields, Strictness, Text};
use crate::generate::{self, DataGenerator, HelmChart, HelmGlobals};
use crate::provenance::Place;
use crate::resource::Resource;
use crate::run::Run;
use crate::scope::Scope;
use crate::set::ResourceSet;
use crate::transform::{self, Step};
use crate::{documents, edit};

const GENERATORS: [&str; 4] =
    ["ConfigMapGenerator", "SecretGenerator", "HelmChartInflationGenerator", "IAMPolicyGenerator"];

/// Gives the objects of a file, or of a folder once it is built.
pub(crate) type Load<'a> = &'a dyn Fn(&Text) -> Result<Vec<Resource>>;

pub(crate) struct Config {
    resource: Resource,
    /// Where it was read, if the build records that.
    place: Option<Place>,
}

/// An entry is inline YAML, a file, or a folder that is built first. Inline ones come first.
pub(crate) fn configs(
    run: &Run,
    scope: &Scope,
    entries: &[Text],
    load: Load,
) -> Result<Vec<Config>> {
    let (mut inline, mut loaded) = (Vec::new(), Vec::new());
    let recording = run.recorded().while_building;
    for entry in entries {
        match documents::inline_objects(run, entry) {
            Ok(objects) => inline.extend(objects.into_iter().map(|node| Config {
                resource: Resource::new(node, &run.schema),
                place: recording.then(|| scope.place()),
            })),
            Err(error) if entry.trim().contains('\n') => return Err(error),
            Err(_) => loaded.extend(load(entry)?),
        }
    }
    let with_place =
        |resource| Config { place: Place::of(&resource).filter(|_| recording), resource };
    inline.extend(loaded.into_iter().map(with_place));
    let mut all = ResourceSet::default();
    all.extend(inline.iter().map(|config| config.resource.clone()).collect());
    all.refuse_duplicates()?;
    Ok(inline)
}

impl Config {
    pub(crate) fn record(&self) -> Option<Node> {
        let id = &self.resource.id;
        Some(self.place.as_ref()?.configured(&id.gvk.kind, &id.name, &id.namespace))
    }

    fn read<T>(
        &self,
        known: &[&str],
        read: impl FnOnce(&str, &mut Fields) -> Result<T>,
    ) -> Result<T> {
        let (id, node) = (&self.resource.id, &self.resource.node);
        let (api_version, kind) = (id.gvk.api_version(), id.gvk.kind.as_str());
        if api_version != "builtin" {
            let message = format!("the plugin `{kind}` ({api_version}) is not built in");
            return Err(Error::input(message)
                .at(node.pos())
                .hint("exec and container plugins are never run; commit their output instead"));
        }
        if !known.contains(&kind) {
            let error = Error::input(format!("there is no built-in `{kind}` for this list"));
            return Err(error.at(node.pos()).suggest(kind, known.iter().copied()));
        }
        let node = node.canonical()?;
        Fields::read(&node, Strictness::Plugin, |f| read(kind, f))
            .map_err(|error| error.at(node.pos()))
    }

    pub(crate) fn generate(&self, run: &Run, scope: &Scope) -> Result<Vec<Resource>> {
        let id = &self.resource.id;
        let data = |generator: DataGenerator| {
            Ok(vec![generator.named(&id.name, &id.namespace).generate(run, &scope.folder)?])
        };
        self.read(&GENERATORS, |kind, f| match kind {
            "ConfigMapGenerator" => {
                data(f.check_metadata().and(f.embedded(DataGenerator::read_config_map))?)
            }
            "SecretGenerator" => {
                data(f.check_metadata().and(f.embedded(DataGenerator::read_secret))?)
            }
            "HelmChartInflationGenerator" => {
                f.embedded(HelmChart::read)?.generate(run, scope, &f.embedded(HelmGlobals::read)?)
            }
            _ => Ok(vec![Resource::new(f.embedded(generate::service_account)?, &run.schema)]),
        })
    }

    pub(crate) fn steps(&self, run: &Run, scope: &Scope) -> Result<Vec<Step>> {
        let kinds = transform::PLUGINS.map(|(kind, _)| kind);
        self.read(&kinds, |kind, f| {
            let plugins = transform::PLUGINS.iter().filter(|(name, _)| *name == kind);
            let step = |(_, configure): &(_, transform::Configure)| {
                Ok(Step { transformer: configure(run, scope, f)?, record: None })
            };
            let mut steps = plugins.map(step).collect::<Result<Vec<_>>>()?;
            steps.last_mut().into_iter().for_each(|last| last.record = self.record());
            Ok(steps)
        })
    }
}

/// A validator is a transformer that must change nothing but the label `validated-by`.
pub(crate) fn validate(
    run: &Run,
    scope: &Scope,
    validators: Vec<Config>,
    set: &mut ResourceSet,
) -> Result<()> {
    for config in validators {
        let before = set.clone();
        for step in config.steps(run, scope)? {
            step.transformer.apply(run, set)?;
        }
        let comparable = |(_, resource): (_, &Resource)| {
            let mut node = resource.node.clone();
            node.at_mut(&["metadata", "labels"]).and_then(|labels| labels.remove("validated-by"));
            edit::stringify_metadata(&mut node, "labels");
            (node, resource.ledger.clone())
        };
        if !set.iter().map(comparable).eq(before.iter().map(comparable)) {
            return Err(Error::input("a validator must not change an object")
                .at(config.resource.node.pos()));
        }
    }
    Ok(())
}
