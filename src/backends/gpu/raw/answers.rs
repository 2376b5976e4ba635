//! Copies raw rows' answers to the caller's results, and puts those of the pending rows among them.

use bytemuck::cast_slice_mut;

use super::pending::Pending;
use super::{Raw, can_finish};
use crate::backends::gpu::buffers::in_ranges;
use crate::backends::gpu::chunk::Completed;
use crate::backends::gpu::layout::{Entry, Finishing, Output};
use crate::backends::gpu::stream::{self, Batch};
use crate::backends::gpu::verify::faulty;
use crate::driver::collect::ContainsOutput;
use crate::driver::finish::finish;
use crate::driver::ray::RayOutput;
use crate::driver::tile::Tile;
use crate::driver::{Isa, TILE};
use crate::error::Result;
use crate::geom::{FloatsMut, NONE};
use crate::memory;
use crate::parallel::{Split, in_pieces};
use crate::primitive::{BoxFace, Kind};
use crate::query::{Containment, Hits, HitsMut, Layout, NearestMut, NearestPoints, Report};
use crate::scene::{Name, SceneData};

/// The rows that a thread takes at a time: enough for their pending ones to make a batch.
const PIECE_ROWS: usize = 1 << 15;

/// Some rows of a chunk, from an even one on.
#[derive(Clone, Copy)]
struct Piece<'a> {
    chunk: &'a Completed<'a>,
    /// The batch's row that it starts at.
    start: usize,
    len: usize,
}

impl Piece<'_> {
    /// Lends one column, which is empty if it was not wanted.
    fn column<R>(self, output: Output, look: impl FnOnce(&[u32]) -> R) -> Result<R> {
        let column = self.chunk.plan.options().outputs[output as usize];
        let (stride, skipped) = (column.stride as usize, self.start - self.chunk.plan.start);
        let first = column.first as usize + skipped * stride;
        self.chunk.records(first..first + self.len * stride, look)
    }

    fn map<T>(self, output: Output, out: &mut [T], convert: impl Fn(u32) -> T) -> Result<()> {
        self.column(output, |words| {
            Isa::best().vectorized(
                #[inline(always)]
                || out.iter_mut().zip(words).for_each(|(out, &word)| *out = convert(word)),
            );
        })
    }

    fn copy(self, output: Output, out: Option<&mut [u32]>) -> Result<()> {
        out.map_or(Ok(()), |out| self.column(output, |words| out.copy_from_slice(words)))
    }

    fn copy_numbers(self, output: Output, out: Option<&mut FloatsMut>) -> Result<()> {
        let words = out.map(|out| match out {
            FloatsMut::F32(all) => cast_slice_mut(all),
            FloatsMut::F64(all) => cast_slice_mut(all),
        });
        self.copy(output, words)
    }
}

/// The primitive in a word of [`Output::Id`].
#[inline(always)]
fn primitive(word: u32) -> u32 {
    if word == NONE { NONE } else { word & !Entry::FRONT }
}

/// An error unless each row of a chunk is a miss, or names a primitive that exists.
pub(super) fn verify_names(scene: &SceneData, chunk: &Completed) -> Result<()> {
    let has = |object, instance, word| {
        word == NONE || scene.has(Name { object, instance, primitive: primitive(word) })
    };
    let are_sound = |words: &[u32], objects: &[u32], instances: &[u32]| {
        if scene.naming() != Default::default() {
            let at = |column: &[u32], row: usize| column.get(row).copied().unwrap_or(0);
            return words
                .iter()
                .enumerate()
                .all(|(row, &word)| has(at(objects, row), at(instances, row), word));
        }
        let count = Kind::ALL.map(|kind| scene.primitive_count(kind) as u32).iter().sum();
        let is_sound = |word: u32| (word == NONE) | (word & !Entry::FRONT < count);
        Isa::best().vectorized(
            #[inline(always)]
            || {
                words.iter().map(|&word| u32::from(!is_sound(word))).fold(0, |all, it| all | it)
                    == 0
            },
        )
    };
    in_ranges(chunk.rows(), PIECE_ROWS, &|rows| {
        let piece = Piece { chunk, start: rows.start, len: rows.len() };
        let is_sound = piece.column(Output::Id, |words| {
            piece.column(Output::Object, |objects| {
                piece.column(Output::Instance, |instances| are_sound(words, objects, instances))
            })
        })???;
        if is_sound { Ok(()) } else { Err(faulty()) }
    })
}

/// Those that are wanted.
fn wanted<const N: usize>(outputs: [(Output, bool); N]) -> Vec<Output> {
    outputs.into_iter().filter(|it| it.1).map(|it| it.0).collect()
}

