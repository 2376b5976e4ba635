// Capsules: the twin of src/predicate/chords.rs. Derivations: docs/numerics.md, "Capsules" and "Distances".

struct Shape {
    first: vec3<f32>,
    axis: vec3<f32>,
    radius: f32,
}

// Beyond any `t` of a line whose direction is about 1 long.
const NEVER: f32 = 1e27;

fn from_leaf() -> Shape {
    return Shape(row_point(0u), row_point(3u), row(6u));
}

fn from_table() -> Shape {
    return Shape(row_point(0u), computed3(row_point(3u) - row_point(0u)), row(6u));
}

fn is_valid() -> bool {
    return ordinal(row_bits(6u)) >= 0;
}

fn magnitude(capsule: Shape, origin: vec3<f32>) -> f32 {
    return reach(computed3(capsule.first - origin)) + sum_abs(capsule.axis) + capsule.radius;
}

// The entries into a ball, for two `squares` of its radius, and then the exits.
fn ball_chords(offset: vec3<f32>, direction: vec3<f32>, squares: vec2<f32>) -> vec4<f32> {
    let reciprocal = computed(1.0 / dot(direction, direction));
    let t = computed(computed(dot(offset, direction)) * reciprocal);
    let gap = computed3(offset - direction * t);
    let miss = vec2(computed(dot(gap, gap)));
    let half = computed3(vec3(sqrt(max(squares - miss, vec2(0.0)) * reciprocal), 0.0)).xy;
    return select(vec4(NEVER, NEVER, -NEVER, -NEVER), vec4(t - half, t + half), (miss < squares).xyxy);
}

// From the chords of the capsule grown by the margin, and shrunk by it.
fn passage(capsule: Shape, ray: Ray) -> Span {
    let offset = computed3(capsule.first - ray.origin);
    let margin = computed(magnitude(capsule, ray.origin) * FACTOR_CAPSULE + ray.slack + 2.0 * SMALL);
    let radii = computed3(vec3(capsule.radius + margin, capsule.radius - margin, 0.0)).xy;
    let squares = computed3(vec3(radii * abs(radii), 0.0)).xy;
    let unit = computed(1.0 / ray.length);
    let direction = computed3(ray.direction * unit);
    let size = sum_abs(capsule.axis);
    let along = computed3(capsule.axis * computed(1.0 / max(size, SMALL)));

    // Seen along the axis, the side is a ball. A line is kept from running exactly along it, or across it.
    let slowest = EPSILON / 64.0;
    var across = computed3(cross(direction, along));
    across.x = select(across.x, slowest, sum_abs(across) < slowest);
    let weight = select(computed(dot(along, along)), 0.0, size < SMALL);
    let side = ball_chords(computed3(cross(offset, along)), across, computed3(vec3(squares * weight, 0.0)).xy);
    let speed = computed(dot(direction, along));
    let start = computed(dot(offset, along));
    let planes = vec2(start, computed(start + dot(capsule.axis, along))) * computed(1.0 / select(speed, slowest, abs(speed) < slowest));
    let between = vec4(max(side.xy, vec2(min(planes.x, planes.y))), min(side.zw, vec2(max(planes.x, planes.y))));

    let first = ball_chords(offset, direction, squares);
    let second = ball_chords(computed3(offset + capsule.axis), direction, squares);
    let third = select(between, first, (between.zw < between.xy).xyxy);
    let entries = min(min(first.xy, second.xy), third.xy) * unit;
    let exits = max(max(first.zw, second.zw), third.zw) * unit;
    let meets = entries.y <= exits.y;
    return Span(
        entries.x <= exits.x,
        meets,
        estimate_between(entries.x, select(exits.x, entries.y, meets)),
        estimate_between(select(entries.x, exits.y, meets), exits.x),
    );
}

fn estimate_between(lower: f32, upper: f32) -> Estimate {
    return Estimate(computed(0.5 * (lower + upper)), computed(0.5 * (upper - lower)));
}

// The distance from the axis, less the radius.
fn signed_distance(capsule: Shape, point: vec3<f32>) -> f32 {
    let offset = computed3(capsule.first - point);
    let whole = max(dot(capsule.axis, capsule.axis), 1e-30);
    let gap = computed3(offset + capsule.axis * computed(min(clamp(-dot(offset, capsule.axis), 0.0, whole) / whole, 1.0)));
    return sqrt(dot(gap, gap)) - capsule.radius;
}

fn distance(capsule: Shape, point: vec3<f32>, slack: f32) -> vec2<f32> {
    return widen(vec2(abs(signed_distance(capsule, point))), magnitude(capsule, point), slack);
}

// The same to the solid capsule. Within that, they bound a number that is not positive.
fn solid_distance(capsule: Shape, point: vec3<f32>, slack: f32) -> vec2<f32> {
    return widen(vec2(signed_distance(capsule, point)), magnitude(capsule, point), slack);
}
