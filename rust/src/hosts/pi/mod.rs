//! Pi: one file of JSON lines for each session. After a header, its entries form a tree.

mod parser;
mod prompts;

use super::content::{has_both, instant, lines_file};
use super::{Channel, Found, Host, Parser, Saved, ToolTexts};
use crate::events::Reading;
use crate::json::{Parsed, Value};
use crate::sources::{Owner, Transcript};

pub struct Pi;

impl Host for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn enters(&self, place: &[&str]) -> bool {
        let (_, inside) = split_at_project(place);
        inside.first().is_none_or(|folder| session_named(folder).is_some())
    }

    fn finds<'a>(&self, place: &[&'a str]) -> Option<Found<'a>> {
        let (slug, [folders @ .., name]) = split_at_project(place) else { return None };
        let (stem, keeping) = lines_file(name)?;
        let (session_id, is_certain) = match (folders, session_named(stem)) {
            // Extensions keep a session's subagents in a folder that is named like its file.
            ([folder, ..], _) => (session_named(folder)?, true),
            ([], Some(session_id)) => (session_id, true),
            // Only in a folder of Pi's own is a file of another name a session.
            ([], None) if !slug.is_empty() => (stem, false),
            ([], None) => return None,
        };
        let is_subagent = !folders.is_empty();
        let owner = Owner { session_id: session_id.to_owned(), is_subagent, is_certain };
        Some(Found::Transcript { slug, owner, keeping })
    }

    fn parser(
        &self,
        transcript: &Transcript,
        _: &str,
        reading: Reading,
        saved: Saved,
    ) -> Box<dyn Parser> {
        Box::new(parser::PiParser::new(transcript.owner.is_certain, reading, saved))
    }

    fn recognises(&self, object: Value<'_>) -> bool {
        has_both(object, ["type", "timestamp"])
    }

    fn tool_texts<'a>(&self, object: Value<'a>) -> Parsed<ToolTexts<'a>> {
        let [timestamp, message] = object.fields(["timestamp", "message"])?;
        let [role, content, nested, command, output] =
            message.fields(["role", "content", "nestedCalls", "command", "output"])?;
        let mut texts = ToolTexts { at: instant(timestamp), ..ToolTexts::default() };
        match role.name() {
            b"user" => texts.speech.push(content),
            b"assistant" => {
                texts.speech.push(content);
                push_arguments(content, &mut texts)?;
            }
            b"toolResult" => {
                texts.values.push((Channel::Output, content));
                push_arguments(nested.field("calls")?, &mut texts)?;
            }
            b"bashExecution" => {
                texts.values = vec![(Channel::Command, command), (Channel::Command, output)];
            }
            _ => {}
        }
        Ok(texts)
    }
}

fn push_arguments<'a>(calls: Value<'a>, texts: &mut ToolTexts<'a>) -> Parsed<()> {
    calls.each_element(|call| {
        texts.values.push((Channel::Input, call.field("arguments")?));
        Ok(())
    })
}

/// The project's folder, and the names below it. A folder of the person's choice has no projects.
fn split_at_project<'a, 'b>(place: &'b [&'a str]) -> (&'a str, &'b [&'a str]) {
    match place {
        ["sessions", slug, inside @ ..] if is_project(slug) => (slug, inside),
        ["sessions", inside @ ..] | inside => ("", inside),
    }
}

fn is_project(folder: &str) -> bool {
    folder.starts_with("--") && folder.ends_with("--")
}

/// The id in `2026-05-27T21-44-35-755Z_<id>`.
fn session_named(stem: &str) -> Option<&str> {
    let (time, id) = stem.split_once("Z_")?;
    let shape = time.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    (shape.eq(*b"0000-00-00T00-00-00-000") && !id.is_empty()).then_some(id)
}
