// The filter for sweeps as pairs. One invocation judges one row, and writes its record.
//
// Binding 2: the rows, which the host has staged so that each mover starts at the origin.

struct SweepPairRow {
    motion: array<f32, 3>,
    // Negative if the row is to be left open.
    reach: array<f32, 3>,
    primitive: array<f32, WIDEST_LEAF>,
}

@group(0) @binding(2) var<storage, read> rows: array<SweepPairRow>;

var<private> given: SweepPairRow;

fn row_bits(index: u32) -> u32 {
    return bitcast<u32>(given.primitive[index]);
}

fn judge_row() -> u32 {
    let motion = vec3(given.motion[0], given.motion[1], given.motion[2]);
    let sizes = vec3(given.reach[0], given.reach[1], given.reach[2]);
    if sizes.x < 0.0 {
        return OPEN;
    }
    let found = bracket_sweep(from_leaf(), Sweep(vec3(0.0), motion, sizes, 0.0, 1.0));
    return select(0u, select(OPEN, PROVED, found.high <= 1.0), found.maybe);
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) invocation: vec3<u32>) {
    if invocation.x < options.rows {
        given = rows[invocation.x];
        store_record(invocation.x, Entry(1u, judge_row(), vec2(0.0)));
    }
}
