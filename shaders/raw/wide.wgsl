// Vectors of either kind of wide number. A scalar is a vector that has it three times.

// The numbers times 2^shift.
fn wide_of(bits: Bits, shift: i32) -> Wide {
    check(bits, shift);
    return wide_unchecked(bits, shift);
}

fn wide_sub(a: Wide, b: Wide) -> Wide {
    return wide_add(a, negated(b));
}

fn yyy(a: Wide) -> Wide {
    return xxx(yzx(a));
}

fn zzz(a: Wide) -> Wide {
    return xxx(yzx(yzx(a)));
}

fn wide_vector(x: Wide, y: Wide, z: Wide) -> Wide {
    return wide_select(wide_select(x, y, vec3(false, true, false)), z, vec3(false, false, true));
}

// The component that `which` marks.
fn component(a: Wide, which: vec3<bool>) -> Wide {
    return wide_select(wide_select(xxx(a), yyy(a), which.yyy), zzz(a), which.zzz);
}

// The first of those that are true.
fn first_true(truths: vec3<bool>) -> vec3<bool> {
    return vec3(truths.x, truths.y && !truths.x, truths.z && !truths.x && !truths.y);
}

fn wide_dot(a: Wide, b: Wide) -> Wide {
    let terms = wide_mul(a, b);
    return wide_add(wide_add(xxx(terms), yyy(terms)), zzz(terms));
}

fn wide_cross(a: Wide, b: Wide) -> Wide {
    return yzx(wide_sub(wide_mul(a, yzx(b)), wide_mul(yzx(a), b)));
}

// The product of a matrix and a vector, in the order of `Transform::apply`.
fn mapped(columns: array<Wide, 3>, vector: Wide) -> Wide {
    let most = wide_add(wide_mul(columns[0], xxx(vector)), wide_mul(columns[1], yyy(vector)));
    return wide_add(most, wide_mul(columns[2], zzz(vector)));
}

// The same with every term made positive.
fn mapped_terms(columns: array<Wide, 3>, terms: vec3<f32>) -> vec3<f32> {
    return mat3x3(abs(rounded(columns[0])), abs(rounded(columns[1])), abs(rounded(columns[2]))) * terms;
}

fn wide_length(a: Wide) -> Wide {
    return wide_sqrt(wide_dot(a, a));
}

fn is_less(a: Wide, b: Wide) -> vec3<bool> {
    return rounded(wide_sub(a, b)) < vec3(0.0);
}

fn wide_min(a: Wide, b: Wide) -> Wide {
    return wide_select(a, b, is_less(b, a));
}

fn wide_max(a: Wide, b: Wide) -> Wide {
    return wide_select(a, b, is_less(a, b));
}

fn wide_abs(a: Wide) -> Wide {
    return wide_select(a, negated(a), rounded(a) < vec3(0.0));
}

// Within [0, most].
fn wide_clamp(a: Wide, most: Wide) -> Wide {
    return wide_min(wide_select(a, Wide(), rounded(a) < vec3(0.0)), most);
}
