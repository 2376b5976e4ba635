//! The caller's arrays, read where they lie.

use std::borrow::Cow;
use std::ops::Range;

use bulkcast::{Integers, Points, Precision, Real, Result, Scalars};
use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArrayDyn, PyUntypedArray};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyList, PyTuple};

use crate::memory::{copied, with_capacity};

/// Some rows of a batch, counted in C order.
pub struct Block<'a> {
    /// The shape that the batch's arguments broadcast to.
    pub shape: &'a [usize],
    pub rows: Range<usize>,
    /// Whether some argument has more than [one row](Strided::has_one_row).
    pub varies: bool,
}

/// An array of rows, each of `width` values, with any strides.
pub struct Strided<T> {
    _owner: Py<PyAny>,
    data: *const T,
    /// Without the axis along a row.
    pub shape: Vec<usize>,
    /// In bytes, for each axis of the array.
    strides: Vec<isize>,
    width: usize,
    is_contiguous: bool,
}

// SAFETY: the values are only read, and `_owner` keeps them alive. As for NumPy's own functions, the
// caller must not write to an array while another thread passes it to a query.
unsafe impl<T: Sync> Sync for Strided<T> {}

impl<T: Element + Copy> Strided<T> {
    /// `value`, if it is an aligned array of `T`. Unless `width` is 1, its last axis must be so long. A subclass
    /// may have a mask, so it is not taken.
    fn of(value: &Bound<PyAny>, width: usize) -> Option<Self> {
        value.is_exact_instance_of::<PyUntypedArray>().then_some(())?;
        let array = value.cast::<PyArrayDyn<T>>().ok().filter(|array| array.is_aligned())?;
        let shape =
            if width == 1 { array.shape() } else { array.shape().strip_suffix(&[width])? };
        Some(Self {
            _owner: value.clone().unbind(),
            data: array.data(),
            shape: shape.to_vec(),
            strides: array.strides().to_vec(),
            width,
            is_contiguous: array.is_c_contiguous(),
        })
    }

    /// Whether all its rows are the same memory, as after `np.broadcast_to`.
    pub fn has_one_row(&self) -> bool {
        self.shape
            .iter()
            .zip(&self.strides)
            .all(|(&len, &stride)| len == 1 || len > 1 && stride == 0)
    }

    /// Whether a single row can stand for it. Some argument has to give the library the block's length.
    fn is_single(&self, block: &Block) -> bool {
        if block.varies { self.has_one_row() } else { self.shape.iter().all(|&len| len == 1) }
    }

    /// The values for a block of a batch that this array broadcasts to, or its [single](Self::is_single) row.
    fn read(&self, block: &Block) -> Result<Cow<'_, [T]>> {
        let count: usize = self.shape.iter().product();
        let (shape, rows) = if self.is_single(block) {
            (&self.shape[..], 0..1)
        } else {
            (block.shape, block.rows.clone())
        };
        if rows.is_empty() {
            return Ok(Cow::Borrowed(&[]));
        }
        if self.is_contiguous && count == shape.iter().product::<usize>() {
            // SAFETY: the array is aligned and contiguous, and has `count * width` values.
            let all = unsafe { std::slice::from_raw_parts(self.data, count * self.width) };
            return Ok(Cow::Borrowed(&all[rows.start * self.width..rows.end * self.width]));
        }
        self.gather(shape, rows).map(Cow::Owned)
    }

    /// As [`read`](Self::read), but a single row is given for each of the block's.
    fn read_each(&self, block: &Block) -> Result<Cow<'_, [T]>> {
        if self.is_single(block) {
            return self.gather(block.shape, block.rows.clone()).map(Cow::Owned);
        }
        self.read(block)
    }

    /// Copies `rows` of this array, as broadcast to `shape`.
    fn gather(&self, shape: &[usize], rows: Range<usize>) -> Result<Vec<T>> {
        let mut strides = vec![0; shape.len() - self.shape.len()];
        let own = self.shape.iter().zip(&self.strides);
        strides.extend(own.map(|(&len, &stride)| if len == 1 { 0 } else { stride }));
        let along_row = self.strides.get(self.shape.len()).copied().unwrap_or(0);
        let (line, step) =
            (shape.last().copied().unwrap_or(1), strides.last().copied().unwrap_or(0));
        let (mut values, mut row) =
            (with_capacity(rows.len().saturating_mul(self.width))?, rows.start);
        // Along the last axis, rows are evenly spaced.
        while row < rows.end {
            let len = (line - row % line).min(rows.end - row) as isize;
            let (mut start, mut rest) = (0, row);
            for (&len, stride) in shape.iter().zip(&strides).rev() {
                (start, rest) = (start + (rest % len) as isize * stride, rest / len);
            }
            // SAFETY: `start` is the offset of an index within `shape`, and so are the next `len` along its last
            // axis. Each of the array's axes is as long as the one of `shape`, or else is not moved along.
            let read = |at: isize, column: isize| unsafe {
                *self.data.byte_offset(start + at * step + column * along_row)
            };
            match self.width {
                1 => values.extend((0..len).map(|at| read(at, 0))),
                3 => values.extend((0..len).flat_map(|at| [read(at, 0), read(at, 1), read(at, 2)])),
                width => values.extend(
                    (0..len).flat_map(|at| (0..width as isize).map(move |column| read(at, column))),
                ),
            }
            row += len as usize;
        }
        Ok(values)
    }
}

