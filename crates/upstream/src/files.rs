//! The files that upstreams publish for machines: which of them a unit calls for, and what they say.
//!
//! A Cluster API provider gives the contract of each minor in `metadata.yaml`, as clusterctl reads
//! it. Rancher lists the releases of RKE2 and K3s that it offers in `data.json`. This crate fetches
//! nothing: a caller asks [`wanted`], and hands the content back.

use serde::{Deserialize, Serialize};
use unitsmith_model::{Error, Object, Offer, Offers, Result, Version};
use unitsmith_yaml::Node;

use crate::component::{CORE, RANCHER};
use crate::signs::{contract_labels, controllers, metadata_url, metadata_variable};

const DEFAULT_METADATA: &str = "https://releases.rancher.com/kontainer-driver-metadata";

/// What to read for a unit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wanted {
    /// It is Cluster API or a provider, whose repository has a `metadata.yaml`.
    pub metadata: bool,
    /// It is Rancher or has its Setting, and Rancher reads its Kubernetes metadata from this URL.
    pub offers: Option<String>,
    /// That URL is Rancher's default for its version, and no setting.
    pub is_default: bool,
}

/// The files that bear on a unit with these objects.
pub fn wanted(objects: &[Object]) -> Wanted {
    let is_setting = |object: &&Object| {
        object.is("management.cattle.io", "Setting") && object.id().name == "rke-metadata-config"
    };
    let setting = objects.iter().find(is_setting).and_then(|setting| metadata_url(setting.node()));
    let mut wanted = Wanted { offers: setting, ..Wanted::default() };
    for object in objects {
        wanted.metadata |= contract_labels(object).is_some();
        for (component, version) in controllers(object) {
            wanted.metadata |= component.name == CORE;
            if component.name == RANCHER {
                let set = metadata_variable(object).or(wanted.offers.take());
                let default = version.map(|version| {
                    let (major, minor) = version.series();
                    format!("{DEFAULT_METADATA}/release-v{major}.{minor}/data.json")
                });
                wanted.is_default = set.is_none() || set == default;
                wanted.offers = set.or(default);
            }
        }
    }
    wanted
}

/// The contract that a provider's `metadata.yaml` gives `version`.
pub fn read_contract(metadata: &Node, version: &Version) -> Option<String> {
    let number = |series: &Node, key| u64::try_from(series.get(key)?.as_i64()?).ok();
    let is_own = |series: &&Node| {
        number(series, "major").zip(number(series, "minor")) == Some(version.series())
    };
    let series = metadata.items_at(&["releaseSeries"]).iter().find(is_own)?;
    series.str_at(&["contract"]).map(String::from)
}

/// Reads Rancher's `data.json`, which was at `url`.
pub fn read_offers(url: &str, json: &[u8]) -> Result<Offers> {
    #[derive(Deserialize)]
    struct Data {
        rke2: Option<Channels>,
        k3s: Option<Channels>,
    }
    #[derive(Deserialize)]
    struct Channels {
        #[serde(default)]
        releases: Vec<Entry>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Entry {
        version: Option<String>,
        min_channel_server_version: Option<String>,
        max_channel_server_version: Option<String>,
    }
    let wrong = |why: &dyn ToString| {
        Error::input(format!("it is not Rancher's Kubernetes metadata: {}", why.to_string()))
    };
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let Data { rke2, k3s } = serde_json::from_slice(json).map_err(|cause| wrong(&cause))?;
    if rke2.is_none() && k3s.is_none() {
        return Err(wrong(&"it has neither `rke2` nor `k3s`"));
    }
    let offer = |entry: Entry| {
        Some(Offer {
            version: entry.version?.parse().ok()?,
            from: entry.min_channel_server_version?.parse().ok()?,
            to: entry.max_channel_server_version?.parse().ok()?,
        })
    };
    let entries = rke2.into_iter().chain(k3s).flat_map(|channels| channels.releases);
    Ok(Offers { url: url.into(), releases: entries.filter_map(offer).collect() })
}
