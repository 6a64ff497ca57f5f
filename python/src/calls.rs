//! Calling the library from Python: off the GIL, with progress, Ctrl-C, warnings and exceptions.

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Serialize;
use slotwise::Error;
use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;
use tracing::{Event, Level, Metadata, Subscriber, field::Field};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

const BETWEEN_CHECKS: Duration = Duration::from_millis(50);

mod exceptions {
    pyo3::import_exception!(slotwise._support, Error);
}

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());
/// The workers, and the process that they run in: a fork inherits the pool, but not its threads.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

thread_local! {
    /// The long job that this worker is running.
    static JOB: RefCell<Option<Arc<Watch>>> = const { RefCell::new(None) };
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Warnings;

impl<S: Subscriber> Layer<S> for Warnings {
    fn enabled(&self, metadata: &Metadata, _: Context<S>) -> bool {
        *metadata.level() <= Level::WARN && metadata.target().starts_with("slotwise")
    }

    fn on_event(&self, event: &Event, _: Context<S>) {
        // No one waits for a job that was stopped, so the next call would get its warnings.
        if JOB.with_borrow(|job| job.as_ref().is_some_and(|watch| watch.stop.load(Relaxed))) {
            return;
        }
        event.record(&mut |_: &Field, text: &dyn std::fmt::Debug| {
            locked(&WARNINGS).push(format!("{text:?}"))
        });
    }
}

/// Sets the number of worker threads; 0 is one for each core. No result depends on it.
#[pyfunction]
pub(crate) fn set_threads(count: u16) -> PyResult<()> {
    new_pool(count.into()).map(drop)
}

fn new_pool(threads: usize) -> PyResult<Arc<ThreadPool>> {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        _ = tracing::subscriber::set_global_default(
            tracing_subscriber::Registry::default().with(Warnings),
        )
    });
    // Without a handler, a panic in a worker would end Python.
    let built = ThreadPoolBuilder::new().num_threads(threads.min(1024)).panic_handler(drop).build();
    let pool = Arc::new(built.map_err(|error| PyRuntimeError::new_err(error.to_string()))?);
    let old = locked(&POOL).replace((std::process::id(), pool.clone()));
    std::mem::forget(old.filter(|old| old.0 != std::process::id()));
    Ok(pool)
}

fn pool() -> PyResult<Arc<ThreadPool>> {
    let known = locked(&POOL).clone();
    match known {
        Some((process, pool)) if process == std::process::id() => Ok(pool),
        inherited => new_pool(inherited.map_or(0, |old| old.1.current_num_threads())),
    }
}

pub(crate) fn bad(cause: impl ToString) -> PyErr {
    exceptions::Error::new_err(slotwise_text::safe(&cause.to_string()).into_owned())
}

pub(crate) fn raised(error: Error) -> PyErr {
    let remedy = match error.innermost() {
        Error::ScopeNeeded(_) => "; give `scope`",
        Error::KeyNeeded => "; give `key_file`",
        Error::NoQueries => "; give `probes`",
        Error::StateWithoutRules(_) => "; use `State.starter()`, or `upgrade()` it",
        Error::RetiredRules(_) => {
            "; give neither `rules` nor `state` to start from the starter, or first `upgrade()` your state"
        }
        Error::ModelNeeded | Error::QueryModel(_) => "; give `model`, or `words_only=True`",
        Error::Setup(slotwise::layers::validator::SetupError::Vector(_)) => {
            "; `slotwise.embed` adds vectors"
        }
        _ => "",
    };
    bad(format!("{error}{remedy}"))
}

/// An error of either wing.
pub(crate) trait Raise: Send + 'static {
    fn raise(self) -> PyErr;
}

impl Raise for Error {
    fn raise(self) -> PyErr {
        raised(self)
    }
}

impl Raise for slotwise::memory::Error {
    fn raise(self) -> PyErr {
        bad(self)
    }
}

