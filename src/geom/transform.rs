//! Affine maps that place an object in a scene.

use super::Real;
use crate::exact::{Number, sign};
use crate::vector::{Each, Vec3, add, cross, dot, max_abs, norm_squared, normalize, scale};

/// How far a map may be from a similarity, or from keeping the axes, and still count as one. It lets
/// through rotations that were computed in `f32`.
const SHAPE_TOLERANCE: f64 = 1e-6;

/// An affine map `p ↦ M·p + t`.
///
/// It is evaluated in `f64`, exactly as [`apply`](Self::apply) does it, and the rounded result is
/// the input of every query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    pub(crate) matrix: [Vec3; 3],
    pub(crate) translation: Vec3,
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Transform {
    /// The map that changes nothing.
    pub const IDENTITY: Self =
        Self { matrix: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], translation: [0.0; 3] };

    /// The map with these rows of `M`, and this translation.
    pub fn new<T: Real>(rows: [[T; 3]; 3], translation: [T; 3]) -> Self {
        Self { matrix: rows.each(|row| row.each(T::into)), translation: translation.each(T::into) }
    }

    /// A move by `offset`.
    pub fn translation<T: Real>(offset: [T; 3]) -> Self {
        Self { translation: offset.each(T::into), ..Self::IDENTITY }
    }

    /// A stretch along each axis, about the origin. A negative factor mirrors.
    pub fn scale<T: Real>(factors: [T; 3]) -> Self {
        let matrix = [0, 1, 2].each(|row| scale(Self::IDENTITY.matrix[row], factors[row].into()));
        Self { matrix, ..Self::IDENTITY }
    }

    /// A turn about `axis` through the origin, counter-clockwise as seen from the axis's tip. A zero
    /// axis gives a transform that scenes refuse.
    pub fn rotation<T: Real>(axis: [T; 3], radians: T) -> Self {
        let axis = normalize(axis.each(T::into)).unwrap_or([f64::NAN; 3]);
        let (sin, cos) = radians.into().sin_cos();
        let matrix = Self::IDENTITY.matrix.each(|unit| {
            let along = scale(axis, dot(axis, unit) * (1.0 - cos));
            add(add(scale(unit, cos), scale(cross(unit, axis), sin)), along)
        });
        Self { matrix, ..Self::IDENTITY }
    }

    /// The turn of a quaternion `[x, y, z, w]`, which need not have unit length. A zero one gives a
    /// transform that scenes refuse.
    pub fn quaternion<T: Real>(quaternion: [T; 4]) -> Self {
        let parts = quaternion.map(T::into);
        let largest = parts.iter().fold(0.0, |most: f64, part| most.max(part.abs()));
        let [x, y, z, w] = parts.map(|part| part / largest);
        let factor = 2.0 / (norm_squared([x, y, z]) + w * w);
        let matrix = Self::IDENTITY.matrix.each(|unit| {
            let turned = cross(unit, [x, y, z]);
            add(unit, scale(add(scale(turned, w), cross(turned, [x, y, z])), factor))
        });
        Self { matrix, ..Self::IDENTITY }
    }

    /// This map, followed by `next`.
    #[must_use]
    pub fn then(self, next: Self) -> Self {
        let columns = self.columns();
        let matrix = next.matrix.each(|row| columns.each(|column| dot(row, column)));
        Self { matrix, translation: next.apply(self.translation) }
    }

    /// The image of `point`: each coordinate is `((m0·x + m1·y) + m2·z) + t`, rounded at each step.
    #[inline]
    pub fn apply(&self, point: [f64; 3]) -> [f64; 3] {
        add(self.matrix.each(|row| dot(row, point)), self.translation)
    }

    /// The rows of `M`, each with its part of the translation last.
    pub fn rows(&self) -> [[f64; 4]; 3] {
        [0, 1, 2].each(|at| {
            [self.matrix[at][0], self.matrix[at][1], self.matrix[at][2], self.translation[at]]
        })
    }

    pub(crate) fn columns(&self) -> [Vec3; 3] {
        [0, 1, 2].each(|column| self.matrix.each(|row| row[column]))
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.matrix.iter().chain([&self.translation]).flatten().all(|value| value.is_finite())
    }

    /// The exact sign of a finite map's determinant: negative if it mirrors.
    pub(crate) fn orientation(&self) -> std::cmp::Ordering {
        let [x, y, z] = self.matrix;
        sign!(N => dot(x.each(N::of), cross(y.each(N::of), z.each(N::of))))
    }

    /// The factor on every length, if the map keeps shapes.
    pub(crate) fn similarity_factor(&self) -> Option<f64> {
        let largest = max_abs(self.matrix.each(max_abs));
        if largest == 0.0 {
            return Some(0.0);
        }
        let columns = self.columns().each(|column| column.each(|value| value / largest));
        let square = norm_squared(columns[0]);
        let similar = (0..3).all(|i| {
            let stretch = (norm_squared(columns[i]) - square).abs();
            let shear = dot(columns[i], columns[(i + 1) % 3]).abs();
            stretch.max(shear) <= 2.0 * SHAPE_TOLERANCE * square
        });
        similar.then(|| square.sqrt() * largest)
    }

    /// Whether each axis goes to an axis of its own, so that boxes stay axis-aligned.
    pub(crate) fn keeps_axes(&self) -> bool {
        self.matrix.iter().chain(&self.columns()).all(|&line| {
            let floor = SHAPE_TOLERANCE * max_abs(line);
            line.iter().filter(|value| value.abs() > floor).count() <= 1
        })
    }
}
