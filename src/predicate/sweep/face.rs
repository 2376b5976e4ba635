//! One face of a moving mesh against a ball or a capsule with volume.
//!
//! The face `F` at position `p` is as far from the axis `S` as `p` is from `S − F`. So this is a sphere's sweep along
//! the mover's path, against that core.

use super::segment_sum::{FaceEntry, SegmentSum, SumApproach};
use super::voronoi::{LeastOffset, VoronoiRegions};
use crate::exact::Big;
use crate::primitive::Capsule;
use crate::vector::Vec3;

pub(crate) struct RoundPair {
    sum: SegmentSum,
    approach: SumApproach,
}

impl RoundPair {
    /// The face moves from `from` to `to`, and may have no area. A ball is a capsule of no length.
    pub fn new(face: [Vec3; 3], capsule: &Capsule, from: Vec3, to: Vec3) -> Self {
        let sum = SegmentSum::of_face(face, capsule, from, to);
        Self { approach: sum.approach(), sum }
    }

    /// Whether the face is ever in the capsule's interior.
    pub fn enters(&self) -> bool {
        matches!(self.approach, SumApproach::StartsWithin(_) | SumApproach::Enters(_))
    }

    /// If they only touch, a direction in which a shift of the path parts them.
    pub fn touching_side(&self) -> Option<[Big; 3]> {
        let SumApproach::Touches = self.approach else { return None };
        self.sum.first_touched().map(|(core, region, _)| core.ask(region, LeastOffset))
    }

    /// When they first meet. `None` if the face starts within the capsule, or never meets it.
    pub fn entry(&self) -> Option<f64> {
        self.first().map(|entry| entry.t)
    }

    /// The normal from the capsule to the face then, and the point where they touch.
    pub fn contact(&self) -> Option<(Vec3, Vec3)> {
        self.first().map(|entry| (entry.normal, self.sum.point(entry)))
    }

    fn first(&self) -> Option<FaceEntry> {
        match self.approach {
            SumApproach::Enters(entry) => Some(entry),
            SumApproach::Touches => self.sum.first_touched().map(|(.., entry)| entry),
            SumApproach::StartsWithin(_) | SumApproach::Misses => None,
        }
    }
}
