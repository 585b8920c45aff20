//! `unitsmith kustomize`, which stands in for `kustomize build`.
//!
//! Its flags have kustomize's names and values, so that a script or a tool can run it through a
//! link named `kustomize`. Findings go to stderr, and leave stdout as kustomize would print it.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use unitsmith_kustomize::{GitUrl, LoadRestrictor, Printed, Reorder, VERSION};
use unitsmith_model::{Code, Error, Result};
use unitsmith_source::DiskFs;

use crate::app::App;
use crate::environment;
use crate::exit::Exit;
use crate::output::{print, write_file};

const OTHER_COMMANDS: [&str; 6] = ["edit", "create", "cfg", "fn", "localize", "completion"];

/// Print what `kustomize build` prints, and report what it keeps quiet about
///
/// Run through a link named `kustomize`, unitsmith answers `build` and `version`.
#[derive(clap::Args)]
#[command(
    args_override_self = true,
    override_usage = "unitsmith kustomize [build] [OPTIONS] [DIR|URL]"
)]
pub(crate) struct Args {
    /// A folder with a kustomization, or a git URL, after an optional `build` [default: .]
    #[arg(value_name = "DIR|URL")]
    words: Vec<String>,
    /// Write to this file; or, if it is a folder, one file in it for each object
    #[arg(short, long, value_name = "PATH")]
    output: Option<OsString>,
    /// Whether a kustomization may name files outside its folder
    #[arg(long, value_name = "RULE", default_value = "LoadRestrictionsRootOnly")]
    load_restrictor: Restriction,
    /// The order of the output, for a kustomization without `sortOptions`
    #[arg(long, value_name = "ORDER", default_value = "legacy")]
    reorder: Order,
    /// Exit 0 even if there are no objects
    #[arg(long)]
    allow_empty: bool,
    /// Render `helmCharts`
    #[arg(long)]
    enable_helm: bool,
    /// A helm program to use in the place of the built-in engine
    #[arg(long, value_name = "PROGRAM")]
    helm_command: Option<String>,
    /// The Kubernetes version for charts that have no `kubeVersion`
    #[arg(long, value_name = "VERSION")]
    helm_kube_version: Option<String>,
    /// An API version for charts that have no `apiVersions`; may be repeated
    #[arg(long, value_name = "VERSION")]
    helm_api_versions: Vec<String>,
    /// Label each object `app.kubernetes.io/managed-by`
    #[arg(long, hide = true)]
    enable_managedby_label: bool,
    #[command(flatten)]
    _inert: Inert,
}

