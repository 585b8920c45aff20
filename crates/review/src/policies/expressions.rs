//! The CEL of one ValidatingAdmissionPolicy, compiled once and evaluated for each request.
//!
//! An expression that cannot be compiled or evaluated here mostly refuses nothing, since the API server
//! has more to go on: the user, the authorizer, and the defaults that it fills in.

use std::collections::HashMap;

use kube_cel::KubeCelExt;
use kube_cel::cel::{Context, ExecutionError, Program, Value};
use unitsmith_yaml::Node;

use crate::kube::{among, text};

/// As for a CRD's rules: the API server's budget of cost keeps real ones far below.
const LONGEST: usize = 10_000;

/// Fields that the API server fills in before a policy sees the object.
const DEFAULTED: &str = "replicas strategy updateStrategy revisionHistoryLimit progressDeadlineSeconds \
    imagePullPolicy restartPolicy dnsPolicy schedulerName securityContext terminationGracePeriodSeconds \
    resources protocol type targetPort clusterIP sessionAffinity externalTrafficPolicy backoffLimit \
    concurrencyPolicy suspend storageClassName volumeMode policyTypes status managedFields uid name namespace generateName creationTimestamp generation ownerReferences";

pub(super) struct Inputs<'a> {
    pub(super) object: &'a Node,
    pub(super) old_object: &'a Node,
    pub(super) params: &'a Node,
    pub(super) namespace: Option<&'a Node>,
    pub(super) request: &'a serde_json::Value,
}

pub(super) struct Refusal {
    pub(super) message: String,
    /// No default of the API server can change the answer.
    pub(super) is_sure: bool,
}

/// An entry of a policy's list, with its `expression` if that compiles.
type Compiled<'a> = (&'a Node, Option<Program>);

pub(super) struct Expressions<'a> {
    variables: Vec<Compiled<'a>>,
    conditions: Vec<Compiled<'a>>,
    validations: Vec<Compiled<'a>>,
    fails_closed: bool,
}

impl<'a> Expressions<'a> {
    pub(super) fn new(spec: &'a Node) -> Self {
        let [variables, conditions, validations] = ["variables", "matchConditions", "validations"]
            .map(|list| {
                spec.items_at(&[list])
                    .iter()
                    .map(|entry| (entry, compile(text(entry, "expression"))))
                    .collect()
            });
        Self {
            variables,
            conditions,
            validations,
            fails_closed: text(spec, "failurePolicy") != "Ignore",
        }
    }

    /// Why the first validation that is false refuses the request.
    pub(super) fn refusal(&self, inputs: &Inputs) -> Option<Refusal> {
        let mut context = Context::default().with_all();
        let given = [
            ("object", inputs.object),
            ("oldObject", inputs.old_object),
            ("params", inputs.params),
        ];
        for (name, node) in
            given.into_iter().chain(inputs.namespace.map(|node| ("namespaceObject", node)))
        {
            context.add_variable_from_value(name, value(node));
        }
        context.add_variable("request", inputs.request).ok()?;
        let mut variables = HashMap::<String, Value>::new();
        for (variable, program) in &self.variables {
            let value = program.as_ref().and_then(|program| program.execute(&context).ok());
            variables.extend(value.map(|value| (text(variable, "name").into(), value)));
            context.add_variable_from_value("variables", variables.clone());
        }
        let gives = |(_, program): &Compiled, wanted: bool| {
            program
                .as_ref()
                .is_some_and(|program| program.execute(&context) == Ok(Value::Bool(wanted)))
        };
        if !self.conditions.iter().all(|condition| gives(condition, true)) {
            return None;
        }
        let Some((broken, _)) = self.validations.iter().find(|validation| gives(validation, false))
        else {
            return self.failure(&context);
        };
        let read =
            self.variables.iter().chain(&self.conditions).map(|(entry, _)| *entry).chain([*broken]);
        let mut words = read.flat_map(|entry| {
            text(entry, "expression").split(|letter: char| !letter.is_alphanumeric())
        });
        let is_sure = !words.any(|word| among(DEFAULTED, word) && !has_key(inputs.object, word));
        let made = compile(text(broken, "messageExpression"))
            .and_then(|program| program.execute(&context).ok());
        let message = match (made, text(broken, "message")) {
            (Some(Value::String(made)), _) => made.to_string(),
            (_, "") => format!(
                "`{}` is false",
                Vec::from_iter(text(broken, "expression").split_whitespace()).join(" ")
            ),
            (_, message) => message.into(),
        };
        Some(Refusal { message, is_sure })
    }

    /// Unless a policy ignores its failures, to read a key that the object lacks refuses the request too.
    fn failure(&self, context: &Context) -> Option<Refusal> {
        let is_variable =
            |key: &str| self.variables.iter().any(|(variable, _)| text(variable, "name") == key);
        let lacked = |(entry, program): &Compiled| match program.as_ref()?.execute(context) {
            Err(ExecutionError::NoSuchKey(key))
                if !among(DEFAULTED, &key)
                    && !is_variable(&key)
                    && !text(entry, "expression").contains("request.") =>
            {
                Some(key)
            }
            _ => None,
        };
        let key = self.validations.iter().filter(|_| self.fails_closed).find_map(lacked)?;
        Some(Refusal { message: format!("it reads `{key}`, which is not there"), is_sure: false })
    }
}

fn compile(expression: &str) -> Option<Program> {
    (1..=LONGEST).contains(&expression.len()).then(|| Program::compile(expression).ok())?
}

/// A tree as CEL sees an object: without its nulls, and with whole numbers signed.
fn value(node: &Node) -> Value {
    if node.is_map() {
        let fields = node.entries().filter(|(_, field)| !field.is_null());
        HashMap::<String, Value>::from_iter(fields.map(|(key, field)| (key.into(), value(field))))
            .into()
    } else if node.is_seq() {
        Vec::from_iter(node.items().iter().map(value)).into()
    } else {
        let text = node.as_str().map(|text| text.to_string().into());
        let number = || node.as_i64().map(Value::Int).or(node.as_f64().map(Value::Float));
        text.or(node.as_bool().map(Value::Bool)).or_else(number).unwrap_or(Value::Null)
    }
}

fn has_key(node: &Node, wanted: &str) -> bool {
    node.entries().any(|(key, inner)| key == wanted || has_key(inner, wanted))
        || node.items().iter().any(|item| has_key(item, wanted))
}
