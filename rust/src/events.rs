//! What a record of a transcript says, in terms that are the same for every host.
//!
//! Text in an event is as the host wrote it. It is redacted when the event is applied.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::json::Value;

pub type Text<'a> = Cow<'a, str>;

/// How much of a transcript a caller wants, so that a parser can skip the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Everything,
    /// Only what a person typed: no replies, calls, pasted blocks or replayed plans.
    Typed,
}

/// All that one record says.
#[derive(Default)]
pub struct Record<'a> {
    /// False for bookkeeping, which alone does not make a session.
    pub is_about_session: bool,
    /// The host marks it as a copy of another session's record.
    pub is_replay: bool,
    /// Milliseconds since the epoch.
    pub at: Option<i64>,
    /// Its number from 0, where the host gives one. Otherwise records are counted.
    pub ordinal: Option<u64>,
    pub events: Vec<Event<'a>>,
}

pub enum Event<'a> {
    /// The transcript is this session's, which its path does not say in full.
    Session(Text<'a>),
    /// The whole transcript is a subagent's, of this session.
    SubagentOf(Text<'a>),
    /// The session is a fork of this one.
    Parent(Text<'a>),
    /// The session in which the dialogue that follows was first held.
    Lineage(Text<'a>),
    /// The transcript is one of several that a session was written to in turn.
    Segment(Segment),
    Directory(Text<'a>),
    /// The session now belongs to this directory.
    Moved(Text<'a>),
    Branch(Text<'a>),
    AiTitle(Text<'a>),
    CustomTitle(Text<'a>),
    /// A title for whichever session holds the turn.
    Summary {
        turn_id: Text<'a>,
        title: Text<'a>,
    },
    Turn(Speech<'a>),
    /// The record with this id holds no turn, though it once may have.
    Silence {
        id: Text<'a>,
    },
    /// A tool is called. Said again about an open call, it adds to what is known of it.
    Call(ToolCall<'a>),
    CallEnded {
        id: Text<'a>,
        outcome: Outcome,
        output: Output<'a>,
    },
    PullRequest(Text<'a>),
    /// A person takes the floor. If an earlier prompt followed the same record, that was a rewind.
    Exchange {
        id: Option<Text<'a>>,
        follows: Option<Text<'a>>,
        is_prompt: bool,
    },
    /// The record is a node of a tree, in which only the way to the last one stands.
    Node {
        id: Text<'a>,
        parent: Option<Text<'a>>,
    },
    /// The last so many exchanges are withdrawn.
    RolledBack(u64),
    UnknownType(Text<'a>),
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub enum Role {
    /// A person's own words.
    User,
    Assistant,
    Subagent,
}

impl Role {
    /// A role is stored as its place here.
    pub const ALL: [Self; 3] = [Self::User, Self::Assistant, Self::Subagent];
}

pub struct Speech<'a> {
    /// `None` where the host gives no id that can be relied on.
    pub id: Option<Text<'a>>,
    /// The id of the turn that this one is a copy of.
    pub original_id: Option<Text<'a>>,
    pub role: Role,
    /// Its time, where that is not its record's.
    pub at: Option<i64>,
    pub text: String,
}

impl Speech<'_> {
    pub fn without_id(role: Role, text: String) -> Self {
        Self { id: None, original_id: None, role, at: None, text }
    }
}

pub struct ToolCall<'a> {
    /// `None` where the host records no outcomes.
    pub id: Option<Text<'a>>,
    pub tool: Text<'a>,
    /// What relative paths start from, where that is not the session's directory.
    pub directory: Option<Text<'a>>,
    pub deeds: Vec<Deed<'a>>,
}

/// One thing that a call sets out to do.
pub enum Deed<'a> {
    Run(Text<'a>),
    Read(Text<'a>),
    Write(Text<'a>),
}

#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    #[default]
    Unknown,
    Succeeded,
    Failed,
}

impl Outcome {
    /// An outcome is stored as its place here.
    pub const ALL: [Self; 3] = [Self::Unknown, Self::Succeeded, Self::Failed];

    pub fn of(has_succeeded: bool) -> Self {
        if has_succeeded { Self::Succeeded } else { Self::Failed }
    }
}

/// What a tool printed. Most output is never looked at, so it stays undecoded where it can.
pub enum Output<'a> {
    Nothing,
    /// A JSON string, or a list of text blocks.
    Content(Value<'a>),
    Text(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    /// A later segment has a greater id.
    pub id: String,
    /// Where it takes up the session. What was recorded after that point is withdrawn.
    pub continues: Option<Junction>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Junction {
    /// Empty where the session starts over.
    pub segment_id: String,
    /// The first record of that segment that is left behind, by ordinal and by byte.
    pub ordinal: u64,
    pub offset: u64,
}
