// The filter for sweeps as pairs. One invocation classifies one row, and writes its record.
//
// Binding 2: the rows, which the host has staged so that each mover starts at the origin.

struct SweepPairRow {
    motion: array<f32, 3>,
    // Negative if the row is to be left undecided.
    half_extents: array<f32, 3>,
    primitive: array<f32, MAX_LEAF_WIDTH>,
}

@group(0) @binding(2) var<storage, read> rows: array<SweepPairRow>;

var<private> given: SweepPairRow;

fn row_bits(index: u32) -> u32 {
    return bitcast<u32>(given.primitive[index]);
}

fn classify_row() -> u32 {
    let motion = vec3(given.motion[0], given.motion[1], given.motion[2]);
    let sizes = vec3(given.half_extents[0], given.half_extents[1], given.half_extents[2]);
    if sizes.x < 0.0 {
        return UNDECIDED;
    }
    let found = bracket_sweep(from_leaf(), Sweep(vec3(0.0), motion, sizes, 0.0, 1.0));
    return select(0u, select(UNDECIDED, PROVED, found.high <= 1.0), found.possible);
}

fn run(index: u32, lane: u32) {
    given = rows[index];
    records[index] = Entry(1u, classify_row(), vec2(0.0));
}
