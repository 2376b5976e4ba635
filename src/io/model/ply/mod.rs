//! PLY in text and both byte orders. Other properties and elements are skipped.
//!
//! `ply-rs` would not serve: it rounds a `float` in text to `f32`, and has no 64-bit integers.

mod header;
pub(in crate::io) mod points;

use std::io::{BufReader, Cursor, Read};

use header::{Element, Header, Property, Role};

use super::Mesh;
use super::builder::{MeshBuilder, vertex_index};
use crate::io::error::quote;
use crate::io::lines::{Lines, before_hash, decode};
use crate::io::scalar::{ByteOrder, Scalar};
use crate::io::source::{Source, Stream};
use crate::io::{Error, Result, number};
use crate::memory::TryGrow;

/// Whether a file starts with the line `ply`, in any encoding, and has a `format` line.
pub(in crate::io) fn has_signature(head: &[u8]) -> bool {
    let mut text = Vec::new();
    _ = decode(head, head).read_to_end(&mut text);
    let lines = text.split(|byte| b"\r\n".contains(byte)).map(|it| before_hash(it).trim_ascii());
    let mut lines = lines.filter(|line| !line.is_empty());
    lines.next().is_some_and(|line| line.eq_ignore_ascii_case(b"ply"))
        && lines.any(|line| line.starts_with(b"format"))
}

/// Whether a file that starts so declares vertices and no faces.
pub(super) fn is_cloud(head: &[u8]) -> bool {
    let source = Source::from_stream(Box::new(Cursor::new(head.to_vec())));
    source.and_then(start).is_ok_and(|(header, ..)| {
        header.vertices > 0 && header.elements.iter().all(|it| it.name != b"face" || it.count == 0)
    })
}

/// Reads the header, and says whether a line feed after a carriage return would belong to it.
fn start(source: Source) -> Result<(Header, Lines, bool)> {
    // It would not if the lines end with a carriage return alone.
    let first_end = memchr::memchr2(b'\r', b'\n', &source.head).unwrap_or_default();
    let crlf = source.head[first_end..].iter().take(2).any(|&byte| byte == b'\n');
    let mut lines = Lines::new(source);
    Ok((lines.parse(header::read)?, lines, crlf))
}

pub(super) fn read(source: Source) -> Result<Mesh> {
    let len = source.len;
    let (header, mut lines, crlf) = start(source)?;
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
            text_record(lines, element, index, |values| body.record(values, element, header))?;
        }
    }
    text_end(lines).map(|()| body.mesh)
}

/// Has `read` take all the values of the next line.
fn text_record(
    lines: &mut Lines,
    element: &Element,
    index: u64,
    read: impl FnOnce(&mut Text) -> Result<()>,
) -> Result<()> {
    if !lines.advance_to_words()? {
        return Err(place(Error::invalid("the file is truncated"), element, index));
    }
    let mut values = Text(before_hash(lines.text()));
    read(&mut values).map_err(|error| place(error, element, index))?;
    if !values.0.trim_ascii_start().is_empty() {
        let error = Error::invalid("the line has more values than the header declares");
        return Err(place(error, element, index));
    }
    Ok(())
}

fn text_end(lines: &mut Lines) -> Result<()> {
    if lines.advance_to_words()? { Err(surplus()) } else { Ok(()) }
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
        element.check_length(len)?;
        for index in 0..element.count {
            body.record(&mut values, element, header).map_err(|e| place(e, element, index))?;
        }
    }
    binary_end(&mut values.0).map(|()| body.mesh)
}

fn binary_end(rest: &mut BufReader<Stream>) -> Result<()> {
    for byte in rest.bytes() {
        if !byte?.is_ascii_whitespace() {
            return Err(surplus());
        }
    }
    Ok(())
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
                        self.corners.try_push(vertex_index(index, header.vertices)?)?;
                    }
                    self.mesh.face(&self.corners)?;
                }
                Role::Other => (0..length).try_for_each(|_| values.skip(property.scalar))?,
            }
        }
        if element.name == b"vertex" {
            self.mesh.vertex(point)?;
        }
        Ok(())
    }
}

/// The values of a record, one after another.
trait Values {
    fn next(&mut self, scalar: Scalar) -> Result<f64>;

    fn skip(&mut self, scalar: Scalar) -> Result<()>;

    fn skip_property(&mut self, property: &Property) -> Result<()> {
        let length = property.length.map_or(Ok(1), |scalar| self.count(scalar))?;
        (0..length).try_for_each(|_| self.skip(property.scalar))
    }

    fn count(&mut self, scalar: Scalar) -> Result<u64> {
        let value = self.next(scalar)?;
        let count = value as u64;
        if count as f64 != value {
            return Err(Error::invalid(format!("{value} is not a valid index or length")));
        }
        Ok(count)
    }
}

/// What is left of a line.
struct Text<'a>(&'a [u8]);

impl<'a> Text<'a> {
    fn word(&mut self) -> Result<&'a [u8]> {
        let rest = self.0.trim_ascii_start();
        let word;
        (word, self.0) =
            rest.split_at(rest.iter().take_while(|it| !it.is_ascii_whitespace()).count());
        if word.is_empty() {
            return Err(Error::invalid("the line has fewer values than the header declares"));
        }
        Ok(word)
    }
}

impl Values for Text<'_> {
    fn next(&mut self, _: Scalar) -> Result<f64> {
        match number::plain_prefix(self.0.trim_ascii_start()) {
            Some((value, rest)) if rest.first().is_none_or(u8::is_ascii_whitespace) => {
                self.0 = rest;
                Ok(value)
            }
            _ => number::float(self.word()?),
        }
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
