// What solids share: picking the first hit from an entry and an exit.

fn classify(shape: Shape, ray: Ray, rules: HitRules) -> Verdict {
    return first_hit(passage(shape, ray), ray, rules);
}

// It has no branch, since SwiftShader takes a minute to compile those where a search calls it twice.
fn first_hit(span: Span, ray: Ray, rules: HitRules) -> Verdict {
    let entry = classify_end(span, span.entry, ray);
    let exit = classify_end(span, span.exit, ray);
    let entered = high(span.entry) < ray.tmin;
    let has_entry = rules.sides != SIDES_BACK;
    let has_start = has_entry & rules.solid & (ray.tmin <= ray.tmax);
    let has_exit = !has_entry | ((rules.sides == SIDES_BOTH) & !rules.solid);
    let outside = (low(span.entry) > ray.tmin) | (high(span.exit) < ray.tmin);
    let is_exit = has_exit & (entered | !has_entry);
    let start = Estimate(ray.tmin, ray.tmin * EPSILON);
    return Verdict(
        (has_entry & entry.possible) | (has_exit & exit.possible) | (has_start & span.may_meet & !outside),
        (has_entry & entry.certain) | (is_exit & exit.certain) | (has_start & span.meets & entered & (low(span.exit) > ray.tmin)),
        !is_exit,
        either(is_exit, span.exit, either(rules.solid & entered, start, span.entry)),
        select(entry.earliest, exit.earliest, is_exit),
    );
}

// Whether the entry or the exit is in the ray's range.
fn classify_end(span: Span, t: Estimate, ray: Ray) -> Verdict {
    return Verdict(
        span.may_meet & (ray.tmin <= high(t)) & (low(t) <= ray.tmax),
        span.meets & (ray.tmin < low(t)) & (high(t) < ray.tmax),
        true,
        t,
        low(t),
    );
}
