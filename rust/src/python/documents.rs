//! The words of the search index's documents.

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};

use super::rows::Cell;
use crate::events::{Outcome, Role};
use crate::session::rows::Action;
use crate::text::Document;

type Utf8<'py> = Bound<'py, PyBytes>;

/// Visits rows of an id, a role and a text, until `visit` says that it has had enough.
pub fn each_turn(
    rows: &Bound<'_, PyAny>,
    mut visit: impl FnMut(u64, Role, &str) -> bool,
) -> PyResult<()> {
    for row in rows.try_iter()? {
        let (id, role, text): (u64, Bound<'_, PyAny>, Utf8<'_>) = row?.extract()?;
        if !visit(id, Role::from_python(&role)?, &as_text(&text)) {
            break;
        }
    }
    Ok(())
}

/// The same for rows of an id, an action, an outcome, a target and a detail.
pub fn each_call(
    rows: &Bound<'_, PyAny>,
    mut visit: impl FnMut(u64, Action, Outcome, [&str; 2]) -> bool,
) -> PyResult<()> {
    for row in rows.try_iter()? {
        let (id, action, outcome, target, detail): (
            u64,
            Bound<'_, PyAny>,
            Bound<'_, PyAny>,
            Utf8<'_>,
            Utf8<'_>,
        ) = row?.extract()?;
        let (action, outcome) = (Action::from_python(&action)?, Outcome::from_python(&outcome)?);
        if !visit(id, action, outcome, [&as_text(&target), &as_text(&detail)]) {
            break;
        }
    }
    Ok(())
}

/// One garbled row must not fail every search that meets it.
pub fn as_text<'a>(utf8: &'a Utf8<'_>) -> std::borrow::Cow<'a, str> {
    crate::json::as_text(utf8.as_bytes())
}

#[pyclass(frozen, module = "memhtml._core")]
pub struct Words {
    #[pyo3(get)]
    first_turn: u64,
    #[pyo3(get)]
    last_turn: u64,
    #[pyo3(get)]
    first_call: u64,
    #[pyo3(get)]
    last_call: u64,
    #[pyo3(get)]
    first_prompt_turn: Option<u64>,
    document: Document,
}

impl Words {
    /// `turn_id` and `call_id` give the id of the row at a place in the document.
    pub fn new(
        document: Document,
        turn_id: impl Fn(usize) -> u64,
        call_id: impl Fn(usize) -> u64,
    ) -> Self {
        let (mut turns, mut calls) = (0..document.turn_count, 0..document.call_count);
        Self {
            first_turn: turns.clone().next().map_or(0, &turn_id),
            last_turn: turns.next_back().map_or(0, &turn_id),
            first_call: calls.clone().next().map_or(0, &call_id),
            last_call: calls.next_back().map_or(0, &call_id),
            first_prompt_turn: document.first_prompt_place.map(turn_id),
            document,
        }
    }
}

/// The columns are copied when they are asked for, on the search index's thread.
#[pymethods]
impl Words {
    #[getter]
    fn has_open_call(&self) -> bool {
        self.document.has_open_call
    }

    #[getter]
    fn size(&self) -> usize {
        self.document.turn_bytes + self.document.call_bytes
    }

    #[getter]
    fn first_prompt<'py>(&self, py: Python<'py>) -> Bound<'py, PyByteArray> {
        PyByteArray::new(py, &self.document.first_prompt)
    }

    #[getter]
    fn later_prompts<'py>(&self, py: Python<'py>) -> Bound<'py, PyByteArray> {
        PyByteArray::new(py, &self.document.later_prompts)
    }

    #[getter]
    fn replies<'py>(&self, py: Python<'py>) -> Bound<'py, PyByteArray> {
        PyByteArray::new(py, &self.document.replies)
    }

    #[getter]
    fn subagents<'py>(&self, py: Python<'py>) -> Bound<'py, PyByteArray> {
        PyByteArray::new(py, &self.document.subagents)
    }

    #[getter]
    fn commands<'py>(&self, py: Python<'py>) -> Bound<'py, PyByteArray> {
        PyByteArray::new(py, &self.document.commands)
    }

    #[getter]
    fn changes<'py>(&self, py: Python<'py>) -> Bound<'py, PyByteArray> {
        PyByteArray::new(py, &self.document.changes)
    }
}

#[pyfunction]
#[pyo3(signature = (turns, calls, *, most_bytes = usize::MAX))]
pub fn document_words(
    turns: &Bound<'_, PyAny>,
    calls: &Bound<'_, PyAny>,
    most_bytes: usize,
) -> PyResult<Words> {
    let (mut document, mut turn_ids, mut call_ids) = (Document::default(), Vec::new(), Vec::new());
    each_turn(turns, |id, role, text| {
        document.push_turn(role, text);
        turn_ids.push(id);
        document.turn_bytes < most_bytes
    })?;
    each_call(calls, |id, action, outcome, texts| {
        document.push_call(action, outcome, texts);
        call_ids.push(id);
        document.call_bytes < most_bytes
    })?;
    Ok(Words::new(document, |place| turn_ids[place], |place| call_ids[place]))
}
