//! Scenes and rays as plain numbers.

use bulkcast::{Aabb, Capsule, NONE, Precision, Ray, Shape, Sphere, Triangle};

pub type V3 = [f64; 3];

/// An object and its primitive.
pub type Id = (u32, u32);

/// `a + factor·b`.
pub fn along(a: V3, factor: f64, b: V3) -> V3 {
    [0, 1, 2].map(|i| a[i] + factor * b[i])
}

pub fn inner(a: V3, b: V3) -> f64 {
    (0..3).map(|i| a[i] * b[i]).sum()
}

pub fn outer(a: V3, b: V3) -> V3 {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

/// The direction of `vector`, unless it is zero or not finite.
pub fn normalized(vector: V3) -> Option<V3> {
    let shrunk = vector.map(|at| at / largest(vector));
    let length = inner(shrunk, shrunk).sqrt();
    length.is_finite().then(|| shrunk.map(|at| at / length))
}

pub fn largest(numbers: impl IntoIterator<Item = f64>) -> f64 {
    numbers.into_iter().map(f64::abs).fold(0.0, f64::max)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Primitive {
    Triangle([V3; 3]),
    Sphere(V3, f64),
    Box(V3, V3),
    Capsule([V3; 2], f64),
}

impl Primitive {
    /// From a table's row: 9 numbers for a triangle, 4 for a sphere, 6 for a box or 7 for a capsule.
    pub fn of_row(row: &[f64]) -> Self {
        match (row.as_chunks::<3>(), row.len()) {
            ((&[a, b, c], _), 9) => Self::Triangle([a, b, c]),
            ((&[center], &[radius]), _) => Self::Sphere(center, radius),
            ((&[min, max], _), 6) => Self::Box(min, max),
            ((&[a, b], &[radius]), _) => Self::Capsule([a, b], radius),
            _ => panic!("{row:?} is no primitive"),
        }
    }

    /// The box with these opposite corners.
    pub fn spanning(a: V3, b: V3) -> Self {
        Self::Box([0, 1, 2].map(|i| a[i].min(b[i])), [0, 1, 2].map(|i| a[i].max(b[i])))
    }

    pub fn map(self, mut point: impl FnMut(V3) -> V3, radius: impl FnOnce(f64) -> f64) -> Self {
        match self {
            Self::Triangle(corners) => Self::Triangle(corners.map(point)),
            Self::Sphere(center, r) => Self::Sphere(point(center), radius(r)),
            Self::Box(min, max) => Self::spanning(point(min), point(max)),
            Self::Capsule(ends, r) => Self::Capsule(ends.map(point), radius(r)),
        }
    }

    /// A box that holds all of the primitive that floats can name.
    pub fn bounds(&self) -> [V3; 2] {
        match *self {
            Self::Triangle([a, b, c]) => [f64::min, f64::max]
                .map(|extreme| [0, 1, 2].map(|i| extreme(a[i], extreme(b[i], c[i])))),
            Self::Sphere(center, radius) => [
                center.map(|at| (at - radius).next_down().max(f64::MIN)),
                center.map(|at| (at + radius).next_up().min(f64::MAX)),
            ],
            Self::Box(min, max) => [min, max],
            Self::Capsule(ends, radius) => {
                Body::from_iter(ends.map(|end| Self::Sphere(end, radius))).bounds()
            }
        }
    }

    /// The size of its coordinates.
    pub fn magnitude(&self) -> f64 {
        largest(self.bounds().into_iter().flatten())
    }

    pub fn shape(self) -> Shape {
        match self {
            Self::Triangle([a, b, c]) => Triangle::new(a, b, c).into(),
            Self::Sphere(center, radius) => Sphere::new(center, radius).into(),
            Self::Box(min, max) => Aabb::new(min, max).into(),
            Self::Capsule([a, b], radius) => Capsule::new(a, b, radius).into(),
        }
    }
}

/// An object: primitives of one kind.
#[derive(Clone, Debug)]
pub struct Body {
    pub primitives: Vec<Primitive>,
    pub mask: u32,
    /// Whether the caller's triangles have their last two corners the other way round.
    pub is_mirrored: bool,
}

impl FromIterator<Primitive> for Body {
    fn from_iter<I: IntoIterator<Item = Primitive>>(primitives: I) -> Self {
        Self { primitives: primitives.into_iter().collect(), mask: u32::MAX, is_mirrored: false }
    }
}

impl Body {
    pub fn bounds(&self) -> [V3; 2] {
        let union = |[a, b]: [V3; 2], [c, d]: [V3; 2]| {
            [[0, 1, 2].map(|i| a[i].min(c[i])), [0, 1, 2].map(|i| b[i].max(d[i]))]
        };
        self.primitives.iter().map(Primitive::bounds).reduce(union).unwrap()
    }

    pub fn map(&self, change: impl FnMut(Primitive) -> Primitive) -> Self {
        Self { primitives: self.primitives.iter().copied().map(change).collect(), ..*self }
    }
}

/// The primitives that a ray or point with this mask sees.
pub fn visible(bodies: &[Body], mask: u32) -> impl Iterator<Item = (Id, Primitive)> {
    (0..).zip(bodies).filter(move |(_, body)| body.mask & mask != 0).flat_map(|(object, body)| {
        (0..).zip(&body.primitives).map(move |(index, &primitive)| ((object, index), primitive))
    })
}

/// One row of a batch of rays or segments.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    pub origin: V3,
    /// The direction, or a segment's end.
    pub head: V3,
    pub is_segment: bool,
    pub tmin: f64,
    pub tmax: f64,
    pub mask: u32,
    pub ignore: Id,
    /// At the start, and at the end. All rows of a batch have the same kind.
    pub on_surface: [Delta; 2],
}

/// How near a primitive has to be to count as the surface that a point is on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Delta {
    Off,
    /// `true`, where the lesser of the point's and the scene's precisions is this.
    Rounding(Precision),
    Distance(f64),
}

impl Probe {
    pub fn ray(origin: V3, head: V3) -> Self {
        let (tmax, mask, ignore) = (f64::INFINITY, u32::MAX, (0, NONE));
        Self {
            origin,
            head,
            is_segment: false,
            tmin: 0.0,
            tmax,
            mask,
            ignore,
            on_surface: [Delta::Off; 2],
        }
    }

    pub fn segment(start: V3, end: V3) -> Self {
        Self { is_segment: true, tmax: 1.0, ..Self::ray(start, end) }
    }

    /// Rounded, for a segment.
    pub fn direction(&self) -> V3 {
        if self.is_segment { along(self.head, -1.0, self.origin) } else { self.head }
    }

    pub fn has_default_range(&self) -> bool {
        self.tmin == 0.0 && self.tmax == if self.is_segment { 1.0 } else { f64::INFINITY }
    }

    pub fn single(&self) -> Ray {
        let make = if self.is_segment { Ray::segment } else { Ray::new };
        make(self.origin, self.head).tmin(self.tmin).tmax(self.tmax)
    }
}
