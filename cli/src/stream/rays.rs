//! The flags that say how a table's rows are taken as rays.

use std::ops::Range;

use bulkcast::Rays;
use bulkcast::io::{Expect, Layout};
use clap::Args;

use super::input::Chunk;
use crate::options::SidesName;

#[derive(Args, Clone, Copy)]
pub struct RayOptions {
    /// The rows are segments: ax ay az bx by bz
    #[arg(long)]
    segments: bool,
    /// Which hits to keep
    #[arg(long, default_value = "both")]
    sides: SidesName,
    /// A ray that starts in a sphere or box hits it at once
    #[arg(long)]
    solid: bool,
}

impl RayOptions {
    pub fn expect(self) -> Expect {
        if self.segments { Expect::Segments } else { Expect::Rays }
    }

    pub fn rays<'a>(self, chunk: &'a Chunk, rows: &Range<usize>) -> Rays<'a> {
        let (origins, heads) = (chunk.points(0, rows), chunk.points(3, rows));
        let rays = match chunk.layout {
            Layout::Segments => Rays::segments(origins, heads),
            Layout::RaysWithRange => {
                Rays::new(origins, heads).tmin(chunk.scalars(6, rows)).tmax(chunk.scalars(7, rows))
            }
            _ => Rays::new(origins, heads),
        };
        rays.sides(self.sides.into()).solid(self.solid)
    }
}
