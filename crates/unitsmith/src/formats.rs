//! The values of `--format` that several commands share. Reviews have theirs in `reports`.

/// For output that a person or a program reads.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum TextOrJson {
    Text,
    Json,
}

/// For output that is also pasted into a page.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum DocumentFormat {
    /// For a terminal
    Text,
    /// For an issue, a merge request or a wiki
    #[value(alias = "md")]
    Markdown,
    /// One object, with every detail
    Json,
}
