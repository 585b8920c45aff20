//! Kustomization files and plugin configurations.

mod fields;
mod kustomization;

pub(crate) use fields::{Fields, Strictness, Text, first_document, fits_json};
pub(crate) use kustomization::Kustomization;
