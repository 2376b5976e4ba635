//! One instance of one object, with trees that have nothing else.

use super::edges::position_key;
use super::group::Group;
use super::pose::Pose;
use super::stored::Stored;
use super::{Faces, Name, Placed, Placement, SceneData};
use crate::error::{Error, Heed, Result};
use crate::memory::{self, List};
use crate::primitive::{Aabb, Kind, Shape};
use crate::vector::{Each, Vec3};

#[derive(Clone, Copy)]
pub(crate) struct Body<'a> {
    object: &'a Stored,
    /// Its ids are the object's primitives.
    group: &'a Group,
    pose: Option<&'a Pose>,
    /// A box that holds it, and may be infinite.
    pub bounds: Aabb,
}

impl SceneData {
    /// An object that shares its trees with others gets its own the first time. It must have primitives.
    pub fn body(&self, Name { object, instance, .. }: Name, heed: Heed) -> Result<Body<'_>> {
        let (stored, home) = (self.object(object), self.group(self.homes[object as usize].0));
        let group = if home.members.list.len() == 1 { home } else { stored.baked.alone(heed)? };
        Ok(Body {
            object: stored,
            group,
            pose: stored.pose(instance),
            bounds: stored.bounds(instance),
        })
    }

    /// A box that holds an instance which has primitives, and its world.
    pub fn instance_place(&self, Name { object, instance, .. }: Name) -> (Aabb, Option<u32>) {
        (self.object(object).bounds(instance), self.object(object).instance_world(instance))
    }

    /// An instance of a mesh, unless that has no triangles. It is an error if there is no such mesh.
    pub fn mesh(&self, object: usize, instance: usize, heed: Heed) -> Result<Option<Body<'_>>> {
        let stored = self.find(object).ok_or_else(|| {
            Error::argument("object", format!("is {object}, but the scene has no such object"))
        })?;
        if stored.baked.geometry.kind != Kind::Triangle {
            return Err(Error::argument("object", format!("is {object}, which is not a mesh")));
        }
        if instance >= stored.instance_count() {
            let problem =
                format!("is {instance}, but object {object} has {}", stored.instance_count());
            return Err(Error::argument("instance", problem));
        }
        let name = Name { object: object as u32, instance: instance as u32, primitive: 0 };
        (stored.len() > 0).then(|| self.body(name, heed)).transpose()
    }
}

impl<'a> Body<'a> {
    pub fn kind(&self) -> Kind {
        self.object.baked.geometry.kind
    }

    /// The number of its primitives.
    pub fn len(&self) -> usize {
        self.object.len()
    }

    /// Each has one tree.
    pub fn cells(self) -> impl ExactSizeIterator<Item = Placed<'a>> {
        (0..self.group.cells.len() as u32).map(move |cell| {
            Placed::new(self.group, Placement { group: 0, cell, instance: 0 }, self.pose)
        })
    }

    /// As it is written out.
    #[inline(always)]
    pub fn shape(&self, primitive: u32) -> Shape {
        let shape = self.object.baked.shape(primitive as usize);
        self.pose.map_or(shape, |pose| pose.place(shape))
    }

    /// Visits all primitives whose bounds meet `region`, and perhaps others.
    fn primitives_in(&self, region: Aabb, visit: &mut dyn FnMut(u32)) {
        for placed in self.cells() {
            let (view, tree) = (placed.view(), &placed.cell.trees[0]);
            view.nodes(tree).near(&view.frame, region, &mut |link| {
                tree.ids[link.slots()].iter().for_each(|&id| visit(id));
            });
        }
    }

    /// The first triangle of each connected component of a mesh, or each solid, unless that misses `region`.
    pub fn components_in(&self, region: Aabb) -> memory::Result<Vec<u32>> {
        /// So few are quicker to list than to search for.
        const FEW: usize = 256;
        let firsts =
            (self.kind() == Kind::Triangle).then(|| self.object.baked.components()).transpose()?;
        if let Some(all) = firsts.filter(|all| all.len() <= FEW) {
            return Ok(all.into());
        }
        let mut found = List::default();
        self.primitives_in(region, &mut |it| {
            found.extend(firsts.is_none_or(|all| all.binary_search(&it).is_ok()).then_some(it))
        });
        found.sort_unstable();
        found.into_vec()
    }

    /// The least box that holds it, or a larger one for spheres and capsules.
    pub fn tight_bounds(&self) -> Aabb {
        if self.pose.is_none() || self.kind().has_radius() {
            return self.bounds;
        }
        let mut bounds = Aabb::EMPTY;
        self.cells().for_each(|placed| placed.extend_bounds(&mut bounds));
        bounds
    }

    /// Whether it is a closed mesh that has volume. It calls `heed` between its steps.
    pub fn is_solid_mesh(&self, heed: &dyn Fn() -> Result<()>) -> Result<bool> {
        if self.kind() != Kind::Triangle || !self.is_closed()? {
            return Ok(false);
        }
        let faces = || {
            (0..self.len() as u32)
                .filter_map(|it| self.shape(it).as_triangle().map(|it| it.corners))
        };
        if faces().take(4).any(|face| self.is_boundary(face)) {
            return Ok(true);
        }
        // The faces of a two-sided sheet cancel in pairs.
        let mut keys = memory::with_capacity(self.len())?;
        keys.extend(faces().map(|face| face.each(position_key)));
        keys.iter_mut().for_each(|corners| corners.sort_unstable());
        keys.sort_unstable();
        for copies in keys.chunk_by(|a, b| a == b).filter(|copies| copies.len() % 2 == 1) {
            heed()?;
            if self.is_boundary(copies[0].each(|key| key.each(f64::from_bits))) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A pose can close a mesh, by rounding the two sides of a seam to the same positions.
    fn is_closed(&self) -> memory::Result<bool> {
        let baked = &self.object.baked;
        let is_closed = baked.is_closed()?;
        let Some(pose) = self.pose.filter(|_| !is_closed) else { return Ok(is_closed) };
        let key = |row: u32| {
            position_key(pose.transform.apply(baked.numbers.row(row as usize).unwrap_or_default()))
        };
        let open =
            baked.boundary_edges()?.iter().filter(|it| it.is_open()).map(|it| it.rows.each(key));
        let mut edges =
            memory::collect(open.filter(|[a, b]| a != b).map(|[a, b]| [a.min(b), a.max(b)]))?;
        edges.sort_unstable();
        Ok(edges.chunk_by(|a, b| a == b).all(|uses| uses.len() % 2 == 0))
    }
}

impl Faces for Body<'_> {
    fn faces_in(&self, region: Aabb, visit: &mut dyn FnMut(u32, [Vec3; 3])) {
        self.primitives_in(region, &mut |index| {
            if let Shape::Triangle(it) = self.shape(index)
                && Aabb::around(it.corners).meets(&region)
            {
                visit(index, it.corners);
            }
        });
    }
}
