//! A walker's way along the ground: up its slopes, along its walls and over its steps.

use super::ground::Landing;
use super::walker::{Known, Made, Run, STEP_ERROR, walls};
use crate::motion::Contact;
use crate::motion::grid::difference;
use crate::motion::move_state::MoveOptions;
use crate::motion::planes::{Footing, NOISE, length};
use crate::vector::{Vec3, add, dot, max_abs, normalize, scale};

/// The most legs along the ground, and strides over steps, in one walk.
const STRIDES: usize = 128;

/// A leg follows a slope up by at most half a step, or this share of the mover's size. The slope may end before the leg.
const LEG_RISE: f64 = 1.0 / 8.0;

/// A stride over a step's edge is this share of the mover's width from its centre, or if that lands too high the second.
/// So a mover that is wider than the treads of a stair lands on each in turn.
const STRIDE_SHARES: [f64; 2] = [1.0 / 4.0, 1.0 / 32.0];

/// Less than this share of a stride, or of a walk, is no progress.
const LEAST_PROGRESS: f64 = 1e-3;

impl<'a> Run<'a> {
    /// Walks from where the mover stands to the point above or below `target`. Returns where that leaves it, and where
    /// it then lands if it may `fall` so far, or snap down.
    pub(super) fn follow_ground(
        &self,
        first: Landing,
        mut target: Vec3,
        fall: f64,
        bumps: &mut Vec<Contact>,
    ) -> Known<(Vec3, Option<Landing>)> {
        let distance = length(self.left(first.at, target));
        let least =
            (LEAST_PROGRESS * distance).min(STEP_ERROR * self.size()).max(self.blur() / 4.0);
        let mut stood = first;
        for _ in 0..STRIDES {
            let mut aim = self.aim(&stood, target);
            let (slide, landing, footing) = loop {
                let found = self.slide_along(&stood, aim, fall)?;
                // A slope that it meets on the way throws it up for all the rest.
                let risen = dot(self.footing.up, difference(stood.at, found.0.end));
                // After a step it heads for the target anew, and a wall can lead it further than it was sent.
                let overshoots = stood.at != first.at
                    && length(self.left(first.at, found.0.end)) > distance + self.gap();
                if risen <= 2.0 * self.leg_rise() && !overshoots
                    || length(self.left(stood.at, aim)) <= self.leg_rise()
                {
                    break found;
                }
                aim = add(stood.at, scale(self.left(stood.at, aim), 0.5));
                target = if overshoots { aim } else { target };
            };
            let (is_last, is_blocked) = (aim == target, walls(slide, footing).next().is_some());
            let Some(landing) = landing else {
                bumps.extend(walls(slide, footing));
                if is_last {
                    return Ok((slide.end, None));
                }
                let rest = add(slide.end, self.left(aim, target));
                let flight = self.go(
                    slide.end,
                    rest,
                    MoveOptions::walking(self.walking.motion, self.footing),
                )?;
                bumps.extend(walls(flight, self.footing));
                return Ok((flight.end, self.land(flight.end, fall)?));
            };
            bumps.extend(landing.slipped);
            let has_moved = length(difference(stood.at, landing.at)) >= least;
            stood = if is_blocked && let Some(stepped) = self.step_up(&landing, slide, aim)? {
                stepped
            } else if !is_blocked && !slide.contacts.is_empty() && has_moved {
                // A change of slope has cost it some of its pace.
                landing
            } else {
                bumps.extend(walls(slide, footing));
                // A mover that is held back stays on the very same bits.
                let landing = if has_moved || slide.contacts.is_empty() { landing } else { stood };
                if is_last || !has_moved {
                    return Ok((landing.at, Some(landing)));
                }
                // What a wall has taken is spent.
                target = if is_blocked { add(target, self.left(aim, landing.at)) } else { target };
                landing
            };
            if max_abs(self.left(stood.at, target)) <= self.blur() / 16.0 {
                break;
            }
        }
        Ok((stood.at, Some(stood)))
    }

    /// How much the ground that the mover stands on rises on the way to a point.
    fn rise_to(&self, stood: &Landing, target: Vec3) -> f64 {
        let normal = if self.footing.holds(stood.contact.normal) {
            stood.contact.normal
        } else {
            self.footing.up
        };
        -dot(normal, self.left(stood.at, target)) / dot(normal, self.footing.up)
    }

    /// The most that a leg is to rise.
    fn leg_rise(&self) -> f64 {
        (self.walking.step_height / 2.0).max(LEG_RISE * self.size()).max(4.0 * self.blur())
    }

    /// The end of the next leg towards `target`.
    fn aim(&self, stood: &Landing, target: Vec3) -> Vec3 {
        let (rise, most) = (self.rise_to(stood, target), self.leg_rise());
        if rise > most {
            add(stood.at, scale(self.left(stood.at, target), most / rise))
        } else {
            target
        }
    }

    /// The level way from a point to `target`.
    fn left(&self, from: Vec3, target: Vec3) -> Vec3 {
        self.footing.level(difference(from, target))
    }

