//! `unitsmith helm template`, which stands in for `helm template`. It does the reading that the
//! engine leaves to its caller: the chart's folder or archive, and the values files.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use unitsmith_engines::{chart_error, chart_findings};
use unitsmith_helm::{
    Capabilities, Chart, ErrorKind, Ignore, Layer, Options, Release, Selection, SetKind, Trace,
};
use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Origin, Pos};
use walkdir::{DirEntry, WalkDir};

use crate::app::App;
use crate::environment;
use crate::exit::Exit;
use crate::output::print;

/// The deepest nesting of a chart's folders that is read.
const DEEPEST_FOLDER: usize = 64;

/// Render Helm charts without helm
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Template(Template),
}

/// Print what `helm template` of Helm 4 prints
#[derive(clap::Args)]
#[command(args_override_self = true, allow_missing_positional = true)]
struct Template {
    /// The release's name
    #[arg(default_value = "release-name")]
    name: String,
    /// The chart's folder, or its .tgz
    chart: PathBuf,
    /// A values file, or - for stdin; later ones win
    #[arg(short = 'f', long, value_name = "FILE", value_delimiter = ',')]
    values: Vec<String>,
    /// Set values: a.b=1,c[0]=x
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Set values that stay strings
    #[arg(long, value_name = "KEY=VALUE")]
    set_string: Vec<String>,
    /// Set values that are written in JSON
    #[arg(long, value_name = "KEY=JSON")]
    set_json: Vec<String>,
    /// Set values to the contents of files
    #[arg(long, value_name = "KEY=FILE")]
    set_file: Vec<String>,
    /// Set one value to a string, with no escapes
    #[arg(long, value_name = "KEY=VALUE")]
    set_literal: Vec<String>,
    /// The release's namespace
    #[arg(short, long, default_value = "default")]
    namespace: String,
    /// The version of Kubernetes that the chart sees
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// More API versions that the chart sees; may be repeated
    #[arg(short, long, value_name = "VERSION", value_delimiter = ',')]
    api_versions: Vec<String>,
    /// Render as for an upgrade
    #[arg(long)]
    is_upgrade: bool,
    /// Print the files of crds/ too
    #[arg(long)]
    include_crds: bool,
    /// Leave out hooks
    #[arg(long)]
    no_hooks: bool,
    /// Leave out the hooks that are tests
    #[arg(long)]
    skip_tests: bool,
    /// Print only these templates, such as templates/service.yaml; may be repeated
    #[arg(short, long, value_name = "PATTERN")]
    show_only: Vec<String>,
    /// Do not check the values against values.schema.json
    #[arg(long)]
    skip_schema_validation: bool,
    /// Warn of each value that no template reads
    #[arg(long)]
    unused_values: bool,
    #[command(flatten)]
    _inert: Inert,
}

/// helm's flags that change nothing in what it prints for a chart on disk.
#[derive(clap::Args)]
struct Inert {
    #[arg(long, hide = true)]
    skip_crds: bool,
    #[arg(long, hide = true)]
    create_namespace: bool,
    #[arg(long, hide = true)]
    disable_openapi_validation: bool,
    #[arg(long, hide = true)]
    release_name: bool,
    #[arg(long, hide = true)]
    devel: bool,
    #[arg(long, hide = true)]
    version: Option<String>,
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let Command::Template(args) = args.command;
    if let Some(program) = environment::helm() {
        return delegate(&program, &args);
    }
    let (chart, values) = (load(&args.chart)?, layers(&args)?);
    let mut capabilities = Capabilities::default();
    capabilities.api_versions.extend(args.api_versions);
    if let Some(version) = args.kube_version.filter(|version| !version.is_empty()) {
        capabilities.kube_version = version;
    }
    let time_zone = std::env::var("TZ").ok();
    let mut options = Options {
        values: &values,
        release: Release {
            name: args.name,
            namespace: args.namespace,
            is_upgrade: args.is_upgrade,
            ..Release::default()
        },
        capabilities,
        time_zone: time_zone.as_deref(),
        skip_schema_validation: args.skip_schema_validation,
        trace: Trace { origins: false, unused_values: args.unused_values },
        ..Options::default()
    };
    let mut rendered = chart.render(&options);
    // Only a trace knows which template line printed a bad one, and most renders need none.
    if rendered
        .as_ref()
        .map_or_else(|why| why.kind() == ErrorKind::Output, |output| !output.warnings.is_empty())
    {
        options.trace.origins = true;
        rendered = chart.render(&options);
    }
    let rendered = rendered.map_err(chart_error)?;
    let Template { include_crds, no_hooks, skip_tests, show_only, .. } = args;
    print(
        rendered
            .print(&Selection { include_crds, no_hooks, skip_tests, show_only })
            .map_err(chart_error)?,
    )?;
    // The process is about to end, and freeing the parsed templates takes a tenth of its time.
    std::mem::forget(chart);
    Ok(app.report(&chart_findings(&rendered)))
}

