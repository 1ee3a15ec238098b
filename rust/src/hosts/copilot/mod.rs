//! GitHub Copilot CLI: one file of `{type, data}` lines for a session and all of its subagents.

mod parser;
mod tools;
mod workspace;

use std::path::Path;

use super::content::{has_both, instant, lines_file};
use super::{Channel, Found, Host, Parser, Saved, Title, ToolTexts};
use crate::events::Reading;
use crate::json::{Parsed, Value};
use crate::sources::{Keeping, Owner, Transcript};

const EARLIEST_FORMAT: Keeping =
    Keeping::Unreadable("Copilot's earliest format is not read; resuming the session converts it");

pub struct Copilot;

impl Host for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn enters(&self, place: &[&str]) -> bool {
        matches!(place, ["session-state" | "history-session-state"] | ["session-state", _])
    }

    /// `<id>/events.jsonl`, or `<id>.jsonl` from early builds.
    fn finds<'a>(&self, place: &[&'a str]) -> Option<Found<'a>> {
        let (session_id, keeping) = match *place {
            ["session-state", _, "workspace.yaml"] => return Some(Found::Titles),
            ["session-state", folder, name] => {
                (folder, lines_file(name).filter(|(stem, _)| *stem == "events")?.1)
            }
            ["session-state", name] => lines_file(name)?,
            ["history-session-state", name] => {
                (name.strip_prefix("session_")?.strip_suffix(".json")?, EARLIEST_FORMAT)
            }
            _ => return None,
        };
        let session_id = session_id.to_owned();
        let owner = Owner { session_id, is_subagent: false, is_certain: true };
        Some(Found::Transcript { slug: "", owner, keeping })
    }

    fn parser(
        &self,
        _: &Transcript,
        session_id: &str,
        reading: Reading,
        saved: Saved,
    ) -> Box<dyn Parser> {
        Box::new(parser::CopilotParser::new(session_id, reading, saved))
    }

    fn recognises(&self, object: Value<'_>) -> bool {
        has_both(object, ["type", "timestamp"]) && has_both(object, ["id", "data"])
    }

    fn tool_texts<'a>(&self, object: Value<'a>) -> Parsed<ToolTexts<'a>> {
        let [kind, data, timestamp] = object.fields(["type", "data", "timestamp"])?;
        let mut texts = ToolTexts { at: instant(timestamp), ..ToolTexts::default() };
        let ToolTexts { values, speech, .. } = &mut texts;
        match kind.name() {
            b"user.message" | b"assistant.message" => speech.push(data.field("content")?),
            b"session.task_complete" => speech.push(data.field("summary")?),
            b"permission.completed" => speech.push(data.field("result")?),
            b"tool.execution_start" => values.push((Channel::Input, data.field("arguments")?)),
            b"tool.user_requested" => values.push((Channel::Command, data.field("arguments")?)),
            b"tool.execution_complete" => {
                let [result, error, is_persons] =
                    data.fields(["result", "error", "isUserRequested"])?;
                let channel = if is_persons.is_true() { Channel::Command } else { Channel::Output };
                match tools::typed_answer(data)? {
                    Some(_) => speech.push(result),
                    None => values.extend([(channel, result), (channel, error)]),
                }
            }
            _ => {}
        }
        Ok(texts)
    }

    fn titles(&self, path: &Path, content: &str) -> Vec<Title> {
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
        let title = |text| Title { session_id: folder.to_string_lossy().into(), text };
        Vec::from_iter(workspace::title(content).map(title))
    }
}
