// The traversal through one tree. One invocation serves one row.
//
// Bindings: 3 the nodes, 4 the primitives. A query's files define these. MAX_STEPS allows for any loop in
// them, so that a driver's own silent cap on all iterations together is seldom reached. If it is, the
// traversal reports that it did not finish.
//
//   visit_node(node, present) -> Reached  the node test
//   visit_primitive()                     reads `primitive` through `from_leaf` and the like

// src/backends/gpu/scene/node.rs explains the fields.
struct Node {
    grid: vec3<u32>,
    children: u32,
    planes: array<vec4<u32>, 3>,
}

// A node's planes are at corner + byte · step.
struct Grid {
    corner: vec3<f32>,
    step: vec3<f32>,
}

// A bit for each place that has to be visited. They are taken in the order of place XOR `first`.
struct Reached {
    places: u32,
    first: u32,
}

@group(0) @binding(3) var<storage, read> nodes: array<Node>;
@group(0) @binding(4) var<storage, read> primitives: array<Primitive>;

// A *group* is the children of one node that still wait, in one word: from BLOCK_SHIFT on their block
// of nodes, in bits 10–8 `Reached.first`, and in bits 7–0 a bit for each, the next lowest.
const WAITING: u32 = 0xffu;
const ROOT_GROUP: u32 = 1u;

// Each invocation's stack of groups, interleaved so that a wave's accesses fall in different banks.
var<workgroup> stacks: array<u32, STACK_DEPTH * WORKGROUP>;

// Nothing can change the row's answer any more, or the row is abandoned.
var<private> is_over: bool;
// The one that is being visited: its leaf numbers, its id and its member.
var<private> primitive: Primitive;
// The nodes and the primitives visited, if COUNTS_STEPS.
var<private> visited: vec2<u32>;
var<private> steps: u32;

fn row_bits(index: u32) -> u32 {
    return primitive[index / PRIMITIVE_LANES][index % PRIMITIVE_LANES];
}

fn primitive_id() -> u32 {
    return row_bits(LEAF_WIDTH);
}

fn primitive_member() -> u32 {
    return row_bits(LEAF_WIDTH + 1u);
}

// The members' masks fill the places of some primitives, from `masks` on.
fn member_mask(masks: u32) -> u32 {
    let word = primitive_member() % (LEAF_WIDTH + 2u);
    return primitives[masks + primitive_member() / (LEAF_WIDTH + 2u)][word / PRIMITIVE_LANES][word % PRIMITIVE_LANES];
}

fn grid_of(node: Node) -> Grid {
    let exponents = (node.grid & vec3(0xffu)) << vec3(23u);
    return Grid(bitcast<vec3<f32>>(node.grid & vec3(~0xffu)), bitcast<vec3<f32>>(exponents));
}

// For each axis, the least planes of places 0–3 (`word` 0) or 4–7 (1), or the greatest (2, 3).
fn planes(node: Node, word: u32) -> vec3<u32> {
    return vec3(node.planes[0][word], node.planes[1][word], node.planes[2][word]);
}

fn bytes(word: u32) -> vec4<f32> {
    return vec4<f32>((vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu));
}

fn place_bits(head: vec4<bool>, tail: vec4<bool>) -> u32 {
    let bits = select(vec4(0u), vec4(1u, 2u, 4u, 8u), head) | select(vec4(0u), vec4(16u, 32u, 64u, 128u), tail);
    return bits.x | bits.y | bits.z | bits.w;
}

// A group without its block.
fn in_order(reached: Reached) -> u32 {
    var bits = reached.places;
    bits = select(bits, ((bits & 0x55u) << 1u) | ((bits >> 1u) & 0x55u), (reached.first & 1u) != 0u);
    bits = select(bits, ((bits & 0x33u) << 2u) | ((bits >> 2u) & 0x33u), (reached.first & 2u) != 0u);
    bits = select(bits, ((bits & 0x0fu) << 4u) | (bits >> 4u), (reached.first & 4u) != 0u);
    return (reached.first << 8u) | bits;
}

fn next_place(group: u32) -> u32 {
    return (firstTrailingBit(group) ^ (group >> 8u)) & 7u;
}

// Returns whether it saw all that matters. A step takes a node, a primitive, or one of each.
fn traverse(root_block: u32, lane: u32) -> bool {
    var group = (root_block << BLOCK_SHIFT) | ROOT_GROUP;
    var top = lane;
    // The primitives that wait, which never go on the stack.
    var leaf = 0u;
    var first_primitive = 0u;
    for (; steps < MAX_STEPS; steps++) {
        if (leaf & WAITING) == 0u {
            if (group & WAITING) == 0u {
                if top < WORKGROUP {
                    return true;
                }
                top -= WORKGROUP;
                group = stacks[top];
            }
            let node = nodes[(group >> BLOCK_SHIFT) * 8u + next_place(group)];
            group &= group - 1u;
            visited.x += u32(COUNTS_STEPS);
            let is_leaf = node.children >= LEAF_BIT;
            let present = select(node.children & WAITING, (2u << (node.children & 7u)) - 1u, is_leaf);
            let below = in_order(visit_node(node, present));
            if is_leaf {
                leaf = below;
                first_primitive = (node.children & ~LEAF_BIT) >> 3u;
            } else if (below & WAITING) != 0u {
                if (group & WAITING) != 0u {
                    if top >= STACK_DEPTH * WORKGROUP {
                        return false;
                    }
                    stacks[top] = group;
                    top += WORKGROUP;
                }
                group = ((node.children & ~WAITING) << (BLOCK_SHIFT - 8u)) | below;
            }
        }
        if (leaf & WAITING) != 0u {
            primitive = primitives[first_primitive + next_place(leaf)];
            leaf &= leaf - 1u;
            visited.y += u32(COUNTS_STEPS);
            visit_primitive();
            if is_over {
                return true;
            }
        }
    }
    return false;
}
