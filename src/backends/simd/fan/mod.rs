//! Exposure. A fan of rays from one point traverses a tree as one, with a bit for each ray.
//!
//! A node's boxes cost the same however many rays reach them, and what is near the point is looked at once.

mod bearings;
mod leaf;

use std::marker::PhantomData;

use bearings::{Bearings, RaySet};
use bytemuck::{Zeroable, cast};

use super::Simd;
use super::filter::{SimdPrimitive, splat};
use crate::backends::Execute;
use crate::backends::stage::{StagedPoint, StagedRay};
use crate::bvh::{Link, MAX_STACK, Node, WIDTH};
use crate::driver::TILE;
use crate::driver::collect::Any;
use crate::driver::exposure::{ExposureJob, FAN, FanBits, FanTracer, Occlusion};
use crate::driver::tile::Tile;
use crate::error_bounds::{FAR_ORIGIN, SLAB_DRIFT, SLAB_PAD, T_LIMIT};
use crate::geom::{Delta, Ray};
use crate::lanes::{Kernel, Mask, TreeLanes, apart};
use crate::predicate::Passing;
use crate::prefetch::prefetch;
use crate::primitive::with_kind;
use crate::scene::{Placed, SceneData, Tree};
use crate::scratch::scratch;
use crate::vector::{Each, Vec3, max, min, sum_abs};

/// The nodes that are visited together, so that none waits for another.
const BATCH: usize = 4;

/// The places of the nodes that wait, and after them those of the leaves.
const STACK: usize = BATCH * (MAX_STACK + WIDTH);
const PLACES: usize = (STACK + (BATCH + 1) * WIDTH).next_power_of_two();

#[derive(Zeroable)]
#[repr(C, align(64))]
struct Memory {
    /// For each box that waits, the rays that may reach it.
    rays: [RaySet; PLACES],
    bearings: Bearings,
    links: [Link; PLACES],
    directions: [Direction; FAN],
}

/// One of a fan's, as it is [staged](StagedRay).
#[derive(Clone, Copy, Zeroable)]
struct Direction {
    vector: [f32; 3],
    length: f32,
    /// The staged `t` for each unit of the caller's.
    rate: f64,
}

impl Occlusion for Simd {
    fn occlude(&self, tile: &Tile, blocked: &mut [bool], is_done: bool) {
        let (base, collectors) =
            (tile.scene.base().filter(|_| !is_done), &mut [Any::default(); TILE][..tile.len]);
        let scratch = self.trace_rest((tile, base), &mut { collectors }, blocked);
        self.isa().vectorized(
            #[inline(always)]
            || scratch.write_blocked(blocked),
        );
    }

    fn fan_tracer<'a>(
        &'a self,
        job: ExposureJob<'a>,
        directions: &'a [Vec3],
    ) -> Option<FanTracer<'a>> {
        let (frame, rays, mut memory) =
            (&job.scene.base()?.cell.frame, job.query.rays(), scratch!(Memory));
        let (mut fastest, mut undecided) = (0.0, Vec::new());
        for (out, &direction) in memory.directions.iter_mut().zip(directions) {
            let staged = StagedRay::new(frame, &Ray::new(frame.center, direction), FAR_ORIGIN);
            let rate = 1.0 / Some(staged.unit).filter(|&unit| unit > 0.0)?;
            *out = Direction { vector: staged.direction, length: staged.length, rate };
            fastest = max(f64::from(staged.length) * rate, fastest);
        }
        memory
            .bearings
            .fill(directions, job.query.heads.0[0].len().unwrap_or(1).max(directions.len()));

        Some(Box::new(move |row, open| {
            let (ray, base) = (rays.get(row), &job.scene.seen_base(&rays.visibility.get(row))?);
            let position = Some(frame.point(ray.origin)).filter(|&it| sum_abs(it) < FAR_ORIGIN)?;
            let mut fan = Fan {
                scene: job.scene,
                base,
                ray,
                delta: rays.nearness[0].get(row),
                start: StagedPoint::of(position, frame.is_lossy, 0.0),
                reach: min(
                    (ray.tmax * fastest) as f32 * (1.0 + SLAB_PAD) + SLAB_DRIFT,
                    T_LIMIT / 2.0,
                ),
                open: cast(*open),
                memory: &mut memory,
                undecided: &mut undecided,
            };
            for tree in base.cell.trees.iter().filter(|_| !ray.is_empty()) {
                with_kind!(tree.kind, P => self.level.run_up_to_avx2((&mut fan, tree, PhantomData::<P>)));
            }
            Some(fan.refine(directions, open))
        }))
    }
}

