//! Axis-aligned boxes, and their faces.

use super::{Kind, LeafBounds, LeafNumbers, LeafRow, Primitive, Shape, store};
use crate::bvh::WIDTH;
use crate::error::{Fault, Result, check_finite};
use crate::geom::{Frame, Real, Transform};
use crate::vector::{Each, Vec3, add, max, min, sub};

/// A closed axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    pub(crate) min: Vec3,
    pub(crate) max: Vec3,
}

impl Aabb {
    /// The box between two corners. It may be flat.
    pub fn new<T: Real>(min: [T; 3], max: [T; 3]) -> Self {
        Self { min: min.each(T::into), max: max.each(T::into) }
    }

    /// The corner with the least coordinates.
    pub fn min(&self) -> [f64; 3] {
        self.min
    }

    /// The corner with the greatest coordinates.
    pub fn max(&self) -> [f64; 3] {
        self.max
    }

    /// The box around three points.
    #[inline(always)]
    pub(crate) fn around([a, b, c]: [Vec3; 3]) -> Self {
        let least = |axis: usize| min(min(a[axis], b[axis]), c[axis]);
        let greatest = |axis: usize| max(max(a[axis], b[axis]), c[axis]);
        Self { min: [least(0), least(1), least(2)], max: [greatest(0), greatest(1), greatest(2)] }
    }

    /// The box that holds nothing.
    pub(crate) const EMPTY: Self = Self { min: [f64::INFINITY; 3], max: [f64::NEG_INFINITY; 3] };

    /// The box that holds everything.
    pub(crate) const WHOLE: Self = Self { min: Self::EMPTY.max, max: Self::EMPTY.min };

    /// Whether they share a point.
    #[inline(always)]
    pub(crate) fn meets(&self, other: &Self) -> bool {
        let on =
            |axis: usize| (self.min[axis] <= other.max[axis]) & (other.min[axis] <= self.max[axis]);
        on(0) & on(1) & on(2)
    }

    /// Wider by `margins` on each side. A side that would be NaN is infinite.
    #[inline(always)]
    pub(crate) fn grown(self, margins: Vec3) -> Self {
        Self {
            min: sub(self.min, margins).each(|at| max(at, f64::NEG_INFINITY)),
            max: add(self.max, margins).each(|at| min(at, f64::INFINITY)),
        }
    }

    /// The part that finite numbers can reach.
    #[inline(always)]
    pub(crate) fn finite(self) -> Self {
        let [min, max] = [self.min, self.max].each(|it| it.each(|at| at.clamp(f64::MIN, f64::MAX)));
        Self { min, max }
    }

    /// The greatest magnitude on each axis.
    #[inline(always)]
    pub(crate) fn reach(&self) -> Vec3 {
        [0, 1, 2].each(|axis| max(-self.min[axis], self.max[axis]))
    }

    #[inline(always)]
    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            min: [0, 1, 2].each(|axis| min(self.min[axis], other.min[axis])),
            max: [0, 1, 2].each(|axis| max(self.max[axis], other.max[axis])),
        }
    }
}

impl From<Aabb> for Shape {
    fn from(aabb: Aabb) -> Self {
        Self::Box(aabb)
    }
}

/// A leaf keeps the least and the greatest corner.
impl Primitive for Aabb {
    const KIND: Kind = Kind::Box;
    const ARRAYS: &[&str] = &["mins", "maxs"];
    const WIDTH: usize = 6;
    const LEAF_WIDTH: usize = 6;
    const LEAF_HAS_EDGES: bool = false;
    const IS_SOLID: bool = true;

    #[inline(always)]
    fn from_numbers(number: impl Fn(usize) -> f64) -> Self {
        Self { min: [number(0), number(1), number(2)], max: [number(3), number(4), number(5)] }
    }

    #[inline(always)]
    fn numbers(&self) -> [Vec3; 3] {
        [self.min, self.max, [0.0; 3]]
    }

    #[inline(always)]
    fn is_valid(&self) -> bool {
        (self.min[0] <= self.max[0]) & (self.min[1] <= self.max[1]) & (self.min[2] <= self.max[2])
    }

