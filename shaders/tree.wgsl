// The walk through one tree, and the list of candidates. One invocation serves one row.
//
// Bindings: 3 the nodes, 4 the leaves, both as the host has them; 5 each slot's id and mask.
// A query's file defines `begin`, `visit_node`, `still_matters` and `visit_primitive`. Those have no
// loops, so MAX_STEPS bounds all iterations, and a driver's own silent cap is never reached.
//
// A *queue* holds places of a node, four bits each with the highest set, the next to visit lowest.

struct Node {
    // At 4·axis the least coordinates of places 0–3, then of 4–7, then the greatest likewise.
    planes: array<vec4<f32>, 12>,
    children: array<u32, 8>,
    orders: array<u32, 8>,
}

struct Slot {
    id: u32,
    mask: u32,
}

@group(0) @binding(3) var<storage, read> nodes: array<Node>;
@group(0) @binding(4) var<storage, read> leaves: array<u32>;
@group(0) @binding(5) var<storage, read> slots: array<Slot>;

// The row's record, as the trees before this one left it.
var<private> record: Entry;
// Nothing can change the row's answer any more, or the row is abandoned.
var<private> is_over: bool;
// Where the current primitive's first number is in `leaves`. Its numbers are eight apart.
var<private> cursor: u32;

fn row_bits(index: u32) -> u32 {
    return leaves[cursor + 8u * index];
}

// A place's least (side 0) or greatest (side 1) coordinate.
fn plane(node: u32, place: u32, axis: u32, side: u32) -> f32 {
    return nodes[node].planes[4u * axis + 2u * side + place / 4u][place % 4u];
}

fn corner(node: u32, place: u32, sides: vec3<u32>) -> vec3<f32> {
    return vec3(
        plane(node, place, 0u, sides.x),
        plane(node, place, 1u, sides.y),
        plane(node, place, 2u, sides.z),
    );
}

// Leaves the whole row to the host.
fn abandon() {
    record.link |= ABANDONED;
    is_over = true;
}

// Puts a candidate at the head of the row's chain. The host reruns a chunk that lacked the room.
fn append(tag: u32, numbers: vec2<f32>) {
    let rank = atomicAdd(&results.offered, 1u);
    if rank < options.room {
        let index = options.rows + rank;
        results.entries[index] = Entry(record.link & ~STATUS_BITS, tag, numbers);
        record.link = (index << LINK_SHIFT) | (record.link & STATUS_BITS);
    } else if rank >= options.ceiling {
        abandon();
    }
}

// Returns whether it saw all that matters. Each step takes one node or one primitive.
fn walk() -> bool {
    // Nodes with their queues: the current one, and its ancestors that have places left.
    var group = vec2(0u);
    var stack: array<vec2<u32>, STACK_DEPTH>;
    var depth = 0u;
    var link = ROOT_LINK;
    var lane = 0u;
    for (var steps = 0u; steps < MAX_STEPS; steps++) {
        if link < LEAF_BIT {
            if group.y != 0u {
                if depth == STACK_DEPTH {
                    return false;
                }
                stack[depth] = group;
                depth++;
            }
            group = vec2(link, visit_node(link));
            link = NO_LINK;
        } else if link != NO_LINK {
            let first = link & ~(LEAF_BIT | 7u);
            let count = (link & 7u) + 1u;
            cursor = first * LEAF_WIDTH + lane;
            visit_primitive(first + lane);
            lane++;
            link = select(link, NO_LINK, lane == count);
        }
        if is_over || (link == NO_LINK && group.y == 0u && depth == 0u) {
            return true;
        }
        if link == NO_LINK {
            if group.y == 0u {
                depth--;
                group = stack[depth];
            }
            let place = group.y & 7u;
            group.y >>= 4u;
            if still_matters(group.x, place) {
                link = nodes[group.x].children[place];
                lane = 0u;
            }
        }
    }
    return false;
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) invocation: vec3<u32>) {
    if invocation.x >= options.rows {
        return;
    }
    record = results.entries[invocation.x];
    is_over = (record.link & ABANDONED) != 0u;
    begin(invocation.x);
    if !is_over && !walk() {
        abandon();
    }
    // One more pass is finished.
    record.link += 1u;
    results.entries[invocation.x] = record;
}
