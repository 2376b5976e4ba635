//! Gives closest hits their objects, their full accuracy and their details.

use super::solver::{Solved, Solver};
use super::tile::Tile;
use super::{BULK, Vectorizer};
use crate::bits::{SetBits, bits_where};
use crate::geom::{FloatsMut, Kind, NONE, Precision, Ray, Side};
use crate::predicate::{Contact, Solution, Surface};
use crate::query::HitsMut;
use crate::scene::{Bodies, Body};

/// Fewer hits of a block are quicker to finish one by one.
const FEWEST: u32 = 3;

/// Completes a tile's hits. On entry `out` has each row's side, its id in place of its primitive, and a
/// `t` that is NaN unless it is accurate.
pub(crate) fn finish(vectorizer: &impl Vectorizer, tile: &Tile, out: &mut HitsMut) {
    vectorizer.vectorized(
        #[inline(always)]
        || {
            if let Some(objects) = &mut out.objects {
                tile.world.bodies.resolve_all(out.primitives, objects);
            }
            for first in (0..tile.len).step_by(BULK) {
                let rows = first..tile.len.min(first + BULK);
                let unfinished = match (&out.t, out.has_details) {
                    (FloatsMut::F32(t), false) => bits_where(&t[rows], f32::is_nan),
                    _ => {
                        let hits = bits_where(&out.primitives[rows], |it| it != NONE);
                        hits & !solve_block(vectorizer, tile, out, (first, hits), true).hits
                    }
                };
                SetBits(unfinished).for_each(|at| finish_row(tile, out, first + at));
            }
        },
    );
}

/// [Solves](Solver::solve) these `rows` of the block from `first` on, against the primitives that `out`
/// names. Writes the values of the hits; all other rows get a miss's.
#[inline(never)]
pub(super) fn solve_block(
    vectorizer: &impl Vectorizer,
    tile: &Tile,
    out: &mut HitsMut,
    (first, rows): (usize, u64),
    are_known: bool,
) -> Solved {
    let (len, bodies) = (BULK.min(tile.len - first), &tile.world.bodies);
    let (mut all, mut is_written) = (Solved::default(), false);
    Solver::with(|solver| {
        for kind in tile.world.trees.iter().map(|tree| tree.kind) {
            let objects = out.objects.as_ref().map(|objects| &objects[first..]);
            let rows = match objects.filter(|_| tile.world.trees.len() > 1) {
                Some(objects) => SetBits(rows)
                    .map(|at| u64::from(bodies.all[objects[at] as usize].kind == kind) << at)
                    .sum(),
                None => rows,
            };
            if rows.count_ones() < FEWEST {
                continue;
            }
            let mirrored =
                gather(vectorizer, bodies, (objects, &out.primitives[first..]), rows, solver);
            let block = (tile.rays, tile.start + first, len);
            let solved = solver.solve(vectorizer, block, (kind, are_known), out).among(rows);
            solver.mirror(mirrored);
            if std::mem::replace(&mut is_written, true) {
                solver.write_shown((kind, solved.hits), out, first);
            } else {
                solver.write_all(vectorizer, (kind, solved.hits), out, first, len);
            }
            all = Solved {
                hits: all.hits | solved.hits,
                misses: all.misses | solved.misses,
                fronts: all.fronts | solved.fronts,
            };
        }
        if !is_written {
            solver.write_all(vectorizer, (Kind::Triangle, 0), out, first, len);
        }
    });
    all
}

/// As [`Bodies::gather`].
fn gather(
    vectorizer: &impl Vectorizer,
    bodies: &Bodies,
    named: (Option<&[u32]>, &[u32]),
    rows: u64,
    solver: &mut Solver,
) -> u64 {
    vectorizer.vectorized(
        #[inline(always)]
        || bodies.gather(named, rows, &mut solver.picked, &mut solver.shapes),
    )
}

/// Writes the values of the hit that `out` names in row `at`.
#[inline(never)]
pub(super) fn finish_row(tile: &Tile, out: &mut HitsMut, at: usize) {
    let object = out.objects.as_ref().map_or(0, |objects| objects[at]);
    let (body, primitive) = (&tile.world.bodies.all[object as usize], out.primitives[at]);
    let hit = KnownHit { body, primitive, side: Side::front_if(out.fronts[at]) };
    let (t, surface) = hit.values(&tile.row(at).ray(), out.t.precision(), out.has_details);
    out.t.set(at, [t]);
    if let Some(surface) = surface {
        out.set_surface(at, &surface);
    }
}

/// A ray's first hit on a primitive, which is known to exist.
pub(crate) struct KnownHit<'a> {
    pub body: &'a Body,
    pub primitive: u32,
    pub side: Side,
}

impl KnownHit<'_> {
    /// Its `t`, and the rest if it `has_details`.
    pub fn values(
        &self,
        ray: &Ray,
        precision: Precision,
        has_details: bool,
    ) -> (f64, Option<Surface>) {
        let shape = self.body.shape(self.primitive as usize);
        let Solution { is_accurate, t, point, normal, uv, .. } =
            Solution::of(ray, &shape, precision);
        let (t, surface) = if is_accurate {
            (t, has_details.then(|| Surface::solved(self.body.kind, point, normal, uv)))
        } else {
            let contact = Contact::known(ray, &shape, self.side);
            (contact.t(ray, &shape), has_details.then(|| contact.surface(ray, &shape)))
        };
        (t, surface.map(|surface| surface.mirrored_if(self.body.mirrored)))
    }
}
