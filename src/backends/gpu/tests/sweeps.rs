//! The shaders decide sweeps themselves, and canonical ones have the reference's bits.

use super::sample::{Point, Twins, nudged, points, soup};
use super::{Budget, SHARED, gpu_on_budget, small_gpu};
use crate::backends::Scalar;
use crate::{BackendKind, Engine, Error, Movers, Object, Points, Shapes, Sides};

fn each_kind<'a>(centers: impl Into<Points<'a>> + Copy, size: f32) -> [Movers<'a>; 3] {
    [
        Movers::spheres(centers, size),
        Movers::boxes(centers, [size, size / 2.0, size * 2.0]),
        Movers::capsules(centers, [size, -size, size * 2.0], size),
    ]
}

fn shapes<'a>(
    triangles: &'a [[Point; 3]],
    mins: &'a [Point],
    maxs: &'a [Point],
) -> [Shapes<'a>; 4] {
    [
        Shapes::soup(triangles),
        Shapes::spheres(mins, 0.2_f32),
        Shapes::boxes(mins, maxs),
        Shapes::capsules(mins, maxs, 0.1_f32),
    ]
}

#[test]
fn the_shaders_decide_nearly_every_random_sweep() {
    let (twins, starts, ends) =
        (Twins::mixed(SHARED.clone(), 100), points(8, 2000), points(9, 2000));
    for movers in each_kind(&starts, 0.02) {
        for report in twins.agree_on_sweeps(&movers, &ends) {
            assert!(report.backend == BackendKind::Gpu && report.refined < 20, "{report:?}");
        }
    }
}

#[test]
fn sweeps_split_at_the_limits_of_a_tiny_device() {
    let (twins, mut starts) = (Twins::mixed(small_gpu(4096, 1), 40), points(1, 300));
    let (ends, masks): (_, Vec<u32>) = (points(2, 300), (0..300).map(|row| row % 8).collect());
    let (objects, ignored): (Vec<u32>, Vec<u32>) = (0..300).map(|row| (row % 3, row % 40)).unzip();
    starts[77] = [1e30; 3];
    for sides in [Sides::Both, Sides::Front, Sides::Back] {
        let movers = Movers::boxes(&starts, [0.1_f32; 3]).masks(&masks).sides(sides);
        twins.agree_on_sweeps(&movers.ignore_in(&objects, &ignored), &ends);
    }
    for lowest in [299, 64, 63] {
        starts[lowest][1] = f32::NAN;
        let error = twins.tested.sweep(&Movers::boxes(&starts, [0.1_f32; 3]), &ends).unwrap_err();
        assert!(matches!(error, Error::Invalid { row, .. } if row == lowest), "{error}");
    }
}

#[test]
fn sweeps_that_run_out_of_steps_go_to_the_host() {
    let gpu = gpu_on_budget(Budget { steps: 12, ..Budget::default() });
    let (twins, starts) = (Twins::new(gpu, &[Object::soup(&soup(3000, 0.02))]), points(8, 200));
    for movers in each_kind(&starts, 0.01) {
        let [plain, ..] = twins.agree_on_sweeps(&movers, &points(9, 200));
        assert!(plain.refined > 20, "{plain:?}");
    }
}

/// A sphere that grazes every wall's edge takes several of Newton's steps at each, and these count against a
/// driver's cap on iterations too.
#[test]
fn a_sweep_longer_than_a_driver_allows_loses_nothing() {
    let wall = |x: f32| [[x, -1.0, 1.0], [x, 1.0, -1.0], [x, -1.0, -1.0]];
    let mut triangles: Vec<_> = (0..30_000).map(|x| wall(x as f32)).collect();
    triangles[29_990][0][1] = 1.0;
    let twins = Twins::new(SHARED.clone(), &[Object::soup(&triangles)]);
    let starts = [[-9.5_f32, 0.5, 0.5], [27_000.5, 0.5, 0.5]];
    let (movers, ends) = (Movers::spheres(&starts, 0.7_f32), [[40_000.0, 0.5, 0.5]; 2]);
    twins.agree_on_sweeps(&movers, &ends);
    assert_eq!(twins.tested.sweep(&movers, &ends).unwrap().primitives(), [29_990; 2]);
}

/// Each path is moved aside, by bisection, until it only just hits. `f32` cannot tell on which side
/// the last rounds fall.
#[test]
fn pairs_that_only_just_hit_or_miss_are_left_open() {
    const ROWS: usize = 300;
    let (engine, reference) = (Engine::from(SHARED.clone()), Engine::from(Scalar::new()));
    let (triangles, ways, asides) = (soup(ROWS, 0.5), points(5, ROWS), points(6, ROWS));
    let mins: Vec<_> = triangles.iter().map(|corners| corners[0]).collect();
    let maxs = nudged(&mins, 7, 0.3);
    let ends = |shares: &[f64], sign: f64| -> Vec<[f64; 3]> {
        let at = |row: usize, axis: usize| {
            let [way, aside] = [&ways, &asides].map(|it| f64::from(it[row][axis]) - 0.5);
            let length = f64::from(4 << (row % 10));
            f64::from(mins[row][axis]) + sign * length * way + 8.0 * shares[row] * aside
        };
        (0..ROWS).map(|row| [0, 1, 2].map(|axis| at(row, axis))).collect()
    };
    for (shapes, mover) in
        shapes(&triangles, &mins, &maxs).iter().flat_map(|it| [(it, 0), (it, 1), (it, 2)])
    {
        let ask = |engine: &Engine, shares: &[f64]| {
            let (from, to) = (ends(shares, 1.0), ends(shares, -1.0));
            engine.sweep_pairs(&each_kind(&from, 0.05)[mover], &to, shapes).unwrap()
        };
        let mut brackets = [[0.0_f64; ROWS], [1.0; ROWS]];
        for round in 0..36 {
            let middles: Vec<_> =
                (0..ROWS).map(|row| brackets[0][row].midpoint(brackets[1][row])).collect();
            let (found, expected) = (ask(&engine, &middles), ask(&reference, &middles));
            assert!(found.iter().eq(expected.iter()), "{shapes:?}, mover {mover}, round {round}");
            let refined = found.report().refined;
            assert!(round > 3 || refined < ROWS / 20, "round {round}: {refined}");
            assert!(
                round < 35 || refined > ROWS * 3 / 4,
                "the cases come nowhere near the bound: {refined}"
            );
            for (row, impact) in expected.iter().enumerate() {
                brackets[usize::from(impact.is_none())][row] = middles[row];
            }
        }
    }
}
