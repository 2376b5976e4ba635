//! The 3D Manufacturing Format.

use super::{Mesh, Part};
use crate::io::source::Source;
use crate::io::{Error, Result};

pub(super) fn read(_source: Source) -> Result<Mesh> {
    Err(Error::unsupported("3MF is not read"))
}

pub(super) fn read_parts(_source: Source) -> Result<Vec<Part>> {
    Err(Error::unsupported("3MF is not read"))
}
