//! A run of rays, checked and widened to `f64`.

use std::cell::Cell;

use bytemuck::Zeroable;

use super::{Column, Scratch, TILE, with_scratch};
use crate::error::{Result, check_index};
use crate::geom::{NONE, Ray, Rays, gather_columns};
use crate::scene::World;

#[derive(Zeroable)]
#[repr(C, align(64))]
struct Memory {
    columns: [Column<f64>; 8],
    refined: [bool; TILE],
}

thread_local! {
    static MEMORY: Scratch<Memory> = const { Cell::new(None) };
}

/// At most [`TILE`] valid rays, and the scene that they are cast at.
pub(crate) struct Tile<'a> {
    pub world: &'a World,
    pub rays: &'a Rays<'a>,
    /// The batch's row that the tile starts at.
    pub start: usize,
    pub len: usize,
    /// As [`Rays::columns`].
    pub columns: &'a [Column<f64>; 8],
    /// Whether some ray cannot see some primitive.
    pub is_selective: bool,
    refined: &'a [Cell<bool>],
}

impl Tile<'_> {
    /// Loads and checks `len` rays from row `start` on, and lends them to `work`.
    #[inline(always)]
    pub fn with<R>(
        world: &World,
        rays: &Rays,
        start: usize,
        len: usize,
        work: impl FnOnce(&Tile) -> R,
    ) -> Result<R> {
        with_scratch(
            &MEMORY,
            #[inline(always)]
            |Memory { columns, refined }| {
                gather_columns(&rays.columns(), start, len, columns);
                refined[..len].fill(false);
                let refined = Cell::from_mut(&mut refined[..len]).as_slice_of_cells();
                let is_selective =
                    rays.masks.is_some() || rays.ignore.is_some() || world.has_hidden_object;
                let tile = Tile { world, rays, start, len, columns, is_selective, refined };
                tile.check().map(|()| work(&tile))
            },
        )
    }

    #[inline(always)]
    fn check(&self) -> Result<()> {
        let [coordinates @ .., tmin, tmax] = self.columns;
        let mut plain = self.rays.ignore.is_none();
        for row in 0..self.len.min(TILE) {
            // Zero times anything but a finite number is NaN.
            let probe = coordinates.iter().fold(tmin[row], |sum, column| sum + column[row] * 0.0);
            plain &= (probe >= 0.0) & !tmax[row].is_nan();
        }
        if plain { Ok(()) } else { (0..self.len).try_for_each(|index| self.row(index).check()) }
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> Row<'_> {
        Row { tile: self, index }
    }

    pub fn refined_rows(&self) -> usize {
        self.refined.iter().filter(|refined| refined.get()).count()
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
        let at = |column: usize| self.tile.columns[column][self.index];
        self.tile.rays.assemble([at(0), at(1), at(2)], [at(3), at(4), at(5)], self.range())
    }

    /// `tmin` and `tmax`.
    #[inline(always)]
    pub fn range(self) -> [f64; 2] {
        [self.tile.columns[6][self.index], self.tile.columns[7][self.index]]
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
        self.tile.refined[self.index].set(true);
    }

    fn check(self) -> Result<()> {
        let (row, bodies) = (self.tile.start + self.index, &self.tile.world.bodies.all);
        self.ray().check(row)?;
        let Some((object, primitive)) = self.ignored() else { return Ok(()) };
        check_index(object as usize, bodies.len(), "ignore", row)?;
        check_index(primitive as usize, bodies[object as usize].len(), "ignore", row)
    }
}
