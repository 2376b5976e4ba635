//! Copies of the primitives that a block of rows names, side by side, so that lanes can read them.

use bytemuck::Zeroable;

use super::baked::Baked;
use super::stored::Stored;
use super::{NameColumns, SceneData};
use crate::bits::{SetBits, bits_where};
use crate::geom::{Floats, PointLanes, Precision, Real, Scalars};
use crate::prefetch::prefetch;
use crate::primitive::{Kind, Primitive, ShapeLanes, with_kind};
use crate::vector::Each;

/// So much of a mesh's faces stays in the second-level cache while its tree is traversed.
const CACHED_BYTES: usize = 1 << 17;

/// Each point of 64 primitives: a bit of a `u64` for each. Radii take the front of the array after the points.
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

impl Picked {
    /// Copies the primitives of those `rows` that have the lowest one's kind.
    #[inline(always)]
    pub fn pick(
        &mut self,
        scene: &SceneData,
        names: NameColumns,
        rows: u64,
    ) -> (ShapeLanes<'_>, Pick) {
        match scene.precision() {
            Precision::F32 => pick(scene, names, rows, &mut self.0),
            Precision::F64 => pick(scene, names, rows, &mut self.1),
        }
    }
}

#[inline(always)]
fn pick<'a, T: Real>(
    scene: &SceneData,
    names @ NameColumns { objects, primitives, .. }: NameColumns,
    mut left: u64,
    out: &'a mut PickedPoints<T>,
) -> (ShapeLanes<'a>, Pick) {
    let (mut kind, mut pick) = (None, Pick { rows: 0, mirrored: 0 });
    while left != 0 {
        let object = objects.map_or(0, |objects| objects[left.trailing_zeros() as usize]);
        let rows = left
            & objects
                .map_or(u64::MAX, |all| bits_where(&all[..all.len().min(64)], |it| it == object));
        let object @ Stored { baked, .. } = scene.object(object);
        if *kind.get_or_insert(baked.geometry.kind) == baked.geometry.kind {
            pick.rows |= rows;
            if object.is_posed() {
                pick.mirrored |= copy_posed(object, names, rows, out);
            } else {
                match &*baked.numbers {
                    Floats::F32(all) => copy(baked, all, primitives, rows, out),
                    Floats::F64(all) => copy(baked, all, primitives, rows, out),
                }
                pick.mirrored |= if baked.mirrored { rows } else { 0 };
            }
        }
        left &= !rows;
    }
    let points = out.each_ref().each(|points| PointLanes::Rows(T::erase(points.as_flattened())));
    let kind = kind.unwrap_or(Kind::Triangle);
    let radii = Scalars::from(out[kind.width() / 3 % 3].as_flattened());
    (ShapeLanes { kind, points, radii }, pick)
}

/// Writes out an object's primitives in these `rows`. Returns those that are mirrored.
#[inline(never)]
fn copy_posed<T: Real>(
    object: &Stored,
    names: NameColumns,
    rows: u64,
    out: &mut PickedPoints<T>,
) -> u64 {
    let (width, mut mirrored) = (object.baked.geometry.kind.width(), 0);
    for at in SetBits(rows) {
        let numbers = object.shape(names.get(at)).numbers();
        let (points, radius) = numbers[..width].as_chunks::<3>();
        out.iter_mut().zip(points).for_each(|(out, point)| out[at] = point.each(T::nearest));
        if let &[radius] = radius {
            out[points.len() % 3].as_flattened_mut()[at] = T::nearest(radius);
        }
        mirrored |= u64::from(object.is_mirrored(names.get(at).instance)) << at;
    }
    mirrored
}

/// Copies an object's primitives in these `rows`, from `all` its numbers. `T` must hold them exactly.
#[inline(always)]
fn copy<S: Real, T: Real>(
    baked: &Baked,
    all: &[S],
    ids: &[u32],
    rows: u64,
    [a, b, c]: &mut PickedPoints<T>,
) {
    let (kind, primitives) = (baked.geometry.kind, SetBits(rows).map(|at| (at, ids[at] as usize)));
    let (b, c) = if baked.mirrored && kind == Kind::Triangle { (c, b) } else { (b, c) };
    #[inline(always)]
    fn point<S: Real, T: Real>([x, y, z]: [S; 3]) -> [T; 3] {
        [T::nearest(x.into()), T::nearest(y.into()), T::nearest(z.into())]
    }
    if let Some(faces) = baked.geometry.faces() {
        let points = all.as_chunks().0;
        if size_of_val(faces) > CACHED_BYTES {
            // A short loop has more of its cache misses in flight.
            for at in SetBits(rows) {
                prefetch(faces.as_ptr().wrapping_add(ids[at] as usize), 1);
            }
        }
        for (at, primitive) in primitives {
            let [first, second, third] = faces[primitive];
            a[at] = point(points[first as usize]);
            b[at] = point(points[second as usize]);
            c[at] = point(points[third as usize]);
        }
        return;
    }
    let mut out = [a, b, c];
    with_kind!(kind, P => for (at, primitive) in primitives {
        let (points, radius) = all.as_chunks::<{ P::WIDTH }>().0[primitive].as_chunks();
        for (out, &given) in out.iter_mut().zip(points) {
            out[at] = point(given);
        }
        if let &[radius] = radius {
            out[points.len() % 3].as_flattened_mut()[at] = T::nearest(radius.into());
        }
    });
}
