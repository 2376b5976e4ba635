//! Sorting rays that share a direction, a start or an end.
//!
//! Such rays differ in two coordinates. They are binned on a grid over those, and the cells are taken
//! along a Hilbert curve.

use std::sync::LazyLock;

use bytemuck::Zeroable;

use super::{Family, MOST_ROWS, Shared, l1_direction};
use crate::backends::simd::trace::PACKET;
use crate::driver::Isa;
use crate::driver::gather::RowList;
use crate::query::Rays;
use crate::vector::{Each, Vec3, add, max, min, scale, sub, sum_abs};

/// The most cells along a side of the grid.
const SIDE: usize = 256;

/// How many packets are looked at to judge a batch.
const SAMPLES: usize = 32;

/// Rays are sorted if their packets are more than this many times as wide as sorted ones would be, and more
/// than this many leaves wide.
const LOOSEST: f64 = 1.5;
const WIDEST: f64 = 4.0;

/// The cells, as `SIDE · y + x`, along a Hilbert curve. Each first 4^k of them fill a square.
static CURVE: LazyLock<Vec<u16>> = LazyLock::new(|| {
    let cell = |mut step: usize| {
        let (mut x, mut y) = (0, 0);
        for half in (0..SIDE.ilog2()).map(|level| 1 << level) {
            (x, y) = match step % 4 {
                0 => (y, x),
                1 => (x, y + half),
                2 => (x + half, y + half),
                _ => (2 * half - 1 - y, half - 1 - x),
            };
            step /= 4;
        }
        (SIDE * y + x) as u16
    };
    (0..SIDE * SIDE).map(cell).collect()
});

/// Gives rays two coordinates: across their direction, or on an octahedron around their point.
#[derive(Clone, Copy)]
struct Projection {
    /// The axis that the rays mostly run along, and which way.
    main: usize,
    sign: f64,
    /// Present if they are parallel.
    slopes: Option<[f64; 2]>,
}

impl Projection {
    /// The vectors must be [`turned`](Self::turned).
    #[inline(always)]
    fn place(&self, origin: Vec3, direction: Vec3) -> [f64; 2] {
        if let Some([x, y]) = self.slopes {
            return [origin[0] - x * origin[2], origin[1] - y * origin[2]];
        }
        let [x, y, z] = scale(direction, 1.0 / sum_abs(direction));
        let folded = [(1.0 - y.abs()).copysign(x), (1.0 - x.abs()).copysign(y)];
        let is_behind = z * self.sign < 0.0;
        [if is_behind { folded[0] } else { x }, if is_behind { folded[1] } else { y }]
    }

    /// With the main axis last.
    #[inline(always)]
    fn turned<T: Copy>(&self, all: [T; 3]) -> [T; 3] {
        [1, 2, 0].each(|axis| all[(self.main + axis) % 3])
    }
}

/// A grid for some rays.
#[derive(Clone, Copy)]
pub(in super::super) struct Sort {
    projection: Projection,
    corner: [f64; 2],
    /// Cells for each unit.
    density: f64,
    side: usize,
}

