//! Lanes on AVX2 and AVX-512.
//!
//! The types are private, and are given to a kernel only by [`run_avx2`] and [`run_avx512`], whose
//! callers prove that the CPU has the instructions. That is what makes their safe methods sound.

/// Defines methods whose bodies are intrinsics on registers.
macro_rules! intrinsics {
    ($(fn $name:ident $(<$life:lifetime>)? $(<const $count:ident: usize>)? ($($parameters:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        #[inline(always)]
        fn $name $(<$life>)? $(<const $count: usize>)? ($($parameters)*) $(-> $result)? {
            // SAFETY: each type is used only where the CPU has its instructions (see the module's
            // docs), and no intrinsic here takes a pointer.
            unsafe { $body }
        }
    )*};
}

macro_rules! operators {
    ([$($level:ident)?] $lanes:ty:) => {};
    ([$($level:ident)?] $lanes:ty: $operator:ident $method:ident $intrinsic:ident, $($rest:tt)*) => {
        impl<$($level)?> $operator for $lanes {
            type Output = Self;

            intrinsics! {
                fn $method(self, other: Self) -> Self {
                    let mut result = self;
                    result.0 = $intrinsic(result.0, other.0);
                    result
                }
            }
        }

        operators!([$($level)?] $lanes: $($rest)*);
    };
}

mod doubles;
pub(super) mod sse2;
mod ymm;
mod zmm;

// The compiler divides its work by modules, so these two are kept apart.
pub(super) use ymm::run_avx2;
pub(super) use zmm::run_avx512;

pub(super) fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("popcnt")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
}

pub(super) fn has_avx512() -> bool {
    has_avx2()
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512bw")
}
