//! Rays and points against capsules.

use bulkcast::Precision::{F32, F64};
use bulkcast::Side::{self, Back, Front};
use bulkcast::{Containment, Details, PointQuery, Rays};

use super::SITES;
use crate::support::scenes::{self, rounded};
use crate::support::{
    Body, Delta, Dice, Format, LAYOUTS, OPTIONS, PackedPoints, PackedRays, Primitive, Probe, Spot,
    Subjects, V3, along, build, engines, inner,
};

const POST: Primitive = Primitive::Capsule([[0.0; 3], [0.0, 0.0, 4.0]], 1.0);

/// Checks a ray at every site against the oracle, and its crossings against these.
#[track_caller]
fn crosses(primitives: &[Primitive], origin: V3, direction: V3, expected: &[(u32, Side, f64)]) {
    let body: Body = primitives.iter().copied().collect();
    for site in SITES {
        let probe = Probe::ray(site.point(origin), direction.map(|it| site.length(it)));
        let subjects = Subjects::new(format!("{site:?}"), site.format, site.bodies(&body));
        let from_surface = Probe { on_surface: [Delta::Distance(0.0), Delta::Off], ..probe };
        subjects.check_rays(site.format, &[probe]);
        subjects.check_rays_with(site.format, &[from_surface], &OPTIONS[3..4]);
        let all = subjects.scenes[0].1.all(&PackedRays::new(site.format, &[probe]).view()).unwrap();
        let found = all.of_ray(0).map(|it| (it.primitive, it.side, (it.t * 1e3).round() / 1e3));
        assert_eq!(Vec::from_iter(found), expected, "{site:?}");
    }
}

#[test]
fn along_the_axis() {
    let up = [0.0, 0.0, 1.0];
    crosses(&[POST], [0.0, 0.0, -3.0], up, &[(0, Front, 2.0), (0, Back, 8.0)]);
    crosses(&[POST], [0.0, 0.0, 9.0], [0.0, 0.0, -2.0], &[(0, Front, 2.0), (0, Back, 5.0)]);
    crosses(&[POST], [0.0, 0.0, 2.0], up, &[(0, Back, 3.0)]);
    crosses(&[POST], [1.0 + 1.0 / 65536.0, 0.0, -3.0], up, &[]);
}

#[test]
fn a_line_in_the_side_enters_and_leaves_at_the_rims() {
    let up = [0.0, 0.0, 1.0];
    crosses(&[POST], [1.0, 0.0, -3.0], up, &[(0, Front, 3.0), (0, Back, 7.0)]);
    crosses(&[POST], [0.0, -1.0, 1.0], up, &[(0, Back, 3.0)]);
}

#[test]
fn across_the_side_and_the_rims() {
    let east = [1.0, 0.0, 0.0];
    for z in [0.0, 1.5, 4.0] {
        crosses(&[POST], [-3.0, 0.0, z], east, &[(0, Front, 2.0), (0, Back, 4.0)]);
        crosses(&[POST], [-3.0, 1.0, z], east, &[(0, Front, 3.0), (0, Back, 3.0)]);
    }
    crosses(&[POST], [-3.0, 0.0, 5.0], east, &[(0, Front, 3.0), (0, Back, 3.0)]);
    crosses(&[POST], [-3.0, 0.0, -4.0], [1.0, 0.0, 2.0], &[(0, Front, 2.0), (0, Back, 4.0)]);
}

#[test]
fn a_wire_is_hit_only_exactly() {
    let wire = [Primitive::Capsule([[0.0; 3], [2.0, 4.0, 6.0]], 0.0)];
    crosses(&wire, [-2.0, 2.0, 3.0], [1.0, 0.0, 0.0], &[(0, Front, 3.0), (0, Back, 3.0)]);
    crosses(&wire, [-2.0, 2.0, 3.0 + 1.0 / 65536.0], [1.0, 0.0, 0.0], &[]);
    crosses(&wire, [-1.0, -2.0, -3.0], [1.0, 2.0, 3.0], &[(0, Front, 1.0), (0, Back, 3.0)]);
}

