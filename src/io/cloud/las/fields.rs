//! Makes plain fields, with the names that laspy gives them, of a LAS point's packed ones.

use super::header::{Header, at, padded};
use crate::io::Result;
use crate::io::scalar::ByteOrder;
use crate::io::scalar::Scalar::{self, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
use crate::memory::TryGrow;

/// Names, with the byte that each lies in, its lowest bit and its number of bits.
type BitFields = &'static [(&'static str, usize, u8, u8)];

const OLD_BITS: BitFields = &[
    ("return_number", 14, 0, 3),
    ("number_of_returns", 14, 3, 3),
    ("scan_direction_flag", 14, 6, 1),
    ("edge_of_flight_line", 14, 7, 1),
    ("classification", 15, 0, 5),
    ("synthetic", 15, 5, 1),
    ("key_point", 15, 6, 1),
    ("withheld", 15, 7, 1),
];
const NEW_BITS: BitFields = &[
    ("return_number", 14, 0, 4),
    ("number_of_returns", 14, 4, 4),
    ("synthetic", 15, 0, 1),
    ("key_point", 15, 1, 1),
    ("withheld", 15, 2, 1),
    ("overlap", 15, 3, 1),
    ("scanner_channel", 15, 4, 2),
    ("scan_direction_flag", 15, 6, 1),
    ("edge_of_flight_line", 15, 7, 1),
];

/// Fields that follow each other.
type Run = &'static [(&'static str, Scalar)];

/// Where the fields after the packed ones start.
const RUNS_AT: usize = 16;
const OLD: Run = &[("scan_angle_rank", I8), ("user_data", U8), ("point_source_id", U16)];
const NEW: Run =
    &[("classification", U8), ("user_data", U8), ("scan_angle", I16), ("point_source_id", U16)];
const TIME: Run = &[("gps_time", F64)];
const RGB: Run = &[("red", U16), ("green", U16), ("blue", U16)];
const NIR: Run = &[("nir", U16)];
/// Waveforms come after these, and are skipped.
const FORMATS: [&[Run]; 11] = [
    &[OLD],
    &[OLD, TIME],
    &[OLD, RGB],
    &[OLD, TIME, RGB],
    &[OLD, TIME],
    &[OLD, TIME, RGB],
    &[NEW, TIME],
    &[NEW, TIME, RGB],
    &[NEW, TIME, RGB, NIR],
    &[NEW, TIME],
    &[NEW, TIME, RGB, NIR],
];

/// The types of extra bytes, by their codes from 1.
const EXTRA_TYPES: [Scalar; 10] = [U8, I8, U16, I16, U32, I32, U64, I64, F32, F64];
const DESCRIPTION_SIZE: usize = 192;

/// Makes the next bytes of a record from those at an offset of the point.
#[derive(Clone, Copy)]
enum Step {
    Copy { size: usize },
    Bits { shift: u8, mask: u8 },
    Scale { scalar: Scalar, scale: f64, offset: f64 },
}

#[derive(Clone)]
pub(super) struct Conversion {
    pub fields: Vec<(String, Scalar)>,
    pub point_size: usize,
    scales: [f64; 3],
    offsets: [f64; 3],
    /// For all but the coordinates.
    steps: Vec<(usize, Step)>,
}

impl Conversion {
    pub fn new(header: &Header, only_coordinates: bool) -> Self {
        let Header { scales, offsets, record_size: point_size, .. } = *header;
        let fields = ["x", "y", "z"].map(|name| (name.into(), F64)).into();
        let mut all = Self { fields, point_size, scales, offsets, steps: Vec::new() };
        if only_coordinates {
            return all;
        }
        all.copy("intensity", U16, 12);
        for &(name, byte, shift, bits) in if header.format < 6 { OLD_BITS } else { NEW_BITS } {
            all.fields.push((name.into(), U8));
            all.steps.push((byte, Step::Bits { shift, mask: (1 << bits) - 1 }));
        }
        let mut offset = RUNS_AT;
        for &(name, scalar) in FORMATS[usize::from(header.format)].iter().copied().flatten() {
            all.copy(name, scalar, offset);
            offset += scalar.size();
        }
        all.add_extras(&header.extras, point_size - header.extra_size);
        all
    }

