// Balls and boxes. With a sphere or a box, the Minkowski sum is all that lies within a radius of a box.

struct Block {
    middle: vec3<f32>,
    half: vec3<f32>,
}

// From `point` to the nearest point of the block.
fn block_gap(block: Block, point: vec3<f32>) -> vec3<f32> {
    let gap = computed3(block.middle - point);
    return gap - max(min(gap, block.half), -block.half);
}

// The least dot product of `direction` with a point of the block.
fn block_support(block: Block, direction: vec3<f32>) -> f32 {
    return computed(dot(direction, block.middle)) - computed(dot(abs(direction), block.half));
}

// The slabs of the core: from outside grown by `radius`, and from inside as it is.
fn core_windows(core: Block, radius: f32, margin: f32, sweep: Sweep) -> Windows {
    let grown = computed3(core.half + radius);
    return three_slabs(all_times(sweep), core.middle, sweep.motion, grown, core.half, vec3(margin));
}


// A box with these corners, from the start.
fn core_between(low_corner: vec3<f32>, high_corner: vec3<f32>, sweep: Sweep) -> Block {
    let lows = computed3(low_corner - sweep.origin);
    let highs = computed3(high_corner - sweep.origin);
    return Block(computed3((lows + highs) * 0.5), computed3((highs - lows) * 0.5));
}

fn box_margin(core: Block, sweep: Sweep) -> f32 {
    return margin_of(sweep, sum_abs(core.middle) + sum_abs(core.half));
}

fn ball_margin(middle: vec3<f32>, radius: f32, sweep: Sweep) -> f32 {
    return margin_of(sweep, 3.0 * radius + sum_abs(middle));
}

