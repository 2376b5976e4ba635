//! The header of an `.npy` file: a Python dictionary with the type, order and shape.

use std::io::Read;

use npyz::{DType, NpyHeader, Order};

use super::field::Fields;
use super::respell::respell;
use crate::io::error::quote;
use crate::io::source::NPY_MAGIC;
use crate::io::{Error, Result};

const MAX_HEADER_BYTES: u64 = 1 << 20;

pub(super) struct ArrayHeader {
    /// The bytes before the data.
    pub len: u64,
    /// One without a name for a plain array.
    pub fields: Fields,
    pub structured: bool,
    pub fortran_order: bool,
    pub shape: Vec<u64>,
}

pub(super) fn read(stream: &mut impl Read) -> Result<ArrayHeader> {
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

    let header = parse(&text, start[6]).map_err(|cause| {
        let text = quote(text.trim_ascii());
        Error::invalid(format!("the .npy header {text} is malformed: {cause}"))
    })?;
    let dtype = header.dtype();
    let mut fields = Fields::default();
    match &dtype {
        DType::Record(all) => {
            all.iter().try_for_each(|it| fields.push_numpy(&it.name, &it.dtype))?
        }
        plain => fields.push_numpy("", plain)?,
    }
    Ok(ArrayHeader {
        len: (start.len() + length_bytes) as u64 + length,
        structured: matches!(dtype, DType::Record(_)),
        fields,
        fortran_order: header.order() == Order::Fortran,
        shape: header.shape().to_vec(),
    })
}

fn parse(text: &[u8], version: u8) -> std::result::Result<NpyHeader, String> {
    let text = respell(&match version {
        3 => String::from_utf8_lossy(text),
        _ => encoding_rs::mem::decode_latin1(text),
    })?;
    let file = [NPY_MAGIC, &[3, 0], &(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    // What follows a colon may repeat the whole header.
    NpyHeader::from_reader(&file[..])
        .map_err(|error| error.to_string().split(':').next().unwrap_or_default().to_owned())
}
