//! The inside of a scene along *lines*: points that differ in x alone, and so share a ray along +x. A grid has a line
//! for each y and z, and any other point is a line of its own.
//!
//! A backend lists what each line's ray meets, which divides the line into runs of equal crossings. The boundaries of
//! open meshes then add their part to the winding number of those runs.

mod boundary;
mod candidates;
mod fill;
mod line;

use std::ops::Range;
use std::sync::Mutex;

pub(crate) use boundary::CapRow;
pub(crate) use candidates::{CandidateList, Candidates};
use line::{Line, Runs};

use super::isa::Isa;
use super::ray::{RayOutput, RayQuery};
use super::tile::Tile;
use crate::error::{Error, Result};
use crate::geom::{FloatsMut, Points};
use crate::memory::{collect, try_reserve};
use crate::parallel::{Split, in_pieces, lock};
use crate::query::{Containment, FillRule, PointQuery, Rays, Report};
use crate::scene::{Boundary, CapTree, SceneData};
use crate::vector::Vec3;

/// The most pairs of a line and an open mesh that a band of winding numbers has.
const MOST_PAIRS: usize = 1 << 20;

/// A grid's options must be the same for all its points, and ignore no surface.
#[derive(Clone, Copy)]
pub(crate) struct InsideJob<'a> {
    pub scene: &'a SceneData,
    pub query: &'a PointQuery<'a>,
}

pub(crate) enum InsideOutput<'a> {
    Places(&'a mut [Containment]),
    /// With the error that each may have.
    Windings(FloatsMut<'a>, f64),
}

/// A backend's part.
pub(crate) trait InsideSteps: Sync {
    fn isa(&self) -> Isa;

    /// Whether it takes few large batches, one after another.
    fn is_device(&self) -> bool {
        false
    }

    /// Answers a query of rays from row `start` on.
    fn cast(&self, query: RayQuery, start: usize, out: RayOutput) -> Result<Report>;

    fn filter(&self) -> Option<&dyn CapFilter>;
}

/// A backend's `f32` filter for winding numbers.
pub(crate) trait CapFilter {
    /// The least error that is worth asking it for.
    fn least_error(&self) -> f64;

    /// For each row: the winding number of a cap less its crossings, and a bound on the error, which may be infinite.
    fn estimate(&self, cap: &CapTree, rows: &[CapRow], out: &mut [[f32; 2]]) -> Result<()>;
}

/// Some consecutive lines.
struct Band<'a> {
    scene: &'a SceneData,
    query: &'a PointQuery<'a>,
    /// Those of a grid.
    xs: Option<&'a [f64]>,
    /// Each line's ray starts at its first point. That of the band's first line is in row `start`.
    rays: Rays<'a>,
    start: usize,
    /// Present for winding numbers: the error that a mesh's may have for each edge of its boundary.
    tolerance: Option<f64>,
}

impl Band<'_> {
    /// The number of points on each line.
    fn width(&self) -> usize {
        self.xs.map_or(1, <[f64]>::len)
    }

    #[inline]
    fn point(&self, line: u32, index: u32) -> Vec3 {
        let [x, y, z] = self.rays.origins.get(self.start + line as usize);
        [self.xs.map_or(x, |xs| xs[index as usize]), y, z]
    }

    /// For winding numbers: the error that the mesh with this boundary may add.
    fn tolerance_of(&self, boundary: &Boundary) -> Option<f64> {
        self.tolerance.map(|it| it * boundary.edges.len() as f64)
    }

    fn has_boundaries(&self) -> bool {
        self.tolerance.is_some() || self.query.rule == FillRule::Winding
    }

    /// Lists the runs of its `len` lines.
    fn runs(&self, steps: &dyn InsideSteps, len: usize) -> Result<(Runs, Report)> {
        let all = Mutex::new(Runs::default());
        let take = |tile: &Tile, candidates: &CandidateList| {
            let (mut line, mut runs) = (Line::new(self), Runs::default());
            for (index, candidates) in candidates.by_row(tile.len)?.iter().enumerate() {
                line.divide(tile.row(index), candidates, &mut runs)?;
            }
            lock(&all).append(runs)
        };
        let out = RayOutput::Candidates(Candidates { rows: len, take: &take });
        let report = steps.cast(RayQuery { scene: self.scene, rays: &self.rays }, self.start, out);
        let report = report.map_err(|error| match error {
            Error::Invalid { array: "origins", row, fault } => fault.at("points", row),
            _ => error,
        })?;
        Ok((std::mem::take(&mut lock(&all)), report))
    }
}

