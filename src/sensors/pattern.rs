//! A sensor's rays in its own coordinates, as a vector for each row and one for each column of its picture.

use crate::error::Result;
use crate::geom::Transform;
use crate::memory::try_reserve;
use crate::vector::{Each, Vec3, add, normalize};

/// How a ray comes from its row's and its column's vector.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    /// Its direction is their sum with the base, at unit length.
    Pinhole,
    /// Its origin is that sum.
    Orthographic,
    /// Its direction is their product, component by component.
    Lidar,
}

#[derive(Debug)]
pub(crate) struct Pattern {
    pub form: Form,
    pub base: Vec3,
    /// The origin or the direction that all rays have.
    pub shared: Vec3,
    /// Both are empty if either would be.
    pub rows: Vec<Vec3>,
    pub columns: Vec<Vec3>,
}

impl Pattern {
    /// The vectors of `shape[0]` rows and `shape[1]` columns. `vector` gets which of those, and an index.
    pub fn tables(
        shape: [usize; 2],
        vector: impl Fn(usize, usize) -> Vec3,
    ) -> Result<[Vec<Vec3>; 2]> {
        let (shape, mut tables) =
            (if shape.contains(&0) { [0; 2] } else { shape }, [Vec::new(), Vec::new()]);
        // This refuses at once what could never be cast.
        try_reserve(&mut Vec::<u8>::new(), shape[0].saturating_mul(shape[1]))?;
        for (axis, table) in tables.iter_mut().enumerate() {
            try_reserve(table, shape[axis])?;
            table.extend((0..shape[axis]).map(|at| vector(axis, at)));
        }
        Ok(tables)
    }

    /// The number of rays.
    pub fn len(&self) -> usize {
        self.rows.len() * self.columns.len()
    }

    /// The origin and the direction of one, perhaps under a pose.
    #[inline]
    pub fn ray(&self, pose: Option<&Transform>, row: usize, column: usize) -> [Vec3; 2] {
        let (down, across) = (self.rows[row], self.columns[column]);
        let sum = || add(self.base, add(across, down));
        let [origin, direction] = match self.form {
            Form::Pinhole => [self.shared, normalize(sum()).unwrap_or(self.base)],
            Form::Orthographic => [sum(), self.shared],
            Form::Lidar => [self.shared, [0, 1, 2].each(|axis| down[axis] * across[axis])],
        };
        let Some(pose) = pose else { return [origin, direction] };
        let turned = Transform { translation: [0.0; 3], ..*pose }.apply(direction);
        let origin = if self.form == Form::Lidar { pose.translation } else { pose.apply(origin) };
        [origin, normalize(turned).unwrap_or_default()]
    }
}
