//! Lists what a version range can choose from, in git and in a registry alike.

use unitsmith_model::Result;

use crate::git::remote;
use crate::{Fetcher, Url};

impl Fetcher {
    /// The tags of a git or an OCI repository, in no order.
    pub fn tags(&self, url: &Url) -> Result<Vec<String>> {
        let settings = self.settings();
        settings.permit(url)?;
        self.known_tags().get(url.clone(), || {
            let route = settings.route(url)?;
            let tags = settings.reporting(&url.to_string(), || match route.scheme() {
                "oci" => self.oci_tags(&route),
                _ => remote::tags(settings, &route),
            });
            tags.map_err(|error| error.context(format!("cannot list the tags of {url}")))
        })
    }
}
