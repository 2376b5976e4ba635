//! The search for a free position near a sphere, a box or a capsule that overlaps something.
//!
//! A *guess* is the point nearest to the start that lies beyond some planes, each of which keeps the
//! mover off one primitive. If the mover overlaps anything there, each plane that can part it from the deepest
//! primitive leads to a further guess. The nearest guess is tested first, and the first that is free is moved back
//! towards the start as far as it goes.

use super::grid::{Grid, difference};
use super::move_state::{MoveOptions, MoveState, Obstruction};
use super::planes::{HalfSpace, NOISE, crease, length, shortest};
use super::rounds::{CENTER_ALONE, MoverTask, Rounds};
use super::{Motion, Push, Pushes};
use crate::driver::sweep::Choice;
use crate::error::Result;
use crate::geom::{Convex, Precision, Sides, Transform};
use crate::predicate::front_normal;
use crate::predicate::sweep::depth;
use crate::primitive::{Capsule, Shape, Triangle};
use crate::query::{Impact, Movers, Report, Sweeps};
use crate::scene::{Name, SceneData};
use crate::vector::{Each, Vec3, add, dot, max_abs, normalize, sub};

/// After this many tests, guesses that go by faces come first. On a finely divided surface each small
/// triangle has a near way out sideways, which only leads into the next.
const NEAREST_FIRST: u32 = 24;
const TESTS: u32 = 256;
/// The retries of a guess with a doubled margin.
const NUDGES: u8 = 8;
const RETURN: MoveOptions = MoveOptions::straight(Motion::new());

pub(crate) fn push_out(rounds: &Rounds, movers: &Movers, pushes: &mut Pushes) -> Result<Report> {
    movers.refuse_meshes("be pushed out")?;
    let sweeps = &Sweeps { movers: *movers, to: movers.positions };
    let (rows, precision) = (sweeps.rows()?, rounds.precision(sweeps));
    rounds.check_starts(sweeps)?;
    let mut ends = pushes.ends.resize(precision, rows.saturating_mul(3))?;
    let outcomes = pushes.outcomes.resize(rows)?;
    free(rounds, sweeps, precision, |row, outcome, end| {
        outcomes[row] = outcome;
        ends.set(row, end);
    })
}

/// Tells `keep` what becomes of each row, and where it ends.
pub(super) fn free(
    rounds: &Rounds,
    Sweeps { movers, to }: &Sweeps,
    precision: Precision,
    mut keep: impl FnMut(usize, Push, Vec3),
) -> Result<Report> {
    let sweeps = &Sweeps { movers: movers.sides(Sides::Both), to: *to };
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
    rounds.run((sweeps, precision), Choice::Deepest(movers.sides), task, |row, task| {
        let (outcome, end) = match task.state {
            State::Returning(state) => (Push::Freed, state.at),
            State::Free => (Push::NotNeeded, task.start),
            State::Testing(_) | State::Reaching(_) | State::Stuck => (Push::Stuck, task.start),
        };
        keep(row, outcome, end);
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
        let is_barred = matches!(self.state, State::Reaching(_))
            && impact.is_some_and(|it| self.bars_the_way(&it));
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

    fn scale(&self) -> f64 {
        if matches!(self.state, State::Reaching(_)) { CENTER_ALONE } else { 1.0 }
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
        let rank = |&Guess { sideways, distance, .. }: &Guess| {
            (if tests < NEAREST_FIRST { 0 } else { sideways }, distance.to_bits())
        };
        let best = || {
            let at = (0..self.guesses.len())
                .min_by_key(|&at| rank(&self.guesses[at]))
                .filter(|_| tests < TESTS)?;
            Some(self.guesses.swap_remove(at))
        };
        std::iter::from_fn(best).find(|guess| !self.tested.contains(&guess.point))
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
            next.planes.push((
                name,
                HalfSpace { normal, offset: depth(self.body, self.start, &shape, normal) },
            ));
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

    /// The directions in which to leave a primitive, and whether each is the normal of a face: the `shortest` way from a
    /// guess, and the normal of each flat side of the Minkowski sum.
    fn ways_out(&self, shape: &Shape, shortest: Vec3) -> Vec<(Vec3, bool)> {
        let (axes, opposite) = (Transform::IDENTITY.matrix, |way: Vec3| way.each(|it| 0.0 - it));
        let (own_edges, own_faces): (&[Vec3], &[Vec3]) = match &self.body {
            Convex::Sphere(_) => (&[], &[]),
            Convex::Box(_) => (&axes, &axes),
            Convex::Capsule(half_axis, _) => (std::slice::from_ref(half_axis), &[]),
        };
        let edges = match *shape {
            Shape::Triangle(Triangle { corners: [a, b, c] }) => {
                vec![difference(a, b), difference(b, c), difference(c, a)]
            }
            Shape::Sphere(_) => Vec::new(),
            Shape::Box(_) => axes.to_vec(),
            Shape::Capsule(Capsule { ends: [a, b], .. }) => vec![difference(a, b)],
        };
        let across = |a: Vec3, b: Vec3| crease(normalize(a)?, normalize(b)?);
        let crossed = edges
            .iter()
            .flat_map(|&edge| own_edges.iter().filter_map(move |&own| across(edge, own)));
        let sideways =
            own_faces.iter().copied().chain(crossed).flat_map(|way| [way, opposite(way)]);
        let (mut ways, face) = match shape.as_triangle() {
            Some(triangle) => {
                let Some(front) = front_normal(triangle) else { return Vec::new() };
                let is_front = match self.sides {
                    Sides::Both => dot(front, difference(triangle.corners[0], self.start)) >= 0.0,
                    sides => sides == Sides::Front,
                };
                let face = if is_front { front } else { opposite(front) };
                (vec![(face, true)], Some(face))
            }
            None => (
                [shortest]
                    .into_iter()
                    .chain(axes)
                    .chain(axes.each(opposite))
                    .map(|way| (way, true))
                    .collect(),
                None,
            ),
        };
        // No way leads straight through a triangle, and none to a side that is not kept.
        let least = if self.sides == Sides::Both { NOISE - 1.0 } else { -NOISE };
        for way in [shortest].into_iter().chain(sideways) {
            if face.is_none_or(|face| dot(way, face) >= least)
                && ways.iter().all(|known| max_abs(sub(known.0, way)) > NOISE)
            {
                ways.push((way, false));
            }
        }
        ways
    }
}
