// A moving capsule against a box.

fn bracket_sweep(aabb: Shape, sweep: Sweep) -> Bracket {
    let block = core_between(aabb.min, aabb.max, sweep);
    return rounded(Core(block.middle, block.half, sweep.core), sweep.radius, box_margin(block, sweep), sweep);
}
