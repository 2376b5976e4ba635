// What the passes for values share: primitives as the host has them, in wide numbers.
//
// Binding 4: the scene's geometry. A kind's file defines `solve`, `are_coplanar`, `nearest_on` and `gap_bound`. All
// coordinates have the shift of their placement. Derivation: docs/shader-numerics.md, "Values".

@group(0) @binding(4) var<storage, read> geometry: array<u32>;

// A ray. Its direction's largest component is about 1 to 2.
struct Line {
    origin: Wide,
    direction: Wide,
    // The sum of that one's magnitudes, and a bound on its relative error and that of an operation.
    length: f32,
    roundoff: f32,
}

struct Solution {
    is_accurate: bool,
    t: Wide,
    t_error: f32,
    point: Wide,
    normal: Wide,
    uv: Wide,
}

struct Nearest {
    // Whether `error` bounds that of the distance, and whether the point is accurate too.
    is_bounded: bool,
    is_accurate: bool,
    distance: Wide,
    error: f32,
    point: Wide,
}

// The primitive that is being read.
var<private> member: u32;
var<private> placement: u32;
var<private> primitive: u32;
var<private> shift: i32;
// Its pose's columns, and its translation.
var<private> columns: array<Wide, 3>;
var<private> translation: Wide;
// Bounds the error of a difference of two of its points, summed over the axes, beyond that of one operation.
var<private> slack: f32;
// Their largest coordinate.
var<private> extent: f32;

fn open(id: u32, its_member: u32, its_placement: u32) {
    member = its_member;
    placement = its_placement;
    primitive = id - table[member + MEMBER_FIRST_ID];
    shift = table_i32(placement + FRAME_SHIFT);
    slack = 0.0;
    extent = 0.0;
    is_unfit = false;
    check_arithmetic();
    if is_posed(placement) {
        let at = placement + PLACEMENT_POSE;
        let own = shift - cell_shift();
        columns = array(wide_of(table_bits(at), own), wide_of(table_bits(at + 6u), own), wide_of(table_bits(at + 12u), own));
        translation = wide_of(table_bits(at + 18u), shift);
    }
}

fn cell_shift() -> i32 {
    return bitcast<i32>(cell_word(placement, CELL_SHIFT));
}

fn stored_number(owner: u32, index: u32) -> vec2<u32> {
    let is_f64 = table[owner + MEMBER_IS_F64];
    let at = table[owner + MEMBER_NUMBERS] + (index << is_f64);
    return select(widened(geometry[at]), vec2(geometry[at], geometry[at + is_f64]), is_f64 != 0u);
}

fn stored_bits(owner: u32, index: u32) -> Bits {
    return bits_of(stored_number(owner, index), stored_number(owner, index + 1u), stored_number(owner, index + 2u));
}

// The point that begins at one of the member's numbers, as it is written out.
fn stored_point(index: u32) -> Wide {
    var point = wide_of(stored_bits(member, index), cell_shift());
    var terms = sum_abs(rounded(point));
    if is_posed(placement) {
        terms = 8.0 * (sum_abs(mapped_terms(columns, abs(rounded(point)))) + sum_abs(rounded(translation)));
        point = wide_add(mapped(columns, point), translation);
    }
    slack = max(slack, 2.0 * INPUT_ERROR * (terms + LEAST_LENGTH));
    extent = max(extent, greatest(abs(rounded(point))));
    return point;
}

// The same as `slack`, for the difference of one of its points and this one.
fn slack_from(point: Wide) -> f32 {
    return slack + INPUT_ERROR * sum_abs(rounded(point));
}

// From a point of the caller's to a stored one, with a bound on its error beyond that of one operation.
struct Way {
    offset: Wide,
    error: f32,
}

fn way_to(index: u32, given: Bits) -> Way {
    let stored = stored_point(index);
    let point = wide_of(given, shift);
    if is_posed(placement) {
        return Way(wide_sub(stored, point), slack_from(point));
    }
    return Way(difference(stored_bits(member, index), given, shift), 8.0 * EPSILON * INPUT_ERROR * (size(stored) + size(point)));
}

// The sum of the magnitudes, raised above the reach of underflow.
fn size(vector: Wide) -> f32 {
    return sum_abs(rounded(vector)) + LEAST_LENGTH;
}

fn scalar(value: Wide) -> f32 {
    return rounded(value).x;
}

// The share of the promised accuracy that one step may use.
fn share() -> f32 {
    return options.tolerance / 8.0;
}

// Whether a point that is made from the primitive's own is as near to its surface as is promised.
fn is_on_surface() -> bool {
    return slack < 0.5 * EPSILON * extent && extent > LEAST_LENGTH;
}

// As the answers have them, times 2^exponent.
fn encoded(values: Wide, exponent: i32) -> Bits {
    if has_f64_answers() {
        return scaled_doubles(values, exponent);
    }
    return Bits(scaled_singles(rounded(values), exponent), vec3(0u));
}
