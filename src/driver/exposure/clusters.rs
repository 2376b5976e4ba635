//! An order of points in which neighbours follow each other.

use std::ops::Range;

use super::FAN_POINTS;
use crate::driver::{BULK, TILE};
use crate::error::Result;
use crate::memory::{collect, try_reserve};
use crate::parallel::join;
use crate::vector::{Each, Vec3, max, max_abs, min, scale, sub};

/// A point on a fine grid, and its row.
type Item = [u32; 4];

/// These `rows`, counted from the first, as the leaves of a k-d tree have them. Each whole tile, packet and fan is a
/// subtree.
pub(super) fn clustered(rows: Range<usize>, point: &dyn Fn(usize) -> Vec3) -> Result<Vec<u32>> {
    let (mut low, mut high, mut items) = ([f64::MAX; 3], [f64::MIN; 3], Vec::new());
    for point in rows.clone().map(point) {
        (low, high) = (
            [0, 1, 2].each(|at| min(point[at], low[at])),
            [0, 1, 2].each(|at| max(point[at], high[at])),
        );
    }
    let density = f64::from(u32::MAX) / max_abs(sub(high, low));
    try_reserve(&mut items, rows.len())?;
    items.extend((0..).zip(rows).map(|(index, row)| {
        let [x, y, z] = scale(sub(point(row), low), density).each(|at| at as u32);
        [x, y, z, index]
    }));
    split(&mut items);
    Ok(collect(items.iter().map(|&[.., index]| index))?)
}

/// Halves them across their longest side, until each part is a fan's.
fn split(items: &mut [Item]) {
    if items.len() <= FAN_POINTS {
        return;
    }
    let (mut low, mut high) = ([u32::MAX; 4], [0; 4]);
    for item in items.iter().step_by(items.len().div_ceil(32)) {
        (low, high) = (
            std::array::from_fn(|at| low[at].min(item[at])),
            std::array::from_fn(|at| high[at].max(item[at])),
        );
    }
    let axis = (0..3).max_by_key(|&axis| high[axis] - low[axis]).unwrap_or(0);
    let unit = [TILE, BULK].into_iter().find(|&unit| items.len() > unit).unwrap_or(FAN_POINTS);
    let middle = items.len().div_ceil(2 * unit) * unit;
    items.select_nth_unstable_by_key(middle, |item| item[axis % 4]);
    let (head, tail) = items.split_at_mut(middle);
    if middle > TILE {
        join(|| split(head), || split(tail));
    } else {
        [head, tail].into_iter().for_each(split);
    }
}
