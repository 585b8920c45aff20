//! Runs a real helm as a child process. A chart is untrusted code, so the run has limits on its
//! time, its memory and its output, and sees neither the user's cluster nor their plugins.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use unitsmith_model::{Error, Result};
use unitsmith_yaml::MAX_BYTES;

/// A template can loop for ever. Real charts take seconds.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Or it can fill the memory. Real charts take a few hundred MiB at most.
const MEMORY_LIMIT_MIB: u64 = 1024;

/// helm names each level of a template that includes itself.
const LONGEST_MESSAGE: usize = 2000;

/// Runs helm in `folder`, cut off from the user's cluster and plugins, and returns what it prints.
pub(super) fn run(program: &Path, arguments: &[String], folder: &Path) -> Result<Vec<u8>> {
    let broken =
        |cause: io::Error| Error::environment(format!("cannot run {}: {cause}", program.display()));
    let mut child = Command::new(program)
        .args(arguments)
        .current_dir(folder)
        .envs(
            ["KUBECONFIG", "HELM_PLUGINS", "HELM_CONFIG_HOME"]
                .map(|name| (name, folder.join("none"))),
        )
        .env("HELM_DEBUG", "false")
        // By default a fifth of a short run goes to collecting garbage.
        .envs([("GOGC", "400".into()), ("GOMEMLIMIT", format!("{}MiB", MEMORY_LIMIT_MIB / 2))])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(broken)?;
    let stdout = collect(child.stdout.take().expect("it is piped"));
    let stderr = collect(child.stderr.take().expect("it is piped"));
    let deadline = Instant::now() + TIME_LIMIT;
    let waited = loop {
        match stdout.recv_timeout(Duration::from_millis(50)) {
            Err(_) if Instant::now() > deadline => {
                break Err(format!("did not finish in {TIME_LIMIT:?}"));
            }
            Err(_) if resident_mib(child.id()) > Some(MEMORY_LIMIT_MIB) => {
                break Err(format!("took more than {MEMORY_LIMIT_MIB} MiB of memory"));
            }
            Err(_) => {}
            Ok(read) => break Ok(read),
        }
    };
    let printed = match waited {
        Ok(Ok(printed)) if printed.len() < MAX_BYTES => printed,
        unfinished => {
            child.kill().and_then(|()| child.wait()).map_err(broken)?;
            return Err(match unfinished {
                Ok(Ok(_)) => {
                    Error::input(format!("the chart gives more than {} MiB", MAX_BYTES >> 20))
                }
                Ok(Err(cause)) => broken(cause),
                Err(why) => Error::input(format!("helm {why}")),
            });
        }
    };
    let status = child.wait().map_err(broken)?;
    if status.success() {
        return Ok(printed);
    } else if status.code().is_none() {
        return Err(Error::environment(format!("helm was stopped: {status}")));
    }
    let said = stderr.recv_timeout(TIME_LIMIT).ok().and_then(io::Result::ok).unwrap_or_default();
    let said = String::from_utf8_lossy(&said);
    // Warnings come before the error, and may quote values.
    let said = said.split_once("Error: ").map_or(&*said, |(_, error)| error);
    let lines = said
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with("Use --debug"));
    let said = lines.take(20).collect::<Vec<_>>().join(" ");
    Err(Error::input(format!("helm failed: {said:.LONGEST_MESSAGE$}")))
}

/// Only Linux tells.
fn resident_mib(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib: u64 = status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kib >> 10)
}

fn collect(pipe: impl Read + Send + 'static) -> mpsc::Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        sender.send(pipe.take(MAX_BYTES as u64).read_to_end(&mut bytes).map(|_| bytes)).ok();
    });
    receiver
}
