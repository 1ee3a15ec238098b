//! Sessions that a host keeps as rows of a SQLite database.
//!
//! Each is a transcript of its own, whose path is the database's followed by the session's id.

use std::error::Error;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::watermark::Stat;
use super::{Keeping, Owner, Transcript, being_written, path_bytes};
use crate::hosts::Host;

/// Its owner locks readers out only for a moment, while it closes or recovers the database.
const PATIENCE: Duration = Duration::from_millis(300);
/// Two writes that are closer together than this can leave a file with one and the same time.
const CLOCK_TICK: Duration = Duration::from_millis(20);
const LONG_LOG_BYTES: u64 = 1 << 20;

/// A way to open a database.
#[derive(Clone, Copy)]
struct Access {
    parameter: &'static str,
    locking_mode: &'static str,
}

const SHARED: Access = Access { parameter: "mode=ro", locking_mode: "NORMAL" };
const UNLOCKED: Access = Access { parameter: "immutable=1", locking_mode: "NORMAL" };
/// SQLite keeps a log's index in memory if it has the only lock, and these locks do nothing.
const UNLOCKED_WITH_LOG: Access = Access {
    parameter: if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" },
    locking_mode: "EXCLUSIVE",
};

/// What a host's tables mean. Both methods see one consistent state of the database.
pub trait Tables: Sync {
    /// Every session, with what tells whether it has changed.
    fn sessions(&self, db: &Connection) -> Outcome<Vec<Member>>;

    /// One session's rows, spelled as lines.
    fn as_lines(&self, db: &Connection, id: &str) -> Outcome<Vec<u8>>;
}

pub type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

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
        thread::sleep(CLOCK_TICK.saturating_sub(self.stat.age().unwrap_or(CLOCK_TICK)));
        let members = read(&self.path, |db| self.tables.sessions(db))?;
        Ok(members.into_iter().map(|member| Arc::new(self.transcript(member))).collect())
    }

    /// An idle connection, where the log is long. SQLite reads all of a log whenever it is the
    /// first to open the database, which would otherwise be once for each session.
    pub fn hold_open(&self) -> Option<Connection> {
        let is_long = fs::metadata(beside(&self.path, "-wal")).ok()?.len() > LONG_LOG_BYTES;
        (is_long && beside(&self.path, "-shm").exists()).then_some(())?;
        let db = open(&self.path, SHARED).ok()?;
        db.execute_batch("SELECT 1 FROM sqlite_schema WHERE rootpage < 0; COMMIT").ok().map(|()| db)
    }

    fn transcript(&self, Member { id, owner, stat }: Member) -> Transcript {
        let is_name = Path::new(&id).file_name().is_some_and(|name| name == id.as_str());
        let (name, keeping) = if is_name && !id.contains(char::is_control) {
            (id, Keeping::Rows(self.tables))
        } else {
            let spelled = format!("'{}'", percent_encode(id.as_bytes(), NON_ALPHANUMERIC));
            (spelled, Keeping::Unreadable("the session's id is not a plain name"))
        };
        let Self { root, host, is_linked, .. } = *self;
        let (path, slug) = (self.path.join(name), Arc::default());
        Transcript { path, root, host, slug, owner, keeping, stat, is_linked }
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

/// Whether the owner kept us out, so that another try may succeed though no file has changed.
pub fn is_locked(error: &io::Error) -> bool {
    error.kind() == ErrorKind::ResourceBusy
}

/// Asks something of a database without holding up its owner, and without leaving a file there.
///
/// Readers of a database with a log and its `-shm` index block no writer. Without those, SQLite
/// would make them or take a lock. So it is then read unlocked, and is checked afterwards.
fn read<T>(path: &Path, ask: impl Fn(&Connection) -> Outcome<T>) -> io::Result<T> {
    let ask_by = |access| ask(&open(path, access)?);
    let stat = || fs::metadata(path).map(|metadata| stat_with_log(path, Stat::from(&metadata)));
    for _ in 0..2 {
        let before = stat()?;
        let answer = match ["-wal", "-shm"].map(|ending| beside(path, ending).exists()) {
            [true, true] => return ask_by(SHARED).map_err(as_io_error),
            [true, false] => ask_by(UNLOCKED_WITH_LOG),
            [false, _] if is_half_committed(path) => return Err(locked()),
            [false, _] => ask_by(UNLOCKED),
        };
        if before.is_unchanged(stat()?) {
            return answer.map_err(as_io_error);
        }
    }
    Err(being_written())
}

fn open(path: &Path, access: Access) -> rusqlite::Result<Connection> {
    let name = percent_encode(path_bytes(path), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let db = Connection::open_with_flags(format!("file:{name}?{}", access.parameter), flags)?;
    db.busy_timeout(PATIENCE)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    db.pragma_update(None, "locking_mode", access.locking_mode)?;
    db.execute_batch("BEGIN")?;
    Ok(db)
}

/// A rollback journal gets its first byte just before the database itself is written to.
fn is_half_committed(path: &Path) -> bool {
    let (journal, mut first) = (beside(path, "-journal"), [0]);
    let mut read_first = || File::open(&journal)?.read_exact(&mut first);
    journal.is_file() && read_first().is_ok() && first != [0]
}

fn locked() -> io::Error {
    io::Error::new(ErrorKind::ResourceBusy, "the database is locked")
}

fn as_io_error(error: Box<dyn Error + Send + Sync>) -> io::Error {
    match error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
        Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed) => locked(),
        _ => error.downcast().map_or_else(io::Error::other, |own| *own),
    }
}

/// SQLite keeps these files beside the real one, and not beside a link to it.
fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = OsString::from(fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()));
    name.push(ending);
    name.into()
}
