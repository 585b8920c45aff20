//! The name of an artifact in a registry, checked before any request is made of it.

use std::fmt;
use std::str::FromStr;

use unitsmith_model::{Digest, Error, Image, Result};

use crate::Url;

/// `oci://HOST/REPOSITORY[:TAG][@DIGEST]`. It is shown without its credentials.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Reference {
    /// The registry and the repository, without the tag or the digest.
    pub repository: Url,
    /// With neither a tag nor a digest, `latest` is meant.
    pub tag: Option<String>,
    /// The digest of the manifest. It outranks the tag.
    pub digest: Option<Digest>,
}

impl Reference {
    /// The reference of a container's `image`. As for a container runtime, the first part of a name is
    /// its registry only if it looks like a host, and otherwise that is Docker Hub.
    pub fn of_image(image: &str) -> Result<Self> {
        let first = image.split_once('/').map(|(first, _)| first);
        let has_host =
            first.is_some_and(|first| first.contains(['.', ':']) || first == "localhost");
        format!("oci://{}{image}", if has_host { "" } else { "docker.io/" }).parse()
    }

    /// The registry's host, with its port.
    pub fn host(&self) -> &str {
        self.repository.host()
    }

    /// What to ask the registry for. A digest outranks a tag.
    pub(crate) fn version(&self) -> String {
        let digest = self.digest.map(|digest| digest.to_string());
        digest.or(self.tag.clone()).unwrap_or_else(|| "latest".into())
    }

    /// The same reference, pinned to `digest`.
    pub fn at(&self, digest: Digest) -> Self {
        Self { digest: Some(digest), ..self.clone() }
    }
}

pub(crate) fn check_tag(tag: &str) -> Result<&str> {
    let is_letter = |letter: char| letter.is_ascii_alphanumeric() || "_.-".contains(letter);
    match (1..=128).contains(&tag.len())
        && tag.chars().all(is_letter)
        && !tag.starts_with(['.', '-'])
    {
        true => Ok(tag),
        false => Err(Error::input(format!("{tag:?} cannot be a tag in a registry")).hint(
            "use up to 128 letters, digits, `_`, `.` and `-`; Flux and Helm read `_` as `+`",
        )),
    }
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let url: Url = text.parse()?;
        let wrong = |why: &str| Error::input(format!("{url} is not an OCI reference: {why}"));
        let path = format!("/{}", url.path());
        let Image { name, tag, digest } = Image::parse(&path);
        let is_letter = |letter: char| {
            letter.is_ascii_lowercase() || letter.is_ascii_digit() || "._-".contains(letter)
        };
        let is_part =
            |part: &str| part.starts_with(char::is_alphanumeric) && part.chars().all(is_letter);
        if url.scheme() != "oci" || text.contains('?') || !name[1..].split('/').all(is_part) {
            return Err(wrong(
                "write oci://HOST/REPOSITORY:TAG, with the repository in lower case",
            ));
        }
        Ok(Self {
            repository: url.join(name)?,
            tag: tag.map(check_tag).transpose()?.map(String::from),
            digest: digest.map(str::parse).transpose()?,
        })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.repository.fmt(f)?;
        self.tag.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(f, "@{digest}"))
    }
}
