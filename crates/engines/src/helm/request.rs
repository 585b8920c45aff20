//! What Helm is asked to render.

use std::io;
use std::path::Path;

use super::files::ChartFiles;

/// The arguments of one `helm template`.
#[derive(Debug, Clone)]
pub struct HelmRequest {
    pub chart: ChartFiles,
    pub release_name: Option<String>,
    pub namespace: Option<String>,
    pub name_template: Option<String>,
    /// The contents of values files. A later one wins.
    pub values: Vec<Vec<u8>>,
    pub api_versions: Vec<String>,
    pub kube_version: Option<String>,
    pub include_crds: bool,
    pub skip_tests: bool,
    pub skip_hooks: bool,
}

impl HelmRequest {
    /// With CRDs and without tests, as an installation has them.
    pub fn new(chart: ChartFiles) -> Self {
        Self {
            chart,
            release_name: None,
            namespace: None,
            name_template: None,
            values: Vec::new(),
            api_versions: Vec::new(),
            kube_version: None,
            include_crds: true,
            skip_tests: true,
            skip_hooks: false,
        }
    }

    /// All but the chart. Each value is joined to its flag, or follows `--`, so none can be taken
    /// for a flag.
    pub(super) fn arguments(&self) -> Vec<String> {
        let switches = [
            ("--include-crds", self.include_crds),
            ("--skip-tests", self.skip_tests),
            ("--no-hooks", self.skip_hooks),
            ("--generate-name", self.release_name.is_none() && self.name_template.is_none()),
        ];
        let mut arguments = vec!["template".to_string()];
        arguments.extend(switches.iter().filter(|(_, on)| *on).map(|(flag, _)| flag.to_string()));
        arguments.push(format!("--namespace={}", self.namespace.as_deref().unwrap_or("default")));
        arguments.extend(self.name_template.iter().map(|it| format!("--name-template={it}")));
        arguments.extend(self.kube_version.iter().map(|it| format!("--kube-version={it}")));
        arguments.extend(self.api_versions.iter().map(|it| format!("--api-versions={it}")));
        arguments
            .extend((0..self.values.len()).map(|index| format!("--values={}", values_file(index))));
        arguments.push("--".into());
        arguments.extend(self.release_name.clone());
        arguments
    }

    pub(super) fn write(&self, folder: &Path) -> io::Result<&'static str> {
        for (index, values) in self.values.iter().enumerate() {
            std::fs::write(folder.join(values_file(index)), values)?;
        }
        self.chart.write(folder)
    }
}

fn values_file(index: usize) -> String {
    format!("values-{}.yaml", index + 1)
}
