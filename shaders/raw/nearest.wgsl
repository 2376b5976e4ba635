// Points in the search. The state keeps the candidates whose lower bounds on the distance are least, and as its doubt
// a lower bound for all that it has left out. Derivation: docs/shader-numerics.md, "Nearest points".

var<private> point: Bits;
// In the row's units, nothing farther than this matters.
var<private> row_limit: f32;
// As `candidate_key` gives them.
var<private> kept: array<vec4<u32>, 3>;

var<private> region_center: array<vec3<f32>, 2>;
var<private> region_rate: f32;

var<private> position: vec3<f32>;
var<private> slack: f32;
var<private> ball: Ball;
// The least and the greatest length, in the row's units, of one of the cell's.
var<private> stretches: vec2<f32>;

fn four_keys(first: u32) -> vec4<u32> {
    return vec4(candidate_key(first), candidate_key(first + 1u), candidate_key(first + 2u), candidate_key(first + 3u));
}

fn read_row(index: u32) -> bool {
    point = input_point(IN_ORIGIN, index);
    let range = input_range(index);
    check(point, -top_exponent(point));
    row_limit = min(pieces(range, vec3(options.shift))[0].y * (1.0 + SLAB_PAD) + TINY, NO_LIMIT);
    if is(FOUND | HAS_DOUBT) {
        row_limit = state.t;
    }
    kept = array(four_keys(0u), four_keys(4u), four_keys(8u));
    return !is_unfit && is_plain_range(range);
}

// At most the distance to a frame's bounds, in the row's units.
fn rough_gap(frame: u32) -> f32 {
    let offsets = rough_offsets(frame, point);
    let gaps = max(max(offsets[0], -offsets[1]), vec3(0.0));
    let gap = sqrt(max(dot(gaps, gaps), TINY)) * (1.0 - SLAB_PAD);
    if gap <= 0x1p-49f || options.shift < -126 {
        return 0.0;
    }
    let is_large = exponent_of(gap) + options.shift > exponent_of(NO_LIMIT);
    return min(gap * power_of_two(select(options.shift, exponent_of(NO_LIMIT) - exponent_of(gap), is_large)), NO_LIMIT);
}

fn may_reach(frame: u32) -> bool {
    return rough_gap(frame) <= row_limit;
}

// What is farther than something left out could only be the answer within the tolerance, so it need not be found.
fn leave_out(lower: f32) {
    if lower <= row_limit {
        state.doubt = lower;
        state.status |= HAS_DOUBT;
        row_limit = lower;
    }
}

fn enter(frame: u32) -> bool {
    var offset = from_anchor(frame, point);
    let reach = min(sum_abs(offset.high), FARTHEST);
    let moved = drift_in(frame, reach, 0.0);
    let is_held = !is_unfit && reach < ORIGIN_LIMIT && moved < MOST_SLACK;
    if is_held && is_posed(frame) {
        offset = taken_back(frame, offset);
    }
    position = offset.high;
    slack = computed(1.01 * (sum_abs(offset.low) + moved));
    let apart = table_i32(frame + FRAME_SHIFT) - options.shift;
    if is_held && is_region(frame) {
        region_center = pad_point(position, slack);
        region_rate = select(power_of_two(max(apart, -MOST_APART)), 0.0, apart > MOST_APART);
        return true;
    }
    if !is_held || abs(apart) > MOST_APART || greatest(abs(position)) > table_f32(frame + PLACEMENT_FAR) {
        leave_out(rough_gap(frame));
        return false;
    }
    let own = table_vector(frame + PLACEMENT_STRETCHES).xy;
    stretches = own * power_of_two(-apart);
    ball.center = pad_point(position, slack);
    tighten();
    return true;
}

fn search_radius(radius: f32) -> f32 {
    return computed(min(radius * (1.0 + SLAB_PAD) + SLAB_DRIFT, T_LIMIT / 2.0));
}

fn tighten() {
    ball.radius = search_radius(min(row_limit, T_LIMIT * stretches.x) / stretches.x);
}

fn leave_cell() {}

fn visit_top_node(node: Node, present: u32) -> Reached {
    let radius = select(row_limit * region_rate, T_LIMIT, region_rate == 0.0);
    return near_boxes(node, present, Ball(region_center, search_radius(radius)));
}

fn visit_node(node: Node, present: u32) -> Reached {
    return near_boxes(node, present, ball);
}

fn visit_primitive() {
    let bounds = max(distance(from_leaf(), position, slack), vec2(0.0)) * stretches;
    let key = bitcast<u32>(computed(bounds.x)) & MAGNITUDE_BITS & ~15u;
    if lower_bound(key) > row_limit || !is_visible() {
        return;
    }
    row_limit = min(row_limit, computed(bounds.y + TINY));
    state.status |= FOUND;
    let four = max(max(kept[0], kept[1]), kept[2]);
    let worst = max(max(four.x, four.y), max(four.z, four.w));
    if worst <= MAGNITUDE_BITS {
        leave_out(lower_bound(max(worst, key)));
    }
    if key < worst {
        let place = worst & 15u;
        let new_key = vec4(key | place);
        kept = array(
            select(kept[0], new_key, kept[0] == vec4(worst)),
            select(kept[1], new_key, kept[1] == vec4(worst)),
            select(kept[2], new_key, kept[2] == vec4(worst)),
        );
        let name = state_at + CANDIDATE_NAMES + 3u * place;
        states[state_at + CANDIDATE_KEYS + place] = ~key;
        states[name] = primitive_id();
        states[name + 1u] = member_record();
        states[name + 2u] = placement;
    }
    tighten();
}

fn end_search() {
    state.t = row_limit;
}
