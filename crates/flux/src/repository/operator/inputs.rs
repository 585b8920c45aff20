//! The sets of inputs that a ResourceSet's templates run with: its own, and its providers'.
//!
//! Only a `Static` provider's inputs are in the repository. The others ask a service, so theirs are
//! unknown unless the user gives them.

use std::collections::{BTreeMap, BTreeSet};

use unitsmith_model::{Code, Error, Finding, Object, Result};
use unitsmith_yaml::Node;

use crate::repository::cluster::PROVIDER;
use crate::repository::reconciler::Reconciler;
use crate::repository::scope::{Diagnostics, Scope, absent};
use crate::spec::{Name, OPERATOR_GROUP, is_set, text};

/// The operator refuses more.
const MAX_PERMUTATIONS: usize = 10_000;

#[derive(Default)]
pub(super) struct Inputs {
    pub(super) sets: Vec<Node>,
    /// The variables that stand in them for what only the cluster has.
    pub(super) placeholders: BTreeSet<String>,
}

/// Those that are known. `notes` gets the providers whose inputs are not.
pub(super) fn of(scope: &Scope, set: &Reconciler, notes: &mut Diagnostics) -> Result<Inputs> {
    let mut inputs = Inputs::default();
    let mut lists = vec![(set.name.clone(), set.spec.items_at(&["inputs"]).to_vec())];
    for (name, provider) in providers(scope, set)? {
        match (exported(scope, &name, provider.as_ref().ok(), &mut inputs.placeholders), provider) {
            (Some(list), _) => lists.push((name, list)),
            (None, provider) => {
                notes.findings.push(match provider {
                    Ok(provider) => live(scope, &name, &provider),
                    Err(entry) => absent(scope, &name, &entry, "what it gives is unknown"),
                });
                notes.missing_values.push(format!("{PROVIDER}/{}", name.name));
            }
        }
    }
    for (name, list) in &mut lists {
        let provider = Node::map([
            ("apiVersion", format!("{OPERATOR_GROUP}/v1").into()),
            ("kind", name.kind.as_str().into()),
            ("name", name.name.as_str().into()),
            ("namespace", name.namespace.as_str().into()),
        ]);
        for input in list {
            if !input.is_map() {
                return Err(Error::input("an input must be a map").at(input.pos()));
            }
            input.set("provider", provider.clone());
        }
    }
    inputs.sets = match text(&set.spec, &["inputStrategy", "name"]) {
        "" | "Flatten" => lists.into_iter().flat_map(|(_, list)| list).collect(),
        // Each permutation has a part from every provider.
        "Permute" if !notes.missing_values.is_empty() => Vec::new(),
        "Permute" => {
            let keeps_empty = is_set(&set.spec, &["inputStrategy", "includeEmptyProviders"]);
            lists.retain(|(_, list)| keeps_empty || !list.is_empty());
            permutations(&lists).map_err(|error| error.at(set.pos(&["inputStrategy"])))?
        }
        other => {
            let error = Error::input(format!("there is no input strategy `{other}`"));
            return Err(error
                .suggest(other, ["Flatten", "Permute"])
                .at(set.pos(&["inputStrategy"])));
        }
    };
    Ok(inputs)
}

/// By name, as the operator orders them. One that is missing has the entry that names it.
fn providers(scope: &Scope, set: &Reconciler) -> Result<BTreeMap<Name, Result<Object, Node>>> {
    let (mut found, namespace) = (BTreeMap::new(), &set.name.namespace);
    for entry in set.spec.items_at(&["inputsFrom"]) {
        if !text(entry, &["name"]).is_empty() {
            let name = Name::referred(entry, PROVIDER, namespace);
            let provider = scope.cluster.get(&name).ok_or_else(|| entry.clone());
            found.insert(name, provider);
        } else if let Some(selector) = entry.get("selector") {
            let selected = scope.cluster.providers(namespace).into_iter();
            let selected = selected.filter(|provider| selects(selector, provider));
            found.extend(selected.map(|provider| (Name::of(&provider, namespace), Ok(provider))));
        } else {
            let error = Error::input("an entry of `inputsFrom` needs `name` or `selector`");
            return Err(error.at(entry.pos()));
        }
    }
    Ok(found)
}

