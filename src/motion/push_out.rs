//! The search for a free position near a sphere or box that overlaps something.
//!
//! A *guess* is the point nearest to the start that lies beyond some planes, each of which keeps the
//! mover off one primitive. If the mover overlaps a primitive there, each plausible plane of that one
//! leads to a further guess. The nearest guess is tested first, and the first that is free is moved back
//! towards the start as far as it goes.

use super::grid::{Grid, difference};
use super::move_state::{MoveOptions, MoveState, Obstruction};
use super::planes::{HalfSpace, NOISE, length, shortest};
use super::rounds::{MoverTask, Rounds};
use super::{Motion, Push, Pushes};
use crate::error::{Error, Result};
use crate::geom::{Convex, Sides};
use crate::predicate::front_normal;
use crate::primitive::{Primitive, Shape, with_shape};
use crate::query::{Impact, Movers, Report, Sweeps};
use crate::scene::{Name, SceneData};
use crate::vector::{Each, Vec3, add, dot, max_abs};

/// After this many tests, guesses that go by faces come first. On a finely divided surface each small
/// triangle has a near way out sideways, which only leads into the next.
const NEAREST_FIRST: u32 = 24;
const TESTS: u32 = 256;
/// The retries of a guess with a doubled margin.
const NUDGES: u8 = 8;
const RETURN: MoveOptions = MoveOptions { motion: Motion::new(), slides: false };

pub(crate) fn push_out(rounds: &Rounds, movers: &Movers, pushes: &mut Pushes) -> Result<Report> {
    if movers.convex_kind().is_none() {
        return Err(Error::Unsupported("only spheres and boxes can be pushed out".into()));
    }
    let sweeps = &Sweeps { movers: movers.sides(Sides::Both), to: movers.positions };
    let rows = sweeps.rows()?;
    rounds.check_starts(sweeps)?;
    let mut ends = pushes.ends.resize(rounds.precision(sweeps), rows.saturating_mul(3))?;
    let outcomes = pushes.outcomes.resize(rows)?;
    let task = |row, grid| {
        let (sweep, scene, sides) = (sweeps.get(row), rounds.scene, movers.sides);
        let guess = Guess { point: sweep.from, ..Guess::default() };
        let (state, guesses, tested) = (State::Testing(guess), Vec::new(), Vec::new());
        Depenetration {
            scene,
            sides,
            grid,
            body: sweep.body,
            start: sweep.from,
            state,
            guesses,
            tested,
        }
    };
    rounds.run(sweeps, task, |row, task| {
        let (outcome, end) = match task.state {
            State::Returning(state) => (Push::Freed, state.at),
            State::Free => (Push::NotNeeded, task.start),
            State::Testing(_) | State::Reaching(_) | State::Stuck => (Push::Stuck, task.start),
        };
        outcomes[row] = outcome;
        ends.set(row, end);
        Ok(())
    })
}

struct Depenetration<'a> {
    scene: &'a SceneData,
    sides: Sides,
    grid: Grid,
    body: Convex,
    start: Vec3,
    state: State,
    guesses: Vec<Guess>,
    tested: Vec<Vec3>,
}

enum State {
    Testing(Guess),
    /// The point is free. Does the centre get there without passing through a triangle?
    Reaching(Vec3),
    Returning(Box<MoveState>),
    Free,
    Stuck,
}

#[derive(Clone, Default)]
struct Guess {
    point: Vec3,
    distance: f64,
    /// Planes relative to the start, each with the name of the primitive that it keeps the mover off.
    planes: Vec<(Name, HalfSpace)>,
    /// How many of the planes that led here were not those of faces.
    sideways: u32,
    nudges: u8,
}

impl MoverTask for Depenetration<'_> {
    fn next_sweep(&self) -> Option<[Vec3; 2]> {
        match &self.state {
            State::Testing(guess) => Some([guess.point; 2]),
            &State::Reaching(point) => Some([self.start, point]),
            State::Returning(state) => state.next_sweep(),
            State::Free | State::Stuck => None,
        }
    }

    fn on_result(&mut self, impact: Option<Impact>) {
        let is_barred = self.is_shrunk() && impact.is_some_and(|it| self.bars_the_way(&it));
        self.state = match (&mut self.state, impact) {
            (State::Returning(state), _) => {
                return state.step(impact.map(Obstruction::from), &RETURN);
            }
            (State::Testing(_), None) if self.tested.is_empty() => State::Free,
            (State::Testing(guess), None) => State::Reaching(guess.point),
            (&mut State::Reaching(point), _) if is_barred => {
                self.tested.push(point);
                self.next_guess().map_or(State::Stuck, State::Testing)
            }
            (&mut State::Reaching(point), _) => {
                State::Returning(Box::new(MoveState::new(point, self.start, self.grid)))
            }
            (State::Testing(guess), Some(impact)) => {
                let guess = std::mem::take(guess);
                self.tested.push(guess.point);
                self.branch(guess, &impact);
                self.next_guess().map_or(State::Stuck, State::Testing)
            }
            (State::Free | State::Stuck, _) => return,
        };
    }

    fn is_shrunk(&self) -> bool {
        matches!(self.state, State::Reaching(_))
    }
}

