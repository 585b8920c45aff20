//! Reviews and findings in every output format: text, Markdown, HTML, JSON, SARIF and GitLab's.
//!
//! This is also the only place that masks secrets. Reviews are [`Masked`] first, and every
//! format is written from that copy, so no format can forget to.
//!
//! ```
//! use unitsmith_model::{Code, Finding};
//!
//! let mut finding = Finding::error(Code::BuildFailed, "the chart refuses plum-otter-4471");
//! finding.secrets = ["plum-otter-4471".to_string()].into_iter().collect();
//! let text = unitsmith_report::Terminal::plain().findings(&[finding]);
//! assert!(text.starts_with("error: the chart refuses (hidden)"));
//! ```

mod blame;
mod excerpt;
mod html;
mod inventory;
mod machine;
mod markdown;
mod mask;
mod part;
mod phrases;
mod report;
mod section;
mod shared;
mod shown;
mod terminal;
mod terminal_changes;
mod terminal_report;
mod versions;
mod waiver;

pub use blame::{blame_json, blame_text};
pub use inventory::inventory;
pub use machine::findings_json;
pub use markdown::{MARKDOWN_LIMIT, inline as markdown_text};
pub use mask::Mask;
pub use part::Part;
pub use report::Report;
pub use shown::Masked;
pub use terminal::{Detail, Terminal};
pub use versions::VersionTable;
