//! Transcript bytes in, typed records out. Nothing here prints or knows about SQLite.

pub mod discover;
pub mod fold;
pub mod grep;
pub mod hosts;
pub mod json;
pub mod lines;
pub mod pool;
#[cfg(feature = "python")]
mod python;
pub mod record;
pub mod redact;
pub mod scan;
pub mod splice;
pub mod text;
pub mod turn_key;
pub mod watermark;
