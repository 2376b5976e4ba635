//! Puts a shader together from its files, behind a prefix that holds every shared constant.

use super::layout::{Entry, Finishing, INPUTS, Input, Nearness, Output, WHOLE_MEMBER};
use super::raw::sensor;
use super::scene::node::Node;
use super::scene::records::{self, ROUGH_LIMIT};
use super::scene::tree::primitive_words;
use crate::backends::stage::RAY_COLUMNS;
use crate::error_bounds::{
    ARCTANGENT, BOX_LEAST_COMPONENT, CAPSULE_ROUNDOFFS, DIFFERENCE_ERROR, DOUBLE_FLOAT_ROUNDOFF,
    DOUBLE_FLOAT_SUM, END_ERROR, ENTERING_ERROR, Factors, LARGE, LEAST_COMPONENT, MOST_SLACK,
    ORIGIN_LIMIT, SCENE_RADIUS, SENSOR_ERROR, SLAB_DRIFT, SLAB_PAD, SMALL, STAND_OFF,
    SWEEP_LEAST_SPEED, SWEEP_STEPS, SWEEP_TINY, T_LIMIT,
};
use crate::geom::{ConvexKind, NONE, Precision, Sides};
use crate::primitive::{Kind, MAX_LEAF_WIDTH};
use crate::sensors::Form;

/// The invocations of a workgroup: a whole wave on every vendor's hardware.
pub(super) const WORKGROUP: u32 = 64;

/// A pair with a larger coordinate (2^60) skips the filter, before a sum of squares can overflow.
const COORDINATE_LIMIT: f32 = (1_u64 << 60) as f32;

/// Stands for any larger `tmax` of a pair (2^120). No filtered pair has a hit so late.
const PAIR_T_LIMIT: f32 = (1_u128 << 120) as f32;

/// The words of a raw row's `State`, and the candidates that a point keeps: three vectors of them.
const STATE_WORDS: usize = 9;
const CANDIDATES: usize = 12;

/// The hits that a ray keeps beside its best, if their `t` are too close for the filter to order.
const RIVALS: usize = 3;

/// The primitives that may be near a ray's start or end: those around most vertices.
const SUSPECTS: usize = 10;

/// What the passes over a chunk do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Task {
    Pairs,
    /// Lists those of staged rays.
    Crossings,
    /// Lists the candidates of staged points.
    Nearest,
    Within,
    /// Estimates a cap's winding number.
    Cap,
    Sweep(ConvexKind),
    SweepPairs(ConvexKind),
    /// Answers rows as the caller has them.
    Raw(RawQuery),
    /// Writes the host's answers to a caller's buffer.
    Patch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum RawQuery {
    Closest,
    Any,
    Count,
    Contains,
    Nearest,
}

impl RawQuery {
    pub const ALL: [Self; 5] =
        [Self::Closest, Self::Any, Self::Count, Self::Contains, Self::Nearest];

    /// The words that a row has between its passes.
    pub fn scratch_words(self, is_on_surface: bool, counts_steps: bool) -> usize {
        let candidates = match self {
            Self::Closest => 3 * RIVALS,
            Self::Nearest => 4 * CANDIDATES,
            Self::Any | Self::Count | Self::Contains => 0,
        };
        STATE_WORDS
            + candidates
            + (2 + 3 * SUSPECTS) * usize::from(is_on_surface)
            + 3 * usize::from(counts_steps)
    }
}

/// What one pass runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shader {
    /// A task of staged rows.
    Staged(Task, Kind),
    Cap,
    /// The passes of raw rows, in their order.
    Sensor,
    /// The first of an exposure.
    Facing,
    Search {
        query: RawQuery,
        kind: Kind,
        has_top: bool,
        is_on_surface: bool,
    },
    Passing {
        query: RawQuery,
        kind: Kind,
        has_top: bool,
        has_f64: bool,
    },
    Values {
        query: RawQuery,
        kind: Kind,
        has_top: bool,
        has_details: bool,
        has_f64: bool,
    },
    Report(RawQuery),
    /// The last of an exposure.
    Sum,
    Patch,
}

