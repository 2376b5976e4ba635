//! The NumPy arrays of an answer, which threads fill block by block.

use bulkcast::{Floats, Precision};
use bytemuck::Pod;
use numpy::prelude::*;
use numpy::{PY_ARRAY_API, PyUntypedArray, dtype};
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// One array of an answer.
#[derive(Clone, Copy, PartialEq)]
pub struct Column {
    pub name: &'static str,
    kind: Kind,
    /// The values for each row. Unless there is one, they make a last axis.
    width: usize,
}

/// The type of a column's values, and the Rust type that they are written as.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// `f32` or `f64`, as the table's precision says.
    Real,
    /// `int32`, written as `u32`, so that `NONE` becomes -1.
    Index,
    /// `bool`, written as `u8`.
    Flag,
    /// `i8`.
    Code,
}

impl Column {
    pub const fn new(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, width: 1 }
    }

    pub const fn vector(name: &'static str, width: usize) -> Self {
        Self::new(name, Kind::Real).wide(width)
    }

    pub const fn wide(self, width: usize) -> Self {
        Self { width, ..self }
    }

    pub fn row_bytes(self, precision: Precision) -> usize {
        self.width
            * match (self.kind, precision) {
                (Kind::Real, Precision::F64) => 8,
                (Kind::Real | Kind::Index, _) => 4,
                (Kind::Flag | Kind::Code, _) => 1,
            }
    }
}

/// New arrays that Python cannot reach yet.
pub struct Table<'py> {
    py: Python<'py>,
    precision: Precision,
    arrays: Vec<(Column, Bound<'py, PyUntypedArray>)>,
}

impl<'py> Table<'py> {
    pub fn new(
        py: Python<'py>,
        shape: &[usize],
        precision: Precision,
        columns: &[Column],
    ) -> PyResult<Self> {
        let mut dims: Vec<isize> = shape.iter().map(|&len| len as isize).chain([0]).collect();
        let allocate = |&column: &Column| {
            let dtype = match (column.kind, precision) {
                (Kind::Real, Precision::F32) => dtype::<f32>(py),
                (Kind::Real, Precision::F64) => dtype::<f64>(py),
                (Kind::Index, _) => dtype::<i32>(py),
                (Kind::Flag, _) => dtype::<bool>(py),
                (Kind::Code, _) => dtype::<i8>(py),
            };
            dims[shape.len()] = column.width as isize;
            let axes = (shape.len() + usize::from(column.width != 1)) as i32;
            // SAFETY: `dims` has at least `axes` lengths. The call takes over the reference to the
            // dtype, and returns a new reference or null. `PyArray::zeros` would panic for null.
            let array = unsafe {
                let (dims, dtype) = (dims.as_mut_ptr(), dtype.into_dtype_ptr());
                let array = PY_ARRAY_API.PyArray_Zeros(py, axes, dims, dtype, 0);
                Bound::from_owned_ptr_or_err(py, array)?
            };
            Ok((column, array.cast_into()?))
        };
        Ok(Self { py, precision, arrays: columns.iter().map(allocate).collect::<PyResult<_>>()? })
    }

    /// Divides the rows into consecutive parts of these lengths.
    pub fn parts<'a, L: ExactSizeIterator<Item = usize> + Send>(
        &'a mut self,
        lens: L,
    ) -> impl ExactSizeIterator<Item = Part<'a>> + Send + use<'a, L> {
        let bytes = |(column, array): &(Column, Bound<PyUntypedArray>)| {
            let size = array.dtype().itemsize();
            // SAFETY: the array is contiguous, initialised, and of this size. Only this table refers
            // to it, and is borrowed mutably for as long as the slice lives.
            let bytes: &'a mut [u8] = unsafe {
                let data = (*numpy::npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data;
                std::slice::from_raw_parts_mut(data.cast(), array.len() * size)
            };
            (*column, size * column.width, bytes)
        };
        let (precision, mut rest) = (self.precision, Vec::from_iter(self.arrays.iter().map(bytes)));
        lens.map(move |rows| {
            let columns = rest.iter_mut().map(|(column, row_bytes, rest)| {
                (*column, rest.split_off_mut(..rows * *row_bytes).expect("the parts fit the table"))
            });
            Part { precision, columns: columns.collect() }
        })
    }

    /// All of its `rows`.
    pub fn whole(&mut self, rows: usize) -> Part<'_> {
        self.parts([rows].into_iter()).next().expect("one length gives one part")
    }

    pub fn into_dict(self) -> PyResult<Bound<'py, PyDict>> {
        let dict = PyDict::new(self.py);
        self.arrays
            .into_iter()
            .try_for_each(|(column, array)| dict.set_item(column.name, array))?;
        Ok(dict)
    }
}

/// Some rows of a [`Table`]. Writing a column that the table lacks does nothing.
pub struct Part<'a> {
    precision: Precision,
    columns: Vec<(Column, &'a mut [u8])>,
}

impl Part<'_> {
    fn column<T: Pod>(&mut self, wanted: Column) -> Option<&mut [T]> {
        let (_, bytes) = self.columns.iter_mut().find(|(column, _)| *column == wanted)?;
        Some(bytemuck::cast_slice_mut(bytes))
    }

    pub fn write<T: Pod>(&mut self, column: Column, values: impl IntoIterator<Item = T>) {
        let places = self.column(column).unwrap_or_default();
        places.iter_mut().zip(values).for_each(|(place, value)| *place = value);
    }

    pub fn flags(&mut self, column: Column, values: impl IntoIterator<Item = bool>) {
        self.write(column, values.into_iter().map(u8::from));
    }

    pub fn copy<T: Pod>(&mut self, column: Column, values: &[T]) {
        if let Some(places) = self.column(column) {
            places.copy_from_slice(values);
        }
    }

    /// Copies numbers of the table's precision.
    pub fn reals(&mut self, column: Column, values: &Floats) {
        match values {
            Floats::F32(values) => self.copy(column, values),
            Floats::F64(values) => self.copy(column, values),
        }
    }

    /// Rounds rows to the table's precision. Finite numbers stay finite.
    pub fn round<const WIDTH: usize>(
        &mut self,
        column: Column,
        rows: impl Iterator<Item = [f64; WIDTH]>,
    ) {
        let narrow = |value: f64| (value as f32).clamp(f32::MIN, f32::MAX);
        match self.precision {
            Precision::F32 => self.write(column, rows.map(|row| row.map(narrow))),
            Precision::F64 => self.write(column, rows),
        }
    }
}
