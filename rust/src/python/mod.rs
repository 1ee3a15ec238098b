//! The boundary with Python, documented in `_core.pyi`. Nothing else imports pyo3.

mod batch;
mod documents;
mod grep;
mod lock;
mod packed;
mod rank;
mod rows;
mod scan;
mod stamps;
mod text;
mod walk;

use std::time::Duration;

use pyo3::prelude::*;

use crate::pool::Pool;

/// How long a wait may last before Ctrl-C is looked for.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Waits for the next results without the GIL. `None` once all work is done.
fn receive<T: Send + 'static>(py: Python<'_>, pool: &mut Pool<T>) -> PyResult<Option<Vec<T>>> {
    py.check_signals()?;
    Ok(py.detach(|| pool.receive(SIGNAL_INTERVAL)))
}

/// Waits for all results.
fn receive_all<T: Send + 'static>(py: Python<'_>, mut pool: Pool<T>) -> PyResult<Vec<T>> {
    let mut results = Vec::new();
    while let Some(arrived) = receive(py, &mut pool)? {
        results.extend(arrived);
    }
    Ok(results)
}

#[pymodule(name = "_core")]
mod core_module {
    use pyo3::prelude::*;

    use crate::hosts::{HOSTS, Host};

    #[pymodule_export]
    use super::batch::{Batch, EntryRows, Tally};
    #[pymodule_export]
    use super::documents::{Words, document_words};
    #[pymodule_export]
    use super::grep::{Grep, Match, Searched};
    #[pymodule_export]
    use super::lock::FileLock;
    #[pymodule_export]
    use super::rank::{Assessed, Ranker, Terms};
    #[pymodule_export]
    use super::rows::{path_key, turn_key};
    #[pymodule_export]
    use super::scan::{Scan, SessionJob, TypedPrompt, TypedSession, read_typed};
    #[pymodule_export]
    use super::stamps::stamp_files;
    #[pymodule_export]
    use super::text::{edit_distance, folded_words, redact, redact_surely, searchable, stem};
    #[pymodule_export]
    use super::walk::{Opening, Problem, Transcript, Walk, read_openings};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const CONSOLIDATOR_MARKER: &str = crate::session::CONSOLIDATOR_MARKER;
    #[pymodule_export]
    const PLACEHOLDER: &str = crate::redact::PLACEHOLDER;
    #[pymodule_export]
    const REDACTION_VERSION: u32 = crate::redact::REDACTION_VERSION;

    #[pymodule_init]
    fn add_tables(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("HOST_NAMES", HOSTS.map(Host::name))?;
        module.add("COLUMNS", super::rows::columns())
    }
}
