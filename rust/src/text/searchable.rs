//! Turns text into the words that the index holds, parted by spaces for SQLite's `ascii` tokenizer.
//!
//! SQLite could stem by itself, but at twice the cost and on the one thread that writes.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::without_colour_codes;
use super::words::{fold, name_parts, stem, word_spans};

/// Stands between two texts, so that no phrase spans them. No query has it, as it is no word.
const BREAK: &[u8] = "¶ ".as_bytes();
const BLOCK: usize = 64;
const SHORT: usize = 16;
const MEMO_BITS: u32 = 15;

thread_local! {
    /// Short runs that were seen lately, each with its words; their length is the last byte.
    /// A run with a camelCase name is not among them.
    static MEMO: RefCell<Vec<[u128; 2]>> = RefCell::new(vec![[0; 2]; 1 << MEMO_BITS]);
}

/// Appends each word's stem and a space, then the parts of each camelCase name, then a break.
///
/// The parts stand apart, so that a phrase matches whether or not it is typed with the capitals.
pub fn push_searchable(text: &str, out: &mut Vec<u8>) {
    let text = without_colour_codes(text, " ");
    let mut names = Vec::new();
    out.reserve(text.len() + SHORT);
    MEMO.with_borrow_mut(|memo| {
        each_run(&text, |run| push_run(&text, run, memo, &mut names, out));
        out.extend_from_slice(BREAK);
        for parts in names {
            for part in parts {
                push_run(&text, part, memo, &mut Vec::new(), out);
            }
            out.extend_from_slice(BREAK);
        }
    });
}

/// A text's words, each as it stands and folded.
pub fn folded_words(text: &str) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
    let words = word_spans(text).map(|span| (&text[span.clone()], folded_at(text, span)));
    words.filter(|(_, folded)| !folded.is_empty())
}

/// Also spells out `C++` and `C#`, which would otherwise be the word `c`.
pub(super) fn folded_at(text: &str, span: Range<usize>) -> Cow<'_, str> {
    let (word, after) = text[span.start..].split_at(span.len());
    match (word.as_bytes(), after.as_bytes()) {
        ([b'A'..=b'z'], [b'+', b'+', ..]) => fold(word) + "plusplus",
        ([b'A'..=b'z'], [b'#', ..]) => fold(word) + "sharp",
        _ => fold(word),
    }
}

/// The places of each camelCase name's parts.
type Names = Vec<Vec<Range<usize>>>;

/// Visits each run of ASCII letters, digits and non-ASCII bytes. No word crosses a run's edge.
#[inline]
pub(super) fn each_run(text: &str, visit: impl FnMut(Range<usize>)) {
    dispatch!(Level::new(), simd => each_run_with(simd, text.as_bytes(), visit));
}

#[inline(always)]
#[expect(clippy::inline_always, reason = "vector code needs its caller's CPU features")]
fn each_run_with<S: Simd>(simd: S, bytes: &[u8], mut visit: impl FnMut(Range<usize>)) {
    let (whole, rest) = bytes.as_chunks::<BLOCK>();
    let mut last = [b' '; BLOCK];
    last[..rest.len()].copy_from_slice(rest);
    let mut start = None;
    for (number, block) in whole.iter().chain([&last]).enumerate() {
        let block = u8x64::from_slice(simd, block);
        let is_letter = ((block | 0x20) - b'a').simd_lt(26);
        let inside = (is_letter | (block - b'0').simd_lt(10) | block.simd_ge(0x80)).to_bitmask();
        let mut edges = inside ^ (inside << 1 | u64::from(start.is_some()));
        while edges != 0 {
            let at = number * BLOCK + edges.trailing_zeros() as usize;
            match start.take() {
                Some(start) => visit(start..at),
                None => start = Some(at),
            }
            edges &= edges - 1;
        }
    }
}

