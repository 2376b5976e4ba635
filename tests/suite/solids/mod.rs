//! The inside of open meshes, grids, neighbours, and objects against each other.

mod clashes;
mod cubes;
mod grids;
mod limits;
mod windings;

use bulkcast::Precision::{F32, F64};

use crate::support::scenes::{self, moved, rounded, scaled};
use crate::support::{Body, Dice, Format, seeds};

type Make = fn(&mut Dice) -> Vec<Body>;

/// Calls `check` with each kind of awkward scene, in both precisions.
fn each_awkward(mut check: impl FnMut(String, Format, Vec<Body>, &mut Dice)) {
    let makers: [Make; 11] = [
        scenes::random,
        scenes::lattice,
        scenes::slivers,
        scenes::duplicates,
        scenes::tiny_and_far,
        scenes::nested,
        scenes::wild,
        scenes::meshes,
        |dice| moved(&scenes::lattice(dice), [5e5, 6e6, 100.0]),
        |dice| scaled(&scenes::lattice(dice), if dice.precision == F32 { -140 } else { -1060 }),
        |dice| scaled(&scenes::lattice(dice), if dice.precision == F32 { 123 } else { 1019 }),
    ];
    for seed in seeds(2 * makers.len()) {
        let format = [Format::F32, Format::F64][seed % 2];
        let dice = &mut Dice::new(seed as u64, [F32, F64][seed % 2]);
        let bodies = rounded(format.0, &makers[seed / 2 % makers.len()](dice));
        check(format!("seed {seed}"), format, bodies, dice);
    }
}
