//! What each coding agent's files mean. Nothing outside this module names a host.

mod augment;
mod claude;
mod codex;
pub mod content;
mod copilot;
mod cursor;
mod documents;
mod gemini;
mod harness;
mod opencode;
mod options;
mod pi;
mod qwen;

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::events::{Reading, Record};
use crate::json::{Parsed, Value};
use crate::sources::database::Tables;
use crate::sources::{Keeping, Owner, Transcript};

/// A file is the first host's that finds it.
pub static HOSTS: [&dyn Host; 10] = [
    &cursor::Cursor,
    &qwen::Qwen,
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &copilot::Copilot,
    &pi::Pi,
    &opencode::OPENCODE,
    &opencode::KILO,
    &augment::Augment,
];

/// A coding agent: where it keeps sessions, and how to read them.
///
/// A `place` is the names that lead to a file or folder from the root that it is under.
pub trait Host: Sync {
    /// As its descriptor in `memhtml.hosts` has it.
    fn name(&self) -> &'static str;

    /// Whether the walk should look inside this folder.
    fn enters(&self, place: &[&str]) -> bool;

    /// What this file is, if it is one of the host's.
    fn finds<'a>(&self, place: &[&'a str]) -> Option<Found<'a>>;

    /// What a file is that was named as a root, though no host [`finds`](Self::finds) its name.
    fn finds_chosen(&self, _name: &str) -> Option<Found<'static>> {
        None
    }

    /// The other files that are read with this one, so that a change in them is a change in it.
    /// Only a document may have any.
    fn companions(&self, _path: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// A parser for one transcript of a session. `saved` is what an earlier parser saved at the
    /// point where this one starts.
    fn parser(
        &self,
        transcript: &Transcript,
        session_id: &str,
        reading: Reading,
        saved: Saved,
    ) -> Box<dyn Parser>;

    /// Whether an object found amid damage is a whole record, and not one nested in a record.
    fn recognises(&self, object: Value<'_>) -> bool;

    /// The parts of a record that `trace grep` searches.
    fn tool_texts<'a>(&self, object: Value<'a>) -> Parsed<ToolTexts<'a>>;

    /// The sessions that a file of [`Found::Titles`] names, and their titles, oldest first.
    fn titles(&self, _path: &Path, _content: &str) -> Vec<Title> {
        Vec::new()
    }

    /// The folder in which the host leaves tool output that is too large for the transcript.
    fn spilled_output(&self, _transcript: &Transcript) -> Option<PathBuf> {
        None
    }
}

/// Turns the records of one transcript into events, in order.
pub trait Parser {
    fn parse<'a>(&mut self, object: Value<'a>, record: &mut Record<'a>) -> Parsed<()>;

    /// What it must remember for a later run to continue from here. It is stored, so it holds no
    /// text from the transcript.
    fn save(&self) -> Saved {
        Saved::Null
    }

    /// Whether it is holding events back until later records explain them.
    fn is_holding_back(&self) -> bool {
        false
    }

    /// Gives up what it holds back, since the transcript ends here for now.
    fn release(&mut self, _record: &mut Record<'_>) {}
}

pub type Saved = serde_json::Value;

/// Saves a parser's memory. Most have nothing to remember, which then takes no room.
fn save<T: Default + PartialEq + Serialize>(memory: &T) -> Saved {
    if *memory == T::default() { Saved::Null } else { serde_json::json!(memory) }
}

fn restore<T: Default + DeserializeOwned>(saved: Saved) -> T {
    if saved.is_null() { T::default() } else { serde_json::from_value(saved).unwrap_or_default() }
}

pub enum Found<'a> {
    Transcript { slug: &'a str, owner: Owner, keeping: Keeping },
    Database(&'static dyn Tables),
    Titles,
}

pub struct Title {
    pub session_id: String,
    pub text: String,
}

/// Where a tool's text is, in a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Input,
    Output,
    Command,
}

/// The parts of a record that the archive leaves out, and those that it may keep as a turn.
#[derive(Default)]
pub struct ToolTexts<'a> {
    pub at: Option<i64>,
    pub values: Vec<(Channel, Value<'a>)>,
    /// What may be a turn's text. Only the parser can tell whether it is.
    pub speech: Vec<Value<'a>>,
    /// Whether a string among `values` may hold a JSON object of its own.
    pub are_encoded_twice: bool,
}
