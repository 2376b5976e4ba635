//! Views of glam's vectors.

use glam::{Affine3A, DAffine3, DVec3, Vec3, Vec3A};

use super::{Points, from_containers};
use crate::geom::Transform;
use crate::geom::floats::Convert;

macro_rules! vectors {
    ($($vector:ty: $real:ty),*) => {$(
        impl From<$vector> for Points<'_> {
            fn from(vector: $vector) -> Self {
                vector.to_array().into()
            }
        }

        impl<'a> From<&'a [$vector]> for Points<'a> {
            fn from(rows: &'a [$vector]) -> Self {
                let width = size_of::<$vector>() / size_of::<$real>();
                Self::interleaved(<$real>::erase(bytemuck::cast_slice(rows)), width, 0)
            }
        }

        from_containers!(Points, $vector);
    )*};
}

vectors!(Vec3: f32, Vec3A: f32, DVec3: f64);

impl From<Affine3A> for Transform {
    fn from(map: Affine3A) -> Self {
        Self::new(map.matrix3.transpose().to_cols_array_2d(), map.translation.to_array())
    }
}

impl From<DAffine3> for Transform {
    fn from(map: DAffine3) -> Self {
        Self::new(map.matrix3.transpose().to_cols_array_2d(), map.translation.to_array())
    }
}
