// A segment and an axis as the core. Either may have no length.

struct Core {
    middle: vec3<f32>,
    half: vec3<f32>,
    half_axis: vec3<f32>,
}

fn gap_to(core: Core, point: vec3<f32>) -> vec3<f32> {
    return parallelogram_gap(computed3(core.middle - point), core.half, core.half_axis);
}

fn support(core: Core, direction: vec3<f32>) -> f32 {
    let reach = abs(computed(dot(direction, core.half))) + abs(computed(dot(direction, core.half_axis)));
    return computed(dot(direction, core.middle)) - reach;
}
