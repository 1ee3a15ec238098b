//! Reads the lines that a session's document is spelled as.

use crate::events::{Deed, Event, Outcome, Output, Reading, Record, Role, Speech, Text, ToolCall};
use crate::hash::hash_text;
use crate::hosts::Parser;
use crate::hosts::content::{patched_files, push_paragraph};
use crate::hosts::harness::persons_words;
use crate::json::{Parsed, Value, with_object};

/// Stands in until a title is generated.
const NO_TITLE: &[u8] = b"New Chat";
/// How a command's result opens, as it is written in JSON.
const RESULTS_HEADING: &[u8] = br"Here are the results from executing the command.\n";
const EXIT_CODE_TAG: &[u8] = br"<return-code>\n";

pub struct AugmentParser {
    reading: Reading,
    knows_directory: bool,
}

impl Parser for AugmentParser {
    fn parse<'a>(&mut self, object: Value<'a>, record: &mut Record<'a>) -> Parsed<()> {
        let [part, at, is_replay, id, values] =
            object.fields(["part", "at", "is_replay", "id", "values"])?;
        let value = first(values)?;
        let event = match part.name() {
            b"start" => None,
            b"parent" => Some(Event::SubagentOf(value.text())),
            b"root" => Some(Event::Directory(value.text())),
            b"ide state" => self.directory(value)?.map(Event::Directory),
            b"title" => (value.name() != NO_TITLE).then(|| Event::AiTitle(value.text())),
            b"custom title" => Some(Event::CustomTitle(value.text())),
            b"prompt" => {
                let words = persons_words(&joined(values)?, self.reading).unwrap_or_default();
                Some(turn(id.some_text(), Role::User, words))
            }
            b"reply" | b"call" | b"result" if self.reading == Reading::Typed => None,
            b"reply" => {
                // The request's id is its prompt's, and people name a turn by an id's start.
                let id = id.some_text().map(|id| format!("{:016x}", hash_text(&id)).into());
                Some(turn(id, Role::Assistant, joined(values)?))
            }
            b"call" => Some(call(value)?),
            b"result" => Some(ending(value)?),
            _ => {
                let name = format!("{} {}", part.text(), String::from_utf8_lossy(value.raw()));
                record.events.push(Event::UnknownType(name.into()));
                return Ok(());
            }
        };
        self.knows_directory |= matches!(event, Some(Event::Directory(_)));
        record.events.extend(event);
        (record.is_about_session, record.is_replay) = (true, is_replay.is_true());
        record.at = at.integer();
        Ok(())
    }
}

impl AugmentParser {
    pub fn new(reading: Reading) -> Self {
        Self { reading, knows_directory: false }
    }

    /// Paths start from the workspace, wherever the terminal has gone since.
    fn directory<'a>(&self, ide_state: Value<'a>) -> Parsed<Option<Text<'a>>> {
        let [folders, terminal] = ide_state.fields(["workspace_folders", "current_terminal"])?;
        let [folder, repository] = first(folders)?.fields(["folder_root", "repository_root"])?;
        let terminals = terminal.field("current_working_directory")?.some_text();
        let workspace = folder.some_text().or(repository.some_text());
        Ok(workspace.or(terminals.filter(|_| !self.knows_directory)))
    }
}

fn first(list: Value<'_>) -> Parsed<Value<'_>> {
    let mut first = None;
    list.each_element(|element| {
        first.get_or_insert(element);
        Ok(())
    })?;
    Ok(first.unwrap_or_default())
}

fn joined(texts: Value<'_>) -> Parsed<String> {
    let mut joined = String::new();
    texts.each_element(|text| {
        push_paragraph(&mut joined, text.text());
        Ok(())
    })?;
    Ok(joined)
}

fn turn(id: Option<Text<'_>>, role: Role, text: String) -> Event<'_> {
    Event::Turn(Speech { id, ..Speech::without_id(role, text) })
}

fn call(tool_use: Value<'_>) -> Parsed<Event<'_>> {
    let [id, tool, input] = tool_use.fields(["tool_use_id", "tool_name", "input_json"])?;
    let deeds = with_object(&input.text(), |input| deeds(tool.name(), input)).unwrap_or_default();
    Ok(Event::Call(ToolCall { id: id.some_text(), tool: tool.text(), directory: None, deeds }))
}

fn deeds(tool: &[u8], input: Value<'_>) -> Parsed<Vec<Deed<'static>>> {
    let [command, path, kind, paths, patch] =
        input.fields(["command", "path", "type", "file_paths", "input"])?;
    let owned = |value: Value<'_>| value.some_text().map(|text| Text::from(text.into_owned()));
    Ok(match tool {
        b"launch-process" => Vec::from_iter(owned(command).map(Deed::Run)),
        b"view" if kind.name() != b"directory" => Vec::from_iter(owned(path).map(Deed::Read)),
        b"save-file" | b"str-replace-editor" => Vec::from_iter(owned(path).map(Deed::Write)),
        b"remove-files" => {
            paths.strings().filter_map(|(_, path)| owned(path)).map(Deed::Write).collect()
        }
        b"apply_patch" => patched_files(&patch.text()),
        _ => Vec::new(),
    })
}

fn ending(result: Value<'_>) -> Parsed<Event<'_>> {
    let [id, content, is_error] = result.fields(["tool_use_id", "content", "is_error"])?;
    let output = content.name().strip_prefix(RESULTS_HEADING).unwrap_or(content.name());
    let exits_badly =
        output.strip_prefix(EXIT_CODE_TAG).is_some_and(|code| !code.starts_with(b"0"));
    let outcome = Outcome::of(!is_error.is_true() && !exits_badly);
    Ok(Event::CallEnded { id: id.text(), outcome, output: Output::Content(content) })
}
