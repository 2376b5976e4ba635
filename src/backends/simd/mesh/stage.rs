//! A mesh's sweep in `f32`, and the two trees as lanes in the scene's frame.

use super::axes::{Ball, Capsule, CenteredBox, ContactWindow, Triangle};
use super::queue::Subtree;
use super::written::Source;
use crate::backends::simd::filter::splat;
use crate::bvh::Link;
use crate::driver::mesh::MoverPlacement;
use crate::error_bounds::{HOST_ROUNDOFF, SCENE_RADIUS};
use crate::lanes::TreeLanes;
use crate::primitive::{Aabb, Kind, LeafRow};
use crate::scene::TurnedMesh;
use crate::vector::{Each, add, max, max_abs, min, scale};

/// The share of all lengths that covers every `f32` rounding of a test.
/// Derivation: docs/sweep-numerics.md, "Culling pairs".
const PAD: f32 = 64.0 * HOST_ROUNDOFF;

/// No point of a scene, or of a mover in its own frame, is as far out as this.
const REACH: f64 = 4.0 * SCENE_RADIUS;

/// A mover or a slack beyond this (2^26) could overflow a projection.
const LARGEST: f64 = (1 << 26) as f64;

/// The stretch of the path on which the mover is near the scene. Its own time runs from 0 to 1, so a
/// long step costs no precision.
pub(super) struct Stage {
    start: f64,
    duration: f64,
    origin: [f32; 3],
    ratio: f32,
    pub motion: [f32; 3],
    slack: f32,
}

pub(super) enum Staging {
    Staged(Stage),
    /// The mover never comes near the scene.
    Distant,
    /// `f32` cannot hold it.
    OutOfRange,
}

impl Stage {
    pub fn of(placement: Option<MoverPlacement>) -> Staging {
        let in_filter_range = |it: &MoverPlacement| it.ratio * SCENE_RADIUS + it.slack < LARGEST;
        let Some(MoverPlacement { origin, ratio, motion, slack }) =
            placement.filter(in_filter_range)
        else {
            return Staging::OutOfRange;
        };
        let (mut start, mut end, reach) = (0.0, 1.0, REACH * (1.0 + ratio) + slack);
        for (at, speed) in origin.into_iter().zip(motion) {
            if speed != 0.0 {
                let (first, second) = ((-reach - at) / speed, (reach - at) / speed);
                (start, end) = (max(start, min(first, second)), min(end, max(first, second)));
            } else if at.abs() > reach {
                return Staging::Distant;
            }
        }
        if start >= end {
            return Staging::Distant;
        }
        let (origin, motion) = (add(origin, scale(motion, start)), scale(motion, end - start));
        let size = max(max_abs(origin), max_abs(add(origin, motion))) + ratio * SCENE_RADIUS;
        Staging::Staged(Self {
            start,
            duration: end - start,
            origin: origin.each(|at| at as f32),
            ratio: ratio as f32,
            motion: motion.each(|speed| speed as f32),
            slack: size as f32 * PAD + 2.0 * slack as f32,
        })
    }

    /// The caller's `limit` in the stage's time.
    #[inline(always)]
    pub fn time(&self, limit: f64) -> f32 {
        if limit < 0.0 {
            -1.0
        } else {
            ((limit - self.start) / self.duration).clamp(0.0, 1.0) as f32
        }
    }

    /// Bounds what rounding can move a point by, in a test within parts of this total size.
    #[inline(always)]
    pub fn pad(&self, size: f32) -> f32 {
        self.slack + 2.0 * PAD * size
    }

    /// The mover's tree, and its root.
    pub fn mover<'a>(&self, mesh: &TurnedMesh, source: Source<'a>) -> (StagedTree<'a>, Subtree) {
        let Aabb { min, max } = mesh.bounds;
        let [low, high] = [min, max].each(|corner| mesh.view.frame.point(corner));
        let scaled = |sum: f64| (sum / 2.0) as f32 * self.ratio;
        let center = [0, 1, 2].each(|axis| self.origin[axis] + scaled(high[axis] + low[axis]));
        let half = [0, 1, 2].each(|axis| scaled(high[axis] - low[axis]));
        let view = StagedTree { source, origin: self.origin, ratio: self.ratio };
        (view, Subtree { center, half, link: Link::ROOT, lane: None })
    }
}

/// A tree whose point `p` is at `origin + ratio·p`.
pub(super) struct StagedTree<'a> {
    pub source: Source<'a>,
    origin: [f32; 3],
    ratio: f32,
}

impl<'a> StagedTree<'a> {
    /// One of the scene's trees, and its root.
    pub fn scene(source: Source<'a>) -> (Self, Subtree) {
        let root =
            Subtree { center: [0.0; 3], half: [REACH as f32; 3], link: Link::ROOT, lane: None };
        (Self { source, origin: [0.0; 3], ratio: 1.0 }, root)
    }