impl InsideJob<'_> {
    pub fn run(self, steps: &dyn InsideSteps, out: InsideOutput) -> Result<Report> {
        let (lines, points) =
            if steps.is_device() { (1 << 18, 1 << 22) } else { (1 << 11, 1 << 16) };
        match out {
            InsideOutput::Places(out) => {
                self.in_bands(steps, (out, lines), None, &|band, pieces| {
                    let (mut runs, report) = band.runs(steps, pieces[0].len())?;
                    let refined = boundary::decide(band, steps, &mut runs)?;
                    fill::places(&runs, pieces)?;
                    Ok(Report { refined: report.refined + refined, ..report })
                })
            }
            InsideOutput::Windings(out, tolerance) => {
                // An ignored triangle leaves a hole, in each instance if the row names none.
                let (open, ignores) = (self.scene.open_meshes()?, self.query.visibility.ignores());
                let holes = if ignores { self.scene.instances().count() } else { 0 };
                let meshes = open.len() + usize::from(ignores);
                let width = self.query.grid_shape().map_or(1, |shape| shape[0]);
                let lines = lines.min(points / width.max(1)).min(MOST_PAIRS / meshes.max(1)).max(1);
                let tolerance = Some(tolerance / (open.edges + 3 * holes).max(1) as f64);
                self.in_bands(steps, (out, lines), tolerance, &|band, pieces| {
                    let (runs, report) = band.runs(steps, pieces[0].len())?;
                    let refined = fill::windings(band, steps, runs, pieces)?;
                    Ok(Report { refined: report.refined + refined, ..report })
                })
            }
        }
    }

    /// Calls `work` for each band of `size` lines, with its piece of the output for each x.
    fn in_bands<S: Split>(
        self,
        steps: &dyn InsideSteps,
        (mut out, size): (S, usize),
        tolerance: Option<f64>,
        work: &(dyn Fn(&Band, &mut [S]) -> Result<Report> + Sync),
    ) -> Result<Report> {
        let (Self { scene, query }, rows) = (self, out.rows());
        let axes = query.grid_axes()?;
        let width = axes.as_ref().map_or(1, |[xs, ..]| xs.len());
        let lines = rows / width.max(1);
        let mut bands: Vec<Vec<S>> = collect((0..lines.div_ceil(size)).map(|_| Vec::new()))?;
        bands.iter_mut().try_for_each(|band| try_reserve(band, width))?;
        for _ in 0..width {
            for (first, band) in (0..).step_by(size).zip(&mut bands) {
                let (piece, rest) = out.split_at(size.min(lines - first));
                band.push(piece);
                out = rest;
            }
        }
        let answer = |lines: Range<usize>, pieces: &mut [S]| {
            query.advance(0)?;
            let columns = axes
                .as_ref()
                .map(|[xs, ys, zs]| {
                    let each =
                        lines.clone().map(|line| [xs[0], ys[line / zs.len()], zs[line % zs.len()]]);
                    collect(each)
                })
                .transpose()?;
            let (origins, start) =
                columns.as_ref().map_or((query.points, lines.start), |it| (Points::from(it), 0));
            let rays =
                Rays { visibility: query.visibility, ..Rays::new(origins, [1.0_f32, 0.0, 0.0]) };
            let xs = axes.as_ref().map(|[xs, ..]| &xs[..]);
            let report = work(&Band { scene, query, xs, rays, start, tolerance }, pieces)?;
            query.advance(lines.len() * width).map(|()| report)
        };
        let backend =
            if steps.is_device() { crate::BackendKind::Gpu } else { steps.isa().backend() };
        let each = |first: usize, bands: &mut [Vec<S>]| {
            (first..).zip(bands).try_fold(Report::new(backend, 0), |report, (index, pieces)| {
                Ok::<_, crate::Error>(
                    report.then(answer(index * size..index * size + pieces[0].rows(), pieces)?),
                )
            })
        };
        let together = if steps.is_device() { usize::MAX } else { 1 };
        let report = in_pieces(0, &mut bands[..], together, &each, |a, b| Ok(a?.then(b?)))?;
        Ok(report.at_most(rows))
    }
}

#[cfg(all(test, any(feature = "simd", feature = "gpu")))]
pub(crate) mod tests;
