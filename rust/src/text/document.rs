//! A run of turns and calls as the search index takes it.

use super::passage::{Kind, Work};
use super::push_searchable;
use crate::events::{Outcome, Role};
use crate::session::rows::Action;

/// Their words, in one column for each kind of text.
#[derive(Default)]
pub struct Document {
    pub first_prompt: Vec<u8>,
    pub later_prompts: Vec<u8>,
    pub replies: Vec<u8>,
    pub subagents: Vec<u8>,
    /// With their error lines.
    pub commands: Vec<u8>,
    /// Written files, commits and pull requests.
    pub changes: Vec<u8>,
    /// Which of the turns is the first prompt.
    pub first_prompt_place: Option<usize>,
    pub turn_count: usize,
    pub call_count: usize,
    pub turn_bytes: usize,
    pub call_bytes: usize,
    /// Some call has no outcome yet, and may still gain text.
    pub has_open_call: bool,
    work: Work,
}

impl Document {
    pub fn push_turn(&mut self, role: Role, text: &str) {
        let column = match role {
            Role::User if self.first_prompt_place.is_none() => {
                self.first_prompt_place = Some(self.turn_count);
                &mut self.first_prompt
            }
            Role::User => &mut self.later_prompts,
            Role::Assistant => &mut self.replies,
            Role::Subagent => &mut self.subagents,
        };
        push_searchable(text, column);
        self.turn_count += 1;
        self.turn_bytes += text.len();
    }

    /// Without the room for more, since many wait in memory for the next commit.
    #[must_use]
    pub fn closed(mut self) -> Self {
        let Self { first_prompt, later_prompts, replies, subagents, commands, changes, .. } =
            &mut self;
        for column in [first_prompt, later_prompts, replies, subagents, commands, changes] {
            column.shrink_to_fit();
        }
        Self { work: Work::default(), ..self }
    }

    pub fn push_call(&mut self, action: Action, outcome: Outcome, target_and_detail: [&str; 2]) {
        self.work.each_new_passage(action, target_and_detail, |kind: Kind, text| {
            let column = if kind.is_name() { &mut self.changes } else { &mut self.commands };
            push_searchable(text, column);
            self.call_bytes += text.len();
        });
        self.call_count += 1;
        self.has_open_call |= outcome == Outcome::Unknown;
    }
}
