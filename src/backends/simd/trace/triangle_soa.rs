//! Pairs of a ray and a triangle as columns of their original numbers, for loops that vectorise.

use bytemuck::Zeroable;

use crate::driver::BULK;
use crate::driver::tile::Tile;
use crate::geom::{Ray, pick_columns};
use crate::primitive::Triangle;

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct TrianglePairs {
    /// As [`Rays::columns`](crate::geom::Rays::columns).
    rays: [[f64; BULK]; 8],
    corners: [[f64; BULK]; 9],
    /// Numbers that no two different points of the scene share, or [`NONE`](crate::NONE).
    pub vertices: [[u32; 3]; BULK],
}

impl TrianglePairs {
    /// Takes a row of the tile and a primitive for each pair. Another shape becomes a point.
    #[inline(always)]
    pub fn gather(&mut self, tile: &Tile, rows: &[u16], ids: &[u32]) {
        tile.scene.gather_triangles(ids, &mut self.corners, &mut self.vertices);
        let mut offsets = [0; BULK];
        for (offset, &row) in offsets.iter_mut().zip(rows) {
            *offset = tile.row(row.into()).offset() as u32;
        }
        pick_columns::<_, _, 1>(
            &tile.rays.columns(),
            tile.start,
            &offsets[..rows.len()],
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
