//! Eight lanes in two registers of SSE2, which every x86-64 CPU has. They have the names and the methods of `wide`'s,
//! which serve other targets: that crate would take a sixth of the build's time.

use std::arch::x86_64::*;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Shr, Sub};

use bytemuck::{Pod, Zeroable, cast, cast_ref};

macro_rules! halves {
    ($lanes:ident: $number:ty, $register:ty) => {
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub(crate) struct $lanes($register, $register);

        // SAFETY: two registers of one type leave no padding, and may hold any bits.
        unsafe impl Zeroable for $lanes {}
        // SAFETY: as above.
        unsafe impl Pod for $lanes {}

        impl $lanes {
            #[inline]
            pub fn from_array(lanes: [$number; 8]) -> Self {
                cast(lanes)
            }
        }
    };
}

halves!(f32x8: f32, __m128);
halves!(i32x8: i32, __m128i);

/// Defines methods that apply an intrinsic to each half of their operands.
macro_rules! each_half {
    ($($visible:vis fn $name:ident(self $(, $other:ident)?) = $intrinsic:ident;)*) => {$(
        #[inline]
        $visible fn $name(self $(, $other: Self)?) -> Self {
            // SAFETY: SSE2 is part of x86-64, and no intrinsic here takes a pointer.
            unsafe { Self($intrinsic(self.0 $(, $other.0)?), $intrinsic(self.1 $(, $other.1)?)) }
        }
    )*};
}

macro_rules! binary {
    ($($lanes:ident: $operator:ident $method:ident $intrinsic:ident,)*) => {$(
        impl $operator for $lanes {
            type Output = Self;

            each_half!(fn $method(self, other) = $intrinsic;);
        }
    )*};
}

binary! {
    f32x8: Add add _mm_add_ps,
    f32x8: Sub sub _mm_sub_ps,
    f32x8: Mul mul _mm_mul_ps,
    f32x8: Div div _mm_div_ps,
    f32x8: BitAnd bitand _mm_and_ps,
    f32x8: BitOr bitor _mm_or_ps,
    f32x8: BitXor bitxor _mm_xor_ps,
    i32x8: BitAnd bitand _mm_and_si128,
}

impl Not for f32x8 {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        self ^ cast([u32::MAX; 8])
    }
}

impl Shr<i32> for i32x8 {
    type Output = Self;

    intrinsics! {
        fn shr(self, places: i32) -> Self {
            let places = _mm_cvtsi32_si128(places);
            Self(_mm_sra_epi32(self.0, places), _mm_sra_epi32(self.1, places))
        }
    }
}

impl f32x8 {
    each_half! {
        pub fn sqrt(self) = _mm_sqrt_ps;
        pub fn fast_min(self, other) = _mm_min_ps;
        pub fn fast_max(self, other) = _mm_max_ps;
        pub fn simd_lt(self, other) = _mm_cmplt_ps;
        pub fn simd_le(self, other) = _mm_cmple_ps;
    }

    #[inline]
    pub fn abs(self) -> Self {
        self & cast([i32::MAX; 8])
    }

    #[inline]
    pub fn as_array(&self) -> &[f32; 8] {
        cast_ref(self)
    }

    #[inline]
    pub fn to_bitmask(self) -> u32 {
        // SAFETY: SSE2 is part of x86-64.
        unsafe { (_mm_movemask_ps(self.0) | _mm_movemask_ps(self.1) << 4) as u32 }
    }
}

impl i32x8 {
    each_half!(pub fn simd_eq(self, other) = _mm_cmpeq_epi32;);

    #[inline]
    pub fn splat(value: i32) -> Self {
        cast([value; 8])
    }

    #[inline]
    pub fn to_bitmask(self) -> u32 {
        cast::<_, f32x8>(self).to_bitmask()
    }
}
