//! The error of every reader and writer.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system could not open, read or write the file.
    Io(io::ErrorKind),
    /// The content is malformed, truncated, ambiguous or not what was expected.
    Invalid,
    /// The content may be well formed, but its format or a feature of it is not supported.
    Unsupported,
    /// The content exceeds one of the documented limits.
    Limit,
    /// The caller has [stopped](crate::Monitor::cancel) the reading.
    Cancelled,
}

/// A failure to read or write. Its message names the file, the place and the cause.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    cause: String,
    path: PathBuf,
    line: Option<u64>,
    row: Option<u64>,
}

impl Error {
    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file, or the words `standard input` or `standard output`.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The line of a text file, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// The data row of a table, counted from 0 as results count it.
    pub fn row(&self) -> Option<u64> {
        self.0.row
    }

    /// Whether the reader of a pipe went away, after which a command should end quietly.
    pub fn is_broken_pipe(&self) -> bool {
        self.kind() == ErrorKind::Io(io::ErrorKind::BrokenPipe)
    }

    fn new(kind: ErrorKind, cause: String) -> Self {
        Self(Box::new(Details { kind, cause, path: PathBuf::new(), line: None, row: None }))
    }

    pub(super) fn invalid(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, cause.into())
    }

    pub(super) fn unsupported(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, cause.into())
    }

    pub(super) fn limit(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, cause.into())
    }

    pub(super) fn out_of_memory(cause: String) -> Self {
        Self::new(ErrorKind::Io(io::ErrorKind::OutOfMemory), cause)
    }

    pub(super) fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "cancelled".into())
    }

    pub(super) fn in_file(mut self, path: &Path) -> Self {
        self.0.path = path.to_owned();
        self
    }

    /// Adds the line, unless a more exact one is already known.
    pub(super) fn at_line(mut self, line: u64) -> Self {
        self.0.line.get_or_insert(line);
        self
    }

    pub(super) fn at_row(mut self, row: u64) -> Self {
        self.0.row = Some(row);
        self
    }

    /// Names the part of the file in which the cause lies.
    pub(super) fn within(mut self, part: impl fmt::Display) -> Self {
        self.0.cause = format!("{part}: {}", self.0.cause);
        self
    }
}

impl From<io::Error> for Error {
    /// Recovers the error that an [`Output`](super::Output) wrapped, or wraps any other.
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::invalid("the file is truncated"),
            io::ErrorKind::InvalidData => Self::invalid(error.to_string()),
            kind => Self::new(ErrorKind::Io(kind), error.to_string()),
        })
    }
}

impl From<crate::memory::OutOfMemory> for Error {
    fn from(error: crate::memory::OutOfMemory) -> Self {
        Self::out_of_memory(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path().as_os_str().is_empty() {
            write!(f, "{}: ", self.path().display())?;
        }
        match (self.line(), self.row()) {
            (Some(line), Some(row)) => write!(f, "line {line} (row {row}): ")?,
            (Some(line), None) => write!(f, "line {line}: ")?,
            (None, Some(row)) => write!(f, "row {row}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.0.cause)
    }
}

impl std::error::Error for Error {}

/// Quotes a piece of a file for a message: short, and without control characters.
pub(super) fn quote(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    let shown = String::from_utf8_lossy(&text[..text.len().min(SHOWN)]);
    let shown = shown.replace('\t', " ").replace(char::is_control, "\u{fffd}");
    format!("`{shown}{}`", if text.len() > SHOWN { "…" } else { "" })
}
