//! How records are kept: finding transcripts, telling what changed, and reading them as lines.
//!
//! Whatever a transcript looks like on disk, it is read as JSON records, one to a line.

pub mod database;
pub mod discover;
pub mod lines;
pub mod records;
pub mod splice;
mod stream;
pub mod survey;
pub mod watermark;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use database::Tables;
pub use stream::{MAX_DOCUMENT_BYTES, Scratch, Stream, read_whole, too_large};
use watermark::Stat;

use crate::hosts::Host;

/// The ways in which a host keeps a session on disk.
#[derive(Clone, Copy)]
pub enum Keeping {
    /// Lines that are appended, and so can be tailed.
    Lines,
    /// Lines, compressed with zstd.
    CompressedLines,
    /// A document that is read whole. The function is given its path and bytes, and spells it as
    /// lines. It fails with `UnexpectedEof` for a document that is cut short.
    Document(fn(&Path, &[u8]) -> io::Result<Vec<u8>>),
    /// Rows of a database that holds other sessions too.
    Rows(&'static dyn Tables),
    /// It looks like a session, but cannot be read, for this reason.
    Unreadable(&'static str),
}

/// Whose transcript a file is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub session_id: String,
    pub is_subagent: bool,
    /// False until the file's first record is read, where that can name another session.
    pub is_certain: bool,
}

/// A file that holds a session or part of one, as the walk found it.
#[derive(Clone)]
pub struct Transcript {
    pub path: PathBuf,
    /// Which of the roots it was found under.
    pub root: usize,
    pub host: &'static dyn Host,
    /// The name of its project folder; empty where the host has none.
    pub slug: Arc<str>,
    pub owner: Owner,
    pub keeping: Keeping,
    pub stat: Stat,
    /// Whether a symbolic link led to it.
    pub is_linked: bool,
}

impl Transcript {
    pub fn stamp(&self) -> i64 {
        self.stat.stamp(&self.path)
    }

    /// Its file's stat, with those of the other files that are read with it.
    fn stat_with_companions(&self, own: Stat) -> Stat {
        let companions = self.host.companions(&self.path);
        let found = companions.iter().filter_map(|path| std::fs::metadata(path).ok());
        found.fold(own, |stat, metadata| stat.with(Stat::from(&metadata)))
    }
}

/// What a transcript is called wherever it lies, and however it is kept.
pub fn name_of(path: &[u8]) -> &[u8] {
    let file = path.rsplit(|&byte| std::path::is_separator(byte.into())).next().unwrap_or(path);
    let file = file.strip_suffix(b".zst").unwrap_or(file);
    memchr::memrchr(b'.', file).map_or(file, |dot| &file[..dot])
}

/// A path as `os.fsencode` spells it.
pub fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

/// A file beside the transcripts in which a host keeps the names that people gave to sessions.
pub struct TitleFile {
    pub path: PathBuf,
    pub host: &'static dyn Host,
    pub stat: Stat,
}

/// A file or folder that could not be read.
#[derive(Clone, Debug)]
pub struct Problem {
    pub path: PathBuf,
    pub reason: String,
}

impl Problem {
    pub fn new(path: &Path, error: &io::Error) -> Self {
        Self { path: path.to_owned(), reason: error.to_string() }
    }
}

/// Refuses a file that starts with these bytes if they are the mark of UTF-16.
pub fn refuse_utf16(start: &[u8]) -> io::Result<()> {
    match start {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            Err(io::Error::other("the file is saved as UTF-16; save it as UTF-8"))
        }
        _ => Ok(()),
    }
}

/// The error for a file that was caught while its host wrote it. The next run tries it again.
pub fn being_written() -> io::Error {
    io::Error::new(io::ErrorKind::WouldBlock, "it was being written")
}

pub fn is_being_written(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::WouldBlock
}
