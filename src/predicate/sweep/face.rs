//! One face of a moving mesh against a ball with volume.
//!
//! The face `F` at position `p` is as far from the centre `c` as `p` is from the triangle `c − F`. So this is
//! a sphere's sweep along the mover's path, against that triangle.

use super::approach::Path;
use super::rounded_triangle::{RoundedTriangle, VoronoiRegion};
use super::voronoi::{
    Approach, Entry, LeastOffset, Normal, Outward, StartsClosing, VoronoiRegions, approach,
};
use crate::exact::Big;
use crate::predicate::front_normal;
use crate::primitive::{Sphere, Triangle};
use crate::vector::{Each, Vec3, scale};

pub(crate) struct BallPair {
    /// `−F`.
    reflected: Triangle,
    center: Vec3,
    path: Path,
    seed: VoronoiRegion,
    approach: Approach<VoronoiRegion>,
}

impl BallPair {
    /// The face moves from `from` to `to`, and may have no area.
    pub fn new(face: [Vec3; 3], ball: &Sphere, from: Vec3, to: Vec3) -> Self {
        let reflected = Triangle { corners: face.each(|corner| scale(corner, -1.0)) };
        let seed = if front_normal(&reflected).is_some() {
            VoronoiRegion::Face
        } else {
            VoronoiRegion::Corner(0)
        };
        let path = Path { from, to, radii: [ball.radius, 0.0] };
        let pair = Self { reflected, center: ball.center, path, seed, approach: Approach::Misses };
        Self { approach: approach(&pair.core()), ..pair }
    }

    fn core(&self) -> RoundedTriangle<'_, Vec3> {
        RoundedTriangle {
            path: self.path,
            triangle: &self.reflected,
            shift: self.center,
            seed: self.seed,
        }
    }

    /// Whether the face is ever in the ball's interior.
    pub fn enters(&self) -> bool {
        matches!(self.approach, Approach::StartsWithin(_) | Approach::Enters(_))
    }

    /// If they only touch, a direction in which a shift of the path parts them.
    pub fn touching_side(&self) -> Option<[Big; 3]> {
        let Approach::Touches(region) = self.approach else { return None };
        Some(self.core().ask(region, LeastOffset))
    }

    /// When they first meet, and the normal from the ball to the face then. `None` if the face starts within
    /// the ball, or never meets it.
    pub fn entry(&self) -> Option<(f64, Vec3)> {
        let (Approach::Enters(region) | Approach::Touches(region)) = self.approach else {
            return None;
        };
        let core = self.core();
        let normal = match core.ask(region, StartsClosing) {
            true => core.ask(region, Normal),
            false => core.ask(region, Outward),
        };
        Some((core.ask(region, Entry), normal?))
    }
}
