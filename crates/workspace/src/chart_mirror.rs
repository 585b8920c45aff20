//! An overlay's `chartMirror`: where its clusters pull the charts that Flux installs.

use unitsmith_model::{Error, Result, typed};
use unitsmith_yaml::Node;

use crate::files::ChartMirrorSection;

/// A folder that `vendor` has filled, as a web server gives it to a cluster.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ChartMirror {
    /// Without a slash at its end.
    pub url: String,
    /// The Secret with the login for it.
    pub secret: Option<String>,
    /// The Secret with its certificate authority.
    pub certificate_secret: Option<String>,
}

impl ChartMirror {
    pub(crate) fn read(node: &Node) -> Result<Option<Self>> {
        if node.is_null() {
            return Ok(None);
        }
        let ChartMirrorSection { url, secret, cert_secret } = typed::read(node, "chartMirror")?;
        let host = ["https://", "http://"]
            .iter()
            .find_map(|scheme| url.strip_prefix(scheme)?.split('/').next());
        if host.is_none_or(|host| host.is_empty() || host.contains('@')) {
            let error =
                Error::input("`chartMirror.url` must be an http or https address without a login");
            return Err(error
                .at(node.pos())
                .hint("put a login into the Secret that `secret` names"));
        }
        Ok(Some(Self {
            url: url.trim_end_matches('/').into(),
            secret,
            certificate_secret: cert_secret,
        }))
    }
}
