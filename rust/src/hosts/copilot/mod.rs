//! Copilot. None of its files is read yet.

use super::{Found, Host, Parser, Saved, ToolTexts};
use crate::events::Reading;
use crate::json::{Parsed, Value};
use crate::sources::Transcript;

pub struct Copilot;

impl Host for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn enters(&self, _: &[&str]) -> bool {
        false
    }

    fn finds<'a>(&self, _: &[&'a str]) -> Option<Found<'a>> {
        None
    }

    fn parser(&self, _: &Transcript, _: &str, _: Reading, _: Saved) -> Box<dyn Parser> {
        unreachable!("it finds no transcript")
    }

    fn recognises(&self, _: Value<'_>) -> bool {
        false
    }

    fn tool_texts<'a>(&self, _: Value<'a>) -> Parsed<ToolTexts<'a>> {
        Ok(ToolTexts::default())
    }
}
