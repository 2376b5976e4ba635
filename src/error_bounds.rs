//! The constants of the filters' error bounds: the one source for the SIMD kernels and the
//! shaders. Each is derived under its own name in docs/numerics.md.

#![cfg_attr(
    not(all(feature = "simd", feature = "gpu")),
    allow(dead_code, reason = "some are for one backend")
)]

/// The relative error of rounding to the nearest `f32` (2^-24), as the host does with the inputs.
pub(crate) const HOST_ROUNDOFF: f32 = f32::EPSILON / 2.0;

/// Is added to every length in a bound (2^-24), so that the bound outweighs any underflow.
pub(crate) const SMALL: f32 = 1.0 / (1 << 24) as f32;

/// Pairs whose lengths add up to more than this (2^30) could overflow a filter, and skip it.
pub(crate) const LARGE: f32 = (1 << 30) as f32;

/// A scene is scaled so that its largest coordinate is between half of this (2^20) and this.
pub(crate) const SCENE_RADIUS: f64 = (1 << 20) as f64;

/// Rays and points farther than this (2^40) from a scaled scene's centre skip the filter.
pub(crate) const ORIGIN_LIMIT: f64 = (1_u64 << 40) as f64;

/// From this far (2^27) on, the CPU moves a ray's origin towards a cell before it stages the ray.
pub(crate) const FAR_ORIGIN: f64 = (1 << 27) as f64;

/// A moved origin stops this much staged `t` before the ray passes the frame's centre: outside all that it holds.
pub(crate) const STAND_OFF: f64 = 8.0 * SCENE_RADIUS;

/// The factor (32 · 2^-53) on the lengths of every `f64` step between the world and a cell.
pub(crate) const PLACEMENT_ERROR: f64 = 16.0 * f64::EPSILON;

/// A row that such steps can move by more than this (2^18) skips the cell's filters.
pub(crate) const MOST_SLACK: f64 = (1 << 18) as f64;

/// Posed boxes grow by this share (2^-16), since a sphere's pose need only be near a similarity.
pub(crate) const POSED_BOX_PAD: f64 = 1.0 / (1 << 16) as f64;

/// The end of every staged range (2^44): beyond any hit.
pub(crate) const T_LIMIT: f32 = (1_u64 << 44) as f32;

/// A direction's components are raised to this (2^-80) before a traversal takes their reciprocals.
pub(crate) const LEAST_COMPONENT: f32 = 1.0 / (1_u128 << 80) as f32;

/// Tree boxes and ray origins are widened by this share (2^-19) of each coordinate.
pub(crate) const SLAB_PAD: f32 = 1.0 / (1 << 19) as f32;

/// Origins are widened by this too (2^-36): how far [`LEAST_COMPONENT`] can move a ray by [`T_LIMIT`].
pub(crate) const SLAB_DRIFT: f32 = LEAST_COMPONENT * T_LIMIT;

/// The box filter raises a direction's components to this share (2^-60) of its length.
pub(crate) const BOX_LEAST_COMPONENT: f32 = 1.0 / (1_u64 << 60) as f32;

/// The margin of a line against a capsule, in roundoffs for each unit of their lengths.
pub(crate) const CAPSULE_ROUNDOFFS: f32 = 64.0;

/// The rounding of a packet's tests, for each unit of their lengths. Only the CPU has packets.
pub(crate) const PACKET_ERROR: f32 = 64.0 * HOST_ROUNDOFF;

/// The factor of every error bound of a [`Solution`](crate::predicate::Solution) (16 · 2^-53).
pub(crate) const SOLVE_ERROR: f64 = 8.0 * f64::EPSILON;

/// A solution claims nothing if its lengths add up to more than this (2^100), or its `t` does.
pub(crate) const SOLVE_LIMIT: f64 = (1_u128 << 100) as f64;

/// Is added to every length in a solution's bounds (2^-100), so that they outweigh any underflow.
pub(crate) const SOLVE_FLOOR: f64 = 1.0 / SOLVE_LIMIT;

/// The error (5.5 · 2^-53) of the gap from a point to one of a triangle, for each unit of that one's way from a corner.
pub(crate) const GAP_ERROR: f64 = 2.75 * f64::EPSILON;

/// The error of a ray's start or end in a frame, for each unit of its way from the staged origin.
pub(crate) const END_ERROR: f32 = 64.0 * HOST_ROUNDOFF;

/// For a fan, which only the CPU has: the error of a box's bearing in turns, and that of a triangle's edge functions.
pub(crate) const BEARING_ERROR: f32 = 8.0 * HOST_ROUNDOFF;
pub(crate) const FAN_EDGE_ERROR: f32 = 64.0 * HOST_ROUNDOFF;

