//! What full-text search needs beyond SQLite's tokenizer.

mod excerpt;
mod searchable;
mod terms;

pub use excerpt::excerpt;
pub use searchable::{is_unspaced, searchable};
pub use terms::Terms;
