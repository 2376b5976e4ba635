//! Exposure as fans: one point at a time, in up to [`FAN`] directions.

use super::facing::{Facing, Vectors, unit_or_zero};
use super::{ExposureJob, FAN, FAN_POINTS, FanBits, Occlusion, Sums};
use crate::bits::{bits_where, first_bits, spread_bits};
use crate::doubles::{Doubles, DoublesKernel};
use crate::driver::Isa;
use crate::driver::tile::Tile;
use crate::error::Result;
use crate::geom::{Floats, Ray};
use crate::memory::collect;
use crate::query::{RayRows, Rays};

/// With fewer points, a backend's set-up for their directions does not pay.
const FEWEST_POINTS: usize = 4;

/// What these `points` see of one fan's `directions`.
pub(super) fn add_up(
    job @ ExposureJob { scene, query }: ExposureJob,
    (backend, isa): (&dyn Occlusion, Isa),
    points: &[usize],
    directions: &[u32],
) -> Result<Sums> {
    let mut copy = RayRows::default();
    let rays = &copy.gather(&query.rays(), points)?;
    let normals = query
        .normals
        .map_or(Ok(Vec::new()), |all| collect(points.iter().map(|&row| all.get(row))))?;
    let (len, rows) = (directions.len(), || directions.iter().map(|&row| row as usize));
    let (mut sums, mut table) = (Sums::new(points.len(), len, query.visible)?, Floats::default());
    let heads: &Vec<_> = &rows().map(|row| query.heads.get(row)).collect();
    table.resize(query.heads.precision(), 3 * len)?.fill(heads.iter().flatten().copied());
    let columns = &Vectors::columns(
        heads.iter().map(|&it| if rays.are_segments { it } else { unit_or_zero(it) }),
    );
    let (mut weights, mut cosines) = ([0.0; FAN], [[0.0; FAN]; FAN_POINTS]);
    weights.iter_mut().zip(rows()).for_each(|(out, row)| *out = query.weights.get(row));
    let mut tracer = (!rays.are_segments && points.len() >= FEWEST_POINTS)
        .then(|| backend.fan_tracer(job, rays, heads))
        .flatten();

    for first in (0..points.len()).step_by(FAN_POINTS) {
        let rows = first..points.len().min(first + FAN_POINTS);
        let open = &mut [std::array::from_fn(|word| first_bits(len.saturating_sub(64 * word)));
            FAN_POINTS][..rows.len()];
        for (at, row) in rows.clone().enumerate() {
            let Some(&normal) = normals.get(row) else { break };
            // Neighbours are often on one face.
            if let Some(other) =
                (0..at).rfind(|other| normals[first + other] == normal && !rays.are_segments)
            {
                open[at] = open[other];
                if query.cosine {
                    cosines.copy_within(other..=other, at);
                }
                continue;
            }
            let (open, cosines) = (&mut open[at], &mut cosines[at]);
            let origin = rays.origins.get(row);
            let (normals, tails) = (
                Vectors::One(unit_or_zero(normal)),
                rays.are_segments.then_some(Vectors::One(origin)),
            );
            let facing = Facing { len, normals, tails, heads: Vectors::Each(columns), cosines };
            *open =
                facing.open(isa, |at| (normal, Ray::through(origin, heads[at], rays.are_segments)));
        }

        let refined = tracer.as_mut().and_then(|tracer| tracer.trace(first, open));
        sums.refined += refined.unwrap_or(0);
        for (open, row) in
            open.iter_mut().zip(rows).filter(|_| refined.is_none() || !scene.is_flat())
        {
            let (rays, blocked) =
                (&Rays { heads: (&table).into(), ..rays.repeated(row) }, &mut [false; FAN][..len]);
            let tile = &Tile::trusted(scene, rays, 0, len);
            blocked
                .chunks_mut(64)
                .zip(*open)
                .for_each(|(blocked, open)| spread_bits(!open, blocked));
            backend.occlude(tile, blocked, refined.is_some());
            open.iter_mut()
                .zip(blocked.chunks(64))
                .for_each(|(open, blocked)| *open = bits_where(blocked, |it| !it));
            sums.refined += tile.refined_rows();
        }

        for ((at, &open), cosines) in (first..).zip(&*open).zip(&cosines) {
            sums.counts[at] = open.iter().map(|bits| bits.count_ones()).sum();
            sums.totals[at] = match query.weights.len() {
                None if !query.cosine => f64::from(sums.counts[at]) * weights[0],
                _ => isa.in_doubles(Total {
                    open,
                    len,
                    weights: &weights,
                    cosines: query.cosine.then_some(cosines),
                }),
            };
            for (ray, out) in sums.visible.iter_mut().skip(at).step_by(points.len()).enumerate() {
                *out = open[ray / 64] >> (ray % 64) & 1 == 1;
            }
        }
    }
    query.advance(points.len() * len).map(|()| sums)
}

/// The sum over the `open` ones of `len` rays.
struct Total<'a> {
    open: FanBits,
    len: usize,
    weights: &'a [f64; FAN],
    cosines: Option<&'a [f64; FAN]>,
}

impl DoublesKernel<f64> for Total<'_> {
    #[inline(always)]
    fn run<D: Doubles>(self) -> f64 {
        let (zero, mut sum) = (D::splat(0.0), D::splat(0.0));
        for at in (0..self.len).step_by(D::COUNT).map(|at| at.min(FAN - D::COUNT)) {
            let mut term = D::load(&self.weights[at..]);
            if let Some(cosines) = self.cosines {
                term = term * D::load(&cosines[at..]);
            }
            sum = sum + D::select(D::mask(self.open[at / 64] >> (at % 64)), term, zero);
        }
        sum.spill().iter().sum()
    }
}
