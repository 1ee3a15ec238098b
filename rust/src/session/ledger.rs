//! Keeps account of a session's turns, or of its calls: which are archived, and which must change.
//!
//! This is where nothing gets lost. An entry that a source no longer has is marked, not removed.

use std::collections::VecDeque;
use std::ops::Range;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::edits::{Replacement, are_edits};
use super::rows::{Placement, Row};
use crate::text::first_chars;

const OPENING_CHARS: usize = 200;

/// A turn or a call.
pub trait Entry {
    fn fingerprint(&self) -> Fingerprint;
    /// Roughly the memory that it takes.
    fn bytes(&self) -> usize;
}

/// As much of an entry as is needed to recognise it, so that its text need not be held.
pub struct Fingerprint {
    pub key: u64,
    /// Differs if anything that is stored does.
    pub whole: u64,
    /// Finds an entry without an id again, should its made-up key change.
    pub likeness: u64,
    /// What an edit of its text leaves as it was.
    pub setting: u64,
    pub texts: [Option<u64>; 2],
    /// The start of its text. `None` where the host gave it an id, which tells an edit better.
    pub opening: Option<Box<str>>,
    /// A call whose outcome is not known.
    pub is_pending: bool,
    pub is_prompt: bool,
}

impl Fingerprint {
    pub(super) fn opening_of(text: &str, has_id: bool) -> Option<Box<str>> {
        (!has_id).then(|| first_chars(text, OPENING_CHARS).into())
    }

    /// Only an open call may gain text: the search index relies on the others staying as they are.
    fn is_reworded_by(&self, newer: &Self) -> bool {
        let mut texts = self.texts.iter().zip(newer.texts);
        texts.any(|(old, new)| *old != new && (old.is_some() || !self.is_pending))
    }
}

/// Decides whose an entry is when several of a session's sources have it.
#[derive(Clone, Copy)]
pub struct Standing {
    /// The lowest wins.
    pub rank: usize,
    pub is_present: bool,
    pub is_subagent: bool,
}

pub type Standings = HashMap<u32, Standing>;

struct Slot {
    number: u32,
    placement: Placement,
    /// The placement in the archive; `None` for an entry that is not there yet.
    saved: Option<Placement>,
    fingerprint: Fingerprint,
    status: Status,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Settled,
    /// Its source is being read again, and has not shown it yet.
    Awaited,
    /// Its record is still there, and has no text now.
    Silenced,
    Removed,
}

/// The rows to write.
pub struct Delta<T> {
    /// In the order of their numbers, which have no gaps.
    pub added: Vec<Row<T>>,
    pub revised: Vec<Row<T>>,
    /// Calls whose outcome another source has. Nothing else of them changes.
    pub completed: Vec<Row<T>>,
    pub moved: Vec<Row<()>>,
    pub removed: Vec<u32>,
    /// Some archived text is overwritten or removed, and must not linger on disk.
    pub erases_text: bool,
}

/// A source that is being read again. Entries are named by their places among the slots.
#[derive(Default)]
struct Rereading {
    before: Vec<usize>,
    after: Vec<usize>,
    first_new: usize,
    without_id: HashMap<u64, VecDeque<usize>>,
}

pub struct Ledger<T> {
    slots: Vec<Slot>,
    by_key: HashMap<u64, usize>,
    archived_by_source: HashMap<u32, Vec<usize>>,
    last_number: u32,
    rereading: Option<Rereading>,
    unsaved: Vec<(usize, T)>,
    completions: Vec<(usize, T)>,
    removed: Vec<u32>,
    erases_text: bool,
    pub unsaved_bytes: usize,
    /// The sources that have an entry which is stored as another's.
    pub outranked: HashSet<u32>,
}

impl<T> Default for Ledger<T> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            by_key: HashMap::new(),
            archived_by_source: HashMap::new(),
            last_number: 0,
            rereading: None,
            unsaved: Vec::new(),
            completions: Vec::new(),
            removed: Vec::new(),
            erases_text: false,
            unsaved_bytes: 0,
            outranked: HashSet::new(),
        }
    }
}

