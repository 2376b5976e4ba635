//! PLY in text and both byte orders. Other properties and elements are skipped.
//!
//! `ply-rs` would not serve: it rounds a `float` in text to `f32`, and has no 64-bit integers.

mod header;

use std::io::{BufReader, Read};

use header::{Element, Header, Role};

use super::Mesh;
use super::builder::{MeshBuilder, vertex_index};
use crate::io::error::quote;
use crate::io::lines::Lines;
use crate::io::scalar::{ByteOrder, Scalar};
use crate::io::source::{Source, Stream};
use crate::io::{Error, Result, number};

pub(super) fn read(source: Source) -> Result<Mesh> {
    let (len, crlf) = (source.len, memchr::memmem::find(&source.head, b"ply\r\n").is_some());
    let mut lines = Lines::new(source);
    let header = lines.parse(header::read)?;
    let mesh = match header.order {
        None => lines.parse(|lines| read_text(lines, &header))?,
        Some(order) => read_binary(lines.into_rest(crlf)?, order, len, &header)?,
    };
    mesh.finish(header.precision)
}

fn read_text(lines: &mut Lines, header: &Header) -> Result<MeshBuilder> {
    let mut body = Body::default();
    for element in &header.elements {
        for index in 0..element.count {
            if !lines.advance_to_words()? {
                return Err(place(Error::invalid("the file is truncated"), element, index));
            }
            let mut words = Text(lines.words());
            body.record(&mut words, element, header).map_err(|e| place(e, element, index))?;
            if words.0.next().is_some() {
                let error = Error::invalid("the line has more values than the header declares");
                return Err(place(error, element, index));
            }
        }
    }
    if lines.advance_to_words()? {
        return Err(surplus());
    }
    Ok(body.mesh)
}

fn read_binary(
    stream: Stream,
    order: ByteOrder,
    len: Option<u64>,
    header: &Header,
) -> Result<MeshBuilder> {
    let mut values = Binary(BufReader::new(stream), order);
    let mut body = Body::default();
    for element in &header.elements {
        if let Some(len) = len.filter(|&len| len < element.least_bytes()) {
            return Err(Error::invalid(format!(
                "the file is truncated: its header promises {} of {}, but it has {len} bytes",
                element.count,
                quote(&element.name)
            )));
        }
        for index in 0..element.count {
            body.record(&mut values, element, header).map_err(|e| place(e, element, index))?;
        }
    }
    for byte in values.0.bytes() {
        if !byte?.is_ascii_whitespace() {
            return Err(surplus());
        }
    }
    Ok(body.mesh)
}

fn place(error: Error, element: &Element, index: u64) -> Error {
    error.within(format!("{} {index} of {}", quote(&element.name), element.count))
}

fn surplus() -> Error {
    Error::invalid("the file holds more than its header declares")
}

#[derive(Default)]
struct Body {
    mesh: MeshBuilder,
    corners: Vec<u32>,
}

impl Body {
    fn record(
        &mut self,
        values: &mut impl Values,
        element: &Element,
        header: &Header,
    ) -> Result<()> {
        let mut point = [0.0; 3];
        for property in &element.properties {
            let length = property.length.map_or(Ok(1), |scalar| values.count(scalar))?;
            match property.role {
                Role::Coordinate(axis) => {
                    point[axis] = number::finite(values.next(property.scalar)?)?;
                }
                Role::Corners => {
                    self.corners.clear();
                    for _ in 0..length {
                        let index = values.count(property.scalar)?;
                        self.corners.push(vertex_index(index, header.vertices)?);
                    }
                    self.mesh.face(&self.corners)?;
                }
                Role::Other => (0..length).try_for_each(|_| values.skip(property.scalar))?,
            }
        }
        if element.name == b"vertex" {
            self.mesh.vertices.push(point);
        }
        Ok(())
    }
}

/// The values of a record, one after another.
trait Values {
    fn next(&mut self, scalar: Scalar) -> Result<f64>;

    fn skip(&mut self, scalar: Scalar) -> Result<()>;

    fn count(&mut self, scalar: Scalar) -> Result<u64> {
        let value = self.next(scalar)?;
        let count = value as u64;
        if count as f64 != value {
            return Err(Error::invalid(format!("{value} is not a valid index or length")));
        }
        Ok(count)
    }
}

struct Text<I>(I);

impl<'a, I: Iterator<Item = &'a [u8]>> Text<I> {
    fn word(&mut self) -> Result<&'a [u8]> {
        let word = self.0.next();
        word.ok_or_else(|| Error::invalid("the line has fewer values than the header declares"))
    }
}

impl<'a, I: Iterator<Item = &'a [u8]>> Values for Text<I> {
    fn next(&mut self, _: Scalar) -> Result<f64> {
        number::float(self.word()?)
    }

    fn skip(&mut self, _: Scalar) -> Result<()> {
        self.word().map(drop)
    }
}

struct Binary(BufReader<Stream>, ByteOrder);

impl Values for Binary {
    fn next(&mut self, scalar: Scalar) -> Result<f64> {
        let mut bytes = [0; 8];
        self.0.read_exact(&mut bytes[..scalar.size()])?;
        scalar.decode(&bytes, self.1)
    }

    fn skip(&mut self, scalar: Scalar) -> Result<()> {
        Ok(self.0.read_exact(&mut [0; 8][..scalar.size()])?)
    }
}
