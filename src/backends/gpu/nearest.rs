//! Nearest points: the shaders bracket distances, and the host evaluates the few that can be least.

use super::chunk::Pass;
use super::context::Context;
use super::layout::{ChunkResults, Entry, PointRow};
use super::resident::DeviceScene;
use super::shader::Task;
use super::staged::StagedQuery;
use crate::backends::scalar::nearest_row;
use crate::backends::stage::StagedPoint;
use crate::driver::nearest::{NearestCollector, NearestQuery};
use crate::driver::{Isa, Traverser, drive};
use crate::error::Result;
use crate::query::NearestMut;

pub(super) struct Nearest<'a> {
    pub resident: &'a DeviceScene,
    pub query: NearestQuery<'a>,
}

impl StagedQuery for Nearest<'_> {
    type Row = PointRow;
    type Out<'o> = NearestMut<'o>;

    fn passes(&self, context: &Context) -> Result<Vec<Pass<'_>>> {
        self.resident.passes(context, Task::Nearest)
    }

    fn density(&self) -> f64 {
        6.0
    }

    fn stage(&self, start: usize, rows: &mut [PointRow]) -> Result<()> {
        let (frame, mut none) = (self.query.scene.frame(), Vec::new());
        for (row, index) in rows.iter_mut().zip(start..) {
            let collector = self.query.collector(index, &mut none)?;
            let StagedPoint { position, slack, in_filter_range } =
                StagedPoint::new(frame, collector.point);
            *row = if in_filter_range {
                PointRow {
                    position,
                    slack,
                    limit: collector.staged_limit(),
                    mask: collector.visibility.mask,
                }
            } else {
                PointRow { position: [0.0; 3], slack: 0.0, limit: -1.0, mask: 0 }
            };
        }
        Ok(())
    }

    fn finish(&self, results: ChunkResults, out: NearestMut) -> Result<usize> {
        drive(&self.query, &results, Isa::best(), results.start, out)
    }
}

impl Traverser<NearestQuery<'_>> for ChunkResults<'_> {
    type Memory = ();

    fn traverse(&self, collector: &mut NearestCollector, (): &mut ()) {
        let (record, frame) = (self.record(collector.row), collector.scene.frame());
        if record.is_abandoned() || !StagedPoint::new(frame, collector.point).in_filter_range {
            collector.refined = true;
            return nearest_row(collector);
        }
        let best = record.is(Entry::PROVED).then_some(record);
        for entry in best.into_iter().chain(self.candidates(record)) {
            let [low, high] = entry.numbers.map(|bound| f64::from(bound) * frame.unit);
            collector.offer(entry.id(), low, high);
        }
    }
}
