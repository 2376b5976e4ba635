//! `--push-out`: the moves that begin where their movers are free.

use anyhow::Result;
use bulkcast::io::Values;
use bulkcast::{Movers, Points, Push, Pushes, Report, Scene};

use crate::memory::refill;
use crate::stream::{Chunk, Column};
use crate::vector::{Vec3, add_scaled, sub};

#[derive(Default)]
pub struct PushOut {
    pushes: Pushes,
    targets: Vec<Vec3>,
    is_pushed: Vec<bool>,
    is_stuck: Vec<bool>,
}

impl PushOut {
    pub fn run(&mut self, scene: &Scene, movers: &Movers) -> bulkcast::Result<Report> {
        scene.push_out_into(movers, &mut self.pushes).map(|()| self.pushes.report())
    }

    /// Lets each mover of a chunk, whose starts and targets are at `columns`, keep its motion.
    pub fn aim(&mut self, chunk: &Chunk, columns: [usize; 2]) -> Result<()> {
        let target = |(row, (push, start))| {
            let [from, to] = columns.map(|column| chunk.point(column, row));
            if push == Push::Freed { add_scaled(start, sub(to, from), 1.0) } else { to }
        };
        refill(&mut self.targets, self.pushes.iter().enumerate().map(target))?;
        let outcomes = self.pushes.outcomes();
        refill(&mut self.is_pushed, outcomes.iter().map(|&it| it == Push::Freed))?;
        refill(&mut self.is_stuck, outcomes.iter().map(|&it| it == Push::Stuck))?;
        Ok(())
    }

    /// Where the movers now start, and where they are bound.
    pub fn moves(&self) -> [Points<'_>; 2] {
        [self.pushes.ends().into(), (&self.targets).into()]
    }

    pub fn columns(&self) -> [Column<'_>; 2] {
        [("pushed", Values::flags(&self.is_pushed)), ("stuck", Values::flags(&self.is_stuck))]
    }
}
