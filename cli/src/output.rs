//! Where results and messages go, and what an interruption leaves behind.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf, absolute};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use bulkcast::io::{Output, TableFormat};
use clap::Args;

use crate::options::usage;
use crate::overwrite;
use crate::scene::extension;

/// The temporary files of the outputs, once signals are watched for.
static TEMPORARY: Mutex<Option<Vec<PathBuf>>> = Mutex::new(None);

#[derive(Args)]
pub struct TableOutput {
    /// The file to write: CSV, .npy or a .ply point cloud [default: CSV on standard output]
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
}

impl TableOutput {
    pub fn create(&self) -> Result<(Output, TableFormat)> {
        create_table(&self.output)
    }
}

/// An output for a table, and the format that its name asks for.
pub fn create_table(path: &Path) -> Result<(Output, TableFormat)> {
    const OF_TEXT: [&str; 7] = ["", "csv", "txt", "dat", "out", "log", "tmp"];
    let (format, extension) = (TableFormat::for_path(path)?, extension(path));
    let output = create(path)?;
    if format == TableFormat::Csv
        && output.temporary_path().is_some()
        && !OF_TEXT.contains(&&*extension)
    {
        warn(format_args!(
            "{}: this is written as CSV in spite of its name; the formats are .csv, .npy and .ply",
            path.display()
        ));
    }
    Ok((output, format))
}

pub fn check_distinct(paths: &[PathBuf]) -> Result<()> {
    for (at, path) in paths.iter().enumerate() {
        if paths[..at].iter().any(|other| absolute(other).ok() == absolute(path).ok()) {
            return Err(usage(format!("{} is given twice as an output", path.display())));
        }
    }
    Ok(())
}

/// An output whose temporary file is removed if a signal ends the process.
pub fn create(path: &Path) -> Result<Output> {
    if temporary().is_none() {
        watch_signals().context("cannot watch for signals")?;
        *temporary() = Some(Vec::new());
    }
    // A signal waits until the file is known. A pipe has no such file, and opening it may block.
    let is_special = path.metadata().is_ok_and(|metadata| !metadata.is_file());
    let temporary = (!is_special).then(temporary);
    let output = Output::create(path)?;
    if let Some(mut temporary) = temporary {
        temporary.get_or_insert_default().extend(output.temporary_path().map(Path::to_owned));
    }
    if let Some(_temporary) = output.temporary_path() {
        #[cfg(unix)]
        remove_on_abort(_temporary)?;
        overwrite::check_output(path)?;
    }
    Ok(output)
}

/// Writes to standard output. Unlike `print!`, it survives a closed pipe.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut output = Output::stdout();
    output.write_all(text.as_ref())?;
    Ok(output.commit()?)
}

/// Writes a line to standard error, if that is still open.
pub fn note(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}

pub fn warn(problem: impl Display) {
    note(format_args!("warning: {problem}"));
}

pub fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(bulkcast::io::Error::is_broken_pipe)
        || error.downcast_ref().is_some_and(|e: &io::Error| e.kind() == io::ErrorKind::BrokenPipe)
        || matches!(error.downcast_ref(), Some(png::EncodingError::IoError(e)) if e.kind() == io::ErrorKind::BrokenPipe)
}

fn temporary() -> MutexGuard<'static, Option<Vec<PathBuf>>> {
    TEMPORARY.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove_temporary() {
    for path in temporary().iter().flatten() {
        std::fs::remove_file(path).ok();
    }
}

/// The process aborts if even a small allocation fails, and then no other thread gets to run.
#[cfg(unix)]
fn remove_on_abort(path: &Path) -> io::Result<()> {
    let path = std::ffi::CString::new(path.as_os_str().as_encoded_bytes())?;
    // SAFETY: the handler only calls `unlink`, which is async-signal-safe, with a string that it owns.
    unsafe {
        signal_hook::low_level::register(libc::SIGABRT, move || _ = libc::unlink(path.as_ptr()))
    }?;
    Ok(())
}

#[cfg(unix)]
fn watch_signals() -> io::Result<()> {
    // `nohup` and background jobs count on an ignored signal staying ignored.
    let is_heeded = |&signal: &libc::c_int| {
        // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
                && action.sa_sigaction != libc::SIG_IGN
        }
    };
    let heeded = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().filter(is_heeded);
    let mut signals = signal_hook::iterator::Signals::new(heeded)?;
    std::thread::Builder::new().spawn(move || {
        for signal in &mut signals {
            remove_temporary();
            signal_hook::low_level::emulate_default_handler(signal).ok();
        }
    })?;
    Ok(())
}

#[cfg(windows)]
fn watch_signals() -> io::Result<()> {
    const INTERRUPTED: i32 = 130;
    ctrlc::set_handler(|| {
        remove_temporary();
        std::process::exit(INTERRUPTED);
    })
    .map_err(io::Error::other)
}
