//! Primitives that share a frame, and their trees.

use std::sync::atomic::{AtomicU64, Ordering};

use super::Tree;
use super::members::Members;
use crate::bvh::{self, Bounds};
use crate::error::{Heed, Result};
use crate::error_bounds::SCENE_RADIUS;
use crate::geom::{Frame, Precision};
use crate::memory::{TryGrow, try_clone_fields};
use crate::primitive::{Aabb, Kind};
use crate::vector::{Vec3, max_abs};

/// From this many leaves' sizes away, the margins of `f32` let in several times the leaves that matter.
const FAR_LEAVES: f64 = 1024.0;

/// A cell is cut no more often than this. Each cut makes the frames at least 8 times as fine.
pub(super) const MOST_CUTS: usize = 6;

/// A number that nothing else in the process has. A copy on a GPU is current while its stamps are.
pub(super) fn new_stamp() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

#[derive(Clone, Debug)]
pub(crate) struct Cell {
    /// The coordinates that the trees are in.
    pub frame: Frame,
    /// One for each kind of primitive that is present, in the order of [`Kind::ALL`].
    pub trees: Vec<Tree>,
    /// Those of the primitives before any pose: rounded for spheres, and always finite.
    pub bounds: Aabb,
    /// Changes with every refit.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub stamp: u64,
}

try_clone_fields!(Cell { trees; frame, bounds, stamp });

impl Cell {
    /// The cells of all primitives: one, unless they are too wide for `f32` and may be cut this often.
    pub(super) fn cover(members: &Members, cuts: usize, heed: Heed) -> Result<Vec<Self>> {
        let mut cells = Vec::new();
        if let Some(bounds) = members.bounds() {
            let ids = Kind::ALL
                .iter()
                .map(|&kind| Ok((kind, members.ids(kind)?)))
                .collect::<Result<_>>()?;
            Self::build(members, members.precision(), (ids, bounds), cuts, &mut cells, heed)?;
        }
        Ok(cells)
    }

    fn build(
        members: &Members,
        precision: Precision,
        (ids, bounds): (Vec<(Kind, Vec<u32>)>, Aabb),
        cuts: usize,
        out: &mut Vec<Self>,
        heed: Heed,
    ) -> Result<()> {
        let frame = Frame::around(Some([bounds.min, bounds.max]), precision);
        let trees = ids
            .into_iter()
            .filter_map(|(kind, ids)| Tree::build(kind, ids, members, &frame, heed).transpose());
        let cell = Self { frame, trees: trees.collect::<Result<_>>()?, bounds, stamp: new_stamp() };
        let slots: Vec<_> = cell.trees.iter().map(|tree| (&tree.bvh, &tree.ids[..])).collect();
        let bounds_of = |id| in_frame(&members.shape(id).bounds(), &frame);
        let Some(parts) = (cuts > 0).then(|| bvh::cut(&slots, &bounds_of)).transpose()?.flatten()
        else {
            return Ok(out.try_push(cell)?);
        };
        let kinds: Vec<_> = cell.trees.iter().map(|tree| tree.kind).collect();
        drop(cell);
        for part in parts {
            let bounds = measure(members, part.iter().flatten());
            let ids = kinds.iter().copied().zip(part).collect();
            Self::build(members, precision, (ids, bounds), cuts - 1, out, heed)?;
        }
        Ok(())
    }

    /// Follows new numbers of these `kinds`. `is_whole` if it has all of the members' primitives.
    pub(super) fn refit(
        &mut self,
        members: &Members,
        kinds: [bool; Kind::ALL.len()],
        is_whole: bool,
    ) {
        let ids = self.trees.iter().flat_map(|tree| &tree.ids);
        self.bounds =
            members.bounds().filter(|_| is_whole).unwrap_or_else(|| measure(members, ids));
        let frame = Frame::around(Some([self.bounds.min, self.bounds.max]), members.precision());
        for tree in &mut self.trees {
            if kinds[tree.kind as usize] || frame != self.frame {
                tree.refit(members, &frame);
            }
        }
        (self.frame, self.stamp) = (frame, new_stamp());
    }

    /// The tree that has the most primitives.
    #[inline(always)]
    pub fn main_tree(&self) -> &Tree {
        self.trees.iter().max_by_key(|tree| tree.len).expect("a cell has primitives")
    }

    /// Whether a point of its frame, or of a view's, is so far away that many leaves seem equally near in `f32`.
    #[inline(always)]
    pub fn is_far(&self, point: Vec3) -> bool {
        let reach = max_abs(point);
        reach > SCENE_RADIUS && reach > self.far()
    }

    /// The coordinate beyond which a point [is far](Self::is_far).
    #[inline(always)]
    pub fn far(&self) -> f64 {
        SCENE_RADIUS + FAR_LEAVES * f64::from(self.main_tree().leaf_size)
    }

    /// The number of primitives.
    pub fn len(&self) -> usize {
        self.trees.iter().map(|tree| tree.len).sum()
    }
}

fn measure<'a>(members: &Members, ids: impl Iterator<Item = &'a u32>) -> Aabb {
    ids.map(|&id| members.shape(id).bounds()).fold(Aabb::EMPTY, Aabb::union)
}

/// A box in a frame that holds its finite part, as a tree would have it.
#[inline(always)]
pub(super) fn in_frame(bounds: &Aabb, frame: &Frame) -> Bounds {
    Bounds::rounded(frame.point(bounds.min), frame.point(bounds.max)).padded()
}
