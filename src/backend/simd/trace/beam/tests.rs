//! Pictures fly as beams, and no stretch leaves out a ray that hits.

use fastrand::Rng;

use super::super::walk::Memory;
use crate::backend::simd::SimdLevel;
use crate::backend::simd::filter::{Filter, TriangleLanes, Triangles};
use crate::backend::simd::lanes::{Kernel, Mask, Supported, TreeLanes};
use crate::backend::simd::leaf::Leaf;
use crate::geom::{Camera, Lidar, Ray, RayBuffer, Rays, Transform};
use crate::host::tile::Tile;
use crate::predicate::first_contact;
use crate::scene::{Object, World};
use crate::vector::{add, scale, sub};

/// What became of a tile of rays at a scene of one leaf.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    in_beams: usize,
    /// Ahead of the origin or behind it.
    hits: usize,
    /// Rays that are within a stretch, and miss.
    spare: usize,
}

struct Check<'a>(&'a Tile<'a>, &'a mut Memory);

impl Kernel<Tally> for Check<'_> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> Tally {
        let (Self(tile, memory), mut tally) = (self, Tally::default());
        let (tree, bodies) = (&tile.world.trees[0], &tile.world.bodies);
        memory.rays.load(tile);
        if !memory.find_beams::<V>(tree, tile.len) {
            return tally;
        }
        let leaf = Leaf::new::<Triangles>(tree.rows(), tree.bvh.nodes[0].children[0]);
        for beam in &memory.beams.each[..memory.beams.len] {
            let stretch = TriangleLanes::<V>::from_leaf(&leaf).stretch(&beam.ends);
            tally.in_beams += usize::from(beam.len);
            for (at, lane) in
                (0..beam.len.into()).flat_map(|at| (0..tree.len).map(move |it| (at, it)))
            {
                let (ray, shape) =
                    (tile.row(usize::from(beam.start) + at).ray(), bodies.shape(tree.ids[lane]));
                let behind = Ray { head: ray.tail, tail: ray.head, ..ray };
                let hits = [ray, behind].iter().any(|half| first_contact(half, &shape).is_some());
                let is_within = stretch.overlaps([at, at]).bits() >> lane & 1 == 1;
                assert!(is_within || !hits, "ray {at} of a beam is left out: {ray:?}, {shape:?}");
                tally.hits += usize::from(hits);
                tally.spare += usize::from(is_within && !hits);
            }
        }
        tally
    }
}

fn check(soup: &[[[f32; 3]; 3]], rays: &Rays, memory: &mut Memory) -> Tally {
    let (world, mut tally) = (World::build([Object::soup(soup)]).unwrap(), Tally::default());
    for level in SimdLevel::available().filter_map(Supported::new) {
        let run = |tile: &Tile| Ok(level.run(Check(tile, memory)));
        tally = Tile::with(&world, rays, 0, rays.rows().unwrap(), run).unwrap();
    }
    tally
}

fn point(rng: &mut Rng) -> [f32; 3] {
    [(); 3].map(|()| 2.0 * rng.f32() - 1.0)
}

#[test]
fn generated_rays_form_tight_beams_and_random_rays_none() {
    let (rng, mut memory) = (&mut Rng::with_seed(1), bytemuck::zeroed_box::<Memory>());
    let (soup, eye) = ([(); 8].map(|()| [(); 3].map(|()| point(rng))), [2.0, 3.0, 0.3]);
    let buffers: [RayBuffer<f32>; 3] = [
        Camera::pinhole(eye, [0.0; 3], 0.7).rays(256, 256).unwrap(),
        Camera::orthographic(eye, [0.0; 3], 3.0).rays(256, 256).unwrap(),
        Lidar::new([0.1; 64], 1024).rays(&Transform::IDENTITY).unwrap(),
    ];
    for RayBuffer { origins, directions, .. } in &buffers {
        let middle = 1 << 15..(1 << 15) + 1024;
        let rays = Rays::new(&origins[middle.clone()], &directions[middle]);
        let tally = check(&soup, &rays, &mut memory);
        assert!(
            tally.in_beams > 900 && tally.hits > 100 && tally.spare < tally.hits / 4,
            "{tally:?}"
        );
    }
    let [origins, directions] = [(); 2].map(|()| [(); 1024].map(|()| point(rng)));
    assert_eq!(check(&soup, &Rays::new(&origins, &directions), &mut memory).in_beams, 0);
}

/// Runs of segments pass exactly through a corner, with spacings down to those that rounding blurs.
#[test]
fn a_ray_through_a_corner_is_within_its_stretch() {
    let (mut memory, mut hits) = (bytemuck::zeroed_box::<Memory>(), 0);
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let (thinness, distance) = (0.5_f32.powi(rng.i32(0..12)), 2.0_f32.powi(rng.i32(-2..10)));
        let [a, b] = [point(rng), point(rng)];
        let triangle = [a, b, add(scale(add(a, b), 0.5), scale(point(rng), thinness))];
        let (corner, spacing) = (triangle[rng.usize(..3)], 0.5_f32.powi(rng.i32(7..26)));
        // Some runs nearly lie in the triangle's plane.
        let away =
            add(scale(sub(a, b), rng.f32()), scale(point(rng), 0.5_f32.powi(rng.i32(0..3).pow(4))));
        let [shift, turn] =
            [(); 2].map(|()| scale(point(rng), spacing * f32::from(rng.u8(..3) > 0)));
        let (middle, bend) = (rng.i16(0..16), rng.f32() * f32::from(rng.bool()) / 128.0);
        let run = |through: [f32; 3], step: [f32; 3]| -> [[f32; 3]; 16] {
            std::array::from_fn(|at| {
                let at = f32::from(at as i16 - middle);
                add(through, scale(step, at + bend * at * at))
            })
        };
        let (starts, ends) = (run(add(corner, scale(away, distance)), shift), run(corner, turn));
        hits += check(&[triangle], &Rays::segments(&starts, &ends).tmax(2.0_f32), &mut memory).hits;
    }
    assert!(hits > 5000, "{hits} hits prove little");
}
