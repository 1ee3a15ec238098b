//! The boundary with Python, documented in `_core.pyi`. Records cross it as the named tuples
//! of `memhtml.records`.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyBytes, PyString, PyTuple, PyType};
use pyo3::{IntoPyObjectExt, intern};

use crate::discover::{self, Problem};
use crate::hosts::{Channel, Host};
use crate::pool::Pool;
use crate::record::{Access, Call, Facts, Reading, Role, Turn};
use crate::watermark::{Action, Stat, Watermark};
use crate::{grep, scan, text};

/// How long a wait may last before Ctrl-C is looked for.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Builds the named tuple `$class` from its fields, without running Python code.
macro_rules! record {
    ($py:expr, $class:literal, $fields:expr) => {{
        static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let class = CLASS.import($py, "memhtml.records", $class)?;
        $py.get_type::<PyTuple>().call_method1(intern!($py, "__new__"), (class, $fields))?
    }};
}

type WatermarkFields = (u64, i64, i64, u64, i64, u32);
type CallFields = (i64, String, bool, Option<i64>, bool);
type PathBytes = Cow<'static, [u8]>;
type Text = Option<String>;
type FactsFields = (Text, bool, bool, Text, Text, Option<i64>, Option<i64>, Text, Text, u64, u64);
type ResumeFields = (WatermarkFields, FactsFields, Vec<CallFields>, Vec<String>);

fn watermark_from(
    (size, mtime_ns, inode, offset, fingerprint, reader_version): WatermarkFields,
) -> Watermark {
    Watermark { stat: Stat { size, mtime_ns, inode }, offset, fingerprint, reader_version }
}

fn resume_from((watermark, facts, calls, turn_uuids): ResumeFields) -> scan::Resume {
    let call_from = |(key, path, wrote, at, is_replay)| Call {
        key,
        path,
        access: if wrote { Access::Wrote } else { Access::Read },
        at,
        is_replay,
    };
    let facts = Facts {
        session_id: facts.0,
        is_subagent: facts.1,
        is_consolidator: facts.2,
        cwd: facts.3,
        git_branch: facts.4,
        started_at: facts.5,
        ended_at: facts.6,
        ai_title: facts.7,
        custom_title: facts.8,
        turn_count: facts.9,
        dialogue_bytes: facts.10,
        open_calls: calls.into_iter().map(call_from).collect(),
    };
    scan::Resume { watermark: watermark_from(watermark), facts, turn_uuids }
}

fn chunk_to_python(py: Python<'_>, chunk: scan::Chunk) -> PyResult<Bound<'_, PyAny>> {
    let bytes = chunk.approximate_bytes();
    let scan::Chunk {
        transcript,
        is_tail,
        is_last,
        start,
        part,
        watermark,
        facts,
        findings,
        document,
    } = chunk;
    let Watermark { stat, offset, fingerprint, reader_version } = watermark;
    let call_fields =
        |call: Call| (call.key, call.path, call.access == Access::Wrote, call.at, call.is_replay);
    let turn_fields = |turn: &Turn| {
        (
            turn_key(py, &turn.uuid),
            turn.role as u8,
            turn.at,
            PyByteArray::new(py, turn.text.as_bytes()),
        )
    };
    let turns: Vec<_> = findings.turns.iter().map(turn_fields).collect();
    let touches: Vec<_> = findings
        .touches
        .into_iter()
        .map(|((path, access), calls)| (path, u8::from(access == Access::Wrote), calls))
        .collect();
    let facts_fields: FactsFields = (
        facts.session_id,
        facts.is_subagent,
        facts.is_consolidator,
        facts.cwd,
        facts.git_branch,
        facts.started_at,
        facts.ended_at,
        facts.ai_title,
        facts.custom_title,
        facts.turn_count,
        facts.dialogue_bytes,
    );
    let tally = (
        findings.records,
        findings.session_records,
        findings.damaged_lines,
        findings.oversized_lines,
        findings.unknown_types,
        bytes,
    );
    let fields = (
        Transcript(transcript),
        is_tail,
        is_last,
        start,
        record!(
            py,
            "Watermark",
            (stat.size, stat.mtime_ns, stat.inode, offset, fingerprint, reader_version)
        ),
        record!(py, "Facts", facts_fields),
        facts.open_calls.into_iter().map(call_fields).collect::<Vec<CallFields>>(),
        turns,
        (part, columns_to_python(py, &document)),
        touches,
        findings.summaries,
        record!(py, "Tally", tally),
    );
    Ok(record!(py, "Chunk", fields))
}

type Column<'py> = Bound<'py, PyByteArray>;
type Columns<'py> = (Column<'py>, Column<'py>, Column<'py>, Column<'py>);

fn columns_to_python<'py>(py: Python<'py>, document: &text::Document) -> Columns<'py> {
    document.columns.each_ref().map(|column| PyByteArray::new(py, column)).into()
}

