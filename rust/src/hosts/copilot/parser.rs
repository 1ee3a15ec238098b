//! Reads Copilot's events. A rewind cuts them from the file, so none is ever withdrawn.

use super::tools;
use crate::events::{Event, Reading, Record, Role, Speech, Text};
use crate::hosts::content::instant;
use crate::hosts::harness::persons_words;
use crate::hosts::{Parser, Saved, restore, save};
use crate::json::{Parsed, Value};

/// Known event types that hold nothing we keep.
const BOOKKEEPING: &[&str] = &[
    "assistant.turn_start",
    "assistant.turn_end",
    "assistant.reasoning",
    "hook.start",
    "hook.end",
    "system.message",
    "system.notification",
    "abort",
    "external_tool.requested",
    "external_tool.completed",
    "permission.requested",
    "session.auto_mode_resolved",
    "session.autopilot_objective_changed",
    "session.binary_asset",
    "session.canvas.recorded",
    "session.canvas.removed",
    "session.compaction_start",
    "session.compaction_complete",
    "session.context_cleared",
    "session.error",
    "session.handoff",
    "session.mode_changed",
    "session.model_change",
    "session.permissions_changed",
    "session.plan_changed",
    "session.remote_steerable_changed",
    "session.schedule_cancelled",
    "session.schedule_created",
    "session.schedule_rearmed",
    "session.session_limits_changed",
    "session.shutdown",
    "session.truncation",
    "session.usage_checkpoint",
    "session.warning",
    "session.workspace_file_changed",
    "skill.invoked",
    "subagent.started",
    "subagent.completed",
    "subagent.failed",
    "subagent.selected",
    "subagent.deselected",
    "tool_search.activated",
];
/// Opens a skill's text, in builds that do not name a message's source.
const SKILL_OPENING: &[u8] = b"<skill-context";

pub struct CopilotParser {
    session_id: String,
    reading: Reading,
    /// A fork copies its parent's events with their times, which are before its own start.
    started_at: Option<i64>,
}

/// What an event has besides its type and time.
#[derive(Clone, Copy)]
struct Envelope<'a> {
    id: Value<'a>,
    data: Value<'a>,
    agent_id: Value<'a>,
}

impl<'a> Envelope<'a> {
    /// Early builds mark a subagent's events only by the call that started it.
    fn is_subagents(self) -> Parsed<bool> {
        Ok(self.agent_id.is_present() || self.data.field("parentToolCallId")?.is_present())
    }

    fn says(self, role: Role, text: String) -> Event<'a> {
        Event::Turn(Speech { id: self.id.some_text(), ..Speech::without_id(role, text) })
    }
}

impl Parser for CopilotParser {
    fn parse<'a>(&mut self, object: Value<'a>, record: &mut Record<'a>) -> Parsed<()> {
        let [kind, timestamp, id, data, agent_id] =
            object.fields(["type", "timestamp", "id", "data", "agentId"])?;
        let (envelope, events) = (Envelope { id, data, agent_id }, &mut record.events);
        match kind.name() {
            b"session.start" => {
                let [context, start_time] = data.fields(["context", "startTime"])?;
                self.started_at = instant(start_time);
                events.extend(whereabouts(context, Event::Directory)?);
            }
            b"session.resume" => {
                events.extend(whereabouts(data.field("context")?, Event::Directory)?);
            }
            b"session.context_changed" if envelope.is_subagents()? => {}
            b"session.context_changed" => events.extend(whereabouts(data, Event::Moved)?),
            b"session.info" => events.extend(self.parent(data)?.map(Event::Parent)),
            b"user.message" => events.push(self.prompt(envelope)?),
            b"assistant.message" => events.extend(self.reply(envelope, "content")?),
            // On autopilot, this is often all that the person is told at the end.
            b"session.task_complete" => events.extend(self.reply(envelope, "summary")?),
            b"tool.execution_start" | b"tool.user_requested" => events.push(tools::call(data)?),
            b"tool.execution_complete" => {
                events.push(tools::ending(data)?);
                events.extend(tools::typed_answer(data)?.map(|text| self.typed(envelope, &text)));
            }
            b"permission.completed" => {
                let reason = data.field("result")?.field("feedback")?.some_text();
                events.extend(reason.map(|text| self.typed(envelope, &text)));
            }
            name => {
                if !BOOKKEEPING.iter().any(|known| known.as_bytes() == name) {
                    events.push(Event::UnknownType(kind.text()));
                }
                return Ok(());
            }
        }
        record.is_about_session = true;
        record.at = instant(timestamp);
        record.is_replay = record.at.is_some() && record.at < self.started_at;
        Ok(())
    }

    fn save(&self) -> Saved {
        save(&self.started_at)
    }
}

impl CopilotParser {
    pub fn new(session_id: &str, reading: Reading, saved: Saved) -> Self {
        Self { session_id: session_id.to_owned(), reading, started_at: restore(saved) }
    }

    fn prompt<'a>(&self, envelope: Envelope<'a>) -> Parsed<Event<'a>> {
        let [content, source, is_continuation] =
            envelope.data.fields(["content", "source", "isAutopilotContinuation"])?;
        let is_persons = matches!(source.name(), b"" | b"user")
            && !is_continuation.is_true()
            && !content.name().starts_with(SKILL_OPENING)
            && !envelope.is_subagents()?;
        Ok(self.typed(envelope, &if is_persons { content.text() } else { Text::default() }))
    }

    /// A turn without text is none, and erases the text that its event once had.
    fn typed<'a>(&self, envelope: Envelope<'a>, message: &str) -> Event<'a> {
        envelope.says(Role::User, persons_words(message, self.reading).unwrap_or_default())
    }

    fn reply<'a>(&self, envelope: Envelope<'a>, key: &str) -> Parsed<Option<Event<'a>>> {
        if self.reading == Reading::Typed {
            return Ok(None);
        }
        let role = if envelope.is_subagents()? { Role::Subagent } else { Role::Assistant };
        Ok(Some(envelope.says(role, envelope.data.field(key)?.text().into_owned())))
    }

    /// From `Forked from "Title" (<parent>) as "Title" (<fork>).` A fork's fork has both notes.
    fn parent(&self, info: Value<'_>) -> Parsed<Option<Text<'static>>> {
        let [topic, message] = info.fields(["infoType", "message"])?;
        let message = message.text();
        let is_own =
            topic.name() == b"fork" && message.ends_with(&format!("({}).", self.session_id));
        let parent = message.rsplit_once(") as \"").and_then(|(from, _)| from.rsplit_once('('));
        Ok(parent.filter(|_| is_own).map(|(_, id)| id.to_owned().into()))
    }
}

/// The branch of a context, and its directory as this kind of event.
fn whereabouts<'a>(
    context: Value<'a>,
    as_event: fn(Text<'a>) -> Event<'a>,
) -> Parsed<impl Iterator<Item = Event<'a>>> {
    let [cwd, branch] = context.fields(["cwd", "branch"])?;
    Ok(cwd.some_text().map(as_event).into_iter().chain(branch.some_text().map(Event::Branch)))
}
