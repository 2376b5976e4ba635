//! Reading a model with options, and hearing what was doubtful about it.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::{Model, Part};
use crate::io::source::{Source, Stream, input_name};
use crate::io::{Error, Result, Warning};
use crate::query::Monitor;

/// Reads as [`Model::read`] does, with options, and keeps the warnings.
///
/// ```
/// use bulkcast::io::{Model, ModelReader};
///
/// let mut reader = ModelReader::new();
/// let model = reader.read_from("balls.csv", &b"x,y,z,radius\n1,2,3,0.5\n"[..])?;
/// assert!(matches!(model, Model::Spheres(_)) && reader.warnings().is_empty());
/// # Ok::<(), bulkcast::io::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ModelReader {
    pub(super) radius: Option<f64>,
    pub(super) columns: Option<Vec<String>>,
    monitor: Option<Arc<Monitor>>,
    warnings: Vec<Warning>,
}

/// Takes a source, its name, the folder of the files that it may refer to, and the options.
type Parser<T> = fn(Source, &Path, Option<&Path>, &ModelReader) -> Result<T>;

/// What a file is read as.
trait Content {
    fn has_nothing(&self) -> bool;
}

impl Content for Model {
    fn has_nothing(&self) -> bool {
        self.is_empty()
    }
}

impl Content for Vec<Part> {
    fn has_nothing(&self) -> bool {
        self.iter().all(|part| part.model.is_empty())
    }
}

impl ModelReader {
    /// With no options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a point cloud, or a table of points, as spheres of this radius. Other files do not need one.
    pub fn radius(mut self, radius: f64) -> Self {
        self.radius = Some(radius);
        self
    }

    /// Names the columns that a table is read from, in the order of its [`Layout`](crate::io::Layout).
    pub fn columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Lets another thread stop the reading, which then fails with
    /// [`ErrorKind::Cancelled`](crate::io::ErrorKind::Cancelled).
    pub fn monitor(mut self, monitor: Arc<Monitor>) -> Self {
        self.monitor = Some(monitor);
        self
    }

    /// As [`Model::read`].
    pub fn read(&mut self, path: impl AsRef<Path>) -> std::result::Result<Model, Error> {
        self.parse_file(path.as_ref(), Model::parse)
    }

    /// As [`Model::read_parts`].
    pub fn read_parts(&mut self, path: impl AsRef<Path>) -> std::result::Result<Vec<Part>, Error> {
        self.parse_file(path.as_ref(), Model::parse_parts)
    }

    /// As [`Model::from_reader`].
    pub fn read_from(
        &mut self,
        name: impl AsRef<Path>,
        reader: impl Read + Send + 'static,
    ) -> std::result::Result<Model, Error> {
        self.parse_stream(name.as_ref(), Box::new(reader), Model::parse)
    }

    /// As [`Model::parts_from_reader`].
    pub fn read_parts_from(
        &mut self,
        name: impl AsRef<Path>,
        reader: impl Read + Send + 'static,
    ) -> std::result::Result<Vec<Part>, Error> {
        self.parse_stream(name.as_ref(), Box::new(reader), Model::parse_parts)
    }

    /// Those about the file that was read last.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn parse_file<T: Content>(&mut self, path: &Path, parser: Parser<T>) -> Result<T> {
        let folder = path.parent().filter(|_| path != Path::new("-"));
        self.parse(Source::open_with(path, self.monitor.clone()), input_name(path), folder, parser)
    }

    fn parse_stream<T: Content>(
        &mut self,
        name: &Path,
        stream: Stream,
        parser: Parser<T>,
    ) -> Result<T> {
        self.parse(Source::from_stream_with(stream, self.monitor.clone()), name, None, parser)
    }

    fn parse<T: Content>(
        &mut self,
        source: Result<Source>,
        name: &Path,
        folder: Option<&Path>,
        parser: Parser<T>,
    ) -> Result<T> {
        self.warnings.clear();
        if let Some(radius) = self.radius.filter(|radius| !(0.0..f64::INFINITY).contains(radius)) {
            let cause = format!("the radius is {radius}, but must be finite and not negative");
            return Err(Error::invalid(cause).in_file(name));
        }
        let source = source.map_err(|error| error.in_file(name))?;
        let (warnings, meter) = (source.warnings.clone(), source.meter.clone());
        let parsed = parser(source, name, folder, self);
        // A decoder may have made another error of the one that stopped it.
        let parsed = meter.check().and(parsed).map_err(|error| error.in_file(name))?;
        // A reader that has warned of the file has said more.
        if parsed.has_nothing() && warnings.is_empty() {
            warnings.add("the model is empty, so there is nothing to hit");
        }
        self.warnings = warnings.of_file(name);
        Ok(parsed)
    }
}
