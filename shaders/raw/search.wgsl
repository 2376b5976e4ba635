// The entry point that searches one kind of primitive in the whole scene: the base, and then the top level's regions.
//
// A *frame* is the place in the table of a region's or a placement's record. A query's file defines these, and what
// tree.wgsl needs:
//
//   read_row(index) -> bool                   false leaves the row to the host
//   may_reach(frame) -> bool                  a test of its bounds in the caller's numbers
//   enter(frame) -> bool                      stages the row there, unless nothing there can matter
//   visit_top_node(node, present) -> Reached  the node test in the last region that was entered
//   leave_cell()
//   end_search()

var<private> row_mask: u32;
// An object, an instance and a primitive, as in `Visibility`.
var<private> ignored: vec3<u32>;

// The placement that is being traversed, and what the row sees of it.
var<private> placement: u32;
var<private> placement_mask: u32;
var<private> ignored_object: u32;

// Leaves the whole row to the host.
fn abandon() {
    state.status |= ABANDONED;
    is_over = true;
}

fn is_region(frame: u32) -> bool {
    return HAS_TOP && has_flag(frame, IS_REGION);
}

// Where the table has the primitive's member.
fn member_record() -> u32 {
    return cell_word(placement, CELL_MEMBERS) + primitive_member() * MEMBER_WORDS;
}

// The twin of `SceneData::is_visible`.
fn is_visible() -> bool {
    if (member_mask(cell_word(placement, CELL_MASKS + KIND)) & placement_mask) == 0u {
        return false;
    }
    if ignored_object == NONE {
        return true;
    }
    let member = member_record();
    let is_same = ignored.z == NONE || ignored.z == primitive_id() - table[member + MEMBER_FIRST_ID];
    return !(is_same && ignored_object == table[member + MEMBER_OBJECT]);
}

// Takes note of a placement, and returns whether it can have anything for the row.
fn sees(frame: u32) -> bool {
    placement = frame;
    placement_mask = row_mask & table[frame + PLACEMENT_MASK];
    ignored_object = select(NONE, ignored.x, ignored.y == NONE || ignored.y == table[frame + PLACEMENT_INSTANCE]);
    let is_hidden = ignored.z == NONE && ignored_object != NONE && ignored_object == cell_word(frame, CELL_OWNER);
    return placement_mask != 0u && !is_hidden && cell_word(frame, CELL_ROOTS + KIND) != NONE;
}

// A frame's coordinates from the world's, which have its shift and are measured from its anchor.
fn taken_back(frame: u32, vector: Wide) -> Wide {
    let at = frame + PLACEMENT_INVERSE;
    return mapped(array(wide(table_vector(at)), wide(table_vector(at + 3u)), wide(table_vector(at + 6u))), vector);
}

// A point from a frame's anchor, with its shift. If it is too far for that, the row is unfit.
fn from_anchor(frame: u32, point: Bits) -> Wide {
    let shift = table_i32(frame + FRAME_SHIFT);
    is_unfit = has_flag(frame, IS_UNFIT);
    check(point, shift);
    let offset = difference(point, table_bits(frame + FRAME_ANCHOR), shift);
    is_unfit |= sum_abs(offset.high) >= FARTHEST;
    return offset;
}

// The part of the slack that is not measured, for a row this far from the anchor whose direction has this error.
fn drift_in(frame: u32, reach: f32, direction_error: f32) -> f32 {
    let share = table_f32(frame + FRAME_GAIN) * (ENTERING_ERROR + direction_error);
    return computed(share * (reach + 4.0 * SCENE_RADIUS) + table_f32(frame + FRAME_SLACK));
}

// For each axis, bounds on a frame's least and greatest coordinate less the point's, in the caller's numbers. Those
// of ROUGH_LIMIT or more bound nothing.
fn rough_offsets(frame: u32, point: Bits) -> array<vec3<f32>, 2> {
    let near = pieces(point, vec3(0))[0];
    let lows = table_vector(frame + FRAME_BOUNDS);
    let highs = table_vector(frame + FRAME_BOUNDS + 3u);
    let is_far = abs(near) >= vec3(ROUGH_LIMIT / 2.0);
    let pad = abs(near) * SLAB_PAD + TINY;
    return array(
        computed3(select(lows - near - pad, vec3(-4.0 * ROUGH_LIMIT), is_far | (lows <= vec3(-2.0 * ROUGH_LIMIT)))),
        computed3(select(highs - near + pad, vec3(4.0 * ROUGH_LIMIT), is_far | (highs >= vec3(2.0 * ROUGH_LIMIT)))),
    );
}

