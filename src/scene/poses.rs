//! How callers describe the instances of an object.

use crate::error::{Error, Fault, Result, check_finite};
use crate::geom::{Integers, Real, Scalars, Transform, common_len};
use crate::vector::Each;

/// A pose for each instance of an object, and perhaps a mask and a world for each.
///
/// Pass `&[Transform]`, or matrices as `&[[[T; 4]; 4]]` or `&[[[T; 4]; 3]]`, where `impl Into<Poses>` is
/// asked for. A matrix is given by rows, with the translation in its last column.
#[derive(Clone, Copy, Debug)]
pub struct Poses<'a> {
    source: Source<'a>,
    pub(super) masks: Option<Integers<'a>>,
    pub(super) worlds: Option<Integers<'a>>,
}

#[derive(Clone, Copy, Debug)]
enum Source<'a> {
    Transforms(&'a [Transform]),
    /// The numbers of all matrices, and how many each has.
    Matrices(Scalars<'a>, usize),
}

impl<'a> Poses<'a> {
    /// These poses, with no masks or worlds of their own.
    pub fn new(poses: impl Into<Self>) -> Self {
        poses.into()
    }

    /// Shows each instance only to rows that share a bit with both its mask and its object's.
    #[must_use]
    pub fn masks(self, masks: impl Into<Integers<'a>>) -> Self {
        Self { masks: Some(masks.into()), ..self }
    }

    /// Puts each instance in one [world](crate::Object::world), in place of its object's.
    #[must_use]
    pub fn worlds(self, worlds: impl Into<Integers<'a>>) -> Self {
        Self { worlds: Some(worlds.into()), ..self }
    }

    fn of(source: Source<'a>) -> Self {
        Self { source, masks: None, worlds: None }
    }

    pub(crate) fn len(&self) -> usize {
        match self.source {
            Source::Transforms(all) => all.len(),
            Source::Matrices(numbers, width) => numbers.len().unwrap_or(0) / width,
        }
    }

    /// The worlds of a sensor's poses, which have no masks.
    pub(crate) fn worlds_alone(&self) -> Result<Option<Integers<'a>>> {
        if self.masks.is_some() {
            return Err(Error::argument("masks", "applies to instances, not to a sensor's poses"));
        }
        common_len([("poses", Some(self.len())), ("worlds", self.worlds.and_then(|it| it.len()))])?;
        Ok(self.worlds)
    }

    /// The pose in `row`, if it is affine.
    #[inline]
    pub(crate) fn get(&self, row: usize) -> Result<Transform, Error> {
        let (numbers, width) = match self.source {
            Source::Transforms(all) => return Ok(all[row]),
            Source::Matrices(numbers, width) => (numbers, width),
        };
        let mut all = [0.0; 16];
        all[15] = 1.0;
        numbers.gather(row * width, &mut all[..width]);
        if all[12..] != [0.0, 0.0, 0.0, 1.0] {
            check_finite(&all, "poses", row)?;
            return Err(Fault::NotAffine.at("poses", row));
        }
        let matrix = [0, 4, 8].each(|at| [all[at], all[at + 1], all[at + 2]]);
        Ok(Transform { matrix, translation: [all[3], all[7], all[11]] })
    }
}

macro_rules! poses_from {
    ($item:ty $(, $real:ident)?: |$all:ident| $source:expr) => {
        impl<'a $(, $real: Real)?> From<&'a [$item]> for Poses<'a> {
            fn from($all: &'a [$item]) -> Self {
                Self::of($source)
            }
        }

        impl<'a $(, $real: Real)?> From<&'a Vec<$item>> for Poses<'a> {
            fn from(all: &'a Vec<$item>) -> Self {
                all.as_slice().into()
            }
        }

        impl<'a, $($real: Real,)? const N: usize> From<&'a [$item; N]> for Poses<'a> {
            fn from(all: &'a [$item; N]) -> Self {
                all.as_slice().into()
            }
        }
    };
}

poses_from!(Transform: |all| Source::Transforms(all));
poses_from!([[T; 4]; 3], T: |all| Source::Matrices(all.as_flattened().as_flattened().into(), 12));
poses_from!([[T; 4]; 4], T: |all| Source::Matrices(all.as_flattened().as_flattened().into(), 16));
