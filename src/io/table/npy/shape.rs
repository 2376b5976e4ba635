//! Where the columns of a layout are in the rows of a binary table.

use super::field::Fields;
use super::header::ArrayHeader;
use crate::io::scalar::{ByteOrder, Scalar};
use crate::io::table::header::Header;
use crate::io::table::layout::{Expect, Layout};
use crate::io::table::options::{Request, TableOptions};
use crate::io::table::select::Selection;
use crate::io::{Error, Result};

const MAX_ROW_BYTES: usize = 1 << 20;
const MAX_COLUMNS: u64 = 1 << 16;

#[derive(Clone, Copy)]
pub(super) enum Column {
    /// `offset` counts bytes into a row. In Fortran order, times the rows, it finds the column.
    Stored {
        offset: usize,
        scalar: Scalar,
        order: ByteOrder,
    },
    Constant(f64),
}

pub(super) struct Shape {
    pub rows: u64,
    pub fields: Fields,
    pub selection: Selection,
}

impl Shape {
    pub fn of_plain_array(header: &ArrayHeader, request: Request) -> Result<Self> {
        let ((scalar, order), expect) = (header.fields.0[0].number_type()?, request.expect);
        let wrong_shape = |hint: &str| {
            let sizes: Vec<_> = header.shape.iter().map(u64::to_string).collect();
            let (shape, expected) = (sizes.join(", "), expect.describe());
            Error::invalid(format!(
                "the array's shape is ({shape}), but expected rows of {expected}{hint}"
            ))
        };
        // A row is `vectors` times `size` numbers.
        let (rows, vectors, size) = match header.shape[..] {
            [0] => (0, 1, expect.layouts()[0].columns().len() as u64),
            [size @ 1..=MAX_COLUMNS] => (1, 1, size),
            [vectors @ 3..=4, 4] if expect == Expect::Poses => (1, vectors, 4),
            [rows, size @ 1..=MAX_COLUMNS] => (rows, 1, size),
            [rows, vectors @ 1..=3, 3] => (rows, vectors, 3),
            [rows, vectors @ 3..=4, 4] if expect == Expect::Poses => (rows, vectors, 4),
            _ => return Err(wrong_shape("")),
        };
        let (vectors, size) = (vectors as usize, size as usize);
        // Rows of several vectors are no points.
        let has_radius = request.options.has_radius && vectors == 1;
        let options = &TableOptions { has_radius, ..request.options.clone() };
        let selection =
            Selection::new(Header::unnamed(vectors * size), Request { options, ..request });
        let selection = selection.map_err(|error| match vectors * size {
            _ if options.columns.is_some() => error,
            3 => wrong_shape(request.points_hint()),
            _ => wrong_shape(request.columns_hint()),
        })?;
        let mut fields = Fields::default();
        (0..vectors * size).for_each(|_| fields.push_number(String::new(), scalar, order));
        if header.fortran_order {
            for (index, field) in fields.0.iter_mut().enumerate() {
                field.offset = (index / size + index % size * vectors) * scalar.size();
            }
        }
        Ok(Self { rows, fields, selection })
    }

    pub fn of_records(rows: u64, fields: Fields, request: Request) -> Result<Self> {
        if fields.0.is_empty() {
            return Err(Error::invalid("the array has no fields"));
        }
        let selection = Selection::new(header_of(&fields)?, request)?;
        Ok(Self { rows, fields, selection })
    }

    /// A cloud's points are its first three fields, whatever the others are called.
    pub fn of_cloud(rows: u64, fields: Fields, request: Request) -> Result<Self> {
        match request.expect {
            _ if request.options.columns.is_some() => Self::of_records(rows, fields, request),
            Expect::Primitives if !request.options.has_radius => Err(Error::invalid(
                "the file is a point cloud, which has no surface; --radius makes spheres of its points",
            )),
            Expect::Points | Expect::Primitives => {
                let selection = Selection::leading(Layout::Points, header_of(&fields)?);
                Ok(Self { rows, fields, selection })
            }
            _ => Self::of_records(rows, fields, request),
        }
    }

    pub fn columns(&self) -> Result<Vec<Column>> {
        let column = |(index, source): (usize, &Option<usize>)| {
            let Some(field) = source.map(|at| &self.fields.0[at]) else {
                return Ok(Column::Constant(self.selection.default_value(index)));
            };
            let (scalar, order) = field.number_type()?;
            Ok(Column::Stored { offset: field.offset, scalar, order })
        };
        self.selection.columns.iter().enumerate().map(column).collect()
    }
}

fn header_of(fields: &Fields) -> Result<Header> {
    if fields.row_bytes() > MAX_ROW_BYTES {
        return Err(Error::limit("a row of the array is longer than 1 MiB"));
    }
    Ok(Header::of(fields.0.iter().map(|field| field.name.clone()).collect()))
}
