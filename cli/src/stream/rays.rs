//! The flags that say how a table's rows are taken as rays.

use std::ops::Range;

use bulkcast::io::{Expect, Layout};
use bulkcast::{Nearness, Rays};
use clap::{ArgGroup, Args};

use super::Ends;
use super::input::Chunk;
use crate::options::{SidesName, nearness};

#[derive(Args, Clone, Copy)]
#[command(group = ArgGroup::new("has_ends").args(["segments", "from", "to"]).multiple(true))]
pub struct RayOptions {
    /// The rows are segments: ax ay az bx by bz
    #[arg(long, conflicts_with = "direction")]
    segments: bool,
    #[command(flatten)]
    pub ends: Ends,
    /// Which hits to keep
    #[arg(long, default_value = "both")]
    sides: SidesName,
    /// A ray that starts in a sphere, box or capsule hits it at once
    #[arg(long)]
    solid: bool,
    /// Pass through the surface that a ray starts on: all that is within D, or with `off` nothing [default: its rounding]
    #[arg(long, value_name = "D", value_parser = nearness)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    start_on_surface: Option<Nearness<'static>>,
    /// Likewise for the surface that a segment ends on
    #[arg(long, value_name = "D", value_parser = nearness, requires = "has_ends")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    end_on_surface: Option<Nearness<'static>>,
}

impl RayOptions {
    pub fn expect(self) -> Expect {
        match self.segments {
            _ if self.ends.are_given() => Expect::Points,
            true => Expect::Segments,
            false => Expect::Rays,
        }
    }

    /// Whether the user has said what is to happen at the rays' own surfaces.
    pub fn settle_surfaces(self) -> bool {
        self.start_on_surface.or(self.end_on_surface).is_some()
    }

    pub fn rays<'a>(self, chunk: &'a Chunk, rows: &Range<usize>) -> Rays<'a> {
        let (points, heads) = (chunk.points(0, rows), || chunk.points(3, rows));
        let rays = match (self.ends, chunk.layout) {
            (Ends { from: Some(from), .. }, _) => Rays::segments(from, points),
            (Ends { to: Some(to), .. }, _) => Rays::segments(points, to),
            (Ends { direction: Some(direction), .. }, _) => Rays::new(points, direction),
            (_, Layout::Segments) => Rays::segments(points, heads()),
            (_, Layout::RaysWithRange) => {
                Rays::new(points, heads()).tmin(chunk.scalars(6, rows)).tmax(chunk.scalars(7, rows))
            }
            _ => Rays::new(points, heads()),
        };
        rays.sides(self.sides.into())
            .solid(self.solid)
            .start_on_surface(self.start_on_surface.unwrap_or_default())
            .end_on_surface(self.end_on_surface.unwrap_or_default())
    }
}
