//! Reads the records of a stream a little at a time, and keeps count of how far it has come.

use std::io::{self, Read};

use super::lines::{LIMITS, LineReader, Piece};
use super::splice::{Records, read_leading, read_line};
use super::watermark::Position;
use super::{Scratch, refuse_utf16};
use crate::json::Structure;

/// Lines that could not be read, or not all of them.
#[derive(Clone, Copy, Default)]
pub struct Damage {
    pub damaged_lines: u64,
    pub oversized_lines: u64,
}

pub struct RecordReader<'a, R> {
    lines: LineReader<'a, R>,
    structure: &'a mut Structure,
    /// The end of the last whole record or line.
    pub position: Position,
    /// The position inside an oversized line, which counts only once the line has ended.
    oversized: Option<Position>,
}

impl<'a, R: Read> RecordReader<'a, R> {
    /// `lines` starts at `position`.
    pub fn new(lines: R, position: Position, scratch: &'a mut Scratch) -> Self {
        let lines = LineReader::new(lines, &mut scratch.buffer, LIMITS);
        Self { lines, structure: &mut scratch.structure, position, oversized: None }
    }

    /// Hands on one buffer's worth of records. `None` at the end of the stream.
    pub fn read_some(&mut self, records: &mut impl Records) -> io::Result<Option<Damage>> {
        let mut damage = Damage::default();
        match self.lines.next_piece()? {
            None => return Ok(None),
            Some(Piece::Lines(lines)) => {
                if self.position.offset() == 0 {
                    refuse_utf16(lines)?;
                }
                let mut start = 0;
                for newline in memchr::memchr_iter(b'\n', lines) {
                    damage.damaged_lines +=
                        read_line(&lines[start..newline], self.structure, records);
                    start = newline + 1;
                }
                self.position.advance(lines);
            }
            Some(Piece::Unterminated(rest)) => {
                let (read, damaged) = read_leading(rest, self.structure, records);
                damage.damaged_lines = damaged;
                self.position.advance(&rest[..read]);
            }
            Some(Piece::Oversized(bytes)) => {
                self.oversized.get_or_insert_with(|| self.position.clone()).advance(bytes);
                if let Some(after) = self.oversized.take_if(|_| bytes.ends_with(b"\n")) {
                    self.position = after;
                    damage.oversized_lines = 1;
                }
            }
        }
        Ok(Some(damage))
    }
}
