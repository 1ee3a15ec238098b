//! One parser for each coding agent's transcript format.

mod chrome;
mod claude;
mod codex;
mod cursor;

use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::Offset;

use crate::json::{Parsed, Value};
use crate::record::{Reading, Record};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Claude,
    Codex,
    Cursor,
}

/// Where a tool's text is, in a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Input,
    Output,
    Command,
}

/// The parts of a record that the index leaves out.
#[derive(Default)]
pub struct ToolTexts<'a> {
    pub at: Option<i64>,
    pub values: Vec<(Channel, Value<'a>)>,
    /// Whether a string among them may hold a JSON object of its own.
    pub are_encoded_twice: bool,
}

impl Host {
    pub fn parse(self, object: Value<'_>, reading: Reading) -> Parsed<Record<'_>> {
        match self {
            Self::Claude => claude::parse(object, reading),
            Self::Codex => codex::parse(object, reading),
            Self::Cursor => cursor::parse(object, reading),
        }
    }

    pub fn tool_texts(self, object: Value<'_>) -> Parsed<ToolTexts<'_>> {
        match self {
            Self::Claude => claude::tool_texts(object),
            Self::Codex => codex::tool_texts(object),
            Self::Cursor => cursor::tool_texts(object),
        }
    }

    /// Whether an object has keys that only a whole record has, and no object nested in one.
    pub fn recognises(self, object: Value<'_>) -> bool {
        let has = |keys| object.fields(keys).is_ok_and(|[a, b]| a.is_present() && b.is_present());
        match self {
            Self::Claude => has(["type", "sessionId"]) || has(["summary", "leafUuid"]),
            Self::Codex => has(["type", "payload"]),
            Self::Cursor => has(["role", "message"]),
        }
    }
}

/// An ISO-8601 time in milliseconds since the epoch. One without an offset is UTC.
fn instant(value: Value<'_>) -> Option<i64> {
    static PARSER: DateTimeParser = DateTimeParser::new();
    let text = Some(value.name()).filter(|text| !text.is_empty())?;
    let zoneless = || Offset::UTC.to_timestamp(PARSER.parse_datetime(text).ok()?).ok();
    let millisecond = PARSER.parse_timestamp(text).ok().or_else(zoneless)?.as_millisecond();
    (millisecond >= 0).then_some(millisecond)
}

/// Message content, which is a string or a list of blocks, with its text blocks joined.
fn text_of(content: Value<'_>) -> Parsed<String> {
    let mut joined = content.text().into_owned();
    content.each_element(|block| {
        let [kind, text] = block.fields(["type", "text"])?;
        if matches!(kind.name(), b"text" | b"Text" | b"input_text" | b"output_text") {
            push_paragraph(&mut joined, text.text());
        }
        Ok(())
    })?;
    Ok(joined)
}

fn push_paragraph(joined: &mut String, paragraph: std::borrow::Cow<'_, str>) {
    if joined.is_empty() {
        *joined = paragraph.into_owned();
    } else {
        joined.push_str("\n\n");
        joined.push_str(&paragraph);
    }
}
