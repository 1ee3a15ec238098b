//! Reads Pi's header and entries.

use serde::{Deserialize, Serialize};

use super::prompts::typed_words;
use super::{is_project, session_named};
use crate::events::{Deed, Event, Outcome, Output, Reading, Record, Role, Speech, Text, ToolCall};
use crate::hosts::content::{instant, text_of};
use crate::hosts::{Parser, Saved, restore, save};
use crate::json::{Parsed, Value};

/// Known types of entries, and roles of messages, that hold nothing we keep.
const BOOKKEEPING: &[&str] = &[
    "model_change",
    "thinking_level_change",
    "usage",
    "label",
    "context_edit",
    "compaction",
    "compactionSummary",
    "branch_summary",
    "branchSummary",
    "custom",
    "custom_message",
    "hookMessage",
    "system",
    "bashExecution",
];
/// Opens the prompt with which an extension sets a fork to work as a subagent.
const TASK_OPENING: &str = "Task: ";

pub struct PiParser {
    /// Whether the file's name says whose it is.
    is_named: bool,
    reading: Reading,
    memory: Memory,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Memory {
    /// The file was begun without ids. An upgrade makes some up, which must not double its turns.
    ignores_ids: bool,
    fork: Option<Fork>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Fork {
    /// Entries from before this time are copies.
    at: i64,
    /// The relative paths in those start from a directory that the file does not name.
    is_from_elsewhere: bool,
    has_own_prompt: bool,
}

impl Parser for PiParser {
    fn parse<'a>(&mut self, object: Value<'a>, record: &mut Record<'a>) -> Parsed<()> {
        let [kind, id, parent_id, timestamp, message, name] =
            object.fields(["type", "id", "parentId", "timestamp", "message", "name"])?;
        let [role, content, stop_reason] = message.fields(["role", "content", "stopReason"])?;
        let kind = if kind.name() == b"message" { role } else { kind };
        record.at = instant(timestamp);
        record.is_replay = self.memory.fork.zip(record.at).is_some_and(|(fork, at)| at < fork.at);
        record.is_about_session = true;
        record
            .events
            .extend(id.some_text().map(|id| Event::Node { id, parent: parent_id.some_text() }));
        let wants_replies = self.reading == Reading::Everything;
        match kind.name() {
            b"session" => self.header(object, record)?,
            b"session_info" => record.events.extend(name.some_text().map(Event::CustomTitle)),
            b"user" => self.user(id, &text_of(content)?, record),
            b"assistant" if wants_replies => {
                self.say(id, Role::Assistant, text_of(content)?, record);
                // The calls of a reply that broke off are never run.
                if self.keeps_calls(record) && !matches!(stop_reason.name(), b"aborted" | b"error")
                {
                    calls(content, &mut record.events)?;
                }
            }
            b"toolResult" if self.keeps_calls(record) => result(message, &mut record.events)?,
            b"assistant" | b"toolResult" => {}
            other if BOOKKEEPING.iter().any(|known| known.as_bytes() == other) => {}
            _ => {
                record.is_about_session = false;
                record.events.push(Event::UnknownType(kind.text()));
            }
        }
        Ok(())
    }

    fn save(&self) -> Saved {
        save(&self.memory)
    }
}

impl PiParser {
    pub fn new(is_named: bool, reading: Reading, saved: Saved) -> Self {
        Self { is_named, reading, memory: restore(saved) }
    }