    fn check(&self, row: usize) -> Result<()> {
        check_finite(&self.min, "mins", row)?;
        check_finite(&self.max, "maxs", row)?;
        if self.is_valid() { Ok(()) } else { Err(Fault::InvertedBox.at("mins", row)) }
    }

    #[inline(always)]
    fn core_bounds(&self) -> (Aabb, f64) {
        (*self, 0.0)
    }

    fn support(&self, up: Vec3, height: impl Fn(Vec3) -> f64) -> f64 {
        height([0, 1, 2].each(|axis| if up[axis] < 0.0 { self.min[axis] } else { self.max[axis] }))
    }

    fn transform(table: &mut [f64], transform: &Transform) -> Result<(), &'static str> {
        if !transform.keeps_axes() {
            return Err("would turn boxes off the axes");
        }
        for [low, high] in table.as_chunks_mut().0.as_chunks_mut().0 {
            let [a, b] = [*low, *high].each(|corner| transform.apply(corner));
            let ordered =
                [0, 1, 2].each(|i| if a[i] <= b[i] { (a[i], b[i]) } else { (b[i], a[i]) });
            (*low, *high) = (ordered.each(|ends| ends.0), ordered.each(|ends| ends.1));
        }
        Ok(())
    }

    #[inline(always)]
    fn pack_leaf(numbers: &LeafNumbers, frame: &Frame, rows: &mut [LeafRow]) -> LeafBounds {
        let [mut lows, mut highs] = LeafBounds::default();
        for slot in 0..WIDTH {
            store(&mut lows, slot, frame.point(numbers.point(0, slot)));
            store(&mut highs, slot, frame.point(numbers.point(3, slot)));
        }
        rows[..Self::LEAF_WIDTH].copy_from_slice([lows, highs].as_flattened());
        [lows, highs]
    }

    #[cfg(any(feature = "simd", feature = "gpu"))]
    fn anchor(&self, origin: Vec3) -> Vec3 {
        origin
    }

    #[cfg(feature = "gpu")]
    #[inline(always)]
    fn leaf_bounds(rows: &[LeafRow], axis: usize) -> [LeafRow; 2] {
        [rows[axis], rows[3 + axis]]
    }
}

/// A face of an axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BoxFace {
    /// The face at the least x.
    MinX,
    /// The face at the greatest x.
    MaxX,
    /// The face at the least y.
    MinY,
    /// The face at the greatest y.
    MaxY,
    /// The face at the least z.
    MinZ,
    /// The face at the greatest z.
    MaxZ,
}

impl BoxFace {
    pub(crate) const ALL: [Self; 6] =
        [Self::MinX, Self::MaxX, Self::MinY, Self::MaxY, Self::MinZ, Self::MaxZ];

    pub(crate) fn new(axis: usize, is_max: bool) -> Self {
        Self::ALL[2 * axis + usize::from(is_max)]
    }

    /// The face that has this [normal](Self::normal).
    pub(crate) fn with_normal([x, y, z]: Vec3) -> Self {
        Self::new(usize::from(y != 0.0) + 2 * usize::from(z != 0.0), x + y + z > 0.0)
    }

    /// The face whose normal is nearest to this direction. On a tie, that of the lowest axis.
    pub(crate) fn nearest_to(direction: Vec3) -> Self {
        let axis =
            (1..3).fold(
                0,
                |best, axis| {
                    if direction[axis].abs() > direction[best].abs() { axis } else { best }
                },
            );
        Self::new(axis, direction[axis] > 0.0)
    }

    /// The axis that the face is perpendicular to: 0, 1 or 2.
    pub fn axis(self) -> usize {
        self as usize / 2
    }

    /// Its outward unit normal.
    pub fn normal(self) -> [f64; 3] {
        let mut normal = [0.0; 3];
        normal[self.axis()] = if self.is_max() { 1.0 } else { -1.0 };
        normal
    }

    pub(crate) fn is_max(self) -> bool {
        self as usize % 2 == 1
    }

    /// The face's coordinate on its axis.
    pub(crate) fn plane(self, aabb: &Aabb) -> f64 {
        if self.is_max() { aabb.max[self.axis()] } else { aabb.min[self.axis()] }
    }
}