/// The rounding of a brick's test, for each unit of its lengths. Derivation: docs/solid-numerics.md.
pub(crate) const BRICK_ERROR: f32 = 64.0 * HOST_ROUNDOFF;
/// From 0 to 1, `atan(x) / x` is within 2e-8 of the polynomial in `x²` that has these coefficients (Abramowitz and
/// Stegun, 4.4.49).
#[expect(clippy::excessive_precision, reason = "these are the published digits")]
pub(crate) const ARCTANGENT: [f32; 9] = [
    1.0,
    -0.333_331_452_8,
    0.199_935_508_5,
    -0.142_088_994_4,
    0.106_562_639_3,
    -0.075_289_640_0,
    0.042_909_613_8,
    -0.016_165_736_7,
    0.002_866_225_7,
];

/// The sweep filters raise a speed to this share (2^-6) of its slab's error before they divide by it.
pub(crate) const SWEEP_LEAST_SPEED: f32 = 1.0 / 64.0;

/// They raise it by this too (2^-100), for the slabs that have no direction and so no error.
pub(crate) const SWEEP_TINY: f32 = 1.0 / (1_u128 << 100) as f32;

/// The most steps of Newton's method for a round sweep. Any number is correct; more refine fewer rows.
pub(crate) const SWEEP_STEPS: usize = 10;

/// In the prefilter, which only the CPU takes: the error of a triangle's edge functions, and of its `t`.
pub(crate) const PREFILTER_EDGE: f32 = 96.0 * HOST_ROUNDOFF;
pub(crate) const PREFILTER_PLANE: f32 = 12.0 * HOST_ROUNDOFF;

/// In the prefilter: the error of a sphere's discriminant, and of its `t`.
pub(crate) const PREFILTER_DISCRIMINANT: f32 = 26.0 * HOST_ROUNDOFF;
pub(crate) const PREFILTER_ROOT: f32 = 48.0 * HOST_ROUNDOFF;

/// The square of WGSL's roundoff (2^-46). This and the next five: docs/shader-numerics.md.
const SQUARED_ROUNDOFF: f32 = f32::EPSILON * f32::EPSILON;

/// The error of any operation on double-floats, and that of a sum of two inputs, relative to their terms.
pub(crate) const DOUBLE_FLOAT_ROUNDOFF: f32 = 64.0 * SQUARED_ROUNDOFF;
pub(crate) const DOUBLE_FLOAT_SUM: f32 = 8.0 * SQUARED_ROUNDOFF;

/// The error of a shader's difference of two `f64`, relative to itself and 2^-22 of its terms.
pub(crate) const DIFFERENCE_ERROR: f32 = 16.0 * SQUARED_ROUNDOFF;

/// The factor on the lengths of a shader's steps between the world and a frame.
pub(crate) const ENTERING_ERROR: f32 = 160.0 * SQUARED_ROUNDOFF;

/// The error of a sensor's vector before it is rounded, relative to its terms.
pub(crate) const SENSOR_ERROR: f32 = 96.0 * SQUARED_ROUNDOFF;

/// The factors that depend on how a processor rounds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Factors {
    /// How far rounding can move a line, for each unit from its origin.
    pub drift: f32,
    /// The rest of the error of a triangle's edge functions.
    pub edge: f32,
    /// The error of the numerator and denominator of a triangle's `t`.
    pub plane: f32,
    /// The rest of the error of a sphere's discriminant.
    pub discriminant: f32,
    /// The rest of the error of a sphere's `t`.
    pub root: f32,
    /// The relative error of `t` at a box's plane.
    pub slab: f32,
    /// The error of a distance, for each unit of the lengths that it is made from.
    pub distance: f32,
    /// The margin of a sweep, for each unit of its lengths. Derivation: docs/sweep-numerics.md.
    pub sweep: f32,
    /// The rounding of a cap's solid angles, for each unit of their lengths. Derivation: docs/solid-numerics.md.
    pub cap: f32,
}

impl Factors {
    /// IEEE arithmetic, rounded to nearest.
    pub const CPU: Self = Self::for_roundoff(HOST_ROUNDOFF);
    /// WGSL leaves the direction of rounding open, which doubles the error.
    pub const GPU: Self = Self::for_roundoff(f32::EPSILON);

    const fn for_roundoff(roundoff: f32) -> Self {
        Self {
            drift: 2.02 * (HOST_ROUNDOFF + roundoff),
            edge: 18.0 * roundoff,
            plane: 16.0 * roundoff,
            discriminant: 24.0 * roundoff,
            root: 20.0 * roundoff,
            slab: 10.0 * roundoff,
            distance: 24.0 * roundoff,
            sweep: 32.0 * roundoff,
            cap: 32.0 * roundoff,
        }
    }
}
