// Balls and boxes. With either mover, the Minkowski sum is all that lies within a radius of a box.

struct Core {
    middle: vec3<f32>,
    half: vec3<f32>,
}

// From `point` to the nearest point of the core.
fn gap_to(core: Core, point: vec3<f32>) -> vec3<f32> {
    let gap = computed3(core.middle - point);
    return gap - max(min(gap, core.half), -core.half);
}

// The least dot product of `direction` with a point of the core.
fn support(core: Core, direction: vec3<f32>) -> f32 {
    return computed(dot(direction, core.middle)) - computed(dot(abs(direction), core.half));
}

// The slabs of the core: from outside grown by `radius`, and from inside as it is.
fn core_windows(core: Core, radius: f32, margin: f32, sweep: Sweep) -> Windows {
    let grown = computed3(core.half + radius);
    return three_slabs(all_times(sweep), core.middle, sweep.motion, grown, core.half, vec3(margin));
}

fn rounded(core: Core, radius: f32, margin: f32, sweep: Sweep) -> Bracket {
    let windows = core_windows(core, radius, margin, sweep);
    return advance(core, radius, margin, sweep, windows.outer, bracket_of(windows, true).high);
}
