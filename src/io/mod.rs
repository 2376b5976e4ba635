//! Reading models and tables, and writing tables (feature `io`).
//!
//! - [`Model`] reads a whole scene: a mesh, a height grid, a point cloud, a molecule or a table of primitives.
//! - [`TableReader`] streams rays, segments, points or primitives from CSV or `.npy`.
//! - [`TableWriter`] streams results to CSV, `.npy` or a PLY point cloud.
//! - [`Output`] is a file that appears whole or not at all.
//!
//! The path `-` is standard input or output, and any input may be gzipped. Binary numbers keep
//! their precision, and text is read as `f64`. `docs/files.md` lists the formats and limits.
//!
//! ```
//! use bulkcast::Floats;
//! use bulkcast::io::{Expect, TableReader};
//!
//! let text = "id;Z;Y;X\nlamp;3;2;1,5\n";
//! let mut reader = TableReader::from_reader("points.csv", text.as_bytes(), Expect::Points)?;
//! let mut chunk = Floats::default();
//! assert_eq!(reader.read_chunk(&mut chunk, 1024)?, 1);
//! assert_eq!(chunk, Floats::F64(vec![1.5, 2.0, 3.0]));
//! # Ok::<(), bulkcast::io::Error>(())
//! ```

mod cloud;
mod dependency;
mod error;
mod foreign;
mod gunzip;
mod lines;
mod model;
mod number;
mod scalar;
mod source;
mod table;
mod warning;
mod write;

pub use error::{Error, ErrorKind};
pub use model::{Mesh, Model, ModelReader, Part};
pub use source::Progress;
pub use table::{Expect, KeptColumn, Layout, TableOptions, TableReader};
pub use warning::Warning;
pub use write::{Cell, ColumnType, Output, TableFormat, TableWriter, Values};

type Result<T> = std::result::Result<T, Error>;
