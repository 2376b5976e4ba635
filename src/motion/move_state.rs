//! One mover's way through a move or a slide. It asks for one sweep at a time.
//!
//! The mover goes only where a sweep from its position has missed, so whatever is computed here
//! decides how far it gets, and never whether it stays free. Every loop is bounded.

use super::contact_set::{ContactSet, SlideDirection};
use super::grid::{Aim, Grid, difference};
use super::planes::{Footing, HalfSpace, NOISE, enters, is_axial, length, shortest};
use super::{Contact, Motion};
use crate::predicate::sweep::EARLINESS;
use crate::query::Impact;
use crate::vector::{Each, Vec3, add, dot, max_abs, scale};

/// A mover this many resolutions from a plane touches it. Stops and nudges leave less, so one that has
/// come to rest finds nothing to do.
const TOUCHING: f64 = 4.0;
/// A move that starts in touch is not made if it would gain fewer ulps than this.
const CREEP: f64 = 1024.0;
/// A way along a slanted plane that is shorter than this many ulps is the rounding of a square push.
const STILL: f64 = 2.0;
/// A move never stops more than this many skins short, or a graze would stop it from afar.
const LONGEST_SKIN: f32 = 64.0;
/// The share of a skin by which a mover may stop farther away still.
const SKIN_ERROR: f64 = 1e-6;
/// The share of a mover's size by which a point of contact may be off, generously.
const POINT_ERROR: f64 = 1e-6;
/// A way that enters a plane more steeply is blocked by it, and not by rounding.
const GRAZING_SLOPE: f64 = 1e-3;
/// The retries of a way with a doubled nudge.
const WAY_NUDGES: u8 = 8;
/// The retries of a stop with a doubled nudge. Later ones back off along the motion.
const STOP_NUDGES: u8 = 3;
const STOP_RETRIES: u8 = 60;
/// The approaches to one contact. Each gains nine digits, and `f64` spans 632.
const APPROACHES: u8 = 80;
/// The ways tried from one position.
const WAYS: usize = 64;

/// A sweep's hit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Obstruction {
    pub t: f64,
    pub contact: Contact,
}

impl From<Impact> for Obstruction {
    fn from(Impact { t, object, instance, primitive, normal, point, .. }: Impact) -> Self {
        Self { t, contact: Contact { object, instance, primitive, normal, point } }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Trail {
    /// The points after the start and before the mover's position.
    pub corners: Vec<Vec3>,
    pub contacts: Vec<Contact>,
    pub exhausted: bool,
}

#[derive(Clone, Debug)]
pub(super) struct MoveState {
    pub start: Vec3,
    pub at: Vec3,
    pub trail: Trail,
    goal: Vec3,
    grid: Grid,
    /// The share of the push that is not spent.
    left: f64,
    slides: u32,
    /// The axes on which a slide has changed the motion. On the others it ends exactly at the goal.
    deflected: [bool; 3],
    contact_set: ContactSet,
    leg: Leg,
    phase: Phase,
}

/// The straight way that the mover is trying to go.
#[derive(Clone, Debug, Default)]
struct Leg {
    end: Vec3,
    /// The way before rounding, for a slide that has not set out along it yet.
    way: Option<Vec3>,
    /// The planes that rounding must not cross.
    normals: Vec<Vec3>,
    nudges: u8,
    approaches: u8,
    /// What it has stopped short of, which the next approach may just miss.
    approached: Option<Contact>,
}

#[derive(Clone, Copy, Debug)]
enum Phase {
    /// Sweeping to the leg's end.
    Going,
    /// Sweeping to a point just before what blocks the leg.
    Stopping(Stop),
    /// Sweeping to the leg's end from a point beside the mover, only to learn of a plane.
    Probing(Vec3),
    Done,
}

#[derive(Clone, Copy, Debug)]
struct Stop {
    point: Vec3,
    /// Its share of the leg.
    t: f64,
    contact: Contact,
    /// Whether the error of `t` is more than a resolution, so that it takes another approach.
    is_rough: bool,
    retries: u8,
}

/// What all movers of a call go by.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MoveOptions {
    pub motion: Motion,
    slides: bool,
    /// That of a walker, who slides up no steeper slope.
    footing: Option<Footing>,
    /// Whether a walker stops at the first plane that it can stand on.
    lands: bool,
    /// The most skins that a straight move stops short.
    longest_skin: f32,
}

impl MoveOptions {
    pub const fn straight(motion: Motion) -> Self {
        Self { motion, slides: false, footing: None, lands: false, longest_skin: LONGEST_SKIN }
    }

