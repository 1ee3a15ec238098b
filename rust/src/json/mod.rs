//! A JSON reader that is built to skip: 98% of a transcript's bytes are never wanted.
//!
//! The price of skipping: a value that nobody asks for is checked for closed strings and
//! balanced brackets only, and keys are compared as written, without decoding escapes.
//! Nothing recurses, so nesting has no limit.

#![expect(clippy::inline_always, reason = "vector code and constant keys need their caller")]

mod structure;
mod unescape;

use std::borrow::Cow;

use structure::Marks;
pub use structure::Structure;
pub use unescape::as_text;
use unescape::unescape;

/// The JSON structure is broken.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed;

pub type Parsed<T> = Result<T, Malformed>;

/// A line and its marks.
pub struct Document<'a> {
    bytes: &'a [u8],
    marks: &'a [Marks],
}

impl<'a> Document<'a> {
    pub fn new(bytes: &'a [u8], structure: &'a mut Structure) -> Self {
        Self { bytes, marks: structure.mark(bytes) }
    }

    /// The object that opens at `start`, if it closes.
    pub fn object_at(&'a self, start: usize) -> Parsed<Value<'a>> {
        if self.bytes.get(start) != Some(&b'{') {
            return Err(Malformed);
        }
        self.value_at(start)
    }

    #[inline(always)]
    fn value_at(&'a self, start: usize) -> Parsed<Value<'a>> {
        let end = match self.bytes.get(start).ok_or(Malformed)? {
            b'"' => self.next_quote(start + 1)? + 1,
            b'{' | b'[' => self.closing_bracket(start)? + 1,
            b'n' if self.bytes[start..].starts_with(b"null") => start + 4,
            b't' if self.bytes[start..].starts_with(b"true") => start + 4,
            b'f' if self.bytes[start..].starts_with(b"false") => start + 5,
            b'-' | b'0'..=b'9' | b'N' | b'I' => {
                let is_scalar = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
                start + self.bytes[start..].iter().take_while(is_scalar).count()
            }
            _ => return Err(Malformed),
        };
        Ok(Value { document: self, start, end })
    }

    #[inline(always)]
    fn next_quote(&self, from: usize) -> Parsed<usize> {
        let mut block = from / 64;
        let mut bits = self.marks[block].quotes & (u64::MAX << (from % 64));
        while bits == 0 {
            block += 1;
            bits = self.marks.get(block).ok_or(Malformed)?.quotes;
        }
        Ok(block * 64 + bits.trailing_zeros() as usize)
    }

    fn closing_bracket(&self, open: usize) -> Parsed<usize> {
        let mut block = open / 64;
        let mut bits = self.marks[block].brackets & (u64::MAX << (open % 64) << 1);
        let mut depth = 1_usize;
        loop {
            while bits == 0 {
                block += 1;
                bits = self.marks.get(block).ok_or(Malformed)?.brackets;
            }
            let at = block * 64 + bits.trailing_zeros() as usize;
            depth = if matches!(self.bytes[at], b'{' | b'[') { depth + 1 } else { depth - 1 };
            if depth == 0 {
                // In ASCII each closing bracket comes two after its opening one.
                return if self.bytes[at] == self.bytes[open] + 2 {
                    Ok(at)
                } else {
                    Err(Malformed)
                };
            }
            bits &= bits - 1;
        }
    }

    /// The first byte from `at` on that is not white space, and where it is.
    #[inline(always)]
    fn token(&self, mut at: usize) -> Parsed<(u8, usize)> {
        loop {
            match *self.bytes.get(at).ok_or(Malformed)? {
                b' ' | b'\t' | b'\r' | b'\n' => at += 1,
                byte => return Ok((byte, at)),
            }
        }
    }
}

static NOTHING: Document<'static> = Document { bytes: &[], marks: &[] };

/// A value whose extent is known and whose content is read on demand.
///
/// Transcripts have no schema, so a missing value or one of an unexpected type reads as empty.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    document: &'a Document<'a>,
    start: usize,
    end: usize,
}

impl Default for Value<'_> {
    fn default() -> Self {
        Self { document: &NOTHING, start: 0, end: 0 }
    }
}

impl<'a> Value<'a> {
    pub fn end(self) -> usize {
        self.end
    }

