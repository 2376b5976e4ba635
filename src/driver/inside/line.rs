//! Divides one line into runs of points that have the same crossings.

use std::ops::Range;

use super::Band;
use super::candidates::Candidate;
use crate::driver::tile::Row;
use crate::error::Result;
use crate::geom::{Delta, Ray, Side};
use crate::memory::List;
use crate::predicate::{crossings, is_near, locate};
use crate::primitive::{Aabb, Shape};
use crate::query::FillRule;
use crate::scene::Name;
use crate::vector::Vec3;

/// Stands for all spheres, boxes and capsules, where the others are a mesh's object and instance.
const SOLIDS: u64 = u64::MAX;

/// Some consecutive points of one of a band's lines.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub line: u32,
    pub from: u32,
    pub to: u32,
    /// The back crossings of their rays with one mesh, less the front ones.
    pub crossings: i32,
}

#[derive(Default)]
pub(super) struct Runs {
    /// Those that are on a surface. The others may overlap them.
    pub on_surface: List<Run>,
    /// Those that a solid or a mesh holds, whatever any boundary says.
    pub inside: List<Run>,
    /// Those that wait for the boundary of a mesh. None of their points is on a surface.
    pub open: List<(Name, Run)>,
}

impl Runs {
    pub fn append(&mut self, other: Self) -> Result<()> {
        self.on_surface.extend(other.on_surface.into_vec()?);
        self.inside.extend(other.inside.into_vec()?);
        self.open.extend(other.open.into_vec()?);
        Ok(self.on_surface.check().and(self.inside.check()).and(self.open.check())?)
    }
}

/// The state of one line after another.
pub(super) struct Line<'a> {
    band: &'a Band<'a>,
    index: u32,
    origin: Vec3,
    /// Within this, a surface is to be ignored.
    delta: Option<Delta>,
    /// For each crossing: its mesh or [`SOLIDS`], the number of points whose rays have it, and 1 for a back or −1.
    steps: List<(u64, u32, i32)>,
    on_surface: List<u32>,
    open: List<(Name, Aabb)>,
}

impl<'a> Line<'a> {
    pub fn new(band: &'a Band<'a>) -> Self {
        let (steps, on_surface, open) = Default::default();
        Self { band, index: 0, origin: [0.0; 3], delta: None, steps, on_surface, open }
    }

    /// Adds the runs of the line whose ray is `row`.
    #[inline]
    pub fn divide(&mut self, row: Row, candidates: &[Candidate], out: &mut Runs) -> Result<()> {
        let (&Band { scene, query, .. }, at) = (self.band, row.tile.start + row.offset());
        let (width, visibility) = (self.band.width() as u32, row.visibility());
        (self.index, self.origin) = ((at - self.band.start) as u32, self.band.rays.origins.get(at));
        self.delta = query.ignore_surface.get(at);
        self.steps.clear();
        self.on_surface.clear();
        self.open.clear();
        candidates.iter().for_each(|candidate| self.take(candidate));
        self.steps.check().and(self.on_surface.check())?;
        self.steps.sort_unstable();
        self.add_surfaces(out);
        if self.band.has_boundaries() {
            let region = Aabb { min: self.origin, max: self.point(width - 1) };
            let region = self.band.tolerance.is_none().then_some(region);
            scene.list_open_meshes(region, &visibility, &mut self.open)?;
        }
        let is_ignored = |solid: u64| {
            let mesh = [(solid >> 32) as u32, solid as u32];
            let is_near = |delta| scene.is_near_mesh((self.origin, delta), mesh, &visibility);
            solid != SOLIDS && self.delta.is_some_and(is_near)
        };
        for steps in self.steps.chunk_by(|a, b| a.0 == b.0) {
            let (solid, is_mesh) = (steps[0].0, steps[0].0 != SOLIDS);
            if is_mesh
                && self.band.has_boundaries()
                && (scene.has_boundary((solid >> 32) as u32)?
                    || self.open.iter().any(|it| key(it.0) == solid))
            {
                continue;
            }
            let by_parity =
                is_mesh && !self.band.has_boundaries() && query.rule == FillRule::EvenOdd;
            self.each_run(steps, 0..width, |run| {
                let fills = if by_parity { run.crossings % 2 != 0 } else { run.crossings != 0 };
                if fills && !is_ignored(solid) {
                    out.inside.push(run);
                }
            });
        }
        for &(mesh, reach) in self.open.iter().filter(|it| !is_ignored(key(it.0))) {
            let steps = &self.steps[self.steps.partition_point(|it| it.0 < key(mesh))..];
            let steps = &steps[..steps.partition_point(|it| it.0 == key(mesh))];
            self.each_run(steps, self.between(reach.min[0], reach.max[0]), |mut run| {
                let Run { from, to, .. } = run;
                let cuts = &self.on_surface[self.on_surface.partition_point(|&at| at < from)..];
                for cut in cuts.iter().copied().take_while(|&at| at < to).chain([to]) {
                    if run.from < cut {
                        out.open.push((mesh, Run { to: cut, ..run }));
                    }
                    run.from = cut + 1;
                }
            });
        }
        Ok(())
    }

