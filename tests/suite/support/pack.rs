//! Lays plain numbers out as a caller would: in either precision, as rows, columns or a wider table.

use std::collections::HashMap;

use bulkcast::{Engine, Floats, NONE, Nearness, Object, Points, Precision, Rays, Scene, Shapes};

use super::{Body, Delta, Primitive, Probe, V3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// Rows of three. A scene's triangles are an indexed mesh.
    Rows,
    Columns,
    /// The middle of rows of five.
    Table,
}

pub const LAYOUTS: [Layout; 3] = [Layout::Rows, Layout::Columns, Layout::Table];

#[derive(Clone, Copy, Debug)]
pub struct Format(pub Precision, pub Layout);

impl Format {
    pub const F32: Self = Self(Precision::F32, Layout::Rows);
    pub const F64: Self = Self(Precision::F64, Layout::Rows);
}

pub fn floats(precision: Precision, numbers: impl IntoIterator<Item = f64>) -> Floats {
    let narrow = |number: f64| {
        assert!(f64::from(number as f32) == number || number.is_nan(), "{number} is no f32");
        number as f32
    };
    match precision {
        Precision::F32 => Floats::F32(numbers.into_iter().map(narrow).collect()),
        Precision::F64 => Floats::F64(numbers.into_iter().collect()),
    }
}

pub enum PackedPoints {
    Table { numbers: Floats, width: usize, column: usize },
    Columns([Floats; 3]),
}

impl PackedPoints {
    pub fn new(Format(precision, layout): Format, points: impl IntoIterator<Item = V3>) -> Self {
        let points: Vec<V3> = points.into_iter().collect();
        match layout {
            Layout::Rows => {
                let numbers = floats(precision, points.into_iter().flatten());
                Self::Table { numbers, width: 3, column: 0 }
            }
            Layout::Table => {
                let rows = points.iter().flat_map(|&[x, y, z]| [f64::NAN, x, y, z, f64::NAN]);
                Self::Table { numbers: floats(precision, rows), width: 5, column: 1 }
            }
            Layout::Columns => {
                Self::Columns([0, 1, 2].map(|i| floats(precision, points.iter().map(|p| p[i]))))
            }
        }
    }

    pub fn view(&self) -> Points<'_> {
        match self {
            Self::Table { numbers, width, column } => match numbers {
                Floats::F32(table) => Points::of_table(table, *width, *column).unwrap(),
                Floats::F64(table) => Points::of_table(table, *width, *column).unwrap(),
            },
            Self::Columns([x, y, z]) => Points::columns(x, y, z),
        }
    }
}

/// Whether δ is `true`, and any distances.
pub struct PackedDeltas(bool, Vec<f64>);

impl PackedDeltas {
    pub fn new(deltas: impl Iterator<Item = Delta> + Clone) -> Self {
        let distance =
            |delta| if let Delta::Distance(distance) = delta { Some(distance) } else { None };
        Self(deltas.clone().any(|it| it != Delta::Off), deltas.filter_map(distance).collect())
    }

    pub fn view(&self) -> Nearness<'_> {
        match &self.1[..] {
            [] => self.0.into(),
            [first, rest @ ..] if rest.iter().all(|it| it == first) => (*first).into(),
            all => all.into(),
        }
    }
}

/// A batch. Options that every row leaves at their default are not passed.
pub struct PackedRays {
    points: [PackedPoints; 2],
    are_segments: bool,
    ranges: Option<[Floats; 2]>,
    masks: Option<Vec<u32>>,
    ignore: Option<(Vec<u32>, Vec<u32>)>,
    deltas: [PackedDeltas; 2],
}

impl PackedRays {
    pub fn new(format: Format, probes: &[Probe]) -> Self {
        let rows = || probes.iter();
        Self {
            points: [
                PackedPoints::new(format, rows().map(|it| it.origin)),
                PackedPoints::new(format, rows().map(|it| it.head)),
            ],
            are_segments: rows().any(|it| it.is_segment),
            ranges: (!rows().all(Probe::has_default_range)).then(|| {
                [
                    floats(format.0, rows().map(|it| it.tmin)),
                    floats(format.0, rows().map(|it| it.tmax)),
                ]
            }),
            masks: rows().any(|it| it.mask != u32::MAX).then(|| rows().map(|it| it.mask).collect()),
            ignore: rows()
                .any(|it| it.ignore.1 != NONE)
                .then(|| rows().map(|it| it.ignore).unzip()),
            deltas: [0, 1].map(|end| PackedDeltas::new(rows().map(|it| it.on_surface[end]))),
        }
    }

