//! The kinds of primitive, and how each is stored.
//!
//! Code that serves every kind is generic over [`Primitive`] or one of its subtraits, and gets from a
//! [`Kind`] or a [`Shape`] to the type by [`with_kind!`] or [`with_shape!`].

mod aabb;
mod capsule;
mod shapes;
mod sphere;
mod triangle;

pub use aabb::{Aabb, BoxFace};
pub use capsule::Capsule;
pub(crate) use shapes::ShapeLanes;
pub use shapes::Shapes;
pub use sphere::Sphere;
pub use triangle::Triangle;

use crate::bvh::WIDTH;
use crate::error::Result;
use crate::geom::{Frame, Transform};
use crate::vector::Vec3;

/// One primitive of any kind.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// A triangle.
    Triangle(Triangle),
    /// A sphere.
    Sphere(Sphere),
    /// An axis-aligned box.
    Box(Aabb),
    /// A capsule.
    Capsule(Capsule),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Triangle,
    Sphere,
    Box,
    Capsule,
}

/// Evaluates `$body` with `$P` as the type of a [`Kind`].
macro_rules! with_kind {
    ($kind:expr, $P:ident => $body:expr) => {
        match $kind {
            $crate::primitive::Kind::Triangle => {
                type $P = $crate::primitive::Triangle;
                $body
            }
            $crate::primitive::Kind::Sphere => {
                type $P = $crate::primitive::Sphere;
                $body
            }
            $crate::primitive::Kind::Box => {
                type $P = $crate::primitive::Aabb;
                $body
            }
            $crate::primitive::Kind::Capsule => {
                type $P = $crate::primitive::Capsule;
                $body
            }
        }
    };
}

/// Evaluates `$body` with `$it` as the primitive that a [`Shape`] holds.
macro_rules! with_shape {
    ($shape:expr, $it:ident => $body:expr) => {
        match $shape {
            $crate::primitive::Shape::Triangle($it) => $body,
            $crate::primitive::Shape::Sphere($it) => $body,
            $crate::primitive::Shape::Box($it) => $body,
            $crate::primitive::Shape::Capsule($it) => $body,
        }
    };
}
pub(crate) use {with_kind, with_shape};

/// The greatest [`Primitive::WIDTH`], and the greatest [`Primitive::LEAF_WIDTH`].
pub(crate) const MAX_WIDTH: usize = 9;
pub(crate) const MAX_LEAF_WIDTH: usize = 10;

/// One number for each slot of a leaf.
pub(crate) type LeafRow = [f32; WIDTH];

/// The least and the greatest corner for each slot of a leaf.
pub(crate) type LeafBounds = [[LeafRow; 3]; 2];

/// One kind of primitive. Its numbers, in *table order*, are some points and then at most one radius.
pub(crate) trait Primitive: Copy + Into<Shape> {
    const KIND: Kind;
    /// The names of the arrays that a batch is made from.
    const ARRAYS: &[&str];
    /// How many numbers describe one.
    const WIDTH: usize;
    /// How many `f32` a leaf keeps for each. It must be even.
    const LEAF_WIDTH: usize;
    /// Whether a leaf keeps each point after the first as an edge from the first.
    #[cfg_attr(not(any(feature = "simd", feature = "gpu")), allow(dead_code))]
    const LEAF_HAS_EDGES: bool;
    /// Whether it is convex and has an inside of its own, which a line enters once and leaves once.
    const IS_SOLID: bool;

    /// The one whose numbers are `number(0)`, `number(1)` and so on.
    fn from_numbers(number: impl Fn(usize) -> f64) -> Self;

    /// Its numbers, and then zeros.
    fn numbers(&self) -> [Vec3; 3];

    /// Whether numbers that are finite describe one, without a branch.
    fn is_valid(&self) -> bool;

    /// An error that names `row`, unless its numbers are finite and [valid](Self::is_valid).
    fn check(&self, row: usize) -> Result<()>;

    /// A box and a radius: all of it lies within that radius of that box, which is exact and tight.
    fn core_bounds(&self) -> (Aabb, f64);

    /// The greatest `height` of its points, where that grows along the unit vector `up`.
    fn support(&self, up: Vec3, height: impl Fn(Vec3) -> f64) -> f64;

    /// Maps a table of them, or says what the transform would do to them.
    fn transform(table: &mut [f64], transform: &Transform) -> Result<(), &'static str>;

