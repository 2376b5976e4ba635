//! Exposure. A *fan* is the rays from one point, or from up to eight that are close together, in the same directions.
//!
//! Near its start most of its rays reach the same boxes. There it traverses the tree as one, with a bit for each
//! direction, and a node costs the same however many those are. Farther out they go on one by one.

mod bearings;
mod leaves;
mod lists;
mod nodes;
mod open;
mod starts;
mod triangles;

use std::marker::PhantomData;

use bearings::Bearings;
use bytemuck::Zeroable;
use lists::Lists;
use open::Open;
use starts::Starts;

use super::Simd;
use super::filter::SimdPrimitive;
use super::slab::slab;
use crate::backends::Execute;
use crate::backends::stage::StagedRay;
use crate::bvh::{DirSign, WIDTH};
use crate::driver::TILE;
use crate::driver::collect::Any;
use crate::driver::exposure::{ExposureJob, FAN, FanBits, FanTracer, Occlusion};
use crate::driver::tile::Tile;
use crate::error_bounds::{FAR_ORIGIN, SLAB_DRIFT, SLAB_PAD, T_LIMIT};
use crate::geom::{Delta, Ray};
use crate::lanes::{Kernel, TreeLanes};
use crate::predicate::Passing;
use crate::primitive::with_kind;
use crate::query::Rays;
use crate::scene::{Placed, SceneData, Tree};
use crate::scratch::{Scratch, scratch};
use crate::vector::{Each, Vec3, add, max, min, normalize};

// This and the thresholds of the other files were tuned on `compare/run exposure`.

/// Points share a fan if they are within this many leaves of their middle, over the root of the number of directions.
const WIDEST: f32 = 14.0;

#[derive(Zeroable)]
#[repr(C, align(64))]
struct Memory {
    bearings: Bearings,
    directions: [Direction; FAN],
    units: Units,
}

/// A column for each coordinate of the directions, at unit length.
type Units = [[f32; FAN]; 3];

/// One of a fan's, as it is [staged](StagedRay).
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
struct Direction {
    vector: [f32; 3],
    length: f32,
    unit: [f32; 3],
    reciprocals: [f32; 3],
    /// At least the reciprocal of the length.
    slowness: f32,
    /// The staged `t` for each unit of the caller's.
    rate: f64,
    signs: [DirSign; 3],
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
        rays: &'a Rays<'a>,
        heads: &'a [Vec3],
    ) -> Option<Box<dyn FanTracer + 'a>> {
        let (base, mut memory, mut fastest) = (job.scene.base()?, scratch!(Memory), 0.0);
        let (frame, all) = (
            &base.cell.frame,
            job.query.heads.0.iter().filter_map(|it| it.len()).fold(heads.len(), usize::max),
        );
        for (at, &head) in heads.iter().enumerate() {
            let StagedRay { direction: vector, length, unit, .. } =
                StagedRay::new(frame, &Ray::new(frame.center, head), FAR_ORIGIN);
            let (rate, slowness) =
                (1.0 / Some(unit).filter(|&unit| unit > 0.0)?, (1.0 + SLAB_PAD) / length);
            let (reciprocals, signs) =
                (vector.each(|speed| slab(0.0, speed, 0.0).0), vector.each(DirSign::of));
            let unit = normalize(head)?.each(|it| it as f32);
            (0..3).for_each(|axis| memory.units[axis][at] = unit[axis]);
            memory.directions[at] =
                Direction { vector, length, unit, reciprocals, slowness, rate, signs };
            fastest = max(f64::from(length) * rate, fastest);
        }
        memory.bearings.fill(heads, all);
        let mean =
            memory.directions[..heads.len()].iter().fold([0.0; 3], |sum, it| add(sum, it.unit));
        let are_alike = rays.option_lens().all(|(_, len)| len.is_none());
        let widest = if are_alike && base.cell.trees.iter().all(|tree| !tree.kind.is_solid()) {
            min(WIDEST / (all as f32).sqrt(), 1.5) * base.cell.main_tree().leaf_size
        } else {
            -1.0
        };
        let (octant, lists) = (DirSign::octant(mean.each(DirSign::of)), Lists::new());
        Some(Box::new(Tracer {
            simd: self,
            scene: job.scene,
            rays,
            heads,
            fastest,
            widest,
            octant,
            memory,
            lists,
        }))
    }
}

