//! Exposure as tiles of many points in one direction, which form packets.

use super::facing::{Facing, Vectors, unit_or_zero};
use super::{ExposureJob, FAN, Occlusion, Sums};
use crate::bits::spread_bits;
use crate::driver::tile::Tile;
use crate::driver::{Isa, TILE};
use crate::error::Result;
use crate::geom::Ray;
use crate::query::{RayRows, Rays};

/// What up to a tile of `points` see of these `directions`.
pub(super) fn add_up(
    ExposureJob { scene, query }: ExposureJob,
    (backend, isa): (&dyn Occlusion, Isa),
    points: &[usize],
    directions: &[u32],
) -> Result<Sums> {
    let (mut sums, mut copy) =
        (Sums::new(points.len(), directions.len(), query.visible)?, RayRows::default());
    let rays = copy.gather(&query.rays(), points)?;
    let columns = |rows: &[usize]| {
        let (normals, rows) = (query.normals?, || rows.iter().copied());
        let origins = Vectors::columns(rows().map(|row| query.points().get(row)));
        Some([origins, Vectors::columns(rows().map(|row| unit_or_zero(normals.get(row))))])
    };
    let runs: Vec<_> = points.chunks(FAN).map_while(columns).collect();
    let (blocked, mut cosines) = (&mut [false; TILE][..points.len()], [[1.0; FAN]; TILE / FAN]);

    for (step, direction) in directions.iter().map(|&row| row as usize).enumerate() {
        let (head, weight) = (query.heads.get(direction), query.weights.get(direction));
        let heads = Vectors::One(if rays.are_segments { head } else { unit_or_zero(head) });
        blocked.fill(false);
        for (run, (blocked, [origins, normals])) in blocked.chunks_mut(FAN).zip(&runs).enumerate() {
            let (normals, tails) =
                (Vectors::Each(normals), rays.are_segments.then_some(Vectors::Each(origins)));
            let facing =
                Facing { len: blocked.len(), normals, tails, heads, cosines: &mut cosines[run] };
            let open = facing.open(isa, |at| {
                let row = points[run * FAN + at];
                let normal = query.normals.map_or([0.0; 3], |all| all.get(row));
                (normal, Ray::through(query.points().get(row), head, rays.are_segments))
            });
            blocked
                .chunks_mut(64)
                .zip(open)
                .for_each(|(blocked, open)| spread_bits(!open, blocked));
        }

        let rays = &Rays { heads: query.heads.repeated(direction), ..rays };
        let tile = &Tile::trusted(scene, rays, 0, points.len());
        backend.occlude(tile, blocked, false);
        let rows = sums
            .counts
            .iter_mut()
            .zip(&mut sums.totals)
            .zip(blocked.iter().zip(cosines.as_flattened()));
        for ((count, total), (&is_blocked, &cosine)) in rows {
            *count += u32::from(!is_blocked);
            *total +=
                if is_blocked { 0.0 } else { weight } * if query.cosine { cosine } else { 1.0 };
        }
        for (out, is_blocked) in sums.visible.iter_mut().skip(step * points.len()).zip(&*blocked) {
            *out = !is_blocked;
        }
        sums.refined += tile.refined_rows();
        query.advance(points.len())?;
    }
    Ok(sums)
}
