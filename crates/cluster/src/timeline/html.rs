//! A timeline as one page that loads nothing and runs no script.

use unitsmith_review::text::escape_html as escape;

use super::{Comparison, Timeline, Track, duration};

/// The seconds between two marks of the axis, of which the first that gives few enough is taken.
const STEPS: [f64; 13] =
    [1., 2., 5., 10., 30., 60., 120., 300., 600., 1200., 3600., 21600., 86400.];
const MOST_MARKS: f64 = 10.0;

impl Timeline {
    /// A page with a bar chart of all units, and a table of the critical path.
    pub fn html(&self) -> String {
        let body =
            format!("{}<h2>Critical path</h2>\n{}", self.chart(self.total), table(&self.rows()));
        page(&self.headline(), &body)
    }

    /// `span` is the time that the chart's width stands for.
    fn chart(&self, span: f64) -> String {
        let percent = |seconds: f64| format!("{:.3}%", 100.0 * seconds / span.max(0.001));
        let interval =
            STEPS.into_iter().find(|step| span / step <= MOST_MARKS).unwrap_or(span / MOST_MARKS);
        let times = (0..).map(|at| f64::from(at) * interval).take_while(|time| *time <= span);
        let mark = |time: f64| {
            format!("<i style=\"left:{}\">{}</i>", percent(time), duration(time).replace('-', "0"))
        };
        let mut html = format!(
            "<div class=chart><div class=\"row axis\"><span></span><div>{}</div><span>worked</span></div>\n",
            times.map(mark).collect::<String>()
        );
        for (at, unit) in self.units.iter().enumerate() {
            let step = self.path.iter().find(|step| step.unit == at);
            let place =
                |from: f64, to: f64| format!("left:{};width:{}", percent(from), percent(to - from));
            let path = step.map(|step| format!("<u style=\"{}\"></u>", place(step.from, step.to)));
            html += &format!(
                "<div class=\"row unit{}\"><span title=\"{}\">{}</span><div style=\"background-size:{}\">{}{}</div><span>{}</span></div>\n",
                if step.is_some() { " critical" } else { "" },
                escape(&unit.id),
                escape(&unit.name),
                percent(interval),
                bars(unit, &place),
                path.unwrap_or_default(),
                duration(unit.worked(0.0)),
            );
        }
        html + "</div>\n"
    }
}

impl Comparison<'_> {
    /// Both charts have one scale.
    pub fn html(&self) -> String {
        let span = self.sides[0].total.max(self.sides[1].total);
        let charts = self.sides.map(|timeline| {
            format!("<h2>{}</h2>\n{}", escape(&timeline.name), timeline.chart(span))
        });
        page(&self.headline(), &(table(&self.rows()) + &charts.concat()))
    }
}

fn bars(unit: &Track, place: &dyn Fn(f64, f64) -> String) -> String {
    let bar = |span: &super::Span| {
        let state = span.state.as_str();
        let title = format!("{state} for {} {}", duration(span.to - span.from), span.message);
        format!(
            "<b class={state} style=\"{}\" title=\"{}\"></b>",
            place(span.from, span.to),
            escape(title.trim_end())
        )
    };
    unit.spans.iter().map(bar).collect()
}

fn table(rows: &[[String; 5]]) -> String {
    let row = |(at, row): (usize, &[String; 5])| {
        let cells = row
            .iter()
            .map(|cell| format!("<{}>{}", if at == 0 { "th" } else { "td" }, escape(cell)));
        format!("<tr>{}\n", cells.collect::<String>())
    };
    format!("<table>{}</table>\n", rows.iter().enumerate().map(row).collect::<String>())
}

fn page(title: &str, body: &str) -> String {
    format!(
        include_str!("page.html"),
        title = escape(title),
        style = include_str!("page.css"),
        body = body
    )
}
