//! Reads transcripts from their watermarks, on worker threads, in chunks of bounded size.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::sync::Arc;

use crate::discover::{Problem, Transcript};
use crate::fold::Fold;
use crate::json::Structure;
use crate::lines::{LIMITS, Limits, LineReader, Piece};
use crate::pool::{Abandoned, Pool};
use crate::record::{Facts, Findings, Reading};
use crate::splice::{read_leading, read_line};
use crate::text::Document;
use crate::watermark::{Action, Position, Stat, Watermark};

/// A file's dialogue is divided into parts of about this size, and no chunk spans two.
const PART_BYTES: u64 = 1 << 20;
/// Bounds a chunk that has little dialogue.
const MAX_CHUNK_RECORDS: u64 = 50_000;
/// A small chunk is many small allocations, which take more than their size.
const LEAST_QUEUED_BYTES: usize = 4096;

pub struct Job {
    pub transcript: Arc<Transcript>,
    pub resume: Option<Box<Resume>>,
}

/// What an earlier run stored about a file.
pub struct Resume {
    pub watermark: Watermark,
    pub facts: Facts,
    pub turn_uuids: Vec<String>,
}

/// A stretch of a file. Storing it with its watermark leaves a state that a tail can continue.
pub struct Chunk {
    pub transcript: Arc<Transcript>,
    pub is_tail: bool,
    pub is_last: bool,
    /// The offset of its first byte. At 0 it replaces what is stored about the file.
    pub start: u64,
    pub part: u64,
    pub watermark: Watermark,
    pub facts: Facts,
    pub findings: Findings,
    /// The words of its turns, where all is read.
    pub document: Document,
}

impl Chunk {
    pub fn approximate_bytes(&self) -> usize {
        let text: usize = self.findings.turns.iter().map(|turn| turn.text.len() + 128).sum();
        1024 + 2 * text + 192 * (self.findings.touches.len() + self.findings.summaries.len())
    }
}

/// A worker's reusable memory.
#[derive(Default)]
pub struct Scratch {
    pub(crate) buffer: Vec<u8>,
    pub(crate) structure: Structure,
}