impl<T: Entry> Ledger<T> {
    /// Notes a row that the archive holds.
    pub fn load(&mut self, row: &Row<T>) {
        let place = self.push(row.number, row.placement, row.content.fingerprint());
        self.slots[place].saved = Some(row.placement);
        self.archived_by_source.entry(row.placement.source).or_default().push(place);
    }

    fn push(&mut self, number: u32, placement: Placement, fingerprint: Fingerprint) -> usize {
        self.by_key.insert(fingerprint.key, self.slots.len());
        self.last_number = self.last_number.max(number);
        self.slots.push(Slot {
            number,
            placement,
            saved: None,
            fingerprint,
            status: Status::Settled,
        });
        self.slots.len() - 1
    }

    /// The entry with this key, if the source has shown it so far.
    pub fn shown_by(&self, source: u32, key: u64) -> Option<&Fingerprint> {
        let slot = &self.slots[*self.by_key.get(&key)?];
        let is_shown = slot.status == Status::Settled && !slot.placement.has_left;
        (is_shown && slot.placement.source == source).then_some(&slot.fingerprint)
    }

    /// Takes an entry that a source has at a position. Returns its number, and whether the source
    /// holds it there: a repeat of one that is held elsewhere changes nothing.
    pub fn offer(
        &mut self,
        content: T,
        source: u32,
        position: u64,
        standings: &Standings,
    ) -> (u32, bool) {
        let fingerprint = content.fingerprint();
        let placement = Placement { source, position, ..Placement::default() };
        let place = match self.find(&fingerprint) {
            Some(place) if self.is_held_elsewhere(place, placement, standings) => {
                // One copy of a session may end before a call's outcome, and another after it.
                let held = &mut self.slots[place].fingerprint;
                if held.is_pending && !fingerprint.is_pending {
                    (held.is_pending, held.texts[1]) = (false, fingerprint.texts[1]);
                    self.completions.push((place, content));
                }
                return (self.slots[place].number, false);
            }
            Some(place) => {
                self.revise(place, content, fingerprint, placement);
                place
            }
            None => {
                let place = self.push(self.last_number + 1, placement, fingerprint);
                self.hold(place, content);
                place
            }
        };
        if let Some(rereading) = &mut self.rereading {
            rereading.after.push(place);
        }
        (self.slots[place].number, true)
    }

    fn find(&mut self, fingerprint: &Fingerprint) -> Option<usize> {
        self.by_key.get(&fingerprint.key).copied().or_else(|| {
            let alike = self.rereading.as_mut()?.without_id.get_mut(&fingerprint.likeness)?;
            std::iter::from_fn(|| alike.pop_front())
                .find(|&place| self.slots[place].status == Status::Awaited)
        })
    }

    fn is_held_elsewhere(
        &mut self,
        place: usize,
        offered: Placement,
        standings: &Standings,
    ) -> bool {
        let Slot { placement: held, status, .. } = &self.slots[place];
        if held.source == offered.source {
            // An open call is offered again, from the same position, when it ends.
            return *status == Status::Settled
                && !held.has_left
                && held.position != offered.position;
        }
        let (Some(holder), Some(rival)) =
            (standings.get(&held.source), standings.get(&offered.source))
        else {
            return false;
        };
        let is_contested = holder.is_present && !held.has_left;
        // A subagent's copy of its parent's turn never makes that turn the subagent's.
        let stays =
            is_contested && holder.rank < rival.rank || rival.is_subagent && !holder.is_subagent;
        if stays || is_contested {
            self.outranked.insert(if stays { offered.source } else { held.source });
        }
        stays
    }