/// What all fans in the same directions share.
struct Tracer<'a> {
    simd: &'a Simd,
    scene: &'a SceneData,
    /// A row for each point.
    rays: &'a Rays<'a>,
    heads: &'a [Vec3],
    /// The greatest length in the frame for each unit of the caller's `t`.
    fastest: f64,
    /// How far from their middle the points of a fan may be.
    widest: f32,
    /// That of the mean direction.
    octant: usize,
    memory: Scratch<Memory>,
    lists: Lists,
}

impl FanTracer for Tracer<'_> {
    fn trace(&mut self, first: usize, open: &mut [FanBits]) -> Option<usize> {
        let frame = &self.scene.base()?.cell.frame;
        let starts =
            Starts::new(frame, (first..first + open.len()).map(|row| self.rays.origins.get(row)))?;
        if starts.radius <= self.widest {
            return self.trace_fan(first, starts, open);
        }
        let alone =
            |(at, open): (usize, &mut [FanBits])| self.trace_fan(first + at, starts.only(at), open);
        open.chunks_mut(1).enumerate().map(alone).sum()
    }
}

impl Tracer<'_> {
    /// The points all have the options of this `row`.
    fn trace_fan(&mut self, row: usize, mut starts: Starts, open: &mut [FanBits]) -> Option<usize> {
        let (ray, base) =
            (self.rays.get(row), &self.scene.seen_base(&self.rays.visibility.get(row))?);
        let delta = self.rays.nearness[0].get(row);
        delta.inspect(|&delta| starts.bound_delta(base, delta));
        let mut fan = Fan {
            scene: self.scene,
            base,
            heads: self.heads,
            memory: &self.memory,
            octant: self.octant,
            ray,
            delta,
            starts: &starts,
            reach: min(
                (ray.tmax * self.fastest) as f32 * (1.0 + SLAB_PAD) + SLAB_DRIFT,
                T_LIMIT / 2.0,
            ),
            open: Open::of(open),
            refined: Vec::new(),
        };
        for tree in base.cell.trees.iter().filter(|_| !ray.is_empty()) {
            let lists = &mut self.lists;
            with_kind!(tree.kind, P => self.simd.level.run_up_to_avx2((&mut fan, lists, tree, PhantomData::<P>)));
        }
        fan.open.write(open);
        fan.refined.sort_unstable();
        Some(fan.refined.chunk_by(u16::eq).count())
    }
}

/// A fan on its way.
struct Fan<'a> {
    scene: &'a SceneData,
    base: &'a Placed<'a>,
    heads: &'a [Vec3],
    memory: &'a Memory,
    octant: usize,
    /// All but its origin and its head holds for each of the rays.
    ray: Ray,
    delta: Option<Delta>,
    starts: &'a Starts,
    /// No ray gets farther than this in the frame.
    reach: f32,
    open: Open,
    /// The rays that the filter has left something of.
    refined: Vec<u16>,
}

impl<P: SimdPrimitive> Kernel for (&mut Fan<'_>, &mut Lists, &Tree, PhantomData<P>) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let (fan, lists, tree, _) = self;
        lists.start(fan.open.directions);
        // What many rays share is near them, and may spare them the rest.
        while lists.has_sets() {
            let leaves = fan.visit_shared_nodes::<V>(tree, lists);
            fan.visit_shared_leaves::<V, P>(tree, lists, leaves);
            while lists.needs_emptying() {
                fan.visit_nodes::<V>(tree, lists);
                fan.visit_leaves::<V, P>(tree, lists);
            }
        }
    }
}

impl Fan<'_> {
    /// Decides one ray against one primitive exactly.
    #[inline(never)]
    fn examine(&mut self, point: usize, direction: usize, id: u32) {
        if self.open.lanes(direction) >> point & 1 == 1 {
            let ray =
                &Ray { origin: self.starts.given[point], head: self.heads[direction], ..self.ray };
            let (shape, precision) =
                (&self.base.shape(id), self.scene.precision_of(self.base.name(id).object));
            let hit =
                Passing::of(ray, [self.delta, None], shape, precision).first_contact(ray, shape);
            self.open.block(direction, u8::from(hit.is_some()) << point);
            let key = (direction * WIDTH + point) as u16;
            self.refined.extend((self.refined.last() != Some(&key)).then_some(key));
        }
    }
}
