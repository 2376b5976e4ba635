//! Copies of the primitives that a block of rows names, side by side, so that lanes can read them.

use bytemuck::Zeroable;

use super::SceneData;
use super::instance::Instance;
use crate::bits::{SetBits, bits_where};
use crate::geom::{Floats, PointLanes, Precision, Real, Scalars};
use crate::primitive::{Kind, Primitive, ShapeLanes, with_kind};
use crate::vector::Each;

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

/// Each row's object, unless the scene has only one, and its primitive.
type Names<'a> = (Option<&'a [u32]>, &'a [u32]);

impl Picked {
    /// Copies the primitives of those `rows` that have the lowest one's kind.
    #[inline(always)]
    pub fn pick(&mut self, scene: &SceneData, names: Names, rows: u64) -> (ShapeLanes<'_>, Pick) {
        match scene.precision {
            Precision::F32 => pick(scene, names, rows, &mut self.0),
            Precision::F64 => pick(scene, names, rows, &mut self.1),
        }
    }
}

#[inline(always)]
fn pick<'a, T: Real>(
    scene: &SceneData,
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
        let instance = &scene.instances[object as usize];
        if *kind.get_or_insert(instance.geometry.kind) == instance.geometry.kind {
            match &*instance.placed {
                Floats::F32(all) => copy(instance, all, primitives, rows, out),
                Floats::F64(all) => copy(instance, all, primitives, rows, out),
            }
            pick.rows |= rows;
            pick.mirrored |= if instance.mirrored { rows } else { 0 };
        }
        left &= !rows;
    }
    let points = out.each_ref().each(|points| PointLanes::Rows(T::erase(points.as_flattened())));
    let kind = kind.unwrap_or(Kind::Triangle);
    let radii = Scalars::from(out[kind.width() / 3 % 3].as_flattened());
    (ShapeLanes { kind, points, radii }, pick)
}

/// Copies an instance's primitives in these `rows`, from `all` its numbers. `T` must hold them exactly.
#[inline(always)]
fn copy<S: Real, T: Real>(
    instance: &Instance,
    all: &[S],
    primitives: &[u32],
    rows: u64,
    [a, b, c]: &mut PickedPoints<T>,
) {
    let (kind, primitives) =
        (instance.geometry.kind, SetBits(rows).map(|at| (at, primitives[at] as usize)));
    let (b, c) = if instance.mirrored && kind == Kind::Triangle { (c, b) } else { (b, c) };
    #[inline(always)]
    fn point<S: Real, T: Real>([x, y, z]: [S; 3]) -> [T; 3] {
        [T::nearest(x.into()), T::nearest(y.into()), T::nearest(z.into())]
    }
    if let Some(faces) = instance.geometry.faces() {
        let points = all.as_chunks().0;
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
