//! A batch of walks, from its rows to its results.
//!
//! A walk is a sequence of *legs*, each a move or a slide. [`Walker`] describes it as plain code, which stops at the first
//! leg that has not been made. Once the rounds have made that, it runs again with one more result.

mod ground;
mod results;
mod settings;
mod strides;
mod walker;

pub use results::{Walk, Walks};
pub use settings::Walking;
use walker::{Leg, Made, Outcome, Walker};

use super::Push;
use super::grid::{Grid, difference};
use super::move_state::{MoveState, Obstruction};
use super::push_out::free;
use super::rounds::{MoverTask, Rounds};
use super::travel::MoveTask;
use crate::driver::sweep::{Choice, check};
use crate::error::Result;
use crate::geom::{Sides, Sweep};
use crate::memory::try_resize;
use crate::query::{Impact, Report, Sweeps};
use crate::vector::{Vec3, add};

pub(crate) fn walk(
    rounds: &Rounds,
    sweeps: &Sweeps,
    walking: &Walking,
    walks: &mut Walks,
) -> Result<Report> {
    let (scene, movers, footing) = (rounds.scene, &sweeps.movers, walking.footing()?);
    movers.refuse_meshes("walk")?;
    let (rows, precision) = (sweeps.rows()?, rounds.precision(sweeps));
    scene.check_worlds(&movers.visibility)?;
    check(scene, sweeps, 0..rows)?;
    rounds.check_starts(sweeps)?;
    let Walks { ends, grounds, pushes, contacts } = walks;
    let (mut ends, pushes, mut starts) =
        (ends.resize(precision, rows.saturating_mul(3))?, pushes.resize(rows)?, Vec::new());
    try_resize(grounds, rows, None)?;
    try_resize(&mut starts, rows, [0.0; 3])?;
    contacts.clear();

    let freed = free(rounds, sweeps, precision, |row, push, start| {
        (pushes[row], starts[row]) = (push, start)
    })?;

    let task = |row: usize, grid: Grid| {
        let (Sweep { from, to, body, .. }, start) = (sweeps.get(row), starts[row]);
        let goal = grid.round(if start == from { to } else { add(start, difference(from, to)) });
        let walker = Walker { scene, walking, footing, body, grid, start, goal, made: Vec::new() };
        let stuck = Outcome { end: start, ground: None, bumps: Vec::new() };
        let state = if pushes[row] == Push::Stuck { State::Done(stuck) } else { walker.state() };
        WalkTask { walker, state }
    };
    let grid = Grid { precision, reach: [0.0; 3] };
    // A mover that had reached through a triangle from behind could neither fall nor stand.
    let legs = &Sweeps { movers: movers.sides(Sides::Both), ..*sweeps };
    let walked = rounds.run((legs, precision), Choice::Least, task, |row, task| {
        let State::Done(Outcome { end, ground, bumps }) = task.state else {
            unreachable!("the rounds have ended")
        };
        ends.set(row, end);
        grounds[row] = ground.map(|it| it.rounded(&grid));
        contacts.push(bumps.into_iter().map(|it| it.rounded(&grid)))
    })?;
    Ok(freed.then(walked).at_most(rows))
}

struct WalkTask<'a> {
    walker: Walker<'a>,
    state: State<'a>,
}

#[expect(clippy::large_enum_variant, reason = "a task is in the larger one for all of its rounds")]
enum State<'a> {
    Moving(MoveTask<'a>),
    /// One sweep of the mover at a share of its size.
    Probing([Vec3; 2], f64),
    Done(Outcome),
}

impl<'a> Walker<'a> {
    /// Begins the next leg, if there is one.
    fn state(&self) -> State<'a> {
        match self.walk() {
            Ok(outcome) => State::Done(outcome),
            Err(Leg::Probe(ends, scale)) => State::Probing(ends, scale),
            Err(Leg::Move([from, to], options)) => {
                let state = MoveState::new(from, to, self.grid);
                State::Moving(MoveTask {
                    scene: self.scene,
                    options,
                    sides: Sides::Both,
                    state,
                    first: None,
                })
            }
        }
    }
}

impl MoverTask for WalkTask<'_> {
    fn next_sweep(&self) -> Option<[Vec3; 2]> {
        match &self.state {
            State::Moving(task) => task.next_sweep(),
            State::Probing(ends, _) => Some(*ends),
            State::Done(_) => None,
        }
    }

    fn on_result(&mut self, impact: Option<Impact>) {
        let made = match &mut self.state {
            State::Moving(task) => {
                task.on_result(impact);
                if task.next_sweep().is_some() {
                    return;
                }
                Made {
                    end: task.state.at,
                    contacts: std::mem::take(&mut task.state.trail.contacts),
                }
            }
            State::Probing([from, _], _) => {
                let contacts =
                    impact.filter(|it| !it.overlapped).map(|it| Obstruction::from(it).contact);
                Made { end: *from, contacts: contacts.into_iter().collect() }
            }
            State::Done(_) => return,
        };
        self.walker.made.push(made);
        self.state = self.walker.state();
    }

    fn scale(&self) -> f64 {
        if let State::Probing(_, scale) = self.state { scale } else { 1.0 }
    }
}
