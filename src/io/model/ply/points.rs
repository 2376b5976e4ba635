//! The vertices of a PLY file as a point cloud, with their other properties but lists.

use std::io::{BufReader, Read};

use super::header::{Element, Header, Property, Role};
use super::{Binary, Text, Values, binary_end, place, start, text_end, text_record};
use crate::io::cloud::{BLOCK_BYTES, Fixed, Records, stream_of};
use crate::io::error::quote;
use crate::io::lines::Lines;
use crate::io::scalar::{ByteOrder, Scalar};
use crate::io::source::{Source, Stream, count_rest};
use crate::io::{Error, Result, number};
use crate::memory::{self, TryGrow};

/// Where a property goes in a record, and as what.
type Slot = Option<(usize, Scalar)>;

struct Cloud {
    header: Header,
    /// The index of the element `vertex`.
    element: usize,
    /// One for each of its properties.
    slots: Vec<Slot>,
    size: usize,
}

pub(in crate::io) fn open(source: Source) -> Result<Records> {
    let (len, only_coordinates) = (source.len, source.only_coordinates);
    let (header, lines, crlf) = start(source)?;
    let element = header.elements.iter().position(|it| it.name == b"vertex").unwrap_or_default();
    let properties = &header.elements[element].properties;
    let (mut fields, mut slots, mut size) =
        (Vec::new(), memory::filled(None, properties.len())?, 0);
    for role in [Role::Coordinate(0), Role::Coordinate(1), Role::Coordinate(2), Role::Other] {
        let is_wanted = |it: &Property| it.role == role && it.length.is_none();
        let wanted = properties.iter().zip(&mut slots).filter(|it| is_wanted(it.0));
        for (property, slot) in wanted.filter(|_| role != Role::Other || !only_coordinates) {
            let scalar = match property.scalar {
                scalar if header.order.is_some() => scalar,
                Scalar::F32 | Scalar::F64 => Scalar::F64,
                _ if role == Role::Other => Scalar::I64,
                _ => Scalar::F64,
            };
            let name = match role {
                Role::Coordinate(axis) => ["x", "y", "z"][axis].into(),
                _ => String::from_utf8_lossy(&property.name).into_owned(),
            };
            fields.try_push((name, scalar))?;
            *slot = Some((size, scalar));
            size += scalar.size();
        }
    }
    if !fields.iter().map(|it| &it.0).take(3).eq(["x", "y", "z"]) {
        return Err(Error::invalid("a vertex needs the properties x, y and z, once each"));
    }
    let (order, count) = (header.order, header.vertices);
    let cloud = Cloud { header, element, slots, size };
    let stream = match order {
        None => cloud.text(lines)?,
        Some(order) => {
            cloud.vertex().check_length(len)?;
            cloud.binary(Binary(BufReader::new(lines.into_rest(crlf)?), order))?
        }
    };
    Ok(Records { fields, order: order.unwrap_or(ByteOrder::Little), count, stream })
}

impl Cloud {
    fn vertex(&self) -> &Element {
        &self.header.elements[self.element]
    }

    /// Whether nothing is declared after the vertices.
    fn is_last(&self) -> bool {
        self.header.elements[self.element + 1..].iter().all(|element| element.count == 0)
    }

