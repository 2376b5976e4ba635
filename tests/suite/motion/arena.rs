//! A scene on every engine, and movers whose paths are checked in it.

use std::f64::consts::TAU;

use bulkcast::{Motion, MoverMesh, Movers, Moves, Points, Precision, Scene, Sides};

use crate::oracle::meeting;
use crate::support::scenes::{cube, moved, rounded, sheet};
use crate::support::{
    Body, Format, Layout, Mover, PackedPoints, Subjects, Trip, V3, along, indexed, largest, round,
    step, visible,
};

pub const SURVEY: V3 = [5e5, 5.4e6, 300.0];
/// The precisions and the origins at which things are tried.
pub const PLACES: [(Precision, V3); 3] =
    [(Precision::F32, [0.0; 3]), (Precision::F64, [0.0; 3]), (Precision::F64, SURVEY)];

pub fn dot(a: V3, b: V3) -> f64 {
    (0..3).map(|i| a[i] * b[i]).sum()
}

pub fn minus(a: V3, b: V3) -> V3 {
    along(a, -1.0, b)
}

pub fn unit(vector: V3) -> V3 {
    vector.map(|it| it / dot(vector, vector).sqrt())
}

/// The square floor at `z = 0` from `-half` to `half`, in two triangles for each unit of area.
pub fn floor(half: usize) -> Body {
    sheet(2 * half, 2 * half, |i, j| [i as f64 - half as f64, j as f64 - half as f64, 0.0])
}

/// A pit with its tip at the origin and its rim at a distance of 8.
pub fn pit(sides: usize, height: f64) -> Body {
    sheet(sides, 1, |i, j| {
        let (sin, cos) = (0.4 + TAU * (i % sides) as f64 / sides as f64).sin_cos();
        [8.0 * cos, 8.0 * sin, height].map(|it| it * j as f64)
    })
}

/// A mover that reaches equally far along each axis, or a tilted capsule that reaches about as far.
#[derive(Clone, Debug)]
pub enum Figure {
    Sphere(f64),
    Box(f64),
    Cube(f64, Box<MoverMesh>),
    Capsule(f64),
}

impl Figure {
    /// `size` must be an `f32` if the results are to be.
    pub fn all(size: f64) -> Vec<Self> {
        let (vertices, faces) = indexed(&cube([-size; 3], 2.0 * size));
        let format = if is_f32(size) { Format::F32 } else { Format::F64 };
        let mesh = MoverMesh::new(PackedPoints::new(format, vertices).view(), &faces).unwrap();
        vec![Self::Sphere(size), Self::Box(size), Self::Cube(size, mesh.into())]
    }

    pub fn convex(size: f64) -> [Self; 2] {
        [Self::Sphere(size), Self::Box(size)]
    }

    pub fn size(&self) -> f64 {
        let (Self::Sphere(size) | Self::Box(size) | Self::Cube(size, _) | Self::Capsule(size)) =
            *self;
        size
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Sphere(_) => "sphere",
            Self::Box(_) => "box",
            Self::Cube(..) => "mesh",
            Self::Capsule(_) => "capsule",
        }
    }

    /// How far it extends along a unit vector.
    pub fn support(&self, normal: V3) -> f64 {
        match self {
            Self::Sphere(radius) => *radius,
            Self::Capsule(size) => dot(normal, half_axis(*size)).abs() + size / 2.0,
            _ => dot(normal.map(f64::abs), [self.size(); 3]),
        }
    }

    pub fn at<'a>(&'a self, positions: impl Into<Points<'a>>) -> Movers<'a> {
        match *self {
            Self::Sphere(size) if is_f32(size) => Movers::spheres(positions, size as f32),
            Self::Sphere(size) => Movers::spheres(positions, size),
            Self::Box(size) if is_f32(size) => Movers::boxes(positions, [size as f32; 3]),
            Self::Box(size) => Movers::boxes(positions, [size; 3]),
            Self::Capsule(size) => {
                Movers::capsules(positions, half_axis(size).map(|it| it as f32), size as f32 / 2.0)
            }
            Self::Cube(_, ref mesh) => Movers::mesh(positions, mesh),
        }
    }
}

/// That of a capsule, whose size must be an `f32`.
fn half_axis(size: f64) -> V3 {
    [size / 8.0, -size / 4.0, size / 2.0]
}

fn is_f32(number: f64) -> bool {
    round(Precision::F32, number) == number
}

/// What is asked of a batch.
#[derive(Clone, Copy, Debug)]
pub struct Ask {
    pub slides: bool,
    pub motion: Motion,
    pub sides: Sides,
}

pub const MOVE: Ask = Ask { slides: false, motion: Motion::new(), sides: Sides::Both };
pub const SLIDE: Ask = Ask { slides: true, ..MOVE };

