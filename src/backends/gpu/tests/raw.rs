//! Rays that the shader checks and stages, from the host's memory and from the device's.

use super::sample::{Point, Twins, assert_same_hits, points, soup};
use super::{Gpu, SHARED, buffer_of, narrow_gpu};
use crate::backends::Meter;
use crate::{Details, DeviceRays, Error, Object, Points, Rays, Scalars, Sides, Transform};

/// Origin, `tmin`, head and `tmax`.
type Row = [f32; 8];

fn table(rows: usize, place: impl Fn(Point) -> Point) -> Vec<Row> {
    let ends = points(8, rows).into_iter().zip(points(9, rows));
    let row = |([ax, ay, az], [bx, by, bz]): (Point, Point)| [ax, ay, az, 0.0, bx, by, bz, 1.0];
    ends.map(|(start, end)| row((place(start), place(end)))).collect()
}

fn segments(table: &[Row]) -> Rays<'_> {
    let [starts, ends] = [0, 4].map(|at| Points::of_table(table.as_flattened(), 8, at).unwrap());
    let [tmin, tmax] = [3, 7].map(|at| Scalars::of_table(table.as_flattened(), 8, at).unwrap());
    Rays::segments(starts, ends).tmin(tmin).tmax(tmax)
}

/// The table, after 20 bytes of something else.
fn upload(gpu: &Gpu, table: &[Row]) -> wgpu::Buffer {
    buffer_of(gpu, &[&[u32::MAX; 5], bytemuck::cast_slice(table)].concat())
}

fn on_device(buffer: &wgpu::Buffer, rows: usize) -> DeviceRays<'_> {
    DeviceRays::segments(buffer, rows).offset(20).stride(32).tmin_at(12).heads_at(16).tmax_at(28)
}

/// Checks both routes against the reference. Returns the most rows that a query refined.
fn agree(gpu: &Gpu, twins: &Twins, table: &[Row]) -> usize {
    let (buffer, rays) = (upload(gpu, table), segments(table));
    let (given, Twins { tested, reference }) = (on_device(&buffer, table.len()), twins);
    let hits = tested.closest_on_device(&given).unwrap();
    assert_same_hits(&hits, &reference.closest(&rays).unwrap());
    let (any, counts) = (tested.any_on_device(&given), tested.count_on_device(&given));
    let (any, counts) = (any.unwrap(), counts.unwrap());
    assert_eq!(any[..], reference.any(&rays).unwrap()[..]);
    assert_eq!(counts[..], reference.count(&rays).unwrap()[..]);
    let reports = [hits.report(), any.report(), counts.report()];
    reports.into_iter().chain(twins.agree_on_rays(&rays)).map(|it| it.refined).max().unwrap()
}

#[test]
fn extreme_numbers_are_staged_or_left_to_the_host() {
    let sizes =
        [0.0, 1e-45, 1e-39, f32::MIN_POSITIVE, 1e-31, 1e-29, 1e-9, 1e6, 1e13, 1e29, f32::MAX];
    let mut table = table(16 * sizes.len() * 4, |point| point);
    for (at, row) in table.iter_mut().enumerate() {
        let (column, size) = (at % 8, sizes[at / 16 % sizes.len()]);
        row[column] = if at % 16 < 8 || column == 3 && size > 0.0 { size } else { -size };
    }
    let (middle, infinity) = ([0.5_f32; 3], f32::INFINITY);
    for [tmin, tmax] in [[0.0, infinity], [infinity, infinity], [0.0, -infinity], [0.5, 0.5]] {
        for step in [0.0, 1e-7, 0.3] {
            table.push([middle[0], middle[1], middle[2], tmin, 0.5 + step, 0.5, 0.5, tmax]);
        }
    }
    for gpu in [SHARED.clone(), narrow_gpu()] {
        agree(&gpu, &Twins::mixed(gpu.clone(), 40), &table);
    }
}

#[test]
fn scenes_of_any_size_and_place_keep_the_filter() {
    let triangles = soup(300, 0.3);
    for (scale, shift) in [(1e-12, 0.0), (1e20, 0.0), (10.0, 500.1), (1e-32, 0.0)] {
        let place = |point: Point| point.map(|at| (f64::from(at) * scale + shift) as f32);
        let placed: Vec<_> = triangles.iter().map(|corners| corners.map(place)).collect();
        let transform = Transform::scale([scale; 3]).then(Transform::translation([shift; 3]));
        for object in [Object::soup(&placed), Object::soup(&triangles).transform(transform)] {
            let twins = Twins::new(SHARED.clone(), &[object]);
            let mut table = table(1000, place);
            let refined = agree(&SHARED, &twins, &table);
            assert!(refined < 30, "{scale}: {refined}");
            // Segments that end within rounding of a corner.
            for (row, corners) in table.iter_mut().zip(placed.iter().cycle()) {
                row[4..7].copy_from_slice(&corners[0]);
            }
            agree(&SHARED, &twins, &table);
        }
    }
}

#[test]
fn rays_on_the_device_keep_their_options() {
    let (twins, table) = (Twins::mixed(SHARED.clone(), 40), table(300, |point| point));
    let buffer = upload(&SHARED, &table);
    let given =
        on_device(&buffer, 300).tmin(0.25).tmax(2.0).mask(6).sides(Sides::Front).solid(true);
    let rays =
        segments(&table).tmin(0.25_f32).tmax(2.0_f32).masks(6).sides(Sides::Front).solid(true);
    let hits = twins.tested.closest_on_device(&given.details(Details::ALL)).unwrap();
    let expected = twins.reference.closest(&rays.details(Details::ALL)).unwrap();
    assert!(hits.iter().eq(expected.iter()) && hits.iter().flatten().count() > 50);
    let counts = twins.tested.count_on_device(&given).unwrap();
    assert_eq!(counts[..], twins.reference.count(&rays).unwrap()[..]);
}

