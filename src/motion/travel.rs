//! A batch of moves or slides, from its rows to its results.

use super::grid::Grid;
use super::rounds::{Errand, Rounds};
use super::walker::{Block, Rules, Walker};
use super::{Contact, Moves};
use crate::error::{Result, try_resize};
use crate::geom::{Shape, Sides, Sweeps};
use crate::predicate::front_normal;
use crate::query::{Impact, Report};
use crate::scene::World;
use crate::vector::Vec3;

pub(crate) fn travel(
    rounds: &Rounds,
    sweeps: &Sweeps,
    rules: &Rules,
    moves: &mut Moves,
) -> Result<Report> {
    rules.motion.check()?;
    let (world, rows, precision) = (rounds.world, sweeps.rows()?, rounds.precision(sweeps));
    let Moves { ends, impacts, exhausted, contacts, corners } = moves;
    let mut ends = ends.resize(precision, rows.saturating_mul(3))?;
    let mut impacts = impacts.resize(rows, precision, world.bodies.all.len() > 1)?;
    try_resize(exhausted, rows, false)?;
    contacts.clear();
    corners.clear();

    let journey = |row, grid| {
        let walker = Walker::new(sweeps.movers.positions.get(row), sweeps.to.get(row), grid);
        Journey { world, rules, sides: sweeps.movers.sides, walker, first: None }
    };
    let grid = Grid { precision, reach: [0.0; 3] };
    rounds.run(sweeps, journey, |row, Journey { walker: Walker { at, trail, .. }, first, .. }| {
        ends.set(row, at);
        impacts.set(row, first.flatten());
        exhausted[row] = trail.exhausted;
        corners.push(trail.corners.into_iter())?;
        let rounded = |it: Contact| Contact {
            normal: grid.round(it.normal),
            point: grid.round(it.point),
            ..it
        };
        contacts.push(trail.contacts.into_iter().map(rounded))
    })
}

struct Journey<'a> {
    world: &'a World,
    rules: &'a Rules,
    sides: Sides,
    walker: Walker,
    /// The answer to the first sweep, once it has come.
    first: Option<Option<Impact>>,
}

impl Errand for Journey<'_> {
    fn question(&self) -> Option<[Vec3; 2]> {
        self.walker.question()
    }

    fn answer(&mut self, impact: Option<Impact>) {
        self.first.get_or_insert(impact);
        let mut block = impact.map(Block::from);
        if let Some(Block { contact, .. }) = block.as_mut()
            && impact.is_some_and(|it| it.overlapped)
        {
            match self.one_way_normal(contact) {
                Some(normal) => contact.normal = normal,
                None => return self.walker.halt(*contact, self.rules),
            }
        }
        self.walker.step(block, self.rules);
    }
}

impl Journey<'_> {
    /// A triangle that blocks one side only is a plain wall to a mover that overlaps it: every motion
    /// along it or away from it is free.
    fn one_way_normal(&self, contact: &Contact) -> Option<Vec3> {
        let body = &self.world.bodies.all[contact.object as usize];
        let Shape::Triangle(triangle) = body.shape(contact.primitive as usize) else { return None };
        match self.sides {
            Sides::Both => None,
            Sides::Front => front_normal(&triangle),
            Sides::Back => front_normal(&triangle).map(|normal| normal.map(|it| 0.0 - it)),
        }
    }
}
