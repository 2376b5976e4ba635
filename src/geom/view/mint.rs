//! Views of mint's vectors, which those of most math crates convert to.

use mint::{Point3, Vector3};

use super::{Points, from_containers};
use crate::geom::Real;

macro_rules! vectors {
    ($($vector:ident),*) => {$(
        impl<T: Real> From<$vector<T>> for Points<'_> {
            fn from(vector: $vector<T>) -> Self {
                <[T; 3]>::from(vector).into()
            }
        }

        impl<'a, T: Real> From<&'a [$vector<T>]> for Points<'a> {
            fn from(rows: &'a [$vector<T>]) -> Self {
                // SAFETY: mint's type is `repr(C)` with three fields of `T`, so it is laid out as `[T; 3]`.
                let rows: &[[T; 3]] = unsafe { std::slice::from_raw_parts(rows.as_ptr().cast(), rows.len()) };
                rows.into()
            }
        }

        from_containers!(Points, $vector<T>, T);
    )*};
}

vectors!(Point3, Vector3);
