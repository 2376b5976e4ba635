//! How an open mesh can hit although no face enters anything.
//!
//! A pair that only touches still meets after the shifts of a convex cone. The mover hits once the cones
//! of all such pairs leave no direction free, as when it comes edge first at a seam of a wall.

use super::search::{MeshSearch, Touch};
use crate::predicate::mesh::{Axis, Normal, Pair, Uncovered, has_way_out};

/// What a search keeps of the pairs that touch.
pub(super) enum Hindrances {
    /// In the first walk: for each pair, one direction that parts it.
    Sides(Vec<Axis>),
    /// The first walk has met a pair whose direction is no [`Axis`].
    Unknown,
    /// In the second: each pair's cone, by its outward normals.
    Cones(Vec<(Touch, Vec<Normal>)>),
}

impl Hindrances {
    /// `touch` describes the pair's hit, given its entry.
    pub fn add(&mut self, pair: &Pair, side: Axis, touch: impl FnOnce(Option<f64>) -> Touch) {
        match self {
            Self::Sides(sides) if sides.last() != Some(&side) => sides.push(side),
            Self::Cones(cones) => {
                let normals =
                    pair.cone().map(|sides| sides.into_iter().map(Normal::from).collect());
                cones.extend(normals.map(|normals| (touch(pair.entry()), normals)));
            }
            _ => {}
        }
    }

    /// A ball counts as the half-space of its tangent plane.
    pub fn add_ball(&mut self, side: Normal, touch: impl FnOnce() -> Touch) {
        match self {
            Self::Cones(cones) => cones.push((touch(), vec![side])),
            _ => *self = Self::Unknown,
        }
    }
}

impl MeshSearch<'_> {
    /// Notes the pair that completes a cover, if that happens before any face enters.
    pub(super) fn look_for_cover(&mut self, walk: &mut dyn FnMut(&mut MeshSearch)) {
        let entered = self.first().map_or(f64::INFINITY, |first| first.t);
        if entered == 0.0
            || matches!(&self.hindrances, Hindrances::Sides(sides) if has_way_out(sides))
        {
            return;
        }
        self.hindrances = Hindrances::Cones(Vec::new());
        self.forget_planes();
        walk(self);
        let Hindrances::Cones(mut cones) =
            std::mem::replace(&mut self.hindrances, Hindrances::Unknown)
        else {
            return;
        };
        // Pairs that touch from the start and are not arriving come first, and count as `overlapped`
        // until here. So one that completes a cover in motion has a normal that opposes it.
        cones.retain(|(touch, _)| touch.t < entered);
        cones.sort_unstable_by_key(|(touch, _)| touch.rank());
        let mut free = Uncovered::everything();
        let Some(&(last, _)) = cones.iter().find(|(_, cone)| free.remove(cone)) else { return };
        for &(touch, _) in &cones {
            if (touch.t, touch.overlapped) == (last.t, last.overlapped) {
                self.note(Touch { overlapped: false, ..touch });
            }
        }
    }
}
