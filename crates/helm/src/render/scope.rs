//! What `.` is at the top of a chart's templates: `.Values`, `.Chart`, `.Files` and the rest.

use std::rc::Rc;

use super::options::Options;
use crate::chart::{Dependency, Package};
use crate::error::Result;
use crate::value::{Data, ListKind, Map, MapKind, Value};
use crate::values::Instance;

/// One chart of a render. All of its templates share one map, so each sees what the last wrote.
pub(super) struct Scope<'a> {
    pub(super) package: &'a Package,
    /// Such as `app/charts/redis`.
    pub(super) path: String,
    top: Rc<Map>,
}

impl<'a> Scope<'a> {
    /// The scope of each chart, with parents before their subcharts.
    pub(super) fn all(root: &Instance<'a>, values: &Value, options: &Options) -> Result<Vec<Self>> {
        let shared =
            [("Release", options.release.value()), ("Capabilities", options.capabilities.value()?)];
        let mut scopes = Vec::new();
        Self::add(root, root.name.into(), values, &shared, &mut scopes);
        Ok(scopes)
    }

    fn add(
        chart: &Instance<'a>,
        path: String,
        values: &Value,
        shared: &[(&str, Value)],
        scopes: &mut Vec<Self>,
    ) -> Value {
        let files = chart
            .package
            .files
            .iter()
            .map(|file| (&*file.name, Data::Bytes(file.content.clone()).into()));
        let top = Rc::new(Map::of(shared.iter().cloned()));
        top.insert("Chart".into(), metadata(chart, scopes.is_empty()));
        top.insert("Files".into(), Value::map_of(MapKind::Files, Map::of(files)));
        let own = values.as_map().cloned().unwrap_or_default();
        top.insert("Values".into(), Data::Map(own.clone(), MapKind::Values).into());
        scopes.push(Self { package: chart.package, path: path.clone(), top: top.clone() });
        let subcharts = chart.children.iter().map(|child| {
            let values = own.get(child.name.as_bytes()).unwrap_or_default();
            (
                child.name,
                Self::add(child, format!("{path}/charts/{}", child.name), &values, shared, scopes),
            )
        });
        top.insert("Subcharts".into(), Map::of(subcharts).into());
        Data::Map(top, MapKind::Any).into()
    }

    /// The dot for the template of that name.
    pub(super) fn enter(&self, name: &str) -> Value {
        let template = Map::of([
            ("BasePath", format!("{}/templates", self.path).into()),
            ("Name", name.into()),
        ]);
        self.top.insert("Template".into(), Value::map_of(MapKind::Values, template));
        Data::Map(self.top.clone(), MapKind::Values).into()
    }
}

fn texts(all: &[String]) -> Value {
    Value::list(all.iter().map(|text| text.as_str().into()))
}

fn text_map<'a>(entries: impl IntoIterator<Item = (&'a str, &'a String)>) -> Map {
    Map::of(entries.into_iter().map(|(key, text)| (key, text.as_str().into())))
}

/// Helm 4 hands templates a map of the fields of its struct.
fn metadata(chart: &Instance, is_root: bool) -> Value {
    let own = &chart.package.metadata;
    let maintainers = own
        .maintainers
        .iter()
        .map(|one| text_map(["Name", "Email", "URL"].into_iter().zip(one)).into());
    let annotations = text_map(own.annotations.iter().flatten().map(|(key, text)| (&**key, text)));
    let kind = if own.annotations.is_some() { MapKind::Strings } else { MapKind::NilStrings };
    let rest = [
        ("Name", chart.name.into()),
        ("Sources", texts(&own.sources)),
        ("Keywords", texts(&own.keywords)),
        ("Maintainers", Value::list(maintainers)),
        ("Deprecated", own.is_deprecated.into()),
        ("Annotations", Value::map_of(kind, annotations)),
        ("Dependencies", Value::list(chart.dependencies.iter().copied().map(dependency))),
        ("IsRoot", is_root.into()),
    ];
    Map::of(own.texts().map(|(name, text)| (name, text.into())).chain(rest)).into()
}

fn dependency(own: &Dependency) -> Value {
    let imports = own.imports.iter().map(|import| {
        Value::map_of(
            MapKind::Strings,
            text_map([("child", &import.child), ("parent", &import.parent)]),
        )
    });
    Value::from(Map::of([
        ("Alias", own.alias.as_str().into()),
        ("Condition", own.condition.as_str().into()),
        ("Enabled", true.into()),
        ("ImportValues", Value::list_of(ListKind::Any, imports)),
        ("Name", own.key().into()),
        ("Repository", own.repository.as_str().into()),
        ("Tags", texts(&own.tags)),
        ("Version", own.version.as_str().into()),
    ]))
}