#[test]
fn links_of_a_chain_tie_on_the_ball_that_they_share() {
    let joints = [[4.0, 0.0, 0.0], [0.0; 3], [0.0, 4.0, 0.0], [0.0, 4.0, 4.0]];
    let chain = [2, 1, 0].map(|at| Primitive::Capsule([joints[at], joints[at + 1]], 1.25));
    let through = [(1, Front, 2.0), (2, Front, 2.0), (1, Back, 4.0), (2, Back, 4.0)];
    crosses(&chain, [-0.75, 0.0, -3.0], [0.0, 0.0, 1.0], &through);
    let along_a_link = [(1, Front, 1.75), (2, Front, 1.75), (1, Back, 4.25), (2, Back, 8.25)];
    crosses(&chain, [-3.0, 0.0, 0.0], [1.0, 0.0, 0.0], &along_a_link);
}

#[test]
fn points_on_the_axis_the_side_and_the_ends() {
    let cases = [
        ([0.0, 0.0, 2.0], Containment::Inside, -1.0),
        ([0.0, 0.0, 4.0], Containment::Inside, -1.0),
        ([0.0, -1.0, 3.0], Containment::OnSurface, 0.0),
        ([0.0, 0.0, -1.0], Containment::OnSurface, 0.0),
        ([3.0, 4.0, 1.0], Containment::Outside, 4.0),
        ([0.0, 3.0, 8.0], Containment::Outside, 4.0),
    ];
    for site in SITES {
        let subjects = Subjects::new("post", site.format, site.bodies(&Body::from_iter([POST])));
        let spots = cases.map(|it| Spot::from(site.point(it.0)));
        subjects.check_points(site.format, &spots);
        subjects.check_within(site.format, &spots);
        for (spot, (_, place, distance)) in spots.iter().zip(cases) {
            let (scene, query) = (&subjects.scenes[0].1, PointQuery::new(spot.point));
            let found = scene.nearest(query.signed(true)).unwrap().get(0).unwrap().distance;
            assert_eq!(scene.contains(query).unwrap()[0], place, "{spot:?}");
            assert!((found / site.length(1.0) - distance).abs() < 1e-8, "{spot:?}: {found}");
        }
    }
}

#[test]
fn from_an_end_of_the_axis_the_nearest_surface_is_not_the_buried_half_of_its_ball() {
    let ends = [[0.0; 3], [1.0, 2.0, 2.0]];
    let subjects =
        Subjects::new("ends", Format::F64, vec![Body::from_iter([Primitive::Capsule(ends, 0.5)])]);
    subjects.check_points(Format::F64, &ends.map(Spot::from));
    for (engine, scene) in &subjects.scenes {
        let rays = Rays::new(ends[0], &[[-1.0, -2.0, -2.0], [0.0, 0.0, -1.0]]);
        for hit in scene.closest(&rays.solid(true).details(Details::ALL)).unwrap().iter() {
            assert!(inner(hit.unwrap().normal.unwrap(), ends[1]) < 1e-9, "{engine}: {hit:?}");
        }
    }
}

#[test]
fn a_capsule_of_no_length_decides_as_the_sphere_does() {
    for (seed, make) in [scenes::lattice, scenes::random, scenes::slivers].into_iter().enumerate() {
        let format = Format([F32, F64][seed % 2], LAYOUTS[seed]);
        let dice = &mut Dice::new(seed as u64, format.0);
        let balls = rounded(format.0, &make(dice)[1..2]);
        let capsules = [balls[0].map(|it| match it {
            Primitive::Sphere(center, radius) => Primitive::Capsule([center; 2], radius),
            _ => unreachable!(),
        })];
        let probes = dice.probes(&balls, 300, seed == 1, true);
        let rays = PackedRays::new(format, &probes);
        let points = probes.iter().map(|it| dice.round(along(it.origin, 1.0, it.direction())));
        let points = PackedPoints::new(format, points);
        for (name, engine) in engines() {
            let [ours, theirs] = [&capsules[..], &balls].map(|bodies| {
                let (scene, rays) =
                    (build(engine, format, bodies), rays.view().details(Details::ALL));
                let (all, first) =
                    (scene.all(&rays).unwrap(), scene.closest(&rays.solid(true)).unwrap());
                let hits = all.hits().iter().chain(first.iter());
                let hits: Vec<_> = hits.map(|hit| hit.map(|it| (it.primitive, it.side))).collect();
                assert!(all.hits().len() > 50);
                (all.offsets().to_vec(), hits, scene.contains(points.view()).unwrap().into_vec())
            });
            assert!(ours == theirs, "seed {seed}, {name}");
        }
    }
}
