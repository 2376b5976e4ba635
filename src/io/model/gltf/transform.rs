//! The affine maps of glTF nodes, in `f64`.

use std::array::from_fn;

use super::document::Node;

/// The top three rows of a 4 × 4 matrix.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Transform([[f64; 4]; 3]);

impl Transform {
    pub const IDENTITY: Self =
        Self([[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]);

    pub fn of(node: &Node) -> Self {
        if let Some(columns) = node.matrix {
            return Self(from_fn(|row| from_fn(|column| columns[4 * column + row])));
        }
        let translation = node.translation.unwrap_or([0.0; 3]);
        let scale = node.scale.unwrap_or([1.0; 3]);
        let [x, y, z, w] = node.rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]);
        // Dividing by the norm keeps a quaternion with few digits from scaling the model.
        let s = 2.0 / (x * x + y * y + z * z + w * w);
        let rotation = [
            [1.0 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
            [s * (x * y + z * w), 1.0 - s * (x * x + z * z), s * (y * z - x * w)],
            [s * (x * z - y * w), s * (y * z + x * w), 1.0 - s * (x * x + y * y)],
        ];
        Self(from_fn(|row| {
            let [a, b, c] = from_fn(|column| rotation[row][column] * scale[column]);
            [a, b, c, translation[row]]
        }))
    }

    /// The map that applies `inner` first.
    pub fn after(&self, inner: &Self) -> Self {
        let [x, y, z] = inner.0;
        Self(self.0.map(|[a, b, c, d]| {
            let mut row = from_fn(|column| a * x[column] + b * y[column] + c * z[column]);
            row[3] += d;
            row
        }))
    }

    pub fn apply(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        self.0.map(|[a, b, c, d]| a * x + b * y + c * z + d)
    }

    pub fn mirrors(&self) -> bool {
        let [a, b, c] = self.0;
        let minor = |i: usize, j: usize| b[i] * c[j] - b[j] * c[i];
        a[0] * minor(1, 2) + a[1] * minor(2, 0) + a[2] * minor(0, 1) < 0.0
    }
}
