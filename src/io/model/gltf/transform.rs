//! The affine map of a glTF node, in `f64`.

use std::array::from_fn;

use super::document::Node;
use crate::geom::Transform;

pub(super) fn of(node: &Node) -> Transform {
    node.matrix.map_or_else(|| composed(node.translation, node.rotation, node.scale), of_columns)
}

pub(super) fn of_columns(columns: [f64; 16]) -> Transform {
    let rows = from_fn(|row| from_fn(|column| columns[4 * column + row]));
    Transform::new(rows, from_fn(|row| columns[12 + row]))
}

/// The scale, then the quaternion's turn, then the translation.
pub(super) fn composed(
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
) -> Transform {
    let scale = scale.unwrap_or([1.0; 3]);
    let [x, y, z, w] = rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]);
    // Dividing by the norm keeps a quaternion with few digits from scaling the model.
    // `Transform::quaternion` rounds differently, and would move the vertices.
    let s = 2.0 / (x * x + y * y + z * z + w * w);
    let rotation = [
        [1.0 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
        [s * (x * y + z * w), 1.0 - s * (x * x + z * z), s * (y * z - x * w)],
        [s * (x * z - y * w), s * (y * z + x * w), 1.0 - s * (x * x + y * y)],
    ];
    let rows = rotation.map(|row| from_fn(|column| row[column] * scale[column]));
    Transform::new(rows, translation.unwrap_or([0.0; 3]))
}
