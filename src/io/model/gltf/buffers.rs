//! The bytes of glTF buffers, which are loaded when first used.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode;

use super::document::{Buffer, lookup};
use crate::io::error::quote;
use crate::io::model::parts::check_spare_room;
use crate::io::{Error, Result};
use crate::memory::{self, OutOfMemory, TryGrow};

/// No system has longer paths, even with every byte escaped.
const MAX_PATH_BYTES: usize = 1 << 17;

pub(super) struct Buffers<'a> {
    buffers: &'a [Buffer],
    folder: Option<&'a Path>,
    loaded: Vec<Vec<u8>>,
    /// Where in `loaded` each buffer is.
    places: Vec<Option<usize>>,
    /// The same for files. Many buffers may name one, which is held once.
    files: HashMap<PathBuf, usize>,
}

impl<'a> Buffers<'a> {
    /// `chunk` is the binary chunk of a GLB file.
    pub fn new(
        buffers: &'a [Buffer],
        folder: Option<&'a Path>,
        chunk: Option<Vec<u8>>,
    ) -> Result<Self> {
        let (mut places, mut loaded) = (memory::filled(None, buffers.len())?, Vec::new());
        if let Some(chunk) = chunk.filter(|_| buffers.first().is_some_and(|it| it.uri.is_none())) {
            places[0] = Some(0);
            loaded.push(chunk);
        }
        Ok(Self { buffers, folder, loaded, places, files: HashMap::new() })
    }

    pub fn get(&mut self, index: usize) -> Result<&[u8]> {
        let place = match (&lookup(self.buffers, index, "buffer")?.uri, self.places[index]) {
            (_, Some(place)) => place,
            (Some(uri), None) => self
                .load(uri.trim_ascii())
                .map_err(|e| e.within(format!("buffer {}", quote(uri))))?,
            (None, None) => return Err(Error::invalid(format!("buffer {index} has no data"))),
        };
        self.places[index] = Some(place);
        Ok(&self.loaded[place])
    }

    fn load(&mut self, uri: &[u8]) -> Result<usize> {
        let place = self.loaded.len();
        check_spare_room(0)?;
        if uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"data:")) {
            self.loaded.try_push(embedded(uri)?)?;
            return Ok(place);
        }
        let folder = self.folder.ok_or_else(|| {
            Error::unsupported("a model that is read from a stream must embed its buffers")
        })?;
        let path = file_in(folder, uri)?;
        if let Some(&place) = self.files.get(&path) {
            return Ok(place);
        }
        self.loaded.try_push(fs::read(&path)?)?;
        self.files.try_reserve(1).map_err(OutOfMemory::from)?;
        self.files.insert(path, place);
        Ok(place)
    }
}

/// The content of a data URL.
fn embedded(url: &[u8]) -> Result<Vec<u8>> {
    let invalid = || Error::invalid("the data is not valid base64");
    let (kind, data) = url.split_at(memchr::memchr(b',', url).ok_or_else(invalid)?);
    if !kind
        .rsplit(|&byte| byte == b';')
        .next()
        .is_some_and(|it| it.eq_ignore_ascii_case(b"base64"))
    {
        return Ok(memory::collect(percent_decode(&data[1..]))?);
    }
    let mut text = Cow::Borrowed(&data[1..]);
    if memchr::memchr3(b'%', b'\n', b'\r', data).is_some() {
        text =
            memory::collect(percent_decode(&text).filter(|it| !it.is_ascii_whitespace()))?.into();
    }
    let text = &text[..text.iter().rposition(|&byte| byte != b'=').map_or(0, |last| last + 1)];
    let mut bytes = memory::filled(0, base64::decoded_len_estimate(text.len()))?;
    let length = STANDARD_NO_PAD.decode_slice(text, &mut bytes).map_err(|_| invalid())?;
    bytes.truncate(length);
    Ok(bytes)
}

/// Resolves a URI to a regular file in `folder` or beneath it, even after following links.
fn file_in(folder: &Path, uri: &[u8]) -> Result<PathBuf> {
    let outside = || Error::invalid("a buffer must be a file in the model's own folder");
    if uri.len() > MAX_PATH_BYTES || memchr::memmem::find(uri, b"://").is_some() {
        return Err(outside());
    }
    let name = percent_decode(uri).decode_utf8_lossy().replace('\\', "/");
    let mut relative = PathBuf::new();
    for part in Path::new(&name).components() {
        match part {
            Component::Normal(name) => relative.push(name),
            Component::CurDir => {}
            Component::ParentDir if relative.pop() => {}
            _ => return Err(outside()),
        }
    }
    let folder = Path::new(".").join(folder).canonicalize()?;
    let path = folder.join(relative).canonicalize()?;
    if path.starts_with(&folder) && path.is_file() { Ok(path) } else { Err(outside()) }
}
