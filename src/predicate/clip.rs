//! Sutherland–Hodgman clipping in rounded arithmetic, for points of contact.

use crate::vector::{Vec3, add, scale, sub};

/// Each cut adds a corner. Rounding could add more, and those can be left out.
const ROOM: usize = 16;

/// A convex polygon.
pub(super) struct Polygon {
    corners: [Vec3; ROOM],
    len: usize,
}

impl Polygon {
    pub fn triangle(first: [Vec3; 3]) -> Self {
        let mut corners = [[0.0; 3]; ROOM];
        corners[..3].copy_from_slice(&first);
        Self { corners, len: 3 }
    }

    /// Keeps the part where the linear function `excess` is not positive.
    pub fn clip(&mut self, excess: impl Fn(Vec3) -> f64) {
        let (old, len) = (self.corners, std::mem::take(&mut self.len));
        let Some(mut last) = old[..len].last().copied() else { return };
        for &next in &old[..len] {
            let (before, after) = (excess(last), excess(next));
            let cut = ((before > 0.0) != (after > 0.0))
                .then(|| add(last, scale(sub(next, last), before / (before - after))));
            for point in cut.into_iter().chain((after <= 0.0).then_some(next)) {
                self.corners[self.len.min(ROOM - 1)] = point;
                self.len = (self.len + 1).min(ROOM);
            }
            last = next;
        }
    }

    /// The sum of its corners and their number, unless nothing is left.
    pub fn sum(&self) -> Option<(Vec3, f64)> {
        self.corners[..self.len].iter().copied().reduce(add).map(|sum| (sum, self.len as f64))
    }
}