    /// A straight move that stops no more than `depth` before its hit.
    pub(super) fn dropping(motion: Motion, depth: f64) -> Self {
        Self {
            longest_skin: LONGEST_SKIN.min((depth / motion.skin) as f32),
            ..Self::straight(motion)
        }
    }

    pub const fn sliding(motion: Motion) -> Self {
        Self { slides: true, ..Self::straight(motion) }
    }

    pub(super) fn walking(motion: Motion, footing: Footing) -> Self {
        Self { footing: Some(footing), ..Self::sliding(motion) }
    }

    pub(super) fn falling(motion: Motion, footing: Footing) -> Self {
        Self { lands: true, ..Self::walking(motion, footing) }
    }
}

impl MoveState {
    pub fn new(start: Vec3, goal: Vec3, grid: Grid) -> Self {
        Self {
            start,
            at: start,
            trail: Trail::default(),
            goal,
            grid,
            left: 1.0,
            slides: 0,
            deflected: [false; 3],
            contact_set: ContactSet::default(),
            leg: Leg { end: goal, ..Leg::default() },
            phase: Phase::Going,
        }
    }

    /// The ends of the next sweep, unless the mover has ended.
    pub fn next_sweep(&self) -> Option<[Vec3; 2]> {
        match self.phase {
            Phase::Going => Some([self.at, self.leg.end]),
            Phase::Stopping(stop) => Some([self.at, stop.point]),
            Phase::Probing(from) => Some([from, self.leg.end]),
            Phase::Done => None,
        }
    }

    /// Takes the answer to the sweep that it asked for.
    pub fn step(&mut self, obstruction: Option<Obstruction>, options: &MoveOptions) {
        match (self.phase, obstruction) {
            (Phase::Going, None) | (Phase::Stopping(_), None) if self.is_out_of_slides(options) => {
                self.trail.exhausted = true;
                self.end(options);
            }
            (Phase::Going, None) => {
                self.trail.contacts.extend(self.leg.approached);
                self.advance(self.leg.end, options);
                self.end(options);
            }
            (Phase::Going, Some(obstruction)) => self.meet(obstruction, options),
            (Phase::Stopping(stop), None) => self.arrive(stop, options),
            (Phase::Stopping(stop), Some(obstruction)) => self.back_off(stop, obstruction, options),
            (Phase::Probing(from), obstruction) => self.on_probe(from, obstruction, options),
            (Phase::Done, _) => {}
        }
    }

    /// Ends where it is, held by `contact`.
    pub fn halt(&mut self, contact: Contact, options: &MoveOptions) {
        if matches!(self.phase, Phase::Probing(_)) {
            return self.turn(options);
        }
        self.contact_set.learn(contact);
        self.end(options);
    }

    fn is_out_of_slides(&self, options: &MoveOptions) -> bool {
        self.leg.way.is_some() && self.slides == options.motion.max_slides
    }

