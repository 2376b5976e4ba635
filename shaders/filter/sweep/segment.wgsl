// What the cores of capsules share: the twin of src/backends/simd/filter/sweep/segment.rs. Each is the sum of a shape
// and the segment from `-half_axis` to `half_axis`.

// part / whole, kept within [-1, 1].
fn signed_share(part: f32, whole: f32) -> f32 {
    return computed(clamp(min(max(part, -whole), whole) / max(whole, 1e-30), -1.0, 1.0));
}

// A vector of about the same direction whose length is at most 1.
fn shortened(vector: vec3<f32>) -> vec3<f32> {
    return computed3(vector * computed(1.0 / (sum_abs(vector) + 1e-30)));
}

// From a point to about the nearest one of the sum of two segments, whose middle is `offset` from it.
fn parallelogram_gap(offset: vec3<f32>, half: vec3<f32>, half_axis: vec3<f32>) -> vec3<f32> {
    let across = cross(shortened(computed3(cross(half, half_axis))), half);
    let beside = offset - half_axis * signed_share(dot(offset, across), abs(dot(half_axis, across)));
    let gap = computed3(offset - half * signed_share(dot(beside, half), dot(half, half)));
    return computed3(gap - half_axis * signed_share(dot(gap, half_axis), dot(half_axis, half_axis)));
}
