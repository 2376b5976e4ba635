//! Where a shader finds raw rows: in copies of the caller's arrays, or in the caller's own buffer.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::WORD;
use crate::backends::gpu::buffers::{Buffers, RowBinding, in_ranges};
use crate::backends::gpu::context::Context;
use crate::backends::gpu::layout::{Column, INPUTS, Input, Options};
use crate::backends::job::BufferRows;
use crate::error::Result;
use crate::geom::{FloatsRef, Integers, NONE, Precision, Scalars, dense_columns};
use crate::query::Rays;
use crate::scene::VisibilityColumns;

/// The rows that a thread copies at a time.
const PIECE_ROWS: usize = 1 << 14;

/// The columns from [`Input::Mask`] on, with the values that stand for those that are not given.
pub(super) fn integers<'a>(
    given: &VisibilityColumns<'a>,
) -> [Integers<'a>; INPUTS - Input::Mask as usize] {
    let object = if given.ignores() { 0 } else { NONE };
    let instance = if given.primitives.is_some() { 0 } else { NONE };
    let columns = [
        (given.masks, u32::MAX),
        (given.worlds, 0),
        (given.objects, object),
        (given.instances, instance),
        (given.primitives, NONE),
    ];
    columns.map(|(column, default)| column.unwrap_or(default.into()))
}

/// With the inputs that have one value for all rows. The others are yet to be placed.
pub(super) fn with_shared_inputs(mut options: Options, rays: &Rays) -> Options {
    let numbers =
        rays.columns().map(|it| it.len().is_none().then(|| Column::shared_number(it.get(0))));
    let words = integers(&rays.visibility).map(|it| it.single().map(Column::shared_word));
    for (input, shared) in options.inputs.iter_mut().zip(numbers.into_iter().chain(words)) {
        *input = shared.unwrap_or_default();
    }
    let key = match rays.visibility {
        VisibilityColumns { primitives: Some(_), .. } => Input::Primitive,
        VisibilityColumns { objects: None, instances: Some(_), .. } => Input::Instance,
        _ => Input::Object,
    };
    Options { ignore_key: key as u32, ..options }
}

/// Some adjacent inputs that are sent together.
struct Array<'a> {
    inputs: Range<usize>,
    /// The words of a row.
    stride: usize,
    precision: Precision,
    content: Content<'a>,
}

enum Content<'a> {
    /// It goes as it is. The last row may end after its last input.
    Words(&'a [u32]),
    Scattered(Scalars<'a>),
}

fn arrays<'a>(rays: &Rays<'a>) -> Vec<Array<'a>> {
    let (numbers, mut arrays, mut input) = (rays.columns(), Vec::new(), 0);
    while let Some(column) = numbers.get(input) {
        let (count, width, content) = match dense_columns(&numbers[input..]) {
            Some((count, FloatsRef::F32(all), width)) => {
                (count, width, Content::Words(cast_slice(all)))
            }
            Some((count, FloatsRef::F64(all), width)) => {
                (count, width, Content::Words(cast_slice(all)))
            }
            None => (1, 1, Content::Scattered(*column)),
        };
        let precision = column.precision();
        let stride = width * words_of(precision);
        arrays.extend(column.len().map(|_| Array {
            inputs: input..input + count,
            stride,
            precision,
            content,
        }));
        input += count;
    }
    for (input, column) in (Input::Mask as usize..).zip(integers(&rays.visibility)) {
        let content = column.as_slice().map(Content::Words);
        arrays.extend(content.map(|content| Array {
            inputs: input..input + 1,
            stride: 1,
            precision: Precision::F32,
            content,
        }));
    }
    arrays
}

fn words_of(precision: Precision) -> usize {
    if precision == Precision::F64 { 2 } else { 1 }
}

/// What is sent for each of these rays.
pub(super) fn row_bytes(rays: &Rays) -> usize {
    arrays(rays).iter().map(|array| WORD * array.stride).sum()
}

/// Copies some rows of the caller's arrays for the device, and places their inputs.
pub(super) fn upload(
    context: &Context,
    rays: &Rays,
    rows: Range<usize>,
    buffers: &mut Buffers,
    options: &mut Options,
) -> Result<RowBinding> {
    let (arrays, mut words) = (arrays(rays), 0);
    for Array { inputs, stride, precision, .. } in &arrays {
        for (at, input) in options.inputs[inputs.clone()].iter_mut().enumerate() {
            *input = Column::at(words + at * words_of(*precision), *stride, *precision);
        }
        words += (stride * rows.len()).next_multiple_of(2);
    }
    let (upload, binding) = buffers.upload(context, words * WORD, 0)?;
    in_ranges(rows.clone(), PIECE_ROWS, &|piece| {
        arrays.iter().try_for_each(|Array { inputs, stride, precision, content }| {
            let offset = (options.inputs[inputs.start].first as usize
                + (piece.start - rows.start) * stride)
                * WORD;
            match *content {
                Content::Words(all) => upload.write(
                    offset,
                    cast_slice(&all[piece.start * stride..all.len().min(piece.end * stride)]),
                ),
                Content::Scattered(column) => {
                    let mut gathered = vec![0.0; piece.len()];
                    match precision {
                        Precision::F32 => column.gather::<f32>(
                            piece.start,
                            &mut cast_slice_mut(&mut gathered)[..piece.len()],
                        ),
                        Precision::F64 => column.gather::<f64>(piece.start, &mut gathered),
                    }
                    upload.write(offset, &cast_slice(&gathered)[..piece.len() * stride * WORD])
                }
            }
        })
    })?;
    Ok(binding)
}

impl BufferRows<'_> {
    /// The part of the buffer that holds these rows, and their inputs' places in it.
    pub(super) fn binding(
        &self,
        context: &Context,
        rows: Range<usize>,
        options: &mut Options,
    ) -> Result<RowBinding> {
        let word_of = |row: usize| self.first + row as u64 * self.stride as u64;
        let used = self.places.iter().flatten().max().map_or(0, |&last| last as u64 + 1);
        let words = word_of(rows.start)..word_of(rows.end - 1) + used;
        let (binding, skipped) = RowBinding::around(context, self.buffer, words)?;
        for (input, place) in options.inputs.iter_mut().zip(self.places) {
            *input = place
                .map_or(*input, |place| Column::at(skipped + place, self.stride, Precision::F32));
        }
        Ok(binding)
    }
}
