//! Finding a query's words in text, and ranking sessions by them.

use pyo3::prelude::*;

use super::documents::{each_call, each_turn};
use crate::rank::{self, Assessment, Candidate, Passage, WeighedWord};
use crate::text::{self, Kind, Work};

/// `fts_query.Word`, read by the names of its fields.
#[derive(FromPyObject)]
struct QueryWord {
    stems: Vec<String>,
    prefix: String,
    parts: Vec<String>,
    places: Vec<usize>,
}

impl QueryWord {
    fn weighed(self, weight: f64) -> WeighedWord {
        let Self { stems, prefix, parts, places } = self;
        WeighedWord { word: text::Word { stems, prefix, parts }, weight, places }
    }
}

#[pyclass(frozen, module = "memhtml._core")]
pub struct Terms(text::Terms);

#[pymethods]
impl Terms {
    #[new]
    fn new(words: Vec<QueryWord>) -> Self {
        Self(text::Terms::new(words.into_iter().map(|word| word.weighed(1.0).word).collect()))
    }

    /// Hits that touch are one span: each letter of a script without spaces is a hit.
    fn spans(&self, text: &str) -> Vec<(usize, usize)> {
        let (mut spans, mut bytes, mut characters) = (Vec::new(), 0, 0);
        for hit in self.0.find(text) {
            if hit.span.start >= bytes {
                let start = characters + text[bytes..hit.span.start].chars().count();
                (bytes, characters) = (hit.span.end, start + text[hit.span].chars().count());
                let touched = spans.pop_if(|(_, end)| *end == start);
                spans.push((touched.map_or(start, |(first, _)| first), characters));
            }
        }
        spans
    }
}

#[pyclass(frozen, get_all, module = "memhtml._core")]
pub struct Assessed {
    score: f64,
    snippet: String,
    kind: Option<&'static str>,
    turn: Option<u64>,
    call: Option<u64>,
    spellings: Vec<String>,
}

impl From<Assessment> for Assessed {
    fn from(Assessment { score, snippet, spellings }: Assessment) -> Self {
        let row_if = |is_work| snippet.as_ref().filter(|best| best.kind.is_work() == is_work)?.row;
        Self {
            score,
            kind: snippet.as_ref().map(|best| name_of(best.kind)),
            turn: row_if(false),
            call: row_if(true),
            snippet: snippet.map(|best| best.text).unwrap_or_default(),
            spellings: spellings.into_iter().collect(),
        }
    }
}

/// `ranking.Candidate`, read by the names of its fields.
#[derive(FromPyObject)]
struct CandidateRows<'py> {
    title: String,
    opening_turn: u64,
    turns: Bound<'py, PyAny>,
    calls: Bound<'py, PyAny>,
    places: String,
}

impl CandidateRows<'_> {
    fn fetch(self) -> PyResult<Candidate> {
        let (mut passages, mut work) = (Vec::new(), Work::default());
        let mut add =
            |kind, row, text: &str| passages.push(Passage { kind, row, text: text.into() });
        add(Kind::Title, None, &self.title);
        each_turn(&self.turns, |id, role, text| {
            add(Kind::of_turn(role, id == self.opening_turn), Some(id), text);
            true
        })?;
        each_call(&self.calls, |id, action, _, texts| {
            work.each_new_passage(action, texts, |kind, text| add(kind, Some(id), text));
            true
        })?;
        self.places.lines().for_each(|place| add(Kind::Place, None, place));
        Ok(Candidate { title: self.title, passages })
    }
}

#[pyclass(frozen, module = "memhtml._core")]
pub struct Ranker(rank::Ranker);

#[pymethods]
impl Ranker {
    #[new]
    #[pyo3(signature = (words, weights, *, mean_bytes))]
    fn new(words: Vec<QueryWord>, weights: Vec<f64>, mean_bytes: f64) -> Self {
        let words = words.into_iter().zip(weights).map(|(word, weight)| word.weighed(weight));
        Self(rank::Ranker::new(words.collect(), mean_bytes))
    }

    fn assess(&self, candidates: &Bound<'_, PyAny>) -> PyResult<Vec<Assessed>> {
        let fetched =
            candidates.try_iter()?.map(|rows| rows?.extract::<CandidateRows<'_>>()?.fetch());
        Ok(rank::assess_all(&self.0, fetched)?.into_iter().map(Assessed::from).collect())
    }
}

fn name_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Title => "title",
        Kind::FirstPrompt | Kind::Prompt => "prompt",
        Kind::Reply | Kind::SubagentReply => "reply",
        Kind::Command => "command",
        Kind::Error => "error",
        Kind::File => "file",
        Kind::Commit => "commit",
        Kind::PullRequest => "pull request",
        Kind::Place => "place",
    }
}
