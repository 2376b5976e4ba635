//! The content of a gzip stream.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;

use super::source::Stream;

pub(super) const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";

/// Reads one member after another, and passes over the zeros with which devices pad them.
///
/// Damage is reported as bad content, not as a failure of the system.
pub(super) struct Gunzip(Option<GzDecoder<BufReader<Stream>>>);

impl Gunzip {
    pub fn new(stream: Stream) -> Self {
        Self(Some(GzDecoder::new(BufReader::with_capacity(32 << 10, stream))))
    }

    fn read_members(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let has_more = skip_zeros(member.get_mut())?;
            self.0 = self.0.take().filter(|_| has_more).map(|it| GzDecoder::new(it.into_inner()));
        }
        Ok(0)
    }
}

/// Returns whether anything follows them.
fn skip_zeros(stream: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = stream.fill_buf()?;
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            return Ok(!bytes.is_empty());
        }
        stream.consume(zeros);
    }
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_members(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidInput | io::ErrorKind::UnexpectedEof => io::Error::new(
                io::ErrorKind::InvalidData,
                format!("the gzip data is damaged or truncated ({error})"),
            ),
            _ => error,
        })
    }
}
