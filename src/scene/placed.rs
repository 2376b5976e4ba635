//! One cell as one instance has it: what a backend traverses.

use super::cell::Cell;
use super::group::Group;
use super::members::Members;
use super::pose::Pose;
use super::tree::pack;
use super::view::View;
use super::{CellVisibility, Name, Placement, Tree};
use crate::bvh::{Link, WIDTH};
use crate::error_bounds::{PLACEMENT_ERROR, SLAB_DRIFT};
use crate::geom::{Delta, Frame, Precision};
use crate::primitive::{Aabb, LeafRow, MAX_LEAF_WIDTH, Shape};
use crate::vector::{Each, Vec3, add, max, max_abs, sub};

/// A box of the world that holds the primitives which have these rounded `bounds` before any pose.
#[inline(always)]
pub(super) fn placed_bounds(bounds @ Aabb { min, max }: &Aabb, pose: Option<&Pose>) -> Aabb {
    let pad = |corner: &Vec3| corner.each(|it| it.abs() * PLACEMENT_ERROR + f64::MIN_POSITIVE);
    match pose {
        Some(pose) => pose.bounds(bounds),
        None => Aabb { min: sub(*min, pad(min)), max: add(*max, pad(max)) },
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    pub placement: Placement,
    pub(super) group: &'a Group,
    pub cell: &'a Cell,
    pub pose: Option<&'a Pose>,
    /// That of the row that it was found for; by default, of one without options.
    pub visibility: CellVisibility,
}

impl<'a> Placed<'a> {
    #[inline(always)]
    pub(super) fn new(group: &'a Group, placement: Placement, pose: Option<&'a Pose>) -> Self {
        let cell = &group.cells[placement.cell as usize];
        Self { placement, group, cell, pose, visibility: CellVisibility::ALL }
    }

    #[inline(always)]
    pub fn members(&self) -> &'a Members {
        &self.group.members
    }

    /// Whether its group has other cells.
    #[inline(always)]
    pub fn is_cut(&self) -> bool {
        self.group.cells.len() > 1
    }

    #[inline(always)]
    pub fn has_hidden_member(&self) -> bool {
        self.group.has_hidden_member()
    }

    #[inline(always)]
    pub fn name(&self, id: u32) -> Name {
        let (member, primitive) = self.members().resolve(id);
        Name {
            object: self.members().list[member].object,
            instance: self.placement.instance,
            primitive,
        }
    }

    #[inline(always)]
    pub fn sees_everything(&self) -> bool {
        self.visibility == CellVisibility::ALL && !self.has_hidden_member()
    }

    /// Whether the row can see a primitive.
    #[inline(always)]
    pub fn sees(&self, id: u32) -> bool {
        self.sees_everything() || self.visibility.sees(id, self.members().mask_of(id))
    }

    /// The name of a primitive, if the row can see it.
    #[inline(always)]
    pub fn visible(&self, id: u32) -> Option<Name> {
        self.sees(id).then(|| self.name(id))
    }

    /// A primitive as it is written out.
    #[inline(always)]
    pub fn shape(&self, id: u32) -> Shape {
        match self.pose {
            Some(pose) => pose.place(self.members().shape(id)),
            None => self.members().shape(id),
        }
    }

    /// Asks for what [`shape`](Self::shape) reads first, if it is the only mesh in its group.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn prefetch_shape(&self, id: u32) {
        if let [only] = &self.members().list[..]
            && let Some(faces) = only.baked.geometry.faces()
        {
            crate::prefetch::prefetch(faces.as_ptr().wrapping_add(id as usize), 1);
        }
    }

    /// Writes a column for each number of these triangles, if it is the only mesh in its group and has no pose.
    /// Each corner gets a number in `vertices` that no other point of that mesh has.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn gather_triangles<const N: usize>(
        &self,
        ids: &[u32],
        columns: &mut [[f64; N]; 9],
        vertices: &mut [[u32; 3]; N],
    ) -> bool {
        let ([only], None) = (&self.members().list[..], self.pose) else { return false };
        only.baked.gather_triangles(ids, columns, vertices);
        true
    }

    /// A box of the world that holds it. It may be infinite.
    #[inline(always)]
    pub fn bounds(&self) -> Aabb {
        placed_bounds(&self.cell.bounds, self.pose)
    }

    /// The least and the greatest [precision](super::SceneData::precision_of) of its objects, or wider bounds.
    #[inline(always)]
    pub fn precisions(&self) -> [Precision; 2] {
        match self.pose {
            Some(_) => [Precision::F64; 2],
            None if self.cell.frame.is_lossy => [self.members().least_precision(), Precision::F64],
            None => [Precision::F32; 2],
        }
    }

    /// No primitive is near a point with this `delta` that is farther from it than this.
    #[inline(always)]
    pub fn ceiling(&self, delta: Delta) -> f64 {
        match delta {
            Delta::Distance(_) => delta.ceiling(0.0),
            Delta::Rounding(_) => {
                delta.on(self.precisions()[0]).ceiling(max_abs(self.bounds().reach()))
            }
        }
    }

    /// Its trees along the world's axes.
    #[inline(always)]
    pub fn view(&self) -> View {
        match self.pose {
            Some(pose) => View::posed(self.cell, pose),
            None => View::plain(self.cell.frame),
        }
    }

    /// Fills `rows` as a leaf of written-out primitives, in the `frame` of its [view](Self::view).
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    #[inline(never)]
    pub fn write_leaf(
        &self,
        tree: &Tree,
        link: Link,
        frame: &Frame,
        rows: &mut [LeafRow; MAX_LEAF_WIDTH],
    ) {
        pack(tree.kind, frame, &tree.ids.as_chunks().0[link.leaf()], |id| self.shape(id), rows);
    }

    /// Makes `bounds` hold the [bounds](Shape::bounds) of each written-out primitive, and no more.
    pub(super) fn extend_bounds(&self, bounds: &mut Aabb) {
        if bounds.union(self.bounds()) != *bounds {
            let view = self.view();
            self.cell
                .trees
                .iter()
                .for_each(|tree| self.extend_below(&view, tree, Link::ROOT, bounds));
        }
    }

    /// Visits the children that stick out, the farthest first. Their planes may have lost an underflow.
    fn extend_below(&self, view: &View, tree: &Tree, link: Link, bounds: &mut Aabb) {
        if link.is_leaf() {
            let shapes = tree.ids[link.slots()].iter().map(|&id| self.shape(id).bounds());
            *bounds = shapes.fold(*bounds, Aabb::union);
            return;
        }
        let mut node = view.nodes(tree).get(link).into_owned();
        loop {
            let (low, high) = (view.frame.point(bounds.min), view.frame.point(bounds.max));
            let excess = |at: usize| {
                let sides = [0, 1, 2].each(|axis| {
                    let [lows, highs] = &node.planes[axis];
                    max(low[axis] - f64::from(lows[at]), f64::from(highs[at]) - high[axis])
                });
                max(max(sides[0], sides[1]), sides[2])
            };
            let left =
                (0..WIDTH).filter(|&at| node.children[at] != Link::NONE).map(|at| (at, excess(at)));
            let Some((at, _)) =
                left.filter(|it| it.1 >= -f64::from(SLAB_DRIFT)).max_by(|a, b| a.1.total_cmp(&b.1))
            else {
                return;
            };
            self.extend_below(
                view,
                tree,
                std::mem::replace(&mut node.children[at], Link::NONE),
                bounds,
            );
        }
    }
}
