//! Replays a session's file, and has the outcome spelled as lines.

use std::io;
use std::path::Path;

use super::conversation::Conversation;
use super::message::Message;
use super::spelling::{Header, spell};
use super::{project, speech};
use crate::hosts::content::has_both;
use crate::hosts::documents::{read_document, unknown_layout};
use crate::json::{Parsed, Structure, Value};
use crate::sources::splice::{Records, read_leading, read_line};

const CHANGES: [&str; 3] = ["$set", "$patch", "$rewindTo"];

pub fn log_as_lines(path: &Path, bytes: &[u8]) -> io::Result<Vec<u8>> {
    let (mut log, mut structure, mut start) = (Log::default(), Structure::default(), 0);
    for newline in memchr::memchr_iter(b'\n', bytes) {
        log.damaged_lines += read_line(&bytes[start..newline], &mut structure, &mut log);
        start = newline + 1;
    }
    log.damaged_lines += read_leading(&bytes[start..], &mut structure, &mut log).1;
    match (log.is_known, log.unknown_types.is_empty(), log.damaged_lines) {
        (true, ..) => log.into_lines(path),
        (false, true, 0) => Ok(Vec::new()),
        // The host also takes a document under this name.
        (false, true, _) => document_as_lines(path, bytes),
        (false, false, _) => Err(unknown_layout("it has no session id and no message")),
    }
}

pub fn document_as_lines(path: &Path, bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut log = Log::default();
    let has_messages = read_document(bytes, |document| log.take_header(document, false))?;
    if has_messages { log.into_lines(path) } else { Err(unknown_layout("it has no `messages`")) }
}

#[derive(Default)]
struct Log {
    header: Header,
    conversation: Conversation,
    /// It has a header or a message.
    is_known: bool,
    unknown_types: Vec<String>,
    damaged_lines: u64,
}

impl Records for Log {
    fn take(&mut self, record: Value<'_>) -> Parsed<()> {
        let [set, patch, rewind_to, id, session_id] =
            record.fields([CHANGES[0], CHANGES[1], CHANGES[2], "id", "sessionId"])?;
        if rewind_to.is_string() {
            self.conversation.rewind_to(&rewind_to.text());
        } else if patch.is_present() {
            self.take_patch(patch)?;
        } else if id.is_string() {
            self.conversation.record(Message::read(record)?);
            self.is_known = true;
        } else if set.is_present() {
            self.take_header(set, true)?;
        } else if session_id.is_string() {
            self.take_header(record, false)?;
        } else {
            let mut first_key = None;
            record.each_member(|key, _| first_key = first_key.or(Some(key)))?;
            self.unknown_types.push(first_key.unwrap_or_default().text().into());
        }
        Ok(())
    }

    fn recognises(&self, object: Value<'_>) -> bool {
        has_both(object, ["id", "type"])
            || has_both(object, ["sessionId", "projectHash"])
            || object.fields(CHANGES).is_ok_and(|changes| changes.iter().any(|c| c.is_present()))
    }
}

impl Log {
    /// Takes a header, a change to it, or a document. Returns whether that has a list of messages.
    fn take_header(&mut self, object: Value<'_>, is_change: bool) -> Parsed<bool> {
        let [session_id, kind, started_at, title, messages] =
            object.fields(["sessionId", "kind", "startTime", "summary", "messages"])?;
        let list = messages_in(messages)?;
        let header = &mut self.header;
        for (known, given) in
            [(&mut header.session_id, session_id), (&mut header.started_at, started_at)]
        {
            if known.is_empty() {
                *known = given.text().into();
            }
        }
        header.is_subagent |= kind.name() == b"subagent";
        header.title = title.some_text().map(String::from).or(header.title.take());
        let has_list = messages.raw().starts_with(b"[");
        self.is_known |= has_list || session_id.is_string();
        if has_list && is_change {
            self.conversation.restate(list);
        } else {
            for message in list {
                self.conversation.record(message);
            }
        }
        Ok(has_list)
    }

    /// The order of the list is the model's concern, so `orderIds` is not read.
    fn take_patch(&mut self, patch: Value<'_>) -> Parsed<()> {
        let [id, updates, removed] = patch.fields(["id", "updates", "removeIds"])?;
        let mut updates = messages_in(updates)?;
        if id.is_string() {
            updates.insert(0, Message::read(patch)?);
        }
        let removed: Vec<String> = removed.strings().map(|(_, id)| id.text().into()).collect();
        self.conversation.patch(updates, &removed);
        Ok(())
    }

    fn into_lines(self, path: &Path) -> io::Result<Vec<u8>> {
        let messages = self.conversation.finish();
        let directory = project::directory_of(path).or_else(|| {
            let context = messages.iter().find(|message| speech::is_context(&message.text))?;
            project::directory_in(&context.text).map(String::from)
        });
        let header = Header { directory, ..self.header };
        spell(&header, messages, &self.unknown_types, self.damaged_lines)
    }
}

fn messages_in(list: Value<'_>) -> Parsed<Vec<Message>> {
    let mut messages = Vec::new();
    list.each_element(|object| {
        let message = Message::read(object)?;
        // Without ids, they would all be taken for one.
        let id = if message.id.is_empty() {
            format!("{}-{}", message.at, messages.len())
        } else {
            message.id
        };
        messages.push(Message { id, ..message });
        Ok(())
    })?;
    Ok(messages)
}
