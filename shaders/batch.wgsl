// What every shader shares: a chunk's options as binding 0, and the entry point. That calls `run(index, lane)` for
// each row, which another file defines.
//
// Names in capitals come from a prefix that src/backends/gpu/shader.rs generates, and
// src/backends/gpu/layout.rs explains the structs' fields.

struct Column {
    first: u32,
    stride: u32,
    period: u32,
    is_f64: u32,
    shared_bits: vec2<u32>,
    cycle: u32,
    padding: u32,
}

struct SceneOptions {
    base: u32,
    regions: u32,
    common_regions: u32,
    all_regions: u32,
    has_f32: u32,
    padding: u32,
    more_padding: vec2<u32>,
}

struct SensorOptions {
    form: u32,
    height: u32,
    width: u32,
    shift: i32,
    poses: u32,
    made: u32,
    padding: vec2<u32>,
}

struct ExposureOptions {
    directions: u32,
    run: u32,
    period: u32,
    weight_shift: i32,
    has_normals: u32,
    has_cosine: u32,
    padding: vec2<u32>,
}

struct Options {
    rows: u32,
    room: u32,
    ceiling: u32,
    serial: u32,
    sides: u32,
    solid: u32,
    are_segments: u32,
    is_enlarged: u32,
    overlaps: u32,
    is_nonzero: u32,
    refuses_all: u32,
    returns_rays: u32,
    finishing: u32,
    ignore_key: u32,
    phase: u32,
    shift: i32,
    searches: u32,
    tolerance: f32,
    patch_words: u32,
    scratch_words: u32,
    nearness: vec4<u32>,
    roots: vec4<u32>,
    masks: vec4<u32>,
    scene: SceneOptions,
    sensor: SensorOptions,
    exposure: ExposureOptions,
    inputs: array<Column, INPUTS>,
    outputs: array<Column, OUTPUTS>,
}

@group(0) @binding(0) var<uniform> options: Options;

// No compiler knows that this is 0. It does not come from the options, since some drivers compile those in.
var<private> zero: u32;

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(global_invocation_id) invocation: vec3<u32>,
    @builtin(workgroup_id) workgroup: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    zero = workgroup.y;
    if invocation.x < options.rows {
        run(invocation.x, lane);
    }
}

// The same number, which a compiler must now compute as written and cannot rewrite across.
fn computed(value: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(value) | zero);
}

fn computed3(value: vec3<f32>) -> vec3<f32> {
    return bitcast<vec3<f32>>(bitcast<vec3<u32>>(value) | vec3(zero));
}

fn sum_abs(vector: vec3<f32>) -> f32 {
    return abs(vector.x) + abs(vector.y) + abs(vector.z);
}

fn least(vector: vec3<f32>) -> f32 {
    return min(min(vector.x, vector.y), vector.z);
}

fn greatest(vector: vec3<f32>) -> f32 {
    return max(max(vector.x, vector.y), vector.z);
}
