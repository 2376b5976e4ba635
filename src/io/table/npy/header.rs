//! The header of an `.npy` file: a Python dictionary with the type, order and shape.

use std::io::Read;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

use super::respell::respell;
use crate::io::error::quote;
use crate::io::scalar::{ByteOrder, Scalar};
use crate::io::source::NPY_MAGIC;
use crate::io::{Error, Result};

const MAX_HEADER_BYTES: u64 = 1 << 20;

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
    pub name: String,
    descr: TypeStr,
    pub size: usize,
}

impl Field {
    fn new(name: String, dtype: DType) -> Result<Self> {
        let DType::Plain(descr) = dtype else {
            let cause = "each field of a structured array must be a single value";
            return Err(Error::unsupported(cause));
        };
        let size = descr.num_bytes().ok_or_else(|| unsupported_type(&descr))?;
        Ok(Self { name, descr, size })
    }

    pub fn number_type(&self) -> Result<(Scalar, ByteOrder)> {
        let order = match self.descr.endianness() {
            Endianness::Little => ByteOrder::Little,
            Endianness::Big => ByteOrder::Big,
            Endianness::Irrelevant => ByteOrder::NATIVE,
        };
        let scalar = match (self.descr.type_char(), self.size) {
            (TypeChar::Float, 4) => Scalar::F32,
            (TypeChar::Float, 8) => Scalar::F64,
            (TypeChar::Int, 1) => Scalar::I8,
            (TypeChar::Int, 2) => Scalar::I16,
            (TypeChar::Int, 4) => Scalar::I32,
            (TypeChar::Int, 8) => Scalar::I64,
            (TypeChar::Uint, 1) => Scalar::U8,
            (TypeChar::Uint, 2) => Scalar::U16,
            (TypeChar::Uint, 4) => Scalar::U32,
            (TypeChar::Uint, 8) => Scalar::U64,
            _ => return Err(unsupported_type(&self.descr)),
        };
        Ok((scalar, order))
    }
}

fn unsupported_type(descr: &TypeStr) -> Error {
    Error::unsupported(format!("the type `{descr}` is not float32, float64 or an integer"))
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

    let header = parse(&text).map_err(|cause| {
        let text = quote(text.trim_ascii());
        Error::invalid(format!("the .npy header {text} is malformed: {cause}"))
    })?;
    let dtype = header.dtype();
    Ok(Header {
        len: (start.len() + length_bytes) as u64 + length,
        structured: matches!(dtype, DType::Record(_)),
        fields: match dtype {
            DType::Record(fields) => {
                fields.into_iter().map(|it| Field::new(it.name, it.dtype)).collect::<Result<_>>()?
            }
            plain => vec![Field::new(String::new(), plain)?],
        },
        fortran_order: header.order() == Order::Fortran,
        shape: header.shape().to_vec(),
    })
}

fn parse(text: &[u8]) -> std::result::Result<NpyHeader, String> {
    let text = respell(&String::from_utf8_lossy(text))?;
    let file = [NPY_MAGIC, &[3, 0], &(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    // What follows a colon may repeat the whole header.
    NpyHeader::from_reader(&file[..])
        .map_err(|error| error.to_string().split(':').next().unwrap_or_default().to_owned())
}
