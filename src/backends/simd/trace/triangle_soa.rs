//! Pairs of a ray and a triangle as columns of their original numbers, for loops that vectorise.

use bytemuck::Zeroable;

use super::cell_rays::CellRays;
use crate::doubles::{Doubles, DoublesKernel};
use crate::driver::gather::RowList;
use crate::driver::row_order::RowOrder;
use crate::driver::tile::Tile;
use crate::driver::{BULK, Isa};
use crate::geom::{Delta, NONE, Ray};
use crate::predicate::is_near_f64;
use crate::primitive::Triangle;

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct TrianglePairs {
    /// As [`Rays::columns`](crate::geom::Rays::columns).
    rays: [[f64; BULK]; 8],
    corners: [[f64; BULK]; 9],
    /// Numbers that no two different points of an instance share, or [`NONE`].
    pub vertices: [[u32; 3]; BULK],
}

impl TrianglePairs {
    /// Takes the index of a ray, and a triangle, for each pair.
    #[inline(never)]
    pub fn gather(&mut self, isa: Isa, rays: &CellRays, rows: &[u16], ids: &[u32]) {
        let tile = rays.tile;
        if !rays.placed.gather_triangles(ids, &mut self.corners, &mut self.vertices) {
            for (at, (&row, &id)) in rows.iter().zip(ids).enumerate() {
                let numbers = tile.scene.shape(rays.name(row.into(), id)).numbers();
                self.corners
                    .iter_mut()
                    .zip(numbers)
                    .for_each(|(column, number)| column[at] = number);
                self.vertices[at] = [NONE; 3];
            }
        }
        let mut offsets = [0; BULK];
        for (offset, &row) in offsets.iter_mut().zip(rows) {
            *offset = rays.row(row.into()).offset() as u32;
        }
        RowList { start: tile.start, order: RowOrder::Rows(&offsets), len: rows.len() }.gather(
            isa,
            &tile.rays.columns(),
            &mut self.rays,
        );
    }

    /// The pairs whose triangle is certainly near the start or the end, and those where it is certainly near neither.
    #[inline(never)]
    pub fn nearness(&self, isa: Isa, rays: &CellRays, rows: &[u16]) -> [u64; 2] {
        let (mut near, mut clear) = (0, u64::MAX);
        for (end, nearness) in rays.tile.rays.nearness.iter().enumerate() {
            let Some(delta) = nearness.get(rays.tile.start) else { continue };
            let (mut distances, mut shares) = ([0.0; BULK], [0.0; 2]);
            match delta {
                Delta::Rounding(_) => {
                    shares = rays.placed.precisions().map(|it| delta.on(it).at(1.0))
                }
                Delta::Distance(distance) if nearness.len().is_none() => distances.fill(distance),
                Delta::Distance(_) => distances.iter_mut().zip(rows).for_each(|(out, &row)| {
                    *out = rays.row(row.into()).deltas()[end].map_or(0.0, |it| it.at(0.0));
                }),
            }
            let [are_near, are_far] = isa.in_doubles(Near {
                pairs: self,
                len: rows.len(),
                end,
                distances: &distances,
                shares,
            });
            (near, clear) = (near | are_near, clear & are_far);
        }
        [near, clear]
    }

    #[inline(always)]
    pub fn ray(&self, tile: &Tile, at: usize) -> Ray {
        let ray =
            Ray::through(point(&self.rays, at), point(&self.rays[3..], at), tile.rays.are_segments);
        Ray { tmin: self.rays[6][at], tmax: self.rays[7][at], sides: tile.rays.sides, ..ray }
    }

    #[inline(always)]
    pub fn triangle(&self, at: usize) -> Triangle {
        let columns = &self.corners;
        Triangle {
            corners: [point(columns, at), point(&columns[3..], at), point(&columns[6..], at)],
        }
    }
}

/// Which of `len` pairs have their triangle certainly near one `end` of their ray, and which certainly not.
struct Near<'a> {
    pairs: &'a TrianglePairs,
    len: usize,
    end: usize,
    /// δ is a distance plus a share of M, which is at most the first of these and at least the second.
    distances: &'a [f64; BULK],
    shares: [f64; 2],
}

impl DoublesKernel<[u64; 2]> for Near<'_> {
    #[inline(always)]
    fn run<D: Doubles>(self) -> [u64; 2] {
        #[inline(always)]
        fn lanes<D: Doubles>(columns: &[[f64; BULK]], at: usize) -> [D; 3] {
            [D::load(&columns[0][at..]), D::load(&columns[1][at..]), D::load(&columns[2][at..])]
        }
        let (TrianglePairs { rays, corners, .. }, [mut near, mut far]) = (self.pairs, [0; 2]);
        for at in (0..self.len).step_by(D::COUNT).map(|at| at.min(BULK - D::COUNT)) {
            let point = lanes::<D>(&rays[3 * (self.end % 2)..], at);
            let triangle = [lanes(corners, at), lanes(&corners[3..], at), lanes(&corners[6..], at)];
            let (mut magnitude, distance) = (D::splat(0.0), D::load(&self.distances[at..]));
            for [x, y, z] in [point, triangle[0], triangle[1], triangle[2]] {
                magnitude = magnitude.max(x.abs().max(y.abs()).max(z.abs()));
            }
            let (most, least) = (
                D::splat(self.shares[0]) * magnitude + distance,
                D::splat(self.shares[1]) * magnitude + distance,
            );
            let [is_near, is_far] = is_near_f64(point, triangle, [least, most]);
            (near, far) = (near | D::bits(is_near) << at, far | D::bits(is_far) << at);
        }
        [near, far]
    }
}

#[inline(always)]
fn point(columns: &[[f64; BULK]], at: usize) -> [f64; 3] {
    [columns[0][at], columns[1][at], columns[2][at]]
}
