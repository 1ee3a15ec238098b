//! Transcript bytes in, typed rows out. Nothing here prints or knows about our databases.
//!
//! [`sources`] finds transcripts and reads their records, [`hosts`] turns each record into
//! [`events`], and [`session`] works out what those events change in the archive.

pub mod events;
pub mod grep;
pub mod hash;
pub mod hosts;
pub mod json;
pub mod pool;
#[cfg(feature = "python")]
mod python;
pub mod rank;
pub mod redact;
pub mod session;
pub mod sources;
pub mod text;
pub mod work;
