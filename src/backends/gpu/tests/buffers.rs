//! Results that stay in a caller's buffer.

use super::sample::{Twins, points, soup};
use super::{SHARED, buffer_of, narrow_gpu, words_of};
use crate::backends::Meter;
use crate::{Details, DeviceRays, Hits, Lidar, NONE, Object, RayBatch, Rays, Scene, Transform};

const UNTOUCHED: u32 = 0xdead_beef;

#[track_caller]
fn assert_has(words: &[u32], hits: &Hits) {
    for (row, (words, hit)) in words.chunks(words.len() / hits.len()).zip(hits.iter()).enumerate() {
        let name = hit.map_or([NONE, NONE, NONE, 0], |it| {
            [it.primitive, it.object, it.instance, hits.fronts()[row].into()]
        });
        assert_eq!(words[1..5], name, "row {row}");
        let mut pairs = vec![(words[0], hit.map_or(f64::INFINITY, |it| it.t))];
        if let [.., face] = words[5..] {
            let [point, normal] = [hit.and_then(|it| it.point), hit.and_then(|it| it.normal)]
                .map(|it| it.unwrap_or([f64::NAN; 3]));
            let uv = hit.and_then(|it| it.uv).unwrap_or([f64::NAN; 2]);
            pairs.extend(words[5..].iter().copied().zip([&point[..], &normal, &uv].concat()));
            assert_eq!(face, hit.and_then(|it| it.face).map_or(NONE, |it| it as u32), "row {row}");
        }
        for (found, expected) in
            pairs.into_iter().map(|(bits, it)| (f64::from(f32::from_bits(bits)), it))
        {
            let is_same = found == expected || found.is_nan() && expected.is_nan();
            assert!(
                is_same || (found - expected).abs() < 1e-4,
                "row {row}: {found} is not {expected}"
            );
        }
    }
}

#[test]
fn results_stay_on_the_device_with_the_hosts_among_them() {
    // A third of the segments end at a corner, where only the host can decide.
    let (starts, mut ends) = (points(1, 600), points(2, 600));
    ends.iter_mut()
        .step_by(3)
        .zip(soup(20, 0.4).iter().cycle())
        .for_each(|(end, corners)| *end = corners[0]);
    let table: Vec<_> = starts.iter().zip(&ends).map(|(&start, &end)| [start, end]).collect();
    let pose = [Transform::translation([0.5; 3])];
    for gpu in [SHARED.clone(), narrow_gpu()] {
        let Twins { tested, reference } = Twins::mixed(gpu.clone(), 20);
        let on_device = buffer_of(&gpu, bytemuck::cast_slice(&table));
        let kept =
            |words: usize, cast: &dyn Fn(wgpu::BufferSlice) -> crate::Result<crate::Report>| {
                let buffer = buffer_of(&gpu, &vec![UNTOUCHED; 600 * words + 10]);
                cast(buffer.slice(28..)).unwrap();
                let all = words_of(&gpu, &buffer);
                assert_eq!([&all[..7], &all[all.len() - 3..]].concat(), [UNTOUCHED; 10]);
                all[7..all.len() - 3].to_vec()
            };
        for (details, words) in [(Details::NONE, 5), (Details::ALL, 14)] {
            let rays = Rays::segments(&starts, &ends).details(details);
            let expected = reference.closest(&rays).unwrap();
            for batch in [
                RayBatch::from(&rays),
                (&DeviceRays::segments(&on_device, 600).details(details)).into(),
            ] {
                assert_has(
                    &kept(words, &|slice| tested.closest_to_buffer(batch.clone(), slice)),
                    &expected,
                );
            }
            for precision in [crate::Precision::F32, crate::Precision::F64] {
                let scan = &Lidar::even(6, -1.0, 1.0, 100)
                    .scan(&pose)
                    .unwrap()
                    .details(details)
                    .precision(precision);
                assert_has(
                    &kept(words, &|slice| tested.closest_to_buffer(scan, slice)),
                    &reference.scan(scan).unwrap(),
                );
            }
        }
        let rays = &Rays::segments(&starts, &ends).solid(true);
        let any: Vec<_> = reference.any(rays).unwrap().iter().map(|&it| u32::from(it)).collect();
        assert_eq!(kept(1, &|slice| tested.any_to_buffer(rays, slice)), any);
        assert_eq!(
            kept(1, &|slice| tested.count_to_buffer(rays, slice)),
            reference.count(rays).unwrap()[..]
        );
        assert!(tested.count(rays).unwrap().report().refined >= 200);
    }
}

#[test]
fn only_the_pending_rows_come_back() {
    let (gpu, starts) = (SHARED.metered(Meter::Steps), points(1, 50_000));
    let (scene, buffer) =
        (Twins::mixed(gpu.clone(), 20).tested, buffer_of(&gpu, &vec![0; 14 * starts.len()]));
    let report = scene.closest_to_buffer(
        &Rays::new(&starts, [1.0_f32; 3]).details(Details::NORMAL),
        buffer.slice(..),
    );
    assert!(report.unwrap().host_finished < 500 && gpu.take_usage().bytes_received < 70_000);
}

#[test]
fn a_buffer_that_cannot_take_the_results_is_refused_with_a_reason() {
    let (ball, buffer) = (Object::spheres([0.0_f32; 3], 1.0_f32), buffer_of(&SHARED, &[0; 12]));
    let (scene, starts) =
        (crate::Engine::from(SHARED.clone()).scene([ball]).unwrap(), points(1, 3));
    let (rays, uniform) = (
        &Rays::new(&starts, [1.0_f32; 3]),
        SHARED.link.latest().buffer(64, wgpu::BufferUsages::UNIFORM),
    );
    for (result, reason) in [
        (
            scene.closest_to_buffer(rays, buffer.slice(..)),
            "`results` has 48 bytes, but 3 rows need 60",
        ),
        (scene.any_to_buffer(rays, buffer.slice(2..)), "no multiple of 4"),
        (scene.any_to_buffer(rays, uniform.slice(..)), "lacks the usage STORAGE"),
        (scene.any_to_buffer(&DeviceRays::new(&buffer, 1), buffer.slice(24..)), "needs another"),
        (scene.any_to_buffer(&rays.tmin(&[0.0, -1.0, -1.0]), buffer.slice(..)), "`tmin` row 1"),
        (Scene::new([ball]).unwrap().any_to_buffer(rays, buffer.slice(..)), "GPU backend"),
    ] {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}
