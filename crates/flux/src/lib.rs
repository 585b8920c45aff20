//! All that unitsmith knows of Flux's objects: their schemas and defaults, what a Kustomization's
//! spec does to a folder, and how a Flux repository becomes a release.
//!
//! No other crate reads a Flux object's YAML to learn a setting. They get the model's
//! [`Applier`](unitsmith_model::Applier), and the `delivery` crate says what follows from it.
//!
//! ```
//! use unitsmith_flux::{describe, unit_kustomization};
//! use unitsmith_model::{FluxSettings, Unit};
//! use unitsmith_yaml::Node;
//!
//! let mut unit = Unit::new("shop");
//! let given = Node::map([("force", true.into())]);
//! unit.definitions.push(unit_kustomization(&FluxSettings::default(), &unit, &given)?);
//! describe(&mut unit, None);
//! assert!(unit.applier.kustomization().is_some_and(|settings| settings.force && settings.prune));
//! # Ok::<(), unitsmith_model::Error>(())
//! ```

mod apply;
mod generate;
mod install;
mod once;
mod post_build;
mod protection;
mod repeats;
mod repository;
mod schema;
mod settings;
mod shipped;
mod spec;
mod substitute;

pub use generate::{ChartRelease, Start, flux_object, root_kustomization, unit_kustomization};
pub use once::{is_created_once, is_run, run_once};
pub use repeats::mark_repeats;
pub use repository::{
    FluxOptions, FluxRenderer, FluxRepository, Imported, LeftOut, OptionNames, Proof,
    SourceMapping, flux_entry_points,
};
pub use schema::{check_unit_fields, kustomization_fields};
pub use settings::{mark_appliers, substitutes};
pub use shipped::{describe, install_chart, reaching_cluster, reaching_cluster_with_chart};
pub use substitute::{Expansion, Unset, expand, substitute, unexpanded};
