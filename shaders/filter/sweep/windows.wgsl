// The filters for moving spheres, boxes and capsules: twins of src/backends/simd/filter/sweep.
//
// The files for a mover and a kind of primitive define `bracket_sweep`, and for `advance` the struct
// `Core` with `gap_to` and `support`.
// All work relative to the mover's start. Derivations: docs/sweep-numerics.md, "Filters".

struct Sweep {
    origin: vec3<f32>,
    motion: vec3<f32>,
    // Half a diagonal of its core, and the radius around that.
    core: vec3<f32>,
    radius: f32,
    // Those of the box around it.
    half_extents: vec3<f32>,
    slack: f32,
    // Hits after this time do not matter. It is in [0, 1].
    limit: f32,
}

fn sweep_of(origin: vec3<f32>, motion: vec3<f32>, core: vec3<f32>, radius: f32, slack: f32) -> Sweep {
    return Sweep(origin, motion, core, radius, computed3(abs(core) + radius), slack, 1.0);
}

fn vector_of(numbers: array<f32, 3>) -> vec3<f32> {
    return vec3(numbers[0], numbers[1], numbers[2]);
}

struct Bracket {
    // Not proved to miss, or to hit only after the limit. The fields below hold only then.
    possible: bool,
    // A hit is no earlier. It is positive only if the two do not overlap at the start.
    low: f32,
    // At most 1 if they are proved to meet by then, and negative if they do at the start.
    high: f32,
}

const UNPROVED: f32 = 2.0;

// The times from `entry` to `exit`.
struct Window {
    entry: f32,
    exit: f32,
}

// When the grown mover is within all slabs so far, and when the shrunk one is.
struct Windows {
    outer: Window,
    inner: Window,
}

// For a primitive whose points are within `extent` of the start, summed over the axes.
fn margin_of(sweep: Sweep, extent: f32) -> f32 {
    return computed((extent + sum_abs(sweep.half_extents)) * FACTOR_SWEEP + sweep.slack + 4.0 * SMALL);
}

fn is_open(window: Window) -> bool {
    return window.entry <= window.exit;
}

fn keep(window: Window, middle: vec3<f32>, half: vec3<f32>) -> Window {
    return Window(max(window.entry, greatest(middle - half)), min(window.exit, least(middle + half)));
}

fn all_times(sweep: Sweep) -> Windows {
    return Windows(Window(0.0, sweep.limit), Window(-1.0, 1.0));
}

// The reciprocals of `speed`, which is first kept from zero by a small share of the distance `error`.
fn inv_speeds(speed: vec3<f32>, error: vec3<f32>) -> vec3<f32> {
    let slowest = computed3(error * SWEEP_LEAST_SPEED + SWEEP_TINY);
    return computed3(1.0 / select(speed, slowest, abs(speed) < slowest));
}

// Keeps the times with |middle − t·speed| within `outer + error`, and within `inner − error`.
fn three_slabs(
    windows: Windows,
    middle: vec3<f32>,
    speed: vec3<f32>,
    outer: vec3<f32>,
    inner: vec3<f32>,
    error: vec3<f32>,
) -> Windows {
    let inv_speed = inv_speeds(computed3(speed), error);
    let passing = computed3(computed3(middle) * inv_speed);
    return Windows(
        keep(windows.outer, passing, computed3(outer + error + 4.0 * SWEEP_TINY) * abs(inv_speed)),
        keep(windows.inner, passing, computed3(inner - error + 4.0 * SWEEP_TINY) * abs(inv_speed)),
    );
}

// The inner window proves a hit only if the primitive is `solid`.
fn bracket_of(windows: Windows, solid: bool) -> Bracket {
    let is_proved = solid && max(windows.inner.entry, 0.0) <= windows.inner.exit;
    let latest = select(UNPROVED, windows.inner.entry, is_proved);
    return Bracket(is_open(windows.outer), windows.outer.entry, latest);
}
