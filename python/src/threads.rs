//! Running work without the GIL, on threads that a forked child replaces, and open to signals.
//!
//! rayon's global pool would be dead in a forked child, and cannot be rebuilt. So it is given one
//! thread, which makes the library work serially wherever it is called outside the pool here.

use std::fmt::Display;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use bulkcast::Monitor;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;
use rayon::prelude::*;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

use crate::error::raise;
use crate::memory::{check_room, with_capacity};

/// How long work goes on before Python's signal handlers get a turn.
const ROUND: Duration = Duration::from_millis(100);

/// Up to this many rows are answered sooner than other threads wake.
const FEW_ROWS: usize = 1024;

/// That of a new thread, by the standard library's default.
const STACK: usize = 2 << 20;

struct Threads {
    /// 0 leaves the choice to rayon.
    wanted: usize,
    /// With the process that started it.
    pool: Option<(u32, Arc<ThreadPool>)>,
    /// Likewise, one that [watched] work has left for the next.
    spare: Option<(u32, ThreadPool)>,
}

static THREADS: Mutex<Threads> = Mutex::new(Threads { wanted: 0, pool: None, spare: None });

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The settings, without a pool that was inherited through a fork.
fn threads(_: Python) -> MutexGuard<'static, Threads> {
    let mut threads = lock(&THREADS);
    // Dropping it would signal threads that do not exist here.
    std::mem::forget(threads.pool.take_if(|(process, _)| *process != std::process::id()));
    std::mem::forget(threads.spare.take_if(|(process, _)| *process != std::process::id()));
    threads
}

fn pool(py: Python) -> PyResult<Arc<ThreadPool>> {
    let mut threads = threads(py);
    if let Some((_, pool)) = &threads.pool {
        return Ok(pool.clone());
    }
    let pool = Arc::new(new_pool(threads.wanted)?);
    Ok(threads.pool.insert((std::process::id(), pool)).1.clone())
}

fn new_pool(count: usize) -> PyResult<ThreadPool> {
    let builder = ThreadPoolBuilder::new().thread_name(|index| format!("bulkcast-{index}"));
    let builder = builder
        .num_threads(count)
        .spawn_handler(|thread| start(thread.name().map(Into::into), || thread.run()));
    builder.build().map_err(no_thread)
}

/// Starts a thread, and waits until it has allocated what it needs, which it cannot do fallibly.
fn start(name: Option<String>, work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    check_room(STACK).map_err(|_| std::io::ErrorKind::OutOfMemory)?;
    let (sender, receiver) = mpsc::channel::<()>();
    name.into_iter().fold(thread::Builder::new(), thread::Builder::name).spawn(move || {
        drop(sender);
        work();
    })?;
    receiver.recv().ok();
    Ok(())
}

fn no_thread(error: impl Display) -> PyErr {
    PyMemoryError::new_err(format!("cannot start a thread: {error}"))
}

/// Gives rayon's global pool its one thread. rayon allows one attempt, so the thread is started first.
fn make_serial(_: Python) -> PyResult<()> {
    static IS_SERIAL: OnceLock<()> = OnceLock::new();
    if IS_SERIAL.get().is_none() {
        let (sender, receiver) = mpsc::channel();
        start(None, move || receiver.into_iter().for_each(ThreadBuilder::run))
            .map_err(no_thread)?;
        let builder = ThreadPoolBuilder::new().num_threads(1);
        let handler = |thread| sender.send(thread).map_err(|_| std::io::ErrorKind::Other.into());
        IS_SERIAL.get_or_init(|| drop(builder.spawn_handler(handler).build_global()));
    }
    Ok(())
}

#[pyfunction]
pub fn set_threads(py: Python, count: usize) {
    *threads(py) = Threads { wanted: count, pool: None, spare: None };
}

#[pyfunction]
pub fn get_threads(py: Python) -> PyResult<usize> {
    Ok(pool(py)?.current_num_threads())
}

/// Runs `work` without the GIL: on the pool if it is to be `shared` and there are several threads, or
/// else on this thread.
pub fn detached<R: Send>(py: Python, shared: bool, work: impl FnOnce() -> R + Send) -> PyResult<R> {
    make_serial(py)?;
    match shared.then(|| pool(py)).transpose()? {
        Some(pool) if pool.current_num_threads() > 1 => Ok(py.detach(|| pool.install(work))),
        _ => Ok(py.detach(work)),
    }
}

