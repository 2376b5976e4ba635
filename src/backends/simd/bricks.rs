//! The nearest triangles of a grid's points.
//!
//! A *brick* is a box of neighbouring points. It lists the triangles that can be nearest to one of them, and hands each of
//! its eight parts those that can be nearest there. Derivation: docs/solid-numerics.md, "Bricks".

use std::ops::Range;

use super::Simd;
use super::filter::{Filter, Rows, SimdPrimitive, dot, splat, sum_abs};
use super::traverse::Stack;
use crate::backends::stage::StagedPoint;
use crate::bits::{SetBits, first_bits};
use crate::bvh::{Link, WIDTH};
use crate::driver::nearest::{NearestQuery, staged_distance};
use crate::driver::{Isa, Query, Traverser};
use crate::error::Result;
use crate::error_bounds::{BRICK_ERROR, Factors, LARGE};
use crate::geom::{Frame, Precision};
use crate::lanes::{Kernel, Mask, TreeLanes};
use crate::memory::{List, TryGrow, try_reserve};
use crate::parallel::{Split, in_pieces};
use crate::primitive::{Aabb, Kind, Primitive, Triangle};
use crate::query::{BackendKind, NearestMut, Report};
use crate::scene::{Name, NearPoint, pack};
use crate::vector::{Each, Vec3, add, norm_squared, scale, sub};

/// The points along each side of the largest bricks.
const SIDE: usize = 32;
/// A brick that has more triangles than this for each point is quicker to answer from the scene's trees.
const MOST_TRIANGLES: usize = 32;
/// A list has the rows of a leaf, and then the triangles' indices.
const COLUMNS: usize = Triangle::LEAF_WIDTH + 1;

type Brick = [Range<usize>; 3];

impl Simd {
    /// For a [plain](crate::PointQuery::is_plain_grid) grid, and a scene of triangles.
    pub(super) fn nearest_on_grid(
        &self,
        query: NearestQuery,
        mut out: NearestMut,
    ) -> Result<Report> {
        let axes = &query.points.grid_axes()?.unwrap_or_default();
        let [nx, ny, nz] = axes.each_ref().each(Vec::len);
        // A task is a row of bricks along z, and has a piece of the output for each x.
        let (bands, mut tasks) = (ny.div_ceil(SIDE), Vec::new());
        try_reserve(&mut tasks, nx.div_ceil(SIDE) * bands)?;
        tasks.resize_with(nx.div_ceil(SIDE) * bands, Vec::new);
        for (x, band) in (0..nx).flat_map(|x| (0..bands).map(move |band| (x, band))) {
            let (piece, rest) = out.split_at(SIDE.min(ny - band * SIDE) * nz);
            tasks[x / SIDE * bands + band].try_push(piece)?;
            out = rest;
        }
        let work = |index: usize, task: &mut [Vec<NearestMut>]| {
            let Some(pieces) = task.first_mut() else { return Ok(0) };
            let corner @ [x, y] = [index / bands * SIDE, index % bands * SIDE];
            let mut task = Task {
                simd: self,
                query,
                axes,
                corner,
                pieces,
                refined: 0,
                memory: Default::default(),
            };
            for z in (0..nz).step_by(SIDE) {
                let brick = [x..nx.min(x + SIDE), y..ny.min(y + SIDE), z..nz.min(z + SIDE)];
                task.answer(brick.clone())?;
                query.points.advance(size(&brick))?;
            }
            Ok(task.refined)
        };
        let refined = in_pieces(0, &mut tasks[..], 1, &work, |a: Result<usize>, b| Ok(a? + b?))?;
        Ok(Report::new(BackendKind::Simd, refined))
    }
}

struct Task<'a, 'o> {
    simd: &'a Simd,
    query: NearestQuery<'a>,
    axes: &'a [Vec<f64>; 3],
    /// The indices along x and y that it begins at.
    corner: [usize; 2],
    pieces: &'a mut [NearestMut<'o>],
    refined: usize,
    memory: Memory,
}

