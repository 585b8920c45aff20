//! What a chart has printed, and what is known about that.
//!
//! A chart with random values has two passes of output. Callers take both through the same steps,
//! and the fields in which the results differ are the volatile ones.

use std::sync::Arc;

use unitsmith_kustomize::ChartOutput;
use unitsmith_model::{ChartFacts, Code, Finding, Result};
use unitsmith_yaml::Node;

use super::marking::Marking;
use super::printed::{self, DuplicateKeys, Printed};

/// Which of two forms of a chart's output a build is given. They differ wherever that is random
/// or the time, and nowhere else.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    /// The output itself.
    First,
    /// The one to compare it with.
    Second,
}

/// The result of one request.
#[derive(Default)]
pub struct Output {
    text: Vec<u8>,
    /// What another run printed, if that differs in a way that `marking` does not know of.
    second_run: Option<Vec<u8>>,
    marking: Marking,
    /// What the render has warned of, such as a value that no template reads.
    pub findings: Vec<Finding>,
    /// Values that came from a Secret or went into one, and what the chart has made of them.
    pub secrets: Vec<String>,
    /// `None` from a real helm.
    pub facts: Option<Arc<ChartFacts>>,
}

impl Output {
    pub(super) fn of_two_runs(first: Vec<u8>, second: Vec<u8>) -> Self {
        let second_run = Some(second).filter(|second| *second != first);
        Self { text: first, second_run, ..Self::default() }
    }

    pub(super) fn of_engine(
        (text, second_run): (Vec<u8>, Option<Vec<u8>>),
        marking: Marking,
        (findings, secrets, facts): (Vec<Finding>, Vec<String>, ChartFacts),
    ) -> Self {
        Self { text, second_run, marking, findings, secrets, facts: Some(facts.into()) }
    }

    /// The two passes differ.
    pub fn varies(&self) -> bool {
        self.second_run.is_some() || self.marking.varies()
    }

    fn text(&self, pass: Pass) -> &[u8] {
        self.second_run.as_ref().filter(|_| pass == Pass::Second).unwrap_or(&self.text)
    }

    fn finish(&self, object: &mut Node, pass: Pass) {
        if pass == Pass::Second && self.second_run.is_some() {
            // The marks are of the first text.
        } else if pass == Pass::Second && self.marking.varies() {
            self.marking.bracket(object);
        } else if self.marking.is_traced() {
            self.marking.place(object);
        }
    }

    /// The objects, as Helm reads them. What only that shows is added to `findings`.
    pub fn objects(&self, pass: Pass, findings: &mut Vec<Finding>) -> Result<Vec<Printed>> {
        let is_marked = self.marking.is_traced() || pass == Pass::Second && self.marking.varies();
        let finish = |object: &mut Node| self.finish(object, pass);
        let keeps_lines = self.marking.is_traced() && pass == Pass::First;
        let repeats = match self.findings.iter().any(|finding| finding.code == Code::DuplicateKey) {
            _ if self.facts.is_none() => DuplicateKeys::Unknown,
            true => DuplicateKeys::Reported,
            false => DuplicateKeys::None,
        };
        printed::read(
            self.text(pass),
            (is_marked.then_some(&finish), keeps_lines),
            repeats,
            findings,
        )
    }

    /// For kustomize, which reads the text in its own way.
    pub(crate) fn for_kustomize(self: Arc<Self>, pass: Pass) -> ChartOutput {
        let text = self.text(pass).into();
        ChartOutput { text, finish: Box::new(move |object| self.finish(object, pass)) }
    }
}