    /// The leg is blocked.
    fn meet(&mut self, Obstruction { t, contact }: Obstruction, options: &MoveOptions) {
        let normal = contact.normal;
        if let Some(way) = self.leg.way.filter(|&way| self.is_rounding(way, normal)) {
            self.leg.keep_clear_of(normal);
            self.leg.nudges += 1;
            return self.aim_along(way);
        }
        let step = difference(self.at, self.leg.end);
        let (closing, skin) = ((-dot(normal, step)).max(0.0), options.motion.skin);
        let short = match (skin > 0.0, options.slides) {
            (false, _) => 0.0,
            (true, true) => skin / closing,
            (true, false) => {
                (skin / closing).min(f64::from(options.longest_skin) * skin / length(step))
            }
        };
        let (gap, t) = (t * closing, t - short);
        // A nudge off one plane can open a gap to another that is many of that one's own resolutions.
        let coarsest = max_abs(self.grid.spacing(self.at));
        let resolution = if self.leg.way.is_some() { coarsest } else { 0.0 };
        let resolution = resolution.max(self.grid.resolution(normal, self.at));
        let is_touching = self.leg.approaches == 0
            && t * closing <= TOUCHING * resolution + 2.0 * SKIN_ERROR * skin
            && (options.slides || t * max_abs(step) <= CREEP * coarsest);
        if t <= 0.0 || is_touching {
            return self.touch(contact, options);
        }
        let aim = Aim::between(self.at, self.leg.end, t);
        let is_rough = EARLINESS * gap > self.grid.resolution(normal, aim.aim) + SKIN_ERROR * skin;
        self.leg.keep_clear_of(normal);
        let point = self.grid.clear_of(&self.leg.normals, aim, 0);
        self.try_stop(Stop { point, t, contact, is_rough, retries: 0 }, options);
    }

    /// Whether a way is blocked by the plane only for the rounding of its end.
    fn is_rounding(&self, way: Vec3, normal: Vec3) -> bool {
        let resolution = self.grid.resolution(normal, self.leg.end).max(NOISE * max_abs(way));
        self.leg.nudges < WAY_NUDGES
            && -dot(normal, way) <= TOUCHING * resolution
            && !enters(way, normal, GRAZING_SLOPE)
    }

    fn try_stop(&mut self, stop: Stop, options: &MoveOptions) {
        if stop.point == self.at {
            self.touch(stop.contact, options);
        } else {
            self.phase = Phase::Stopping(stop);
        }
    }

    /// The way to a stop is blocked: by what it stops for, or by something that the leg only grazes.
    fn back_off(
        &mut self,
        stop: Stop,
        Obstruction { t, contact }: Obstruction,
        options: &MoveOptions,
    ) {
        let retries = stop.retries + 1;
        if retries <= STOP_NUDGES {
            self.leg.keep_clear_of(contact.normal);
            let aim = Aim::between(self.at, self.leg.end, stop.t);
            let point = self.grid.clear_of(&self.leg.normals, aim, retries);
            return self.try_stop(Stop { point, retries, ..stop }, options);
        }
        let closing = dot(contact.normal, difference(self.at, stop.point)).abs();
        let margins = (1_u64 << (retries - STOP_NUDGES - 1)) as f64;
        let share = t - margins * self.grid.resolution(contact.normal, stop.point) / closing;
        if share > 0.0 && retries < STOP_RETRIES {
            let point = self.grid.round(Aim::between(self.at, stop.point, share).aim);
            let t = stop.t * share;
            self.try_stop(Stop { point, t, contact, is_rough: false, retries }, options);
        } else {
            self.touch(contact, options);
        }
    }

    fn arrive(&mut self, stop: Stop, options: &MoveOptions) {
        self.advance(stop.point, options);
        self.left *= 1.0 - stop.t;
        if stop.is_rough && self.leg.approaches < APPROACHES {
            self.leg.approaches += 1;
            self.leg.approached = Some(stop.contact);
            self.phase = Phase::Going;
        } else {
            self.touch(stop.contact, options);
        }
    }

    /// The mover is as near to `contact` as it gets.
    fn touch(&mut self, contact: Contact, options: &MoveOptions) {
        self.contact_set.learn(contact);
        let has_landed =
            options.lands && options.footing.is_some_and(|it| it.holds(contact.normal));
        if options.slides && !has_landed { self.turn(options) } else { self.end(options) }
    }

    /// Tries the next way from here.
    fn turn(&mut self, options: &MoveOptions) {
        let push = difference(self.start, self.goal);
        let way = self
            .contact_set
            .next_way(push, options.footing.as_ref())
            .filter(|way| !self.is_still(way, push));
        let Some(SlideDirection { motion, normals }) = way else { return self.probe(options) };
        if self.contact_set.ways_tried() > WAYS {
            self.trail.exhausted = true;
            return self.end(options);
        }
        self.leg.normals.clear();
        normals.into_iter().for_each(|normal| self.leg.keep_clear_of(normal));
        (self.leg.nudges, self.leg.approaches, self.leg.approached) = (0, 0, None);
        self.aim_along(scale(motion, self.left));
    }