impl Raw<'_> {
    /// Answers a batch. `write` fills a piece's rows from the chunk and from its pending rows, and returns how many others
    /// the host has finished.
    fn run<S: Split>(
        &self,
        batch: Batch<S>,
        write: impl Fn(Piece, &Pending, S) -> Result<usize> + Sync,
    ) -> Result<Report> {
        stream::run(&self.resident.context, self, batch, |chunk, out| {
            let work = |start: usize, out: S| {
                let piece = Piece { chunk, start, len: out.rows() };
                let pending = &Pending::among(self, chunk, start..start + piece.len);
                Ok(pending.report().then(stream::report(0, write(piece, pending, out)?)))
            };
            in_pieces(chunk.plan.start, out, PIECE_ROWS, &work, |head: Result<Report>, tail| {
                Ok(head?.then(tail?))
            })
        })
    }

    /// Whether the host's lanes have to work out the values of these hits, for which they need the rays.
    pub fn needs_lanes(&self, out: &RayOutput) -> bool {
        matches!(out, RayOutput::Closest(hits) if !hits.is_plain() && !can_finish(self.resident, hits.t.precision()))
    }

    pub fn cast(mut self, batch: Batch<RayOutput>) -> Result<Report> {
        match &batch.out {
            RayOutput::Closest(hits) => {
                let has_values = !self.needs_lanes(&batch.out);
                let outputs = wanted([
                    (Output::T, has_values),
                    (Output::Id, true),
                    (Output::Object, hits.objects.is_some()),
                    (Output::Instance, hits.instances.is_some()),
                    (Output::Point, has_values && hits.points.is_some()),
                    (Output::Normal, has_values && hits.normals.is_some()),
                    (Output::Uv, has_values && hits.uvs.is_some()),
                    (Output::Face, has_values && hits.faces.is_some()),
                ]);
                self = self.answering(outputs, hits.t.precision());
                self.finishing = if has_values { self.finishing } else { Finishing::Host };
            }
            RayOutput::Contains(out) => self.rule = out.rule,
            _ => {}
        }
        self.run(batch, |piece, pending, out| match out {
            RayOutput::Closest(out) => self.write_hits(piece, pending, out),
            RayOutput::Any(out) => {
                write_words(piece, pending, out, |word| word != 0, |it| RayOutput::Any(it))
            }
            RayOutput::Count(out) => {
                write_words(piece, pending, out, |word| word, |it| RayOutput::Count(it))
            }
            RayOutput::Contains(ContainsOutput { places, rule }) => {
                let place =
                    |word| if word != 0 { Containment::Inside } else { Containment::Outside };
                write_words(piece, pending, places, place, |places| {
                    RayOutput::Contains(ContainsOutput { places, rule })
                })
            }
            RayOutput::All(_) | RayOutput::Candidates(_) => unreachable!("crossings are staged"),
        })
    }

    fn write_hits(&self, piece: Piece, pending: &Pending, mut out: HitsMut) -> Result<usize> {
        piece.map(Output::Id, out.primitives, primitive)?;
        piece.map(Output::Id, out.fronts, |word| word >> Entry::FRONT.ilog2() == 1)?;
        piece.copy(Output::Object, out.objects.as_deref_mut())?;
        piece.copy(Output::Instance, out.instances.as_deref_mut())?;
        let (mut found, is_named) = (Hits::default(), self.finishing == Finishing::Host);
        let layout = Layout {
            precision: self.precision,
            details: self.source.options().details,
            naming: self.scene.naming(),
        };
        pending.cast(RayOutput::Closest(found.resize(pending.rows().len(), layout)?))?;
        if !is_named {
            piece.copy_numbers(Output::T, Some(&mut out.t))?;
            piece.copy_numbers(Output::Point, out.points.as_mut().map(|it| &mut it.0))?;
            piece.copy_numbers(Output::Normal, out.normals.as_mut().map(|it| &mut it.0))?;
            piece.copy_numbers(Output::Uv, out.uvs.as_mut().map(|it| &mut it.0))?;
            if let Some(faces) = &mut out.faces {
                piece.map(Output::Face, faces, |word| BoxFace::ALL.get(word as usize).copied())?;
            }
        }
        let named =
            if is_named { out.primitives.iter().filter(|&&it| it != NONE).count() } else { 0 };
        pending.rows().zip(found.iter()).for_each(|(row, hit)| out.set_hit(row - piece.start, hit));
        if is_named {
            let rays = &self.source.options();
            let solve = |start, mut out: HitsMut| {
                finish(Isa::best(), &Tile::trusted(self.scene, rays, start, out.rows()), &mut out);
            };
            in_pieces(piece.start, out, TILE, &solve, |(), ()| ());
        }
        Ok(named)
    }

    pub fn find_nearest(self, batch: Batch<NearestMut>) -> Result<Report> {
        let (precision, naming) = (batch.out.precision(), self.scene.naming());
        let outputs = wanted([
            (Output::T, true),
            (Output::Id, true),
            (Output::Object, naming.has_objects),
            (Output::Instance, naming.has_instances),
            (Output::Point, true),
        ]);
        self.answering(outputs, precision).run(batch, |piece, pending, mut out| {
            piece.copy_numbers(Output::T, Some(&mut out.distances))?;
            piece.map(Output::Id, out.primitives, primitive)?;
            if naming.has_objects {
                piece.copy(Output::Object, Some(out.objects))?;
            } else {
                piece.map(Output::Id, out.objects, |word| if word == NONE { NONE } else { 0 })?;
            }
            piece.copy(Output::Instance, out.instances.as_deref_mut())?;
            piece.copy_numbers(Output::Point, Some(&mut out.points.0))?;
            let mut found = NearestPoints::default();
            pending.find_nearest(found.resize(pending.rows().len(), precision, naming)?)?;
            pending.rows().zip(found.iter()).for_each(|(row, it)| out.set(row - piece.start, it));
            Ok(0)
        })
    }
}

/// For answers of one word each.
fn write_words<T: Clone + Default>(
    piece: Piece,
    pending: &Pending,
    out: &mut [T],
    convert: impl Fn(u32) -> T,
    output: impl Fn(&mut [T]) -> RayOutput,
) -> Result<usize> {
    piece.map(Output::Id, out, convert)?;
    let mut found = memory::filled(T::default(), pending.rows().len())?;
    pending.cast(output(&mut found))?;
    pending.rows().zip(found).for_each(|(row, answer)| out[row - piece.start] = answer);
    Ok(0)
}
