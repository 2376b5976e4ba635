//! Validated primitives and their trees, on two levels.
//!
//! Objects that stand still share a *group*, and an object that has poses or has changed has its own. A group
//! is one *cell* with a tree for each kind of primitive, or several if it is too wide for `f32`. The *top* holds
//! the *placements*: each cell once for each of its instances. One cell without a pose, the *base*, stays out
//! of the top, so a scene that has no other is as quick as if it had one level.

mod baked;
mod body;
mod boundary;
mod box_tree;
mod cap;
mod cell;
mod edges;
mod geometry;
mod group;
mod journal;
mod masks;
mod members;
mod mover;
mod name;
mod object;
mod open_meshes;
mod parity;
mod picked;
mod placed;
mod placing;
mod pose;
mod poses;
mod search;
mod stored;
mod top;
mod totals;
mod traverse;
mod tree;
mod turned;
mod update;
mod view;
mod visibility;
mod visitors;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

pub(crate) use body::Body;
pub(crate) use boundary::Boundary;
pub(crate) use box_tree::BoxTrees;
#[cfg(any(feature = "simd", all(test, feature = "gpu")))]
pub(crate) use cap::CapNode;
pub(crate) use cap::CapTree;
pub use open_meshes::EdgeCounts;
pub(crate) use parity::Faces;
#[cfg(feature = "simd")]
pub(crate) use tree::pack;

pub use mover::MoverMesh;
pub(crate) use name::{Name, NameColumns, Naming};
pub use object::{Change, Object};
pub(crate) use picked::{Pick, Picked};
pub(crate) use placed::Placed;
pub use poses::Poses;
use stored::Stored;
pub(crate) use top::{Placement, Region};
use totals::Totals;
pub(crate) use traverse::{Nodes, PairVisitor};
pub(crate) use tree::Tree;
pub(crate) use turned::TurnedMesh;
pub(crate) use update::Replacements;
#[cfg(feature = "simd")]
pub(crate) use view::BoxMap;
pub(crate) use view::View;
#[cfg(feature = "simd")]
pub(crate) use visibility::sees_object;
pub(crate) use visibility::{CellVisibility, Visibility, VisibilityColumns, VisibilityRows};
pub(crate) use visitors::{AlongRay, FrameRay, NearPoint};
#[cfg(feature = "gpu")]
pub(crate) use {group::Group, members::Members, pose::Pose, stored::Posing};

use crate::error::{Fault, Result, check_index};
use crate::geom::Precision;
use crate::memory::try_clone_fields;
use crate::parallel::cached;
use crate::predicate::are_plainly_coplanar;
use crate::primitive::{Aabb, Kind, Shape};
use crate::vector::Vec3;

/// Everything that the host keeps of a scene. How it is stored is private to this module: queries see its
/// [placed](Placed) cells, and its primitives by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct SceneData {
    /// By their indices. The last one is present, and `removed` lists those that are not.
    objects: Vec<Option<Stored>>,
    removed: BTreeSet<usize>,
    /// The group of each object, and its place among that group's members.
    homes: Vec<(u32, u32)>,
    groups: Vec<Option<group::Group>>,
    unused_groups: Vec<usize>,
    base: Option<Placement>,
    top: top::Top,
    totals: Totals,
    /// That of all results, if the caller has chosen one.
    pub chosen_precision: Option<Precision>,
    bounds: OnceLock<Option<Aabb>>,
    closed: OnceLock<bool>,
    inconsistent: OnceLock<bool>,
    open_meshes: OnceLock<Arc<open_meshes::OpenMeshes>>,
}

try_clone_fields!(SceneData {
    groups, top;
    removed, base, totals, chosen_precision, bounds, closed, inconsistent, open_meshes;
    objects, homes, unused_groups
});

impl SceneData {
    /// Whether it has at most the base.
    #[inline(always)]
    pub fn is_flat(&self) -> bool {
        self.top.is_empty()
    }

