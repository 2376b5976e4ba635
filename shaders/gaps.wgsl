// The node test of a point. Derivation: docs/numerics.md, "Quantised boxes".

struct Ball {
    // A small box that holds the true centre.
    center: array<vec3<f32>, 2>,
    radius: f32,
}

fn pad_point(position: vec3<f32>, slack: f32) -> array<vec3<f32>, 2> {
    let pad = abs(position) * SLAB_PAD + (SLAB_DRIFT + slack);
    return array(computed3(position - pad), computed3(position + pad));
}

// The gaps to four boxes on one axis, from the bytes of their least and greatest planes.
fn gaps(grid: Grid, ball: Ball, axis: u32, lows: u32, highs: u32) -> vec4<f32> {
    let below = bytes(lows) * grid.step[axis] + (grid.corner[axis] - ball.center[1][axis]);
    let above = (ball.center[0][axis] - grid.corner[axis]) - bytes(highs) * grid.step[axis];
    return max(max(below, above), vec4(0.0));
}

// Integers that order four `places` by distance, each with its place in the lowest three bits. They
// are above MAGNITUDE_BITS for boxes that are absent or outside the ball.
fn keys(grid: Grid, ball: Ball, lows: vec3<u32>, highs: vec3<u32>, places: vec4<u32>, present: u32) -> vec4<u32> {
    let x = gaps(grid, ball, 0u, lows.x, highs.x);
    let y = gaps(grid, ball, 1u, lows.y, highs.y);
    let z = gaps(grid, ball, 2u, lows.z, highs.z);
    let squares = x * x + y * y + z * z;
    let bits = bitcast<vec4<u32>>(squares) & vec4(MAGNITUDE_BITS - 7u);
    let is_present = ((vec4(present) >> places) & vec4(1u)) == vec4(1u);
    return select(vec4(~7u), bits, is_present & (squares <= vec4(ball.radius * ball.radius))) | places;
}

// The `present` places whose boxes may meet the ball.
fn near_boxes(node: Node, present: u32, ball: Ball) -> Reached {
    let grid = grid_of(node);
    let head = keys(grid, ball, planes(node, 0u), planes(node, 2u), vec4(0u, 1u, 2u, 3u), present);
    let tail = keys(grid, ball, planes(node, 1u), planes(node, 3u), vec4(4u, 5u, 6u, 7u), present);
    let four = min(head, tail);
    let within = vec4(MAGNITUDE_BITS);
    let nearest = min(min(four.x, four.y), min(four.z, four.w)) & 7u;
    return Reached(place_bits(head <= within, tail <= within), nearest);
}
