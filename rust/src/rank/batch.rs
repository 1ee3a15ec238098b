//! Assesses the sessions on several threads, while the caller's thread is still fetching them.

use std::num::NonZero;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, PoisonError};
use std::thread;

use super::{Assessment, Candidate, Ranker};

/// Fetching a session takes about a third as long as assessing it.
const MOST_HELPERS: usize = 3;

type Waiting = Mutex<Receiver<(usize, Candidate)>>;

/// The assessments, in the order of the candidates. It stops at the first that cannot be fetched.
pub fn assess_all<E>(
    ranker: &Ranker,
    candidates: impl Iterator<Item = Result<Candidate, E>>,
) -> Result<Vec<Assessment>, E> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let (sender, receiver) = mpsc::channel();
    let waiting = Mutex::new(receiver);
    let mut assessed = thread::scope(|scope| {
        let helpers: Vec<_> = (0..MOST_HELPERS.min(cores - 1))
            .map(|_| scope.spawn(|| assess_waiting(ranker, &waiting)))
            .collect();
        for (place, candidate) in candidates.enumerate() {
            sender.send((place, candidate?)).expect("the receiver outlives this scope");
        }
        drop(sender);
        let mut assessed = assess_waiting(ranker, &waiting);
        for helper in helpers {
            assessed.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        Ok(assessed)
    })?;
    assessed.sort_unstable_by_key(|(place, _)| *place);
    Ok(assessed.into_iter().map(|(_, assessment)| assessment).collect())
}

fn assess_waiting(ranker: &Ranker, waiting: &Waiting) -> Vec<(usize, Assessment)> {
    let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
    std::iter::from_fn(next).map(|(place, candidate)| (place, ranker.assess(&candidate))).collect()
}