impl<T: Element + Copy + Into<f64>> Strided<T> {
    /// What [`read`](Self::read) gives, and whether that is a single row for all. The library never skips such a row,
    /// so one that is invalid is given for each: `skip_invalid` must not depend on how a batch is divided.
    fn read_reals(&self, block: &Block) -> Result<(Cow<'_, [T]>, bool)> {
        let (values, is_single, rows) =
            (self.read(block)?, self.is_single(block), block.rows.len());
        // An infinite limit for many rows is common, and valid.
        let may_be_invalid =
            |value: f64| value.is_nan() || value.is_infinite() && (self.width > 1 || rows == 1);
        if is_single && rows > 0 && values.iter().any(|&value| may_be_invalid(value.into())) {
            return Ok((self.read_each(block)?, false));
        }
        Ok((values, is_single))
    }
}

/// The index of the `row`th element of an array of this shape.
pub fn unravel(mut row: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (at, &len) in index.iter_mut().zip(shape).rev() {
        (*at, row) = (row % len.max(1), row / len.max(1));
    }
    index
}

/// An argument of floating-point numbers.
pub enum Reals {
    F32(Strided<f32>),
    F64(Strided<f64>),
}

impl Reals {
    /// Reads rows of `width` numbers. What cannot be read in place goes through `_arrays.reals`.
    pub fn new(name: &str, value: &Bound<PyAny>, width: usize) -> PyResult<Self> {
        let in_place = |value: &Bound<PyAny>| {
            let single = || Strided::of(value, width).map(Self::F32);
            Strided::of(value, width).map(Self::F64).or_else(single)
        };
        if let Some(reals) = in_place(value).or_else(|| in_place(&literal(value, width)?)) {
            return Ok(reals);
        }
        let row = if width == 1 { vec![] } else { vec![width] };
        let converted = arrays(value.py())?.call_method1("reals", (name, value, row))?;
        Ok(in_place(&converted).expect("`reals` gives a usable array"))
    }

    pub fn shape(&self) -> &[usize] {
        match self {
            Self::F32(array) => &array.shape,
            Self::F64(array) => &array.shape,
        }
    }

    pub fn has_one_row(&self) -> bool {
        match self {
            Self::F32(array) => array.has_one_row(),
            Self::F64(array) => array.has_one_row(),
        }
    }

    pub fn precision(&self) -> Precision {
        match self {
            Self::F32(_) => Precision::F32,
            Self::F64(_) => Precision::F64,
        }
    }

    pub fn read(&self, block: &Block) -> Result<RealRows<'_>> {
        Ok(match self {
            Self::F32(array) => array.read_reals(block).map(|(it, one)| RealRows::F32(it, one))?,
            Self::F64(array) => array.read_reals(block).map(|(it, one)| RealRows::F64(it, one))?,
        })
    }

    /// As [`read`](Self::read), for an argument that may not be given.
    pub fn read_any<'a>(given: &'a Option<Self>, block: &Block) -> Result<Option<RealRows<'a>>> {
        given.as_ref().map(|it| it.read(block)).transpose()
    }

    /// Whether these two rows of a batch of this `shape` are equal.
    pub fn repeats(&self, shape: &[usize], rows: [usize; 2]) -> bool {
        let [first, second] =
            rows.map(|row| self.read(&Block { shape, rows: row..row + 1, varies: true }));
        first == second
    }

    /// As [`read`](Self::read), but an array of one row gives it for each of the block's.
    pub fn read_each(&self, block: &Block) -> Result<RealRows<'_>> {
        match self {
            Self::F32(array) => array.read_each(block).map(|it| RealRows::F32(it, false)),
            Self::F64(array) => array.read_each(block).map(|it| RealRows::F64(it, false)),
        }
    }
}

