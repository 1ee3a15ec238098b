//! Gemini CLI: a log of changes to a list of messages, or in older builds that list as a document.
//!
//! A later line may repeat, amend or take back any earlier one, so a file is replayed whole.

mod conversation;
mod log;
mod message;
mod parser;
mod project;
mod speech;
mod spelling;
mod tools;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::content::{has_both, instant, lines_file};
use super::{Channel, Found, Host, Parser, Saved, ToolTexts};
use crate::events::Reading;
use crate::json::{Parsed, Value};
use crate::sources::{Keeping, Owner, Transcript};

/// How far into a file its session's id is looked for.
const ID_BYTES: u64 = 128;

pub struct Gemini;

impl Host for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn enters(&self, place: &[&str]) -> bool {
        matches!(place, ["tmp"] | ["tmp", _] | ["tmp", _, "chats"] | ["tmp", _, "chats", _])
    }

    /// `session-<time>-<start of the id>.jsonl` or `<parent's id>/<id>.jsonl`, or either as `.json`
    fn finds<'a>(&self, place: &[&'a str]) -> Option<Found<'a>> {
        let (slug, parent, name) = match place {
            ["tmp", slug, "chats", name] if name.starts_with("session-") => (slug, None, name),
            ["tmp", slug, "chats", parent, name] if !name.starts_with('.') => {
                (slug, Some(*parent), name)
            }
            _ => return None,
        };
        let (stem, ending) = name.split_once('.')?;
        let keeping = match ending {
            "jsonl" => Keeping::Document(log::log_as_lines),
            "json" => Keeping::Document(log::document_as_lines),
            _ if lines_file(name).is_some() => Keeping::Unreadable("unpack the file"),
            // A file that is set aside, or about to be renamed.
            _ if ending.starts_with("json") => return None,
            _ => Keeping::Unreadable("its layout is not known: only JSON is read"),
        };
        let (session_id, is_subagent) = (parent.unwrap_or(stem).to_owned(), parent.is_some());
        let owner = Owner { session_id, is_subagent, is_certain: is_subagent };
        Some(Found::Transcript { slug, owner, keeping })
    }

    fn companions(&self, path: &Path) -> Vec<PathBuf> {
        Vec::from_iter(project::marker_of(path))
    }

    fn parser(&self, file: &Transcript, _: &str, reading: Reading, _: Saved) -> Box<dyn Parser> {
        Box::new(parser::GeminiParser { reading, is_known_subagent: file.owner.is_subagent })
    }

    fn recognises(&self, object: Value<'_>) -> bool {
        has_both(object, ["type", "id"])
    }

    fn tool_texts<'a>(&self, object: Value<'a>) -> Parsed<ToolTexts<'a>> {
        let [kind, at, content] = object.fields(["type", "at", "content"])?;
        let mut texts = ToolTexts { at: instant(at), ..ToolTexts::default() };
        match kind.name() {
            b"call" => texts.values.push((Channel::Input, content)),
            b"result" => texts.values.push((Channel::Output, content)),
            b"command" => texts.values.push((Channel::Command, content)),
            b"prompt" | b"reply" => texts.speech.push(content),
            _ => {}
        }
        Ok(texts)
    }

    fn spilled_output(&self, transcript: &Transcript) -> Option<PathBuf> {
        let folder = project::folder_of(&transcript.path)?.join("tool-outputs");
        let is_readable = matches!(transcript.keeping, Keeping::Document(_));
        let id = (is_readable && folder.is_dir()).then(|| leading_id(&transcript.path))??;
        Some(folder.join(format!("session-{id}")))
    }
}

/// The id that a file opens with, if it is safe in a path. A subagent's is its own.
fn leading_id(path: &Path) -> Option<String> {
    let mut start = String::new();
    File::open(path).ok()?.take(ID_BYTES).read_to_string(&mut start).ok()?;
    let id = start.split_once(r#""sessionId":"#)?.1.split('"').nth(1)?;
    id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)).then(|| id.into())
}