impl Ask {
    pub fn run(self, scene: &Scene, movers: Movers, to: Points) -> bulkcast::Result<Moves> {
        let travel = if self.slides { Scene::slide } else { Scene::move_to };
        travel(scene, &movers.sides(self.sides), to, self.motion)
    }
}

/// A row's results, with every bit spelled out.
pub fn spelled(moves: &Moves, row: usize) -> String {
    format!("{:?}", (moves.get(row), moves.corners(row), moves.contacts(row)))
}

pub struct Arena {
    pub subjects: Subjects,
    pub origin: V3,
}

impl Arena {
    pub fn new((precision, origin): (Precision, V3), bodies: &[Body]) -> Self {
        let (label, format) =
            (format!("{precision:?} at {origin:?}"), Format(precision, Layout::Rows));
        let bodies = if origin == [0.0; 3] { bodies.to_vec() } else { moved(bodies, origin) };
        Self { subjects: Subjects::new(label, format, rounded(precision, &bodies)), origin }
    }

    pub fn everywhere(bodies: &[Body]) -> [Self; 3] {
        PLACES.map(|place| Self::new(place, bodies))
    }

    pub fn scalar(&self) -> &Scene {
        &self.subjects.scenes[0].1
    }

    /// The nearest point to `point + offset` that the precision holds.
    pub fn plus(&self, point: V3, offset: V3) -> V3 {
        along(point, 1.0, offset).map(|it| round(self.subjects.precision, it))
    }

    pub fn place(&self, point: V3) -> V3 {
        self.plus(self.origin, point)
    }

    /// A unit in the last place of coordinates up to `size` from the origin.
    pub fn ulp(&self, size: f64) -> f64 {
        let size = round(self.subjects.precision, largest(self.origin) + size);
        step(self.subjects.precision, size, 1) - size
    }

    pub fn pack(&self, points: &[V3]) -> PackedPoints {
        PackedPoints::new(Format(self.subjects.precision, Layout::Rows), points.iter().copied())
    }

    /// What each engine answers, the scalar one first.
    pub fn on_engines<T>(&self, ask: impl Fn(&Scene) -> bulkcast::Result<T>) -> Vec<(&str, T)> {
        self.subjects.scenes.iter().map(|(name, scene)| (*name, ask(scene).unwrap())).collect()
    }

    /// Moves on every engine, which must agree to the bit, and checks the paths.
    #[track_caller]
    pub fn run(&self, ask: Ask, figure: &Figure, from: &[V3], to: &[V3]) -> Moves {
        let (starts, targets) = (self.pack(from), self.pack(to));
        let mut all = self.on_engines(|it| ask.run(it, figure.at(starts.view()), targets.view()));
        let (_, moves) = all.remove(0);
        assert_eq!(moves.ends().precision(), self.subjects.precision);
        for (row, it) in moves.iter().enumerate() {
            let case = || self.case(figure, from[row], to[row]);
            let expected = spelled(&moves, row);
            for (name, other) in &all {
                assert_eq!(spelled(other, row), expected, "{name}, {}", case());
            }
            if it.impact.is_none() && ask.motion == Motion::new() {
                assert_eq!(it.end.map(f64::to_bits), to[row].map(f64::to_bits), "{}", case());
            }
            assert_eq!(it.impact.is_none(), moves.contacts(row).is_empty(), "{}", case());
            let path = [&[from[row]], moves.corners(row), &[it.end]].concat();
            assert!(path.iter().all(|&point| self.plus(point, [0.0; 3]) == point), "{}", case());
            for leg in path.windows(2).filter(|leg| leg[0] != leg[1]) {
                assert!(self.is_open(figure, ask.sides, leg[0], leg[1]), "{leg:?}, {}", case());
            }
        }
        moves
    }

    /// Where one mover ends.
    #[track_caller]
    pub fn end(&self, ask: Ask, figure: &Figure, from: V3, to: V3) -> V3 {
        self.run(ask, figure, &[from], &[to]).get(0).unwrap().end
    }

    pub fn case(&self, figure: &Figure, from: V3, to: V3) -> String {
        let (label, name, size) = (&self.subjects.label, figure.name(), figure.size());
        format!("{label}: {name} of {size} from {from:?} to {to:?}")
    }

    /// Whether the oracle finds that the mover hits nothing on this way.
    pub fn is_open(&self, figure: &Figure, sides: Sides, from: V3, to: V3) -> bool {
        let mover = match *figure {
            Figure::Sphere(radius) => Mover::Sphere(radius),
            Figure::Capsule(size) => Mover::Capsule(half_axis(size), size / 2.0),
            Figure::Box(half) | Figure::Cube(half, _) => Mover::Box([half; 3]),
        };
        let trip = Trip::new(mover, from, to);
        visible(&self.subjects.bodies, u32::MAX).all(|(_, it)| meeting(&trip, &it, sides).is_none())
    }
}

pub fn ends(moves: &Moves) -> Vec<V3> {
    moves.iter().map(|it| it.end).collect()
}
