//! What a scan hands to Python: the changes of some sessions, table by table.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use pyo3::types::PyList;

use super::documents::Words;
use super::packed::{Packed, Value};
use super::rows::{Columns, pack_rows, row_id};
use super::walk::Problem;
use crate::session::ledger::{Delta, Entry};
use crate::session::rows::Row;
use crate::session::update::{self, Changes};
use crate::text::Document;

/// One session's changes, or some of them, as a worker has packed them.
pub struct Parcel {
    session: Packed,
    sources: Packed,
    spent_sources: Packed,
    summaries: Packed,
    turns: PackedEntries,
    calls: PackedEntries,
    words: Document,
    /// False where a call that was added as open is ended by other rows, or may yet be.
    are_words_final: bool,
    erases_text: bool,
    tally: update::Tally,
    pub is_last: bool,
}

struct PackedEntries {
    /// The number of the first one that is added.
    first_number: u32,
    added: Packed,
    revised: Packed,
    completed: Packed,
    moved: Packed,
    removed: Packed,
}

impl PackedEntries {
    fn of<T: Columns + Entry>(delta: &Delta<T>) -> Self {
        let pack =
            |rows: &[Row<T>]| pack_rows(rows, rows.iter().map(|row| row.content.bytes()).sum());
        Self {
            first_number: delta.added.first().map_or(0, |row| row.number),
            added: pack(&delta.added),
            revised: pack(&delta.revised),
            completed: pack(&delta.completed),
            moved: pack_rows(&delta.moved, 0),
            removed: pack_ids(&delta.removed),
        }
    }
}

fn pack_ids(numbers: &[u32]) -> Packed {
    let mut out = Packed::default();
    for &number in numbers {
        out.push(Value::RowId(number));
    }
    out
}

/// Each row after the key that it is given.
fn pack_keyed<T: Columns>(rows: &[T], key: impl Fn(&T) -> Value) -> Packed {
    let mut out = Packed::default();
    for row in rows {
        out.push(key(row));
        row.pack(&mut out);
    }
    out
}

impl From<Changes> for Parcel {
    fn from(changes: Changes) -> Self {
        let Delta { revised, completed, .. } = &changes.calls;
        let do_calls_stay = changes.is_last && revised.is_empty() && completed.is_empty();
        Self {
            are_words_final: !changes.words.has_open_call || do_calls_stay,
            session: pack_keyed(changes.session.as_slice(), |_| Value::SessionNumber),
            sources: pack_keyed(&changes.sources, |source| Value::RowId(source.number)),
            spent_sources: pack_ids(&changes.spent_sources),
            summaries: pack_keyed(&changes.summaries, |_| Value::SessionNumber),
            turns: PackedEntries::of(&changes.turns),
            calls: PackedEntries::of(&changes.calls),
            words: changes.words.closed(),
            erases_text: changes.erases_text,
            tally: changes.tally,
            is_last: changes.is_last,
        }
    }
}

impl Parcel {
    /// About the memory that it takes.
    pub fn size(&self) -> usize {
        let Self { session, sources, turns, calls, words, .. } = self;
        let rows = [session, sources, &turns.added, &turns.revised, &calls.added, &calls.revised];
        size_of::<Self>()
            + rows.map(Packed::size).iter().sum::<usize>()
            + words.turn_bytes
            + words.call_bytes
    }

    pub fn added_rows(&self) -> usize {
        self.words.turn_count + self.words.call_count
    }
}

#[pyclass(frozen, module = "memhtml._core")]
pub struct Batch {
    #[pyo3(get)]
    sessions: Py<PyList>,
    #[pyo3(get)]
    sources: Py<PyList>,
    #[pyo3(get)]
    spent_sources: Py<PyList>,
    #[pyo3(get)]
    summaries: Py<PyList>,
    #[pyo3(get)]
    turns: Py<EntryRows>,
    #[pyo3(get)]
    calls: Py<EntryRows>,
    #[pyo3(get)]
    words: Py<PyList>,
    #[pyo3(get)]
    erases_text: bool,
    tally: update::Tally,
}

#[pyclass(frozen, get_all, module = "memhtml._core")]
pub struct EntryRows {
    added: Py<PyList>,
    revised: Py<PyList>,
    completed: Py<PyList>,
    moved: Py<PyList>,
    removed: Py<PyList>,
}

impl EntryRows {
    fn new(py: Python<'_>) -> PyResult<Py<Self>> {
        let list = || PyList::empty(py).unbind();
        Py::new(
            py,
            Self {
                added: list(),
                revised: list(),
                completed: list(),
                moved: list(),
                removed: list(),
            },
        )
    }

    fn add(&self, py: Python<'_>, session: u32, entries: &PackedEntries) -> PyResult<()> {
        entries.added.append_to(self.added.bind(py), session)?;
        entries.revised.append_to(self.revised.bind(py), session)?;
        entries.completed.append_to(self.completed.bind(py), session)?;
        entries.moved.append_to(self.moved.bind(py), session)?;
        entries.removed.append_to(self.removed.bind(py), session)
    }
}

impl Batch {
    pub fn new(py: Python<'_>) -> PyResult<Self> {
        let list = || PyList::empty(py).unbind();
        Ok(Self {
            sessions: list(),
            sources: list(),
            spent_sources: list(),
            summaries: list(),
            turns: EntryRows::new(py)?,
            calls: EntryRows::new(py)?,
            words: list(),
            erases_text: false,
            tally: update::Tally::default(),
        })
    }

    /// `number` is that of the parcel's session.
    pub fn add(&mut self, py: Python<'_>, number: u32, parcel: Parcel) -> PyResult<()> {
        parcel.session.append_to(self.sessions.bind(py), number)?;
        parcel.sources.append_to(self.sources.bind(py), number)?;
        parcel.spent_sources.append_to(self.spent_sources.bind(py), number)?;
        parcel.summaries.append_to(self.summaries.bind(py), number)?;
        self.turns.get().add(py, number, &parcel.turns)?;
        self.calls.get().add(py, number, &parcel.calls)?;
        let turn_id = |place: usize| row_id(number, parcel.turns.first_number) + place as u64;
        let call_id = |place: usize| row_id(number, parcel.calls.first_number) + place as u64;
        // They are looked up by their first turn.
        if parcel.words.turn_count > 0 && parcel.are_words_final {
            self.words.bind(py).append(Words::new(parcel.words, turn_id, call_id))?;
        }
        self.erases_text |= parcel.erases_text;
        self.tally.add(parcel.tally);
        Ok(())
    }
}

#[pymethods]
impl Batch {
    #[getter]
    fn tally(&self) -> Tally {
        let tally = self.tally.clone();
        Tally {
            tailed: tally.tailed,
            rescanned: tally.rescanned,
            bytes_read: tally.bytes_read,
            sessions_written: tally.sessions_written,
            prompts_written: tally.prompts_written,
            tails_merged: tally.tails_merged,
            damaged_lines: tally.damaged_lines,
            oversized_lines: tally.oversized_lines,
            unknown_types: tally.unknown_types,
            failures: tally.failures.into_iter().map(Problem::from).collect(),
            oversized: tally.oversized.into_iter().map(Problem::from).collect(),
        }
    }
}

#[pyclass(frozen, get_all, module = "memhtml._core")]
pub struct Tally {
    tailed: u64,
    rescanned: u64,
    bytes_read: u64,
    sessions_written: u64,
    prompts_written: u64,
    tails_merged: u64,
    damaged_lines: u64,
    oversized_lines: u64,
    unknown_types: BTreeMap<String, u64>,
    failures: Vec<Problem>,
    oversized: Vec<Problem>,
}