/// kustomize's flags that change nothing here. They are accepted so that a script that always
/// passes them works; a plugin is refused where a kustomization uses one.
#[derive(clap::Args)]
struct Inert {
    #[arg(long, hide = true)]
    helm_debug: bool,
    #[arg(long, hide = true)]
    stack_trace: bool,
    #[arg(long, hide = true)]
    short: bool,
    #[arg(long, hide = true)]
    enable_alpha_plugins: bool,
    #[arg(long, hide = true)]
    enable_exec: bool,
    #[arg(long, hide = true)]
    as_current_user: bool,
    #[arg(long, hide = true)]
    network: bool,
    #[arg(long, hide = true)]
    network_name: Option<String>,
    #[arg(long, hide = true)]
    mount: Vec<String>,
    #[arg(short, long, hide = true)]
    env: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Restriction {
    #[value(name = "LoadRestrictionsRootOnly")]
    RootOnly,
    #[value(name = "LoadRestrictionsNone")]
    None,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Order {
    Legacy,
    None,
}

/// The program's arguments. Those of a link named `kustomize` become this command's, and its
/// switches may be written as in Go: `--enable-helm=true`.
pub(crate) fn through_link(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments: Vec<_> = arguments.collect();
    let name = arguments.first().and_then(|name| Path::new(name).file_stem());
    if name == Some("kustomize".as_ref()) {
        let help = (arguments.len() == 1).then_some("--help");
        arguments.splice(..1, ["unitsmith", "kustomize"].into_iter().chain(help).map(Into::into));
    }
    if arguments.get(1).is_none_or(|command| command != "kustomize") {
        return arguments;
    }
    let command = <Args as clap::Args>::augment_args(clap::Command::new("kustomize"));
    let is_switch = |flag: &str| {
        let mut switches =
            command.get_arguments().filter(|argument| !argument.get_action().takes_values());
        switches.any(|switch| switch.get_long() == flag.strip_prefix("--"))
    };
    let mut plain = Vec::<OsString>::new();
    for argument in arguments {
        match argument
            .to_str()
            .and_then(|text| text.split_once('='))
            .filter(|(flag, _)| is_switch(flag))
        {
            // The spellings of Go's `strconv.ParseBool`, which kustomize's flags accept.
            Some((flag, "true" | "True" | "TRUE" | "t" | "T" | "1")) => plain.push(flag.into()),
            Some((flag, "false" | "False" | "FALSE" | "f" | "F" | "0")) => {
                plain.retain(|earlier| earlier != flag)
            }
            _ => plain.push(argument),
        }
    }
    plain
}

pub(super) fn run(app: &App, args: Args) -> Result<Exit> {
    let words: Vec<_> = args.words.iter().map(String::as_str).collect();
    let output = args.output.as_deref().filter(|path| !path.is_empty()).map(Path::new);
    let target = match words[..] {
        ["version"] => return version(output),
        [.., ""] => return Err(Error::input("the folder's name is empty")),
        [] | ["build"] => ".",
        ["build", target] => target,
        [other, ..] if OTHER_COMMANDS.contains(&other) && !Path::new(other).is_dir() => {
            return Err(Error::environment(format!("unitsmith has no `kustomize {other}`"))
                .hint("it answers `build` and `version`; use kustomize itself for the rest"));
        }
        [target] => target,
        _ => return Err(Error::environment("name one folder or URL")),
    };
    let printed = build(app, &args, target)?;
    let exit = app.report(&printed.findings);
    if printed.documents.is_empty() && !args.allow_empty {
        let error = Error::input("the kustomization builds to nothing").code(Code::EmptyOutput);
        return Err(error.hint("pass --allow-empty if that is meant"));
    }
    match output {
        Some(folder) if folder.is_dir() => write_each(app, folder, &printed)?,
        Some(file) => write_file(&app.destination(file)?, &printed.documents.join("---\n"))?,
        None => print(printed.documents.join("---\n"))?,
    }
    Ok(exit)
}

fn build(app: &App, args: &Args, target: &str) -> Result<Printed> {
    let folder = match GitUrl::parse(target) {
        Some(url) => {
            url.repo.strip_prefix("file://").inspect(|path| app.consent_to(Path::new(path)));
            target.into()
        }
        None => app.current_folder.join(target),
    };
    let mut context = app.context()?;
    if let Some(name) = &args.helm_command {
        context = context.with_helm(Some(environment::named_helm(name)));
    }
    let renderer = context.unlocked(Arc::new(DiskFs::new(&app.current_folder)));
    renderer.with_engine(args.enable_helm, |engine| {
        engine
            .load_restrictor(match args.load_restrictor {
                Restriction::RootOnly => LoadRestrictor::RootOnly,
                Restriction::None => LoadRestrictor::None,
            })
            .reorder(match args.reorder {
                Order::Legacy => Reorder::Legacy,
                Order::None => Reorder::None,
            })
            .managed_by_label(args.enable_managedby_label || environment::wants_managed_by_label())
            .capabilities(args.helm_kube_version.as_deref(), &args.helm_api_versions)
            .print(&folder)
    })
}

fn write_each(app: &App, folder: &Path, printed: &Printed) -> Result<()> {
    let mut names = std::collections::HashSet::new();
    for name in &printed.file_names {
        if name.contains(['/', '\0']) {
            return Err(Error::input(format!("an object's file cannot be named `{name}`")));
        } else if !names.insert(name) {
            return Err(Error::input(format!("two objects would be written to `{name}`")));
        }
    }
    let mut files = printed.file_names.iter().zip(&printed.documents);
    files.try_for_each(|(name, text)| write_file(&app.destination(&folder.join(name))?, text))
}

fn version(format: Option<&Path>) -> Result<Exit> {
    let own = env!("CARGO_PKG_VERSION");
    print(match format.and_then(Path::to_str) {
        None => format!("{VERSION}\n"),
        Some("yaml") => format!("version: {VERSION}\nunitsmith: {own}\n"),
        Some("json") => {
            format!("{:#}\n", serde_json::json!({"version": VERSION, "unitsmith": own}))
        }
        Some(_) => return Err(Error::environment("`version --output` takes yaml or json")),
    })?;
    Ok(Exit::Fine)
}
