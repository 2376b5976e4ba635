// A moving sphere against a box.

fn bracket_sweep(aabb: Shape, sweep: Sweep) -> Bracket {
    let core = core_between(aabb.min, aabb.max, sweep);
    return rounded(core, sweep.half_extents.x, box_margin(core, sweep), sweep);
}