#[test]
fn bad_rows_give_the_errors_of_the_reference() {
    let gpu = narrow_gpu();
    for twins in [Twins::mixed(gpu.clone(), 10), Twins::new(gpu.clone(), &[])] {
        let mut table = table(200, |point| point);
        let faults = [(0, f32::INFINITY), (6, f32::NAN), (3, -1e-45), (3, f32::NAN), (7, f32::NAN)];
        for (row, (column, value)) in [199, 130, 64, 63, 0].into_iter().zip(faults) {
            table[row][column] = value;
            let expected = twins.reference.any(&segments(&table)).unwrap_err().to_string();
            let buffer = upload(&gpu, &table);
            let errors = [
                twins.tested.closest(&segments(&table)).unwrap_err(),
                twins.tested.closest_on_device(&on_device(&buffer, 200)).unwrap_err(),
                twins.tested.any_on_device(&on_device(&buffer, 200)).unwrap_err(),
            ];
            assert_eq!(errors.map(|error| error.to_string()), [0; 3].map(|_| expected.clone()));
        }
    }
    let (scene, origins) = (Twins::mixed(gpu, 10).tested, points(1, 3));
    let error = scene.any(&Rays::new(&origins, [1.0_f32; 3]).ignore(&[9, 10, 11])).unwrap_err();
    assert!(matches!(error, Error::Invalid { array: "ignore", row: 1, .. }), "{error}");
}

#[test]
fn a_ray_with_very_many_undecided_primitives_still_comes_back() {
    let gpu = narrow_gpu();
    // The ray is a tangent of every sphere, and passes through the same edge of every box.
    let (centers, corners) = (vec![[0.0_f32, 1.0, 0.0]; 160], vec![[0.0_f32; 3]; 120]);
    let objects =
        [Object::spheres(&centers, 1.0_f32), Object::boxes(&corners, [0.0_f32, 1.0, 1.0])];
    let mut table = table(5, |point| point);
    table[2] = [-1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0];
    agree(&gpu, &Twins::new(gpu.clone(), &objects), &table);
}

#[test]
fn a_ray_costs_few_steps_and_bytes() {
    const ROWS: u64 = 20_000;
    let gpu = SHARED.metered(Meter::Steps);
    let twins = Twins::new(gpu.clone(), &[Object::soup(&soup(5000, 0.05))]);
    let table = table(ROWS as usize, |point| point);
    twins.tested.closest(&segments(&table).tmin(0.0_f32).tmax(1.0_f32)).unwrap();
    let usage = gpu.take_usage();
    assert_eq!((usage.rows, usage.bytes_sent / ROWS, usage.bytes_received / ROWS), (ROWS, 24, 9));
    assert!((5..40).contains(&(usage.nodes / ROWS)), "{usage:?}");
    assert!((1..12).contains(&(usage.primitives / ROWS)), "{usage:?}");
    assert_eq!(usage.tree_bytes, 64 * usage.nodes + 48 * usage.primitives);

    twins.tested.any_on_device(&on_device(&upload(&gpu, &table), ROWS as usize)).unwrap();
    let usage = gpu.take_usage();
    assert_eq!((usage.bytes_sent / ROWS, usage.bytes_received / ROWS), (0, 5));
    assert_eq!(SHARED.take_usage(), Default::default());
}

#[test]
fn a_scene_of_ties_is_run_again_only_once() {
    let (gpu, triangles) = (SHARED.metered(Meter::Steps), soup(300, 0.3).repeat(5));
    let (twins, table) =
        (Twins::new(gpu.clone(), &[Object::soup(&triangles)]), table(5000, |at| at));
    for runs in [2, 1] {
        assert!(twins.tested.closest(&segments(&table)).unwrap().iter().flatten().count() > 1000);
        assert_eq!(gpu.take_usage().rows, runs * 5000);
    }
}

#[test]
fn time_is_metered_where_the_device_can_tell_it() {
    let gpu = SHARED.metered(Meter::Time);
    let twins = Twins::new(gpu.clone(), &[Object::soup(&soup(50, 0.3))]);
    twins.tested.any(&segments(&table(1000, |point| point))).unwrap();
    let can_tell = gpu.link.latest().device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
    let usage = gpu.take_usage();
    assert_eq!((usage.rows, usage.nodes, usage.shader_time.is_some()), (1000, 0, can_tell));
}

#[test]
fn rays_on_the_device_see_instances_and_their_own_world() {
    let (triangles, table) = (soup(100, 0.3), table(500, |point| point));
    let poses = [0.0, 0.1, 0.2].map(|x| Transform::translation([x, 0.0, 0.0]));
    let objects =
        [Object::soup(&triangles).instances(crate::Poses::new(&poses).worlds(&[4, 7, 7]))];
    let tested = crate::Engine::from(SHARED.clone()).scene(objects).unwrap();
    let (reference, buffer) = (crate::Scene::new(objects).unwrap(), upload(&SHARED, &table));
    let (given, rays) = (on_device(&buffer, table.len()), segments(&table).worlds(7));
    assert!(tested.any_on_device(&given).unwrap_err().to_string().contains("worlds"));
    let (hits, expected) =
        (tested.closest_on_device(&given.world(7)).unwrap(), reference.closest(&rays).unwrap());
    assert_same_hits(&hits, &expected);
    assert_eq!(hits.instances(), expected.instances());
    assert!(hits.instances().unwrap().contains(&2));
    assert_eq!(
        tested.count_on_device(&given.world(7)).unwrap()[..],
        reference.count(&rays).unwrap()[..]
    );
}
