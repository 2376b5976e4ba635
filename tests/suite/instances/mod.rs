//! Scenes of two levels answer as the same scenes do when every instance is written out as an object.

mod changes;
mod clashes;
mod compare;
mod errors;
mod options;
mod poses;
mod things;
mod wide;