impl Shader {
    pub fn has_f64(self) -> bool {
        matches!(self, Self::Values { has_f64: true, .. } | Self::Passing { has_f64: true, .. })
    }
}

/// What one row may spend on one kind of primitive before the host takes it over.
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

/// The WGSL of a shader. Its entry point is `main`.
pub(super) fn source(shader: Shader, mut budget: Budget, counts_steps: bool) -> String {
    let filter = |kind| match kind {
        Kind::Triangle => files!("filter/common", "filter/triangle"),
        Kind::Sphere => files!("filter/common", "filter/span", "filter/sphere"),
        Kind::Box => files!("filter/common", "filter/span", "filter/aabb"),
        Kind::Capsule => files!("filter/common", "filter/span", "filter/capsule"),
    };
    let double_floats = files!("raw/numbers", "raw/double_float", "raw/wide");
    let last_pass = files!("raw/rows", "raw/state", "raw/answers", "list", "raw/pending");
    let mut variant = Variant { counts_steps, ..Variant::default() };
    let parts = match shader {
        Shader::Staged(task, kind) => {
            variant.kind = Some(kind);
            let (sweeps, advances) = match task {
                Task::Sweep(mover) | Task::SweepPairs(mover) => sweep_filter(mover, kind),
                _ => ("", false),
            };
            // Newton's steps, and the one that ends them.
            budget.steps /= if advances { SWEEP_STEPS as u32 + 2 } else { 1 };
            vec![filter(kind), files!("staged/records"), sweeps, staged_files(task)]
        }
        Shader::Cap => vec![files!("staged/cap")],
        Shader::Sensor => vec![double_floats, files!("raw/sensor")],
        Shader::Facing => {
            variant.query = Some(RawQuery::Any);
            vec![
                double_floats,
                files!("raw/rows", "raw/state", "raw/direction", "raw/exposure/facing"),
            ]
        }
        Shader::Search { query, kind, has_top, is_on_surface } => {
            variant =
                Variant { query: Some(query), kind: Some(kind), has_top, is_on_surface, ..variant };
            let own = match query {
                RawQuery::Nearest => files!("gaps", "raw/nearest"),
                _ => files!("slabs", "raw/direction", "raw/cast", "raw/suspects"),
            };
            let search = files!("tree", "raw/rows", "raw/table", "raw/state", "raw/search");
            vec![filter(kind), double_floats, search, own]
        }
        Shader::Values { query, kind, has_top, has_f64, .. }
        | Shader::Passing { query, kind, has_top, has_f64 } => {
            let has_details = matches!(shader, Shader::Values { has_details: true, .. });
            variant =
                Variant { query: Some(query), kind: Some(kind), has_top, has_details, ..variant };
            let wide = if has_f64 {
                files!("raw/numbers", "raw/double", "raw/wide")
            } else {
                double_floats
            };
            let shape = match kind {
                Kind::Triangle => files!("raw/values/triangle"),
                Kind::Sphere => files!("raw/values/round", "raw/values/sphere"),
                Kind::Capsule => files!("raw/values/round", "raw/values/capsule"),
                Kind::Box => files!("raw/values/aabb"),
            };
            let own = match query {
                _ if matches!(shader, Shader::Passing { .. }) => files!("raw/values/passing"),
                RawQuery::Nearest => files!("raw/values/point"),
                _ => files!("raw/values/hit"),
            };
            vec![
                wide,
                files!("raw/rows", "raw/table", "raw/state", "raw/answers", "raw/values/common"),
                shape,
                own,
            ]
        }
        Shader::Report(query) => {
            variant.query = Some(query);
            vec![files!("raw/numbers", "raw/table"), last_pass, files!("raw/report")]
        }
        Shader::Sum => {
            variant.query = Some(RawQuery::Any);
            vec![double_floats, last_pass, files!("raw/exposure/sum")]
        }
        Shader::Patch => vec![files!("raw/numbers", "raw/answers", "list", "raw/patch")],
    };
    let table_binding = if let Shader::Report(_) = shader { 4 } else { 5 };
    let prefix = [
        bound_constants(),
        layout_constants(budget),
        variant.constants(),
        declare("u32", &[("TABLE_BINDING", table_binding)]),
    ];
    let extension = if shader.has_f64() { "enable wgpu_f64;\n" } else { "" };
    [extension, &prefix.concat(), files!("batch"), &parts.concat()].concat()
}

