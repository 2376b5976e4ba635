//! An input stream, gunzipped if need be, whose first bytes can be seen before it is read.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tempfile::SpooledTempFile;

use super::gunzip::{GZIP_MAGIC, Gunzip};
use super::warning::Warnings;
use super::{Error, Result};
use crate::query::Monitor;

/// How much of a file is looked at to tell its format.
const HEAD_BYTES: u64 = 16 << 10;

/// How much is read before the next look at the monitor.
const MOST_AT_ONCE: usize = 4 << 20;
/// A stream that is longer goes to a temporary file if its reader has to seek.
const SPOOL_BYTES: usize = 1 << 20;

pub(super) type Stream = Box<dyn Read + Send>;

/// How far a file has been read, in stored (so possibly compressed) bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes read so far.
    pub bytes_read: u64,
    /// The size of the file. A pipe has none.
    pub total_bytes: Option<u64>,
}

/// Counts bytes beneath the layers that decompress and decode them, and stops a cancelled load.
#[derive(Clone)]
pub(super) struct Meter {
    read: Arc<AtomicU64>,
    total: Option<u64>,
    monitor: Option<Arc<Monitor>>,
}

impl Meter {
    pub fn progress(&self) -> Progress {
        Progress { bytes_read: self.read.load(Ordering::Relaxed), total_bytes: self.total }
    }

    pub fn set(&self, bytes: u64) {
        self.read.store(bytes, Ordering::Relaxed);
    }

    /// Fails once the load is cancelled. Long work that reads nothing calls it now and then.
    pub fn check(&self) -> Result<()> {
        self.monitor().map_or(Ok(()), |monitor| monitor.advance(0)).map_err(|_| Error::cancelled())
    }

    pub fn monitor(&self) -> Option<&Monitor> {
        self.monitor.as_deref()
    }
}

struct Metered(Stream, Meter);

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.check().map_err(io::Error::other)?;
        let length = buffer.len().min(MOST_AT_ONCE);
        let count = self.0.read(&mut buffer[..length])?;
        self.1.read.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

trait Storage: Read + Seek + Send {}

impl<T: Read + Seek + Send> Storage for T {}

/// A source's whole content, for a format that cannot be read in order. It has no buffer.
pub(super) struct Seekable {
    storage: Box<dyn Storage>,
    pub meter: Meter,
    pub len: u64,
}

impl Read for Seekable {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.meter.check().map_err(io::Error::other)?;
        let length = buffer.len().min(MOST_AT_ONCE);
        self.storage.read(&mut buffer[..length])
    }
}

impl Seek for Seekable {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.storage.seek(to)
    }
}

pub(super) struct Source {
    /// The first bytes of the content. `stream` yields them too.
    pub head: Vec<u8>,
    pub stream: Stream,
    /// The length of the content, for a regular file that is not compressed.
    pub len: Option<u64>,
    /// A second handle for seeking, present when `len` is.
    pub file: Option<File>,
    pub meter: Meter,
    pub warnings: Warnings,
    /// Whether a point cloud's other fields may be left out, which saves decoding them.
    pub only_coordinates: bool,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, None)
    }

    pub fn from_stream(stream: Stream) -> Result<Self> {
        Self::from_stream_with(stream, None)
    }

    pub fn open_with(path: &Path, monitor: Option<Arc<Monitor>>) -> Result<Self> {
        if path == Path::new("-") {
            return Self::from_stream_with(Box::new(io::stdin()), monitor);
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Self::from_stream_with(Box::new(file), monitor);
        }
        Self::new(Box::new(file.try_clone()?), Some(file), Some(metadata.len()), monitor)
    }

    pub fn from_stream_with(stream: Stream, monitor: Option<Arc<Monitor>>) -> Result<Self> {
        Self::new(stream, None, None, monitor)
    }

    fn new(
        stream: Stream,
        mut file: Option<File>,
        mut len: Option<u64>,
        monitor: Option<Arc<Monitor>>,
    ) -> Result<Self> {
        let meter = Meter { read: Arc::default(), total: len, monitor };
        let (mut head, mut stream) = peek(Box::new(Metered(stream, meter.clone())))?;
        if head.starts_with(GZIP_MAGIC) {
            (head, stream) = peek(Box::new(Gunzip::new(stream)))?;
            (file, len) = (None, None);
        }
        let warnings = Warnings::default();
        Ok(Self { head, stream, len, file, meter, warnings, only_coordinates: false })
    }

    /// The content from its start. That of a pipe or of gzip is first copied to a temporary file.
    pub fn into_seekable(mut self) -> Result<Seekable> {
        let (mut storage, len): (Box<dyn Storage>, _) = match self.file.zip(self.len) {
            Some((file, len)) => (Box::new(file), len),
            None => {
                let mut copy = SpooledTempFile::new(SPOOL_BYTES);
                let len = io::copy(&mut self.stream, &mut copy)?;
                (Box::new(copy), len)
            }
        };
        storage.rewind()?;
        Ok(Seekable { storage, meter: self.meter, len })
    }
}

fn peek(mut stream: Stream) -> Result<(Vec<u8>, Stream)> {
    let mut head = Vec::new();
    stream.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    // A terminal would wait for more input if it were read again after its end.
    if (head.len() as u64) < HEAD_BYTES {
        stream = Box::new(io::empty());
    }
    Ok((head.clone(), Box::new(Cursor::new(head).chain(stream))))
}

/// What messages call the input at `path`.
pub(super) fn input_name(path: &Path) -> &Path {
    if path == Path::new("-") { Path::new("standard input") } else { path }
}

/// The extension in lower case, or an empty string.
pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The same, but the one before `.gz`.
pub(super) fn format_extension(path: &Path) -> String {
    match extension(path) {
        last if last == "gz" => extension(&path.with_extension("")),
        last => last,
    }
}

/// Reads and counts what is left of a stream, up to `limit` bytes.
///
/// Binary readers end with this, because a gzip checksum is verified only at the end.
pub(super) fn count_rest(stream: impl Read, limit: u64) -> Result<u64> {
    Ok(io::copy(&mut stream.take(limit), &mut io::sink())?)
}

pub(super) const NPY_MAGIC: &[u8] = b"\x93NUMPY";
