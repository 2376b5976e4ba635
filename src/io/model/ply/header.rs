//! The header of a PLY file: its encoding, and what each property is to a mesh.

use crate::Precision;
use crate::io::error::quote;
use crate::io::lines::{Lines, words};
use crate::io::scalar::{ByteOrder, Scalar};
use crate::io::{Error, Result, number};
use crate::memory::{self, TryGrow};

const KEYWORDS: [&str; 4] = ["format", "element", "property", "end_header"];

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
    pub name: Vec<u8>,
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

    /// Checks that a binary file of `len` bytes can hold all its records.
    pub fn check_length(&self, len: Option<u64>) -> Result<()> {
        let sizes = self.properties.iter().map(|p| p.length.unwrap_or(p.scalar).size() as u64);
        let least = self.count.saturating_mul(sizes.sum());
        len.filter(|&len| len < least).map_or(Ok(()), |len| {
            Err(Error::invalid(format!(
                "the file is truncated: its header promises {} of {}, but it has {len} bytes",
                self.count,
                quote(&self.name)
            )))
        })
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
        let is_keyword = |it: &str| words[0].eq_ignore_ascii_case(it.as_bytes());
        // Some programs write a comment without its keyword. A line of numbers is data.
        if !KEYWORDS.into_iter().any(is_keyword) && is_prose(lines.text()) {
            continue;
        }
        match (&words[..], elements.last_mut()) {
            ([b"end_header"], _) => break,
            ([b"comment" | b"obj_info", ..], _) => {}
            ([b"format", b"ascii", _], _) => format = Some(None),
            ([b"format", b"binary_little_endian", _], _) => format = Some(Some(ByteOrder::Little)),
            ([b"format", b"binary_big_endian", _], _) => format = Some(Some(ByteOrder::Big)),
            ([b"element", name, count], _) => elements.try_push(Element {
                name: lower_case(name)?,
                count: number::count(count)?,
                properties: Vec::new(),
            })?,
            ([b"property", b"list", length, item, name], Some(element)) => {
                add_property(element, Some(scalar(length)?), scalar(item)?, name)?;
            }
            ([b"property", item, name], Some(element)) => {
                add_property(element, None, scalar(item)?, name)?;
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

fn add_property(
    element: &mut Element,
    length: Option<Scalar>,
    scalar: Scalar,
    name: &[u8],
) -> Result<()> {
    let role = match (&element.name[..], length, &lower_case(name)?[..]) {
        (b"vertex", None, &[axis @ b'x'..=b'z']) => Role::Coordinate((axis - b'x').into()),
        (b"face", Some(_), b"vertex_indices" | b"vertex_index") => Role::Corners,
        _ => Role::Other,
    };
    let name = memory::copied(name)?;
    Ok(element.properties.try_push(Property { name, length, scalar, role })?)
}

fn lower_case(name: &[u8]) -> Result<Vec<u8>> {
    Ok(memory::collect(name.iter().map(u8::to_ascii_lowercase))?)
}

/// Whether a line is neither binary nor a record of numbers.
fn is_prose(line: &[u8]) -> bool {
    line.iter().all(|&byte| byte >= b'\t') && words(line).any(|word| number::float(word).is_err())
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