fn staged_files(task: Task) -> &'static str {
    macro_rules! in_a_tree {
        ($($name:literal),*) => {
            files!("tree", "list", "staged/candidates", $($name),*)
        };
    }
    match task {
        Task::Pairs => files!("staged/pairs"),
        Task::Crossings => in_a_tree!("slabs", "staged/crossings"),
        Task::Nearest => in_a_tree!("gaps", "staged/points", "staged/nearest"),
        Task::Within => in_a_tree!("gaps", "staged/points", "staged/within"),
        Task::Sweep(_) => in_a_tree!("slabs", "filter/sweep/windows", "staged/sweep"),
        Task::SweepPairs(_) => files!("filter/sweep/windows", "staged/sweep_pairs"),
        Task::Cap | Task::Raw(_) | Task::Patch => unreachable!("these have shaders of their own"),
    }
}

/// The constants that differ between shaders.
#[derive(Default)]
struct Variant {
    query: Option<RawQuery>,
    kind: Option<Kind>,
    has_top: bool,
    has_details: bool,
    is_on_surface: bool,
    counts_steps: bool,
}

impl Variant {
    fn constants(&self) -> String {
        let Self { query, kind, has_top, has_details, is_on_surface, counts_steps } = *self;
        let flags = [
            ("HAS_TOP", has_top),
            ("HAS_DETAILS", has_details),
            ("IS_ON_SURFACE", is_on_surface),
            ("COUNTS_STEPS", counts_steps),
        ];
        let query = query.map(|it| {
            declare("u32", &[("QUERY", it as usize), ("OWN_WORDS", it.scratch_words(false, false))])
        });
        declare("bool", &flags)
            + &query.unwrap_or_default()
            + &kind.map(kind_constants).unwrap_or_default()
    }
}

/// The files that define `bracket_sweep`, and whether that runs Newton's method.
fn sweep_filter(mover: ConvexKind, kind: Kind) -> (&'static str, bool) {
    macro_rules! sweep_files {
        ($($name:literal),*) => {
            concat!($(include_str!(concat!("../../../shaders/filter/sweep/", $name, ".wgsl"))),*)
        };
    }
    macro_rules! around_a_box {
        ($last:literal) => {
            (sweep_files!("advance", "solid", "block_core", $last), true)
        };
    }
    macro_rules! with_axis {
        ($core:literal, $last:literal) => {
            (sweep_files!("advance", "solid", "segment", $core, "with_axis", $last), true)
        };
    }
    match (mover, kind) {
        (ConvexKind::Sphere, Kind::Triangle) => {
            (sweep_files!("advance", "triangle", "sphere_triangle"), true)
        }
        (ConvexKind::Sphere, Kind::Sphere) => around_a_box!("sphere_sphere"),
        (ConvexKind::Sphere, Kind::Box) => around_a_box!("sphere_aabb"),
        (ConvexKind::Box, Kind::Triangle) => (sweep_files!("triangle", "aabb_triangle"), false),
        (ConvexKind::Box, Kind::Sphere) => around_a_box!("aabb_sphere"),
        (ConvexKind::Box, Kind::Box) => (sweep_files!("solid", "aabb_aabb"), false),
        (ConvexKind::Box, Kind::Capsule) => with_axis!("block_axis_core", "any_capsule"),
        (ConvexKind::Sphere | ConvexKind::Capsule, Kind::Capsule) => {
            with_axis!("segment_core", "any_capsule")
        }
        (ConvexKind::Capsule, Kind::Triangle) => {
            (sweep_files!("advance", "triangle", "segment", "capsule_triangle"), true)
        }
        (ConvexKind::Capsule, Kind::Sphere) => with_axis!("segment_core", "capsule_sphere"),
        (ConvexKind::Capsule, Kind::Box) => with_axis!("block_axis_core", "capsule_aabb"),
    }
}

