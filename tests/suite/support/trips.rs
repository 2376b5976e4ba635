//! Sweeps as plain numbers, and those that are hardest for a given primitive.

use bulkcast::{Floats, Movers, NONE, Points};

use super::{
    Body, Dice, Format, Id, PackedPoints, Primitive, V3, along, floats, normalized, outer, round,
    shifted, step, visible,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mover {
    Sphere(f64),
    Box(V3),
    /// A half axis and a radius.
    Capsule(V3, f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MoverKind {
    Sphere,
    Box,
    Capsule,
}

pub const MOVER_KINDS: [MoverKind; 3] = [MoverKind::Sphere, MoverKind::Box, MoverKind::Capsule];

impl Mover {
    pub fn reach(self) -> V3 {
        match self {
            Self::Sphere(radius) => [radius; 3],
            Self::Box(half) => half,
            Self::Capsule(half, radius) => half.map(|it| (it.abs() + radius).next_up()),
        }
    }

    /// The half extents or the half axis, and the radius.
    fn sizes(self) -> (V3, f64) {
        match self {
            Self::Sphere(radius) => ([0.0; 3], radius),
            Self::Box(half) => (half, 0.0),
            Self::Capsule(half, radius) => (half, radius),
        }
    }

    /// A sphere and a cube that reach this far.
    pub fn both(reach: f64) -> [Self; 2] {
        [Self::Sphere(reach), Self::Box([reach; 3])]
    }
}

/// One row of a batch of sweeps.
#[derive(Clone, Copy, Debug)]
pub struct Trip {
    pub mover: Mover,
    pub from: V3,
    pub to: V3,
    pub mask: u32,
    pub ignore: Id,
}

impl Trip {
    pub fn new(mover: Mover, from: V3, to: V3) -> Self {
        Self { mover, from, to, mask: u32::MAX, ignore: (0, NONE) }
    }
}

/// A batch of one kind of mover. Options that every row leaves at their default are not passed.
pub struct PackedTrips {
    first: Option<Mover>,
    /// Starts, ends, and half extents or half axes.
    points: [PackedPoints; 3],
    radii: Floats,
    masks: Option<Vec<u32>>,
    ignore: Option<(Vec<u32>, Vec<u32>)>,
}

impl PackedTrips {
    pub fn new(format: Format, trips: &[Trip]) -> Self {
        let rows = || trips.iter();
        let columns: [fn(&Trip) -> V3; 3] = [|it| it.from, |it| it.to, |it| it.mover.sizes().0];
        Self {
            first: trips.first().map(|it| it.mover),
            points: columns.map(|column| PackedPoints::new(format, rows().map(column))),
            radii: floats(format.0, rows().map(|it| it.mover.sizes().1)),
            masks: rows().any(|it| it.mask != u32::MAX).then(|| rows().map(|it| it.mask).collect()),
            ignore: rows()
                .any(|it| it.ignore.1 != NONE)
                .then(|| rows().map(|it| it.ignore).unzip()),
        }
    }

    pub fn movers(&self) -> Movers<'_> {
        let [centers, _, halves] = self.points.each_ref().map(PackedPoints::view);
        let mut movers = match self.first {
            Some(Mover::Sphere(_)) | None => Movers::spheres(centers, &self.radii),
            Some(Mover::Box(_)) => Movers::boxes(centers, halves),
            Some(Mover::Capsule(..)) => Movers::capsules(centers, halves, &self.radii),
        };
        if let Some(masks) = &self.masks {
            movers = movers.masks(masks);
        }
        match &self.ignore {
            Some((objects, primitives)) => movers.ignore_in(objects, primitives),
            None => movers,
        }
    }

    pub fn to(&self) -> Points<'_> {
        self.points[1].view()
    }
}

impl Dice {
    /// A positive size of this precision.
    fn size(&self, size: f64) -> f64 {
        round(self.precision, size).max(step(self.precision, 0.0, 1))
    }

    /// Of about this size: zero, tiny, upright, on the lattice, along an edge or a face of `target`, or nearly so.
    fn half_axis(&mut self, target: &Primitive, unit: f64) -> V3 {
        let chord = match *target {
            Primitive::Capsule([a, b], _) => along(b, -1.0, a),
            _ => along(self.feature(target), -1.0, self.feature(target)),
        };
        let (half, factor) = match self.rng.u32(..12) {
            0 => (self.lattice(1), self.pick(&[0.0, shifted(unit, -20), shifted(unit, -45)])),
            1..4 => (self.pick(&[[1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0]]), unit),
            4 | 5 => (self.lattice(2), unit / 2.0),
            6..9 => (chord, self.pick(&[0.25, 0.5, -1.0])),
            9 => (self.nudge(chord), 0.5),
            _ => (self.point(), unit),
        };
        self.round(half.map(|at| at * factor))
    }

    /// A mover of about this size, and a point of its surface with the normal there.
    fn mover(&mut self, kind: MoverKind, target: &Primitive, unit: f64) -> (Mover, V3, V3) {
        let (any, small) = (0.1 + self.rng.f64(), self.rng.i32(-30..0));
        let unit = if self.one_in(10) { shifted(unit, small) } else { unit };
        if kind != MoverKind::Box {
            let radius = self.pick(&[0.25, 0.5, 1.0, 0.375, 0.75, 0.625, any]) * unit;
            let radius = self.size(radius);
            if kind == MoverKind::Capsule {
                let half = self.half_axis(target, unit);
                let radius = radius * self.pick(&[1.0, 0.5, 0.125]);
                let radius = self.size(radius);
                let [foot, radial] = self.spoke([half.map(|it| -it), half], radius);
                let normal = normalized(radial).unwrap_or_default();
                return (Mover::Capsule(half, radius), along(foot, 1.0, radial), normal);
            }
            let rim = self.feature(&Primitive::Sphere([0.0; 3], radius));
            return (Mover::Sphere(radius), rim, rim.map(|at| at / unit.max(radius)));
        }
        let half =
            [(); 3].map(|()| self.pick(&[0.25, 0.5, 1.0, any]) * unit).map(|it| self.size(it));
        let rim = self.feature(&Primitive::Box(half.map(|it| -it), half));
        (Mover::Box(half), rim, [0, 1, 2].map(|i| (rim[i] / half[i]).trunc()))
    }

    /// A sweep that only just hits or misses `target`: it starts, ends or passes where the two touch.
    pub fn trip(&mut self, target: &Primitive, kind: MoverKind) -> Trip {
        let (aim, unit) = (self.feature(target), self.unit(target));
        let (mover, rim, normal) = self.mover(kind, target, unit);
        let (touching, any) = (along(aim, -1.0, rim), self.lattice(2));
        let far = if self.one_in(6) { self.rng.i32(0..30) } else { self.rng.i32(-1..3) };
        let way = match self.rng.u32(..8) {
            0 | 1 => self.point().map(|at| at * unit),
            2 => outer(normal, any).map(|at| at * unit),
            3 => normal.map(|at| at * unit),
            // Along an edge, or in a face.
            4 => along(self.feature(target), -1.0, aim),
            5 => any.map(|at| (at / 2.0).trunc() * unit),
            _ => any.map(|at| at * unit),
        };
        let (way, noise) = (way.map(|at| shifted(at, far)), self.pick(&[0.0, 0.0, 0.0, 1.0]));
        let touching = along(touching, noise * unit, self.point());
        let [before, after] = self.pick(&[[-1.0, 0.0], [0.0, 1.0], [-1.0, 1.0], [-1.0, 2.0]]);
        let [mut from, mut to] = [before, after].map(|it| self.round(along(touching, it, way)));
        match self.rng.u32(..6) {
            0 => from = self.nudge(from),
            1 => to = self.nudge(to),
            _ => {}
        }
        Trip::new(mover, from, to)
    }

    /// Hard sweeps for a scene. With `options`, they have masks and ignore primitives.
    pub fn trips(
        &mut self,
        bodies: &[Body],
        count: usize,
        kind: MoverKind,
        options: bool,
    ) -> Vec<Trip> {
        let all: Vec<_> = visible(bodies, u32::MAX).collect();
        let trip = |_| {
            let ((id, target), (other, _)) = (self.pick(&all), self.pick(&all));
            let trip = self.trip(&target, kind);
            if !options {
                return trip;
            }
            Trip { mask: self.mask(), ignore: self.pick(&[id, other, trip.ignore]), ..trip }
        };
        (0..count).map(trip).collect()
    }
}
