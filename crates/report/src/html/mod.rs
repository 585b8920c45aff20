//! A report as one page that loads nothing. It reads without its script, which only filters.

mod graph;

use std::collections::BTreeSet;

use unitsmith_model::Finding;

use unitsmith_review::explain;
use unitsmith_review::text::{count, escape_html as escape};

use crate::phrases::{Table, overview, remarks, spans, tables, weight};
use crate::report::Report;
use crate::section::Section;
use crate::shown::{Changes, FieldChange};

impl Report {
    pub fn html(&self) -> String {
        let verdict = self.verdict();
        let mood = match self.findings().any(|finding| finding.blocks(true)) {
            _ if self.blocks() => "error",
            true => "warning",
            false => "added",
        };
        let changes = self.sections.iter().filter_map(|section| section.review.changes.as_ref());
        let units = changes
            .flat_map(|it| &it.units)
            .map(|unit| &unit.name)
            .chain(self.findings().filter_map(|it| it.unit.as_ref()));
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
        let sections: String = self.sections.iter().map(section).collect();
        format!(
            include_str!("page.html"),
            verdict = verdict,
            mood = mood,
            options = options,
            toggles = toggles,
            sections = sections,
            style = include_str!("page.css"),
            script = include_str!("page.js"),
        )
    }
}

fn section(section: &Section) -> String {
    let review = &section.review;
    let mut html = format!("<section><h2>{}</h2>\n", escape(&section.titles.join(", ")));
    if let Some(changes) = &review.changes {
        html += &format!("<p>{}</p>\n", overview(changes));
    }
    html.extend(review.remarks.iter().map(|remark| format!("<p>{}</p>\n", inline(remark))));
    if !review.findings.is_empty() {
        html += "<h3>Findings</h3>\n";
        html.extend(review.findings.iter().map(finding));
    }
    if let Some(changes) = &review.changes {
        html += &graph::svg(&changes.units, &review.findings);
        html.extend(tables(changes).iter().filter(|it| !it.rows.is_empty()).map(table));
        html += &objects(changes);
    }
    html + "</section>\n"
}

fn finding(finding: &Finding) -> String {
    let (weight, text) = (weight(finding), explain(finding.code));
    let unit = escape(finding.unit.as_deref().unwrap_or_default());
    let place = finding
        .pos
        .file()
        .map(|_| format!("<p class=dim>{}</p>", escape(&finding.pos.to_string())))
        .unwrap_or_default();
    let advice = match &finding.waived {
        Some(reason) => format!("<b>Because:</b> {}", escape(reason)),
        None => format!("<b>Fix:</b> {}", inline(finding.hint.as_deref().unwrap_or(text.fix))),
    };
    format!(
        "<details class=\"item finding {weight}\" data-kind={weight} data-unit=\"{unit}\"{}><summary>\
         <span class=badge>{weight}</span> <b>{}</b> <span class=dim>{unit}</span><br>{}</summary>\
         <p>{advice}</p><p class=dim>{}</p>{place}</details>\n",
        if finding.blocks(false) { " open" } else { "" },
        finding.code,
        inline(&finding.message),
        inline(text.reason),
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
    format!(
        "<h3>{}</h3>\n<table><tr>{head}\n{}</table>\n",
        table.title,
        table.rows.iter().map(row).collect::<String>()
    )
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
            .filter(|it| !it.is_empty())
            .map(|it| format!("· {it} "))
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
    if html.is_empty() { html } else { format!("<h3>Objects</h3>\n{html}") }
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
