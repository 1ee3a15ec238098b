//! Ranks the sessions that the index puts forward again, by where a query's words meet in them.
//!
//! The index knows only how often a session has each word. Here its text is read.

mod batch;
mod signals;
mod snippet;

use std::collections::BTreeSet;

pub use batch::assess_all;
use signals::Tally;
pub use snippet::Snippet;
use snippet::SnippetChoice;

use crate::text::{Hit, Kind, MAX_WORDS, Terms, Word, fold, without_colour_codes};

/// Words are near each other with at most this many places between them.
const NEAR: usize = 5;

/// A word of a query, with what ranking needs to know of it.
pub struct WeighedWord {
    pub word: Word,
    /// The rarer, the more. 0 for a word that no session has.
    pub weight: f64,
    /// Where it was typed, counted as in a [`Hit`]. A word may be typed several times.
    pub places: Vec<usize>,
}

/// Two words that follow each other in the query, perhaps with common words between them.
#[derive(PartialEq)]
struct Pair {
    first: usize,
    second: usize,
    distance: usize,
}

pub struct Ranker {
    terms: Terms,
    /// They add up to 1.
    weights: Vec<f64>,
    pairs: Vec<Pair>,
    /// The bytes of text in an ordinary session.
    mean_bytes: f64,
}

/// Sets of the query's words and pairs, one bit for each.
#[derive(Clone, Copy, Default)]
struct Found {
    words: u64,
    pairs: u64,
}

/// The text of a session that the index put forward.
pub struct Candidate {
    /// No snippet repeats it.
    pub title: String,
    /// In their order.
    pub passages: Vec<Passage>,
}

pub struct Passage {
    pub kind: Kind,
    /// The id of the turn or call that it is from.
    pub row: Option<u64>,
    pub text: String,
}

pub struct Assessment {
    pub score: f64,
    /// Shows best why the session was found.
    pub snippet: Option<Snippet>,
    /// How the session spells the words.
    pub spellings: BTreeSet<String>,
}

impl Ranker {
    pub fn new(mut words: Vec<WeighedWord>, mean_bytes: f64) -> Self {
        words.truncate(MAX_WORDS);
        let total = words.iter().map(|word| word.weight).sum::<f64>().max(f64::EPSILON);
        Self {
            weights: words.iter().map(|word| word.weight / total).collect(),
            pairs: pairs_of(&words),
            mean_bytes: mean_bytes.max(1.0),
            terms: Terms::new(words.into_iter().map(|word| word.word).collect()),
        }
    }

    fn assess(&self, candidate: &Candidate) -> Assessment {
        let (mut tally, mut choice) = (Tally::new(self), SnippetChoice::new(&candidate.title));
        let mut spellings = BTreeSet::new();
        for Passage { kind, row, text } in &candidate.passages {
            let text = without_colour_codes(text, " ");
            let hits = self.terms.find(&text);
            let found = self.found_in(&hits);
            for word in members(found.words) {
                let first = hits.iter().find(|hit| hit.word == word);
                spellings.extend(first.map(|hit| fold(&text[hit.span.clone()]).into_owned()));
            }
            tally.add(self, *kind, text.len(), &hits, found);
            choice.consider(self, *kind, *row, &text, &hits, found);
        }
        Assessment { score: tally.score(self), snippet: choice.best, spellings }
    }

    /// The words among some hits, and the pairs that stand there as they were typed.
    fn found_in(&self, hits: &[Hit]) -> Found {
        let mut found = Found::default();
        for hit in hits {
            found.words |= 1 << hit.word;
        }
        for (one, other) in neighbours(hits) {
            let pair =
                Pair { first: one.word, second: other.word, distance: other.place - one.place };
            if let Some(number) = self.pairs.iter().position(|typed| *typed == pair) {
                found.pairs |= 1 << number;
            }
        }
        found
    }

    fn share_of_words(&self, words: u64) -> f64 {
        members(words).map(|word| self.weights[word]).sum()
    }

    fn share_of_pairs(&self, pairs: u64) -> f64 {
        let weight = |pair: &Pair| self.weights[pair.first] + self.weights[pair.second];
        let total = self.pairs.iter().map(weight).sum::<f64>().max(f64::EPSILON);
        members(pairs).map(|number| weight(&self.pairs[number])).sum::<f64>() / total
    }

    /// Whether that is the whole query, as it was typed.
    fn is_verbatim(&self, found: Found) -> bool {
        found.pairs.count_ones() as usize == self.pairs.len()
            && self.share_of_words(found.words) > 0.999
    }
}

fn pairs_of(words: &[WeighedWord]) -> Vec<Pair> {
    let known = words.iter().enumerate().filter(|(_, word)| word.weight > 0.0);
    let mut typed: Vec<(usize, usize)> = known
        .flat_map(|(number, word)| word.places.iter().map(move |&place| (place, number)))
        .collect();
    typed.sort_unstable();
    let mut pairs = Vec::new();
    for (&(place, first), &(next_place, second)) in typed.iter().zip(typed.iter().skip(1)) {
        let pair = Pair { first, second, distance: next_place - place };
        if pair.distance <= NEAR && pairs.len() < MAX_WORDS && !pairs.contains(&pair) {
            pairs.push(pair);
        }
    }
    pairs
}

/// Each hit with each of those that follow it closely.
fn neighbours(hits: &[Hit]) -> impl Iterator<Item = (&Hit, &Hit)> {
    hits.iter().enumerate().flat_map(move |(index, one)| {
        let near = hits[index + 1..].iter().take_while(|other| other.place - one.place <= NEAR);
        near.map(move |other| (one, other))
    })
}

/// The numbers of a set's bits.
fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}
