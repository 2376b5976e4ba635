//! Objects against each other: which overlap, touch or come near, and which of their triangles intersect.
//!
//! All of it runs on the CPU, in `f64` lanes and on the written-out primitives.

mod distance;
mod intersections;
mod overlap;
mod traverse;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use distance::Nearest;
pub(crate) use intersections::intersections;
use overlap::Overlap;
use traverse::{Traversal, Trees};

use super::Isa;
use super::tally::Tally;
use crate::error::Result;
use crate::error_bounds::PLACEMENT_ERROR;
use crate::geom::NONE;
use crate::memory::{self, List, TryGrow};
use crate::parallel::in_pieces;
use crate::predicate::clash::{Gap, enters};
use crate::predicate::mesh::{ExactVector, PerturbedPoint};
use crate::primitive::Aabb;
use crate::query::{Clash, ClashQuery, Clashes};
use crate::scene::{Body, BoxTrees, Faces, Name, SceneData};
use crate::vector::{Each, max, norm_squared};

/// The pairs of instances that are listed before threads take them, and the most that each takes at a time.
const BLOCK: usize = 1 << 16;
const PIECE: usize = 4;

/// A scene's instances that have primitives, in order.
pub(crate) struct ClashSearch<'a> {
    isa: Isa,
    scene: &'a SceneData,
    query: &'a ClashQuery<'a>,
    /// The share of a distance that may be lost in each of several steps.
    tolerance: f64,
    names: Vec<Name>,
    worlds: Vec<Option<u32>>,
    boxes: BoxTrees,
    /// As [`Body::is_solid_mesh`].
    are_solid: Vec<OnceLock<Result<bool>>>,
    /// As [`Body::tight_bounds`].
    tight_bounds: Vec<OnceLock<Aabb>>,
    /// Whether an open mesh's box holds an instance that does not overlap it, but might if the mesh were closed.
    pub may_miss: AtomicBool,
}

impl<'a> ClashSearch<'a> {
    pub fn new(isa: Isa, scene: &'a SceneData, query: &'a ClashQuery<'a>) -> Result<Self> {
        let names = memory::collect(scene.instances().filter(|it| it.1 > 0).map(|it| it.0))?;
        let mut worlds = memory::with_capacity(names.len())?;
        let places = names.iter().map(|&it| scene.instance_place(it));
        let boxes = BoxTrees::new(&mut places.inspect(|it| worlds.push(it.1)).map(Ok))?;
        Ok(Self {
            isa,
            scene,
            query,
            tolerance: scene.result_precision(crate::Precision::F32).tolerance() / 4.0,
            worlds,
            boxes,
            are_solid: memory::filled(OnceLock::new(), names.len())?,
            tight_bounds: memory::filled(OnceLock::new(), names.len())?,
            may_miss: false.into(),
            names,
        })
    }

