//! Chooses the few words of a session that show best why it was found.

use super::{Found, Ranker};
use crate::text::{EXCERPT_BYTES, Hit, Kind, excerpt, folded_words};

/// The hits within so many bytes of the first are sure to be in its excerpt.
const WINDOW_BYTES: usize = EXCERPT_BYTES * 2 / 3;
/// Decides between passages that have the same words.
const SLIGHT: f64 = 0.001;

pub struct Snippet {
    pub kind: Kind,
    /// Its passage's.
    pub row: Option<u64>,
    pub text: String,
    worth: f64,
}

pub(super) struct SnippetChoice {
    title: String,
    pub(super) best: Option<Snippet>,
}

impl SnippetChoice {
    pub(super) fn new(title: &str) -> Self {
        Self { title: title.to_owned(), best: None }
    }

    /// Of equals the first stays, so a session that only its title matches shows its opening.
    pub(super) fn consider(
        &mut self,
        ranker: &Ranker,
        kind: Kind,
        row: Option<u64>,
        text: &str,
        hits: &[Hit],
        found: Found,
    ) {
        if kind == Kind::Title || kind == Kind::Place && hits.is_empty() {
            return;
        }
        if self.best.as_ref().is_some_and(|best| best.worth >= self.worth(ranker, kind, found)) {
            return;
        }
        if self.repeats_the_title(text) {
            return;
        }
        let mut best = (0.0, 0..0);
        for (start, first) in hits.iter().enumerate() {
            let is_inside = |hit: &&Hit| hit.span.end - first.span.start <= WINDOW_BYTES;
            let count = hits[start..].iter().take_while(is_inside).count().max(1);
            let worth = self.worth(ranker, kind, ranker.found_in(&hits[start..start + count]));
            if worth > best.0 {
                best = (worth, first.span.clone());
            }
        }
        let (worth, focus) = best;
        if self.best.as_ref().is_none_or(|snippet| worth > snippet.worth) {
            self.best = Some(Snippet { kind, row, text: excerpt(text, focus).concat(), worth });
        }
    }

    /// A host often makes a title of a short prompt by changing its capitals and stops.
    fn repeats_the_title(&self, text: &str) -> bool {
        let words = |text| folded_words(text).map(|(_, folded)| folded);
        !self.title.is_empty() && words(text).eq(words(&self.title))
    }

    fn worth(&self, ranker: &Ranker, kind: Kind, found: Found) -> f64 {
        if found.words == 0 {
            return 0.0;
        }
        let preference = match kind {
            // It stands in for a title that the session lacks.
            Kind::FirstPrompt if self.title.is_empty() => 1.0,
            Kind::Place => 1.0,
            // The error itself says more than a reply that quotes it.
            _ if kind.is_work() && found.pairs != 0 && ranker.is_verbatim(found) => 3.0,
            _ => 2.0,
        };
        ranker.share_of_words(found.words)
            + ranker.share_of_pairs(found.pairs) / 2.0
            + SLIGHT * preference
    }
}
