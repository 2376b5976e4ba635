// The filter for sweeps as pairs. One invocation classifies one row, and writes its record.
//
// Binding 2: the rows, which the host has staged so that each mover starts at the origin.

struct SweepPairRow {
    motion: array<f32, 3>,
    // The core, and then the radius. That is negative if the row is to be left undecided.
    sizes: array<f32, 4>,
    primitive: array<f32, MAX_LEAF_WIDTH>,
}

@group(0) @binding(2) var<storage, read> rows: array<SweepPairRow>;

var<private> given: SweepPairRow;

fn row_bits(index: u32) -> u32 {
    return bitcast<u32>(given.primitive[index]);
}

fn classify_row() -> u32 {
    let core = vec3(given.sizes[0], given.sizes[1], given.sizes[2]);
    if given.sizes[3] < 0.0 {
        return UNDECIDED;
    }
    let found = bracket_sweep(from_leaf(), sweep_of(vec3(0.0), vector_of(given.motion), core, given.sizes[3], 0.0));
    return select(0u, select(UNDECIDED, PROVED, found.high <= 1.0), found.possible);
}

fn run(index: u32, lane: u32) {
    given = rows[index];
    records[index] = Entry(1u, classify_row(), vec2(0.0));
}
