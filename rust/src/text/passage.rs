//! The texts of a session that a search looks at. Indexing and ranking both take them from here.

use std::borrow::Cow;

use foldhash::HashSet;

use crate::events::Role;
use crate::hash::hash_text;
use crate::session::rows::Action;

/// What kind of text a passage is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Title,
    FirstPrompt,
    Prompt,
    Reply,
    SubagentReply,
    Command,
    Error,
    File,
    Commit,
    PullRequest,
    /// A branch, or the project's name.
    Place,
}

impl Kind {
    pub fn of_turn(role: Role, is_first_prompt: bool) -> Self {
        match role {
            Role::User if is_first_prompt => Self::FirstPrompt,
            Role::User => Self::Prompt,
            Role::Assistant => Self::Reply,
            Role::Subagent => Self::SubagentReply,
        }
    }

    /// Whether it names something that the session made, or where it did so.
    pub fn is_name(self) -> bool {
        matches!(self, Self::File | Self::Commit | Self::PullRequest | Self::Place)
    }

    /// Whether it is something that was done, and not something that was said.
    pub fn is_work(self) -> bool {
        self.is_name() || matches!(self, Self::Command | Self::Error)
    }
}

/// Gives the passages of some calls, each once: an agent runs the same tests again and again.
#[derive(Default)]
pub struct Work {
    seen: HashSet<u64>,
}

impl Work {
    pub fn each_new_passage(
        &mut self,
        action: Action,
        [target, detail]: [&str; 2],
        mut visit: impl FnMut(Kind, &str),
    ) {
        let (kind, text): (_, Cow<'_, str>) = match action {
            Action::Run if !is_our_own_search(target) => (Kind::Command, target.into()),
            Action::Write => (Kind::File, target.into()),
            Action::Commit => (Kind::Commit, format!("{detail} {target}").into()),
            Action::PullRequest => (Kind::PullRequest, with_its_names(target).into()),
            _ => return,
        };
        let errors = detail.lines().filter(|_| kind == Kind::Command);
        for (kind, text) in
            [(kind, text.trim())].into_iter().chain(errors.map(|line| (Kind::Error, line)))
        {
            if self.seen.insert(hash_text(text) ^ kind as u64) {
                visit(kind, text);
            }
        }
    }
}

/// A session that only looked for some words must not become the best hit for them.
fn is_our_own_search(command: &str) -> bool {
    command.contains("memhtml trace search") || command.contains("memhtml trace grep")
}

/// People ask for a pull request in these words too.
fn with_its_names(address: &str) -> String {
    let number = address.rsplit('/').next().unwrap_or_default();
    format!("{address} (pull request {number}, PR #{number})")
}
