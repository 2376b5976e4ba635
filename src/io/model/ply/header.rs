//! The header of a PLY file: its encoding, and what each property is to a mesh.

use crate::Precision;
use crate::io::error::quote;
use crate::io::lines::{Lines, words};
use crate::io::scalar::{ByteOrder, Scalar};
use crate::io::{Error, Result, number};

pub(super) struct Header {
    /// `None` for text.
    pub order: Option<ByteOrder>,
    pub elements: Vec<Element>,
    pub vertices: u64,
    pub precision: Precision,
}

pub(super) struct Element {
    pub name: Vec<u8>,
    pub count: u64,
    pub properties: Vec<Property>,
}

pub(super) struct Property {
    /// The type of a list's length.
    pub length: Option<Scalar>,
    pub scalar: Scalar,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Coordinate(usize),
    Corners,
    Other,
}

impl Element {
    fn has_one(&self, role: Role) -> bool {
        self.properties.iter().filter(|property| property.role == role).count() == 1
    }

    /// The fewest bytes that all its binary records take.
    pub fn least_bytes(&self) -> u64 {
        let sizes = self.properties.iter().map(|p| p.length.unwrap_or(p.scalar).size() as u64);
        self.count.saturating_mul(sizes.sum())
    }
}

pub(super) fn read(lines: &mut Lines) -> Result<Header> {
    if !lines.advance_to_words()? || !lines.text().trim_ascii().eq_ignore_ascii_case(b"ply") {
        return Err(Error::invalid("a PLY file must start with `ply`"));
    }
    let mut format = None;
    let mut elements: Vec<Element> = Vec::new();
    loop {
        if !lines.advance_to_words()? {
            return Err(Error::invalid("the file is truncated: it ends before `end_header`"));
        }
        let words: Vec<_> = words(lines.text()).take(6).collect();
        match (&words[..], elements.last_mut()) {
            ([b"end_header"], _) => break,
            ([b"comment" | b"obj_info", ..], _) => {}
            ([b"format", b"ascii", _], _) => format = Some(None),
            ([b"format", b"binary_little_endian", _], _) => format = Some(Some(ByteOrder::Little)),
            ([b"format", b"binary_big_endian", _], _) => format = Some(Some(ByteOrder::Big)),
            ([b"element", name, count], _) => elements.push(Element {
                name: name.to_ascii_lowercase(),
                count: number::count(count)?,
                properties: Vec::new(),
            }),
            ([b"property", b"list", length, item, name], Some(element)) => {
                add_property(element, Some(scalar(length)?), scalar(item)?, name);
            }
            ([b"property", item, name], Some(element)) => {
                add_property(element, None, scalar(item)?, name);
            }
            _ => {
                let cause = format!("{} does not belong in a PLY header", quote(lines.text()));
                return Err(Error::invalid(cause));
            }
        }
    }
    let order = format.ok_or_else(|| Error::invalid("the header has no `format` line"))?;
    elements.iter().try_for_each(check)?;

    let mut vertex_elements = elements.iter().filter(|element| element.name == b"vertex");
    let (Some(vertex), None) = (vertex_elements.next(), vertex_elements.next()) else {
        return Err(Error::invalid("the header must have one `vertex` element"));
    };
    let is_single = |p: &Property| p.role == Role::Other || p.scalar == Scalar::F32;
    let single = order.is_some() && vertex.properties.iter().all(is_single);
    let precision = if single { Precision::F32 } else { Precision::F64 };
    Ok(Header { order, vertices: vertex.count, precision, elements })
}

fn add_property(element: &mut Element, length: Option<Scalar>, scalar: Scalar, name: &[u8]) {
    let role = match (&element.name[..], length, &name.to_ascii_lowercase()[..]) {
        (b"vertex", None, &[axis @ b'x'..=b'z']) => Role::Coordinate((axis - b'x').into()),
        (b"face", Some(_), b"vertex_indices" | b"vertex_index") => Role::Corners,
        _ => Role::Other,
    };
    element.properties.push(Property { length, scalar, role });
}

fn check(element: &Element) -> Result<()> {
    let cause = match &element.name[..] {
        _ if element.count == 0 => return Ok(()),
        b"tristrips" => {
            return Err(Error::unsupported("PLY triangle strips are not supported; export faces"));
        }
        b"vertex" if !(0..3).all(|axis| element.has_one(Role::Coordinate(axis))) => {
            "a vertex needs the properties x, y and z, once each"
        }
        b"face" if !element.has_one(Role::Corners) => "a face needs one list `vertex_indices`",
        _ if element.properties.is_empty() => "an element has no properties",
        _ => return Ok(()),
    };
    Err(Error::invalid(cause))
}

fn scalar(name: &[u8]) -> Result<Scalar> {
    Ok(match name {
        b"char" | b"int8" => Scalar::I8,
        b"uchar" | b"uint8" => Scalar::U8,
        b"short" | b"int16" => Scalar::I16,
        b"ushort" | b"uint16" => Scalar::U16,
        b"int" | b"int32" => Scalar::I32,
        b"uint" | b"uint32" => Scalar::U32,
        b"int64" => Scalar::I64,
        b"uint64" => Scalar::U64,
        b"float" | b"float32" => Scalar::F32,
        b"double" | b"float64" => Scalar::F64,
        _ => return Err(Error::invalid(format!("{} is not a PLY type", quote(name)))),
    })
}
