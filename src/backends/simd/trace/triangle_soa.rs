//! Pairs of a ray and a triangle as columns of their original numbers, for loops that vectorise.

use bytemuck::Zeroable;

use super::cell_rays::CellRays;
use crate::driver::gather::RowList;
use crate::driver::row_order::RowOrder;
use crate::driver::tile::Tile;
use crate::driver::{BULK, Isa};
use crate::geom::{NONE, Ray};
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

#[inline(always)]
fn point(columns: &[[f64; BULK]], at: usize) -> [f64; 3] {
    [columns[0][at], columns[1][at], columns[2][at]]
}
