//! Locates a query's words in a text, to choose and highlight a snippet.

use std::ops::Range;

use super::excerpt::WIDTH;
use super::words::{fold, stem, word_spans};

pub struct Terms {
    words: Vec<Word>,
    /// The ASCII letters and digits that the words start with, as a bit set.
    initials: u128,
}

struct Word {
    folded: String,
    stem: String,
    is_prefix: bool,
}

impl Terms {
    /// Each term is its text and whether it is a prefix.
    pub fn new(terms: &[(String, bool)]) -> Self {
        let mut words = Vec::<Word>::new();
        for (text, is_prefix) in terms {
            for span in word_spans(text) {
                let folded = fold(&text[span.clone()]).into_owned();
                if !folded.is_empty()
                    && words.len() < 64
                    && words.iter().all(|word| word.folded != folded)
                {
                    let stem = stem(&folded).into_owned();
                    words.push(Word {
                        folded,
                        stem,
                        is_prefix: *is_prefix && span.end == text.len(),
                    });
                }
            }
        }
        let initials = words.iter().map(|word| word.folded.as_bytes()[0]).filter(u8::is_ascii);
        Self { initials: initials.fold(0, |set, initial| set | 1 << initial), words }
    }

    /// Where the words occur, each with its number.
    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (Range<usize>, usize)> + 'a {
        word_spans(text).filter_map(|span| Some((span.clone(), self.identify(&text[span])?)))
    }

    fn identify(&self, candidate: &str) -> Option<usize> {
        let initial = candidate.as_bytes()[0].to_ascii_lowercase();
        if initial.is_ascii() && self.initials >> initial & 1 == 0 {
            return None;
        }
        let folded = fold(candidate);
        self.words.iter().position(|word| {
            // A stem differs from its word's opening in its last letter at most.
            let root = &word.stem.as_bytes()[..word.stem.len().saturating_sub(1)];
            folded == word.folded
                || word.is_prefix && folded.starts_with(&word.folded)
                || folded.as_bytes().starts_with(root) && stem(&folded) == word.stem
        })
    }

    /// How many different words the best window of `text` holds, and that window's first match.
    pub fn best_window(&self, text: &str) -> (usize, Range<usize>) {
        let mut last_seen: [Option<Range<usize>>; 64] = [const { None }; 64];
        let mut best = (0, 0..0);
        for (span, word) in self.find(text) {
            last_seen[word] = Some(span.clone());
            let is_near = |seen: &&Range<usize>| span.end - seen.start <= WIDTH * 2 / 3;
            let near = || last_seen[..self.words.len()].iter().flatten().filter(is_near);
            if near().count() > best.0 {
                best = (
                    near().count(),
                    near().min_by_key(|seen| seen.start).map_or(span, Clone::clone),
                );
            }
            if self.is_complete(best.0) {
                break;
            }
        }
        best
    }

    pub fn is_complete(&self, found: usize) -> bool {
        found == self.words.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inflections_accents_prefixes_and_cjk_are_found() {
        let query = [("running", false), ("cafe", false), ("conf", true), ("库", false)];
        let terms = Terms::new(&query.map(|(text, is_prefix)| (text.to_owned(), is_prefix)));
        let text = "Runs the Café's configuration, not the runway: 数据库";
        let found: Vec<_> = terms.find(text).map(|(span, _)| &text[span]).collect();
        assert_eq!(found, ["Runs", "Café", "configuration", "库"]);
    }

    #[test]
    fn the_snippet_shows_where_the_words_meet() {
        let terms = Terms::new(&[("pool ceiling".into(), false)]);
        let text =
            format!("pool {}the pool\n\nceiling {}", "filler ".repeat(60), "tail ".repeat(60));
        let (found, focus) = terms.best_window(&text);
        let snippet = crate::text::excerpt(&text, focus).concat();
        assert_eq!(found, 2);
        assert!(
            snippet.starts_with("…filler")
                && snippet.contains("the pool ceiling")
                && snippet.ends_with("tail…")
        );
    }
}
