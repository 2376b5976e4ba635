//! The device's part in winding numbers and grids: it lists the crossings of lines, and estimates the caps.

use bytemuck::cast_slice;
use wgpu::{Buffer, BufferUsages};

use super::chunk::{Pass, Passes, Slot};
use super::context::Context;
use super::layout::{ChunkResults, Entry};
use super::route;
use super::scene::DeviceScene;
use super::shader::{Shader, Task};
use super::staged::{self, StagedQuery};
use super::stream::Batch;
use crate::backends::Job;
use crate::driver::Isa;
use crate::driver::inside::{CapFilter, CapRow, InsideSteps};
use crate::driver::ray::{RayOutput, RayQuery};
use crate::error::Result;
use crate::query::Report;
use crate::scene::CapTree;

const UNKNOWN: [f32; 2] = [0.0, f32::INFINITY];

impl InsideSteps for DeviceScene {
    fn isa(&self) -> Isa {
        Isa::best()
    }

    fn is_device(&self) -> bool {
        true
    }

    fn cast(&self, query: RayQuery, start: usize, out: RayOutput) -> Result<Report> {
        route::run(&self.context, Some(self), start, Job::Rays(query, out))
    }

    fn filter(&self) -> Option<&dyn CapFilter> {
        Some(self)
    }
}

impl CapFilter for DeviceScene {
    fn least_error(&self) -> f64 {
        2e-5
    }

    fn estimate(&self, cap: &CapTree, rows: &[CapRow], out: &mut [[f32; 2]]) -> Result<()> {
        let (context, arrays) = (&*self.context, [cast_slice(&cap.nodes), cast_slice(&cap.leaves)]);
        if arrays.iter().any(|bytes: &&[u8]| bytes.len() > context.max_binding) {
            out.fill(UNKNOWN);
            return Ok(());
        }
        let send = |bytes: &[u8]| {
            let buffer =
                context.guard(|| Ok(context.buffer(bytes.len(), BufferUsages::STORAGE)))?;
            context.send(&buffer, 0, bytes).map(|()| buffer)
        };
        let query = Estimates { resident: self, tree: [send(arrays[0])?, send(arrays[1])?], rows };
        staged::run(context, &query, Batch { start: 0, out }).map(drop)
    }
}

struct Estimates<'a> {
    resident: &'a DeviceScene,
    /// The cap's nodes and its leaves.
    tree: [Buffer; 2],
    rows: &'a [CapRow],
}

impl StagedQuery for Estimates<'_> {
    type Row = CapRow;
    type Out<'o> = &'o mut [[f32; 2]];

    fn passes(&self, context: &Context) -> Result<Passes<'_>> {
        let [nodes, leaves] = self.tree.each_ref().map(Slot::Scene);
        let pass = Pass::new(context, Shader::Cap, &[Slot::Records, Slot::Rows, nodes, leaves])?;
        Ok(self.resident.paced(Task::Cap, vec![pass], Default::default()))
    }

    fn density(&self) -> f64 {
        0.0
    }

    fn stage(&self, start: usize, rows: &mut [CapRow]) -> Result<()> {
        rows.copy_from_slice(&self.rows[start..][..rows.len()]);
        Ok(())
    }

    fn finish(&self, results: ChunkResults, out: Self::Out<'_>) -> Result<usize> {
        for (out, record) in out.iter_mut().zip(results.records_from(results.start)) {
            *out = if record.is(Entry::PROVED) { record.numbers } else { UNKNOWN };
        }
        Ok(0)
    }
}
