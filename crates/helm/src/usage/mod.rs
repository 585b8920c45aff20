//! Finding the user's values that no template reads.
//!
//! Watching a render would not do: it skips the branches that are switched off, and a key under
//! such a feature is not a mistake. So the templates are run once more in the abstract, through
//! every branch and every subchart, with each expression standing for the set of values that it may
//! be. Wherever that loses track of a value, all of the value counts as read. It errs toward silence.

mod calls;
mod flow;
mod report;
mod shapes;

use rustc_hash::FxHashSet;

use flow::Analysis;
pub use report::UnusedValue;
use shapes::{Set, Shape, Shapes, UNKNOWN};

use crate::chart::Package;
use crate::go::path;
use crate::template::Snippets;
use crate::value::{Data, Text, Value};
use crate::values::{self, Instance, Nulls, Sources, Subcharts};

/// The user's values, and what the real render saw of them.
pub(crate) struct Evidence<'a> {
    pub(crate) given: &'a Value,
    /// The sources up to this one are the user's.
    pub(crate) last_given: u32,
    /// The strings that `tpl` ran.
    pub(crate) snippets: FxHashSet<Text>,
    /// The sources that `index` returned.
    pub(crate) indexed: FxHashSet<u32>,
}

/// One chart of the analysis, with its path and its top-level dot.
type Chart<'a> = (String, &'a Package, Set);

/// The values in `evidence` that nothing in `whole` reads.
pub(crate) fn unused(
    whole: Instance,
    evidence: Evidence,
    cache: &Snippets,
    sources: &Sources,
) -> Vec<UnusedValue> {
    let settled = values::select(whole, evidence.given, Subcharts::All)
        .and_then(|root| Ok((values::coalesce(&root, evidence.given, Nulls::Delete)?, root)));
    let Some((values, root)) = settled.ok().filter(|_| evidence.given.is_true()) else {
        return Vec::new();
    };
    let (mut shapes, mut charts) = (Shapes::new(evidence.last_given), Vec::new());
    let top = shapes.value(&values, true);
    add_chart(&root, root.name.into(), (&top, &top), &mut shapes, &mut charts);

    let mut texts = evidence.snippets;
    collect_snippets(&values, &mut texts);
    let files = charts.iter().flat_map(|(_, package, _)| &package.files);
    texts.extend(files.map(|file| &file.content).filter(|text| has(text, b".Values")).cloned());

    let templates =
        Package::templates_in_order(charts.iter().map(|(path, package, _)| (&**path, *package)));
    let mut analysis = Analysis::new(shapes, cache);
    for (name, _, file) in &templates {
        // A subchart that is switched off may not even parse.
        file.parsed().ok().inspect(|template| analysis.define(name, template));
    }
    for (name, index, _) in templates.iter().filter(|(name, ..)| !path::base(name).starts_with('_'))
    {
        analysis.include(name.as_bytes(), &charts[*index].2);
    }
    let Some(mut shapes) = analysis.finish(texts) else { return Vec::new() };
    shapes.touched.extend(evidence.indexed);
    report::unused(evidence.given, &values, &shapes, sources)
}

/// `values` are those of the top chart and of this one.
fn add_chart<'a>(
    chart: &Instance<'a>,
    path: String,
    values: (&Set, &Set),
    shapes: &mut Shapes,
    charts: &mut Vec<Chart<'a>>,
) -> Set {
    let (top, own) = values;
    for dependency in &chart.dependencies {
        for condition in dependency.conditions() {
            condition.split('.').fold(own.clone(), |set, key| shapes.field(&set, key.as_bytes()));
        }
        for tag in &dependency.tags {
            let tags = shapes.field(top, b"tags");
            shapes.field(&tags, tag.as_bytes());
        }
    }
    let mut subcharts = Vec::new();
    for child in &chart.children {
        let inner = shapes.field(own, child.name.as_bytes());
        shapes.open(&inner);
        let dot = add_chart(
            child,
            format!("{path}/charts/{}", child.name),
            (top, &inner),
            shapes,
            charts,
        );
        subcharts.push((Some(child.name.into()), dot));
    }
    let base = shapes.one(Shape::Text((*format!("{path}/templates")).into()));
    let template = vec![(Some("BasePath".into()), base), (Some("Name".into()), vec![UNKNOWN])];
    let mut entries = vec![
        (Some("Values".into()), own.clone()),
        (Some("Subcharts".into()), shapes.one(Shape::Dict(subcharts))),
        (Some("Template".into()), shapes.one(Shape::Dict(template))),
    ];
    entries.extend(
        ["Chart", "Release", "Files", "Capabilities"].map(|key| (Some(key.into()), vec![UNKNOWN])),
    );
    let dot = shapes.one(Shape::Dict(entries));
    charts.push((path, chart.package, dot.clone()));
    dot
}

fn has(text: &[u8], word: &[u8]) -> bool {
    memchr::memmem::find(text, word).is_some()
}

/// The strings among the values that could be given to `tpl` and read other values.
fn collect_snippets(value: &Value, found: &mut FxHashSet<Text>) {
    match &value.data {
        Data::Str(text) if has(text, b"{{") => {
            let reads =
                [&b"Values"[..], b"include", b"template"].iter().any(|word| has(text, word));
            found.extend(reads.then(|| text.clone()));
        }
        Data::List(items, _) => items.iter().for_each(|item| collect_snippets(item, found)),
        Data::Map(map, _) => {
            for (key, entry) in map.entries().iter() {
                collect_snippets(&key.clone().into(), found);
                collect_snippets(entry, found);
            }
        }
        _ => {}
    }
}
