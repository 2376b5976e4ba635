//! A run of rays that have passed their checks.

use std::cell::Cell;

use super::TILE;
use crate::error::{Result, check_index};
use crate::geom::{NONE, Ray, Rays, all_pass};
use crate::scene::World;

/// At most [`TILE`] valid rays, and the scene that they are cast at.
pub(crate) struct Tile<'a> {
    pub world: &'a World,
    pub rays: &'a Rays<'a>,
    /// The batch's row that the tile starts at.
    pub start: usize,
    pub len: usize,
    /// Whether some ray cannot see some primitive.
    pub is_selective: bool,
    /// A bit for each row.
    refined: [Cell<u64>; TILE / 64],
}

impl Tile<'_> {
    /// Checks `len` rays from row `start` on, and lends them to `work`.
    #[inline(always)]
    pub fn with<R>(
        world: &World,
        rays: &Rays,
        start: usize,
        len: usize,
        work: impl FnOnce(&Tile) -> Result<R>,
    ) -> Result<R> {
        let is_selective = rays.masks.is_some() || rays.ignore.is_some() || world.has_hidden_object;
        let tile = Tile { world, rays, start, len, is_selective, refined: Default::default() };
        tile.check()?;
        work(&tile)
    }

    #[inline(always)]
    fn check(&self) -> Result<()> {
        let Self { rays, start, len, .. } = *self;
        // Unlike `is_finite`, this is compiled to a test of the `f32` itself.
        let is_finite = |value: f64| value.abs() < f64::INFINITY;
        let plain = len > 1
            && rays.ignore.is_none()
            && all_pass(&rays.origins.0, start, len, is_finite)
            && all_pass(&rays.heads.0, start, len, is_finite)
            && all_pass(&[rays.tmin], start, len, |tmin| tmin >= 0.0)
            && all_pass(&[rays.tmax], start, len, |tmax| !tmax.is_nan());
        if plain { Ok(()) } else { (0..self.len).try_for_each(|index| self.row(index).check()) }
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> Row<'_> {
        Row { tile: self, index }
    }

    pub fn refined_rows(&self) -> usize {
        self.refined
            .iter()
            .take(self.len.div_ceil(64))
            .map(|bits| bits.get().count_ones() as usize)
            .sum()
    }
}

/// One ray of a tile.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub tile: &'a Tile<'a>,
    pub index: usize,
}

impl Row<'_> {
    #[inline(always)]
    pub fn ray(self) -> Ray {
        self.tile.rays.get(self.tile.start + self.index)
    }

    /// Whether the ray can see this primitive.
    #[inline(always)]
    pub fn admits(self, id: u32) -> bool {
        !self.tile.is_selective
            || (id != self.ignored_id() && self.mask() & self.tile.world.bodies.owner(id).mask != 0)
    }

    pub fn mask(self) -> u32 {
        self.tile.rays.masks.map_or(u32::MAX, |masks| masks.get(self.tile.start + self.index))
    }

    /// The primitive that is hidden from this ray, or [`NONE`].
    pub fn ignored_id(self) -> u32 {
        self.ignored()
            .map_or(NONE, |(object, primitive)| self.tile.world.bodies.id(object, primitive))
    }

    fn ignored(self) -> Option<(u32, u32)> {
        let ((objects, primitives), row) = (self.tile.rays.ignore?, self.tile.start + self.index);
        Some((objects.get(row), primitives.get(row))).filter(|&(_, primitive)| primitive != NONE)
    }

    /// Notes that the filter left one of this ray's decisions open.
    #[inline(always)]
    pub fn mark_refined(self) {
        self.tile.refined[self.index / 64].update(|bits| bits | 1 << (self.index % 64));
    }

    #[inline]
    fn check(self) -> Result<()> {
        let (row, bodies) = (self.tile.start + self.index, &self.tile.world.bodies.all);
        self.ray().check(row)?;
        let Some((object, primitive)) = self.ignored() else { return Ok(()) };
        check_index(object as usize, bodies.len(), "ignore", row)?;
        check_index(primitive as usize, bodies[object as usize].len(), "ignore", row)
    }
}
