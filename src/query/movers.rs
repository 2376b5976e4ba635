//! A batch of things that move, with the options of its query.

use super::{Columns, Precision, visibility_options};
use crate::error::{Error, Fault, Result, check_finite};
use crate::geom::{Convex, ConvexKind, Integers, Points, Real, Scalars, Sides, Sweep, common_len};
use crate::scene::{MoverMesh, VisibilityColumns};

/// A batch of shapes that move without turning, borrowed from the caller, and what they can hit.
///
/// Each argument is an array with a row for each mover, or a single value for all of them. Nothing is
/// checked or copied until a query runs. A mover is its shape plus its position exactly, so a box's
/// corners are never rounded.
///
/// ```
/// use bulkcast::{Movers, Sides};
///
/// let centers = [[0.0_f32, 0.0, 1.0], [3.0, 0.0, 1.0]];
/// let crowd = Movers::boxes(&centers, [0.3_f32, 0.3, 0.9]).sides(Sides::Front);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Movers<'a> {
    pub(crate) positions: Points<'a>,
    pub(crate) kind: MoverKind<'a>,
    /// The columns of each mesh's quaternion.
    pub(crate) rotations: Option<[Scalars<'a>; 4]>,
    pub(crate) sides: Sides,
    pub(crate) skip_invalid: bool,
    pub(crate) visibility: VisibilityColumns<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum MoverKind<'a> {
    /// With their radii.
    Spheres(Scalars<'a>),
    /// With their half extents.
    Boxes(Points<'a>),
    /// With their half axes and their radii.
    Capsules(Points<'a>, Scalars<'a>),
    Mesh(&'a MoverMesh),
}

impl<'a> Movers<'a> {
    /// Spheres. Each radius must be positive: a moving point is a [segment](crate::Rays::segments).
    pub fn spheres(centers: impl Into<Points<'a>>, radii: impl Into<Scalars<'a>>) -> Self {
        Self::new(centers.into(), MoverKind::Spheres(radii.into()))
    }

    /// Axis-aligned boxes. Each half extent must be positive.
    pub fn boxes(centers: impl Into<Points<'a>>, half_extents: impl Into<Points<'a>>) -> Self {
        Self::new(centers.into(), MoverKind::Boxes(half_extents.into()))
    }

    /// Capsules, each around the segment from its centre less its half axis to its centre plus that. A half axis may
    /// point any way, or be zero. Each radius must be positive.
    pub fn capsules(
        centers: impl Into<Points<'a>>,
        half_axes: impl Into<Points<'a>>,
        radii: impl Into<Scalars<'a>>,
    ) -> Self {
        Self::new(centers.into(), MoverKind::Capsules(half_axes.into(), radii.into()))
    }

    /// Copies of one mesh, each with a position added to its vertices.
    pub fn mesh(positions: impl Into<Points<'a>>, mesh: &'a MoverMesh) -> Self {
        Self::new(positions.into(), MoverKind::Mesh(mesh))
    }

    pub(crate) fn new(positions: Points<'a>, kind: MoverKind<'a>) -> Self {
        Self {
            positions,
            kind,
            rotations: None,
            sides: Sides::Both,
            skip_invalid: false,
            visibility: VisibilityColumns::default(),
        }
    }

    /// Turns each row's mesh about its own origin, as [`Transform::quaternion`](crate::Transform::quaternion)
    /// does. Faces are turned as they are needed, which takes time, so prefer [`MoverMesh::posed`] where all rows
    /// share a pose. For meshes only.
    #[must_use]
    pub fn rotations<T: Real>(self, quaternions: &'a [[T; 4]]) -> Self {
        let column = |part| Scalars::interleaved(T::erase(quaternions.as_flattened()), 4, part);
        Self { rotations: Some([0, 1, 2, 3].map(column)), ..self }
    }

    /// Keeps only the triangles whose front, or back, the motion opposes. The default is all triangles.
    /// With [`Sides::Front`], a mover inside a solid can leave it. Other primitives always count.
    #[must_use]
    pub fn sides(self, sides: Sides) -> Self {
        Self { sides, ..self }
    }

    /// As [`Rays::skip_invalid`](crate::Rays::skip_invalid), for a mover's own numbers and its target. A skipped mover
    /// touches nothing, and ends at its position as that was given, NaN and all.
    #[must_use]
    pub fn skip_invalid(self, skip_invalid: bool) -> Self {
        Self { skip_invalid, ..self }
    }

    /// Lets a mover meet only the objects whose [mask](crate::Object::mask) shares a bit with its own.
    /// By default all bits are set. For scenes only.
    #[must_use]
    pub fn masks(mut self, masks: impl Into<Integers<'a>>) -> Self {
        self.visibility.masks = Some(masks.into());
        self
    }

    visibility_options!();

    /// The name of the array of sizes that must be positive, and its columns.
    pub(crate) fn sizes(&self) -> (&'static str, &[Scalars<'a>]) {
        match &self.kind {
            MoverKind::Spheres(radii) | MoverKind::Capsules(_, radii) => {
                ("radii", std::slice::from_ref(radii))
            }
            MoverKind::Boxes(half_extents) => ("half_extents", &half_extents.0),
            MoverKind::Mesh(_) => ("mesh", &[]),
        }
    }

    /// The columns of capsules' half axes.
    pub(crate) fn half_axes(&self) -> &[Scalars<'a>] {
        if let MoverKind::Capsules(half_axes, _) = &self.kind { &half_axes.0 } else { &[] }
    }

    /// The mover in `row`, unchecked, unless it is a mesh.
    #[inline(always)]
    pub(crate) fn convex(&self, row: usize) -> Option<Convex> {
        Some(match &self.kind {
            MoverKind::Spheres(radii) => Convex::Sphere(radii.get(row)),
            MoverKind::Boxes(half_extents) => Convex::Box(half_extents.get(row)),
            MoverKind::Capsules(half_axes, radii) => match half_axes.get(row) {
                [0.0, 0.0, 0.0] => Convex::Sphere(radii.get(row)),
                half_axis => Convex::Capsule(half_axis, radii.get(row)),
            },
            MoverKind::Mesh(_) => return None,
        })
    }

    /// `None` for meshes.
    pub(crate) fn convex_kind(&self) -> Option<ConvexKind> {
        match self.kind {
            MoverKind::Spheres(_) => Some(ConvexKind::Sphere),
            MoverKind::Boxes(_) => Some(ConvexKind::Box),
            MoverKind::Capsules(..) => Some(ConvexKind::Capsule),
            MoverKind::Mesh(_) => None,
        }
    }

    /// An error for meshes, which cannot do this.
    pub(crate) fn refuse_meshes(&self, what: &str) -> Result<()> {
        self.convex_kind().map(drop).ok_or_else(|| {
            Error::Unsupported(format!("only spheres, boxes and capsules can {what}"))
        })
    }

    /// The name of the array of positions.
    pub(crate) fn positions_name(&self) -> &'static str {
        if self.convex_kind().is_some() { "centers" } else { "positions" }
    }

    /// The quaternion in `row`, if there are any.
    pub(crate) fn rotation(&self, row: usize) -> Option<[f64; 4]> {
        self.rotations.map(|columns| columns.map(|column| column.get(row)))
    }
}

/// Movers, and where each is bound.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sweeps<'a> {
    pub movers: Movers<'a>,
    pub to: Points<'a>,
}

