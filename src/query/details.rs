//! The optional values of a hit.

use std::ops::BitOr;

/// The values to compute for each hit beyond `t`, primitive and side. Combine them with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Details(u32);

impl Details {
    /// Nothing more: the fastest.
    pub const NONE: Self = Self(0);
    /// The point that was hit.
    pub const POINT: Self = Self(1);
    /// The unit geometric normal there.
    pub const NORMAL: Self = Self(2);
    /// The weights of a triangle's second and third corner.
    pub const UV: Self = Self(4);
    /// The face of a box.
    pub const FACE: Self = Self(8);
    /// Point, normal, weights and face.
    pub const ALL: Self = Self(15);

    /// Whether everything in `other` is asked for.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Details {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
