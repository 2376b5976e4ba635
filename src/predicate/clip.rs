//! Sutherland–Hodgman clipping in rounded arithmetic, for points of contact.

use crate::vector::{Vec3, add, scale, sub};

/// Each cut adds a corner. Rounding could add more, and those can be left out.
const ROOM: usize = 16;

/// A convex polygon.
pub(super) struct Polygon {
    /// Each cut reads one list, and writes the other.
    corners: [[Vec3; ROOM]; 2],
    current: usize,
    len: usize,
}

impl Polygon {
    #[inline(always)]
    pub fn triangle(first: [Vec3; 3]) -> Self {
        let mut polygon = Self { corners: [[[0.0; 3]; ROOM]; 2], current: 0, len: 3 };
        polygon.corners[0][..3].copy_from_slice(&first);
        polygon
    }

    /// Keeps the part where the linear function `excess` is not positive.
    #[inline(always)]
    pub fn clip(&mut self, excess: impl Fn(Vec3) -> f64) {
        let [first, second] = &mut self.corners;
        let (old, new) = if self.current == 0 {
            (&first[..self.len], second)
        } else {
            (&second[..self.len], first)
        };
        let Some(&(mut last)) = old.last() else { return };
        let (mut before, mut len) = (excess(last), 0);
        // Both points are always written, since which are kept is hard to predict.
        for &next in old {
            let after = excess(next);
            new[len % ROOM] = add(last, scale(sub(next, last), before / (before - after)));
            len = (len + usize::from((before > 0.0) != (after > 0.0))).min(ROOM - 1);
            new[len % ROOM] = next;
            len = (len + usize::from(after <= 0.0)).min(ROOM - 1);
            (last, before) = (next, after);
        }
        (self.current, self.len) = (1 - self.current, len);
    }

    /// The sum of its corners and their number, unless nothing is left.
    pub fn sum(&self) -> Option<(Vec3, f64)> {
        self.corners[self.current % 2][..self.len]
            .iter()
            .copied()
            .reduce(add)
            .map(|sum| (sum, self.len as f64))
    }
}