/// A `Primitive` is the widest vectors that it fills.
fn kind_constants(kind: Kind) -> String {
    let words = primitive_words(kind);
    let lanes = if words.is_multiple_of(4) { 4 } else { 2 };
    let numbers = [
        ("KIND", kind as usize),
        ("PRIMITIVE_LANES", lanes),
        ("PRIMITIVE_BYTES", 4 * words),
        ("PAIR_COLUMNS", RAY_COLUMNS + kind.width()),
        ("LEAF_WIDTH", kind.leaf_width()),
    ];
    format!("alias Primitive = array<vec{lanes}<u32>, {}>;\n", words / lanes)
        + &declare("u32", &numbers)
        + &declare("bool", &[("IS_SOLID", kind.is_solid())])
}

fn declare<N: std::fmt::Display, T: std::fmt::Debug>(
    wgsl_type: &str,
    constants: &[(N, T)],
) -> String {
    constants
        .iter()
        .map(|(name, value)| format!("const {name}: {wgsl_type} = {value:?};\n"))
        .collect()
}

fn bound_constants() -> String {
    let Factors { drift, edge, plane, discriminant, root, slab, distance, sweep, cap } =
        Factors::GPU;
    let numbers = [
        ("EPSILON", f32::EPSILON),
        ("SMALL", SMALL),
        ("LARGE", LARGE),
        ("LEAST_COMPONENT", LEAST_COMPONENT),
        ("BOX_LEAST_COMPONENT", BOX_LEAST_COMPONENT),
        ("SLAB_PAD", SLAB_PAD),
        ("SLAB_DRIFT", SLAB_DRIFT),
        ("T_LIMIT", T_LIMIT),
        ("SCENE_RADIUS", SCENE_RADIUS as f32),
        ("ORIGIN_LIMIT", ORIGIN_LIMIT as f32),
        ("STAND_OFF", STAND_OFF as f32),
        ("MOST_SLACK", MOST_SLACK as f32),
        ("ROUGH_LIMIT", ROUGH_LIMIT),
        ("DOUBLE_ROUNDOFF", f64::EPSILON as f32 / 2.0),
        ("DOUBLE_FLOAT_ROUNDOFF", DOUBLE_FLOAT_ROUNDOFF),
        ("DOUBLE_FLOAT_SUM", DOUBLE_FLOAT_SUM),
        ("DIFFERENCE_ERROR", DIFFERENCE_ERROR),
        ("ENTERING_ERROR", ENTERING_ERROR),
        ("SENSOR_ERROR", SENSOR_ERROR),
        ("END_ERROR", END_ERROR),
        ("SURFACE_SHARE_F32", Precision::F32.surface_share() as f32),
        ("SURFACE_SHARE_F64", Precision::F64.surface_share() as f32),
        ("FACTOR_DRIFT", drift),
        ("FACTOR_EDGE", edge),
        ("FACTOR_PLANE", plane),
        ("FACTOR_DISCRIMINANT", discriminant),
        ("FACTOR_ROOT", root),
        ("FACTOR_SLAB", slab),
        ("FACTOR_DISTANCE", distance),
        ("FACTOR_SWEEP", sweep),
        ("FACTOR_CAP", cap),
        ("FACTOR_CAPSULE", CAPSULE_ROUNDOFFS * f32::EPSILON),
        ("SWEEP_LEAST_SPEED", SWEEP_LEAST_SPEED),
        ("SWEEP_TINY", SWEEP_TINY),
    ];
    let ordinals = [
        ("LEAST_NORMAL_ORDINAL", f32::MIN_POSITIVE.to_bits()),
        ("PAIR_T_LIMIT_ORDINAL", PAIR_T_LIMIT.to_bits()),
        ("INFINITE_ORDINAL", f32::INFINITY.to_bits()),
    ];
    let bits =
        [("MAGNITUDE_BITS", u32::MAX >> 1), ("COORDINATE_LIMIT_BITS", COORDINATE_LIMIT.to_bits())];
    let series: [_; ARCTANGENT.len()] =
        std::array::from_fn(|at| (format!("ARCTANGENT_{at}"), f64::from(ARCTANGENT[at])));
    // As `f64`, a number prints with enough digits to be read back exactly.
    declare("f32", &numbers.map(|(name, value)| (name, f64::from(value))))
        + &declare("f32", &series)
        + &declare("i32", &ordinals)
        + &declare("u32", &bits)
}

