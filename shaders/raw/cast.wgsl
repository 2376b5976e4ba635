// Rays in the search: closest, any, count and contains. The twin of src/backends/stage/entering.rs and of the
// collectors in src/driver/collect. Derivation: docs/shader-numerics.md, "Entering a frame" and "Merging cells".

var<private> range: Bits;

// In the row's units, nothing beyond this matters.
var<private> row_limit: f32;

// A region's `t` is the row's times `region_rate`, less `region_way`, or earlier than that.
var<private> region_slabs: Slabs;
var<private> region_rate: f32;
var<private> region_way: f32;

// A cell's `t` is the row's less `cell_start`, times 2^cell_exponent.
var<private> ray: Ray;
var<private> slabs: Slabs;
var<private> cell_start: f32;
var<private> cell_exponent: i32;
// The state's lengths in those units, and whether the cell has changed them.
var<private> limit: f32;
var<private> best: Estimate;
var<private> doubt: f32;
var<private> has_news: bool;

// For `contains`: the meshes whose crossings so far do not cancel, with their back ones less their front ones.
var<private> open_members: vec4<u32>;
var<private> open_instances: vec4<u32>;
var<private> windings: vec4<i32>;

// `contains` also has to find what is within δ of its point, but not on its ray.
const LOOKS_AROUND: bool = IS_ON_SURFACE && QUERY == QUERY_CONTAINS;

fn read_row(index: u32) -> bool {
    range = input_range(index);
    if !read_direction(index) || !is_plain_range(range) || (IS_ON_SURFACE && !read_distances(index)) {
        return false;
    }
    is_over = is_empty(range) || (QUERY == QUERY_ANY && is(FOUND));
    if QUERY == QUERY_CONTAINS && IS_SOLID {
        range = Bits();
    }
    row_limit = min(row_range().y * (1.0 + SLAB_PAD) + TINY, NO_LIMIT);
    tighten_row();
    return true;
}

// Its ends in the row's units, rounded down.
fn row_range() -> vec2<f32> {
    return pieces(range, vec3(direction_exponent + options.shift))[0].xy;
}

fn tighten_row() {
    if QUERY == QUERY_CLOSEST && is(FOUND) {
        row_limit = min(row_limit, (state.start + abs(state.t) + state.error) * (1.0 + SLAB_PAD));
    }
}

// On each axis, the ray must get above the least coordinate and below the greatest, at one `t` that is not negative.
fn may_reach(frame: u32) -> bool {
    if LOOKS_AROUND {
        return true;
    }
    let offsets = rough_offsets(frame, origin);
    let spread = abs(direction.high) * SLAB_PAD + direction_error;
    let above = times_at_least(direction.high + spread, offsets[0]);
    let below = times_at_least(spread - direction.high, -offsets[1]);
    return max(above.x, below.x) * (1.0 - SLAB_PAD) <= min(above.y, below.y);
}

// The range of `t` for which speed · t ≥ way on all axes, or a wider one.
fn times_at_least(speed: vec3<f32>, way: vec3<f32>) -> vec2<f32> {
    let rises = speed > vec3(-BOX_LEAST_COMPONENT);
    let t = way / select(speed, max(speed, vec3(BOX_LEAST_COMPONENT)), rises);
    let first = greatest(select(vec3(0.0), max(t, vec3(0.0)), rises & !is_still));
    let last = least(select(t, vec3(0x1p126f), rises | is_still | (way <= vec3(-4.0 * ROUGH_LIMIT))));
    return vec2(first, select(last, -1.0, any(is_still & (way > vec3(0.0)))));
}