/// One point's rays on their way.
struct Fan<'a> {
    scene: &'a SceneData,
    base: &'a Placed<'a>,
    /// All but its head holds for each of them.
    ray: Ray,
    delta: Option<Delta>,
    start: StagedPoint,
    /// No ray gets farther than this in the frame.
    reach: f32,
    /// Those that are not known to be blocked.
    open: RaySet,
    memory: &'a mut Memory,
    /// The rays and the ids of the primitives that the filter has left.
    undecided: &'a mut Vec<(u8, u32)>,
}

impl<P: SimdPrimitive> Kernel for (&mut Fan<'_>, &Tree, PhantomData<P>) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let (fan, tree, _) = self;
        (fan.memory.links[0], fan.memory.rays[0]) = (Link::ROOT, fan.open);
        let mut top = 1;
        while top > 0 {
            let end;
            (top, end) = fan.visit_nodes::<V>(tree, top);
            for place in STACK..end.min(PLACES) {
                let rays = V::load_bits(&fan.memory.rays[place]).and(V::load_bits(&fan.open));
                if rays.has_bits().bits() != 0 {
                    fan.visit_leaf::<V, P>(tree, fan.memory.links[place], rays);
                }
            }
        }
    }
}

impl Fan<'_> {
    /// A small box that holds the true start: its greatest corner, and its least.
    #[inline(always)]
    fn padded_start<V: TreeLanes>(&self) -> [[V; 3]; 2] {
        let StagedPoint { position, slack, .. } = self.start;
        let pad = |at: f32| slack + (at.abs() + slack) * SLAB_PAD + SLAB_DRIFT;
        [splat(position.each(|at| at + pad(at))), splat(position.each(|at| at - pad(at)))]
    }

    /// Visits nodes from the `top` of the stack until there are leaves to visit. Returns the new top, and the end of
    /// those.
    #[inline(always)]
    fn visit_nodes<V: TreeLanes>(&mut self, tree: &Tree, mut top: usize) -> (usize, usize) {
        apart!(V, {
            let ([high, low], reach, open) =
                (self.padded_start::<V>(), V::splat(self.reach), V::load_bits(&self.open));
            let (Memory { rays, links, bearings, .. }, mut end) = (&mut *self.memory, STACK);
            while top > 0 && end == STACK {
                let (mut batch, mut len) = ([const { None }; BATCH], 0);
                while top > 0 && len < BATCH {
                    top -= 1;
                    let waiting = V::load_bits(&rays[top % PLACES]).and(open);
                    if waiting.has_bits().bits() == 0 {
                        continue;
                    }
                    let (node, mut boxes, mut gap) = (
                        &tree.bvh.nodes[links[top % PLACES].node()],
                        [[open; 2]; 3],
                        V::splat(0.0),
                    );
                    for (axis, [lows, highs]) in node.planes.iter().enumerate() {
                        boxes[axis] = [V::load(lows) - high[axis], V::load(highs) - low[axis]];
                        gap = gap.max(boxes[axis][0]).max(V::splat(0.0) - boxes[axis][1]);
                    }
                    batch[len] =
                        Some((node, waiting, gap.le(reach).bits(), bearings.ranges(boxes)));
                    len += 1;
                }
                // In this order the stack stays sorted by depth, so each depth has the children of one batch at most.
                for (node, waiting, within, ranges) in batch.iter().rev().flatten() {
                    for (lane, &link) in node.children.iter().enumerate() {
                        let reaching = bearings.reaching(ranges, lane, *waiting);
                        let place =
                            std::hint::select_unpredictable(link.is_leaf(), end, top) % PLACES;
                        reaching.store(bytemuck::cast_slice_mut(&mut rays[place]));
                        links[place] = link;
                        let is_reached = usize::from(reaching.has_bits().bits() != 0)
                            & (within >> lane) as usize;
                        let is_leaf = usize::from(link.is_leaf());
                        (top, end) = (top + (is_reached & !is_leaf), end + (is_reached & is_leaf));
                    }
                }
            }
            (top, end)
        })
    }

    /// Decides what the filter has left, and writes the rays that are `open`. Returns how many that took.
    fn refine(&mut self, directions: &[Vec3], open: &mut FanBits) -> usize {
        let mut refined = FanBits::default();
        *open = std::array::from_fn(|word| cast([self.open[2 * word], self.open[2 * word + 1]]));
        for (at, id) in self.undecided.drain(..) {
            let (word, bit) = (usize::from(at / 64), 1 << (at % 64));
            if open[word] & bit != 0 {
                let (ray, shape) =
                    (&Ray { head: directions[usize::from(at)], ..self.ray }, &self.base.shape(id));
                let precision = self.scene.precision_of(self.base.name(id).object);
                let hit = Passing::of(ray, [self.delta, None], shape, precision)
                    .first_contact(ray, shape);
                open[word] ^= if hit.is_some() { bit } else { 0 };
                refined[word] |= bit;
            }
        }
        refined.iter().map(|bits| bits.count_ones() as usize).sum()
    }
}
