// Spheres. Derivations: docs/numerics.md, "Spheres" and "Distances".

struct Shape {
    center: vec3<f32>,
    radius: f32,
}

fn from_leaf() -> Shape {
    return Shape(row_point(0u), row(3u));
}

fn from_table() -> Shape {
    return from_leaf();
}

fn is_valid() -> bool {
    return ordinal(row_bits(3u)) >= 0;
}

fn magnitude(sphere: Shape, origin: vec3<f32>) -> f32 {
    return reach(computed3(sphere.center - origin)) + sphere.radius;
}

// |d|²·r² − |m × d|². The error holds wherever the line may meet the sphere.
fn discriminant(sphere: Shape, ray: Ray) -> Estimate {
    let offset = computed3(sphere.center - ray.origin);
    let moment = computed3(cross(offset, ray.direction));
    let square = computed(dot(ray.direction, ray.direction));
    let value = computed(square * (sphere.radius * sphere.radius) - dot(moment, moment));
    let moved = computed(drift(ray, reach(offset)));
    let rim = computed((sphere.radius + SMALL) * ray.length);
    let rounding = rim * rim * FACTOR_DISCRIMINANT;
    return Estimate(value, computed(moved * (rim * 2.0 + moved) + rounding));
}

fn passage(sphere: Shape, ray: Ray) -> Span {
    let square = discriminant(sphere, ray);
    let offset = computed3(sphere.center - ray.origin);
    // Neither divisor is zero: the error is a normal number, and the direction is at least SMALL long.
    let root = computed(sqrt(max(square.value, square.error)));
    let reciprocal = computed(1.0 / dot(ray.direction, ray.direction));
    let approach = computed(dot(offset, ray.direction));
    let rounding = (reach(offset) * ray.length + root) * FACTOR_ROOT;
    let error = computed((ray.slack * ray.length + rounding + square.error / root) * reciprocal);
    return Span(
        high(square) >= 0.0,
        square.value > square.error,
        Estimate(computed((approach - root) * reciprocal), error),
        Estimate(computed((approach + root) * reciprocal), error),
    );
}

fn distance(sphere: Shape, point: vec3<f32>, slack: f32) -> vec2<f32> {
    let offset = computed3(point - sphere.center);
    let gap = abs(sqrt(dot(offset, offset)) - sphere.radius);
    return widen(vec2(gap), reach(offset) + sphere.radius, slack);
}

// The same to the ball. Within that, they bound a number that is not positive.
fn solid_distance(sphere: Shape, point: vec3<f32>, slack: f32) -> vec2<f32> {
    let offset = computed3(point - sphere.center);
    return widen(vec2(sqrt(dot(offset, offset)) - sphere.radius), reach(offset) + sphere.radius, slack);
}
