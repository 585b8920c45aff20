//! The options of the commands that talk to a user's cluster.
//!
//! `status`, `timeline` and `drift` find their cluster as kubectl does: by the flag, `KUBECONFIG`,
//! the home folder, and last a pod's service account. The loop that follows a rollout is here too.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use unitsmith_cluster::{Access, Client, Selection, Status, Update, Watch};
use unitsmith_model::{Error, Result};

use crate::environment;
use crate::output::say;

/// Where a pod finds its service account.
const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster options")]
pub(crate) struct Cluster {
    /// The kubeconfig [default: $KUBECONFIG, then ~/.kube/config, then the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl Cluster {
    pub(crate) fn client(&self) -> Result<Client> {
        let files =
            self.kubeconfig.clone().map_or_else(environment::kubeconfigs, |file| Ok(vec![file]))?;
        let access = match environment::own_cluster() {
            _ if !files.is_empty() => Access::from_kubeconfig(&files, self.context.as_deref())?,
            Some((host, port)) if self.context.is_none() => {
                Access::in_cluster(&host, &port, SERVICE_ACCOUNT.as_ref())?
            }
            _ => {
                return Err(Error::environment("there is no kubeconfig")
                    .hint("pass --kubeconfig, or set KUBECONFIG"));
            }
        };
        Ok(Client::new(access))
    }
}

/// Which rollout is meant, and how long it is followed.
#[derive(clap::Args)]
pub(crate) struct Rollout {
    /// Only the units in this namespace, and what they wait for [default: all namespaces]
    #[arg(long, short, value_name = "NAME")]
    namespace: Option<String>,
    /// The commit, tag or digest that has to be applied [default: what each source has now]
    #[arg(long, value_name = "REVISION", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) revision: Option<String>,
    /// Count a suspended unit as done, though it is behind
    #[arg(long)]
    skip_suspended: bool,
    /// Stop following after this long, such as 90s or 1h30m [default: never]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub(crate) timeout: Option<Duration>,
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}

impl Rollout {
    pub(crate) fn selection(&self, names: &[String]) -> Selection {
        Selection {
            namespace: self.namespace.clone().unwrap_or_default(),
            names: names.into(),
            revision: self.revision.clone(),
            skip_suspended: self.skip_suspended,
        }
    }
}

/// How the following of a rollout ended.
pub(crate) enum Ending {
    Read(Status),
    /// The time was up while the cluster could not be read. The status is the last that was.
    Lost(Error, Option<Status>),
}

/// Hands each status to `is_last`, until that says so or the time is up.
pub(crate) fn follow(
    mut watch: Watch,
    mut is_last: impl FnMut(&Status) -> Result<bool>,
) -> Result<Ending> {
    let (mut last, mut complaint) = (None, None);
    loop {
        match watch.update()? {
            Update::Status(status) => {
                complaint.take().into_iter().for_each(|_| say("the cluster answers again"));
                if is_last(&status)? || watch.is_over() {
                    return Ok(Ending::Read(*status));
                }
                last = Some(*status);
            }
            Update::Interrupted(error) if watch.is_over() => return Ok(Ending::Lost(error, last)),
            Update::Interrupted(error) => {
                if complaint.replace(error.to_string()) != complaint {
                    say(format!("{error}; trying again"));
                }
            }
        }
    }
}
