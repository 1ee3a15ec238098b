//! Decodes a JSON string without ever refusing it.

use std::borrow::Cow;

use memchr::memchr;

/// The text between a string's quotes. Lone surrogates and invalid UTF-8 become U+FFFD.
pub fn unescape(mut raw: &[u8]) -> Cow<'_, str> {
    if memchr(b'\\', raw).is_none() {
        return as_text(raw);
    }
    let mut decoded = Vec::with_capacity(raw.len());
    while let Some(at) = memchr(b'\\', raw) {
        decoded.extend_from_slice(&raw[..at]);
        let (character, length) = escape_at(&raw[at..]);
        decoded.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        raw = &raw[at + length..];
    }
    decoded.extend_from_slice(raw);
    as_text(&decoded).into_owned().into()
}

/// Like `String::from_utf8_lossy`, but several times as fast where the bytes are valid.
pub fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// The character that an escape stands for, and the escape's length.
fn escape_at(raw: &[u8]) -> (char, usize) {
    match raw.get(1) {
        Some(b'n') => ('\n', 2),
        Some(b't') => ('\t', 2),
        Some(b'r') => ('\r', 2),
        Some(b'b') => ('\u{8}', 2),
        Some(b'f') => ('\u{c}', 2),
        Some(&literal @ (b'"' | b'\\' | b'/')) => (literal.into(), 2),
        _ => unicode_escape_at(raw).unwrap_or(('\\', 1)),
    }
}

fn unicode_escape_at(raw: &[u8]) -> Option<(char, usize)> {
    let units = std::iter::once(code_unit(raw)?).chain(code_unit(&raw[6..]));
    let character = char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
    Some((character, 6 * character.len_utf16()))
}

fn code_unit(raw: &[u8]) -> Option<u16> {
    let digits = raw.strip_prefix(b"\\u")?.get(..4)?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
