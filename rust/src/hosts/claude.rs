//! Claude Code: one record a line, with the payload under `message` or `attachment`.

use super::chrome::{is_command, persons_words};
use super::{Channel, ToolTexts, instant, push_paragraph, text_of};
use crate::json::{Parsed, Value};
use crate::record::{Access, Reading, Record, Role};

/// Known record types that hold nothing we keep.
const BOOKKEEPING: &[&str] = &[
    "progress",
    "file-history-snapshot",
    "file-history-delta",
    "last-prompt",
    "queue-operation",
    "permission-mode",
    "mode",
    "bridge-session",
    "worktree-state",
    "atis-latch",
    "api-request",
    "api-request-blob",
    "api-request-shape",
    "cost-state",
    "frame-link",
    "tools-used",
    "continued-in",
    "relocated",
    "tag",
    "fork-context-ref",
    "content-replacement",
];
const REFUSAL_OPENING: &str = "The user doesn't want";
const REASON_LEAD_INS: [&str; 2] =
    ["the user said:", "provided the following reason for the rejection:"];
const TOOL_NOTICE: &str = "Tool loaded";
/// The client's own paragraph after a reason.
const REASON_POSTSCRIPT: &str = "\n\nNote: The user";

/// The members that nearly every line is asked for.
#[derive(Default)]
struct Envelope<'a> {
    kind: Value<'a>,
    timestamp: Value<'a>,
    message: Value<'a>,
    attachment: Value<'a>,
    origin: Value<'a>,
    is_sidechain: bool,
    is_generated: bool,
}

pub fn parse(object: Value<'_>, reading: Reading) -> Parsed<Record<'_>> {
    let (mut record, mut envelope) = (Record::default(), Envelope::default());
    object.each_member(|key, value| match key.name() {
        b"type" => envelope.kind = value,
        b"timestamp" => envelope.timestamp = value,
        b"message" => envelope.message = value,
        b"attachment" => envelope.attachment = value,
        b"origin" => envelope.origin = value,
        b"isSidechain" => envelope.is_sidechain = value.is_true(),
        b"isMeta" | b"isCompactSummary" | b"isApiErrorMessage" => {
            envelope.is_generated |= value.is_true();
        }
        b"uuid" => record.uuid = value,
        b"sessionId" => record.session_id = value,
        b"cwd" => record.cwd = value,
        b"gitBranch" => record.git_branch = value,
        b"forkedFrom" => record.is_replay = value.is_present(),
        _ => {}
    })?;
    match envelope.kind.name() {
        b"user" => user(&envelope, reading, &mut record)?,
        b"assistant" if reading == Reading::Everything => assistant(&envelope, &mut record)?,
        b"attachment" => queued_prompt(&envelope, reading, &mut record)?,
        b"ai-title" => record.ai_title = object.field("aiTitle")?,
        b"custom-title" => record.custom_title = object.field("customTitle")?,
        b"assistant" | b"system" | b"agent-name" | b"pr-link" => {}
        b"summary" => {
            record.summary = Some(object.fields(["leafUuid", "summary"])?.into());
            return Ok(record);
        }
        kind => {
            let is_known = BOOKKEEPING.iter().any(|known| known.as_bytes() == kind);
            record.unknown_type = (!is_known).then(|| envelope.kind.text());
            return Ok(record);
        }
    }
    record.is_about_session = true;
    record.at = instant(envelope.timestamp);
    Ok(record)
}

fn user<'a>(envelope: &Envelope<'a>, reading: Reading, record: &mut Record<'a>) -> Parsed<()> {
    let content = envelope.message.field("content")?;
    let mut reasons = String::new();
    content.each_element(|block| {
        let [kind, id, is_error, output] =
            block.fields(["type", "tool_use_id", "is_error", "content"])?;
        if kind.name() == b"tool_result" {
            record.results.push((id, !is_error.is_true()));
            if is_error.is_true()
                && let Some(reason) =
                    refusal_reason(&text_of(output)?).filter(|reason| !reasons.contains(reason))
            {
                push_paragraph(&mut reasons, reason.into());
            }
        }
        Ok(())
    })?;
    if may_be_a_person(envelope)? {
        // What is typed while a tool runs can ride along with its result.
        let (mut message, text) = (reasons, text_of(content)?);
        if record.results.is_empty() || !text.starts_with(TOOL_NOTICE) {
            push_paragraph(&mut message, text.into());
        }
        record.speech = persons_words(&message, reading).map(|words| (Role::User, words));
    }
    Ok(())
}

