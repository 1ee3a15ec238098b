//! The typed records: what one line says, and what a run of lines adds up to.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A person's own words.
    User,
    Assistant,
    Subagent,
}

impl Role {
    /// A role crosses to Python as its place here, and `memhtml.kinds.ROLES` names it.
    pub const ALL: [Self; 3] = [Self::User, Self::Assistant, Self::Subagent];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Wrote,
}

/// How much of a transcript is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Everything,
    /// Only what a person typed: no replies, pasted blocks or replayed plans.
    Typed,
    /// Only as far as the working directory.
    Opening,
}

/// What a host's parser makes of one JSON object.
#[derive(Default)]
pub struct Record<'a> {
    /// False for bookkeeping, which alone does not make a session.
    pub is_about_session: bool,
    pub unknown_type: Option<Cow<'a, str>>,
    /// The session that the record claims, which a fork or subagent may not share with its file.
    pub session_id: Value<'a>,
    /// Makes the whole file a subagent's, of the session in `session_id`.
    pub opens_subagent: bool,
    /// Marked as a copy of another session's record.
    pub is_replay: bool,
    pub uuid: Value<'a>,
    /// Milliseconds since the epoch.
    pub at: Option<i64>,
    pub cwd: Value<'a>,
    pub git_branch: Value<'a>,
    pub ai_title: Value<'a>,
    pub custom_title: Value<'a>,
    /// A title for whichever session holds a turn: that turn's uuid, then the title.
    pub summary: Option<(Value<'a>, Value<'a>)>,
    pub speech: Option<(Role, String)>,
    /// Tool calls on files: the call's id, the path and what is done to it.
    pub calls: Vec<(Value<'a>, Value<'a>, Access)>,
    /// Ids of the calls that ended, and whether each succeeded.
    pub results: Vec<(Value<'a>, bool)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Turn {
    pub uuid: String,
    pub role: Role,
    pub at: Option<i64>,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// A hash of the host's id for it, which a fork's replay keeps.
    pub key: i64,
    pub path: String,
    pub access: Access,
    pub at: Option<i64>,
    pub is_replay: bool,
}

/// Everything about a file up to its watermark that a tail needs in order to continue.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// `None` until a record about a session is seen.
    pub session_id: Option<String>,
    pub is_subagent: bool,
    /// The session answers our own consolidation prompt; its dialogue is not kept.
    pub is_consolidator: bool,
    pub cwd: Option<String>,
    pub git_branch: Option<String>,
    pub started_at: Option<i64>,
    pub ended_at: Option<i64>,
    pub ai_title: Option<String>,
    pub custom_title: Option<String>,
    pub turn_count: u64,
    pub dialogue_bytes: u64,
    /// Calls whose results have not arrived.
    pub open_calls: Vec<Call>,
}

/// What a stretch of a file adds.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Findings {
    pub turns: Vec<Turn>,
    /// The calls that succeeded on each path, as words of the form `key:time:is_replay`.
    pub touches: BTreeMap<(String, Access), String>,
    /// Titles by the uuid of the turn that they are about.
    pub summaries: Vec<(String, String)>,
    pub records: u64,
    pub session_records: u64,
    pub damaged_lines: u64,
    pub oversized_lines: u64,
    pub unknown_types: BTreeMap<String, u64>,
}
