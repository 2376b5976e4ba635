// A moving box against a ball.

fn bracket_sweep(ball: Shape, sweep: Sweep) -> Bracket {
    let middle = computed3(ball.center - sweep.origin);
    return rounded(Core(middle, sweep.half_extents), ball.radius, ball_margin(middle, ball.radius, sweep), sweep);
}
