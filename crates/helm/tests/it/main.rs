//! The engine through its public interface, with the real helm as the oracle wherever it can be.

mod corpus;
mod differential;
mod generate;
mod limits;
mod support;
mod tracing;
mod unused;
mod values;
