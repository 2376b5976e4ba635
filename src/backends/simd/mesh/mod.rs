//! Sweeps of meshes: both trees at once and the earliest pair first, one part against eight a step.
//!
//! The lanes only cull. A face and a primitive go to the host when no axis parts them and nothing else
//! that waits could touch earlier, so little but the first contact is examined.

mod axes;
mod queue;
mod stage;
mod written;

use axes::{CenteredBox, ContactWindow};
use queue::{Queue, Subtree, Task};
use stage::{Stage, StagedTree, Staging};
use written::Written;

use super::Simd;
use super::filter::splat;
use crate::backends::scalar::sweep_mesh_in;
use crate::bits::SetBits;
use crate::bvh::WIDTH;
use crate::driver::Traverser;
use crate::driver::mesh::{MeshCollector, MeshSweepQuery, MoverPlacement};
use crate::lanes::{Kernel, TreeLanes};
use crate::primitive::Kind;
use crate::scene::PairVisitor;
use crate::scratch::scratch;
use crate::vector::max;

const SCENE: usize = 0;
const MOVER: usize = 1;

impl Traverser<MeshSweepQuery<'_>> for Simd {
    type Memory = Queue;

    fn traverse(&self, MeshCollector { search, .. }: &mut MeshCollector, queue: &mut Queue) {
        let (mesh, [theirs, ours]) = (search.row.mesh, &mut *scratch!([Written; 2]));
        search.each_cell(search.path, &mut |search, placed| {
            let (view, own) = (&placed.view(), &mesh.placed());
            let stage = &match Stage::of(MoverPlacement::new(search, &view.frame)) {
                Staging::Staged(stage) => stage,
                Staging::Distant => return,
                Staging::OutOfRange => {
                    search.refined = true;
                    return sweep_mesh_in(placed, search);
                }
            };
            for tree in &placed.cell.trees {
                let (scene, root) =
                    StagedTree::scene(theirs.source(placed, &view.frame, tree, view.nodes(tree)));
                let (mover, own_root) = stage
                    .mover(mesh, ours.source(own, &mesh.view.frame, mesh.tree(), mesh.nodes()));
                queue.restart([root, own_root]);
                let views = [scene, mover];
                self.level.run_up_to_avx2(PairTraversal { stage, views, visitor: search, queue });
                search.stop_unless(queue.check());
            }
        });
    }
}

/// The mover's tree holds triangles.
struct PairTraversal<'a, T> {
    stage: &'a Stage,
    views: [StagedTree<'a>; 2],
    visitor: &'a mut T,
    queue: &'a mut Queue,
}

impl<T: PairVisitor> Kernel for PairTraversal<'_, T> {
    #[inline(always)]
    fn run<V: TreeLanes>(mut self) {
        let mut limit = self.stage.time(self.visitor.limit());
        while let Some((now, task)) = self.queue.pop(limit) {
            if let [Some(theirs), Some(ours)] = [task[SCENE].lane, task[MOVER].lane] {
                let id = self.views[SCENE].id(task[SCENE].link, theirs.into());
                let face = self.views[MOVER].id(task[MOVER].link, ours.into());
                self.visitor.visit_pair(self.views[SCENE].source.placed, id, face);
                limit = self.stage.time(self.visitor.limit());
                continue;
            }
            let side = side_to_split(&task);
            for which in [SCENE, MOVER] {
                if which == side || task[which].lane.is_some() {
                    self.views[which].source.write_out::<V>(task[which].link);
                }
            }
            let mut window = ContactWindow {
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

impl<T: PairVisitor> PairTraversal<'_, T> {
    /// Narrows the window for each child of `task[side]`, whose boxes are `blocks`, against the other part.
    #[inline(always)]
    fn cull<V: TreeLanes>(
        &self,
        window: &mut ContactWindow<V>,
        task: &Task,
        side: usize,
        blocks: &CenteredBox<V>,
    ) {
        let (split, other) = (&task[side], &task[1 - side]);
        let block = CenteredBox { center: splat(other.center), half: splat(other.half) };
        if side == SCENE {
            window.reverse();
        }
        window.blocks(blocks, &block);
        if window.open() == 0 {
            return;
        }
        let is_triangle = self.views[SCENE].source.tree.kind == Kind::Triangle;
        if split.link.is_leaf() && other.lane.is_some() {
            if side == SCENE {
                window.reverse();
            }
            self.views[SCENE].cull_primitives(
                window,
                &task[SCENE],
                &self.views[MOVER].triangles(&task[MOVER]),
            );
            return;
        }
        // Otherwise triangles on one side are tested against boxes on the other.
        let (moving, still) = if split.link.is_leaf() && (side == MOVER || is_triangle) {
            (side, &block)
        } else if other.lane.is_some() && (side == SCENE || is_triangle) {
            window.reverse();
            (1 - side, blocks)
        } else {
            return;
        };
        window.prism(&self.views[moving].triangles(&task[moving]), still);
    }

    /// Queues the children whose windows are still open.
    #[inline(always)]
    fn push<V: TreeLanes>(
        &mut self,
        window: &ContactWindow<V>,
        mut task: Task,
        side: usize,
        blocks: &CenteredBox<V>,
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
                (view.source.tree.bvh.nodes[link.node()].children[lane], None)
            };
            let is_unwanted = side == SCENE
                && place.is_some()
                && !self.visitor.wants(view.source.placed, view.id(link, lane));
            if !is_unwanted {
                let center = [centers[0][lane], centers[1][lane], centers[2][lane]];
                let half = [halves[0][lane], halves[1][lane], halves[2][lane]];
                task[side] = Subtree { center, half, link: child, lane: place };
                self.queue.push(entries[lane], task);
            }
        }
    }
}

impl Subtree {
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
