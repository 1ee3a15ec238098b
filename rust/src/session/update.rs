//! Brings one session up to date: skips, tails or rescans each of its sources.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use super::facts::{Facts, Progress};
use super::fold::Fold;
use super::keeper::{Books, Keeper};
use super::ledger::{Delta, Ledger, Standing};
use super::pairing::pair;
use super::rows::{Call, Session, Source, Summary, Turn, UNFINISHED};
use crate::events::Reading;
use crate::pool::Abandoned;
use crate::sources::records::RecordReader;
use crate::sources::watermark::{Action, Position, READER_VERSION, Stat, Watermark};
use crate::sources::{Keeping, Problem, Scratch, Stream, Transcript, is_being_written};
use crate::text::Document;

/// A session to bring up to date.
#[derive(Default)]
pub struct Job {
    pub session_id: String,
    /// The name that a title file gives it, as it is stored.
    pub given_title: Option<String>,
    /// The files that hold it today, changed or not.
    pub files: Vec<Arc<Transcript>>,
    /// What the archive holds of it.
    pub sources: Vec<Source>,
    pub turns: Ledger<Turn>,
    pub calls: Ledger<Call>,
    /// The sources whose files have just gone, in order.
    pub gone: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub reading: Reading,
    /// Read every file again, whatever its watermark says.
    pub is_full: bool,
}

/// Rows to write. Writing them together leaves a state from which any later run can go on.
pub struct Changes {
    pub session: Option<Session>,
    pub sources: Vec<Source>,
    pub spent_sources: Vec<u32>,
    pub turns: Delta<Turn>,
    pub calls: Delta<Call>,
    pub summaries: Vec<Summary>,
    /// The searchable words of the added turns and calls.
    pub words: Document,
    pub erases_text: bool,
    pub tally: Tally,
    /// No more of this session follows.
    pub is_last: bool,
}

/// What reading did, as `trace index` reports it.
#[derive(Clone, Default)]
pub struct Tally {
    pub tailed: u64,
    pub rescanned: u64,
    pub bytes_read: u64,
    pub sessions_written: u64,
    pub prompts_written: u64,
    pub tails_merged: u64,
    pub damaged_lines: u64,
    pub oversized_lines: u64,
    pub unknown_types: BTreeMap<String, u64>,
    pub failures: Vec<Problem>,
    /// The files that had an oversized line.
    pub oversized: Vec<Problem>,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.tailed += other.tailed;
        self.rescanned += other.rescanned;
        self.bytes_read += other.bytes_read;
        self.sessions_written += other.sessions_written;
        self.prompts_written += other.prompts_written;
        self.tails_merged += other.tails_merged;
        self.damaged_lines += other.damaged_lines;
        self.oversized_lines += other.oversized_lines;
        for (name, count) in other.unknown_types {
            *self.unknown_types.entry(name).or_default() += count;
        }
        self.failures.extend(other.failures);
        self.oversized.extend(other.oversized);
    }
}

enum Stop {
    Failed(io::Error),
    Abandoned,
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

/// Reads what changed, and sends the changes in pieces of bounded size.
pub fn update(
    job: Job,
    options: Options,
    scratch: &mut Scratch,
    send: impl FnMut(Changes) -> Result<(), Abandoned>,
) -> Result<(), Abandoned> {
    let mut books = Books { turns: job.turns, calls: job.calls, ..Books::default() };
    let mut keeper = Keeper {
        sources: Vec::new(),
        given_title: job.given_title,
        unsaved: [].into(),
        erases_text: false,
    };
    let (mut files, mut gone, mut has_moved) = (Vec::new(), Vec::new(), false);
    for (rank, pair) in
        pair(&job.session_id, job.sources, &job.gone, job.files).into_iter().enumerate()
    {
        let is_present = pair.file.is_some() || pair.source.stamp.is_some() && !pair.has_just_gone;
        let standing = Standing { rank, is_present, is_subagent: pair.source.is_subagent };
        books.standings.insert(pair.source.number, standing);
        files.extend(pair.file.map(|file| (rank, file)));
        gone.extend(pair.has_just_gone.then_some(rank));
        has_moved |= pair.has_moved;
        keeper.sources.push(pair.source);
    }
    for &place in &gone {
        keeper.sources[place].stamp = None;
        keeper.unsaved.insert(place);
    }
    // A move can change which of two copies comes first.
    if has_moved || !gone.is_empty() {
        keeper.reopen_from(0);
    }
    let mut run = Run { keeper, options, scratch, send };
    for (place, file) in files {
        if books.are_full() {
            run.hand_over(&mut books)?;
        }
        match run.visit(place, &file, &mut books) {
            Ok(()) => run.keeper.note_outranked(&mut books),
            Err(Stop::Failed(error)) if is_being_written(&error) => {}
            Err(Stop::Failed(error)) => books.tally.failures.push(Problem::new(&file.path, &error)),
            Err(Stop::Abandoned) => return Err(Abandoned),
        }
    }
    (run.send)(run.keeper.take_changes(&mut books, options.reading, true))
}

struct Run<'a, Send> {
    keeper: Keeper,
    options: Options,
    scratch: &'a mut Scratch,
    send: Send,
}

