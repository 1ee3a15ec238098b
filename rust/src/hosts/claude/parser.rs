//! Reads Claude Code's records, which have their payload under `message` or `attachment`.

use super::answers::{is_refusal, refusal_reason, typed_answers};
use crate::events::{Deed, Event, Outcome, Output, Reading, Record, Role, Speech, Text, ToolCall};
use crate::hosts::content::{instant, push_paragraph, text_of};
use crate::hosts::harness::{is_command, persons_words};
use crate::hosts::options::Options;
use crate::hosts::{Parser, Saved, restore, save};
use crate::json::{Parsed, Value};
use crate::sources::Owner;

/// Known record types that hold nothing we keep.
const BOOKKEEPING: &[&str] = &[
    "progress",
    "file-history-snapshot",
    "file-history-delta",
    "last-prompt",
    "queue-operation",
    "permission-mode",
    "mode",
    "agent-setting",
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
    "tag",
    "fork-context-ref",
    "content-replacement",
];
const TOOL_NOTICE: &str = "Tool loaded";

pub struct ClaudeParser {
    owner: Owner,
    reading: Reading,
    options: Options,
    /// As the last record spelled them. Nearly every record repeats them.
    last_cwd: Vec<u8>,
    last_branch: Vec<u8>,
}

/// The members that nearly every line is asked for.
#[derive(Default)]
struct Envelope<'a> {
    kind: Value<'a>,
    uuid: Value<'a>,
    parent_uuid: Value<'a>,
    session_id: Value<'a>,
    forked_from: Value<'a>,
    timestamp: Value<'a>,
    cwd: Value<'a>,
    git_branch: Value<'a>,
    message: Value<'a>,
    attachment: Value<'a>,
    tool_result: Value<'a>,
    origin: Value<'a>,
    is_sidechain: bool,
    is_generated: bool,
}

impl<'a> Envelope<'a> {
    fn of(object: Value<'a>) -> Parsed<Self> {
        let mut envelope = Self::default();
        object.each_member(|key, value| match key.name() {
            b"type" => envelope.kind = value,
            b"uuid" => envelope.uuid = value,
            b"parentUuid" => envelope.parent_uuid = value,
            b"sessionId" => envelope.session_id = value,
            b"forkedFrom" => envelope.forked_from = value,
            b"timestamp" => envelope.timestamp = value,
            b"cwd" => envelope.cwd = value,
            b"gitBranch" => envelope.git_branch = value,
            b"message" => envelope.message = value,
            b"attachment" => envelope.attachment = value,
            b"toolUseResult" => envelope.tool_result = value,
            b"origin" => envelope.origin = value,
            b"isSidechain" => envelope.is_sidechain = value.is_true(),
            b"isMeta" | b"isCompactSummary" | b"isApiErrorMessage" => {
                envelope.is_generated |= value.is_true();
            }
            _ => {}
        })?;
        Ok(envelope)
    }

    fn may_be_a_person(&self) -> Parsed<bool> {
        Ok(!self.is_sidechain && !self.is_generated && is_human(self.origin)?)
    }

    /// The record's turn, or word that it has none.
    fn says(&self, role: Role, text: Option<String>) -> Parsed<Option<Event<'a>>> {
        let id = self.uuid.some_text();
        let Some(text) = text else { return Ok(id.map(|id| Event::Silence { id })) };
        let original_id = self.forked_from.field("messageUuid")?.some_text();
        Ok(Some(Event::Turn(Speech { id, original_id, role, at: None, text })))
    }
}

/// A string's text, unless it is what it was last time.
fn if_new<'a>(last: &mut Vec<u8>, value: Value<'a>) -> Option<Text<'a>> {
    (value.name() != last.as_slice()).then_some(())?;
    value.name().clone_into(last);
    value.some_text()
}

fn is_human(origin: Value<'_>) -> Parsed<bool> {
    Ok(matches!(origin.field("kind")?.name(), b"" | b"human"))
}

