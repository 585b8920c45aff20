//! How `check`, `diff` and the commands like them write their reviews.
//!
//! Reviews are masked, held against the baseline, and made into one report. Every format is a view
//! of that report. A failure becomes a review too, so that a program which reads the output always
//! gets the format that it asked for.

use std::io;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use unitsmith_model::{Error, Finding, Result, normalize};
use unitsmith_report::{Detail, MARKDOWN_LIMIT, Masked, Part, Report, Terminal};
use unitsmith_review::{Baseline, Review};
use unitsmith_source::repository_root;

use crate::app::{App, with_flag_hint};
use crate::exit::Exit;
use crate::output::{print, write_file};

#[derive(clap::Args)]
#[command(next_help_heading = "Report options")]
pub(crate) struct Reports {
    /// What to print. Every format but `text` is also printed when the command fails
    #[arg(long, default_value = "text")]
    format: Format,
    /// Also write the report to a file, in any format; may be repeated
    #[arg(long, value_name = "FORMAT=FILE", value_parser = parse_file)]
    report: Vec<(Format, PathBuf)>,
    /// In text, go beyond one screen: show every note, table and changed object
    #[arg(long)]
    details: bool,
    /// As --details, with every changed field whole, added objects and CRD schemas
    #[arg(long)]
    full: bool,
    /// The size that Markdown is kept under, by cutting detail but no finding
    #[arg(long, value_name = "BYTES", default_value_t = MARKDOWN_LIMIT)]
    max_bytes: usize,
    /// Waive the findings that this file lists
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// First write today's errors and warnings to the baseline
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// For a terminal
    Text,
    /// For a merge request's comment
    #[value(alias = "md")]
    Markdown,
    /// One object, with every finding and change
    Json,
    /// SARIF 2.1.0, for GitHub code scanning
    Sarif,
    /// GitLab Code Quality
    #[value(alias = "codequality")]
    Gitlab,
    /// One page that loads nothing
    Html,
    /// One word: routine, review or blocked
    Verdict,
    /// One shard's share, for `merge`
    Part,
}

fn parse_file(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) = (text.split_once('=').filter(|(_, file)| !file.is_empty()))
        .ok_or("write it as FORMAT=FILE, such as html=review.html")?;
    Ok((Format::from_str(format, true)?, file.into()))
}

impl Reports {
    /// For a command whose reader has come for the changes themselves.
    pub(crate) fn in_detail(self) -> Self {
        Self { details: true, ..self }
    }

    /// Writes the reviews of the side called `subject`, or why there are none.
    pub(crate) fn write(
        &self,
        app: &App,
        subject: &str,
        reviews: Result<Vec<Review>>,
    ) -> Result<Exit> {
        self.write_shard(app, subject, || subject.into(), reviews.map(Masked::new))
    }

    /// [`write`](Self::write), where `question` tells this run's parts from those of another.
    pub(crate) fn write_shard(
        &self,
        app: &App,
        subject: &str,
        question: impl FnOnce() -> String,
        reviews: Result<Masked>,
    ) -> Result<Exit> {
        let reviews = reviews.and_then(|reviews| self.against_baseline(app, reviews));
        let failed = reviews.is_err();
        let mut reviews =
            reviews.unwrap_or_else(|error| Masked::new([Review::failed(subject, error)]));
        for finding in reviews.findings().flatten().filter(|finding| finding.obstacle.is_some()) {
            *finding = with_flag_hint(finding.clone());
        }
        let is_wanted = self
            .report
            .iter()
            .map(|(format, _)| *format)
            .chain([self.format])
            .any(|wanted| wanted == Format::Part);
        let part = is_wanted
            .then(|| Part::new(&reviews, (app.shard().index, app.shard().count), question()));
        let report = Report::new(reviews, app.global.strict);
        for (format, file) in &self.report {
            write_file(
                &app.destination(file)?,
                &self.view(app, subject, (&report, &part), *format, false),
            )?;
        }
        if failed && self.format == Format::Text {
            return Ok(app.report(report.findings()));
        }
        print(self.view(app, subject, (&report, &part), self.format, app.colors(&io::stdout())))?;
        Ok(app.exit(report.findings()))
    }

    fn against_baseline(&self, app: &App, mut reviews: Masked) -> Result<Masked> {
        let Some(file) = &self.baseline else { return Ok(reviews) };
        let path = app.destination(file)?;
        if self.update_baseline {
            write_file(&path, &Baseline::record(reviews.findings().map(|findings| &findings[..])))?;
        }
        let text = std::fs::read_to_string(&path).map_err(|cause| {
            Error::environment(cause.to_string()).hint("--update-baseline writes it")
        });
        let baseline = text.and_then(|text| Baseline::parse(&text));
        let baseline =
            baseline.map_err(|error| error.context(format!("cannot read {}", file.display())))?;
        reviews.findings().for_each(|findings| baseline.apply(findings));
        Ok(reviews)
    }

    fn view(
        &self,
        app: &App,
        subject: &str,
        (report, part): (&Report, &Option<Part>),
        format: Format,
        color: bool,
    ) -> String {
        let place = |finding: &Finding, file: Option<&str>| place(app, subject, finding, file);
        match format {
            Format::Text => {
                let read = |file: &str| app.source(file);
                let detail = match (self.full, self.details) {
                    (true, _) => Detail::Fields,
                    (_, true) => Detail::Objects,
                    _ => Detail::Screen,
                };
                let terminal = Terminal::plain().color(color).detail(detail).sources(&read);
                terminal.report(report, "Use --details.")
            }
            Format::Markdown => report.markdown(self.max_bytes),
            Format::Json => format!("{:#}\n", report.json()),
            Format::Sarif => format!("{:#}\n", report.sarif(&place)),
            Format::Gitlab => format!("{:#}\n", report.code_quality(&place)),
            Format::Html => report.html(),
            Format::Verdict => format!("{}\n", report.verdict().as_str()),
            Format::Part => part.iter().map(Part::to_json).collect(),
        }
    }
}

/// The path from the repository's top of the finding's own file, or else of the nearest to it.
fn place(app: &App, subject: &str, finding: &Finding, file: Option<&str>) -> String {
    let unit = finding.unit.as_deref().unwrap_or_default();
    let stems =
        [format!("{subject}/kustomization"), format!("units/{unit}/unit"), "unitsmith".into()];
    let nearest =
        stems.into_iter().flat_map(|stem| [format!("{stem}.yaml"), format!("{stem}.yml")]);
    let names = file
        .map_or_else(|| nearest.chain([subject.into()]).collect(), |path| vec![path.to_string()]);
    let workspace = app.project().map(|project| project.folder().to_owned());
    let folders: Vec<&Path> =
        workspace.iter().chain([&app.current_folder]).map(|folder| &**folder).collect();
    let mut paths = names
        .iter()
        .flat_map(|name| folders.iter().map(move |folder| normalize(&folder.join(name))));
    let path = paths
        .find(|path| path.exists())
        .unwrap_or_else(|| folders[0].join(file.unwrap_or(subject)));
    let top = repository_root(&path).unwrap_or(&app.current_folder);
    path.strip_prefix(top).unwrap_or(&path).to_string_lossy().into()
}
