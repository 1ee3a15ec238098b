//! The rows of the archive. All their text is redacted, and times are milliseconds since the epoch.
//!
//! Sources, turns and calls are numbered from 1 within their session.

use std::hash::{BuildHasher, Hash};

use serde::{Deserialize, Serialize};

use super::facts::{Facts, Progress};
use super::ledger::{Entry, Fingerprint};
use crate::events::{Outcome, Role};
use crate::hash::hash_text;

/// A file in which a session can be read, or once could.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Source {
    pub number: u32,
    pub session_id: String,
    pub path: Vec<u8>,
    pub host: String,
    pub is_subagent: bool,
    /// `None` once the file is gone, and [`UNFINISHED`] while more of it is to be read.
    pub stamp: Option<i64>,
    /// False where the file is empty now, or has only bookkeeping.
    pub holds_session: bool,
    pub facts: Facts,
    pub progress: Progress,
}

/// A stamp that no file has.
pub const UNFINISHED: i64 = 0;

/// What its sources and turns add up to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Session {
    pub session_id: String,
    pub host: String,
    pub slug: String,
    pub cwd: Option<String>,
    pub git_branch: Option<String>,
    pub directories: Vec<String>,
    pub branches: Vec<String>,
    pub parent_id: Option<String>,
    pub started_at: Option<i64>,
    pub ended_at: Option<i64>,
    pub ai_title: Option<String>,
    /// From a title file.
    pub given_title: Option<String>,
    /// The best title that the session has of its own.
    pub title: Option<String>,
    pub prompt_count: u32,
    pub withdrawn_count: u32,
    /// The first prompt, or 0.
    pub opening_turn: u32,
    /// The highest number among its turns, or 0.
    pub last_turn: u32,
    /// The most bytes that its own transcript ever had.
    pub largest_size: u64,
}

/// Where a turn or call stands in its session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    pub source: u32,
    /// Its record's number in that source, from 1. One that has left follows the entry that it
    /// followed there, and so has that one's position, or 0.
    pub position: u64,
    pub has_left: bool,
    pub is_withdrawn: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row<T> {
    pub number: u32,
    pub placement: Placement,
    pub content: T,
}

#[derive(Clone, Debug, Hash, PartialEq, Eq)]
pub struct Turn {
    pub key: TurnId,
    /// False where the key is made from the text, because the host gave none.
    pub has_id: bool,
    /// What its copies in other sessions know it by, if not by its key. Otherwise empty.
    pub origin: TurnId,
    pub is_replay: bool,
    pub role: Role,
    pub at: Option<i64>,
    pub text: String,
}

#[derive(Clone, Debug, Default, Hash, PartialEq, Eq)]
pub struct TurnId(pub String);

/// One thing that a tool call did. A call that did several has a row for each.
#[derive(Clone, Debug, Hash, PartialEq, Eq)]
pub struct Call {
    /// Its low 24 bits come from the host's id alone, which a fork's replay keeps.
    pub key: i64,
    pub has_id: bool,
    pub is_replay: bool,
    /// The turn before it, or 0.
    pub turn: u32,
    pub at: Option<i64>,
    pub tool: String,
    pub action: Action,
    pub outcome: Outcome,
    /// A path, the start of a command, a commit's subject or a pull request's address.
    pub target: String,
    /// A command's error lines, or a commit's hash.
    pub detail: String,
    /// A hash to look a file's calls up by; 0 where the target is no file.
    pub path_key: i64,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Other,
    Read,
    Write,
    Run,
    Commit,
    PullRequest,
}

impl Action {
    /// An action is stored as its place here.
    pub const ALL: [Self; 6] =
        [Self::Other, Self::Read, Self::Write, Self::Run, Self::Commit, Self::PullRequest];
}

/// A hash of the file's name, which finds it from any worktree or by that name. It is never 0.
pub fn path_key(path: &str) -> i64 {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    i64::from(crate::hash::short_hash(name).cast_signed() | 1)
}

/// A title that one session's file gives to whichever session holds a turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    pub source: u32,
    pub turn_key: TurnId,
    pub title: String,
}

/// For comparing within one run: it is never stored.
fn digest(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

impl Entry for Turn {
    fn fingerprint(&self) -> Fingerprint {
        let Self { key, has_id, origin, is_replay, role, at, text } = self;
        // The search index has a turn's words under its role, so another role is other text.
        let said = digest((role, hash_text(text)));
        Fingerprint {
            key: hash_text(&key.0),
            whole: digest((said, has_id, origin, is_replay, at)),
            likeness: digest((said, at)),
            setting: digest((role, at)),
            texts: [Some(said), None],
            opening: Fingerprint::opening_of(text, *has_id),
            is_pending: false,
            is_prompt: *role == Role::User,
        }
    }

    fn bytes(&self) -> usize {
        self.text.len() + 128
    }
}

impl Entry for Call {
    fn fingerprint(&self) -> Fingerprint {
        let Self {
            key,
            has_id,
            is_replay,
            turn,
            at,
            tool,
            action,
            outcome,
            target,
            detail,
            path_key: _,
        } = self;
        let texts = [target, detail].map(|text| (!text.is_empty()).then(|| hash_text(text)));
        Fingerprint {
            key: key.cast_unsigned(),
            whole: digest((has_id, is_replay, turn, at, tool, action, outcome, texts)),
            likeness: Self::likeness(*action, target),
            setting: digest((action, at)),
            texts,
            opening: Fingerprint::opening_of(target, *has_id),
            is_pending: *outcome == Outcome::Unknown,
            is_prompt: false,
        }
    }

    fn bytes(&self) -> usize {
        self.target.len() + self.detail.len() + 192
    }
}

impl Call {
    pub(super) fn likeness(action: Action, target: &str) -> u64 {
        hash_text(target) ^ action as u64
    }
}
