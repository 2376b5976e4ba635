//! Where a face and a polytope meet. This is a value, not a decision.

use super::{ExactVector, Pair, SeparatingAxis};
use crate::exact::Scaled;
use crate::predicate::clip::Polygon;
use crate::vector::{Each, Vec3, add, cross, dot, max_abs, normalize, scale, sub};

/// The first tolerance tried (2^-50), relative to the numbers' size.
const TIGHTEST: f64 = 1.0 / (1_u64 << 50) as f64;

impl Pair<'_> {
    /// The middle of what the two share at `t`: the face is clipped by the polytope, grown by as little as
    /// leaves something.
    pub fn point(&self, t: f64) -> Vec3 {
        let (corners, path) = (self.polytope.corners(), self.polytope.path);
        let from = |origin: Vec3, point: Vec3| sub(point.each(Scaled::of), origin.each(Scaled::of));
        let position =
            add(from(corners[0], path.from), scale(from(path.from, path.to), Scaled::of(t)));
        let numbers = corners.iter().chain(&self.face).chain([&path.from]);
        let size = Scaled::of(numbers.fold(f64::MIN_POSITIVE, |most, &it| most.max(max_abs(it))));
        let shrunk = |vector: [Scaled; 3]| vector.each(|part| (part / size).to_f64());
        let face = self.face.each(|vertex| shrunk(add(position, vertex.each(Scaled::of))));

        let mut walls = Vec::with_capacity(12);
        let mut build = |normal: Vec3| {
            let heights =
                corners.iter().map(|&corner| dot(normal, shrunk(from(corners[0], corner))));
            walls.push((normal, heights.fold(0.0, f64::max)));
        };
        let plane = self.polytope.plane().as_ref().and_then(SeparatingAxis::unit);
        let line = self.polytope.basis().first().filter(|_| self.polytope.dimension == 1);
        let beside = line
            .into_iter()
            .flat_map(|&line| ExactVector::UNITS.each(|unit| SeparatingAxis(line, unit).unit()));
        for normal in
            plane.into_iter().chain(beside.flatten()).chain(ExactVector::UNITS.each(|unit| unit.to))
        {
            build(normal);
            build(scale(normal, -1.0));
        }
        if let (Some(normal), &[a, b, c]) = (plane, corners) {
            let outward =
                |edge: ExactVector| normalize(cross(shrunk(from(edge.from, edge.to)), normal));
            ExactVector::around([a, b, c]).into_iter().filter_map(outward).for_each(build);
        }

        let mut tolerances = (0..14).map(|step| TIGHTEST * 16_f64.powi(step));
        let middle = tolerances.find_map(|it| middle(face, &walls, it)).unwrap_or_default();
        [0, 1, 2].each(|axis| {
            let at = (Scaled::of(corners[0][axis]) + Scaled::of(middle[axis]) * size).to_f64();
            let each = || corners.iter().map(|corner| corner[axis]);
            at.clamp(each().fold(f64::MAX, f64::min), each().fold(f64::MIN, f64::max))
        })
    }
}

/// The mean corner of the part of `face` that is within `tolerance` of being behind all `walls`.
fn middle(face: [Vec3; 3], walls: &[(Vec3, f64)], tolerance: f64) -> Option<Vec3> {
    let mut polygon = Polygon::triangle(face);
    for &(normal, height) in walls {
        polygon.clip(|point| dot(normal, point) - height - tolerance);
    }
    polygon.sum().map(|(sum, count)| sum.each(|part| part / count))
}
