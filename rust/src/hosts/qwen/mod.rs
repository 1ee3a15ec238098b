//! Qwen Code: one file of JSON lines for each session, and one for each of its subagents.

mod parser;
mod tools;

use super::content::{has_both, instant, lines_file};
use super::{Channel, Found, Host, Parser, Saved, ToolTexts};
use crate::events::Reading;
use crate::json::{Parsed, Value};
use crate::sources::{Owner, Transcript};

const UUID_BYTES: usize = 36;

pub struct Qwen;

impl Host for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn enters(&self, place: &[&str]) -> bool {
        matches!(
            place,
            ["projects"]
                | ["projects", _]
                | ["projects", _, "chats" | "subagents"]
                | ["projects", _, "chats", "archive"]
                | ["projects", _, "subagents", _]
        )
    }

    fn finds<'a>(&self, place: &[&'a str]) -> Option<Found<'a>> {
        let ["projects", slug, folders @ .., name] = place else { return None };
        let (stem, keeping) = lines_file(name)?;
        let (session_id, is_subagent) = match folders {
            // `<id>.ledger.jsonl` and the like lie beside a session.
            ["chats"] | ["chats", "archive"] if !stem.contains('.') => (stem, false),
            // Claude Code has `subagents` folders too, with none inside that is named by a uuid.
            ["subagents", id] if stem.starts_with("agent-") && id.len() == UUID_BYTES => {
                (*id, true)
            }
            _ => return None,
        };
        let owner = Owner { session_id: session_id.to_owned(), is_subagent, is_certain: true };
        Some(Found::Transcript { slug, owner, keeping })
    }

    fn parser(&self, _: &Transcript, _: &str, reading: Reading, saved: Saved) -> Box<dyn Parser> {
        Box::new(parser::QwenParser::new(reading, saved))
    }

    fn recognises(&self, object: Value<'_>) -> bool {
        has_both(object, ["uuid", "sessionId"])
    }

    fn tool_texts<'a>(&self, object: Value<'a>) -> Parsed<ToolTexts<'a>> {
        let [timestamp, message, payload] =
            object.fields(["timestamp", "message", "systemPayload"])?;
        let [shown, phase, command] = payload.fields(["displayText", "phase", "rawCommand"])?;
        let mut texts =
            ToolTexts { at: instant(timestamp), speech: vec![shown], ..ToolTexts::default() };
        if phase.name() == b"invocation" {
            texts.values.push((Channel::Command, command));
        }
        message.field("parts")?.each_element(|part| {
            let [text, call, result] = part.fields(["text", "functionCall", "functionResponse"])?;
            texts.speech.push(text);
            texts.values.push((Channel::Input, call.field("args")?));
            texts.values.push((Channel::Output, result.field("response")?));
            Ok(())
        })?;
        Ok(texts)
    }
}
