//! One file for each command. Adding one touches that file and the list here.
//!
//! A command's module has an `Args` and a `run`. The doc comments on `Args` are its help, its man
//! page and its section of docs/commands.md.

use unitsmith_model::Result;

use crate::app::App;
use crate::exit::Exit;

mod backport;
mod blame;
mod bootstrap;
mod build;
mod bump;
mod cache;
mod check;
mod comment;
mod completions;
mod diff;
mod doctor;
mod drift;
mod explain;
mod export;
mod flatten;
mod flux;
mod graph;
mod helm;
mod init;
mod kustomize;
mod lock;
mod man;
mod merge;
mod outdated;
mod plan;
mod promote;
mod publish;
mod rehearse;
mod render;
mod rollback;
mod schema;
mod snapshot;
mod status;
mod timeline;
mod vendor;
mod verify;
mod versions;
mod why;

pub(crate) use kustomize::through_link;

macro_rules! commands {
    ($($name:ident: $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub(crate) enum Command { $($name($module::Args),)* }

        impl Command {
            pub(crate) fn run(self, app: &App) -> Result<Exit> {
                match self { $(Self::$name(args) => $module::run(app, args),)* }
            }
        }
    };
}

// In the order of `--help`.
commands! {
    Init: init,
    Build: build,
    Render: render,
    Check: check,
    Diff: diff,
    Explain: explain,
    Outdated: outdated,
    Plan: plan,
    Bump: bump,
    Versions: versions,
    Promote: promote,
    Rollback: rollback,
    Backport: backport,
    Publish: publish,
    Bootstrap: bootstrap,
    Verify: verify,
    Export: export,
    Vendor: vendor,
    Merge: merge,
    Comment: comment,
    Cache: cache,
    Lock: lock,
    Snapshot: snapshot,
    Graph: graph,
    Why: why,
    Rehearse: rehearse,
    Status: status,
    Timeline: timeline,
    Drift: drift,
    Blame: blame,
    Kustomize: kustomize,
    Helm: helm,
    Flatten: flatten,
    Flux: flux,
    Doctor: doctor,
    Schema: schema,
    Completions: completions,
    Man: man,
}
