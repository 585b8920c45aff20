//! The options that make a side a Flux repository.
//!
//! Most of them supply what the cluster has and git does not, such as a variable from a Secret. The
//! files that they name are read here, so the `flux` crate is handed values.

use std::path::{Path, PathBuf};

use unitsmith_model::{Error, Fs, Object, Result, Version};
use unitsmith_ops::{Clusters, FluxOptions, Loader, OptionNames, SourceMapping};
use unitsmith_source::DiskFs;

use crate::app::App;

#[derive(clap::Args)]
#[command(next_help_heading = "Flux repository options")]
pub(crate) struct Flux {
    /// The folder of a Flux repository that the cluster is bootstrapped from [default: those that are found]
    #[arg(long = "flux", id = "flux", value_name = "PATH")]
    entry: Option<String>,
    /// Read a source from a folder, which starts in each side; URL=DIR covers all at a URL; may be repeated
    #[arg(long, value_name = "KIND/NAME=DIR")]
    source: Vec<SourceMapping>,
    /// The value of a variable, or of a `targetPath`, that is in SOPS or in the cluster; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// ConfigMaps, Secrets, sources and CRDs that the cluster has and the repository lacks; may be repeated
    #[arg(long, value_name = "FILE")]
    assume: Vec<PathBuf>,
    /// What a ResourceSetInputProvider gets from its service, as a YAML list of maps; may be repeated
    #[arg(long, value_name = "PROVIDER=FILE")]
    inputs: Vec<String>,
    /// Leave a unit unrendered, with no error; may be repeated
    #[arg(long, value_name = "UNIT")]
    skip: Vec<String>,
}

impl Flux {
    pub(crate) fn names_entry(&self) -> bool {
        self.entry.is_some()
    }

    /// One of these options is given, so the sides are Flux repositories.
    pub(crate) fn is_given(&self) -> bool {
        let Self { entry, source, var, assume, inputs, skip } = self;
        entry.is_some() || source.len() + var.len() + assume.len() + inputs.len() + skip.len() > 0
    }

    /// Has `loader` read folders as Flux repositories.
    pub(crate) fn apply(
        &self,
        app: &App,
        loader: Loader,
        kubernetes: Option<&Version>,
    ) -> Result<Loader> {
        let clusters =
            if self.names_entry() { Clusters::Named } else { Clusters::Found(app.shard()) };
        Ok(loader.with_flux(self.options(app, kubernetes)?, clusters))
    }

    fn options(&self, app: &App, kubernetes: Option<&Version>) -> Result<FluxOptions> {
        let mut options = FluxOptions {
            entry: self.entry.clone().unwrap_or_default(),
            sources: self.source.clone(),
            skipped: self.skip.clone(),
            kubernetes: kubernetes.cloned(),
            names: OptionNames {
                sources: "--source",
                variables: "--var",
                assumed: "--assume",
                inputs: "--inputs",
            },
            ..FluxOptions::default()
        };
        for given in &self.var {
            // clap would quote the value in its own error.
            let (name, value) = given
                .split_once('=')
                .ok_or_else(|| Error::environment("--var takes NAME=VALUE"))?;
            options.variables.insert(name.into(), value.into());
        }
        let here = &app.current_folder;
        let read = |file: &Path| DiskFs::new(here).read_yaml(&here.join(file));
        for file in &self.assume {
            for document in read(file)? {
                let list = document.get("items").map(|items| items.items());
                for node in list.unwrap_or(std::slice::from_ref(&document)) {
                    options.assumed.push(Object::new(node)?);
                }
            }
        }
        for given in &self.inputs {
            let (name, file) = given
                .split_once('=')
                .ok_or_else(|| Error::environment("--inputs takes PROVIDER=FILE"))?;
            let inputs = options.inputs.entry(name.into()).or_default();
            for document in read(Path::new(file))?.into_iter().filter(|node| !node.is_null()) {
                let list = if document.is_seq() {
                    document.items()
                } else {
                    std::slice::from_ref(&document)
                };
                if let Some(wrong) = list.iter().find(|input| !input.is_map()) {
                    return Err(Error::input("an input must be a map").at(wrong.pos()));
                }
                inputs.extend(list.iter().map(|input| input.as_yaml_1_1()));
            }
        }
        Ok(options)
    }
}
