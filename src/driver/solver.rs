//! [`Solution`]s for a block of rows at a time: from the caller's arrays, through lanes, to the results.

use std::marker::PhantomData;

use super::BULK;
use super::isa::Isa;
use crate::bits::{SetBits, first_bits};
use crate::doubles::{Doubles, DoublesKernel, MOST_DOUBLES};
use crate::geom::PointLanes;
use crate::parallel::Split;
use crate::predicate::{ExactPrimitive, RayLanes, Solution, Surface};
use crate::primitive::{BoxFace, Kind, Primitive, ShapeLanes, Triangle, with_kind};
use crate::query::{HitsMut, Rays};
use crate::vector::{Each, add, sub};

/// The rays of a tile.
pub(crate) struct Solver<'a> {
    rays: &'a Rays<'a>,
    /// The batch's row that the tile's are counted from.
    start: usize,
    origins: PointLanes<'a>,
    heads: PointLanes<'a>,
    are_known: bool,
}

/// Up to [`BULK`] rows of a tile, and a primitive of one kind for each.
#[derive(Clone, Copy)]
pub(crate) struct RowBlock<'a> {
    pub shapes: &'a ShapeLanes<'a>,
    /// Where the block starts in `shapes`, and in its tile.
    pub shape_row: usize,
    pub first: usize,
    /// A bit for each row that has a primitive, and for each whose `u` and `v` are exchanged.
    pub rows: u64,
    pub mirrored: u64,
    /// Whether the rows that have no hit get a miss's values. If not, they keep theirs.
    pub is_first: bool,
}

impl<'a> RowBlock<'a> {
    /// From row `first` on of the tile that begins at `start`.
    #[inline(always)]
    pub fn of_pairs(shapes: &'a ShapeLanes, start: usize, first: usize, rows: u64) -> Self {
        Self { shapes, shape_row: start + first, first, rows, mirrored: 0, is_first: true }
    }
}

/// The truth values of [`Solution`], with a bit for each row.
#[derive(Clone, Copy, Default)]
pub(crate) struct Solved {
    pub hits: u64,
    pub misses: u64,
    pub fronts: u64,
}

impl Solved {
    #[inline(always)]
    pub fn union(self, Self { hits, misses, fronts }: Self) -> Self {
        Self { hits: self.hits | hits, misses: self.misses | misses, fronts: self.fronts | fronts }
    }
}

impl<'a> Solver<'a> {
    #[inline(always)]
    pub fn new(rays: &'a Rays, start: usize) -> Self {
        let (origins, heads) = (PointLanes::of(&rays.origins), PointLanes::of(&rays.heads));
        Self { rays, start, origins, heads, are_known: false }
    }

    /// Decides nothing: each row whose values are accurate counts as a hit. The primitives must be
    /// [picked](crate::scene::Picked).
    #[inline(always)]
    pub fn for_known_hits(self) -> Self {
        Self { are_known: true, ..self }
    }

    /// Writes `t` and the details of a block's hits.
    #[inline(never)]
    pub fn solve(&self, isa: Isa, block: RowBlock, out: &mut HitsMut) -> Solved {
        let len = BULK.min(out.rows() - block.first);
        if let Some(faces) = out.faces.as_mut().filter(|_| block.is_first) {
            faces[block.first..][..len].fill(None);
        }
        let (has_details, pass) =
            (out.has_details, &mut Pass { solver: self, block, out, from: 0, len });
        with_kind!(block.shapes.kind, P => {
            // A solid's values are accurate just where its hit is decided, so it has nothing to save.
            let solved = if const { P::IS_SOLID } || !self.are_known {
                isa.in_doubles(Decide(&mut *pass, PhantomData::<P>))
            } else if has_details {
                isa.in_doubles(KnownTriangles::<true>(pass))
            } else {
                isa.in_doubles(KnownTriangles::<false>(pass))
            };
            if pass.from < len { solved.union(pass.one_by_one::<P>()) } else { solved }
        })
    }

    #[inline(always)]
    fn rays<D: Doubles>(&self, row: usize) -> RayLanes<D> {
        let (&Rays { sides, solid, are_segments, .. }, row) = (self.rays, self.start + row);
        let (origin, head) = (self.origins.get(row), self.heads.get(row));
        let direction = if are_segments { sub(head, origin) } else { head };
        let (tmin, tmax) = (self.rays.tmin.lanes(row), self.rays.tmax.lanes(row));
        RayLanes { origin, direction, tmin, tmax, sides, solid }
    }
}

/// The rows `from..len` of a block.
struct Pass<'a, 'o> {
    solver: &'a Solver<'a>,
    block: RowBlock<'a>,
    out: &'a mut HitsMut<'o>,
    from: usize,
    len: usize,
}

/// The kernels take whole vectors, and leave the other rows. Each is compiled to what it needs of the
/// solutions.
struct Decide<'p, 'a, 'o, P>(&'p mut Pass<'a, 'o>, PhantomData<P>);
struct KnownTriangles<'p, 'a, 'o, const HAS_DETAILS: bool>(&'p mut Pass<'a, 'o>);

