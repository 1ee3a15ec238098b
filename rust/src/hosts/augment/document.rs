//! Spells a session's document as lines of `{part, at, is_replay, id, values}`, oldest first.
//!
//! An item of the history is one call of the model. Its request has a prompt, or the results of the
//! tools that the item before it called. `agentState`, with rules and an e-mail address, is left out.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use crate::hosts::content::instant;
use crate::hosts::documents::{push_flat, read_document, unknown_layout};
use crate::json::{Parsed, Value};

const TEXT: u8 = 0;
const TOOL_RESULT: u8 = 1;
const IDE_STATE: u8 = 4;
const TOOL_USE: u8 = 5;
const HISTORY_SUMMARY: u8 = 10;
/// The other types up to here are images, files, thinking and counters.
const LAST_KNOWN_TYPE: u8 = 10;
/// A session may count as created only when its first exchange is saved, within this time.
const SAVING_MILLISECONDS: i64 = 5000;

pub fn as_lines(_: &Path, bytes: &[u8]) -> io::Result<Vec<u8>> {
    read_document(bytes, spell)?.ok_or_else(|| unknown_layout("it has no list `chatHistory`"))
}

fn spell(session: Value<'_>) -> Parsed<Option<Vec<u8>>> {
    let [history, created, parent, root, title, custom_title, subagents] = session.fields([
        "chatHistory",
        "created",
        "parentConversationId",
        "workspaceRoot",
        "title",
        "customTitle",
        "subAgents",
    ])?;
    if !history.raw().starts_with(b"[") {
        return Ok(None);
    }
    let mut speller = Speller { created_at: instant(created), ..Speller::default() };
    let opening = Setting { at: speller.created_at, ..Setting::default() };
    let facts =
        [("parent", parent), ("root", root), ("title", title), ("custom title", custom_title)];
    history.each_element(|item| {
        // A session begins with its first exchange, and its owner must be said first.
        if speller.lines.is_empty() {
            for (part, fact) in facts.into_iter().filter(|(_, fact)| !fact.name().is_empty()) {
                speller.line(part, opening, &[fact]);
            }
            speller.line("start", opening, &[]);
        }
        speller.item(item)
    })?;
    if subagents.strings().next().is_some() {
        speller.line("subAgents", opening, &[]);
    }
    Ok(Some(speller.lines))
}

/// What the lines of a request, or of a response, share.
#[derive(Clone, Copy, Default)]
struct Setting<'a> {
    id: &'a [u8],
    at: Option<i64>,
    is_replay: bool,
}

/// The nodes of a request or of a response.
#[derive(Default)]
struct Nodes<'a> {
    texts: Vec<Value<'a>>,
    /// Results in a request, and calls in a response.
    tools: Vec<Value<'a>>,
    ide_state: Option<Value<'a>>,
    has_summary: bool,
    first_time: Option<i64>,
    unknown_types: Vec<Value<'a>>,
}

#[derive(Default)]
struct Speller<'a> {
    lines: Vec<u8>,
    created_at: Option<i64>,
    ids: HashSet<&'a [u8]>,
}

impl<'a> Speller<'a> {
    fn item(&mut self, item: Value<'a>) -> Parsed<()> {
        let [exchange, finished, is_summary] =
            item.fields(["exchange", "finishedAt", "isHistorySummary"])?;
        if !exchange.is_present() {
            self.line("item without exchange", Setting::default(), &[]);
            return Ok(());
        }
        let [id, message, text, request, response] = exchange.fields([
            "request_id",
            "request_message",
            "response_text",
            "request_nodes",
            "response_nodes",
        ])?;
        let (request, response) = (Nodes::of_request(request)?, Nodes::of_response(response)?);
        let is_said = !is_summary.is_true() && !request.has_summary;
        let answered = self.setting(id, instant(finished).or(response.first_time));
        let asked = Setting { at: response.first_time.or(answered.at), ..answered };

        self.each("ide state", asked, request.ide_state.as_slice());
        self.each("result", asked, &request.tools);
        if is_said {
            // Without a message, text that comes with results is the harness's.
            let nodes = if request.tools.is_empty() { &request.texts[..] } else { &[] };
            self.speech("prompt", asked, message, nodes);
            self.speech("reply", answered, text, &response.texts);
        }
        self.each("call", answered, &response.tools);
        self.each("request node", answered, &request.unknown_types);
        self.each("response node", answered, &response.unknown_types);
        Ok(())
    }

