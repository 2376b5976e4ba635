//! How a table is to be read.

use std::io::Read;
use std::path::Path;

use super::{Expect, TableReader};
use crate::io::Error;
use crate::io::source::{Source, input_name};

/// Opens a [`TableReader`] with options.
///
/// ```
/// use bulkcast::Floats;
/// use bulkcast::io::{Expect, TableOptions};
///
/// let text = "station,e,n,h\nP7,1,2,3\nP9,4,NA,6\n";
/// let options = TableOptions::new().columns(["e", "n", "h"]).missing_as_nan(true);
/// let mut reader = options.open_reader("points.csv", text.as_bytes(), Expect::Points)?;
/// let mut chunk = Floats::default();
/// assert_eq!(reader.read_chunk(&mut chunk, 1024)?, 2);
/// assert!(chunk.get(4).is_some_and(f64::is_nan));
/// # Ok::<(), bulkcast::io::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct TableOptions {
    pub(in crate::io) columns: Option<Vec<String>>,
    pub(in crate::io) missing_as_nan: bool,
    /// Whether points serve as primitives too.
    pub(in crate::io) has_radius: bool,
}

impl TableOptions {
    /// With no options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the columns to read, in the order of a [`Layout`](super::Layout), which their number decides.
    ///
    /// Each is a name in the header, a number from 1, or a vector: `tx` stands for `tx_x`, `tx_y` and `tx_z`. A seventh
    /// column of rays is `tmax`.
    pub fn columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Reads as NaN a cell that is empty or says `NA`, `null` or the like, which is otherwise an error.
    ///
    /// A line of nothing but separators is then a row too.
    pub fn missing_as_nan(mut self, missing_as_nan: bool) -> Self {
        self.missing_as_nan = missing_as_nan;
        self
    }

    /// As [`TableReader::open`].
    pub fn open(&self, path: impl AsRef<Path>, expect: Expect) -> Result<TableReader, Error> {
        let name = input_name(path.as_ref());
        Source::open(path.as_ref())
            .and_then(|source| TableReader::new(source, name, expect, self))
            .map_err(|error| error.in_file(name))
    }

    /// As [`TableReader::from_reader`].
    pub fn open_reader(
        &self,
        name: impl AsRef<Path>,
        reader: impl Read + Send + 'static,
        expect: Expect,
    ) -> Result<TableReader, Error> {
        Source::from_stream(Box::new(reader))
            .and_then(|source| TableReader::new(source, name.as_ref(), expect, self))
            .map_err(|error| error.in_file(name.as_ref()))
    }
}

/// What is asked of one file.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub expect: Expect,
    pub options: &'a TableOptions,
    /// Whether the file's extension is one of point clouds in text.
    pub is_named_as_cloud: bool,
    /// Whether the number of its points may stand above each scan, as in a `.pts` file.
    pub has_counts: bool,
}

impl Request<'_> {
    /// The places of the columns, if the caller has chosen them all by number.
    pub fn numbered_columns(self) -> Option<Vec<usize>> {
        let place = |name: &String| name.parse::<usize>().ok()?.checked_sub(1);
        self.options.columns.as_ref()?.iter().map(place).collect()
    }

    /// Whether the rows are a query's, for which a command has `--columns` and `--skip-invalid`.
    pub fn is_query(self) -> bool {
        !matches!(self.expect, Expect::Primitives | Expect::Poses | Expect::Directions)
    }

    /// The end of a message, which names the flag that chooses the columns.
    pub fn columns_hint(self) -> &'static str {
        match self.expect {
            _ if self.is_query() => "; --columns names the columns to read",
            Expect::Primitives => {
                "; --columns names the columns to read (--scene-columns, if the command reads rows too)"
            }
            _ => "",
        }
    }

    /// The end of a message, which says how a table of points could serve.
    pub fn points_hint(self) -> &'static str {
        match self.expect {
            Expect::Rays => "; --from, --to or --direction makes segments or rays of points",
            Expect::Segments => "; --from or --to makes segments of points",
            Expect::Primitives => "; --radius makes spheres of points",
            _ => "",
        }
    }
}
