//! What a walker stands on.
//!
//! A round foot meets an edge at any angle, so the normal of the contact does not tell a stair from a cliff. Where that is
//! too steep, a small copy of the mover is dropped just beyond the contact, and finds what kind of face is there.

use super::walker::{Known, Leg, Run, Walker};
use crate::motion::Contact;
use crate::motion::grid::difference;
use crate::motion::move_state::MoveOptions;
use crate::motion::planes::{Footing, length};
use crate::motion::rounds::CENTER_ALONE;
use crate::predicate::front_normal;
use crate::primitive::{BoxFace, Shape};
use crate::vector::{Each, Vec3, add, dot, max_abs, normalize, scale, sub};

/// The size of that copy. It rolls over a bevel, a rail or a pipe that is about as small.
const PROBE: f64 = 1.0 / 8.0;

/// A mover stands on ground that is within this share of its size, beyond its skin.
const GAP: f64 = 1e-3;

/// A mover that comes down on something steep may slip aside by this share of its size, and still land.
const MOST_SLIP: f64 = 0.3;

/// Normals this close are those of one face.
const SAME_NORMAL: f64 = 1e-6;

/// A mover at rest.
#[derive(Clone, Copy)]
pub(super) struct Landing {
    pub at: Vec3,
    /// With the normal of the face.
    pub ground: Contact,
    /// With that of the contact, which may be too steep.
    pub contact: Contact,
    /// What it has slipped off on its way down.
    pub slipped: Option<Contact>,
}

impl Walker<'_> {
    /// The normal of the face that a contact is on, or nearest to.
    fn face_normal(&self, contact: &Contact) -> Vec3 {
        match self.scene.shape(contact.name()) {
            Shape::Triangle(triangle) => front_normal(&triangle).map_or(contact.normal, |front| {
                if dot(front, contact.normal) < 0.0 { front.each(|it| 0.0 - it) } else { front }
            }),
            Shape::Box(_) => BoxFace::nearest_to(contact.normal).normal(),
            Shape::Sphere(_) | Shape::Capsule(_) => contact.normal,
        }
    }

    /// Whether a contact is with a flat face, and not with its edge.
    pub(super) fn is_on_face(&self, contact: &Contact) -> bool {
        !self.scene.kind(contact.name()).has_radius()
            && max_abs(sub(self.face_normal(contact), contact.normal)) < SAME_NORMAL
    }

    /// How far the mover may have to come down to ground that it is said to touch.
    pub(super) fn gap(&self) -> f64 {
        self.walking.motion.skin + GAP * self.size() + self.blur()
    }

    /// How much further than to its stop a fall goes before it would hit: most where a round foot is beside an edge.
    fn skin_depth(&self) -> f64 {
        let (skin, radius) = (self.walking.motion.skin, self.body.core_and_radius().1);
        skin / self.footing.least_rise.max(0.25) + 2.0 * skin.sqrt() * radius.sqrt()
    }
}