    fn body(&self, name: Name) -> Result<Body<'a>> {
        self.scene.body(name, &|| self.query.advance(0))
    }

    /// Returns how many pairs were refined.
    pub fn run(&self, out: &mut Clashes) -> Result<usize> {
        self.prepare()?;
        let (mut pairs, mut found, mut refined) = (List::default(), Vec::new(), 0);
        for first in 0..self.names.len() {
            let start = pairs.len();
            self.each_partner(first, &mut |second| pairs.push([first, second]));
            pairs.check()?;
            pairs[start..].sort_unstable();
            if pairs.len() >= BLOCK || first + 1 == self.names.len() {
                memory::try_resize(&mut found, pairs.len(), None)?;
                let work = |start: usize, out: &mut [Option<Clash>]| {
                    let mut refined = 0;
                    for (out, &pair) in out.iter_mut().zip(&pairs[start..]) {
                        self.query.advance(1)?;
                        *out = self.clash(pair, &mut refined)?;
                        if out.is_none_or(|it| !it.overlap) && self.is_in_open_mesh(pair)? {
                            self.may_miss.store(true, Relaxed);
                        }
                    }
                    Ok(refined)
                };
                refined += in_pieces(
                    0,
                    &mut found[..],
                    PIECE.min(pairs.len() / 256 + 1),
                    &work,
                    |a: Result<usize>, b| Ok(a? + b?),
                )?;
                found.drain(..).flatten().try_for_each(|clash| out.push(clash))?;
                pairs.clear();
            }
        }
        Ok(refined)
    }

    /// Refuses an answer whose boxes alone show that it cannot fit, and builds the trees that the pairs need.
    fn prepare(&self) -> Result<()> {
        let (tally, mut needed) = (Tally::new("clashes", Clashes::ROW_BYTES), Vec::new());
        let mut is_paired = memory::filled(false, self.names.len())?;
        for first in 0..self.names.len() {
            let (own, mut certain) = (self.boxes.get(first), 0);
            self.each_partner(first, &mut |second| {
                let Aabb { min, max } = own.union(self.boxes.get(second));
                certain += usize::from(
                    norm_squared(crate::vector::sub(max, min)).sqrt() <= self.query.clearance,
                );
                (is_paired[first], is_paired[second]) = (true, true);
            });
            self.query.advance(0).and(tally.add(certain))?;
            if is_paired[first]
                && needed.last().is_none_or(|it: &Name| it.object != self.names[first].object)
            {
                needed.try_push(self.names[first])?;
            }
        }
        tally.check()?;
        let build = |_, names: &mut [Name]| {
            names.iter().try_for_each(|&name| {
                self.query.advance(0).and_then(|()| self.body(name).map(drop))
            })
        };
        in_pieces(0, &mut needed[..], 1, &build, Result::and)
    }

    /// Visits the later instances that share a world with one, and whose boxes are near enough to its own.
    fn each_partner(&self, first: usize, visit: &mut impl FnMut(usize)) {
        let own = self.boxes.get(first);
        let margins = own.reach().each(|it| {
            self.query.clearance * (1.0 + PLACEMENT_ERROR) + max(it, 0.0) * PLACEMENT_ERROR
        });
        let (region, mut visit) = (own.grown(margins), |second: usize| {
            if second > first {
                visit(second)
            }
        });
        match self.worlds[first] {
            None => {
                self.boxes.worlds().for_each(|world| self.boxes.meeting(world, region, &mut visit))
            }
            world => [None, world]
                .into_iter()
                .for_each(|world| self.boxes.meeting(world, region, &mut visit)),
        }
    }

    /// Whether one is an open mesh whose box holds that of the other.
    fn is_in_open_mesh(&self, [a, b]: [usize; 2]) -> Result<bool> {
        let holds = |&[outer, inner]: &[usize; 2]| {
            let (around, within) = (self.boxes.get(outer), self.boxes.get(inner));
            (0..3).all(|axis| {
                around.min[axis] < within.min[axis] && within.max[axis] < around.max[axis]
            })
        };
        let Some([outer, _]) = [[a, b], [b, a]].into_iter().find(holds) else { return Ok(false) };
        Ok(self.scene.edge_counts(self.names[outer].object as usize)?.is_some_and(|it| it.open > 0))
    }

    fn clash(&self, pair: [usize; 2], refined: &mut usize) -> Result<Option<Clash>> {
        let (names, monitor) = (pair.each(|it| self.names[it]), self.query.monitor);
        let bodies @ [a, b] = [self.body(names[0])?, self.body(names[1])?];
        let is_solid = |side: usize| {
            self.are_solid[pair[side]]
                .get_or_init(|| bodies[side].is_solid_mesh(&|| self.query.advance(0)))
                .clone()
        };
        let clash = |(gap, primitives): (Gap, [u32; 2]), overlap| {
            let names = [0, 1].each(|side| Name { primitive: primitives[side], ..names[side] });
            Some(Clash::new(
                names,
                overlap,
                gap.distance.to_f64().min(self.query.clearance),
                gap.points,
            ))
        };
        let mut gap = None;
        for own in (0..2).filter(|_| a.bounds.meets(&b.bounds)) {
            if is_solid(1 - own)?
                && let Some((primitive, point, overlaps)) =
                    point_inside(&bodies[own], &bodies[1 - own], self.query)?
            {
                let found = (
                    Gap::shared(point),
                    [0, 1].each(|side| if side == own { primitive } else { NONE }),
                );
                if overlaps {
                    return Ok(clash(found, true));
                }
                gap = Some(found);
            }
        }
        let trees = &Trees::new(bodies, false, monitor);
        if gap.is_none() {
            let mut search = Nearest::new(&bodies, self.query.clearance, self.tolerance);
            self.isa.in_doubles(Traversal {
                trees,
                waiting: trees.roots(),
                search: &mut search,
            })?;
            (gap, *refined) = (search.best, *refined + usize::from(search.refined));
        }
        let Some(gap) = gap else { return Ok(None) };
        let is_parted = |axis: usize| {
            let [a, b] = [0, 1].each(|side| {
                self.tight_bounds[pair[side]].get_or_init(|| bodies[side].tight_bounds())
            });
            a.max[axis] <= b.min[axis] || b.max[axis] <= a.min[axis]
        };
        if !gap.0.distance.is_zero() || (0..3).any(is_parted) {
            return Ok(clash(gap, false));
        }
        let mut search = Overlap::new(bodies, [is_solid(0)?, is_solid(1)?], monitor);
        self.isa.in_doubles(Traversal { trees, waiting: trees.roots(), search: &mut search })?;
        Ok(clash(gap, search.finish()?))
    }
}

/// A primitive and a point of it that is in a solid mesh, if the corner of one of a body's components or solids is such; and
/// whether that shows them to overlap.
fn point_inside(
    own: &Body,
    mesh: &Body,
    query: &ClashQuery,
) -> Result<Option<(u32, [f64; 3], bool)>> {
    let mut found = None;
    for primitive in own.components_in(mesh.bounds)? {
        query.advance(0)?;
        let shape = own.shape(primitive);
        // A box's least corner is moved into the box.
        let (point, perturbations) = match shape.as_triangle() {
            Some(triangle) => (triangle.corners[0], &[][..]),
            None => (shape.core().min, &ExactVector::UNITS[..]),
        };
        if mesh.bounds.meets(&Aabb { min: point, max: point })
            && mesh.holds(&PerturbedPoint { point, position: [0.0; 3], perturbations, stop: None })
        {
            if !shape.kind().is_solid() || enters(&shape, &shape) {
                return Ok(Some((primitive, point, true)));
            }
            found = found.or(Some((primitive, point, false)));
        }
    }
    Ok(found)
}
