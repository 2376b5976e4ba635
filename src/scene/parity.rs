//! The inside of a closed mesh by the even-odd rule, at perturbed points.

use crate::predicate::mesh::{PerturbedPoint, SeparatingAxis};
use crate::primitive::Aabb;
use crate::vector::Vec3;

pub(crate) trait Faces {
    /// Visits the faces whose bounds meet `region`, with their indices.
    fn faces_in(&self, region: Aabb, visit: &mut dyn FnMut(u32, [Vec3; 3]));

    /// Whether the inside is on just one side of a face, near its first corner.
    fn is_boundary(&self, face: [Vec3; 3]) -> bool {
        let SeparatingAxis(first, second) = SeparatingAxis::normal(face);
        let point = PerturbedPoint {
            point: face[0],
            position: [0.0; 3],
            perturbations: &[first, second],
            stop: None,
        };
        !SeparatingAxis(first, second).is_zero()
            && self.is_odd(&point, false) != self.is_odd(&point, true)
    }

    /// Whether a ray from the point crosses an odd number of faces: see [`PerturbedPoint::crosses`].
    fn is_odd(&self, point: &PerturbedPoint, backwards: bool) -> bool {
        let (mut ray, axis, mut is_odd) = (point.bounds(), point.ray_axis(), false);
        ray.max[axis] = f64::INFINITY;
        self.faces_in(ray, &mut |_, face| is_odd ^= point.crosses(face, axis, backwards));
        is_odd
    }

    /// The first face that holds the point, of those that `accept` does.
    fn face_at(&self, point: &PerturbedPoint, accept: impl Fn([Vec3; 3]) -> bool) -> Option<u32> {
        let mut first = None;
        self.faces_in(point.bounds(), &mut |index, face| {
            if first.is_none_or(|first| index < first) && point.is_on(face) && accept(face) {
                first = Some(index);
            }
        });
        first
    }

    /// Whether the point is in the interior. Its perturbations must be independent.
    fn holds(&self, point: &PerturbedPoint) -> bool {
        self.is_odd(point, false)
            && match point.perturbations.len() {
                0 | 1 => self.face_at(point, |_| true).is_none(),
                2 => self.is_odd(point, true),
                _ => true,
            }
    }
}
