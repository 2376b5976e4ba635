//! A batch of moves or slides, from its rows to its results.

use super::grid::Grid;
use super::move_state::{MoveOptions, MoveState, Obstruction};
use super::rounds::{MoverTask, Rounds};
use super::{Contact, Moves};
use crate::driver::sweep::Choice;
use crate::error::Result;
use crate::geom::Sides;
use crate::memory::try_resize;
use crate::predicate::front_normal;
use crate::query::{Impact, Report, Sweeps};
use crate::scene::{Name, SceneData};
use crate::vector::{Each, Vec3};

pub(crate) fn travel(
    rounds: &Rounds,
    sweeps: &Sweeps,
    options: &MoveOptions,
    moves: &mut Moves,
) -> Result<Report> {
    options.motion.check()?;
    let (scene, rows, precision) = (rounds.scene, sweeps.rows()?, rounds.precision(sweeps));
    rounds.check_starts(sweeps)?;
    let Moves { ends, impacts, exhausted, contacts, corners } = moves;
    let mut ends = ends.resize(precision, rows.saturating_mul(3))?;
    let mut impacts = impacts.resize(rows, precision, scene.naming())?;
    try_resize(exhausted, rows, false)?;
    contacts.clear();
    corners.clear();

    let task = |row, grid: Grid| {
        // The first sweep refuses a target that is not finite.
        let to = sweeps.to.get(row);
        let to = if to.iter().all(|it| it.is_finite()) { grid.round(to) } else { to };
        let state = MoveState::new(sweeps.movers.positions.get(row), to, grid);
        MoveTask { scene, options: *options, sides: sweeps.movers.sides, state, first: None }
    };
    let grid = Grid { precision, reach: [0.0; 3] };
    rounds.run(
        (sweeps, precision),
        Choice::Least,
        task,
        |row, MoveTask { state: MoveState { at, trail, .. }, first, .. }| {
            ends.set(row, at);
            impacts.set(row, first.flatten());
            exhausted[row] = trail.exhausted;
            corners.push(trail.corners.into_iter())?;
            contacts.push(trail.contacts.into_iter().map(|it| it.rounded(&grid)))
        },
    )
}

impl Contact {
    pub(super) fn rounded(self, grid: &Grid) -> Self {
        Self { normal: grid.round(self.normal), point: grid.round(self.point), ..self }
    }

    pub(super) fn name(&self) -> Name {
        Name { object: self.object, instance: self.instance, primitive: self.primitive }
    }
}

pub(super) struct MoveTask<'a> {
    pub scene: &'a SceneData,
    pub options: MoveOptions,
    pub sides: Sides,
    pub state: MoveState,
    /// The answer to the first sweep, once it has come.
    pub first: Option<Option<Impact>>,
}

impl MoverTask for MoveTask<'_> {
    fn next_sweep(&self) -> Option<[Vec3; 2]> {
        self.state.next_sweep()
    }

    fn on_result(&mut self, impact: Option<Impact>) {
        self.first.get_or_insert(impact);
        let mut obstruction = impact.map(Obstruction::from);
        if let Some(Obstruction { contact, .. }) = obstruction.as_mut()
            && impact.is_some_and(|it| it.overlapped)
        {
            match self.one_way_normal(contact) {
                Some(normal) => contact.normal = normal,
                None => return self.state.halt(*contact, &self.options),
            }
        }
        self.state.step(obstruction, &self.options);
    }
}

impl MoveTask<'_> {
    /// A triangle that blocks one side only is a plain wall to a mover that overlaps it: every motion
    /// along it or away from it is free.
    fn one_way_normal(&self, contact: &Contact) -> Option<Vec3> {
        let triangle = *self.scene.shape(contact.name()).as_triangle()?;
        match self.sides {
            Sides::Both => None,
            Sides::Front => front_normal(&triangle),
            Sides::Back => front_normal(&triangle).map(|normal| normal.each(|it| 0.0 - it)),
        }
    }
}
