// The filter for winding numbers: the twin of src/backends/simd/cap.rs. One invocation serves one run of points. Its
// record gets the cap's winding number less its crossings, and the error of that, or else the tag UNDECIDED.
//
// Bindings: 1 the records, 2 the rows, 3 the cap's nodes, 4 its leaves. No NaN or infinity arises.
// Derivation: docs/solid-numerics.md, "The cap's tree".

struct Entry {
    link: u32,
    tag: u32,
    numbers: vec2<f32>,
}

struct CapRow {
    position: array<f32, 3>,
    slack: f32,
    spread: f32,
    allowance: f32,
}

struct CapNode {
    planes: array<f32, 48>,
    children: array<u32, 8>,
    centers: array<f32, 24>,
    dipoles: array<f32, 24>,
    areas: array<f32, 8>,
    moments: array<f32, 8>,
}

@group(0) @binding(1) var<storage, read_write> records: array<Entry>;
@group(0) @binding(2) var<storage, read> rows: array<CapRow>;
@group(0) @binding(3) var<storage, read> nodes: array<CapNode>;
@group(0) @binding(4) var<storage, read> leaves: array<f32>;

const PI: f32 = 3.14159265358979;

var<private> given: CapRow;
var<private> position: vec3<f32>;
// The value, and its error.
var<private> sum: vec2<f32>;

fn add(value: f32, error: f32) {
    sum.x = computed(sum.x + value);
    sum.y += abs(sum.x) * (2.0 * EPSILON) + error;
}

// Adds a child if it is far enough to count as a dipole, and off the ray. Returns whether it did.
fn add_child(node: u32, at: u32) -> bool {
    let low = vec3(nodes[node].planes[at], nodes[node].planes[16u + at], nodes[node].planes[32u + at]);
    let high = vec3(nodes[node].planes[8u + at], nodes[node].planes[24u + at], nodes[node].planes[40u + at]);
    let pad = abs(position) * SLAB_PAD + given.slack + vec3(given.spread, 0.0, 0.0);
    let beyond = computed3(position - pad) - high;
    let gaps = computed3(max(max(low - computed3(position + pad), beyond), vec3(0.0)));
    let square = dot(gaps, gaps);
    let distance = sqrt(max(square, SMALL * SMALL));
    let cube = computed(square * distance);
    let moved = distance * FACTOR_CAP + (given.slack + given.spread);
    let bound = computed(nodes[node].areas[at] * moved + nodes[node].moments[at]);
    let is_off_ray = (beyond.x > 0.0) | (gaps.y + gaps.z > 0.0);
    if !(is_off_ray & (square > SMALL * SMALL) & (bound <= given.allowance * cube)) {
        return false;
    }
    let center = vec3(nodes[node].centers[at], nodes[node].centers[8u + at], nodes[node].centers[16u + at]);
    let dipole = vec3(nodes[node].dipoles[at], nodes[node].dipoles[8u + at], nodes[node].dipoles[16u + at]);
    let offset = computed3(center - position);
    let way = dot(offset, offset);
    add(dot(dipole, offset) / computed(way * sqrt(way)), bound / cube);
    return true;
}

fn leaf_point(first: u32) -> vec3<f32> {
    return vec3(leaves[first], leaves[first + 8u], leaves[first + 16u]);
}

// For numbers from 0 to 1.
fn arctangent(slope: f32) -> f32 {
    let square = slope * slope;
    let high = ARCTANGENT_5 + square * (ARCTANGENT_6 + square * (ARCTANGENT_7 + square * ARCTANGENT_8));
    let middle = ARCTANGENT_2 + square * (ARCTANGENT_3 + square * (ARCTANGENT_4 + square * high));
    return slope * (ARCTANGENT_0 + square * (ARCTANGENT_1 + square * middle));
}