impl Sort {
    /// The grid, if the rays' own packets are so much wider than sorted ones that sorting pays.
    pub(super) fn plan(family: &Family) -> Option<Self> {
        let starts = (0..SAMPLES).map(|at| {
            // The golden ratio keeps the samples out of step with any rows.
            let share = (at as f64 + (at as f64 * 0.618).fract()) / SAMPLES as f64;
            (share * (family.rows - PACKET) as f64) as usize / PACKET * PACKET
        });
        // Rays that pass the scene by cost less to trace than to sort.
        if starts.clone().filter(|&row| !family.is_outside(row)).count() < SAMPLES / 4 {
            return None;
        }
        let mean = starts.clone().map(|row| l1_direction(&family.ray(row))).fold([0.0; 3], add);
        let main = (0..3).max_by(|&a, &b| mean[a].abs().total_cmp(&mean[b].abs()))?;
        let mut projection = Projection { main, sign: mean[main], slopes: None };
        let [x, y, z] = projection.turned(mean);
        projection.slopes = (family.shared == Shared::Direction).then_some([x / z, y / z]);
        let place = |row: usize| {
            let ray = family.ray(row);
            projection
                .place(projection.turned(ray.origin), projection.turned(ray.rounded_direction()))
        };
        let (mut low, mut high, mut spreads) = ([f64::MAX; 2], [f64::MIN; 2], [0.0; SAMPLES]);
        for (row, spread) in starts.zip(&mut spreads) {
            let places = [0, 21, 42, 63].map(|lane| place(row + lane));
            for axis in 0..2 {
                let least = places.iter().fold(f64::MAX, |least, it| min(it[axis], least));
                let most = places.iter().fold(f64::MIN, |most, it| max(it[axis], most));
                (low[axis], high[axis]) = (min(low[axis], least), max(high[axis], most));
                *spread += most - least;
            }
        }
        let extents = [high[0] - low[0], high[1] - low[1]];
        let sorted = 2.0 * (extents[0] * extents[1] * PACKET as f64 / family.rows as f64).sqrt();
        // Numbers that are not negative order as their bits do.
        let spread = f64::from_bits(*spreads.map(f64::to_bits).select_nth_unstable(SAMPLES / 2).1);
        let leaf = (extents[0] + extents[1]) * family.leaf_size / family.scene_size;
        let (width, side) = (1.1 * max(extents[0], extents[1]), (family.rows / 4).isqrt());
        let side = side.next_power_of_two().min(SIDE);
        let corner = [0, 1].each(|axis| low[axis].midpoint(high[axis]) - width / 2.0);
        (spread > max(LOOSEST * sorted, WIDEST * leaf)).then_some(Self {
            projection,
            corner,
            density: side as f64 / width,
            side,
        })
    }

    #[inline(always)]
    fn find_cells(&self, isa: Isa, rays: &Rays, start: usize, cells: &mut [u16]) {
        const BLOCK: usize = 128;
        let (mut block, last) = ([[0.0; BLOCK]; 6], (self.side - 1) as f64);
        let (Self { projection, corner, density, .. }, tail) =
            (*self, f64::from(rays.are_segments));
        let sources = &rays.columns()[..if projection.slopes.is_some() { 3 } else { 6 }];
        for (index, cells) in cells.chunks_mut(BLOCK).enumerate() {
            RowList::range(start + index * BLOCK, cells.len()).gather(isa, sources, &mut block);
            let [ox, oy, oz] = projection.turned([&block[0], &block[1], &block[2]]);
            let [hx, hy, hz] = projection.turned([&block[3], &block[4], &block[5]]);
            let mut wide = [0; BLOCK];
            for (at, cell) in wide.iter_mut().enumerate() {
                let origin = [ox[at], oy[at], oz[at]];
                let place =
                    projection.place(origin, sub([hx[at], hy[at], hz[at]], scale(origin, tail)));
                let step = |axis: usize| {
                    // Adding 2^52 leaves the nearest integer in the low bits. A NaN becomes 0.
                    let step = min(max((place[axis] - corner[axis]) * density - 0.5, 0.0), last);
                    (step + (1_u64 << 52) as f64).to_bits()
                };
                *cell = step(1) << SIDE.ilog2() | step(0);
            }
            cells.iter_mut().zip(wide).for_each(|(cell, wide)| *cell = wide as u16);
        }
    }
}

/// The memory for a counting sort.
#[derive(Zeroable)]
pub(in super::super) struct Sorter {
    cells: [u16; MOST_ROWS],
    /// How many rays each cell has, and then where its next one goes.
    places: [u32; SIDE * SIDE],
    order: [u32; MOST_ROWS],
}

impl Sorter {
    /// The `rows` rows from `start` on, counted from there, in their new order.
    pub fn sort(
        &mut self,
        isa: Isa,
        sort: &Sort,
        rays: &Rays,
        start: usize,
        rows: usize,
    ) -> &[u32] {
        let (cells, order) = (&mut self.cells[..rows], &mut self.order[..rows]);
        isa.vectorized(
            #[inline(always)]
            || sort.find_cells(isa, rays, start, cells),
        );
        self.places[..SIDE * sort.side].fill(0);
        cells.iter().for_each(|&cell| self.places[usize::from(cell)] += 1);
        let mut next = 0;
        for &cell in &CURVE[..sort.side * sort.side] {
            next += std::mem::replace(&mut self.places[usize::from(cell)], next);
        }
        for (row, &cell) in cells.iter().enumerate() {
            let place = &mut self.places[usize::from(cell)];
            order[*place as usize] = row as u32;
            *place += 1;
        }
        order
    }
}
