//! The patterns of `${X#…}` and `${X%…}`: `*`, `?`, `[a-z]`, `[^a-z]` and `\`.

enum Part {
    Run,
    /// One character, which is in one of the ranges or, if negated, in none.
    One {
        ranges: Vec<(char, char)>,
        negated: bool,
    },
}

/// Takes the shortest (`#`, `%`) or longest (`##`, `%%`) match off the start (`#`) or the end (`%`).
pub(super) fn trim(value: &str, pattern: &str, mark: &str) -> String {
    // Flux trims an end by reversing both texts, so there a class has to be written backwards.
    let turn = |text: &str| {
        if mark.starts_with('%') { text.chars().rev().collect() } else { text.to_string() }
    };
    let Some(parts) = parse(&turn(pattern)) else { return value.into() };
    let letters: Vec<char> = turn(value).chars().collect();
    // Whether the parts so far match the first N letters.
    let mut matches = vec![false; letters.len() + 1];
    matches[0] = true;
    for part in parts {
        match part {
            Part::Run => (1..matches.len()).for_each(|at| matches[at] |= matches[at - 1]),
            Part::One { ranges, negated } => {
                for (at, letter) in letters.iter().enumerate().rev() {
                    let listed = ranges.iter().any(|(low, high)| (low..=high).contains(&letter));
                    matches[at + 1] = matches[at] && listed != negated;
                }
                matches[0] = false;
            }
        }
    }
    let mut lengths = (1..matches.len()).filter(|&at| matches[at]);
    let length = if mark.len() == 2 { lengths.next_back() } else { lengths.next() };
    turn(&letters[length.unwrap_or(0)..].iter().collect::<String>())
}

fn parse(pattern: &str) -> Option<Vec<Part>> {
    let (mut parts, mut letters) = (Vec::new(), pattern.chars().peekable());
    while let Some(letter) = letters.next() {
        let only = |letter| Part::One { ranges: vec![(letter, letter)], negated: false };
        parts.push(match letter {
            '*' => Part::Run,
            '?' => Part::One { ranges: Vec::new(), negated: true },
            '\\' => only(letters.next()?),
            '[' => {
                let (mut ranges, negated) = (Vec::new(), letters.next_if_eq(&'^').is_some());
                while ranges.is_empty() || letters.next_if_eq(&']').is_none() {
                    let low = letters.next()?;
                    ranges.push((
                        low,
                        if letters.next_if_eq(&'-').is_some() { letters.next()? } else { low },
                    ));
                }
                Part::One { ranges, negated }
            }
            letter => only(letter),
        });
    }
    Some(parts)
}
