//! Name references: fields that name an object follow it to its final name.

use rustc_hash::FxHashMap;
use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Style, Tag};

use super::referents::{ReferenceQuery, Referents, Scope};
use crate::edit::{self, text_at};
use crate::id::Gvk;
use crate::ledger::Ledger;
use crate::resource::Resource;
use crate::run::Run;
use crate::set::ResourceSet;
use crate::specs::{Blank, FieldSpec, Tables};

pub(super) fn follow(run: &Run, tables: &Tables, set: &mut ResourceSet) -> Result<()> {
    let mut referents = Referents::new(set);
    let mut by_kind: FxHashMap<Gvk, Vec<(&Gvk, &FieldSpec)>> = FxHashMap::default();
    for slot in set.iter().map(|(slot, _)| slot).collect::<Vec<_>>() {
        let first = Gvk { kind: set[slot].original().kind.into(), ..set[slot].id.gvk.clone() };
        let fields = by_kind.entry(first).or_insert_with_key(|first| {
            let all = tables.references().iter();
            let all =
                all.flat_map(|entry| entry.referrers.iter().map(|spec| (&entry.target, spec)));
            all.filter(|(_, spec)| spec.gvk.selects(first)).collect()
        });
        if fields.is_empty() {
            continue;
        }
        set.edit(slot, &run.schema, |resource| {
            let scope = scope(resource)?;
            for (target, spec) in fields.iter() {
                let role =
                    spec.path.ends_with("roleRef/name").then(|| role(&resource.node)).flatten();
                let (referents, ledger) = (&mut referents, &resource.ledger);
                let mut field = Field { referents, ledger, scope: &scope, target, role };
                spec.walk(&mut resource.node, Blank::Nothing, &mut |node| field.follow(node))?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn scope(referrer: &Resource) -> Result<Scope> {
    if referrer.id.cluster_scoped {
        return Ok(Scope::Cluster);
    }
    let mut of_subjects = Vec::new();
    let subjects = referrer.node.items_at(&["subjects"]).iter();
    for subject in subjects.filter(|_| referrer.id.gvk.kind == "RoleBinding") {
        if !subject.is_map() {
            return Err(Error::input("a subject must be a map").at(subject.pos()));
        }
        let is_account = text_at(subject, &["kind"]) == "ServiceAccount";
        if let Some(namespace) = subject.get("namespace").filter(|_| is_account) {
            let is_date = namespace.scalar().is_some_and(|scalar| {
                scalar.tag() == Tag::Timestamp && scalar.style() == Style::Plain
            });
            let text = namespace.as_str().filter(|_| !is_date).ok_or_else(|| {
                Error::input("the subject's `namespace` must be text").at(namespace.pos()).hint(
                    "name the namespace, in quotes if it looks like a number, or remove the key",
                )
            })?;
            of_subjects.push(text);
        }
    }
    Ok(Scope::Namespace {
        own: referrer.id.effective_namespace().into(),
        of_subjects: of_subjects.into_iter().map(Into::into).collect(),
    })
}

fn role(binding: &Node) -> Option<Gvk> {
    let part = |key| Some(binding.at(&["roleRef", key])?.text()?.into());
    Some(Gvk { group: part("apiGroup")?, kind: part("kind")?, ..Gvk::default() })
}

struct Field<'a> {
    referents: &'a mut Referents,
    ledger: &'a Ledger,
    scope: &'a Scope,
    target: &'a Gvk,
    role: Option<Gvk>,
}

impl Field<'_> {
    /// The field holds a name, a map with `name`, or a list of either.
    fn follow(&mut self, field: &mut Node) -> Result<()> {
        if field.is_seq() {
            return field.items_mut().iter_mut().try_for_each(|item| match item.is_seq() {
                true => Err(Error::input("expected a name, found a list").at(item.pos())),
                false => self.follow(item),
            });
        }
        let name = if field.is_map() { field.get("name") } else { Some(&*field) };
        let name =
            name.ok_or_else(|| Error::input("the reference has no `name`").at(field.pos()))?;
        let Some(old) = name.text().filter(|old| !name.is_null() && self.referents.knows(old))
        else {
            return Ok(());
        };
        let question = ReferenceQuery {
            name: old.into(),
            target: self.target.clone(),
            role: self.role.clone(),
            namespace: field
                .get("namespace")
                .map(|stated| stated.text().unwrap_or_default().into()),
            scope: self.scope.clone(),
        };
        let answer = self.referents.answer(question, self.ledger, field.is_map());
        let Some(id) = answer.map_err(|error| error.at(name.pos()))?.map(|referent| &referent.id)
        else {
            return Ok(());
        };
        let credit = name.pos().through("name reference");
        if id.name != old {
            let name = if field.is_map() { field.entry("name") } else { &mut *field };
            edit::overwrite(name, edit::untyped(&id.name, &credit))?;
        }
        if field.is_map()
            && !id.namespace.is_empty()
            && text_at(field, &["namespace"]) != id.namespace
        {
            edit::put(field, "namespace", edit::untyped(&id.namespace, &credit))?;
        }
        Ok(())
    }
}
