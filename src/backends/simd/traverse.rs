//! The traversal of one row on its own, with a lane for each child of a node: for a single ray, a sweep or a
//! nearest point.

use crate::bits::SetBits;
use crate::bvh::{Link, MAX_STACK, Node, WIDTH};
use crate::lanes::{Entries, Mask, TreeLanes, apart};
use crate::scene::{BoxMap, Nodes};

/// Every method must be `#[inline(always)]`.
pub(super) trait Visitor<V: TreeLanes> {
    /// For each child a key, such as the `t` at which its box begins, and the most that this may be for
    /// the child to be visited. `link` is the node's own.
    fn visit_node(&self, node: &Node, link: Link) -> [V; 2];

    /// The octant whose stored order of children to follow. Without one they are sorted by their keys,
    /// which must then not be negative.
    fn octant(&self) -> Option<usize>;

    fn visit_leaf(&mut self, link: Link);

    /// Is told of the child that waits to be visited after the present one.
    #[inline(always)]
    fn prefetch(&self, _: Link) {}

    /// A waiting child whose key is beyond this is dropped. It is negative once all are.
    fn limit(&self) -> f32;
}

/// The waiting links, and their keys. A push writes [`WIDTH`] places.
pub(crate) struct Stack {
    keys: [f32; MAX_STACK + WIDTH],
    links: [Link; MAX_STACK + WIDTH],
}

impl Stack {
    pub const EMPTY: Self = Self { keys: [0.0; _], links: [Link::ROOT; _] };
}

impl Default for Stack {
    #[inline(always)]
    fn default() -> Self {
        Self::EMPTY
    }
}

/// Depth first, the nearest child first.
#[inline(always)]
pub(super) fn traverse<V: TreeLanes>(
    nodes: Nodes,
    stack: &mut Stack,
    visitor: &mut impl Visitor<V>,
) {
    let (mut link, mut top) = (Link::ROOT, 0);
    loop {
        if link.is_leaf() {
            visitor.visit_leaf(link);
            if visitor.limit() < 0.0 {
                return;
            }
        } else {
            let (mut node, mapped) = (&nodes.all[link.node()], &mut None);
            if let Some(map) = nodes.map {
                rarely();
                node = mapped.insert(map_node::<V>(map, node));
            }
            let [keys, most] = visitor.visit_node(node, link);
            let reached = keys.le(most).bits();
            if reached.is_power_of_two() {
                link = node.children[reached.trailing_zeros() as usize % WIDTH];
                continue;
            }
            if reached != 0 {
                let room = (window(&mut stack.keys, top), window(&mut stack.links, top));
                top += reached.count_ones() as usize - 1;
                link = match visitor.octant() {
                    Some(octant) => {
                        // The nearest child is known well before it could be read from the stack.
                        let order = node.orders[octant % 8];
                        let places = keys.compress(most, &node.children, order, room);
                        node.children[(order >> (4 * (places | 1).ilog2())) as usize % WIDTH]
                    }
                    None => {
                        sort_into(room, keys.to_array(), &node.children, reached);
                        stack.links[top]
                    }
                };
                visitor.prefetch(stack.links[top.saturating_sub(1)]);
                continue;
            }
        }
        loop {
            let Some(below) = top.checked_sub(1) else { return };
            top = below;
            if stack.keys[top] <= visitor.limit() {
                link = stack.links[top];
                break;
            }
        }
    }
}

/// Marks a branch as one that the registers are not allotted for.
#[cold]
pub(super) fn rarely() {}

/// All kernels share this code.
#[inline(always)]
pub(super) fn map_node<V: TreeLanes>(map: &BoxMap, node: &Node) -> Node {
    apart!(V, map.apply(node))
}

/// An insertion sort of the `reached` children, which leaves the nearest last.
#[inline(always)]
fn sort_into(
    (out_keys, out_links): Entries,
    keys: [f32; WIDTH],
    links: &[Link; WIDTH],
    reached: u64,
) {
    let (mut sorted, mut len) = ([0_u64; WIDTH], 0);
    for lane in SetBits(reached).map(|lane| lane % WIDTH) {
        let (entry, mut at) =
            (u64::from(keys[lane].to_bits()) << 32 | u64::from(links[lane].0), len % WIDTH);
        while at > 0 && sorted[at - 1] < entry {
            sorted[at] = sorted[at - 1];
            at -= 1;
        }
        (sorted[at], len) = (entry, len + 1);
    }
    for (at, &entry) in sorted.iter().enumerate().take(len) {
        (out_keys[at], out_links[at]) = (f32::from_bits((entry >> 32) as u32), Link(entry as u32));
    }
}

#[inline(always)]
pub(super) fn window<T>(items: &mut [T], start: usize) -> &mut [T; WIDTH] {
    items[start..].first_chunk_mut().expect("the array has room to spare")
}
