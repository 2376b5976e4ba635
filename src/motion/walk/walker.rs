//! One mover's walk: up if it jumps, along the ground and over its steps, and down.

use std::cell::Cell;

use super::Walking;
use crate::geom::Convex;
use crate::motion::Contact;
use crate::motion::grid::{Grid, difference};
use crate::motion::move_state::MoveOptions;
use crate::motion::planes::{Footing, NOISE};
use crate::scene::SceneData;
use crate::vector::{Each, Vec3, add, dot, max_abs, scale};

/// The share of the mover's size by which a step may be too high, for the rounding of its model.
pub(super) const STEP_ERROR: f64 = 1e-4;

/// No leg goes further up or down, so that its length is finite.
const FARTHEST: f64 = f64::MAX / 8.0;

/// What the walk has to know next.
pub(super) enum Leg {
    Move([Vec3; 2], MoveOptions),
    /// One sweep of the mover at a share of its size.
    Probe([Vec3; 2], f64),
}

/// How a leg went. A probe stays where it starts.
pub(super) struct Made {
    pub end: Vec3,
    pub contacts: Vec<Contact>,
}

pub(super) struct Outcome {
    pub end: Vec3,
    pub ground: Option<Contact>,
    pub bumps: Vec<Contact>,
}

/// A value, unless a leg has to be made first.
pub(super) type Known<T> = Result<T, Leg>;

pub(super) struct Walker<'a> {
    pub scene: &'a SceneData,
    pub walking: &'a Walking,
    pub footing: Footing,
    pub body: Convex,
    pub grid: Grid,
    /// The mover is free there.
    pub start: Vec3,
    pub goal: Vec3,
    /// The legs so far, in the order in which [`walk`](Self::walk) asks for them.
    pub made: Vec<Made>,
}

/// The contacts of a leg that are too steep to stand on.
pub(super) fn walls(leg: &Made, footing: Footing) -> impl Iterator<Item = &Contact> {
    leg.contacts.iter().filter(move |it| !footing.holds(it.normal))
}

/// One run through a walk.
pub(super) struct Run<'a> {
    pub walker: &'a Walker<'a>,
    /// How many legs it has asked for.
    asked: Cell<usize>,
}

impl<'a> std::ops::Deref for Run<'a> {
    type Target = Walker<'a>;

    fn deref(&self) -> &Walker<'a> {
        self.walker
    }
}

impl Walker<'_> {
    pub fn walk(&self) -> Known<Outcome> {
        Run { walker: self, asked: Cell::new(0) }.walk()
    }

    /// The mover's least half extent.
    pub fn size(&self) -> f64 {
        let [x, y, z] = self.grid.reach;
        x.min(y).min(z)
    }

    /// What rounding can leave between the mover and something that it has stopped at.
    pub fn blur(&self) -> f64 {
        16.0 * max_abs(self.grid.spacing(self.start))
    }

    /// The highest step that is climbed.
    pub fn highest_step(&self) -> f64 {
        self.walking.step_height + STEP_ERROR * self.size() + self.blur() / 4.0
    }

    /// How far a point is above the level ground that the mover would stand on `at` a position.
    pub fn height_over_foot(&self, at: Vec3, point: Vec3) -> f64 {
        dot(self.footing.up, difference(at, point))
            + self.body.support(self.footing.up)
            + self.walking.motion.skin
    }

    /// The point that is this far above another.
    pub fn above(&self, point: Vec3, height: f64) -> Vec3 {
        add(point, scale(self.footing.up, height.clamp(-FARTHEST, FARTHEST)))
            .each(|at| at.clamp(f64::MIN, f64::MAX))
    }

    /// How far `point` is above the plane of some ground, along the up direction.
    pub fn height_over(&self, ground: &Contact, point: Vec3) -> f64 {
        dot(ground.normal, difference(ground.point, point)) / dot(ground.normal, self.footing.up)
    }
}

impl<'a> Run<'a> {
    pub fn leg(&self, leg: Leg) -> Known<&'a Made> {
        self.walker.made.get(self.asked.replace(self.asked.get() + 1)).ok_or(leg)
    }

    pub fn go(&self, from: Vec3, to: Vec3, options: MoveOptions) -> Known<&'a Made> {
        self.leg(Leg::Move([from, self.grid.round(to)], options))
    }

    fn walk(&self) -> Known<Outcome> {
        let (motion, mut bumps) = (difference(self.start, self.goal), Vec::new());
        // With a slanted up direction, a level motion has a rise of rounding alone.
        let (rise, noise) = (
            dot(motion, self.footing.up),
            self.footing.up.iter().filter(|it| **it != 0.0).count() > 1,
        );
        let jumps = rise > if noise { self.blur() + NOISE * max_abs(motion) } else { 0.0 };
        let (mut at, mut stood) = (self.start, None);
        let mut level = self.above(self.goal, -rise);
        if jumps {
            let jump =
                self.go(at, self.above(at, rise), MoveOptions::sliding(self.walking.motion))?;
            bumps.extend(walls(jump, self.footing));
            (at, level) = (jump.end, add(level, difference(at, jump.end)));
        } else {
            stood = self.standing(at)?;
        }
        let fall = (-rise).max(0.0);
        let is_still = max_abs(self.footing.level(motion)) <= NOISE * max_abs(motion);
        if stood.is_none() && !is_still {
            // Unless it jumps, a mover in the air walks on from any ground that it runs into.
            let options = if jumps { MoveOptions::walking } else { MoveOptions::falling };
            let flight = self.go(at, level, options(self.walking.motion, self.footing))?;
            bumps.extend(walls(flight, self.footing));
            at = flight.end;
            if !jumps && flight.contacts.iter().any(|it| self.footing.holds(it.normal)) {
                stood = self.standing(at)?;
                if stood.is_none() {
                    // It has only grazed that, at the edge of its skin.
                    let rest = self.go(
                        at,
                        level,
                        MoveOptions::walking(self.walking.motion, self.footing),
                    )?;
                    bumps.extend(walls(rest, self.footing));
                    at = rest.end;
                }
            }
        }
        let landing = match stood {
            Some(stood) if is_still => Some(stood),
            Some(stood) => {
                let walked = self.follow_ground(stood, level, fall, &mut bumps)?;
                at = walked.0;
                walked.1
            }
            None => self
                .land(at, fall)?
                .filter(|landing| !jumps || self.footing.holds(landing.contact.normal)),
        };
        bumps.extend([stood, landing].into_iter().filter_map(|it| it?.slipped).filter(|_| !jumps));
        let (end, ground) = match landing {
            Some(landing) => (if jumps { at } else { landing.at }, Some(landing.ground)),
            None if fall > 0.0 => {
                let drop = self.go(
                    at,
                    self.above(at, -fall),
                    MoveOptions::falling(self.walking.motion, self.footing),
                )?;
                bumps.extend(walls(drop, self.footing));
                (
                    drop.end,
                    if drop.contacts.is_empty() {
                        None
                    } else {
                        self.standing(drop.end)?.map(|it| it.ground)
                    },
                )
            }
            None => (at, None),
        };
        let mut seen = Vec::new();
        bumps.retain(|it: &Contact| {
            let is_new = !seen.contains(&it.name());
            seen.extend(is_new.then(|| it.name()));
            is_new
        });
        Ok(Outcome { end, ground, bumps })
    }
}
