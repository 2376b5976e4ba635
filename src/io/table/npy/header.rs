//! The header of an `.npy` file: a Python dictionary with the type, order and shape.

use std::io::Read;

use crate::io::error::quote;
use crate::io::scalar::{ByteOrder, Scalar};
use crate::io::{Error, Result, number};

const MAX_HEADER_BYTES: u64 = 1 << 20;
/// A structured type nests a tuple in a list in the dictionary, and a shape in that.
const MAX_DEPTH: usize = 4;

pub(super) struct Header {
    /// The bytes before the data.
    pub len: u64,
    /// One without a name for a plain array.
    pub fields: Vec<Field>,
    pub structured: bool,
    pub fortran_order: bool,
    pub shape: Vec<u64>,
}

pub(super) struct Field {
    pub name: Vec<u8>,
    pub descr: Vec<u8>,
    pub size: usize,
}

impl Field {
    fn new(name: &[u8], descr: &[u8]) -> Result<Self> {
        let digits = descr.get(2..).and_then(|rest| rest.split(|&byte| byte == b'[').next());
        let count = digits.and_then(|digits| str::from_utf8(digits).ok()?.parse::<u16>().ok());
        let count = usize::from(count.ok_or_else(|| unsupported_type(descr))?);
        let size = if descr[1] == b'U' { 4 * count } else { count };
        Ok(Self { name: name.to_vec(), descr: descr.to_vec(), size })
    }

    pub fn number_type(&self) -> Result<(Scalar, ByteOrder)> {
        let order = match self.descr[0] {
            b'<' => ByteOrder::Little,
            b'>' => ByteOrder::Big,
            b'|' | b'=' => ByteOrder::NATIVE,
            _ => return Err(unsupported_type(&self.descr)),
        };
        let scalar = match &self.descr[1..] {
            b"f4" => Scalar::F32,
            b"f8" => Scalar::F64,
            b"i1" => Scalar::I8,
            b"i2" => Scalar::I16,
            b"i4" => Scalar::I32,
            b"i8" => Scalar::I64,
            b"u1" => Scalar::U8,
            b"u2" => Scalar::U16,
            b"u4" => Scalar::U32,
            b"u8" => Scalar::U64,
            _ => return Err(unsupported_type(&self.descr)),
        };
        Ok((scalar, order))
    }
}

fn unsupported_type(descr: &[u8]) -> Error {
    let cause = format!("the type {} is not float32, float64 or an integer", quote(descr));
    Error::unsupported(cause)
}

fn malformed() -> Error {
    Error::invalid("the .npy header is malformed")
}

pub(super) fn read(stream: &mut impl Read) -> Result<Header> {
    let mut start = [0; 8];
    stream.read_exact(&mut start)?;
    let length_bytes = match start[6] {
        1 => 2,
        2 | 3 => 4,
        version => return Err(Error::unsupported(format!(".npy version {version} is unknown"))),
    };
    let mut length = [0; 8];
    stream.read_exact(&mut length[..length_bytes])?;
    let length = u64::from_le_bytes(length);
    if length > MAX_HEADER_BYTES {
        return Err(Error::limit("the .npy header is longer than 1 MiB"));
    }
    let mut text = vec![0; length as usize];
    stream.read_exact(&mut text)?;

    let Literal::Group(entries) = literal(&mut &text[..], 0)? else { return Err(malformed()) };
    let get = |key: &[u8]| {
        let mut entries = entries.as_chunks().0.iter();
        entries.find_map(|[name, value]| (*name == Literal::Atom(key)).then_some(value))
    };
    let (
        Some(descr),
        Some(Literal::Atom(order @ (b"True" | b"False"))),
        Some(Literal::Group(shape)),
    ) = (get(b"descr"), get(b"fortran_order"), get(b"shape"))
    else {
        return Err(malformed());
    };
    Ok(Header {
        len: (start.len() + length_bytes) as u64 + length,
        fields: match descr {
            Literal::Atom(descr) => vec![Field::new(b"", descr)?],
            Literal::Group(fields) => fields.iter().map(field).collect::<Result<_>>()?,
        },
        structured: matches!(descr, Literal::Group(_)),
        fortran_order: *order == b"True",
        shape: shape.iter().map(dimension).collect::<Result<_>>()?,
    })
}

fn field(literal: &Literal) -> Result<Field> {
    if let Literal::Group(parts) = literal
        && let [Literal::Atom(name), Literal::Atom(descr)] = parts[..]
    {
        return Field::new(name, descr);
    }
    Err(Error::unsupported("each field of a structured array must be a single value"))
}

fn dimension(literal: &Literal) -> Result<u64> {
    match literal {
        // Python 2 ended long integers with an L.
        Literal::Atom(digits) => number::count(digits.strip_suffix(b"L").unwrap_or(digits))
            .map_err(|error| error.within("the array's shape")),
        Literal::Group(_) => Err(malformed()),
    }
}

#[derive(PartialEq)]
enum Literal<'a> {
    /// A string, number or truth value.
    Atom(&'a [u8]),
    /// The items of a tuple or list, or the keys and values of a dictionary in turn.
    Group(Vec<Literal<'a>>),
}

fn literal<'a>(rest: &mut &'a [u8], depth: usize) -> Result<Literal<'a>> {
    match rest.trim_ascii_start() {
        [b'{' | b'[' | b'(', inner @ ..] if depth < MAX_DEPTH => {
            *rest = inner;
            let mut items = Vec::new();
            loop {
                match rest.trim_ascii_start() {
                    [b',' | b':', after @ ..] => *rest = after,
                    [b'}' | b']' | b')', after @ ..] => {
                        *rest = after;
                        return Ok(Literal::Group(items));
                    }
                    _ => items.push(literal(rest, depth + 1)?),
                }
            }
        }
        [mark @ (b'\'' | b'"'), text @ ..] => {
            let end = text.iter().position(|byte| byte == mark).ok_or_else(malformed)?;
            *rest = &text[end + 1..];
            Ok(Literal::Atom(&text[..end]))
        }
        text => {
            let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            *rest = &text[length..];
            if length == 0 { Err(malformed()) } else { Ok(Literal::Atom(&text[..length])) }
        }
    }
}
