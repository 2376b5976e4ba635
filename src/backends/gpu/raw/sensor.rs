//! Describes a scan to the shader that makes its rays.
//!
//! The rows' binding has the pattern's base, its rows and its columns, each as three `f64`. Then come a
//! [`SensorPose`] for each pose that the chunk touches, and the vectors that the shader makes.

use std::mem::offset_of;
use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice};

use super::WORD;
use super::rows::integers;
use crate::backends::gpu::buffers::{Buffers, RowBinding};
use crate::backends::gpu::context::Context;
use crate::backends::gpu::layout::{Column, INPUTS, Input, Options, SensorOptions};
use crate::backends::gpu::stream::max_bytes;
use crate::error::Result;
use crate::exact::binary_exponent;
use crate::geom::{Precision, Transform};
use crate::memory;
use crate::sensors::{Form, Scan};
use crate::vector::{Each, Vec3, max, max_abs};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SensorPose {
    /// Its matrix's, and its translation.
    columns: [Vec3; 4],
    /// Times 2 to this power, the matrix's entries are under 2.
    shift: i32,
    /// What its rays share: their origin, or an orthographic camera's direction.
    shared: [f32; 3],
    /// Their inputs from [`Input::Mask`] on.
    integers: [u32; INPUTS - Input::Mask as usize],
    padding: u32,
}

const POSE_WORDS: usize = size_of::<SensorPose>() / WORD;

pub(in super::super) const CONSTANTS: [(&str, usize); 3] = [
    ("SENSOR_POSE_COLUMNS", offset_of!(SensorPose, columns) / WORD),
    ("SENSOR_POSE_SHIFT", offset_of!(SensorPose, shift) / WORD),
    ("SENSOR_POSE_WORDS", POSE_WORDS),
];

fn pattern_bytes(scan: &Scan) -> usize {
    (1 + scan.pattern().rows.len() + scan.pattern().columns.len()) * size_of::<Vec3>()
}

/// Whether the device can make a scan's rays. The pattern and two poses may take half of a chunk's bytes.
pub(in super::super) fn suits(context: &Context, scan: &Scan) -> bool {
    scan.precision == Precision::F32
        && scan.each() < 1 << 31
        && pattern_bytes(scan) + 2 * size_of::<SensorPose>() <= max_bytes(context) / 2
}

/// Twice what a row takes, which leaves that half.
pub(super) fn row_bytes(scan: &Scan) -> usize {
    2 * (size_of::<[f32; 3]>() + size_of::<SensorPose>().div_ceil(scan.each().max(1)))
}

/// The exponent that brings a size under 2.
fn shift_of(size: f64) -> i32 {
    -binary_exponent(size).clamp(-1022, 1023)
}

pub(super) fn upload(
    context: &Context,
    scan: &Scan,
    rows: Range<usize>,
    buffers: &mut Buffers,
    options: &mut Options,
) -> Result<RowBinding> {
    let (pattern, columns) = (scan.pattern(), integers(&scan.options().visibility));
    let is_parallel = pattern.form == Form::Orthographic;
    let describe = |pose: usize| {
        let transform = scan.pose(pose).copied().unwrap_or(Transform::IDENTITY);
        let [x, y, z] = transform.columns();
        SensorPose {
            columns: [x, y, z, transform.translation],
            shift: shift_of(max_abs(transform.matrix.each(max_abs))),
            shared: pattern.ray(scan.pose(pose), 0, 0)[usize::from(is_parallel)]
                .each(|it| it as f32),
            integers: columns.map(|column| column.get(pose)),
            padding: 0,
        }
    };
    let poses: Vec<_> =
        memory::collect((scan.pose_of(rows.start)..=scan.pose_of(rows.end - 1)).map(describe))?;
    let vectors = memory::collect(
        [pattern.base].iter().chain(&pattern.rows).chain(&pattern.columns).copied(),
    )?;
    let first = size_of_val(&vectors[..]) / WORD;
    let made = first + poses.len() * POSE_WORDS;
    let (upload, binding) =
        buffers.upload(context, made * WORD, rows.len() * size_of::<[f32; 3]>())?;
    upload.write(0, cast_slice(&vectors))?;
    upload.write(first * WORD, cast_slice(&poses))?;

    let [height, width, poses, made_at] =
        [pattern.rows.len(), pattern.columns.len(), first, made].map(|it| it as u32);
    let shift = shift_of(vectors.iter().copied().map(max_abs).fold(0.0, max));
    options.sensor = SensorOptions {
        form: pattern.form as u32,
        height,
        width,
        shift,
        poses,
        made: made_at,
        padding: [0; 2],
    };
    options.phase = scan.place_of(rows.start) as u32;
    let of_pose = |offset: usize, at: usize| Column {
        period: scan.each() as u32,
        ..Column::at(first + offset / WORD + at, POSE_WORDS, Precision::F32)
    };
    let [shared, varying] =
        if is_parallel { [Input::Head, Input::Origin] } else { [Input::Origin, Input::Head] };
    for axis in 0..3 {
        options.inputs[shared as usize + axis] = of_pose(offset_of!(SensorPose, shared), axis);
        options.inputs[varying as usize + axis] = Column::at(made + axis, 3, Precision::F32);
    }
    for (at, input) in options.inputs[Input::Mask as usize..].iter_mut().enumerate() {
        *input = of_pose(offset_of!(SensorPose, integers), at);
    }
    Ok(binding)
}
