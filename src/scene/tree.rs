//! The tree over one kind of primitive, with the `f32` copies that filters read.

use bytemuck::{Pod, Zeroable};

use super::masks::Masks;
use super::{Bodies, Frame};
use crate::bounds::{HOST_ROUNDOFF, SLAB_PAD, SMALL};
use crate::bvh::{Bounds, Bvh, WIDTH};
use crate::geom::Kind;
use crate::pages;
use crate::parallel::in_pieces;
use crate::vector::{Vec3, max, max_abs, min, norm_squared};

/// How many `f32` a leaf keeps for each primitive, in frame coordinates.
///
/// | Kind | Numbers |
/// |---|---|
/// | triangle | corner `a`, `b − a`, `c − a`, the longest edge's length plus [`SMALL`] |
/// | sphere | centre, radius |
/// | box | min, max |
pub(crate) const fn leaf_width(kind: Kind) -> usize {
    match kind {
        Kind::Triangle => 10,
        Kind::Sphere | Kind::Box => kind.width(),
    }
}

/// One number for each slot of a leaf.
pub(crate) type LeafRow = [f32; WIDTH];

/// Two rows, which fill a cache line.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line([LeafRow; 2]);

#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub kind: Kind,
    /// The number of primitives.
    pub len: usize,
    pub bvh: Bvh,
    /// [`leaf_width`] rows for each leaf.
    pub leaves: Vec<Line>,
    /// The primitive in each slot. A leaf's spare slots repeat its last, here and in `leaves`.
    pub ids: Vec<u32>,
    pub bounds: Bounds,
    /// As [`Bvh::leaf_size`].
    pub leaf_size: f32,
    /// The union of its objects' masks.
    pub mask: u32,
    /// Present if those differ.
    pub masks: Option<Masks>,
}

impl Tree {
    /// The tree over all primitives of `kind`, if there are any.
    pub(super) fn build(kind: Kind, bodies: &Bodies, frame: &Frame) -> Option<Self> {
        let mut all: Vec<u32> = bodies.ids(kind).collect();
        let len = all.len();
        all.resize(len.next_multiple_of(WIDTH), *all.last()?);
        let mut boxes = vec![Bounds::EMPTY; all.len()];
        let measure = |start: usize, boxes: &mut [Bounds]| {
            for (boxes, ids) in boxes.as_chunks_mut().0.iter_mut().zip(all[start..].as_chunks().0) {
                *boxes =
                    pack(kind, bodies, frame, ids, &mut [[0.0; WIDTH]; leaf_width(Kind::Triangle)]);
            }
        };
        in_pieces(0, &mut boxes[..], 1024 * WIDTH, &measure, &|(), ()| {});
        boxes.truncate(len);
        let (bvh, mut ids) = Bvh::build(boxes);
        ids.iter_mut().for_each(|index| *index = all[*index as usize]);
        let lines = ids.len() / WIDTH * leaf_width(kind) / 2;
        let mut leaves = pages::with_capacity(lines);
        leaves.resize(lines, Line::zeroed());
        let (bounds, leaf_size, mask, masks) = (Bounds::EMPTY, 0.0, 0, None);
        let mut tree = Self { kind, len, bvh, leaves, ids, bounds, leaf_size, mask, masks };
        tree.refit(bodies, frame);
        Some(tree)
    }

    /// Rewrites the leaves and the nodes' bounds, keeping the tree's structure.
    pub(super) fn refit(&mut self, bodies: &Bodies, frame: &Frame) {
        let (kind, ids) = (self.kind, self.ids.as_chunks().0);
        let rows = bytemuck::cast_slice_mut(&mut self.leaves);
        self.bvh.refit(rows, leaf_width(kind), &|leaf, rows| {
            let each = pack(kind, bodies, frame, &ids[leaf], rows);
            let bounds = each.into_iter().fold(Bounds::EMPTY, Bounds::union);
            Bounds {
                min: bounds.min.map(|plane| plane - plane.abs() * SLAB_PAD),
                max: bounds.max.map(|plane| plane + plane.abs() * SLAB_PAD),
            }
        });
        (self.bounds, self.leaf_size) = (self.bvh.bounds(), self.bvh.leaf_size());
        let mut masks = bodies.all.iter().filter(|body| body.kind == kind).map(|body| body.mask);
        self.mask = masks.clone().fold(0, |all, mask| all | mask);
        self.masks = masks.any(|mask| mask != self.mask).then(|| Masks::of(&self.bvh, ids, bodies));
    }

