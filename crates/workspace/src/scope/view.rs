//! The scope as minijinja's objects.
//!
//! A name such as `units.a.version` is worked out only when a template asks for it. minijinja's
//! lookups cannot fail, so an error is left in the scope, which reports it once the template ends.

use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Enumerator, Object};
use unitsmith_model::{Error, Result, Version};
use unitsmith_yaml::Node;

use super::Scope;
use crate::template::to_value;

pub(super) fn root(scope: &Arc<Scope>, unit: Option<&str>) -> Value {
    Value::from_object(View {
        scope: scope.clone(),
        unit: unit.map(String::from),
        part: Part::Root,
    })
}

struct View {
    scope: Arc<Scope>,
    /// The unit whose template is being rendered.
    unit: Option<String>,
    part: Part,
}

#[derive(Debug)]
enum Part {
    Root,
    Units,
    Unit(String),
    /// A map among the values, with its path.
    Values(Vec<String>, Node),
}

fn version_value(version: Option<&Version>) -> Option<Value> {
    version.map(|version| version.as_str().into())
}

impl View {
    fn with(&self, part: Part) -> Option<Value> {
        Some(Value::from_object(Self { scope: self.scope.clone(), unit: self.unit.clone(), part }))
    }

    fn names(&self) -> Vec<String> {
        let names: Vec<&str> = match &self.part {
            Part::Root => {
                vec!["name", "version", "values", "units", "kubernetes", "upgrade", "previous"]
            }
            Part::Units => self.scope.workspace.units().collect(),
            Part::Unit(name) if matches!(self.scope.written_version(name), Ok(None)) => {
                vec!["enabled"]
            }
            Part::Unit(_) => vec!["enabled", "version"],
            Part::Values(_, node) => node.entries().map(|(key, _)| key).collect(),
        };
        names.into_iter().map(String::from).collect()
    }

    fn lookup(&self, key: &str) -> Result<Option<Value>> {
        let (scope, unit) = (&self.scope, self.unit.as_deref());
        Ok(match (&self.part, key, unit) {
            (Part::Root, "version", Some(unit)) => version_value(scope.version(unit)?.as_ref()),
            (Part::Root, "name", Some(unit)) => Some(unit.into()),
            (Part::Root, "values", _) => {
                self.with(Part::Values(vec![key.into()], scope.values(unit)?))
            }
            (Part::Root, "units", _) => self.with(Part::Units),
            (Part::Root, "kubernetes", _) => version_value(scope.kubernetes()?.as_ref()),
            (Part::Root, "upgrade", _) => Some(scope.previous.is_some().into()),
            (Part::Root, "previous", _) => {
                let units = scope.previous.iter().flat_map(|previous| &previous.versions);
                Some(Value::from_pairs(units.map(|(name, version)| {
                    let version =
                        version_value(version.as_ref()).map(|version| ("version", version));
                    (name, Value::from_pairs(version))
                })))
            }
            (Part::Units, name, _) if scope.workspace.has_unit(name) => {
                self.with(Part::Unit(name.into()))
            }
            (Part::Unit(name), "version", _) => version_value(scope.version(name)?.as_ref()),
            (Part::Unit(name), "enabled", _) => Some(scope.is_enabled(name)?.into()),
            (Part::Values(path, map), key, _) => {
                let Some(node) = map.get(key) else { return Ok(None) };
                let path = [path.as_slice(), &[key.into()]].concat();
                if node.is_map() {
                    return Ok(self.with(Part::Values(path, node.clone())));
                }
                let path: Vec<_> = path.iter().map(String::as_str).collect();
                let value =
                    to_value(&scope.answer(unit, &path, || scope.render_quietly(unit, node))?);
                if let Some(written) = node
                    .text()
                    .filter(|text| node.as_f64().is_some() && **text != value.to_string())
                {
                    let error = Error::input(format!(
                        "`{}` is a number, which text would spell {value}",
                        path.join(".")
                    ));
                    scope.state.lock().unwrap().respelled =
                        Some(error.at(node.pos()).hint(format!("write \"{written}\" in quotes")));
                }
                Some(value)
            }
            _ => None,
        })
    }
}

impl Object for View {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let key = key.to_string();
        match self.lookup(&key) {
            Ok(Some(value)) => return Some(value),
            Ok(None) => self.scope.state.lock().unwrap().missed = Some((key, self.names())),
            Err(error) => drop(self.scope.state.lock().unwrap().failure.get_or_insert(error)),
        }
        None
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.names().into_iter().map(Value::from).collect())
    }
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}