impl<P: ExactPrimitive> DoublesKernel<Solved> for Decide<'_, '_, '_, P> {
    #[inline(always)]
    fn run<D: Doubles>(self) -> Solved {
        if const { D::COUNT == 1 } {
            Solved::default()
        } else {
            self.0.solve::<D, P, false>(false, self.0.out.has_details)
        }
    }
}

impl<const HAS_DETAILS: bool> DoublesKernel<Solved> for KnownTriangles<'_, '_, '_, HAS_DETAILS> {
    #[inline(always)]
    fn run<D: Doubles>(self) -> Solved {
        if const { D::COUNT == 1 } {
            Solved::default()
        } else {
            self.0.solve::<D, Triangle, true>(true, HAS_DETAILS)
        }
    }
}

impl Pass<'_, '_> {
    #[inline(never)]
    fn one_by_one<P: ExactPrimitive>(&mut self) -> Solved {
        self.solve::<f64, P, false>(self.solver.are_known && !P::IS_SOLID, self.out.has_details)
    }

    #[inline(always)]
    fn solve<D: Doubles, P: ExactPrimitive, const ARE_PICKED: bool>(
        &mut self,
        are_known: bool,
        has_details: bool,
    ) -> Solved {
        let (RowBlock { shapes, shape_row, first, .. }, mut all) = (self.block, Solved::default());
        let precision = self.out.t.precision();
        while self.from + D::COUNT <= self.len {
            let at = self.from % BULK;
            self.from += D::COUNT;
            let rows = self.block.rows >> at & first_bits(D::COUNT);
            let mut found = Solution::<D>::nowhere();
            if rows != 0 {
                let (rays, shapes) = (
                    self.solver.rays::<D>(first + at),
                    shapes.get::<P, D, ARE_PICKED>(shape_row + at),
                );
                found = Solution::in_lanes::<P>(&rays, shapes, precision);
                found.is_hit =
                    D::mask(rows) & if are_known { found.is_accurate } else { found.is_hit };
                all.hits |= D::bits(found.is_hit) << at;
                if !are_known {
                    all.misses |= (D::bits(found.is_miss) & rows) << at;
                    all.fronts |= (D::bits(found.is_front) & rows) << at;
                }
            }
            self.write(at, &found, (P::KIND, has_details));
        }
        all
    }

    #[inline(always)]
    fn write<D: Doubles>(
        &mut self,
        at: usize,
        found: &Solution<D>,
        (kind, has_details): (Kind, bool),
    ) {
        let (out, row, [u, v]) = (&mut *self.out, self.block.first + at, found.uv);
        let is_mirrored = D::mask(self.block.mirrored >> at);
        let [u, v] = [D::select(is_mirrored, v, u), D::select(is_mirrored, u, v)];
        if !self.block.is_first {
            let ([x, y, z], [nx, ny, nz]) = (found.point, found.normal);
            let values = [found.t, x, y, z, nx, ny, nz, u, v].map(D::spill);
            return write_hits(out, (row, D::bits(found.is_hit)), kind, &values);
        }
        out.t.set_lanes(row, [D::select(found.is_hit, found.t, D::splat(f64::INFINITY))]);
        if !has_details {
            return;
        }
        // Adding zero also turns `-0.0` into `0.0`.
        let blank = D::select(found.is_hit, D::splat(0.0), D::splat(f64::NAN));
        if let Some(points) = &mut out.points {
            points.0.set_lanes(row, add(found.point, [blank; 3]));
        }
        if let Some(normals) = &mut out.normals {
            normals.0.set_lanes(row, add(found.normal, [blank; 3]));
        }
        if let Some(uvs) = &mut out.uvs {
            uvs.0.set_lanes(row, [u + blank, v + blank]);
        }
        if let Some(faces) = out.faces.as_mut().filter(|_| kind == Kind::Box) {
            let [x, y, z] = found.normal.each(D::spill);
            for lane in SetBits(D::bits(found.is_hit)) {
                faces[row + lane] = Some(BoxFace::with_normal([x[lane], y[lane], z[lane]]));
            }
        }
    }
}

/// Writes these lanes of `t`, a point, a normal, `u` and `v`, from `row` on, and leaves the others alone.
#[inline(never)]
fn write_hits(
    out: &mut HitsMut,
    (row, lanes): (usize, u64),
    kind: Kind,
    values: &[[f64; MOST_DOUBLES]; 9],
) {
    for lane in SetBits(lanes) {
        let [t, x, y, z, nx, ny, nz, u, v] = values.each_ref().map(|column| column[lane]);
        out.t.set(row + lane, [t]);
        if out.has_details {
            out.set_surface(row + lane, &Surface::solved(kind, [x, y, z], [nx, ny, nz], [u, v]));
        }
    }
}