    /// The largest cell that has no pose and is in all worlds.
    #[inline(always)]
    pub fn base(&self) -> Option<Placed<'_>> {
        let placement = self.base?;
        Some(Placed::new(self.group(placement.group), placement, None))
    }

    #[inline(always)]
    pub fn placed(&self, placement: Placement) -> Placed<'_> {
        let group = self.group(placement.group);
        let owner = self.owner(group);
        let pose = owner.and_then(|owner| owner.poses().get(placement.instance as usize));
        Placed::new(group, placement, pose)
    }

    #[inline(always)]
    fn group(&self, index: u32) -> &group::Group {
        self.groups[index as usize].as_ref().expect("only groups that exist are placed")
    }

    /// The object that has a group to itself.
    #[inline(always)]
    fn owner(&self, group: &group::Group) -> Option<&Stored> {
        if let [only] = &group.members.list[..] { self.find(only.object as usize) } else { None }
    }

    /// By their indices, with `None` for those that are unused.
    #[cfg(feature = "gpu")]
    pub fn groups(&self) -> &[Option<Group>] {
        &self.groups
    }

    /// The poses and masks of a group's instances.
    #[cfg(feature = "gpu")]
    pub fn posing(&self, group: &Group) -> &Posing {
        self.owner(group).map_or(&Posing::Still, |it| &it.posing)
    }

    /// An instance's own mask.
    #[cfg(feature = "gpu")]
    pub fn instance_mask(&self, at: Placement) -> u32 {
        self.owner(self.group(at.group)).map_or(u32::MAX, |it| it.instance_mask(at.instance))
    }

    /// The regions that are in all worlds, and then those of each world in order.
    #[cfg(feature = "gpu")]
    pub fn all_regions(&self) -> impl Iterator<Item = (Option<u32>, &Region)> {
        self.top
            .numbers()
            .flat_map(|world| self.top.regions(world).iter().map(move |it| (world, it)))
    }

    #[inline(always)]
    fn find(&self, object: usize) -> Option<&Stored> {
        self.objects.get(object)?.as_ref()
    }

    #[inline(always)]
    fn object(&self, object: u32) -> &Stored {
        self.find(object as usize).expect("only objects that exist are named")
    }

    /// The object, or an error that names a row of `array`.
    fn checked(&self, object: usize, array: &'static str, row: usize) -> Result<&Stored> {
        check_index(object, self.objects.len(), array, row)?;
        self.find(object).ok_or_else(|| Fault::Removed(object).at(array, row))
    }

    pub fn object_count(&self) -> usize {
        self.objects.len() - self.removed.len()
    }

    pub fn instance_count(&self, object: usize) -> Option<usize> {
        self.find(object).map(Stored::instance_count)
    }

    #[cfg(feature = "simd")]
    pub fn has_only_triangles(&self) -> bool {
        Kind::ALL.into_iter().all(|kind| !kind.is_solid() || self.primitive_count(kind) == 0)
    }

    /// The number of placed primitives.
    pub fn primitive_count(&self, kind: Kind) -> usize {
        self.totals.placed[kind as usize].try_into().unwrap_or(usize::MAX)
    }

    #[inline(always)]
    pub fn naming(&self) -> Naming {
        Naming {
            has_objects: self.objects.len() > 1,
            has_instances: self.totals.with_instances > 0,
        }
    }

    #[inline(always)]
    pub fn kind(&self, name: Name) -> Kind {
        self.object(name.object).baked.geometry.kind
    }

    /// `F32` if an object was given so, and has no transform or pose.
    #[inline(always)]
    pub fn precision_of(&self, object: u32) -> Precision {
        self.object(object).precision()
    }

    /// Whether a triangle has its last two corners swapped.
    #[inline(always)]
    pub fn is_mirrored(&self, name: Name) -> bool {
        self.object(name.object).is_mirrored(name.instance)
    }

    #[inline(always)]
    pub fn shape(&self, name: Name) -> Shape {
        self.object(name.object).shape(name)
    }

    #[inline(always)]
    pub fn has(&self, Name { object, instance, primitive }: Name) -> bool {
        self.find(object as usize).is_some_and(|it| {
            (instance as usize) < it.instance_count() && (primitive as usize) < it.len()
        })
    }

    /// Each instance of each object, in order: the name that its first primitive has, and how many it has.
    pub fn instances(&self) -> impl Iterator<Item = (Name, u32)> {
        let objects =
            (0..).zip(&self.objects).filter_map(|(object, it)| Some((object, it.as_ref()?)));
        objects.flat_map(|(object, it)| {
            (0..it.instance_count() as u32)
                .map(move |instance| (Name { object, instance, primitive: 0 }, it.len() as u32))
        })
    }

    /// Those of all primitives, in order.
    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.instances()
            .flat_map(|(first, len)| (0..len).map(move |primitive| Name { primitive, ..first }))
    }

    /// The written-out vertices of the instance of a mesh that a triangle is in.
    pub fn vertices(&self, name: Name) -> impl ExactSizeIterator<Item = Vec3> {
        let object = self.object(name.object);
        let (numbers, pose) = (&object.baked.numbers, object.poses().get(name.instance as usize));
        let vertices = (0..numbers.len() / 3).map(|row| numbers.row(row).unwrap_or_default());
        vertices.map(move |at| pose.map_or(at, |pose| pose.transform.apply(at)))
    }

    /// Which of those are the corners of the triangle's [shape](Self::shape).
    pub fn corner_rows(&self, name: Name) -> [usize; 3] {
        let [a, b, c] =
            self.object(name.object).baked.geometry.corner_rows(name.primitive as usize);
        if self.is_mirrored(name) { [a, c, b] } else { [a, b, c] }
    }

    /// As [`shape`](Self::shape), for a primitive that may not exist.
    pub fn find_shape(&self, name: Name) -> Option<Shape> {
        self.has(name).then(|| self.shape(name))
    }

    /// Whether a ray that hits both primitives plainly does so at one `t`.
    pub fn are_plainly_coplanar(&self, names: [Name; 2]) -> bool {
        let (a, b) = (self.shape(names[0]), self.shape(names[1]));
        a.as_triangle().zip(b.as_triangle()).is_some_and(|(a, b)| are_plainly_coplanar(a, b))
    }

    /// The box around all placed primitives.
    pub fn bounds(&self) -> Option<Aabb> {
        *self.bounds.get_or_init(|| {
            let mut all = Aabb::EMPTY;
            for (object, &(group, _)) in self.objects.iter().zip(&self.homes) {
                match object {
                    Some(object) if object.is_posed() => {
                        let placements = self.placements(group as usize);
                        placements.for_each(|it| self.placed(it).extend_bounds(&mut all));
                    }
                    Some(object) => all = all.union(object.baked.bounds.unwrap_or(Aabb::EMPTY)),
                    None => {}
                }
            }
            (all != Aabb::EMPTY).then_some(all)
        })
    }

    /// All of a group's, in their order.
    pub fn placements(&self, index: usize) -> impl ExactSizeIterator<Item = Placement> + use<> {
        let group = self.groups[index].as_ref();
        let cells = group.map_or(0, |group| group.cells.len());
        let instances = group.and_then(|it| self.owner(it)).map_or(1, Stored::instance_count);
        (0..cells * instances).map(move |at| {
            let (instance, cell) = if cells == 1 { (at, 0) } else { (at / cells, at % cells) };
            Placement { group: index as u32, cell: cell as u32, instance: instance as u32 }
        })
    }

    /// The least that holds every placed primitive.
    #[inline(always)]
    pub fn precision(&self) -> Precision {
        if self.totals.in_f64 == 0 { Precision::F32 } else { Precision::F64 }
    }

    /// That of the results for rows of this precision.
    #[inline(always)]
    pub fn result_precision(&self, rows: Precision) -> Precision {
        self.chosen_precision.unwrap_or(self.precision().max(rows))
    }

    pub fn is_closed(&self) -> Result<bool> {
        let mut each = self.objects.iter().flatten().map(Stored::is_closed);
        cached(&self.closed, || each.find(|it| *it != Ok(true)).unwrap_or(Ok(true))).copied()
    }

    pub fn heap_bytes(&self) -> usize {
        let groups = self.groups.iter().flatten().map(group::Group::heap_bytes);
        let objects = self.objects.iter().flatten().map(Stored::heap_bytes);
        groups.chain(objects).sum::<usize>() + self.top.heap_bytes()
    }
}
