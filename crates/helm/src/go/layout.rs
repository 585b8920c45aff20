//! Go's time layouts, which spell a format by example: `2006-01-02 15:04:05`.

use jiff::ZonedDateTime;

pub(crate) const DEFAULT: &str = "2006-01-02 15:04:05.999999999 -0700 MST";
pub(crate) const RFC_3339: &str = "2006-01-02T15:04:05.999999999Z07:00";

#[rustfmt::skip]
pub(crate) const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
];

pub(crate) const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// Where one word starts another, the longer comes first.
#[rustfmt::skip]
const WORDS: [&str; 32] = [
    "January", "Jan", "Monday", "Mon", "MST", "002", "01", "02", "03", "04", "05", "06", "15", "1",
    "2006", "2", "__2", "_2", "3", "4", "5", "PM", "pm", "-070000", "-07:00:00", "-0700", "-07:00",
    "-07", "Z070000", "Z07:00:00", "Z0700", "Z07:00",
];

/// One part of a layout.
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Literal(&'a str),
    Word(&'a str),
    /// Such as `.000` or `,999`.
    Fraction(&'a str),
}

pub(crate) fn parts(mut layout: &str) -> impl Iterator<Item = Part<'_>> {
    std::iter::from_fn(move || {
        let first = layout.chars().next()?;
        let word = WORDS.iter().chain(&["Z07"]).find(|word| {
            layout.strip_prefix(**word).is_some_and(|rest| match **word {
                "Jan" | "Mon" => !rest.starts_with(|c: char| c.is_ascii_lowercase()),
                "_2" => !rest.starts_with("006"),
                _ => true,
            })
        });
        let after = &layout[first.len_utf8()..];
        let digits = &after[..after.bytes().take_while(u8::is_ascii_digit).count()];
        let is_run = |digit| !digits.is_empty() && digits.chars().all(|c| c == digit);
        let part = match word {
            Some(word) => Part::Word(word),
            None if matches!(first, '.' | ',') && (is_run('0') || is_run('9')) => {
                Part::Fraction(&layout[..=digits.len()])
            }
            None => Part::Literal(&layout[..first.len_utf8()]),
        };
        let (Part::Literal(text) | Part::Word(text) | Part::Fraction(text)) = part;
        layout = &layout[text.len()..];
        Some(part)
    })
}

/// `Time.Format`.
pub(crate) fn format(time: &ZonedDateTime, layout: &str) -> String {
    let part = |part| match part {
        Part::Literal(text) => text.to_string(),
        Part::Word(own) => word(time, own),
        Part::Fraction(example) => {
            let text = format!("{}{:09}", &example[..1], time.subsec_nanosecond());
            let text = &text[..example.len().min(10)];
            match example.ends_with('9') {
                true => text.trim_end_matches('0').trim_end_matches(['.', ',']).into(),
                false => text.into(),
            }
        }
    };
    parts(layout).map(part).collect()
}

fn word(time: &ZonedDateTime, word: &str) -> String {
    let month = MONTHS[time.month() as usize - 1];
    let weekday = WEEKDAYS[time.weekday().to_sunday_zero_offset() as usize];
    let number: i16 = match word {
        "January" => return month.into(),
        "Jan" => return month[..3].into(),
        "Monday" => return weekday.into(),
        "Mon" => return weekday[..3].into(),
        "PM" => return if time.hour() < 12 { "AM" } else { "PM" }.into(),
        "pm" => return if time.hour() < 12 { "am" } else { "pm" }.into(),
        "MST" if time.time_zone().iana_name().is_none() => return offset(time, "-0700"),
        "MST" => return time.time_zone().to_offset_info(time.timestamp()).abbreviation().into(),
        "2006" => time.year(),
        "06" => time.year() % 100,
        "002" | "__2" => time.day_of_year(),
        "01" | "1" => time.month().into(),
        "02" | "2" | "_2" => time.day().into(),
        "15" => time.hour().into(),
        "03" | "3" => ((time.hour() + 11) % 12 + 1).into(),
        "04" | "4" => time.minute().into(),
        "05" | "5" => time.second().into(),
        _ => return offset(time, word),
    };
    let width = word.len();
    if word.starts_with('_') { format!("{number:width$}") } else { format!("{number:0width$}") }
}

fn offset(time: &ZonedDateTime, word: &str) -> String {
    let seconds = time.offset().seconds();
    if seconds == 0 && word.starts_with('Z') {
        return "Z".into();
    }
    let size = seconds.abs();
    let fields = [size / 3600, size / 60 % 60, size % 60].map(|field| format!("{field:02}"));
    let shown = &fields[..word.bytes().filter(u8::is_ascii_digit).count() / 2];
    let sign = if seconds < 0 { '-' } else { '+' };
    format!("{sign}{}", shown.join(if word.contains(':') { ":" } else { "" }))
}
