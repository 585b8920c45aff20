//! `replacements`: copies one field of one object into fields of others.

mod embedded;
mod fields;

use unitsmith_model::{Code, Error, Finding, Result};
use unitsmith_yaml::{Node, Pos};

use super::{BoxedTransformer, Transformer};
use crate::budget::Budget;
use crate::config::{Fields, Strictness, Text};
use crate::documents::first_document;
use crate::run::Run;
use crate::scope::Scope;
use crate::select::{Names, Selector};
use crate::set::ResourceSet;
use crate::{edit, path};

const DEFAULT_FIELD: &str = "metadata.name";

/// The entries as they are written: each is a replacement, or the path of a file of them.
pub(crate) struct Replacements(Vec<(Option<Text>, Replacement)>);

#[derive(Clone)]
struct Replacement {
    pos: Pos,
    source: Option<Source>,
    value: Option<Text>,
    targets: Option<Vec<Target>>,
}

#[derive(Clone)]
struct Source {
    names: Names,
    field: Text,
    options: Options,
}

#[derive(Clone)]
struct Target {
    pos: Pos,
    select: Option<Selector>,
    reject: Vec<Selector>,
    fields: Vec<Text>,
    options: Options,
}

#[derive(Clone, Default)]
struct Options {
    delimiter: Option<Text>,
    index: i64,
    create: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Written,
    /// kustomize changed a copy, and said nothing.
    Lost,
}

impl Options {
    fn read(f: &mut Fields) -> Result<Self> {
        let options = f.nested("options", |f| {
            f.text("encoding")?;
            Ok(Self {
                delimiter: f.text("delimiter")?,
                index: f.integer("index")?,
                create: f.flag("create")?,
            })
        })?;
        Ok(options.unwrap_or_default())
    }
}

impl Replacements {
    pub(crate) fn read(f: &mut Fields) -> Result<Self> {
        f.list("replacements", |f| Ok((f.text("path")?, f.embedded(Replacement::read)?))).map(Self)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn load(&self, run: &Run, scope: &Scope) -> Result<BoxedTransformer> {
        let mut all = Vec::new();
        for (path, inline) in &self.0 {
            let Some(path) = path else {
                all.push(inline.clone());
                continue;
            };
            if inline.source.is_some() || inline.targets.as_ref().is_some_and(|all| !all.is_empty())
            {
                return Err(
                    Error::input("a replacement takes either `path` or its fields").at(&path.pos)
                );
            }
            let file = first_document(run, &scope.folder.read(run, path)?)?;
            for node in if file.is_seq() { file.items() } else { std::slice::from_ref(&file) } {
                all.push(Fields::read(node, Strictness::Plugin, Replacement::read)?);
            }
        }
        Ok(Box::new(all))
    }
}

impl Transformer for Vec<Replacement> {
    fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()> {
        self.iter().try_for_each(|replacement| {
            replacement.apply(run, set).map_err(|error| error.at(&replacement.pos))
        })
    }
}

impl Replacement {
    fn read(f: &mut Fields) -> Result<Self> {
        let source = f.nested("source", |f| {
            let field = f.text("fieldPath")?.unwrap_or_else(|| Text::new(DEFAULT_FIELD, f.pos()));
            Ok(Source { names: Names::read(f)?, field, options: Options::read(f)? })
        })?;
        let targets = f.list("targets", |f| {
            let mut fields = f.texts("fieldPaths")?;
            if fields.is_empty() {
                fields.push(Text::new(DEFAULT_FIELD, f.pos()));
            }
            let (select, reject) =
                (f.nested("select", Selector::read)?, f.list("reject", Selector::read)?);
            Ok(Target { pos: f.pos().clone(), select, reject, fields, options: Options::read(f)? })
        })?;
        // kustomize drops an empty list when it hands a kustomization's entry to its plugin.
        let is_given = f.node("targets").is_some() && !f.is_kustomization();
        let targets = Some(targets).filter(|all| is_given || !all.is_empty());
        Ok(Self { pos: f.pos().clone(), source, value: f.text_or_empty("sourceValue")?, targets })
    }

    fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()> {
        let targets = self
            .targets
            .as_ref()
            .ok_or_else(|| Error::input("the replacement has no `targets`"))?;
        let mut value = match (&self.source, &self.value) {
            (Some(source), None) => {
                source.value(run, set).map_err(|error| error.at(&source.field.pos))?
            }
            (None, Some(text)) => edit::untyped(text, &text.pos),
            _ => return Err(Error::input("a replacement takes either `source` or `sourceValue`")),
        };
        let credit = self.pos.through("replacements");
        value.relocate(&mut |_| credit.clone());
        targets.iter().try_for_each(|target| target.apply(run, set, &value))
    }
}

/// A path that can reach the annotations as a whole, or kustomize's own among them.
fn sees_ledger(parts: &[String]) -> bool {
    match parts {
        [metadata] => metadata == "metadata",
        [metadata, field, rest @ ..] => {
            metadata == "metadata"
                && field == "annotations"
                && rest.first().is_none_or(|key| key.starts_with("internal."))
        }
        [] => true,
    }
}

impl Source {
    fn value(&self, run: &Run, set: &ResourceSet) -> Result<Node> {
        let resource = match self.names.find_exact(set, &run.schema)[..] {
            [slot] => &set[slot],
            [] => {
                let error = Error::input(format!(
                    "the replacement's source matches nothing: {}",
                    self.names
                ));
                let near = crate::select::near_miss(set, &self.names.gvk.kind, &self.names.name);
                return Err(
                    error.hint(near.unwrap_or_else(|| "correct it, or remove the entry".into()))
                );
            }
            [first, second, ..] => {
                let (first, second) = (&set[first].id, &set[second].id);
                return Err(Error::input(format!(
                    "the replacement's source matches both {first} and {second}"
                )));
            }
        };
        let (parts, mut object) = (path::split(&self.field), resource.node.clone());
        if sees_ledger(&parts) {
            resource.ledger.write_to(&mut object);
        }
        let found = path::lookup(&object, &parts)?.filter(|value| !edit::is_void(value));
        let value = found
            .ok_or_else(|| Error::input(format!("{} has no `{}`", resource.id, self.field)))?;
        let Some(delimiter) = &self.options.delimiter else { return Ok(value.clone()) };
        let scalar = value.scalar().ok_or_else(needs_scalar)?;
        let piece = usize::try_from(self.options.index)
            .ok()
            .and_then(|at| scalar.text().split(&**delimiter).nth(at));
        let piece = piece.ok_or_else(|| {
            Error::input(format!("the value has no piece {}", self.options.index))
        })?;
        Ok(scalar.with_text(piece).into())
    }
}

fn needs_scalar() -> Error {
    Error::input("`delimiter` works only on a single value")
}

impl Target {
    fn apply(&self, run: &Run, set: &mut ResourceSet, value: &Node) -> Result<()> {
        let select = self.select.as_ref();
        let select =
            select.ok_or_else(|| Error::input("the target has no `select`").at(&self.pos))?;
        let matcher = select.compile()?;
        matcher.refuse_malformed(|| !set.is_empty())?;
        let slots = matcher.selects(set)?;
        select.report(run, set, !slots.is_empty(), "the replacement's `select`");
        let rejects = self.reject.iter().map(Selector::compile).collect::<Result<Vec<_>>>()?;
        for reject in &rejects {
            reject.refuse_malformed(|| {
                set.iter().any(|(_, resource)| matcher.has_metadata(resource).unwrap_or(false))
            })?;
        }
        'objects: for slot in slots {
            for reject in &rejects {
                if reject.rejects(&set[slot])? {
                    continue 'objects;
                }
            }
            for field in &self.fields {
                let parts = path::split(field);
                let write = |object: &mut Node, budget: &mut Budget| {
                    let written = self.write(object, &parts, value, budget);
                    written
                        .map_err(|error| error.context(format_args!("in `{field}`")).at(&field.pos))
                };
                let outcome = set.edit(slot, &run.schema, |resource| {
                    let outcome = match sees_ledger(&parts) {
                        true => resource.with_ledger_in_view(write),
                        false => write(&mut resource.node, &mut resource.budget),
                    };
                    resource.links.spread(&mut resource.node, None);
                    outcome
                })?;
                if outcome == Outcome::Lost {
                    let id = &set[slot].id;
                    let message = format!(
                        "the value does not fit the type of `{field}` in {id}, which stays as it is"
                    );
                    let finding = Finding::warning(Code::PatchEntryDropped, message);
                    let hint = "give the field a placeholder of the right type in the JSON text";
                    run.report(finding.on(&id.object_id()).at(&field.pos).hint(hint));
                }
            }
        }
        Ok(())
    }

    fn write(
        &self,
        object: &mut Node,
        parts: &[String],
        value: &Node,
        budget: &mut Budget,
    ) -> Result<Outcome> {
        budget.spend(value, parts.len())?;
        let blank = self.options.create.then(|| fields::blank_like(value));
        if let Some(outcome) = embedded::write(object, parts, value, blank.as_ref()) {
            return Ok(outcome);
        }
        let mut set = |field: &mut Node| {
            let Some(delimiter) = &self.options.delimiter else {
                assign(field, value);
                return Ok(());
            };
            let mut pieces: Vec<_> =
                field.text().ok_or_else(needs_scalar)?.split(&**delimiter).collect();
            let piece = value.text().unwrap_or_default();
            match usize::try_from(self.options.index) {
                Err(_) => pieces.insert(0, piece),
                Ok(at) if at < pieces.len() => pieces[at] = piece,
                Ok(_) => pieces.push(piece),
            }
            let joined = edit::string(&pieces.join(delimiter), value.pos());
            assign(field, &joined);
            Ok(())
        };
        match fields::visit(object, parts, blank.as_ref(), &mut set)? {
            0 => Err(Error::input("there is no such field")
                .hint("correct the path, or set `options.create`")),
            _ => Ok(Outcome::Written),
        }
    }
}

/// A scalar takes the text and keeps its own type. A map or a list is replaced whole.
fn assign(field: &mut Node, value: &Node) {
    *field = match field.scalar() {
        Some(old) => {
            Node::from(old.with_text(value.text().unwrap_or_default())).placed(value.pos())
        }
        None => value.clone(),
    };
}
