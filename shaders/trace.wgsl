// Rays through a tree, for every goal: the twin of src/backend/simd/trace.rs.
//
// Binding 2: the staged rays. The record keeps the proved hit that ends first, or the number of
// proved crossings. Everything else that can matter becomes a candidate.

struct RayRow {
    origin: vec3<f32>,
    tmin: f32,
    direction: vec3<f32>,
    tmax: f32,
    length: f32,
    slack: f32,
    mask: u32,
    ignored: u32,
}

// What box tests need of a ray. A plane is reached at plane · reciprocal − shift, where the shifts
// err early for near planes and late for far ones. Derivation: docs/numerics.md, "Tree boxes".
struct Slabs {
    reciprocal: vec3<f32>,
    near_shift: vec3<f32>,
    far_shift: vec3<f32>,
    // 1 where the ray falls along the axis.
    falls: vec3<u32>,
}

@group(0) @binding(2) var<storage, read> rows: array<RayRow>;

var<private> given: RayRow;
var<private> slabs: Slabs;
// Nothing beyond this matters to the ray any more.
var<private> limit: f32;

fn begin(index: u32) {
    given = rows[index];
    let falls = given.direction < vec3(0.0);
    let signs = select(vec3(1.0), vec3(-1.0), falls);
    let reciprocal = computed3(signs / max(abs(given.direction), vec3(LEAST_COMPONENT)));
    let pad = (abs(given.origin) * SLAB_PAD + SLAB_DRIFT) * signs;
    slabs = Slabs(
        reciprocal,
        computed3(computed3(given.origin + pad) * reciprocal),
        computed3(computed3(given.origin - pad) * reciprocal),
        vec3<u32>(falls),
    );
    if STAYS_AT_ORIGIN {
        given.tmax = min(given.tmax, 0.0);
    }
    limit = given.tmax;
    if GOAL != GOAL_COUNT && record.tag != 0u {
        tighten();
    }
}

// Takes account of the record's hit.
fn tighten() {
    is_over = is_over || GOAL == GOAL_ANY;
    limit = min(limit, computed(record.numbers.x + record.numbers.y));
}

// When the ray reaches the near and the far planes of four places, on one axis.
fn slab(node: u32, half: u32, axis: u32) -> array<vec4<f32>, 2> {
    let near = nodes[node].planes[4u * axis + 2u * slabs.falls[axis] + half];
    let far = nodes[node].planes[4u * axis + 2u * (1u - slabs.falls[axis]) + half];
    return array(
        near * slabs.reciprocal[axis] - slabs.near_shift[axis],
        far * slabs.reciprocal[axis] - slabs.far_shift[axis],
    );
}

// A bit for each of four places whose box the ray may reach.
fn reached(node: u32, half: u32) -> u32 {
    let x = slab(node, half, 0u);
    let y = slab(node, half, 1u);
    let z = slab(node, half, 2u);
    let entry = max(max(x[0], y[0]), max(z[0], vec4(given.tmin)));
    let exit = min(min(x[1], y[1]), min(z[1], vec4(limit)));
    return dot(vec4<u32>(entry <= exit), vec4(1u, 2u, 4u, 8u));
}

// Puts the lowest place of `order` first in the queue, if it is `wanted`.
fn enqueue(queue: u32, wanted: u32, order: u32) -> u32 {
    let place = order & 7u;
    return select(queue, (queue << 4u) | 8u | place, ((wanted >> place) & 1u) == 1u);
}

fn enqueue_four(queue: u32, wanted: u32, order: u32) -> u32 {
    let two = enqueue(enqueue(queue, wanted, order), wanted, order >> 4u);
    return enqueue(enqueue(two, wanted, order >> 8u), wanted, order >> 12u);
}

// The queue of the children that the ray may reach, the nearest first.
fn visit_node(node: u32) -> u32 {
    let wanted = reached(node, 0u) | (reached(node, 1u) << 4u);
    let far_to_near = nodes[node].orders[dot(slabs.falls, vec3(1u, 2u, 4u))];
    return enqueue_four(enqueue_four(0u, wanted, far_to_near), wanted, far_to_near >> 16u);
}

// Whether a queued box still begins within the limit.
fn still_matters(node: u32, place: u32) -> bool {
    if GOAL != GOAL_CLOSEST || record.tag == 0u {
        return true;
    }
    return greatest(corner(node, place, slabs.falls) * slabs.reciprocal - slabs.near_shift) <= limit;
}

fn admits(slot: Slot) -> bool {
    return slot.id != given.ignored && (slot.mask & given.mask) != 0u;
}

fn visit_primitive(index: u32) {
    let shape = from_leaf();
    let ray = Ray(given.origin, given.tmin, given.direction, given.tmax, given.length, given.slack);
    var first: Verdict;
    var second: Verdict;
    if WANTS_BOTH_SIDES && options.sides == SIDES_BOTH {
        first = judge(shape, ray, Rules(SIDES_FRONT, false));
        second = judge(shape, ray, Rules(SIDES_BACK, false));
    } else {
        first = judge(shape, ray, Rules(options.sides, options.solid != 0u));
    }
    if !(first.maybe || second.maybe) || (GOAL == GOAL_CLOSEST && first.earliest > limit) {
        return;
    }
    let slot = slots[index];
    if !admits(slot) {
        return;
    }
    if (first.maybe && !first.sure) || (second.maybe && !second.sure) {
        append(OPEN | slot.id, vec2(first.earliest, 0.0));
        return;
    }
    if first.sure {
        accept(slot.id, first);
    }
    if second.sure {
        accept(slot.id, second);
    }
}

fn accept(id: u32, verdict: Verdict) {
    var other = Entry(0u, proved(verdict) | id, vec2(verdict.t.value, verdict.t.error));
    if GOAL == GOAL_COUNT {
        record.tag++;
        return;
    }
    if GOAL == GOAL_CLOSEST || GOAL == GOAL_ANY {
        if record.tag == 0u || high(verdict.t) < limit {
            let best = Entry(record.link, other.tag, other.numbers);
            other = record;
            record = best;
            tighten();
        }
        if other.tag == 0u || other.numbers.x - other.numbers.y > limit {
            return;
        }
    }
    append(other.tag, other.numbers);
}