impl Parser for ClaudeParser {
    fn parse<'a>(&mut self, object: Value<'a>, record: &mut Record<'a>) -> Parsed<()> {
        let envelope = Envelope::of(object)?;
        let member = |key| Ok(object.field(key)?.some_text());
        let fact = match envelope.kind.name() {
            b"user" | b"assistant" | b"attachment" | b"system" | b"agent-name" => None,
            b"ai-title" => member("aiTitle")?.map(Event::AiTitle),
            b"custom-title" => member("customTitle")?.map(Event::CustomTitle),
            b"relocated" => member("relocatedCwd")?.map(Event::Moved),
            b"pr-link" => member("prUrl")?.map(Event::PullRequest),
            b"summary" => {
                let summary = member("leafUuid")?.zip(member("summary")?);
                record
                    .events
                    .extend(summary.map(|(turn_id, title)| Event::Summary { turn_id, title }));
                return Ok(());
            }
            kind => {
                if !BOOKKEEPING.iter().any(|known| known.as_bytes() == kind) {
                    record.events.push(Event::UnknownType(envelope.kind.text()));
                }
                return Ok(());
            }
        };
        self.session_facts(&envelope, record)?;
        if matches!(fact, Some(Event::Moved(_))) {
            self.last_cwd.clear();
        }
        record.events.extend(fact);
        match envelope.kind.name() {
            b"user" => self.user(&envelope, &mut record.events),
            b"assistant" => self.assistant(&envelope, &mut record.events),
            b"attachment" => self.queued_prompt(&envelope, &mut record.events),
            _ => Ok(()),
        }
    }

    fn save(&self) -> Saved {
        save(&self.options)
    }
}

impl ClaudeParser {
    pub fn new(owner: Owner, reading: Reading, saved: Saved) -> Self {
        Self {
            owner,
            reading,
            options: restore(saved),
            last_cwd: Vec::new(),
            last_branch: Vec::new(),
        }
    }

