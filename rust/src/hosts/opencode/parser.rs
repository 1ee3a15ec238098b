//! Turns the lines of a [conversation](super::conversation) into events.

use super::millisecond;
use super::tools::ToolPart;
use crate::events::{Event, Reading, Record, Role, Speech};
use crate::hash::hash_parts;
use crate::hosts::Parser;
use crate::hosts::content::push_paragraph;
use crate::hosts::harness::persons_words;
use crate::json::{Parsed, Value};
use crate::redact::redact;

/// With a time after them, they stand in until a model has made up a title.
const PLACEHOLDER_TITLES: [&str; 2] = ["New session - ", "Child session - "];
/// The host's own commands are sent as prompts, and nothing marks them.
const COMMAND_OPENINGS: [&str; 3] = [
    "Create or update `AGENTS.md` for this repository.",
    "Please analyze this codebase and create an AGENTS.md file",
    "You are a code reviewer. Your job is to review code changes",
];
/// The paragraph that an upgrade adds to a prompt for each file that it mentioned.
const LOST_ATTACHMENT: &str = "[Attachment unavailable after migration: ";
const SILENT_MESSAGES: [&[u8]; 6] =
    [b"compaction", b"idle", b"shell", b"skill", b"synthetic", b"system"];
const SILENT_PARTS: [&[u8]; 9] = [
    b"agent",
    b"file",
    b"patch",
    b"reasoning",
    b"retry",
    b"snapshot",
    b"step-finish",
    b"step-start",
    b"subtask",
];

pub struct OpenCodeParser {
    reading: Reading,
    started_at: Option<i64>,
    /// The id of the reply that is being read, and how many texts it has had.
    reply: (Vec<u8>, usize),
    last_prompt: String,
    /// After a prompt that did not fit, the host compacts and sends it again.
    awaits_repeat: bool,
}

/// What the parts of a message share.
#[derive(Clone, Copy)]
struct Envelope<'a> {
    id: Value<'a>,
    at: Option<i64>,
    is_open: bool,
}

impl Parser for OpenCodeParser {
    fn parse<'a>(&mut self, object: Value<'a>, record: &mut Record<'a>) -> Parsed<()> {
        let [kind, id, at, is_open, parts] =
            object.fields(["kind", "id", "at", "isOpen", "parts"])?;
        let message = Envelope { id, at: millisecond(at), is_open: is_open.is_true() };
        record.is_about_session = matches!(kind.name(), b"session" | b"user" | b"assistant");
        record.at = message.at;
        // A fork gives its copies new ids, but leaves their times.
        record.is_replay = message.at.is_some() && message.at < self.started_at;
        match kind.name() {
            b"session" => self.session(object, record)?,
            b"user" => self.prompt(message, parts, &mut record.events)?,
            b"assistant" => parts.each_element(|part| self.reply_part(message, part, record))?,
            b"revert" => {
                record.events.push(Event::Exchange { id: None, follows: None, is_prompt: true });
            }
            b"reverted" => record.events.push(Event::RolledBack(1)),
            name if SILENT_MESSAGES.contains(&name) || name.ends_with(b"-switched") => {}
            _ => record.events.push(Event::UnknownType(kind.text())),
        }
        Ok(())
    }
}

impl OpenCodeParser {
    pub fn new(reading: Reading) -> Self {
        let (reply, last_prompt) = Default::default();
        Self { reading, started_at: None, reply, last_prompt, awaits_repeat: false }
    }

