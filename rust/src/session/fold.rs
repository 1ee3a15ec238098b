//! Applies the events of one source to its facts and to the session's ledgers.
//!
//! All text is redacted here, on the way in.

use std::collections::HashMap;
use std::path::Path;

use super::calls::{OpenCall, absolute};
use super::facts::place_in;
use super::keeper::Books;
use super::opens_with_marker;
use super::rows::{Call, Source, Summary, Turn, TurnId};
use crate::events::{Event, Outcome, Output, Reading, Record, Role, Speech, Text, ToolCall};
use crate::hash::{hash_parts, hash_text};
use crate::hosts::{Host, Parser};
use crate::json::{Parsed, Value};
use crate::sources::records::Damage;
use crate::sources::splice::Records;
use crate::sources::{Problem, name_of};
use crate::text::{first_chars, storable, stored_fact};

/// Calls that are never answered must not pile up; the oldest is given up first.
const MAX_OPEN_CALLS: usize = 256;
const MAX_UNKNOWN_TYPES: usize = 256;
const MAX_NAME_CHARS: usize = 64;
/// Added to a key that another entry of the source has. The low bits stay as they are.
const REPEAT_STEP: u64 = 1 << 48;

pub struct Fold<'a> {
    pub source: Source,
    pub books: &'a mut Books,
    pub parser: Box<dyn Parser>,
    host: &'static dyn Host,
    reading: Reading,
    /// How often each made-up key has been used so far.
    uses: HashMap<u64, u64>,
    pub has_seen_session: bool,
    /// The file names another session than it did a moment ago.
    pub is_misplaced: bool,
}

/// What every event of a record shares.
#[derive(Clone, Copy)]
struct Context {
    at: Option<i64>,
    is_replay: bool,
    is_first: bool,
}

impl Records for Fold<'_> {
    fn take(&mut self, object: Value<'_>) -> Parsed<()> {
        let mut record = Record::default();
        self.parser.parse(object, &mut record)?;
        let position = &mut self.source.progress.position;
        *position = record.ordinal.unwrap_or(*position).min(u32::MAX.into()) + 1;
        self.apply(record);
        Ok(())
    }

    fn recognises(&self, object: Value<'_>) -> bool {
        self.host.recognises(object)
    }
}

impl<'a> Fold<'a> {
    pub fn new(
        source: Source,
        books: &'a mut Books,
        host: &'static dyn Host,
        parser: Box<dyn Parser>,
        reading: Reading,
    ) -> Self {
        Self {
            source,
            books,
            parser,
            host,
            reading,
            uses: HashMap::new(),
            has_seen_session: false,
            is_misplaced: false,
        }
    }

    pub fn count_damage(&mut self, damage: Damage, path: &Path) {
        let (progress, tally) = (&mut self.source.progress, &mut self.books.tally);
        progress.damaged_lines += damage.damaged_lines;
        progress.oversized_lines += damage.oversized_lines;
        tally.damaged_lines += damage.damaged_lines;
        tally.oversized_lines += damage.oversized_lines;
        if damage.oversized_lines > 0 {
            tally
                .oversized
                .push(Problem { path: path.to_owned(), reason: "a line over 64 MiB".into() });
        }
    }

    /// Stores what is still undecided where the source ends for now.
    pub fn finish(&mut self) {
        self.source.progress.is_provisional = self.parser.is_holding_back();
        let mut held_back = Record::default();
        self.parser.release(&mut held_back);
        self.apply(held_back);
        for call in self.source.progress.open_calls.clone() {
            self.offer_calls(call.pending_rows(), call.position);
        }
    }

    fn apply(&mut self, record: Record<'_>) {
        let is_first = !self.source.holds_session;
        if record.is_about_session {
            (self.has_seen_session, self.source.holds_session) = (true, true);
            self.source.facts.knows_session = true;
            self.source.facts.note_time(record.at);
            self.source.progress.last_time = record.at.or(self.source.progress.last_time);
        }
        let context = Context { at: record.at, is_replay: record.is_replay, is_first };
        for event in record.events {
            if !self.is_misplaced {
                self.apply_event(event, context);
            }
        }
    }

