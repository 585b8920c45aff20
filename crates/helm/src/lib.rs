//! Renders Helm charts to the bytes that `helm template` of Helm 4 prints, and says what went in.
//!
//! A [`Chart`] is loaded once from its files, and shared between renders and threads. A render takes
//! [`Options`]: the [`Layer`]s of values, the [`Release`], the cluster's [`Capabilities`] and an
//! answer to `lookup`. It does no I/O. What comes back is [`Rendered`]: the manifests, and with
//! [`Trace`] the origin of each line and the values that no template reads.
//!
//! ```
//! use unitsmith_helm::{Chart, Layer, Options, Trace};
//! use unitsmith_yaml::Origin;
//!
//! let files = [
//!     ("Chart.yaml", "{apiVersion: v2, name: demo, version: 1.0.0}"),
//!     ("templates/map.yaml", "kind: ConfigMap\nsize: {{ .Values.size | default 1 }}\n"),
//! ];
//! let files = files.map(|(name, text)| (name.to_string(), text.into()));
//! let chart = Chart::load(files.into(), &|name| Origin::local(name))?;
//! let values = [Layer::parse(b"sise: 3", &Origin::local("mine.yaml"))?];
//! let rendered = chart.render(&Options { values: &values, trace: Trace::ALL, ..Options::default() })?;
//! assert_eq!(rendered.manifests[0].text, b"kind: ConfigMap\nsize: 1\n");
//! assert_eq!(rendered.unused[0].nearest.as_deref(), Some("size"));
//! # Ok::<(), unitsmith_helm::Error>(())
//! ```

mod chart;
mod error;
mod funcs;
mod go;
mod render;
mod resource_set;
mod semver;
mod template;
mod usage;
mod value;
mod values;

pub use chart::{Chart, Ignore, Namer};
pub use error::{Error, ErrorKind};
pub use funcs::{Lookup, Query, UntrackedTaint};
pub use render::{
    Capabilities, Encoding, Manifest, Options, ReadValue, Release, Rendered, Role, Selection, Span,
    Trace, Warning, WarningKind,
};
pub use resource_set::ResourceTemplate;
pub use usage::UnusedValue;
pub use value::Taint;
pub use values::{Layer, SetKind, ValueOrigin};

/// The release of Helm whose output the engine gives, and that charts see as `HelmVersion`.
pub const HELM_VERSION: &str = render::HELM_VERSION;

/// The name of every function that a template can call.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    funcs::all().map(|(name, _)| name)
}