    /// Whether it outgrows the second-level cache. Until then, prefetching costs more than it saves.
    #[inline(always)]
    pub fn is_large(&self) -> bool {
        self.len >= 20_000
    }

    /// The masks that a walk must heed.
    #[inline(always)]
    pub fn masks_for(&self, is_selective: bool) -> Option<&Masks> {
        self.masks.as_ref().filter(|_| is_selective)
    }

    /// The rows of all leaves.
    #[inline(always)]
    pub fn rows(&self) -> &[LeafRow] {
        bytemuck::cast_slice(&self.leaves)
    }

    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&self.bvh.nodes[..])
            + size_of_val(&self.leaves[..])
            + size_of_val(&self.ids[..])
            + self.masks.as_ref().map_or(0, Masks::heap_bytes)
    }
}

/// Writes the primitives' leaf numbers to `rows`, and returns their bounds, whose planes may each be one
/// rounding too tight. The loops run over the lanes, so that they vectorise.
fn pack(
    kind: Kind,
    bodies: &Bodies,
    frame: &Frame,
    ids: &[u32; WIDTH],
    rows: &mut [LeafRow],
) -> [Bounds; WIDTH] {
    let mut given = [[0.0; WIDTH]; Kind::Triangle.width()];
    for (lane, &id) in ids.iter().enumerate() {
        for (column, number) in given.iter_mut().zip(bodies.shape(id).numbers()) {
            column[lane] = number;
        }
    }
    let point = |first: usize, lane: usize| {
        [given[first][lane], given[first + 1][lane], given[first + 2][lane]]
    };
    let store = |rows: &mut [LeafRow], lane: usize, vector: Vec3| {
        (0..3).for_each(|axis| rows[axis][lane] = vector[axis] as f32);
    };
    let (mut lows, mut highs) = ([[0.0; WIDTH]; 3], [[0.0; WIDTH]; 3]);
    match kind {
        Kind::Triangle => {
            let rows = &mut rows[..leaf_width(kind)];
            for lane in 0..WIDTH {
                let (a, b, c) = (point(0, lane), point(3, lane), point(6, lane));
                let (ab, ac, bc) = (frame.vector(a, b), frame.vector(a, c), frame.vector(b, c));
                let (a, b, c) = (frame.point(a), frame.point(b), frame.point(c));
                store(rows, lane, a);
                store(&mut rows[3..], lane, ab);
                store(&mut rows[6..], lane, ac);
                let longest = max(max(norm_squared(ab), norm_squared(ac)), norm_squared(bc));
                rows[9][lane] = (longest as f32).sqrt() + SMALL;
                for axis in 0..3 {
                    lows[axis][lane] = min(min(a[axis], b[axis]), c[axis]) as f32;
                    highs[axis][lane] = max(max(a[axis], b[axis]), c[axis]) as f32;
                }
            }
        }
        Kind::Sphere => {
            for (lane, radius) in given[3].into_iter().enumerate() {
                let (center, radius) = (frame.point(point(0, lane)), radius * frame.scale);
                store(rows, lane, center);
                rows[3][lane] = radius as f32;
                // `center ± radius` can cancel, so its error is not relative to itself.
                let reach = radius + (max_abs(center) + radius) * f64::from(HOST_ROUNDOFF);
                store(&mut lows, lane, center.map(|at| at - reach));
                store(&mut highs, lane, center.map(|at| at + reach));
            }
        }
        Kind::Box => {
            for lane in 0..WIDTH {
                store(&mut lows, lane, frame.point(point(0, lane)));
                store(&mut highs, lane, frame.point(point(3, lane)));
            }
            rows[..leaf_width(kind)].copy_from_slice([lows, highs].as_flattened());
        }
    }
    let corner = |[x, y, z]: &[LeafRow; 3], lane: usize| [x[lane], y[lane], z[lane], 0.0];
    std::array::from_fn(|lane| Bounds { min: corner(&lows, lane), max: corner(&highs, lane) })
}
