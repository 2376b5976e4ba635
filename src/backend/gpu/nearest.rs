//! Nearest points: the shaders bracket distances, and the host evaluates the few that can be least.

use super::chunk::Pass;
use super::context::Context;
use super::layout::{Entry, Findings, PointRow};
use super::resident::DeviceScene;
use super::shader::Task;
use super::staged::Query;
use crate::backend::Scalar;
use crate::error::Result;
use crate::host::nearest::{self, Search, Seeker};
use crate::host::stage::StagedPoint;
use crate::query::{NearestMut, PointQuery};
use crate::scene::World;

pub(super) struct Nearest<'a> {
    pub world: &'a World,
    pub scene: &'a DeviceScene,
    pub query: &'a PointQuery<'a>,
}

impl Query for Nearest<'_> {
    type Row = PointRow;
    type Out<'o> = NearestMut<'o>;

    fn passes(&self, context: &Context) -> Result<Vec<Pass<'_>>> {
        self.scene.passes(context, Task::Nearest)
    }

    fn density(&self) -> f64 {
        6.0
    }

    fn stage(&self, start: usize, rows: &mut [PointRow]) -> Result<()> {
        let frame = &self.world.frame;
        for (row, index) in rows.iter_mut().zip(start..) {
            let search = Search::new(self.world, self.query, index)?;
            let StagedPoint { position, slack, is_tame } = StagedPoint::new(frame, search.point);
            *row = if is_tame {
                PointRow { position, slack, limit: search.staged_limit(), mask: search.mask }
            } else {
                PointRow { position: [0.0; 3], slack: 0.0, limit: -1.0, mask: 0 }
            };
        }
        Ok(())
    }

    fn finish(&self, findings: Findings, out: NearestMut) -> Result<usize> {
        nearest::fill(out, self.world, self.query, findings.start, &findings)
    }
}

impl Seeker for Findings<'_> {
    fn seek(&self, search: &mut Search) {
        let (record, frame) = (self.record(search.row), search.world.frame);
        if record.is_abandoned() || !StagedPoint::new(&frame, search.point).is_tame {
            search.refined = true;
            return Scalar.seek(search);
        }
        let best = record.is(Entry::PROVED).then_some(record);
        for entry in best.into_iter().chain(self.candidates(record)) {
            let [low, high] = entry.numbers.map(|bound| f64::from(bound) * frame.unit);
            search.offer(entry.id(), low, high);
        }
    }
}
