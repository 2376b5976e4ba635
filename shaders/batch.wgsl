// What every shader shares: a chunk's options, and the place for its results.
//
// Bindings: 0 the options, 1 the results. Each entry point declares its rows as binding 2.
// Names in capitals come from a prefix that src/backend/gpu/shader.rs generates.

struct Options {
    // 0, but no compiler knows that.
    zero: u32,
    rows: u32,
    // The candidates that `results` has room for.
    room: u32,
    // The most room that a rerun could have. Beyond it there is no use in counting on.
    ceiling: u32,
    sides: u32,
    solid: u32,
    are_segments: u32,
    padding: u32,
}

// A row's record, or a candidate. src/backend/gpu/layout.rs explains the fields.
struct Entry {
    link: u32,
    tag: u32,
    numbers: vec2<f32>,
}

struct Results {
    // How many candidates were offered, whether or not they had room.
    offered: atomic<u32>,
    // A record for each row, and then the candidates.
    @align(16) entries: array<Entry>,
}

@group(0) @binding(0) var<uniform> options: Options;
@group(0) @binding(1) var<storage, read_write> results: Results;

// The same number, which a compiler must now compute as written and cannot rewrite across.
fn computed(value: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(value) ^ options.zero);
}

fn computed3(value: vec3<f32>) -> vec3<f32> {
    return bitcast<vec3<f32>>(bitcast<vec3<u32>>(value) ^ vec3(options.zero));
}
