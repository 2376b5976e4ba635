//! The pairs of parts that wait to be looked at, the earliest first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::bvh::Link;
use crate::memory::{self, List, OutOfMemory, TryGrow};

/// A subtree or one primitive, and its box in the scene's frame.
#[derive(Clone, Copy)]
pub(super) struct Subtree {
    pub center: [f32; 3],
    pub half: [f32; 3],
    /// For a primitive, its leaf.
    pub link: Link,
    /// A primitive's place in its leaf.
    pub lane: Option<u8>,
}

/// A part of the scene, and one of the mover.
pub(super) type Task = [Subtree; 2];

#[derive(Default)]
pub(crate) struct Queue {
    /// The time of the task that was taken last.
    now: f32,
    /// Tasks that are no later than that, which need no sorting.
    due: List<Task>,
    /// The bits of each later task's time, above its place in `tasks`.
    later: BinaryHeap<Reverse<u64>>,
    /// `later` and `free` have room for as many.
    tasks: Vec<Task>,
    free: Vec<u32>,
    refusal: Option<OutOfMemory>,
}

impl Queue {
    #[inline(always)]
    pub(super) fn restart(&mut self, task: Task) {
        self.now = 0.0;
        self.due.clear();
        self.later.clear();
        self.tasks.clear();
        self.free.clear();
        self.due.push(task);
    }

    #[inline(always)]
    pub(super) fn push(&mut self, time: f32, task: Task) {
        if time <= self.now {
            return self.due.push(task);
        }
        let slot = self.free.pop().unwrap_or(self.tasks.len() as u32);
        match self.tasks.get_mut(slot as usize) {
            Some(vacant) => *vacant = task,
            None => {
                if self.tasks.len() == self.tasks.capacity() {
                    self.refusal = self.refusal.or_else(|| self.grow().err());
                }
                if self.refusal.is_some() {
                    return;
                }
                self.tasks.push(task);
            }
        }
        self.later.push(Reverse(u64::from(time.to_bits()) << 32 | u64::from(slot)));
    }

    #[cold]
    fn grow(&mut self) -> memory::Result<()> {
        self.tasks.try_grow(1)?;
        self.later.try_reserve(self.tasks.capacity() - self.later.len())?;
        memory::try_reserve(&mut self.free, self.tasks.capacity())
    }

    /// An error if it has ever dropped a task.
    pub(super) fn check(&self) -> memory::Result<()> {
        self.refusal.map_or(self.due.check(), Err)
    }

    /// The next task and its time, unless that is after `limit`.
    #[inline(always)]
    pub(super) fn pop(&mut self, limit: f32) -> Option<(f32, Task)> {
        if self.due.is_empty() {
            let Reverse(key) = self.later.pop()?;
            self.now = f32::from_bits((key >> 32) as u32);
            self.free.push(key as u32);
            return (self.now <= limit).then_some((self.now, self.tasks[key as u32 as usize]));
        }
        Some((self.now, self.due.pop().filter(|_| self.now <= limit)?))
    }
}
