//! Go's string: immutable bytes that need not be UTF-8. Short ones are held inline, and long ones
//! are shared, also between threads, so a parsed chart lends its literals and files to each render.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

const INLINE: usize = 22;

/// A string of bytes that is cheap to clone.
#[derive(Clone)]
pub(crate) enum Text {
    Inline(u8, [u8; INLINE]),
    Shared(Arc<[u8]>),
}

impl Text {
    #[inline]
    pub(crate) fn new(bytes: &[u8]) -> Self {
        if bytes.len() > INLINE {
            return Self::Shared(bytes.into());
        }
        let mut inline = [0; INLINE];
        inline[..bytes.len()].copy_from_slice(bytes);
        Self::Inline(bytes.len() as u8, inline)
    }

    /// As UTF-8, with U+FFFD for what is not.
    pub(crate) fn lossy(&self) -> Cow<'_, str> {
        std::str::from_utf8(self).map_or_else(|_| String::from_utf8_lossy(self), Cow::Borrowed)
    }
}

impl Deref for Text {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Inline(length, bytes) => &bytes[..usize::from(*length)],
            Self::Shared(bytes) => bytes,
        }
    }
}

impl std::borrow::Borrow<[u8]> for Text {
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Text {}

impl std::hash::Hash for Text {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::new(text.as_bytes())
    }
}
