//! How far a file has been read, and whether to skip, tail or rescan it.

use std::fs::Metadata;
use std::hash::Hasher;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::lines::LIMITS;
use super::path_bytes;
use crate::hash::hash_parts;

/// Raise this when a release extracts or redacts more: every transcript is then read again.
pub const READER_VERSION: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stat {
    pub size: u64,
    pub mtime_ns: i64,
    /// 0 where the platform does not tell.
    pub inode: i64,
    /// A hash of whatever else can change it: other files, or rows.
    #[serde(skip_serializing_if = "is_zero")]
    pub others: u64,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(number: &u64) -> bool {
    *number == 0
}

impl From<&Metadata> for Stat {
    fn from(metadata: &Metadata) -> Self {
        let age = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata).cast_signed();
        #[cfg(not(unix))]
        let inode = 0;
        let mtime_ns = age.map_or(0, |age| age.as_nanos().try_into().unwrap_or(i64::MAX));
        Self { size: metadata.len(), mtime_ns, inode, others: 0 }
    }
}

impl Stat {
    /// That of a file which is read together with another. The order of those does not matter.
    #[must_use]
    pub fn with(self, other: Self) -> Self {
        // The later time is kept, so the hash must have the file's own.
        let own_time = if self.others == 0 { self.mtime_ns.cast_unsigned() } else { self.others };
        let hash = hash_parts([&other.size.to_le_bytes(), &other.mtime_ns.to_le_bytes()]);
        let mtime_ns = self.mtime_ns.max(other.mtime_ns);
        Self { mtime_ns, others: own_time.wrapping_add(hash), ..self }
    }

    /// One number that stands for a file as it is now, and for this reader. It is never 0.
    ///
    /// A run that finds every stamp in the archive has nothing to do.
    pub fn stamp(self, path: &Path) -> i64 {
        let numbers =
            [self.size, self.mtime_ns.cast_unsigned(), self.others, READER_VERSION.into()];
        let numbers = numbers.map(u64::to_le_bytes);
        (hash_parts([path_bytes(path), numbers.as_flattened()]) | 1).cast_signed()
    }

    /// `None` where its time is in the future.
    pub fn age(self) -> Option<Duration> {
        let written_at = UNIX_EPOCH + Duration::from_nanos(self.mtime_ns.cast_unsigned());
        SystemTime::now().duration_since(written_at).ok()
    }

    pub fn is_unchanged(self, now: Self) -> bool {
        now.size == self.size && now.mtime_ns == self.mtime_ns && now.others == self.others
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watermark {
    pub stat: Stat,
    /// Always at the end of a record or line.
    pub offset: u64,
    /// A hash of every byte before the offset.
    pub fingerprint: u64,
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
        } else if then.is_unchanged(now) {
            Action::Skip
        } else if now.size > then.size && now.mtime_ns >= then.mtime_ns && now.inode == then.inode {
            Action::Tail
        } else {
            Action::Rescan
        }
    }
}

/// An offset with a running hash of the bytes before it.
///
/// They are hashed as they pass: reading them back later could vouch for a rewrite in between.
#[derive(Clone, Default)]
pub struct Position {
    offset: u64,
    hash: XxHash3_64,
}

impl Position {
    /// The position at the end of `bytes`.
    pub fn after(bytes: impl Read) -> io::Result<Self> {
        let (mut position, mut reader) =
            (Self::default(), BufReader::with_capacity(LIMITS.read, bytes));
        loop {
            let read = reader.fill_buf()?;
            if read.is_empty() {
                return Ok(position);
            }
            position.advance(read);
            let count = read.len();
            reader.consume(count);
        }
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn advance(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        self.hash.write(bytes);
    }

    pub fn fingerprint(&self) -> u64 {
        self.hash.finish()
    }

    pub fn watermark(&self, stat: Stat) -> Watermark {
        let (offset, fingerprint) = (self.offset, self.fingerprint());
        Watermark { stat, offset, fingerprint, reader_version: READER_VERSION }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const THEN: Stat = Stat { size: 10, mtime_ns: 100, inode: 7, others: 0 };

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
            let now = Stat { size, mtime_ns, inode, others: 0 };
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
        let bytes: Vec<u8> = (0..=250).cycle().take(20_000).collect();
        for step in [1, 100, 4096, 4097] {
            let mut position = Position::default();
            bytes.chunks(step).for_each(|piece| position.advance(piece));
            assert_eq!(position.fingerprint(), Position::after(&*bytes).unwrap().fingerprint());
        }
    }
}
