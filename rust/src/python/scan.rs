//! Reading sessions: into batches of rows for the archive, or into what people typed.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::batch::{Batch, Parcel};
use super::rows::{read_row, read_source};
use super::walk::{Problem, Transcript, unwrap_all};
use super::{receive, receive_all};
use crate::events::Reading;
use crate::pool::Pool;
use crate::session::rows::{Row, Turn};
use crate::session::update::{self, Changes, Job, Options};
use crate::sources;

/// So few that their Python objects are still in the CPU's cache when they are stored.
const BATCH_ROWS: usize = 600;

#[pyclass(module = "memhtml._core")]
pub struct SessionJob {
    /// `None` once a scan has taken it.
    job: Option<WaitingJob>,
    number: Option<u32>,
}

/// A whole job takes ten times the memory of a new session's, and all of those wait at once.
enum WaitingJob {
    New { session_id: String, given_title: Option<String>, files: Vec<Arc<sources::Transcript>> },
    Archived(Box<Job>),
}

impl From<WaitingJob> for Job {
    fn from(waiting: WaitingJob) -> Self {
        match waiting {
            WaitingJob::New { session_id, given_title, files } => {
                Self { session_id, given_title, files, ..Self::default() }
            }
            WaitingJob::Archived(job) => *job,
        }
    }
}

#[pymethods]
impl SessionJob {
    #[new]
    #[pyo3(signature = (session_id, transcripts, given_title = None))]
    #[expect(clippy::needless_pass_by_value, reason = "pyo3 extracts a list by value")]
    fn new(
        session_id: String,
        transcripts: Vec<Bound<'_, Transcript>>,
        given_title: Option<String>,
    ) -> Self {
        let files = unwrap_all(&transcripts);
        Self { job: Some(WaitingJob::New { session_id, given_title, files }), number: None }
    }

    #[pyo3(signature = (*, number, sources, turns, calls, gone))]
    fn add_archived(
        &mut self,
        number: u32,
        sources: &Bound<'_, PyAny>,
        turns: &Bound<'_, PyAny>,
        calls: &Bound<'_, PyAny>,
        mut gone: Vec<u32>,
    ) -> PyResult<()> {
        let mut job = Job::from(self.job.take().ok_or_else(used_twice)?);
        job.sources = sources.try_iter()?.map(|row| read_source(&row?)).collect::<PyResult<_>>()?;
        for row in turns.try_iter()? {
            job.turns.load(&read_row(&row?)?);
        }
        for row in calls.try_iter()? {
            job.calls.load(&read_row(&row?)?);
        }
        gone.sort_unstable();
        job.gone = gone;
        (self.job, self.number) = (Some(WaitingJob::Archived(Box::new(job))), Some(number));
        Ok(())
    }
}

fn used_twice() -> PyErr {
    PyValueError::new_err("a job can be run once")
}

/// A result, with the place of its job among all.
type Placed<T> = (usize, T);
/// By the place of each session's job.
type SessionNumbers = HashMap<usize, u32>;

/// Starts the jobs. Also returns the numbers of the sessions that the archive knows.
///
/// `prepare` makes changes ready to be handed over, and says how much memory they then take.
fn start<T: Send + 'static>(
    jobs: &Bound<'_, PyAny>,
    options: Options,
    prepare: fn(Changes) -> (T, usize),
) -> PyResult<(Pool<Placed<T>>, SessionNumbers)> {
    let (mut taken, mut numbers) = (Vec::new(), HashMap::new());
    for (place, job) in jobs.try_iter()?.enumerate() {
        let mut job = job?.cast_into::<SessionJob>()?.borrow_mut();
        numbers.extend(job.number.map(|number| (place, number)));
        taken.push((place, job.job.take().ok_or_else(used_twice)?));
    }
    let pool = Pool::start(taken, move |(place, job): Placed<WaitingJob>, scratch, queue| {
        update::update(job.into(), options, scratch, |changes| {
            let (prepared, bytes) = prepare(changes);
            queue.send((place, prepared), bytes)
        })
    });
    Ok((pool, numbers))
}

#[pyclass(module = "memhtml._core")]
pub struct Scan {
    pool: Pool<Placed<Parcel>>,
    ready: VecDeque<Placed<Parcel>>,
    numbers: SessionNumbers,
    last_number: u32,
}

#[pymethods]
impl Scan {
    #[new]
    #[pyo3(signature = (jobs, *, last_number, full = false))]
    fn new(jobs: &Bound<'_, PyAny>, last_number: u32, full: bool) -> PyResult<Self> {
        let (pool, numbers) =
            start(jobs, Options { reading: Reading::Everything, is_full: full }, |changes| {
                let parcel = Parcel::from(changes);
                let size = parcel.size();
                (parcel, size)
            })?;
        Ok(Self { pool, ready: VecDeque::new(), numbers, last_number })
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Batch>> {
        while self.ready.is_empty() {
            let Some(arrived) = receive(py, &mut self.pool)? else { return Ok(None) };
            self.ready = arrived.into();
        }
        let (mut batch, mut rows) = (Batch::new(py)?, 0);
        while let Some((place, parcel)) = self.ready.pop_front() {
            // New sessions are numbered as they arrive, so that their rows go to the tables' ends.
            let number = *self.numbers.entry(place).or_insert_with(|| {
                self.last_number += 1;
                self.last_number
            });
            let is_last = parcel.is_last;
            rows += parcel.added_rows();
            batch.add(py, number, parcel)?;
            // A batch is written table by table, which could put a session's pieces out of order.
            if !is_last || rows >= BATCH_ROWS {
                break;
            }
        }
        Ok(Some(batch))
    }
}

#[pyclass(frozen, get_all, module = "memhtml._core")]
#[derive(Clone)]
pub struct TypedPrompt {
    uuid: String,
    origin: String,
    is_replay: bool,
    is_withdrawn: bool,
    at: Option<i64>,
    text: String,
}

impl From<Row<Turn>> for TypedPrompt {
    fn from(Row { placement, content: turn, .. }: Row<Turn>) -> Self {
        Self {
            uuid: turn.key.0,
            origin: turn.origin.0,
            is_replay: turn.is_replay,
            is_withdrawn: placement.is_withdrawn,
            at: turn.at,
            text: turn.text,
        }
    }
}

#[pyclass(frozen, get_all, module = "memhtml._core")]
pub struct TypedSession {
    session_id: String,
    cwd: Option<String>,
    started_at: Option<i64>,
    ended_at: Option<i64>,
    prompts: Vec<TypedPrompt>,
}

#[pyfunction]
pub fn read_typed(jobs: &Bound<'_, PyAny>) -> PyResult<(Vec<TypedSession>, Vec<Problem>)> {
    let (pool, _) =
        start(jobs, Options { reading: Reading::Typed, is_full: true }, |changes| (changes, 0))?;
    let mut pieces = receive_all(jobs.py(), pool)?;
    pieces.sort_unstable_by_key(|(place, _)| *place);
    let (mut sessions, mut problems) = (Vec::new(), Vec::new());
    for (_, changes) in pieces {
        problems.extend(changes.tally.failures.into_iter().map(Problem::from));
        sessions.extend(changes.session.map(|session| TypedSession {
            session_id: session.session_id,
            cwd: session.cwd,
            started_at: session.started_at,
            ended_at: session.ended_at,
            prompts: changes.turns.added.into_iter().map(TypedPrompt::from).collect(),
        }));
    }
    Ok((sessions, problems))
}
