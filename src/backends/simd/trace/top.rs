//! Stream traversal of the top level. Each ray stops at its next placement, and goes on from there when asked.

use std::ops::Range;

use bytemuck::Zeroable;

use super::cell_rays::Visit;
use super::ray_stream::Stacks;
use super::rows::{PACKET, RowSet};
use super::slabs::Slabs;
use crate::backends::stage::{Column, StagedRays};
use crate::bits::{SetBits, bits_where, first_bits};
use crate::bvh::{Link, WIDTH};
use crate::driver::TILE;
use crate::lanes::{Kernel, Lanes, TreeLanes};
use crate::scene::Region;
use crate::vector::Each;

/// Testing every box of a region pays for at least this many neighbouring rows.
const FEWEST_SCANNED: usize = 16;

/// The region of each row of a tile, if it has one.
pub(super) type Regions<'a> = [Option<&'a Region>; TILE];

/// The runs of the first `len` rows that share their region.
#[inline(always)]
pub(super) fn runs<'a>(
    regions: &Regions<'a>,
    len: usize,
) -> impl Iterator<Item = (Range<usize>, Option<&'a Region>)> {
    let address = |region: &Option<&Region>| region.map_or(std::ptr::null(), std::ptr::from_ref);
    regions[..len].chunk_by(move |a, b| address(a) == address(b)).scan(0, |first, run| {
        let rows = *first..(*first + run.len()).min(TILE);
        *first = rows.end;
        Some((rows, run[0]))
    })
}

#[derive(Clone, Copy, Zeroable)]
struct TopRay {
    /// The place of its stack that holds [`Link::NONE`], and the first free one.
    base: u16,
    top: u16,
    link: Link,
}

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct TopStream {
    /// Each row in the frame of its region.
    pub staged: StagedRays,
    pub slabs: Slabs,
    /// A bit for each leaf that a row may reach, or all bits if that is not known.
    reached: Column<u32>,
    /// The rows that have yet to be launched.
    unlaunched: RowSet,
    rays: Column<TopRay>,
    stacks: Stacks,
    /// The rows that wait for a node, and those that are at a placement or at their start.
    at_nodes: Column<u16>,
    stopped: Column<u16>,
    stopped_len: usize,
}

impl TopStream {
    /// Starts rows while there is room for their stacks. Returns whether there were any.
    pub fn launch(&mut self, regions: &Regions) -> bool {
        let (mut base, mut count) = (0, 0);
        'rows: for (word, bits) in self.unlaunched.iter_mut().enumerate() {
            for row in SetBits(*bits).map(|bit| (64 * word + bit) % TILE) {
                let size = regions[row].map_or(0, Region::stack_size) + 2 + WIDTH;
                if base + size > usize::from(u16::MAX) {
                    break 'rows;
                }
                let (reached, (entries, links)) = (self.reached[row], self.stacks.at(base as u16));
                // The tree gives the order of several leaves.
                let only = Link::to_leaf(reached.trailing_zeros() as usize, 1);
                let link =
                    std::hint::select_unpredictable(reached.is_power_of_two(), only, Link::ROOT);
                (links[0], entries[1], links[1]) = (Link::NONE, 0.0, link);
                self.rays[row] = TopRay { base: base as u16, top: base as u16 + 2, link };
                self.stopped[count % TILE] = row as u16;
                (base, count, *bits) = (base + size, count + 1, *bits & (*bits - 1));
            }
        }
        self.stopped_len = count;
        count > 0
    }
}

/// Finds the staged rows that may reach a placement. In a small region, rays side by side take each box's test.
pub(super) struct Scan<'a> {
    pub stream: &'a mut TopStream,
    pub regions: &'a Regions<'a>,
    pub len: usize,
}

impl Kernel for Scan<'_> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let TopStream { staged, slabs, reached, unlaunched, .. } = self.stream;
        slabs.prepare_stream::<V>(
            staged,
            &std::array::from_fn(|at| u64::from(at * PACKET < self.len)),
        );
        for (rows, region) in runs(self.regions, self.len) {
            match region {
                None => reached[rows].fill(0),
                Some(region) if rows.len() >= FEWEST_SCANNED && region.placements.len() <= 32 => {
                    scan::<V::Widest>(region, slabs, rows, reached);
                }
                Some(_) => rows.for_each(|row| {
                    reached[row] = if slabs.limit[row] >= 0.0 { u32::MAX } else { 0 };
                }),
            }
        }
        for (word, bits) in unlaunched.iter_mut().enumerate() {
            let present = first_bits(self.len.saturating_sub(64 * word));
            *bits = bits_where(&reached[64 * word..][..64], |it| it != 0) & present;
        }
    }
}

