//! Searches what the index leaves out: commands, tool input and tool output.

mod prefilter;

use std::io;
use std::sync::Arc;

use memchr::{memchr, memrchr};
use regex::{Regex, RegexBuilder, bytes};

use crate::discover::{Problem, Transcript};
use crate::hosts::{Channel, Host};
use crate::json::{Document, Parsed, Structure, Value};
use crate::lines::{LIMITS, LineReader, Piece};
use crate::pool::Pool;
use crate::redact::{redact, redact_member};
use crate::scan::{Scratch, open};
use crate::splice::{Records, read_line};
use crate::text::excerpt;

/// Members that hold images and documents.
const BINARY_KEYS: [&[u8]; 3] = [b"data", b"base64", b"image_url"];
/// A `data` member this long without a space is base64.
const MIN_BINARY_BYTES: usize = 256;

pub struct Pattern {
    decoded: Regex,
    raw: Option<bytes::Regex>,
}

impl Pattern {
    pub fn new(pattern: &str, is_regex: bool, ignore_case: bool) -> Result<Self, regex::Error> {
        let pattern = if is_regex { pattern.to_owned() } else { regex::escape(pattern) };
        let decoded =
            RegexBuilder::new(&pattern).case_insensitive(ignore_case).multi_line(true).build()?;
        let hir = regex_syntax::ParserBuilder::new()
            .case_insensitive(ignore_case)
            .build()
            .parse(&pattern);
        let raw = hir.ok().as_ref().and_then(prefilter::raw_pattern);
        Ok(Self { decoded, raw: raw.and_then(|raw| bytes::Regex::new(&raw).ok()) })
    }

    /// The first line from `from` on that may hold a match.
    fn next_candidate(&self, lines: &[u8], from: usize) -> Option<std::ops::Range<usize>> {
        let rest = lines.get(from..).filter(|rest| !rest.is_empty())?;
        let hit = self.raw.as_ref().map_or(Some(0), |raw| raw.find(rest).map(|hit| hit.start()))?;
        let start = memrchr(b'\n', &rest[..hit]).map_or(0, |newline| newline + 1);
        let end = memchr(b'\n', &rest[hit..]).map_or(rest.len(), |newline| hit + newline);
        Some(from + start..from + end)
    }
}

pub struct Match {
    pub at: Option<i64>,
    pub channel: Channel,
    /// Before the match, the match, and after it.
    pub excerpt: [String; 3],
}

/// The outcome for one transcript.
pub struct Searched {
    /// Its place among the transcripts given.
    pub position: usize,
    /// At most one match a record.
    pub matches: Vec<Match>,
    pub problem: Option<Problem>,
}

/// Stops reading a file at `most` matches.
pub fn start(transcripts: Vec<Arc<Transcript>>, pattern: Pattern, most: usize) -> Pool<Searched> {
    let jobs = transcripts.into_iter().enumerate().collect();
    Pool::start(jobs, move |(position, transcript): &(usize, Arc<Transcript>), scratch, queue| {
        let mut matcher = Matcher { pattern: &pattern, host: transcript.host, matches: Vec::new() };
        let problem = search(transcript, &mut matcher, most, scratch).err();
        let problem = problem.map(|error| Problem::new(&transcript.path, &error));
        // A match outweighs its size, so that a reader with a limit hears of it soon.
        let weight = matcher.matches.len() << 15;
        queue.send(Searched { position: *position, matches: matcher.matches, problem }, weight)
    })
}

fn search(
    transcript: &Transcript,
    matcher: &mut Matcher<'_>,
    most: usize,
    scratch: &mut Scratch,
) -> io::Result<()> {
    let (file, stat) = open(transcript)?;
    let mut reader = LineReader::new(file, stat.size, &mut scratch.buffer, LIMITS);
    let mut outcome = Ok(());
    while let Some(piece) = reader.next_piece()? {
        let (Piece::Lines(lines) | Piece::Unterminated(lines)) = piece else {
            outcome = Err(io::Error::other("a line over 64 MiB was not searched"));
            continue;
        };
        let mut from = 0;
        while let Some(line) = matcher.pattern.next_candidate(lines, from) {
            from = line.end + 1;
            read_line(&lines[line], &mut scratch.structure, matcher);
            if matcher.matches.len() >= most {
                return outcome;
            }
        }
    }
    outcome
}

struct Matcher<'a> {
    pattern: &'a Pattern,
    host: Host,
    matches: Vec<Match>,
}

impl Records for Matcher<'_> {
    fn take(&mut self, record: Value<'_>) -> Parsed<()> {
        let texts = self.host.tool_texts(record)?;
        self.matches.extend(texts.values.iter().find_map(|&(channel, value)| {
            Some(Match {
                at: texts.at,
                channel,
                excerpt: self.find(value, texts.are_encoded_twice)?,
            })
        }));
        Ok(())
    }

    fn recognises(&self, object: Value<'_>) -> bool {
        self.host.recognises(object)
    }
}

impl Matcher<'_> {
    fn find(&self, value: Value<'_>, may_be_json: bool) -> Option<[String; 3]> {
        value.strings().filter(|&(key, string)| !is_binary(key, string)).find_map(
            |(key, string)| {
                let text = string.text();
                if may_be_json && text.starts_with("{\"") {
                    let mut structure = Structure::default();
                    let document = Document::new(text.as_bytes(), &mut structure);
                    if let Some(inner) =
                        document.object_at(0).ok().filter(|inner| inner.end() == text.len())
                    {
                        return self.find(inner, false);
                    }
                }
                self.pattern.decoded.is_match(&text).then_some(())?;
                // Matching again after redaction means that a search can neither show nor confirm a secret.
                let text = if key.is_present() {
                    redact_member(&key.text(), &text)
                } else {
                    redact(&text)
                };
                Some(excerpt(&text, self.pattern.decoded.find(&text)?.range()))
            },
        )
    }
}

fn is_binary(key: Value<'_>, string: Value<'_>) -> bool {
    let opening = string.name().get(..MIN_BINARY_BYTES);
    BINARY_KEYS.contains(&key.name()) && opening.is_some_and(|opening| !opening.contains(&b' '))
}
