//! Ray reordering: orders in which neighbouring rays form packets.
//!
//! All of this only guesses: any order gives the right answers.

mod picture;
mod sort;
#[cfg(test)]
mod tests;

pub(super) use picture::Picture;
pub(super) use sort::{Sort, Sorter};

use crate::geom::{Precision, Ray, Sides};
use crate::predicate::Solution;
use crate::primitive::Aabb;
use crate::query::Rays;
use crate::scene::SceneData;
use crate::vector::{Each, Vec3, add, scale, sub, sum_abs};

/// The most rows that are put in order together.
pub(super) const MOST_ROWS: usize = 1 << 18;

/// Fewer rows are left as they are.
const FEWEST_ROWS: usize = 1 << 12;

/// How to order some rows.
pub(super) enum Order {
    Given,
    Picture(Picture),
    Sorted(Sort),
}

/// What some rays have in common.
#[derive(Clone, Copy, PartialEq)]
enum Shared {
    Direction,
    Start,
    End,
}

/// Rows that share something. They need not have passed their checks.
struct Family<'a> {
    rays: &'a Rays<'a>,
    start: usize,
    rows: usize,
    shared: Shared,
    bounds: Aabb,
    /// The sizes of the scene and of its leaves, in the caller's units.
    scene_size: f64,
    leaf_size: f64,
}

impl Order {
    /// The order for the first of `rows` rays from `start` on, and how many rows it is for.
    pub fn choose(scene: &SceneData, rays: &Rays, start: usize, rows: usize) -> (Self, usize) {
        let Some(family) = Family::find(scene, rays, start, rows) else {
            return (Self::Given, rows);
        };
        let order = match Picture::find(&family) {
            Some(picture) => Self::Picture(picture),
            None => Sort::plan(&family).map_or(Self::Given, Self::Sorted),
        };
        (order, family.rows)
    }
}

impl<'a> Family<'a> {
    fn find(scene: &SceneData, rays: &'a Rays, start: usize, rows: usize) -> Option<Self> {
        if rows < FEWEST_ROWS {
            return None;
        }
        let cell = scene.base()?.cell;
        let (tree, bounds) = (cell.main_tree(), cell.bounds);
        let scene_size = sum_abs(sub(bounds.max, bounds.min));
        let leaf_size = f64::from(tree.leaf_size) * cell.frame.unit;
        let family = |shared| Self { rays, start, rows, shared, bounds, scene_size, leaf_size };
        let probes = [1, 677, 2023, 3110, FEWEST_ROWS - 1];
        let mut all = [Shared::Direction, Shared::Start, Shared::End].each(family).into_iter();
        let family = all.find(|family| probes.into_iter().all(|row| family.has(row)))?;
        if family.has(rows - 1) {
            return Some(family);
        }
        // A batch may hold one sweep of a lidar after another.
        let (mut rows, mut too_many) = (FEWEST_ROWS, rows);
        while too_many - rows > 1 {
            let middle = rows.midpoint(too_many);
            (rows, too_many) =
                if family.has(middle - 1) { (middle, too_many) } else { (rows, middle) };
        }
        Some(Self { rows, ..family })
    }

    /// Whether a row shares with the first, as nearly as matters.
    fn has(&self, row: usize) -> bool {
        let common = |ray: Ray| match self.shared {
            Shared::Direction => scale(l1_direction(&ray), self.scene_size),
            Shared::Start => ray.origin,
            Shared::End => add(ray.origin, scale(ray.rounded_direction(), ray.tmax)),
        };
        sum_abs(sub(common(self.ray(row)), common(self.ray(0)))) < 0.1 * self.leaf_size
    }

    /// Whether a row plainly stays outside the scene's bounds.
    fn is_outside(&self, row: usize) -> bool {
        let ray = self.ray(row).sides(Sides::Both).solid(true);
        Solution::of(&ray, &self.bounds.into(), Precision::F32).is_miss
    }

    #[inline(always)]
    fn ray(&self, row: usize) -> Ray {
        self.rays.get(self.start + row)
    }
}

/// A ray's direction, scaled so that the magnitudes of its components add up to 1.
fn l1_direction(ray: &Ray) -> Vec3 {
    scale(ray.rounded_direction(), 1.0 / sum_abs(ray.rounded_direction()))
}
