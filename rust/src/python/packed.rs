//! Rows on their way from a worker to Python.
//!
//! A worker lays them out in two buffers and frees its own strings. The one thread that writes then
//! reads memory in order, and has nothing to derive.

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyList, PyString};

use super::rows::row_id;

/// Longer text crosses as UTF-8, which Python would only decode to encode again. The statement
/// casts it.
const SHORT_TEXT_BYTES: usize = 128;

#[derive(Default)]
pub struct Packed {
    values: Vec<Value>,
    bytes: Vec<u8>,
}

/// A text or a blob is so many of the bytes.
#[derive(Clone, Copy)]
pub enum Value {
    Null,
    Integer(i64),
    /// The session's number is known only when its rows arrive.
    SessionNumber,
    RowId(u32),
    Text(usize),
    /// `sqlite3` binds a `bytearray` faster than `bytes`.
    Blob(usize),
    Path(usize),
}

impl Packed {
    pub fn push(&mut self, value: Value) {
        self.values.push(value);
    }

    pub fn push_bytes(&mut self, kind: fn(usize) -> Value, bytes: &[u8]) {
        self.values.push(kind(bytes.len()));
        self.bytes.extend_from_slice(bytes);
    }

    pub fn push_text(&mut self, text: &str) {
        let kind = if text.len() <= SHORT_TEXT_BYTES { Value::Text } else { Value::Blob };
        self.push_bytes(kind, text.as_bytes());
    }

    /// With room for so many values and bytes.
    pub fn with_capacity(values: usize, bytes: usize) -> Self {
        Self { values: Vec::with_capacity(values), bytes: Vec::with_capacity(bytes) }
    }

    /// The memory that it takes.
    pub fn size(&self) -> usize {
        self.values.capacity() * size_of::<Value>() + self.bytes.capacity()
    }

    pub fn append_to(&self, list: &Bound<'_, PyList>, session: u32) -> PyResult<()> {
        let (py, mut rest) = (list.py(), self.bytes.as_slice());
        let mut take = |length| rest.split_off(..length).unwrap_or_default();
        self.values.iter().try_for_each(|value| match *value {
            Value::Null => list.append(py.None()),
            Value::Integer(number) => list.append(number),
            Value::SessionNumber => list.append(session),
            Value::RowId(number) => list.append(row_id(session, number).cast_signed()),
            Value::Text(length) => list.append(PyString::from_bytes(py, take(length))?),
            Value::Blob(length) => list.append(PyByteArray::new(py, take(length))),
            Value::Path(length) => list.append(PyBytes::new(py, take(length))),
        })
    }
}
