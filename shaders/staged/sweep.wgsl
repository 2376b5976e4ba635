// Moving spheres and boxes through a tree: the twin of src/backends/simd/sweep.rs.
//
// Binding 2: the staged sweeps. The record keeps the hit that is proved soonest, with its bracket. Every
// other primitive that may be hit by then becomes a candidate.

struct SweepRow {
    origin: vec3<f32>,
    // Negative if the row is to be skipped.
    slack: f32,
    motion: vec3<f32>,
    mask: u32,
    half_extents: vec3<f32>,
    ignored: u32,
}

@group(0) @binding(2) var<storage, read> rows: array<SweepRow>;

var<private> given: SweepRow;
var<private> slabs: Slabs;
// Nothing that is first hit after this can change the answer.
var<private> limit: f32;
// Nor can a primitive with a higher id.
var<private> last_id: u32;

fn read_row(index: u32) -> bool {
    given = rows[index];
    return given.slack >= 0.0;
}

fn begin() {
    slabs = aim(given.origin, given.motion, computed3((given.half_extents + given.slack) * (1.0 + 2.0 * SLAB_PAD)));
    limit = 1.0;
    last_id = ID_BITS;
    if record.tag != 0u {
        tighten();
    }
}

// Takes account of the record's hit. An overlap beats all but, in a canonical sweep, one with a lower id.
fn tighten() {
    limit = min(limit, computed(max(record.numbers.y, 0.0) * (1.0 + SLAB_PAD) + SWEEP_TINY));
    if record.numbers.y < 0.0 {
        last_id = record.tag & ID_BITS;
        is_over = is_over || options.is_canonical == 0u;
    }
}

fn visit_node(node: Node, present: u32) -> Reached {
    return cross_boxes(node, present, slabs, vec2(0.0, limit));
}

fn visit_primitive() {
    let id = primitive_id();
    if id > last_id || !is_visible(given.mask, given.ignored) {
        return;
    }
    let found = bracket_sweep(from_leaf(), Sweep(given.origin, given.motion, given.half_extents, given.slack, limit));
    if !found.possible {
        return;
    }
    let high = select(found.high, 2.0, options.is_enlarged != 0u);
    let is_proved = high <= 1.0;
    var other = Entry(0u, select(UNDECIDED, PROVED, is_proved) | id, vec2(found.low, high));
    if is_proved && (record.tag == 0u || found.high < max(record.numbers.y, 0.0)) {
        other = replace_best(other);
        tighten();
    }
    if other.tag != 0u && !is_over && other.numbers.x <= limit && (other.tag & ID_BITS) <= last_id {
        append(other.tag, other.numbers);
    }
}
