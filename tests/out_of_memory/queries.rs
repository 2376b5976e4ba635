//! Queries, and what a scene works out when one first needs it.

use std::fmt::Debug;

use bulkcast::backend::{Auto, Scalar, cross_check};
use bulkcast::{
    Details, Error, ExposureQuery, FillRule, Motion, MoverMesh, Movers, Object, PointQuery, Rays,
    Result, Scene, Shapes, Walking, directions,
};

use crate::trap::{on_one_thread, trapped};
use crate::{points, poses, refuse_each, sheet};

/// A tile's working memory is smaller than this.
const LEAST: usize = 100 << 10;

/// Refuses each allocation of a query of a new scene. Then the scene must give the right answer.
fn test<R: PartialEq + Debug>(
    least: usize,
    objects: &[Object],
    query: impl Fn(&Scene) -> Result<R>,
) {
    let new = || Scene::new(objects.iter().copied()).unwrap();
    // This also allocates the working memory that a thread keeps.
    let expected = query(&new()).unwrap();
    refuse_each(
        least,
        new,
        |scene| query(scene),
        |scene| assert_eq!(query(scene).unwrap(), expected),
    );
}

#[test]
fn batches_of_rays() {
    on_one_thread(|| {
        let (mut from, to) = (points(1, 30_000, 3.0), points(2, 30_000, 3.0));
        from[7][0] = f64::NAN;
        let rays = Rays::segments(&from, &to).skip_invalid(true).details(Details::ALL);
        let ball = &[Object::spheres([0.0; 3], 2.0)];
        test(LEAST, ball, |scene| Ok(scene.bounce_origins(&rays, &scene.closest(&rays)?)?.len()));
        test(LEAST, ball, |scene| Ok(scene.all(&rays)?.hits().len()));
        test(LEAST, ball, |scene| Ok(scene.pairs(&rays, 0, 0)?.get(9)));
        test(LEAST, ball, |_| Ok(bulkcast::pairs(&rays, &Shapes::spheres(&to, 1.0))?.get(9)));
        test(LEAST, ball, |scene| {
            let sky = directions::hemisphere(2, [0.0, 0.0, 1.0])?;
            let query = ExposureQuery::directions(&from, &sky).normals(&to).visible(true);
            Ok(scene.exposure(&query.skip_invalid(true))?.counts().iter().sum::<u32>())
        });
        test(LEAST, ball, |_| {
            let mut radius = 1.0;
            let check = cross_check(&Scalar::new(), &Auto::new(), |backend| {
                radius *= 9.0;
                backend
                    .scene(&[Object::spheres([0.0; 3], radius)])?
                    .any(&Rays::new(&to, [1.0; 3]).tmax(9.0))
            })?;
            Ok(check.differing_rows.len())
        });
    });
}

#[test]
fn batches_of_points() {
    on_one_thread(|| {
        let (at, (vertices, faces)) = (points(1, 15_000, 3.0), sheet(5));
        let objects = &[Object::mesh(&vertices, &faces), Object::spheres([0.0; 3], 2.0)];
        let axis: Vec<_> = (0..30).map(|it| f64::from(it) / 5.0 - 3.0).collect();
        for query in [PointQuery::new(&at), PointQuery::grid(&axis, &axis, &axis)] {
            let query = query.signed(true).rule(FillRule::Winding).details(Details::ALL);
            test(LEAST, &objects[..1], |scene| Ok(scene.nearest(query)?.get(9)));
        }
        test(LEAST, objects, |scene| {
            Ok(scene
                .winding_number(PointQuery::grid(&axis, &axis, &axis).tolerance(0.1))?
                .values()
                .get(9))
        });
        test(LEAST, objects, |scene| Ok(scene.within(&at, 1.0)?.primitives().len()));
        test(LEAST, objects, |scene| Ok(scene.sample_points(30_000, 1)?.points[9]));
    });
}

#[test]
fn batches_of_movers() {
    on_one_thread(|| {
        let (from, to) = (points(1, 5000, 4.0), points(2, 5000, 4.0));
        let (ball, movers) = (&[Object::spheres([0.0; 3], 2.0)], Movers::spheres(&from, 0.5));
        test(LEAST, ball, |scene| Ok(scene.slide(&movers, &to, Motion::new())?.get(9)));
        test(LEAST, ball, |scene| Ok(scene.push_out(&movers)?.get(9)));
        test(LEAST, ball, |scene| Ok(scene.walk(&movers, &to, Walking::new())?.get(9)));
        test(LEAST, ball, |scene| Ok(scene.overlapping(&movers)?.primitives().len()));
    });
}