    fn session_facts<'a>(
        &mut self,
        envelope: &Envelope<'a>,
        record: &mut Record<'a>,
    ) -> Parsed<()> {
        let claimed = envelope.session_id;
        let claims_another =
            !claimed.name().is_empty() && claimed.name() != self.owner.session_id.as_bytes();
        record.is_about_session = true;
        record.at = instant(envelope.timestamp);
        record.is_replay = envelope.forked_from.is_present() || claims_another;
        let events = &mut record.events;
        if !self.owner.is_certain {
            events.extend(claimed.some_text().map(Event::SubagentOf));
        }
        events.extend(envelope.forked_from.field("sessionId")?.some_text().map(Event::Parent));
        events.extend(if_new(&mut self.last_cwd, envelope.cwd).map(Event::Directory));
        events.extend(if_new(&mut self.last_branch, envelope.git_branch).map(Event::Branch));
        Ok(())
    }

    fn user<'a>(&mut self, envelope: &Envelope<'a>, events: &mut Vec<Event<'a>>) -> Parsed<()> {
        let content = envelope.message.field("content")?;
        let (mut message, mut has_results, mut may_hold_answers) = (String::new(), false, false);
        content.each_element(|block| {
            let [kind, id, is_error, result] =
                block.fields(["type", "tool_use_id", "is_error", "content"])?;
            if kind.name() != b"tool_result" {
                return Ok(());
            }
            has_results = true;
            may_hold_answers |= opens_like_answers(result);
            let mut output = Output::Content(result);
            if is_error.is_true() && is_refusal(result) {
                output = Output::Nothing;
                if let Some(reason) =
                    refusal_reason(&text_of(result)?).filter(|r| !message.contains(r))
                {
                    push_paragraph(&mut message, reason.into());
                }
            }
            let outcome = Outcome::of(!is_error.is_true());
            events.push(Event::CallEnded { id: id.text(), outcome, output });
            Ok(())
        })?;
        if !envelope.may_be_a_person()? {
            events.extend(envelope.says(Role::User, None)?);
            return Ok(());
        }
        if may_hold_answers || has_results && self.options.are_open() {
            for answer in typed_answers(&mut self.options, envelope.tool_result)? {
                push_paragraph(&mut message, answer.into());
            }
        }
        // What is typed while a tool runs can ride along with its result.
        let text = text_of(content)?;
        let is_command = is_command(&text);
        if !has_results || !text.starts_with(TOOL_NOTICE) {
            push_paragraph(&mut message, text.into());
        }
        let words = if message.is_empty() { None } else { persons_words(&message, self.reading) };
        // A paste or a plan can be rewound whether or not its words are wanted.
        let is_prompt = words.is_some()
            || self.reading == Reading::Typed
                && persons_words(&message, Reading::Everything).is_some();
        if !has_results && (is_prompt || is_command) {
            let (id, follows) = (envelope.uuid.some_text(), envelope.parent_uuid.some_text());
            events.push(Event::Exchange { id, follows, is_prompt });
        }
        events.extend(envelope.says(Role::User, words)?);
        Ok(())
    }

    fn queued_prompt<'a>(
        &self,
        envelope: &Envelope<'a>,
        events: &mut Vec<Event<'a>>,
    ) -> Parsed<()> {
        let [kind, mode, prompt, origin, is_meta] =
            envelope.attachment.fields(["type", "commandMode", "prompt", "origin", "isMeta"])?;
        let is_prompt = kind.name() == b"queued_command" && matches!(mode.name(), b"" | b"prompt");
        if is_prompt && !is_meta.is_true() && is_human(origin)? && envelope.may_be_a_person()? {
            events
                .extend(envelope.says(Role::User, persons_words(&text_of(prompt)?, self.reading))?);
        }
        Ok(())
    }

    fn assistant<'a>(
        &mut self,
        envelope: &Envelope<'a>,
        events: &mut Vec<Event<'a>>,
    ) -> Parsed<()> {
        let [model, content] = envelope.message.fields(["model", "content"])?;
        let is_wanted = self.reading == Reading::Everything;
        let (mut reply, before_calls) = (content.text().into_owned(), events.len());
        content.each_element(|block| {
            let [kind, text, id, tool, input] =
                block.fields(["type", "text", "id", "name", "input"])?;
            if tool.name() == b"AskUserQuestion" {
                self.options.offer(input.field("questions")?);
            }
            match kind.name() {
                b"text" if is_wanted => push_paragraph(&mut reply, text.text()),
                b"tool_use" if is_wanted => events.push(Event::Call(ToolCall {
                    id: Some(id.text()),
                    tool: tool.text(),
                    directory: None,
                    deeds: Vec::from_iter(deed(tool, input)?),
                })),
                _ => {}
            }
            Ok(())
        })?;
        let is_said = !reply.is_empty() && !envelope.is_generated && model.text() != "<synthetic>";
        let role = if envelope.is_sidechain { Role::Subagent } else { Role::Assistant };
        if let Some(said) = envelope.says(role, (is_said && is_wanted).then_some(reply))? {
            events.insert(before_calls, said);
        }
        Ok(())
    }
}

/// Spares a look inside every result, for a transcript that has lost the question's own record.
fn opens_like_answers(result: Value<'_>) -> bool {
    ["User has answered", "Your questions have been answered", "The user answered"]
        .iter()
        .any(|opening| result.name().starts_with(opening.as_bytes()))
}

fn deed<'a>(tool: Value<'a>, input: Value<'a>) -> Parsed<Option<Deed<'a>>> {
    Ok(match tool.name() {
        b"Bash" | b"PowerShell" => input.field("command")?.some_text().map(Deed::Run),
        b"Read" => input.field("file_path")?.some_text().map(Deed::Read),
        b"Write" | b"Edit" | b"MultiEdit" | b"NotebookEdit" => {
            let [file, notebook] = input.fields(["file_path", "notebook_path"])?;
            file.some_text().or(notebook.some_text()).map(Deed::Write)
        }
        _ => None,
    })
}