impl Run<'_> {
    /// What the mover stands on where it is.
    pub(super) fn standing(&self, at: Vec3) -> Known<Option<Landing>> {
        self.land(at, 0.0)
    }

    /// Where the mover comes to rest on ground, if it does so within a fall of this `height`.
    pub(super) fn land(&self, from: Vec3, height: f64) -> Known<Option<Landing>> {
        self.land_on(from, height, None)
    }

    /// The same with a `stricter` footing, by which it stands on no contact that is steeper.
    pub(super) fn land_on(
        &self,
        from: Vec3,
        height: f64,
        stricter: Option<Footing>,
    ) -> Known<Option<Landing>> {
        let (footing, motion) = (stricter.unwrap_or(self.footing), self.walking.motion);
        // A fall that grazes an edge must end close enough for the next walk to find that again.
        let dropping = if height > 0.0 {
            MoveOptions::dropping(motion, self.skin_depth())
        } else {
            MoveOptions::straight(motion)
        };
        let height = height.max(0.0) + self.gap();
        let end = self.above(from, -(height + self.skin_depth()));
        let is_near = |at: Vec3| {
            let way = difference(at, from);
            dot(footing.up, way) <= height
                && length(footing.level(way)) <= MOST_SLIP * self.size() + self.gap()
        };
        let drop = self.go(from, end, dropping)?;
        let Some(first) = drop.contacts.last().filter(|_| is_near(drop.end)) else {
            return Ok(None);
        };
        if stricter.is_none_or(|it| it.holds(first.normal))
            && let Some(landing) = self.rest_on(drop.end, first)?
            && let Some(landing) = self.within_a_step(landing)?
        {
            return Ok(Some(landing));
        }
        // At the foot of a steep slope, or beside a wall that it grazes, there is ground too.
        let slide = self.go(drop.end, end, MoveOptions::falling(motion, footing))?;
        let held = slide.contacts.iter().find(|it| footing.holds(it.normal));
        if let Some(contact) =
            held.or_else(|| slide.contacts.iter().rfind(|it| it.normal != first.normal))
            && is_near(slide.end)
            && let Some(landing) = self.rest_on(slide.end, contact)?
            && (held.is_some()
                || self.height_over_foot(slide.end, landing.ground.point) <= self.highest_step())
        {
            return Ok(Some(Landing {
                slipped: (slide.end != drop.end).then_some(*first),
                ..landing
            }));
        }
        // Between steep slopes that stop its fall, it stands as on level ground.
        let opposes = |it: &Contact| dot(footing.level(it.normal), first.normal) < 0.0;
        let is_wedged = slide.end == drop.end && slide.contacts.iter().any(opposes);
        let ground = Contact { normal: footing.up, ..*first };
        Ok(is_wedged.then_some(Landing { at: slide.end, ground, contact: *first, slipped: None }))
    }

    /// Checks a landing whose ground may be more than a step above the mover's foot. That holds if there is other
    /// ground close below, and at most a step lower, as on narrow stairs. An edge that is met within the slope holds
    /// too, unless the mover also touches such ground and it is lower still.
    fn within_a_step(&self, landing: Landing) -> Known<Option<Landing>> {
        let (Landing { at, ground, contact, .. }, up) = (landing, self.footing.up);
        let (excess, holds) = (
            self.height_over_foot(at, ground.point) - self.highest_step(),
            self.footing.holds(contact.normal),
        );
        if excess <= 0.0
            || holds && (self.is_on_face(&contact) || self.body.core_and_radius().1 == 0.0)
        {
            return Ok(Some(landing));
        }
        let depth = self.gap() + if holds { 0.0 } else { excess };
        let slide = self.go(
            at,
            self.above(at, -depth - self.skin_depth()),
            MoveOptions::sliding(self.walking.motion),
        )?;
        let lower =
            slide.contacts.iter().find(|it| dot(it.normal, up) > dot(contact.normal, up) + GAP);
        let lower = match lower.filter(|_| dot(up, difference(slide.end, at)) <= depth) {
            Some(lower) => self.rest_on(at, lower)?,
            None => None,
        };
        Ok(match lower {
            Some(lower) if self.height_over(&lower.ground, ground.point) <= self.highest_step() => {
                Some(landing)
            }
            _ if holds => lower.or(Some(landing)),
            _ => None,
        })
    }

    /// The mover as it stands on a contact, if there is ground at that or just beyond it.
    fn rest_on(&self, at: Vec3, contact: &Contact) -> Known<Option<Landing>> {
        let (footing, holds) = (self.footing, self.footing.holds(contact.normal));
        let own = Contact { normal: self.face_normal(contact), ..*contact };
        let (rise, spare) = (
            dot(contact.normal, footing.up),
            self.highest_step() - self.height_over_foot(at, contact.point),
        );
        let mut ground = (holds && footing.holds(own.normal)).then_some(own);
        // On stairs, the next edge is at most a step above where a slope can touch the foot.
        if ground.is_none()
            && (holds
                || rise > 0.0
                    && spare + self.body.core_and_radius().1 * (1.0 - footing.least_rise) >= 0.0)
        {
            ground = self.probe_beyond(contact, 0.0)?.or(holds.then_some(*contact));
        }
        // A steep face that ends within a step is a bevelled kerb.
        if ground.is_none() && rise > 0.0 && spare > 0.0 && self.is_on_face(contact) {
            ground = self.probe_beyond(contact, spare)?;
        }
        Ok(ground.map(|ground| Landing { at, ground, contact: *contact, slipped: None }))
    }

    /// The ground just beyond the point that is this `height` further up the plane of a contact, if there is any that is
    /// not far below the contact.
    pub(super) fn probe_beyond(&self, contact: &Contact, height: f64) -> Known<Option<Contact>> {
        let (footing, level) = (self.footing, self.footing.level(scale(contact.normal, -1.0)));
        let inward = normalize(level).unwrap_or_default();
        let (width, foot) =
            (PROBE * self.body.support(inward), PROBE * self.body.support(footing.up));
        let run = if height > 0.0 {
            height * dot(contact.normal, footing.up) / length(level)
        } else {
            0.0
        };
        let beyond = add(
            contact.point,
            scale(inward, run + 0.5 * width * (1.0 - footing.least_rise.powi(2)).sqrt()),
        );
        let ends = [foot + height + 2.0 * PROBE * self.size(), foot - PROBE * self.size()]
            .each(|it| self.above(beyond, it));
        let found = self
            .leg(Leg::Probe(ends, PROBE))?
            .contacts
            .first()
            .filter(|it| footing.holds(it.normal));
        Ok(found.map(|it| Contact {
            normal: Some(self.face_normal(it))
                .filter(|&face| footing.holds(face))
                .unwrap_or(it.normal),
            ..*it
        }))
    }

    /// Whether the way from some ground to an `edge`, a step above that ground, meets a slope that can be walked, and no
    /// riser.
    pub(super) fn is_reached_by_slope(&self, ground: &Contact, edge: &Contact) -> Known<bool> {
        let from = self.above(ground.point, self.highest_step());
        let way = difference(from, edge.point);
        let level = self.above(way, -dot(ground.normal, way) / dot(ground.normal, self.footing.up));
        let found = self
            .leg(Leg::Probe([from, add(from, scale(level, 1.0 + GAP))], CENTER_ALONE))?
            .contacts
            .first();
        Ok(found.is_some_and(|it| self.footing.holds(it.normal)))
    }
}
