//! Point clouds, as tables of binary records.

use super::scalar::{ByteOrder, Scalar};
use super::source::{Source, Stream};
use super::{Error, Result};

/// A cloud's points. The first three fields are `x`, `y` and `z`, in the file's coordinates.
pub(super) struct Records {
    /// A record has these one after the other, with nothing between them.
    pub fields: Vec<(String, Scalar)>,
    pub order: ByteOrder,
    /// How many records the file's header promises.
    pub count: u64,
    /// The records, and nothing after them.
    pub stream: Stream,
}

/// Whether a file that starts so is one for [`open`].
pub(super) fn has_signature(head: &[u8]) -> bool {
    [&b"ply\n"[..], b"ply\r", b"LASF"].iter().any(|signature| head.starts_with(signature))
}

pub(super) fn open(_source: Source) -> Result<Records> {
    Err(Error::unsupported("point clouds are not read"))
}
