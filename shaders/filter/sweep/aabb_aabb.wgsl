// A moving box against a box.

fn bracket_sweep(aabb: Shape, sweep: Sweep) -> Bracket {
    let core = core_between(aabb.min, aabb.max, sweep);
    let sum = Block(core.middle, computed3(core.half + sweep.half_extents));
    return bracket_of(core_windows(sum, 0.0, box_margin(core, sweep), sweep), true);
}
