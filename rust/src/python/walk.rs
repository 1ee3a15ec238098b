//! Finding transcripts, and learning whose they are.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use pyo3::prelude::*;
use pyo3::types::PyString;

use super::receive_all;
use crate::pool::Pool;
use crate::session::opening::{self, read_opening};
use crate::sources::survey::Survey;
use crate::sources::{self, Scratch, is_being_written, name_of, path_bytes, read_whole};

#[pyclass(frozen, get_all, module = "memhtml._core")]
#[derive(Clone)]
pub struct Problem {
    path: OsString,
    reason: String,
}

impl From<sources::Problem> for Problem {
    fn from(problem: sources::Problem) -> Self {
        Self { path: problem.path.into(), reason: problem.reason }
    }
}

#[pyclass(frozen, module = "memhtml._core")]
#[derive(Clone)]
pub struct Transcript(pub Arc<sources::Transcript>);

pub fn unwrap_all(files: &[Bound<'_, Transcript>]) -> Vec<Arc<sources::Transcript>> {
    files.iter().map(|file| Arc::clone(&file.get().0)).collect()
}

#[pymethods]
impl Transcript {
    #[getter]
    fn path(&self) -> &[u8] {
        path_bytes(&self.0.path)
    }

    #[getter]
    fn name(&self) -> String {
        String::from_utf8_lossy(name_of(self.path())).into_owned()
    }

    #[getter]
    fn host<'py>(&self, py: Python<'py>) -> Bound<'py, PyString> {
        PyString::intern(py, self.0.host.name())
    }

    #[getter]
    fn slug(&self) -> &str {
        &self.0.slug
    }

    #[getter]
    fn session_id(&self) -> &str {
        &self.0.owner.session_id
    }

    #[getter]
    fn is_subagent(&self) -> bool {
        self.0.owner.is_subagent
    }

    #[getter]
    fn is_owner_certain(&self) -> bool {
        self.0.owner.is_certain
    }

    #[getter]
    fn size(&self) -> u64 {
        self.0.stat.size
    }

    #[getter]
    fn mtime_ns(&self) -> i64 {
        self.0.stat.mtime_ns
    }

    #[getter]
    fn stamp(&self) -> i64 {
        self.0.stamp()
    }
}

#[pyclass(module = "memhtml._core")]
pub struct Walk {
    running: Option<JoinHandle<Survey>>,
    survey: Survey,
}

impl Walk {
    /// Asks something of the finished walk, without the GIL.
    fn ask<T: Send>(&mut self, py: Python<'_>, ask: impl FnOnce(&mut Survey) -> T + Send) -> T {
        py.detach(|| {
            if let Some(thread) = self.running.take() {
                self.survey =
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            }
            ask(&mut self.survey)
        })
    }
}

#[pymethods]
impl Walk {
    #[new]
    fn new(roots: Vec<PathBuf>) -> Self {
        let running = Some(std::thread::spawn(move || Survey::of(&roots)));
        Self { running, survey: Survey::default() }
    }

    fn transcripts(&mut self, py: Python<'_>) -> Vec<Transcript> {
        self.ask(py, |survey| survey.transcripts().iter().cloned().map(Transcript).collect())
    }

    fn problems(&mut self, py: Python<'_>) -> Vec<Problem> {
        self.ask(py, |survey| survey.problems().iter().cloned().map(Problem::from).collect())
    }

    fn transcript_count(&mut self, py: Python<'_>) -> usize {
        self.ask(py, |survey| survey.transcript_count())
    }

    #[pyo3(signature = (stamps, contents = Vec::new()))]
    #[expect(clippy::needless_pass_by_value, reason = "pyo3 extracts a list by value")]
    fn compare(
        &mut self,
        py: Python<'_>,
        stamps: Vec<i64>,
        contents: Vec<Vec<i64>>,
    ) -> (Vec<Transcript>, HashSet<i64>) {
        let earlier = contents.iter().filter_map(|stamps| stamps.split_first());
        let earlier = earlier.map(|(own, sessions)| (*own, sessions.to_vec())).collect();
        let (changed, stale) = self.ask(py, |survey| survey.compare(&stamps, earlier));
        (changed.into_iter().map(Transcript).collect(), stale)
    }

