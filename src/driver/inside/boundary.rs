//! The boundaries' part of the winding numbers of runs.
//!
//! A backend's filter estimates it for a whole run, in rounds. A run that stays undecided is divided, or is asked for
//! with less error. The points that are left get the sum over all edges.

use bytemuck::{Pod, Zeroable};

use super::line::{Run, Runs};
use super::{Band, InsideSteps};
use crate::error::Result;
use crate::error_bounds::{HOST_ROUNDOFF, ORIGIN_LIMIT, SMALL};
use crate::memory::{self, List, TryGrow};
use crate::parallel::in_pieces;
use crate::predicate::winding::{Outline, THRESHOLD, Turns};
use crate::scene::{Boundary, Name};
use crate::vector::{add, scale, sum_abs};

/// The error that each node may add in a decision's first round.
const FIRST_ALLOWANCE: f32 = 0.03;
/// With less than this, the sum over all edges is as quick.
const LEAST_ALLOWANCE: f32 = 1e-7;
/// A tree is built for a boundary once this many points ask for it.
const TREE_POINTS: usize = 64;
/// A device is given a boundary if its points times its edges are this many.
const DEVICE_PAIRS: usize = 1 << 12;
/// The pairs of a point and an edge that a thread takes at a time.
const PIECE_PAIRS: usize = 1 << 19;

/// A run, in the frame of a boundary. Its twin is in shaders/staged/cap.wgsl.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CapRow {
    pub position: [f32; 3],
    /// As that of a staged point.
    pub slack: f32,
    /// How far its points are from `position` along x.
    pub spread: f32,
    /// The error that each node may add.
    pub allowance: f32,
}

impl CapRow {
    /// For the points between these two, unless `f32` cannot hold them.
    #[inline]
    pub fn new([first, last]: [[f64; 3]; 2], allowance: f32) -> Option<Self> {
        let (middle, spread) = (scale(add(first, last), 0.5), 0.505 * (last[0] - first[0]));
        // Both the position and the corners near it are rounded.
        let slack = (2.02 * f64::from(HOST_ROUNDOFF) * sum_abs(middle)) as f32 + SMALL;
        let position = middle.map(|it| it as f32);
        (sum_abs(middle) + spread < ORIGIN_LIMIT).then_some(Self {
            position,
            slack,
            spread: spread as f32,
            allowance,
        })
    }
}

/// Adds the runs that open meshes hold to the others. Returns how many points the filter left undecided.
pub(super) fn decide(band: &Band, steps: &dyn InsideSteps, runs: &mut Runs) -> Result<usize> {
    let mut open = std::mem::take(&mut runs.open);
    let refined = each_mesh(band, steps, &mut open, &mut |run, winding| {
        if winding.abs() > THRESHOLD {
            runs.inside.push(run);
        }
    })?;
    runs.inside.check()?;
    Ok(refined)
}

/// Calls `answer` with parts of the runs, and the winding number of their mesh there. For a decision, that is only on
/// the right side of the threshold. Returns how many points the filter left undecided.
pub(super) fn each_mesh(
    band: &Band,
    steps: &dyn InsideSteps,
    open: &mut [(Name, Run)],
    answer: &mut dyn FnMut(Run, f64),
) -> Result<usize> {
    open.sort_unstable_by_key(|(mesh, run)| (*mesh, run.line, run.from));
    let mut refined = 0;
    for runs in open.chunk_by(|a, b| a.0 == b.0) {
        let boundary = &*band.scene.boundary(runs[0].0)?;
        let mut runs = memory::collect(runs.iter().map(|it| it.1))?;
        if band.tolerance.is_some() {
            runs = each_point(&runs)?;
        }
        if let Some(left) = filter(band, (steps, boundary), &runs, answer)? {
            (runs, refined) = (each_point(&left)?, refined + left.len());
        }
        sum(band, (steps, boundary), each_point(&runs)?, answer)?;
    }
    Ok(refined)
}

fn each_point(runs: &[Run]) -> memory::Result<Vec<Run>> {
    let mut points =
        memory::with_capacity(runs.iter().map(|run| (run.to - run.from) as usize).sum())?;
    for &run in runs {
        points.extend((run.from..run.to).map(|from| Run { from, to: from + 1, ..run }));
    }
    Ok(points)
}

