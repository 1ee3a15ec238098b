//! Augment's `auggie`: one indented JSON document for each session, and for each subagent.

mod document;
mod parser;

use super::content::has_both;
use super::{Channel, Found, Host, Parser, Saved, ToolTexts};
use crate::events::Reading;
use crate::json::{Parsed, Value};
use crate::sources::{Keeping, Owner, Transcript};

const NEWER_FORMAT: Keeping = Keeping::Unreadable("the format of auggie 1.x is not read");

pub struct Augment;

impl Host for Augment {
    fn name(&self) -> &'static str {
        "augment"
    }

    fn enters(&self, place: &[&str]) -> bool {
        matches!(place, ["sessions" | "sessions-v2"] | ["sessions-v2", _])
    }

    fn finds<'a>(&self, place: &[&'a str]) -> Option<Found<'a>> {
        let (stem, keeping, is_certain) = match *place {
            // Only its content says whether a document is a subagent's.
            ["sessions", name] => {
                let stem = name.strip_suffix(".json").filter(|stem| is_session_id(stem))?;
                (stem, Keeping::Document(document::as_lines), false)
            }
            ["sessions-v2", _, name] => (name.strip_suffix(".jsonl")?, NEWER_FORMAT, true),
            _ => return None,
        };
        let owner = Owner { session_id: stem.to_owned(), is_subagent: false, is_certain };
        Some(Found::Transcript { slug: "", owner, keeping })
    }

    fn parser(&self, _: &Transcript, _: &str, reading: Reading, _: Saved) -> Box<dyn Parser> {
        Box::new(parser::AugmentParser::new(reading))
    }

    fn recognises(&self, object: Value<'_>) -> bool {
        has_both(object, ["part", "values"])
    }

    fn tool_texts<'a>(&self, object: Value<'a>) -> Parsed<ToolTexts<'a>> {
        let [part, at, values] = object.fields(["part", "at", "values"])?;
        let mut texts = ToolTexts { at: at.integer(), ..ToolTexts::default() };
        values.each_element(|value| {
            match part.name() {
                b"prompt" | b"reply" => texts.speech.push(value),
                b"call" => {
                    texts.values.push((Channel::Input, value.field("input_json")?));
                    texts.are_encoded_twice = true;
                }
                b"result" => {
                    let is_text =
                        |key: Value<'_>| matches!(key.name(), b"content" | b"text_content");
                    let outputs = value.strings().filter(|&(key, _)| is_text(key));
                    texts.values.extend(outputs.map(|(_, text)| (Channel::Output, text)));
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(texts)
    }
}

/// Other files lie in a folder called `sessions` too: settings, Claude Code's `<pid>.json`, and the
/// `<id>-backup<N>.json` that auggie makes before a rewind.
fn is_session_id(stem: &str) -> bool {
    let digits = stem.bytes().filter(u8::is_ascii_digit).count();
    let is_more_than_a_word = digits > 0 || stem.contains('-');
    is_more_than_a_word && digits < stem.len() && !stem.contains('.') && !stem.contains("-backup")
}
