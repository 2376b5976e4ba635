//! A cell's trees along the world's axes, for the queries whose shapes cannot be taken into a pose.
//!
//! Derivation: docs/numerics.md, "Instances".

use super::cell::Cell;
use super::pose::Pose;
use super::{Nodes, Tree};
use crate::bvh::{Bounds, Link, Node, WIDTH};
use crate::error_bounds::{POSED_BOX_PAD, SCENE_RADIUS, SLAB_PAD};
use crate::exact::{binary_exponent, times_power_of_two};
use crate::geom::{Frame, Precision};
use crate::vector::{Each, Vec3, dot, max, min};

#[derive(Clone, Copy)]
pub(crate) struct View {
    /// The coordinates that its nodes are in.
    pub frame: Frame,
    /// Present if the cell has a pose.
    map: Option<BoxMap>,
}

/// Takes boxes from a cell's frame to a view's.
#[derive(Clone, Copy)]
pub(crate) struct BoxMap {
    matrix: [Vec3; 3],
    shift: Vec3,
    pad: Vec3,
    /// For each octant of the world's directions, the cell's.
    octants: [u8; 8],
}

impl View {
    #[inline(always)]
    pub(super) fn plain(frame: Frame) -> Self {
        Self { frame, map: None }
    }

    #[inline(never)]
    pub(super) fn posed(cell: &Cell, pose: &Pose) -> Self {
        let bounds = pose.bounds(&cell.bounds).finite();
        let frame = Frame::around(Some([bounds.min, bounds.max]), Precision::F64);
        let exponent = binary_exponent(frame.scale) + binary_exponent(cell.frame.unit);
        let matrix =
            pose.transform.matrix.each(|row| row.each(|it| times_power_of_two(it, exponent)));
        let rounding = pose.rounding(&cell.bounds);
        let columns = pose.transform.columns();
        let octant = |octant: usize| {
            let direction = [0, 1, 2].each(|axis| if octant >> axis & 1 == 1 { -1.0 } else { 1.0 });
            (0..3).map(|axis| u8::from(dot(columns[axis], direction) < 0.0) << axis).sum()
        };
        let map = BoxMap {
            matrix,
            shift: frame.point(pose.transform.apply(cell.frame.center)),
            pad: rounding.each(|it| it * frame.scale),
            octants: std::array::from_fn(octant),
        };
        Self { frame, map: Some(map) }
    }

    #[inline(always)]
    pub fn nodes<'a>(&'a self, tree: &'a Tree) -> Nodes<'a> {
        Nodes { all: &tree.bvh.nodes, map: self.map.as_ref() }
    }
}

impl BoxMap {
    /// The loops run over the children, so that they vectorise.
    #[inline(always)]
    pub fn apply(&self, node: &Node) -> Node {
        let (mut out, mut centers, mut halves) = (*node, [[0.0; WIDTH]; 3], [[0.0; WIDTH]; 3]);
        for (axis, [lows, highs]) in node.planes.iter().enumerate() {
            for at in 0..WIDTH {
                let (low, high) = (f64::from(lows[at]), f64::from(highs[at]));
                centers[axis][at] = 0.5 * (low + high);
                // The planes may have lost an underflow, which the matrix could magnify.
                halves[axis][at] = (0.5 + 0.5 * POSED_BOX_PAD) * (high - low) + UNDERFLOW;
            }
        }
        for (axis, [lows, highs]) in out.planes.iter_mut().enumerate() {
            let row = self.matrix[axis];
            for at in 0..WIDTH {
                let center = dot(row, centers.each_ref().each(|it| it[at])) + self.shift[axis];
                let half =
                    dot(row.each(f64::abs), halves.each_ref().each(|it| it[at])) + self.pad[axis];
                // What has overflowed to NaN fills the frame.
                let low = max(center - half, -2.0 * SCENE_RADIUS) as f32;
                let high = min(center + half, 2.0 * SCENE_RADIUS) as f32;
                let is_used = node.children[at] != Link::NONE;
                lows[at] = if is_used { low - low.abs() * SLAB_PAD } else { Bounds::EMPTY.min[0] };
                highs[at] =
                    if is_used { high + high.abs() * SLAB_PAD } else { Bounds::EMPTY.max[0] };
            }
        }
        out.orders =
            std::array::from_fn(|octant| node.orders[usize::from(self.octants[octant]) % 8]);
        out
    }
}

const UNDERFLOW: f64 = f32::MIN_POSITIVE as f64;
