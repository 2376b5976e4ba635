//! Work that is refused memory, or is stopped, gives an error and leaves its scene as it was.
//!
//! An allocation that cannot fail aborts these tests. `RUST_BACKTRACE=1` shows where it is.

#[cfg(target_os = "linux")]
mod capped;
mod changes;
mod queries;
mod trap;

use std::fmt::Debug;

use bulkcast::{Error, Result, Transform};
use trap::{PROBE, trapped};

type Vec3 = [f64; 3];

/// Random ones, within `size` of the origin on each axis.
fn points(seed: u64, count: usize, size: f64) -> Vec<Vec3> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| [(); 3].map(|()| size * (2.0 * rng.f64() - 1.0))).collect()
}

fn poses(seed: u64, count: usize, size: f64) -> Vec<Transform> {
    points(seed, count, size).into_iter().map(Transform::translation).collect()
}

/// A rough square of `side` by `side` vertices, from −10 to 10.
fn sheet(side: u32) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let place = |at: u32| 20.0 * f64::from(at) / f64::from(side - 1) - 10.0;
    let vertex = |at: u32| [place(at % side), place(at / side), f64::from(at * 7 % 11) / 50.0];
    let corners = (0..side * (side - 1)).filter(|at| at % side + 1 < side);
    let faces =
        corners.flat_map(|at| [[at, at + 1, at + side], [at + 1, at + side + 1, at + side]]);
    ((0..side * side).map(vertex).collect(), faces.collect())
}

/// Runs `work` on a new state for each of its allocations of at least `least` bytes, and refuses that one. Each failure
/// goes to `check`.
fn refuse_each<S, R>(
    least: usize,
    new: impl Fn() -> S,
    work: impl Fn(&mut S) -> Result<R>,
    check: impl Fn(&mut S),
) {
    for sizes in [least..PROBE, PROBE..usize::MAX] {
        for left in 0.. {
            let mut state = new();
            let (result, was_refused) =
                trapped(sizes.clone(), left, None, || work(&mut state).map(drop));
            if !was_refused {
                assert!(left > 0 || sizes.start == PROBE, "nothing was large enough to refuse");
                result.unwrap();
                break;
            }
            assert!(matches!(result, Err(Error::TooLarge(_))), "allocation {left}: {result:?}");
            check(&mut state);
        }
    }
}

/// Unlike `assert_eq!`, it does not print thousands of rows.
#[track_caller]
fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len());
    assert_eq!(found.iter().zip(expected).find(|(a, b)| a != b), None);
}
