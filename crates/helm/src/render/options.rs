//! What a render is given besides the chart.

use std::time::SystemTime;

use jiff::tz::{TimeZone, TimeZoneDatabase};
use jiff::{Timestamp, ZonedDateTime};

use super::capabilities::Capabilities;
use crate::error::{Error, ErrorKind, Result};
use crate::funcs::Lookup;
use crate::value::{Map, Value};
use crate::values::Layer;

/// The inputs of one render. The default is `helm template` with no flags.
#[derive(Clone, Default)]
pub struct Options<'a> {
    /// Later layers win.
    pub values: &'a [Layer],
    /// `.Release`.
    pub release: Release,
    /// `.Capabilities`.
    pub capabilities: Capabilities,
    /// Without it, `lookup` finds nothing, as under `helm template`.
    pub lookup: Option<Lookup<'a>>,
    /// What `now` returns. Without it, the clock is read once.
    pub now: Option<SystemTime>,
    /// The zone that templates know as `Local`, such as `Europe/Paris`. Without it, UTC.
    pub time_zone: Option<&'a str>,
    /// Do not hold the values against `values.schema.json`.
    pub skip_schema_validation: bool,
    /// What to find out besides the manifests.
    pub trace: Trace,
}

/// The findings that cost time. Taints and lookups cost none, and are always reported.
#[derive(Debug, Clone, Copy, Default)]
pub struct Trace {
    /// Give the template line and the value behind each span of the output.
    pub origins: bool,
    /// Find the given values that no template reads.
    pub unused_values: bool,
}

impl Trace {
    /// Everything.
    pub const ALL: Self = Self { origins: true, unused_values: true };
}

/// The release that the chart is rendered for.
#[derive(Debug, Clone)]
pub struct Release {
    /// At most 53 characters of a DNS name.
    pub name: String,
    /// `.Release.Namespace`.
    pub namespace: String,
    /// `.Release.IsUpgrade`, of which `IsInstall` is the opposite.
    pub is_upgrade: bool,
    /// `helm template` gives 1 even for an upgrade.
    pub revision: u32,
}

impl Default for Release {
    fn default() -> Self {
        Self {
            name: "release-name".into(),
            namespace: "default".into(),
            is_upgrade: false,
            revision: 1,
        }
    }
}

impl Release {
    pub(super) fn check(&self) -> Result<()> {
        let is_label = |label: &str| {
            let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
            !label.is_empty() && label.chars().all(allowed) && label.trim_matches('-') == label
        };
        if self.name.len() <= 53 && self.name.split('.').all(is_label) {
            return Ok(());
        }
        let message = format!(
            "the release's name `{}` must be a DNS name in lower case, of at most 53 characters",
            self.name
        );
        Err(Error::new(ErrorKind::Input, message))
    }

    pub(super) fn value(&self) -> Value {
        Value::from(Map::of([
            ("IsInstall", (!self.is_upgrade).into()),
            ("IsUpgrade", self.is_upgrade.into()),
            ("Name", (*self.name).into()),
            ("Namespace", (*self.namespace).into()),
            ("Revision", Value::int(self.revision.into())),
            ("Service", "Helm".into()),
        ]))
    }
}

impl Options<'_> {
    pub(crate) fn local_time(&self) -> Result<ZonedDateTime> {
        // Go, too, takes a zone that it does not know for UTC.
        let zone = self.time_zone.and_then(|name| TimeZoneDatabase::bundled().get(name).ok());
        let now = Timestamp::try_from(self.now.unwrap_or_else(SystemTime::now));
        let now = now.map_err(|_| Error::new(ErrorKind::Input, "the time is out of range"))?;
        Ok(now.to_zoned_datetime(zone.unwrap_or(TimeZone::UTC)))
    }
}
