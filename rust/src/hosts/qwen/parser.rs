//! Reads Qwen Code's records, which have their text and their tools in `message.parts`.

use super::tools;
use crate::events::{Event, Reading, Record, Role, Speech};
use crate::hosts::content::{instant, push_paragraph};
use crate::hosts::harness::{REFERENCED_FILES, persons_words};
use crate::hosts::options::Options;
use crate::hosts::{Parser, Saved, restore, save};
use crate::json::{Parsed, Value};

pub struct QwenParser {
    reading: Reading,
    /// A slash command as it was typed. The next prompt is what it expands to.
    command: Option<String>,
    options: Options,
}

/// The members that a line is asked for.
#[derive(Default)]
struct Envelope<'a> {
    kind: Value<'a>,
    subtype: Value<'a>,
    provenance: Value<'a>,
    uuid: Value<'a>,
    parent_uuid: Value<'a>,
    forked_from: Value<'a>,
    timestamp: Value<'a>,
    cwd: Value<'a>,
    git_branch: Value<'a>,
    message: Value<'a>,
    payload: Value<'a>,
    tool_result: Value<'a>,
}

impl<'a> Envelope<'a> {
    fn of(object: Value<'a>) -> Parsed<Self> {
        let mut envelope = Self::default();
        object.each_member(|key, value| match key.name() {
            b"type" => envelope.kind = value,
            b"subtype" => envelope.subtype = value,
            b"provenance" => envelope.provenance = value,
            b"uuid" => envelope.uuid = value,
            b"parentUuid" => envelope.parent_uuid = value,
            b"forkedFrom" => envelope.forked_from = value,
            b"timestamp" => envelope.timestamp = value,
            b"cwd" => envelope.cwd = value,
            b"gitBranch" => envelope.git_branch = value,
            b"message" => envelope.message = value,
            b"systemPayload" => envelope.payload = value,
            b"toolCallResult" => envelope.tool_result = value,
            _ => {}
        })?;
        Ok(envelope)
    }

    fn each_part(&self, visit: impl FnMut(Value<'a>) -> Parsed<()>) -> Parsed<()> {
        self.message.field("parts")?.each_element(visit)
    }

    /// The text of its parts, without the model's reasoning.
    fn text(&self) -> Parsed<String> {
        let mut joined = String::new();
        self.each_part(|part| {
            let [text, is_thought] = part.fields(["text", "thought"])?;
            if !is_thought.is_true() {
                push_paragraph(&mut joined, text.text());
            }
            Ok(())
        })?;
        Ok(joined)
    }

    fn says(&self, role: Role, text: String) -> Event<'a> {
        Event::Turn(Speech { id: self.uuid.some_text(), ..Speech::without_id(role, text) })
    }

    fn exchange(&self, is_prompt: bool) -> Event<'a> {
        let (id, follows) = (self.uuid.some_text(), self.parent_uuid.some_text());
        Event::Exchange { id, follows, is_prompt }
    }

    fn unknown_subtype(&self) -> Event<'a> {
        Event::UnknownType(format!("{}/{}", self.kind.text(), self.subtype.text()).into())
    }

    fn session_facts(&self, record: &mut Record<'a>) -> Parsed<()> {
        record.is_about_session = true;
        record.at = instant(self.timestamp);
        record.is_replay = self.forked_from.is_present();
        record.events.extend(self.forked_from.field("sessionId")?.some_text().map(Event::Parent));
        record.events.extend(self.cwd.some_text().map(Event::Directory));
        record.events.extend(self.git_branch.some_text().map(Event::Branch));
        Ok(())
    }
}

impl Parser for QwenParser {
    fn parse<'a>(&mut self, object: Value<'a>, record: &mut Record<'a>) -> Parsed<()> {
        let envelope = Envelope::of(object)?;
        if matches!(envelope.kind.name(), b"user" | b"assistant" | b"tool_result") {
            envelope.session_facts(record)?;
        }
        let events = &mut record.events;
        match envelope.kind.name() {
            b"user" => self.user(&envelope, events),
            b"assistant" => self.assistant(&envelope, events),
            b"tool_result" => self.results(&envelope, events),
            b"system" => self.system(&envelope, events),
            _ => {
                events.push(Event::UnknownType(envelope.kind.text()));
                Ok(())
            }
        }
    }

    fn save(&self) -> Saved {
        save(&self.options)
    }

    fn is_holding_back(&self) -> bool {
        self.command.is_some()
    }
}

