//! From the ids of a scene's primitives to their objects and their shapes, and back.

use std::hint::select_unpredictable;

use super::SceneData;
use crate::geom::NONE;
use crate::predicate::are_plainly_coplanar;
use crate::primitive::{Kind, Shape};

impl SceneData {
    #[inline(always)]
    pub fn object_count(&self) -> usize {
        self.instances.len()
    }

    /// The number of an object's primitives, or 0 if there is no such object.
    #[inline(always)]
    pub fn object_len(&self, object: u32) -> usize {
        self.instances.get(object as usize).map_or(0, |instance| instance.geometry.len())
    }

    #[inline(always)]
    pub fn object_kind(&self, object: u32) -> Kind {
        self.instances[object as usize].geometry.kind
    }

    /// Whether an object's triangles have their last two corners swapped.
    #[inline(always)]
    pub fn is_mirrored(&self, object: u32) -> bool {
        self.instances[object as usize].mirrored
    }

    /// The object and the primitive that `id` stands for.
    #[inline(always)]
    pub fn resolve(&self, id: u32) -> (u32, u32) {
        if self.instances.len() == 1 {
            return (0, id);
        }
        let object = self.first_ids.partition_point(|&first| first <= id) - 1;
        (object as u32, id - self.first_ids[object])
    }

    /// Turns `ids` into primitives, and writes their objects. [`NONE`] stays so in both.
    #[inline(always)]
    pub fn resolve_all(&self, ids: &mut [u32], objects: &mut [u32]) {
        /// Up to this many objects, comparing with all in lanes is quicker than a binary search.
        const FEW: usize = 32;
        if self.instances.len() > FEW {
            for (id, object) in ids.iter_mut().zip(objects) {
                (*object, *id) = select_unpredictable(*id == NONE, (NONE, NONE), self.resolve(*id));
            }
            return;
        }
        for (ids, objects) in ids.chunks_mut(64).zip(objects.chunks_mut(64)) {
            let (mut own, mut counts, mut firsts) = ([0; 64], [0; 64], [0; 64]);
            own[..ids.len()].copy_from_slice(ids);
            for &first in &self.first_ids[1..] {
                for at in 0..64 {
                    counts[at] += u32::from(own[at] >= first);
                    firsts[at] = if own[at] >= first { first } else { firsts[at] };
                }
            }
            for (at, (id, object)) in ids.iter_mut().zip(objects).enumerate() {
                let miss = if own[at] == NONE { NONE } else { 0 };
                (*object, *id) = (counts[at] | miss, (own[at] - firsts[at]) | miss);
            }
        }
    }

    /// The id of an object's first primitive, or 0 if there is no such object.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn first_id(&self, object: u32) -> u32 {
        self.first_ids.get(object as usize).copied().unwrap_or(0)
    }

    /// The id of a primitive that exists.
    #[inline]
    pub fn id(&self, object: u32, primitive: u32) -> u32 {
        self.first_ids[object as usize] + primitive
    }

    /// The mask of the object that `id` belongs to.
    #[inline(always)]
    pub fn mask_of(&self, id: u32) -> u32 {
        self.instances[self.resolve(id).0 as usize].mask
    }

    #[inline(always)]
    pub fn shape(&self, id: u32) -> Shape {
        self.shape_of(self.resolve(id))
    }

    #[inline(always)]
    pub fn shape_of(&self, (object, primitive): (u32, u32)) -> Shape {
        self.instances[object as usize].shape(primitive as usize)
    }

    /// As [`shape_of`](Self::shape_of), for a primitive that may not exist.
    pub fn find_shape(&self, object: u32, primitive: u32) -> Option<Shape> {
        ((primitive as usize) < self.object_len(object)).then(|| self.shape_of((object, primitive)))
    }

    /// Whether a ray that hits both primitives plainly does so at one `t`.
    pub fn are_plainly_coplanar(&self, ids: [u32; 2]) -> bool {
        let (a, b) = (self.shape(ids[0]), self.shape(ids[1]));
        a.as_triangle().zip(b.as_triangle()).is_some_and(|(a, b)| are_plainly_coplanar(a, b))
    }

    /// Writes a column for each number of these triangles; another shape becomes a point. Each corner
    /// gets a number in `vertices` that no other point of the scene has, or else [`NONE`].
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn gather_triangles<const N: usize>(
        &self,
        ids: &[u32],
        columns: &mut [[f64; N]; 9],
        vertices: &mut [[u32; 3]; N],
    ) {
        if let [only] = &self.instances[..]
            && only.geometry.kind == Kind::Triangle
        {
            return only.gather_triangles(ids, columns, vertices);
        }
        for (at, &id) in ids.iter().enumerate() {
            let corners = self.shape(id).as_triangle().map_or([[0.0; 3]; 3], |it| it.corners);
            let numbers: [f64; 9] = bytemuck::cast(corners);
            columns.iter_mut().zip(numbers).for_each(|(column, number)| column[at] = number);
            vertices[at] = [NONE; 3];
        }
    }

    /// The ids of all primitives of `kind`.
    pub(super) fn ids(&self, kind: Kind) -> impl Iterator<Item = u32> {
        let objects = self.instances.iter().map(|it| &it.geometry).zip(&self.first_ids);
        let objects = objects.filter(move |(geometry, _)| geometry.kind == kind);
        objects.flat_map(|(geometry, &first)| first..first + geometry.len() as u32)
    }
}
