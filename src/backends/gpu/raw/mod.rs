//! Queries whose rows the host does not look at: the shaders check and stage them, search both levels of the scene,
//! and work out their values. What they cannot vouch for is [`pending`].

mod answers;
pub(super) mod exposure;
mod kept;
mod pending;
mod rows;
pub(super) mod sensor;

use std::ops::Range;

pub(super) use pending::rays_of;

use super::buffers::{Buffers, RowBinding};
use super::chunk::{Completed, Pass, Passes, Sizes, Slot, Supplied};
use super::context::Context;
use super::layout::{Column, Finishing, Options, Output};
use super::scene::DeviceScene;
use super::shader::{RawQuery, Shader, Task};
use super::stream::{LEAST_DENSITY, Transfer};
use crate::backends::job::{RaySource, Target};
use crate::error::Result;
use crate::geom::Precision;
use crate::parallel::lock;
use crate::primitive::Kind;
use crate::query::FillRule;
use crate::scene::SceneData;

const WORD: usize = size_of::<u32>();

pub(super) struct Raw<'a> {
    pub scene: &'a SceneData,
    pub resident: &'a DeviceScene,
    pub source: RaySource<'a>,
    pub query: RawQuery,
    pub rule: FillRule,
    /// The columns of its answers in their order, and the precision of their numbers.
    outputs: Vec<Output>,
    precision: Precision,
    finishing: Finishing,
    /// Where the answers stay, unless they come back.
    target: Option<Target<'a>>,
    /// Whether its rays are only to be read back.
    only_reads: bool,
}

/// Whether the device can work out values of this precision.
pub(super) fn can_finish(resident: &DeviceScene, precision: Precision) -> bool {
    let has_numbers = precision == Precision::F32 || resident.context.has_f64();
    has_numbers && resident.summary().is_ok_and(|it| it.has_geometry)
}

impl<'a> Raw<'a> {
    /// With one word for each answer.
    pub fn new(
        scene: &'a SceneData,
        resident: &'a DeviceScene,
        source: RaySource<'a>,
        query: RawQuery,
    ) -> Self {
        Self {
            scene,
            resident,
            source,
            query,
            rule: FillRule::EvenOdd,
            outputs: vec![Output::Id],
            precision: Precision::F32,
            finishing: Finishing::Device,
            target: None,
            only_reads: false,
        }
    }

    /// With these columns instead.
    fn answering(self, outputs: Vec<Output>, precision: Precision) -> Self {
        let raw = Self { outputs, precision, ..self };
        let is_plain =
            precision == Precision::F32 && raw.query == RawQuery::Closest && !raw.has_details();
        Self { finishing: if is_plain { Finishing::Plain } else { Finishing::Device }, ..raw }
    }

    fn has_names(&self) -> bool {
        matches!(self.query, RawQuery::Closest | RawQuery::Nearest)
    }

    fn has_details(&self) -> bool {
        self.outputs
            .iter()
            .any(|it| matches!(it, Output::Point | Output::Normal | Output::Uv | Output::Face))
    }

    /// The words of a row's answer.
    fn words(&self) -> usize {
        self.outputs.iter().map(|it| it.words(self.precision)).sum()
    }

    /// Places the answers of some rows: one column after another if they come back, and else row by row.
    fn place_answers(
        &self,
        context: &Context,
        rows: Range<usize>,
        options: &mut Options,
    ) -> Result<Option<RowBinding>> {
        let target = self.target.map(|it| it.binding(context, &rows)).transpose()?;
        let mut first = target.as_ref().map_or(0, |&(_, skipped)| skipped);
        for &output in &self.outputs {
            let words = output.words(self.precision);
            let (stride, step) = match target {
                Some(_) => (self.words(), words),
                None => (words, words * rows.len().next_multiple_of(2)),
            };
            options.outputs[output as usize] = Column::at(first, stride, self.precision);
            first += step;
        }
        Ok(target.map(|(binding, _)| binding))
    }

    fn returns_rays(&self) -> bool {
        self.only_reads || matches!(self.source, RaySource::Buffer(..))
    }

    fn scratch_words(&self) -> usize {
        self.query.scratch_words(
            self.source.options().are_on_surface(),
            self.resident.context.counts_steps(),
        )
    }

