//! Each shape of mover against each kind of primitive.

use super::segment::{self, Segment, WithAxis};
use super::solid::{self, BoxCore};
use super::{Bracket, Mover, Slabbed, SweepLanes, triangle};
use crate::backends::simd::filter::triangle::raised;
use crate::backends::simd::filter::{Rows, dot};
use crate::lanes::Lanes;
use crate::primitive::{Aabb, Capsule, Kind, Primitive, Sphere};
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
            $crate::geom::ConvexKind::Capsule => {
                type $M = $crate::primitive::Capsule;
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
                    .rounded([radius + sweep.radius, margin], sweep)
            }
            Kind::Box => {
                let (core, margin) = solid::aabb(rows, sweep);
                core.rounded([sweep.radius, margin], sweep)
            }
            Kind::Capsule => {
                let ([middle, half], radius, margin) = segment::capsule(rows, sweep);
                let edges = [middle, half, [V::splat(0.0); 3]];
                segment::rounded(
                    &Segment { middle, half },
                    edges,
                    [radius + sweep.radius, margin],
                    sweep,
                )
            }
        }
    }

    #[inline(always)]
    fn support<V: Lanes>(direction: [V; 3], sweep: &SweepLanes<V>) -> V {
        dot(direction, direction).sqrt() * sweep.radius
    }

    #[inline(always)]
    fn finish_triangle<V: Lanes>(triangle: Slabbed<V>, sweep: &SweepLanes<V>) -> Bracket<V> {
        triangle::advance_round(&triangle.triangle, &triangle, sweep)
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
            Kind::Capsule => {
                let ([middle, half_axis], radius, margin) = segment::capsule(rows, sweep);
                let core = WithAxis { shape: BoxCore { middle, half: sweep.core }, half_axis };
                segment::rounded(&core, [middle, sweep.core, half_axis], [radius, margin], sweep)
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

impl Mover for Capsule {
    #[inline(always)]
    fn bracket<V: Lanes, P: Primitive>(rows: &impl Rows<V>, sweep: &SweepLanes<V>) -> Bracket<V> {
        let half_axis = sweep.core;
        match P::KIND {
            Kind::Triangle => triangle::bracket::<V, Self>(rows, sweep),
            Kind::Sphere => {
                let (middle, radius, margin) = solid::ball(rows, sweep);
                let edges = [middle, half_axis, [V::splat(0.0); 3]];
                segment::rounded(
                    &Segment { middle, half: half_axis },
                    edges,
                    [radius + sweep.radius, margin],
                    sweep,
                )
            }
            Kind::Box => {
                let (shape, margin) = solid::aabb(rows, sweep);
                let edges = [shape.middle, shape.half, half_axis];
                segment::rounded(
                    &WithAxis { shape, half_axis },
                    edges,
                    [sweep.radius, margin],
                    sweep,
                )
            }
            Kind::Capsule => {
                let ([middle, half], radius, margin) = segment::capsule(rows, sweep);
                let core = WithAxis { shape: Segment { middle, half }, half_axis };
                segment::rounded(
                    &core,
                    [middle, half, half_axis],
                    [radius + sweep.radius, margin],
                    sweep,
                )
            }
        }
    }

    #[inline(always)]
    fn support<V: Lanes>(direction: [V; 3], sweep: &SweepLanes<V>) -> V {
        <Sphere as Mover>::support(direction, sweep) + dot(direction, sweep.core).abs()
    }

    #[inline(always)]
    fn finish_triangle<V: Lanes>(triangle: Slabbed<V>, sweep: &SweepLanes<V>) -> Bracket<V> {
        triangle::advance_round(
            &WithAxis { shape: triangle.triangle, half_axis: sweep.core },
            &triangle,
            sweep,
        )
    }
}