fn layout_constants(budget: Budget) -> String {
    let constants = [
        ("WORKGROUP", WORKGROUP),
        ("STACK_DEPTH", budget.stack_depth),
        ("MAX_STEPS", budget.steps),
        ("SWEEP_STEPS", SWEEP_STEPS as u32),
        ("MAX_LEAF_WIDTH", MAX_LEAF_WIDTH as u32),
        ("RAY_COLUMNS", RAY_COLUMNS as u32),
        ("INPUTS", INPUTS as u32),
        ("OUTPUTS", Output::ALL.len() as u32),
        ("STATE_WORDS", STATE_WORDS as u32),
        ("CANDIDATES", CANDIDATES as u32),
        ("RIVALS", RIVALS as u32),
        ("SUSPECTS", SUSPECTS as u32),
        ("NONE", NONE),
        ("WHOLE_MEMBER", WHOLE_MEMBER),
        ("NODE_BYTES", size_of::<Node>() as u32),
        ("LEAF_BIT", Node::LEAF_BIT),
        ("BLOCK_SHIFT", Node::BLOCK_SHIFT),
        ("LINK_SHIFT", Entry::LINK_SHIFT),
        ("STATUS_BITS", (1 << Entry::LINK_SHIFT) - 1),
        ("ABANDONED", Entry::ABANDONED),
        ("PASS_BITS", Entry::PASS_BITS),
        ("ID_BITS", Entry::ID_BITS),
        ("PROVED", Entry::PROVED),
        ("FRONT", Entry::FRONT),
        ("UNDECIDED", Entry::UNDECIDED),
        ("SIDES_BOTH", Sides::Both as u32),
        ("SIDES_FRONT", Sides::Front as u32),
        ("SIDES_BACK", Sides::Back as u32),
    ];
    macro_rules! named {
        ($prefix:literal, $all:expr) => {
            declare(
                "u32",
                &$all.map(|it| (format!("{}_{it:?}", $prefix).to_uppercase(), it as u32)),
            )
        };
    }
    let inputs = {
        use Input::{
            Distances, Head, Instance, Mask, Normal, Object, Origin, Primitive, Tmax, Tmin, Weight,
            World,
        };
        [
            Origin, Head, Tmin, Tmax, Distances, Normal, Weight, Mask, World, Object, Instance,
            Primitive,
        ]
    };
    let parts = [
        declare("u32", &constants),
        declare("u32", &records::constants()),
        declare("u32", &sensor::CONSTANTS),
        named!("IN", inputs),
        named!("NEARNESS", [Nearness::Off, Nearness::Distance, Nearness::F32, Nearness::F64]),
        named!("OUT", Output::ALL),
        named!("QUERY", RawQuery::ALL),
        named!("KIND", Kind::ALL),
        named!("FINISHING", [Finishing::Plain, Finishing::Device, Finishing::Host]),
        named!("FORM", [Form::Pinhole, Form::Orthographic, Form::Lidar]),
    ];
    parts.concat()
}