fn problem_to_python<'py>(py: Python<'py>, problem: &Problem) -> PyResult<Bound<'py, PyAny>> {
    Ok(record!(py, "Problem", (problem.path.as_os_str(), &problem.reason)))
}

/// A path as `os.fsencode` spells it.
fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

fn as_text<'a>(utf8: &'a Bound<'_, PyBytes>) -> PyResult<&'a str> {
    simdutf8::basic::from_utf8(utf8.as_bytes())
        .map_err(|error| PyValueError::new_err(error.to_string()))
}

/// Waits for the next results without the GIL.
fn receive<T: Send + 'static>(py: Python<'_>, pool: &mut Pool<T>) -> PyResult<Option<Vec<T>>> {
    py.check_signals()?;
    Ok(py.detach(|| pool.receive(SIGNAL_INTERVAL)))
}

#[pyclass(frozen, module = "memhtml._core")]
struct Transcript(Arc<discover::Transcript>);

#[pymethods]
impl Transcript {
    #[getter]
    fn path(&self) -> &[u8] {
        path_bytes(&self.0.path)
    }

    #[getter]
    fn host<'py>(&self, py: Python<'py>) -> &Bound<'py, PyString> {
        match self.0.host {
            Host::Claude => intern!(py, "claude-code"),
            Host::Codex => intern!(py, "codex"),
            Host::Cursor => intern!(py, "cursor"),
        }
    }

    #[getter]
    fn slug(&self) -> &str {
        &self.0.slug
    }

    #[getter]
    fn session_id(&self) -> Option<&str> {
        self.0.session_id.as_deref()
    }

    #[getter]
    fn is_subagent(&self) -> bool {
        self.0.is_subagent
    }

    #[getter]
    fn mtime_ns(&self) -> i64 {
        self.0.stat.mtime_ns
    }
}

#[pyclass(module = "memhtml._core")]
struct Walk {
    roots: usize,
    running: Option<JoinHandle<discover::Listing>>,
    listing: discover::Listing,
}

impl Walk {
    fn finish(&mut self, py: Python<'_>) -> &discover::Listing {
        if let Some(thread) = self.running.take() {
            self.listing = py
                .detach(|| thread.join())
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        &self.listing
    }
}

#[pymethods]
impl Walk {
    #[new]
    fn new(roots: Vec<PathBuf>) -> Self {
        let count = roots.len();
        let running = Some(std::thread::spawn(move || discover::discover(&roots)));
        Self { roots: count, running, listing: discover::Listing::default() }
    }

    fn transcripts(&mut self, py: Python<'_>) -> Vec<Transcript> {
        self.finish(py).transcripts.iter().cloned().map(Transcript).collect()
    }

    fn problems<'py>(&mut self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.finish(py).problems.iter().map(|problem| problem_to_python(py, problem)).collect()
    }

    fn files_per_root(&mut self, py: Python<'_>) -> Vec<usize> {
        let mut counts = vec![0; self.roots];
        self.finish(py).transcripts.iter().for_each(|transcript| counts[transcript.root] += 1);
        counts
    }

