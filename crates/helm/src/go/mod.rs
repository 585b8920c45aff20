//! The behaviour of Go's libraries that shows in a chart's output: how values are printed, parsed
//! and encoded. Nothing here knows of templates or charts.

pub(crate) mod duration;
pub(crate) mod format;
pub(crate) mod glob;
pub(crate) mod json;
pub(crate) mod json_parse;
pub(crate) mod layout;
pub(crate) mod number;
pub(crate) mod path;
pub(crate) mod pattern;
pub(crate) mod printf;
pub(crate) mod quote;
pub(crate) mod runes;
pub(crate) mod time_parse;
pub(crate) mod toml;
pub(crate) mod yaml;
mod yaml_labels;
pub(crate) mod yaml_parse;
pub(crate) mod yaml_pretty;
