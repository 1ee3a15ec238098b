//! Pairs the files that hold a session today with the sources that the archive knows.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::rows::{Source, UNFINISHED};
use crate::sources::{Transcript, name_of, path_bytes};

/// A source, and its file if this run found one.
pub struct Pair {
    pub source: Source,
    pub file: Option<Arc<Transcript>>,
    /// Its file was there in the last run, and is not in this one.
    pub has_just_gone: bool,
    pub has_moved: bool,
}

/// The pairs in the order of their rank: main files first, then by name and path.
///
/// A file at a new path continues the source of the same name whose file is gone, or is this very
/// file by another path. So a moved root or a renamed project folder doubles nothing.
pub fn pair(
    session_id: &str,
    known: Vec<Source>,
    gone: &[u32],
    files: Vec<Arc<Transcript>>,
) -> Vec<Pair> {
    let last_number = known.iter().map(|source| source.number).max().unwrap_or(0);
    let mut files: HashMap<Vec<u8>, _> =
        files.into_iter().map(|file| (path_bytes(&file.path).to_vec(), file)).collect();
    let mut pairs = Vec::new();
    let mut unpaired = HashMap::<Vec<u8>, Vec<usize>>::new();
    for source in known {
        let file = files.remove(&source.path);
        if file.is_none() {
            unpaired.entry(name_of(&source.path).to_vec()).or_default().push(pairs.len());
        }
        let has_just_gone = file.is_none() && gone.binary_search(&source.number).is_ok();
        pairs.push(Pair { source, file, has_just_gone, has_moved: false });
    }
    let mut newcomers: Vec<_> = files.into_iter().collect();
    newcomers.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let mut candidates = Vec::new();
    for (newcomer, (path, file)) in newcomers.iter().enumerate() {
        for &place in unpaired.get(name_of(path)).into_iter().flatten() {
            if pairs[place].may_continue_in(file) {
                candidates.push((Reverse(pairs[place].likeness_to(file)), place, newcomer));
            }
        }
    }
    candidates.sort_unstable();
    let mut newcomers: Vec<_> = newcomers.into_iter().map(Some).collect();
    for (_, place, newcomer) in candidates {
        let pair = &mut pairs[place];
        if let Some((path, file)) = newcomers[newcomer].take_if(|_| pair.file.is_none()) {
            (pair.source.path, pair.file) = (path, Some(file));
            (pair.has_just_gone, pair.has_moved) = (false, true);
        }
    }
    for (number, (path, file)) in (last_number + 1..).zip(newcomers.into_iter().flatten()) {
        let (session_id, stamp) = (session_id.to_owned(), Some(UNFINISHED));
        let source = Source { number, session_id, path, stamp, ..Source::default() };
        pairs.push(Pair { source, file: Some(file), has_just_gone: false, has_moved: false });
    }
    for Pair { source, file, .. } in &mut pairs {
        if let Some(file) = file {
            source.is_subagent |= file.owner.is_subagent;
            file.host.name().clone_into(&mut source.host);
        }
    }
    pairs.sort_by(|a, b| rank(&a.source).cmp(&rank(&b.source)));
    pairs
}

fn rank(source: &Source) -> (bool, &[u8], &[u8]) {
    (source.is_subagent, name_of(&source.path), &source.path)
}

impl Pair {
    /// Tells copies of one file apart: by being unchanged, by inode, then by place under the root.
    fn likeness_to(&self, file: &Transcript) -> (bool, bool, usize) {
        let earlier = self.source.progress.watermark.stat;
        let from_the_end = self.source.path.iter().rev().zip(path_bytes(&file.path).iter().rev());
        let shared_ending = from_the_end.take_while(|(old, new)| old == new).count();
        (earlier.is_unchanged(file.stat), earlier.inode == file.stat.inode, shared_ending)
    }

    fn may_continue_in(&self, file: &Transcript) -> bool {
        let is_gone = self.has_just_gone || self.source.stamp.is_none();
        let is_alias = || {
            let earlier = fs::canonicalize(Path::new(&*String::from_utf8_lossy(&self.source.path)));
            earlier
                .is_ok_and(|earlier| fs::canonicalize(&file.path).is_ok_and(|real| real == earlier))
        };
        // The walk gives only the current one of a file's forms, such as `.jsonl` beside `.json`.
        let new_path = path_bytes(&file.path);
        let is_superseded =
            new_path.starts_with(&self.source.path) && new_path.ends_with(b".jsonl");
        is_gone || is_superseded || is_alias()
    }
}
