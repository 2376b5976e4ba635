//! How an open mesh can hit although no face enters anything.
//!
//! A pair that only touches still meets after the shifts of a convex cone. The mover hits once the cones
//! of all such pairs leave no direction free, as when it comes edge first at a seam of a wall.

use super::FaceHit;
use crate::memory::{self, TryGrow};
use crate::predicate::mesh::{Normal, Pair, SeparatingAxis, Uncovered};

/// What a search keeps of the pairs that touch.
pub(super) enum TouchingCones {
    /// In the first traversal: for each pair, one direction that parts it.
    Sides(Vec<SeparatingAxis>),
    /// The first traversal has met a pair whose direction is no [`SeparatingAxis`].
    Unknown,
    /// In the second: each pair's cone, by its outward normals.
    Cones(Vec<(FaceHit, Vec<Normal>)>),
}

impl TouchingCones {
    /// `touch` describes the pair's hit, given its entry.
    pub fn add(
        &mut self,
        pair: &Pair,
        side: SeparatingAxis,
        touch: impl FnOnce(Option<f64>) -> FaceHit,
    ) -> memory::Result<()> {
        match self {
            Self::Sides(sides) if sides.last() != Some(&side) => sides.try_push(side),
            Self::Cones(cones) => {
                let Some(sides) = pair.cone() else { return Ok(()) };
                let normals = memory::collect(sides.into_iter().map(Normal::from))?;
                cones.try_push((touch(pair.entry()), normals))
            }
            _ => Ok(()),
        }
    }

    /// A ball or a capsule counts as the half-space of its tangent plane.
    pub fn add_round(
        &mut self,
        side: Normal,
        touch: impl FnOnce() -> FaceHit,
    ) -> memory::Result<()> {
        match self {
            Self::Cones(cones) => cones.try_push((touch(), memory::collect([side])?))?,
            _ => *self = Self::Unknown,
        }
        Ok(())
    }
}

/// The hits of the pairs that complete a cover, if that happens before a face has `entered`.
pub(super) fn covering(
    mut cones: Vec<(FaceHit, Vec<Normal>)>,
    entered: f64,
) -> memory::Result<impl Iterator<Item = FaceHit>> {
    // Pairs that touch from the start and are not arriving come first, and count as `overlapped`
    // until here. So one that completes a cover in motion has a normal that opposes it.
    cones.retain(|(touch, _)| touch.t < entered);
    cones.sort_unstable_by_key(|(touch, _)| touch.rank());
    let (mut free, mut last) = (Uncovered::everything(), None);
    for (touch, cone) in &cones {
        if free.remove(cone)? {
            last = Some((touch.t, touch.overlapped));
            break;
        }
    }
    let tied =
        cones.into_iter().filter(move |(touch, _)| Some((touch.t, touch.overlapped)) == last);
    Ok(tied.map(|(touch, _)| FaceHit { overlapped: false, ..touch }))
}
