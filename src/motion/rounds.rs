//! Runs tasks: each round is one batch with the next sweep of every mover that has one.

use super::grid::Grid;
use crate::driver::sweep::Choice;
use crate::error::{Error, Fault, Result};
use crate::geom::{Convex, Points, Precision, Scalars};
use crate::memory::{self, TryGrow};
use crate::parallel::in_pieces;
use crate::query::{Impact, Impacts, MoverKind, Movers, Report, Sweeps};
use crate::scene::{SceneData, VisibilityRows};
use crate::vector::{Each, Vec3, max_abs};

/// The movers whose tasks are held at once, which bounds the working memory at some 30 MB.
const BLOCK: usize = 1 << 15;
/// The movers that a thread takes at a time.
const PIECE: usize = 256;

/// The share of its size that a mover keeps when it stands for its centre.
pub(super) const CENTER_ALONE: f64 = 1.0 / (1 << 30) as f64;

/// One mover's work.
pub(super) trait MoverTask: Send {
    /// The ends of the sweep that it needs next, unless it is finished.
    fn next_sweep(&self) -> Option<[Vec3; 2]>;
    fn on_result(&mut self, impact: Option<Impact>);

    /// The factor on the mover's size in the next sweep. Meshes have no other than 1.
    fn scale(&self) -> f64 {
        1.0
    }
}

/// A scene, and the way to sweep in it.
pub(crate) struct Rounds<'a> {
    pub scene: &'a SceneData,
    /// Finds canonical impacts.
    pub sweep: &'a (dyn Fn(&Sweeps, Choice, &mut Impacts) -> Result<()> + Sync),
    /// A GPU wants few large batches. On the CPU each thread runs its own rounds, and waits for no other.
    pub wants_large_batches: bool,
}

impl Rounds<'_> {
    pub(super) fn precision(&self, sweeps: &Sweeps) -> Precision {
        self.scene.result_precision(sweeps.precision())
    }

    /// An error unless the results' precision holds each start, since a mover may end where it starts.
    pub(super) fn check_starts(&self, sweeps: &Sweeps) -> Result<()> {
        let (movers, precision) = (&sweeps.movers, self.precision(sweeps));
        if precision >= movers.positions.precision() {
            return Ok(());
        }
        (0..sweeps.rows()?).try_for_each(|row| {
            sweeps.check(row)?;
            self.scene.check_ignored(&movers.visibility, row)?;
            let unheld =
                movers.positions.get(row).into_iter().find(|&at| precision.round(at) != at);
            unheld.map_or(Ok(()), |at| Err(Fault::NotF32(at).at(movers.positions_name(), row)))
        })
    }

    /// Runs a task for each row, and hands them to `keep` in order. Unless the rows have been checked, the first question of
    /// each must be the row's own sweep, which checks it.
    pub(super) fn run<E: MoverTask>(
        &self,
        (sweeps, precision): (&Sweeps, Precision),
        choice: Choice,
        task: impl Fn(usize, Grid) -> E + Sync,
        mut keep: impl FnMut(usize, E) -> Result<()>,
    ) -> Result<Report> {
        let rows = sweeps.rows()?;
        let work = |start: usize, slots: &mut [Option<E>]| {
            for (row, slot) in (start..).zip(&mut *slots) {
                memory::check_spare()?;
                *slot = Some(task(row, Grid { precision, reach: reach(&sweeps.movers, row) }));
            }
            self.finish(&sweeps.movers, choice, start, memory::collect(slots.iter_mut().flatten())?)
        };
        let size = if self.wants_large_batches { BLOCK } else { PIECE };
        let (mut slots, mut report) = (Vec::new(), Report::default());
        // An empty batch runs too, so that the report names a backend.
        for start in (0..rows.max(1)).step_by(BLOCK) {
            slots.try_extend((0..BLOCK.min(rows - start)).map(|_| None))?;
            let merge = |head: Result<Report>, tail: Result<Report>| Ok(head?.then(tail?));
            report = report.then(in_pieces(start, &mut slots[..], size, &work, merge)?);
            (start..).zip(slots.drain(..).flatten()).try_for_each(|(row, it)| keep(row, it))?;
        }
        Ok(report.at_most(rows))
    }

    /// Finishes the tasks of the rows from `start` on.
    fn finish<E: MoverTask>(
        &self,
        movers: &Movers,
        choice: Choice,
        start: usize,
        tasks: Vec<&mut E>,
    ) -> Result<Report> {
        let mut active = memory::collect((start..).zip(tasks))?;
        active.retain(|(_, task)| task.next_sweep().is_some());
        let (mut batch, mut impacts, mut report) = <(Batch, Impacts, Report)>::default();
        loop {
            batch.gather(movers, &active)?;
            (self.sweep)(&batch.sweeps(movers), choice, &mut impacts).map_err(
                |error| match error {
                    Error::Invalid { array, row, fault } => fault.at(array, active[row].0),
                    error => error,
                },
            )?;
            report = report.then(impacts.report());
            let on_result = |first: usize, piece: &mut [(usize, &mut E)]| {
                (first..).zip(piece).for_each(|(at, (_, task))| task.on_result(impacts.get(at)));
            };
            in_pieces(0, &mut active[..], PIECE, &on_result, |(), ()| ());
            active.retain(|(_, task)| task.next_sweep().is_some());
            if active.is_empty() {
                return Ok(report);
            }
        }
    }
}