#[derive(Default)]
struct Memory {
    /// The triangles of the largest brick.
    names: List<Name>,
    /// The list of each brick that is in progress, one after another, with room for a vector after each.
    columns: [Vec<f32>; COLUMNS],
    /// For each vector of a list: the bounds on the distances of a point, and the gaps to it.
    measures: Vec<[[f32; WIDTH]; 5]>,
    candidates: List<(f64, Name)>,
    stack: Stack,
    /// What the lists have room for in the present descent.
    room: usize,
}

struct ListRows<'a>(&'a [Vec<f32>; COLUMNS], usize);

impl<V: TreeLanes> Rows<V> for ListRows<'_> {
    #[inline(always)]
    fn row(&self, index: usize) -> V {
        V::load(&self.0[index][self.1..])
    }
}

impl Task<'_, '_> {
    fn answer(&mut self, brick: Brick) -> Result<()> {
        self.query.points.advance(0)?;
        match self.gather(&brick)? {
            Some((frame, len)) => {
                self.simd.level.run_up_to_avx2(Descent { task: self, frame, brick, len })
            }
            None => each_point(&brick).try_for_each(|at| self.finish(at, None)),
        }
    }

    fn bounds(&self, brick: &Brick) -> Aabb {
        let min = [0, 1, 2].each(|axis| self.axes[axis][brick[axis].start]);
        Aabb { min, max: [0, 1, 2].each(|axis| self.axes[axis][brick[axis].end - 1]) }
    }

    /// Lists the triangles that may be nearest to a point of a brick, in a frame of its own, unless they are too many or
    /// too large for that. Returns the frame, and their number.
    fn gather(&mut self, brick: &Brick) -> Result<Option<(Frame, usize)>> {
        let (bounds, Memory { names, columns, candidates, stack, .. }) =
            (self.bounds(brick), &mut self.memory);
        let center = add(scale(bounds.min, 0.5), scale(bounds.max, 0.5));
        let radius = norm_squared(sub(bounds.max, center))
            .sqrt()
            .max(norm_squared(sub(center, bounds.min)).sqrt());
        let mut collector = self.query.collector_at(center, 0, candidates)?;
        let most = collector.limit();
        Traverser::<NearestQuery>::traverse(self.simd, &mut collector, stack);
        let (scene, visibility) = (self.query.scene, collector.visibility);
        let limit = 1.001 * ((collector.limit() + radius).min(most) + radius);
        if !(1e-100..1e100).contains(&radius) || !limit.is_finite() {
            return Ok(None);
        }
        let (room, around) =
            (MOST_TRIANGLES * size(brick), Aabb { min: center, max: center }.grown([limit; 3]));
        let limit_for = |names: &Vec<Name>| if names.len() > room { -1.0 } else { limit };
        names.clear();
        scene.around(center, &visibility, limit, &mut |placed| {
            let (view, tree) = (placed.view(), &placed.cell.trees[0]);
            let first_limit = limit_for(names);
            let mut list = |link: Link| {
                names.extend(tree.ids[link.slots()].iter().filter_map(|&id| placed.visible(id)));
                limit_for(names)
            };
            view.nodes(tree).traverse(&mut NearPoint::new(
                center,
                &view.frame,
                first_limit,
                &mut list,
            ));
            limit_for(names)
        });
        names.check()?;
        if names.len() > room {
            return Ok(None);
        }
        let frame = Frame::around(Some([around.min, around.max]), Precision::F64);
        columns.iter_mut().for_each(Vec::clear);
        columns.iter_mut().try_for_each(|it| it.try_grow(names.len().next_multiple_of(WIDTH)))?;
        for first in (0..names.len()).step_by(WIDTH) {
            let indices = std::array::from_fn(|at| (first + at).min(names.len() - 1) as u32);
            let mut rows = [[0.0; WIDTH]; COLUMNS];
            pack(
                Kind::Triangle,
                &frame,
                &indices,
                |index| scene.shape(names[index as usize]),
                &mut rows,
            );
            let is_held =
                |at: usize| (0..COLUMNS).map(|row| rows[row][at].abs()).sum::<f32>() < LARGE;
            if !(0..WIDTH).all(is_held) {
                return Ok(None);
            }
            rows[COLUMNS - 1] = indices.map(f32::from_bits);
            columns.iter_mut().zip(&rows).for_each(|(column, row)| column.extend(row));
        }
        Ok(Some((frame, names.len())))
    }

