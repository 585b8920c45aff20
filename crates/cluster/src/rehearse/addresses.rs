//! Service ranges that hold a release's fixed cluster IPs.
//!
//! The API server refuses a Service whose `clusterIP` is outside its ranges. A release does not say
//! which ranges its cluster has, so they are worked out from the addresses that it uses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use unitsmith_model::Release;
use unitsmith_yaml::Node;

use crate::fields::Fields;

/// The widest range that every version of the server takes has this many host bits. In so wide a
/// range, an address that the server picks is unlikely to be one that a later Service asks for.
const HOST_BITS: u32 = 20;

/// An IPv4 range, an IPv6 range, and then any others that are needed.
pub(super) fn ranges<'a>(releases: impl Iterator<Item = &'a Release>) -> Vec<String> {
    let objects = releases.flat_map(|release| release.objects()).map(|(_, object)| object);
    let fixed = objects.filter(|object| object.is("", "Service")).flat_map(|service| {
        service.field("spec.clusterIP").into_iter().chain(service.list("spec.clusterIPs"))
    });
    let mut all = Vec::new();
    for range in fixed.filter_map(|address| Node::text(address)?.parse().ok()).map(range) {
        all.extend((!all.contains(&range)).then_some(range));
    }
    let mut first = |is_v6: bool, default: &str| {
        let at = all.iter().position(|range| range.contains(':') == is_v6);
        at.map_or(default.into(), |at| all.remove(at))
    };
    [first(false, "10.96.0.0/12"), first(true, "fd00::/108")].into_iter().chain(all).collect()
}

fn range(address: IpAddr) -> String {
    match address {
        IpAddr::V4(address) => {
            format!(
                "{}/{}",
                Ipv4Addr::from(address.to_bits() >> HOST_BITS << HOST_BITS),
                32 - HOST_BITS
            )
        }
        IpAddr::V6(address) => {
            format!(
                "{}/{}",
                Ipv6Addr::from(address.to_bits() >> HOST_BITS << HOST_BITS),
                128 - HOST_BITS
            )
        }
    }
}
