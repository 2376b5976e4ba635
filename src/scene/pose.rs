//! The pose of an instance, and the way back from the world to its geometry.
//!
//! Derivation: docs/numerics.md, "Instances".

#[cfg(all(test, any(feature = "simd", feature = "gpu")))]
mod tests;

use super::baked::Baked;
use crate::error::Fault;
use crate::error_bounds::{PLACEMENT_ERROR, POSED_BOX_PAD};
use crate::geom::Transform;
use crate::primitive::{Aabb, Kind, Primitive, Shape, Triangle, with_kind};
use crate::vector::{Each, Vec3, add, cross, dot, max, max_abs, min, scale, sub, sum_abs};

/// A matrix has a usable inverse only if both their norms are under this (2^200),
const LARGEST_NORM: f64 = f64::from_bits((1023 + 200) << 52);
/// the norms' product is under this (2^30),
const WORST_CONDITION: f64 = (1 << 30) as f64;
/// and their product is within this (2^-20) of the identity.
const WORST_RESIDUAL: f64 = 1.0 / (1 << 20) as f64;

/// No coordinate that is bounded by this can overflow as it is worked out.
const SAFE_SIZE: f64 = f64::MAX / 4.0;

type Matrix = [Vec3; 3];

#[derive(Clone, Debug)]
#[cfg_attr(not(any(feature = "simd", feature = "gpu")), allow(dead_code))]
pub(crate) struct Pose {
    pub transform: Transform,
    /// About the inverse of the transform's matrix.
    pub inverse: Matrix,
    /// The [norm] of that, or infinity if it is not usable.
    inverse_norm: f64,
    /// The part of the drift for each unit of the geometry's coordinates.
    distortion: f64,
    /// Whether each triangle's last two corners are swapped.
    pub mirrored: bool,
}

impl Pose {
    /// That of an instance of `baked`, if the transform can place that.
    #[inline(always)]
    pub(super) fn new(transform: &Transform, baked: &Baked) -> Result<Self, Fault> {
        let (&Transform { matrix, translation }, kind) = (transform, baked.geometry.kind);
        // Every NaN and infinity reaches this sum.
        let size = sum_abs(matrix.each(sum_abs)) * baked.reach + sum_abs(translation);
        if !(size < SAFE_SIZE && kind == Kind::Triangle) {
            check(transform, baked)?;
        }
        let [x, y, z] = transform.columns();
        let cofactors = [cross(y, z), cross(z, x), cross(x, y)];
        let determinant = dot(x, cofactors[0]);
        let inverse = cofactors.each(|row| scale(row, 1.0 / determinant));
        let (forward, back) = (norm(&matrix), norm(&inverse));
        let residual = from_identity(&inverse, &[x, y, z]);
        let is_usable = max(forward, back) < LARGEST_NORM
            && forward * back < WORST_CONDITION
            && residual < WORST_RESIDUAL
            && sum_abs(inverse.each(sum_abs)).is_finite();
        let shape_error = match kind {
            Kind::Triangle => 0.0,
            Kind::Sphere | Kind::Capsule => {
                let factor = transform.similarity_factor().unwrap_or(0.0);
                let columns = Transform { matrix: inverse, translation }.columns();
                let scaled = columns.each(|column| scale(column, factor));
                from_identity(&scaled, &scaled)
            }
            Kind::Box => 2.0 * back * max_abs(matrix.each(off_axis)),
        };
        // The sum of the determinant's terms' magnitudes is at most the cube of the norm.
        let is_plain =
            is_usable && determinant.abs() > PLACEMENT_ERROR * forward * forward * forward;
        Ok(Self {
            transform: *transform,
            inverse,
            inverse_norm: if is_usable { back } else { f64::INFINITY },
            distortion: residual + shape_error + 4.0 * PLACEMENT_ERROR * forward * back,
            mirrored: if is_plain { determinant < 0.0 } else { transform.orientation().is_lt() },
        })
    }

    /// A primitive as it is written out.
    #[inline(always)]
    pub fn place(&self, shape: Shape) -> Shape {
        let Some(triangle) = shape.as_triangle() else { return self.place_solid(shape) };
        let [a, b, c] = triangle.corners.each(|corner| self.transform.apply(corner));
        Triangle { corners: if self.mirrored { [a, c, b] } else { [a, b, c] } }.into()
    }

    #[inline(never)]
    fn place_solid(&self, shape: Shape) -> Shape {
        let (kind, mut numbers) = (shape.kind(), shape.numbers());
        with_kind!(kind, P => P::transform(&mut numbers[..P::WIDTH], &self.transform))
            .expect("the pose has been checked");
        kind.assemble(|at| numbers[at])
    }

    /// A box that holds all that is written out from within `bounds`. It may be infinite.
    #[inline(always)]
    pub fn bounds(&self, bounds: &Aabb) -> Aabb {
        let (low, high) = (scale(bounds.min, 0.5), scale(bounds.max, 0.5));
        let (center, half) = (self.transform.apply(add(low, high)), sub(high, low));
        let half =
            scale(self.stretched(half.each(|it| it + f64::MIN_POSITIVE)), 1.0 + POSED_BOX_PAD);
        Aabb { min: center, max: center }.grown(add(half, self.rounding(bounds)))
    }

