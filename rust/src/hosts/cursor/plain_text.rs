//! Spells Cursor's older plain-text transcripts as the records of its newer ones.
//!
//! A line `user:` or `assistant:` opens a message. In a reply, a line that starts with one of the
//! markers below opens a part that runs to the next marker. Nothing is escaped.

use std::io;
use std::path::Path;

use serde_json::{Map, Value, json};

const CALL: &str = "[Tool call] ";
const RESULT: &str = "[Tool result]";
const THINKING: &str = "[Thinking]";

pub fn as_lines(_: &Path, document: &[u8]) -> io::Result<Vec<u8>> {
    let text = String::from_utf8_lossy(document);
    let text = text.trim_start_matches('\u{feff}').trim_start();
    // Some builds wrote the newer records under the older name.
    if text.starts_with('{') {
        return Ok(document.to_vec());
    }
    let lines: Vec<&str> = text.lines().collect();
    let mut records = Vec::new();
    for message in lines.chunk_by(|_, next| role_of(next).is_none()) {
        let role = role_of(message[0]).ok_or_else(|| {
            io::Error::other("it does not start with a line `user:` or `assistant:`")
        })?;
        let body = &message[1..];
        let content = if role == "user" { json!(body.join("\n")) } else { reply_blocks(body) };
        serde_json::to_writer(
            &mut records,
            &json!({"role": role, "message": {"content": content}}),
        )?;
        records.push(b'\n');
    }
    Ok(records)
}

fn role_of(line: &str) -> Option<&str> {
    line.trim_end().strip_suffix(':').filter(|role| matches!(*role, "user" | "assistant"))
}

fn reply_blocks(lines: &[&str]) -> Value {
    let is_marker = |line: &str| [CALL, RESULT].iter().any(|marker| line.starts_with(marker));
    let block = |part: &[&str]| match part[0].strip_prefix(CALL) {
        Some(tool) => {
            json!({"type": "tool_use", "name": tool.trim(), "input": arguments(&part[1..])})
        }
        None if is_marker(part[0]) => {
            json!({"type": "tool_result", "content": part[1..].join("\n")})
        }
        None => json!({"type": "text", "text": prose(part)}),
    };
    lines.chunk_by(|_, next| !is_marker(next)).map(block).collect()
}

/// What was said, without the model's reasoning.
fn prose(lines: &[&str]) -> String {
    let said: Vec<&str> =
        lines.iter().copied().filter(|line| !line.starts_with(THINKING)).collect();
    let said = said.join("\n");
    let thought = said.split_once("<think>").zip(said.rsplit_once("</think>"));
    thought.map_or(said.clone(), |((before, _), (_, after))| format!("{before}{after}"))
}

/// Each is `  key: value`, and the value's later lines follow as they are.
fn arguments(lines: &[&str]) -> Map<String, Value> {
    let mut found = Map::new();
    for argument in lines.chunk_by(|_, next| opening_of(next).is_none()) {
        if let Some((key, first_line)) = opening_of(argument[0]) {
            let value = [&[first_line], &argument[1..]].concat().join("\n");
            // A file's contents may hold a line like an argument's, but only after the real one.
            found.entry(key).or_insert(value.trim().into());
        }
    }
    found
}

fn opening_of(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.strip_prefix("  ")?.split_once([':', '='])?;
    key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_').then_some((key, value))
}
