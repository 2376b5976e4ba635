// Lists each crossing of a ray, proved or undecided.
//
// Binding 2: rays that the host has checked and staged.

struct RayRow {
    origin: vec3<f32>,
    tmin: f32,
    direction: vec3<f32>,
    tmax: f32,
    length: f32,
    slack: f32,
    mask: u32,
    ignored: u32,
}

@group(0) @binding(2) var<storage, read> rows: array<RayRow>;

var<private> given: RayRow;
var<private> slabs: Slabs;

fn read_row(index: u32) -> bool {
    given = rows[index];
    return true;
}

fn begin() {
    slabs = aim(given.origin, given.direction, vec3(given.slack));
}

fn visit_node(node: Node, present: u32) -> Reached {
    return cross_boxes(node, present, slabs, vec2(given.tmin, given.tmax));
}

fn visit_primitive() {
    let ray = Ray(given.origin, given.tmin, given.direction, given.tmax, given.length, given.slack);
    let found = crossings(from_leaf(), ray, options.sides);
    if !(found[0].possible || found[1].possible) || !is_visible(given.mask, given.ignored) {
        return;
    }
    if is_undecided(found[0]) || is_undecided(found[1]) {
        append(UNDECIDED | primitive_id(), vec2(found[0].earliest, 0.0));
        return;
    }
    list_if_certain(found[0]);
    list_if_certain(found[1]);
}

fn list_if_certain(verdict: Verdict) {
    if verdict.certain {
        append(proved(verdict) | primitive_id(), vec2(verdict.t.value, verdict.t.error));
    }
}
