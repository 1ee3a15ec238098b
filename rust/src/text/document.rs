//! A stretch of dialogue as the index takes it.

use super::push_searchable;
use crate::record::Role;

/// The words of the first prompt, the later prompts, the replies and the subagents' replies.
#[derive(Default)]
pub struct Document {
    pub columns: [Vec<u8>; 4],
    has_prompt: bool,
}

impl Document {
    pub fn push(&mut self, role: Role, text: &str) {
        let column = match role {
            Role::User => usize::from(std::mem::replace(&mut self.has_prompt, true)),
            Role::Assistant => 2,
            Role::Subagent => 3,
        };
        push_searchable(text, &mut self.columns[column]);
    }
}
