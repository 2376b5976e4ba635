//! Spheres.

use super::{Aabb, Kind, LeafBounds, LeafNumbers, LeafRow, Primitive, Shape, store};
use crate::error::{Fault, Result, check_finite};
use crate::error_bounds::HOST_ROUNDOFF;
use crate::geom::{Frame, Real, Transform};
use crate::vector::{Each, Vec3, max_abs};

/// A closed ball.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    pub(crate) center: Vec3,
    pub(crate) radius: f64,
}

impl Sphere {
    /// The ball about `center`. Its radius may be 0.
    pub fn new<T: Real>(center: [T; 3], radius: T) -> Self {
        Self { center: center.each(T::into), radius: radius.into() }
    }

    /// Its centre.
    pub fn center(&self) -> [f64; 3] {
        self.center
    }

    /// Its radius.
    pub fn radius(&self) -> f64 {
        self.radius
    }
}

impl From<Sphere> for Shape {
    fn from(sphere: Sphere) -> Self {
        Self::Sphere(sphere)
    }
}

/// A leaf keeps the centre and the radius.
impl Primitive for Sphere {
    const KIND: Kind = Kind::Sphere;
    const ARRAYS: &[&str] = &["centers", "radii"];
    const WIDTH: usize = 4;
    const LEAF_WIDTH: usize = 4;
    const LEAF_HAS_EDGES: bool = false;
    const IS_SOLID: bool = true;

    #[inline(always)]
    fn from_numbers(number: impl Fn(usize) -> f64) -> Self {
        Self { center: [number(0), number(1), number(2)], radius: number(3) }
    }

    #[inline(always)]
    fn numbers(&self) -> [Vec3; 3] {
        [self.center, [self.radius, 0.0, 0.0], [0.0; 3]]
    }

    #[inline(always)]
    fn is_valid(&self) -> bool {
        self.radius >= 0.0
    }

    fn check(&self, row: usize) -> Result<()> {
        check_finite(&self.center, "centers", row)?;
        check_finite(&[self.radius], "radii", row)?;
        if self.is_valid() { Ok(()) } else { Err(Fault::Negative(self.radius).at("radii", row)) }
    }

    #[inline(always)]
    fn core_bounds(&self) -> (Aabb, f64) {
        (Aabb { min: self.center, max: self.center }, self.radius)
    }

    fn support(&self, _: Vec3, height: impl Fn(Vec3) -> f64) -> f64 {
        height(self.center) + self.radius
    }

    fn transform(table: &mut [f64], transform: &Transform) -> Result<(), &'static str> {
        let factor = transform.similarity_factor().ok_or("would stretch or shear spheres")?;
        for [x, y, z, radius] in table.as_chunks_mut().0 {
            [*x, *y, *z] = transform.apply([*x, *y, *z]);
            *radius *= factor;
        }
        Ok(())
    }

    #[inline(always)]
    fn pack_leaf(numbers: &LeafNumbers, frame: &Frame, rows: &mut [LeafRow]) -> LeafBounds {
        let [mut lows, mut highs] = LeafBounds::default();
        for (slot, radius) in numbers.0[3].into_iter().enumerate() {
            let (center, radius) = (frame.point(numbers.point(0, slot)), radius * frame.scale);
            store(rows, slot, center);
            rows[3][slot] = radius as f32;
            // `center ± radius` can cancel, so its error is not relative to itself.
            let padded = radius + (max_abs(center) + radius) * f64::from(HOST_ROUNDOFF);
            store(&mut lows, slot, center.each(|at| at - padded));
            store(&mut highs, slot, center.each(|at| at + padded));
        }
        [lows, highs]
    }

    #[cfg(any(feature = "simd", feature = "gpu"))]
    fn anchor(&self, _: Vec3) -> Vec3 {
        self.center
    }

    #[cfg(feature = "gpu")]
    #[inline(always)]
    fn leaf_bounds(rows: &[LeafRow], axis: usize) -> [LeafRow; 2] {
        [-1.0, 1.0].map(|side| std::array::from_fn(|slot| rows[axis][slot] + side * rows[3][slot]))
    }
}