impl<'a> Sweeps<'a> {
    /// The number of sweeps, if the arrays agree on it.
    pub fn rows(&self) -> Result<usize> {
        let Movers { positions, rotations, visibility, .. } = self.movers;
        if rotations.is_some() && self.movers.convex_kind().is_some() {
            return Err(Error::argument(
                "rotations",
                "applies to meshes, not to spheres, boxes or capsules",
            ));
        }
        let (name, sizes) = self.movers.sizes();
        let half_axes = self.movers.half_axes().iter().map(|column| ("half_axes", column.len()));
        let sizes = half_axes.chain(sizes.iter().map(|column| (name, column.len())));
        let rotations = ("rotations", rotations.and_then(|columns| columns[0].len()));
        let options = [rotations].into_iter().chain(visibility.lens());
        let movers =
            positions.lens(self.movers.positions_name()).into_iter().chain(sizes).chain(options);
        common_len(movers.chain(self.to.lens("to")))
    }

    pub fn precision(&self) -> Precision {
        let points = self.movers.positions.precision().max(self.to.precision());
        let columns = self.movers.sizes().1.iter().chain(self.movers.rotations.iter().flatten());
        let rows = columns
            .chain(self.movers.half_axes())
            .map(Scalars::precision)
            .fold(points, Precision::max);
        match self.movers.kind {
            MoverKind::Mesh(mesh) => rows.max(mesh.precision()),
            MoverKind::Spheres(_) | MoverKind::Boxes(_) | MoverKind::Capsules(..) => rows,
        }
    }