    pub fn view(&self) -> Rays<'_> {
        let [origins, heads] = self.points.each_ref().map(PackedPoints::view);
        let mut rays = match self.are_segments {
            true => Rays::segments(origins, heads),
            false => Rays::new(origins, heads),
        };
        rays = rays.start_on_surface(self.deltas[0].view()).end_on_surface(self.deltas[1].view());
        if let Some([tmin, tmax]) = &self.ranges {
            rays = rays.tmin(tmin).tmax(tmax);
        }
        if let Some(masks) = &self.masks {
            rays = rays.masks(masks);
        }
        match &self.ignore {
            Some((objects, primitives)) => rays.ignore_in(objects, primitives),
            None => rays,
        }
    }
}

/// Primitives of one kind.
pub struct PackedShapes {
    /// Three arrays for triangles, two for boxes and capsules, and one for spheres.
    points: Vec<PackedPoints>,
    radii: Floats,
}

impl PackedShapes {
    pub fn new(format: Format, primitives: &[Primitive]) -> Self {
        let (mut points, mut radii) = (Vec::new(), Vec::new());
        for primitive in primitives {
            match *primitive {
                Primitive::Triangle(corners) => points.extend(corners),
                Primitive::Box(min, max) => points.extend([min, max]),
                Primitive::Sphere(center, radius) => {
                    points.push(center);
                    radii.push(radius);
                }
                Primitive::Capsule(ends, radius) => {
                    points.extend(ends);
                    radii.push(radius);
                }
            }
        }
        let arrays = points.len().checked_div(primitives.len()).unwrap_or(3);
        let array = |at| PackedPoints::new(format, points.iter().copied().skip(at).step_by(arrays));
        Self { points: (0..arrays).map(array).collect(), radii: floats(format.0, radii) }
    }

    pub fn view(&self) -> Shapes<'_> {
        match &self.points[..] {
            [a, b, c] => Shapes::triangles(a.view(), b.view(), c.view()),
            [a, b] if !self.radii.is_empty() => Shapes::capsules(a.view(), b.view(), &self.radii),
            [mins, maxs] => Shapes::boxes(mins.view(), maxs.view()),
            centers => Shapes::spheres(centers[0].view(), &self.radii),
        }
    }
}

pub enum PackedBody {
    Mesh(PackedPoints, Vec<[u32; 3]>),
    Shapes(PackedShapes),
}

impl PackedBody {
    pub fn new(format: Format, body: &Body) -> Self {
        match (body.primitives.first(), format.1) {
            (Some(Primitive::Triangle(_)), Layout::Rows) => {
                let (vertices, faces) = indexed(body);
                Self::Mesh(PackedPoints::new(format, vertices), faces)
            }
            _ => Self::Shapes(PackedShapes::new(format, &body.primitives)),
        }
    }

    pub fn view(&self) -> Object<'_> {
        match self {
            Self::Mesh(vertices, faces) => Object::mesh(vertices.view(), faces),
            Self::Shapes(shapes) => shapes.view().into(),
        }
    }
}

/// A body's triangles over shared vertices.
pub fn indexed(body: &Body) -> (Vec<V3>, Vec<[u32; 3]>) {
    let (mut vertices, mut known) = (Vec::new(), HashMap::new());
    let mut index = |corner: V3| {
        *known.entry(corner.map(f64::to_bits)).or_insert_with(|| {
            vertices.push(corner);
            vertices.len() as u32 - 1
        })
    };
    let faces = body.primitives.iter().filter_map(|primitive| match primitive {
        Primitive::Triangle(corners) => Some(corners.map(&mut index)),
        _ => None,
    });
    let faces = faces.collect();
    (vertices, faces)
}

pub fn build(engine: &Engine, format: Format, bodies: &[Body]) -> Scene {
    let packed: Vec<_> = bodies.iter().map(|body| PackedBody::new(format, body)).collect();
    engine.scene(packed.iter().zip(bodies).map(|(it, body)| it.view().mask(body.mask))).unwrap()
}