fn enter(frame: u32) -> bool {
    var offset = from_anchor(frame, origin);
    let reach = min(sum_abs(offset.high), FARTHEST);
    let moved = drift_in(frame, reach, direction_error);
    var delta = 0.0;
    if IS_ON_SURFACE {
        delta = bound_deltas(frame);
    }
    if is_unfit || moved >= MOST_SLACK || (delta >= MOST_DELTA && (LOOKS_AROUND || !is_region(frame))) {
        abandon();
        return false;
    }
    let shift = table_i32(frame + FRAME_SHIFT);
    let ahead = -dot(offset.high, direction.high) / dot(direction.high, direction.high);
    let short = ahead - reach * SLAB_PAD - STAND_OFF;
    let way = computed(select(0.0, short, short > STAND_OFF));
    var ends = wide_unchecked(range, direction_exponent + shift);
    if way > 0.0 {
        offset = wide_add(offset, wide_mul(wide(vec3(way)), direction));
        ends = wide_add(ends, wide(vec3(-way)));
    }
    if ends.high.y < 0.0 || greatest(abs(offset.high)) >= PASSES_BY {
        return false;
    }
    var line = direction;
    if is_posed(frame) {
        offset = taken_back(frame, offset);
        line = taken_back(frame, line);
    }
    let exponent = exponent_of(greatest(abs(line.high)));
    let heading = computed3(line.high * power_of_two(-exponent));
    let slack = computed(1.01 * (sum_abs(offset.low) + moved));
    let growth = vec3(slack + select(0.0, delta, LOOKS_AROUND));
    let apart = shift - options.shift;
    if is_region(frame) {
        region_slabs = aim(offset.high, heading, growth);
        region_rate = power_of_two(clamp(apart + exponent, -MOST_APART, MOST_APART)) * (1.0 + SLAB_PAD);
        region_way = select(way * power_of_two(exponent) * (1.0 - SLAB_PAD), -T_LIMIT, apart + exponent > MOST_APART);
        return true;
    }
    if max(abs(apart), abs(apart + exponent)) > MOST_APART || sum_abs(offset.high) >= ORIGIN_LIMIT {
        abandon();
        return false;
    }
    let staged = computed3(clamp(ends.high * power_of_two(exponent), vec3(0.0), vec3(T_LIMIT)));
    ray = Ray(offset.high, staged.x, heading, staged.y, computed(sqrt(dot(heading, heading))), slack);
    slabs = aim(ray.origin, ray.direction, growth);
    if IS_ON_SURFACE {
        stage_ends(shift, way, exponent);
    }
    cell_start = computed(way * power_of_two(-apart));
    cell_exponent = apart + exponent;
    has_news = false;
    limit = ray.tmax;
    if QUERY == QUERY_CLOSEST {
        best = in_cell(Estimate(state.t, state.error));
        doubt = low(in_cell(Estimate(state.doubt, 0.0)));
        if is(FOUND) {
            limit = min(limit, computed(high(best)));
        }
    }
    return true;
}

// A `t` of the state, in the cell's units.
fn in_cell(t: Estimate) -> Estimate {
    let gap = computed(state.start - cell_start);
    let error = computed(t.error + (abs(gap) + abs(t.value) + t.error) * (4.0 * EPSILON));
    let rate = power_of_two(cell_exponent);
    return Estimate(computed(computed(gap + t.value) * rate), computed((error + TINY) * rate + TINY));
}

fn leave_cell() {
    if QUERY == QUERY_CLOSEST && has_news {
        let unit = power_of_two(-cell_exponent);
        state.start = cell_start;
        state.t = select(0.0, best.value * unit, is(FOUND));
        state.error = select(0.0, best.error * unit + TINY, is(FOUND));
        state.doubt = select(0.0, doubt * unit - TINY, is(HAS_DOUBT));
        tighten_row();
    }
}

fn visit_top_node(node: Node, present: u32) -> Reached {
    let end = min(row_limit * region_rate - region_way + SLAB_DRIFT, T_LIMIT);
    return cross_boxes(node, present, region_slabs, vec2(0.0, computed(end)));
}

fn visit_node(node: Node, present: u32) -> Reached {
    return cross_boxes(node, present, slabs, vec2(ray.tmin, limit));
}

fn verdicts(rules: HitRules) -> array<Verdict, 2> {
    if QUERY == QUERY_COUNT {
        return crossings(from_leaf(), ray, rules.sides);
    }
    return array(classify(from_leaf(), ray, rules), Verdict());
}

fn matters(found: array<Verdict, 2>) -> bool {
    return (found[0].possible || found[1].possible) && !(QUERY == QUERY_CLOSEST && found[0].earliest > limit);
}

