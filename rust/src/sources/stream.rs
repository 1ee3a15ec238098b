//! Opens a transcript as a stream of lines, however it is kept.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Seek};
use std::path::Path;
use std::time::Duration;

use super::watermark::{Position, Stat, Watermark};
use super::{Keeping, Transcript, being_written, database};
use crate::json::Structure;

/// The most that a session may have if it is read whole, from a document or a database.
pub const MAX_DOCUMENT_BYTES: u64 = 256 << 20;
const MAX_SMALL_FILE_BYTES: u64 = 64 << 20;
/// A document that is cut short, and was last written longer ago than this, will stay so.
const WRITING_TIME: Duration = Duration::from_mins(10);

/// A worker's reusable memory.
#[derive(Default)]
pub struct Scratch {
    pub buffer: Vec<u8>,
    pub structure: Structure,
}

/// An open transcript.
pub struct Stream<'a> {
    transcript: &'a Transcript,
    /// `None` for rows of a database.
    file: Option<File>,
    /// As of opening. No more than this size is read, so a file cannot outrun its watermark.
    pub stat: Stat,
}

impl<'a> Stream<'a> {
    pub fn open(transcript: &'a Transcript) -> io::Result<Self> {
        let (file, stat) = match transcript.keeping {
            Keeping::Unreadable(reason) => return Err(io::Error::other(reason)),
            Keeping::Rows(_) => (None, transcript.stat),
            Keeping::Lines | Keeping::CompressedLines | Keeping::Document(_) => {
                let file = File::open(&transcript.path)?;
                let own = Stat::from(&file.metadata()?);
                (Some(file), transcript.stat_with_companions(own))
            }
        };
        let is_read_whole = matches!(transcript.keeping, Keeping::Document(_) | Keeping::Rows(_));
        if is_read_whole && stat.size > MAX_DOCUMENT_BYTES {
            return Err(too_large(MAX_DOCUMENT_BYTES));
        }
        Ok(Self { transcript, file, stat })
    }

    pub fn can_be_tailed(&self) -> bool {
        matches!(self.transcript.keeping, Keeping::Lines)
    }

    /// The watermark's position, if every byte before it is as it was.
    pub fn verify(&mut self, watermark: &Watermark) -> io::Result<Option<Position>> {
        let may_match = self.can_be_tailed() && self.stat.size >= watermark.offset;
        let Some(file) = self.file.as_mut().filter(|_| may_match) else { return Ok(None) };
        file.rewind()?;
        let position = Position::after(Exactly(file.take(watermark.offset)))?;
        Ok(Some(position).filter(|position| position.fingerprint() == watermark.fingerprint))
    }

    /// The lines from `offset` on, which is 0 unless the transcript can be tailed.
    pub fn lines_from(self, offset: u64) -> io::Result<Box<dyn Read>> {
        let Self { transcript: Transcript { path, keeping, .. }, file, stat } = self;
        let bytes = || {
            let mut file = file.ok_or(ErrorKind::NotFound)?;
            file.seek(io::SeekFrom::Start(offset))?;
            io::Result::Ok(Exactly(file.take(stat.size - offset)))
        };
        Ok(match *keeping {
            Keeping::Lines | Keeping::Unreadable(_) => Box::new(bytes()?),
            Keeping::CompressedLines => Box::new(zstd::Decoder::new(bytes()?)?),
            Keeping::Rows(tables) => Box::new(Cursor::new(database::lines_of(path, tables)?)),
            Keeping::Document(as_lines) => {
                let mut document = Vec::with_capacity(stat.size.try_into().unwrap_or(0));
                let lines =
                    bytes()?.read_to_end(&mut document).and_then(|_| as_lines(path, &document));
                Box::new(Cursor::new(lines.map_err(|error| unless_being_written(error, stat))?))
            }
        })
    }
}

fn unless_being_written(error: io::Error, stat: Stat) -> io::Error {
    let is_recent = stat.age().is_none_or(|age| age < WRITING_TIME);
    if error.kind() == ErrorKind::UnexpectedEof && is_recent { being_written() } else { error }
}

/// A small file's bytes.
pub fn read_whole(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a FIFO would wait for a writer.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    read_bounded(File::open(path)?)
}

fn read_bounded(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(MAX_SMALL_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_SMALL_FILE_BYTES
    {
        return Err(too_large(MAX_SMALL_FILE_BYTES));
    }
    Ok(bytes)
}

/// The error for something that is read whole, and has more bytes than this.
pub fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!("a file of this kind is read whole, and may have {} MiB", limit >> 20))
}

/// Fails where the source ends before its limit.
struct Exactly<R>(io::Take<R>);

impl<R: Read> Read for Exactly<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => Err(io::Error::new(
                ErrorKind::UnexpectedEof,
                "the file shrank while it was being read",
            )),
            count => Ok(count),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_appended_after_the_stat_are_left() {
        assert_eq!(read_bounded(Exactly(b"a\nb\n".take(3))).unwrap(), b"a\nb");
    }

    #[test]
    fn a_file_that_shrinks_is_an_error() {
        assert!(read_bounded(Exactly(b"a\n".take(9))).unwrap_err().to_string().contains("shrank"));
    }
}
