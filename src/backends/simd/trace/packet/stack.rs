//! A packet's traversal stack.

use bytemuck::Zeroable;

use crate::bvh::{MAX_STACK, WIDTH};

/// How many leaves that blocked rays are remembered.
pub(super) const OCCLUDERS: usize = 4;

pub(super) const DEPTH: usize = (MAX_STACK + OCCLUDERS).next_power_of_two();

/// The boxes that a packet has yet to test.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(in super::super) struct Stack {
    /// Between which depths the frustum is in each.
    pub entries: [f32; DEPTH + 2 * WIDTH],
    pub exits: [f32; DEPTH + 2 * WIDTH],
    /// [`WIDTH`] times its parent's index, plus its place there.
    pub children: [u32; DEPTH + 2 * WIDTH],
    /// The rays that reached its parent.
    pub rays: [u64; DEPTH + WIDTH],
}
