// Binding 1: what each pass leaves of a row for the next. It begins as zeros, and never goes to the host.

// The row has a hit, is inside, or has candidates for the nearest.
const FOUND: u32 = 16u;
const FROM_FRONT: u32 = 32u;
// Something was left undecided.
const HAS_DOUBT: u32 = 64u;
// Its values have been written.
const FINISHED: u32 = 128u;
// The bits from this one on count a ray's *rivals*: proved hits that the filter cannot order with the best.
const RIVAL: u32 = 256u;

// Lengths are in the row's own units: see docs/shader-numerics.md, "Merging cells".
struct State {
    // Those flags, ABANDONED, and under PASS_BITS the number of searches.
    status: u32,
    // The best primitive, or a count; and where the table has its member and its placement.
    id: u32,
    member: u32,
    placement: u32,
    // A ray's `t` and `doubt` count from here.
    start: f32,
    // The closest hit's `t`, or how far the nearest point can be.
    t: f32,
    error: f32,
    // Nothing undecided comes before this.
    doubt: f32,
    // The bits of that `t` as a final f32, or 0 if it is not accurate enough.
    final_t: u32,
}

@group(0) @binding(1) var<storage, read_write> states: array<u32>;

var<private> state: State;
// Where the row's words begin. After the state come its candidates or its rivals, then any suspects, and last any
// counts of steps.
var<private> state_at: u32;

const CANDIDATE_KEYS: u32 = STATE_WORDS;
// Each is an id, a member and a placement. A rival's id is under FRONT.
const CANDIDATE_NAMES: u32 = STATE_WORDS + CANDIDATES;
const RIVAL_NAMES: u32 = STATE_WORDS;

// A *suspect* is a primitive that the search has taken to be near the ray's start or end. These are the places of
// their number, of the number that have been proved so, and of their names. An id is under AT_START and AT_END.
const SUSPECT_COUNT: u32 = OWN_WORDS;
const PROVED_SUSPECTS: u32 = OWN_WORDS + 1u;
const SUSPECT_NAMES: u32 = OWN_WORDS + 2u;
const AT_START: u32 = 1u << 28u;
const AT_END: u32 = 1u << 29u;

fn suspect(rank: u32) -> vec3<u32> {
    let at = state_at + SUSPECT_NAMES + 3u * rank;
    return vec3(states[at], states[at + 1u], states[at + 2u]);
}

// Whether the answer rests on a suspect that is not proved to be near.
fn has_suspects() -> bool {
    if all(options.nearness == vec4(NEARNESS_OFF)) || (QUERY == QUERY_ANY && is(FOUND)) {
        return false;
    }
    return states[state_at + PROVED_SUSPECTS] != states[state_at + SUSPECT_COUNT];
}

fn load_state(index: u32) {
    let at = index * options.scratch_words;
    let lengths = bitcast<vec4<f32>>(vec4(states[at + 4u], states[at + 5u], states[at + 6u], states[at + 7u]));
    state = State(states[at], states[at + 1u], states[at + 2u], states[at + 3u], lengths.x, lengths.y, lengths.z, lengths.w, states[at + 8u]);
    state_at = at;
}

fn store_state() {
    states[state_at] = state.status;
    states[state_at + 1u] = state.id;
    states[state_at + 2u] = state.member;
    states[state_at + 3u] = state.placement;
    states[state_at + 4u] = bitcast<u32>(state.start);
    states[state_at + 5u] = bitcast<u32>(state.t);
    states[state_at + 6u] = bitcast<u32>(state.error);
    states[state_at + 7u] = bitcast<u32>(state.doubt);
    states[state_at + 8u] = state.final_t;
}

fn is(flags: u32) -> bool {
    return (state.status & flags) != 0u;
}

fn rivals() -> u32 {
    return state.status / RIVAL;
}

// Whether the filters have made each of a ray's decisions, but for the order of its rivals.
fn is_decided() -> bool {
    if is(ABANDONED) || !is(HAS_DOUBT) {
        return !is(ABANDONED);
    }
    return is(FOUND) && (QUERY == QUERY_ANY || (QUERY == QUERY_CLOSEST && state.doubt > state.t + state.error));
}

// A candidate's lower bound as an integer that orders likewise, with its place in the lowest bits. An empty place
// has the greatest.
fn candidate_key(place: u32) -> u32 {
    return (~states[state_at + CANDIDATE_KEYS + place] & ~15u) | place;
}

fn lower_bound(key: u32) -> f32 {
    return bitcast<f32>(key & ~15u);
}
