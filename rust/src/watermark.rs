//! How far a file has been read, and whether to skip, tail or rescan it.

use std::fs::Metadata;
use std::io::{self, Read, Seek, SeekFrom};
use std::time::UNIX_EPOCH;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::lines::name_shrinkage;

/// Raise this when a release extracts or redacts more: every transcript is then read again.
pub const READER_VERSION: u32 = 1;
/// Bytes fingerprinted at the head of a file, and again before its offset.
const EDGE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    pub size: u64,
    pub mtime_ns: i64,
    /// 0 where the platform does not tell.
    pub inode: i64,
}

impl From<&Metadata> for Stat {
    fn from(metadata: &Metadata) -> Self {
        let age = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata).cast_signed();
        #[cfg(not(unix))]
        let inode = 0;
        let mtime_ns = age.map_or(0, |age| age.as_nanos().try_into().unwrap_or(i64::MAX));
        Self { size: metadata.len(), mtime_ns, inode }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watermark {
    pub stat: Stat,
    /// Always at the end of a record or line.
    pub offset: u64,
    pub fingerprint: i64,
    pub reader_version: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Skip,
    /// Holds only if the fingerprint matches too.
    Tail,
    Rescan,
}

impl Watermark {
    pub fn decide(&self, now: Stat) -> Action {
        let then = self.stat;
        if self.reader_version != READER_VERSION {
            Action::Rescan
        } else if now.size == then.size && now.mtime_ns == then.mtime_ns {
            Action::Skip
        } else if now.size > then.size && now.mtime_ns >= then.mtime_ns && now.inode == then.inode {
            Action::Tail
        } else {
            Action::Rescan
        }
    }
}

/// An offset with the bytes that its fingerprint covers.
///
/// They are kept as they pass: reading them back later could vouch for a rewrite in between.
#[derive(Clone, Default)]
pub struct Position {
    offset: u64,
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl Position {
    /// Reads the edges of the first `offset` bytes, and leaves `file` there.
    pub fn recover(file: &mut (impl Read + Seek), offset: u64) -> io::Result<Self> {
        let length = usize::try_from(offset).map_or(EDGE, |offset| offset.min(EDGE));
        let (mut head, mut tail) = (vec![0; length], vec![0; length]);
        file.read_exact(&mut head).map_err(name_shrinkage)?;
        file.seek(SeekFrom::Start(offset - length as u64))?;
        file.read_exact(&mut tail).map_err(name_shrinkage)?;
        Ok(Self { offset, head, tail })
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn advance(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        self.head.extend_from_slice(&bytes[..bytes.len().min(EDGE - self.head.len())]);
        let last = &bytes[bytes.len().saturating_sub(EDGE)..];
        self.tail.drain(..(self.tail.len() + last.len()).saturating_sub(EDGE));
        self.tail.extend_from_slice(last);
    }

    pub fn fingerprint(&self) -> i64 {
        xxh3_64_with_seed(&self.tail, xxh3_64(&self.head)).cast_signed()
    }

    pub fn watermark(&self, stat: Stat) -> Watermark {
        let (offset, fingerprint) = (self.offset, self.fingerprint());
        Watermark { stat, offset, fingerprint, reader_version: READER_VERSION }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const THEN: Stat = Stat { size: 10, mtime_ns: 100, inode: 7 };

    #[test]
    fn only_a_grown_file_that_is_no_older_and_the_same_file_is_tailed() {
        for (size, mtime_ns, inode, action) in [
            (10, 100, 7, Action::Skip),
            (10, 101, 7, Action::Rescan),
            (11, 100, 7, Action::Tail),
            (11, 101, 7, Action::Tail),
            (11, 99, 7, Action::Rescan),
            (11, 101, 8, Action::Rescan),
            (9, 100, 7, Action::Rescan),
        ] {
            let now = Stat { size, mtime_ns, inode };
            assert_eq!(Position::default().watermark(THEN).decide(now), action, "{now:?}");
        }
    }

    #[test]
    fn another_reader_version_rescans_an_unchanged_file() {
        let older = Watermark { reader_version: 0, ..Position::default().watermark(THEN) };
        assert_eq!(older.decide(THEN), Action::Rescan);
    }

    #[test]
    fn a_fingerprint_does_not_depend_on_how_the_bytes_arrived() {
        let bytes: Vec<u8> = (0..=250).cycle().take(3 * EDGE).collect();
        for step in [1, 100, EDGE, EDGE + 1] {
            let mut position = Position::default();
            for piece in bytes.chunks(step) {
                position.advance(piece);
                let read = Position::recover(&mut io::Cursor::new(&bytes), position.offset());
                assert_eq!(read.unwrap().fingerprint(), position.fingerprint());
            }
        }
    }
}
