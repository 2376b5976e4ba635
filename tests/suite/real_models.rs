//! Scans, CAD parts, a city, a terrain and a protein from `../shared/data`.

use bulkcast::io::Model;
use bulkcast::{Precision, Scene, Shape, Sides};

use crate::support::properties::{check_economy, check_watertight, vertices_and_edges};
use crate::support::scenes::moved;
use crate::support::{Body, Dice, Format, Layout, Primitive, Subjects, V3, along, data, largest};

pub fn read(name: &str) -> (Format, Body) {
    let scene = Scene::new([Model::read(data(name)).unwrap().object()]).unwrap();
    let primitives = (0..).map_while(|index| scene.shape(0, index)).map(|shape| match shape {
        Shape::Triangle(triangle) => Primitive::Triangle(triangle.corners()),
        Shape::Sphere(sphere) => Primitive::Sphere(sphere.center(), sphere.radius()),
        other => panic!("{name} has a {other:?}"),
    });
    (Format(scene.precision(), Layout::Rows), primitives.collect())
}

fn subjects(name: &str) -> Subjects {
    let (format, body) = read(name);
    Subjects::new(name, format, vec![body])
}

/// The middle of a closed mesh, or else a random point inside it.
fn inner_point(subjects: &Subjects) -> V3 {
    let (mut dice, [min, max]) = (Dice::new(0, subjects.precision), subjects.bodies[0].bounds());
    let middle = dice.round(along(min, 0.5, along(max, -1.0, min)));
    let others = dice.random_rays([min, max], 1000).into_iter().map(|ray| ray.origin);
    let is_inside = |point: &V3| subjects.scenes[0].1.contains(*point).unwrap()[0].is_contained();
    [middle].into_iter().chain(others).find(is_inside).unwrap()
}

#[test]
#[ignore = "needs ../shared/data"]
fn no_ray_at_a_vertex_or_edge_escapes_the_fandisk() {
    let fandisk = subjects("meshes/fandisk.ply");
    let targets = vertices_and_edges(&fandisk.bodies[0]);
    assert_eq!(targets.len(), 25_894);
    check_watertight(&fandisk, inner_point(&fandisk), &targets);
}

#[test]
#[ignore = "needs ../shared/data"]
fn closed_meshes_stay_watertight_at_survey_coordinates() {
    for name in ["meshes/fandisk.ply", "meshes/cad_tray.ply"] {
        let (_, body) = read(name);
        let subjects = Subjects::new(name, Format::F64, moved(&[body], [5e5, 5.4e6, 300.0]));
        let targets: Vec<_> =
            vertices_and_edges(&subjects.bodies[0]).into_iter().step_by(7).collect();
        check_watertight(&subjects, inner_point(&subjects), &targets);
    }
}

/// Hard rays and points against brute force, and the economy of random rays.
fn check(name: &str, rows: usize, most_refined: f64) {
    let subjects = subjects(name);
    let format = Format(subjects.precision, Layout::Columns);
    let mut dice = Dice::new(1, subjects.precision);
    let mut probes = dice.probes(&subjects.bodies, rows, false, false);
    probes.extend(dice.random_rays(subjects.bodies[0].bounds(), rows / 4));
    assert!(subjects.check_rays_with(format, &probes, &[(Sides::Both, false)]) > rows / 4);
    let size = subjects.bodies[0].bounds().map(largest);
    let mut spots = dice.spots(&subjects.bodies, rows / 4, false);
    // From far away every primitive is almost as near as any other, which is too slow by brute force.
    spots.retain(|spot| largest(spot.point) <= size[0].max(size[1]));
    subjects.check_points(format, &spots);
    check_economy(&subjects, most_refined);
}

#[test]
#[ignore = "needs ../shared/data"]
fn scans_and_parts_agree_with_brute_force() {
    for name in ["fandisk", "bunny", "dragon"] {
        check(&format!("meshes/{name}.ply"), 40, 0.01);
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn interiors_with_slivers_agree_with_brute_force() {
    check("meshes/dungeon.ply", 40, 0.01);
    check("meshes/sponza.ply", 40, 0.01);
    check("meshes/kitchen.ply", 40, 0.01);
}

#[test]
#[ignore = "needs ../shared/data"]
fn georeferenced_meshes_agree_with_brute_force() {
    check("meshes/city_delft.ply", 200, 0.01);
    check("meshes/terrain_st_helens.ply", 40, 0.01);
}

#[test]
#[ignore = "needs ../shared/data"]
fn a_protein_agrees_with_brute_force() {
    check("spheres/3o21.csv", 100, 0.01);
}

#[test]
#[ignore = "needs ../shared/data"]
fn closed_and_open_meshes_are_told_apart() {
    for (name, is_closed) in [("cad_tray", true), ("armadillo", true), ("bunny", false)] {
        let path = data(&format!("meshes/{name}.ply"));
        let scene = Scene::new([Model::read(path).unwrap().object()]).unwrap();
        assert_eq!((scene.is_closed(), scene.precision()), (is_closed, Precision::F32), "{name}");
    }
}
