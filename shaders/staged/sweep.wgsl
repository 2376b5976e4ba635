// Moving spheres, boxes and capsules through a tree: the twin of src/backends/simd/sweep.rs.
//
// Binding 2: the staged sweeps. The record keeps the hit that is proved soonest, with its bracket. Every
// other primitive that may be hit by then becomes a candidate.

struct SweepRow {
    origin: array<f32, 3>,
    // Negative if the row is to be skipped.
    slack: f32,
    motion: array<f32, 3>,
    core: array<f32, 3>,
    radius: f32,
    mask: u32,
    ignored: u32,
}

@group(0) @binding(2) var<storage, read> rows: array<SweepRow>;

var<private> given: SweepRow;
var<private> slabs: Slabs;
// Nothing that is first hit after its limit can change the answer.
var<private> mover: Sweep;
// Nor can a primitive with a higher id.
var<private> last_id: u32;

fn read_row(index: u32) -> bool {
    given = rows[index];
    return given.slack >= 0.0;
}

fn begin() {
    mover = sweep_of(vector_of(given.origin), vector_of(given.motion), vector_of(given.core), given.radius, given.slack);
    slabs = aim(mover.origin, mover.motion, computed3((mover.half_extents + mover.slack) * (1.0 + 2.0 * SLAB_PAD)));
    last_id = ID_BITS;
    if record.tag != 0u {
        tighten();
    }
}

// Takes account of the record's hit. An overlap beats all but the other overlaps that matter.
fn tighten() {
    mover.limit = min(mover.limit, computed(max(record.numbers.y, 0.0) * (1.0 + SLAB_PAD) + SWEEP_TINY));
    if record.numbers.y < 0.0 && options.overlaps < 2u {
        last_id = record.tag & ID_BITS;
        is_over = is_over || options.overlaps == 0u;
    }
}

fn visit_node(node: Node, present: u32) -> Reached {
    return cross_boxes(node, present, slabs, vec2(0.0, mover.limit));
}

fn visit_primitive() {
    let id = primitive_id();
    if id > last_id || !is_visible(given.mask, given.ignored) {
        return;
    }
    let found = bracket_sweep(from_leaf(), mover);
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
    if other.tag != 0u && !is_over && other.numbers.x <= mover.limit && (other.tag & ID_BITS) <= last_id {
        append(other.tag, other.numbers);
    }
}
