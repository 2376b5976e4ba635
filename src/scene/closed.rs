//! Whether a mesh has an inside.

use super::baked::Baked;
use crate::vector::Each;

/// Whether every edge, by position, is used an even number of times. An edge of no length bounds
/// nothing, and is passed over.
pub(super) fn is_closed(mesh: &Baked) -> bool {
    if mesh.geometry.kind.is_solid() {
        return true;
    }
    let welded = weld(mesh);
    let mut edges = Vec::with_capacity(3 * mesh.geometry.len());
    for triangle in 0..mesh.geometry.len() {
        let [a, b, c] = mesh.geometry.corner_rows(triangle).each(|row| welded[row]);
        let sides = [(a, b), (b, c), (c, a)].into_iter().filter(|(p, q)| p != q);
        edges.extend(sides.map(|(p, q)| u64::from(p.min(q)) << 32 | u64::from(p.max(q))));
    }
    edges.sort_unstable();
    edges.chunk_by(u64::eq).all(|uses| uses.len() % 2 == 0)
}

/// A number for each vertex, the same for all that share a position.
fn weld(mesh: &Baked) -> Vec<u32> {
    // Adding zero makes `-0.0` and `0.0` one position.
    let keys = mesh.points().map(|point| point.each(|coordinate| (coordinate + 0.0).to_bits()));
    let mut sorted: Vec<([u64; 3], usize)> = keys.zip(0..).collect();
    sorted.sort_unstable();
    let mut welded = vec![0; sorted.len()];
    for (group, number) in sorted.chunk_by(|a, b| a.0 == b.0).zip(0..) {
        group.iter().for_each(|&(_, row)| welded[row] = number);
    }
    welded
}
