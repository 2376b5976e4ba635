//! Cuts a polygon of n corners into exactly n − 2 triangles that keep its winding.
//!
//! Ears are clipped in the coordinate plane that the polygon faces most, with exact orientation
//! tests. Every edge of the polygon is an edge of a triangle. The usual libraries drop collinear
//! corners instead, which opens a closed mesh at the neighbouring face.

use std::cmp::Ordering;

use crate::exact::{Number, Scaled, sign, values};
use crate::io::{Error, Result};
use crate::memory::TryGrow;

/// Clipping is quadratic. This many point tests take a few seconds, and serve a concave face of
/// some 20,000 corners.
const MAX_POINT_TESTS: usize = 1 << 30;

type Point = [f64; 2];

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
        self.project(vertices, fan)?;
        self.blockers.clear();
        for corner in 0..self.ring.len() {
            if self.turn(corner).is_le() {
                self.blockers.try_push(corner)?;
            }
        }
        if self.blockers.is_empty() {
            return Ok(());
        }

        self.triangles.clear();
        self.triangles.try_grow(fan.len())?;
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
    fn project(&mut self, vertices: &[[f64; 3]], fan: &[[u32; 3]]) -> Result<()> {
        let corners = fan[0][..2].iter().copied().chain(fan.iter().map(|triangle| triangle[2]));
        let seen_along = |axis: usize, vertex: u32| {
            [1, 2].map(|step| vertices[vertex as usize][(axis + step) % 3])
        };
        let normal = fan.iter().fold([Scaled::ZERO; 3], |sum, triangle| {
            let views = [0, 1, 2].map(|axis| triangle.map(|vertex| seen_along(axis, vertex)));
            let areas = values!(N => views.map(area::<N>));
            [0, 1, 2].map(|axis| sum[axis] + areas[axis])
        });
        let larger = |a: usize, b: usize| {
            if normal[b].abs().compare(normal[a].abs()).is_gt() { b } else { a }
        };
        let axis = larger(larger(0, 1), 2);
        let (mut x, mut y) = ((axis + 1) % 3, (axis + 2) % 3);
        if normal[axis].sign().is_lt() {
            (x, y) = (y, x);
        }

        let count = fan.len() + 2;
        self.ring.clear();
        self.ring.try_extend(corners.enumerate().map(|(index, vertex)| Corner {
            vertex,
            point: [x, y].map(|axis| vertices[vertex as usize][axis]),
            previous: (index + count - 1) % count,
            next: (index + 1) % count,
            clipped: false,
        }))?;
        Ok(())
    }

    fn remaining(&self) -> usize {
        self.ring.len() - self.triangles.len()
    }

    fn around(&self, corner: usize) -> [Corner; 3] {
        let corner = self.ring[corner];
        [self.ring[corner.previous], corner, self.ring[corner.next]]
    }

    fn turn(&self, corner: usize) -> Ordering {
        orientation(self.around(corner).map(|corner| corner.point))
    }

    /// Whether the outline stands still or doubles back here, so that clipping loses no area.
    fn is_spike(&self, corner: usize) -> bool {
        let [a, b, c] = self.around(corner).map(|corner| corner.point);
        let between = |a: f64, b: f64, c: f64| (a < b && b < c) || (c < b && b < a);
        self.turn(corner).is_eq() && !between(a[0], b[0], c[0]) && !between(a[1], b[1], c[1])
    }

    fn is_ear(&self, corner: usize, tests: &mut usize) -> bool {
        *tests += 1;
        if self.turn(corner).is_le() {
            return false;
        }
        let [a, b, c] = self.around(corner).map(|corner| corner.point);
        let span = |a: f64, b: f64, c: f64| a.min(b).min(c)..=a.max(b).max(c);
        let (xs, ys) = (span(a[0], b[0], c[0]), span(a[1], b[1], c[1]));
        !self.blockers.iter().any(|&other| {
            *tests += 1;
            let Corner { point, clipped, .. } = self.ring[other];
            // The two sides of a bridge to a hole share their points.
            !clipped
                && xs.contains(&point[0])
                && ys.contains(&point[1])
                && ![a, b, c].contains(&point)
                && [(a, b), (b, c), (c, a)].iter().all(|&(p, q)| orientation([p, q, point]).is_ge())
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

/// Twice the signed area of a triangle.
#[inline(always)]
fn area<N: Number>([a, b, c]: [Point; 3]) -> N {
    N::difference(a[0], c[0]) * N::difference(b[1], c[1])
        - N::difference(a[1], c[1]) * N::difference(b[0], c[0])
}

/// Greater if the points turn counter-clockwise.
fn orientation(points: [Point; 3]) -> Ordering {
    sign!(N => area::<N>(points))
}
