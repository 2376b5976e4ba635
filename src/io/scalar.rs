//! Binary numbers of the types that PLY, glTF and `.npy` store.

use super::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };

    #[inline]
    pub fn to_little<const N: usize>(self, bytes: &[u8]) -> [u8; N] {
        let mut array = [0; N];
        array.copy_from_slice(&bytes[..N]);
        if self == Self::Big {
            array.reverse();
        }
        array
    }
}

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The exact value at the start of `bytes`, which must hold at least [`Self::size`] bytes.
    #[inline(always)]
    pub fn decode(self, bytes: &[u8], order: ByteOrder) -> Result<f64> {
        Ok(match self {
            Self::I8 => i8::from_le_bytes(order.to_little(bytes)).into(),
            Self::U8 => u8::from_le_bytes(order.to_little(bytes)).into(),
            Self::I16 => i16::from_le_bytes(order.to_little(bytes)).into(),
            Self::U16 => u16::from_le_bytes(order.to_little(bytes)).into(),
            Self::I32 => i32::from_le_bytes(order.to_little(bytes)).into(),
            Self::U32 => u32::from_le_bytes(order.to_little(bytes)).into(),
            Self::I64 => exact(i64::from_le_bytes(order.to_little(bytes)).into())?,
            Self::U64 => exact(u64::from_le_bytes(order.to_little(bytes)).into())?,
            Self::F32 => f32::from_le_bytes(order.to_little(bytes)).into(),
            Self::F64 => f64::from_le_bytes(order.to_little(bytes)),
        })
    }
}

fn exact(integer: i128) -> Result<f64> {
    let value = integer as f64;
    if value as i128 == integer {
        Ok(value)
    } else {
        Err(Error::invalid(format!(
            "{integer} is an integer that a 64-bit float cannot hold exactly"
        )))
    }
}