impl QwenParser {
    pub fn new(reading: Reading, saved: Saved) -> Self {
        Self { reading, command: None, options: restore(saved) }
    }

    fn user<'a>(&mut self, envelope: &Envelope<'a>, events: &mut Vec<Event<'a>>) -> Parsed<()> {
        let command = match envelope.subtype.name() {
            b"" => {
                events.push(envelope.exchange(true));
                self.command.take()
            }
            b"mid_turn_user_message" | b"realtime_message" => None,
            b"notification" | b"cron" | b"goal_runtime" | b"agent_mention" | b"agent_message" => {
                return Ok(());
            }
            _ => {
                events.push(envelope.unknown_subtype());
                return Ok(());
            }
        };
        if matches!(envelope.provenance.name(), b"" | b"real_user") {
            let shown = envelope.payload.field("displayText")?.some_text().map(String::from);
            let message = shown.or(command).map_or_else(|| envelope.text(), Ok)?;
            let typed = message.split_once(REFERENCED_FILES).map_or(&*message, |(typed, _)| typed);
            let words = persons_words(typed, self.reading).unwrap_or_default();
            events.push(envelope.says(Role::User, words));
        }
        Ok(())
    }

    fn assistant<'a>(
        &mut self,
        envelope: &Envelope<'a>,
        events: &mut Vec<Event<'a>>,
    ) -> Parsed<()> {
        self.command = None;
        let is_wanted = self.reading == Reading::Everything;
        if is_wanted {
            events.push(envelope.says(Role::Assistant, envelope.text()?));
        }
        envelope.each_part(|part| {
            let call = part.field("functionCall")?;
            let [tool, arguments] = call.fields(["name", "args"])?;
            if tool.name() == b"ask_user_question" {
                self.options.offer(arguments.field("questions")?);
            }
            if is_wanted && call.is_present() {
                events.push(tools::call(call)?);
            }
            Ok(())
        })
    }

    fn results<'a>(&mut self, envelope: &Envelope<'a>, events: &mut Vec<Event<'a>>) -> Parsed<()> {
        let [status, shown] = envelope.tool_result.fields(["status", "resultDisplay"])?;
        if self.options.are_open() && shown.field("type")?.name() == b"ask_user_question_answers" {
            let answers = shown.strings().filter(|(key, _)| key.name() == b"answer");
            let typed = self.options.typed_in(answers).join("\n\n");
            events.extend(
                persons_words(&typed, self.reading).map(|words| envelope.says(Role::User, words)),
            );
        }
        if self.reading == Reading::Typed {
            return Ok(());
        }
        envelope.each_part(|part| {
            let response = part.field("functionResponse")?;
            if response.is_present() {
                events.push(tools::ended(response, status)?);
            }
            Ok(())
        })
    }

    /// Dozens of subtypes are bookkeeping, and every release adds some.
    fn system<'a>(&mut self, envelope: &Envelope<'a>, events: &mut Vec<Event<'a>>) -> Parsed<()> {
        let payload = envelope.payload;
        match envelope.subtype.name() {
            // A fork is given a title of its own.
            b"custom_title" if !envelope.forked_from.is_present() => {
                let [title, source] = payload.fields(["customTitle", "titleSource"])?;
                let event =
                    if source.name() == b"auto" { Event::AiTitle } else { Event::CustomTitle };
                events.extend(title.some_text().map(event));
            }
            b"parent_session" => {
                events.extend(payload.field("parentSessionId")?.some_text().map(Event::Parent));
            }
            // It follows the record that the first prompt which it takes back followed.
            b"rewind" if envelope.parent_uuid.is_present() => events.push(envelope.exchange(false)),
            b"rewind" if !envelope.forked_from.is_present() => {
                events.push(Event::RolledBack(u64::MAX));
            }
            b"slash_command" => {
                let [phase, command, is_sent] =
                    payload.fields(["phase", "rawCommand", "sentToModel"])?;
                if phase.name() == b"invocation" {
                    self.command = is_sent.is_true().then(|| command.text().into_owned());
                }
            }
            b"input_rejected" => self.command = None,
            // Such a session keeps its dialogue in other files.
            b"managed_session_header_v1" => events.push(envelope.unknown_subtype()),
            _ => {}
        }
        Ok(())
    }
}
