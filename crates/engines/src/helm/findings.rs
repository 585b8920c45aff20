//! What the engine has to say, as findings.

use unitsmith_helm::{ErrorKind, Query, Rendered, WarningKind};
use unitsmith_model::{Code, Error, Finding, Obstacle};

/// An error of the engine, at its template's line.
pub fn chart_error(cause: unitsmith_helm::Error) -> Error {
    let error = Error::input(cause.message()).at(cause.pos());
    match (cause.kind(), cause.callers().last()) {
        (ErrorKind::Unsupported, _) => error.hint("set UNITSMITH_HELM to render with a real helm"),
        (ErrorKind::KubeVersion, _) => {
            let hint = "take a version of the chart that admits this Kubernetes";
            error.code(Code::VersionSkew).obstacle(Obstacle::KubeVersion).hint(hint)
        }
        (_, Some(outermost)) => error.hint(format!("it is reached from {outermost}")),
        _ => error,
    }
}

/// A render's warnings and its unused values.
pub fn chart_findings(rendered: &Rendered) -> Vec<Finding> {
    let warnings = rendered.warnings.iter().map(|warning| {
        let code = match warning.kind {
            WarningKind::DuplicateKey => Code::DuplicateKey,
            WarningKind::UnknownHook => Code::ChartHook,
            WarningKind::ParserComplaint => Code::UnknownValue,
        };
        Finding::warning(code, &warning.message).about(&warning.message).at(&warning.pos)
    });
    let unused = rendered.unused.iter().map(|unused| {
        let message = format!("no template reads `{}`", unused.path);
        let finding = Finding::warning(Code::UnusedValue, message).about(&unused.path);
        let hints = unused.nearest.iter().map(|key| format!("the chart has `{key}`"));
        hints.fold(finding.at(&unused.pos), Finding::hint)
    });
    warnings.chain(unused).collect()
}

/// For a chart whose objects are applied without Helm, so that `lookup` never finds anything.
pub(super) fn blind_lookups(queries: &[Query]) -> Option<Finding> {
    const SHOWN: usize = 3;
    let name = |query: &Query| match query.name.as_str() {
        "" => format!("every {}", query.kind),
        name => format!("{}/{name}", query.kind),
    };
    let mut names = queries.iter().take(SHOWN).map(name).collect::<Vec<_>>().join(", ");
    if queries.len() > SHOWN {
        names += &format!(" and {} more", queries.len() - SHOWN);
    }
    let message = format!(
        "the chart's output depends on `lookup` of {names}, which finds nothing without Helm"
    );
    let hint = "give the chart as values what it would look up, or use `delivery: helmRelease`";
    (!queries.is_empty()).then(|| Finding::note(Code::ChartLookup, message).hint(hint))
}
