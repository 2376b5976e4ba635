//! Puts a shader together from its files, behind a prefix that holds every shared constant.

use super::layout::{
    BAD_ID, CompactRecord, Entry, LEAST_FINAL_T, MAX_EXPONENT, NUMBERS, RAW_COLUMNS, WHOLE_MEMBER,
};
use super::node::Node;
use super::tree::primitive_words;
use crate::backends::stage::RAY_COLUMNS;
use crate::driver::collect::RayQueryKind;
use crate::error_bounds::{
    BOX_LEAST_COMPONENT, Factors, LARGE, LEAST_COMPONENT, SLAB_DRIFT, SLAB_PAD, SMALL,
    SWEEP_LEAST_SPEED, SWEEP_STEPS, SWEEP_TINY, T_LIMIT,
};
use crate::geom::{ConvexKind, NONE, Sides};
use crate::primitive::{Kind, MAX_LEAF_WIDTH};

/// The invocations of a workgroup: a whole wave on every vendor's hardware.
pub(super) const WORKGROUP: u32 = 64;

/// A pair with a larger coordinate (2^60) skips the filter, before a sum of squares can overflow.
const COORDINATE_LIMIT: f32 = (1_u64 << 60) as f32;

/// Stands for any larger `tmax` of a pair (2^120). No filtered pair has a hit so late.
const PAIR_T_LIMIT: f32 = (1_u128 << 120) as f32;

/// What a shader does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Task {
    Pairs,
    /// Rays that the host has staged.
    Cast(RayQueryKind),
    /// Rays as the caller has them, with short records.
    RawCast(RayQueryKind),
    Nearest,
    Sweep(ConvexKind),
    SweepPairs(ConvexKind),
}

impl Task {
    /// The most loop iterations in one step of its traversal.
    fn iterations(self, kind: Kind) -> u32 {
        let advances = matches!(self, Self::Sweep(mover) if sweep_filter(mover, kind).1);
        // Newton's steps, and the one that ends them.
        if advances { SWEEP_STEPS as u32 + 2 } else { 1 }
    }
}

/// What one row may spend on one tree before the host takes it over.
#[derive(Clone, Copy, Debug)]
pub(super) struct Budget {
    /// The nodes on the way from the root that can have children waiting.
    pub stack_depth: u32,
    /// Loop iterations: for most tasks, the nodes and primitives visited.
    pub steps: u32,
}

impl Default for Budget {
    /// The steps stay below 65,535, where lavapipe ends a loop without a word.
    fn default() -> Self {
        Self { stack_depth: 16, steps: 60_000 }
    }
}

macro_rules! files {
    ($($name:literal),*) => {
        concat!($(include_str!(concat!("../../../shaders/", $name, ".wgsl"))),*)
    };
}

/// The WGSL for one task on one kind of primitive. Its entry point is `main`.
pub(super) fn source(task: Task, kind: Kind, budget: Budget, counts_steps: bool) -> String {
    let filter = match kind {
        Kind::Triangle => files!("filter/triangle"),
        Kind::Sphere => files!("filter/span", "filter/sphere"),
        Kind::Box => files!("filter/span", "filter/aabb"),
    };
    let (query_kind, query) = match task {
        Task::Pairs => (None, files!("records", "pairs")),
        Task::Cast(query_kind) => {
            (Some(query_kind), files!("records", "tree", "slabs", "trace", "staged"))
        }
        Task::RawCast(query_kind) => {
            (Some(query_kind), files!("compact", "tree", "slabs", "trace", "raw"))
        }
        Task::Nearest => (None, files!("records", "tree", "nearest")),
        Task::Sweep(_) => (None, files!("records", "tree", "slabs", "sweep")),
        Task::SweepPairs(_) => (None, files!("records", "sweep_pairs")),
    };
    let sweeps = match task {
        Task::Sweep(mover) | Task::SweepPairs(mover) => {
            [files!("filter/sweep/windows"), sweep_filter(mover, kind).0].concat()
        }
        Task::Pairs | Task::Cast(_) | Task::RawCast(_) | Task::Nearest => String::new(),
    };
    let budget = Budget { steps: budget.steps / task.iterations(kind), ..budget };
    let prefix = [
        bound_constants(),
        layout_constants(kind, budget),
        primitive_type(kind),
        query_kind.map(|query_kind| query_constants(query_kind, kind)).unwrap_or_default(),
        declare("bool", &[("COUNTS_STEPS", counts_steps)]),
    ];
    [&prefix.concat(), files!("batch", "filter/common"), filter, &sweeps, query].concat()
}

/// The files that define `bracket_sweep`, and whether that runs Newton's method.
fn sweep_filter(mover: ConvexKind, kind: Kind) -> (&'static str, bool) {
    macro_rules! sweep_files {
        ($($name:literal),*) => {
            concat!($(include_str!(concat!("../../../shaders/filter/sweep/", $name, ".wgsl"))),*)
        };
    }
    match (mover, kind) {
        (ConvexKind::Sphere, Kind::Triangle) => {
            (sweep_files!("advance", "triangle", "sphere_triangle"), true)
        }
        (ConvexKind::Sphere, Kind::Sphere) => {
            (sweep_files!("advance", "solid", "sphere_sphere"), true)
        }
        (ConvexKind::Sphere, Kind::Box) => (sweep_files!("advance", "solid", "sphere_aabb"), true),
        (ConvexKind::Box, Kind::Triangle) => (sweep_files!("triangle", "aabb_triangle"), false),
        (ConvexKind::Box, Kind::Sphere) => (sweep_files!("advance", "solid", "aabb_sphere"), true),
        (ConvexKind::Box, Kind::Box) => (sweep_files!("advance", "solid", "aabb_aabb"), false),
    }
}

