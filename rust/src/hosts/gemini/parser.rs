//! Turns the records that `spelling` makes into events.

use super::tools;
use crate::events::{Event, Reading, Record, Role, Speech};
use crate::hosts::Parser;
use crate::hosts::content::instant;
use crate::hosts::harness::persons_words;
use crate::json::{Parsed, Value};

pub struct GeminiParser {
    pub reading: Reading,
    /// Then the id in the file may be the subagent's own, which names no session.
    pub is_known_subagent: bool,
}

impl Parser for GeminiParser {
    fn parse<'a>(&mut self, object: Value<'a>, record: &mut Record<'a>) -> Parsed<()> {
        let [kind, id, at, tool, status, replay, content] =
            object.fields(["type", "id", "at", "tool", "status", "replay", "content"])?;
        let wants_all = self.reading == Reading::Everything;
        let turn = |role, text: Option<String>| match text.filter(|text| !text.is_empty()) {
            Some(text) => {
                Event::Turn(Speech { id: id.some_text(), ..Speech::without_id(role, text) })
            }
            None => Event::Silence { id: id.text() },
        };
        let event = match kind.name() {
            b"session" | b"subagent" => {
                let owner =
                    if kind.name() == b"session" { Event::Session } else { Event::SubagentOf };
                record.events.extend(id.some_text().filter(|_| !self.is_known_subagent).map(owner));
                content.some_text().map(Event::Directory)
            }
            b"title" => Some(Event::AiTitle(content.text())),
            b"prompt" => Some(turn(Role::User, persons_words(&content.text(), self.reading))),
            b"reply" if wants_all => Some(turn(Role::Assistant, Some(content.text().into()))),
            b"call" if wants_all => Some(Event::Call(tools::call(id, tool, content)?)),
            b"result" if wants_all => {
                let (outcome, output) = tools::result(tool, status, content)?;
                Some(Event::CallEnded { id: id.text(), outcome, output })
            }
            // What lies between these two marks is rolled back, as if it were one exchange.
            b"withdrawn" => Some(Event::Exchange { id: None, follows: None, is_prompt: true }),
            b"standing" => Some(Event::RolledBack(1)),
            b"unknown" => Some(Event::UnknownType(content.text())),
            _ => None,
        };
        record.events.extend(event);
        (record.at, record.is_replay) = (instant(at), replay.is_true());
        record.is_about_session = match kind.name() {
            b"session" | b"subagent" => record.at.is_some(),
            b"prompt" | b"reply" => !content.name().is_empty(),
            kind => matches!(kind, b"call" | b"result" | b"command"),
        };
        Ok(())
    }
}
