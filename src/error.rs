//! What can go wrong.

use std::fmt;

/// The result of anything that checks its input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Long work calls it now and then, and stops at its error.
pub(crate) type Heed<'a> = &'a (dyn Fn() -> Result<()> + Sync);

/// For work that nothing stops.
pub(crate) const GO_ON: Heed = &|| Ok(());

/// Why a call gave no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An array holds a bad value. `row` is the lowest bad row, counted from 0.
    #[error("`{array}` row {row}: {fault}")]
    #[non_exhaustive]
    Invalid {
        /// The array's name, such as `origins`.
        array: &'static str,
        /// The lowest bad row.
        row: usize,
        /// What is wrong with it.
        fault: Fault,
    },
    /// Arrays that belong together have different lengths.
    #[error("`{array}` has {found} rows, but {expected} are expected")]
    #[non_exhaustive]
    Length {
        /// The array's name.
        array: &'static str,
        /// The length of the arrays that it belongs with.
        expected: usize,
        /// Its own length.
        found: usize,
    },
    /// One of a scene's several objects was refused.
    #[error("object {object}: {cause}")]
    #[non_exhaustive]
    Object {
        /// The object's position in the scene.
        object: usize,
        /// Why it was refused.
        cause: Box<Error>,
    },
    /// An argument other than an array is unusable.
    #[error("`{name}` {problem}")]
    #[non_exhaustive]
    Argument {
        /// The argument's name.
        name: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// A scene or an answer exceeds the memory, the device or the range of indices.
    #[error("too large: {0}")]
    TooLarge(String),
    /// The backend is not compiled in, or this machine cannot run it.
    #[error("backend unavailable: {0}")]
    Unavailable(String),
    /// The backend cannot run this kind of query. Another can.
    #[error("unsupported: {0}")]
    Unsupported(String),
    /// The graphics device failed or was lost.
    #[error("the GPU failed: {0}")]
    Device(String),

    /// The caller has [stopped](crate::Monitor::cancel) the query, the build or the change.
    #[error("cancelled")]
    Cancelled,
}

/// What is wrong with a value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Fault {
    /// The value is NaN or infinite.
    NotFinite(f64),
    /// The value is below zero.
    Negative(f64),
    /// The value is zero or below.
    NotPositive(f64),
    /// The value is below the one before it, in an array that has to ascend.
    Descending(f64),
    /// A box's minimum exceeds its maximum on some axis.
    InvertedBox,
    /// The value has to be one that `f32` holds exactly, since the results are `f32`.
    NotF32(f64),
    /// The last row of a 4 × 4 matrix is not (0, 0, 0, 1).
    NotAffine,
    /// A pose cannot place its object, for the reason given.
    BadPose(&'static str),
    /// The object with this index has been removed.
    Removed(usize),
    /// The value refers to something that does not exist.
    #[non_exhaustive]
    IndexOutOfRange {
        /// The index given.
        index: usize,
        /// How many things there are to refer to.
        len: usize,
    },
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFinite(value) => write!(f, "{value:?} is not a finite number"),
            Self::Negative(value) => write!(f, "{value:?} is negative"),
            Self::NotPositive(value) => write!(f, "{value:?} is not positive"),
            Self::Descending(value) => {
                write!(f, "{value:?} is below the number before it, but a grid's axes must ascend")
            }
            Self::InvertedBox => write!(f, "the box's min exceeds its max"),
            Self::NotF32(value) => write!(f, "{value:?} is not an f32 number, as the results are"),
            Self::NotAffine => write!(
                f,
                "the matrix's last row is not (0, 0, 0, 1) exactly; transpose it if that holds the translation, \
                 or give the first three rows"
            ),
            Self::BadPose(problem) => write!(f, "the pose {problem}"),
            Self::Removed(object) => write!(f, "object {object} has been removed"),
            Self::IndexOutOfRange { index, len } => {
                write!(f, "index {index} is out of range (there are {len})")
            }
        }
    }
}

impl Fault {
    pub(crate) fn at(self, array: &'static str, row: usize) -> Error {
        Error::Invalid { array, row, fault: self }
    }
}

impl Error {
    pub(crate) fn argument(name: &'static str, problem: impl Into<String>) -> Self {
        Self::Argument { name, problem: problem.into() }
    }
}

pub(crate) fn check_finite(values: &[f64], array: &'static str, row: usize) -> Result<()> {
    match values.iter().find(|value| !value.is_finite()) {
        Some(&value) => Err(Fault::NotFinite(value).at(array, row)),
        None => Ok(()),
    }
}

/// Accepts zero and above, infinity included.
pub(crate) fn check_not_negative(value: f64, array: &'static str, row: usize) -> Result<()> {
    if value >= 0.0 {
        Ok(())
    } else if value.is_nan() {
        Err(Fault::NotFinite(value).at(array, row))
    } else {
        Err(Fault::Negative(value).at(array, row))
    }
}

pub(crate) fn check_index(index: usize, len: usize, array: &'static str, row: usize) -> Result<()> {
    if index < len { Ok(()) } else { Err(Fault::IndexOutOfRange { index, len }.at(array, row)) }
}