    /// Appends the records from `next` on that fill a block, each of which `read` writes.
    fn fill(
        &self,
        next: &mut u64,
        out: &mut Vec<u8>,
        mut read: impl FnMut(u64, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let rows =
            (self.header.vertices - *next).min((BLOCK_BYTES / self.size + 1) as u64) as usize;
        out.try_grow(rows * self.size)?;
        out.resize(rows * self.size, 0);
        for start in (0..rows).map(|row| row * self.size) {
            read(*next, &mut out[start..start + self.size]).inspect_err(|_| out.truncate(start))?;
            *next += 1;
        }
        Ok(())
    }

    fn text(self, mut lines: Lines) -> Result<Stream> {
        for element in &self.header.elements[..self.element] {
            let skip = |values: &mut Text| skip(values, element);
            let mut indices = 0..element.count;
            lines
                .parse(|it| indices.try_for_each(|index| text_record(it, element, index, skip)))?;
        }
        let mut next = 0;
        let mut block = move |lines: &mut Lines, out: &mut Vec<u8>| {
            self.fill(&mut next, out, |index, record| {
                text_record(lines, self.vertex(), index, |values| self.parse(values, record))
            })?;
            if next == self.header.vertices && self.is_last() {
                return text_end(lines);
            }
            // A gzip checksum is verified only at the end.
            while next == self.header.vertices && lines.advance()? {}
            Ok(())
        };
        Ok(stream_of(move |out| lines.parse(|lines| block(lines, out))))
    }

    fn parse(&self, values: &mut Text, record: &mut [u8]) -> Result<()> {
        for (property, slot) in self.vertex().properties.iter().zip(&self.slots) {
            match *slot {
                Some((at, Scalar::F64)) => {
                    record[at..at + 8].copy_from_slice(&values.next(Scalar::F64)?.to_le_bytes());
                }
                Some((at, _)) => {
                    record[at..at + 8].copy_from_slice(&integer(values.word()?)?.to_le_bytes());
                }
                None => values.skip_property(property)?,
            }
        }
        Ok(())
    }

    fn binary(self, mut values: Binary) -> Result<Stream> {
        for element in &self.header.elements[..self.element] {
            for index in 0..element.count {
                skip(&mut values, element).map_err(|error| place(error, element, index))?;
            }
        }
        if self.vertex().properties.iter().all(|property| property.length.is_none()) {
            return self.fixed(values.0);
        }
        let mut next = 0;
        Ok(stream_of(move |out| {
            self.fill(&mut next, out, |index, record| {
                let mut pairs = self.vertex().properties.iter().zip(&self.slots);
                let read = pairs.try_for_each(|(property, slot)| match *slot {
                    Some((at, it)) => Ok(values.0.read_exact(&mut record[at..at + it.size()])?),
                    None => values.skip_property(property),
                });
                read.map_err(|error| place(error, self.vertex(), index))
            })?;
            if next == self.header.vertices { self.end(&mut values.0) } else { Ok(()) }
        }))
    }

    /// For vertices that all have one size.
    fn fixed(self, stream: BufReader<Stream>) -> Result<Stream> {
        // Where each run of bytes is in a vertex and in a record, and its length.
        let (mut runs, mut from) = (Vec::<[usize; 3]>::new(), 0);
        for (property, slot) in self.vertex().properties.iter().zip(&self.slots) {
            let size = property.scalar.size();
            match (*slot, runs.last_mut()) {
                (Some((to, _)), Some(run)) if [from, to] == [run[0] + run[2], run[1] + run[2]] => {
                    run[2] += size;
                }
                (Some((to, _)), _) => runs.try_push([from, to, size])?,
                (None, _) => {}
            }
            from += size;
        }
        let (width, mut block) = (from, Vec::new());
        let mut vertices = Fixed::new(stream, width, self.header.vertices);
        Ok(stream_of(move |out| {
            if runs == [[0, 0, width]] {
                vertices.next(out)?;
            } else {
                let result = vertices.next(&mut block);
                let bytes = block.len() / width * self.size;
                out.try_grow(bytes)?;
                out.resize(bytes, 0);
                for &[from, to, size] in &runs {
                    let pairs = out.chunks_exact_mut(self.size).zip(block.chunks_exact(width));
                    // Copies of a constant size are much quicker.
                    match size {
                        12 => copy_all(pairs, from, to, 12),
                        24 => copy_all(pairs, from, to, 24),
                        _ => copy_all(pairs, from, to, size),
                    }
                }
                result?;
            }
            if vertices.is_done() { self.end(&mut vertices.stream) } else { Ok(()) }
        }))
    }

    fn end(&self, rest: &mut BufReader<Stream>) -> Result<()> {
        if self.is_last() { binary_end(rest) } else { count_rest(rest, u64::MAX).map(drop) }
    }
}

#[inline(always)]
fn copy_all<'a>(
    pairs: impl Iterator<Item = (&'a mut [u8], &'a [u8])>,
    from: usize,
    to: usize,
    size: usize,
) {
    for (record, vertex) in pairs {
        record[to..][..size].copy_from_slice(&vertex[from..][..size]);
    }
}

fn skip(values: &mut impl Values, element: &Element) -> Result<()> {
    element.properties.iter().try_for_each(|property| values.skip_property(property))
}

/// Some programs write integers as they write floats.
fn integer(word: &[u8]) -> Result<i64> {
    match number::plain(word) {
        Some(value) if value as i64 as f64 == value => Ok(value as i64),
        _ => number::integer(word).map_err(|_| {
            Error::invalid(format!("{} is not an integer, as its property is", quote(word)))
        }),
    }
}