// Adds a triangle's solid angle over 4π, less its crossing. Returns whether that is certain.
fn add_triangle(first: u32) -> bool {
    let a = computed3(leaf_point(first) - position);
    let ab = leaf_point(first + 24u);
    let ac = leaf_point(first + 48u);
    let size = leaves[first + 72u];
    let b = computed3(a + ab);
    let c = computed3(a + ac);
    let normal = computed3(cross(ab, ac));
    let lengths = sqrt(max(vec3(dot(a, a), dot(b, b), dot(c, c)), vec3(1e-30)));
    let moved = computed((sum_abs(a) + size) * FACTOR_CAP + (given.slack + given.spread));
    // Half the solid angle is the angle of this vector, by Van Oosterom and Strackee's formula.
    let x = computed(lengths.x * lengths.y * lengths.z + dot(lengths, vec3(dot(b, c), dot(c, a), dot(a, b))));
    let y = computed(dot(a, normal));
    let most = lengths + moved;
    let x_error = computed(4.0 * moved * dot(most, most.yzx));
    let y_error = computed(size * size * moved);
    let longer = max(abs(x), abs(y));

    // The edge functions of the ray along +x.
    let second = computed(a.y * ab.z - a.z * ab.y);
    let third = computed(ac.y * a.z - ac.z * a.y);
    let edges = vec3(normal.x - second - third, second, third);
    let breadth = max(abs(ab.y), abs(ac.y)) + max(abs(ab.z), abs(ac.z)) + SMALL;
    let aside = (abs(a.y) + abs(a.z) + breadth) * FACTOR_CAP + given.slack;
    let margin = computed(4.0 * breadth * aside);
    let is_beside = (max(abs(a.y), abs(a.z)) <= breadth + aside) & (-a.x <= size + moved);
    let may_cross = (min(-least(edges), greatest(edges)) <= margin) & is_beside;
    let is_pierced = may_cross & (max(least(edges), -greatest(edges)) > margin);
    let has_side = (abs(y) > y_error) | ((x > 0.0) & !may_cross);
    if !((2.0 * (x_error + y_error) < longer) & has_side & (is_pierced | !may_cross)) {
        return false;
    }

    var angle = computed(arctangent(min(abs(x), abs(y)) / longer));
    angle = computed(select(angle, 0.5 * PI - angle, abs(y) > abs(x)));
    let turns = computed(select(angle, PI - angle, x < 0.0) * (0.5 / PI));
    let value = turns - f32(is_pierced & ((y > 0.0) == (second > 0.0)));
    let error = computed(x_error * computed(abs(y) / longer) + y_error) / longer * 0.34;
    add(select(value, -value, y < 0.0), (turns + abs(value)) * FACTOR_CAP + error);
    return true;
}

// Returns whether the sum is whole. A step takes one child or one triangle.
fn traverse() -> bool {
    // For each level: a link, and the place in it that is next.
    var stack: array<vec2<u32>, STACK_DEPTH>;
    var depth = 0u;
    var here = vec2(0u);
    for (var steps = 0u; steps < MAX_STEPS; steps++) {
        let is_leaf = here.x >= LEAF_BIT;
        let at = here.y;
        var child = NONE;
        if !is_leaf & (at < 8u) {
            child = nodes[here.x].children[at];
        }
        here.y++;
        if is_leaf & (at <= (here.x & 7u)) {
            if !add_triangle(((here.x & ~LEAF_BIT) >> 3u) * 80u + at) {
                return false;
            }
        } else if child == NONE {
            if depth == 0u {
                return true;
            }
            depth--;
            here = stack[depth];
        } else if !add_child(here.x, at) {
            if depth == STACK_DEPTH {
                return false;
            }
            stack[depth] = here;
            depth++;
            here = vec2(child, 0u);
        }
    }
    return false;
}

fn run(index: u32, lane: u32) {
    given = rows[index];
    position = vec3(given.position[0], given.position[1], given.position[2]);
    let is_whole = traverse();
    records[index] = Entry(1u, select(UNDECIDED, PROVED, is_whole), vec2(sum.x, 1.02 * sum.y));
}
