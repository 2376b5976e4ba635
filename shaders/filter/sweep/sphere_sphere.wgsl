// A moving sphere against a ball.

fn bracket_sweep(ball: Shape, sweep: Sweep) -> Bracket {
    let middle = computed3(ball.center - sweep.origin);
    let margin = ball_margin(middle, ball.radius, sweep);
    return rounded(Core(middle, vec3(0.0)), computed(ball.radius + sweep.half_extents.x), margin, sweep);
}