    fn revise(&mut self, place: usize, content: T, mut newer: Fingerprint, placement: Placement) {
        let slot = &mut self.slots[place];
        (slot.placement, slot.status) = (placement, Status::Settled);
        let older = &slot.fingerprint;
        if older.key == newer.key && older.whole == newer.whole {
            return;
        }
        // An outcome stays when its record has left, and the archive keeps its error lines.
        if newer.is_pending && !older.is_pending {
            (newer.is_pending, newer.texts[1]) = (false, older.texts[1]);
        }
        self.erases_text |= older.is_reworded_by(&newer);
        self.by_key.remove(&older.key);
        self.by_key.insert(newer.key, place);
        slot.fingerprint = newer;
        self.hold(place, content);
    }

    fn hold(&mut self, place: usize, content: T) {
        self.unsaved_bytes += content.bytes();
        self.unsaved.push((place, content));
    }

    /// From here on, each of the source's entries is awaited.
    pub fn start_rereading(&mut self, source: u32) {
        let mut before = self.archived_by_source.get(&source).cloned().unwrap_or_default();
        before.retain(|&place| self.slots[place].placement.source == source);
        before.sort_by_key(|&place| {
            let Slot { placement, number, .. } = self.slots[place];
            (placement.position, placement.has_left, number)
        });
        let mut without_id = HashMap::<_, VecDeque<_>>::new();
        for &place in &before {
            let slot = &mut self.slots[place];
            slot.status = Status::Awaited;
            if slot.fingerprint.opening.is_some() {
                without_id.entry(slot.fingerprint.likeness).or_default().push_back(place);
            }
        }
        let first_new = self.slots.len();
        self.rereading = Some(Rereading { before, after: Vec::new(), first_new, without_id });
    }

    pub fn is_rereading(&self) -> bool {
        self.rereading.is_some()
    }

    /// Notes that the record with this key has no text, in the source that is being read again.
    pub fn silence(&mut self, key: u64) {
        let slot = self.by_key.get(&key).map(|&place| &mut self.slots[place]);
        if let Some(slot) = slot.filter(|slot| slot.status == Status::Awaited) {
            slot.status = Status::Silenced;
        }
    }

    /// Leaves the entries that were not reached as they were.
    pub fn abandon_rereading(&mut self) {
        for place in self.rereading.take().unwrap_or_default().before {
            self.slots[place].status = Status::Settled;
        }
    }

    /// Settles the entries that the source did not show again.
    ///
    /// Where its bytes are unchanged, nothing can have left it: those entries were misread.
    pub fn finish_rereading(&mut self, are_bytes_unchanged: bool) -> Losses {
        let rereading = self.rereading.take().unwrap_or_default();
        let edited = self.edited(&rereading);
        let (mut losses, mut position) = (Losses::default(), 0);
        for place in rereading.before {
            let slot = &mut self.slots[place];
            let was_misread = are_bytes_unchanged && !slot.placement.has_left;
            if slot.status == Status::Settled {
                position = slot.placement.position;
                continue;
            }
            losses.has_given_up_entries |= !slot.placement.has_left;
            if slot.status == Status::Silenced || was_misread || edited.contains(&place) {
                (slot.status, self.erases_text) = (Status::Removed, true);
                self.by_key.remove(&slot.fingerprint.key);
                self.removed.push(slot.number);
            } else {
                losses.has_just_lost_entries |= !slot.placement.has_left;
                slot.placement = Placement { position, has_left: true, ..slot.placement };
                (slot.status, losses.lacks_entries) = (Status::Settled, true);
            }
        }
        losses
    }

