//! Hashes that are stored, and so must be the same on every platform and in every release.

use twox_hash::XxHash3_64;

pub fn hash_text(text: &str) -> u64 {
    XxHash3_64::oneshot(text.as_bytes())
}

pub fn hash_parts<const N: usize>(parts: [&[u8]; N]) -> u64 {
    parts.iter().fold(0, |seed, part| XxHash3_64::oneshot_with_seed(seed, part))
}

/// A short hash, for telling a few things apart or for narrowing a look-up.
pub fn short_hash(text: &str) -> u32 {
    (hash_text(text) >> 32) as u32
}
