//! The fields of a kustomization file.
//!
//! This only reads and checks them. As in kustomize, the deprecated `bases`, `imageTags` and
//! `helmChartInflationGenerator` are appended to the fields that replaced them.

use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Pos};

use crate::config::{Fields, Strictness, Text};
use crate::generate::{DataGenerator, GeneratorOptions, HelmChart, HelmGlobals};
use crate::sort::Order;
use crate::transform::{Image, LabelEntry, PatchEntry, Replacements, Replicas};
use crate::vars::Var;

pub(crate) struct Kustomization {
    pub(crate) pos: Pos,
    pub(crate) is_component: bool,
    pub(crate) build_metadata: Vec<Text>,
    pub(crate) openapi: Vec<(Text, Text)>,
    pub(crate) sort_options: Option<Order>,
    pub(crate) resources: Vec<Text>,
    pub(crate) components: Vec<Text>,
    pub(crate) configurations: Vec<Text>,
    pub(crate) crds: Vec<Text>,
    pub(crate) data_generators: Vec<DataGenerator>,
    pub(crate) helm_charts: Vec<HelmChart>,
    pub(crate) helm_globals: HelmGlobals,
    pub(crate) generators: Vec<Text>,
    pub(crate) patches_strategic_merge: Vec<Text>,
    pub(crate) patches: Vec<PatchEntry>,
    pub(crate) namespace: Option<Text>,
    pub(crate) name_prefix: Option<Text>,
    pub(crate) name_suffix: Option<Text>,
    pub(crate) labels: Vec<LabelEntry>,
    pub(crate) common_labels: Vec<(Text, Text)>,
    pub(crate) common_annotations: Vec<(Text, Text)>,
    pub(crate) patches_json_6902: Vec<PatchEntry>,
    pub(crate) replicas: Vec<Replicas>,
    pub(crate) images: Vec<Image>,
    pub(crate) replacements: Replacements,
    pub(crate) transformers: Vec<Text>,
    pub(crate) validators: Vec<Text>,
    pub(crate) vars: Vec<Var>,
}

impl Kustomization {
    /// `node` has been read as YAML 1.1.
    pub(crate) fn new(node: &Node, strictness: Strictness) -> Result<Self> {
        let kustomization = Fields::read(node, strictness, Self::read)?;
        let says_something = |(key, value): (&str, &Node)| {
            let is_type =
                key.eq_ignore_ascii_case("apiVersion") || key.eq_ignore_ascii_case("kind");
            // kustomize moves these into their successors before it looks, and nothing is left.
            let is_moved = ["bases", "imageTags", "helmChartInflationGenerator"]
                .iter()
                .any(|old| old.eq_ignore_ascii_case(key) && value.items().is_empty());
            !is_type && !is_moved && !value.is_null() && value.text() != Some("")
        };
        if !node.entries().any(says_something) {
            let error = Error::input("the kustomization is empty").at(node.pos());
            return Err(error.hint("list what to build under `resources`"));
        }
        Ok(kustomization)
    }

    fn read(f: &mut Fields) -> Result<Self> {
        let is_component = read_type(f)?;
        f.check_metadata()?;
        let options = f.nested("generatorOptions", GeneratorOptions::read)?.unwrap_or_default();
        let mut data_generators = f.list("configMapGenerator", DataGenerator::read_config_map)?;
        data_generators.extend(f.list("secretGenerator", DataGenerator::read_secret)?);
        data_generators.iter_mut().for_each(|generator| generator.inherit(&options));
        let mut helm_globals = f.nested("helmGlobals", HelmGlobals::read)?;
        let mut helm_charts = f.list("helmCharts", HelmChart::read)?;
        for (chart, globals) in f.list("helmChartInflationGenerator", HelmChart::read_legacy)? {
            helm_charts.push(chart);
            helm_globals = helm_globals.or(globals);
        }
        Ok(Self {
            pos: f.pos().clone(),
            is_component,
            build_metadata: f.texts("buildMetadata")?,
            openapi: f.text_map("openapi")?,
            sort_options: f.nested("sortOptions", Order::read)?,
            resources: both(f.texts("resources")?, f.texts("bases")?),
            components: f.texts("components")?,
            configurations: f.texts("configurations")?,
            crds: f.texts("crds")?,
            data_generators,
            helm_charts,
            helm_globals: helm_globals.unwrap_or_default(),
            generators: f.texts("generators")?,
            patches_strategic_merge: f.texts("patchesStrategicMerge")?,
            patches: f.list("patches", PatchEntry::read)?,
            namespace: f.text("namespace")?,
            name_prefix: f.text("namePrefix")?,
            name_suffix: f.text("nameSuffix")?,
            labels: f.list("labels", LabelEntry::read)?,
            common_labels: f.text_map("commonLabels")?,
            common_annotations: f.text_map("commonAnnotations")?,
            patches_json_6902: f.list("patchesJson6902", PatchEntry::read)?,
            replicas: f.list("replicas", Replicas::read)?,
            images: both(f.list("images", Image::read)?, f.list("imageTags", Image::read)?),
            replacements: Replacements::read(f)?,
            transformers: f.texts("transformers")?,
            validators: f.texts("validators")?,
            vars: f.list("vars", Var::read)?,
        })
    }
}

fn both<T>(mut modern: Vec<T>, deprecated: Vec<T>) -> Vec<T> {
    modern.extend(deprecated);
    modern
}

/// Checks `kind` and `apiVersion`, and says whether this is a component.
fn read_type(f: &mut Fields) -> Result<bool> {
    let kind = f.word("kind")?;
    let version = match &*kind {
        "" | "Kustomization" => "kustomize.config.k8s.io/v1beta1",
        "Component" => "kustomize.config.k8s.io/v1alpha1",
        _ => return Err(Error::input("`kind` must be Kustomization or Component").at(&kind.pos)),
    };
    match f.text("apiVersion")? {
        Some(given) if *given != *version => {
            Err(Error::input(format!("`apiVersion` must be {version} here")).at(&given.pos))
        }
        _ => Ok(&*kind == "Component"),
    }
}
