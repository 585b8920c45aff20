//! Where the API server has the objects of a kind.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// For one segment of a path, or one value of a query.
pub(crate) fn encoded(text: &str) -> impl std::fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
    utf8_percent_encode(text, RESERVED)
}

/// One kind in one API version.
#[derive(Debug, Clone)]
pub(crate) struct Resource {
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
}

pub(crate) fn root(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", encoded(group), encoded(version)),
        None => format!("/api/{}", encoded(api_version)),
    }
}

impl Resource {
    /// An empty `namespace` means all of them.
    pub(crate) fn collection(&self, namespace: &str) -> String {
        let (root, plural) = (root(&self.api_version), encoded(&self.plural));
        match self.namespaced && !namespace.is_empty() {
            true => format!("{root}/namespaces/{}/{plural}", encoded(namespace)),
            false => format!("{root}/{plural}"),
        }
    }

    pub(crate) fn path(&self, namespace: &str, name: &str) -> String {
        format!("{}/{}", self.collection(namespace), encoded(name))
    }
}
