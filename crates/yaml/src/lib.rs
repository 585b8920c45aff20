//! A YAML tree with positions, read and written as go-yaml does.
//!
//! [`parse`] accepts what go-yaml v3 accepts, with aliases and merge keys expanded. [`emit`] prints
//! the bytes that `kustomize build` prints. A [`Node`] also converts to and from `serde_json::Value`.
//!
//! ```
//! use unitsmith_yaml::{Origin, emit, parse};
//!
//! let documents = parse(b"b: {on: 0x10}\na: [yes]\n", &Origin::local("demo.yaml"))?;
//! assert_eq!(documents[0].get("a").unwrap().pos().to_string(), "demo.yaml:2");
//! assert_eq!(emit(&documents[0])?, "a:\n- \"yes\"\nb:\n  \"on\": 16\n");
//! # Ok::<(), unitsmith_yaml::Error>(())
//! ```

mod canonical;
mod dialect;
mod emit;
mod error;
mod json;
mod key_order;
mod node;
mod number;
mod parse;
mod pos;
mod quoting;
mod refold;
mod reprint;
mod scalar;
mod timestamp;

pub use emit::{emit, emit_in_order};
pub use error::Error;
pub use node::Node;
pub use parse::{FirstDocument, MAX_BYTES, MAX_DEPTH};
pub use parse::{parse, parse_first, parse_objects, parse_pieces, parse_unexpanded};
pub use pos::{Origin, Pos};
pub use reprint::reprint;
pub use scalar::{Scalar, Style, Tag, Value};
