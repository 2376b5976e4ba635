//! Moves vertices by morph targets and by the joints of a skin.

use std::array::from_fn;

use super::data::Data;
use super::document::{Primitive, Skin};
use super::transform;
use crate::geom::Transform;
use crate::io::model::parts::placement::mirrors;
use crate::io::warning::Warnings;
use crate::io::{Error, Result};
use crate::memory::{self, TryGrow};
use crate::vector::{add, scale, sub};

/// The accessor and the weight of each morph target that moves a primitive's vertices.
pub(super) fn targets<'a>(
    primitive: &'a Primitive,
    weights: &'a [f64],
) -> impl Iterator<Item = (usize, f64)> + 'a {
    let weighted = primitive.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0);
    weighted.filter_map(|(target, &weight)| Some((target.position?.0, weight)))
}

/// The accessors of each set of four joints and their weights.
pub(super) fn influences(primitive: &Primitive) -> impl Iterator<Item = [usize; 2]> {
    let get = |name: String| primitive.attributes.get(&name);
    (0usize..)
        .map_while(move |set| Some([get(format!("JOINTS_{set}"))?, get(format!("WEIGHTS_{set}"))?]))
}

pub(super) fn morph(
    points: &mut [[f64; 3]],
    targets: impl Iterator<Item = (usize, f64)>,
    data: &mut Data,
) -> Result<()> {
    for (accessor, weight) in targets {
        let offsets = (data.attribute(accessor, points.len()))
            .map_err(|error| error.within(format!("morph target in accessor {accessor}")))?;
        for (point, offset) in points.iter_mut().zip(offsets) {
            *point = add(*point, scale(offset, weight));
        }
    }
    Ok(())
}

pub(super) struct Joint {
    /// From the space of the mesh to world space.
    map: Transform,
    is_mirror: bool,
}

/// `world` has the map of each node that is a joint.
pub(super) fn joints(
    skin: &Skin,
    world: &[Option<Transform>],
    data: &mut Data,
) -> Result<Vec<Joint>> {
    let read = |accessor: usize| data.first::<16>(accessor, skin.joints.len());
    let binds = (skin.inverse_bind_matrices.map(|it| it.0).map(read).transpose())
        .map_err(|error| error.within("inverseBindMatrices"))?;
    let mut joints = memory::with_capacity(skin.joints.len())?;
    for (at, node) in skin.joints.iter().enumerate() {
        let placed = world.get(node.0).copied().flatten().ok_or_else(|| {
            Error::invalid(format!("node {} does not exist or is in a cycle", node.0))
        })?;
        let map = binds.as_ref().map_or(placed, |all| transform::of_columns(all[at]).then(placed));
        joints.push(Joint { map, is_mirror: mirrors(&map) });
    }
    Ok(joints)
}

/// Takes points to world space, and returns whether the joints with most of the weight mirror them.
///
/// The weights of a vertex are divided by their sum. Joints that agree on its place give just that.
pub(super) fn skin(
    points: &mut [[f64; 3]],
    influences: &[[usize; 2]],
    joints: &[Joint],
    (data, warnings): (&mut Data, &Warnings),
) -> Result<bool> {
    let joint = |index: f64| {
        let joint = joints.get(index as usize).filter(|_| index >= 0.0 && index.fract() == 0.0);
        joint.ok_or_else(|| Error::invalid(format!("the skin has no joint {index}")))
    };
    let mut sets = Vec::new();
    for accessors in influences {
        let [indices, weights] = accessors.map(|accessor| {
            (data.attribute::<4>(accessor, points.len()))
                .map_err(|error| error.within(format!("joints or weights in accessor {accessor}")))
        });
        sets.try_push((indices?, weights?))?;
    }
    let mut mirrored = 0.0;
    for (at, point) in points.iter_mut().enumerate() {
        let pairs = sets.iter().flat_map(|(indices, weights)| indices[at].iter().zip(weights[at]));
        let mut used = pairs.filter(|&(_, weight)| weight != 0.0).peekable();
        if used.peek().is_none() {
            warnings.add("some skinned vertices have no weights, so they follow their first joint");
        }
        let first = joint(used.peek().map_or(sets[0].0[at][0], |pair| *pair.0))?.map.apply(*point);
        let (mut offset, mut total) = ([0.0; 3], 0.0);
        for (&index, weight) in used {
            let Joint { map, is_mirror } = joint(index)?;
            offset = add(offset, scale(sub(map.apply(*point), first), weight));
            total += weight;
            mirrored += if *is_mirror { weight } else { -weight };
        }
        *point =
            if total == 0.0 { first } else { from_fn(|axis| first[axis] + offset[axis] / total) };
    }
    Ok(mirrored > 0.0)
}
