//! `vars`: `$(NAME)` in a few known fields, read from an object as it is at the very end.

use rustc_hash::FxHashMap;
use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Scalar, Style, Tag, Value};

use crate::config::{Fields, Text};
use crate::id::{Gvk, effective_namespace};
use crate::resource::Resource;
use crate::run::Run;
use crate::select::Names;
use crate::set::ResourceSet;
use crate::specs::{Blank, FieldSpec};
use crate::{edit, path};

#[derive(Clone)]
pub(crate) struct Var {
    name: Text,
    object: Option<Names>,
    field: Option<Text>,
}

impl Var {
    pub(crate) fn read(f: &mut Fields) -> Result<Self> {
        let object = f.nested("objref", |f| {
            let mut names = Names::read(f)?;
            if let Some(api_version) = f.text("apiVersion")? {
                let given = Gvk::new(&api_version, &names.gvk.kind);
                let group = if api_version.contains('/') { given.group } else { names.gvk.group };
                names.gvk = Gvk { group, ..given };
            }
            Ok(names)
        })?;
        let field = f.nested("fieldref", |f| f.text("fieldPath"))?.flatten();
        Ok(Self { name: f.word("name")?, object, field })
    }

    /// Marks its object, so that it is found again under any later name.
    pub(crate) fn bind(&self, run: &Run, set: &mut ResourceSet) -> Result<()> {
        let Some(Names { gvk, name, namespace }) = &self.object else { return Ok(()) };
        let found = set.find(Some(name), None, |resource| {
            let id = &resource.id;
            let within = effective_namespace(namespace, id.cluster_scoped);
            (&id.gvk.group, &id.gvk.version) == (&gvk.group, &gvk.version)
                && resource.aliases().any(|was| {
                    was.kind == gvk.kind
                        && was.name == &**name
                        && (namespace.is_empty() || was.namespace == within)
                })
        });
        match found[..] {
            [] => Ok(()),
            [slot] => set.edit(slot, &run.schema, |resource| {
                resource.vars.push((*self.name).into());
                Ok(())
            }),
            _ => Err(self.fault("refers to several objects")),
        }
    }

    fn fault(&self, what: &str) -> Error {
        Error::input(format!("the var `{}` {what}", self.name)).at(&self.name.pos)
    }

    /// `None` for a map or a list, which is not substituted.
    fn value(&self, source: Option<&Resource>) -> Result<Option<Node>> {
        let source = source.ok_or_else(|| self.fault("refers to no object"))?;
        let field = self.field.as_deref().unwrap_or("metadata.name");
        let parts: Vec<_> = path::split(field).iter().flat_map(|part| with_index(part)).collect();
        let found = path::lookup(&source.node, &parts).ok().flatten();
        let found = found
            .ok_or_else(|| self.fault(&format!("needs `{field}`, which {} lacks", source.id)))?;
        let Some(scalar) = found.scalar() else { return Ok(None) };
        let (text, unreadable) =
            (scalar.text(), || self.fault("has a value that is not in its usual spelling"));
        let value = match scalar.tag() {
            Tag::Int => Value::Int(text.parse::<i64>().map_err(|_| unreadable())?.into()).into(),
            Tag::Float => Scalar::new(text, Style::Plain, Tag::Float),
            Tag::Bool => Value::Bool(text.eq_ignore_ascii_case("true")).into(),
            _ => Scalar::string(text),
        };
        Ok(Some(Node::from(value).placed(&self.name.pos.through("vars"))))
    }
}

/// `ports[0]` is `ports` and then `0`.
fn with_index(part: &str) -> Vec<String> {
    let indexed = part.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    match indexed.filter(|(_, index)| index.parse::<usize>().is_ok()) {
        Some((key, index)) => vec![key.into(), index.into()],
        None => vec![part.into()],
    }
}

type Values<'a> = FxHashMap<&'a str, Option<Node>>;

pub(crate) fn expand(
    run: &Run,
    vars: &[Var],
    specs: &[FieldSpec],
    set: &mut ResourceSet,
) -> Result<()> {
    if vars.is_empty() {
        return Ok(());
    }
    let mut sources = FxHashMap::default();
    for (_, resource) in set.iter() {
        resource.vars.iter().for_each(|name| _ = sources.entry(name.as_str()).or_insert(resource));
    }
    let mut values = Values::default();
    for var in vars {
        if values.insert(&var.name, var.value(sources.get(&*var.name).copied())?).is_some() {
            return Err(var.fault("is declared twice; vars are global to a build"));
        }
    }
    let in_field = |field: &mut Node| {
        if field.is_seq() {
            if let Some(other) = field.items().iter().find(|item| !is_string(item)) {
                return Err(Error::input("a list in which vars are expanded takes only strings")
                    .at(other.pos()));
            }
            field.items_mut().iter_mut().for_each(|item| substitute(item, &values));
        }
        field.pairs_mut().iter_mut().for_each(|(_, value)| substitute(value, &values));
        substitute(field, &values);
        Ok(())
    };
    let in_object = |resource: &mut Resource| {
        specs.iter().try_for_each(|spec| spec.apply(resource, Blank::Nothing, &mut { in_field }))
    };
    set.edit_all(&run.schema, in_object).map(drop)
}

fn is_string(node: &Node) -> bool {
    node.scalar().is_some_and(|scalar| matches!(scalar.tag(), Tag::Str | Tag::Untyped))
}

/// A field that is just `$(NAME)` takes the value's type. `$$` becomes `$`.
fn substitute(field: &mut Node, values: &Values) {
    let Some(text) = field.text().filter(|_| is_string(field)) else { return };
    let (mut out, mut rest, mut credit) = (String::new(), text, field.pos());
    while let Some((before, after)) = rest.split_once('$') {
        out.push_str(before);
        let reference = after.strip_prefix('(').and_then(|inner| inner.split_once(')'));
        rest = match reference {
            Some((name, tail)) => {
                match values.get(name).and_then(Option::as_ref) {
                    Some(value) if name.len() + 3 == text.len() => return *field = value.clone(),
                    Some(value) => {
                        out.push_str(&in_text(value));
                        credit = value.pos();
                    }
                    None => out.push_str(&rest[before.len()..rest.len() - tail.len()]),
                }
                tail
            }
            None => {
                out.push('$');
                after.strip_prefix('$').unwrap_or(after)
            }
        };
    }
    out.push_str(rest);
    *field = edit::string(&out, credit);
}

fn in_text(value: &Node) -> String {
    match value.value() {
        Some(Value::Str(_)) | None => value.text().unwrap_or_default().into(),
        Some(other) => Scalar::from(other).text().into(),
    }
}
