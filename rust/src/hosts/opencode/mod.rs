//! OpenCode, and Kilo, which is built on it.
//!
//! Three generations keep sessions, and can lie side by side: a tree of JSON files, then tables of
//! messages and their parts, then a table of whole messages. All are spelled as the same lines.

mod conversation;
mod parser;
mod tables;
mod tools;
mod tree;

use std::path::{Path, PathBuf};

use super::content::has_both;
use super::{Channel, Found, Host, Parser, Saved, ToolTexts};
use crate::events::Reading;
use crate::json::{Parsed, Value};
use crate::sources::{Keeping, Owner, Transcript};
use parser::OpenCodeParser;
use tables::SessionTables;
use tools::ToolPart;

pub struct OpenCode(&'static str);

pub static OPENCODE: OpenCode = OpenCode("opencode");
pub static KILO: OpenCode = OpenCode("kilo");

impl Host for OpenCode {
    fn name(&self) -> &'static str {
        self.0
    }

    fn enters(&self, place: &[&str]) -> bool {
        matches!(place, ["storage"] | ["storage", "session"] | ["storage", "session", _])
    }

    /// `<name>.db`, `<name>-<channel>.db` or `storage/session/<project>/<id>.json`
    fn finds<'a>(&self, place: &[&'a str]) -> Option<Found<'a>> {
        match place {
            [name] => {
                let channel = name.strip_prefix(self.0)?.strip_suffix(".db")?;
                (channel.is_empty() || channel.starts_with('-'))
                    .then_some(Found::Database(&SessionTables))
            }
            ["storage", "session", _, name] if !name.starts_with('.') => {
                let session_id = name.strip_suffix(".json")?.to_owned();
                let owner = Owner { session_id, is_subagent: false, is_certain: false };
                let keeping = Keeping::Document(tree::as_lines);
                Some(Found::Transcript { slug: "", owner, keeping })
            }
            _ => None,
        }
    }

    fn finds_chosen(&self, name: &str) -> Option<Found<'static>> {
        (!name.contains(".json")).then_some(Found::Database(&SessionTables))
    }

    fn companions(&self, path: &Path) -> Vec<PathBuf> {
        tree::companions(path)
    }

    fn parser(&self, _: &Transcript, _: &str, reading: Reading, _: Saved) -> Box<dyn Parser> {
        Box::new(OpenCodeParser::new(reading))
    }

    fn recognises(&self, object: Value<'_>) -> bool {
        has_both(object, ["kind", "parts"])
    }

    fn tool_texts<'a>(&self, object: Value<'a>) -> Parsed<ToolTexts<'a>> {
        let [message_kind, at, parts] = object.fields(["kind", "at", "parts"])?;
        let mut texts = ToolTexts { at: millisecond(at), ..ToolTexts::default() };
        parts.each_element(|part| {
            let [kind, text, command, output] =
                part.fields(["type", "text", "command", "output"])?;
            if kind.name() == b"tool" {
                ToolPart::of(part)?.add_texts(&mut texts);
            } else if message_kind.name() == b"shell" {
                texts.values.extend([(Channel::Command, command), (Channel::Command, output)]);
            } else {
                texts.speech.push(text);
            }
            Ok(())
        })?;
        Ok(texts)
    }
}

/// A time in milliseconds since the epoch, if it is one that a calendar has.
fn millisecond(value: Value<'_>) -> Option<i64> {
    value.integer().filter(|&at| at > 0 && jiff::Timestamp::from_millisecond(at).is_ok())
}
