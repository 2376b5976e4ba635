//! The numbers behind glTF accessors.

use super::buffers::Buffers;
use super::document::{Document, lookup};
use super::json::Integer;
use crate::io::scalar::{ByteOrder, Scalar};
use crate::io::{Error, Result};
use crate::memory;

/// Of an accessor whose length nothing but its own count vouches for.
const MAX_IMPLIED_ZEROS: usize = 1 << 20;

pub(super) struct Data<'a> {
    pub document: &'a Document,
    pub buffers: Buffers<'a>,
}

impl Data<'_> {
    /// The elements of an accessor: scalars for `N` = 1, matrices for 16, and else vectors.
    pub fn accessor<const N: usize>(&mut self, index: usize) -> Result<Vec<[f64; N]>> {
        let accessor = lookup(&self.document.accessors, index, "accessor")?;
        let stored = accessor.sparse.as_ref().map_or(0, |sparse| sparse.count.0);
        let zeros = accessor.count.0.saturating_sub(stored);
        if accessor.buffer_view.is_none() && zeros > MAX_IMPLIED_ZEROS {
            return Err(Error::limit(format!(
                "it promises {zeros} elements that have no data, and the limit is \
                 {MAX_IMPLIED_ZEROS}"
            )));
        }
        self.first(index, accessor.count.0)
    }

    /// Those of one that must have an element for each of `count` vertices.
    pub fn attribute<const N: usize>(
        &mut self,
        index: usize,
        count: usize,
    ) -> Result<Vec<[f64; N]>> {
        match self.document.count(index)? {
            own if own == count => self.first(index, count),
            own => Err(Error::invalid(format!("it has {own} elements for {count} vertices"))),
        }
    }

    /// Its first `count`.
    pub fn first<const N: usize>(&mut self, index: usize, count: usize) -> Result<Vec<[f64; N]>> {
        let accessor = lookup(&self.document.accessors, index, "accessor")?;
        let shape = match N {
            1 => "SCALAR",
            3 => "VEC3",
            4 => "VEC4",
            _ => "MAT4",
        };
        if *accessor.shape != *shape.as_bytes() {
            return Err(Error::invalid(format!("the type must be {shape}")));
        }
        let (scalar, Integer(all)) = (component(accessor.component_type)?, accessor.count);
        if all < count {
            return Err(Error::invalid(format!("it has {all} elements, but needs {count}")));
        }
        let mut replaced = (Vec::new(), Vec::new());
        if let Some(sparse) = &accessor.sparse {
            if sparse.count.0 > all {
                return Err(Error::invalid("it replaces more elements than it has"));
            }
            // The indices rise, so no later ones concern the first elements.
            let (at, new, count) = (&sparse.indices, &sparse.values, sparse.count.0.min(count));
            replaced = (
                self.elements(
                    at.buffer_view,
                    at.byte_offset,
                    count,
                    component(at.component_type)?,
                )?,
                self.elements(new.buffer_view, new.byte_offset, count, scalar)?,
            );
        }
        let mut elements = match accessor.buffer_view {
            Some(view) => self.elements(view, accessor.byte_offset, count, scalar)?,
            None => memory::filled([0.0; N], count)?,
        };
        for ([index], value) in replaced.0.into_iter().zip(replaced.1) {
            if !(0.0..all as f64).contains(&index) {
                return Err(Error::invalid("a sparse index is out of range"));
            }
            if let Some(element) = elements.get_mut(index as usize) {
                *element = value;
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
        Integer(view): Integer,
        Integer(offset): Integer,
        count: usize,
        scalar: Scalar,
    ) -> Result<Vec<[f64; N]>> {
        let view = lookup(&self.document.buffer_views, view, "bufferView")?;
        let rest = self.buffers.get(view.buffer.0)?.get(view.byte_offset.0..);
        let bytes = rest.and_then(|rest| rest.get(..view.byte_length.0)).ok_or_else(|| {
            Error::invalid(format!("buffer {} is truncated: a view passes its end", view.buffer.0))
        })?;
        let size = N * scalar.size();
        let stride = if view.byte_stride.0 == 0 { size } else { view.byte_stride.0 };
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
        let mut elements = memory::filled([0.0; N], count)?;
        for (element, bytes) in elements.iter_mut().zip(bytes.chunks(stride)) {
            for (value, bytes) in element.iter_mut().zip(bytes.chunks(scalar.size())) {
                *value = scalar.decode(bytes, ByteOrder::Little)?;
            }
        }
        Ok(elements)
    }
}

pub(super) fn component(Integer(code): Integer) -> Result<Scalar> {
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
