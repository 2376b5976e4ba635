//! Where the points of `bulkcast grid` are.

use anyhow::{Context, Result, bail, ensure};
use bulkcast::Aabb;
use clap::{Args, value_parser};

use crate::memory::reserve;
use crate::options::{not_negative, numbers, positive, usage};
use crate::vector::{Vec3, sub};

/// More points than this (2^36) are refused before anything is allocated.
const MOST_POINTS: f64 = (1_u64 << 36) as f64;

#[derive(Args)]
pub struct LatticeOptions {
    /// The number of points along the longest side
    #[arg(long, value_name = "N", default_value = "128", value_parser = value_parser!(u32).range(2..))]
    resolution: u32,
    /// The distance between neighbouring points, in place of --resolution
    #[arg(long, value_name = "D", value_parser = positive, conflicts_with = "resolution", allow_negative_numbers = true)]
    spacing: Option<f64>,
    /// The box to cover. The first point is at its least corner [default: the scene's, with a margin]
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_parser = corners, allow_hyphen_values = true)]
    bounds: Option<[Vec3; 2]>,
    /// How far beyond the scene to reach [default: a twentieth of its longest side]
    #[arg(long, value_name = "D", value_parser = not_negative, conflicts_with = "bounds", allow_negative_numbers = true)]
    margin: Option<f64>,
}

fn corners(text: &str) -> Result<[Vec3; 2], String> {
    let [a, b, c, x, y, z] = numbers(text)?;
    if a <= x && b <= y && c <= z {
        Ok([[a, b, c], [x, y, z]])
    } else {
        Err("the least corner must come first".into())
    }
}

/// Point `(i, j, k)` is at `origin + spacing · (i, j, k)`.
pub struct Lattice {
    pub origin: Vec3,
    pub spacing: f64,
    pub shape: [usize; 3],
}

impl LatticeOptions {
    pub fn around(&self, scene: Option<Aabb>) -> Result<Lattice> {
        let longest = |[low, high]: [Vec3; 2]| sub(high, low).into_iter().fold(0.0, f64::max);
        let with_margin = |it: Aabb| {
            let margin = self.margin.unwrap_or(longest([it.min(), it.max()]) / 20.0);
            [it.min().map(|at| at - margin), it.max().map(|at| at + margin)]
        };
        let bounds @ [low, high] = self
            .bounds
            .or(scene.map(with_margin))
            .context("the scene is empty, so --bounds is needed")?;
        let spacing = self.spacing.unwrap_or(longest(bounds) / f64::from(self.resolution - 1));
        ensure!(
            spacing > 0.0 && spacing.is_finite(),
            "the box to cover has no usable size; give --bounds or --spacing"
        );
        // A side that is a whole number of steps, short of rounding, gets no further one.
        let counts = sub(high, low).map(|side| (side / spacing * (1.0 - 1e-12)).ceil() + 1.0);
        if counts.iter().product::<f64>() > MOST_POINTS {
            let [x, y, z] =
                counts.map(|it| if it < 1e12 { it.to_string() } else { format!("{it:.1e}") });
            bail!(
                "too large: the grid would have {x} × {y} × {z} points; the limit is {MOST_POINTS} in all"
            );
        }
        Ok(Lattice { origin: low, spacing, shape: counts.map(|it| it as usize) })
    }
}

impl Lattice {
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn axes(&self) -> Result<[Vec<f64>; 3]> {
        let mut axes: [Vec<f64>; 3] = Default::default();
        for (at, axis) in axes.iter_mut().enumerate() {
            reserve(axis, self.shape[at], "coordinates along an axis")?;
            axis.extend(
                (0..self.shape[at]).map(|index| self.origin[at] + self.spacing * index as f64),
            );
        }
        Ok(axes)
    }

    /// The axis, and the index on it of the layer that is nearest to a coordinate, or else in the middle.
    pub fn layer(&self, (axis, at): (usize, Option<f64>)) -> Result<[usize; 2]> {
        let (first, last) = (self.origin[axis], (self.shape[axis] - 1) as f64);
        let index = at.map_or(last / 2.0, |at| (at - first) / self.spacing).round();
        if !(0.0..=last).contains(&index) {
            let end = first + self.spacing * last;
            return Err(usage(format!(
                "--slice is outside the grid, which runs from {first} to {end} on that axis"
            )));
        }
        Ok([axis, index as usize])
    }

    /// For people to read, since `.npy` has no place for it.
    pub fn description(&self) -> String {
        let Self { origin: [x, y, z], spacing, shape: [nx, ny, nz] } = self;
        format!("grid: {nx} × {ny} × {nz} points, origin {x:?},{y:?},{z:?}, spacing {spacing:?}")
    }
}
