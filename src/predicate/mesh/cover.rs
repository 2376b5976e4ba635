//! Whether convex cones of shifts cover every direction.

use std::cmp::Ordering;

use super::{ExactVector, SeparatingAxis};
use crate::exact::{Big, Number};
use crate::memory::{self, TryGrow};
use crate::predicate::formulas::unit;
use crate::vector::{Each, Vec3, add, cross, dot, norm_squared};

/// The exact normal of a plane through 0.
pub(crate) type Normal = [Big; 3];

/// How often [`has_way_out`] corrects its guess.
const GUESSES: usize = 32;

/// Looks for one shift that leads along all of `sides`. `true` is a proof, and `false` is not.
pub(crate) fn has_way_out(sides: &[SeparatingAxis]) -> bool {
    if sides.len() <= 1 {
        return true;
    }
    let Ok(units) = memory::collect(sides.iter().filter_map(SeparatingAxis::unit)) else {
        return false;
    };
    let mut shift: Vec3 = [0.0; 3];
    for _ in 0..GUESSES {
        let least = 1e-3 * norm_squared(shift).sqrt();
        match units.iter().find(|&&unit| dot(unit, shift) <= least) {
            Some(&unit) => shift = add(shift, unit),
            None => return sides.iter().all(|side| side.along(&ExactVector::of(shift)).is_gt()),
        }
    }
    false
}

/// The directions that no cone has covered yet, short of a set with no area.
pub(crate) struct Uncovered(Vec<Cell>);

impl Uncovered {
    pub fn everything() -> Self {
        let octant = |bits: usize| {
            let mut sides = [0, 1, 2].each(|axis| {
                let way = if bits >> axis & 1 == 1 { -1.0 } else { 1.0 };
                ExactVector::UNITS[axis].to.each(|part| Big::of(way * part))
            });
            if bits.count_ones() % 2 == 1 {
                sides.reverse();
            }
            Cell::new(sides.into())
        };
        Self((0..8).map(octant).collect())
    }

    /// A direction in the middle of one cell, but for rounding.
    pub fn sample(&self) -> Vec3 {
        let corners = self.0.last().into_iter().flat_map(|cell| &cell.corners);
        corners.filter_map(|corner| unit(corner.each_ref().each(Big::rounded))).fold([0.0; 3], add)
    }

    /// Takes away the cone with these outward normals, and tells whether that was the last of it.
    pub fn remove(&mut self, cone: &[Normal]) -> memory::Result<bool> {
        for cell in std::mem::take(&mut self.0) {
            memory::check_spare()?;
            self.0.try_grow(cone.len() + 1)?;
            let before = self.0.len();
            let mut within = Some(cell.clone());
            for side in cone {
                let Some(rest) = within else { break };
                self.0.extend(rest.clip(side));
                within = rest.clip(&side.clone().each(|part| -part));
            }
            if within.is_none() {
                self.0.truncate(before);
                self.0.push(cell);
            }
        }
        Ok(self.0.is_empty())
    }
}

impl From<SeparatingAxis> for Normal {
    fn from(axis: SeparatingAxis) -> Self {
        axis.exact()
    }
}

/// A convex polygon on the sphere of directions.
#[derive(Clone)]
struct Cell {
    /// Inward normals, in order.
    sides: Vec<Normal>,
    /// Where each side meets the next.
    corners: Vec<[Big; 3]>,
}

impl Cell {
    fn new(sides: Vec<Normal>) -> Self {
        let corner = |at: usize| cross(sides[at].clone(), sides[(at + 1) % sides.len()].clone());
        Self { corners: (0..sides.len()).map(corner).collect(), sides }
    }

    /// The part that `side` points into, if that has area.
    fn clip(&self, side: &Normal) -> Option<Self> {
        let height = |corner: &[Big; 3]| dot(corner.clone(), side.clone()).sign();
        let signs: Vec<Ordering> = self.corners.iter().map(height).collect();
        if signs.iter().all(|sign| sign.is_ge()) {
            return Some(self.clone());
        }
        let (len, kept) = (signs.len(), signs.iter().filter(|sign| sign.is_gt()).count());
        let first =
            (0..len).find(|&at| signs[at].is_gt() && signs[(at + len - 1) % len].is_le())?;
        let sides = (first..=first + kept).map(|at| &self.sides[at % len]).chain([side]);
        Some(Self::new(sides.cloned().collect()))
    }
}
