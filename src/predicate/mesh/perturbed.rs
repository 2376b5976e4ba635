//! Symbolic perturbation: points that are moved by ever smaller infinitesimals, against a mover's faces.

use std::cmp::Ordering::{self, Equal};

use super::{ExactOffset, ExactVector, SeparatingAxis};
use crate::exact::sign;
use crate::primitive::Aabb;
use crate::vector::{Vec3, cross, dot, sub};

/// The point `point − position` of a mover's own space, moved by ε times the first perturbation, ε² times the
/// second, and so on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PerturbedPoint<'a> {
    pub point: Vec3,
    pub position: Vec3,
    pub perturbations: &'a [ExactVector],
    /// If present, the point first slides along the first perturbation until it is on this face.
    pub stop: Option<[Vec3; 3]>,
}

impl PerturbedPoint<'_> {
    /// A box that no face can miss and still hold the point. Rounding keeps order, so the rounded
    /// point is within a face's bounds whenever the exact one is.
    pub fn bounds(&self) -> Aabb {
        let at = sub(self.point, self.position);
        self.stop.map_or(Aabb { min: at, max: at }, Aabb::around)
    }

    /// The axis for a ray that meets few faces: the steepest to the plane that the point is perturbed in.
    pub fn ray_axis(&self) -> usize {
        let [first, second, ..] = self.perturbations else { return 0 };
        let [x, y, z] = cross(first.rounded(), second.rounded()).map(f64::abs);
        if z > x && z > y { 2 } else { usize::from(y > x) }
    }

    /// Whether the ray from here along `axis` crosses `face`. Last of all the point is perturbed along x, y
    /// and z, or against them if `backwards`: so to opposite sides of any plane that it is in.
    pub fn crosses(&self, face: [Vec3; 3], axis: usize, backwards: bool) -> bool {
        let side = |axis: SeparatingAxis, vertex: Vec3| {
            self.side(&axis, vertex).then_with(|| {
                let sign = first_sign(&axis, &ExactVector::UNITS);
                if backwards { sign.reverse() } else { sign }
            })
        };
        let [first, others @ ..] = ExactVector::around(face);
        let beside =
            |edge: ExactVector| side(SeparatingAxis(edge, ExactVector::UNITS[axis]), edge.from);
        let sign = beside(first);
        sign.is_ne()
            && others.into_iter().all(|edge| beside(edge) == sign)
            && side(SeparatingAxis::normal(face), face[0]) == sign
    }

    /// Whether it is on `face`, and that has area.
    pub fn is_on(&self, face: [Vec3; 3]) -> bool {
        let normal = SeparatingAxis::normal(face);
        let front = ExactVector::UNITS.into_iter().flat_map(|unit| [unit, -unit]);
        self.side(&normal, face[0]).is_eq() && { front }
            .find(|unit| normal.along(unit).is_gt())
            .is_some_and(|up| {
                ExactVector::around(face)
                    .iter()
                    .all(|&edge| self.side(&SeparatingAxis(up, edge), edge.from).is_ge())
            })
    }

    /// Which side it is on, of the plane through `vertex`.
    fn side(&self, axis: &SeparatingAxis, vertex: Vec3) -> Ordering {
        let from = |vertex| ExactOffset { point: self.point, position: self.position, vertex };
        let unperturbed = match self.stop {
            None => axis.across(&from(vertex)),
            Some(face) => {
                after_sliding(axis, &from(vertex), &self.perturbations[0], face, &from(face[0]))
            }
        };
        unperturbed.then_with(|| first_sign(axis, self.perturbations))
    }
}

fn first_sign(axis: &SeparatingAxis, perturbations: &[ExactVector]) -> Ordering {
    perturbations
        .iter()
        .map(|perturbation| axis.along(perturbation))
        .find(|sign| sign.is_ne())
        .unwrap_or(Equal)
}

/// The sign of `axis · gap`, once the point has slid along `line` by as much as closes its `height`
/// above `face`.
fn after_sliding(
    axis: &SeparatingAxis,
    gap: &ExactOffset,
    line: &ExactVector,
    face: [Vec3; 3],
    height: &ExactOffset,
) -> Ordering {
    let normal = SeparatingAxis::normal(face);
    let sign = sign!(N => {
        dot(axis.exact::<N>(), gap.exact()) * dot(normal.exact(), line.exact())
            - dot(axis.exact::<N>(), line.exact()) * dot(normal.exact(), height.exact())
    });
    if normal.along(line).is_lt() { sign.reverse() } else { sign }
}