/// Writes the leaves that these `rows` may reach, and perhaps something for the next rows too.
#[inline(always)]
fn scan<V: Lanes>(region: &Region, slabs: &Slabs, rows: Range<usize>, reached: &mut Column<u32>) {
    let (mut boxes, mut count) = ([(0, [[0.0; 2]; 3]); 32], 0);
    for (leaf, bounds) in region.leaves() {
        boxes[count] = (1 << leaf, [0, 1, 2].each(|axis| [bounds.min[axis], bounds.max[axis]]));
        count += 1;
    }
    for row in rows.step_by(V::COUNT) {
        let (slab, zero) = (slabs.load::<V>(row / PACKET, row % PACKET), V::splat(0.0));
        let ([x, y, z], mut found) = (slab.reciprocal[0], zero);
        let falls = [x.lt(zero), y.lt(zero), z.lt(zero)];
        for &(bit, sides) in &boxes[..count] {
            let mut planes = [[zero; 2]; 3];
            for axis in 0..3 {
                let (low, high) = (V::splat(sides[axis][0]), V::splat(sides[axis][1]));
                planes[axis] =
                    [V::select(falls[axis], high, low), V::select(falls[axis], low, high)];
            }
            let [entry, exit] = slab.span(planes);
            found = found.or(V::select(entry.le(exit), V::splat_bits(bit), zero));
        }
        found.store(bytemuck::cast_slice_mut(&mut reached[row..]));
    }
}

/// Takes each ray to its next placement within its limit, and lists those. Returns how many.
pub(super) struct Advance<'a> {
    pub stream: &'a mut TopStream,
    /// For each row, its region, and its limit in the caller's units.
    pub regions: &'a Regions<'a>,
    pub limits: &'a Column<f64>,
    pub visits: &'a mut [Visit; TILE],
}

impl Kernel<usize> for Advance<'_> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> usize {
        let TopStream { staged, slabs, rays, stacks, at_nodes, stopped, stopped_len, .. } =
            self.stream;
        let (mut waiting, mut found) = (0, 0);
        // Both lists are refilled as they are read, without a branch.
        for at in 0..*stopped_len {
            let row = usize::from(stopped[at % TILE]) % TILE;
            let (ray, limit) = (&mut rays[row], staged.staged_t(row, self.limits[row]));
            if limit < slabs.limit[row] {
                slabs.limit[row] = limit;
                ray.top = stacks.cull::<V>(ray.base + 1, ray.top, limit);
            }
            ray.top -= 1;
            let link = stacks.links[usize::from(ray.top)];
            (at_nodes[waiting % TILE], stopped[found % TILE], ray.link) =
                (row as u16, row as u16, link);
            waiting += usize::from(!link.is_leaf());
            found += usize::from(link.is_leaf() & (link != Link::NONE));
        }
        let region = |row: usize| self.regions[row].expect("a launched ray has a region");
        while waiting > 0 {
            for at in 0..std::mem::take(&mut waiting) {
                let row = usize::from(at_nodes[at % TILE]) % TILE;
                let (ray, (dir_signs, octant)) = (&mut rays[row], slabs.dir_sign(row));
                let (node, top) = (&region(row).nodes[ray.link.node()], ray.top);
                let [entry, exit] = slabs.splat::<V>(row).spans(node, dir_signs);
                let pushed =
                    entry.compress(exit, &node.children, node.orders[octant], stacks.at(top));
                let top = top + pushed.count_ones() as u16 - 1;
                let link = stacks.links[usize::from(top)];
                (ray.top, ray.link) = (top, link);
                (at_nodes[waiting % TILE], stopped[found % TILE]) = (row as u16, row as u16);
                waiting += usize::from(!link.is_leaf());
                found += usize::from(link.is_leaf() & (link != Link::NONE));
            }
        }
        for (visit, &row) in self.visits.iter_mut().zip(&stopped[..found]) {
            let row = usize::from(row) % TILE;
            *visit =
                Visit { placement: region(row).placements[rays[row].link.leaf()], row: row as u32 };
        }
        *stopped_len = found;
        found
    }
}
