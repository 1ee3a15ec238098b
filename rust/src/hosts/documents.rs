//! For hosts that keep JSON documents, which are spelled as lines before they are parsed.

use std::io::{self, ErrorKind};

use crate::json::{Document, Parsed, Structure, Value};
use crate::sources::refuse_utf16;

/// Reads a file that is one JSON object, however it is indented.
pub(super) fn read_document<T>(
    bytes: &[u8],
    read: impl FnOnce(Value<'_>) -> Parsed<T>,
) -> io::Result<T> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii();
    refuse_utf16(bytes)?;
    if !matches!(bytes, [] | [b'{', ..]) {
        return Err(unknown_layout("it is no JSON object"));
    }
    let mut structure = Structure::default();
    let document = Document::new(bytes, &mut structure);
    // A shorter document that is written over a longer one is followed by the rest of that.
    let object = document.object_at(0).ok().filter(|object| object.end() == bytes.len());
    let cut_short = || io::Error::new(ErrorKind::UnexpectedEof, "its JSON is incomplete");
    read(object.ok_or_else(cut_short)?).map_err(|_| io::Error::other("its JSON is damaged"))
}

pub(super) fn unknown_layout(sign: &str) -> io::Error {
    io::Error::other(format!("its layout is not known: {sign}"))
}

/// Adds JSON to the line that is being spelled. A line break in it can only be white space.
pub(super) fn push_flat(lines: &mut Vec<u8>, json: &[u8]) {
    let start = lines.len();
    lines.extend_from_slice(json);
    for place in memchr::memchr_iter(b'\n', json) {
        lines[start + place] = b' ';
    }
}