    /// Before it rests, the mover probes for a contact's other normals, from just off the planes that
    /// hide them.
    fn probe(&mut self, options: &MoveOptions) {
        let resolution = |normal| self.grid.resolution(normal, self.at);
        let tolerance =
            |normal| TOUCHING * resolution(normal) + POINT_ERROR * max_abs(self.grid.reach);
        let Some(way) = self.contact_set.next_doubt(tolerance) else { return self.end(options) };
        let lifts =
            way.normals.each(|normal| HalfSpace { normal, offset: 2.0 * resolution(normal) });
        let from = self.grid.round(add(self.at, shortest(&lifts).unwrap_or_default()));
        let step = scale(way.motion, self.left);
        let end = self.grid.clear_of(&way.normals, Aim { from, step, aim: add(from, step) }, 1);
        let normals = way.normals.to_vec();
        self.leg = Leg { end, way: Some(step), normals, nudges: WAY_NUDGES, ..Leg::default() };
        self.phase = Phase::Probing(from);
    }

    fn on_probe(&mut self, from: Vec3, obstruction: Option<Obstruction>, options: &MoveOptions) {
        let is_near = |&Obstruction { t, contact: Contact { normal, .. } }: &Obstruction| {
            let gap = -t * dot(normal, difference(from, self.leg.end));
            gap <= 2.0 * TOUCHING * self.grid.resolution(normal, from)
        };
        match obstruction.filter(is_near) {
            Some(obstruction) => {
                self.contact_set.add(obstruction.contact);
                self.turn(options);
            }
            // What blocks the way rises so gently that the lift alone may clear it.
            None => self.phase = Phase::Going,
        }
    }

    /// Whether a way is too short to be told from rest.
    fn is_still(&self, way: &SlideDirection, push: Vec3) -> bool {
        let motion = scale(way.motion, self.left);
        if way.normals.into_iter().all(is_axial) {
            return self.grid.round(add(self.at, motion)) == self.at;
        }
        let noise = NOISE * self.left * max_abs(push);
        max_abs(motion) <= STILL * max_abs(self.grid.spacing(self.at)) + noise
    }

    fn aim_along(&mut self, way: Vec3) {
        let mut aim = Aim { from: self.at, step: way, aim: add(self.at, way) };
        for axis in (0..3).filter(|&axis| !self.deflected[axis] && !self.leg.deflects(axis)) {
            aim.aim[axis] = self.goal[axis];
        }
        self.leg.end = self.grid.clear_of(&self.leg.normals, aim, self.leg.nudges);
        (self.leg.way, self.phase) = (Some(way), Phase::Going);
    }

    /// Goes to a point that a sweep has proved.
    fn advance(&mut self, point: Vec3, options: &MoveOptions) {
        if let Some(way) = self.leg.way.take() {
            self.slides += 1;
            self.trail.contacts.extend(self.contact_set.leave(way, options.footing));
            let push = difference(self.start, self.goal);
            (0..3).for_each(|axis| self.deflected[axis] |= way[axis] != self.left * push[axis]);
        }
        if self.at != self.start || !self.trail.corners.is_empty() {
            self.trail.corners.push(self.at);
        }
        self.at = point;
    }

    fn end(&mut self, options: &MoveOptions) {
        self.trail.contacts.extend(self.contact_set.leave([0.0; 3], None));
        let least = options.motion.least_move;
        if least > 0.0 && length(difference(self.start, self.at)) < least {
            self.trail.corners.clear();
            self.at = self.start;
        }
        self.phase = Phase::Done;
    }
}

impl Leg {
    fn keep_clear_of(&mut self, normal: Vec3) {
        if !self.normals.contains(&normal) {
            self.normals.push(normal);
        }
    }

    fn deflects(&self, axis: usize) -> bool {
        self.normals.iter().any(|normal| normal[axis] != 0.0)
    }
}
