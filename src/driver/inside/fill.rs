//! Writes a band's runs to its piece of the output for each x.

use super::line::{Run, Runs};
use super::{Band, InsideSteps, boundary};
use crate::error::Result;
use crate::geom::FloatsMut;
use crate::memory::{filled, try_resize};
use crate::query::Containment;

/// Each piece is a copy of the one before, but for the lines on which a run begins or ends.
pub(super) fn places(runs: &Runs, pieces: &mut [&mut [Containment]]) -> Result<()> {
    /// A line counts the runs that it is in, and those on a surface as this many each.
    const ON_SURFACE: i64 = 1 << 32;
    let changes = || {
        let kinds = [(&runs.inside, 1), (&runs.on_surface, ON_SURFACE)];
        kinds.into_iter().flat_map(|(runs, weight)| {
            runs.iter()
                .flat_map(move |run| [(run.from, run.line, weight), (run.to, run.line, -weight)])
        })
    };
    let mut ends = filled(0, pieces.len() + 2)?;
    changes().for_each(|(x, ..)| ends[x as usize + 1] += 1);
    (1..ends.len()).for_each(|x| ends[x] += ends[x - 1]);
    let mut sorted = filled((0, 0), ends[pieces.len() + 1])?;
    changes().for_each(|(x, line, change)| {
        sorted[ends[x as usize]] = (line as usize, change);
        ends[x as usize] += 1;
    });
    let (mut counts, mut start) = (filled(0, pieces[0].len())?, 0);
    let mut places = filled(Containment::Outside, counts.len())?;
    for (piece, end) in pieces.iter_mut().zip(ends) {
        for &(line, change) in &sorted[std::mem::replace(&mut start, end)..end] {
            counts[line] += change;
            places[line] = match counts[line] {
                0 => Containment::Outside,
                ..ON_SURFACE => Containment::Inside,
                _ => Containment::OnSurface,
            };
        }
        piece.copy_from_slice(&places);
    }
    Ok(())
}

/// Returns how many points the filter left undecided.
pub(super) fn windings(
    band: &Band,
    steps: &dyn InsideSteps,
    mut runs: Runs,
    pieces: &mut [FloatsMut],
) -> Result<usize> {
    let (lines, mut sums) = (pieces[0].len(), Vec::new());
    try_resize(&mut sums, lines * pieces.len(), 0.0)?;
    let mut add = |Run { line, from, to, .. }: Run, winding: f64| {
        (from as usize..to as usize).for_each(|x| sums[x * lines + line as usize] += winding);
    };
    runs.inside.iter().for_each(|&run| add(run, run.crossings.into()));
    runs.on_surface.iter().for_each(|&run| add(run, f64::NAN));
    let refined = boundary::each_mesh(band, steps, &mut runs.open, &mut add)?;
    for (piece, sums) in pieces.iter_mut().zip(sums.chunks(lines)) {
        piece.fill(sums.iter().copied());
    }
    Ok(refined)
}