/// Hands the whole command to a real helm.
fn delegate(program: &Path, args: &Template) -> Result<Exit> {
    let mut command = std::process::Command::new(program);
    command.arg("template").arg(format!("--namespace={}", args.namespace));
    for (flag, values) in [
        ("values", &args.values[..]),
        ("set", &args.set),
        ("set-string", &args.set_string),
        ("set-json", &args.set_json),
        ("set-file", &args.set_file),
        ("set-literal", &args.set_literal),
        ("kube-version", args.kube_version.as_slice()),
        ("api-versions", &args.api_versions),
        ("show-only", &args.show_only),
    ] {
        command.args(values.iter().map(|value| format!("--{flag}={value}")));
    }
    let switches = [
        ("--is-upgrade", args.is_upgrade),
        ("--include-crds", args.include_crds),
        ("--no-hooks", args.no_hooks),
        ("--skip-tests", args.skip_tests),
        ("--skip-schema-validation", args.skip_schema_validation),
    ];
    command.args(switches.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag));
    if args.unused_values {
        let error = Error::environment("a real helm cannot tell which values are unused");
        return Err(error.hint("unset UNITSMITH_HELM"));
    } else if !program.is_absolute() {
        let error = Error::environment(format!("`{}` was not found", program.display()));
        return Err(error.hint("install it, or unset UNITSMITH_HELM"));
    }
    let status = command.args(["--", &args.name]).arg(&args.chart).status();
    let status = status.map_err(|cause| {
        Error::environment(format!("cannot run {}: {cause}", program.display()))
    })?;
    if status.success() { Ok(Exit::Fine) } else { Err(Error::input("helm failed")) }
}

fn unreadable(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |cause| Error::input(format!("cannot read {}: {cause}", path.display()))
}

fn read(name: &str) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    match name.trim() {
        "-" => std::io::stdin().read_to_end(&mut content).map(|_| content),
        _ => fs::read(name),
    }
    .map_err(unreadable(name.as_ref()))
}

/// The files, and then each kind of flag: helm goes by kind, and not by the order of the arguments.
fn layers(args: &Template) -> Result<Vec<Layer>> {
    let mut layers = Vec::new();
    for name in &args.values {
        layers.push(Layer::parse(&read(name)?, &Origin::local(name)).map_err(chart_error)?);
    }
    let content = |name: &str| {
        let bytes = read(name).map_err(|why| why.into_finding().message.to_string())?;
        String::from_utf8(bytes).map_err(|_| format!("{name} is not UTF-8"))
    };
    for (flag, kind, texts) in [
        ("--set-json", SetKind::Json, &args.set_json),
        ("--set", SetKind::Typed, &args.set),
        ("--set-string", SetKind::String, &args.set_string),
        ("--set-file", SetKind::File(&content), &args.set_file),
        ("--set-literal", SetKind::Literal, &args.set_literal),
    ] {
        for text in texts {
            layers.push(
                Layer::set(kind, text, &Pos::new(&Origin::local(flag), 0, 0))
                    .map_err(chart_error)?,
            );
        }
    }
    Ok(layers)
}

fn load(path: &Path) -> Result<Chart> {
    let namer = |name: &str| Origin::local(path.join(name).to_string_lossy());
    if !path.is_dir() {
        let hint = "name a folder or a .tgz; for a chart in a repository, make it a unit";
        let bytes = fs::read(path).map_err(|cause| unreadable(path)(cause).hint(hint))?;
        return Chart::from_archive(&bytes, &namer).map_err(chart_error);
    }
    let rules = fs::read(path.join(".helmignore")).unwrap_or_default();
    let ignore = Ignore::parse(&rules, &namer(".helmignore")).map_err(chart_error)?;
    Chart::load(read_files(path, &ignore)?, &namer).map_err(chart_error)
}

/// The files under `root` in the order of their names. It follows links, as helm does.
fn read_files(root: &Path, ignore: &Ignore) -> Result<Vec<(String, Vec<u8>)>> {
    let name_of = |path: &Path| path.strip_prefix(root).unwrap_or(path).display().to_string();
    let entries = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name();
    let is_kept =
        |entry: &DirEntry| !ignore.ignores(&name_of(entry.path()), entry.file_type().is_dir());
    let mut files = Vec::new();
    for entry in entries.into_iter().filter_entry(is_kept) {
        let entry = match entry {
            Ok(entry) => entry,
            Err(cause) => {
                let path = cause.path().unwrap_or(root).to_owned();
                match cause.into_io_error() {
                    Some(cause) => return Err(unreadable(&path)(cause)),
                    None if ignore.ignores(&name_of(&path), true) => continue,
                    None => {
                        return Err(Error::input(format!(
                            "{} links to a folder that holds it",
                            path.display()
                        )));
                    }
                }
            }
        };
        let path = entry.path();
        if entry.file_type().is_file() {
            files.push((name_of(path), fs::read(path).map_err(unreadable(path))?));
        } else if !entry.file_type().is_dir() {
            return Err(Error::input(format!("{} is no regular file", path.display())));
        } else if entry.depth() > DEEPEST_FOLDER {
            let message = format!("{} nests deeper than {DEEPEST_FOLDER} folders", root.display());
            return Err(Error::input(message));
        }
    }
    Ok(files)
}
