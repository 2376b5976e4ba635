// Rays through a tree, for every kind of query: the twin of src/backends/simd/trace.
//
// staged.wgsl or raw.wgsl reads the row. The record keeps the proved hit that ends first, or the
// number of proved crossings. Everything else that can matter becomes a candidate.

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

var<private> given: RayRow;
var<private> slabs: Slabs;
// Nothing beyond this matters to the ray any more.
var<private> limit: f32;

fn begin() {
    slabs = aim(given.origin, given.direction, vec3(given.slack));
    if STAYS_AT_ORIGIN {
        given.tmax = min(given.tmax, 0.0);
    }
    limit = given.tmax;
    if QUERY_KIND != QUERY_COUNT && record.tag != 0u {
        tighten();
    }
}

// Takes account of the record's hit.
fn tighten() {
    is_over = is_over || QUERY_KIND == QUERY_ANY;
    limit = min(limit, computed(record.numbers.x + record.numbers.y));
}

fn visit_node(node: Node, present: u32) -> Reached {
    return cross_boxes(node, present, slabs, vec2(given.tmin, limit));
}

fn visit_primitive() {
    let shape = from_leaf();
    let ray = Ray(given.origin, given.tmin, given.direction, given.tmax, given.length, given.slack);
    var first: Verdict;
    var second: Verdict;
    if WANTS_BOTH_SIDES && options.sides == SIDES_BOTH {
        first = classify(shape, ray, HitRules(SIDES_FRONT, false));
        second = classify(shape, ray, HitRules(SIDES_BACK, false));
    } else {
        first = classify(shape, ray, HitRules(options.sides, options.solid != 0u));
    }
    if !(first.possible || second.possible) || (QUERY_KIND == QUERY_CLOSEST && first.earliest > limit) {
        return;
    }
    let id = primitive_id();
    if !is_visible(given.mask, given.ignored) {
        return;
    }
    if (first.possible && !first.certain) || (second.possible && !second.certain) {
        append(UNDECIDED | id, vec2(first.earliest, 0.0));
        return;
    }
    if first.certain {
        accept(id, first);
    }
    if second.certain {
        accept(id, second);
    }
}

fn accept(id: u32, verdict: Verdict) {
    var other = Entry(0u, proved(verdict) | id, vec2(verdict.t.value, verdict.t.error));
    if QUERY_KIND == QUERY_COUNT {
        record.tag++;
        return;
    }
    if QUERY_KIND == QUERY_CLOSEST || QUERY_KIND == QUERY_ANY {
        if record.tag == 0u || high(verdict.t) < limit {
            other = replace_best(other);
        }
        if other.tag == 0u || other.numbers.x - other.numbers.y > limit {
            return;
        }
    }
    append(other.tag, other.numbers);
}
