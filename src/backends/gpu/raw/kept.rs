//! Answers that stay in a caller's buffer. Only the pending rows come back, and the host's answers for them are
//! written there by one more pass.

use std::ops::Range;

use bytemuck::cast_slice;

use super::pending::Pending;
use super::{Raw, WORD};
use crate::backends::gpu::buffers::{Buffers, RowBinding};
use crate::backends::gpu::chunk::{Pass, Passes, Sizes, Slot, Supplied};
use crate::backends::gpu::context::Context;
use crate::backends::gpu::layout::{Column, Options, Output};
use crate::backends::gpu::shader::{RawQuery, Shader, Task};
use crate::backends::gpu::stream::{self, Batch, Transfer};
use crate::backends::job::Target;
use crate::driver::ray::RayOutput;
use crate::error::Result;
use crate::geom::{NONE, Precision, Side};
use crate::memory::{self, TryGrow};
use crate::query::{Details, Hit, Hits, Layout, Report};
use crate::scene::Name;

/// The columns of a hit without its details.
const PLAIN: usize = Output::Front as usize + 1;

impl Target<'_> {
    /// The part of the buffer that has these rows, as [`RowBinding::around`] gives it.
    pub(super) fn binding(
        &self,
        context: &Context,
        rows: &Range<usize>,
    ) -> Result<(RowBinding, usize)> {
        let [start, end] =
            [rows.start, rows.end].map(|row| self.first + row as u64 * self.words as u64);
        RowBinding::around(context, self.buffer, start..end)
    }
}

/// The words of a hit with its details.
fn encode(hit: Option<Hit>) -> impl Iterator<Item = u32> {
    let hit = hit.unwrap_or(Hit::plain(f64::INFINITY, Name::NONE, Side::Back));
    let bits = |number: f64| (number as f32).to_bits();
    let head =
        [bits(hit.t), hit.primitive, hit.object, hit.instance, (hit.side == Side::Front).into()];
    let vectors = [hit.point, hit.normal].into_iter().flat_map(|it| it.unwrap_or([f64::NAN; 3]));
    let numbers = vectors.chain(hit.uv.unwrap_or([f64::NAN; 2])).map(bits);
    head.into_iter().chain(numbers).chain([hit.face.map_or(NONE, |face| face as u32)])
}

impl<'a> Raw<'a> {
    pub fn cast_into(mut self, target: Target<'a>) -> Result<Report> {
        if self.query == RawQuery::Closest {
            let is_plain = self.source.options().details == Details::NONE;
            let outputs = if is_plain { &Output::ALL[..PLAIN] } else { &Output::ALL };
            self = self.answering(outputs.to_vec(), Precision::F32);
        }
        let (raw, mut patches) = (&Self { target: Some(target), ..self }, Vec::new());
        let (context, rows) = (&raw.resident.context, &mut vec![(); target.rows][..]);
        let report = stream::run(context, raw, Batch { start: 0, out: rows }, |chunk, _| {
            let (pending, rows) = (Pending::among(raw, chunk, chunk.rows()), chunk.rows());
            let (answers, words, mut table) = (raw.answer(&pending)?, target.words, Vec::new());
            for (row, answer) in pending.rows().zip(answers.chunks(words)) {
                table.try_push((row - rows.start) as u32)?;
                table.try_extend_from_slice(answer)?;
            }
            patches.push(Patch { target, rows, table });
            Ok(pending.report())
        })?;
        for patch in &patches {
            let rows = &mut vec![(); patch.table.len() / (target.words + 1)][..];
            stream::run(context, patch, Batch { start: 0, out: rows }, |_, _| {
                Ok(Report::default())
            })?;
        }
        Ok(report)
    }

    /// The words of each one's answer.
    fn answer(&self, pending: &Pending) -> Result<Vec<u32>> {
        let len = pending.rows().len();
        match self.query {
            RawQuery::Closest => {
                let details = if self.has_details() { Details::ALL } else { Details::NONE };
                let layout =
                    Layout { precision: Precision::F32, details, naming: self.scene.naming() };
                let mut hits = Hits::default();
                pending.cast(RayOutput::Closest(hits.resize(len, layout)?))?;
                Ok(memory::collect(hits.iter().flat_map(|hit| encode(hit).take(self.words())))?)
            }
            RawQuery::Any => {
                let mut hits = memory::filled(false, len)?;
                pending.cast(RayOutput::Any(&mut hits))?;
                Ok(memory::collect(hits.into_iter().map(u32::from))?)
            }
            _ => {
                let mut counts = memory::filled(0, len)?;
                pending.cast(RayOutput::Count(&mut counts)).map(|()| counts)
            }
        }
    }
}

/// The host's answers among the `rows` of one chunk.
struct Patch<'a> {
    target: Target<'a>,
    rows: Range<usize>,
    /// For each, its row of the chunk and its words.
    table: Vec<u32>,
}

impl Transfer for Patch<'_> {
    fn passes(&self, context: &Context) -> Result<Passes<'_>> {
        let slots = [Slot::Unused, Slot::Rows, Slot::Records, Slot::Unused, Slot::List];
        Ok(Passes::alone(Task::Patch, Pass::new(context, Shader::Patch, &slots)?))
    }

    fn sizes(&self) -> Sizes {
        Sizes { row: WORD * (self.target.words + 1), ..Sizes::default() }
    }

    fn density(&self) -> f64 {
        0.0
    }

    fn supply(
        &self,
        context: &Context,
        rows: Range<usize>,
        buffers: &mut Buffers,
        mut options: Options,
    ) -> Result<Supplied> {
        let table =
            &self.table[rows.start * (self.target.words + 1)..rows.end * (self.target.words + 1)];
        let (upload, rows) = buffers.upload(context, size_of_val(table), 0)?;
        upload.write(0, cast_slice(table))?;
        let (target, skipped) = self.target.binding(context, &self.rows)?;
        options.outputs[Output::Id as usize] =
            Column::at(skipped, self.target.words, Precision::F32);
        options.patch_words = self.target.words as u32;
        Ok(Supplied { rows, target: Some(target), options })
    }
}
