//! Stream traversal of the top level. Each ray stops at its next placement, and goes on from there when asked.

use bytemuck::Zeroable;

use super::cell_rays::Visit;
use super::ray_stream::Stacks;
use crate::backends::simd::slab::Slab;
use crate::backends::stage::StagedRay;
use crate::bvh::{DirSign, Link, WIDTH};
use crate::driver::TILE;
use crate::lanes::{Kernel, TreeLanes};
use crate::scene::Region;
use crate::vector::Each;

#[derive(Clone, Copy, Zeroable)]
struct TopRay {
    slab: Slab<f32>,
    dir_signs: [DirSign; 3],
    octant: u8,
    /// The place of its stack that holds [`Link::NONE`], and the first free one.
    base: u16,
    top: u16,
    link: Link,
    /// The caller's `t` at its origin, and the staged `t` for each of the caller's.
    start: f64,
    rate: f64,
}

#[derive(Zeroable)]
pub(super) struct TopStream {
    /// By their rows.
    rays: [TopRay; TILE],
    stacks: Stacks,
    /// The places of the stacks that are given out.
    used: usize,
    /// The rows that wait for a node, and those that are at a placement or at their start.
    at_nodes: [u16; TILE],
    stopped: [u16; TILE],
    stopped_len: usize,
}

impl TopStream {
    pub fn clear(&mut self) {
        (self.used, self.stopped_len) = (0, 0);
    }

    /// Adds a row's ray, unless there is no room for its stack.
    #[inline(always)]
    pub fn launch(&mut self, row: usize, ray: &StagedRay, region: &Region) -> bool {
        let (base, size) = (self.used, region.stack_size() + 2 + WIDTH);
        if base + size > usize::from(u16::MAX) {
            return false;
        }
        let (entries, links) = self.stacks.at(base as u16);
        (links[0], entries[1], links[1]) = (Link::NONE, 0.0, Link::ROOT);
        let dir_signs = ray.direction.each(DirSign::of);
        self.rays[row % TILE] = TopRay {
            slab: Slab::new(ray.origin, ray.direction, [ray.slack; 3], ray.tmin, ray.tmax),
            dir_signs,
            octant: DirSign::octant(dir_signs) as u8,
            base: base as u16,
            top: base as u16 + 2,
            link: Link::ROOT,
            start: ray.start,
            rate: 1.0 / ray.unit,
        };
        self.stopped[self.stopped_len % TILE] = row as u16;
        (self.used, self.stopped_len) = (base + size, self.stopped_len + 1);
        true
    }
}

/// Takes each ray to its next placement within its limit, and lists those. Returns how many.
pub(super) struct Advance<'a> {
    pub stream: &'a mut TopStream,
    /// For each row, its region, and its limit in the caller's units.
    pub regions: &'a [Option<&'a Region>; TILE],
    pub limits: &'a [f64; TILE],
    pub visits: &'a mut [Visit; TILE],
}

impl Kernel<usize> for Advance<'_> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> usize {
        let TopStream { rays, stacks, at_nodes, stopped, stopped_len, .. } = self.stream;
        let (mut waiting, mut found) = (0, 0);
        // Both lists are refilled as they are read, without a branch.
        for at in 0..*stopped_len {
            let row = stopped[at % TILE];
            let ray = &mut rays[usize::from(row) % TILE];
            let limit = ((self.limits[usize::from(row) % TILE] - ray.start) * ray.rate) as f32;
            if limit < ray.slab.limit {
                ray.slab.limit = limit;
                ray.top = stacks.cull::<V>(ray.base + 1, ray.top, limit);
            }
            ray.top -= 1;
            ray.link = stacks.links[usize::from(ray.top)];
            (at_nodes[waiting % TILE], stopped[found % TILE]) = (row, row);
            waiting += usize::from(!ray.link.is_leaf());
            found += usize::from(ray.link.is_leaf() & (ray.link != Link::NONE));
        }
        while waiting > 0 {
            for at in 0..std::mem::take(&mut waiting) {
                let row = at_nodes[at % TILE];
                let (ray, region) =
                    (&mut rays[usize::from(row) % TILE], self.regions[usize::from(row) % TILE]);
                let node = &region.expect("a launched ray has a region").nodes[ray.link.node()];
                let [entry, exit] = Slab::<V>::splat(&ray.slab).spans(node, ray.dir_signs);
                let order = node.orders[usize::from(ray.octant) % 8];
                ray.top = ray.top
                    + entry.compress(exit, &node.children, order, stacks.at(ray.top)) as u16
                    - 1;
                ray.link = stacks.links[usize::from(ray.top)];
                (at_nodes[waiting % TILE], stopped[found % TILE]) = (row, row);
                waiting += usize::from(!ray.link.is_leaf());
                found += usize::from(ray.link.is_leaf() & (ray.link != Link::NONE));
            }
        }
        for (visit, &row) in self.visits.iter_mut().zip(&stopped[..found]) {
            let (ray, region) =
                (&rays[usize::from(row) % TILE], self.regions[usize::from(row) % TILE]);
            let placement =
                region.expect("a launched ray has a region").placements[ray.link.leaf()];
            *visit = Visit { placement, row: row.into() };
        }
        *stopped_len = found;
        found
    }
}
