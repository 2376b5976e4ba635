//! Adversarial tests of a frustum's margins, on every SIMD level, against exact arithmetic.
//!
//! Packets pass through a triangle's corners and edges, at spacings down to those that rounding blurs, and
//! begin or end on it. `--nocapture` prints the share that docs/numerics.md quotes.

use bytemuck::Zeroable;
use fastrand::Rng;

use super::{Frustum, RayPlaces, TriangleTest};
use crate::backends::simd::leaf::Leaf;
use crate::backends::simd::slab::Slab;
use crate::backends::simd::trace::PACKET;
use crate::backends::simd::trace::packet::Packet;
use crate::backends::simd::trace::tile_rays::TileRays;
use crate::bits::SetBits;
use crate::driver::Isa;
use crate::driver::collect::RayQueryKind;
use crate::driver::tile::Tile;
use crate::error_bounds::ORIGIN_LIMIT;
use crate::geom::{Precision, Transform};
use crate::lanes::{Kernel, Mask, SimdLevel, Supported, TreeLanes};
use crate::predicate::first_contact;
use crate::query::Rays;
use crate::scene::{Object, SceneData};
use crate::sensors::{Camera, Lidar, RayBuffer};
use crate::vector::{Vec3, add, scale, sub};

const RAYS: usize = 16;

/// Stages a tile whose scene has the triangle under test in its first object.
struct Check<'a>(&'a Tile<'a>, &'a mut TileRays);

/// Returns how many rays hit, and the largest share of its margin that an edge function needed.
impl Kernel<(usize, f32)> for Check<'_> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> (usize, f32) {
        let (Self(tile, rows), mut places) = (self, RayPlaces::zeroed());
        let base = tile.scene.base().unwrap();
        let (tree, shape) = (&base.cell.trees[0], base.shape(0));
        rows.rays.load(Isa::best(), tile, 0..tile.len, &base.cell.frame, ORIGIN_LIMIT);
        rows.slabs.reset(&rows.rays, RAYS);
        let live = (0..RAYS).map(|row| u64::from(rows.rays.tmax[row] >= 0.0) << row).sum();
        if live == 0 {
            return (0, 0.0);
        }
        let (frustum, within) =
            Frustum::around::<V::Widest>((rows, 0), live, &tree.bounds, &mut places);
        let (boxes, cull, root) = (frustum.box_test(), frustum.triangle_test(), &tree.bvh.nodes[0]);
        let leaf = Leaf::new::<crate::primitive::Triangle>(tree.rows(), root.children[0]);
        let (functions, behind) = cull.edge_functions::<V>(&leaf);
        let bare = TriangleTest { margin: 0.0, growth: 0.0, ..frustum.triangle_test() }
            .edge_functions::<V>(&leaf)
            .0;
        let span @ [entry, exit] = Slab::<V>::splat(&boxes.slab).spans(root, frustum.dir_signs);
        let [entry_depth, exit_depth] = boxes.depths(span).map(|depths| depths.to_array()[0]);

        let (mut hits, mut share) = (0, 0.0_f32);
        for row in
            SetBits(within).filter(|&row| first_contact(&tile.row(row).ray(), &shape).is_some())
        {
            let limits = V::load(&rows.slabs.limit[row..]);
            let [near, far] = places.depths(row, limits).map(|depths| depths.to_array()[0]);
            assert!(entry.le(exit).bits() & 1 == 1, "the frustum misses the box");
            assert!(entry_depth <= far && near <= exit_depth, "ray {row} misses the box's depths");
            assert!(cull.cull(functions) & !behind & 1 == 1, "the triangle is culled");
            let [x, y] = cull.coordinates(&places).map(|column| V::splat(column[row]));
            for ([a, b, c], [.., bare]) in functions.into_iter().zip(bare) {
                let (value, margin) =
                    (a.mul_add(x, b.mul_add(y, c)).to_array()[0], (c - bare).to_array()[0]);
                assert!(value > 0.0, "ray {row} is screened out");
                share = share.max(1.0 - value / margin);
            }
            hits += 1;
        }
        (hits, share)
    }
}

fn point(rng: &mut Rng) -> Vec3 {
    [(); 3].map(|()| 2.0 * rng.f64() - 1.0)
}

fn power(rng: &mut Rng, exponents: std::ops::Range<i32>) -> f64 {
    2.0_f64.powi(rng.i32(exponents))
}