    #[pyo3(signature = (stored, *, full))]
    fn compare(
        &mut self,
        stored: &Bound<'_, PyAny>,
        full: bool,
    ) -> PyResult<(Vec<Transcript>, Vec<PathBytes>)> {
        let mut watermarks = HashMap::new();
        for row in stored.try_iter()? {
            let (path, size, mtime_ns, reader_version): (Bound<'_, PyBytes>, _, _, _) =
                row?.extract()?;
            watermarks.insert(
                path.as_bytes().to_vec(),
                watermark_from((size, mtime_ns, 0, 0, 0, reader_version)),
            );
        }
        let changed = self.finish(stored.py()).transcripts.iter().filter(|transcript| {
            let watermark = watermarks.remove(path_bytes(&transcript.path));
            full || watermark
                .is_none_or(|watermark| watermark.decide(transcript.stat) != Action::Skip)
        });
        let changed = changed.cloned().map(Transcript).collect();
        Ok((changed, watermarks.into_keys().map(Cow::Owned).collect()))
    }
}

#[pyclass(module = "memhtml._core")]
struct Scan {
    pool: Pool<Result<scan::Chunk, Problem>>,
    ready: VecDeque<Result<scan::Chunk, Problem>>,
}

#[pymethods]
impl Scan {
    #[new]
    #[pyo3(signature = (jobs, *, reading = "everything"))]
    fn new(jobs: &Bound<'_, PyAny>, reading: &str) -> PyResult<Self> {
        let reading = match reading {
            "everything" => Reading::Everything,
            "typed" => Reading::Typed,
            "opening" => Reading::Opening,
            other => return Err(PyValueError::new_err(format!("no such reading: {other}"))),
        };
        let job_from = |job: PyResult<Bound<'_, PyAny>>| {
            let (transcript, resume): (Bound<'_, Transcript>, Option<ResumeFields>) =
                job?.extract()?;
            let resume = resume.map(|fields| Box::new(resume_from(fields)));
            Ok(scan::Job { transcript: Arc::clone(&transcript.get().0), resume })
        };
        let jobs = jobs.try_iter()?.map(job_from).collect::<PyResult<_>>()?;
        Ok(Self { pool: scan::start(jobs, reading), ready: VecDeque::new() })
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        loop {
            match self.ready.pop_front() {
                Some(Ok(chunk)) => return chunk_to_python(py, chunk).map(Some),
                Some(Err(problem)) => return problem_to_python(py, &problem).map(Some),
                None => match receive(py, &mut self.pool)? {
                    Some(arrived) => self.ready = arrived.into(),
                    None => return Ok(None),
                },
            }
        }
    }
}

#[pyclass(module = "memhtml._core")]
struct Grep {
    pool: Pool<grep::Searched>,
    /// Results that overtook an earlier transcript's.
    early: HashMap<usize, grep::Searched>,
    next: usize,
}

#[pymethods]
impl Grep {
    #[new]
    #[pyo3(signature = (transcripts, pattern, *, regex, ignore_case, most))]
    fn new(
        transcripts: Vec<Bound<'_, Transcript>>,
        pattern: &str,
        regex: bool,
        ignore_case: bool,
        most: usize,
    ) -> PyResult<Self> {
        let pattern = grep::Pattern::new(pattern, regex, ignore_case)
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        let transcripts =
            transcripts.into_iter().map(|transcript| Arc::clone(&transcript.get().0)).collect();
        Ok(Self { pool: grep::start(transcripts, pattern, most), early: HashMap::new(), next: 0 })
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        loop {
            let Some(grep::Searched { position, matches, problem }) = self.early.remove(&self.next)
            else {
                let Some(arrived) = receive(py, &mut self.pool)? else { return Ok(None) };
                self.early
                    .extend(arrived.into_iter().map(|searched| (searched.position, searched)));
                continue;
            };
            self.next += 1;
            if matches.is_empty() && problem.is_none() {
                continue;
            }
            let match_to_python =
                |grep::Match { at, channel, excerpt: [before, matched, after] }| {
                    let channel = match channel {
                        Channel::Input => "input",
                        Channel::Output => "output",
                        Channel::Command => "command",
                    };
                    Ok(record!(py, "Match", (at, channel, before, matched, after)))
                };
            let matches = matches.into_iter().map(match_to_python).collect::<PyResult<Vec<_>>>()?;
            let problem = problem.map(|problem| problem_to_python(py, &problem)).transpose()?;
            return (position, matches, problem).into_bound_py_any(py).map(Some);
        }
    }
}

#[pyclass(frozen, module = "memhtml._core")]
struct Terms(text::Terms);

#[pymethods]
impl Terms {
    #[new]
    #[expect(clippy::needless_pass_by_value, reason = "pyo3 extracts a list by value")]
    fn new(terms: Vec<(String, bool)>) -> Self {
        Self(text::Terms::new(&terms))
    }

