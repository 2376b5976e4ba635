//! The records of a scene's table, which tell a shader how to get from the world to each cell and its primitives.
//! They refer to each other by their first words' places. Derivation: docs/shader-numerics.md, "Entering a frame".

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable, cast};

use super::node::{CHILDREN, Node};
use crate::error_bounds::{DIFFERENCE_ERROR, HOST_ROUNDOFF, MOST_SLACK, SCENE_RADIUS, SLAB_PAD};
use crate::exact::{binary_exponent, times_power_of_two};
use crate::geom::Frame;
use crate::primitive::{Aabb, Kind};
use crate::scene::{Placed, Pose, Region};
use crate::vector::{Each, Vec3, max, max_abs, sum_abs};

/// Bounds in the caller's numbers are kept within this (2^58). Twice as much stands for no bound.
pub(in super::super) const ROUGH_LIMIT: f32 = (1_u64 << 58) as f32;

/// Under a pose that stretches one way this many times (2^10) as much as another, the host finds distances.
pub(in super::super) const MOST_SPREAD: f64 = 1024.0;

/// A cell whose shift, or whose pose's, is beyond this is left to the host: the host's own products could underflow.
const MOST_POSED_SHIFT: u32 = 200;

const IS_REGION: u32 = 1;
const IS_POSED: u32 = 2;
const IS_MIRRORED: u32 = 4;
/// No shader can enter it.
const IS_UNFIT: u32 = 8;

/// An `f64`, aligned as a word is.
type Double = [u32; 2];

