//! The two kinds of wildcard in Helm: Go's `filepath.Match`, for `.helmignore` and `--show-only`,
//! and gobwas/glob for `.Files.Glob`, which adds `**` and `{a,b}`.

use std::iter::Peekable;
use std::str::Chars;

/// A pattern may stand for this many others through its braces.
const MOST_ALTERNATIVES: usize = 4096;

#[derive(Clone)]
enum Token {
    Literal(char),
    One,
    Star,
    /// `**`, which also crosses slashes.
    Anything,
    Class {
        is_negated: bool,
        ranges: Vec<(char, char)>,
    },
}

/// A compiled pattern.
pub(crate) struct Glob(Vec<Vec<Token>>);

impl Glob {
    /// In the syntax of `filepath.Match`. `None` if it is malformed.
    pub(crate) fn simple(pattern: &str) -> Option<Self> {
        sequence(&mut pattern.chars().peekable(), false, 0).map(Self)
    }

    /// In the syntax of `.Files.Glob`. `None` if it is malformed.
    pub(crate) fn extended(pattern: &str) -> Option<Self> {
        sequence(&mut pattern.chars().peekable(), true, 0).map(Self)
    }

    pub(crate) fn matches(&self, path: &str) -> bool {
        self.0.iter().any(|tokens| matches(tokens, path))
    }
}

/// Follows all ways through the pattern at once, so that no pattern takes exponential time.
fn matches(tokens: &[Token], path: &str) -> bool {
    let ends_right = |token: &Token| !matches!(token, Token::Literal(c) if !path.ends_with(*c));
    if !tokens.last().is_none_or(ends_right) {
        return false;
    }
    let skip_stars = |reached: &mut [bool]| {
        for (index, token) in tokens.iter().enumerate() {
            reached[index + 1] |= reached[index] && matches!(token, Token::Star | Token::Anything);
        }
    };
    let mut reached = vec![false; tokens.len() + 1];
    reached[0] = true;
    skip_stars(&mut reached);
    for c in path.chars() {
        reached[tokens.len()] = false;
        for (index, token) in tokens.iter().enumerate().rev() {
            let (stays, advances) = match token {
                Token::Literal(own) => (false, *own == c),
                Token::One => (false, c != '/'),
                Token::Star => (c != '/', false),
                Token::Anything => (true, false),
                Token::Class { is_negated, ranges } => (
                    false,
                    ranges.iter().any(|(low, high)| (*low..=*high).contains(&c)) != *is_negated,
                ),
            };
            reached[index + 1] |= reached[index] && advances;
            reached[index] &= stays;
        }
        if !reached.contains(&true) {
            return false;
        }
        skip_stars(&mut reached);
    }
    reached[tokens.len()]
}

fn sequence(rest: &mut Peekable<Chars>, extended: bool, depth: usize) -> Option<Vec<Vec<Token>>> {
    let mut all = vec![Vec::new()];
    while let Some(c) = rest.next_if(|c| depth == 0 || !matches!(c, ',' | '}')) {
        let token = match c {
            '*' if extended && rest.next_if_eq(&'*').is_some() => Token::Anything,
            '*' => Token::Star,
            '?' => Token::One,
            '\\' => Token::Literal(rest.next()?),
            '[' => class(rest, if extended { '!' } else { '^' })?,
            '{' if extended && depth < 16 => {
                let mut choices = sequence(rest, true, depth + 1)?;
                while rest.next() == Some(',') {
                    choices.extend(sequence(rest, true, depth + 1)?);
                }
                (all.len() * choices.len() <= MOST_ALTERNATIVES).then_some(())?;
                let joined = |head: &Vec<Token>| {
                    choices.iter().map(|tail| [&head[..], tail].concat()).collect::<Vec<_>>()
                };
                all = all.iter().flat_map(joined).collect();
                continue;
            }
            _ => Token::Literal(c),
        };
        all.iter_mut().for_each(|tokens| tokens.push(token.clone()));
    }
    Some(all)
}

fn class(rest: &mut Peekable<Chars>, negation: char) -> Option<Token> {
    let is_negated = rest.next_if_eq(&negation).is_some();
    let member = |rest: &mut Peekable<Chars>| match rest.next()? {
        '\\' => rest.next(),
        ']' => None,
        c => Some(c),
    };
    let mut ranges = Vec::new();
    while ranges.is_empty() || rest.next_if_eq(&']').is_none() {
        let low = member(rest)?;
        ranges.push((low, if rest.next_if_eq(&'-').is_some() { member(rest)? } else { low }));
    }
    Some(Token::Class { is_negated, ranges })
}