    /// The value as it is written.
    pub fn raw(self) -> &'a [u8] {
        &self.document.bytes[self.start..self.end]
    }

    pub fn is_present(self) -> bool {
        !matches!(self.raw(), b"" | b"null")
    }

    pub fn is_true(self) -> bool {
        self.raw() == b"true"
    }

    pub fn integer<T: std::str::FromStr>(self) -> Option<T> {
        str::from_utf8(self.raw()).ok()?.parse().ok()
    }

    pub fn is_string(self) -> bool {
        self.raw().starts_with(b"\"")
    }

    /// A string as written, for comparing with names that hold no escapes.
    pub fn name(self) -> &'a [u8] {
        match self.raw() {
            [b'"', name @ .., _] => name,
            _ => b"",
        }
    }

    pub fn text(self) -> Cow<'a, str> {
        unescape(self.name())
    }

    /// The text of a string that is not empty.
    pub fn some_text(self) -> Option<Cow<'a, str>> {
        (!self.name().is_empty()).then(|| self.text())
    }

    /// The members named by `keys`, in one pass over the object.
    #[inline(always)]
    pub fn fields<const N: usize>(self, keys: [&str; N]) -> Parsed<[Self; N]> {
        let mut found = [Self::default(); N];
        self.each_member(|key, value| {
            let name = key.name();
            for (wanted, slot) in keys.iter().zip(&mut found) {
                if is_same(wanted.as_bytes(), name) {
                    *slot = value;
                }
            }
        })?;
        Ok(found)
    }

    pub fn field(self, key: &str) -> Parsed<Self> {
        Ok(self.fields([key])?[0])
    }

    #[inline(always)]
    pub fn each_member(self, mut visit: impl FnMut(Self, Self)) -> Parsed<()> {
        let document = self.document;
        self.each_entry(b'{', |at| {
            if document.bytes[at] != b'"' {
                return Err(Malformed);
            }
            let key = Self { document, start: at, end: document.next_quote(at + 1)? + 1 };
            let (b':', colon) = document.token(key.end)? else { return Err(Malformed) };
            let value = document.value_at(document.token(colon + 1)?.1)?;
            visit(key, value);
            Ok(value.end)
        })
    }

    pub fn each_element(self, mut visit: impl FnMut(Self) -> Parsed<()>) -> Parsed<()> {
        self.each_entry(b'[', |at| {
            let element = self.document.value_at(at)?;
            visit(element)?;
            Ok(element.end)
        })
    }

    /// Walks the commas of a container; `read` takes an entry's start and gives its end.
    #[inline(always)]
    fn each_entry(self, opener: u8, mut read: impl FnMut(usize) -> Parsed<usize>) -> Parsed<()> {
        if self.raw().first() != Some(&opener) {
            return Ok(());
        }
        let closer = self.end - 1;
        let mut at = self.document.token(self.start + 1)?.1;
        if at == closer {
            return Ok(());
        }
        loop {
            match self.document.token(read(at)?)? {
                (b',', comma) => at = self.document.token(comma + 1)?.1,
                (_, next) if next == closer => return Ok(()),
                _ => return Err(Malformed),
            }
        }
    }

    /// Every string value at any depth, each with the nearest key before it.
    pub fn strings(self) -> impl Iterator<Item = (Self, Self)> {
        let (document, mut at, mut key) = (self.document, self.start, Self::default());
        std::iter::from_fn(move || {
            while at < self.end {
                let start = document.next_quote(at).ok().filter(|&start| start < self.end)?;
                let string = document.value_at(start).ok()?;
                at = string.end;
                match document.token(at) {
                    Ok((b':', _)) => key = string,
                    _ => return Some((key, string)),
                }
            }
            None
        })
    }
}

/// Reads `text` as a JSON object of its own, such as one that was stored inside a string.
pub fn with_object<T>(text: &str, read: impl FnOnce(Value<'_>) -> Parsed<T>) -> Option<T> {
    let text = text.trim_start_matches('\u{feff}').trim();
    text.starts_with('{').then_some(())?;
    let mut structure = Structure::default();
    let document = Document::new(text.as_bytes(), &mut structure);
    read(document.object_at(0).ok().filter(|object| object.end() == text.len())?).ok()
}

/// For keys this short, a call to `memcmp` costs more than the comparison.
#[inline(always)]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b)
}

#[cfg(test)]
mod tests;
