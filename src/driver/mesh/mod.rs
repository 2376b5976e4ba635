//! Moving meshes against a scene.

mod finish;
mod open;
mod placement;
mod search;
mod solid;

use std::ops::Range;

pub(crate) use placement::MoverPlacement;
pub(crate) use search::MeshSearch;

use super::Query;
use super::isa::Isa;
use super::sweep::{Choice, SweepOutput};
use crate::error::{Fault, Result};
use crate::geom::{Sides, Transform};
use crate::predicate::mesh::ExactVector;
use crate::query::Sweeps;
use crate::scene::{MoverMesh, Name, SceneData, TurnedMesh, Visibility};

/// One mover's sweep.
#[derive(Clone, Copy)]
pub(crate) struct MeshRow<'a> {
    pub scene: &'a SceneData,
    pub mesh: &'a TurnedMesh<'a>,
    pub path: ExactVector,
    sides: Sides,
    visibility: Visibility,
    /// Whether even an overlap must name the least primitive.
    is_canonical: bool,
}

/// A hit of one primitive.
#[derive(Clone, Copy, Debug)]
struct FaceHit {
    pub t: f64,
    pub overlapped: bool,
    pub name: Name,
    /// `None` if the primitive is within the mover.
    pub face: Option<u32>,
}

impl FaceHit {
    pub fn rank(&self) -> (u64, bool, Name, Option<u32>) {
        (self.t.to_bits(), !self.overlapped, self.name, self.face)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct MeshSweepQuery<'a> {
    pub scene: &'a SceneData,
    pub sweeps: &'a Sweeps<'a>,
    pub mesh: &'a MoverMesh,
}

/// One row's searches: along its path, and then perhaps at rest at its start.
pub(crate) struct MeshCollector<'a> {
    /// The one that is being made.
    pub search: MeshSearch<'a>,
    /// The finished one along the path, once that at rest has begun.
    moving: Option<MeshSearch<'a>>,
    wants_impact: bool,
}

impl<'q> Query for MeshSweepQuery<'q> {
    type Output = SweepOutput<'q>;
    type Memory = Turned<'q>;
    type Collector<'a>
        = MeshCollector<'a>
    where
        Self: 'a;

    /// One costs as much as some tens of rays.
    const TILE_ROWS: usize = 64;

    fn begin_tile(&self, _: Isa, rows: Range<usize>) -> Result<Turned<'q>> {
        super::sweep::check(self.scene, self.sweeps, rows)?;
        Ok(Turned { mesh: TurnedMesh::unturned(self.mesh), rotation: None })
    }

    fn start<'a>(
        &'a self,
        turned: &'a mut Turned<'q>,
        rows: Range<usize>,
        out: &SweepOutput,
    ) -> Result<MeshCollector<'a>> {
        let (Self { scene, sweeps: Sweeps { movers, to }, .. }, at) = (*self, rows.start);
        let row = MeshRow {
            scene,
            mesh: turned.get(movers.rotation(at), at)?,
            path: ExactVector { from: movers.positions.get(at), to: to.get(at) },
            sides: movers.sides,
            visibility: movers.visibility.get(at),
            is_canonical: out.choice() != Choice::Any,
        };
        let wants_impact = !matches!(out, SweepOutput::Overlaps(_));
        Ok(MeshCollector { search: MeshSearch::new(row, row.path), moving: None, wants_impact })
    }

    fn needs_another_traversal(
        MeshCollector { search, moving, wants_impact }: &mut MeshCollector,
    ) -> bool {
        let row = search.row;
        if row.mesh.is_solid {
            search.look_inside();
        } else if search.needs_cones() {
            return true;
        }
        // A search that meets an overlap stops there, and only one at rest sees every kind.
        let may_overlap =
            |first: FaceHit| first.t == 0.0 && (!first.overlapped || row.is_canonical);
        let must_rest =
            *wants_impact && !search.path.is_zero() && search.first().is_some_and(may_overlap);
        if must_rest {
            let resting = MeshSearch::new(row, ExactVector { to: row.path.from, ..row.path });
            *moving = Some(std::mem::replace(search, resting));
        }
        must_rest
    }

    fn finish(
        _: Isa,
        collector: &mut MeshCollector,
        out: &mut SweepOutput,
        at: usize,
    ) -> Result<usize> {
        let MeshCollector { search, moving, .. } = collector;
        let refined = search.refined || moving.as_ref().is_some_and(|it| it.refined);
        search.outcome.and(moving.as_ref().map_or(Ok(()), |it| it.outcome))?;
        // All hits at rest are overlaps, and so come first.
        let search = moving.as_mut().filter(|_| search.first().is_none()).unwrap_or(search);
        let (row, first) = (search.row, search.first());
        match out {
            SweepOutput::Lists(..) => unreachable!("meshes have no such query"),
            SweepOutput::Impacts(out, _) => {
                let impact = match first {
                    Some(it) if !it.overlapped => Some(row.contact(it, search.ties())?),
                    first => first.map(|it| row.overlap(it)),
                };
                out.set(at, impact);
            }
            SweepOutput::Overlaps(out) => out[at] = first.is_some(),
        }
        Ok(refined.into())
    }
}

/// The mesh in the last rotation that was asked for.
pub(crate) struct Turned<'q> {
    mesh: TurnedMesh<'q>,
    rotation: Option<[f64; 4]>,
}

impl<'q> Turned<'q> {
    fn get(&mut self, rotation: Option<[f64; 4]>, row: usize) -> Result<&TurnedMesh<'q>> {
        if let Some(quaternion) = rotation.filter(|_| rotation != self.rotation) {
            let turned = self.mesh.turn(Transform::quaternion(quaternion));
            turned.ok_or_else(|| Fault::NotFinite(f64::INFINITY).at("rotations", row))?;
            self.rotation = rotation;
        }
        Ok(&self.mesh)
    }
}
