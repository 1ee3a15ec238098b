//! Reads just the start of a transcript, to learn whose it is and where its session ran.

use std::io;

use super::opens_with_marker;
use crate::events::{Event, Reading, Record, Role};
use crate::hosts::{Host, Parser, Saved};
use crate::json::{Parsed, Value};
use crate::sources::records::RecordReader;
use crate::sources::splice::Records;
use crate::sources::watermark::Position;
use crate::sources::{Keeping, Owner, Scratch, Stream, Transcript};
use crate::text::{storable, stored_fact};

/// How much of a document is tried before all of it is.
const FIRST_BYTES: u64 = 64 << 10;

#[derive(Clone)]
pub struct Opening {
    pub owner: Owner,
    /// False where the file has no record about a session.
    pub holds_session: bool,
    /// The session answers our own consolidation prompt.
    pub is_consolidator: bool,
    pub cwd: Option<String>,
    pub git_branch: Option<String>,
    pub started_at: Option<i64>,
    pub ai_title: Option<String>,
    pub custom_title: Option<String>,
}

/// Reads as far as the working directory or the first turn, and the rest of that buffer.
pub fn read_opening(file: &Transcript, scratch: &mut Scratch) -> io::Result<Opening> {
    // A document is spelled whole before any of it is read, and some can be spelled in part.
    if matches!(file.keeping, Keeping::Document(_)) && file.stat.size > FIRST_BYTES {
        let mut start = Stream::open(file)?;
        start.stat.size = start.stat.size.min(FIRST_BYTES);
        if let Ok(peek) = peek_into(file, start, scratch)
            && peek.opening.holds_session
            && peek.has_seen_enough()
        {
            return Ok(peek.opening);
        }
    }
    Ok(peek_into(file, Stream::open(file)?, scratch)?.opening)
}

fn peek_into(file: &Transcript, stream: Stream<'_>, scratch: &mut Scratch) -> io::Result<Peek> {
    let opening = Opening {
        owner: file.owner.clone(),
        holds_session: false,
        is_consolidator: false,
        cwd: None,
        git_branch: None,
        started_at: None,
        ai_title: None,
        custom_title: None,
    };
    let parser = file.host.parser(file, &file.owner.session_id, Reading::Typed, Saved::Null);
    let mut peek = Peek { opening, host: file.host, parser, has_prompt: false };
    let mut reader = RecordReader::new(stream.lines_from(0)?, Position::default(), scratch);
    while !peek.has_seen_enough() && reader.read_some(&mut peek)?.is_some() {}
    Ok(peek)
}

struct Peek {
    opening: Opening,
    host: &'static dyn Host,
    parser: Box<dyn Parser>,
    has_prompt: bool,
}

impl Peek {
    fn has_seen_enough(&self) -> bool {
        self.opening.cwd.is_some() || self.has_prompt
    }
}

impl Records for Peek {
    fn take(&mut self, object: Value<'_>) -> Parsed<()> {
        let (mut record, opening) = (Record::default(), &mut self.opening);
        self.parser.parse(object, &mut record)?;
        for event in record.events {
            match event {
                Event::Session(id) if !opening.holds_session => {
                    opening.owner.session_id = storable(id);
                }
                Event::SubagentOf(id) if !opening.holds_session => {
                    opening.owner.session_id = storable(id);
                    opening.owner.is_subagent = true;
                }
                Event::Directory(cwd) if opening.cwd.is_none() => opening.cwd = stored_fact(cwd),
                Event::Branch(branch) if opening.git_branch.is_none() => {
                    opening.git_branch = stored_fact(branch);
                }
                Event::AiTitle(title) => opening.ai_title = stored_fact(title),
                Event::CustomTitle(title) => opening.custom_title = stored_fact(title),
                Event::Turn(speech) if speech.role == Role::User && !self.has_prompt => {
                    (self.has_prompt, opening.is_consolidator) =
                        (true, opens_with_marker(&speech.text));
                }
                _ => {}
            }
        }
        opening.holds_session |= record.is_about_session;
        opening.started_at = opening.started_at.or(record.at);
        Ok(())
    }

    fn recognises(&self, object: Value<'_>) -> bool {
        self.host.recognises(object)
    }
}
