//! The transformers, one to a file, and the built-in plugins that configure them.

mod affix;
pub(crate) mod images;
mod labels;
pub(crate) mod namespace;
pub(crate) mod patches;
mod replacement;
mod replicas;
mod value_add;

use unitsmith_model::Result;
use unitsmith_yaml::Node;

use crate::config::Fields;
use crate::generate;
use crate::run::Run;
use crate::scope::Scope;
use crate::set::ResourceSet;
use crate::specs::{FieldSpec, Specs};
pub(crate) use affix::{Affix, Side};
pub(crate) use images::Image;
pub(crate) use labels::{LabelEntry, Labels};
pub(crate) use patches::PatchEntry;
pub(crate) use replacement::Replacements;
pub(crate) use replicas::Replicas;

pub(crate) trait Transformer {
    fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()>;
}

pub(crate) type BoxedTransformer = Box<dyn Transformer>;

pub(crate) struct Step {
    pub(crate) transformer: BoxedTransformer,
    /// What `transformerAnnotations` says about it.
    pub(crate) record: Option<Node>,
}

pub(crate) type Configure = fn(&Run, &Scope, &mut Fields) -> Result<BoxedTransformer>;

/// The built-in plugins. No default field specs apply to them. A kind listed twice runs as two.
pub(crate) const PLUGINS: [(&str, Configure); 15] = [
    ("AnnotationsTransformer", |_, _, f| Labels::configure(f, "annotations")),
    ("HashTransformer", |_, _, _| Ok(Box::new(Hashes))),
    ("ImageTagTransformer", |_, _, f| images::configure(f)),
    ("LabelTransformer", |_, _, f| Labels::configure(f, "labels")),
    ("NamespaceTransformer", |_, _, f| namespace::configure(f)),
    ("PatchJson6902Transformer", patches::configure_json),
    ("PatchStrategicMergeTransformer", patches::configure_merge),
    ("PatchTransformer", |run, scope, f| PatchEntry::read(f)?.load(run, scope)),
    ("PrefixSuffixTransformer", |_, _, f| Affix::configure(f, Side::Prefix)),
    ("PrefixSuffixTransformer", |_, _, f| Affix::configure(f, Side::Suffix)),
    ("PrefixTransformer", |_, _, f| Affix::configure(f, Side::Prefix)),
    ("ReplacementTransformer", |run, scope, f| Replacements::read(f)?.load(run, scope)),
    ("ReplicaCountTransformer", |_, _, f| replicas::configure(f)),
    ("SuffixTransformer", |_, _, f| Affix::configure(f, Side::Suffix)),
    ("ValueAddTransformer", value_add::configure),
];

struct Hashes;

impl Transformer for Hashes {
    fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()> {
        generate::add_hashes(run, set)
    }
}

fn own_specs(f: &mut Fields) -> Result<Specs> {
    Ok(f.list("fieldSpecs", FieldSpec::read)?.into())
}
