//! Packet traversal: runs of coherent rays that go through a BVH as one, with frustum culling.
//!
//! A packet's [`Frustum`] is tested against a node's children, and each ray only against the depths between
//! which that passes them. A packet that reaches many boxes is too wide for that, and from then on each of
//! its rays takes the slab test. Any rays give the right answers; how close they are only decides the speed.
//!
//! Each step of a packet waits for the one before. So several are in flight, and their leaves are
//! tested together.

mod descent;
mod frustum;
mod stack;

use bytemuck::Zeroable;

pub(super) use descent::{Nodes, Occluders};
pub(super) use frustum::edge_signs;
use frustum::{BoxTest, Frustum, RayPlaces, TriangleTest};
use stack::Stack;

use super::PACKET;
use super::tile_rays::TileRays;
use crate::backends::simd::slab::Slab;
use crate::bvh::{DirSign, Link, WIDTH};
use crate::driver::collect::RayQueryKind;
use crate::lanes::TreeLanes;
use crate::primitive::Kind;
use crate::scene::Tree;

// The constants below were tuned on `compare/run camera lidar sun lamp shadow`.

/// The most packets in flight. The rest of a tile's start later, and gain from the [`Occluders`] of these.
pub(super) const IN_FLIGHT: usize = 12;

/// A packet that is at most this many leaves wide is traced by its frustum alone, for this many boxes. Where any
/// hit will do, rays often start among the boxes, and their own tests save more.
const NARROW: f32 = 3.0;
const NARROW_FOR_ANY: f32 = 0.7;
const TRUSTED_BOXES: usize = 16;

/// A packet is refused if the square of its width, in leaves, exceeds this for each ray: the first until
/// the tile's packets have paid, and then the second.
const MOST_AREA: [f32; 2] = [8.0, 24.0];

/// The packets in flight. Sets of them are the bits of a word.
pub(super) type Packets = [Packet; IN_FLIGHT];

/// A packet on its way.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Packet {
    pub lanes: RayPlaces,
    /// For each ray, a bit for each primitive of the leaf that it may hit.
    pub candidates: [u32; PACKET],
    /// The [edge functions](TriangleTest::edge_functions) of the leaf that it is at.
    pub functions: [[[f32; WIDTH]; 3]; 3],
    boxes: BoxTest,
    pub triangles: TriangleTest,
    dir_signs: [DirSign; 3],
    /// The octant whose order of children it takes.
    octant: usize,
    /// Its place in its tile.
    pub index: usize,
    /// The rays that have no answer yet.
    pub live: u64,
    /// The box that it is at, and the rays that may reach that.
    pub link: Link,
    pub rays: u64,
    /// How many more boxes it may enter by its frustum alone.
    trust: usize,
    /// The first free place of its stack.
    pub top: usize,
    stack: Stack,
}

impl Packet {
    /// Takes those `rays` of one place in a tile that head as the first does, unless they are too few or too
    /// far apart. Returns whether it did.
    #[inline(always)]
    pub fn start<V: TreeLanes>(
        &mut self,
        (rows, index): (&TileRays, usize),
        rays: &mut u64,
        tree: &Tree,
        query_kind: RayQueryKind,
        have_paid: bool,
    ) -> bool {
        let (frustum, live) =
            Frustum::around::<V::Widest>((rows, index), *rays, &tree.bounds, &mut self.lanes);
        let (count, width) = (live.count_ones(), frustum.width() / tree.leaf_size);
        let most_area = MOST_AREA[usize::from(have_paid)] * count as f32;
        if 8 * count < rays.count_ones() || width * width > most_area {
            return false;
        }
        *rays &= !live;
        // What blocks many rays is met soonest from the end where they are closest together.
        let is_reversed = query_kind == RayQueryKind::Any && frustum.narrows();
        self.octant = DirSign::octant(frustum.dir_signs) ^ if is_reversed { 7 } else { 0 };
        (self.boxes, self.triangles) = (frustum.box_test(), frustum.triangle_test());
        (self.dir_signs, self.index, self.live) = (frustum.dir_signs, index, live);
        // Only triangles have a culling test that is as cheap for the rays that pass beside a leaf.
        let narrow = if query_kind == RayQueryKind::Any { NARROW_FOR_ANY } else { NARROW };
        self.trust = if tree.kind == Kind::Triangle && width < narrow { TRUSTED_BOXES } else { 0 };
        self.top = self.push_children(
            &Slab::<V>::splat(&self.boxes.slab),
            &tree.bvh.nodes,
            Link::ROOT,
            live,
            0,
        );
        true
    }
}
