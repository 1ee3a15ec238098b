//! Reads Copilot's tool calls, each of which has an event for its start and one for its end.

use memchr::memrchr;

use crate::events::{Deed, Event, Outcome, Output, ToolCall};
use crate::hosts::content::patched_files;
use crate::json::{Parsed, Value};

/// An option that was chosen opens with `User selected: ` instead.
const ANSWER_OPENING: &str = "User responded: ";
/// What autopilot answers in the person's name.
const NOBODY_THERE: &str = "The user is not available to respond";

pub fn call(data: Value<'_>) -> Parsed<Event<'_>> {
    let [id, tool, arguments] = data.fields(["toolCallId", "toolName", "arguments"])?;
    let deeds = deeds(tool, arguments)?;
    Ok(Event::Call(ToolCall { id: id.some_text(), tool: tool.text(), directory: None, deeds }))
}

fn deeds<'a>(tool: Value<'a>, arguments: Value<'a>) -> Parsed<Vec<Deed<'a>>> {
    let [command, path, input] = arguments.fields(["command", "path", "input"])?;
    Ok(Vec::from_iter(match (tool.name(), command.name()) {
        (b"bash" | b"powershell" | b"local_shell", _) => command.some_text().map(Deed::Run),
        (b"view", _) | (b"str_replace_editor", b"view") => path.some_text().map(Deed::Read),
        (b"edit" | b"create" | b"str_replace_editor", _) => path.some_text().map(Deed::Write),
        (b"apply_patch", _) => {
            return Ok(patched_files(&input.some_text().unwrap_or(arguments.text())));
        }
        _ => None,
    }))
}

pub fn ending(data: Value<'_>) -> Parsed<Event<'_>> {
    let [id, success, result, error] = data.fields(["toolCallId", "success", "result", "error"])?;
    let content = result.field("content")?;
    let outcome = if success.is_true() { outcome_in(content.name()) } else { Outcome::Failed };
    let output = if content.is_present() { content } else { error.field("message")? };
    Ok(Event::CallEnded { id: id.text(), outcome, output: Output::Content(output) })
}

/// A shell tool "succeeds" whatever its command does. A note in angle brackets at the end tells.
fn outcome_in(output: &[u8]) -> Outcome {
    let note = output.strip_suffix(b">").and_then(|rest| rest.get(memrchr(b'<', rest)?..));
    let note = note.and_then(|note| str::from_utf8(note).ok()).unwrap_or_default();
    match note.rsplit_once(" with exit code ") {
        Some((_, code)) => Outcome::of(code == "0"),
        None if note.contains(" is still running") => Outcome::Unknown,
        None => Outcome::Succeeded,
    }
}

/// What a person typed in answer to a question, if that is the call which ends here.
pub fn typed_answer(data: Value<'_>) -> Parsed<Option<String>> {
    let [result, telemetry] = data.fields(["result", "toolTelemetry"])?;
    // Any command can print the opening. Only the host writes the telemetry.
    if !telemetry.field("restrictedProperties")?.field("question")?.is_present() {
        return Ok(None);
    }
    let content = result.field("content")?.text();
    let answer = content.strip_prefix(ANSWER_OPENING);
    Ok(answer.filter(|answer| !answer.starts_with(NOBODY_THERE)).map(str::to_owned))
}
