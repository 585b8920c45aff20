//! A report as one page that loads nothing. It reads without its script, which only filters.
//!
//! The style and the script are inlined, so the page can be kept as a CI artifact. Names and
//! messages come from other people's manifests, and are escaped wherever they are written.

mod graph;

use std::collections::BTreeSet;

use unitsmith_review::text::{count, escape_html as escape};
use unitsmith_review::{Cause, Verdict, causes, explain, needs_decision, tally};

use crate::phrases::{Table, Tables, overview, remarks, restarts, spans, weight};
use crate::report::Report;
use crate::section::Section;
use crate::shown::{Changes, FieldChange};

impl Report {
    /// The verdict and the decisions are in view, and all else is a click away.
    pub fn html(&self) -> String {
        let mood = match self.verdict() {
            Verdict::Blocked => "error",
            Verdict::Review => "warning",
            Verdict::Routine => "added",
        };
        let gaps: String = self.gaps.iter().map(|gap| format!("<li>{}", inline(gap))).collect();
        let gaps =
            if gaps.is_empty() { gaps } else { format!("<p>Not known:</p><ul>{gaps}</ul>\n") };
        let changes = self.sections.iter().filter_map(|section| section.review.changes.as_ref());
        let units = changes
            .flat_map(|changes| &changes.units)
            .map(|unit| &unit.name)
            .chain(self.findings().filter_map(|finding| finding.unit.as_ref()));
        let options: String = BTreeSet::from_iter(units)
            .iter()
            .map(|unit| format!("<option>{}</option>", escape(unit)))
            .collect();
        let toggle = |kind| {
            format!(r#"<label><input type="checkbox" value="{kind}" checked> {kind}</label>"#)
        };
        let toggles = ["error", "warning", "note", "waived", "added", "changed", "removed"]
            .map(toggle)
            .concat();
        let sections: String = self.sections.iter().map(|part| section(self, part)).collect();
        format!(
            include_str!("page.html"),
            verdict = self.headline(),
            gaps = gaps,
            mood = mood,
            options = options,
            toggles = toggles,
            sections = sections,
            style = include_str!("page.css"),
            script = include_str!("page.js"),
        )
    }
}

fn section(report: &Report, section: &Section) -> String {
    let review = &section.review;
    let mut html = format!("<section><h2>{}</h2>\n", escape(&section.titles.join(", ")));
    let mut more = String::new();
    if let Some(changes) = &review.changes {
        let Tables { versions, images, deletions, skipped, crds } = Tables::of(changes);
        let titled = |each: &Table| {
            (!each.rows.is_empty()).then(|| format!("<h3>{}</h3>\n{}", each.title, table(each)))
        };
        html += &format!("<p>{}</p>\n", overview(changes));
        html.extend(titled(&versions));
        html.extend(
            restarts(changes, usize::MAX).map(|line| format!("<p>{}</p>\n", inline(&line))),
        );
        html.extend([&deletions, &skipped].into_iter().filter_map(titled));
        more += &folded("Units", &graph::svg(&changes.units, &review.findings));
        more.extend(
            [&images, &crds]
                .into_iter()
                .filter(|side| !side.rows.is_empty())
                .map(|side| folded(side.title, &table(side))),
        );
        more += &folded(&count(changes.objects.len(), "object"), &objects(changes));
    }
    html.extend(review.remarks.iter().map(|remark| format!("<p>{}</p>\n", inline(remark))));
    let (decisions, notes): (Vec<_>, Vec<_>) =
        causes(&review.findings).into_iter().partition(|cause| needs_decision(cause.first));
    let list =
        |causes: &[Cause]| String::from_iter(causes.iter().map(|cause| finding(report, cause)));
    if !decisions.is_empty() {
        html += &format!("<h3>To decide</h3>\n{}", list(&decisions));
    }
    html += &folded(&tally(notes.clone()), &list(&notes));
    html + &more + "</section>\n"
}

fn folded(summary: &str, body: &str) -> String {
    match body {
        "" => String::new(),
        body => format!("<details class=group><summary>{summary}</summary>\n{body}</details>\n"),
    }
}

fn finding(report: &Report, cause: &Cause) -> String {
    let finding = cause.summary();
    let (weight, text) = (weight(&finding), explain(finding.code));
    let unit = escape(finding.unit.as_deref().unwrap_or_default());
    let advice = match &finding.waived {
        Some(reason) => format!("<b>Because:</b> {}", escape(reason)),
        None => format!("<b>Fix:</b> {}", inline(finding.hint.as_deref().unwrap_or(text.fix))),
    };
    let waiver = report.waiver(cause).map(|waiver| {
        format!(
            "<pre class=waiver title=\"A waiver, for the list under allow\">{}</pre>",
            escape(&waiver)
        )
    });
    let places = cause.all().map(|finding| {
        let place =
            finding.pos.file().map(|_| escape(&finding.pos.to_string())).unwrap_or_default();
        format!("<li>{} <span class=dim>{place}</span>", inline(&finding.message))
    });
    format!(
        "<details class=\"item finding {weight}\" data-kind={weight} data-unit=\"{unit}\"{}><summary>\
         <span class=badge>{weight}</span> <b>{}</b> <span class=dim>{unit}</span><br>{}</summary>\
         <p>{advice}</p>{}<details><summary class=dim>Why, and where</summary><p>{}</p><ul>{}</ul></details></details>\n",
        if needs_decision(&finding) { " open" } else { "" },
        finding.code,
        inline(&finding.message),
        waiver.unwrap_or_default(),
        inline(text.reason),
        String::from_iter(places),
    )
}

fn table(table: &Table) -> String {
    let head: String = table.head.iter().map(|cell| format!("<th>{cell}")).collect();
    let row = |row: &Vec<String>| {
        format!(
            "<tr>{}\n",
            row.iter().map(|cell| format!("<td>{}", inline(cell))).collect::<String>()
        )
    };
    format!("<table><tr>{head}\n{}</table>\n", table.rows.iter().map(row).collect::<String>())
}

fn objects(changes: &Changes) -> String {
    let entry = |kind: &str,
                 label: &str,
                 unit: &str,
                 name: &str,
                 about: &str,
                 fields: &[FieldChange]| {
        let [unit, name, about] = [unit, name, about].map(escape);
        format!(
            "<details class=\"item object {kind}\" data-kind={kind} data-unit=\"{unit}\"><summary>\
             <span class=badge>{label}</span> <code>{name}</code> <span class=dim>{unit} {about}</span></summary>{}</details>\n",
            fields.iter().map(field).collect::<String>()
        )
    };
    let units = changes.units.iter().filter(|unit| !unit.settings.is_empty());
    let mut html: String = units
        .map(|unit| entry("changed", "changed", &unit.name, "Flux settings", "", &unit.settings))
        .collect();
    for change in &changes.objects {
        let label = change.action.as_str();
        let fields = (label == "changed" && !change.fields.is_empty())
            .then(|| count(change.fields.len(), "field"));
        let about: String = fields
            .into_iter()
            .chain([remarks(change)])
            .filter(|remark| !remark.is_empty())
            .map(|remark| format!("· {remark} "))
            .collect();
        html += &entry(
            &label.replace("orphaned", "removed"),
            label,
            &change.unit,
            &change.object.to_string(),
            &about,
            &change.fields,
        );
    }
    html
}

fn field(field: &FieldChange) -> String {
    let line = |(sign, text)| {
        let tag = match sign {
            '-' => "del",
            '+' => "ins",
            _ => "span",
        };
        format!("<{tag}>{sign} {}</{tag}>", escape(text))
    };
    format!(
        "<pre><b>{}</b>{}</pre>",
        escape(&field.path),
        field.signed_lines().map(line).collect::<String>()
    )
}

fn inline(text: &str) -> String {
    spans(text)
        .map(
            |(piece, is_code)| {
                if is_code { format!("<code>{}</code>", escape(piece)) } else { escape(piece) }
            },
        )
        .collect()
}