#[inline]
fn push_run(
    text: &str,
    run: Range<usize>,
    memo: &mut [[u128; 2]],
    names: &mut Names,
    out: &mut Vec<u8>,
) {
    let (rest, length) = (&text.as_bytes()[run.start..], run.len());
    if length >= SHORT || matches!(rest.get(length), Some(b'+' | b'#')) {
        return push_words(text, run, names, out);
    }
    let window = rest.first_chunk::<SHORT>().copied().unwrap_or_else(|| {
        let mut padded = [0; SHORT];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    });
    let key = u128::from_le_bytes(window) & ((1 << (8 * length)) - 1);
    #[expect(clippy::cast_possible_truncation, reason = "it is a hash")]
    let hash = (key as u64 ^ (key >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (entry, before) = (&mut memo[(hash >> (64 - MEMO_BITS)) as usize], out.len());
    if entry[0] == key {
        let words = entry[1].to_le_bytes();
        out.extend_from_slice(&words);
        return out.truncate(before + usize::from(words[SHORT - 1]));
    }
    // Numbers and hashes need no stemming, and would crowd out the words that do.
    let has_digit = window[..length].iter().any(u8::is_ascii_digit);
    let names_before = names.len();
    push_words(text, run, names, out);
    if !has_digit
        && names.len() == names_before
        && let Ok(length @ ..16) = u8::try_from(out.len() - before)
    {
        let mut words = [length; SHORT];
        words[..length.into()].copy_from_slice(&out[before..]);
        *entry = [key, u128::from_le_bytes(words)];
    }
}

fn push_words(text: &str, run: Range<usize>, names: &mut Names, out: &mut Vec<u8>) {
    for span in word_spans(&text[run.clone()]) {
        let span = shifted(span, run.start);
        out.extend_from_slice(stem(&folded_at(text, span.clone())).as_bytes());
        out.push(b' ');
        let parts = name_parts(&text[span.clone()]);
        if !parts.is_empty() {
            names.push(parts.into_iter().map(|part| shifted(part, span.start)).collect());
        }
    }
}

pub(super) fn shifted(span: Range<usize>, by: usize) -> Range<usize> {
    span.start + by..span.end + by
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn searchable(text: &str) -> Vec<u8> {
        let mut out = Vec::new();
        push_searchable(text, &mut out);
        out
    }

    #[test]
    fn words_are_parted_and_stemmed_as_a_reader_would() {
        for (text, words) in [
            ("Running CAFÉ's pools", "run cafe s pool "),
            ("修复pool的", "修 复 pool 的 "),
            ("Straße STRASSE ΟΔΟΣ οδός Łódź", "strass strass οδοσ οδοσ lodz "),
            ("שָׁלוֹם مُحَمَّـد", "שלום محمد "),
            ("か\u{3099}ｶﾞ\u{1112}\u{1161}\u{11ab}", "が ガ 한 "),
            ("parseHTTPHeaders of URLs", "parsehttphead of url ¶ pars http header "),
            ("C++, c# and count++ in PR#1", "cplusplus csharp and count in pr 1 "),
            ("🤖done—ｆｕｌｌ", "done full "),
            ("\u{1b}[1;31merror\u{1b}[0m", "error "),
            ("हिन्दी", "हिन्दी "),
        ] {
            assert_eq!(String::from_utf8(searchable(text)).unwrap(), format!("{words}¶ "));
        }
    }

    proptest! {
        #[test]
        fn runs_and_the_memo_change_nothing(text in "(pools|Pool|c|é|池|\u{301}|9|🙂|[ +#_]|\\PC){0,90}") {
            let (mut plainly, mut names) = (Vec::new(), Vec::new());
            push_words(&text, 0..text.len(), &mut names, &mut plainly);
            plainly.extend(BREAK);
            for parts in names {
                for part in parts { push_words(&text, part, &mut Vec::new(), &mut plainly); }
                plainly.extend(BREAK);
            }
            prop_assert_eq!(searchable(&text), plainly);
        }
    }
}
