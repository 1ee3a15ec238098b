//! Holds a session while its sources are read, and hands over what has changed in it.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::ledger::{Ledger, Standings};
use super::rewinds::withdrawn_from;
use super::rows::{Call, Row, Source, Summary, Turn, UNFINISHED};
use super::summary::summarise;
use super::update::{Changes, Tally};
use crate::events::Reading;
use crate::sources::watermark::Watermark;
use crate::text::Document;

/// Changes are handed over at this much dialogue, which is also one document of the search index.
const CHUNK_DIALOGUE_BYTES: usize = 1 << 20;
const CHUNK_CALL_BYTES: usize = 4 << 20;

/// What the reading of any source writes into.
#[derive(Default)]
pub struct Books {
    pub turns: Ledger<Turn>,
    pub calls: Ledger<Call>,
    pub standings: Standings,
    /// By source and turn, so that a later summary replaces an earlier one.
    pub summaries: BTreeMap<(u32, String), Summary>,
    pub tally: Tally,
}

impl Books {
    pub fn are_full(&self) -> bool {
        self.turns.unsaved_bytes >= CHUNK_DIALOGUE_BYTES
            || self.calls.unsaved_bytes >= CHUNK_CALL_BYTES
    }
}

/// A session's sources in the order of their rank, and which of them must be written.
pub struct Keeper {
    pub sources: Vec<Source>,
    pub given_title: Option<String>,
    /// Places among the sources.
    pub unsaved: BTreeSet<usize>,
    pub erases_text: bool,
}

impl Keeper {
    pub fn put(&mut self, place: usize, source: Source) {
        self.sources[place] = source;
        self.unsaved.insert(place);
    }

    /// Has the sources from this place on read again, if they repeat entries that may now be theirs.
    pub fn reopen_from(&mut self, place: usize) {
        for (place, source) in self.sources.iter_mut().enumerate().skip(place) {
            if source.progress.is_outranked && source.stamp.is_some() {
                (source.stamp, source.progress.watermark) =
                    (Some(UNFINISHED), Watermark::default());
                self.unsaved.insert(place);
            }
        }
    }

    pub fn note_outranked(&mut self, books: &mut Books) {
        for number in books.turns.outranked.drain().chain(books.calls.outranked.drain()) {
            let place = books.standings[&number].rank;
            self.sources[place].progress.is_outranked = true;
            self.unsaved.insert(place);
        }
    }

    pub fn take_changes(&mut self, books: &mut Books, reading: Reading, is_last: bool) -> Changes {
        self.note_outranked(books);
        let withdrawn: HashMap<_, _> = self
            .sources
            .iter()
            .map(|source| (source.number, withdrawn_from(source, &self.sources)))
            .collect();
        books.turns.mark_withdrawn(&withdrawn);
        books.calls.mark_withdrawn(&withdrawn);
        let (turns, calls) = (books.turns.take_delta(), books.calls.take_delta());
        let mut words = Document::default();
        if reading == Reading::Everything {
            for Row { content: turn, .. } in &turns.added {
                words.push_turn(turn.role, &turn.text);
            }
            for Row { content: call, .. } in &calls.added {
                words.push_call(call.action, call.outcome, [&call.target, &call.detail]);
            }
        }
        let unsaved =
            std::mem::take(&mut self.unsaved).into_iter().map(|place| self.sources[place].clone());
        let (spent, sources): (Vec<_>, _) = unsaved.partition(is_spent(books));
        Changes {
            session: summarise(&self.sources, &books.turns, self.given_title.clone()),
            sources,
            spent_sources: spent.iter().map(|source| source.number).collect(),
            erases_text: std::mem::take(&mut self.erases_text)
                || turns.erases_text
                || calls.erases_text,
            turns,
            calls,
            summaries: std::mem::take(&mut books.summaries).into_values().collect(),
            words,
            tally: std::mem::take(&mut books.tally),
            is_last,
        }
    }
}

/// Tells the sources whose files are gone and never held anything, which need no row.
fn is_spent(books: &Books) -> impl Fn(&Source) -> bool {
    move |source| {
        let holders =
            || books.turns.entries().chain(books.calls.entries()).map(|row| row.placement.source);
        let is_blank = !source.facts.knows_session && !source.facts.has_summaries;
        source.stamp.is_none() && is_blank && holders().all(|holder| holder != source.number)
    }
}
