// A box and an axis as the core.

struct Core {
    middle: vec3<f32>,
    half: vec3<f32>,
    half_axis: vec3<f32>,
}

// A share of the axis, and half the rate at which the squared distance grows along the axis there.
fn slope_at(core: Core, point: vec3<f32>, at: f32) -> vec2<f32> {
    return vec2(at, -dot(block_gap(Block(core.middle, core.half), point + core.half_axis * at), core.half_axis));
}

// Of two such pairs, the last whose slope is negative and the first whose slope is not, with one more.
fn closer_ends(ends: vec4<f32>, other: vec2<f32>) -> vec4<f32> {
    let is_low = (other.y < 0.0) & (other.x > ends.x);
    let is_high = (other.y >= 0.0) & (other.x < ends.z);
    return select(ends, vec4(other, other), vec4(is_low, is_low, is_high, is_high));
}

// Those two, with the planes on one side of the box.
fn between_planes(core: Core, point: vec3<f32>, ends: vec4<f32>, planes: vec3<f32>) -> vec4<f32> {
    let ways = select(planes, -planes, core.half_axis < vec3(0.0));
    let speeds = abs(core.half_axis);
    let first = closer_ends(ends, slope_at(core, point, signed_share(ways.x, speeds.x)));
    let second = closer_ends(first, slope_at(core, point, signed_share(ways.y, speeds.y)));
    return closer_ends(second, slope_at(core, point, signed_share(ways.z, speeds.z)));
}

// The slope is linear between the planes of the box.
fn gap_to(core: Core, point: vec3<f32>) -> vec3<f32> {
    let offset = core.middle - point;
    var ends = vec4(slope_at(core, point, -1.0), slope_at(core, point, 1.0));
    ends = between_planes(core, point, ends, offset - core.half);
    ends = between_planes(core, point, ends, offset + core.half);
    let fall = max(-ends.y, 0.0);
    let at = computed(clamp(ends.x + (ends.z - ends.x) * signed_share(fall, fall + max(ends.w, 0.0)), -1.0, 1.0));
    return block_gap(Block(core.middle, core.half), computed3(point + core.half_axis * at));
}

fn support(core: Core, direction: vec3<f32>) -> f32 {
    return computed(block_support(Block(core.middle, core.half), direction)) - abs(computed(dot(direction, core.half_axis)));
}
