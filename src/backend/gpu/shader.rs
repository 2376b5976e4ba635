//! Puts a shader together from its files, behind a prefix that holds every shared constant.

use super::layout::Entry;
use crate::bounds::{
    BOX_LEAST_COMPONENT, Factors, LARGE, LEAST_COMPONENT, SLAB_DRIFT, SLAB_PAD, SMALL,
};
use crate::bvh::Link;
use crate::geom::{Kind, Sides};
use crate::host::collect::Goal;
use crate::host::pairs::RAY_COLUMNS;
use crate::scene::leaf_width;

/// The invocations of a workgroup: a whole wave on every vendor's hardware.
pub(super) const WORKGROUP: u32 = 64;

/// A pair with a larger coordinate (2^60) skips the filter, before a sum of squares can overflow.
const COORDINATE_LIMIT: f32 = (1_u64 << 60) as f32;

/// Stands for any larger `tmax` of a pair (2^120). No filtered pair has a hit so late.
const PAIR_T_LIMIT: f32 = (1_u128 << 120) as f32;

/// What a shader does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Task {
    Pairs,
    Cast(Goal),
    Nearest,
}

/// What one row may spend on one tree before the host takes it over.
#[derive(Clone, Copy, Debug)]
pub(super) struct Budget {
    /// The nodes on the way from the root that can have children waiting.
    pub stack_depth: u32,
    /// Nodes and primitives visited.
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
pub(super) fn source(task: Task, kind: Kind, budget: Budget) -> String {
    let filter = match kind {
        Kind::Triangle => files!("filter/triangle"),
        Kind::Sphere => files!("filter/span", "filter/sphere"),
        Kind::Box => files!("filter/span", "filter/aabb"),
    };
    let (goal, query) = match task {
        Task::Pairs => (String::new(), files!("pairs")),
        Task::Cast(goal) => (goal_constants(goal, kind), files!("tree", "trace")),
        Task::Nearest => (String::new(), files!("tree", "nearest")),
    };
    let shared = files!("batch", "filter/common");
    [&bound_constants(), &layout_constants(kind, budget), &goal, shared, filter, query].concat()
}

fn declare<T: std::fmt::Debug>(wgsl_type: &str, constants: &[(&str, T)]) -> String {
    constants
        .iter()
        .map(|(name, value)| format!("const {name}: {wgsl_type} = {value:?};\n"))
        .collect()
}

fn bound_constants() -> String {
    let Factors { drift, weight, plane, discriminant, root, slab, distance } = Factors::GPU;
    let numbers = [
        ("EPSILON", f32::EPSILON),
        ("SMALL", SMALL),
        ("LARGE", LARGE),
        ("LEAST_COMPONENT", LEAST_COMPONENT),
        ("BOX_LEAST_COMPONENT", BOX_LEAST_COMPONENT),
        ("SLAB_PAD", SLAB_PAD),
        ("SLAB_DRIFT", SLAB_DRIFT),
        ("FACTOR_DRIFT", drift),
        ("FACTOR_WEIGHT", weight),
        ("FACTOR_PLANE", plane),
        ("FACTOR_DISCRIMINANT", discriminant),
        ("FACTOR_ROOT", root),
        ("FACTOR_SLAB", slab),
        ("FACTOR_DISTANCE", distance),
    ];
    let ordinals = [
        ("LEAST_NORMAL_ORDINAL", f32::MIN_POSITIVE.to_bits()),
        ("PAIR_T_LIMIT_ORDINAL", PAIR_T_LIMIT.to_bits()),
        ("INFINITE_ORDINAL", f32::INFINITY.to_bits()),
    ];
    let bits =
        [("MAGNITUDE_BITS", u32::MAX >> 1), ("COORDINATE_LIMIT_BITS", COORDINATE_LIMIT.to_bits())];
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
        ("RAY_COLUMNS", RAY_COLUMNS as u32),
        ("PAIR_COLUMNS", (RAY_COLUMNS + kind.width()) as u32),
        ("LEAF_WIDTH", leaf_width(kind) as u32),
        ("LEAF_BIT", Link::LEAF_BIT),
        ("ROOT_LINK", Link::ROOT.0),
        ("NO_LINK", Link::NONE.0),
        ("LINK_SHIFT", Entry::LINK_SHIFT),
        ("STATUS_BITS", (1 << Entry::LINK_SHIFT) - 1),
        ("ABANDONED", Entry::ABANDONED),
        ("PROVED", Entry::PROVED),
        ("FRONT", Entry::FRONT),
        ("OPEN", Entry::OPEN),
        ("SIDES_BOTH", Sides::Both as u32),
        ("SIDES_FRONT", Sides::Front as u32),
        ("SIDES_BACK", Sides::Back as u32),
    ];
    declare("u32", &constants)
}

fn goal_constants(goal: Goal, kind: Kind) -> String {
    let goals = [
        ("GOAL", goal as u32),
        ("GOAL_CLOSEST", Goal::Closest as u32),
        ("GOAL_ANY", Goal::Any as u32),
        ("GOAL_COUNT", Goal::Count as u32),
    ];
    let rules = [
        ("STAYS_AT_ORIGIN", goal.stays_at_origin(kind)),
        ("WANTS_BOTH_SIDES", goal.wants_both_sides() && kind != Kind::Triangle),
    ];
    declare("u32", &goals) + &declare("bool", &rules)
}
