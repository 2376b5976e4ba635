//! What a mover touches where it stands, and which ways that leaves open.
//!
//! The wanted way is the nearest point to the push in the cone of allowed motions. That point lies
//! along one plane, or in the crease of two, or is rest. But a plane may be no real limit: where a box
//! is exactly on the seam between two tiles, the side of the next tile is as good a normal as its top.
//! So no plane is taken on trust. The ways along all planes and creases are swept, longest first, and
//! the first that is open is the nearest point of the true cone.

use super::Contact;
use super::planes::{Footing, NOISE, along_plane, crease, enters};
use crate::vector::{Vec3, dot, max_abs, normalize, scale, sub};

/// With more planes than this, the ways that enter one are no longer tried. It lets a box meet a
/// side of a tile in every direction.
const DOUBTED_PLANES: usize = 6;
/// Normals this close are one plane, as met by two ways on a curved surface.
const SAME_PLANE: f64 = 1e-3;
/// A way that enters a plane at this slope, and is open, shows that the plane is no limit.
const DISPROVING_SLOPE: f64 = 1e-6;

#[derive(Clone, Debug, Default)]
pub(super) struct ContactSet {
    contacts: Vec<Contact>,
    /// The ways that have been offered.
    tried: Vec<SlideDirection>,
    /// How many of them have been looked at again.
    doubted: usize,
}

/// What is left of the whole push along a plane or a crease.
#[derive(Clone, Copy, Debug)]
pub(super) struct SlideDirection {
    pub motion: Vec3,
    /// The same twice, for a single plane.
    pub normals: [Vec3; 2],
}

impl ContactSet {
    pub fn ways_tried(&self) -> usize {
        self.tried.len()
    }

    /// Takes the contact that blocks the latest way, unless it adds nothing.
    pub fn learn(&mut self, contact: Contact) {
        let explains = |known: &Contact| {
            let apart = max_abs(sub(known.normal, contact.normal));
            let was_entered = |way: &SlideDirection| enters(way.motion, known.normal, SAME_PLANE);
            apart < SAME_PLANE && self.tried.last().is_some_and(was_entered)
        };
        if !self.contacts.iter().any(explains) {
            self.add(contact);
        }
    }

    /// Takes a contact, unless its normal is known.
    pub fn add(&mut self, contact: Contact) {
        if self.contacts.iter().all(|known| known.normal != contact.normal) {
            self.contacts.push(contact);
        }
    }

    /// The longest way that has not been offered yet. With a `footing`, none climbs a slope that is too steep.
    pub fn next_way(&mut self, push: Vec3, footing: Option<&Footing>) -> Option<SlideDirection> {
        let direction = normalize(push)?;
        let touched = || self.contacts.iter().map(|contact| contact.normal);
        let normals = || touched().chain(touched().filter_map(|normal| footing?.wall(normal)));
        let climbs = |motion: Vec3, planes: [Vec3; 2], it: &Footing| {
            let excess = dot(motion, it.up) - dot(push, it.up).max(0.0);
            excess > NOISE * max_abs(push) && !planes.into_iter().any(|normal| it.holds(normal))
        };
        let mut best: Option<(f64, SlideDirection)> = None;
        let mut offer = |motion: Vec3, planes| {
            let gain = dot(direction, motion);
            let is_plausible = || {
                self.contacts.len() <= DOUBTED_PLANES
                    || !touched().any(|normal| enters(motion, normal, NOISE))
            };
            if best.is_none_or(|(most, _)| gain > most)
                && self.tried.iter().all(|way| way.motion != motion)
                && is_plausible()
                && !footing.is_some_and(|it| climbs(motion, planes, it))
            {
                best = Some((gain, SlideDirection { motion, normals: planes }));
            }
        };
        for (index, a) in normals().enumerate() {
            let along_a = along_plane(push, a);
            offer(along_a, [a, a]);
            for b in normals().take(index) {
                let needs_both = enters(along_a, b, 0.0) && enters(along_plane(push, b), a, 0.0);
                if let Some(line) = crease(a, b).filter(|_| needs_both) {
                    offer(scale(line, dot(line, push)), [a, b]);
                }
            }
        }
        let (_, way) = best?;
        self.tried.push(way);
        Some(way)
    }

    /// A further way that may be blocked by the wrong normal.
    ///
    /// A contact that lies in another's plane is on an edge of the mover, where several normals hold. A
    /// box on a floor meets the foot of a pyramid with its front as much as with the edge that could
    /// ride up.
    pub fn next_doubt(&mut self, tolerance: impl Fn(Vec3) -> f64) -> Option<SlideDirection> {
        let hides = |way: &SlideDirection, plane: &Contact| {
            let is_in_plane = |other: &Contact| {
                dot(plane.normal, sub(other.point, plane.point)).abs() <= tolerance(plane.normal)
            };
            way.normals.contains(&plane.normal)
                && (self.contacts.iter())
                    .any(|it| enters(way.motion, it.normal, SAME_PLANE) && is_in_plane(it))
        };
        let is_doubtful =
            |way: &SlideDirection| self.contacts.iter().any(|plane| hides(way, plane));
        self.doubted += self.tried[self.doubted..].iter().position(is_doubtful)? + 1;
        Some(self.tried[self.doubted - 1])
    }

    /// Empties the set, and yields the contacts that leaving by `motion` does not disprove.
    pub fn leave(
        &mut self,
        motion: Vec3,
        footing: Option<Footing>,
    ) -> impl Iterator<Item = Contact> {
        self.tried.clear();
        self.doubted = 0;
        let stands = move |normal| !enters(motion, normal, DISPROVING_SLOPE);
        self.contacts.drain(..).filter(move |it| {
            stands(it.normal) || footing.and_then(|own| own.wall(it.normal)).is_some_and(stands)
        })
    }
}
