//! Findings as a compiler prints them: what is wrong, where, and what to do.
//!
//! `annotate-snippets` draws them. The caller supplies the files' text, since this crate reads
//! none, and `excerpt` decides whether a line is safe to show.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use rustc_hash::FxHashMap;
use unitsmith_model::{Code, Finding, Severity};

use unitsmith_review::text::printable;

use crate::excerpt::{Source, excerpt};
use crate::mask::Mask;

/// Gives the text of a file, by the name that positions have for it.
type ReadSource<'a> = &'a dyn Fn(&str) -> Option<String>;

/// How much of a report a terminal gets. Each has the verdict, and every error and warning.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// As much as one screen holds.
    #[default]
    Screen,
    /// Every finding, table and object, with the first of its changed fields.
    Objects,
    /// Every changed field whole, and added objects too.
    Fields,
}

/// How to write for a terminal.
#[derive(Clone, Copy, Default)]
pub struct Terminal<'a> {
    pub(crate) color: bool,
    pub(crate) detail: Detail,
    read: Option<ReadSource<'a>>,
}

impl<'a> Terminal<'a> {
    /// Without colour or source lines.
    pub fn plain() -> Self {
        Self::default()
    }

    /// Sets whether the text has ANSI colours. The caller knows if the output is a terminal.
    pub fn color(self, color: bool) -> Self {
        Self { color, ..self }
    }

    /// Sets how much of a report is shown.
    pub fn detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    /// Shows the line that each finding points at, if `read` has its file and the line cannot hold
    /// a secret. `read` is never asked for an upstream file.
    pub fn sources(self, read: ReadSource<'a>) -> Self {
        Self { read: Some(read), ..self }
    }

    /// Each finding, followed by an empty line.
    pub fn findings(&self, findings: &[Finding]) -> String {
        let mask = Mask::of_findings(findings);
        self.masked_findings(
            &Vec::from_iter(findings.iter().map(|finding| (mask.finding(finding), None))),
            &mask,
        )
    }

    /// The same for findings that are masked already, each with its waiver. `mask` is for their excerpts.
    pub(crate) fn masked_findings(
        &self,
        findings: &[(Finding, Option<String>)],
        mask: &Mask,
    ) -> String {
        let renderer = if self.color { Renderer::styled() } else { Renderer::plain() };
        let mut files = FxHashMap::default();
        let mut text = String::new();
        for (finding, waiver) in findings {
            let file = finding.pos.file().filter(|_| !finding.pos.is_upstream());
            let source = file.zip(self.read).and_then(|(file, read)| {
                files.entry(file).or_insert_with(|| Some(Source::new(&read(file)?))).as_ref()
            });
            let shown = renderer.render(&[group(finding, waiver.as_deref(), source, mask)]);
            // The margin of an excerpt is drawn even where there is none.
            let margin = shown.lines().nth(1).filter(|_| file_of(finding).is_none());
            text += &margin
                .map_or(shown.clone(), |margin| shown.replacen(&format!("\n{margin}"), "", 1));
            text += "\n\n";
        }
        text
    }
}

fn file_of(finding: &Finding) -> Option<&str> {
    finding.pos.file().filter(|file| !file.is_empty())
}

fn group(
    finding: &Finding,
    waiver: Option<&str>,
    source: Option<&Source>,
    mask: &Mask,
) -> Group<'static> {
    let level = match finding.severity {
        _ if finding.waived.is_some() => Level::NOTE.with_name("waived"),
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let message = printable(&finding.message);
    let (title, more) = message.split_once('\n').unwrap_or((&message, ""));
    let (head, file) = (level.primary_title(title.to_string()), file_of(finding));
    // An error about the command line or a server is no failure of a build.
    let is_general = finding.code == Code::BuildFailed && finding.unit.is_none() && file.is_none();
    let mut group =
        Group::with_title(if is_general { head } else { head.id(finding.code.as_str()) });
    if let Some(file) = file.map(printable) {
        let line = finding.pos.line().map(|line| line as usize);
        group = match (source.and_then(|source| excerpt(finding, source, mask)), line) {
            (Some((text, span)), Some(line)) => group.element(
                Snippet::source(text)
                    .path(file)
                    .line_start(line)
                    .annotation(AnnotationKind::Primary.span(span)),
            ),
            (_, Some(line)) => group.element(Origin::path(file).line(line)),
            (_, None) => group.element(Origin::path(file)),
        };
    }
    let unit = finding.unit.as_deref().filter(|unit| !title.contains(&format!("`{unit}`")));
    let object =
        finding.object.as_ref().filter(|id| !title.contains(&id.name)).map(ToString::to_string);
    let notes = [
        (Level::NOTE, Some(more.trim_end()).filter(|more| !more.is_empty())),
        (Level::NOTE.with_name("unit"), unit),
        (Level::NOTE.with_name("object"), object.as_deref()),
        (Level::NOTE.with_name("because"), finding.waived.as_deref()),
        (Level::HELP, finding.hint.as_deref().filter(|_| finding.waived.is_none())),
        (Level::NOTE.with_name("waiver"), waiver),
    ];
    group.elements(
        notes.into_iter().filter_map(|(level, text)| Some(level.message(printable(text?)))),
    )
}

#[cfg(test)]
mod tests {
    use unitsmith_model::{Code, Finding};
    use unitsmith_yaml::{Origin, Pos};

    use super::Terminal;

    fn shown(file: &str, source: &str, line: u32, column: u32) -> String {
        let finding = Finding::error(Code::UnmatchedImage, "it matches \u{1b}[2Jnothing")
            .at(&Pos::new(&Origin::local(file), line, column))
            .in_unit("till")
            .hint("drop the tag");
        Terminal::plain().sources(&|_| Some(source.into())).findings(&[finding])
    }

    #[test]
    fn underlines_the_value_and_escapes_control_characters() {
        insta::assert_snapshot!(shown("a.yaml", "\u{feff}images:\r\n- name: till:v1 # old\r\n", 2, 9), @r"
        error[unmatched-image]: it matches \u{1b}[2Jnothing
         --> a.yaml:2:9
          |
        2 | - name: till:v1 # old
          |         ^^^^^^^
          |
          = unit: till
          = help: drop the tag
        ");
    }

    #[test]
    fn never_shows_a_line_that_may_be_secret() {
        for (file, source) in [
            ("a.yaml", "data:\n  a: hunter2\nkind: Secret\n"),
            ("a.yaml", "- name: DB_PASSWORD\n  value: hunter2\n"),
            ("a.yaml", "env:\n- {name: DB_PASSWORD, value: hunter2}\n"),
            ("a.yaml", "- --password\n- hunter2\n"),
            ("a.yaml", "credentials:\n  a: hunter2\n"),
            ("a.yaml", "secretGenerator:\n- literals: [a=hunter2]\n"),
            ("a.yaml", "values:\n  dbPassword: hunter2\n"),
            ("a.yaml", "resources:\n- https://me:hunter2@example.com/a\n"),
            ("a.env", "a=1\nb=hunter2\n"),
        ] {
            let text = shown(file, source, 2, 3);
            assert!(!text.contains("hunter2") && text.contains(&format!("{file}:2")), "{text}");
        }
        assert!(
            shown("a.yaml", "kind: Pod\nimage: till\n---\nkind: Secret\n", 2, 8)
                .contains("image: till")
        );
    }
}
