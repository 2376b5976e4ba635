//! The zip archive around a 3MF model.

use std::collections::HashMap;
use std::io::BufReader;

use percent_encoding::percent_decode;
use zip::ZipArchive;
use zip::read::Config;
use zip::result::ZipError;
use zip::unstable::read::ZipIterable;

use super::xml::{self, Tag};
use crate::io::error::quote;
use crate::io::foreign::{self, ZIP_MAGIC};
use crate::io::model::parts::check_spare_room;
use crate::io::source::{Seekable, Source};
use crate::io::{Error, ErrorKind, Result};
use crate::memory::{self, OutOfMemory};

const MAX_ENTRIES: usize = 1 << 17;
/// What is read may expand to this many times the archive's size. Meshes reach some 20.
const MAX_EXPANSION: u64 = 200;
/// This much is allowed whatever the archive's size.
const FREE_BYTES: u64 = 64 << 20;
/// More than the meshes of the largest scene take.
const MAX_BYTES: u64 = 32 << 30;

/// A piece of an entry's name, and the extension of the archives that have such an entry.
const OTHER_ARCHIVES: [(&str, &str); 7] = [
    ("xl/workbook", "xlsx"),
    (".npy", "npz"),
    (".usd", "usdz"),
    (".kml", "kmz"),
    (".shp", "shp"),
    (".ifc", "ifczip"),
    (".amf", "amf"),
];

pub(super) struct Package {
    archive: ZipArchive<BufReader<Seekable>>,
    /// The entry of each name, as `key` gives it.
    entries: HashMap<Vec<u8>, usize>,
    /// How many bytes have been unpacked, and may be.
    unpacked: u64,
    allowed: u64,
    buffer: Vec<u8>,
}

impl Package {
    pub fn open(source: Source) -> Result<Self> {
        if !source.head.starts_with(ZIP_MAGIC) {
            return Err(Error::invalid("the file is not a zip archive, as 3MF must be"));
        }
        let file = source.into_seekable()?;
        let (len, mut file) = (file.len, BufReader::new(file));
        let count = ZipIterable::try_new(&mut file, Config::default()).map_err(zip_error)?.len();
        if count > MAX_ENTRIES {
            return Err(Error::limit(format!(
                "the zip archive promises {count} entries, and the limit is {MAX_ENTRIES}"
            )));
        }
        // The directory has a record for each entry, and three fields of up to 64 KiB.
        check_spare_room(count * 1024 + len.min(count as u64 * (3 << 16)) as usize)?;
        let archive = ZipArchive::new(file).map_err(zip_error)?;
        let mut entries = HashMap::new();
        entries.try_reserve(archive.len()).map_err(OutOfMemory::from)?;
        for (index, name) in archive.file_names_raw().enumerate() {
            entries.insert(key(name)?, index);
        }
        let allowed = len.saturating_mul(MAX_EXPANSION).clamp(FREE_BYTES, MAX_BYTES);
        Ok(Self { archive, entries, unpacked: 0, allowed, buffer: Vec::new() })
    }

    /// The entry that a path from the package's root names.
    pub fn find(&self, path: &str) -> Result<Option<usize>> {
        Ok(self.entries.get(&key(path.as_bytes())?).copied())
    }

    /// An entry's name, for a message.
    pub fn name(&self, entry: usize) -> String {
        self.archive.by_index_data(entry).map_or_else(|_| String::new(), |it| quote(it.name_raw()))
    }

    /// The model that the package's relationships start at, or else the one with the usual name.
    pub fn root_model(&mut self) -> Result<usize> {
        let mut target = None;
        if let Some(relationships) = self.find("_rels/.rels")? {
            self.read(relationships, |tag| {
                if tag.name == "Relationship" && target.is_none() {
                    let is_model = tag.text("Type")?.is_some_and(|it| it.ends_with("/3dmodel"));
                    target = tag.text("Target")?.filter(|_| is_model);
                }
                Ok(true)
            })?;
        }
        let named = target.as_deref().map(|path| self.find(path)).transpose()?.flatten();
        match (named.or(self.find("3D/3dmodel.model")?), target) {
            (Some(entry), _) => Ok(entry),
            (None, Some(path)) => Err(missing(&path)),
            (None, None) => Err(self.refusal()),
        }
    }

    /// For an archive that is not 3MF.
    fn refusal(&self) -> Error {
        let has = |piece: &str| {
            self.entries.keys().any(|name| memchr::memmem::find(name, piece.as_bytes()).is_some())
        };
        let known = OTHER_ARCHIVES.iter().find(|(piece, _)| has(piece));
        known.and_then(|(_, extension)| foreign::refuse(ZIP_MAGIC, extension).err()).unwrap_or_else(
            || Error::unsupported("the file is a zip archive without a 3MF model; unpack it"),
        )
    }

    /// Visits the elements of an entry, as [`xml::read`] does.
    pub fn read(&mut self, entry: usize, visit: impl FnMut(&Tag) -> Result<bool>) -> Result<()> {
        self.unpack(entry, visit).map_err(|error| error.within(self.name(entry)))
    }

    fn unpack(&mut self, entry: usize, visit: impl FnMut(&Tag) -> Result<bool>) -> Result<()> {
        // The `zip` crate yields no more than an entry declares.
        let size = self.archive.by_index_data(entry).map_err(zip_error)?.size();
        self.unpacked = self.unpacked.saturating_add(size);
        if self.unpacked > self.allowed {
            return Err(Error::limit(format!(
                "the zip archive promises to expand to {} bytes, and the limit for its size is {}",
                self.unpacked, self.allowed
            )));
        }
        // For the decompressor.
        check_spare_room(1 << 20)?;
        let file = self.archive.by_index(entry).map_err(zip_error)?;
        xml::read(file, &mut self.buffer, visit).map_err(|error| match error.kind() {
            ErrorKind::Io(std::io::ErrorKind::InvalidInput) => damaged(error),
            _ => error,
        })
    }
}

pub(super) fn missing(path: &str) -> Error {
    Error::invalid(format!("the package lacks its model {}", quote(path.as_bytes())))
}

/// Names are URIs from the root, in any case.
fn key(name: &[u8]) -> Result<Vec<u8>> {
    let plain = |byte: u8| if byte == b'\\' { b'/' } else { byte.to_ascii_lowercase() };
    let name = name.strip_prefix(b"./").unwrap_or(name);
    check_spare_room(0)?;
    Ok(memory::collect(percent_decode(name).map(plain).skip_while(|&byte| byte == b'/'))?)
}

fn zip_error(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => error.into(),
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => {
            Error::unsupported("the zip archive is encrypted; save it without a password")
        }
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            Error::unsupported(format!("{error}; pack it again with Deflate"))
        }
        error => damaged(error),
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the zip archive is damaged or truncated ({cause})"))
}
