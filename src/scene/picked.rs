//! Copies of the primitives that a block of rows names, side by side, so that lanes can read them.

use bytemuck::Zeroable;

use super::World;
use crate::bits::bits_where;
use crate::geom::{Kind, PointLanes, Precision, Real, Scalars, ShapeLanes};

/// Each point of 64 primitives: a bit of a `u64` for each. Radii take the front of the second array.
pub(super) type PickedPoints<T> = [[[T; 3]; 64]; 3];

/// Room for a block in either precision.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Picked(PickedPoints<f32>, PickedPoints<f64>);

/// The rows that were copied, and those of them whose objects are mirrored.
pub(crate) struct Pick {
    pub rows: u64,
    pub mirrored: u64,
}

/// Each row's object, unless the scene has only one, and its primitive.
type Names<'a> = (Option<&'a [u32]>, &'a [u32]);

impl Picked {
    /// Copies the primitives of those `rows` that have the lowest one's kind.
    #[inline(always)]
    pub fn pick(&mut self, world: &World, names: Names, rows: u64) -> (ShapeLanes<'_>, Pick) {
        match world.precision {
            Precision::F32 => pick(world, names, rows, &mut self.0),
            Precision::F64 => pick(world, names, rows, &mut self.1),
        }
    }
}

#[inline(always)]
fn pick<'a, T: Real>(
    world: &World,
    (objects, primitives): Names,
    mut left: u64,
    out: &'a mut PickedPoints<T>,
) -> (ShapeLanes<'a>, Pick) {
    let (mut kind, mut pick) = (None, Pick { rows: 0, mirrored: 0 });
    while left != 0 {
        let object = objects.map_or(0, |objects| objects[left.trailing_zeros() as usize]);
        let rows = left
            & objects
                .map_or(u64::MAX, |all| bits_where(&all[..all.len().min(64)], |it| it == object));
        let body = &world.bodies.all[object as usize];
        if *kind.get_or_insert(body.kind) == body.kind {
            body.pick(primitives, rows, out);
            pick.rows |= rows;
            pick.mirrored |= if body.mirrored { rows } else { 0 };
        }
        left &= !rows;
    }
    let points = out.each_ref().map(|points| PointLanes::Rows(T::erase(points.as_flattened())));
    let radii = Scalars::from(out[1].as_flattened());
    (ShapeLanes { kind: kind.unwrap_or(Kind::Triangle), points, radii }, pick)
}