fn selects(selector: &Node, object: &Object) -> bool {
    let mut labels = selector.get("matchLabels").into_iter().flat_map(Node::entries);
    let holds = |expression: &Node| {
        let label = object.label(text(expression, &["key"]));
        let is_listed = expression.items_at(&["values"]).iter().any(|value| value.text() == label);
        match text(expression, &["operator"]) {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => label.is_some(),
            _ => label.is_none(),
        }
    };
    labels.all(|(key, value)| object.label(key) == value.text())
        && selector.items_at(&["matchExpressions"]).iter().all(holds)
}

/// The provider's inputs, each over its `defaultValues`.
fn exported(
    scope: &Scope,
    name: &Name,
    provider: Option<&Object>,
    placeholders: &mut BTreeSet<String>,
) -> Option<Vec<Node>> {
    let options = scope.options;
    let spec = |key| provider?.node().at(&["spec", key]);
    let over_defaults = |input: &Node| {
        let defaults = spec("defaultValues").filter(|values| values.is_map());
        let mut all = defaults.cloned().unwrap_or_else(Node::empty_map);
        input.entries().for_each(|(key, value)| all.set(key, value.clone()));
        all
    };
    let copy = options.assumed.iter().find(|copy| Name::of(copy, &name.namespace) == *name);
    let running = copy.and_then(|copy| copy.node().at(&["status", "exportedInputs"]));
    let given = [format!("{}/{}", name.namespace, name.name), name.name.clone()];
    let given = given.iter().find_map(|key| options.inputs.get(key));
    let known = given.map(Vec::as_slice).or(running.map(Node::items));
    if spec("type").and_then(Node::as_str) != Some("Static") {
        return Some(known?.iter().map(over_defaults).collect());
    }
    // Its `id` is a checksum of its UID, which the API server makes up.
    let id = known.and_then(|inputs| inputs.first()?.get("id")).cloned().unwrap_or_else(|| {
        let variable = format!("ID_OF_{}", key_for(&name.name).to_uppercase());
        let placeholder = format!("${{{variable}}}");
        placeholders.insert(variable);
        placeholder.into()
    });
    Some(vec![over_defaults(&Node::map([("id", id)]))])
}

fn live(scope: &Scope, name: &Name, provider: &Object) -> Finding {
    let service = text(provider.node(), &["spec", "type"]);
    let message = format!(
        "{name} asks a live service (`{service}`), so the objects made from its inputs are unknown"
    );
    let finding = Finding::note(Code::UnknownValue, message).about(name).at(provider.pos());
    finding.hint(format!(
        "give a list of its inputs with {} {}=FILE",
        scope.options.names.inputs, name.name
    ))
}

/// Every choice of one input from each list, under the lists' names. The last list varies fastest.
fn permutations(lists: &[(Name, Vec<Node>)]) -> Result<Vec<Node>> {
    let mut choices = vec![(Node::empty_map(), Vec::new())];
    for (name, list) in lists {
        if choices.len() * list.len() > MAX_PERMUTATIONS {
            return Err(Error::input(format!(
                "there are more than {MAX_PERMUTATIONS} permutations"
            )));
        }
        let key = key_for(&name.name);
        let extended = |(chosen, path): &(Node, Vec<String>), (index, input): (usize, &Node)| {
            let mut chosen = chosen.clone();
            chosen.set(&key, input.clone());
            (chosen, [&path[..], &[format!("{key}={index}")]].concat())
        };
        let pairs = choices
            .iter()
            .flat_map(|choice| list.iter().enumerate().map(move |next| (choice, next)));
        choices = pairs.map(|(choice, next)| extended(choice, next)).collect();
    }
    let named = |(mut chosen, path): (Node, Vec<String>)| {
        chosen.set("id", adler2::adler32_slice(path.join("/").as_bytes()).to_string());
        chosen
    };
    Ok(choices.into_iter().filter(|_| !lists.is_empty()).map(named).collect())
}

/// An object's name, in letters that a template can write after a dot.
fn key_for(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_lowercase()
}
