//! Derives, from a pattern over decoded text, one that every line with a match has in its raw JSON.

use std::fmt::Write;

use regex_syntax::hir::{Class, Hir, HirKind};

/// A class this small is a letter in its cases.
const MAX_CLASS: usize = 4;
/// Longer runs are no more selective, only slower to compile.
const MAX_RUN: usize = 32;

/// A pattern over raw bytes, and roughly how selective it is.
struct Required {
    pattern: String,
    weight: usize,
}

/// `None` when the pattern requires no particular text.
pub fn raw_pattern(hir: &Hir) -> Option<String> {
    required(hir).map(|required| required.pattern)
}

fn required(hir: &Hir) -> Option<Required> {
    match hir.kind() {
        HirKind::Capture(capture) => required(&capture.sub),
        HirKind::Repetition(repetition) if repetition.min > 0 => required(&repetition.sub),
        HirKind::Alternation(branches) => {
            let branches: Vec<_> = branches.iter().map(required).collect::<Option<_>>()?;
            let weight = branches.iter().map(|branch| branch.weight).min()?;
            let patterns: Vec<_> = branches.into_iter().map(|branch| branch.pattern).collect();
            Some(Required { pattern: patterns.join("|"), weight })
        }
        HirKind::Concat(parts) => {
            let runs = parts.split(|part| positions(part).is_none());
            let nested = parts.iter().filter(|part| positions(part).is_none()).filter_map(required);
            runs.filter_map(best_run).chain(nested).max_by_key(|required| required.weight)
        }
        _ => best_run(std::slice::from_ref(hir)),
    }
}

/// The characters allowed at each position of a literal or a small class.
fn positions(hir: &Hir) -> Option<Vec<Vec<char>>> {
    match hir.kind() {
        HirKind::Literal(literal) => {
            Some(str::from_utf8(&literal.0).ok()?.chars().map(|c| vec![c]).collect())
        }
        HirKind::Class(Class::Unicode(class)) => {
            let members: Vec<_> = class
                .iter()
                .flat_map(|range| range.start()..=range.end())
                .take(MAX_CLASS + 1)
                .collect();
            (1..=MAX_CLASS).contains(&members.len()).then(|| vec![members])
        }
        _ => None,
    }
}

/// Prefers a stretch that no encoder escapes, which can be searched for as a plain literal.
fn best_run(parts: &[Hir]) -> Option<Required> {
    let run = parts.iter().map(positions).collect::<Option<Vec<_>>>()?.concat();
    let longest_without = |breaks: fn(char) -> bool| {
        run.split(|members| members.iter().copied().any(breaks)).max_by_key(|stretch| stretch.len())
    };
    let plain = longest_without(|c| !is_never_escaped(c)).filter(|stretch| stretch.len() >= 6);
    // NULs and invalid bytes decode to something else than was written.
    let stretch = plain.or(longest_without(|c| c == '\0' || c == char::REPLACEMENT_CHARACTER))?;
    let spellings = |members: &Vec<char>| {
        members.iter().copied().map(raw_spellings).collect::<Vec<_>>().join("|")
    };
    let pattern = stretch
        .iter()
        .take(MAX_RUN)
        .map(|members| ["(?:", &spellings(members), ")"].concat())
        .collect();
    (!stretch.is_empty()).then_some(Required { pattern, weight: stretch.len() })
}

fn is_never_escaped(character: char) -> bool {
    character.is_ascii_alphanumeric() || " _-.,:;()[]{}*#@!?$%^|~".contains(character)
}

/// The ways to write a character in a JSON string, or in JSON inside a JSON string.
fn raw_spellings(character: char) -> String {
    let mut spellings = format!(r"\x{{{:x}}}", u32::from(character));
    if is_never_escaped(character) {
        return spellings;
    }
    spellings.push('|');
    for unit in character.encode_utf16(&mut [0; 2]) {
        write!(spellings, r"\\{{1,2}}u(?i-u:{unit:04x})").expect("writing to a string");
    }
    spellings
        + match character {
            '"' => r#"|\\{1,3}""#,
            '/' => r"|\\{1,3}/",
            '\\' => r"|\\{2,4}",
            '\n' | '\r' | '\t' | '\u{8}' | '\u{c}' => r"|\\{1,2}[nrtbf]",
            _ => "",
        }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use proptest::prelude::*;

    use super::*;

    fn admits(pattern: &str, raw: &str) -> bool {
        raw_pattern(&regex_syntax::parse(pattern).unwrap()).is_none_or(|raw_pattern| {
            regex::bytes::Regex::new(&raw_pattern).unwrap().is_match(raw.as_bytes())
        })
    }

    /// As an encoder would write it that escapes all it may.
    fn escaped(text: &str) -> String {
        text.encode_utf16().fold(String::new(), |mut raw, unit| {
            match char::from_u32(unit.into()).filter(|&c| is_never_escaped(c)) {
                Some(plain) => raw.push(plain),
                None => write!(raw, "\\u{unit:04X}").unwrap(),
            }
            raw
        })
    }

    proptest! {
        #[test]
        fn no_spelling_of_a_match_is_filtered_out(text in r#"[abK"\\/<\n\té😀 ]{1,12}"#) {
            let once = serde_json::to_string(&text).unwrap();
            let literal = regex::escape(&text);
            for pattern in [format!("(?i){literal}"), format!(r"\s*({literal}|zz)+"), literal] {
                for raw in [&once, &serde_json::to_string(&once).unwrap(), &escaped(&text)] {
                    prop_assert!(admits(&pattern, raw), "{} in {}", pattern, raw);
                }
            }
        }
    }

    #[test]
    fn lines_without_the_required_text_are_filtered_out() {
        assert!(!admits(r"error E\d+", "warning E1"));
        assert!(!admits("数据", "plain"));
        assert!(admits(r"\d+", "plain"));
    }
}
