//! Tells which of a source's records a person has taken back.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::is_default;
use super::rows::Source;
use crate::hash::short_hash;

/// How far back a rewind is recognised.
const MAX_PROMPTS: usize = 4096;
const MAX_NODES: usize = 1 << 16;

/// The prompts of one source, and the positions that were withdrawn.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exchanges {
    prompts: Vec<Prompt>,
    #[serde(skip_serializing_if = "is_default")]
    withdrawn: Vec<Range<u64>>,
    #[serde(skip_serializing_if = "is_default")]
    pub tree: Tree,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Prompt {
    at: u64,
    /// Hashes of its own id, and of the id of the record that it follows.
    #[serde(skip_serializing_if = "is_default")]
    id: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    follows: Option<u32>,
}

impl Exchanges {
    /// Notes that a person takes the floor at `position`.
    ///
    /// Two prompts that follow one record are the evidence of a rewind. A gap or a branch in the
    /// chain of records is none: parallel tools and compaction leave those too.
    pub fn open(
        &mut self,
        position: u64,
        id: Option<&str>,
        follows: Option<&str>,
        is_prompt: bool,
    ) {
        let (id, follows) = (id.map(short_hash), follows.map(short_hash));
        if id.is_some() && self.prompts.iter().any(|prompt| prompt.id == id) {
            return;
        }
        if follows.is_some() {
            let replaced = self.standing().find(|prompt| prompt.follows == follows);
            self.withdrawn.extend(replaced.map(|prompt| prompt.at..position));
        }
        if is_prompt {
            self.prompts.drain(..self.prompts.len().saturating_sub(MAX_PROMPTS - 1));
            self.prompts.push(Prompt { at: position, id, follows });
        }
    }

    /// Withdraws the last `count` prompts that still stand, and all that came after them.
    pub fn roll_back(&mut self, position: u64, count: u64) {
        let first = self.standing().take(count.try_into().unwrap_or(usize::MAX)).last();
        self.withdrawn.extend(first.map(|prompt| prompt.at..position));
    }

    /// Newest first.
    fn standing(&self) -> impl Iterator<Item = &Prompt> {
        let stands =
            |prompt: &&Prompt| !self.withdrawn.iter().any(|range| range.contains(&prompt.at));
        self.prompts.iter().rev().filter(stands)
    }
}

/// Records among which a person may move to any, also back into a branch that was left.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tree {
    /// A hash of each record's id, by its position.
    ids: Vec<u32>,
    /// The positions that a record passed over, because its parent came before them.
    #[serde(skip_serializing_if = "is_default")]
    leaps: Vec<Range<u64>>,
}

impl Tree {
    /// A record whose parent is not known, as after a damaged line, goes on from the last one.
    pub fn add(&mut self, position: u64, id: &str, parent: Option<&str>) {
        let last = self.ids.len() as u64;
        let mut newest_first = (0..last).rev().zip(self.ids.iter().rev()).take(MAX_NODES);
        let parent =
            parent.map(short_hash).and_then(|hash| newest_first.find(|(_, id)| **id == hash));
        self.leaps.extend(parent.map(|(at, _)| at + 1..position).filter(|leap| leap.start < last));
        self.ids.extend((last..position).map(|_| 0).chain([short_hash(id)]));
    }

    /// What the way from the last record to the first passes over.
    fn left_behind(&self) -> Vec<Range<u64>> {
        let mut passed: Vec<Range<u64>> = Vec::new();
        for leap in self.leaps.iter().rev() {
            if passed.last().is_none_or(|later| leap.end < later.start) {
                passed.push(leap.clone());
            }
        }
        passed
    }
}

/// The positions withdrawn from a source: by its own records, or by a later segment.
pub fn withdrawn_from(source: &Source, all: &[Source]) -> Vec<Range<u64>> {
    let mut ranges = source.progress.exchanges.withdrawn.clone();
    ranges.extend(source.progress.exchanges.tree.left_behind());
    let Some(own) = source.facts.segment.as_ref().filter(|_| !source.is_subagent) else {
        return ranges;
    };
    let mains = all.iter().take_while(|other| !other.is_subagent);
    let later =
        mains.filter_map(|other| other.facts.segment.as_ref()).filter(|other| other.id > own.id);
    for junction in later.filter_map(|segment| segment.continues.as_ref()) {
        if junction.segment_id < own.id {
            ranges.push(0..u64::MAX);
        } else if junction.segment_id == own.id && junction.offset < source.facts.largest_size {
            ranges.push(junction.ordinal.saturating_add(1)..u64::MAX);
        }
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The withdrawn positions, after prompts at 1, 2, 3… given as their id and their parent's.
    fn withdrawn(prompts: &[(&str, Option<&str>)]) -> Vec<(u64, u64)> {
        let mut exchanges = Exchanges::default();
        for (position, &(id, follows)) in (1..).zip(prompts) {
            exchanges.open(position, Some(id), follows, true);
        }
        exchanges.withdrawn.iter().map(|range| (range.start, range.end)).collect()
    }

    #[test]
    fn a_prompt_in_an_earlier_ones_place_withdraws_it_and_all_since() {
        assert_eq!(withdrawn(&[("a", Some("x")), ("b", Some("y")), ("c", Some("x"))]), [(1, 3)]);
    }

    #[test]
    fn a_missing_parent_and_a_repeated_record_withdraw_nothing() {
        assert_eq!(withdrawn(&[("a", None), ("b", None), ("c", Some("x")), ("c", Some("x"))]), []);
    }

    #[test]
    fn a_rollback_counts_only_the_prompts_that_stand() {
        let mut exchanges = Exchanges::default();
        (1..=3).for_each(|position| exchanges.open(position, None, None, true));
        exchanges.roll_back(4, 1);
        exchanges.roll_back(5, 1);
        assert_eq!(exchanges.withdrawn, [3..4, 2..5]);
    }
}