/// What regions and placements begin with.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FrameRecord {
    flags: u32,
    /// Times 2 to this power, all of it is within twice [`SCENE_RADIUS`] of the anchor.
    pub shift: i32,
    /// The world's point at its centre.
    anchor: [Double; 3],
    /// A box that holds it, in the caller's numbers.
    bounds: [[f32; 3]; 2],
    /// The part of a row's slack that is the same for all.
    slack: f32,
    /// What an error on each of the world's axes can add to that.
    gain: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PlacementRecord {
    frame: FrameRecord,
    mask: u32,
    instance: u32,
    cell: u32,
    /// A point with a larger coordinate in the cell is left to the host.
    far: f32,
    /// The least and the greatest length, in the world's shifted units, of one of the cell's.
    stretches: [f32; 2],
    /// The columns of the map from those units to the cell's.
    inverse: [[f32; 3]; 3],
    /// The pose's columns and its translation, and its factor on radii.
    pose: [[Double; 3]; 4],
    factor: Double,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct CellRecord {
    pub members: u32,
    /// The object that has the group to itself, or [`NONE`](crate::NONE).
    pub owner: u32,
    pub shift: i32,
    /// For each kind, its tree's first block of nodes or [`NONE`](crate::NONE), and where its primitives begin.
    pub roots: [u32; Kind::ALL.len()],
    pub masks: [u32; Kind::ALL.len()],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct MemberRecord {
    pub object: u32,
    pub first_id: u32,
    pub kind: u32,
    pub is_mirrored: u32,
    /// Its words in the scene's geometry. Without faces, those are [`NONE`](crate::NONE).
    pub numbers: u32,
    pub faces: u32,
    pub is_f64: u32,
}

/// A region's nodes follow its [`FrameRecord`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TopNode {
    /// Its `children` are only the places in use.
    pub boxes: Node,
    /// For each place, the index of a node, or a placement's record under [`Node::LEAF_BIT`].
    pub links: [u32; CHILDREN],
}

pub(super) const fn words<T>() -> usize {
    size_of::<T>() / size_of::<u32>()
}

/// The flags, sizes and places of fields, by their names in WGSL.
pub(in super::super) fn constants() -> Vec<(String, u32)> {
    macro_rules! places {
        ($prefix:literal, $record:ty: $($field:ident)*) => {
            vec![$((format!("{}_{}", $prefix, stringify!($field)), offset_of!($record, $field) / 4),)*
                (format!("{}_WORDS", $prefix), words::<$record>())]
        };
    }
    let places = [
        places!("FRAME", FrameRecord: flags shift anchor bounds slack gain),
        places!("PLACEMENT", PlacementRecord: mask instance cell far stretches inverse pose factor),
        places!("CELL", CellRecord: members owner shift roots masks),
        places!("MEMBER", MemberRecord: object first_id kind is_mirrored numbers faces is_f64),
        places!("TOP_NODE", TopNode: links),
    ];
    let flags = [
        ("IS_REGION", IS_REGION),
        ("IS_POSED", IS_POSED),
        ("IS_MIRRORED", IS_MIRRORED),
        ("IS_UNFIT", IS_UNFIT),
    ];
    let places = places.into_iter().flatten().map(|(name, at)| (name.to_uppercase(), at as u32));
    places.chain(flags.map(|(name, flag)| (name.into(), flag))).collect()
}

impl FrameRecord {
    /// `slack` is in the frame's units, and `norm` is that of the map into it.
    fn new(shift: i32, anchor: Vec3, bounds: &Aabb, slack: f64, norm: f64) -> Self {
        let (shifted, gain) = (anchor.each(|at| times_power_of_two(at, shift)), 3.0 * norm);
        let subtraction = 4.0 * f64::from(DIFFERENCE_ERROR * f32::EPSILON) * max_abs(shifted);
        let slack = slack + gain * subtraction;
        let is_fit =
            slack < MOST_SLACK && gain < 1e12 && !anchor.iter().any(|it| it.is_subnormal());
        // The least coordinate from a box's, rounded down.
        let lowest = |at: f64| match at as f32 {
            at if at < -ROUGH_LIMIT => -2.0 * ROUGH_LIMIT,
            at => at.min(ROUGH_LIMIT) - at.min(ROUGH_LIMIT).abs() * SLAB_PAD,
        };
        let bounds = [bounds.min.each(lowest), bounds.max.each(|at| -lowest(-at))];
        if !is_fit {
            return Self { flags: IS_UNFIT, bounds, ..Self::zeroed() };
        }
        Self {
            flags: 0,
            shift,
            anchor: cast(anchor),
            bounds,
            slack: slack as f32,
            gain: gain as f32,
        }
    }

    pub fn of_region(Region { frame, bounds, .. }: &Region) -> Self {
        let record = Self::new(shift_of(frame), frame.center, bounds, 0.0, 1.0);
        Self { flags: record.flags | IS_REGION, ..record }
    }
}

pub(super) fn shift_of(frame: &Frame) -> i32 {
    binary_exponent(frame.scale)
}

impl PlacementRecord {
    /// `cell` is the place of its cell's record.
    pub fn new(placed: &Placed, mask: u32, cell: u32) -> Self {
        let (frame, Aabb { min: low, max: high }) = (&placed.cell.frame, placed.cell.bounds);
        let (low, high) = (frame.point(low), frame.point(high));
        let largest = sum_abs([0, 1, 2].each(|axis| max(low[axis].abs(), high[axis].abs())));
        let slack = if frame.is_lossy { f64::from(HOST_ROUNDOFF) * largest } else { 0.0 };
        let (instance, far) = (placed.placement.instance, placed.cell.far() as f32);
        let plain = Self { mask, instance, cell, far, stretches: [1.0; 2], ..Self::zeroed() };
        match placed.pose {
            Some(pose) => plain.posed(placed, pose, slack),
            None => Self {
                frame: FrameRecord::new(
                    shift_of(frame),
                    frame.center,
                    &placed.bounds(),
                    slack,
                    1.0,
                ),
                ..plain
            },
        }
    }

    fn posed(self, placed: &Placed, pose: &Pose, slack: f64) -> Self {
        let (cell, [forward, back]) = (placed.cell, pose.norms());
        let (cell_shift, anchor) = (shift_of(&cell.frame), pose.transform.apply(cell.frame.center));
        // The shifted pose shrinks.
        let exponent = if back.is_finite() { binary_exponent(forward) + 1 } else { 0 };
        let (shift, power) = (cell_shift - exponent, times_power_of_two(1.0, exponent));
        let rounding = f64::from(HOST_ROUNDOFF) * forward * back;
        let (_, drift) = pose.point_back(anchor, max_abs(cell.bounds.reach()));
        let drift = drift * cell.frame.scale + rounding * 2.0 * SCENE_RADIUS;
        let is_moderate =
            [shift, cell_shift].iter().all(|it| it.unsigned_abs() <= MOST_POSED_SHIFT);
        let slack = if is_moderate { slack + 3.0 * drift } else { f64::INFINITY };
        let mut frame = FrameRecord::new(shift, anchor, &placed.bounds(), slack, back * power);
        if frame.flags != 0 {
            return Self { frame, ..self };
        }
        frame.flags = IS_POSED | if pose.mirrored { IS_MIRRORED } else { 0 };
        let ([least, greatest], pad) = (pose.stretches(), 4.0 * rounding + f64::from(SLAB_PAD));
        let [x, y, z] = pose.transform.columns();
        let has_radii = cell.trees[0].kind.has_radius();
        let factor = has_radii.then(|| pose.transform.similarity_factor()).flatten();
        Self {
            frame,
            far: if greatest < MOST_SPREAD * least { self.far } else { -1.0 },
            stretches: [least * (1.0 - pad), greatest * (1.0 + pad)].map(|it| (it / power) as f32),
            inverse: [0, 1, 2].each(|column| pose.inverse.each(|row| (row[column] * power) as f32)),
            pose: cast([x, y, z, pose.transform.translation]),
            factor: cast(factor.unwrap_or(0.0)),
            ..self
        }
    }
}