    fn session<'a>(&mut self, session: Value<'a>, record: &mut Record<'a>) -> Parsed<()> {
        let [owner, fork_of, directory, title] =
            session.fields(["owner", "forkOf", "directory", "title"])?;
        self.started_at = record.at;
        let facts = [
            owner.some_text().map(Event::SubagentOf),
            fork_of.some_text().map(Event::Parent),
            directory.some_text().map(Event::Directory),
            title.some_text().filter(|title| !is_placeholder(title)).map(Event::AiTitle),
        ];
        record.events.extend(facts.into_iter().flatten());
        Ok(())
    }

    fn prompt<'a>(
        &mut self,
        message: Envelope<'a>,
        parts: Value<'a>,
        events: &mut Vec<Event<'a>>,
    ) -> Parsed<()> {
        let (mut typed, may_be_repeat) = (String::new(), std::mem::take(&mut self.awaits_repeat));
        parts.each_element(|part| {
            let [kind, text, synthetic, ignored, overflow] =
                part.fields(["type", "text", "synthetic", "ignored", "overflow"])?;
            match kind.name() {
                b"text" if synthetic.is_true() || ignored.is_true() => {}
                b"text" | b"" => push_paragraph(&mut typed, text.text()),
                b"compaction" => self.awaits_repeat = overflow.is_true(),
                _ => events.extend(unless_silent(kind)),
            }
            Ok(())
        })?;
        if typed.contains(LOST_ATTACHMENT) {
            let own =
                typed.split("\n\n").filter(|paragraph| !paragraph.starts_with(LOST_ATTACHMENT));
            typed = own.collect::<Vec<_>>().join("\n\n");
        }
        let is_repeat = may_be_repeat && typed.starts_with(&self.last_prompt);
        let is_command = COMMAND_OPENINGS.iter().any(|opening| typed.starts_with(opening));
        let words = persons_words(&typed, self.reading).filter(|_| !is_repeat && !is_command);
        let speech = message.says(Role::User, "", &typed);
        events.push(Event::Turn(Speech { text: words.unwrap_or_default(), ..speech }));
        if !typed.is_empty() {
            self.last_prompt = typed;
        }
        Ok(())
    }

    fn reply_part<'a>(
        &mut self,
        message: Envelope<'a>,
        part: Value<'a>,
        record: &mut Record<'a>,
    ) -> Parsed<()> {
        let [kind, text, time, synthetic, ignored] =
            part.fields(["type", "text", "time", "synthetic", "ignored"])?;
        match kind.name() {
            b"text" if self.reading == Reading::Everything => {
                let [start, end] = time.fields(["start", "end"])?;
                let suffix = self.count_text(message.id);
                let is_streaming = message.is_open && start.is_present() && !end.is_present();
                if !is_streaming && !synthetic.is_true() && !ignored.is_true() {
                    record.at = millisecond(start).or(record.at);
                    let speech = message.says(Role::Assistant, &suffix, &text.text());
                    record.events.push(Event::Turn(speech));
                }
            }
            b"text" => {}
            b"tool" => self.tool(message, &ToolPart::of(part)?, record)?,
            _ => record.events.extend(unless_silent(kind)),
        }
        Ok(())
    }

    /// What tells a reply's next text from its others. An upgrade drops the ids of parts.
    fn count_text(&mut self, id: Value<'_>) -> String {
        let (last_id, count) = &mut self.reply;
        *count = if last_id == id.name() { *count + 1 } else { 1 };
        id.name().clone_into(last_id);
        if *count == 1 { String::new() } else { format!(".{count}") }
    }

    fn tool<'a>(
        &self,
        message: Envelope<'a>,
        tool: &ToolPart<'a>,
        record: &mut Record<'a>,
    ) -> Parsed<()> {
        record.at = tool.at.or(record.at);
        // Some models number their calls anew in each reply.
        let id = format!("{}.{}", message.at.unwrap_or(0), tool.call_id.text());
        let typed = tool.typed_words();
        let answer = persons_words(&typed, self.reading).map(|text| {
            let suffix = format!(".{:08x}", crate::hash::short_hash(&id));
            Event::Turn(Speech { text, ..message.says(Role::User, &suffix, &typed) })
        });
        if self.reading == Reading::Everything {
            tool.add_events(id.into(), &mut record.events)?;
        }
        record.events.extend(answer);
        Ok(())
    }
}

impl Envelope<'_> {
    /// Nothing names what a fork copied from, so a turn and its copies go by their time and text.
    fn says(self, role: Role, suffix: &str, text: &str) -> Speech<'static> {
        let origin = |at: i64| hash_parts([&at.to_le_bytes(), redact(text).as_bytes()]);
        Speech {
            id: self.id.some_text().map(|id| format!("{id}{suffix}").into()),
            original_id: self.at.map(|at| format!("{:016x}", origin(at)).into()),
            role,
            at: None,
            text: text.to_owned(),
        }
    }
}

fn unless_silent(part_kind: Value<'_>) -> Option<Event<'_>> {
    (!SILENT_PARTS.contains(&part_kind.name())).then(|| Event::UnknownType(part_kind.text()))
}

fn is_placeholder(title: &str) -> bool {
    let rest = PLACEHOLDER_TITLES.iter().find_map(|opening| title.strip_prefix(opening));
    let time = rest.and_then(|rest| rest.split(' ').next());
    time.is_some_and(|time| time.parse::<jiff::Timestamp>().is_ok())
}
