//! Capsules in named situations, and lists of overlaps. The awkward scenes have capsules too.

mod overlapping;
mod rays;
mod sweeps;

use crate::support::scenes::{moved, scaled};
use crate::support::{Body, Format, V3, along, shifted};

/// Where a situation is put. Small binary fractions lose nothing there.
#[derive(Clone, Copy, Debug)]
struct Site {
    format: Format,
    exponent: i32,
    offset: V3,
}

const SITES: [Site; 3] = [
    Site { format: Format::F32, exponent: 0, offset: [0.0; 3] },
    Site { format: Format::F64, exponent: 0, offset: [0.0; 3] },
    // Millimetres at survey coordinates.
    Site { format: Format::F64, exponent: -10, offset: [512_345.0, 5_412_345.0, 321.0] },
];

impl Site {
    fn length(&self, length: f64) -> f64 {
        shifted(length, self.exponent)
    }

    fn point(&self, point: V3) -> V3 {
        along(self.offset, self.length(1.0), point)
    }

    fn bodies(&self, body: &Body) -> Vec<Body> {
        moved(&scaled(std::slice::from_ref(body), self.exponent), self.offset)
    }
}
