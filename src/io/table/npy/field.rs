//! One value in each row of a binary table.

use npyz::{DType, Endianness, TypeChar, TypeStr};

use crate::Floats;
use crate::io::scalar::{ByteOrder, Scalar};
use crate::io::table::kept::{Cells, Texts};
use crate::io::{Error, Result};
use crate::memory::{self, TryGrow};

/// An array in a field is taken apart if it has at most as many values as a 4 × 4 matrix.
const MAX_PARTS: u64 = 16;

pub(super) struct Field {
    pub name: String,
    /// The bytes before it in a row.
    pub offset: usize,
    pub size: usize,
    kind: Kind,
    order: ByteOrder,
}

#[derive(Clone)]
enum Kind {
    Number(Scalar),
    Flag,
    Utf8,
    Utf32,
    /// What a message calls a type that is not read.
    Other(String),
}

/// The fields of a row, one after the other.
#[derive(Default)]
pub(super) struct Fields(pub Vec<Field>);

impl Fields {
    pub fn row_bytes(&self) -> usize {
        self.0.last().map_or(0, |last| last.offset.saturating_add(last.size))
    }

    pub fn push_number(&mut self, name: String, scalar: Scalar, order: ByteOrder) {
        self.push(name, scalar.size(), Kind::Number(scalar), order);
    }

    /// Adds a NumPy field. A vector `a` becomes `a_x`, `a_y` and `a_z`, and other small arrays likewise.
    pub fn push_numpy(&mut self, name: &str, dtype: &DType) -> Result<()> {
        let (mut shape, mut inner) = (Vec::new(), dtype);
        while let DType::Array(len, element) = inner {
            shape.push(*len);
            inner = element;
        }
        let size = |dtype: &DType| dtype.num_bytes().ok_or_else(|| unsupported(&describe(inner)));
        let axis = |at: u64| ["x", "y", "z"][at as usize % 3];
        let parts: Vec<_> = match shape[..] {
            [] | [1] => vec![name.to_owned()],
            [3] => (0..3).map(|at| format!("{name}_{}", axis(at))).collect(),
            [len @ 2..=MAX_PARTS] => (0..len).map(|at| format!("{name}_{at}")).collect(),
            [rows @ 2..=3, 3] => {
                (0..3 * rows).map(|at| format!("{name}_{}_{}", at / 3, axis(at))).collect()
            }
            [rows @ 3..=4, 4] => {
                (0..4 * rows).map(|at| format!("{name}_m{}{}", at / 4, at % 4)).collect()
            }
            _ => Vec::new(),
        };
        match inner {
            DType::Plain(descr) if !parts.is_empty() => {
                let (size, (kind, order)) = (size(inner)?, kind_of(descr));
                parts.into_iter().for_each(|name| self.push(name, size, kind.clone(), order));
            }
            _ => {
                let kind = Kind::Other(describe(dtype));
                self.push(name.to_owned(), size(dtype)?, kind, ByteOrder::NATIVE);
            }
        }
        Ok(())
    }

    fn push(&mut self, name: String, size: usize, kind: Kind, order: ByteOrder) {
        self.0.push(Field { name, offset: self.row_bytes(), size, kind, order });
    }
}

fn describe(dtype: &DType) -> String {
    match dtype {
        DType::Plain(descr) => format!("the type `{descr}`"),
        DType::Array(..) => "an array of that shape".into(),
        DType::Record(_) => "a nested record".into(),
    }
}

fn unsupported(what: &str) -> Error {
    Error::unsupported(format!("{what} is not float32, float64 or an integer"))
}

