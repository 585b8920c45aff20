//! `unitsmith status`: diagnoses a Flux rollout, from a cluster or from a dump of one.
//!
//! `--watch` prints each status on stdout. `--wait` alone tells of progress on stderr, and prints
//! only the last.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use unitsmith_cluster::{Status, Watch};
use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Origin};

use crate::app::App;
use crate::cluster::{self, Cluster, Ending, Rollout};
use crate::exit::Exit;
use crate::formats::TextOrJson;
use crate::output::{print, print_json, say, write_file};

/// Show a Flux rollout's progress, and what really holds it up
///
/// It reads any Flux cluster, and changes nothing. It exits 1 if something is failing; with --wait,
/// if the rollout is not done in time.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only these Kustomizations and HelmReleases, and what they wait for [default: all]
    #[arg(value_name = "UNIT")]
    units: Vec<String>,
    /// Print the status again at each change
    #[arg(long, short)]
    watch: bool,
    /// Wait until every unit is ready at its current generation and revision
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    rollout: Rollout,
    /// Read `kubectl get -o yaml` output, or - for stdin, and not a cluster; may be repeated
    #[arg(long, value_name = "FILE", conflicts_with_all = ["watch", "wait", "kubeconfig", "context"])]
    from: Vec<PathBuf>,
    /// Write what the diagnosis read to a file for --from, without secret values
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,
    /// With `json` and --watch, each status is one line
    #[arg(long, default_value = "text")]
    format: TextOrJson,
    #[command(flatten)]
    cluster: Cluster,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let selection = args.rollout.selection(&args.units);
    let status = if args.watch || args.wait {
        let watch = Watch::new(&args.cluster.client()?, &selection, args.rollout.timeout);
        match follow(app, &args, watch.diagnosing())? {
            Ending::Read(status) => status,
            Ending::Lost(error, None) => return Err(error),
            Ending::Lost(error, Some(last)) => {
                conclude(app, &args, &last)?;
                return Err(error.context("the time is up, and the last status may be out of date"));
            }
        }
    } else if args.rollout.timeout.is_some() {
        return Err(Error::environment("--timeout needs --wait or --watch"));
    } else if args.from.is_empty() {
        Status::of_cluster(&args.cluster.client()?, &selection)?
    } else {
        let documents = args.from.iter().map(|file| read(file)).collect::<Result<Vec<_>>>()?;
        Status::of_dump(&documents.concat(), &selection)?
    };
    conclude(app, &args, &status)?;
    let is_bad = if args.wait { !status.is_done() } else { status.is_failing() };
    if is_bad && args.wait {
        say("the time is up, and the rollout is not done");
    }
    Ok(if is_bad { Exit::InputAtFault } else { Exit::Fine })
}

fn conclude(app: &App, args: &Args, status: &Status) -> Result<()> {
    match args.format {
        _ if args.watch => {}
        TextOrJson::Text => print(status.text())?,
        TextOrJson::Json => print_json(&status.json())?,
    }
    dump(app, args, status)
}

/// Each change is dumped and told at once, since a job may be killed at any moment.
fn follow(app: &App, args: &Args, watch: Watch) -> Result<Ending> {
    let mut shown = Vec::new();
    cluster::follow(watch, |status| {
        let view = match args.format {
            _ if !args.watch => [vec![status.summary()], status.paragraphs()].concat(),
            TextOrJson::Text => vec![status.text()],
            TextOrJson::Json => vec![format!("{}\n", status.json())],
        };
        if view != shown {
            dump(app, args, status)?;
            let time = humantime::format_rfc3339_seconds(SystemTime::now());
            let clear = if io::stdout().is_terminal() { "\x1b[H\x1b[2J" } else { "" };
            match args.format {
                _ if !args.watch => {
                    say(format!("{time} {}", view[0]));
                    let news = view[1..].iter().filter(|paragraph| !shown.contains(*paragraph));
                    news.flat_map(|paragraph| paragraph.lines())
                        .for_each(|line| say(format!("  {line}")));
                }
                TextOrJson::Text => print(format!("{clear}== {time}\n{}\n", view[0]))?,
                TextOrJson::Json => print(&view[0])?,
            }
            shown = view;
        }
        Ok(args.wait && status.is_done())
    })
}

fn dump(app: &App, args: &Args, status: &Status) -> Result<()> {
    args.dump.iter().try_for_each(|file| {
        write_file(
            &app.destination(file)?,
            &status.dump(&|url| unitsmith_report::Mask::new(&Default::default()).tree(url))?,
        )
    })
}

fn read(file: &Path) -> Result<Vec<Node>> {
    let text =
        if file == "-" { io::read_to_string(io::stdin()) } else { std::fs::read_to_string(file) };
    let text = text
        .map_err(|cause| Error::environment(format!("cannot read {}: {cause}", file.display())))?;
    // As an upstream file, it is never quoted in an error: it may hold Secrets.
    Ok(unitsmith_yaml::parse(text.as_bytes(), &Origin::upstream(file.to_string_lossy()))?)
}
