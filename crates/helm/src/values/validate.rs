//! Holding the final values against each chart's schema, and finding the line that broke it.

use serde_json::Value as Json;
use unitsmith_yaml::Pos;

use super::instance::Instance;
use super::layer::Layer;
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Data, Value};

/// One error lists no more than this.
const MOST_SHOWN: usize = 10;

/// Fails with all violations of the first schema that has any.
pub(crate) fn validate(chart: &Instance, values: &Value, layers: &[Layer]) -> Result<()> {
    check(chart, values, layers, &[])
}

fn check(chart: &Instance, values: &Value, layers: &[Layer], above: &[String]) -> Result<()> {
    if let Some(schema) = &chart.package.schema {
        let violations = schema.violations(&json(values))?;
        let has_secrets = layers.iter().any(Layer::is_secret);
        let mut pos = None;
        let mut message = format!("the values break the schema of the chart `{}`", chart.name);
        for violation in violations.iter().take(MOST_SHOWN) {
            let path = [above, &violation.path].concat();
            let places = layers.iter().filter_map(|layer| layer.locate(&path));
            let place = places.filter(|(depth, _)| *depth > 0).max_by_key(|(depth, _)| *depth);
            pos = pos.or(place.map(|(_, pos)| pos.clone()));
            let quiet = || format!("it fails `{}`", violation.keyword);
            let what = if has_secrets { quiet() } else { violation.message.clone() };
            let name =
                if path.is_empty() { "at the top".into() } else { format!("`{}`", path.join(".")) };
            message += &format!("\n  {name}: {what}");
        }
        if !violations.is_empty() {
            let pos = pos.unwrap_or_else(|| Pos::new(&schema.origin, 0, 0));
            return Err(Error::new(ErrorKind::Schema, message).at(pos));
        }
    }
    chart.children.iter().try_for_each(|child| {
        let own =
            values.as_map().and_then(|map| map.get(child.name.as_bytes())).unwrap_or_default();
        check(child, &own, layers, &[above, &[child.name.into()]].concat())
    })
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