    fn apply_event(&mut self, event: Event<'_>, context: Context) {
        let Source { facts, progress, .. } = &mut self.source;
        let keeps_calls = self.reading == Reading::Everything && !progress.is_consolidator;
        match event {
            Event::Session(session_id) if context.is_first => {
                self.is_misplaced = storable(session_id) != self.source.session_id;
            }
            Event::SubagentOf(session_id) if context.is_first => {
                self.is_misplaced = storable(session_id) != self.source.session_id;
                self.source.is_subagent = true;
            }
            Event::Parent(id) if facts.parent_id.is_none() => facts.parent_id = stored_fact(id),
            Event::Lineage(id) if progress.last_turn == 0 => progress.lineage = hash_text(&id),
            Event::Segment(segment) => facts.segment = Some(segment),
            Event::Directory(directory) => {
                self.enter(directory);
            }
            Event::Moved(directory) => {
                facts.moved_to = stored_fact(directory.clone());
                self.enter(directory);
            }
            Event::Branch(branch) => {
                stored_fact(branch).and_then(|branch| place_in(&mut facts.branches, &branch));
            }
            Event::AiTitle(title) => facts.ai_title = stored_fact(title).or(facts.ai_title.take()),
            Event::CustomTitle(title) => {
                facts.custom_title = stored_fact(title).or(facts.custom_title.take());
            }
            Event::Summary { turn_id, title } => self.add_summary(turn_id, title),
            Event::Turn(speech) => self.add_turn(speech, context),
            Event::Silence { id } if self.books.turns.is_rereading() => {
                self.books.turns.silence(hash_text(&id));
            }
            Event::Call(call) if keeps_calls => self.open_call(call, context),
            Event::CallEnded { id, outcome, output } => self.end_call(&id, outcome, output),
            Event::PullRequest(address) if keeps_calls => {
                let call = self.new_call(String::new(), context);
                let rows = Vec::from_iter(
                    stored_fact(address).map(|address| call.pull_request_row(address)),
                );
                self.offer_calls(rows, call.position);
            }
            Event::Exchange { id, follows, is_prompt } => {
                progress.exchanges.open(
                    progress.position,
                    id.as_deref(),
                    follows.as_deref(),
                    is_prompt,
                );
            }
            Event::Node { id, parent } => {
                progress.exchanges.tree.add(progress.position, &id, parent.as_deref());
            }
            Event::RolledBack(count) => progress.exchanges.roll_back(progress.position, count),
            Event::UnknownType(name) => self.count_unknown(name),
            // What is left tells nothing new, or nothing that is wanted.
            _ => {}
        }
    }

    fn enter(&mut self, directory: Text<'_>) {
        let Source { facts, progress, .. } = &mut self.source;
        let place = stored_fact(directory)
            .and_then(|directory| place_in(&mut facts.directories, &directory));
        progress.directory = place.unwrap_or(progress.directory);
    }

    fn add_summary(&mut self, turn_id: Text<'_>, title: Text<'_>) {
        if let Some((turn_id, title)) = stored_fact(turn_id).zip(stored_fact(title)) {
            self.source.facts.has_summaries = true;
            let summary =
                Summary { source: self.source.number, turn_key: TurnId(turn_id.clone()), title };
            self.books.summaries.insert((self.source.number, turn_id), summary);
        }
    }

    fn count_unknown(&mut self, name: Text<'_>) {
        let name = first_chars(&storable(name), MAX_NAME_CHARS).to_owned();
        for counts in [&mut self.source.progress.unknown_types, &mut self.books.tally.unknown_types]
        {
            if counts.len() < MAX_UNKNOWN_TYPES || counts.contains_key(&name) {
                *counts.entry(name.clone()).or_default() += 1;
            }
        }
    }

    fn add_turn(&mut self, speech: Speech<'_>, context: Context) {
        let role = match (speech.role, self.source.is_subagent) {
            // A subagent's prompts are its parent's instructions.
            (Role::User, true) => return,
            (_, true) => Role::Subagent,
            (role, false) => role,
        };
        let progress = &mut self.source.progress;
        progress.is_consolidator |=
            progress.last_turn == 0 && role == Role::User && opens_with_marker(&speech.text);
        if progress.is_consolidator {
            return;
        }
        let (id, text) = (speech.id.and_then(stored_fact), storable(speech.text.into()));
        if text.is_empty() {
            id.inspect(|id| self.books.turns.silence(hash_text(id)));
            return;
        }
        let own_time = speech.at.or(context.at);
        let mut turn = Turn {
            has_id: id.is_some(),
            key: TurnId(id.unwrap_or_default()),
            origin: TurnId(speech.original_id.and_then(stored_fact).unwrap_or_default()),
            is_replay: context.is_replay,
            role,
            at: own_time.or(self.source.progress.last_time),
            text,
        };
        if !turn.has_id {
            self.make_up_ids(&mut turn, own_time);
        }
        let (Source { number, progress, .. }, books) = (&mut self.source, &mut *self.books);
        let (turn_number, is_held) =
            books.turns.offer(turn, *number, progress.position, &books.standings);
        progress.last_turn = turn_number;
        books.tally.prompts_written += u64::from(is_held && role == Role::User);
    }

