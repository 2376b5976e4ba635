//! The objects of a group, and the ids of their primitives.
//!
//! Members are numbered in the order of their objects, and so are the primitives of each. Comparing two
//! *ids* of a group therefore compares their names.

use std::ops::Range;

use super::baked::Baked;
#[cfg(feature = "gpu")]
use crate::geom::Floats;
use crate::geom::Precision;
use crate::memory::{self, Result, try_clone_fields};
use crate::primitive::{Aabb, Kind, Shape};

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub object: u32,
    pub mask: u32,
    pub baked: Baked,
    /// Its object has left the group. It stays in the trees, with a mask of 0, until they are rebuilt.
    pub has_left: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Members {
    pub(super) list: Vec<Member>,
    /// The id of each one's first primitive, and then the number of ids.
    first_ids: Vec<u32>,
    /// Whether one has ever been `f32`.
    pub(super) has_f32: bool,
}

try_clone_fields!(Members { ; has_f32; list, first_ids });

/// A member as it is stored, before any pose.
#[cfg(feature = "gpu")]
pub(crate) struct MemberArrays<'a> {
    pub object: u32,
    pub first_id: u32,
    pub kind: Kind,
    /// Row-major: the vertices of `faces`, or else the primitives.
    pub numbers: &'a Floats,
    pub faces: Option<&'a [[u32; 3]]>,
    /// Whether each triangle's last two corners are swapped.
    pub is_mirrored: bool,
}

impl Members {
    #[cfg(feature = "gpu")]
    pub fn arrays(&self) -> impl ExactSizeIterator<Item = MemberArrays<'_>> {
        self.list.iter().zip(&self.first_ids).map(|(Member { object, baked, .. }, &first_id)| {
            MemberArrays {
                object: *object,
                first_id,
                kind: baked.geometry.kind,
                numbers: &baked.numbers,
                faces: baked.geometry.faces(),
                is_mirrored: baked.mirrored,
            }
        })
    }

    pub(super) fn new(list: Vec<Member>) -> Result<Self> {
        let mut first_ids = memory::with_capacity(list.len() + 1)?;
        first_ids.push(0);
        for member in &list {
            first_ids.push(first_ids[first_ids.len() - 1] + member.baked.geometry.len() as u32);
        }
        let has_f32 = list.iter().any(|it| it.baked.precision() == Precision::F32);
        Ok(Self { list, first_ids, has_f32 })
    }

    /// The number of primitives.
    pub fn len(&self) -> usize {
        self.first_ids[self.list.len()] as usize
    }

    #[inline(always)]
    pub(super) fn ids_of(&self, member: usize) -> Range<u32> {
        self.first_ids[member]..self.first_ids[member + 1]
    }

    /// The member and the primitive that `id` stands for.
    #[inline(always)]
    pub fn resolve(&self, id: u32) -> (usize, u32) {
        if self.list.len() == 1 {
            return (0, id);
        }
        let member = self.first_ids.partition_point(|&first| first <= id) - 1;
        (member, id - self.first_ids[member])
    }

    /// Turns `ids` into primitives, and writes their objects. [`NONE`](crate::NONE) stays so in both.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn resolve_all(&self, ids: &mut [u32], objects: &mut [u32]) {
        use crate::geom::NONE;

        /// Up to this many members, comparing with all in lanes is quicker than a binary search.
        const FEW: usize = 32;
        if self.list.len() > FEW {
            for (id, object) in ids.iter_mut().zip(objects) {
                let miss = if *id == NONE { NONE } else { 0 };
                let (member, primitive) = self.resolve(*id & !miss);
                (*object, *id) = (self.list[member].object | miss, primitive | miss);
            }
            return;
        }
        for (ids, objects) in ids.chunks_mut(64).zip(objects.chunks_mut(64)) {
            let (mut own, mut owners, mut firsts) = ([0; 64], [self.list[0].object; 64], [0; 64]);
            own[..ids.len()].copy_from_slice(ids);
            for (&first, &Member { object, .. }) in self.first_ids[1..].iter().zip(&self.list[1..])
            {
                for at in 0..64 {
                    let reached = u32::from(own[at] >= first).wrapping_neg();
                    owners[at] = owners[at].max(object & reached);
                    firsts[at] = firsts[at].max(first & reached);
                }
            }
            for (at, (id, object)) in ids.iter_mut().zip(objects).enumerate() {
                let miss = if own[at] == NONE { NONE } else { 0 };
                (*object, *id) = (owners[at] | miss, (own[at] - firsts[at]) | miss);
            }
        }
    }

    /// The mask of each.
    pub fn masks(&self) -> impl ExactSizeIterator<Item = u32> {
        self.list.iter().map(|member| member.mask)
    }

    /// The mask of the member that `id` belongs to.
    #[inline(always)]
    pub(super) fn mask_of(&self, id: u32) -> u32 {
        self.list[self.resolve(id).0].mask
    }

    /// A primitive before any pose.
    #[inline(always)]
    pub(super) fn shape(&self, id: u32) -> Shape {
        let (member, primitive) = self.resolve(id);
        self.list[member].baked.shape(primitive as usize)
    }

    /// The ids of all primitives of `kind`.
    pub(super) fn ids(&self, kind: Kind) -> Result<Vec<u32>> {
        let members = (0..self.list.len()).filter(|&at| self.list[at].baked.geometry.kind == kind);
        let len: usize = members.clone().map(|member| self.ids_of(member).len()).sum();
        // A tree pads them to whole leaves.
        let mut ids = memory::with_capacity(len.next_multiple_of(crate::bvh::WIDTH))?;
        members.for_each(|member| ids.extend(self.ids_of(member)));
        Ok(ids)
    }

    pub(super) fn bounds(&self) -> Option<Aabb> {
        self.list.iter().filter_map(|member| member.baked.bounds).reduce(Aabb::union)
    }

    /// None has a lesser one.
    #[inline(always)]
    pub fn least_precision(&self) -> Precision {
        if self.has_f32 { Precision::F32 } else { Precision::F64 }
    }

    pub(super) fn precision(&self) -> Precision {
        self.list.iter().map(|member| member.baked.precision()).max().unwrap_or(Precision::F32)
    }
}
