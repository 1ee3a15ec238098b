//! A person's words inside tool results: reasons for a refusal, and answers to a question.

use crate::hosts::options::Options;
use crate::json::{Parsed, Value};

const REFUSAL_OPENING: &str = "The user doesn't want";
const REASON_LEAD_INS: [&str; 2] =
    ["the user said:", "provided the following reason for the rejection:"];
/// The client's own paragraph after a reason.
const REASON_POSTSCRIPT: &str = "\n\nNote: The user";

pub fn is_refusal(result: Value<'_>) -> bool {
    result.strings().take(2).any(|(_, text)| text.name().starts_with(b"The user doesn"))
}

pub fn refusal_reason(result: &str) -> Option<&str> {
    let result = result.strip_prefix(REFUSAL_OPENING)?;
    let (_, reason) = REASON_LEAD_INS.iter().find_map(|lead_in| result.split_once(lead_in))?;
    Some(reason.split_once(REASON_POSTSCRIPT).map_or(reason, |(reason, _)| reason).trim())
}

/// What was typed in answer to `AskUserQuestion`, also as a note on an option.
pub fn typed_answers(options: &mut Options, result: Value<'_>) -> Parsed<Vec<String>> {
    let [questions, answers, annotations] =
        result.fields(["questions", "answers", "annotations"])?;
    if !answers.is_present() {
        return Ok(Vec::new());
    }
    options.offer(questions);
    let notes = annotations.strings().filter(|(key, _)| key.name() == b"notes");
    Ok(options.typed_in(answers.strings().chain(notes)))
}