    /// Gives a turn a key that every reading agrees on, and an origin that its replays share.
    fn make_up_ids(&mut self, turn: &mut Turn, own_time: Option<i64>) {
        let spelled = |key: u64| format!("{key:016x}");
        let said = hash_parts([&[turn.role as u8], turn.text.as_bytes()]);
        let is_taken = |fold: &Self, key| {
            fold.books.turns.shown_by(fold.source.number, hash_text(&spelled(key))).is_some()
        };
        turn.key = TurnId(spelled(self.make_up_key(said, own_time, is_taken)));
        let Source { progress, session_id, .. } = &mut self.source;
        if progress.lineage == 0 {
            progress.lineage = turn.at.map_or_else(|| hash_text(session_id), i64::cast_unsigned);
        }
        progress.lineage = hash_parts([&progress.lineage.to_le_bytes(), &said.to_le_bytes()]);
        turn.origin = TurnId(spelled(progress.lineage));
    }

    /// A key from content and its own time. The same content at the same time again gets the next one.
    fn make_up_key(
        &mut self,
        content: u64,
        at: Option<i64>,
        is_taken: impl Fn(&Self, u64) -> bool,
    ) -> u64 {
        self.source.progress.has_made_up_ids = true;
        let first = hash_parts([
            name_of(&self.source.path),
            &at.unwrap_or(0).to_le_bytes(),
            &content.to_le_bytes(),
        ]);
        let nth = |uses: u64| hash_parts([&first.to_le_bytes(), &uses.to_le_bytes()]);
        let mut uses = self.uses.get(&first).copied().unwrap_or(0);
        while is_taken(self, nth(uses)) {
            uses += 1;
        }
        self.uses.insert(first, uses + 1);
        nth(uses)
    }

    fn new_call(&self, tool: String, context: Context) -> OpenCall {
        let progress = &self.source.progress;
        OpenCall {
            position: progress.position,
            turn: progress.last_turn,
            at: progress.last_time,
            tool,
            is_replay: context.is_replay,
            ..OpenCall::default()
        }
    }

    fn open_call(&mut self, event: ToolCall<'_>, context: Context) {
        let tool = first_chars(&storable(event.tool), 2 * MAX_NAME_CHARS).to_owned();
        let mut call =
            OpenCall { id: event.id.as_deref().map(hash_text), ..self.new_call(tool, context) };
        let Source { facts, progress, number, .. } = &mut self.source;
        let present = facts.directories.get(progress.directory).map(String::as_str);
        let named = event.directory.map(|directory| absolute(storable(directory), present));
        let directory = named.as_deref().or(present);
        if let Some(open) = progress.open_calls.iter_mut().find(|open| open.id == call.id) {
            return open.learn(event.deeds, directory);
        }
        call.learn(event.deeds, directory);
        let Some(id) = call.id else { return self.add_call_without_id(call, context.at) };
        // An id that was used before is that call again, unless it now does something else.
        call.key = id;
        while self
            .books
            .calls
            .shown_by(*number, call.key)
            .is_some_and(|row| !call.has_row_like(row.likeness))
        {
            call.key = call.key.wrapping_add(REPEAT_STEP);
        }
        progress.open_calls.push(call);
        if progress.open_calls.len() > MAX_OPEN_CALLS {
            let oldest = progress.open_calls.remove(0);
            self.offer_calls(oldest.pending_rows(), oldest.position);
        }
    }

    /// No outcome can name such a call, so it ends at once.
    fn add_call_without_id(&mut self, mut call: OpenCall, own_time: Option<i64>) {
        let target = call.deeds.first().map_or("", |deed| &deed.text);
        let content = hash_parts([call.tool.as_bytes(), target.as_bytes()]);
        let is_taken =
            |fold: &Self, key| fold.books.calls.shown_by(fold.source.number, key).is_some();
        call.key = self.make_up_key(content, own_time, is_taken);
        self.offer_calls(call.ended_rows(Outcome::Unknown, Output::Nothing), call.position);
    }

    fn end_call(&mut self, id: &str, outcome: Outcome, output: Output<'_>) {
        let (open_calls, id) = (&mut self.source.progress.open_calls, Some(hash_text(id)));
        if let Some(place) = open_calls.iter().rposition(|open| open.id == id) {
            let call = open_calls.remove(place);
            self.offer_calls(call.ended_rows(outcome, output), call.position);
        }
    }

    fn offer_calls(&mut self, rows: Vec<Call>, position: u64) {
        for row in rows {
            self.books.calls.offer(row, self.source.number, position, &self.books.standings);
        }
    }
}
