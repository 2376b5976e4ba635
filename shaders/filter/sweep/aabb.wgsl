// A mover against a box.

fn bracket_sweep(aabb: Shape, sweep: Sweep) -> Bracket {
    let lows = computed3(aabb.min - sweep.origin);
    let highs = computed3(aabb.max - sweep.origin);
    let middle = computed3((lows + highs) * 0.5);
    let half = computed3((highs - lows) * 0.5);
    let margin = margin_of(sweep, sum_abs(middle) + sum_abs(half));
    if IS_ROUND {
        return rounded(Core(middle, half), sweep.reach.x, margin, sweep);
    }
    return bracket_of(core_windows(Core(middle, computed3(half + sweep.reach)), 0.0, margin, sweep), true);
}
