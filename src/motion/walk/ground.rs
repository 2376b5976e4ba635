//! What a walker stands on.
//!
//! A round foot meets an edge at any angle, so the normal of the contact does not tell a stair from a cliff. Where that is
//! too steep, a small copy of the mover is dropped just beyond the contact, and finds what kind of face is there.

use super::walker::{Known, Leg, Run, Walker};
use crate::motion::Contact;
use crate::motion::grid::difference;
use crate::motion::move_state::MoveOptions;
use crate::motion::planes::Footing;
use crate::motion::rounds::CENTER_ALONE;
use crate::predicate::front_normal;
use crate::primitive::{BoxFace, Shape};
use crate::vector::{Each, Vec3, add, dot, max_abs, normalize, scale, sub};

/// The size of that copy. It rolls over a bevel, a rail or a pipe that is about as small.
const PROBE: f64 = 1.0 / 8.0;

/// A mover stands on ground that is within this share of its size, beyond its skin.
const GAP: f64 = 1e-3;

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
        skin / self.footing.least_rise.max(0.25) + 2.0 * (skin * radius).sqrt()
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
        let footing = stricter.unwrap_or(self.footing);
        let (motion, height) = (self.walking.motion, height.max(0.0) + self.gap());
        let end = self.above(from, -(height + self.skin_depth()));
        let is_near = |at: Vec3| dot(self.footing.up, difference(at, from)) <= height;
        let drop = self.go(from, end, MoveOptions::straight(motion))?;
        let Some(first) = drop.contacts.last().filter(|_| is_near(drop.end)) else {
            return Ok(None);
        };
        if stricter.is_none_or(|it| it.holds(first.normal))
            && let Some(landing) = self.rest_on(drop.end, first)?
        {
            return self.lowest(landing, first).map(Some);
        }
        // At the foot of a steep slope, or beside a wall that it grazes, there is ground too.
        let slide = self.go(drop.end, end, MoveOptions::falling(motion, footing))?;
        let held = slide.contacts.iter().find(|it| footing.holds(it.normal));
        if let Some(contact) =
            held.or_else(|| slide.contacts.iter().rfind(|it| it.normal != first.normal))
            && is_near(slide.end)
            && let Some(landing) = self.rest_on(slide.end, contact)?
        {
            return Ok(Some(landing));
        }
        // Between steep slopes that stop its fall, it stands as on level ground.
        let is_wedged =
            slide.contacts.len() > 1 && slide.end == drop.end && drop.end != self.grid.round(end);
        let ground = Contact { normal: self.footing.up, ..*first };
        Ok(is_wedged.then_some(Landing { at: slide.end, ground, contact: *first }))
    }

    /// A mover that touches the edge of a step which is too high may be at its foot, and then stands there.
    fn lowest(&self, landing: Landing, contact: &Contact) -> Known<Landing> {
        let (up, at) = (self.footing.up, landing.at);
        if self.height_on_foot(contact) <= self.highest_step() || self.is_on_face(contact) {
            return Ok(landing);
        }
        let slide = self.go(
            at,
            self.above(at, -self.gap() - self.skin_depth()),
            MoveOptions::sliding(self.walking.motion),
        )?;
        let is_lower = |it: &&Contact| dot(it.normal, up) > dot(contact.normal, up) + GAP;
        match slide
            .contacts
            .iter()
            .find(is_lower)
            .filter(|_| dot(up, difference(slide.end, at)) <= self.gap())
        {
            Some(lower) => Ok(self.rest_on(at, lower)?.unwrap_or(landing)),
            None => Ok(landing),
        }
    }

    /// The mover as it stands on a contact, if that holds it.
    fn rest_on(&self, at: Vec3, contact: &Contact) -> Known<Option<Landing>> {
        let (footing, holds) = (self.footing, self.footing.holds(contact.normal));
        let own = Contact { normal: self.face_normal(contact), ..*contact };
        // An edge holds it up to a step above where a slope could.
        let (radius, rise) = (self.body.core_and_radius().1, dot(contact.normal, footing.up));
        let is_low = rise > 0.0 && radius * (footing.least_rise - rise) <= self.highest_step();
        let ground = if holds && footing.holds(own.normal) {
            Some(own)
        } else if holds || is_low {
            self.probe_beyond(contact)?.or(holds.then_some(*contact))
        } else {
            None
        };
        Ok(ground.map(|ground| Landing { at, ground, contact: *contact }))
    }

    /// The ground just beyond a contact, if there is any that is not far below it.
    fn probe_beyond(&self, contact: &Contact) -> Known<Option<Contact>> {
        let footing = self.footing;
        let inward = normalize(footing.level(scale(contact.normal, -1.0))).unwrap_or_default();
        let (width, foot) =
            (PROBE * self.body.support(inward), PROBE * self.body.support(footing.up));
        let beyond = add(
            contact.point,
            scale(inward, 0.5 * width * (1.0 - footing.least_rise.powi(2)).sqrt()),
        );
        let ends = [foot + 2.0 * PROBE * self.size(), foot - PROBE * self.size()]
            .each(|height| self.above(beyond, height));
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
