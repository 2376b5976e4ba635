//! Validated primitives and their trees.
//!
//! Within a [`World`] every primitive has an *id*: objects are numbered in order, and so are the
//! primitives of each. Comparing ids therefore compares (object, primitive).

mod body;
mod closed;
mod frame;
mod masks;
mod mover;
mod near;
mod object;
mod picked;
mod tree;

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::OnceLock;

pub(crate) use body::Body;
pub(crate) use frame::Frame;
pub use mover::MoverMesh;
pub use object::{Change, Object};
pub(crate) use picked::{Pick, Picked};
pub(crate) use tree::{LeafRow, Tree, leaf_width};

use crate::bvh::MAX_BOXES;
use crate::error::{Error, Result, check_index};
use crate::geom::{Aabb, Integers, Kind, NONE, Precision, Shape};
use crate::predicate::are_plainly_coplanar;

/// Everything that the host keeps of a scene.
#[derive(Clone, Debug)]
pub(crate) struct World {
    pub bodies: Bodies,
    pub bounds: Option<Aabb>,
    pub frame: Frame,
    /// One for each kind of primitive that is present.
    pub trees: Vec<Tree>,
    pub precision: Precision,
    /// Whether an object has a mask that no ray matches.
    pub has_hidden_object: bool,
    closed: OnceLock<bool>,
}

impl World {
    pub fn build<'a>(objects: impl IntoIterator<Item = Object<'a>>) -> Result<Self> {
        let objects: Vec<_> = objects.into_iter().collect();
        let mut bodies = Bodies { all: Vec::new(), first_ids: Vec::new() };
        let mut total = 0;
        for (index, object) in objects.iter().enumerate() {
            let body = Body::new(object).map_err(|error| blame(index, objects.len(), error))?;
            bodies.first_ids.push(total as u32);
            total += body.len();
            if total > MAX_BOXES {
                return Err(Error::TooLarge(format!(
                    "a scene holds at most {MAX_BOXES} primitives"
                )));
            }
            bodies.all.push(body);
        }
        let mut world = Self::around(bodies, Vec::new());
        let (bodies, frame) = (&world.bodies, &world.frame);
        world.trees =
            Kind::ALL.iter().filter_map(|&kind| Tree::build(kind, bodies, frame)).collect();
        Ok(world)
    }

    /// The world of these bodies. Its trees must still be fitted to them.
    fn around(bodies: Bodies, trees: Vec<Tree>) -> Self {
        let bounds = bodies.all.iter().filter_map(Body::bounds).reduce(body::union);
        let precision = bodies.all.iter().map(Body::precision).max().unwrap_or(Precision::F32);
        Self {
            bounds,
            frame: Frame::around(bounds, precision),
            trees,
            precision,
            has_hidden_object: bodies.all.iter().any(|body| body.mask == 0),
            bodies,
            closed: OnceLock::new(),
        }
    }

    /// The bodies that `changes` lead to, each with its object's index. Nothing is changed yet.
    pub fn plan<'a>(&self, changes: impl IntoIterator<Item = Change<'a>>) -> Result<Replacements> {
        let mut planned = Replacements::new();
        let count = self.bodies.all.len();
        for (row, change) in changes.into_iter().enumerate() {
            let index = change.object;
            check_index(index, count, "changes", row)?;
            let body = planned.get(&index).unwrap_or(&self.bodies.all[index]).changed(&change.what);
            planned.insert(index, body.map_err(|error| blame(index, count, error))?);
        }
        Ok(planned)
    }

    /// Swaps the bodies in and refits the trees. A second call undoes the first.
    pub fn swap(&mut self, replacements: &mut Replacements) {
        for (&index, body) in replacements {
            std::mem::swap(&mut self.bodies.all[index], body);
        }
        *self = Self::around(std::mem::take(&mut self.bodies), std::mem::take(&mut self.trees));
        for tree in &mut self.trees {
            tree.refit(&self.bodies, &self.frame);
        }
    }

    pub fn is_closed(&self) -> bool {
        *self.closed.get_or_init(|| self.bodies.all.iter().all(closed::is_closed))
    }

    pub fn heap_bytes(&self) -> usize {
        let bodies = self.bodies.all.iter().map(Body::heap_bytes);
        bodies.chain(self.trees.iter().map(Tree::heap_bytes)).sum()
    }
}

pub(crate) type Replacements = std::collections::BTreeMap<usize, Body>;

/// Names the object in its error, unless it is the only one.
fn blame(object: usize, objects: usize, error: Error) -> Error {
    if objects == 1 { error } else { Error::Object { object, cause: Box::new(error) } }
}

/// A scene's objects, and the ids of their primitives.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bodies {
    pub all: Vec<Body>,
    first_ids: Vec<u32>,
}

