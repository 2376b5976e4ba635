//! The numbers behind glTF accessors, from buffers that are loaded when first used.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;

use super::document::{Document, lookup};
use crate::io::error::quote;
use crate::io::scalar::{ByteOrder, Scalar};
use crate::io::{Error, Result};

pub(super) struct Data<'a> {
    document: &'a Document,
    folder: Option<&'a Path>,
    /// The binary chunk of a GLB file.
    chunk: Option<Rc<Vec<u8>>>,
    buffers: HashMap<usize, Rc<Vec<u8>>>,
    /// Many buffers may name one file, which is held once.
    files: HashMap<PathBuf, Rc<Vec<u8>>>,
}

impl<'a> Data<'a> {
    pub fn new(document: &'a Document, folder: Option<&'a Path>, chunk: Option<Vec<u8>>) -> Self {
        let (buffers, files) = Default::default();
        Self { document, folder, chunk: chunk.map(Rc::new), buffers, files }
    }

    /// The elements of an accessor: scalars for `N` = 1, and else vectors.
    pub fn accessor<const N: usize>(&mut self, index: usize) -> Result<Vec<[f64; N]>> {
        let accessor = lookup(&self.document.accessors, index, "accessor")?;
        let shape = if N == 1 { "SCALAR".into() } else { format!("VEC{N}") };
        if accessor.shape != shape {
            return Err(Error::invalid(format!("the type must be {shape}")));
        }
        let scalar = component(accessor.component_type)?;
        let view =
            accessor.buffer_view.ok_or_else(|| Error::unsupported("it has no bufferView"))?;
        let mut elements = self.elements(view, accessor.byte_offset, accessor.count, scalar)?;
        if let Some(sparse) = &accessor.sparse {
            let (at, new) = (&sparse.indices, &sparse.values);
            let index_type = component(at.component_type)?;
            let at = self.elements(at.buffer_view, at.byte_offset, sparse.count, index_type)?;
            let new = self.elements(new.buffer_view, new.byte_offset, sparse.count, scalar)?;
            for ([index], value) in at.into_iter().zip(new) {
                let element = elements.get_mut(index as usize).filter(|_| index >= 0.0);
                *element.ok_or_else(|| Error::invalid("a sparse index is out of range"))? = value;
            }
        }
        if accessor.normalized {
            let one: f64 = match scalar {
                Scalar::I8 => i8::MAX.into(),
                Scalar::U8 => u8::MAX.into(),
                Scalar::I16 => i16::MAX.into(),
                Scalar::U16 => u16::MAX.into(),
                _ => return Err(Error::invalid("this type cannot be normalized")),
            };
            elements.as_flattened_mut().iter_mut().for_each(|v| *v = (*v / one).max(-1.0));
        }
        Ok(elements)
    }

    fn elements<const N: usize>(
        &mut self,
        view: usize,
        offset: usize,
        count: usize,
        scalar: Scalar,
    ) -> Result<Vec<[f64; N]>> {
        let view = lookup(&self.document.buffer_views, view, "bufferView")?;
        let buffer = self.buffer(view.buffer)?;
        let bytes = buffer.get(view.byte_offset..).and_then(|rest| rest.get(..view.byte_length));
        let bytes = bytes.ok_or_else(|| {
            Error::invalid(format!("buffer {} is truncated: a view passes its end", view.buffer))
        })?;
        let size = N * scalar.size();
        let stride = view.byte_stride.filter(|&stride| stride != 0).unwrap_or(size);
        if stride < size {
            return Err(Error::invalid("byteStride is less than the size of an element"));
        }
        let bytes = bytes.get(offset..).unwrap_or_default();
        let room = bytes.len().checked_sub(size).map_or(0, |spare| spare / stride + 1);
        if count > room {
            return Err(Error::invalid(format!(
                "it promises {count} elements, but its bufferView holds {room}"
            )));
        }
        let mut elements = vec![[0.0; N]; count];
        for (element, bytes) in elements.iter_mut().zip(bytes.chunks(stride)) {
            for (value, bytes) in element.iter_mut().zip(bytes.chunks(scalar.size())) {
                *value = scalar.decode(bytes, ByteOrder::Little)?;
            }
        }
        Ok(elements)
    }

    fn buffer(&mut self, index: usize) -> Result<Rc<Vec<u8>>> {
        if let Some(bytes) = self.buffers.get(&index) {
            return Ok(bytes.clone());
        }
        let bytes = match lookup(&self.document.buffers, index, "buffer")?.uri.as_deref() {
            Some(uri) => {
                self.load(uri).map_err(|e| e.within(format!("buffer {}", quote(uri.as_bytes()))))?
            }
            None => (self.chunk.clone().filter(|_| index == 0))
                .ok_or_else(|| Error::invalid(format!("buffer {index} has no data")))?,
        };
        self.buffers.insert(index, bytes.clone());
        Ok(bytes)
    }

    fn load(&mut self, uri: &str) -> Result<Rc<Vec<u8>>> {
        if uri.starts_with("data:") {
            let text = uri.split_once(";base64,").map(|(_, text)| text.trim_end_matches('='));
            let bytes = text.and_then(|text| STANDARD_NO_PAD.decode(text).ok());
            return bytes
                .map(Rc::new)
                .ok_or_else(|| Error::invalid("the data is not valid base64"));
        }
        let folder = self.folder.ok_or_else(|| {
            Error::unsupported("a model that is read from a stream must embed its buffers")
        })?;
        let path = file_in(folder, uri)?;
        if let Some(bytes) = self.files.get(&path) {
            return Ok(bytes.clone());
        }
        let bytes = Rc::new(fs::read(&path)?);
        self.files.insert(path, bytes.clone());
        Ok(bytes)
    }
}

/// Resolves a URI to a regular file in `folder` or beneath it, even after following links.
fn file_in(folder: &Path, uri: &str) -> Result<PathBuf> {
    let outside = || Error::invalid("a buffer must be a file in the model's own folder");
    let name = percent_decode_str(uri).decode_utf8_lossy();
    let relative = Path::new(&*name);
    let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if uri.contains("://") || !relative.components().all(descends) {
        return Err(outside());
    }
    let folder = Path::new(".").join(folder).canonicalize()?;
    let path = folder.join(relative).canonicalize()?;
    if path.starts_with(&folder) && path.is_file() { Ok(path) } else { Err(outside()) }
}

pub(super) fn component(code: u32) -> Result<Scalar> {
    Ok(match code {
        5120 => Scalar::I8,
        5121 => Scalar::U8,
        5122 => Scalar::I16,
        5123 => Scalar::U16,
        5125 => Scalar::U32,
        5126 => Scalar::F32,
        _ => return Err(Error::invalid(format!("{code} is not a componentType"))),
    })
}
