//! `unitsmith timeline`: records a rollout, and shows or compares recordings.
//!
//! A recording is appended to at each change, so one that is cut short can still be read.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use unitsmith_cluster::{Comparison, Recorder, Timeline, Watch};
use unitsmith_model::{Error, Result};

use crate::app::App;
use crate::cluster::{self, Cluster, Ending, Rollout};
use crate::exit::Exit;
use crate::output::{print, print_json, say, write_file};

/// Record a Flux rollout, draw it with its critical path, or compare two
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Wait for a rollout, and record it until it is done
    ///
    /// It changes nothing in the cluster. A recording that is cut short can still be drawn.
    Record {
        /// The recording to write; it must not exist
        file: PathBuf,
        #[command(flatten)]
        rollout: Rollout,
        #[command(flatten)]
        view: View,
        #[command(flatten)]
        cluster: Cluster,
    },
    /// Show a recording's critical path, or draw its chart
    Show {
        /// A recording
        file: PathBuf,
        #[command(flatten)]
        view: View,
    },
    /// Say which units account for the difference in length between two recordings
    Compare {
        /// The recording to compare with
        first: PathBuf,
        /// The recording to explain
        second: PathBuf,
        #[command(flatten)]
        view: View,
    },
}

#[derive(clap::Args)]
struct View {
    /// What to print
    #[arg(long, default_value = "text")]
    format: Format,
    /// Also write the chart, as one HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Html,
}

impl View {
    fn write(&self, app: &App, text: String, json: serde_json::Value, html: String) -> Result<()> {
        self.html.iter().try_for_each(|file| write_file(&app.destination(file)?, &html))?;
        match self.format {
            Format::Text => print(text),
            Format::Json => print_json(&json),
            Format::Html => print(html),
        }
    }

    fn show(&self, app: &App, file: &Path) -> Result<()> {
        let timeline = read(file)?;
        self.write(app, timeline.text(), timeline.json(), timeline.html())
    }
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    match args.action {
        Action::Record { file, rollout, view, cluster } => {
            let (has_begun, is_done) = record(&file, &rollout, &cluster)?;
            match (has_begun, is_done) {
                (true, _) => view.show(app, &file)?,
                (false, true) => say("the rollout is already done, so nothing is recorded"),
                (false, false) => say("the time is up, and no rollout has begun"),
            }
            return Ok(if is_done { Exit::Fine } else { Exit::InputAtFault });
        }
        Action::Show { file, view } => view.show(app, &file)?,
        Action::Compare { first, second, view } => {
            let (first, second) = (read(&first)?, read(&second)?);
            let both = Comparison::new(&first, &second);
            view.write(app, both.text(), both.json(), both.html())?;
        }
    }
    Ok(Exit::Fine)
}

/// Whether a rollout has begun, and whether it is done. Without one, no file is left.
fn record(path: &Path, rollout: &Rollout, cluster: &Cluster) -> Result<(bool, bool)> {
    let watch = Watch::new(&cluster.client()?, &rollout.selection(&[]), rollout.timeout);
    let failed = |cause| Error::environment(format!("cannot write {}: {cause}", path.display()));
    // A rollout cannot be recorded twice, so an earlier recording is never replaced, and a path
    // that will not do is found out now.
    File::create_new(path).and_then(|_| fs::remove_file(path)).map_err(failed)?;
    let (header, started) = (Recorder::header(SystemTime::now()), Instant::now());
    let (mut recorder, mut file, mut shown) = (Recorder::default(), None, String::new());
    let mut is_done = false;
    let ending = cluster::follow(watch, |status| {
        let mut lines = recorder.observe(status, started.elapsed());
        if recorder.has_begun() && file.is_none() {
            file = Some(File::create_new(path).map_err(failed)?);
            lines.insert_str(0, &header);
        }
        file.iter_mut()
            .try_for_each(|recording| recording.write_all(lines.as_bytes()))
            .map_err(failed)?;
        is_done = status.is_done() && (recorder.has_begun() || rollout.revision.is_some());
        let summary = match recorder.has_begun() || is_done {
            true => status.summary(),
            false => "waiting for a rollout to begin".into(),
        };
        if summary != shown {
            say(&summary);
            shown = summary;
        }
        Ok(is_done)
    })?;
    match ending {
        Ending::Read(_) => Ok((recorder.has_begun(), is_done)),
        Ending::Lost(error, _) => Err(error),
    }
}

fn read(file: &Path) -> Result<Timeline> {
    let text = fs::read_to_string(file)
        .map_err(|cause| Error::environment(format!("cannot read {}: {cause}", file.display())))?;
    Timeline::parse(&text, &file.to_string_lossy())
}