    pub fn has_only_coordinates(&self) -> bool {
        self.steps.is_empty()
    }

    fn copy(&mut self, name: &str, scalar: Scalar, offset: usize) {
        self.fields.push((name.into(), scalar));
        match self.steps.last_mut() {
            Some((start, Step::Copy { size })) if *start + *size == offset => {
                *size += scalar.size()
            }
            _ => self.steps.push((offset, Step::Copy { size: scalar.size() })),
        }
    }

    /// Adds the extra bytes from `offset` on that are single numbers with a name of their own.
    fn add_extras(&mut self, descriptions: &[u8], mut offset: usize) {
        for description in descriptions.as_chunks::<DESCRIPTION_SIZE>().0 {
            let (code, options) = (usize::from(description[2]), description[3]);
            let scalar = EXTRA_TYPES[(code + 9) % 10];
            // Code 0 is that many bytes of no type, and those from 11 are pairs and triples.
            let size = if code == 0 { options.into() } else { code.div_ceil(10) * scalar.size() };
            if code > 30 || offset + size > self.point_size {
                return;
            }
            let name = String::from_utf8_lossy(padded(&description[4..36]));
            let is_taken = self.fields.iter().any(|field| field.0.eq_ignore_ascii_case(&name));
            let given = |bit: u8, place| {
                (options >> bit & 1 == 1).then(|| f64::from_le_bytes(at(description, place)))
            };
            match (given(3, 112), given(4, 136)) {
                _ if !(1..=10).contains(&code) || name.is_empty() || is_taken => {}
                (None, None) => self.copy(&name, scalar, offset),
                (scale, shift) => {
                    let (scale, shift) = (scale.unwrap_or(1.0), shift.unwrap_or(0.0));
                    self.fields.push((name.into(), F64));
                    self.steps.push((offset, Step::Scale { scalar, scale, offset: shift }));
                }
            }
            offset += size;
        }
    }

    pub fn record_size(&self) -> usize {
        self.fields.iter().map(|field| field.1.size()).sum()
    }

    /// Appends a little-endian record for each point.
    pub fn append(&self, points: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let (size, start) = (self.record_size(), out.len());
        let added = points.len() / self.point_size * size;
        out.try_grow(added)?;
        out.resize(start + added, 0);
        let (out, points) = (&mut out[start..], points.chunks_exact(self.point_size));
        for (record, point) in out.chunks_exact_mut(size).zip(points.clone()) {
            let (to, from) = (record[..24].as_chunks_mut().0, point[..12].as_chunks().0);
            for axis in 0..3 {
                let stored = f64::from(i32::from_le_bytes(from[axis]));
                to[axis] = (stored * self.scales[axis] + self.offsets[axis]).to_le_bytes();
            }
        }
        let mut to = 24;
        for &(from, step) in &self.steps {
            let pairs = out.chunks_exact_mut(size).zip(points.clone());
            to += match step {
                Step::Copy { size: 2 } => {
                    pairs.for_each(|it| it.0[to..to + 2].copy_from_slice(&it.1[from..from + 2]));
                    2
                }
                Step::Copy { size } => {
                    pairs.for_each(|it| it.0[to..][..size].copy_from_slice(&it.1[from..][..size]));
                    size
                }
                Step::Bits { shift, mask } => {
                    pairs.for_each(|(record, point)| record[to] = point[from] >> shift & mask);
                    1
                }
                Step::Scale { scalar, scale, offset } => {
                    for (record, point) in pairs {
                        let stored = scalar.decode(&point[from..], ByteOrder::Little);
                        let value = stored.unwrap_or(f64::NAN) * scale + offset;
                        record[to..to + 8].copy_from_slice(&value.to_le_bytes());
                    }
                    8
                }
            };
        }
        Ok(())
    }
}