    /// The entries without ids that were edited: other text stands in their place.
    fn edited(&self, rereading: &Rereading) -> HashSet<usize> {
        let was_present =
            |place: &usize| self.slots[*place].saved.is_some_and(|saved| !saved.has_left);
        let is_missing = |place: &usize| self.slots[*place].status != Status::Settled;
        let before: Vec<usize> = rereading.before.iter().copied().filter(was_present).collect();
        let index_after: HashMap<usize, usize> = rereading.after.iter().copied().zip(0..).collect();
        let (mut edited, mut start) = (HashSet::new(), 0_usize);
        for run in before.chunk_by(|one, next| is_missing(one) == is_missing(next)) {
            let (previous, next) =
                (start.checked_sub(1).map(|i| &before[i]), before.get(start + run.len()));
            start += run.len();
            let spot = previous.map_or(Some(0), |previous| Some(index_after.get(previous)? + 1));
            let Some(spot) = spot.filter(|_| is_missing(&run[0])) else { continue };
            let Some(successors) = rereading.after.get(spot..spot + run.len()) else { continue };
            let fills_the_gap = successors.iter().all(|&place| place >= rereading.first_new)
                && (next.is_none() || next == rereading.after.get(spot + run.len()));
            if fills_the_gap {
                let candidate = |(&old, &new): (&usize, &usize)| Replacement {
                    position: self.slots[old].placement.position,
                    old: &self.slots[old].fingerprint,
                    new: &self.slots[new].fingerprint,
                };
                let replacements: Vec<_> = run.iter().zip(successors).map(candidate).collect();
                if are_edits(&replacements, previous.iter().chain(&next).count()) {
                    edited.extend(run);
                }
            }
        }
        edited
    }

    /// Marks the entries at these positions of these sources, and no others. One that has left
    /// keeps its mark.
    pub fn mark_withdrawn(&mut self, withdrawn: &HashMap<u32, Vec<Range<u64>>>) {
        for Slot { placement, .. } in self.slots.iter_mut().filter(|slot| !slot.placement.has_left)
        {
            if let Some(ranges) = withdrawn.get(&placement.source) {
                placement.is_withdrawn =
                    ranges.iter().any(|range| range.contains(&placement.position));
            }
        }
    }

    /// Each entry's number and placement, and whether it is a prompt.
    pub fn entries(&self) -> impl Iterator<Item = Row<bool>> {
        self.slots.iter().filter(|slot| slot.status != Status::Removed).map(|slot| Row {
            number: slot.number,
            placement: slot.placement,
            content: slot.fingerprint.is_prompt,
        })
    }

    /// What has changed since this was last called.
    pub fn take_delta(&mut self) -> Delta<T> {
        let (mut added, mut revised, mut moved) = (Vec::new(), Vec::new(), Vec::new());
        for (place, content) in self.unsaved.drain(..) {
            let Slot { number, placement, saved, .. } = &mut self.slots[place];
            let rows = if saved.replace(*placement).is_some() { &mut revised } else { &mut added };
            rows.push(Row { number: *number, placement: *placement, content });
        }
        for slot in self.slots.iter_mut().filter(|slot| slot.status != Status::Removed) {
            if slot.saved.replace(slot.placement) != Some(slot.placement) {
                moved.push(Row { number: slot.number, placement: slot.placement, content: () });
            }
        }
        let row = |(place, content): (usize, T)| {
            let Slot { number, placement, .. } = self.slots[place];
            Row { number, placement, content }
        };
        let completed = self.completions.drain(..).map(row).collect();
        self.unsaved_bytes = 0;
        let (removed, erases_text) =
            (std::mem::take(&mut self.removed), std::mem::take(&mut self.erases_text));
        Delta { added, revised, completed, moved, removed, erases_text }
    }
}

/// What reading a source again showed to be missing from it.
#[derive(Clone, Copy, Default)]
pub struct Losses {
    /// It no longer has some that it had until now, which another source may have too.
    pub has_given_up_entries: bool,
    /// Some that it once had are now only in the archive.
    pub lacks_entries: bool,
    /// Some of those were still in it at the last reading.
    pub has_just_lost_entries: bool,
}

impl Losses {
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            has_given_up_entries: self.has_given_up_entries || other.has_given_up_entries,
            lacks_entries: self.lacks_entries || other.lacks_entries,
            has_just_lost_entries: self.has_just_lost_entries || other.has_just_lost_entries,
        }
    }
}
