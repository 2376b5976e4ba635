//! The first stage of a build: a binary BVH by the binned surface area heuristic (SAH; Wald 2007).

use super::{Bounds, WIDTH};
use crate::error::{Heed, Result};
use crate::memory::{self, TryGrow};
use crate::parallel::join;

const BINS: usize = 16;

/// From this depth on, sets are halved whatever the cost.
const MAX_HEURISTIC_DEPTH: usize = 48;

/// No tree is deeper: 26 halvings bring [`MAX_BOXES`](super::MAX_BOXES) boxes down to a leaf.
pub(super) const MAX_DEPTH: usize = MAX_HEURISTIC_DEPTH + 26;

/// Smaller sets are built on one thread.
const PARALLEL_BOXES: usize = 4096;

/// A node of the binary tree. Its first child follows it; children are ordered along `axis`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Branch {
    pub bounds: Bounds,
    /// How many boxes are below.
    pub count: u32,
    /// How far ahead the second child is; 0 in a leaf.
    pub second: u32,
    pub axis: u8,
}

/// Returns the nodes in depth-first order, and the boxes' indices in the order of the leaves.
pub(super) fn build(mut boxes: Vec<Bounds>, heed: Heed) -> Result<(Vec<Branch>, Vec<u32>)> {
    let mut indices = memory::collect(0..boxes.len() as u32)?;
    let mut nodes = memory::with_capacity(boxes.len() / 2)?;
    let extents = Extents::of(&boxes);
    Set { boxes: &mut boxes, indices: &mut indices, extents }.build(0, &mut nodes, heed)?;
    Ok((nodes, indices))
}

/// The bounds of some boxes, and of their doubled centres.
#[derive(Clone, Copy)]
struct Extents {
    boxes: Bounds,
    centers: Bounds,
}

impl Extents {
    const EMPTY: Self = Self { boxes: Bounds::EMPTY, centers: Bounds::EMPTY };

    fn of(boxes: &[Bounds]) -> Self {
        boxes.iter().fold(Self::EMPTY, |extents, &bounds| Self {
            boxes: extents.boxes.union(bounds),
            centers: extents.centers.union(bounds.doubled_center()),
        })
    }
}

/// Maps centres to bins on all three axes.
#[derive(Clone, Copy)]
struct Grid {
    origin: [f32; 4],
    scale: [f32; 4],
}

impl Grid {
    fn over(centers: Bounds) -> Self {
        let scale = |extent: f32| if extent > 1e-30 { 0.999 * BINS as f32 / extent } else { 0.0 };
        Self { origin: centers.min, scale: centers.extent().map(scale) }
    }

    #[inline(always)]
    fn bin(&self, bounds: &Bounds, axis: usize) -> usize {
        // Adding 2^23 leaves the nearest integer in the low bits, without a saturating conversion.
        const SHIFTER: f32 = (1 << 23) as f32;
        let center = bounds.min[axis] + bounds.max[axis];
        let position = (center - self.origin[axis]) * self.scale[axis] - 0.499;
        (position + 1.5 * SHIFTER).to_bits() as usize % BINS
    }
}

struct Set<'a> {
    boxes: &'a mut [Bounds],
    indices: &'a mut [u32],
    extents: Extents,
}

