//! Gives closest hits their full accuracy and their details.

use super::BULK;
use super::isa::Isa;
use super::solver::{RowBlock, Solved, Solver};
use super::tile::Tile;
use crate::bits::{SetBits, bits_where};
use crate::geom::{FloatsMut, NONE, Precision, Ray, Side};
use crate::predicate::{Contact, Solution, Surface};
use crate::query::HitsMut;
use crate::scene::{Name, Pick, Picked, SceneData};
use crate::scratch::scratch;

/// Completes a tile's hits. On entry `out` has each row's name and side, and a `t` that is NaN unless it is accurate.
pub(crate) fn finish(isa: Isa, tile: &Tile, out: &mut HitsMut) {
    isa.vectorized(
        #[inline(always)]
        || {
            // No early exit, so that the loop vectorises.
            if let (FloatsMut::F32(t), false) = (&out.t, out.has_details)
                && t.iter().fold(0, |any, t| any | u32::from(t.is_nan())) == 0
            {
                return;
            }
            let solver = &Solver::new(tile.rays, tile.start).for_known_hits();
            for first in (0..tile.len).step_by(BULK) {
                let rows = first..tile.len.min(first + BULK);
                let unfinished = match (&out.t, out.has_details) {
                    (FloatsMut::F32(t), false) => bits_where(&t[rows], f32::is_nan),
                    _ => {
                        let hits = bits_where(&out.primitives[rows.clone()], |it| it != NONE);
                        let solved = solve_block(isa, (tile, solver), out, (first, hits));
                        // The solver gives a solid's entry even if the ray has passed that.
                        let are_passed = solved.fronts != 0 && tile.rays.are_on_surface();
                        let backs =
                            if are_passed { bits_where(&out.fronts[rows], |it| !it) } else { 0 };
                        hits & (!solved.hits | solved.fronts & backs)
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
    isa: Isa,
    (tile, solver): (&Tile, &Solver),
    out: &mut HitsMut,
    (first, rows): (usize, u64),
) -> Solved {
    let (mut picked, mut left, mut all) = (scratch!(Picked), rows, Solved::default());
    loop {
        let (picked, names) = (&mut *picked, out.names(first));
        let (shapes, Pick { rows: taken, mirrored }) = isa.vectorized(
            #[inline(always)]
            || { picked }.pick(tile.scene, names, left),
        );
        let block = RowBlock {
            shapes: &shapes,
            shape_row: 0,
            first,
            rows: taken,
            mirrored,
            is_first: left == rows,
        };
        (all, left) = (all.union(solver.solve(isa, block, out)), left & !taken);
        if left == 0 {
            return all;
        }
    }
}

/// Writes the values of the hit that `out` names in row `at`.
#[inline(never)]
pub(super) fn finish_row(tile: &Tile, out: &mut HitsMut, at: usize) {
    let hit = KnownHit {
        scene: tile.scene,
        name: out.names(0).get(at),
        side: Side::front_if(out.fronts[at]),
    };
    let (t, surface) = hit.values(&tile.row(at).ray(), out.t.precision(), out.has_details);
    out.t.set(at, [t]);
    if let Some(surface) = surface {
        out.set_surface(at, &surface);
    }
}

/// A ray's first hit on one side of a primitive, which is known to exist.
pub(crate) struct KnownHit<'a> {
    pub scene: &'a SceneData,
    pub name: Name,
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
        let (ray, shape) = (&ray.sides(self.side.into()), self.scene.shape(self.name));
        let Solution { is_accurate, t, point, normal, uv, .. } =
            Solution::of(ray, &shape, precision);
        let (t, surface) = if is_accurate {
            (t, has_details.then(|| Surface::solved(shape.kind(), point, normal, uv)))
        } else {
            let contact = Contact::known(ray, &shape, self.side);
            (contact.t(ray, &shape), has_details.then(|| contact.surface(ray, &shape)))
        };
        (t, surface.map(|surface| surface.mirrored_if(self.scene.is_mirrored(self.name))))
    }
}
