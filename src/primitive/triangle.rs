//! Triangles.

use super::{Aabb, Kind, LeafBounds, LeafNumbers, LeafRow, Primitive, Shape, store};
use crate::bvh::WIDTH;
use crate::error::{Result, check_finite};
use crate::error_bounds::SMALL;
use crate::geom::{Frame, Real, Transform};
use crate::vector::{Each, Vec3, max, min, norm_squared};

/// A closed triangle: its edges and corners belong to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Triangle {
    pub(crate) corners: [Vec3; 3],
}

impl Triangle {
    /// The triangle whose front is the side from which `a`, `b`, `c` run counter-clockwise.
    #[inline(always)]
    pub fn new<T: Real>(a: [T; 3], b: [T; 3], c: [T; 3]) -> Self {
        let widen = |[x, y, z]: [T; 3]| [x.into(), y.into(), z.into()];
        Self { corners: [widen(a), widen(b), widen(c)] }
    }

    /// Its three corners.
    pub fn corners(&self) -> [[f64; 3]; 3] {
        self.corners
    }
}

impl From<Triangle> for Shape {
    fn from(triangle: Triangle) -> Self {
        Self::Triangle(triangle)
    }
}

/// A leaf keeps corner `a`, `b − a`, `c − a`, and the longest edge's length plus [`SMALL`].
impl Primitive for Triangle {
    const KIND: Kind = Kind::Triangle;
    const ARRAYS: &[&str] = &["a", "b", "c"];
    const WIDTH: usize = 9;
    const LEAF_WIDTH: usize = 10;
    const LEAF_HAS_EDGES: bool = true;
    const IS_SOLID: bool = false;

    #[inline(always)]
    fn from_numbers(number: impl Fn(usize) -> f64) -> Self {
        let point = |at| [number(at), number(at + 1), number(at + 2)];
        Self { corners: [point(0), point(3), point(6)] }
    }

    #[inline(always)]
    fn numbers(&self) -> [Vec3; 3] {
        self.corners
    }

    #[inline(always)]
    fn is_valid(&self) -> bool {
        true
    }

    fn check(&self, row: usize) -> Result<()> {
        check_finite(self.corners.as_flattened(), "triangles", row)
    }

    #[inline(always)]
    fn core_bounds(&self) -> (Aabb, f64) {
        (Aabb::around(self.corners), 0.0)
    }

    fn support(&self, _: Vec3, height: impl Fn(Vec3) -> f64) -> f64 {
        self.corners.each(height).into_iter().fold(f64::MIN, f64::max)
    }

    /// The table may also be a mesh's vertices.
    fn transform(table: &mut [f64], transform: &Transform) -> Result<(), &'static str> {
        table.as_chunks_mut().0.iter_mut().for_each(|point| *point = transform.apply(*point));
        Ok(())
    }

    #[inline(always)]
    fn pack_leaf(numbers: &LeafNumbers, frame: &Frame, rows: &mut [LeafRow]) -> LeafBounds {
        let (rows, [mut lows, mut highs]) = (&mut rows[..Self::LEAF_WIDTH], LeafBounds::default());
        for slot in 0..WIDTH {
            let (a, b, c) =
                (numbers.point(0, slot), numbers.point(3, slot), numbers.point(6, slot));
            let (ab, ac, bc) = (frame.vector(a, b), frame.vector(a, c), frame.vector(b, c));
            let (a, b, c) = (frame.point(a), frame.point(b), frame.point(c));
            store(rows, slot, a);
            store(&mut rows[3..], slot, ab);
            store(&mut rows[6..], slot, ac);
            let longest = max(max(norm_squared(ab), norm_squared(ac)), norm_squared(bc));
            rows[9][slot] = (longest as f32).sqrt() + SMALL;
            for axis in 0..3 {
                lows[axis][slot] = min(min(a[axis], b[axis]), c[axis]) as f32;
                highs[axis][slot] = max(max(a[axis], b[axis]), c[axis]) as f32;
            }
        }
        [lows, highs]
    }

    #[cfg(any(feature = "simd", feature = "gpu"))]
    fn anchor(&self, _: Vec3) -> Vec3 {
        self.corners[0]
    }

    #[cfg(any(feature = "simd", feature = "gpu"))]
    #[inline(always)]
    fn complete_leaf<const N: usize>(rows: &mut [[f32; N]; super::MAX_LEAF_WIDTH]) {
        let [_, _, _, ab_x, ab_y, ab_z, ac_x, ac_y, ac_z, sizes, ..] = rows;
        for (slot, size) in sizes.iter_mut().enumerate() {
            let (ab, ac) =
                ([ab_x[slot], ab_y[slot], ab_z[slot]], [ac_x[slot], ac_y[slot], ac_z[slot]]);
            let bc = crate::vector::sub(ac, ab);
            *size = max(max(norm_squared(ab), norm_squared(ac)), norm_squared(bc)).sqrt() + SMALL;
        }
    }

    #[cfg(feature = "gpu")]
    #[inline(always)]
    fn leaf_bounds(rows: &[LeafRow], axis: usize) -> [LeafRow; 2] {
        let (at, ab, ac) = (&rows[axis], &rows[3 + axis], &rows[6 + axis]);
        [
            std::array::from_fn(|slot| at[slot] + min(min(ab[slot], ac[slot]), 0.0)),
            std::array::from_fn(|slot| at[slot] + max(max(ab[slot], ac[slot]), 0.0)),
        ]
    }
}
