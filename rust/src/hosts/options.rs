//! Tells what a person typed in answer to a question from the options that they only chose.

use serde::{Deserialize, Serialize};

use crate::hash::short_hash;
use crate::json::Value;

/// Joins the options that were chosen, and what was typed after them.
const SEPARATOR: &str = ", ";
/// Bounds what is remembered of questions that were never answered.
const MAX_OPTIONS: usize = 64;

/// Hashes of the options that the questions offered. Choosing one is not typing it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Options(Vec<u32>);

impl Options {
    /// Those of a call's arguments, wherever in them the options are.
    pub fn of(arguments: Value<'_>) -> Self {
        let mut options = Self::default();
        options.offer(arguments);
        options
    }

    pub fn offer(&mut self, questions: Value<'_>) {
        for (key, text) in questions.strings() {
            match (key.name(), text.name()) {
                (b"label", _) => self.0.push(short_hash(text.text().trim())),
                (b"type", b"yesno") => self.0.extend(["Yes", "No"].map(short_hash)),
                _ => {}
            }
        }
        self.0.drain(..self.0.len().saturating_sub(MAX_OPTIONS));
    }

    pub fn are_open(&self) -> bool {
        !self.0.is_empty()
    }

    /// What was typed in place of an option, or after one. That closes the questions.
    pub fn typed_in<'a>(
        &mut self,
        answers: impl Iterator<Item = (Value<'a>, Value<'a>)>,
    ) -> Vec<String> {
        let mut typed = Vec::new();
        for (_, answer) in answers {
            let words = self.after_options(&answer.text()).to_owned();
            if !words.is_empty() && !typed.contains(&words) {
                typed.push(words);
            }
        }
        self.0.clear();
        typed
    }

    fn after_options<'a>(&self, answer: &'a str) -> &'a str {
        let mut rest = answer.trim();
        // A label may hold the separator itself, so the longest that fits is taken.
        loop {
            let ends = rest.match_indices(SEPARATOR).map(|(end, _)| end).take(MAX_OPTIONS);
            let is_option = |&end: &usize| self.0.contains(&short_hash(&rest[..end]));
            match ends.chain([rest.len()]).filter(is_option).last() {
                Some(end) if end > 0 => rest = rest[end..].trim_start_matches(SEPARATOR),
                _ => return rest,
            }
        }
    }
}
