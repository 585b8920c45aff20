//! Runs a ResourceSet's templates over its inputs, in the operator's order.
//!
//! Each step is expanded by itself: every template once for each set of inputs. An object that
//! comes out twice counts once within a step, and is an error across steps. The results are placed
//! at the lines of their template, so that findings point at a file that the user can edit.

use std::collections::HashSet;

use unitsmith_engines::ResourceTemplate;
use unitsmith_model::{Error, Object, ObjectId, Result};
use unitsmith_yaml::{Node, Origin, Pos, emit, parse};

use super::inputs;
use crate::apply::add_common_metadata;
use crate::post_build::restore_places;
use crate::repository::reconciler::Reconciler;
use crate::repository::scope::{Diagnostics, Scope};
use crate::spec::text;

/// What `blame` calls this step.
const STEP: &str = "ResourceSet";

/// It fails with a note if no input is known, and some may exist.
pub(super) fn objects(
    scope: &Scope,
    set: &Reconciler,
    notes: &mut Diagnostics,
) -> Result<Vec<Object>> {
    let steps = steps(set)?;
    let inputs = inputs::of(scope, set, notes)?;
    if inputs.sets.is_empty() && !set.spec.items_at(&["inputsFrom"]).is_empty() {
        // Providers that give nothing have the operator delete all that it has made.
        let unknown = notes.findings.pop_if(|_| !notes.missing_values.is_empty());
        return unknown.map_or(Ok(Vec::new()), |note| Err(note.into()));
    }
    let (mut all, mut earlier) = (Vec::new(), HashSet::<ObjectId>::new());
    for step in steps {
        let made = of_step(step, &inputs.sets)?;
        if let Some(again) = made.iter().find(|object| earlier.contains(object.id())) {
            let message = format!("{} is in an earlier step too", again.id());
            return Err(Error::input(message).at(again.pos()));
        }
        earlier.extend(made.iter().map(|object| object.id().clone()));
        all.extend(made);
    }
    add_common_metadata(&set.spec, &mut all)?;
    all.iter_mut().for_each(|object| object.mark_unknown(&inputs.placeholders));
    Ok(all)
}

/// Each has `resources` or `resourcesTemplate`. Without `steps`, the spec is the one step.
fn steps(set: &Reconciler) -> Result<&[Node]> {
    let has_templates = |step: &Node| {
        !step.items_at(&["resources"]).is_empty() || !text(step, &["resourcesTemplate"]).is_empty()
    };
    let steps = set.spec.items_at(&["steps"]);
    if steps.is_empty() {
        Ok(std::slice::from_ref(&set.spec))
    } else if has_templates(&set.spec) {
        let error = Error::input("`steps` cannot stand beside `resources` or `resourcesTemplate`");
        Err(error.at(set.pos(&["steps"])))
    } else if let Some(idle) = steps.iter().find(|step| !has_templates(step)) {
        Err(Error::input("a step needs `resources` or `resourcesTemplate`").at(idle.pos()))
    } else {
        Ok(steps)
    }
}

/// Of two objects with one identity, the first counts.
fn of_step(step: &Node, inputs: &[Node]) -> Result<Vec<Object>> {
    let (mut objects, mut seen) = (Vec::new(), HashSet::new());
    let none = [Node::empty_map()];
    let whole = step.get("resourcesTemplate").filter(|written| !text(written, &[]).is_empty());
    for written in step.items_at(&["resources"]).iter().chain(whole) {
        let template = Template::new(written)?;
        // The operator does not look at the annotation of one of `resources` that has no inputs.
        let may_opt_out = !inputs.is_empty() || !written.is_map();
        let opts_out = |object: &Object| {
            may_opt_out && object.annotation("fluxcd.controlplane.io/reconcile") == Some("disabled")
        };
        for input in if inputs.is_empty() { &none } else { inputs } {
            let made = template.objects(input)?.into_iter();
            objects.extend(
                made.filter(|object| !opts_out(object) && seen.insert(object.id().clone())),
            );
        }
    }
    Ok(objects)
}

/// One of `resources`, which is a map, or a `resourcesTemplate`, which is text.
struct Template<'a> {
    written: &'a Node,
    parsed: ResourceTemplate,
}

impl<'a> Template<'a> {
    fn new(written: &'a Node) -> Result<Self> {
        // The operator gets a resource as JSON, so the quotes that the user wrote are gone.
        let source = match written.as_str() {
            Some(source) => source.into(),
            None => emit(&written.canonical()?)?,
        };
        let parsed = ResourceTemplate::parse(&source, &Origin::local(""));
        Ok(Self {
            written,
            parsed: parsed.map_err(|why| failure(written, why.message(), why.pos()))?,
        })
    }

    fn objects(&self, input: &Node) -> Result<Vec<Object>> {
        let printed = self.parsed.render(input);
        let printed = printed.map_err(|why| failure(self.written, why.message(), why.pos()))?;
        // The parser's own words could quote a secret.
        let broken = |_| Error::input("the template prints no valid YAML").at(self.written.pos());
        let documents = parse(printed.as_bytes(), &Origin::local("")).map_err(broken)?;
        let mut objects = Vec::new();
        for document in
            documents.iter().filter(|document| !document.is_null()).map(Node::as_yaml_1_1)
        {
            let is_list = document.get("items").is_some_and(Node::is_seq) && !self.written.is_map();
            let nodes = if is_list {
                document.items_at(&["items"])
            } else {
                std::slice::from_ref(&document)
            };
            for mut node in nodes.iter().cloned() {
                restore_places(&mut node, self.written, STEP);
                let is_named = !text(&node, &["metadata", "name"]).is_empty();
                let object = Object::new(&node).map_err(|error| error.at(self.written.pos()))?;
                // The operator passes over a document of `resourcesTemplate` that has no name.
                objects.extend((is_named || self.written.is_map()).then_some(object));
            }
        }
        Ok(objects)
    }
}

/// `inside` is a place in the template's own text.
fn failure(written: &Node, message: &str, inside: &Pos) -> Error {
    let start = written.pos();
    let is_block = written.as_str().is_some_and(|source| source.contains('\n'));
    let pos = match (start.origin(), start.line().zip(inside.line())) {
        (Some(origin), Some((above, line))) if is_block => Pos::new(origin, above + line, 0),
        _ => start.clone(),
    };
    Error::input(format!("the template fails: {message}")).at(&pos)
}