    /// Answers a point from the `offered` triangles and bounds, or else from the scene's trees.
    #[inline(never)]
    fn finish(&mut self, [x, y, z]: [usize; 3], offered: Option<&[(u32, [f64; 2])]>) -> Result<()> {
        let (Memory { names, candidates, stack, .. }, [xs, ys, zs]) = (&mut self.memory, self.axes);
        let mut collector = self.query.collector_at([xs[x], ys[y], zs[z]], 0, candidates)?;
        match offered {
            Some(all) => all
                .iter()
                .for_each(|&(at, [low, high])| collector.offer(names[at as usize], low, high)),
            None => Traverser::<NearestQuery>::traverse(self.simd, &mut collector, stack),
        }
        let (out, at) = (&mut self.pieces[x - self.corner[0]], (y - self.corner[1]) * zs.len() + z);
        self.refined += NearestQuery::finish(Isa::default(), &mut collector, out, at)?;
        Ok(())
    }
}

/// Answers a brick whose list has been gathered.
struct Descent<'t, 'a, 'o> {
    task: &'t mut Task<'a, 'o>,
    frame: Frame,
    brick: Brick,
    len: usize,
}

impl Kernel<Result<()>> for Descent<'_, '_, '_> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> Result<()> {
        let Self { task, frame, brick, len } = self;
        let most = staged_distance(task.query.points.max_distance.get(0), frame.scale);
        let (mut waiting, mut offered) = (vec![(brick, 0..len)], Vec::new());
        task.memory.room = 0;
        while let Some((brick, list)) = waiting.pop() {
            let Aabb { min, max } = task.bounds(&brick);
            let [min, max]: [Vec3; 2] = [frame.point(min), frame.point(max)];
            let center = StagedPoint::of(scale(add(min, max), 0.5), true, 0.0);
            task.memory.reserve(&list, &mut offered)?;
            let least = task.memory.measure::<V>(list.clone(), center);
            if size(&brick) > 1 {
                let half = scale(sub(max, min), 0.5).each(|it| it as f32 + center.slack);
                let list = task.memory.cull::<V>(list, (least, most), half, center.slack);
                waiting.extend(parts(&brick).map(|part| (part, list.clone())));
                continue;
            }
            offered.clear();
            for (first, measures) in list.clone().step_by(WIDTH).zip(&task.memory.measures) {
                let near = V::load(&measures[0]).le(V::splat(least.min(most))).bits();
                for lane in SetBits(near & first_bits(WIDTH.min(list.end - first))) {
                    let bounds =
                        [0, 1].each(|it| f64::from(measures[it][lane % WIDTH]) * frame.unit);
                    offered
                        .push((task.memory.columns[COLUMNS - 1][first + lane].to_bits(), bounds));
                }
            }
            task.finish(brick.each(|range| range.start), Some(&offered))?;
        }
        Ok(())
    }
}

impl Memory {
    /// Makes room to measure a list, and to cull or offer it.
    #[inline(always)]
    fn reserve(&mut self, list: &Range<usize>, offered: &mut Vec<(u32, [f64; 2])>) -> Result<()> {
        let len = list.end + list.len() + 2 * WIDTH;
        if len <= self.room {
            return Ok(());
        }
        self.room = 2 * len;
        self.columns.iter_mut().try_for_each(|it| try_reserve(it, self.room))?;
        try_reserve(&mut self.measures, self.room / WIDTH)?;
        Ok(try_reserve(offered, self.room)?)
    }

