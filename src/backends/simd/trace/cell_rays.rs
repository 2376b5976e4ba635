//! The rays that are traced through one cell together.

use super::best_hits::StagedHit;
use super::tile_rays::TileRays;
use crate::driver::collect::Proved;
use crate::driver::tile::{Row, Tile};
use crate::geom::NONE;
use crate::scene::{Name, Placed, Placement, Visibility};

/// A row of a tile, and a placement that its ray has reached.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Visit {
    pub placement: Placement,
    pub row: u32,
}

/// All of a tile's rays in the base, or some in the placements of one cell. An *index* is a ray's place here.
#[derive(Clone, Copy)]
pub(super) struct CellRays<'a> {
    pub tile: &'a Tile<'a>,
    /// The base, or one of the placements.
    pub placed: &'a Placed<'a>,
    visits: Option<&'a [Visit]>,
    pub len: usize,
    /// Whether some ray cannot see some primitive.
    pub is_selective: bool,
    /// Whether the rays start on a surface, and whether they end on one.
    pub on_surface: [bool; 2],
}

impl<'a> CellRays<'a> {
    #[inline(always)]
    pub fn new(tile: &'a Tile, placed: &'a Placed, visits: Option<&'a [Visit]>) -> Self {
        let is_selective = tile.rays.visibility.is_selective() || placed.has_hidden_member();
        let on_surface = tile.rays.nearness.each_ref().map(|it| it.is_on());
        Self {
            tile,
            placed,
            visits,
            len: visits.map_or(tile.len, <[_]>::len),
            is_selective,
            on_surface,
        }
    }

    #[inline(always)]
    pub fn are_on_surface(&self) -> bool {
        self.on_surface != [false; 2]
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> Row<'a> {
        self.tile.row(self.visits.map_or(index, |visits| visits[index].row as usize))
    }

    /// The name of a primitive of the cell, as one ray meets it.
    #[inline(always)]
    pub fn name(&self, index: usize, id: u32) -> Name {
        let instance = self.visits.map_or(0, |visits| visits[index].placement.instance);
        Name { instance, ..self.placed.name(id) }
    }

    /// A ray's hit in the caller's units.
    #[inline(always)]
    pub fn proved(&self, rays: &TileRays, index: usize, hit: StagedHit) -> Proved {
        hit.proved(self.name(index, hit.id()), rays.rays.scale(index))
    }

    /// Asks for what is needed later, as the share of `len` rays from `index` on.
    #[inline(always)]
    pub fn prefetch_next(&self, index: usize, len: usize) {
        if self.visits.is_none() {
            self.tile.prefetch_next(index, len);
        }
    }

    /// Writes what each of a whole tile's rays sees of the base.
    #[inline(always)]
    pub fn write_visibilities(
        &self,
        TileRays { masks, ignored: [starts, ends], .. }: &mut TileRays,
    ) {
        let (Self { tile, placed, len, .. }, columns) = (*self, &self.tile.rays.visibility);
        let (starts, ends) = (&mut starts[..len], &mut ends[..len]);
        tile.integers(columns.masks.unwrap_or(u32::MAX.into()), &mut masks[..len]);
        let object = columns.objects.map_or(Some(0), |objects| objects.single());
        let first = object.map(|object| Name { object, instance: 0, primitive: 0 });
        match (first.filter(|&it| tile.scene.has(it)), columns.instances, columns.primitives) {
            _ if !columns.ignores() => [starts, ends].into_iter().for_each(|it| it.fill(0)),
            (Some(ignored), None, Some(primitives)) => {
                let row = Visibility { mask: 0, world: None, ignored };
                let [first, end] = tile.scene.cell_visibility(placed, &row).ignored;
                tile.integers(primitives, starts);
                for (start, out) in starts.iter_mut().zip(ends) {
                    let offset = if *start == NONE { 0 } else { *start };
                    (*start, *out) =
                        (first + offset, if *start == NONE { 0 } else { end + offset });
                    *out = if first == end { 0 } else { *out };
                }
            }
            _ => self.write_ignored(starts, ends),
        }
    }

    #[inline(never)]
    fn write_ignored(&self, starts: &mut [u32], ends: &mut [u32]) {
        for (index, (start, end)) in starts.iter_mut().zip(ends).enumerate() {
            [*start, *end] =
                self.tile.scene.cell_visibility(self.placed, &self.row(index).visibility()).ignored;
        }
    }
}