/// A triangle, and the starts and ends of segments through its outline.
fn case(rng: &mut Rng) -> ([Vec3; 3], [[Vec3; RAYS]; 2]) {
    let shift = if rng.bool() { [0.0; 3] } else { scale(point(rng), power(rng, 0..20)) };
    let [a, mut b, mut across] = [point(rng), point(rng), scale(point(rng), power(rng, -12..1))];
    // A triangle across an axis lies in a face of its box.
    if rng.bool() {
        let axis = rng.usize(..3);
        (b[axis], across[axis]) = (a[axis], 0.0);
    }
    let triangle = [a, b, add(scale(add(a, b), 0.5), across)].map(|corner| add(corner, shift));
    let (corner, spacing) = (rng.usize(..3), power(rng, -30..-2));
    let (from, to) = (triangle[corner], triangle[(corner + 1) % 3]);
    // Some packets nearly lie in the triangle's plane.
    let away =
        add(scale(sub(a, b), rng.f64()), scale(point(rng), [1.0, 0.5, 1e-5][rng.usize(..3)]));
    let (away, family) = (scale(away, power(rng, -12..14)), rng.u8(..4));
    let segments = [(); RAYS].map(|()| {
        let on_edge = add(from, scale(sub(to, from), spacing * f64::from(rng.u8(..8))));
        let stray = scale(point(rng), spacing);
        match family {
            0 => [add(from, away), on_edge],
            1 => [add(on_edge, away), on_edge],
            2 => [add(add(from, away), stray), from],
            _ => [add(add(on_edge, away), stray), on_edge],
        }
    });
    let ends = [0, 1].map(|end| segments.map(|segment| segment[end]));
    (triangle, if rng.bool() { ends } else { [ends[1], ends[0]] })
}

#[test]
fn no_ray_that_hits_is_left_out() {
    let (mut rows, mut hits, mut share) = (bytemuck::zeroed_box::<TileRays>(), 0, 0.0_f32);
    for seed in 0..12_000 {
        let rng = &mut Rng::with_seed(seed);
        let (triangle, [starts, ends]) = case(rng);
        let narrow = |point: Vec3| point.map(|at| at as f32);
        let (triangles, segments) =
            ([triangle.map(narrow)], [starts.map(narrow), ends.map(narrow)]);
        let (wide, precision) = ([triangle], [Precision::F32, Precision::F64][seed as usize % 2]);
        let (object, rays) = match precision {
            Precision::F32 => {
                (Object::soup(&triangles), Rays::segments(&segments[0], &segments[1]))
            }
            Precision::F64 => (Object::soup(&wide), Rays::segments(&starts, &ends)),
        };
        // A point at zero keeps the frame from taking the shift away.
        let anchor = Object::spheres([0.0_f32; 3], 0.0_f32);
        let scene = SceneData::uncut(&[object, anchor][..1 + usize::from(rng.bool())]);
        let rays =
            rays.tmax([1.0_f32, 2.0][rng.usize(..2)]).tmin([0.0_f32, 0.0, 1.0][rng.usize(..3)]);
        for level in SimdLevel::available().filter_map(Supported::new) {
            let found = level.run(Check(&Tile::trusted(&scene, &rays, 0, RAYS), &mut rows));
            (hits, share) = (hits + found.0, share.max(found.1));
        }
    }
    println!("{hits} hits, of which one needed {share:.3} of its margin");
    assert!(hits > 20_000 && share > 0.3, "the cases come nowhere near the bound");
}

struct Start<'a>(&'a Tile<'a>, &'a mut TileRays, &'a mut Packet);

/// Returns how many rays the first packet takes.
impl Kernel<u32> for Start<'_> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> u32 {
        let (Self(tile, rows, packet), mut rays) = (self, u64::MAX);
        let cell = tile.scene.base().unwrap().cell;
        let tree = &cell.trees[0];
        rows.rays.load(Isa::best(), tile, 0..tile.len, &cell.frame, ORIGIN_LIMIT);
        rows.slabs.reset(&rows.rays, PACKET);
        if rows.may_be_packet(0, rays, tree.leaf_size) {
            packet.start::<V>((rows, 0), &mut rays, tree, RayQueryKind::Closest, false);
        }
        rays.count_zeros()
    }
}

#[test]
fn related_rays_form_packets_and_others_do_not() {
    let (rng, eye) = (&mut Rng::with_seed(1), [2.0, 3.0, 0.3]);
    let soup = [(); 500].map(|()| [point(rng); 3].map(|at| add(at, scale(point(rng), 0.1))));
    let scene = SceneData::build(&[Object::soup(&soup)], crate::error::GO_ON).unwrap();
    let (mut rows, mut packet) = (bytemuck::zeroed_box(), bytemuck::zeroed_box());
    let mut taken = |rays: Rays, start| {
        Supported::best().run(Start(
            &Tile::trusted(&scene, &rays, start, PACKET),
            &mut rows,
            &mut packet,
        ))
    };
    let buffers: [RayBuffer<f64>; 3] = [
        Camera::pinhole(eye, [0.0; 3], 0.7).rays(256, 256).unwrap(),
        Camera::orthographic(eye, [0.0; 3], 3.0).rays(256, 256).unwrap(),
        Lidar::new([0.1], 1024).rays(&Transform::IDENTITY).unwrap(),
    ];
    for RayBuffer { origins, directions, .. } in &buffers {
        assert_eq!(taken(Rays::new(origins, directions), PACKET), 64);
    }
    let [origins, directions] = [(); 2].map(|()| [(); PACKET].map(|()| point(rng)));
    let patch = origins.map(|at| add([0.5; 3], scale(at, 0.1)));
    assert_eq!(taken(Rays::segments(&patch, eye.map(|at| at + 2.0)), 0), 64);
    assert_eq!(taken(Rays::new(&origins, &directions), 0), 0);
    assert!(taken(Rays::new([0.0; 3], &directions), 0) < 16, "at most one octant's rays");
}
