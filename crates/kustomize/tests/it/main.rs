//! The engine beside the real kustomize, and what it reports beyond it.

mod conformance;
mod differential;
mod odd;
mod oracle;
mod random;
