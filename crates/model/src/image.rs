//! Splits a container image reference into its name, tag and digest.
//!
//! Nothing is normalized: `nginx` does not become `docker.io/library/nginx:latest`, so a reference
//! can be written back as it was given.

/// The parts of a container image reference, as written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Image<'a> {
    /// With its registry, if it names one.
    pub name: &'a str,
    /// What follows the `:`. `None` if it is left out, which a runtime reads as `latest`.
    pub tag: Option<&'a str>,
    /// What follows the `@`, with its algorithm.
    pub digest: Option<&'a str>,
}

impl<'a> Image<'a> {
    /// Splits `NAME[:TAG][@DIGEST]`. Nothing is validated, and no default is filled in.
    pub fn parse(reference: &'a str) -> Self {
        // A colon before the first slash belongs to the registry's port.
        let path = reference.find('/').unwrap_or(0);
        let cut = |text: &'a str, mark: char| match text[path..].find(mark) {
            Some(at) => (&text[..path + at], Some(&text[path + at + 1..])),
            None => (text, None),
        };
        let (rest, digest) = cut(reference, '@');
        let (name, tag) = cut(rest, ':');
        Self { name, tag, digest }
    }
}

impl std::fmt::Display for Image<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)?;
        self.tag.map_or(Ok(()), |tag| write!(f, ":{tag}"))?;
        self.digest.map_or(Ok(()), |digest| write!(f, "@{digest}"))
    }
}

#[cfg(test)]
mod tests {
    use super::Image;

    #[test]
    fn a_port_is_not_a_tag() {
        let image = Image::parse("registry.example.com:5000/a/b:v1@sha256:00");
        assert_eq!(
            (image.name, image.tag, image.digest),
            ("registry.example.com:5000/a/b", Some("v1"), Some("sha256:00"))
        );
        assert_eq!(Image::parse("registry.example.com:5000/a").tag, None);
    }
}
