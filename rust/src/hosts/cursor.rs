//! Cursor: `{role, message}` lines with no ids, working directory or tool results.

use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::chrome::{element, persons_words};
use super::claude::tool_blocks;
use super::{ToolTexts, text_of};
use crate::json::{Parsed, Value};
use crate::record::{Reading, Record, Role};

/// Ends a reply where Cursor withheld the model's reasoning.
const HIDDEN_REASONING: &str = "[REDACTED]";

pub fn parse(object: Value<'_>, reading: Reading) -> Parsed<Record<'_>> {
    let [role, kind, message] = object.fields(["role", "type", "message"])?;
    let text = text_of(message.field("content")?)?;
    let mut record = Record { is_about_session: true, ..Record::default() };
    match role.name() {
        b"user" => {
            let preamble = text.split_once("<user_query>").map_or(&*text, |(preamble, _)| preamble);
            record.at = element(preamble, "timestamp").and_then(prose_instant);
            let untimed =
                text.strip_prefix("<timestamp>").and_then(|rest| rest.split_once("</timestamp>"));
            let query =
                element(&text, "user_query").or(untimed.map(|(_, rest)| rest)).unwrap_or(&text);
            record.speech = persons_words(query, reading).map(|words| (Role::User, words));
        }
        b"assistant" if reading == Reading::Everything => {
            record.speech =
                Some((Role::Assistant, text.trim_end().trim_end_matches(HIDDEN_REASONING).into()));
        }
        b"assistant" => {}
        _ => {
            let name = if role.is_present() { role } else { kind };
            record.is_about_session = false;
            record.unknown_type = (name.name() != b"turn_ended").then(|| name.text());
        }
    }
    Ok(record)
}

/// `Monday, Aug 24, 2026, 3:01 PM (UTC-5)` in milliseconds since the epoch.
fn prose_instant(prose: &str) -> Option<i64> {
    let (local, zone) = prose.split_once(", ")?.1.strip_suffix(')')?.split_once(" (UTC")?;
    let local = local.replace('\u{202f}', " ");
    let formats = ["%b %d, %Y, %I:%M %p", "%B %d, %Y, %I:%M %p"];
    let local = formats.iter().find_map(|format| DateTime::strptime(format, &local).ok())?;
    let (hours, minutes) = zone.split_once(':').unwrap_or((zone, "0"));
    let hours: i8 = if hours.is_empty() { 0 } else { hours.parse().ok()? };
    let minutes =
        i32::from(minutes.parse::<u8>().ok()?) * if zone.starts_with('-') { -1 } else { 1 };
    let offset = Offset::from_seconds(i32::from(hours) * 3600 + minutes * 60).ok()?;
    Some(offset.to_timestamp(local).ok()?.as_millisecond()).filter(|&millisecond| millisecond >= 0)
}

pub fn tool_texts(object: Value<'_>) -> Parsed<ToolTexts<'_>> {
    let values = tool_blocks(object.field("message")?.field("content")?)?;
    Ok(ToolTexts { values, ..ToolTexts::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_times_honour_their_offset() {
        for (prose, expected) in [
            ("Monday, Aug 24, 2026, 3:01 PM (UTC-5)", "2026-08-24T20:01:00Z"),
            ("Tuesday, Sep 1, 2026, 12:15 AM (UTC+5:30)", "2026-08-31T18:45:00Z"),
            ("Tuesday, September 1, 2026, 9:00 AM (UTC)", "2026-09-01T09:00:00Z"),
        ] {
            let expected: jiff::Timestamp = expected.parse().unwrap();
            assert_eq!(prose_instant(prose), Some(expected.as_millisecond()), "{prose}");
        }
        assert_eq!(prose_instant("some time ago"), None);
    }
}
