//! Each shape of mover against each kind of primitive.

use super::solid::{self, BoxCore};
use super::{Bracket, Mover, Slabbed, SweepLanes, triangle};
use crate::backends::simd::filter::triangle::raised;
use crate::backends::simd::filter::{Rows, dot};
use crate::lanes::Lanes;
use crate::primitive::{Aabb, Kind, Primitive, Sphere};
use crate::vector::add;

/// Evaluates `$body` with `$M` as the [`Mover`] of a [`ConvexKind`](crate::geom::ConvexKind).
macro_rules! with_mover {
    ($kind:expr, $M:ident => $body:expr) => {
        match $kind {
            $crate::geom::ConvexKind::Sphere => {
                type $M = $crate::primitive::Sphere;
                $body
            }
            $crate::geom::ConvexKind::Box => {
                type $M = $crate::primitive::Aabb;
                $body
            }
        }
    };
}
pub(in crate::backends::simd) use with_mover;

impl Mover for Sphere {
    #[inline(always)]
    fn bracket<V: Lanes, P: Primitive>(rows: &impl Rows<V>, sweep: &SweepLanes<V>) -> Bracket<V> {
        match P::KIND {
            Kind::Triangle => triangle::bracket::<V, Self>(rows, sweep),
            Kind::Sphere => {
                let (middle, radius, margin) = solid::ball(rows, sweep);
                BoxCore { middle, half: [V::splat(0.0); 3] }
                    .rounded([radius + sweep.half_extents[0], margin], sweep)
            }
            Kind::Box => {
                let (core, margin) = solid::aabb(rows, sweep);
                core.rounded([sweep.half_extents[0], margin], sweep)
            }
        }
    }

    #[inline(always)]
    fn support<V: Lanes>(direction: [V; 3], sweep: &SweepLanes<V>) -> V {
        dot(direction, direction).sqrt() * sweep.half_extents[0]
    }

    #[inline(always)]
    fn finish_triangle<V: Lanes>(triangle: Slabbed<V>, sweep: &SweepLanes<V>) -> Bracket<V> {
        triangle::advance_sphere(triangle, sweep)
    }
}

impl Mover for Aabb {
    #[inline(always)]
    fn bracket<V: Lanes, P: Primitive>(rows: &impl Rows<V>, sweep: &SweepLanes<V>) -> Bracket<V> {
        match P::KIND {
            Kind::Triangle => triangle::bracket::<V, Self>(rows, sweep),
            Kind::Sphere => {
                let (middle, radius, margin) = solid::ball(rows, sweep);
                BoxCore { middle, half: sweep.half_extents }.rounded([radius, margin], sweep)
            }
            Kind::Box => {
                let (BoxCore { middle, half }, margin) = solid::aabb(rows, sweep);
                let sum = BoxCore { middle, half: add(half, sweep.half_extents) };
                sum.windows([V::splat(0.0), margin], sweep).bracket(V::all())
            }
        }
    }

    #[inline(always)]
    fn support<V: Lanes>(direction: [V; 3], sweep: &SweepLanes<V>) -> V {
        dot(raised(direction, V::splat(0.0)), sweep.half_extents)
    }

    #[inline(always)]
    fn finish_triangle<V: Lanes>(triangle: Slabbed<V>, sweep: &SweepLanes<V>) -> Bracket<V> {
        triangle::edge_slabs(triangle, sweep)
    }
}
