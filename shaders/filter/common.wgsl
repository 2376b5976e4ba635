// The f32 filters: twins of src/backends/simd/filter, for one ray and one primitive.
//
// A kind's file defines `Shape`, `from_leaf`, `from_table`, `is_valid`, `magnitude`, `classify`, `passage`,
// `distance` and `solid_distance`. It reads the primitive's numbers through `row_bits`, which the entry point defines.
//
// Arithmetic may round in either direction, fuse, reorder one dot or cross product and flush
// subnormals. What a bound takes as given passes through `computed`. No NaN or infinity arises.
// Derivations: docs/numerics.md.

struct Ray {
    origin: vec3<f32>,
    tmin: f32,
    direction: vec3<f32>,
    tmax: f32,
    // Between the direction's length and four times that, and at least SMALL.
    length: f32,
    slack: f32,
}

// Which hits count.
struct HitRules {
    sides: u32,
    solid: bool,
}

// A value, and a bound on its error.
struct Estimate {
    value: f32,
    error: f32,
}

// What a filter says of the first hit.
struct Verdict {
    // Not proved to miss.
    possible: bool,
    // Proved to hit. `front` and `t` hold only then.
    certain: bool,
    front: bool,
    t: Estimate,
    // No hit, proved or not, comes before this.
    earliest: f32,
}

// Where a line is in a convex primitive, if it meets it.
struct Span {
    may_meet: bool,
    meets: bool,
    entry: Estimate,
    exit: Estimate,
}

fn low(estimate: Estimate) -> f32 {
    return estimate.value - estimate.error;
}

fn high(estimate: Estimate) -> f32 {
    return estimate.value + estimate.error;
}

fn either(condition: bool, yes: Estimate, no: Estimate) -> Estimate {
    return Estimate(select(no.value, yes.value, condition), select(no.error, yes.error, condition));
}

fn is_undecided(verdict: Verdict) -> bool {
    return verdict.possible && !verdict.certain;
}

// The verdicts on a ray's crossings: of a solid, on its entry and on its exit.
fn crossings(shape: Shape, ray: Ray, sides: u32) -> array<Verdict, 2> {
    if IS_SOLID && sides == SIDES_BOTH {
        return array(classify(shape, ray, HitRules(SIDES_FRONT, false)), classify(shape, ray, HitRules(SIDES_BACK, false)));
    }
    return array(classify(shape, ray, HitRules(sides, false)), Verdict());
}

fn row(index: u32) -> f32 {
    return bitcast<f32>(row_bits(index));
}

fn row_point(first: u32) -> vec3<f32> {
    return vec3(row(first), row(first + 1u), row(first + 2u));
}

// An integer that orders as the f32 with these bits does, subnormal or not. Both zeros give 0.
fn ordinal(bits: u32) -> i32 {
    let size = i32(bits & MAGNITUDE_BITS);
    return select(size, -size, bits > MAGNITUDE_BITS);
}

// Bounds how far rounding has moved the line where it passes a point `reach` from its origin,
// times its length.
fn drift(ray: Ray, reach: f32) -> f32 {
    return ray.length * (reach * FACTOR_DRIFT + ray.slack);
}

// `sum_abs`, raised above the reach of underflow.
fn reach(vector: vec3<f32>) -> f32 {
    return sum_abs(vector) + SMALL;
}

// Widens bounds on a distance by the rounding of the `lengths` that they were made from.
fn widen(bounds: vec2<f32>, lengths: f32, slack: f32) -> vec2<f32> {
    let error = computed(lengths * FACTOR_DISTANCE + slack);
    return vec2(computed(bounds.x) - error, computed(bounds.y) + error);
}
