//! Rows in bulk. They cross as flat lists of values, whose columns are listed here and nowhere else.
//!
//! Python builds its statements from these names, so a new field cannot shift another.

use std::collections::HashMap;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyString, PyTuple};

use super::packed::{Packed, Value};
use crate::events::{Outcome, Role};
use crate::session::facts::{Facts, Progress};
use crate::session::rows::{Action, Call, Placement, Row, Session, Source, Summary, Turn, TurnId};
use crate::session::turn_key::{packed, unpacked};

type Object<'py> = Bound<'py, PyAny>;

/// A value as SQLite has it. Flags are numbers and absent ids are empty text, because `sqlite3`
/// binds those several times faster than a `bool` or `None`.
pub trait Cell: Sized {
    fn pack(&self, out: &mut Packed);
    fn from_python(value: &Object<'_>) -> PyResult<Self>;
}

/// Each type with how it is packed. Python's value converts back by itself.
macro_rules! plain_cells {
    ($($kind:ty: |$cell:ident, $out:ident| $pack:expr),* $(,)?) => {$(
        impl Cell for $kind {
            fn pack(&self, $out: &mut Packed) {
                let $cell = self;
                $pack;
            }

            fn from_python(value: &Object<'_>) -> PyResult<Self> {
                value.extract()
            }
        }
    )*};
}
plain_cells! {
    u32: |number, out| out.push(Value::Integer((*number).into())),
    u64: |number, out| out.push(Value::Integer(number.cast_signed())),
    i64: |number, out| out.push(Value::Integer(*number)),
    Option<i64>: |number, out| out.push(number.map_or(Value::Null, Value::Integer)),
    String: |text, out| out.push_text(text),
    Vec<u8>: |path, out| out.push_bytes(Value::Path, path),
    Option<String>: |text, out| match text {
        Some(text) => out.push_bytes(Value::Text, text.as_bytes()),
        None => out.push(Value::Null),
    },
}

/// Stored as their places in `ALL`.
macro_rules! choice_cells {
    ($($kind:ty),*) => {$(
        impl Cell for $kind {
            fn pack(&self, out: &mut Packed) {
                out.push(Value::Integer(*self as i64));
            }

            fn from_python(value: &Object<'_>) -> PyResult<Self> {
                Ok(*Self::ALL.get(value.extract::<usize>()?).unwrap_or(&Self::ALL[0]))
            }
        }
    )*};
}
choice_cells!(Role, Action, Outcome);

/// Stored as JSON. What cannot be read counts as never written, and is read from its file again.
macro_rules! json_cells {
    ($($kind:ty),*) => {$(
        impl Cell for $kind {
            fn pack(&self, out: &mut Packed) {
                out.push_bytes(Value::Text, &serde_json::to_vec(self).expect("the keys are strings"));
            }

            fn from_python(value: &Object<'_>) -> PyResult<Self> {
                Ok(serde_json::from_str(value.extract()?).unwrap_or_default())
            }
        }
    )*};
}
json_cells!(Facts, Progress, Vec<String>);

impl Cell for bool {
    fn pack(&self, out: &mut Packed) {
        out.push(Value::Integer((*self).into()));
    }

    fn from_python(value: &Object<'_>) -> PyResult<Self> {
        value.is_truthy()
    }
}

impl Cell for TurnId {
    fn pack(&self, out: &mut Packed) {
        match packed(&self.0) {
            Some(bytes) => out.push_bytes(Value::Blob, &bytes),
            None => out.push_bytes(Value::Text, self.0.as_bytes()),
        }
    }

    fn from_python(value: &Object<'_>) -> PyResult<Self> {
        match value.cast::<PyBytes>() {
            Ok(bytes) => Ok(Self(unpacked(bytes.as_bytes()))),
            Err(_) => Ok(Self(value.extract()?)),
        }
    }
}

/// A struct whose fields are columns.
pub trait Columns: Sized {
    fn names() -> Vec<&'static str>;
    fn pack(&self, out: &mut Packed);
    fn take_from<'py>(values: &mut impl Iterator<Item = Object<'py>>) -> PyResult<Self>;
}

