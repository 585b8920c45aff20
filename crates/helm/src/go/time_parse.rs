//! Reading a time by one of Go's layouts, for `toDate`.

use jiff::ZonedDateTime;
use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};

use super::layout::{self, MONTHS, Part, WEEKDAYS};

/// `time.ParseInLocation`, with `local` for a text that names no zone.
pub(crate) fn parse(layout: &str, text: &str, local: &TimeZone) -> Option<ZonedDateTime> {
    let mut reader = Reader { rest: text, month: 1, day: 1, ..Reader::default() };
    let mut parts = layout::parts(layout).peekable();
    while let Some(part) = parts.next() {
        match part {
            Part::Literal(" ") => {
                while parts.next_if(|next| matches!(next, Part::Literal(" "))).is_some() {}
                if !reader.rest.is_empty() {
                    reader.rest = reader.rest.strip_prefix(' ')?.trim_start_matches(' ');
                }
            }
            Part::Literal(literal) => reader.rest = reader.rest.strip_prefix(literal)?,
            Part::Fraction(example) => {
                let length = reader.fraction();
                (example.ends_with('9') || length == example.len()).then_some(())?;
            }
            Part::Word(word) => {
                reader.word(word)?;
                // Go takes a fraction after the seconds even where the layout has none.
                if matches!(word, "05" | "5") && !matches!(parts.peek(), Some(Part::Fraction(_))) {
                    reader.fraction();
                }
            }
        }
    }
    reader.finish(local)
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    year: i16,
    month: i8,
    day: i8,
    day_of_year: Option<i16>,
    clock: [i8; 3],
    nanosecond: i32,
    is_afternoon: Option<bool>,
    zone: Option<TimeZone>,
}

impl Reader<'_> {
    fn number<T: std::str::FromStr>(&mut self, least: usize, most: usize) -> Option<T> {
        let length = self.rest.bytes().take(most).take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        digits.parse().ok().filter(|_| length >= least)
    }

    fn name(&mut self, names: &[&str], is_short: bool) -> Option<usize> {
        names.iter().position(|name| {
            let name = if is_short { &name[..3] } else { name };
            let own = self.rest.split_at_checked(name.len());
            let own = own.filter(|(own, _)| own.eq_ignore_ascii_case(name));
            own.map(|(_, rest)| self.rest = rest).is_some()
        })
    }

    /// Reads a fraction of a second if one is next, and returns its length.
    fn fraction(&mut self) -> usize {
        let after = self.rest.strip_prefix(['.', ',']).unwrap_or_default();
        let length = after.bytes().take_while(u8::is_ascii_digit).count();
        if length == 0 {
            return 0;
        }
        self.nanosecond = format!("{:0<9.9}", &after[..length]).parse().unwrap_or_default();
        self.rest = &after[length..];
        length + 1
    }

    fn word(&mut self, word: &str) -> Option<()> {
        if word.starts_with('_') {
            self.rest = self.rest.trim_start_matches(' ');
        }
        let least = if word.starts_with('0') { word.len() } else { 1 };
        match word {
            "January" | "Jan" => self.month = self.name(&MONTHS, word == "Jan")? as i8 + 1,
            "Monday" | "Mon" => drop(self.name(&WEEKDAYS, word == "Mon")?),
            "PM" | "pm" => self.is_afternoon = Some(self.name(&["AM", "PM"], false)? == 1),
            "2006" => self.year = self.number(4, 4)?,
            "06" => self.year = (self.number::<i16>(2, 2)? + 31) % 100 + 1969,
            "002" | "__2" => self.day_of_year = Some(self.number(least, 3)?),
            "01" | "1" => self.month = self.number(least, 2)?,
            "02" | "2" | "_2" => self.day = self.number(least, 2)?,
            "15" => self.clock[0] = self.number(1, 2)?,
            "03" | "3" => self.clock[0] = self.number(least, 2).filter(|hour| *hour <= 12)?,
            "04" | "4" => self.clock[1] = self.number(least, 2)?,
            "05" | "5" => self.clock[2] = self.number(least, 2)?,
            "MST" => {
                let length = self.rest.bytes().take_while(u8::is_ascii_uppercase).count();
                (3..=5).contains(&length).then(|| self.rest = &self.rest[length..])?;
                // Go gives a name that it does not know the offset 0.
                self.zone.get_or_insert(TimeZone::UTC);
            }
            _ if word.starts_with('Z') && self.rest.starts_with('Z') => {
                (self.rest, self.zone) = (&self.rest[1..], Some(TimeZone::UTC));
            }
            _ => self.offset(word)?,
        }
        Some(())
    }

    fn offset(&mut self, word: &str) -> Option<()> {
        let sign = if self.rest.starts_with('-') { -1 } else { 1 };
        self.rest = self.rest.strip_prefix(['+', '-'])?;
        let mut seconds = 0;
        let fields = word.bytes().filter(u8::is_ascii_digit).count() / 2;
        for scale in [3600, 60, 1].into_iter().take(fields) {
            if scale < 3600 && word.contains(':') {
                self.rest = self.rest.strip_prefix(':')?;
            }
            seconds += scale * self.number::<i32>(2, 2)?;
        }
        self.zone = Some(TimeZone::fixed(Offset::from_seconds(sign * seconds).ok()?));
        Some(())
    }

    fn finish(self, local: &TimeZone) -> Option<ZonedDateTime> {
        let [hour, minute, second] = self.clock;
        let hour = match self.is_afternoon {
            Some(true) if hour < 12 => hour + 12,
            Some(false) if hour == 12 => 0,
            _ => hour,
        };
        let mut date = Date::new(self.year, self.month, self.day).ok()?;
        if let Some(day) = self.day_of_year {
            date = date.with().day_of_year(day).build().ok()?;
        }
        let time = date.to_datetime(Time::new(hour, minute, second, self.nanosecond).ok()?);
        time.to_zoned_datetime(self.zone.unwrap_or_else(|| local.clone()))
            .ok()
            .filter(|_| self.rest.is_empty())
    }
}
