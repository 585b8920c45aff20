//! What Flux and Helm do to each object: against the real tools, across the kinds of side, and in
//! the findings that follow.

mod findings;
mod flux_oracle;
mod flux_schema;
mod helm_oracle;
mod pairs;
mod three_ways;
