//! Validated primitives and their trees.
//!
//! Within a [`SceneData`] every primitive has an *id*: objects are numbered in order, and so are the
//! primitives of each. Comparing ids therefore compares (object, primitive).

mod closed;
mod geometry;
mod ids;
mod instance;
mod masks;
mod mover;
mod object;
mod picked;
mod traverse;
mod tree;
mod visibility;

use std::sync::OnceLock;

use instance::Instance;
pub use mover::MoverMesh;
pub use object::{Change, Object};
pub(crate) use picked::{Pick, Picked};
pub(crate) use traverse::{Children, PairVisitor, Visitor};
pub(crate) use tree::Tree;
#[cfg(feature = "simd")]
pub(crate) use visibility::sees_object;
pub(crate) use visibility::{Visibility, VisibilityColumns};

use crate::bvh::MAX_BOXES;
use crate::error::{Error, Result, check_index};
use crate::geom::{Frame, Precision};
use crate::primitive::{Aabb, Kind};

/// Everything that the host keeps of a scene. How it is stored is private to this module: queries see its
/// trees, its frame, and its primitives by id.
#[derive(Clone, Debug)]
pub(crate) struct SceneData {
    /// One for each object, and the id of its first primitive.
    instances: Vec<Instance>,
    first_ids: Vec<u32>,
    bounds: Option<Aabb>,
    frame: Frame,
    trees: Vec<Tree>,
    precision: Precision,
    /// Whether an object has a mask that no row matches.
    has_hidden_object: bool,
    closed: OnceLock<bool>,
}

/// New instances, each under its object's index.
pub(crate) struct Replacements(std::collections::BTreeMap<usize, Instance>);

impl SceneData {
    pub fn build(objects: &[Object]) -> Result<Self> {
        let (mut instances, mut first_ids, mut total) = (Vec::new(), Vec::new(), 0);
        for (index, object) in objects.iter().enumerate() {
            let instance =
                Instance::new(object).map_err(|error| blame(index, objects.len(), error))?;
            first_ids.push(total as u32);
            total += instance.geometry.len();
            if total > MAX_BOXES {
                return Err(Error::TooLarge(format!(
                    "a scene holds at most {MAX_BOXES} primitives"
                )));
            }
            instances.push(instance);
        }
        let (bounds, precision, frame) = measure(&instances);
        let has_hidden_object = instances.iter().any(|instance| instance.mask == 0);
        let (trees, closed) = Default::default();
        let mut scene = Self {
            instances,
            first_ids,
            bounds,
            frame,
            trees,
            precision,
            has_hidden_object,
            closed,
        };
        scene.trees = Kind::ALL.iter().filter_map(|&kind| Tree::build(kind, &scene)).collect();
        Ok(scene)
    }

    /// The instances that `changes` lead to. Nothing is changed yet.
    pub fn plan(&self, changes: &mut dyn Iterator<Item = Change>) -> Result<Replacements> {
        let (mut planned, count) = (std::collections::BTreeMap::new(), self.instances.len());
        for (row, change) in changes.enumerate() {
            let index = change.object;
            check_index(index, count, "changes", row)?;
            let instance =
                planned.get(&index).unwrap_or(&self.instances[index]).changed(&change.what);
            planned.insert(index, instance.map_err(|error| blame(index, count, error))?);
        }
        Ok(Replacements(planned))
    }

    /// Swaps the instances in, and refits the trees whose primitives or frame that changes. A second call
    /// undoes the first.
    pub fn swap(&mut self, replacements: &mut Replacements) {
        let (mut changed, mut moved) = ([false; Kind::ALL.len()], [false; Kind::ALL.len()]);
        for (&index, instance) in &mut replacements.0 {
            let kind = instance.geometry.kind as usize;
            changed[kind] = true;
            moved[kind] |= !instance.shares_coordinates(&self.instances[index]);
            std::mem::swap(&mut self.instances[index], instance);
        }
        let old_frame = self.frame;
        if moved.contains(&true) {
            (self.bounds, self.precision, self.frame) = measure(&self.instances);
            self.closed.take();
        }
        self.has_hidden_object = self.instances.iter().any(|instance| instance.mask == 0);
        let mut trees = std::mem::take(&mut self.trees);
        for tree in &mut trees {
            if moved[tree.kind as usize] || self.frame != old_frame {
                tree.refit(self);
            }
            if changed[tree.kind as usize] {
                tree.update_masks(self);
            }
        }
        self.trees = trees;
    }

    /// One for each kind of primitive that is present, in the order of [`Kind::ALL`].
    #[inline(always)]
    pub fn trees(&self) -> &[Tree] {
        &self.trees
    }

    /// The coordinates that the trees are in.
    #[inline(always)]
    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    pub fn bounds(&self) -> Option<Aabb> {
        self.bounds
    }

    #[inline(always)]
    pub fn precision(&self) -> Precision {
        self.precision
    }

    pub fn is_closed(&self) -> bool {
        *self.closed.get_or_init(|| self.instances.iter().all(closed::is_closed))
    }

    pub fn heap_bytes(&self) -> usize {
        let instances = self.instances.iter().map(Instance::heap_bytes);
        instances.chain(self.trees.iter().map(Tree::heap_bytes)).sum()
    }
}

fn measure(instances: &[Instance]) -> (Option<Aabb>, Precision, Frame) {
    let bounds = instances.iter().filter_map(Instance::bounds).reduce(Aabb::union);
    let precision = instances.iter().map(Instance::precision).max().unwrap_or(Precision::F32);
    (bounds, precision, Frame::around(bounds.map(|it| [it.min, it.max]), precision))
}

/// Names the object in its error, unless it is the only one.
fn blame(object: usize, objects: usize, error: Error) -> Error {
    if objects == 1 { error } else { Error::Object { object, cause: Box::new(error) } }
}