    #[inline(always)]
    pub fn id(&self, leaf: Link, lane: usize) -> u32 {
        self.source.tree.ids[leaf.slots().start + lane]
    }

    /// A bit for each child of a node, or each primitive of a leaf.
    #[inline(always)]
    pub fn lanes<V: TreeLanes>(&self, link: Link) -> u64 {
        if link.is_leaf() {
            return link.lanes();
        }
        (!V::link_masks(&self.source.tree.bvh.nodes[link.node()].children)[1]).into()
    }

    /// Three rows of a leaf, scaled: all its primitives, or one in every lane.
    #[inline(always)]
    fn vector<V: TreeLanes>(&self, part: &Subtree, first: usize) -> [V; 3] {
        let rows = &self.source.leaf(part.link)[first..][..3];
        [
            self.scaled(&rows[0], part.lane),
            self.scaled(&rows[1], part.lane),
            self.scaled(&rows[2], part.lane),
        ]
    }

    #[inline(always)]
    fn scaled<V: TreeLanes>(&self, row: &LeafRow, lane: Option<u8>) -> V {
        V::splat(self.ratio)
            * match lane {
                Some(lane) => V::splat(row[usize::from(lane % 8)]),
                None => V::load(row),
            }
    }

    #[inline(always)]
    fn placed<V: TreeLanes>(&self, vector: [V; 3]) -> [V; 3] {
        let origin = splat::<V>(self.origin);
        [vector[0] + origin[0], vector[1] + origin[1], vector[2] + origin[2]]
    }

    #[inline(always)]
    pub fn triangles<V: TreeLanes>(&self, part: &Subtree) -> Triangle<V> {
        Triangle {
            corner: self.placed(self.vector(part, 0)),
            sides: [self.vector(part, 3), self.vector(part, 6)],
        }
    }

    #[inline(always)]
    pub fn balls<V: TreeLanes>(&self, part: &Subtree) -> Ball<V> {
        Ball { center: self.placed(self.vector(part, 0)), radius: self.vector::<V>(part, 1)[2] }
    }

    #[inline(always)]
    fn capsules<V: TreeLanes>(&self, part: &Subtree) -> Capsule<V> {
        let ball = Ball {
            center: self.placed(self.vector(part, 0)),
            radius: self.vector::<V>(part, 4)[2],
        };
        Capsule { ball, axis: self.vector(part, 3) }
    }

    /// Narrows the window for eight `faces` against one of this tree's primitives, or one against eight.
    #[inline(always)]
    pub fn cull_primitives<V: TreeLanes>(
        &self,
        window: &mut ContactWindow<V>,
        part: &Subtree,
        faces: &Triangle<V>,
    ) {
        match self.source.tree.kind {
            Kind::Triangle => window.triangles(faces, &self.triangles(part)),
            Kind::Sphere => {
                let balls = self.balls(part);
                window.prism(faces, &balls);
                window.corners(faces, &balls);
            }
            Kind::Box => {
                let blocks = self.blocks(part);
                window.cut(faces.normal(), faces, &blocks);
                let units =
                    [splat([1.0, 0.0, 0.0]), splat([0.0, 1.0, 0.0]), splat([0.0, 0.0, 1.0])];
                window.edges(faces, &blocks, units);
            }
            Kind::Capsule => {
                let capsules = self.capsules(part);
                window.prism(faces, &capsules);
                window.across(faces, &capsules);
            }
        }
    }

    /// The boxes of a node's children, or of a leaf's primitives.
    #[inline(always)]
    pub fn blocks<V: TreeLanes>(&self, part: &Subtree) -> CenteredBox<V> {
        if !part.link.is_leaf() {
            let (planes, mut corners) = (&self.source.node(part.link).planes, [splat([0.0; 3]); 2]);
            for (axis, [low, high]) in planes.iter().enumerate() {
                (corners[0][axis], corners[1][axis]) =
                    (self.scaled(low, None), self.scaled(high, None));
            }
            return CenteredBox::between(self.placed(corners[0]), self.placed(corners[1]));
        }
        match self.source.tree.kind {
            Kind::Triangle => self.triangles(part).bounds(),
            Kind::Sphere => {
                let Ball { center, radius } = self.balls(part);
                CenteredBox { center, half: [radius; 3] }
            }
            Kind::Capsule => {
                let Capsule { ball: Ball { center, radius }, axis } = self.capsules::<V>(part);
                let half @ [x, y, z] = scale(axis, V::splat(0.5));
                CenteredBox {
                    center: add(center, half),
                    half: [x.abs() + radius, y.abs() + radius, z.abs() + radius],
                }
            }
            Kind::Box => CenteredBox::between(
                self.placed(self.vector(part, 0)),
                self.placed(self.vector(part, 3)),
            ),
        }
    }
}