impl<Send: FnMut(Changes) -> Result<(), Abandoned>> Run<'_, Send> {
    /// Typed turns are few, and are wanted with their final marks, so they go in one piece.
    fn hand_over(&mut self, books: &mut Books) -> Result<(), Abandoned> {
        match self.options.reading {
            Reading::Everything => {
                (self.send)(self.keeper.take_changes(books, Reading::Everything, false))
            }
            Reading::Typed => Ok(()),
        }
    }

    fn visit(&mut self, place: usize, file: &Transcript, books: &mut Books) -> Result<(), Stop> {
        if self.decide(place, file.stat) == Action::Skip {
            self.keep_up_with(place, file);
            return Ok(());
        }
        let mut stream = Stream::open(file)?;
        let watermark = self.keeper.sources[place].progress.watermark;
        let may_tail = self.decide(place, stream.stat) == Action::Tail;
        match if may_tail { stream.verify(&watermark)? } else { None } {
            Some(position) => self.tail(place, file, stream, position, books),
            None => self.rescan(place, file, stream, books),
        }
    }

    fn decide(&self, place: usize, now: Stat) -> Action {
        let Source { stamp, progress, .. } = &self.keeper.sources[place];
        // Made-up keys count repeats, and those that another source holds cannot be counted later.
        let is_miscounted = progress.is_outranked && progress.has_made_up_ids;
        match progress.watermark.decide(now) {
            _ if self.options.is_full || stamp.is_none() => Action::Rescan,
            Action::Tail if progress.is_provisional || is_miscounted => Action::Rescan,
            action => action,
        }
    }

    /// Follows a file that is unchanged, but may have moved.
    fn keep_up_with(&mut self, place: usize, file: &Transcript) {
        let source = &mut self.keeper.sources[place];
        if source.stamp.replace(file.stamp()) != source.stamp {
            source.facts.slug = file.slug.to_string();
            source.progress.watermark.stat = file.stat;
            self.keeper.unsaved.insert(place);
        }
    }

    fn tail(
        &mut self,
        place: usize,
        file: &Transcript,
        stream: Stream<'_>,
        position: Position,
        books: &mut Books,
    ) -> Result<(), Stop> {
        let source = self.keeper.sources[place].clone();
        let had_session = source.holds_session;
        let has_seen_session = self.read(place, source, file, stream, position, books)?;
        books.tally.tailed += 1;
        books.tally.tails_merged += u64::from(had_session && has_seen_session);
        Ok(())
    }

    fn rescan(
        &mut self,
        place: usize,
        file: &Transcript,
        mut stream: Stream<'_>,
        books: &mut Books,
    ) -> Result<(), Stop> {
        let earlier = self.keeper.sources[place].clone();
        let (facts, progress) = (Facts::default(), Progress::default());
        let blank = Source { holds_session: false, facts, progress, ..earlier.clone() };
        if earlier.facts == Facts::default() {
            self.read(place, blank, file, stream, Position::default(), books)?;
            books.tally.rescanned += 1;
            return Ok(());
        }
        let are_bytes_unchanged = is_only_misread(&earlier.progress, &mut stream)?;
        // A title that a later one replaced is in no row, but may be in the bytes of our files.
        // A document has only its present title, which is compared with the earlier one below.
        let keeps_old_titles = matches!(file.keeping, Keeping::Lines | Keeping::CompressedLines);
        let may_have_scrubbed_a_title = keeps_old_titles
            && earlier.facts.has_title()
            && stream.verify(&earlier.progress.watermark)?.is_none();
        books.turns.start_rereading(earlier.number);
        books.calls.start_rereading(earlier.number);
        if let Err(stop) = self.read(place, blank, file, stream, Position::default(), books) {
            books.turns.abandon_rereading();
            books.calls.abandon_rereading();
            let progress = Progress { watermark: Watermark::default(), ..earlier.progress };
            self.keeper.put(
                place,
                Source { stamp: earlier.stamp.and(Some(UNFINISHED)), progress, ..earlier },
            );
            return Err(stop);
        }
        let losses = books.turns.finish_rereading(are_bytes_unchanged);
        let losses = losses.and(books.calls.finish_rereading(are_bytes_unchanged));
        let facts = &mut self.keeper.sources[place].facts;
        facts.inherit(&earlier.facts, losses);
        self.keeper.erases_text |= may_have_scrubbed_a_title || facts.drops_text_of(&earlier.facts);
        if losses.has_given_up_entries {
            self.keeper.reopen_from(place + 1);
        }
        books.tally.rescanned += 1;
        Ok(())
    }

    /// Reads from `position` to the end. Returns whether that held a record about the session.
    fn read(
        &mut self,
        place: usize,
        mut source: Source,
        file: &Transcript,
        stream: Stream<'_>,
        position: Position,
        books: &mut Books,
    ) -> Result<bool, Stop> {
        let (stat, start, can_be_tailed) = (stream.stat, position.offset(), stream.can_be_tailed());
        let reading = self.options.reading;
        // A rescan is stored in one piece: only its end shows what has left the file.
        let may_pause = !books.turns.is_rereading() && reading == Reading::Everything;
        source.facts.slug = file.slug.to_string();
        source.facts.modified_at = stat.mtime_ns / 1_000_000;
        let parser =
            file.host.parser(file, &source.session_id, reading, source.progress.parser.take());
        let mut fold = Fold::new(source, books, file.host, parser, reading);
        let mut reader = RecordReader::new(stream.lines_from(start)?, position, self.scratch);
        let outcome = loop {
            let damage = match reader.read_some(&mut fold) {
                _ if fold.is_misplaced => {
                    return Err(io::Error::other("the file changed while it was being read").into());
                }
                Ok(Some(damage)) => damage,
                Ok(None) => break Ok(()),
                Err(error) => break Err(error),
            };
            fold.count_damage(damage, &file.path);
            if may_pause && fold.books.are_full() {
                let resumes_at =
                    (can_be_tailed && !fold.parser.is_holding_back()).then_some(&reader.position);
                self.keeper.put(place, paused(&fold, resumes_at, stat));
                let changes = self.keeper.take_changes(fold.books, reading, false);
                fold.source.progress.is_outranked =
                    self.keeper.sources[place].progress.is_outranked;
                (self.send)(changes).map_err(|Abandoned| Stop::Abandoned)?;
            }
        };
        let end = reader.position.offset();
        if let Err(error) = outcome {
            if end > start {
                self.keeper.put(place, paused(&fold, None, stat));
            }
            return Err(error.into());
        }
        fold.finish();
        fold.books.tally.bytes_read += if can_be_tailed { end - start } else { stat.size };
        fold.books.tally.sessions_written += u64::from(fold.has_seen_session);
        let mut source = fold.source;
        source.stamp = Some(stat.stamp(&file.path));
        source.facts.largest_size = source.facts.largest_size.max(stat.size).max(end);
        source.progress.watermark = reader.position.watermark(stat);
        source.progress.parser = fold.parser.save();
        self.keeper.put(place, source);
        Ok(fold.has_seen_session)
    }
}

/// A source in mid-file. Without a position to resume at, the next run reads it from its start.
fn paused(fold: &Fold<'_>, resumes_at: Option<&Position>, stat: Stat) -> Source {
    let mut source = fold.source.clone();
    // The watermark describes a shorter file, so that the next run tails the rest.
    let watermark =
        |position: &Position| position.watermark(Stat { size: position.offset(), ..stat });
    source.progress.watermark = resumes_at.map(watermark).unwrap_or_default();
    source.progress.parser = fold.parser.save();
    source.facts.largest_size = source.facts.largest_size.max(stat.size);
    source.stamp = Some(UNFINISHED);
    source
}

/// Whether a file is read again only because the last reading cannot be trusted.
fn is_only_misread(earlier: &Progress, stream: &mut Stream<'_>) -> io::Result<bool> {
    let watermark = &earlier.watermark;
    let is_in_doubt =
        earlier.is_provisional || (1..READER_VERSION).contains(&watermark.reader_version);
    Ok(is_in_doubt
        && (watermark.stat.is_unchanged(stream.stat) || stream.verify(watermark)?.is_some()))
}
