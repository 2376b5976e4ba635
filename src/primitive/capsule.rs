//! Capsules.

use super::{Aabb, Kind, LeafBounds, LeafNumbers, LeafRow, Primitive, Shape, Sphere, store};
use crate::error::{Fault, Result, check_finite};
use crate::error_bounds::HOST_ROUNDOFF;
use crate::geom::{Frame, Real, Transform};
use crate::vector::{Each, Vec3, max, max_abs, min};

/// All points within a radius of a closed segment, its *axis*.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capsule {
    pub(crate) ends: [Vec3; 2],
    pub(crate) radius: f64,
}

impl Capsule {
    /// The capsule around the segment from `a` to `b`. Its length and its radius may be 0.
    pub fn new<T: Real>(a: [T; 3], b: [T; 3], radius: T) -> Self {
        Self { ends: [a.each(T::into), b.each(T::into)], radius: radius.into() }
    }

    /// The ends of its axis.
    pub fn ends(&self) -> [[f64; 3]; 2] {
        self.ends
    }

    /// Its radius.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// The ball at one end.
    #[inline(always)]
    pub(crate) fn ball(&self, end: usize) -> Sphere {
        Sphere { center: self.ends[end], radius: self.radius }
    }
}

impl From<Capsule> for Shape {
    fn from(capsule: Capsule) -> Self {
        Self::Capsule(capsule)
    }
}

/// A leaf keeps end `a`, `b − a` and the radius. Its last row is not used.
impl Primitive for Capsule {
    const KIND: Kind = Kind::Capsule;
    const ARRAYS: &[&str] = &["a", "b", "radii"];
    const WIDTH: usize = 7;
    const LEAF_WIDTH: usize = 8;
    const LEAF_HAS_EDGES: bool = true;
    const IS_SOLID: bool = true;

    #[inline(always)]
    fn from_numbers(number: impl Fn(usize) -> f64) -> Self {
        let point = |at| [number(at), number(at + 1), number(at + 2)];
        Self { ends: [point(0), point(3)], radius: number(6) }
    }

    #[inline(always)]
    fn numbers(&self) -> [Vec3; 3] {
        [self.ends[0], self.ends[1], [self.radius, 0.0, 0.0]]
    }

    #[inline(always)]
    fn is_valid(&self) -> bool {
        self.radius >= 0.0
    }

    fn check(&self, row: usize) -> Result<()> {
        check_finite(&self.ends[0], "a", row)?;
        check_finite(&self.ends[1], "b", row)?;
        check_finite(&[self.radius], "radii", row)?;
        if self.is_valid() { Ok(()) } else { Err(Fault::Negative(self.radius).at("radii", row)) }
    }

    #[inline(always)]
    fn core_bounds(&self) -> (Aabb, f64) {
        let [a, b] = self.ends;
        (Aabb::around([a, b, b]), self.radius)
    }

    fn support(&self, _: Vec3, height: impl Fn(Vec3) -> f64) -> f64 {
        height(self.ends[0]).max(height(self.ends[1])) + self.radius
    }

    fn transform(table: &mut [f64], transform: &Transform) -> Result<(), &'static str> {
        let factor = transform.similarity_factor().ok_or("would stretch or shear capsules")?;
        for [ends @ .., radius] in table.as_chunks_mut::<7>().0 {
            ends.as_chunks_mut().0.iter_mut().for_each(|end| *end = transform.apply(*end));
            *radius *= factor;
        }
        Ok(())
    }

    #[inline(always)]
    fn pack_leaf(numbers: &LeafNumbers, frame: &Frame, rows: &mut [LeafRow]) -> LeafBounds {
        let (rows, [mut lows, mut highs]) = (&mut rows[..Self::LEAF_WIDTH], LeafBounds::default());
        for (slot, radius) in numbers.0[6].into_iter().enumerate() {
            let (a, b, radius) =
                (numbers.point(0, slot), numbers.point(3, slot), radius * frame.scale);
            store(&mut rows[3..], slot, frame.vector(a, b));
            let (a, b) = (frame.point(a), frame.point(b));
            store(rows, slot, a);
            (rows[6][slot], rows[7][slot]) = (radius as f32, 0.0);
            // An end and the radius can cancel, so their sum's error is not relative to itself.
            let padded = radius + (max(max_abs(a), max_abs(b)) + radius) * f64::from(HOST_ROUNDOFF);
            store(&mut lows, slot, [0, 1, 2].each(|axis| min(a[axis], b[axis]) - padded));
            store(&mut highs, slot, [0, 1, 2].each(|axis| max(a[axis], b[axis]) + padded));
        }
        [lows, highs]
    }

    #[cfg(any(feature = "simd", feature = "gpu"))]
    fn anchor(&self, _: Vec3) -> Vec3 {
        self.ends[0]
    }

    #[cfg(feature = "gpu")]
    #[inline(always)]
    fn leaf_bounds(rows: &[LeafRow], axis: usize) -> [LeafRow; 2] {
        let (at, along, radii) = (&rows[axis], &rows[3 + axis], &rows[6]);
        [
            std::array::from_fn(|slot| at[slot] + (min(along[slot], 0.0) - radii[slot])),
            std::array::from_fn(|slot| at[slot] + (max(along[slot], 0.0) + radii[slot])),
        ]
    }
}