/// Returns the runs that it leaves undecided, unless it is not worth its cost.
fn filter(
    band: &Band,
    (steps, boundary): (&dyn InsideSteps, &Boundary),
    runs: &[Run],
    answer: &mut dyn FnMut(Run, f64),
) -> Result<Option<Vec<Run>>> {
    let points: usize = runs.iter().map(|run| (run.to - run.from) as usize).sum();
    let Some(filter) = steps.filter() else { return Ok(None) };
    let tolerance = band.tolerance_of(boundary);
    let is_worthwhile = tolerance.is_none_or(|it| it >= filter.least_error())
        && (points >= TREE_POINTS || boundary.has_tree())
        && (!steps.is_device() || points.saturating_mul(boundary.edges.len()) >= DEVICE_PAIRS);
    let Some(tree) = is_worthwhile.then(|| boundary.tree()).transpose()?.flatten() else {
        return Ok(None);
    };
    let first = tolerance.map_or(FIRST_ALLOWANCE, |it| (it as f32 / 16.0).min(FIRST_ALLOWANCE));
    let (mut left, mut rows, mut estimates) = (List::default(), Vec::new(), Vec::new());
    let mut waiting = memory::collect(runs.iter().map(|&run| (run, first)))?;
    while !waiting.is_empty() {
        band.query.advance(0)?;
        rows.clear();
        rows.try_grow(waiting.len())?;
        waiting.retain(|&(run, allowance)| {
            let ends =
                [run.from, run.to - 1].map(|at| boundary.frame.point(band.point(run.line, at)));
            let row = CapRow::new(ends, allowance).filter(|_| allowance >= LEAST_ALLOWANCE);
            match row {
                Some(row) => rows.push(row),
                None => left.push(run),
            }
            row.is_some()
        });
        memory::try_resize(&mut estimates, rows.len(), [0.0; 2])?;
        filter.estimate(tree, &rows, &mut estimates)?;
        for ((run, allowance), estimate) in std::mem::take(&mut waiting).into_iter().zip(&estimates)
        {
            let [value, error] = estimate.map(f64::from);
            let winding = f64::from(run.crossings) + value;
            let is_settled = match tolerance {
                Some(tolerance) => error <= tolerance,
                None => Turns { value: -value, error }.holds(run.crossings).is_some(),
            };
            if is_settled {
                answer(run, winding);
            } else if run.to - run.from > 1 {
                let size = (run.to - run.from).div_ceil(4);
                let parts = (run.from..run.to).step_by(size as usize);
                let part =
                    |from: u32| Run { from, to: run.to.min(from.saturating_add(size)), ..run };
                waiting.try_extend(parts.map(|from| (part(from), allowance / 2.0)))?;
            } else if error.is_finite() {
                // The error falls about as the root of the allowance.
                let wanted = tolerance.unwrap_or((winding.abs() - THRESHOLD).abs());
                let share = (0.5 * (wanted / error).powi(2)).clamp(1.0 / 64.0, 0.25);
                waiting.try_push((run, allowance * share as f32))?;
            } else {
                left.push(run);
            }
        }
    }
    Ok(Some(left.into_vec()?))
}

/// For runs of one point each.
fn sum(
    band: &Band,
    (steps, boundary): (&dyn InsideSteps, &Boundary),
    points: Vec<Run>,
    answer: &mut dyn FnMut(Run, f64),
) -> Result<()> {
    let (isa, edges, mut windings) =
        (steps.isa(), &boundary.edges[..], memory::filled(0.0, points.len())?);
    let work = |start: usize, windings: &mut [f64]| {
        band.query.advance(0)?;
        for (out, &Run { line, from, crossings, .. }) in windings.iter_mut().zip(&points[start..]) {
            let outline =
                Outline { point: band.point(line, from), edges, scale: boundary.frame.scale };
            let turns = isa.in_doubles(outline);
            *out = match band.tolerance_of(boundary) {
                Some(tolerance) if turns.error <= tolerance => f64::from(crossings) - turns.value,
                Some(_) => f64::from(crossings) - outline.precise_turns().value,
                None => turns.holds(crossings).unwrap_or_else(|| outline.holds(crossings)).into(),
            };
        }
        Ok::<_, crate::Error>(())
    };
    in_pieces(0, &mut windings[..], PIECE_PAIRS.div_ceil(edges.len() + 1), &work, Result::and)?;
    points.into_iter().zip(windings).for_each(|(run, winding)| answer(run, winding));
    Ok(())
}
