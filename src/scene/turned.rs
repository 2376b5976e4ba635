//! A mover's mesh in one row's rotation, and what sweeps ask of it as a whole.

use std::cmp::Ordering;

use super::cell::in_frame;
use super::pose::Pose;
use super::traverse::{Children, Visitor};
use super::{Faces, MoverMesh, Nodes, Placed, Placement, Tree, View};
use crate::bvh::{Bvh, Link, Node};
use crate::error_bounds::SLAB_DRIFT;
use crate::geom::{Frame, Precision, Transform};
use crate::predicate::mesh::{ExactOffset, ExactVector, SeparatingAxis};
use crate::primitive::Aabb;
use crate::vector::{Each, Vec3, add};

/// Up to this many faces, measuring the leaves costs less than the loose boxes of a pose do.
pub(super) const FEW_FACES: usize = 2048;

/// Its faces are turned as they are needed.
pub(crate) struct TurnedMesh<'a> {
    mesh: &'a MoverMesh,
    pose: Option<Pose>,
    /// For a turned mesh of [few faces](FEW_FACES): the least box around each leaf, and the tree over those.
    fitted: Option<(Vec<Aabb>, Bvh)>,
    pub view: View,
    /// A box that holds its faces.
    pub bounds: Aabb,
    /// Whether it is closed and has an interior.
    pub is_solid: bool,
}

impl<'a> TurnedMesh<'a> {
    pub fn unturned(mesh: &'a MoverMesh) -> Self {
        let view = View::plain(mesh.group.cells[0].frame);
        let (bounds, is_solid) = (mesh.bounds(), mesh.is_solid);
        Self { mesh, pose: None, fitted: None, view, bounds, is_solid }
    }

    /// Gives it this rotation in place of its last. `None` if a turned vertex is not finite.
    pub fn turn(&mut self, rotation: Transform) -> Option<()> {
        let (mesh, tree) = (self.mesh, self.tree());
        let (pose, cell) =
            (&*self.pose.insert(Pose::new(&rotation, mesh.baked()).ok()?), &mesh.group.cells[0]);
        if mesh.leaf_vertices.is_empty() {
            (self.view, self.bounds) =
                (View::posed(cell, pose), pose.bounds(&cell.bounds).finite());
            return Some(());
        }
        let (boxes, bvh) = self.fitted.get_or_insert_with(|| (Vec::new(), tree.bvh.clone()));
        let measure = |vertices: &Vec<Vec3>| {
            let turned = vertices.iter().map(|&vertex| rotation.apply(vertex));
            turned.fold(Aabb::EMPTY, |all, at| all.union(Aabb { min: at, max: at }))
        };
        boxes.clear();
        boxes.extend(mesh.leaf_vertices.iter().map(measure));
        self.bounds = boxes.iter().copied().fold(Aabb::EMPTY, Aabb::union);
        let frame = Frame::around(Some([self.bounds.min, self.bounds.max]), Precision::F64);
        bvh.refit(&mut [], 0, &|leaf, _| in_frame(&boxes[leaf], &frame));
        self.view = View::plain(frame);
        Some(())
    }

    #[inline(always)]
    pub fn placed(&self) -> Placed<'_> {
        Placed::new(
            &self.mesh.group,
            Placement { group: 0, cell: 0, instance: 0 },
            self.pose.as_ref(),
        )
    }

    #[inline(always)]
    pub fn tree(&self) -> &'a Tree {
        &self.mesh.group.cells[0].trees[0]
    }

    /// Those of its tree, in the frame of its view.
    #[inline(always)]
    pub fn nodes(&self) -> Nodes<'_> {
        match &self.fitted {
            Some((_, bvh)) => Nodes::plain(&bvh.nodes),
            None => self.view.nodes(self.tree()),
        }
    }

    /// The least box that holds its faces.
    pub fn tight_bounds(&self) -> Aabb {
        let is_loose = self.pose.is_some() && self.fitted.is_none();
        let mut bounds = if is_loose { Aabb::EMPTY } else { return self.bounds };
        self.placed().extend_bounds(&mut bounds);
        bounds
    }

    #[inline]
    pub fn face(&self, index: u32) -> [Vec3; 3] {
        let shape = self.mesh.baked().shape(index as usize);
        let corners = shape.as_triangle().expect("a mesh is made of triangles").corners;
        self.pose.as_ref().map_or(corners, |pose| corners.each(|it| pose.transform.apply(it)))
    }

    /// Whether the mesh at `position` has no vertex behind the plane through `point`.
    pub fn is_ahead(&self, axis: &SeparatingAxis, point: Vec3, position: Vec3) -> bool {
        let signs = ExactVector::UNITS.each(|unit| axis.along(&unit));
        let is_ahead = |vertex| axis.across(&ExactOffset { point, position, vertex }).is_le();
        is_ahead(hindmost(self.bounds, signs)) || {
            let mut visitor = InHalfSpace { mesh: self, signs, holds: &is_ahead, holds_all: true };
            self.nodes().traverse(&mut visitor);
            visitor.holds_all
        }
    }

    /// The box around it at `position`, rounded to the nearest: so it holds every `f64` point that the
    /// exact one does.
    pub fn bounds_at(&self, position: Vec3) -> Aabb {
        let Aabb { min, max } = self.bounds;
        Aabb { min: add(min, position), max: add(max, position) }
    }
}

impl Faces for TurnedMesh<'_> {
    fn faces_in(&self, region: Aabb, visit: &mut dyn FnMut(u32, [Vec3; 3])) {
        self.nodes().near(&self.view.frame, region, &mut |link| {
            for &index in &self.tree().ids[link.slots()] {
                let face = self.face(index);
                if Aabb::around(face).meets(&region) {
                    visit(index, face);
                }
            }
        });
    }
}

/// Looks for a vertex outside a half-space whose inward normal has these `signs`.
struct InHalfSpace<'a> {
    mesh: &'a TurnedMesh<'a>,
    signs: [Ordering; 3],
    holds: &'a dyn Fn(Vec3) -> bool,
    holds_all: bool,
}

impl Visitor for InHalfSpace<'_> {
    fn visit_node(&self, node: &Node) -> Children {
        let (frame, whole) = (&self.mesh.view.frame, self.mesh.bounds);
        let is_inside = |child: usize| {
            // Rounding keeps order, so the way back from the frame passes no vertex.
            let [min, max] = [(0, -SLAB_DRIFT), (1, SLAB_DRIFT)].each(|(side, pad)| {
                let corner = frame.restore(
                    node.planes.each_ref().each(|planes| f64::from(planes[side][child] + pad)),
                );
                [0, 1, 2].each(|axis| corner[axis].clamp(whole.min[axis], whole.max[axis]))
            });
            (self.holds)(hindmost(Aabb { min, max }, self.signs))
        };
        std::array::from_fn(|child| match node.children[child] {
            link if link == Link::NONE || is_inside(child) => (Link::NONE, 0.0),
            link => (link, 0.0),
        })
    }

    fn visit_leaf(&mut self, link: Link) {
        let mut corners =
            self.mesh.tree().ids[link.slots()].iter().flat_map(|&id| self.mesh.face(id));
        self.holds_all = self.holds_all && corners.all(self.holds);
    }

    fn limit(&self) -> f64 {
        if self.holds_all { 0.0 } else { -1.0 }
    }
}

/// The corner that is least along a direction with these `signs`.
fn hindmost(aabb: Aabb, signs: [Ordering; 3]) -> Vec3 {
    [0, 1, 2].each(|axis| if signs[axis].is_lt() { aabb.max[axis] } else { aabb.min[axis] })
}