    /// An id that was used before names nothing. A fork's copies are older than the fork.
    fn setting(&mut self, id: Value<'a>, at: Option<i64>) -> Setting<'a> {
        Setting {
            id: if self.ids.insert(id.name()) { id.name() } else { b"" },
            at,
            is_replay: at.is_some() && at < self.created_at.map(|at| at - SAVING_MILLISECONDS),
        }
    }

    /// The nodes repeat the whole text, so they count only where that is missing.
    fn speech(&mut self, part: &str, setting: Setting<'_>, whole: Value<'a>, nodes: &[Value<'a>]) {
        let whole = [whole];
        self.line(part, setting, if whole[0].name().is_empty() { nodes } else { &whole });
    }

    fn each(&mut self, part: &str, setting: Setting<'_>, values: &[Value<'_>]) {
        for &value in values {
            self.line(part, setting, &[value]);
        }
    }

    fn line(&mut self, part: &str, setting: Setting<'_>, values: &[Value<'_>]) {
        let (Setting { id, at, is_replay }, lines) = (setting, &mut self.lines);
        let at = at.map_or("null".to_owned(), |at| at.to_string());
        lines.extend(
            format!(r#"{{"part":"{part}","at":{at},"is_replay":{is_replay},"id":""#).bytes(),
        );
        push_flat(lines, id);
        lines.extend(br#"","values":["#);
        for (place, value) in values.iter().filter(|value| value.is_present()).enumerate() {
            lines.extend((place > 0).then_some(b','));
            push_flat(lines, value.raw());
        }
        lines.extend(b"]}\n");
    }
}

impl<'a> Nodes<'a> {
    fn of_request(list: Value<'a>) -> Parsed<Self> {
        let mut nodes = Self::default();
        list.each_element(|node| {
            let [kind, text, result, ide_state] =
                node.fields(["type", "text_node", "tool_result_node", "ide_state_node"])?;
            match kind.integer() {
                Some(TEXT) => nodes.texts.push(text.field("content")?),
                Some(TOOL_RESULT) => nodes.tools.push(result),
                Some(IDE_STATE) => nodes.ide_state = Some(ide_state),
                Some(HISTORY_SUMMARY) => nodes.has_summary = true,
                Some(..=LAST_KNOWN_TYPE) => {}
                _ => nodes.unknown_types.push(kind),
            }
            Ok(())
        })?;
        Ok(nodes)
    }

    fn of_response(list: Value<'a>) -> Parsed<Self> {
        let mut nodes = Self::default();
        list.each_element(|node| {
            let [kind, content, text, call, time] =
                node.fields(["type", "content", "text_node", "tool_use", "timestamp_ms"])?;
            let time = time.integer().or_else(|| time.text().parse().ok());
            let time = time.filter(|&at| at > 0 && jiff::Timestamp::from_millisecond(at).is_ok());
            nodes.first_time = nodes.first_time.into_iter().chain(time).min();
            match kind.integer() {
                Some(TEXT) if text.is_present() => nodes.texts.push(text.field("content")?),
                Some(TEXT) => nodes.texts.push(content),
                Some(TOOL_USE) => nodes.tools.push(call),
                Some(..=LAST_KNOWN_TYPE) => {}
                _ => nodes.unknown_types.push(kind),
            }
            Ok(())
        })?;
        Ok(nodes)
    }
}
