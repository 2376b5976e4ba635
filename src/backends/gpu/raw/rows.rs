//! Where a shader finds raw rows: in copies of the caller's arrays, or in the caller's own buffer.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::WORD;
use crate::backends::gpu::buffers::{Buffers, RowBinding, in_ranges};
use crate::backends::gpu::context::Context;
use crate::backends::gpu::layout::{Column, INPUTS, Input, Nearness, Options};
use crate::backends::job::BufferRows;
use crate::error::Result;
use crate::geom::{Delta, FloatsRef, Integers, NONE, Precision, Scalars, dense_columns};
use crate::memory;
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

/// The columns before [`Input::Mask`].
pub(super) type Numbers<'a> = [Scalars<'a>; Input::Mask as usize];

/// Those of some rays. What they do not have is 0.
pub(super) fn numbers<'a>(rays: &Rays<'a>) -> Numbers<'a> {
    let given = rays.columns().map(Some).into_iter().chain(rays.nearness.map(|it| it.distances()));
    let mut given = given.chain(std::iter::repeat(None));
    std::array::from_fn(|_| given.next().flatten().unwrap_or(Scalars::constant(0.0)))
}

/// With the inputs that have one value for all rows. The others are yet to be placed.
pub(super) fn with_shared_inputs(mut options: Options, rays: &Rays, numbers: &Numbers) -> Options {
    let numbers = numbers.map(|it| it.len().is_none().then(|| Column::shared_number(it.get(0))));
    for (out, nearness) in options.nearness.iter_mut().zip(&rays.nearness) {
        *out = match nearness.len().is_none().then(|| nearness.get(0)).flatten() {
            Some(Delta::Rounding(Precision::F32)) => Nearness::F32,
            Some(Delta::Rounding(Precision::F64)) => Nearness::F64,
            _ if nearness.is_on() => Nearness::Distance,
            _ => Nearness::Off,
        } as u32;
    }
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
pub(super) struct Array<'a> {
    pub inputs: Range<usize>,
    /// Those that are sent.
    rows: Range<usize>,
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

/// These `rows` of the inputs that have more than one value.
pub(super) fn arrays<'a>(
    numbers: &Numbers<'a>,
    visibility: &VisibilityColumns<'a>,
    rows: Range<usize>,
) -> Vec<Array<'a>> {
    let (mut arrays, mut input) = (Vec::new(), 0);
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
            rows: rows.clone(),
            stride,
            precision,
            content,
        }));
        input += count;
    }
    for (input, column) in (Input::Mask as usize..).zip(integers(visibility)) {
        let content = column.as_slice().map(Content::Words);
        arrays.extend(content.map(|content| Array {
            inputs: input..input + 1,
            rows: rows.clone(),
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

/// What is sent for each row.
pub(super) fn row_bytes(numbers: &Numbers, visibility: &VisibilityColumns) -> usize {
    arrays(numbers, visibility, 0..0).iter().map(|array| WORD * array.stride).sum()
}

/// Copies some arrays for the device, and places their inputs.
pub(super) fn upload(
    context: &Context,
    arrays: &[Array],
    buffers: &mut Buffers,
    options: &mut Options,
) -> Result<RowBinding> {
    let mut words = 0;
    for Array { inputs, rows, stride, precision, .. } in arrays {
        for (at, input) in options.inputs[inputs.clone()].iter_mut().enumerate() {
            *input = Column::at(words + at * words_of(*precision), *stride, *precision);
        }
        words += (stride * rows.len()).next_multiple_of(2);
    }
    let (upload, binding) = buffers.upload(context, words * WORD, 0)?;
    let longest = arrays.iter().map(|array| array.rows.len()).max().unwrap_or(0);
    in_ranges(0..longest, PIECE_ROWS, &|piece| {
        let mut reached = arrays.iter().filter(|array| piece.start < array.rows.len());
        reached.try_for_each(|Array { inputs, rows, stride, precision, content }| {
            let piece = rows.start + piece.start..rows.end.min(rows.start + piece.end);
            let offset = (options.inputs[inputs.start].first as usize
                + (piece.start - rows.start) * stride)
                * WORD;
            match *content {
                Content::Words(all) => upload.write(
                    offset,
                    cast_slice(&all[piece.start * stride..all.len().min(piece.end * stride)]),
                ),
                Content::Scattered(column) => {
                    let mut gathered = memory::filled(0.0, piece.len())?;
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