impl Set<'_> {
    fn build(mut self, depth: usize, nodes: &mut Vec<Branch>, heed: Heed) -> Result<()> {
        let (at, count) = (nodes.len(), self.boxes.len());
        nodes.try_push(Branch {
            bounds: self.extents.boxes,
            count: count as u32,
            second: 0,
            axis: 0,
        })?;
        if count <= WIDTH {
            return Ok(());
        }
        let grid = Grid::over(self.extents.centers);
        let plane = if depth < MAX_HEURISTIC_DEPTH { self.best_plane(&grid) } else { None };
        let (axis, middle) = match plane {
            Some((axis, bin)) => (axis, self.partition(|bounds| grid.bin(bounds, axis) < bin)),
            None => self.halve()?,
        };
        let (first, second) = self.split_at(middle);
        let second_at = if count < PARALLEL_BOXES {
            first.build(depth + 1, nodes, heed)?;
            let second_at = nodes.len();
            second.build(depth + 1, nodes, heed)?;
            second_at
        } else {
            heed()?;
            let mut later = memory::with_capacity(second.boxes.len() / 2)?;
            let (head, tail) = join(
                || first.build(depth + 1, nodes, heed),
                || second.build(depth + 1, &mut later, heed),
            );
            head.and(tail)?;
            let second_at = nodes.len();
            nodes.try_extend_from_slice(&later)?;
            second_at
        };
        nodes[at].second = (second_at - at) as u32;
        nodes[at].axis = axis as u8;
        Ok(())
    }

    /// The axis and the first bin of the second half that cost least, unless all centres share a bin.
    fn best_plane(&self, grid: &Grid) -> Option<(usize, usize)> {
        let mut bins = [[Bounds::EMPTY; BINS]; 3];
        let mut counts = [[0_u32; BINS]; 3];
        for bounds in &*self.boxes {
            for axis in 0..3 {
                let bin = grid.bin(bounds, axis);
                bins[axis][bin] = bins[axis][bin].union(*bounds);
                counts[axis][bin] += 1;
            }
        }
        // A leaf costs the same however full it is.
        let cost = |bounds: Bounds, count: u32| bounds.area() * count.div_ceil(WIDTH as u32) as f32;
        let mut best = (f32::INFINITY, None);
        for axis in 0..3 {
            let mut second_costs = [0.0; BINS];
            let (mut bounds, mut count) = (Bounds::EMPTY, 0);
            for bin in (1..BINS).rev() {
                (bounds, count) = (bounds.union(bins[axis][bin]), count + counts[axis][bin]);
                second_costs[bin] = cost(bounds, count);
            }
            (bounds, count) = (Bounds::EMPTY, 0);
            for bin in 1..BINS {
                (bounds, count) =
                    (bounds.union(bins[axis][bin - 1]), count + counts[axis][bin - 1]);
                let total = cost(bounds, count) + second_costs[bin];
                if total < best.0 && count > 0 && (count as usize) < self.boxes.len() {
                    best = (total, Some((axis, bin)));
                }
            }
        }
        best.1
    }

    /// Moves the boxes that pass `is_first` to the front, without a branch, and counts them.
    fn partition(&mut self, is_first: impl Fn(&Bounds) -> bool) -> usize {
        let mut middle = 0;
        for at in 0..self.boxes.len() {
            let first = is_first(&self.boxes[at]);
            self.boxes.swap(at, middle);
            self.indices.swap(at, middle);
            middle += usize::from(first);
        }
        middle
    }

    /// Splits at the median of the widest axis, rounded to whole leaves.
    fn halve(&mut self) -> Result<(usize, usize)> {
        let extent = self.extents.centers.extent();
        let axis =
            (0..3).fold(0, |best, axis| if extent[axis] > extent[best] { axis } else { best });
        let middle = (self.boxes.len() / 2).next_multiple_of(WIDTH);
        let center = |bounds: &Bounds| bounds.min[axis] + bounds.max[axis];
        let mut pairs =
            memory::collect(self.boxes.iter().copied().zip(self.indices.iter().copied()))?;
        pairs.select_nth_unstable_by(middle, |a, b| center(&a.0).total_cmp(&center(&b.0)));
        for (at, pair) in pairs.into_iter().enumerate() {
            (self.boxes[at], self.indices[at]) = pair;
        }
        Ok((axis, middle))
    }

    fn split_at(self, middle: usize) -> (Self, Self) {
        let (first, second) = self.boxes.split_at_mut(middle);
        let (first_indices, second_indices) = self.indices.split_at_mut(middle);
        (
            Self { extents: Extents::of(first), boxes: first, indices: first_indices },
            Self { extents: Extents::of(second), boxes: second, indices: second_indices },
        )
    }
}