// The first entry of the scene's regions that is of this world or a later one.
fn first_of_world(world: u32) -> u32 {
    var first = options.scene.common_regions;
    var end = options.scene.all_regions;
    while first < end {
        let middle = (first + end) / 2u;
        if table[options.scene.regions + 2u * middle] < world {
            first = middle + 1u;
        } else {
            end = middle;
        }
    }
    return first;
}

fn top_words(at: u32) -> vec4<u32> {
    return vec4(table[at], table[at + 1u], table[at + 2u], table[at + 3u]);
}

// Returns whether it saw all that matters. Groups are as in tree.wgsl, with a node's index for the block.
fn search(world: u32, lane: u32) -> bool {
    var stack: array<u32, STACK_DEPTH>;
    var depth = 0u;
    var group = 0u;
    // What is to be visited next: a frame under LEAF_BIT, a node of the region, or NONE.
    var link = options.scene.base | LEAF_BIT;
    var top_nodes = 0u;
    var entry = 0u;
    var own_entries = 0u;
    if HAS_TOP {
        own_entries = first_of_world(world);
    }
    for (; steps < MAX_STEPS; steps++) {
        if link >= LEAF_BIT && link != NONE {
            let frame = link & ~LEAF_BIT;
            link = NONE;
            if (is_region(frame) || sees(frame)) && (!HAS_TOP || may_reach(frame)) && enter(frame) {
                if is_region(frame) {
                    top_nodes = frame + FRAME_WORDS;
                    link = 0u;
                } else {
                    if !traverse(cell_word(frame, CELL_ROOTS + KIND), lane) {
                        return false;
                    }
                    leave_cell();
                }
            }
        }
        if is_over || !HAS_TOP {
            return true;
        }
        if link != NONE {
            let at = top_nodes + link * TOP_NODE_WORDS;
            let head = top_words(at);
            let node = Node(head.xyz, head.w, array(top_words(at + 4u), top_words(at + 8u), top_words(at + 12u)));
            let below = in_order(visit_top_node(node, node.children));
            visited.x += u32(COUNTS_STEPS);
            if (below & WAITING) != 0u {
                if (group & WAITING) != 0u {
                    if depth == STACK_DEPTH {
                        return false;
                    }
                    stack[depth] = group;
                    depth++;
                }
                group = (link << BLOCK_SHIFT) | below;
            }
        }
        if (group & WAITING) == 0u && depth > 0u {
            depth--;
            group = stack[depth];
        }
        if (group & WAITING) != 0u {
            link = table[top_nodes + (group >> BLOCK_SHIFT) * TOP_NODE_WORDS + TOP_NODE_LINKS + next_place(group)];
            group &= group - 1u;
            continue;
        }
        entry = select(entry, own_entries, entry == options.scene.common_regions);
        let at = options.scene.regions + 2u * entry;
        if entry >= options.scene.all_regions || (entry >= options.scene.common_regions && table[at] != world) {
            return true;
        }
        link = table[at + 1u] | LEAF_BIT;
        entry++;
    }
    return false;
}

fn run(index: u32, lane: u32) {
    load_state(index);
    row_mask = input_word(IN_MASK, index);
    ignored = vec3(input_word(IN_OBJECT, index), input_word(IN_INSTANCE, index), input_word(IN_PRIMITIVE, index));
    if input_word(options.ignore_key, index) == NONE {
        ignored.x = NONE;
    }
    if is(ABANDONED) || options.refuses_all != 0u || !read_row(index) {
        abandon();
    }
    if !is_over {
        if search(input_word(IN_WORLD, index), lane) {
            end_search();
        } else {
            abandon();
        }
    }
    state.status++;
    store_state();
    if COUNTS_STEPS {
        let at = state_at + options.scratch_words - 3u;
        states[at] += visited.x;
        states[at + 1u] += visited.y;
        states[at + 2u] += dot(visited, vec2(NODE_BYTES, PRIMITIVE_BYTES));
    }
}