/// One row of plain Python numbers as an array, several times sooner than NumPy makes one.
fn literal<'py>(value: &Bound<'py, PyAny>, width: usize) -> Option<Bound<'py, PyAny>> {
    let number = |value: &Bound<PyAny>| match value.cast::<PyFloat>() {
        Ok(float) => Some(float.value()),
        Err(_) => value.cast_exact::<PyInt>().ok()?.extract::<i32>().ok().map(f64::from),
    };
    if width == 1 {
        let number = numpy::ndarray::arr0(number(value)?);
        return Some(number.into_pyarray(value.py()).into_any());
    }
    let is_list = value.is_exact_instance_of::<PyList>() || value.is_exact_instance_of::<PyTuple>();
    if !is_list || value.len().ok()? != width {
        return None;
    }
    let row: Option<Vec<f64>> = (0..width).map(|at| number(&value.get_item(at).ok()?)).collect();
    Some(PyArray1::from_slice(value.py(), &row?).into_any())
}

fn arrays(py: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    py.import("bulkcast._arrays")
}

/// A block's part of [`Reals`]: a row for each of its rows, or, if the flag is set, one for all.
#[derive(PartialEq)]
pub enum RealRows<'a> {
    F32(Cow<'a, [f32]>, bool),
    F64(Cow<'a, [f64]>, bool),
}

impl RealRows<'_> {
    pub fn points(&self) -> Points<'_> {
        fn points<T: Real>(values: &[T], is_single: bool) -> Points<'_> {
            match values.as_chunks::<3>().0 {
                &[point] if is_single => point.into(),
                rows => rows.into(),
            }
        }
        match self {
            Self::F32(values, is_single) => points(values, *is_single),
            Self::F64(values, is_single) => points(values, *is_single),
        }
    }

    pub fn scalars(&self) -> Scalars<'_> {
        fn scalars<T: Real>(values: &[T], is_single: bool) -> Scalars<'_> {
            if is_single { Scalars::from(values[0]) } else { values.into() }
        }
        match self {
            Self::F32(values, is_single) => scalars(values, *is_single),
            Self::F64(values, is_single) => scalars(values, *is_single),
        }
    }

    pub fn into_owned(self) -> Result<RealRows<'static>> {
        fn owned<T: Copy>(values: Cow<[T]>) -> Result<Cow<'static, [T]>> {
            Ok(Cow::Owned(match values {
                Cow::Borrowed(values) => copied(values)?,
                Cow::Owned(values) => values,
            }))
        }
        match self {
            Self::F32(values, is_single) => Ok(RealRows::F32(owned(values)?, is_single)),
            Self::F64(values, is_single) => Ok(RealRows::F64(owned(values)?, is_single)),
        }
    }
}

/// An argument of masks or indices.
pub struct Words(pub Strided<u32>);

impl Words {
    /// Reads integers of 32 bits, none below `least`. Most go through `_arrays.words`.
    pub fn new(name: &str, value: &Bound<PyAny>, least: i32) -> PyResult<Self> {
        let converted = match value.cast_exact::<PyInt>().map(|int| int.extract::<u32>()) {
            Ok(Ok(word)) => numpy::ndarray::arr0(word).into_pyarray(value.py()).into_any(),
            _ => arrays(value.py())?.call_method1("words", (name, value, least))?,
        };
        Ok(Self(Strided::of(&converted, 1).expect("`words` gives a usable array")))
    }

    pub fn read(&self, block: &Block) -> Result<WordRows<'_>> {
        self.0.read(block).map(WordRows)
    }

    /// All of its own values, not broadcast.
    pub fn whole(&self) -> Result<Cow<'_, [u32]>> {
        let shape = &self.0.shape[..];
        self.0.read(&Block { shape, rows: 0..shape.iter().product(), varies: true })
    }
}

/// A block's part of [`Words`].
pub struct WordRows<'a>(Cow<'a, [u32]>);

impl WordRows<'_> {
    pub fn integers(&self) -> Integers<'_> {
        if let [word] = *self.0 { word.into() } else { (&*self.0).into() }
    }
}