/// How far a mover extends from its position along each axis.
fn reach(movers: &Movers, row: usize) -> Vec3 {
    match movers.kind {
        // It may be turned any way.
        MoverKind::Mesh(mesh) => [max_abs(mesh.bounds().min).max(max_abs(mesh.bounds().max)); 3],
        _ => movers.convex(row).map_or([0.0; 3], Convex::half_extents),
    }
}

/// The columns of one round.
#[derive(Default)]
struct Batch {
    from: Vec<Vec3>,
    to: Vec<Vec3>,
    /// As [`Convex::core_and_radius`].
    cores: Vec<Vec3>,
    radii: Vec<f64>,
    rotations: Vec<[f64; 4]>,
    visibility: VisibilityRows,
}

impl Batch {
    fn gather(&mut self, movers: &Movers, tasks: &[(usize, &mut impl MoverTask)]) -> Result<()> {
        let Self { from, to, cores, radii, rotations, visibility } = self;
        rotations.clear();
        radii.clear();
        for column in [&mut *from, to, cores] {
            column.clear();
            column.try_grow(tasks.len())?;
        }
        radii.try_grow(tasks.len())?;
        rotations.try_grow(movers.rotations.map_or(0, |_| tasks.len()))?;
        visibility.gather(&movers.visibility, tasks.iter().map(|&(row, _)| row))?;
        for &(row, ref task) in tasks {
            let ends = task.next_sweep().expect("only unfinished tasks are gathered");
            from.push(ends[0]);
            to.push(ends[1]);
            let (factor, (core, radius)) = (
                task.scale(),
                movers.convex(row).map_or_else(Default::default, Convex::core_and_radius),
            );
            // A size that is positive stays so, and one that is not stays an error.
            let scaled = |size: f64| {
                if size > 0.0 { (factor * size).max(f64::from_bits(1)) } else { factor * size }
            };
            cores.push(core.each(scaled));
            radii.push(scaled(radius));
            rotations.extend(movers.rotation(row));
        }
        Ok(())
    }

    fn sweeps<'a>(&'a self, movers: &Movers<'a>) -> Sweeps<'a> {
        let (cores, radii) = (Points::from(&self.cores), Scalars::from(&self.radii));
        let kind = match movers.kind {
            MoverKind::Spheres(_) => MoverKind::Spheres(radii),
            MoverKind::Boxes(_) => MoverKind::Boxes(cores),
            MoverKind::Capsules(..) => MoverKind::Capsules(cores, radii),
            mesh @ MoverKind::Mesh(_) => mesh,
        };
        let visibility = self.visibility.columns();
        let movers = Movers { positions: (&self.from).into(), kind, visibility, ..*movers };
        let movers = movers.rotations.map_or(movers, |_| movers.rotations(&self.rotations));
        Sweeps { movers, to: (&self.to).into() }
    }
}
