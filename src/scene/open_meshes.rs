//! The meshes of a scene that have a boundary, and how far each can hold points under the winding rule.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::{Boundary, BoxTrees, Name, SceneData, Visibility};
use crate::error::Result;
use crate::geom::NONE;
use crate::memory::{self, List, TryGrow};
use crate::parallel::cached;
use crate::primitive::{Aabb, Kind};

/// Instances keep their written-out boundaries if those have no more edges than this in all.
const MOST_KEPT_EDGES: usize = 1 << 20;

/// Each instance counts on its own. It is named with [`NONE`] as its primitive, or with a triangle that it is to lack.
#[derive(Debug)]
pub(crate) struct OpenMeshes {
    /// In order.
    names: Vec<Name>,
    /// For each, a box that has all points that it holds.
    reaches: BoxTrees,
    /// For each, or for none.
    posed: Vec<OnceLock<Box<Boundary>>>,
    /// Those of all their boundaries.
    pub edges: usize,
}

/// The numbers of a mesh's edges that keep it from having a true inside. Edges are matched by position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EdgeCounts {
    /// Those that an odd number of triangles have. A mesh that has none is closed.
    pub open: usize,
    /// Those that their triangles run along at least twice more in one direction than in the other, as two neighbours
    /// do that face opposite ways.
    pub inconsistent: usize,
}

impl SceneData {
    /// Those of an object's geometry, before any pose.
    pub fn edge_counts(&self, object: usize) -> Result<Option<EdgeCounts>> {
        Ok(self.find(object).map(|it| it.baked.edge_counts()).transpose()?)
    }

    /// Whether an object is a mesh that is open, or not oriented consistently.
    #[inline]
    pub fn has_boundary(&self, object: u32) -> memory::Result<bool> {
        Ok(!self.object(object).baked.boundary_edges()?.is_empty())
    }

    /// Whether some mesh has an [inconsistent](EdgeCounts::inconsistent) edge.
    pub fn is_inconsistent(&self) -> Result<bool> {
        let found = cached(&self.inconsistent, || {
            let present = self.objects.iter().flatten().filter(|it| it.instance_count() > 0);
            let mut each = present.map(|it| Ok(it.baked.edge_counts()?.inconsistent > 0));
            each.find(|it| *it != Ok(false)).unwrap_or(Ok(false))
        });
        found.copied()
    }

    #[inline]
    pub fn open_meshes(&self) -> Result<&OpenMeshes> {
        Ok(cached(&self.open_meshes, || self.find_open_meshes().map(Arc::new))?)
    }

    fn find_open_meshes(&self) -> Result<OpenMeshes> {
        let (mut names, mut edges, mut posed_edges) = (Vec::new(), 0, 0);
        for (name, _) in self.instances() {
            if self.has_boundary(name.object)? {
                names.try_push(Name { primitive: NONE, ..name })?;
            }
        }
        let reaches = BoxTrees::new(&mut names.iter().map(|name| {
            let object = self.object(name.object);
            let (boundary, pose) = (object.baked.boundary()?, object.pose(name.instance));
            edges += boundary.edges.len();
            posed_edges += pose.map_or(0, |_| boundary.edges.len());
            let reach = boundary.reach(pose, &object.baked.bounds.unwrap_or(Aabb::EMPTY));
            Ok((
                object.bounds(name.instance).grown([reach; 3]),
                object.instance_world(name.instance),
            ))
        }))?;
        let kept = if posed_edges <= MOST_KEPT_EDGES { names.len() } else { 0 };
        Ok(OpenMeshes { names, reaches, posed: memory::filled(OnceLock::new(), kept)?, edges })
    }

    /// Lists the meshes that have a boundary as a row sees them. With a `region`, it leaves out those that hold no
    /// point there, and gives each a box that has the points that it does hold.
    #[inline]
    pub fn list_open_meshes(
        &self,
        region: Option<Aabb>,
        row: &Visibility,
        out: &mut List<(Name, Aabb)>,
    ) -> Result<()> {
        let (all, ignored) = (self.open_meshes()?, row.ignored);
        let is_holed = |name: Name| {
            name.object == ignored.object && [NONE, name.instance].contains(&ignored.instance)
        };
        let mut add = |index: usize| {
            let name = all.names[index];
            if !is_holed(name) && self.is_visible(row, name) {
                out.push((name, region.map_or(Aabb::WHOLE, |_| all.reaches.get(index))));
            }
        };
        match region {
            Some(region) => {
                all.reaches.meeting(None, region, &mut add);
                row.world.inspect(|_| all.reaches.meeting(row.world, region, &mut add));
            }
            None => (0..all.names.len()).for_each(add),
        }
        if ignored.primitive != NONE && self.kind(ignored) == Kind::Triangle {
            let count = self.object(ignored.object).instance_count() as u32;
            let instances = if ignored.instance == NONE {
                0..count
            } else {
                ignored.instance..ignored.instance + 1
            };
            let names = instances.map(|instance| Name { instance, ..ignored });
            let seen = names.filter(|&name| self.is_visible(row, Name { primitive: NONE, ..name }));
            out.extend(seen.map(|name| (name, Aabb::WHOLE)));
        }
        Ok(out.check()?)
    }

    /// That of a mesh which has been [listed](Self::list_open_meshes).
    pub fn boundary(&self, mesh: Name) -> Result<Cow<'_, Boundary>> {
        let (object, all) = (self.object(mesh.object), self.open_meshes()?);
        let (own, whole) = (object.baked.boundary()?, Name { primitive: NONE, ..mesh });
        let kept = all.names.binary_search(&whole).ok().and_then(|index| all.posed.get(index));
        let boundary = match (object.pose(mesh.instance), kept) {
            (None, _) => Cow::Borrowed(own),
            (Some(pose), Some(kept)) => Cow::Borrowed(&**cached(kept, || {
                memory::check_spare().and_then(|()| own.posed(pose)).map(Box::new)
            })?),
            (Some(pose), None) => Cow::Owned(own.posed(pose)?),
        };
        Ok(match self.find_shape(mesh).as_ref().and_then(|it| it.as_triangle()) {
            Some(triangle) => Cow::Owned(boundary.without(triangle.corners)?),
            None => boundary,
        })
    }
}

impl OpenMeshes {
    pub fn len(&self) -> usize {
        self.names.len()
    }
}