    /// Measures from a point to each triangle of a list. Returns the least upper bound.
    #[inline(always)]
    fn measure<V: TreeLanes>(&mut self, list: Range<usize>, point: StagedPoint) -> f32 {
        let (position, slack, none) =
            (splat(point.position), V::splat(point.slack), V::splat(f32::MAX));
        let mut least = none;
        self.measures.clear();
        for first in list.clone().step_by(WIDTH) {
            let triangles =
                <Triangle as SimdPrimitive>::Lanes::<V>::from_leaf(&ListRows(&self.columns, first));
            let ([low, high], [x, y, z]) = triangles.distance_and_gap(position, slack);
            let high = V::select(V::mask(first_bits(WIDTH.min(list.end - first))), high, none);
            least = least.min(high);
            self.measures.push([
                low.to_array(),
                high.to_array(),
                x.to_array(),
                y.to_array(),
                z.to_array(),
            ]);
        }
        -(V::splat(0.0) - least).greatest()
    }

    /// Of a list that has been measured from a brick's centre, makes another of the triangles that can be nearest to a
    /// point within `half` of that on each axis, and within `most` of it.
    #[inline(always)]
    fn cull<V: TreeLanes>(
        &mut self,
        list: Range<usize>,
        (least, most): (f32, f32),
        half: [f32; 3],
        slack: f32,
    ) -> Range<usize> {
        let (start, mut gap) = (list.end + WIDTH, [0.0_f32; 3]);
        for measures in &self.measures {
            if let Some(lane) = SetBits(V::load(&measures[1]).le(V::splat(least)).bits()).next() {
                gap = [2, 3, 4].each(|row| measures[row][lane % WIDTH]);
                break;
            }
        }
        if self.columns[0].len() < start + list.len() + WIDTH {
            self.columns.iter_mut().for_each(|it| it.resize(start + list.len() + WIDTH, 0.0));
        }
        // No point is farther from the best triangle than `ceiling` plus its offset times `slope`.
        let (way, radius) = (norm_squared(gap).sqrt(), norm_squared(half).sqrt());
        let middle = (way * way + radius * radius).sqrt() + f32::MIN_POSITIVE;
        let margin = BRICK_ERROR * (least + radius) + slack;
        let (ceiling, slope) =
            (middle + (least - way) + margin, splat::<V>(scale(gap, 1.0 / middle)));
        let (half, mut end) = (splat::<V>(half), start);
        for (first, measures) in list.clone().step_by(WIDTH).zip(&self.measures) {
            let (low, gap) = (V::load(&measures[0]), [2, 3, 4].each(|row| V::load(&measures[row])));
            let length =
                dot(gap, gap).sqrt() + V::splat(Factors::CPU.distance * crate::error_bounds::SMALL);
            let [x, y, z] = sub(scale(gap, V::splat(1.0) / length), slope);
            let excess = low - sum_abs([x * half[0], y * half[1], z * half[2]]) - V::splat(ceiling);
            let excess = excess.max(low - V::splat(most + radius + margin));
            let present = V::mask(first_bits(WIDTH.min(list.end - first)));
            let (picks, kept) =
                V::select(present, excess, V::splat(1.0)).pick(V::splat(0.0), 0x7654_3210);
            if kept != 0 {
                for column in &mut self.columns {
                    let all = V::load(&column[first..]).to_array();
                    V::lookup(&all, picks).store(&mut column[end..]);
                }
                end += kept.count_ones() as usize;
            }
        }
        start..end
    }
}

fn size([x, y, z]: &Brick) -> usize {
    x.len() * y.len() * z.len()
}

fn each_point([x, y, z]: &Brick) -> impl Iterator<Item = [usize; 3]> + use<> {
    let (ys, zs) = (y.clone(), z.clone());
    x.clone().flat_map(move |x| {
        let zs = zs.clone();
        ys.clone().flat_map(move |y| zs.clone().map(move |z| [x, y, z]))
    })
}

/// Its halves on each axis, the first last.
#[inline(always)]
fn parts(brick: &Brick) -> impl Iterator<Item = Brick> {
    let part = |bits: usize| {
        [0, 1, 2].each(|axis| {
            let Range { start, end } = brick[axis];
            let middle = start.midpoint(end);
            if bits << axis & 4 == 0 { middle..end } else { start..middle }
        })
    };
    (0..8).map(part).filter(|part| size(part) > 0)
}