fn next_cell<'py, T: Cell>(values: &mut impl Iterator<Item = Object<'py>>) -> PyResult<T> {
    T::from_python(&values.next().ok_or_else(|| PyValueError::new_err("the row is too short"))?)
}

/// Lists a struct's columns. It does not compile unless every field is named.
macro_rules! columns {
    ($row:ident { $($field:ident),* $(,)? }) => {
        impl Columns for $row {
            fn names() -> Vec<&'static str> {
                vec![$(stringify!($field)),*]
            }

            fn pack(&self, out: &mut Packed) {
                $(Cell::pack(&self.$field, out);)*
            }

            fn take_from<'py>(values: &mut impl Iterator<Item = Object<'py>>) -> PyResult<Self> {
                Ok(Self { $($field: next_cell(values)?),* })
            }
        }
    };
}

columns!(Placement { source, position, has_left, is_withdrawn });
columns!(Turn { key, has_id, origin, is_replay, role, at, text });
columns!(Call {
    key,
    has_id,
    is_replay,
    turn,
    at,
    tool,
    action,
    outcome,
    target,
    detail,
    path_key
});
columns!(Source {
    number,
    session_id,
    path,
    host,
    is_subagent,
    stamp,
    holds_session,
    facts,
    progress
});
columns!(Summary { source, turn_key, title });
columns!(Session {
    session_id,
    host,
    slug,
    cwd,
    git_branch,
    directories,
    branches,
    parent_id,
    started_at,
    ended_at,
    ai_title,
    given_title,
    title,
    prompt_count,
    withdrawn_count,
    opening_turn,
    last_turn,
    largest_size,
});

/// A row that has only a placement.
impl Columns for () {
    fn names() -> Vec<&'static str> {
        Vec::new()
    }

    fn pack(&self, _: &mut Packed) {}

    fn take_from<'py>(_: &mut impl Iterator<Item = Object<'py>>) -> PyResult<Self> {
        Ok(())
    }
}

/// The id of a source, turn or call: its session's number, then its own.
///
/// So a session's rows are one range of ids, and need no index.
pub fn row_id(session: u32, number: u32) -> u64 {
    u64::from(session) << 32 | u64::from(number)
}

/// `bytes` is about how much text the rows have.
pub fn pack_rows<T: Columns>(rows: &[Row<T>], bytes: usize) -> Packed {
    const MOST_COLUMNS: usize = 16;
    let mut out = Packed::with_capacity(rows.len() * MOST_COLUMNS, bytes);
    for row in rows {
        out.push(Value::RowId(row.number));
        row.placement.pack(&mut out);
        row.content.pack(&mut out);
    }
    out
}

/// Reads a row of the columns that `columns` lists for it, which start with the id.
pub fn read_row<T: Columns>(row: &Object<'_>) -> PyResult<Row<T>> {
    let values = &mut row.cast::<PyTuple>()?.iter();
    #[expect(clippy::cast_possible_truncation, reason = "the low half is its own number")]
    let number = next_cell::<u64>(values)? as u32;
    Ok(Row { number, placement: Placement::take_from(values)?, content: T::take_from(values)? })
}

pub fn read_source(row: &Object<'_>) -> PyResult<Source> {
    Source::take_from(&mut row.cast::<PyTuple>()?.iter().skip(1))
}

/// The columns of each kind of row, in the order in which their values cross.
pub fn columns() -> HashMap<&'static str, Vec<&'static str>> {
    let placed = |content| [vec!["id"], Placement::names(), content].concat();
    HashMap::from([
        ("sessions", [vec!["number"], Session::names()].concat()),
        ("sources", [vec!["id"], Source::names()].concat()),
        ("summaries", [vec!["session"], Summary::names()].concat()),
        ("turns", placed(Turn::names())),
        ("calls", placed(Call::names())),
        ("placements", placed(Vec::new())),
    ])
}

#[pyfunction]
pub fn turn_key<'py>(py: Python<'py>, uuid: &str) -> Object<'py> {
    match packed(uuid) {
        Some(bytes) => PyByteArray::new(py, &bytes).into_any(),
        None => PyString::new(py, uuid).into_any(),
    }
}

#[pyfunction]
pub fn path_key(path: &str) -> i64 {
    crate::session::rows::path_key(path)
}