fn may_be_a_person(envelope: &Envelope<'_>) -> Parsed<bool> {
    Ok(!envelope.is_sidechain && !envelope.is_generated && is_human(envelope.origin)?)
}

fn is_human(origin: Value<'_>) -> Parsed<bool> {
    Ok(matches!(origin.field("kind")?.name(), b"" | b"human"))
}

fn refusal_reason(result: &str) -> Option<&str> {
    let result = result.strip_prefix(REFUSAL_OPENING)?;
    let (_, reason) = REASON_LEAD_INS.iter().find_map(|lead_in| result.split_once(lead_in))?;
    Some(reason.split_once(REASON_POSTSCRIPT).map_or(reason, |(reason, _)| reason).trim())
}

fn queued_prompt(envelope: &Envelope<'_>, reading: Reading, record: &mut Record<'_>) -> Parsed<()> {
    let [kind, mode, prompt, origin, is_meta] =
        envelope.attachment.fields(["type", "commandMode", "prompt", "origin", "isMeta"])?;
    let is_prompt = kind.name() == b"queued_command" && matches!(mode.name(), b"" | b"prompt");
    if is_prompt && !is_meta.is_true() && is_human(origin)? && may_be_a_person(envelope)? {
        record.speech = persons_words(&text_of(prompt)?, reading).map(|words| (Role::User, words));
    }
    Ok(())
}

fn assistant<'a>(envelope: &Envelope<'a>, record: &mut Record<'a>) -> Parsed<()> {
    let [model, content] = envelope.message.fields(["model", "content"])?;
    let mut reply = content.text().into_owned();
    content.each_element(|block| {
        let [kind, text, id, tool, input] =
            block.fields(["type", "text", "id", "name", "input"])?;
        let access = match (kind.name(), tool.name()) {
            (b"tool_use", b"Read") => Access::Read,
            (b"tool_use", b"Write" | b"Edit" | b"MultiEdit" | b"NotebookEdit") => Access::Wrote,
            (kind, _) => {
                if kind == b"text" {
                    push_paragraph(&mut reply, text.text());
                }
                return Ok(());
            }
        };
        let [file, notebook] = input.fields(["file_path", "notebook_path"])?;
        record.calls.push((id, if file.is_present() { file } else { notebook }, access));
        Ok(())
    })?;
    if !reply.is_empty() && !envelope.is_generated && model.text() != "<synthetic>" {
        record.speech =
            Some((if envelope.is_sidechain { Role::Subagent } else { Role::Assistant }, reply));
    }
    Ok(())
}

pub fn tool_texts(object: Value<'_>) -> Parsed<ToolTexts<'_>> {
    let [timestamp, message, system_text, full_result] =
        object.fields(["timestamp", "message", "content", "toolUseResult"])?;
    let content = message.field("content")?;
    let mut values = tool_blocks(content)?;
    values.push((Channel::Output, full_result));
    let commands = [content, system_text].into_iter().filter(|text| is_command(&text.text()));
    values.extend(commands.map(|text| (Channel::Command, text)));
    Ok(ToolTexts { at: instant(timestamp), values, are_encoded_twice: false })
}

pub(super) fn tool_blocks(content: Value<'_>) -> Parsed<Vec<(Channel, Value<'_>)>> {
    let mut values = Vec::new();
    content.each_element(|block| {
        let [kind, input, output, text] = block.fields(["type", "input", "content", "text"])?;
        match kind.name() {
            b"tool_use" | b"server_tool_use" => values.push((Channel::Input, input)),
            b"tool_result" => values.push((Channel::Output, output)),
            b"text" if is_command(&text.text()) => values.push((Channel::Command, text)),
            _ => {}
        }
        Ok(())
    })?;
    Ok(values)
}
