//! Cuts a polygon of n corners into exactly n − 2 triangles that keep its winding.
//!
//! Ears are clipped in the coordinate plane that the polygon faces most, with exact orientation
//! tests. Every edge of the polygon is an edge of a triangle. The usual libraries drop collinear
//! corners instead, which opens a closed mesh at the neighbouring face.

use robust::{Coord, orient2d};

use crate::io::{Error, Result};

/// Clipping is quadratic. This many point tests take a few seconds, and serve a concave face of
/// some 20,000 corners.
const MAX_POINT_TESTS: usize = 1 << 30;

type Point = Coord<f64>;

#[derive(Clone, Copy)]
struct Corner {
    vertex: u32,
    point: Point,
    previous: usize,
    next: usize,
    clipped: bool,
}

/// A ring of corners, kept between faces for its memory.
#[derive(Default)]
pub(super) struct Triangulator {
    ring: Vec<Corner>,
    /// The corners that may lie in an ear: those that are not strictly convex at the start.
    blockers: Vec<usize>,
    triangles: Vec<[u32; 3]>,
}

impl Triangulator {
    /// Replaces the fan of a polygon by triangles that cover it, unless it is strictly convex.
    ///
    /// A polygon that crosses itself has no such triangles. Where no ear is left, the rest of it
    /// is fanned.
    pub fn correct_fan(&mut self, vertices: &[[f64; 3]], fan: &mut [[u32; 3]]) -> Result<()> {
        self.project(vertices, fan);
        self.blockers.clear();
        for corner in 0..self.ring.len() {
            if self.turn(corner) <= 0.0 {
                self.blockers.push(corner);
            }
        }
        if self.blockers.is_empty() {
            return Ok(());
        }

        self.triangles.clear();
        let mut corner = 1;
        for start in 0..self.ring.len() {
            if !self.ring[start].clipped && self.is_spike(start) && self.remaining() > 2 {
                corner = self.clip_with_spikes(start);
            }
        }
        let (mut refused, mut tests) = (0, 0);
        while self.remaining() > 2 && refused < self.remaining() {
            if self.is_ear(corner, &mut tests) {
                (corner, refused) = (self.clip_with_spikes(corner), 0);
            } else {
                refused += 1;
            }
            corner = self.ring[corner].next;
            if tests > MAX_POINT_TESTS {
                return Err(Error::limit(format!(
                    "a concave face of {} corners is too large to triangulate; split it",
                    self.ring.len()
                )));
            }
        }
        while self.remaining() > 2 {
            self.clip(corner);
            corner = self.ring[corner].next;
        }
        fan.copy_from_slice(&self.triangles);
        Ok(())
    }

    /// Fills the ring with the polygon, as seen from the side that makes it counter-clockwise.
    fn project(&mut self, vertices: &[[f64; 3]], fan: &[[u32; 3]]) {
        let corners = fan[0][..2].iter().copied().chain(fan.iter().map(|triangle| triangle[2]));
        let coordinates = corners.clone().flat_map(|vertex| vertices[vertex as usize]);
        let scale = unit_scale(coordinates.map(f64::abs).fold(0.0, f64::max));
        let position = |vertex: u32| vertices[vertex as usize].map(|value| value * scale);

        let mut normal = [0.0; 3];
        for triangle in fan {
            let corners = triangle.map(position);
            for (axis, sum) in normal.iter_mut().enumerate() {
                let [a, b, c] =
                    corners.map(|p| Coord { x: p[(axis + 1) % 3], y: p[(axis + 2) % 3] });
                *sum += orient2d(a, b, c);
            }
        }
        let larger = |a: usize, b: usize| if normal[b].abs() > normal[a].abs() { b } else { a };
        let axis = larger(larger(0, 1), 2);
        let (mut x, mut y) = ((axis + 1) % 3, (axis + 2) % 3);
        if normal[axis] < 0.0 {
            (x, y) = (y, x);
        }

        let count = fan.len() + 2;
        self.ring.clear();
        self.ring.extend(corners.enumerate().map(|(index, vertex)| Corner {
            vertex,
            point: Coord { x: position(vertex)[x], y: position(vertex)[y] },
            previous: (index + count - 1) % count,
            next: (index + 1) % count,
            clipped: false,
        }));
    }

    fn remaining(&self) -> usize {
        self.ring.len() - self.triangles.len()
    }

    fn around(&self, corner: usize) -> [Corner; 3] {
        let corner = self.ring[corner];
        [self.ring[corner.previous], corner, self.ring[corner.next]]
    }

    fn turn(&self, corner: usize) -> f64 {
        let [a, b, c] = self.around(corner);
        orient2d(a.point, b.point, c.point)
    }

    /// Whether the outline stands still or doubles back here, so that clipping loses no area.
    fn is_spike(&self, corner: usize) -> bool {
        let [a, b, c] = self.around(corner).map(|corner| corner.point);
        let between = |a: f64, b: f64, c: f64| (a < b && b < c) || (c < b && b < a);
        self.turn(corner) == 0.0 && !between(a.x, b.x, c.x) && !between(a.y, b.y, c.y)
    }

    fn is_ear(&self, corner: usize, tests: &mut usize) -> bool {
        *tests += 1;
        if self.turn(corner) <= 0.0 {
            return false;
        }
        let [a, b, c] = self.around(corner).map(|corner| corner.point);
        let span = |a: f64, b: f64, c: f64| a.min(b).min(c)..=a.max(b).max(c);
        let (xs, ys) = (span(a.x, b.x, c.x), span(a.y, b.y, c.y));
        !self.blockers.iter().any(|&other| {
            *tests += 1;
            let Corner { point, clipped, .. } = self.ring[other];
            // The two sides of a bridge to a hole share their points.
            !clipped
                && xs.contains(&point.x)
                && ys.contains(&point.y)
                && ![a, b, c].contains(&point)
                && [(a, b), (b, c), (c, a)].iter().all(|&(p, q)| orient2d(p, q, point) >= 0.0)
        })
    }

    fn clip(&mut self, corner: usize) {
        self.triangles.push(self.around(corner).map(|corner| corner.vertex));
        let Corner { previous, next, .. } = self.ring[corner];
        self.ring[corner].clipped = true;
        self.ring[previous].next = next;
        self.ring[next].previous = previous;
    }

    /// Clips a corner and any spikes that this leaves, and returns the corner after the gap.
    fn clip_with_spikes(&mut self, mut corner: usize) -> usize {
        loop {
            self.clip(corner);
            let Corner { previous, next, .. } = self.ring[corner];
            match [previous, next].into_iter().find(|&side| self.is_spike(side)) {
                Some(spike) if self.remaining() > 2 => corner = spike,
                _ => return next,
            }
        }
    }
}

/// A power of two that brings `size` near 1, so that products neither overflow nor vanish.
fn unit_scale(size: f64) -> f64 {
    const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const BIAS: u64 = f64::MAX_EXP as u64 - 1;
    let exponent = (size.to_bits() >> MANTISSA_BITS).min(2 * BIAS - 1);
    f64::from_bits((2 * BIAS - exponent) << MANTISSA_BITS)
}
