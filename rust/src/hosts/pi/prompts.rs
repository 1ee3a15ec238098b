//! Finds a person's words in a prompt into which Pi has put files and skills.

use crate::events::Reading;
use crate::hosts::harness::persons_words;

pub fn typed_words(message: &str, reading: Reading) -> Option<String> {
    persons_words(&without(&without(message, "file"), "skill"), reading)
}

/// Removes each `<tag name="…">` element. One that never closes is a person naming the tag.
fn without(mut rest: &str, tag: &str) -> String {
    let (opening, mut kept) = (format!("<{tag} name=\""), String::new());
    while let Some(start) = rest.find(&opening)
        && let Some(length) = element_length(&rest[start..], tag)
    {
        kept.push_str(&rest[..start]);
        rest = &rest[start + length..];
    }
    kept + rest
}

/// An attached file may hold elements of the same name.
fn element_length(text: &str, tag: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, _) in text.match_indices(tag) {
        let (before, after) = (&text[..at], &text[at + tag.len()..]);
        if before.ends_with('<') && after.starts_with([' ', '>']) {
            depth += 1;
        } else if before.ends_with("</") && after.starts_with('>') {
            depth -= 1;
            if depth == 0 {
                return Some(at + tag.len() + 1);
            }
        }
    }
    // The content opens more of them than it closes.
    let closing = format!("</{tag}>");
    text.rfind(&closing).map(|at| at + closing.len())
}
