//! Rays in the rows of a picture or a range image, which are traced in tiles of 8 × 8.

use super::{Family, Shared};
use crate::driver::TILE;
use crate::driver::row_order::RUN;
use crate::vector::{Vec3, norm_squared, normalize, sub};

/// The widest picture that is looked for.
const MOST_WIDTH: usize = 1 << 13;

/// A picture's rows are at most this many pixels' widths apart.
const MOST_ASPECT: f64 = 6.0;

#[derive(Clone, Copy)]
pub(in super::super) struct Picture {
    width: usize,
}

impl Picture {
    /// Looks for the first ray that comes back to the first, a row lower.
    pub(super) fn find(family: &Family) -> Option<Self> {
        let place = |row: usize| -> Vec3 {
            match (family.shared, family.ray(row)) {
                (Shared::Direction, ray) => ray.origin,
                (_, ray) => normalize(ray.rounded_direction()).unwrap_or_default(),
            }
        };
        let gap = |row: usize, to: Vec3| norm_squared(sub(place(row), to)).sqrt();
        let (first, most) = (place(0), MOST_WIDTH.min(family.rows / RUN));
        let step = gap(RUN, first) / RUN as f64;
        let is_even = |row: usize| (0.3 * step..3.0 * step).contains(&gap(row + 1, place(row)));
        if !(0..RUN).all(is_even) {
            return None;
        }
        // A row's end is looked for in runs, and then found exactly.
        let is_near = |row: &usize| gap(*row, first) < (RUN as f64 + MOST_ASPECT) * step;
        let near = (4 * RUN..most).step_by(RUN).find(is_near)?;
        let by_gap = |a: &usize, b: &usize| gap(*a, first).total_cmp(&gap(*b, first));
        let width = (near - RUN..near + 2 * RUN).min_by(by_gap)?;
        let is_row = |row: usize| gap(row + width, place(row)) < 2.0 * MOST_ASPECT * step;
        let probes = [0, width / 2, family.rows / 2, family.rows - width - 1];
        probes.into_iter().all(is_row).then_some(Self { width })
    }

    /// The rows that are put in order at a time: some bands of eight of the picture's rows.
    pub fn piece_rows(self) -> usize {
        let band = RUN * self.width;
        (4 * TILE).div_ceil(band) * band
    }

    /// Where each run of a piece of `rows` rows starts, tile by tile. A last part of a run is left out.
    pub fn runs(self, rows: usize) -> Vec<u32> {
        let (width, mut runs) = (self.width, Vec::with_capacity(rows / RUN));
        for band in (0..rows).step_by(RUN * width) {
            for column in (0..width).step_by(RUN) {
                for line in (0..RUN).map(|line| band + line * width) {
                    let start = line.next_multiple_of(RUN) + column;
                    if start < line + width && start + RUN <= rows {
                        runs.push(start as u32);
                    }
                }
            }
        }
        runs
    }
}