    fn best_snippet<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
    ) -> PyResult<Option<(Bound<'py, PyAny>, String)>> {
        let mut best: Option<(usize, _, _)> = None;
        for row in rows.try_iter()? {
            let (key, bytes): (Bound<'py, PyAny>, Bound<'py, PyBytes>) = row?.extract()?;
            let text = as_text(&bytes)?;
            let (found, focus) = self.0.best_window(text);
            if best.as_ref().is_none_or(|best| found > best.0) {
                best = Some((found, key, text::excerpt(text, focus).concat()));
            }
            if self.0.is_complete(found) {
                break;
            }
        }
        Ok(best.map(|(_, key, snippet)| (key, snippet)))
    }

    fn spans(&self, text: &str) -> Vec<(usize, usize)> {
        let characters = |bytes| text[..bytes].chars().count();
        self.0.find(text).map(|(span, _)| (characters(span.start), characters(span.end))).collect()
    }
}

#[pyfunction]
fn searchable(utf8: &Bound<'_, PyBytes>) -> PyResult<Vec<u8>> {
    let mut words = Vec::new();
    text::push_searchable(as_text(utf8)?, &mut words);
    Ok(words)
}

#[pyfunction]
fn unstemmed(utf8: &Bound<'_, PyBytes>) -> PyResult<Vec<u8>> {
    Ok(text::unstemmed(as_text(utf8)?))
}

#[pyfunction]
fn document_words<'py>(turns: &Bound<'py, PyAny>) -> PyResult<Columns<'py>> {
    let mut document = text::Document::default();
    for turn in turns.try_iter()? {
        let (role, utf8): (usize, Bound<'_, PyBytes>) = turn?.extract()?;
        let role = Role::ALL.get(role).ok_or_else(|| PyValueError::new_err("no such role"))?;
        document.push(*role, as_text(&utf8)?);
    }
    Ok(columns_to_python(turns.py(), &document))
}

#[pyfunction]
fn turn_key<'py>(py: Python<'py>, uuid: &str) -> Bound<'py, PyAny> {
    match crate::turn_key::packed(uuid) {
        Some(bytes) => PyByteArray::new(py, &bytes).into_any(),
        None => PyString::new(py, uuid).into_any(),
    }
}

#[pyfunction]
fn redact(text: &Bound<'_, PyString>) -> String {
    crate::redact::redact(&text.to_string_lossy()).into_owned()
}

#[pyclass(module = "memhtml._core")]
struct FileLock(Option<File>);

#[pymethods]
impl FileLock {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        Ok(Self(Some(File::options().read(true).open(path)?)))
    }

    fn try_acquire(&self) -> PyResult<bool> {
        match self.0.as_ref().ok_or_else(|| PyValueError::new_err("the lock is closed"))?.try_lock()
        {
            Ok(()) => Ok(true),
            Err(std::fs::TryLockError::WouldBlock) => Ok(false),
            Err(std::fs::TryLockError::Error(error)) => Err(error.into()),
        }
    }

    #[cfg(unix)]
    fn fileno(&self) -> Option<i32> {
        self.0.as_ref().map(std::os::fd::AsRawFd::as_raw_fd)
    }

    #[cfg(not(unix))]
    #[allow(clippy::unused_self)]
    fn fileno(&self) -> Option<i32> {
        None
    }

    fn close(&mut self) {
        self.0 = None;
    }
}

#[pymodule(name = "_core")]
mod core_module {
    #[pymodule_export]
    use super::{
        FileLock, Grep, Scan, Terms, Transcript, Walk, document_words, redact, searchable,
        turn_key, unstemmed,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const CONSOLIDATOR_MARKER: &str = crate::fold::CONSOLIDATOR_MARKER;
    #[pymodule_export]
    const PLACEHOLDER: &str = crate::redact::PLACEHOLDER;
}
