//! Tells what a person or the model said from what Gemini CLI says in their names.

use crate::hash::hash_text;
use crate::hosts::harness::element;

const CONTEXT_OPENINGS: &[&str] =
    &["<session_context>", "This is the Gemini CLI. We are setting up the context"];
const SUMMARY_OPENINGS: &[&str] = &[
    "<scratchpad>",
    "<state_snapshot>",
    "<intent_summary>",
    "### [System Note: Conversation History Truncated]",
];
const NOTICE_OPENINGS: &[&str] = &[
    SHELL_ESCAPE,
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "- **Workspace Directories:**",
    "I'm currently working in the",
    "User has manually exited Plan Mode.",
    "Background execution update:",
    "System: Potential loop detected.",
    "System: Please continue.",
    "[System: You ",
    "[Function Response: ",
    "[Message Normalized: ",
    "You are an AI agent that brings the power of Gemini directly into the terminal.",
];
/// Messages that it makes up whole, so that the two roles take turns.
const FILLERS: &[&str] = &[
    ACKNOWLEDGEMENT,
    "Got it. Thanks for the context!",
    "Please continue.",
    "[The previous response was interrupted before it completed.]",
    "[Continuing from previous AI thoughts...]",
    "Binary content received. Proceeding with analysis.",
];
/// Follows a summary, as the model's answer to it.
pub const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";
/// Opens the report of a command that the person ran.
pub const SHELL_ESCAPE: &str = "I ran the following shell command:";

pub fn is_context(text: &str) -> bool {
    opens_with(text, CONTEXT_OPENINGS)
}

pub fn is_summary(text: &str) -> bool {
    opens_with(text, SUMMARY_OPENINGS)
}

pub fn is_made_up(text: &str) -> bool {
    FILLERS.contains(&text.trim())
        || is_context(text)
        || is_summary(text)
        || opens_with(text, NOTICE_OPENINGS)
}

/// What a person typed while the agent was busy.
pub fn steering_in(text: &str) -> Option<&str> {
    element(text.strip_prefix("User steering update:")?, "user_input")
}

/// A hash that a reply shares with its copies, which keep the comments and the invisible
/// characters that its first record lacks.
pub fn gist(text: &str) -> u64 {
    let is_visible =
        |c: &char| !c.is_whitespace() && !matches!(c, '\u{200b}'..='\u{200f}' | '\u{feff}');
    let (mut visible, mut rest) = (String::new(), text);
    while let Some((before, opened)) = rest.split_once("<!--")
        && let Some((_, after)) = opened.split_once("-->")
    {
        visible.extend(before.chars().filter(is_visible));
        rest = after;
    }
    visible.extend(rest.chars().filter(is_visible));
    hash_text(&visible)
}

fn opens_with(text: &str, openings: &[&str]) -> bool {
    openings.iter().any(|opening| text.trim_start().starts_with(opening))
}
