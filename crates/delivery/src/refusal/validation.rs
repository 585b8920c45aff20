//! A CRD's CEL rules that judge one object by itself.
//!
//! These are the `x-kubernetes-validations` that need no `oldSelf`. The review's schema validation
//! calls them; they are here because they share their defaulting with the transition rules.

use kube_cel::{CompiledSchema, ErrorKind, Validator, compile_schema};
use serde_json::json;
use unitsmith_model::kube::text;
use unitsmith_yaml::Node;

use super::transition::{LONGEST_RULE, RULES, with_defaults};

/// The rules of one version of a CRD, compiled once for all its objects.
pub struct SchemaRules<'a> {
    schema: &'a Node,
    compiled: CompiledSchema,
}

impl<'a> SchemaRules<'a> {
    /// None if the schema has no rule, or one that is too long to evaluate.
    pub fn new(schema: &'a Node) -> Option<Self> {
        let longest = longest_rule(schema).filter(|length| *length <= LONGEST_RULE);
        longest.map(|_| Self { schema, compiled: compile_schema(&json!(schema)) })
    }

    /// The path and the message of each rule that `object` breaks. A rule that cannot be evaluated
    /// is not broken.
    pub fn broken_by(&self, object: &Node) -> Vec<(String, String)> {
        let object = json!(with_defaults(self.schema, object));
        let errors = Validator::new().validate_compiled(&self.compiled, &object, None).err();
        let errors = errors.into_iter().flat_map(|errors| errors.into_vec());
        let broken = errors.filter(|error| error.kind == ErrorKind::ValidationFailure);
        broken.map(|error| (error.field_path, error.message)).collect()
    }
}

fn longest_rule(schema: &Node) -> Option<usize> {
    let own = schema.items_at(&[RULES]).iter().map(|rule| text(rule, "rule").len());
    own.chain(schema.entries().filter_map(|(_, inner)| longest_rule(inner))).max()
}