/// A primitive as the widest vectors that it fills.
fn primitive_type(kind: Kind) -> String {
    let words = primitive_words(kind);
    let lanes = if words.is_multiple_of(4) { 4 } else { 2 };
    format!("alias Primitive = array<vec{lanes}<u32>, {}>;\n", words / lanes)
        + &declare("u32", &[("PRIMITIVE_LANES", lanes), ("PRIMITIVE_BYTES", 4 * words)])
}

fn declare<T: std::fmt::Debug>(wgsl_type: &str, constants: &[(&str, T)]) -> String {
    constants
        .iter()
        .map(|(name, value)| format!("const {name}: {wgsl_type} = {value:?};\n"))
        .collect()
}

fn bound_constants() -> String {
    let Factors { drift, edge, plane, discriminant, root, slab, distance, sweep } = Factors::GPU;
    let numbers = [
        ("EPSILON", f32::EPSILON),
        ("SMALL", SMALL),
        ("LARGE", LARGE),
        ("LEAST_COMPONENT", LEAST_COMPONENT),
        ("BOX_LEAST_COMPONENT", BOX_LEAST_COMPONENT),
        ("SLAB_PAD", SLAB_PAD),
        ("SLAB_DRIFT", SLAB_DRIFT),
        ("LEAST_FINAL_T", LEAST_FINAL_T),
        ("FACTOR_DRIFT", drift),
        ("FACTOR_EDGE", edge),
        ("FACTOR_PLANE", plane),
        ("FACTOR_DISCRIMINANT", discriminant),
        ("FACTOR_ROOT", root),
        ("FACTOR_SLAB", slab),
        ("FACTOR_DISTANCE", distance),
        ("FACTOR_SWEEP", sweep),
        ("SWEEP_LEAST_SPEED", SWEEP_LEAST_SPEED),
        ("SWEEP_TINY", SWEEP_TINY),
    ];
    let ordinals = [
        ("LEAST_NORMAL_ORDINAL", f32::MIN_POSITIVE.to_bits()),
        ("PAIR_T_LIMIT_ORDINAL", PAIR_T_LIMIT.to_bits()),
        ("INFINITE_ORDINAL", f32::INFINITY.to_bits()),
        ("T_LIMIT_ORDINAL", T_LIMIT.to_bits()),
        ("MAX_EXPONENT", MAX_EXPONENT),
    ];
    let bits = [
        ("MAGNITUDE_BITS", u32::MAX >> 1),
        ("COORDINATE_LIMIT_BITS", COORDINATE_LIMIT.to_bits()),
        ("LEAST_RAW_BITS", NUMBERS.start.to_bits()),
        ("RAW_LIMIT_BITS", NUMBERS.end.to_bits()),
    ];
    // As `f64`, a number prints with enough digits to be read back exactly.
    declare("f32", &numbers.map(|(name, value)| (name, f64::from(value))))
        + &declare("i32", &ordinals)
        + &declare("u32", &bits)
}

fn layout_constants(kind: Kind, budget: Budget) -> String {
    let constants = [
        ("WORKGROUP", WORKGROUP),
        ("STACK_DEPTH", budget.stack_depth),
        ("MAX_STEPS", budget.steps),
        ("SWEEP_STEPS", SWEEP_STEPS as u32),
        ("MAX_LEAF_WIDTH", MAX_LEAF_WIDTH as u32),
        ("RAY_COLUMNS", RAY_COLUMNS as u32),
        ("PAIR_COLUMNS", (RAY_COLUMNS + kind.width()) as u32),
        ("LEAF_WIDTH", kind.leaf_width() as u32),
        ("RAW_COLUMNS", RAW_COLUMNS as u32),
        ("NONE", NONE),
        ("BAD_ID", BAD_ID),
        ("WHOLE_MEMBER", WHOLE_MEMBER),
        ("NODE_BYTES", size_of::<Node>() as u32),
        ("LEAF_BIT", Node::LEAF_BIT),
        ("BLOCK_SHIFT", Node::BLOCK_SHIFT),
        ("LINK_SHIFT", Entry::LINK_SHIFT),
        ("STATUS_BITS", (1 << Entry::LINK_SHIFT) - 1),
        ("ABANDONED", Entry::ABANDONED),
        ("PASS_BITS", Entry::PASS_BITS),
        ("PENDING", CompactRecord::PENDING),
        ("ID_BITS", Entry::ID_BITS),
        ("PROVED", Entry::PROVED),
        ("FRONT", Entry::FRONT),
        ("UNDECIDED", Entry::UNDECIDED),
        ("SIDES_BOTH", Sides::Both as u32),
        ("SIDES_FRONT", Sides::Front as u32),
        ("SIDES_BACK", Sides::Back as u32),
    ];
    declare("u32", &constants)
}

fn query_constants(query_kind: RayQueryKind, kind: Kind) -> String {
    let kinds = [
        ("QUERY_KIND", query_kind as u32),
        ("QUERY_CLOSEST", RayQueryKind::Closest as u32),
        ("QUERY_ANY", RayQueryKind::Any as u32),
        ("QUERY_COUNT", RayQueryKind::Count as u32),
    ];
    let rules = [
        ("STAYS_AT_ORIGIN", query_kind.stays_at_origin(kind)),
        ("WANTS_BOTH_SIDES", query_kind.wants_both_sides() && kind.is_solid()),
    ];
    declare("u32", &kinds) + &declare("bool", &rules)
}
