//! Sessions that a host keeps as rows of a SQLite database.
//!
//! Each is a transcript of its own, whose path is the database's followed by the session's id.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fs, io, thread};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags};

use super::watermark::Stat;
use super::{Keeping, Owner, Transcript, being_written, path_bytes};
use crate::hosts::Host;

/// Its owner locks readers out only for a moment, while it closes or recovers the database.
const PATIENCE: Duration = Duration::from_millis(300);
/// Two writes that are closer together than this can leave a file with one and the same time.
const CLOCK_TICK: Duration = Duration::from_millis(20);

/// What a host's tables mean. Both methods see one consistent state of the database.
pub trait Tables: Sync {
    /// Every session, with what tells whether it has changed.
    fn sessions(&self, db: &Connection) -> Outcome<Vec<Member>>;

    /// One session's rows, spelled as lines.
    fn as_lines(&self, db: &Connection, id: &str) -> Outcome<Vec<u8>>;
}

pub type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// One of the sessions in a database. A subagent's is one too.
pub struct Member {
    pub id: String,
    pub owner: Owner,
    /// The bytes of its rows, the time of its last change, and a hash of what tells any change.
    pub stat: Stat,
}

/// A database as the walk found it, unopened.
pub struct Database {
    pub path: PathBuf,
    pub root: usize,
    pub host: &'static dyn Host,
    pub tables: &'static dyn Tables,
    /// With its write-ahead log.
    pub stat: Stat,
    pub is_linked: bool,
}

impl Database {
    pub fn stamp(&self) -> i64 {
        self.stat.stamp(&self.path)
    }

    pub fn transcripts(&self) -> io::Result<Vec<Arc<Transcript>>> {
        let written_at = UNIX_EPOCH + Duration::from_nanos(self.stat.mtime_ns.cast_unsigned());
        let age = SystemTime::now().duration_since(written_at).unwrap_or(CLOCK_TICK);
        thread::sleep(CLOCK_TICK.saturating_sub(age));
        let transcript = |Member { id, owner, stat }| {
            if Path::new(&id).file_name().is_none_or(|name| name != id.as_str()) {
                return Err(io::Error::other("a session's id is not a plain name"));
            }
            Ok(Arc::new(Transcript {
                path: self.path.join(id),
                root: self.root,
                host: self.host,
                slug: Arc::default(),
                owner,
                keeping: Keeping::Rows(self.tables),
                stat,
                is_linked: self.is_linked,
            }))
        };
        read(&self.path, |db| self.tables.sessions(db))?.into_iter().map(transcript).collect()
    }
}

/// A database file's stat, with that of its log. Never its `-shm` file's, which reading disturbs.
pub fn stat_with_log(path: &Path, own: Stat) -> Stat {
    let log = fs::metadata(beside(path, "-wal")).ok().filter(|log| log.len() > 0);
    log.map_or(own, |log| own.with(Stat::from(&log)))
}

/// The lines of the session at this path.
pub fn lines_of(path: &Path, tables: &dyn Tables) -> io::Result<Vec<u8>> {
    let id = path.file_name().unwrap_or_default().to_string_lossy();
    read(path.parent().unwrap_or(path), |db| tables.as_lines(db, &id))
}

/// Asks something of a database without holding up its owner, and without leaving a file there.
///
/// Readers of a database with a log block no writer. Without one, SQLite would make a log or take
/// a lock. So the file is then read as if it could not change, and is checked afterwards.
fn read<T>(path: &Path, ask: impl Fn(&Connection) -> Outcome<T>) -> io::Result<T> {
    let ask_with = |parameter: &str| {
        let uri =
            format!("file:{}?{parameter}", percent_encode(path_bytes(path), NON_ALPHANUMERIC));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(uri, flags)?;
        db.busy_timeout(PATIENCE)?;
        db.execute_batch("PRAGMA trusted_schema = OFF; BEGIN")?;
        ask(&db)
    };
    let stat = || fs::metadata(path).map(|metadata| Stat::from(&metadata));
    for _ in 0..2 {
        if beside(path, "-wal").exists() {
            return ask_with("mode=ro").map_err(io::Error::other);
        }
        let (before, answer) = (stat()?, ask_with("immutable=1"));
        if before.is_unchanged(stat()?) {
            return answer.map_err(io::Error::other);
        }
    }
    Err(being_written())
}

/// SQLite keeps these files beside the real one, and not beside a link to it.
fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = OsString::from(fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()));
    name.push(ending);
    name.into()
}