fn visit_primitive() {
    var found = verdicts(HitRules(options.sides, options.solid != 0u));
    if !(LOOKS_AROUND || matters(found)) || !is_visible() {
        return;
    }
    if IS_ON_SURFACE {
        let ends = unclear_ends(from_leaf());
        if ends != 0u {
            add_suspect(ends);
            if !IS_SOLID || LOOKS_AROUND || is_over {
                return;
            }
            let sides = kept_sides(from_leaf(), ends);
            if sides == NONE {
                return;
            }
            found = verdicts(HitRules(sides, false));
        }
        if !matters(found) {
            return;
        }
    }
    let first = found[0];
    if is_undecided(first) || is_undecided(found[1]) {
        add_doubt(max(first.earliest, 0.0));
    } else if QUERY == QUERY_CLOSEST {
        accept_hit(first);
    } else if QUERY == QUERY_COUNT {
        state.id += u32(first.certain) + u32(found[1].certain);
    } else if QUERY == QUERY_ANY || IS_SOLID {
        state.status |= FOUND;
        is_over = QUERY == QUERY_ANY;
    } else {
        wind(select(1, -1, first.front));
    }
}

fn add_doubt(earliest: f32) {
    doubt = select(earliest, min(doubt, earliest), is(HAS_DOUBT));
    state.status |= HAS_DOUBT;
    has_news = true;
    is_over = QUERY == QUERY_COUNT || QUERY == QUERY_CONTAINS;
}

// `best` brackets the least `t` of all proved hits. This one may begin before that ends.
fn accept_hit(hit: Verdict) {
    has_news = true;
    if !is(FOUND) || high(hit.t) < low(best) {
        best = hit.t;
        state.status = ((state.status % RIVAL) & ~FROM_FRONT) | FOUND | select(0u, FROM_FRONT, hit.front);
        state.id = primitive_id();
        state.member = member_record();
        state.placement = placement;
    } else if rivals() < RIVALS {
        let name = state_at + RIVAL_NAMES + 3u * rivals();
        states[name] = primitive_id() | select(0u, FRONT, hit.front);
        states[name + 1u] = member_record();
        states[name + 2u] = placement;
        state.status += RIVAL;
        let first = computed(min(low(best), low(hit.t)));
        let last = computed(min(high(best), high(hit.t)));
        best = Estimate(computed(0.5 * (first + last)), computed(0.5 * (last - first) + 4.0 * EPSILON * (abs(first) + last)));
    } else {
        add_doubt(computed(low(hit.t)));
    }
    limit = min(limit, computed(high(best)));
}

fn wind(step: i32) {
    let member = member_record();
    let instance = table[placement + PLACEMENT_INSTANCE];
    let is_free = windings == vec4(0);
    let is_own = !is_free & (open_members == vec4(member)) & (open_instances == vec4(instance));
    let places = place_bits(select(is_free, is_own, any(is_own)), vec4(false));
    if places == 0u {
        abandon();
        return;
    }
    let is_taken = vec4(firstTrailingBit(places)) == vec4(0u, 1u, 2u, 3u);
    open_members = select(open_members, vec4(member), is_taken);
    open_instances = select(open_instances, vec4(instance), is_taken);
    windings = select(windings, (windings + step) & vec4(select(1, -1, options.is_nonzero != 0u)), is_taken);
}

fn end_search() {
    if LOOKS_AROUND && !IS_SOLID {
        for (var rank = 0u; rank < states[state_at + SUSPECT_COUNT]; rank++) {
            let name = suspect(rank);
            let is_near = (open_members == vec4(name.y)) & (open_instances == vec4(table[name.z + PLACEMENT_INSTANCE]));
            windings = select(windings, vec4(0), is_near);
        }
    }
    if QUERY == QUERY_CONTAINS && any(windings != vec4(0)) {
        state.status |= FOUND;
    }
    if QUERY == QUERY_CLOSEST && is(FOUND) {
        let t = computed(state.start + state.t);
        let ends = row_range();
        let is_accurate = t > 0x1p-60f && state.error + 2.0 * EPSILON * t < options.tolerance * t;
        let is_within = ends.x < t * (1.0 - 4.0 * EPSILON) && t < ends.y;
        is_unfit = false;
        let bits = scaled_singles(vec3(t), -direction_exponent - options.shift).x;
        state.final_t = select(0u, bits, is_accurate && is_within && !is_unfit && rivals() == 0u);
    }
}
