//! The templates of the Flux Operator's ResourceSets.
//!
//! They are Go templates like a chart's, so the same interpreter runs them. They differ in their
//! delimiters, `<<` and `>>`, in their functions, and in that a key which is missing is an error.

use std::sync::Arc;

use unitsmith_yaml::{Node, Origin, Pos};

use crate::error::Result;
use crate::funcs::{Env, Patterns};
use crate::go::yaml_parse::convert;
use crate::render::Options;
use crate::template::{Dialect, File, Interpreter, Snippets, Template, parse_as};
use crate::value::Value;

/// One of a ResourceSet's `resources`, or its `resourcesTemplate`, parsed once for all its inputs.
///
/// ```
/// use unitsmith_helm::ResourceTemplate;
/// use unitsmith_yaml::{Node, Origin};
///
/// let template = ResourceTemplate::parse("name: << inputs.team | slugify >>", &Origin::local("set"))?;
/// assert_eq!(template.render(&Node::map([("team", "R&D Europe".into())]))?, "name: randd-europe");
/// # Ok::<(), unitsmith_helm::Error>(())
/// ```
pub struct ResourceTemplate {
    template: Template,
    origin: Arc<Origin>,
    patterns: Patterns,
}

impl ResourceTemplate {
    /// An error is placed in `origin`, at its line of `text`.
    pub fn parse(text: &str, origin: &Arc<Origin>) -> Result<Self> {
        let template = parse_as(Dialect::ResourceSet, text.into())
            .map_err(|(why, line)| why.at(Pos::new(origin, line, 0)))?;
        Ok(Self { template, origin: origin.clone(), patterns: Patterns::default() })
    }

    /// Its text for one set of `inputs`.
    pub fn render(&self, inputs: &Node) -> Result<String> {
        // The operator reads JSON as Kubernetes does, so a whole number is no float.
        let whole = |node: &Node, value| node.as_i64().map_or(value, Value::int);
        let mut env = Env::new(Options::default().local_time()?, &self.patterns, None);
        env.inputs = Some(convert(inputs, &whole)?);
        let files = [File { name: "resourceset", origin: &self.origin, template: &self.template }];
        let snippets = Snippets::default();
        let printed = Interpreter::new(&env, &files, &snippets).render_plain(0)?;
        Ok(printed.str().into_owned())
    }
}

#[cfg(test)]
mod tests {
    use unitsmith_yaml::{Origin, parse};

    use super::ResourceTemplate;

    fn render(text: &str) -> Result<String, String> {
        let origin = Origin::local("set");
        let inputs =
            parse(b"{count: 12000000, list: [a], map: {k: v}}".as_slice(), &origin).unwrap();
        let template = ResourceTemplate::parse(text, &origin);
        template
            .and_then(|template| template.render(&inputs[0]))
            .map_err(|why| why.message().into())
    }

    #[test]
    fn it_prints_what_the_operator_does() {
        let long = format!("<< slugify \"{}\" >>", "word ".repeat(20));
        let cases = [
            ("{{ .x }} << inputs.count >>", "{{ .x }} 12000000"),
            ("a <<- range inputs.list ->> << . >> <<- end >>", "aa"),
            ("<< inputs.map | toYaml >>", "k: v\n"),
            ("<< index inputs \"absent\" >>", "<no value>"),
            ("<< get inputs \"absent\" | default 1 >><</* no */>>", "1"),
            ("<< slugify \">=1.0.0-rc.0 Café\" >>", "1-0-0-rc-0-cafe"),
            (&long, &["word"; 12].join("-")),
        ];
        for (text, printed) in cases {
            assert_eq!(render(text).as_deref(), Ok(printed), "{text}");
        }
    }

    #[test]
    fn it_fails_where_the_operator_does() {
        for (text, why) in [
            ("<< inputs.absent | default 1 >>", "no key `absent`"),
            ("<< inputs.map.other >>", "no key `other`"),
            ("<< randAlpha 3 >>", "`randAlpha` is not defined"),
            ("<< inputs.count", "not closed with `>>`"),
        ] {
            assert!(render(text).is_err_and(|message| message.contains(why)), "{text}");
        }
    }
}
