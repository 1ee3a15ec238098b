//! A tool's part, which holds both the call and its result.

use super::millisecond;
use crate::events::{Deed, Event, Outcome, Output, Text, ToolCall};
use crate::hosts::content::{patched_files, push_paragraph};
use crate::hosts::options::Options;
use crate::hosts::{Channel, ToolTexts};
use crate::json::{Parsed, Value};

const REFUSAL_OPENING: &str =
    "The user rejected permission to use this specific tool call with the following feedback: ";

/// Each field is under one name in the first two generations, and may have another in the last.
pub struct ToolPart<'a> {
    pub call_id: Value<'a>,
    pub at: Option<i64>,
    name: Value<'a>,
    status: Value<'a>,
    input: Value<'a>,
    output: Value<'a>,
    error: Value<'a>,
    exit: Value<'a>,
    answers: Value<'a>,
}

fn either<'a>(older: Value<'a>, newer: Value<'a>) -> Value<'a> {
    if older.is_present() { older } else { newer }
}

impl<'a> ToolPart<'a> {
    pub fn of(part: Value<'a>) -> Parsed<Self> {
        let [call_id, id, tool, name, state, own_time] =
            part.fields(["callID", "id", "tool", "name", "state", "time"])?;
        let [status, input, output, content, error, metadata, structured, time] =
            state.fields([
                "status",
                "input",
                "output",
                "content",
                "error",
                "metadata",
                "structured",
                "time",
            ])?;
        let [exit, answers] = either(metadata, structured).fields(["exit", "answers"])?;
        Ok(Self {
            call_id: either(call_id, id),
            at: millisecond(either(time.field("start")?, own_time.field("created")?)),
            name: either(tool, name),
            status,
            input,
            output: either(output, content),
            error: if error.is_string() { error } else { error.field("message")? },
            exit,
            answers,
        })
    }

    /// The call, once all of its input is there, and its end.
    pub fn add_events(&self, id: Text<'a>, events: &mut Vec<Event<'a>>) -> Parsed<()> {
        let outcome = match (self.status.name(), self.exit.raw()) {
            (b"pending" | b"streaming", _) => return Ok(()),
            (b"completed", b"" | b"0") => Some(Outcome::Succeeded),
            // A command that was killed has `null` there.
            (b"completed" | b"error", _) => Some(Outcome::Failed),
            _ => None,
        };
        let (tool, deeds) = (self.name.text(), self.deeds()?);
        events.push(Event::Call(ToolCall { id: Some(id.clone()), tool, directory: None, deeds }));
        let output = if self.is_refused() {
            Output::Nothing
        } else {
            Output::Content(either(self.output, self.error))
        };
        events.extend(outcome.map(|outcome| Event::CallEnded { id, outcome, output }));
        Ok(())
    }

    fn deeds(&self) -> Parsed<Vec<Deed<'a>>> {
        let [command, file_path, path, patch] =
            self.input.fields(["command", "filePath", "path", "patchText"])?;
        let file = either(file_path, path);
        Ok(match self.name.name() {
            b"bash" | b"shell" => Vec::from_iter(command.some_text().map(Deed::Run)),
            b"read" => Vec::from_iter(file.some_text().map(Deed::Read)),
            b"write" | b"edit" | b"multiedit" => Vec::from_iter(file.some_text().map(Deed::Write)),
            b"apply_patch" | b"patch" => patched_files(&patch.text()),
            _ => Vec::new(),
        })
    }

    fn is_refused(&self) -> bool {
        self.error.text().trim_start_matches("Error: ").starts_with("The user rejected permission")
    }

    /// What a person typed: the reason for a refusal, or answers that were not among the options.
    pub fn typed_words(&self) -> String {
        let error = self.error.text();
        let reason = error.trim_start_matches("Error: ").strip_prefix(REFUSAL_OPENING);
        let mut words = reason.unwrap_or_default().to_owned();
        if self.name.name() == b"question" {
            for typed in Options::of(self.input).typed_in(self.answers.strings()) {
                push_paragraph(&mut words, typed.into());
            }
        }
        words
    }

    pub fn add_texts(&self, texts: &mut ToolTexts<'a>) {
        texts.at = self.at.or(texts.at);
        texts.values.extend([
            (Channel::Input, self.input),
            (Channel::Output, self.output),
            (Channel::Output, self.error),
        ]);
        texts.speech.extend([self.error, self.answers]);
    }
}