fn kind_of(descr: &TypeStr) -> (Kind, ByteOrder) {
    let order = match descr.endianness() {
        Endianness::Little => ByteOrder::Little,
        Endianness::Big => ByteOrder::Big,
        Endianness::Irrelevant => ByteOrder::NATIVE,
    };
    let kind = match (descr.type_char(), descr.num_bytes().unwrap_or(0)) {
        (TypeChar::Float, 4) => Kind::Number(Scalar::F32),
        (TypeChar::Float, 8) => Kind::Number(Scalar::F64),
        (TypeChar::Int, 1) => Kind::Number(Scalar::I8),
        (TypeChar::Int, 2) => Kind::Number(Scalar::I16),
        (TypeChar::Int, 4) => Kind::Number(Scalar::I32),
        (TypeChar::Int, 8) => Kind::Number(Scalar::I64),
        (TypeChar::Uint, 1) => Kind::Number(Scalar::U8),
        (TypeChar::Uint, 2) => Kind::Number(Scalar::U16),
        (TypeChar::Uint, 4) => Kind::Number(Scalar::U32),
        (TypeChar::Uint, 8) => Kind::Number(Scalar::U64),
        (TypeChar::Bool, 1) => Kind::Flag,
        (TypeChar::ByteStr, 1..) => Kind::Utf8,
        (TypeChar::UnicodeStr, 1..) => Kind::Utf32,
        _ => Kind::Other(format!("the type `{descr}`")),
    };
    (kind, order)
}

impl Field {
    pub fn number_type(&self) -> Result<(Scalar, ByteOrder)> {
        Err(self.place(match &self.kind {
            &Kind::Number(scalar) => return Ok((scalar, self.order)),
            Kind::Flag => unsupported("a boolean"),
            Kind::Utf8 | Kind::Utf32 => unsupported("a text"),
            Kind::Other(what) => unsupported(what),
        }))
    }

    fn place(&self, error: Error) -> Error {
        if self.name.is_empty() { error } else { error.within(format!("column {}", self.name)) }
    }

    /// Room for its cells, in a type that changes none of them.
    pub fn cells(&self) -> Result<Cells> {
        Ok(match &self.kind {
            Kind::Number(Scalar::F32) => Cells::Floats(Floats::F32(Vec::new())),
            Kind::Number(Scalar::F64) => Cells::Floats(Floats::F64(Vec::new())),
            Kind::Number(Scalar::U64) => Cells::Unsigned(Vec::new()),
            Kind::Number(_) => Cells::Signed(Vec::new()),
            Kind::Flag => Cells::Flags(Vec::new()),
            Kind::Utf8 | Kind::Utf32 => Cells::Texts(Texts::default()),
            Kind::Other(what) => {
                let cause = format!("{what} cannot be kept, as numbers, booleans and texts can");
                return Err(self.place(Error::unsupported(cause)));
            }
        })
    }

    /// Appends the value at the start of `bytes` to what [`Field::cells`] has given.
    pub fn keep(&self, bytes: &[u8], cells: &mut Cells) -> Result<()> {
        let (bytes, order) = (&bytes[..self.size], self.order);
        let pushed: memory::Result<()> = match (cells, &self.kind) {
            (Cells::Floats(Floats::F32(all)), _) => {
                all.try_push(f32::from_le_bytes(order.to_little(bytes)))
            }
            (Cells::Floats(Floats::F64(all)), _) => {
                all.try_push(f64::from_le_bytes(order.to_little(bytes)))
            }
            (Cells::Unsigned(all), _) => all.try_push(u64::from_le_bytes(order.to_little(bytes))),
            (Cells::Signed(all), &Kind::Number(scalar)) if scalar != Scalar::I64 => {
                all.try_push(scalar.decode(bytes, order)? as i64)
            }
            (Cells::Signed(all), _) => all.try_push(i64::from_le_bytes(order.to_little(bytes))),
            (Cells::Flags(all), _) => all.try_push(bytes[0] != 0),
            (Cells::Texts(texts), Kind::Utf8) => {
                let end = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
                return texts.push_utf8(&bytes[..end]).map_err(|error| self.place(error));
            }
            (Cells::Texts(texts), _) => {
                let code = |it: &[u8]| char::from_u32(u32::from_le_bytes(order.to_little(it)));
                let text: Option<String> = bytes.chunks_exact(4).map(code).collect();
                let text = text.ok_or_else(|| self.place(Error::invalid("it is not Unicode")))?;
                texts.push(text.trim_end_matches('\0'))
            }
        };
        Ok(pushed?)
    }
}
