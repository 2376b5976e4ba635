// What spheres and boxes share: picking the first hit from an entry and an exit.

fn classify(shape: Shape, ray: Ray, rules: HitRules) -> Verdict {
    return first_hit(passage(shape, ray), ray, rules);
}

fn first_hit(span: Span, ray: Ray, rules: HitRules) -> Verdict {
    let entry = classify_end(span, span.entry, ray);
    let exit = classify_end(span, span.exit, ray);
    let entered = high(span.entry) < ray.tmin;
    if rules.sides == SIDES_BACK {
        return Verdict(exit.possible, exit.certain, false, exit.t, exit.earliest);
    }
    if rules.solid {
        let has_range = ray.tmin <= ray.tmax;
        let outside = low(span.entry) > ray.tmin || high(span.exit) < ray.tmin;
        let start = Estimate(ray.tmin, ray.tmin * EPSILON);
        return Verdict(
            entry.possible || (span.may_meet && has_range && !outside),
            entry.certain || (span.meets && has_range && entered && low(span.exit) > ray.tmin),
            true,
            either(entered, start, span.entry),
            entry.earliest,
        );
    }
    if rules.sides == SIDES_FRONT {
        return entry;
    }
    return Verdict(
        entry.possible || exit.possible,
        entry.certain || (entered && exit.certain),
        !entered,
        either(entered, span.exit, span.entry),
        select(entry.earliest, exit.earliest, entered),
    );
}

// Whether the entry or the exit is in the ray's range.
fn classify_end(span: Span, t: Estimate, ray: Ray) -> Verdict {
    return Verdict(
        span.may_meet && ray.tmin <= high(t) && low(t) <= ray.tmax,
        span.meets && ray.tmin < low(t) && high(t) < ray.tmax,
        true,
        t,
        low(t),
    );
}