impl Depenetration<'_> {
    /// Whether the centre must not pass what it hits on its way out.
    fn bars_the_way(&self, impact: &Impact) -> bool {
        let shape = self.scene.shape(impact.name());
        let Some(triangle) = shape.as_triangle() else { return false };
        let is_front = front_normal(triangle).is_some_and(|it| dot(it, impact.normal) > 0.0);
        !impact.overlapped && self.sides != if is_front { Sides::Back } else { Sides::Front }
    }

    fn next_guess(&mut self) -> Option<Guess> {
        let tests = self.tested.len() as u32;
        self.guesses.retain(|guess| tests < TESTS && !self.tested.contains(&guess.point));
        let rank = |at: usize| {
            let Guess { sideways, distance, .. } = self.guesses[at];
            (if tests < NEAREST_FIRST { 0 } else { sideways }, distance.to_bits())
        };
        let best = (0..self.guesses.len()).min_by_key(|&at| rank(at))?;
        Some(self.guesses.swap_remove(best))
    }

    /// Adds the guesses that follow from an overlap at this one.
    fn branch(&mut self, guess: Guess, overlap: &Impact) {
        let name = overlap.name();
        if guess.planes.iter().any(|&(known, _)| known == name) {
            // Only rounding has put the mover on the wrong side.
            return self.propose(Guess { nudges: guess.nudges + 1, ..guess });
        }
        let shape = self.scene.shape(name);
        for (normal, is_face) in self.ways_out(&shape, overlap.normal) {
            let mut next = guess.clone();
            next.planes.push((name, HalfSpace { normal, offset: self.depth(&shape, normal) }));
            next.sideways += u32::from(!is_face);
            self.propose(next);
        }
    }

    /// Finds the point of a guess, and forgets the planes that do not hold it.
    fn propose(&mut self, mut guess: Guess) {
        while guess.nudges <= NUDGES {
            let margins = f64::from((1_u32 << guess.nudges) / 2);
            let padded = |&(_, HalfSpace { normal, offset }): &(Name, HalfSpace)| {
                let resolution = self.grid.resolution(normal, guess.point);
                HalfSpace { normal, offset: offset + margins * resolution }
            };
            let spaces: Vec<_> = guess.planes.iter().map(padded).collect();
            let Some(shift) = shortest(&spaces) else { return };
            let point = self.grid.round(add(self.start, shift));
            if point == guess.point {
                guess.nudges += 1;
                continue;
            }
            let slack = 4.0 * NOISE * max_abs(shift);
            let mut holds = spaces.iter().map(|it| dot(it.normal, shift) <= it.offset + slack);
            guess.planes.retain(|_| holds.next() == Some(true));
            return self.guesses.push(Guess { point, distance: length(shift), ..guess });
        }
    }

    /// The directions in which to leave a primitive, and whether each is the normal of a face.
    fn ways_out(&self, shape: &Shape, shortest: Vec3) -> Vec<(Vec3, bool)> {
        match shape.as_triangle() {
            Some(triangle) => {
                let Some(front) = front_normal(triangle) else { return Vec::new() };
                let is_front = match self.sides {
                    Sides::Both => dot(front, difference(triangle.corners[0], self.start)) >= 0.0,
                    sides => sides == Sides::Front,
                };
                let face = if is_front { front } else { front.each(|it| 0.0 - it) };
                // No way leads through the triangle.
                let sideways =
                    (shortest != face && dot(shortest, face) >= -NOISE).then_some(shortest);
                [(face, true)].into_iter().chain(sideways.map(|it| (it, false))).collect()
            }
            None => {
                let axis = |at: usize| {
                    [0, 1, 2].each(|it| if it == at / 2 { [1.0, -1.0][at % 2] } else { 0.0 })
                };
                let others = (0..6).map(axis).filter(|&normal| normal != shortest);
                [shortest].into_iter().chain(others).map(|normal| (normal, true)).collect()
            }
        }
    }

    /// How far the mover must go along `normal` from its start to be wholly beyond `shape`.
    fn depth(&self, shape: &Shape, normal: Vec3) -> f64 {
        let height = |point: Vec3| dot(normal, difference(self.start, point));
        let (half_extents, radius) = self.body.core_and_radius();
        with_shape!(shape, it => it.support(normal, height))
            + (dot(normal.each(f64::abs), half_extents) + radius)
    }
}
