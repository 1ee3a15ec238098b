//! One message of a conversation, with its calls, apart from the line that it was read from.

use super::speech;
use crate::hash::hash_parts;
use crate::hosts::harness::REFERENCED_FILES;
use crate::json::{Parsed, Value};

/// JSON as it is written.
pub type Raw = Vec<u8>;

#[derive(Default)]
pub struct Message {
    pub id: String,
    /// `user`, `gemini`, or a kind of notice. Empty in a patch.
    pub kind: String,
    pub at: String,
    /// As the model has it, without thoughts and attached files.
    pub text: String,
    /// A prompt as it was typed, where that differs.
    pub typed: String,
    /// A reply that has just come is one string, and a copy of it is a list of parts.
    pub is_live_reply: bool,
    pub calls: Vec<Call>,
    /// The results that it hands to the model, by the ids of their calls.
    pub answers: Vec<(String, Raw)>,
    pub is_summary: bool,
    pub is_withdrawn: bool,
}

#[derive(Default)]
pub struct Call {
    pub id: String,
    pub tool: String,
    pub arguments: Raw,
    /// Empty until it has ended, and where only its response is recorded.
    pub status: String,
    pub ended_at: String,
    pub response: Raw,
}

impl Message {
    pub fn read(object: Value<'_>) -> Parsed<Self> {
        let [id, kind, at, content, typed, calls] =
            object.fields(["id", "type", "timestamp", "content", "displayContent", "toolCalls"])?;
        let mut message = Self {
            id: id.text().into(),
            kind: kind.text().into(),
            at: at.text().into(),
            is_live_reply: kind.name() == b"gemini" && content.is_string(),
            ..Self::default()
        };
        calls.each_element(|call| Call::read(call).map(|call| message.calls.push(call)))?;
        let lists_calls = !message.calls.is_empty();
        message.text = text_of(content, |call, answer| {
            if call.is_present() && !lists_calls {
                message.calls.push(Call::read(call)?);
            } else if answer.is_present() {
                let [id, response] = answer.fields(["id", "response"])?;
                message.answers.push((id.text().into(), response.raw().to_vec()));
            }
            Ok(())
        })?;
        message.typed = text_of(typed, |_, _| Ok(()))?;
        for (number, call) in message.calls.iter_mut().enumerate() {
            if call.id.is_empty() {
                call.id = format!("{}-{number}", message.id);
            }
        }
        // Beside results there is only what a tool attached, or a word to the busy agent.
        if !message.answers.is_empty() && speech::steering_in(&message.text).is_none() {
            message.text.clear();
        }
        Ok(message)
    }

    /// What the person or the model said in it.
    pub fn speech(&self) -> &str {
        match self.kind.as_str() {
            _ if self.is_summary || speech::is_made_up(&self.text) => "",
            "user" if self.typed.is_empty() => {
                speech::steering_in(&self.text).unwrap_or(&self.text)
            }
            "user" => speech::steering_in(&self.typed).unwrap_or(&self.typed),
            "gemini" => &self.text,
            _ => "",
        }
    }

    pub fn is_silent(&self) -> bool {
        self.calls.is_empty() && self.speech().is_empty() && !self.is_shell_escape()
    }

    pub fn acknowledges_a_summary(&self) -> bool {
        self.text == speech::ACKNOWLEDGEMENT && !self.is_live_reply
    }

    pub fn is_shell_escape(&self) -> bool {
        self.kind == "user" && self.text.starts_with(speech::SHELL_ESCAPE)
    }

    /// A hash that it shares with its copies.
    pub fn likeness(&self) -> u64 {
        let tools: String = self.calls.iter().map(|call| call.tool.as_str()).collect();
        hash_parts([
            self.kind.as_bytes(),
            &speech::gist(&self.text).to_le_bytes(),
            tools.as_bytes(),
        ])
    }

    /// Takes what is new in a later record of it. What was cut to save the model's room stays.
    pub fn amend(&mut self, later: Self) {
        let says_something = !later.text.is_empty() && !speech::is_made_up(&later.text);
        if says_something
            && later.text != self.text
            && speech::gist(&later.text) != speech::gist(&self.text)
        {
            self.text = later.text;
        }
        if !later.typed.is_empty() {
            self.typed = later.typed;
        }
        // Among the parts of its content, its calls may go by other ids.
        let may_add_calls = later.is_live_reply || self.calls.is_empty();
        for call in later.calls {
            match self.calls.iter_mut().find(|own| own.id == call.id) {
                Some(own) => own.amend(call),
                None if may_add_calls && !call.tool.is_empty() => self.calls.push(call),
                None => {}
            }
        }
    }
}

impl Call {
    fn read(object: Value<'_>) -> Parsed<Self> {
        let [id, tool, arguments, status, at, result] =
            object.fields(["id", "name", "args", "status", "timestamp", "result"])?;
        let mut call = Self {
            id: id.text().into(),
            tool: tool.text().into(),
            arguments: arguments.raw().to_vec(),
            ..Self::default()
        };
        if matches!(status.name(), b"success" | b"error" | b"cancelled" | b"") {
            (call.status, call.ended_at) = (status.text().into(), at.text().into());
            call.response = response_in(result, id)?.raw().to_vec();
        }
        Ok(call)
    }

    pub fn has_ended(&self) -> bool {
        !self.status.is_empty() || !self.response.is_empty()
    }

    /// The first response stands: later ones are masked or shortened.
    pub fn answer(&mut self, response: Raw) {
        if self.response.is_empty() {
            self.response = response;
        }
    }

    fn amend(&mut self, later: Self) {
        if self.status.is_empty() && !later.status.is_empty() {
            (self.status, self.ended_at) = (later.status, later.ended_at);
        }
        self.answer(later.response);
    }
}

/// A result may hold the responses to all calls that were made together.
fn response_in<'a>(result: Value<'a>, call_id: Value<'_>) -> Parsed<Value<'a>> {
    let mut found = if result.is_string() { result } else { Value::default() };
    each_part(result, |part| {
        let [id, response] = part.field("functionResponse")?.fields(["id", "response"])?;
        if response.is_present() && (id.name() == call_id.name() || !found.is_present()) {
            found = response;
        }
        Ok(())
    })?;
    Ok(found)
}

/// The text of some content. `visit` is given each part's function call and function response.
fn text_of<'a>(
    content: Value<'a>,
    mut visit: impl FnMut(Value<'a>, Value<'a>) -> Parsed<()>,
) -> Parsed<String> {
    let (mut joined, mut has_ended) = (String::new(), false);
    each_part(content, |part| {
        let [text, thought, call, answer] =
            part.fields(["text", "thought", "functionCall", "functionResponse"])?;
        if !has_ended && !thought.is_true() {
            let text = if part.is_string() { part.text() } else { text.text() };
            let before_files = text.split_once(REFERENCED_FILES).map(|(before, _)| before);
            joined.push_str(before_files.unwrap_or(&text));
            has_ended = before_files.is_some();
        }
        visit(call, answer)
    })?;
    Ok(joined)
}

/// Content is a list of parts, or one alone.
fn each_part<'a>(content: Value<'a>, mut visit: impl FnMut(Value<'a>) -> Parsed<()>) -> Parsed<()> {
    if content.raw().starts_with(b"[") { content.each_element(visit) } else { visit(content) }
}
