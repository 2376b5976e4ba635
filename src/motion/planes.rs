//! Nearest points among a few planes. Normals have unit length, and point to the allowed side.
//!
//! Nothing here is exact, and nothing has to be: it only proposes points, which sweeps then prove.
//! No length is squared, so the answers scale with the input.

use crate::vector::{Vec3, add, cross, dot, max_abs, normalize, scale, sub};

/// The share of a vector's length by which it may cross a plane, and still count as lying in it.
pub(super) const NOISE: f64 = 64.0 * f64::EPSILON;

/// The points `x` with `normal·x ≥ offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct HalfSpace {
    pub normal: Vec3,
    pub offset: f64,
}

/// Which planes a walker can stand on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Footing {
    /// It has unit length.
    pub up: Vec3,
    /// The least component along that of such a plane's normal. It is positive.
    pub least_rise: f64,
}

impl Footing {
    pub fn holds(&self, normal: Vec3) -> bool {
        dot(normal, self.up) >= self.least_rise
    }

    /// `vector`, less its part along the up direction.
    pub fn level(&self, vector: Vec3) -> Vec3 {
        sub(vector, scale(self.up, dot(vector, self.up)))
    }

    /// The upright wall that stands in for a slope which is too steep.
    pub fn wall(&self, normal: Vec3) -> Option<Vec3> {
        (dot(normal, self.up) > NOISE && !self.holds(normal))
            .then(|| normalize(self.level(normal)))?
    }
}

pub(super) fn length(vector: Vec3) -> f64 {
    normalize(vector).map_or(max_abs(vector), |unit| dot(unit, vector))
}

/// Whether a plane is square to an axis, so that rounding cannot cross it by moving along it.
pub(super) fn is_axial(normal: Vec3) -> bool {
    normal.iter().filter(|&&component| component != 0.0).count() == 1
}

/// Whether `motion` goes into the plane at more than this slope.
pub(super) fn enters(motion: Vec3, normal: Vec3, slope: f64) -> bool {
    dot(normal, motion) < -slope * max_abs(motion)
}

/// `motion`, less the part that goes into the plane.
pub(super) fn along_plane(motion: Vec3, normal: Vec3) -> Vec3 {
    let flatten = |vector| sub(vector, scale(normal, dot(normal, vector)));
    // The first pass errs by a share of the whole motion, which may dwarf what is left of it.
    if dot(normal, motion) < 0.0 { flatten(flatten(motion)) } else { motion }
}

/// The direction that lies in both planes, unless they are parallel.
pub(super) fn crease(a: Vec3, b: Vec3) -> Option<Vec3> {
    // The difference is exact for normals that nearly agree, whose own product would cancel.
    normalize(cross(a, if dot(a, b) > 0.0 { sub(b, a) } else { add(b, a) }))
}

/// The shortest vector that lies in every half-space, if there is one.
///
/// It is zero, or the nearest point of one, two or three of the planes, so all of those are tried.
pub(super) fn shortest(spaces: &[HalfSpace]) -> Option<Vec3> {
    let mut best: Option<(f64, Vec3)> = None;
    let mut offer = |point: Vec3| {
        let slack = NOISE * max_abs(point);
        if spaces.iter().all(|space| dot(space.normal, point) >= space.offset - slack) {
            let length = length(point);
            if length < best.map_or(f64::INFINITY, |(least, _)| least) {
                best = Some((length, point));
            }
        }
    };
    offer([0.0; 3]);
    for (i, a) in spaces.iter().enumerate() {
        let on_plane = scale(a.normal, a.offset);
        offer(on_plane);
        for (j, b) in spaces[..i].iter().enumerate() {
            let Some(line) = crease(a.normal, b.normal) else { continue };
            let on_line = b.met(on_plane, cross(line, a.normal));
            offer(on_line);
            spaces[..j].iter().for_each(|c| offer(c.met(on_line, line)));
        }
    }
    best.map(|(_, point)| point)
}

impl HalfSpace {
    /// Where a line meets the plane. If it does not, the point is not finite.
    fn met(&self, point: Vec3, direction: Vec3) -> Vec3 {
        let steps = (self.offset - dot(self.normal, point)) / dot(self.normal, direction);
        add(point, scale(direction, steps))
    }
}
