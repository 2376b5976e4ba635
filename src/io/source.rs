//! An input stream, gunzipped if need be, whose first bytes can be seen before it is read.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::read::MultiGzDecoder;

use super::warning::Warnings;
use super::{Error, Result};

/// How much of a file is looked at to tell its format.
const HEAD_BYTES: u64 = 16 << 10;

const FOREIGN_FORMATS: [(&[u8], &str); 9] = [
    (b"PK\x03\x04", "a zip archive (such as .xlsx, .npz or .3mf); unpack it, or save as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Office document; save it as CSV"),
    (b"\x28\xb5\x2f\xfd", "compressed with Zstandard; decompress it"),
    (b"\xfd7zXZ\0", "compressed with xz; decompress it"),
    (b"\x1f\x8b\x08", "gzipped twice; decompress it"),
    (b"Kaydara FBX", "FBX; export it as glTF, OBJ, PLY or STL"),
    (b"\xff\xfe\0\0", "UTF-32 text; save it as UTF-8"),
    (b"\0\0\xfe\xff", "UTF-32 text; save it as UTF-8"),
    (b"version https://git-lfs", "a Git LFS pointer; run `git lfs pull` to get the data"),
];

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

/// Counts bytes beneath the layers that decompress and decode them.
#[derive(Clone)]
pub(super) struct Meter {
    read: Arc<AtomicU64>,
    total: Option<u64>,
}

impl Meter {
    pub fn progress(&self) -> Progress {
        Progress { bytes_read: self.read.load(Ordering::Relaxed), total_bytes: self.total }
    }

    pub fn set(&self, bytes: u64) {
        self.read.store(bytes, Ordering::Relaxed);
    }
}

struct Metered(Stream, Meter);

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.read.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

/// Reports damage to a gzip stream as bad content, not as a failure of the system.
struct Gunzip(MultiGzDecoder<Stream>);

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidInput | io::ErrorKind::UnexpectedEof => io::Error::new(
                io::ErrorKind::InvalidData,
                format!("the gzip data is damaged or truncated ({error})"),
            ),
            _ => error,
        })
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
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::from_stream(Box::new(io::stdin()));
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Self::from_stream(Box::new(file));
        }
        Self::new(Box::new(file.try_clone()?), Some(file), Some(metadata.len()))
    }

    pub fn from_stream(stream: Stream) -> Result<Self> {
        Self::new(stream, None, None)
    }

    fn new(stream: Stream, mut file: Option<File>, mut len: Option<u64>) -> Result<Self> {
        let meter = Meter { read: Arc::default(), total: len };
        let (mut head, mut stream) = peek(Box::new(Metered(stream, meter.clone())))?;
        if head.starts_with(b"\x1f\x8b\x08") {
            (head, stream) = peek(Box::new(Gunzip(MultiGzDecoder::new(stream))))?;
            (file, len) = (None, None);
        }
        match FOREIGN_FORMATS.iter().find(|(magic, _)| head.starts_with(magic)) {
            Some((_, what)) => Err(Error::unsupported(format!("the file is {what}"))),
            None => Ok(Self { head, stream, len, file, meter, warnings: Warnings::default() }),
        }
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

/// Reads and counts what is left of a stream, up to `limit` bytes.
///
/// Binary readers end with this, because a gzip checksum is verified only at the end.
pub(super) fn count_rest(stream: impl Read, limit: u64) -> Result<u64> {
    Ok(io::copy(&mut stream.take(limit), &mut io::sink())?)
}

pub(super) const NPY_MAGIC: &[u8] = b"\x93NUMPY";