/// Runs long `work` while this thread attends to signals, and cancels the `monitor` if a handler fails. The work has
/// threads of its own, since it would keep other calls from the pool.
pub fn watched<R: Send>(
    py: Python,
    monitor: &Monitor,
    work: impl FnOnce() -> R + Send,
) -> PyResult<R> {
    let (wanted, spare) = {
        let mut threads = threads(py);
        (threads.wanted, threads.spare.take())
    };
    let (own, (sender, receiver)) =
        (spare.map_or_else(|| new_pool(wanted), |it| Ok(it.1))?, mpsc::channel());
    let pool = &own;
    let result = detached(py, false, move || {
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work())));
            loop {
                match receiver.recv_timeout(ROUND) {
                    Ok(result) => return Ok(result),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| monitor.cancel())?
                    }
                    // The scope passes the panic on.
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(PyRuntimeError::new_err("the query has panicked"));
                    }
                }
            }
        })
    })?;
    let mut threads = threads(py);
    if threads.wanted == wanted {
        threads.spare = Some((std::process::id(), own));
    }
    result
}

/// How a batch is divided. Results never depend on the number of threads, so neither does this.
#[derive(Clone, Copy, PartialEq)]
pub struct Plan {
    pub block_rows: usize,
    /// Whether one block keeps all threads busy, so that blocks run one at a time.
    is_serial: bool,
}

impl Plan {
    /// A block's answer is still in the cache when it is copied out. It is whole tiles of the library.
    pub const CPU: Self = Self { block_rows: 4096, is_serial: false };

    /// For rays that the library puts in a better order. It finds that within a block.
    pub const RELATED: Self = Self { block_rows: 1 << 17, is_serial: false };

    /// For rows that take a hundred times as long as a ray.
    pub const SLOW: Self = Self { block_rows: 64, is_serial: false };

    /// For blocks that the library shares among all threads, or gives to a GPU.
    pub const fn serial(block_rows: usize) -> Self {
        Self { block_rows, is_serial: true }
    }

    /// Does the jobs of a batch of `rows` rows. Gives their results in order, or the first job's error
    /// among those that fail. The outer error is a signal handler's, or a lack of memory.
    pub fn run<J: Send, R: Send, E: Send>(
        self,
        py: Python,
        rows: usize,
        mut jobs: impl ExactSizeIterator<Item = J> + Send,
        work: impl Fn(J) -> Result<R, E> + Sync,
    ) -> PyResult<Result<Vec<R>, E>> {
        if rows <= FEW_ROWS.min(self.block_rows) {
            return detached(py, false, || jobs.by_ref().map(&work).collect());
        }
        let (mut results, done) =
            (with_capacity(jobs.len()).map_err(raise)?, with_capacity(jobs.len()).map_err(raise)?);
        let (jobs, done, shortage) =
            (Mutex::new(Some(jobs.enumerate())), Mutex::new(done), OnceLock::new());
        // What the jobs keep must not use up the room for their small allocations.
        let next = || match check_room(0) {
            Ok(()) => lock(&jobs).as_mut()?.next(),
            Err(error) => shortage.set(error).ok().and(None),
        };
        while lock(&jobs).as_ref().is_some_and(|left| left.len() > 0) {
            let deadline = Instant::now() + ROUND;
            let drain = || {
                while let Some((index, job)) = next() {
                    let result = work(job);
                    // Jobs start in order, so all before this one will still be finished.
                    if result.is_err() {
                        *lock(&jobs) = None;
                    }
                    lock(&done).push((index, result));
                    if Instant::now() > deadline {
                        break;
                    }
                }
            };
            detached(py, true, || match rayon::current_num_threads() {
                count if count == 1 || self.is_serial => drain(),
                count => (0..count).into_par_iter().with_max_len(1).for_each(|_| drain()),
            })?;
            shortage.get().cloned().map_or(Ok(()), Err).map_err(raise)?;
            py.check_signals()?;
        }
        let mut done = std::mem::take(&mut *lock(&done));
        done.sort_unstable_by_key(|&(index, _)| index);
        let gathered =
            done.into_iter().try_for_each(|(_, result)| result.map(|it| results.push(it)));
        Ok(gathered.map(|()| results))
    }
}
