// Finds when a moving point comes within a radius of a convex core, by Newton's method on the distance.
//
// Each step gives two witnesses, which hold however good the step is: a point of the core that is near
// proves a hit, and a plane with all the core behind it bounds the times of any hit.

// Narrows `within`, which holds the time of any hit, and lowers `proved_by` where it can.
fn advance(core: Core, radius: f32, margin: f32, sweep: Sweep, within: Window, proved_by: f32) -> Bracket {
    var outer = within;
    var latest = proved_by;
    var t = min(outer.entry, 1.0);
    var busy = is_open(outer);
    for (var steps = 0u; busy && steps < SWEEP_STEPS; steps++) {
        let gap = computed3(gap_to(core, computed3(sweep.motion * t)));
        let apart = computed(sqrt(dot(gap, gap)) + SMALL);
        let is_near = apart < computed(radius - margin);
        latest = min(latest, select(UNPROVED, select(-1.0, t, t > 0.0), is_near));

        let towards = computed3(gap * computed(1.0 / apart));
        let inv_speed = inv_speeds(vec3(computed(dot(towards, sweep.motion))), vec3(margin)).x;
        let is_closing = inv_speed > 0.0;
        let crossing = computed(computed(support(core, towards)) - radius - margin) * inv_speed;
        outer.entry = select(outer.entry, max(outer.entry, crossing), is_closing);
        outer.exit = select(min(outer.exit, crossing), outer.exit, is_closing);

        // It aims deep enough to pass the test above after a few steps.
        busy = is_open(outer) && !is_near && is_closing && t < 1.0;
        t = computed(min(max(t + (3.0 * margin + apart - radius) * inv_speed, 0.0), 1.0));
    }
    return Bracket(is_open(outer), outer.entry, latest);
}