    /// Bounds, on each axis, what rounding does to the image of a point in `bounds`.
    #[inline(always)]
    pub fn rounding(&self, bounds: &Aabb) -> Vec3 {
        // Bounds that have been cut off at the end of `f64` overflow here, and so give an infinite box.
        let reach = scale(self.stretched(scale(bounds.reach(), 2.0)), 0.5);
        let lengths = add(reach, self.transform.translation.each(f64::abs));
        lengths.each(|length| length * PLACEMENT_ERROR + f64::MIN_POSITIVE)
    }

    /// Bounds the length of the image of a vector of length 1.
    pub fn most_stretch(&self) -> f64 {
        1.74 * norm(&self.transform.matrix)
    }

    /// The half extents of the image of a box that has these.
    #[inline(always)]
    fn stretched(&self, half: Vec3) -> Vec3 {
        self.transform.matrix.each(|row| dot(row.each(f64::abs), half))
    }

    /// A vector of the world, in the geometry's coordinates.
    #[cfg(any(feature = "simd", feature = "gpu"))]
    #[inline(always)]
    pub fn vector_back(&self, vector: Vec3) -> Vec3 {
        self.inverse.each(|row| dot(row, vector))
    }

    /// A point of the world, likewise, and the *drift*. Seen from there, along any [vector](Self::vector_back),
    /// each written-out primitive is within the drift of its geometry's on each axis. `reach` bounds the
    /// geometry's coordinates. Without a usable inverse the drift is infinite or NaN.
    #[cfg(any(feature = "simd", feature = "gpu"))]
    #[inline(always)]
    pub fn point_back(&self, point: Vec3, reach: f64) -> (Vec3, f64) {
        let offset = sub(point, self.transform.translation);
        let lengths = sum_abs(offset) + max_abs(self.transform.translation);
        let rounding = self.inverse_norm * (lengths * PLACEMENT_ERROR + f64::MIN_POSITIVE);
        (self.vector_back(offset), rounding + self.distortion * reach + f64::MIN_POSITIVE)
    }

    /// Bounds the length of a [vector](Self::vector_back) that has length 1 in the world.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn stretch_back(&self) -> f64 {
        1.74 * self.inverse_norm
    }

    /// The [norm] of its matrix, and that of its inverse or infinity.
    #[cfg(feature = "gpu")]
    pub fn norms(&self) -> [f64; 2] {
        [norm(&self.transform.matrix), self.inverse_norm]
    }

    /// Bounds the length in the world of a vector that has length 1 in the geometry's coordinates.
    #[cfg(feature = "gpu")]
    pub fn stretches(&self) -> [f64; 2] {
        let greatest = |matrix: Matrix| {
            let columns = Transform { matrix, translation: [0.0; 3] }.columns();
            let gram = |lines: Matrix| norm(&lines.each(|a| lines.each(|b| dot(a, b))));
            min(gram(matrix), gram(columns)).sqrt() * (1.0 + 8.0 * WORST_RESIDUAL)
        };
        [1.0 / greatest(self.inverse), greatest(self.transform.matrix)]
    }
}

/// An error unless the transform can place `baked`.
#[inline(never)]
fn check(transform: &Transform, baked: &Baked) -> Result<(), Fault> {
    let mut numbers = transform.matrix.iter().chain([&transform.translation]).flatten();
    if let Some(&bad) = numbers.find(|it| !it.is_finite()) {
        return Err(Fault::NotFinite(bad));
    }
    with_kind!(baked.geometry.kind, P => P::transform(&mut [], transform))
        .map_err(Fault::BadPose)?;
    check_range(transform, baked)
}

/// An error unless every written-out number is finite.
pub(super) fn check_range(transform: &Transform, baked: &Baked) -> Result<(), Fault> {
    let size = norm(&transform.matrix) * baked.reach + max_abs(transform.translation);
    if size < SAFE_SIZE || baked.stays_finite(transform) {
        Ok(())
    } else {
        Err(Fault::BadPose("takes a coordinate beyond the range of f64"))
    }
}

/// The greatest sum of a row's magnitudes.
#[inline(always)]
fn norm(matrix: &Matrix) -> f64 {
    max_abs(matrix.each(sum_abs))
}

/// The [norm] of the product of these rows and columns, less the identity.
#[inline(always)]
fn from_identity(rows: &Matrix, columns: &Matrix) -> f64 {
    let row = |at: usize| sub(columns.each(|it| dot(rows[at], it)), Transform::IDENTITY.matrix[at]);
    norm(&[0, 1, 2].each(row))
}

/// The sum of a row's two lesser magnitudes.
fn off_axis(row: Vec3) -> f64 {
    let [x, y, z] = row.each(f64::abs);
    min(min(x + y, y + z), z + x)
}