pub(crate) fn support<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("slotwise._support")?.getattr(name)
}

fn finish<T>(py: Python, result: Result<T, impl Raise>) -> PyResult<T> {
    let heard = std::mem::take(&mut *locked(&WARNINGS));
    for text in heard {
        support(py, "warn")?.call1((slotwise_text::safe(&text),))?;
    }
    result.map_err(Raise::raise)
}

/// A call that ends before anyone would press Ctrl-C.
pub(crate) fn short<T: Send>(
    py: Python,
    job: impl FnOnce() -> slotwise::Result<T> + Send,
) -> PyResult<T> {
    let pool = pool()?;
    finish(py, py.detach(|| pool.install(job)))
}

/// A call that may wait for a lock, and so must not hold up a worker.
pub(crate) fn waiting<T: Send>(
    py: Python,
    job: impl FnOnce() -> slotwise::memory::Result<T> + Send,
) -> PyResult<T> {
    finish(py, py.detach(job))
}

/// As [`short`], on a shared value. It is locked outside the pool, where a worker that waited for it
/// could be the one that holds it.
pub(crate) fn short_with<V: Send, T: Send>(
    py: Python,
    value: &Mutex<V>,
    job: impl FnOnce(&mut V) -> slotwise::Result<T> + Send,
) -> PyResult<T> {
    let pool = pool()?;
    finish(
        py,
        py.detach(|| {
            let value = &mut *locked(value);
            pool.install(|| job(value))
        }),
    )
}

/// What a long job shares with the thread that waits for it.
#[derive(Default)]
pub(crate) struct Watch {
    pub(crate) stop: AtomicBool,
    progress: Mutex<Option<(&'static str, u64, u64)>>,
}

impl Watch {
    pub(crate) fn report(&self, step: &'static str, done: u64, total: u64) {
        *locked(&self.progress) = Some((step, done, total));
    }
}

/// Ctrl-C ends the wait at once. The job is told, and its result is thrown away.
pub(crate) fn long<T: Send + 'static>(
    py: Python,
    progress: Option<&Bound<PyAny>>,
    job: impl FnOnce(&Arc<Watch>) -> slotwise::Result<T> + Send + 'static,
) -> PyResult<T> {
    watched(py, progress, job)
}

/// As [`long`], for a job on a store.
pub(crate) fn long_in_store<T: Send + 'static>(
    py: Python,
    job: impl FnOnce() -> slotwise::memory::Result<T> + Send + 'static,
) -> PyResult<T> {
    watched(py, None, |_| job())
}

fn watched<T: Send + 'static, E: Raise>(
    py: Python,
    progress: Option<&Bound<PyAny>>,
    job: impl FnOnce(&Arc<Watch>) -> Result<T, E> + Send + 'static,
) -> PyResult<T> {
    let watch = Arc::<Watch>::default();
    let (sender, mut receiver) = channel();
    let shared = watch.clone();
    pool()?.spawn(move || {
        let outer = JOB.replace(Some(shared.clone()));
        _ = sender.send(job(&shared));
        JOB.set(outer);
    });
    loop {
        let waiting = &mut receiver;
        let outcome = py.detach(move || waiting.recv_timeout(BETWEEN_CHECKS));
        let step = locked(&watch.progress).take();
        let told = match progress.zip(step) {
            Some((progress, step)) => progress.call1(step).map(drop),
            None => Ok(()),
        };
        told.and_then(|()| py.check_signals()).inspect_err(|_| watch.stop.store(true, Relaxed))?;
        match outcome {
            Ok(result) => return finish(py, result),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("a fault in Slotwise ended the call"));
            }
        }
    }
}

/// A result as the dicts and lists of its JSON.
pub(crate) fn plain<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    let json =
        serde_json::to_string(value).map_err(|error| PyValueError::new_err(error.to_string()))?;
    py.import("json")?.call_method1("loads", (json,))
}