    /// Writes the `rows` of a leaf from its primitives' `numbers`, in frame coordinates. Returns their
    /// bounds, whose planes may each be one rounding too tight. The loops run over the slots, so that
    /// they vectorise.
    fn pack_leaf(numbers: &LeafNumbers, frame: &Frame, rows: &mut [LeafRow]) -> LeafBounds;

    /// For a pair in `f64` whose ray starts at `origin`: the point that a shader's numbers are taken from,
    /// so that its filter's subtractions have nothing left to round.
    #[cfg(any(feature = "simd", feature = "gpu"))]
    fn anchor(&self, origin: Vec3) -> Vec3;

    /// Computes the rows of a leaf that follow from those before them, for `N` slots.
    #[cfg(any(feature = "simd", feature = "gpu"))]
    fn complete_leaf<const N: usize>(_rows: &mut [[f32; N]; MAX_LEAF_WIDTH]) {}

    /// The least and the greatest coordinate on one axis for each slot of a leaf, short of rounding.
    #[cfg(feature = "gpu")]
    fn leaf_bounds(rows: &[LeafRow], axis: usize) -> [LeafRow; 2];
}

/// The numbers of a leaf's primitives: a column for each, and in that a value for each slot.
pub(crate) struct LeafNumbers(pub [[f64; WIDTH]; MAX_WIDTH]);

impl LeafNumbers {
    #[inline(always)]
    fn point(&self, first: usize, slot: usize) -> Vec3 {
        [self.0[first][slot], self.0[first + 1][slot], self.0[first + 2][slot]]
    }
}

/// Rounds `vector` into one slot of the first three `rows`.
#[inline(always)]
fn store(rows: &mut [LeafRow], slot: usize, vector: Vec3) {
    (0..3).for_each(|axis| rows[axis][slot] = vector[axis] as f32);
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Triangle, Self::Sphere, Self::Box, Self::Capsule];

    pub const fn width(self) -> usize {
        with_kind!(self, P => P::WIDTH)
    }

    pub const fn leaf_width(self) -> usize {
        with_kind!(self, P => P::LEAF_WIDTH)
    }

    pub const fn is_solid(self) -> bool {
        with_kind!(self, P => P::IS_SOLID)
    }

    /// Whether its last number is a radius.
    pub const fn has_radius(self) -> bool {
        self.width() % 3 == 1
    }

    /// As [`Primitive::from_numbers`].
    #[inline(always)]
    pub fn assemble(self, number: impl Fn(usize) -> f64) -> Shape {
        with_kind!(self, P => P::from_numbers(number).into())
    }
}

const _: () = {
    let mut index = 0;
    while index < Kind::ALL.len() {
        let kind = Kind::ALL[index];
        assert!(kind as usize == index && kind.width() % 3 <= 1);
        assert!(kind.width() <= MAX_WIDTH && kind.leaf_width() <= MAX_LEAF_WIDTH);
        // Leaves are stored in cache lines of two rows, and shaders read them in pairs of words.
        assert!(kind.leaf_width().is_multiple_of(2));
        // `contains` cuts its rays short for the trees of solids, so those must come last.
        assert!(index == 0 || kind.is_solid() || !Kind::ALL[index - 1].is_solid());
        index += 1;
    }
};

impl Shape {
    #[inline(always)]
    pub(crate) fn kind(&self) -> Kind {
        fn kind_of<P: Primitive>(_: &P) -> Kind {
            P::KIND
        }
        with_shape!(self, it => kind_of(it))
    }

    /// For shortcuts that hold only for triangles. All else is a [solid](Primitive::IS_SOLID).
    #[inline(always)]
    pub(crate) fn as_triangle(&self) -> Option<&Triangle> {
        match self {
            Self::Triangle(triangle) => Some(triangle),
            Self::Sphere(_) | Self::Box(_) | Self::Capsule(_) => None,
        }
    }

    #[inline(always)]
    pub(crate) fn numbers(&self) -> [f64; MAX_WIDTH] {
        bytemuck::cast(with_shape!(self, it => it.numbers()))
    }

    /// The box of [`Primitive::core_bounds`].
    #[inline(always)]
    pub(crate) fn core(&self) -> Aabb {
        with_shape!(self, it => it.core_bounds().0)
    }

    /// The box around it: rounded if it has a radius, and always finite.
    #[inline(always)]
    pub(crate) fn bounds(&self) -> Aabb {
        let (core, radius) = with_shape!(self, it => it.core_bounds());
        if radius > 0.0 { core.grown([radius; 3]).finite() } else { core }
    }

    pub(crate) fn check(&self, row: usize) -> Result<()> {
        with_shape!(self, it => it.check(row))
    }
}