    fn database_contents(&mut self, py: Python<'_>) -> Vec<Vec<i64>> {
        self.ask(py, |survey| {
            survey.contents.iter().map(|(own, sessions)| [&[*own], &**sessions].concat()).collect()
        })
    }

    #[expect(clippy::needless_pass_by_value, reason = "pyo3 extracts a path by value")]
    fn has_lost(&mut self, py: Python<'_>, path: PathBuf) -> bool {
        self.ask(py, |survey| survey.has_lost(&path))
    }

    fn with_stamp(&mut self, py: Python<'_>, stamp: i64) -> Option<Transcript> {
        self.ask(py, |survey| survey.with_stamp(stamp)).map(Transcript)
    }

    fn digest(&mut self, py: Python<'_>) -> i64 {
        self.ask(py, |survey| survey.digest)
    }

    fn titles_stamp(&mut self, py: Python<'_>) -> i64 {
        self.ask(py, |survey| survey.titles_stamp())
    }

    fn read_titles(&mut self, py: Python<'_>) -> (HashMap<String, String>, Vec<Problem>) {
        let (mut titles, mut problems) = (HashMap::new(), Vec::new());
        self.ask(py, |_| ());
        for file in self.survey.title_files() {
            match read_whole(&file.path) {
                Ok(bytes) => {
                    let named =
                        file.host.titles(&file.path, &String::from_utf8_lossy(&bytes)).into_iter();
                    titles.extend(named.filter_map(|title| {
                        Some((title.session_id, crate::text::stored_fact(title.text.into())?))
                    }));
                }
                Err(error) => problems.push(sources::Problem::new(&file.path, &error).into()),
            }
        }
        (titles, problems)
    }
}

#[pyclass(frozen, get_all, module = "memhtml._core")]
pub struct Opening {
    transcript: Transcript,
    holds_session: bool,
    is_consolidator: bool,
    cwd: Option<String>,
    git_branch: Option<String>,
    started_at: Option<i64>,
    ai_title: Option<String>,
    custom_title: Option<String>,
}

impl Opening {
    fn new(file: &sources::Transcript, opening: opening::Opening) -> Self {
        Self {
            transcript: Transcript(Arc::new(sources::Transcript {
                owner: opening.owner,
                ..file.clone()
            })),
            holds_session: opening.holds_session,
            is_consolidator: opening.is_consolidator,
            cwd: opening.cwd,
            git_branch: opening.git_branch,
            started_at: opening.started_at,
            ai_title: opening.ai_title,
            custom_title: opening.custom_title,
        }
    }
}

#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "pyo3 extracts a list by value")]
pub fn read_openings(
    py: Python<'_>,
    transcripts: Vec<Bound<'_, Transcript>>,
) -> PyResult<(Vec<Opening>, Vec<Problem>)> {
    let jobs = unwrap_all(&transcripts).into_iter().enumerate().collect();
    let pool = Pool::start(
        jobs,
        |(place, file): (usize, Arc<sources::Transcript>), scratch: &mut Scratch, queue| {
            let opening = read_opening(&file, scratch).map(|opening| Opening::new(&file, opening));
            match opening {
                Ok(opening) => queue.send((place, Ok(opening)), 0),
                Err(error) if is_being_written(&error) => Ok(()),
                Err(error) => {
                    queue.send((place, Err(sources::Problem::new(&file.path, &error))), 0)
                }
            }
        },
    );
    let (mut results, mut openings, mut problems) =
        (receive_all(py, pool)?, Vec::new(), Vec::new());
    results.sort_unstable_by_key(|(place, _)| *place);
    for (_, result) in results {
        match result {
            Ok(opening) => openings.push(opening),
            Err(problem) => problems.push(problem.into()),
        }
    }
    Ok((openings, problems))
}
