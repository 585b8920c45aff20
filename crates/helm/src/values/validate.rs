//! Holding the final values against each chart's schema, and finding the line that broke it.

use serde_json::Value as Json;
use unitsmith_yaml::Pos;

use super::instance::Instance;
use super::layer::Layer;
use crate::chart::Schema;
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Data, Value};

/// One error lists no more than this.
const MOST_SHOWN: usize = 10;

/// One schema with a copy of its chart's values, which another thread can check.
pub(crate) struct Validation<'a> {
    pub(crate) schema: &'a Schema,
    chart: &'a str,
    /// The keys from the top of the values to the chart's.
    above: Vec<String>,
    values: Json,
}

impl<'a> Validation<'a> {
    /// Those of `chart` and of its subcharts.
    pub(crate) fn all(chart: &Instance<'a>, values: &Value, above: &[String]) -> Vec<Self> {
        let own =
            |schema| Self { schema, chart: chart.name, above: above.into(), values: json(values) };
        let mut all: Vec<_> = chart.package.schema.iter().map(own).collect();
        for child in &chart.children {
            let inner = values.as_map().and_then(|map| map.get(child.name.as_bytes()));
            all.extend(Self::all(
                child,
                &inner.unwrap_or_default(),
                &[above, &[child.name.into()]].concat(),
            ));
        }
        all
    }

    /// Fails with the violations, at the place in `layers` of the first that has one.
    pub(crate) fn run(&self, layers: &[Layer]) -> Result<()> {
        let violations = self.schema.violations(&self.values)?;
        if violations.is_empty() {
            return Ok(());
        }
        let has_secrets = layers.iter().any(Layer::is_secret);
        let mut pos = None;
        let mut message = format!("the values break the schema of the chart `{}`", self.chart);
        for violation in violations.iter().take(MOST_SHOWN) {
            let path = [&self.above[..], &violation.path].concat();
            let places = layers.iter().filter_map(|layer| layer.locate(&path));
            let place = places.filter(|(depth, _)| *depth > 0).max_by_key(|(depth, _)| *depth);
            pos = pos.or(place.map(|(_, pos)| pos.clone()));
            let quiet = || format!("it fails `{}`", violation.keyword);
            let what = if has_secrets { quiet() } else { violation.message.clone() };
            let name =
                if path.is_empty() { "at the top".into() } else { format!("`{}`", path.join(".")) };
            message += &format!("\n  {name}: {what}");
        }
        let pos = pos.unwrap_or_else(|| Pos::new(&self.schema.origin, 0, 0));
        Err(Error::new(ErrorKind::Schema, message).at(pos))
    }
}

fn json(value: &Value) -> Json {
    match &value.data {
        Data::Bool(truth) => (*truth).into(),
        Data::Int(number, _) => (*number).into(),
        Data::Float(number) if number.fract() == 0.0 && number.abs() < 9e18 => {
            (*number as i64).into()
        }
        Data::Float(number) => (*number).into(),
        Data::Str(text) => text.lossy().into(),
        Data::List(items, _) => items.iter().map(json).collect(),
        Data::Map(map, _) => {
            map.entries().iter().map(|(key, own)| (key.lossy(), json(own))).collect()
        }
        _ => Json::Null,
    }
}
