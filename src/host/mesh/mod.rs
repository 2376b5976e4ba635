//! Drives sweeps of meshes: row by row, from a backend's pairs of faces and primitives to results.

mod finish;
mod open;
mod placement;
mod search;
mod solid;

pub(crate) use placement::Placement;
pub(crate) use search::MeshSearch;

use super::sweep::{Sight, SweepSink, SweepTile};
use crate::error::{Fault, Result};
use crate::geom::{Sides, Sweeps, Transform};
use crate::parallel::{Split, in_pieces};
use crate::predicate::mesh::Arrow;
use crate::query::Impact;
use crate::scene::{MoverMesh, World};

/// The rows that a thread takes at a time. One costs as much as some tens of rays.
const PIECE: usize = 64;

/// A backend's walk of two trees.
pub(crate) trait MeshWalker: Sync {
    /// Working memory, kept from row to row.
    type Scratch: Default;

    /// Gives `search` every face and primitive that could touch within its limit.
    fn walk(&self, search: &mut MeshSearch, scratch: &mut Self::Scratch);
}

/// One mover's sweep.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub world: &'a World,
    pub mesh: &'a MoverMesh,
    pub path: Arrow,
    sides: Sides,
    sight: Sight,
    /// Whether even an overlap must name the least primitive.
    is_settled: bool,
}

/// Answers all `sweeps`, whose movers are `mesh`. Returns how many of them were refined.
pub(crate) fn fill<W: MeshWalker>(
    out: SweepSink,
    world: &World,
    sweeps: &Sweeps,
    mesh: &MoverMesh,
    walker: &W,
) -> Result<usize> {
    let work = |start: usize, mut out: SweepSink| {
        let tile = SweepTile::new(world, sweeps, start, out.rows())?;
        let (mut turned, mut scratch, mut refined) = (Turned::default(), W::Scratch::default(), 0);
        for (index, at) in (start..start + tile.len).enumerate() {
            let row = Row {
                world,
                mesh: turned.get(mesh, sweeps.movers.rotation(at), at)?,
                path: Arrow { from: sweeps.movers.positions.get(at), to: sweeps.to.get(at) },
                sides: sweeps.movers.sides,
                sight: tile.sight(at),
                is_settled: matches!(out, SweepSink::Settled(_)),
            };
            let mut is_refined = false;
            let mut walk = |search: &mut MeshSearch| {
                walker.walk(search, &mut scratch);
                is_refined |= search.refined;
            };
            match &mut out {
                SweepSink::Impacts(out) | SweepSink::Settled(out) => {
                    out.set(index, row.impact(&mut walk))
                }
                SweepSink::Overlaps(out) => {
                    out[index] = row.search(row.path, &mut walk).first().is_some()
                }
            }
            refined += usize::from(is_refined);
        }
        Ok(refined)
    };
    in_pieces(0, out, PIECE, &work, &|head: Result<usize>, tail| Ok(head? + tail?))
}

impl<'a> Row<'a> {
    fn impact(self, walk: &mut dyn FnMut(&mut MeshSearch)) -> Option<Impact> {
        let moving = self.search(self.path, walk);
        let first = moving.first()?;
        // A search that meets an overlap stops there, and only one at rest sees every kind.
        let is_known = self.path.is_zero() || first.overlapped && !self.is_settled;
        if first.t == 0.0 && !is_known {
            let resting = self.search(Arrow { to: self.path.from, ..self.path }, walk);
            if let Some(overlap) = resting.first() {
                return Some(self.overlap(overlap));
            }
        }
        Some(if first.overlapped {
            self.overlap(first)
        } else {
            self.contact(first, moving.ties())
        })
    }

    /// Finds what the mover hits along `path`: its own, or none.
    fn search(self, path: Arrow, walk: &mut dyn FnMut(&mut MeshSearch)) -> MeshSearch<'a> {
        let mut search = MeshSearch::new(self, path);
        walk(&mut search);
        if self.mesh.is_solid {
            search.look_inside();
        } else {
            search.look_for_cover(walk);
        }
        search
    }
}

/// A copy of the mesh in the last rotation that was asked for.
#[derive(Default)]
struct Turned {
    mesh: Option<MoverMesh>,
    rotation: Option<[f64; 4]>,
}

impl Turned {
    fn get<'a>(
        &'a mut self,
        mesh: &'a MoverMesh,
        rotation: Option<[f64; 4]>,
        row: usize,
    ) -> Result<&'a MoverMesh> {
        let Some(quaternion) = rotation else { return Ok(mesh) };
        let copy = self.mesh.get_or_insert_with(|| mesh.clone());
        if self.rotation != rotation {
            let overflow = |_| Fault::NotFinite(f64::INFINITY).at("rotations", row);
            copy.turn(Transform::quaternion(quaternion)).map_err(overflow)?;
            self.rotation = rotation;
        }
        Ok(copy)
    }
}
