//! The files of this repository that are made from the code.

use unitsmith_model::Code;
use unitsmith_review::explain;
use unitsmith_testkit::assert_generated;

const FINDINGS: &str = "# Findings

<!-- Generated from crates/review/src/rules. -->

An *error* will break a cluster or lose data. A *warning* very likely is a mistake. A *note* is for the
reviewer. `unitsmith explain CODE` prints the same texts, and [review.md](review.md#waivers) says how to
accept a finding.
";

#[test]
fn the_list_of_findings_is_current() {
    let (mut index, mut texts) = (String::new(), String::new());
    let group = |code: &Code| match code {
        _ if code.is_upgrade() => "Of an upgrade",
        _ if code.needs_server() => "From an API server or a registry",
        _ => "Of one release",
    };
    for codes in Code::ALL.chunk_by(|a, b| group(a) == group(b)) {
        let title = group(&codes[0]);
        index += &format!("\n| {title} | Meaning |\n|---|---|\n");
        for code in codes {
            let text = explain(*code);
            index += &format!("| [`{code}`](#{code}) | {} |\n", text.summary);
            texts += &format!(
                "\n## {code}\n\n{} {}\n\n**Fix:** {}\n",
                text.summary, text.reason, text.fix
            );
        }
    }
    assert_generated("docs/findings.md", &format!("{FINDINGS}{index}{texts}"));
}
