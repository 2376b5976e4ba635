//! [`Solution`]s for a block of rows at a time, in loops that vectorise.

use bytemuck::Zeroable;

use super::{BULK, Scratch, Vectorizer, with_scratch};
use crate::bits::{SetBits, bits_where, first_bits};
use crate::geom::{Kind, Ray, Rays, Shape, gather_columns};
use crate::predicate::{Solution, Surface};
use crate::query::HitsMut;
use crate::scene::{Picked, ShapeColumns};

const HIT: u64 = 1;
const MISS: u64 = 2;
const FRONT: u64 = 4;

/// Up to [`BULK`] rays and as many primitives of one kind, as columns, and their values.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Solver {
    /// As [`Rays::columns`].
    rays: [[f64; BULK]; 8],
    pub shapes: ShapeColumns,
    /// Working memory for [`Bodies::gather`](crate::scene::Bodies::gather).
    pub picked: Picked,
    t: [f64; BULK],
    points: [[f64; BULK]; 3],
    normals: [[f64; BULK]; 3],
    uvs: [[f64; BULK]; 2],
    /// As wide as the other columns, so that the loops vectorise.
    flags: [u64; BULK],
}

/// The truth values of [`Solution`], with a bit for each row.
#[derive(Clone, Copy, Default)]
pub(crate) struct Solved {
    pub hits: u64,
    pub misses: u64,
    pub fronts: u64,
}

impl Solved {
    /// Only these rows.
    #[inline(always)]
    pub fn among(self, rows: u64) -> Self {
        let Self { hits, misses, fronts } = self;
        Self { hits: hits & rows, misses: misses & rows, fronts: fronts & rows }
    }
}

impl Solver {
    /// Lends `work` this thread's solver.
    #[inline(always)]
    pub fn with<R>(work: impl FnOnce(&mut Self) -> R) -> R {
        thread_local! {
            static SOLVER: Scratch<Solver> = const { Scratch::new(None) };
        }
        with_scratch(&SOLVER, work)
    }

    /// Solves `len` rays from row `start` on against [`shapes`](Self::shapes), for the values that `out`
    /// wants. If the rays `are_known` to hit, nothing is decided, and each accurate row counts as a hit.
    pub fn solve(
        &mut self,
        vectorizer: &impl Vectorizer,
        (rays, start, len): (&Rays, usize, usize),
        (kind, are_known): (Kind, bool),
        out: &HitsMut,
    ) -> Solved {
        vectorizer.vectorized(
            #[inline(always)]
            || {
                gather_columns(&rays.columns(), start, len, &mut self.rays);
                match kind {
                    Kind::Triangle => self.solve_kind(rays, (Kind::Triangle, are_known), out),
                    Kind::Sphere => self.solve_kind(rays, (Kind::Sphere, false), out),
                    Kind::Box => self.solve_kind(rays, (Kind::Box, false), out),
                }
                let flags = self.flags.map(|flags| flags as u32);
                let bits = |flag: u64| {
                    bits_where(&flags, |flags| flags & flag as u32 != 0) & first_bits(len)
                };
                Solved { hits: bits(HIT), misses: bits(MISS), fronts: bits(FRONT) }
            },
        )
    }

    /// Each loop keeps a part of the solutions, and so is compiled to what that part needs. A triangle's
    /// parts share little, and short loops overlap their divisions better.
    #[inline(always)]
    fn solve_kind(&mut self, rays: &Rays, (kind, are_known): (Kind, bool), out: &HitsMut) {
        let precision = out.t.precision();
        macro_rules! each {
            ($at:ident, $found:ident => $($keep:expr),+) => {
                for $at in 0..BULK {
                    let $found = Solution::of(&self.ray(rays, $at), &self.shape(kind, $at), precision);
                    $($keep;)+
                }
            };
        }
        if kind != Kind::Triangle && out.has_details {
            each!(at, found => self.keep_t(at, &found), self.keep_point(at, &found), self.keep_normal(at, &found));
            return;
        }
        if are_known {
            each!(at, found => self.keep_t(at, &Solution { is_hit: found.is_accurate, is_miss: false, ..found }));
        } else {
            each!(at, found => self.keep_t(at, &found));
        }
        if kind == Kind::Triangle && (out.points.is_some() || out.uvs.is_some()) {
            each!(at, found => self.keep_point(at, &found));
        }
        if kind == Kind::Triangle && out.normals.is_some() {
            each!(at, found => self.keep_normal(at, &found));
        }
    }

