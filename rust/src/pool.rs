//! Worker threads that feed one consumer through a queue bounded in bytes.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// Workers wait while this much is queued: enough to keep them busy during a commit.
const QUEUE_BYTES: usize = 10 << 20;
/// The consumer is woken for this much, not for every item, and takes this much at a time.
const PORTION_BYTES: usize = 1 << 20;
/// The consumer sets the pace, so a worker borrows its core only when less than this is queued.
const LOW_BYTES: usize = 2 << 20;
/// More readers than this only queue up behind the one writer.
const MAX_WORKERS: usize = 8;

struct State<T> {
    items: VecDeque<(T, usize)>,
    bytes: usize,
    workers: usize,
    abandoned: bool,
}

pub struct Queue<T> {
    state: Mutex<State<T>>,
    filled: Condvar,
    drained: Condvar,
}

/// The consumer has gone, so the worker should stop.
pub struct Abandoned;

impl<T> Queue<T> {
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn send(&self, item: T, bytes: usize) -> Result<(), Abandoned> {
        let mut state = self.lock_below(QUEUE_BYTES)?;
        state.items.push_back((item, bytes));
        state.bytes += bytes;
        if state.bytes >= PORTION_BYTES {
            self.filled.notify_one();
        }
        Ok(())
    }

    fn lock_below(&self, bytes: usize) -> Result<MutexGuard<'_, State<T>>, Abandoned> {
        let is_full = |state: &mut State<T>| state.bytes >= bytes && !state.abandoned;
        let waited = self.drained.wait_while(self.lock(), is_full);
        Some(waited.unwrap_or_else(PoisonError::into_inner))
            .filter(|s| !s.abandoned)
            .ok_or(Abandoned)
    }
}

/// Signs a worker off even if it panics, so that the consumer never waits for ever.
struct Worker<T>(Arc<Queue<T>>);

impl<T> Drop for Worker<T> {
    fn drop(&mut self) {
        self.0.lock().workers -= 1;
        self.0.filled.notify_one();
    }
}

pub struct Pool<T> {
    queue: Arc<Queue<T>>,
    threads: Vec<JoinHandle<()>>,
}

impl<T: Send + 'static> Pool<T> {
    /// Starts the jobs in order. Each worker has its own `Scratch` to reuse from job to job.
    pub fn start<Job, Scratch, Work>(jobs: Vec<Job>, work: Work) -> Self
    where
        Job: Send + 'static,
        Scratch: Default,
        Work: Fn(Job, &mut Scratch, &Queue<T>) -> Result<(), Abandoned> + Send + Sync + 'static,
    {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let workers = cores.min(MAX_WORKERS).min(jobs.len());
        let state =
            Mutex::new(State { items: VecDeque::new(), bytes: 0, workers, abandoned: false });
        let queue = Arc::new(Queue { state, filled: Condvar::new(), drained: Condvar::new() });
        let shared = Arc::new((Mutex::new(jobs.into_iter()), work));
        let spawn = |number| {
            let (worker, shared) = (Worker(Arc::clone(&queue)), Arc::clone(&shared));
            let is_borrowing = number + 1 == cores && cores > 1;
            thread::spawn(move || {
                let ((jobs, work), mut scratch) = (&*shared, Scratch::default());
                let next_job = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
                while (!is_borrowing || worker.0.lock_below(LOW_BYTES).is_ok())
                    && let Some(job) = next_job()
                    && work(job, &mut scratch, &worker.0).is_ok()
                {}
            })
        };
        let threads = (0..workers).map(spawn).collect();
        Self { queue, threads }
    }

    /// What has arrived, after waiting up to `patience` for more; `None` once all work is done.
    pub fn receive(&mut self, patience: Duration) -> Option<Vec<T>> {
        let is_early = |state: &mut State<T>| state.workers > 0 && state.bytes < PORTION_BYTES;
        let waited = self.queue.filled.wait_timeout_while(self.queue.lock(), patience, is_early);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
        if state.workers == 0 && state.items.is_empty() {
            drop(state);
            for thread in self.threads.drain(..) {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            }
            return None;
        }
        let (mut portion, left) = (Vec::new(), state.bytes.saturating_sub(PORTION_BYTES));
        while (state.bytes > left || left == 0)
            && let Some((item, bytes)) = state.items.pop_front()
        {
            state.bytes -= bytes;
            portion.push(item);
        }
        self.queue.drained.notify_all();
        Some(portion)
    }
}

impl<T> Drop for Pool<T> {
    fn drop(&mut self) {
        self.queue.lock().abandoned = true;
        self.queue.drained.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(mut pool: Pool<u32>) -> Vec<u32> {
        std::iter::from_fn(|| pool.receive(Duration::from_secs(1))).flatten().collect()
    }

    #[test]
    fn every_result_arrives_through_a_queue_that_fills_up() {
        let pool =
            Pool::start((0..100).collect(), |n, (): &mut (), queue| queue.send(n, QUEUE_BYTES));
        let mut results = drain(pool);
        results.sort_unstable();
        assert_eq!(results, (0..100).collect::<Vec<_>>());
    }

    #[test]
    #[should_panic(expected = "a bug")]
    fn a_workers_panic_reaches_the_consumer() {
        drain(Pool::start(vec![()], |(), (): &mut (), _| panic!("a bug")));
    }
}
