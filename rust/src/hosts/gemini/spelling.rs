//! Spells a replayed session as records that each stand alone, and say each thing once.
//!
//! Most are `{type, id, at, content}`, of the type `prompt`, `reply`, `command`, `call` or `result`.

use std::io;

use serde::Serialize;

use super::message::{Call, Message};
use super::tools;
use crate::hosts::documents::push_flat;

/// What is known of a session as a whole.
#[derive(Default)]
pub struct Header {
    pub session_id: String,
    pub is_subagent: bool,
    pub started_at: String,
    pub title: Option<String>,
    pub directory: Option<String>,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Line<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    id: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    at: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    tool: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    status: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    replay: bool,
}

#[derive(Default)]
struct Lines(Vec<u8>);

pub fn spell(
    header: &Header,
    messages: Vec<Message>,
    unknown_types: &[String],
    damaged_lines: u64,
) -> io::Result<Vec<u8>> {
    let mut lines = Lines::default();
    // Each launch writes a file, which is no session until something is said in it.
    lines.header(header, messages.iter().all(Message::is_silent))?;
    let is_imported = messages.first().is_some_and(|first| first.id.starts_with("import-"));
    let mut is_withdrawing = false;
    for message in messages {
        if !message.is_silent() && message.is_withdrawn != is_withdrawing {
            is_withdrawing = message.is_withdrawn;
            lines.mark(if is_withdrawing { "withdrawn" } else { "standing" })?;
        }
        lines.message(&message, is_imported && message.at < header.started_at)?;
    }
    if is_withdrawing {
        lines.mark("standing")?;
    }
    for name in unknown_types {
        lines.text(Line { kind: "unknown", ..Line::default() }, name)?;
    }
    // They are counted where the lines are read.
    (0..damaged_lines).for_each(|_| lines.0.extend(b"damaged\n"));
    Ok(lines.0)
}

impl Lines {
    fn header(&mut self, header: &Header, is_empty: bool) -> io::Result<()> {
        let kind = if header.is_subagent { "subagent" } else { "session" };
        let at = if is_empty { "" } else { &header.started_at };
        let line = Line { kind, id: &header.session_id, at, ..Line::default() };
        self.text(line, header.directory.as_deref().unwrap_or_default())?;
        // A subagent's summary is its result.
        let title = header.title.as_ref().filter(|_| !header.is_subagent);
        title.map_or(Ok(()), |title| self.text(Line { kind: "title", ..Line::default() }, title))
    }

    fn message(&mut self, message: &Message, replay: bool) -> io::Result<()> {
        let line = Line { id: &message.id, at: &message.at, replay, ..Line::default() };
        match (message.kind.as_str(), message.speech()) {
            _ if message.is_shell_escape() => {
                self.text(Line { kind: "command", ..line }, &message.text)?;
            }
            ("user", said) => self.text(Line { kind: "prompt", ..line }, said)?,
            ("gemini", said) => self.text(Line { kind: "reply", ..line }, said)?,
            ("info" | "error" | "warning", _) => {}
            (other, _) => self.text(Line { kind: "unknown", ..line }, other)?,
        }
        message.calls.iter().try_for_each(|call| self.call(call, line))
    }

    fn call(&mut self, call: &Call, of_message: Line<'_>) -> io::Result<()> {
        let line = Line { id: &call.id, tool: &call.tool, ..of_message };
        self.json(Line { kind: "call", ..line }, &call.arguments)?;
        if !call.has_ended() {
            return Ok(());
        }
        let line =
            Line { at: if call.ended_at.is_empty() { line.at } else { &call.ended_at }, ..line };
        self.json(Line { kind: "result", status: &call.status, ..line }, &call.response)?;
        if let Some(words) = tools::typed_answer(call) {
            self.text(Line { kind: "prompt", ..line }, &words)?;
        }
        tools::report(call)
            .map_or(Ok(()), |report| self.text(Line { kind: "reply", ..line }, &report))
    }

    fn mark(&mut self, kind: &str) -> io::Result<()> {
        self.json(Line { kind, ..Line::default() }, b"")
    }

    fn text(&mut self, line: Line<'_>, content: &str) -> io::Result<()> {
        self.json(line, &serde_json::to_vec(content)?)
    }

    fn json(&mut self, line: Line<'_>, content: &[u8]) -> io::Result<()> {
        serde_json::to_writer(&mut self.0, &line)?;
        if !content.is_empty() {
            self.0.pop();
            self.0.extend(br#","content":"#);
            push_flat(&mut self.0, content);
            self.0.push(b'}');
        }
        self.0.push(b'\n');
        Ok(())
    }
}
