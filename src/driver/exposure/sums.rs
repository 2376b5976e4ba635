//! What some points see of some directions.

use crate::error::Result;
use crate::memory::{filled, try_reserve};

#[derive(Default)]
pub(super) struct Sums {
    pub counts: Vec<u32>,
    pub totals: Vec<f64>,
    /// If it is wanted: for each direction, whether each point's ray is not blocked.
    pub visible: Vec<bool>,
    pub refined: usize,
}

impl Sums {
    /// With nothing seen.
    pub fn new(points: usize, directions: usize, has_visible: bool) -> Result<Self> {
        let visible = filled(false, if has_visible { points * directions } else { 0 })?;
        Ok(Self { counts: filled(0, points)?, totals: filled(0.0, points)?, visible, refined: 0 })
    }

    /// Those of the same points over both sets of directions.
    pub fn merge(head: Result<Self>, tail: Result<Self>) -> Result<Self> {
        let (mut head, tail) = (head?, tail?);
        head.counts.iter_mut().zip(tail.counts).for_each(|(sum, count)| *sum += count);
        head.totals.iter_mut().zip(tail.totals).for_each(|(sum, total)| *sum += total);
        let len = head.visible.len() + tail.visible.len();
        try_reserve(&mut head.visible, len)?;
        head.visible.extend(tail.visible);
        Ok(Self { refined: head.refined + tail.refined, ..head })
    }

    /// Writes one point's truth values, if any, for directions that were taken in this `order`.
    pub fn write_visible(&self, point: usize, order: &[u32], out: &mut [bool]) {
        for (&direction, visible) in order.iter().zip(self.visible.chunks(self.counts.len())) {
            out[direction as usize] = visible[point];
        }
    }
}
