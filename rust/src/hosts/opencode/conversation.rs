//! A session as every generation has it, and the lines that it is spelled as.
//!
//! The first line has the session's facts. Then each message is `{kind, id, at, isOpen, parts}`
//! with its parts as the host wrote them, and a reply has such a line for each part.

use std::collections::HashSet;
use std::io;

use serde::Serialize;

use super::millisecond;
use crate::hosts::documents::{push_flat, read_document};
use crate::json::{Parsed, Value};

/// Subagents nest a few deep. Only a loop goes further.
const MAX_ANCESTORS: usize = 64;
/// Stands for what could not be read, so that it is counted as damage.
const DAMAGED_LINE: &[u8] = b"{\n";
/// The lines between these two were taken back.
const REVERT_MARKS: [&[u8]; 2] = [b"{\"kind\":\"revert\"}\n", b"{\"kind\":\"reverted\"}\n"];

#[derive(Default, Hash, Serialize)]
#[serde(tag = "kind", rename = "session", rename_all = "camelCase")]
pub struct Session {
    pub at: Option<i64>,
    pub directory: Option<String>,
    pub title: Option<String>,
    /// The session at the top, if this one is a subagent's.
    pub owner: Option<String>,
    pub fork_of: Option<String>,
    #[serde(skip)]
    pub revert: Option<Revert>,
}

/// Where a rewind begins. The host deletes what follows when the next prompt is sent.
#[derive(Hash)]
pub struct Revert {
    message_id: String,
    part_id: Option<String>,
}

impl Revert {
    pub fn of(revert: Value<'_>) -> Parsed<Option<Self>> {
        let [message_id, part_id] = revert.fields(["messageID", "partID"])?;
        let part_id = part_id.some_text().map(String::from);
        Ok(message_id.some_text().map(|id| Self { message_id: id.into(), part_id }))
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    /// A role, or one of the last generation's types. Empty where the message is damaged.
    pub kind: String,
    pub id: String,
    pub at: Option<i64>,
    /// More of it may still come.
    pub is_open: bool,
    #[serde(skip)]
    pub parts: Vec<Part>,
}

#[derive(Default)]
pub struct Part {
    pub id: String,
    pub json: Vec<u8>,
}

impl Message {
    /// One of the first two generations, whose parts are kept apart from it.
    pub fn without_parts(id: &str, json: &[u8]) -> io::Result<Self> {
        read_document(json, |message| {
            let [role, time, summary] = message.fields(["role", "time", "summary"])?;
            let [created, completed] = time.fields(["created", "completed"])?;
            Ok(Self {
                kind: if summary.is_true() { "compaction".into() } else { role.text().into() },
                id: id.to_owned(),
                at: millisecond(created),
                is_open: !completed.is_present(),
                parts: Vec::new(),
            })
        })
    }

    /// One of the last generation. Unless it is a reply, it is its own only part.
    pub fn whole(id: &str, kind: &str, json: &[u8]) -> io::Result<Self> {
        read_document(json, |message| {
            let [time, content] = message.fields(["time", "content"])?;
            let part = |value: Value<'_>| Part { id: String::new(), json: value.raw().to_vec() };
            let mut parts = Vec::from_iter((kind != "assistant").then(|| part(message)));
            content.each_element(|element| {
                parts.push(part(element));
                Ok(())
            })?;
            let at = millisecond(time.field("created")?);
            Ok(Self { kind: kind.to_owned(), id: id.to_owned(), at, is_open: false, parts })
        })
    }

    fn is_reply(&self) -> bool {
        self.kind == "assistant"
    }

    fn spell(&self, parts: &[Part], lines: &mut Vec<u8>) -> io::Result<()> {
        // A prompt is one turn, whereas each part of a reply is finished by itself.
        for group in parts.chunks(if self.is_reply() { 1 } else { usize::MAX }) {
            serde_json::to_writer(&mut *lines, self)?;
            lines.pop();
            for (place, part) in group.iter().enumerate() {
                lines.extend_from_slice(if place == 0 { b",\"parts\":[" } else { b"," });
                push_flat(lines, if part.json.is_empty() { b"{" } else { &part.json });
            }
            lines.extend_from_slice(b"]}\n");
        }
        Ok(())
    }
}

/// A session without messages has no lines.
pub fn spell(session: &Session, messages: Vec<Message>) -> io::Result<Vec<u8>> {
    if messages.is_empty() {
        return Ok(Vec::new());
    }
    let mut lines = serde_json::to_vec(session)?;
    lines.push(b'\n');
    let (last_reply, mut is_reverted) = (messages.iter().rposition(Message::is_reply), false);
    for (place, mut message) in messages.into_iter().enumerate() {
        // A reply that a crash left unfinished stays as it is, once there is a later one.
        message.is_open &= Some(place) == last_reply;
        if message.kind.is_empty() {
            lines.extend_from_slice(DAMAGED_LINE);
        } else if let Some(revert) = session.revert.as_ref().filter(|r| r.message_id == message.id)
        {
            let is_first = |part: &Part| Some(&part.id) == revert.part_id.as_ref();
            let first = message.parts.iter().position(is_first).unwrap_or(0);
            let first = if first == 0 || message.is_reply() { first } else { message.parts.len() };
            message.spell(&message.parts[..first], &mut lines)?;
            lines.extend_from_slice(REVERT_MARKS[0]);
            message.spell(&message.parts[first..], &mut lines)?;
            is_reverted = true;
        } else {
            message.spell(&message.parts, &mut lines)?;
        }
    }
    if is_reverted {
        lines.extend_from_slice(REVERT_MARKS[1]);
    }
    Ok(lines)
}

/// Adds the exchanges that only another generation has.
///
/// A migration keeps the ids of messages. Where both are written at once, a prompt keeps its time.
pub fn merge(mut messages: Vec<Message>, others: Vec<Message>) -> Vec<Message> {
    let ids: HashSet<_> = messages.iter().map(|message| message.id.clone()).collect();
    let prompts = messages.iter().filter(|message| message.kind == "user");
    let times: HashSet<_> = prompts.filter_map(|prompt| prompt.at).collect();
    let (own_count, mut is_new) = (messages.len(), !messages.iter().any(Message::is_reply));
    for other in others {
        let is_known = ids.contains(&other.id);
        if other.kind == "user" {
            is_new = !is_known && other.at.is_none_or(|at| !times.contains(&at));
        }
        messages.extend((is_new && !is_known).then_some(other));
    }
    if own_count > 0 && messages.len() > own_count {
        messages.sort_by_key(|message| message.at);
    }
    messages
}

/// The top of a chain of parents, which need not be there itself.
pub fn top_ancestor(
    parent: Option<String>,
    parent_of: impl Fn(&str) -> Option<String>,
) -> Option<String> {
    std::iter::successors(parent, |id| parent_of(id)).take(MAX_ANCESTORS).last()
}
