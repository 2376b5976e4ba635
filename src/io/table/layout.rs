//! What a table may hold, and the columns of each kind.

/// What the caller needs a table to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Expect {
    /// [`Layout::Rays`] or [`Layout::RaysWithRange`].
    Rays,
    /// [`Layout::Segments`], which also serves for moves.
    Segments,
    /// [`Layout::Points`].
    Points,
    /// [`Layout::Spheres`], [`Layout::Boxes`], [`Layout::Capsules`] or [`Layout::Triangles`].
    Primitives,
    /// [`Layout::Poses`] or [`Layout::SquarePoses`].
    Poses,
    /// [`Layout::PointsWithNormals`].
    PointsWithNormals,
    /// [`Layout::Directions`] or [`Layout::Angles`], or one of them with weights.
    Directions,
}

/// What the rows of a table are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// `ox oy oz dx dy dz`.
    Rays,
    /// `ox oy oz dx dy dz tmin tmax`. If the file has only one end, the other is 0 or infinity.
    RaysWithRange,
    /// `ax ay az bx by bz`.
    Segments,
    /// `x y z`.
    Points,
    /// `x y z radius`.
    Spheres,
    /// `xmin ymin zmin xmax ymax zmax`.
    Boxes,
    /// `ax ay az bx by bz cx cy cz`.
    Triangles,
    /// `m00 m01 m02 m03 m10` … `m23`: three rows of a matrix, each of three factors and an offset.
    Poses,
    /// `m00` … `m33`: the same with a fourth row.
    SquarePoses,
    /// `x y z nx ny nz`.
    PointsWithNormals,
    /// `x y z`, which also serves for targets.
    Directions,
    /// `x y z weight`.
    WeightedDirections,
    /// `azimuth elevation`.
    Angles,
    /// `azimuth elevation weight`.
    WeightedAngles,
    /// `ax ay az bx by bz radius`.
    Capsules,
}

const MATRIX: [&str; 16] = [
    "m00", "m01", "m02", "m03", "m10", "m11", "m12", "m13", "m20", "m21", "m22", "m23", "m30",
    "m31", "m32", "m33",
];

impl Layout {
    /// The names of the columns, in the order in which a chunk holds them.
    pub fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Rays => &["ox", "oy", "oz", "dx", "dy", "dz"],
            Self::RaysWithRange => &["ox", "oy", "oz", "dx", "dy", "dz", "tmin", "tmax"],
            Self::Segments => &["ax", "ay", "az", "bx", "by", "bz"],
            Self::Points | Self::Directions => &["x", "y", "z"],
            Self::Spheres => &["x", "y", "z", "radius"],
            Self::Capsules => &["ax", "ay", "az", "bx", "by", "bz", "radius"],
            Self::Boxes => &["xmin", "ymin", "zmin", "xmax", "ymax", "zmax"],
            Self::Triangles => &["ax", "ay", "az", "bx", "by", "bz", "cx", "cy", "cz"],
            Self::Poses => &MATRIX[..12],
            Self::SquarePoses => &MATRIX,
            Self::PointsWithNormals => &["x", "y", "z", "nx", "ny", "nz"],
            Self::WeightedDirections => &["x", "y", "z", "weight"],
            Self::Angles => &["azimuth", "elevation"],
            Self::WeightedAngles => &["azimuth", "elevation", "weight"],
        }
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Rays => "rays",
            Self::RaysWithRange => "rays with a range",
            Self::Segments => "segments",
            Self::Points => "points",
            Self::Spheres => "spheres",
            Self::Boxes => "boxes",
            Self::Capsules => "capsules",
            Self::Triangles => "triangles",
            Self::Poses => "3 × 4 poses",
            Self::SquarePoses => "4 × 4 poses",
            Self::PointsWithNormals => "points with normals",
            Self::Directions => "directions",
            Self::WeightedDirections => "directions with weights",
            Self::Angles => "angles",
            Self::WeightedAngles => "angles with weights",
        }
    }

    pub(super) fn describe(self) -> String {
        format!("{} ({} columns: {})", self.noun(), self.columns().len(), self.columns().join(" "))
    }

    /// What its columns are, in their order.
    pub(super) fn meaning(self) -> String {
        let names = self.columns().join(" ");
        match self {
            Self::Rays => format!("origin and direction ({names})"),
            Self::RaysWithRange => format!("origin, direction and range ({names})"),
            _ => format!("{} ({names})", self.noun()),
        }
    }

    /// Why a row with these cells is not a valid primitive.
    pub(in crate::io) fn fault(self, cell: impl Fn(usize) -> f64) -> Option<String> {
        let names = self.columns();
        let show = |column: usize| format!("{} is {}", names[column], cell(column));
        if let Some(column) = (0..names.len()).find(|&column| !cell(column).is_finite()) {
            return Some(format!("{}, but must be finite", show(column)));
        }
        match self {
            Self::Spheres | Self::Capsules => {
                let radius = names.len() - 1;
                (cell(radius) < 0.0).then(|| format!("{}, but must not be negative", show(radius)))
            }
            Self::Boxes => (0..3)
                .find(|&axis| cell(axis) > cell(axis + 3))
                .map(|axis| format!("min exceeds max: {} and {}", show(axis), show(axis + 3))),
            _ => None,
        }
    }
}

impl Expect {
    /// The first is that of a table without rows or header.
    pub(super) fn layouts(self) -> &'static [Layout] {
        match self {
            Self::Rays => &[Layout::Rays, Layout::RaysWithRange],
            Self::Segments => &[Layout::Segments],
            Self::Points => &[Layout::Points],
            Self::Primitives => {
                &[Layout::Triangles, Layout::Spheres, Layout::Boxes, Layout::Capsules]
            }
            Self::Poses => &[Layout::Poses, Layout::SquarePoses],
            Self::PointsWithNormals => &[Layout::PointsWithNormals],
            Self::Directions => &[
                Layout::Directions,
                Layout::WeightedDirections,
                Layout::Angles,
                Layout::WeightedAngles,
            ],
        }
    }

    pub(super) fn describe(self) -> String {
        self.layouts().iter().map(|layout| layout.describe()).collect::<Vec<_>>().join(" or ")
    }
}