#[test]
fn one_row_that_meets_a_whole_scene() {
    on_one_thread(|| {
        let same = vec![[[-1.0, -1.0, -1.0], [1.0, 2.0, -1.0], [1.0, -1.0, 2.0]]; 10_000];
        let (placed, from) = (vec![poses(1, 1, 0.0)[0]; 10_000], [-3.0, 0.1, 0.2]);
        let soup = &[Object::soup(&same)];
        test(LEAST, soup, |scene| Ok(scene.nearest(from)?.get(0)));
        test(LEAST, soup, |scene| Ok(scene.within(from, 9.0)?.primitives().len()));
        test(LEAST, soup, |scene| Ok(scene.all(&Rays::new(from, [1.0, 0.0, 0.0]))?.hits().len()));
        test(LEAST, soup, |scene| Ok(scene.winding_number(from)?.values().get(0)));
        test(LEAST, soup, |scene| {
            Ok(scene.overlapping(&Movers::spheres(from, 9.0))?.primitives().len())
        });
        test(LEAST, &[Object::soup(&same[..1]).instances(&placed)], |scene| {
            Ok(scene.contains(from)?[0])
        });
    });
}

#[test]
fn one_mesh_that_touches_a_whole_scene() {
    on_one_thread(|| {
        let corners = [[0.0; 3], [-1.0, 0.0, -1.0], [-1.0, 0.0, 1.0]];
        let wall = [[0.0, -2.0, -2.0], [0.0, 4.0, -2.0], [0.0, -2.0, 4.0]];
        let seam = [-4.0, 4.0].map(|y| [[0.0, 0.0, -4.0], [0.0, 0.0, 4.0], [0.0, y, 0.0]]);
        for (faces, obstacles) in [(4000, vec![wall]), (1, vec![wall; 4000]), (1000, seam.into())] {
            let mesh = MoverMesh::new(&corners, &vec![[0, 1, 2]; faces]).unwrap();
            test(LEAST, &[Object::soup(&obstacles)], |scene| {
                Ok(scene.sweep(&Movers::mesh([-1.0, 0.0, 0.0], &mesh), [1.0, 0.0, 0.0])?.get(0))
            });
        }
    });
}

#[test]
fn edges_boundaries_and_caps() {
    on_one_thread(|| {
        let (vertices, faces) = sheet(50);
        // Each of these triangles has a boundary of its own.
        let apart: Vec<_> = faces.iter().copied().step_by(2).collect();
        let (placed, at) = (poses(1, 2, 1.0), points(2, 70, 5.0));
        let objects = &[Object::mesh(&vertices, &apart).instances(&placed)];
        test(16 << 10, objects, Scene::try_is_closed);
        test(16 << 10, objects, |scene| scene.try_edge_counts(0));
        let query = PointQuery::new(&at).rule(FillRule::Winding);
        test(50 << 10, objects, |scene| {
            Ok(scene.contains(query)?.iter().filter(|it| it.is_contained()).count())
        });
        test(50 << 10, objects, |scene| {
            Ok(scene.contains(PointQuery::new(at[0]).rule(FillRule::Winding).ignore(0))?[0])
        });
        test(16 << 10, objects, |scene| {
            Ok(scene.face_points()?.points.len() + scene.vertex_points()?.points.len())
        });
    });
}

#[test]
fn objects_against_each_other() {
    on_one_thread(|| {
        let (vertices, faces) = sheet(40);
        let twice = [&faces[..]; 2].concat();
        let objects = &[Object::mesh(&vertices, &twice), Object::spheres([0.0; 3], 1.0)];
        test(50 << 10, objects, |scene| Ok(scene.clashes(0.0)?.len()));
        test(50 << 10, objects, |scene| Ok(scene.intersections(0, 0)?.len()));
        let placed = poses(1, 2000, 12.0);
        test(16 << 10, &[objects[1].instances(&placed)], |scene| Ok(scene.clashes(0.0)?.len()));
    });
}

#[test]
fn all_stops_counting_once_its_answer_cannot_fit() {
    on_one_thread(|| {
        let scene = Scene::spheres(&vec![[0.0; 3]; 100], 1.0).unwrap();
        // Each column of the first block's crossings would fit alone, and the last ray is never reached.
        let mut origins = vec![[0.0, 0.0, 3.0]; 1_000_000];
        origins[999_999] = [f64::NAN; 3];
        let all = || scene.all(&Rays::new(&origins, [0.0, 0.0, -1.0])).map(drop);
        let Err(Error::TooLarge(said)) = trapped(8 << 20..usize::MAX, 0, None, all).0 else {
            panic!()
        };
        assert!(said.contains("at least 819200 crossings"), "{said}");
        let invalid = Rays::new(&origins, [0.0, 0.0, 1.0]);
        assert!(matches!(scene.all(&invalid), Err(Error::Invalid { row: 999_999, .. })));
    });
}
