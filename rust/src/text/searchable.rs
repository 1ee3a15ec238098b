//! Rewrites text so that the `unicode61` tokenizer finds the words a person would search for.
//!
//! The index is contentless: a row is deleted by presenting its text again. So a change here
//! needs a migration that rebuilds the index.

use std::borrow::Cow;

use unicode_normalization::char::is_combining_mark;

/// Scripts that put no spaces between words, or (Korean) glue particles to them.
pub fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{e00}'..='\u{eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}'
        | '\u{20000}'..='\u{323af}')
}

/// Makes each character of an unspaced script a token, so that a phrase finds any run of them;
/// spells out `C++` and `C#`; and parts words from emoji and colour codes.
pub fn searchable(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let (mut rewritten, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(skipped) = find_notable(&bytes[at..]) {
        at += skipped;
        let character = text[at..].chars().next().expect("a notable byte starts a character");
        let (length, replacement) = match &bytes[at..] {
            [b'+', b'+', ..] if is_lone_letter(&bytes[..at]) => (2, "plusplus "),
            [b'#', ..] if is_lone_letter(&bytes[..at]) => (1, "sharp "),
            [0x1b, b'[', code @ ..] => (colour_code_length(code), " "),
            _ if is_unspaced(character) => (0, " "),
            _ if character.is_ascii()
                || character.is_alphanumeric()
                || is_combining_mark(character) =>
            {
                at += character.len_utf8();
                continue;
            }
            _ => (character.len_utf8(), " "),
        };
        if copied == 0 {
            rewritten.reserve(text.len() + 64);
        }
        rewritten.push_str(&text[copied..at]);
        rewritten.push_str(replacement);
        at += length;
        if length == 0 {
            rewritten.extend([character, ' ']);
            at += character.len_utf8();
        }
        copied = at;
    }
    if copied == 0 { text.into() } else { (rewritten + &text[copied..]).into() }
}

fn find_notable(bytes: &[u8]) -> Option<usize> {
    let is_notable = |byte: u8| (byte >= 0xe0) | (byte == b'+') | (byte == b'#') | (byte == 0x1b);
    // A fold without an early exit compiles to vector instructions.
    let is_plain =
        |block: &&[u8; 32]| !block.iter().fold(false, |any, &byte| any | is_notable(byte));
    let plain = 32 * bytes.as_chunks().0.iter().take_while(is_plain).count();
    bytes[plain..].iter().position(|&byte| is_notable(byte)).map(|at| plain + at)
}

fn is_lone_letter(before: &[u8]) -> bool {
    match before {
        [.., previous, letter] => letter.is_ascii_alphabetic() && !previous.is_ascii_alphanumeric(),
        [letter] => letter.is_ascii_alphabetic(),
        [] => false,
    }
}

fn colour_code_length(code: &[u8]) -> usize {
    let parameters = code.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b';').count();
    2 + parameters + usize::from(code.get(parameters).is_some_and(u8::is_ascii_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_parted_as_a_reader_would() {
        for (text, words) in [
            ("plain café text", "plain café text"),
            ("修复pool的", "修 复 pool 的"),
            ("C++, c# and count++ in PR#1", "Cplusplus , csharp and count++ in PR#1"),
            ("🤖done", "done"),
            ("\u{1b}[1;31merror\u{1b}[0m", "error"),
            ("हिन्दी", "हिन्दी"),
        ] {
            assert_eq!(searchable(text).split_whitespace().collect::<Vec<_>>().join(" "), words);
        }
    }
}