    /// Adds the passes that search the scene, and returns their options.
    fn add_searches<'s>(&'s self, context: &Context, each: &mut Vec<Pass<'s>>) -> Result<Options> {
        use Slot::{Rows, Scene, States, Unused};
        let (&Self { resident, query, .. }, rays) = (self, self.source.options());
        let (summary, table, has_top) =
            (resident.summary()?, Scene(resident.table()), !self.scene.is_flat());
        let is_on_surface = rays.are_on_surface();
        // Even an empty scene has its rows checked.
        let kinds = if summary.kinds.is_empty() { &[Kind::Sphere] } else { &summary.kinds[..] };
        for &kind in kinds {
            let [nodes, primitives] = resident.trees(kind).map(Scene);
            let shader = Shader::Search { query, kind, has_top, is_on_surface };
            each.push(Pass::new(context, shader, &[States, Rows, nodes, primitives, table])?);
        }
        for &kind in summary.kinds.iter().filter(|_| is_on_surface && summary.has_geometry) {
            let has_f64 = context.has_f64() && self.scene.precision() == Precision::F64;
            let slots = [States, Rows, Unused, Scene(resident.geometry()), table];
            each.push(Pass::new(
                context,
                Shader::Passing { query, kind, has_top, has_f64 },
                &slots,
            )?);
        }
        Ok(Options {
            searches: kinds.len() as u32,
            scratch_words: self.scratch_words() as u32,
            ..summary.options
        })
    }
}

impl Transfer for Raw<'_> {
    fn passes(&self, context: &Context) -> Result<Passes<'_>> {
        use Slot::{List, Records, Rows, Scene, States, Unused};
        let (&Self { resident, query, .. }, mut each) = (self, Vec::new());
        let (summary, table, has_top) =
            (resident.summary()?, Scene(resident.table()), !self.scene.is_flat());
        if let RaySource::Scan(_) = self.source {
            each.push(Pass::new(context, Shader::Sensor, &[Unused, Rows])?);
        }
        let options = self.add_searches(context, &mut each)?;
        if self.has_names() && summary.has_geometry {
            // Double-floats are enough where all is `f32`, and on most devices they are quicker.
            let has_f64 =
                context.has_f64() && self.precision.max(self.scene.precision()) == Precision::F64;
            for &kind in &summary.kinds {
                let shader = Shader::Values {
                    query,
                    kind,
                    has_top,
                    has_details: self.has_details(),
                    has_f64,
                };
                each.push(Pass::new(
                    context,
                    shader,
                    &[States, Rows, Records, Scene(resident.geometry()), table],
                )?);
            }
        }
        each.push(Pass::new(
            context,
            Shader::Report(query),
            &[States, Rows, Records, table, List],
        )?);
        Ok(resident.paced(Task::Raw(query), each, options))
    }

    fn sizes(&self) -> Sizes {
        let row = match self.source {
            RaySource::Host(rays) => rows::row_bytes(&rows::numbers(rays), &rays.visibility),
            RaySource::Buffer(_, buffer) => buffer.stride.saturating_mul(WORD),
            RaySource::Scan(scan) => sensor::row_bytes(scan),
        };
        let state = WORD * self.scratch_words();
        let (record, kept) =
            if self.target.is_some() { (0, WORD * self.words()) } else { (WORD * self.words(), 0) };
        Sizes { row, state, record, kept, run: 1 }
    }

    fn density(&self) -> f64 {
        let last = lock(&self.resident.densities).get(&Task::Raw(self.query)).copied();
        if self.only_reads { 3.0 } else { last.unwrap_or(LEAST_DENSITY) }
    }

    fn remember_density(&self, density: f64) {
        if !self.only_reads {
            lock(&self.resident.densities).insert(Task::Raw(self.query), density);
        }
    }

    fn supply(
        &self,
        context: &Context,
        rows: Range<usize>,
        buffers: &mut Buffers,
        options: Options,
    ) -> Result<Supplied> {
        let rays = &self.source.options();
        let mut options = Options {
            are_segments: rays.are_segments.into(),
            is_nonzero: (self.rule == FillRule::NonZero).into(),
            refuses_all: self.only_reads.into(),
            returns_rays: self.returns_rays().into(),
            finishing: self.finishing as u32,
            // Without values, only the order of hits has to be right.
            tolerance: if self.finishing == Finishing::Host {
                Precision::F32
            } else {
                self.precision
            }
            .tolerance() as f32,
            ..rows::with_shared_inputs(options.with_rules(rays), rays, &rows::numbers(rays))
        };
        let target = self.place_answers(context, rows.clone(), &mut options)?;
        let rows = match self.source {
            RaySource::Host(rays) => {
                // The host then finds the row that ignores something that is not there.
                options.refuses_all |=
                    u32::from(!self.scene.has_ignored(&rays.visibility, rows.clone()));
                rows::upload(
                    context,
                    &rows::arrays(&rows::numbers(rays), &rays.visibility, rows),
                    buffers,
                    &mut options,
                )?
            }
            RaySource::Buffer(_, buffer) => buffer.binding(context, rows, &mut options)?,
            RaySource::Scan(scan) => sensor::upload(context, scan, rows, buffers, &mut options)?,
        };
        Ok(Supplied { rows, target, options })
    }

    fn verify(&self, chunk: &Completed) -> Result<()> {
        if self.has_names() && self.target.is_none() {
            answers::verify_names(self.scene, chunk)
        } else {
            Ok(())
        }
    }
}