    /// The point above or below `target` that is as high as `from`, and then higher by `rise`.
    fn level_with(&self, from: Vec3, target: Vec3, rise: f64) -> Vec3 {
        let way = difference(from, target);
        let point = self.above(target, rise - dot(way, self.footing.up));
        // Along an axis, the height is kept exactly.
        let kept = |axis: usize| {
            if self.footing.up[axis].abs() == 1.0 {
                from[axis] + self.footing.up[axis] * rise
            } else {
                point[axis]
            }
        };
        [kept(0), kept(1), kept(2)]
    }

    /// One slide towards `target` that rises with the ground, the landing after it, and the footing that they went by.
    fn slide_along(
        &self,
        stood: &Landing,
        target: Vec3,
        fall: f64,
    ) -> Known<(&'a Made, Option<Landing>, Footing)> {
        let (up, rise) = (self.footing.up, self.rise_to(stood, target));
        // It aims a little over a slope, or rounding would make it graze that.
        let end =
            self.level_with(stood.at, target, if rise > 0.0 { rise + self.blur() } else { 0.0 });
        let slide = |stricter: Option<Footing>| {
            let footing = stricter.unwrap_or(self.footing);
            let slide =
                self.go(stood.at, end, MoveOptions::walking(self.walking.motion, footing))?;
            let risen = dot(up, difference(stood.at, slide.end)).max(0.0);
            Ok((
                slide,
                self.land_on(slide.end, risen + fall.max(self.walking.snap_distance), stricter)?,
                footing,
            ))
        };
        let found = slide(None)?;

        // A round foot rolls over an edge that it meets within the slope, and can come down on one that it is close to. Either
        // may be higher than a step.
        let rolled = found.0.contacts.iter().filter(|it| self.footing.holds(it.normal));
        let is_too_high = |it: &&Contact| {
            self.height_over(&stood.ground, it.point) > self.highest_step()
                && self.height_over_foot(stood.at, it.point) > self.highest_step()
                && !self.is_on_face(it)
        };
        match rolled.chain(found.1.as_ref().map(|it| &it.contact)).find(is_too_high) {
            Some(edge) if !self.is_reached_by_slope(&stood.ground, edge)? => {
                let least_rise = self
                    .footing
                    .least_rise
                    .max(dot(edge.normal, up) + LEAST_PROGRESS)
                    .min(1.0 - NOISE);
                slide(Some(Footing { least_rise, up }))
            }
            _ => Ok(found),
        }
    }

    /// If a `slide` has met something low: up, a stride towards `target`, and down. Returns where that lands, if it is further
    /// on and at most a step higher.
    fn step_up(&self, stood: &Landing, slide: &Made, target: Vec3) -> Known<Option<Landing>> {
        let is_low =
            |it: &&Contact| self.height_over(&stood.ground, it.point) <= self.highest_step();
        let Some(riser) =
            walls(slide, self.footing).find(is_low).filter(|_| self.walking.step_height > 0.0)
        else {
            return Ok(None);
        };
        let (left, motion) = (self.left(stood.at, target), self.walking.motion);
        let Some(heading) = normalize(left).filter(|_| max_abs(left) > self.blur() / 16.0) else {
            return Ok(None);
        };
        let width = self.body.support(heading);
        // On a slope, the step begins higher than the mover stands.
        let slope = (-dot(stood.ground.normal, heading)
            / dot(stood.ground.normal, self.footing.up))
        .max(0.0);
        let lift = self.highest_step() + motion.skin + self.blur() + slope * width;
        let raised =
            self.go(stood.at, self.above(stood.at, lift), MoveOptions::sliding(motion))?.end;
        for share in STRIDE_SHARES {
            let stride = (share * width + motion.skin).min(length(left));
            let end = if stride == length(left) {
                self.level_with(raised, target, 0.0)
            } else {
                add(raised, scale(heading, stride))
            };
            let over = self.go(raised, end, MoveOptions::walking(motion, self.footing))?.end;
            let gains = |at: Vec3| {
                dot(heading, difference(stood.at, at))
                    > LEAST_PROGRESS * stride + self.blur() / 32.0
            };
            if !gains(over) {
                break;
            }
            // One that slides off what it comes down on has climbed nothing.
            let is_below =
                |it: &Landing| length(self.left(over, it.at)) <= self.gap() && gains(it.at);
            match self
                .land(over, dot(self.footing.up, difference(stood.at, over)))?
                .filter(is_below)
            {
                Some(landing)
                    if self.height_over(&stood.ground, landing.ground.point)
                        > self.highest_step() => {}
                // A flat foot would stand on a ledge of any width, so the tread must have room for a probe.
                Some(landing)
                    if self.body.core_and_radius().1 == 0.0
                        && self.footing.holds(landing.contact.normal) =>
                {
                    let tread = self
                        .probe_beyond(&Contact { normal: riser.normal, ..landing.contact }, 0.0)?;
                    return Ok(tread.map(|_| landing));
                }
                landing => return Ok(landing),
            }
        }
        Ok(None)
    }
}
