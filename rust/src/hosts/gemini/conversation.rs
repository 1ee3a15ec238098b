//! Every message that a session ever had, each once.
//!
//! Gemini CLI records the list that the model sees. So a compaction removes the old messages, and
//! writes the ones that it keeps again, under new ids and times. Here nothing is removed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem::{replace, take};

use super::message::Message;
use super::speech::{is_context, is_summary};

/// The places of messages, in order, by their likeness.
type Originals = HashMap<u64, Vec<usize>>;

#[derive(Default)]
pub struct Conversation {
    messages: Vec<Message>,
    /// Each message's place, by its id and by those of its copies.
    places: HashMap<String, usize>,
    /// The place of the last message that made a call with this id.
    callers: HashMap<String, usize>,
    /// The lines since the list began anew, which may be copies. A patch ends them.
    restated: Vec<Message>,
}

impl Conversation {
    /// Takes a message that has a line of its own.
    pub fn record(&mut self, message: Message) {
        if message.is_live_reply {
            // The list only seemed to begin anew.
            for held in take(&mut self.restated) {
                self.put(held);
            }
        }
        let begins_anew = !self.places.contains_key(&message.id)
            && (message.acknowledges_a_summary()
                || is_summary(&message.text)
                || is_context(&message.text) && !self.messages.is_empty());
        if begins_anew || !self.restated.is_empty() {
            self.restated.push(message);
        } else {
            self.put(message);
        }
    }

    /// Takes a list that stands for the whole conversation.
    pub fn restate(&mut self, list: Vec<Message>) {
        self.settle();
        let mut originals = self.originals_for(&list);
        let mut copied = HashSet::new();
        // It is the end of a conversation that is kept, so equal messages are paired from there.
        for message in list.iter().rev().filter(|message| !message.is_silent()) {
            if !self.places.contains_key(&message.id)
                && let Some(place) = originals.get_mut(&message.likeness()).and_then(Vec::pop)
            {
                self.places.insert(message.id.clone(), place);
                copied.insert(message.id.clone());
            }
        }
        for message in list.into_iter().filter(|message| !copied.contains(&message.id)) {
            self.put(message);
        }
    }

    /// Takes a patch: changes to some messages, and the ids of those that left the list.
    pub fn patch(&mut self, updates: Vec<Message>, removed: &[String]) {
        let is_restatement = !self.restated.is_empty();
        self.settle();
        for update in updates {
            if let Some(&place) = self.places.get(&update.id) {
                self.amend(place, update);
            }
        }
        let removed = removed.iter().filter_map(|id| self.places.get(id).copied()).collect();
        if is_restatement || self.merge_copies_of(&removed) {
            return;
        }
        // Messages leave the start of the list to make room, and its end when they are taken back.
        for (place, message) in self.messages.iter_mut().enumerate().rev() {
            if removed.contains(&place) {
                message.is_withdrawn = true;
            } else if !message.is_withdrawn && !message.is_silent() {
                break;
            }
        }
    }

    /// Withdraws a message and all since. As in the host, an unknown id stands for the first.
    pub fn rewind_to(&mut self, id: &str) {
        self.settle();
        let first = self.places.get(id).copied().unwrap_or(0);
        self.messages[first..].iter_mut().for_each(|message| message.is_withdrawn = true);
    }

    pub fn finish(mut self) -> Vec<Message> {
        self.settle();
        self.messages
    }

    fn settle(&mut self) {
        if !self.restated.is_empty() {
            let list = take(&mut self.restated);
            self.restate(list);
        }
    }

    /// The messages that a list may have copies of.
    fn originals_for(&self, list: &[Message]) -> Originals {
        if list.iter().all(|message| self.places.contains_key(&message.id) || message.is_silent()) {
            return Originals::new();
        }
        let listed: HashSet<_> = list.iter().filter_map(|each| self.places.get(&each.id)).collect();
        self.by_likeness((0..self.messages.len()).filter(|place| !listed.contains(place)))
    }

    fn by_likeness(&self, places: impl Iterator<Item = usize>) -> Originals {
        let mut originals = Originals::new();
        for place in places.filter(|&place| !self.messages[place].is_withdrawn) {
            originals.entry(self.messages[place].likeness()).or_default().push(place);
        }
        originals
    }

    /// Finds the copies that nothing announced: they follow the messages that they replace, and
    /// no reply has come since. Returns whether there were any.
    fn merge_copies_of(&mut self, removed: &BTreeSet<usize>) -> bool {
        let since = removed.last().map_or(self.messages.len(), |last| last + 1);
        if self.messages[since..].iter().any(|message| message.is_live_reply) {
            return false;
        }
        let (mut originals, mut has_merged) = (self.by_likeness(removed.iter().copied()), false);
        for copy in self.messages[since..].iter_mut().rev().filter(|copy| !copy.is_silent()) {
            if let Some(place) = originals.get_mut(&copy.likeness()).and_then(Vec::pop) {
                let blank = Message { kind: "info".into(), ..Message::default() };
                self.places.insert(replace(copy, blank).id, place);
                has_merged = true;
            }
        }
        has_merged
    }

    fn put(&mut self, mut message: Message) {
        for (id, response) in take(&mut message.answers) {
            let calls = self.callers.get(&id).map(|&place| &mut self.messages[place].calls);
            if let Some(call) = calls.into_iter().flatten().find(|call| call.id == id) {
                call.answer(response);
            }
        }
        if let Some(&place) = self.places.get(&message.id) {
            self.messages[place].is_withdrawn = false;
            return self.amend(place, message);
        }
        // The model writes the summary, and does not always open it as it is told to.
        if message.acknowledges_a_summary()
            && let Some(last) = self.messages.last_mut().filter(|last| last.kind == "user")
        {
            last.is_summary = true;
        }
        self.places.insert(message.id.clone(), self.messages.len());
        self.messages.push(message);
        self.note_calls(self.messages.len() - 1);
    }

    fn amend(&mut self, place: usize, later: Message) {
        self.messages[place].amend(later);
        self.note_calls(place);
    }

    fn note_calls(&mut self, place: usize) {
        let open = self.messages[place].calls.iter().filter(|call| call.response.is_empty());
        self.callers.extend(open.map(|call| (call.id.clone(), place)));
    }
}