    fn header<'a>(&mut self, header: Value<'a>, record: &mut Record<'a>) -> Parsed<()> {
        let [id, cwd, parent, early_parent, level] =
            header.fields(["id", "cwd", "parentSession", "branchedFrom", "thinkingLevel"])?;
        // Only version 1 has a thinking level here, and an upgrade leaves it.
        self.memory.ignores_ids = level.is_present();
        record.events.extend(id.some_text().filter(|_| !self.is_named).map(Event::Session));
        record.events.extend(cwd.some_text().map(Event::Directory));
        let Some(path) = parent.some_text().or(early_parent.some_text()) else { return Ok(()) };
        let mut names = path.trim_end_matches(".jsonl").rsplit(['/', '\\']);
        let parent_id = names.next().and_then(session_named);
        record.events.extend(parent_id.map(|id| Event::Parent(id.to_owned().into())));
        let own_project = cwd.text().replace(['/', '\\', ':'], "-");
        let is_from_elsewhere = names.next().is_some_and(|folder| {
            is_project(folder) && folder.trim_matches('-') != own_project.trim_matches('-')
        });
        self.memory.fork =
            record.at.map(|at| Fork { at, is_from_elsewhere, has_own_prompt: false });
        Ok(())
    }

    fn user<'a>(&mut self, id: Value<'a>, message: &str, record: &mut Record<'a>) {
        let mut role = Role::User;
        if let Some(fork) = self.memory.fork.as_mut().filter(|_| !record.is_replay) {
            if !fork.has_own_prompt && message.starts_with(TASK_OPENING) {
                role = Role::Subagent;
            } else {
                fork.has_own_prompt = true;
            }
        }
        if role == Role::User || self.reading == Reading::Everything {
            self.say(id, role, typed_words(message, self.reading).unwrap_or_default(), record);
        }
    }

    fn say<'a>(&self, id: Value<'a>, role: Role, text: String, record: &mut Record<'a>) {
        // An id is unique only in its file. With its time it is shared by a fork's copy alone.
        let with_time = |id: Text<'_>| format!("{id}-{}", record.at.unwrap_or(0)).into();
        let id = id.some_text().filter(|_| !self.memory.ignores_ids).map(with_time);
        record.events.push(Event::Turn(Speech { id, ..Speech::without_id(role, text) }));
    }

    fn keeps_calls(&self, record: &Record<'_>) -> bool {
        let is_from_elsewhere = self.memory.fork.is_some_and(|fork| fork.is_from_elsewhere);
        self.reading == Reading::Everything && !(record.is_replay && is_from_elsewhere)
    }
}

fn calls<'a>(content: Value<'a>, events: &mut Vec<Event<'a>>) -> Parsed<()> {
    content.each_element(|block| {
        if block.field("type")?.name() == b"toolCall" {
            events.push(call(block)?);
        }
        Ok(())
    })
}

fn call(block: Value<'_>) -> Parsed<Event<'_>> {
    let [id, tool, arguments] = block.fields(["id", "name", "arguments"])?;
    let [command, path] = arguments.fields(["command", "path"])?;
    let deed = match tool.name() {
        b"bash" | b"powershell" => command.some_text().map(Deed::Run),
        b"read" => path.some_text().map(Deed::Read),
        b"write" | b"edit" => path.some_text().map(Deed::Write),
        _ => None,
    };
    let deeds = Vec::from_iter(deed);
    Ok(Event::Call(ToolCall { id: id.some_text(), tool: tool.text(), directory: None, deeds }))
}

/// Ends a call, and tells of those that it made in turn, as a script does.
fn result<'a>(message: Value<'a>, events: &mut Vec<Event<'a>>) -> Parsed<()> {
    let [id, is_error, content, nested] =
        message.fields(["toolCallId", "isError", "content", "nestedCalls"])?;
    let outcome = Outcome::of(!is_error.is_true());
    events.push(Event::CallEnded { id: id.text(), outcome, output: Output::Content(content) });
    nested.field("calls")?.each_element(|inner| {
        let [id, status, error] = inner.fields(["id", "status", "error"])?;
        let outcome = match status.name() {
            b"ok" => Outcome::Succeeded,
            b"error" => Outcome::Failed,
            _ => Outcome::Unknown,
        };
        events.push(call(inner)?);
        events.push(Event::CallEnded { id: id.text(), outcome, output: Output::Content(error) });
        Ok(())
    })
}
