//! Sweeps of meshes: both trees at once and the earliest pair first, one part against eight a step.
//!
//! The lanes only cull. A face and a primitive go to the host when no axis parts them and nothing else
//! that waits could touch earlier, so little but the first contact is examined.

mod axes;
mod queue;
mod stage;

use axes::{Block, Window, splat};
use queue::{Part, Queue, Task};
use stage::{Stage, Staging, View};

use super::Simd;
use super::lanes::{Kernel, TreeLanes};
use crate::backend::Scalar;
use crate::bits::SetBits;
use crate::bvh::WIDTH;
use crate::geom::Kind;
use crate::host::mesh::{MeshSearch, MeshWalker, Placement};
use crate::vector::max;

const SCENE: usize = 0;
const MOVER: usize = 1;

impl MeshWalker for Simd {
    type Scratch = Queue;

    fn walk(&self, search: &mut MeshSearch, queue: &mut Queue) {
        let stage = match Stage::of(Placement::new(search)) {
            Staging::Staged(stage) => stage,
            Staging::Distant => return,
            Staging::Wild => {
                search.refined = true;
                return Scalar.walk(search, &mut ());
            }
        };
        let (mover, own_root) = stage.mover(search.row.mesh);
        for tree in &search.row.world.trees {
            let (scene, root) = View::scene(tree);
            queue.restart([root, own_root]);
            self.level.run(Walk { stage: &stage, views: [scene, mover], search, queue });
        }
    }
}

struct Walk<'a, 'w> {
    stage: &'a Stage,
    views: [View<'w>; 2],
    search: &'a mut MeshSearch<'w>,
    queue: &'a mut Queue,
}

impl Kernel for Walk<'_, '_> {
    #[inline(always)]
    fn run<V: TreeLanes>(mut self) {
        let mut limit = self.stage.time(self.search.limit());
        while let Some((now, task)) = self.queue.pop(limit) {
            if let [Some(theirs), Some(ours)] = [task[SCENE].lane, task[MOVER].lane] {
                let id = self.views[SCENE].id(task[SCENE].link, theirs.into());
                self.search.examine(id, self.views[MOVER].id(task[MOVER].link, ours.into()));
                limit = self.stage.time(self.search.limit());
                continue;
            }
            let side = side_to_split(&task);
            let mut window = Window {
                lanes: self.views[side].lanes::<V>(task[side].link),
                entry: V::splat(now),
                exit: V::splat(limit),
                motion: splat(self.stage.motion),
                pad: V::splat(self.stage.pad(task[SCENE].size() + task[MOVER].size())),
            };
            let blocks = self.views[side].blocks::<V>(&task[side]);
            self.cull(&mut window, &task, side, &blocks);
            self.push(&window, task, side, &blocks);
        }
    }
}

impl Walk<'_, '_> {
    /// Narrows the window for each child of `task[side]`, whose boxes are `blocks`, against the other part.
    #[inline(always)]
    fn cull<V: TreeLanes>(
        &self,
        window: &mut Window<V>,
        task: &Task,
        side: usize,
        blocks: &Block<V>,
    ) {
        let (split, other) = (&task[side], &task[1 - side]);
        let block = Block { center: splat(other.center), half: splat(other.half) };
        if side == SCENE {
            window.reverse();
        }
        window.blocks(blocks, &block);
        if window.open() == 0 {
            return;
        }
        let is_triangle = self.views[SCENE].tree.kind == Kind::Triangle;
        if split.link.is_leaf() && other.lane.is_some() {
            if side == SCENE {
                window.reverse();
            }
            self.primitives(window, task);
        } else if split.link.is_leaf() && (side == MOVER || is_triangle) {
            window.prism(&self.views[side].triangles(split), &block);
        } else if other.lane.is_some() && (side == SCENE || is_triangle) {
            window.reverse();
            window.prism(&self.views[1 - side].triangles(other), blocks);
        }
    }

    /// Eight faces against one primitive, or one face against eight.
    #[inline(always)]
    fn primitives<V: TreeLanes>(&self, window: &mut Window<V>, [theirs, ours]: &Task) {
        let (scene, faces) = (&self.views[SCENE], self.views[MOVER].triangles(ours));
        match scene.tree.kind {
            Kind::Triangle => window.triangles(&faces, &scene.triangles(theirs)),
            Kind::Sphere => {
                let balls = scene.balls(theirs);
                window.prism(&faces, &balls);
                window.corners(&faces, &balls);
            }
            Kind::Box => {
                let blocks = scene.blocks(theirs);
                window.cut(faces.normal(), &faces, &blocks);
                let units =
                    [splat([1.0, 0.0, 0.0]), splat([0.0, 1.0, 0.0]), splat([0.0, 0.0, 1.0])];
                window.edges(&faces, &blocks, units);
            }
        }
    }

    /// Queues the children whose windows are still open.
    #[inline(always)]
    fn push<V: TreeLanes>(
        &mut self,
        window: &Window<V>,
        mut task: Task,
        side: usize,
        blocks: &Block<V>,
    ) {
        let (open, link, view) = (window.open(), task[side].link, &self.views[side]);
        if open == 0 {
            return;
        }
        let (entries, [x, y, z], [dx, dy, dz]) =
            (window.entry.to_array(), blocks.center, blocks.half);
        let (centers, halves) = (
            [x.to_array(), y.to_array(), z.to_array()],
            [dx.to_array(), dy.to_array(), dz.to_array()],
        );
        for lane in SetBits(open) {
            let lane = lane % WIDTH;
            let (child, place) = if link.is_leaf() {
                (link, Some(lane as u8))
            } else {
                (view.tree.bvh.nodes[link.node()].children[lane], None)
            };
            let is_unwanted =
                side == SCENE && place.is_some() && !self.search.wants(view.id(link, lane));
            if !is_unwanted {
                let center = [centers[0][lane], centers[1][lane], centers[2][lane]];
                let half = [halves[0][lane], halves[1][lane], halves[2][lane]];
                task[side] = Part { center, half, link: child, lane: place };
                self.queue.push(entries[lane], task);
            }
        }
    }
}

impl Part {
    /// Half its longest side.
    #[inline(always)]
    fn size(&self) -> f32 {
        max(max(self.half[0], self.half[1]), self.half[2])
    }
}

/// The larger part, unless that is a primitive.
#[inline(always)]
fn side_to_split([theirs, ours]: &Task) -> usize {
    usize::from(theirs.lane.is_some() || ours.lane.is_none() && ours.size() > theirs.size())
}