    #[inline(always)]
    fn ray(&self, rays: &Rays, at: usize) -> Ray {
        let [ox, oy, oz, hx, hy, hz, tmin, tmax] = &self.rays;
        let ray =
            Ray::through([ox[at], oy[at], oz[at]], [hx[at], hy[at], hz[at]], rays.are_segments);
        Ray { tmin: tmin[at], tmax: tmax[at], sides: rays.sides, solid: rays.solid, ..ray }
    }

    #[inline(always)]
    fn shape(&self, kind: Kind, at: usize) -> Shape {
        kind.assemble(
            #[inline(always)]
            |column| self.shapes[column][at],
        )
    }

    #[inline(always)]
    fn keep_t(&mut self, at: usize, found: &Solution) {
        let flag = |is_set: bool, flag: u64| if is_set { flag } else { 0 };
        self.t[at] = found.t;
        self.flags[at] =
            flag(found.is_hit, HIT) | flag(found.is_miss, MISS) | flag(found.is_front, FRONT);
    }

    #[inline(always)]
    fn keep_point(&mut self, at: usize, found: &Solution) {
        [self.points[0][at], self.points[1][at], self.points[2][at]] = found.point;
        [self.uvs[0][at], self.uvs[1][at]] = found.uv;
    }

    #[inline(always)]
    fn keep_normal(&mut self, at: usize, found: &Solution) {
        [self.normals[0][at], self.normals[1][at], self.normals[2][at]] = found.normal;
    }

    /// Exchanges `u` and `v` in these rows.
    pub fn mirror(&mut self, rows: u64) {
        let [u, v] = &mut self.uvs;
        SetBits(rows).for_each(|at| std::mem::swap(&mut u[at], &mut v[at]));
    }

    /// Writes `t` and the details of `len` rows, from row `first` of `out` on. Those that are not
    /// `shown` get a miss's.
    pub fn write_all(
        &self,
        vectorizer: &impl Vectorizer,
        (kind, shown): (Kind, u64),
        out: &mut HitsMut,
        first: usize,
        len: usize,
    ) {
        vectorizer.vectorized(
            #[inline(always)]
            || {
                // Adding zero also turns `-0.0` into `0.0`.
                let (mut t, mut blank) = ([0.0; BULK], [0.0; BULK]);
                for at in 0..BULK {
                    let is_shown = shown >> at & 1 == 1;
                    t[at] = if is_shown { self.t[at] } else { f64::INFINITY };
                    blank[at] = if is_shown { 0.0 } else { f64::NAN };
                }
                let rows = first..first + len.min(BULK);
                out.t.set_rows(rows.clone(), |at| [t[at % BULK]]);
                let row = |columns: &[[f64; BULK]], at: usize, axis: usize| {
                    columns[axis][at % BULK] + blank[at % BULK]
                };
                for (out, all) in
                    [(&mut out.points, &self.points), (&mut out.normals, &self.normals)]
                {
                    if let Some(out) = out {
                        out.0.set_rows(rows.clone(), |at| {
                            [row(all, at, 0), row(all, at, 1), row(all, at, 2)]
                        });
                    }
                }
                if let Some(out) = &mut out.uvs {
                    out.0.set_rows(rows.clone(), |at| {
                        [row(&self.uvs, at, 0), row(&self.uvs, at, 1)]
                    });
                }
                if let Some(faces) = &mut out.faces {
                    faces[rows].fill(None);
                    for at in SetBits(if kind == Kind::Box { shown } else { 0 }) {
                        faces[first + at] = self.surface(kind, at).face;
                    }
                }
            },
        );
    }

    /// As [`write_all`](Self::write_all), but leaves the other rows alone.
    pub fn write_shown(&self, (kind, shown): (Kind, u64), out: &mut HitsMut, first: usize) {
        for at in SetBits(shown) {
            out.t.set(first + at, [self.t[at]]);
            if out.has_details {
                out.set_surface(first + at, &self.surface(kind, at));
            }
        }
    }

    #[inline(always)]
    fn surface(&self, kind: Kind, at: usize) -> Surface {
        let read = |columns: &[[f64; BULK]; 3]| columns.each_ref().map(|column| column[at]);
        Surface::solved(
            kind,
            read(&self.points),
            read(&self.normals),
            [self.uvs[0][at], self.uvs[1][at]],
        )
    }
}