pub enum Stop {
    Failed(io::Error),
    Abandoned,
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

/// Each file yields its chunks in order, and ends with a last chunk or a problem.
pub fn start(jobs: Vec<Job>, reading: Reading) -> Pool<Result<Chunk, Problem>> {
    Pool::start(jobs, move |job, scratch, queue| {
        let send = |chunk: Chunk| {
            let bytes = chunk.approximate_bytes().max(LEAST_QUEUED_BYTES);
            queue.send(Ok(chunk), bytes).map_err(|Abandoned| Stop::Abandoned)
        };
        let opened = open(&job.transcript).map_err(Stop::Failed);
        match opened.and_then(|(file, stat)| read(job, file, stat, reading, LIMITS, scratch, send))
        {
            Ok(()) => Ok(()),
            Err(Stop::Failed(error)) => {
                queue.send(Err(Problem::new(&job.transcript.path, &error)), 256)
            }
            Err(Stop::Abandoned) => Err(Abandoned),
        }
    })
}

/// Opens a transcript, with its size and time as of now.
pub(crate) fn open(transcript: &Transcript) -> io::Result<(File, Stat)> {
    // Opening a FIFO would wait for a writer.
    if !transcript.is_regular {
        return Err(io::Error::other("not a regular file"));
    }
    let file = File::open(&transcript.path)?;
    let stat = Stat::from(&file.metadata()?);
    Ok((file, stat))
}

pub fn read(
    job: &Job,
    mut file: impl Read + Seek,
    stat: Stat,
    reading: Reading,
    limits: Limits,
    scratch: &mut Scratch,
    send: impl FnMut(Chunk) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let mut fold = Fold::new(&job.transcript, reading);
    let resumed = resume(job, &mut file, stat, &mut fold)?;
    let (is_tail, position) = (resumed.is_some(), resumed.unwrap_or_default());
    let (start, part) = (position.offset(), fold.facts.dialogue_bytes / PART_BYTES);
    let mut reader = LineReader::new(file, stat.size - start, &mut scratch.buffer, limits);
    let mut chunks = Chunker { job, stat, is_tail, start, part, position, fold, send };
    // The position inside an oversized line, which counts only once the line has ended.
    let mut oversized: Option<Position> = None;
    while let Some(piece) = reader.next_piece()? {
        match piece {
            Piece::Lines(lines) => chunks.add_lines(lines, &mut scratch.structure)?,
            Piece::Unterminated(rest) => {
                let (read, damaged) = read_leading(rest, &mut scratch.structure, &mut chunks.fold);
                chunks.fold.findings.damaged_lines += damaged;
                chunks.position.advance(&rest[..read]);
            }
            Piece::Oversized(bytes) => {
                oversized.get_or_insert_with(|| chunks.position.clone()).advance(bytes);
                if let Some(after) = oversized.take_if(|_| bytes.ends_with(b"\n")) {
                    chunks.position = after;
                    chunks.fold.findings.oversized_lines += 1;
                }
            }
        }
        if reading == Reading::Opening && chunks.fold.facts.cwd.is_some() {
            break;
        }
    }
    chunks.cut(true)
}

/// The position to tail from, or `None` with `file` at its start for a rescan.
fn resume(
    job: &Job,
    file: &mut (impl Read + Seek),
    stat: Stat,
    fold: &mut Fold<'_>,
) -> io::Result<Option<Position>> {
    let Some(earlier) =
        job.resume.as_ref().filter(|earlier| earlier.watermark.decide(stat) == Action::Tail)
    else {
        return Ok(None);
    };
    if earlier.watermark.offset == 0 {
        return Ok(Some(Position::default()));
    }
    let position = Position::recover(file, earlier.watermark.offset)?;
    if position.fingerprint() != earlier.watermark.fingerprint {
        file.rewind()?;
        return Ok(None);
    }
    fold.resume(&earlier.facts, &earlier.turn_uuids);
    Ok(Some(position))
}

struct Chunker<'a, Send> {
    job: &'a Job,
    stat: Stat,
    is_tail: bool,
    start: u64,
    part: u64,
    position: Position,
    fold: Fold<'a>,
    send: Send,
}

impl<Send: FnMut(Chunk) -> Result<(), Stop>> Chunker<'_, Send> {
    fn add_lines(&mut self, lines: &[u8], structure: &mut Structure) -> Result<(), Stop> {
        if self.position.offset() == 0 && matches!(lines, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            return Err(io::Error::other("the file is saved as UTF-16; save it as UTF-8").into());
        }
        let (mut advanced, mut start) = (0, 0);
        for newline in memchr::memchr_iter(b'\n', lines) {
            self.fold.findings.damaged_lines +=
                read_line(&lines[start..newline], structure, &mut self.fold);
            start = newline + 1;
            if self.current_part() != self.part || self.fold.findings.records >= MAX_CHUNK_RECORDS {
                self.position.advance(&lines[advanced..start]);
                advanced = start;
                self.cut(false)?;
            }
        }
        self.position.advance(&lines[advanced..]);
        Ok(())
    }

    fn current_part(&self) -> u64 {
        self.fold.facts.dialogue_bytes / PART_BYTES
    }

    fn cut(&mut self, is_last: bool) -> Result<(), Stop> {
        let offset = self.position.offset();
        // Mid-file, the watermark describes a shorter file, so that the next run tails the rest.
        let stat = if is_last { self.stat } else { Stat { size: offset, ..self.stat } };
        let (findings, mut document) =
            (std::mem::take(&mut self.fold.findings), Document::default());
        if self.fold.reading == Reading::Everything {
            findings.turns.iter().for_each(|turn| document.push(turn.role, &turn.text));
        }
        let chunk = Chunk {
            transcript: Arc::clone(&self.job.transcript),
            is_tail: self.is_tail,
            is_last,
            start: self.start,
            part: self.part,
            watermark: self.position.watermark(stat),
            facts: self.fold.facts.clone(),
            findings,
            document,
        };
        (self.start, self.part) = (offset, self.current_part());
        (self.send)(chunk)
    }
}