    pub fn columns_mut(&mut self) -> Columns<'_, 'a> {
        let (mut columns, name) = (Columns::default(), self.movers.positions_name());
        let Movers { positions, kind, rotations, visibility, .. } = &mut self.movers;
        columns.finite(name, &mut positions.0);
        rotations.iter_mut().for_each(|it| columns.finite("rotations", it));
        match kind {
            MoverKind::Spheres(radii) => columns.finite("radii", std::slice::from_mut(radii)),
            MoverKind::Boxes(half_extents) => columns.finite("half_extents", &mut half_extents.0),
            MoverKind::Capsules(half_axes, radii) => {
                columns.finite("half_axes", &mut half_axes.0);
                columns.finite("radii", std::slice::from_mut(radii));
            }
            MoverKind::Mesh(_) => {}
        }
        columns.finite("to", &mut self.to.0);
        columns.integers(visibility.given_mut());
        columns
    }

    /// Checks the numbers in `row`.
    pub fn check(&self, row: usize) -> Result<()> {
        check_finite(&self.movers.positions.get(row), self.movers.positions_name(), row)?;
        if let Some(quaternion) = self.movers.rotation(row) {
            check_finite(&quaternion, "rotations", row)?;
            if quaternion == [0.0; 4] {
                return Err(Fault::NotPositive(0.0).at("rotations", row));
            }
        }
        for column in self.movers.half_axes() {
            check_finite(&[column.get(row)], "half_axes", row)?;
        }
        let (name, sizes) = self.movers.sizes();
        for size in sizes.iter().map(|column| column.get(row)) {
            check_finite(&[size], name, row)?;
            if size <= 0.0 {
                return Err(Fault::NotPositive(size).at(name, row));
            }
        }
        check_finite(&self.to.get(row), "to", row)
    }

    /// The sweep in `row`, unchecked.
    #[inline(always)]
    pub fn get(&self, row: usize) -> Sweep {
        let body = self.movers.convex(row).expect("meshes have a job of their own");
        Sweep {
            from: self.movers.positions.get(row),
            to: self.to.get(row),
            body,
            sides: self.movers.sides,
        }
    }

    /// The first sweep, standing for every row.
    pub fn broadcast(&self) -> Self {
        let kind = match self.movers.kind {
            MoverKind::Spheres(radii) => MoverKind::Spheres(radii.broadcast()),
            MoverKind::Boxes(half_extents) => MoverKind::Boxes(half_extents.broadcast()),
            MoverKind::Capsules(half_axes, radii) => {
                MoverKind::Capsules(half_axes.broadcast(), radii.broadcast())
            }
            mesh @ MoverKind::Mesh(_) => mesh,
        };
        let positions = self.movers.positions.broadcast();
        Self { movers: Movers { positions, kind, ..self.movers }, to: self.to.broadcast() }
    }
}
