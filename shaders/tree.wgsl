// The traversal through one tree, and the list of candidates. One invocation serves one row.
//
// Bindings: 3 the nodes, 4 the primitives, 5 the list. A query's files define these. MAX_STEPS allows for
// any loop in them, so that a driver's own silent cap on all iterations together is never reached:
//
//   read_row(index) -> bool               false leaves the row to the host
//   load_record, store_record             see records.wgsl
//   begin()                               gets ready, once the record is loaded
//   tighten()                             takes account of the record's primitive
//   visit_node(node, present) -> Reached  the node test
//   visit_primitive()                     reads `primitive` through `from_leaf` and the like

// src/backends/gpu/node.rs explains the fields.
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

struct List {
    offered: atomic<u32>,
    counts: array<atomic<u32>, 6>,
    padding: u32,
    entries: array<vec4<u32>>,
}

@group(0) @binding(3) var<storage, read> nodes: array<Node>;
@group(0) @binding(4) var<storage, read> primitives: array<Primitive>;
@group(0) @binding(5) var<storage, read_write> list: List;

// A *group* is the children of one node that still wait, in one word: from BLOCK_SHIFT on their block
// of nodes, in bits 10–8 `Reached.first`, and in bits 7–0 a bit for each, the next lowest.
const WAITING: u32 = 0xffu;
const ROOT_GROUP: u32 = 1u;

// Each invocation's stack of groups, interleaved so that a wave's accesses fall in different banks.
var<workgroup> stacks: array<u32, STACK_DEPTH * WORKGROUP>;

// The row's record, as the trees before this one left it.
var<private> record: Entry;
// Nothing can change the row's answer any more, or the row is abandoned.
var<private> is_over: bool;
// The one that is being visited: its leaf numbers, its id and its member.
var<private> primitive: Primitive;
// The nodes and the primitives visited, if COUNTS_STEPS.
var<private> visited: vec2<u32>;

fn row_bits(index: u32) -> u32 {
    return primitive[index / PRIMITIVE_LANES][index % PRIMITIVE_LANES];
}

fn primitive_id() -> u32 {
    return row_bits(LEAF_WIDTH);
}

// Whether a row with this mask sees the primitive: the twin of `CellVisibility::sees`. `ignored` is an id, a
// member under WHOLE_MEMBER, or NONE. The members' masks fill the first primitives' places.
fn is_visible(mask: u32, ignored: u32) -> bool {
    let member = row_bits(LEAF_WIDTH + 1u);
    let word = member % (LEAF_WIDTH + 2u);
    let own = primitives[member / (LEAF_WIDTH + 2u)][word / PRIMITIVE_LANES][word % PRIMITIVE_LANES];
    return primitive_id() != ignored && (member | WHOLE_MEMBER) != ignored && (own & mask) != 0u;
}

// Makes `best` the record's primitive, and returns the one that it replaces.
fn replace_best(best: Entry) -> Entry {
    let old = record;
    record = Entry(old.link, best.tag, best.numbers);
    tighten();
    return old;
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

// Leaves the whole row to the host.
fn abandon() {
    record.link |= ABANDONED;
    is_over = true;
}

fn entry_words(entry: Entry) -> vec4<u32> {
    return vec4(entry.link, entry.tag, bitcast<vec2<u32>>(entry.numbers));
}

// Puts a candidate at the head of the row's chain. The host reruns a chunk that lacked the room, so it
// never follows a link beyond that.
fn append(tag: u32, numbers: vec2<f32>) {
    let rank = atomicAdd(&list.offered, 1u);
    if rank < options.room {
        list.entries[rank] = entry_words(Entry(record.link & ~STATUS_BITS, tag, numbers));
    }
    record.link = ((rank + 1u) << LINK_SHIFT) | (record.link & STATUS_BITS);
    if rank >= options.ceiling {
        abandon();
    }
}

// Returns whether it saw all that matters. A step takes a node, a primitive, or one of each.
fn traverse(lane: u32) -> bool {
    var group = ROOT_GROUP;
    var top = lane;
    // The primitives that wait, which never go on the stack.
    var leaf = 0u;
    var first_primitive = 0u;
    for (var steps = 0u; steps < MAX_STEPS; steps++) {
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

// Adds to one of the list's 64-bit counts.
fn tally(counter: u32, amount: u32) {
    if atomicAdd(&list.counts[2u * counter], amount) > ~amount {
        atomicAdd(&list.counts[2u * counter + 1u], 1u);
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(global_invocation_id) invocation: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    if invocation.x >= options.rows {
        return;
    }
    let is_held = read_row(invocation.x);
    record = load_record(invocation.x);
    if is_held && (record.link & ABANDONED) == 0u {
        begin();
    } else {
        abandon();
    }
    if !is_over && !traverse(lane) {
        abandon();
    }
    // One more pass is finished. The counter wraps: see `Entry::pass_count`.
    record.link = (record.link & ~PASS_BITS) | ((record.link & PASS_BITS) % PASS_BITS + 1u);
    store_record(invocation.x, record);
    if COUNTS_STEPS {
        tally(0u, visited.x);
        tally(1u, visited.y);
        tally(2u, dot(visited, vec2(NODE_BYTES, PRIMITIVE_BYTES)));
    }
}