impl Bodies {
    /// The object and the primitive that `id` stands for.
    #[inline(always)]
    pub fn resolve(&self, id: u32) -> (u32, u32) {
        if self.all.len() == 1 {
            return (0, id);
        }
        let object = self.first_ids.partition_point(|&first| first <= id) - 1;
        (object as u32, id - self.first_ids[object])
    }

    /// Turns `ids` into primitives, and writes their objects. [`NONE`] stays so in both.
    #[inline(always)]
    pub fn resolve_all(&self, ids: &mut [u32], objects: &mut [u32]) {
        /// Up to this many objects, comparing with all in lanes is quicker than a binary search.
        const FEW: usize = 32;
        if self.all.len() > FEW {
            for (id, object) in ids.iter_mut().zip(objects) {
                (*object, *id) = select_unpredictable(*id == NONE, (NONE, NONE), self.resolve(*id));
            }
            return;
        }
        for (ids, objects) in ids.chunks_mut(64).zip(objects.chunks_mut(64)) {
            let (mut own, mut counts, mut firsts) = ([0; 64], [0; 64], [0; 64]);
            own[..ids.len()].copy_from_slice(ids);
            for &first in &self.first_ids[1..] {
                for at in 0..64 {
                    counts[at] += u32::from(own[at] >= first);
                    firsts[at] = if own[at] >= first { first } else { firsts[at] };
                }
            }
            for (at, (id, object)) in ids.iter_mut().zip(objects).enumerate() {
                let miss = if own[at] == NONE { NONE } else { 0 };
                (*object, *id) = (counts[at] | miss, (own[at] - firsts[at]) | miss);
            }
        }
    }

    /// The lowest of `rows` whose object and primitive do not exist, unless that primitive is [`NONE`].
    #[inline(always)]
    pub fn first_unknown(
        &self,
        (objects, primitives): (Integers, Integers),
        mut rows: Range<usize>,
    ) -> Option<usize> {
        let len = |object: u32| self.all.get(object as usize).map_or(0, |body| body.len() as u32);
        if let (Some(object), Some(primitives)) = (objects.single(), primitives.as_slice()) {
            // No early exit, so that the loop vectorises. `NONE` wraps to 0.
            let most =
                primitives[rows.clone()].iter().fold(0, |most, it| it.wrapping_add(1).max(most));
            if most <= len(object) {
                return None;
            }
        }
        rows.find(|&row| primitives.get(row).wrapping_add(1) > len(objects.get(row)))
    }

    /// Whether a ray that hits both primitives plainly does so at one `t`.
    #[inline(always)]
    pub fn are_plainly_coplanar(&self, ids: [u32; 2]) -> bool {
        match (self.shape(ids[0]), self.shape(ids[1])) {
            (Shape::Triangle(a), Shape::Triangle(b)) => are_plainly_coplanar(&a, &b),
            _ => false,
        }
    }

    /// The id of an object's first primitive, or 0 if there is no such object.
    #[inline(always)]
    pub fn first_id(&self, object: u32) -> u32 {
        self.first_ids.get(object as usize).copied().unwrap_or(0)
    }

    /// The id of a primitive that exists.
    #[inline]
    pub fn id(&self, object: u32, primitive: u32) -> u32 {
        self.first_ids[object as usize] + primitive
    }

    /// The object that `id` belongs to.
    #[inline(always)]
    pub fn owner(&self, id: u32) -> &Body {
        &self.all[self.resolve(id).0 as usize]
    }

    #[inline(always)]
    pub fn shape(&self, id: u32) -> Shape {
        let (object, primitive) = self.resolve(id);
        self.all[object as usize].shape(primitive as usize)
    }

    /// Writes a column for each number of these triangles; another shape becomes a point. Each corner
    /// gets a number in `vertices` that no other point of the scene has, or else [`NONE`].
    #[inline(always)]
    pub fn gather_triangles<const N: usize>(
        &self,
        ids: &[u32],
        columns: &mut [[f64; N]; 9],
        vertices: &mut [[u32; 3]; N],
    ) {
        if let [body @ Body { kind: Kind::Triangle, .. }] = &self.all[..] {
            return body.gather_triangles(ids, columns, vertices);
        }
        for (at, &id) in ids.iter().enumerate() {
            let numbers = match self.shape(id) {
                triangle @ Shape::Triangle(_) => triangle.numbers(),
                _ => [0.0; 9],
            };
            columns.iter_mut().zip(numbers).for_each(|(column, number)| column[at] = number);
            vertices[at] = [NONE; 3];
        }
    }

    /// The ids of all primitives of `kind`.
    fn ids(&self, kind: Kind) -> impl Iterator<Item = u32> {
        let bodies =
            self.all.iter().zip(&self.first_ids).filter(move |(body, _)| body.kind == kind);
        bodies.flat_map(|(body, &first)| first..first + body.len() as u32)
    }
}
