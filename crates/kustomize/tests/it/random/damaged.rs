//! A document in every style of YAML, with a few slips in it.

use super::{Files, Rng};

const STYLES: &str = r#"base: &a {x: 1, y: [two, "three", 'fo''ur'], ? k : v}
list:
- plain text
  goes on # comment
- - nested
  - key: value
    other: *a
- "double \t \u00e9
  folded"
-
  <<: *a
  z: !!str 5
? complex
: value
literal: |
  one
    two

folded: >-
  three
  four

  five
empty:
"#;

pub(crate) fn damaged(rng: &mut Rng) -> Files {
    let object = format!("kind: A\nmetadata: {{name: a}}\n{}", rng.mutate(STYLES));
    vec![
        ("top/kustomization.yaml".into(), "resources: [a.yaml]".into()),
        ("top/a.yaml".into(), object),
    ]
}
