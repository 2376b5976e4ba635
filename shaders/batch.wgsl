// What every shader shares: a chunk's options, and the form of its results.
//
// Binding 0: the options. Each shader declares its records as binding 1, and its rows as binding 2.
// Names in capitals come from a prefix that src/backends/gpu/shader.rs generates, and
// src/backends/gpu/layout.rs explains the structs' fields.

struct Staging {
    center: vec3<f32>,
    scale_exponent: i32,
    center_rest: vec3<f32>,
    origin_limit: f32,
    slack_shares: vec3<f32>,
    slack: f32,
}

struct Column {
    first: u32,
    stride: u32,
    padding: vec2<u32>,
}

struct Options {
    // 0, but no compiler knows that.
    zero: u32,
    rows: u32,
    room: u32,
    ceiling: u32,
    sides: u32,
    solid: u32,
    are_segments: u32,
    returns_rays: u32,
    serial: u32,
    is_enlarged: u32,
    is_canonical: u32,
    tolerance: f32,
    staging: Staging,
    columns: array<Column, RAW_COLUMNS>,
}

// A row's record, or a candidate.
struct Entry {
    link: u32,
    tag: u32,
    numbers: vec2<f32>,
}

@group(0) @binding(0) var<uniform> options: Options;

// The same number, which a compiler must now compute as written and cannot rewrite across.
fn computed(value: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(value) ^ options.zero);
}

fn computed3(value: vec3<f32>) -> vec3<f32> {
    return bitcast<vec3<f32>>(bitcast<vec3<u32>>(value) ^ vec3(options.zero));
}