    #[inline]
    fn add_surfaces(&mut self, out: &mut Runs) {
        if !self.on_surface.is_empty() {
            self.on_surface.sort_unstable();
            self.on_surface.dedup();
            for run in self.on_surface.chunk_by(|a, b| a + 1 == *b) {
                let (from, to) = (run[0], run[0] + run.len() as u32);
                out.on_surface.push(Run { line: self.index, from, to, crossings: 0 });
            }
        }
    }

    /// Visits the runs that some sorted `steps` divide the points of `range` into.
    #[inline]
    fn each_run(&self, steps: &[(u64, u32, i32)], range: Range<u32>, mut visit: impl FnMut(Run)) {
        let (mut from, mut crossings) = (range.start, steps.iter().map(|it| it.2).sum());
        for (end, step) in steps.iter().map(|it| (it.1, it.2)).chain([(range.end, 0)]) {
            let to = end.min(range.end);
            if from < to {
                visit(Run { line: self.index, from, to, crossings });
                from = to;
            }
            crossings -= step;
        }
    }

    #[inline]
    fn point(&self, index: u32) -> Vec3 {
        let [x, y, z] = self.origin;
        [self.band.xs.map_or(x, |xs| xs[index as usize]), y, z]
    }

    /// The points whose x is from `low` to `high`.
    #[inline]
    fn between(&self, low: f64, high: f64) -> Range<u32> {
        let xs = self.band.xs.unwrap_or(&self.origin[..1]);
        let from = xs.partition_point(|&x| x < low);
        let is_empty = xs.get(from).is_none_or(|&x| x > high);
        let to = if is_empty { from } else { xs.partition_point(|&x| x <= high) };
        from as u32..to as u32
    }

    #[inline]
    fn take(&mut self, &Candidate { name, proved, .. }: &Candidate) {
        let is_solid = self.band.scene.kind(name).is_solid();
        if is_solid && (self.band.tolerance.is_some() || self.delta.is_some() && self.is_near(name))
        {
            return;
        }
        let solid = if is_solid { SOLIDS } else { key(name) };
        let Some((side, [t, error])) = proved else { return self.examine(name, solid, None) };
        // A proved crossing is strictly beyond the first point.
        if self.band.xs.is_none() {
            return self.steps.push((solid, 1, step(side)));
        }
        let x = self.origin[0] + t;
        let error = 1.01 * error + 4.0 * f64::EPSILON * (x.abs() + t) + f64::MIN_POSITIVE;
        // After an overflow, it may be anywhere.
        let close = if error.is_finite() {
            self.between(x - error, x + error)
        } else {
            0..self.band.width() as u32
        };
        if close.is_empty() {
            self.steps.push((solid, close.start, step(side)));
        } else {
            self.examine(name, solid, Some((side, close)));
        }
    }

    fn is_near(&self, name: Name) -> bool {
        let scene = self.band.scene;
        let is_near = |it: Delta| {
            is_near(self.origin, &scene.shape(name), it.on(scene.precision_of(name.object)))
        };
        self.delta.is_some_and(is_near)
    }

    /// Decides a primitive exactly, or one `known` crossing that is among some points.
    #[inline(never)]
    fn examine(&mut self, name: Name, solid: u64, known: Option<(Side, Range<u32>)>) {
        let shape: Shape = self.band.scene.shape(name);
        let (Aabb { min, max }, [_, y, z]) = (shape.bounds(), self.origin);
        if y < min[1] || y > max[1] || z < min[2] || z > max[2] {
            return;
        }
        let sides = |index: u32| {
            let found = crossings(&Ray::new(self.point(index), [1.0, 0.0, 0.0]), &shape);
            found.into_iter().flatten().map(|contact| contact.side)
        };
        let close = known.as_ref().map_or_else(|| self.between(min[0], max[0]), |it| it.1.clone());
        let crossed = sides(0).filter(|&side| known.as_ref().is_none_or(|it| it.0 == side));
        let mut steps = [None; 2];
        for (side, out) in crossed.zip(&mut steps) {
            // The rays that have this crossing are those of the first few points.
            let Range { start: mut low, end: mut high } = close;
            while low < high {
                let middle = low.midpoint(high);
                if sides(middle).any(|it| it == side) { low = middle + 1 } else { high = middle }
            }
            *out = Some((solid, low, step(side)));
        }
        self.steps.extend(steps.into_iter().flatten());
        // A point that ignores its surfaces cannot be found to be on one.
        for index in close.filter(|_| self.delta.is_none()) {
            if locate(self.point(index), &shape).is_eq() {
                self.on_surface.push(index);
            }
        }
    }
}

#[inline]
fn key(mesh: Name) -> u64 {
    u64::from(mesh.object) << 32 | u64::from(mesh.instance)
}

#[inline]
fn step(side: Side) -> i32 {
    if side == Side::Back { 1 } else { -1 }
}
