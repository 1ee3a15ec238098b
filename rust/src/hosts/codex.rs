//! Codex CLI: `{timestamp, type, payload}` lines that hold all speech twice.
//!
//! Prompts come from events, which have no harness text; replies come from response items.

use super::chrome::persons_words;
use super::{Channel, ToolTexts, instant, text_of};
use crate::json::{Parsed, Value};
use crate::record::{Access, Reading, Record, Role};

/// The editor extension puts its context first, then this heading, then the prompt.
const REQUEST_HEADING: &str = "## My request for Codex:";

pub fn parse(object: Value<'_>, reading: Reading) -> Parsed<Record<'_>> {
    let [kind, timestamp, payload] = object.fields(["type", "timestamp", "payload"])?;
    let mut record = Record { is_about_session: true, at: instant(timestamp), ..Record::default() };
    match kind.name() {
        b"session_meta" => session_meta(payload, &mut record)?,
        b"turn_context" => record.cwd = payload.field("cwd")?,
        b"event_msg" => event(payload, reading, &mut record)?,
        b"response_item" if reading == Reading::Everything => {
            let [kind, role, content] = payload.fields(["type", "role", "content"])?;
            if kind.name() == b"message" && role.name() == b"assistant" {
                record.speech = Some((Role::Assistant, text_of(content)?));
            }
        }
        b"response_item" | b"compacted" | b"world_state" => {}
        _ => return Ok(Record { unknown_type: Some(kind.text()), ..Record::default() }),
    }
    Ok(record)
}

fn session_meta<'a>(payload: Value<'a>, record: &mut Record<'a>) -> Parsed<()> {
    let [cwd, git, source, parent] =
        payload.fields(["cwd", "git", "source", "parent_thread_id"])?;
    let subagent = source.field("subagent")?;
    let spawner = subagent.field("thread_spawn")?.field("parent_thread_id")?;
    record.cwd = cwd;
    record.git_branch = git.field("branch")?;
    record.opens_subagent = subagent.is_present();
    record.session_id = if parent.is_present() { parent } else { spawner };
    Ok(())
}

fn event<'a>(payload: Value<'a>, reading: Reading, record: &mut Record<'a>) -> Parsed<()> {
    let [kind, message, item, title] =
        payload.fields(["type", "message", "item", "thread_name"])?;
    match kind.name() {
        b"user_message" => record.speech = prompt(&message.text(), reading),
        b"thread_name_updated" => record.ai_title = title,
        b"patch_apply_end" => {
            let [id, changes, success] = payload.fields(["call_id", "changes", "success"])?;
            patch(id, changes, success.is_true(), record)?;
        }
        b"exec_command_end" => reads(payload, record)?,
        b"item_completed" => {
            let [kind, id, content, changes, status] =
                item.fields(["type", "id", "content", "changes", "status"])?;
            match kind.name() {
                b"UserMessage" => record.speech = prompt(&text_of(content)?, reading),
                b"FileChange" => patch(id, changes, status.name() == b"completed", record)?,
                _ => {}
            }
        }
        _ => {}
    }
    Ok(())
}

fn prompt(message: &str, reading: Reading) -> Option<(Role, String)> {
    let request = message.split_once(REQUEST_HEADING).map_or(message, |(_, request)| request);
    Some((Role::User, persons_words(request, reading)?))
}

fn patch<'a>(
    id: Value<'a>,
    changes: Value<'a>,
    succeeded: bool,
    record: &mut Record<'a>,
) -> Parsed<()> {
    record.results.push((id, succeeded));
    changes.each_member(|path, _| record.calls.push((id, path, Access::Wrote)))
}

/// Codex has no read tool, but it marks the shell commands that only read a file.
fn reads<'a>(payload: Value<'a>, record: &mut Record<'a>) -> Parsed<()> {
    let [id, cwd, commands, exit_code] =
        payload.fields(["call_id", "cwd", "parsed_cmd", "exit_code"])?;
    record.cwd = cwd;
    record.results.push((id, exit_code.is_zero()));
    commands.each_element(|command| {
        let [kind, path] = command.fields(["type", "path"])?;
        if kind.name() == b"read" {
            record.calls.push((id, path, Access::Read));
        }
        Ok(())
    })
}

pub fn tool_texts(object: Value<'_>) -> Parsed<ToolTexts<'_>> {
    let [kind, timestamp, payload] = object.fields(["type", "timestamp", "payload"])?;
    let mut values = Vec::new();
    if kind.name() == b"response_item" {
        payload.each_member(|key, value| match key.name() {
            b"arguments" | b"input" | b"action" => values.push((Channel::Input, value)),
            b"output" => values.push((Channel::Output, value)),
            _ => {}
        })?;
    }
    Ok(ToolTexts { at: instant(timestamp), values, are_encoded_twice: true })
}
