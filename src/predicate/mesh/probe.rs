//! Points that are nudged by ever smaller infinitesimals, against a mover's faces.

use std::cmp::Ordering::{self, Equal};

use super::{Arrow, Axis, Gap};
use crate::exact::sign;
use crate::geom::Aabb;
use crate::vector::{Vec3, dot, sub};

/// The point `point − position` of a mover's own space, moved by ε times the first nudge, ε² times the
/// second, and so on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Probe<'a> {
    pub point: Vec3,
    pub position: Vec3,
    pub nudges: &'a [Arrow],
    /// If present, the point first slides along the first nudge until it is on this face.
    pub stop: Option<[Vec3; 3]>,
}

impl Probe<'_> {
    /// A box that no face can miss and still hold the point. Rounding keeps order, so the rounded
    /// point is within a face's bounds whenever the exact one is.
    pub fn bounds(&self) -> Aabb {
        let at = sub(self.point, self.position);
        self.stop.map_or(Aabb { min: at, max: at }, super::bounds)
    }

    /// Whether the ray from here along +x crosses `face`. Last of all the point is nudged along x, y
    /// and z, or against them if `backwards`: so to opposite sides of any plane that it is in.
    pub fn crosses(&self, face: [Vec3; 3], backwards: bool) -> bool {
        let side = |axis: Axis, vertex: Vec3| {
            self.side(&axis, vertex).then_with(|| {
                let sign = first_sign(&axis, &Arrow::UNITS);
                if backwards { sign.reverse() } else { sign }
            })
        };
        let [first, others @ ..] = Arrow::around(face);
        let beside = |edge: Arrow| side(Axis(edge, Arrow::UNITS[0]), edge.from);
        let sign = beside(first);
        sign.is_ne()
            && others.into_iter().all(|edge| beside(edge) == sign)
            && side(Axis::normal(face), face[0]) == sign
    }

    /// Whether it is on `face`, and that has area.
    pub fn is_on(&self, face: [Vec3; 3]) -> bool {
        let normal = Axis::normal(face);
        let front = Arrow::UNITS.into_iter().flat_map(|unit| [unit, -unit]);
        self.side(&normal, face[0]).is_eq() && { front }
            .find(|unit| normal.along(unit).is_gt())
            .is_some_and(|up| {
                Arrow::around(face)
                    .iter()
                    .all(|&edge| self.side(&Axis(up, edge), edge.from).is_ge())
            })
    }

    /// Which side it is on, of the plane through `vertex`.
    fn side(&self, axis: &Axis, vertex: Vec3) -> Ordering {
        let from = |vertex| Gap { point: self.point, position: self.position, vertex };
        let unnudged = match self.stop {
            None => axis.across(&from(vertex)),
            Some(face) => after_sliding(axis, &from(vertex), &self.nudges[0], face, &from(face[0])),
        };
        unnudged.then_with(|| first_sign(axis, self.nudges))
    }
}

fn first_sign(axis: &Axis, nudges: &[Arrow]) -> Ordering {
    nudges.iter().map(|nudge| axis.along(nudge)).find(|sign| sign.is_ne()).unwrap_or(Equal)
}

/// The sign of `axis · gap`, once the point has slid along `line` by as much as closes its `height`
/// above `face`.
fn after_sliding(axis: &Axis, gap: &Gap, line: &Arrow, face: [Vec3; 3], height: &Gap) -> Ordering {
    let normal = Axis::normal(face);
    let sign = sign!(N => {
        dot(axis.exact::<N>(), gap.exact()) * dot(normal.exact(), line.exact())
            - dot(axis.exact::<N>(), line.exact()) * dot(normal.exact(), height.exact())
    });
    if normal.along(line).is_lt() { sign.reverse() } else { sign }
}
