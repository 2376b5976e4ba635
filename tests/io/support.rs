//! Shorthands that the tests share.

use std::fmt::Debug;
use std::io::{Cursor, Write};

use bulkcast::Floats;
use bulkcast::io::{Error, Expect, Mesh, Model, ModelReader, Part, TableReader};

pub type Triangle = [[f64; 3]; 3];

pub fn model(name: &str, bytes: impl AsRef<[u8]>) -> Result<Model, Error> {
    Model::from_reader(name, Cursor::new(bytes.as_ref().to_vec()))
}

/// What a reader with options makes of a file, and its warnings.
pub fn warned(
    mut reader: ModelReader,
    name: &str,
    bytes: impl AsRef<[u8]>,
) -> (Model, Vec<String>) {
    let model = reader.read_from(name, Cursor::new(bytes.as_ref().to_vec())).unwrap();
    (model, reader.warnings().iter().map(ToString::to_string).collect())
}

/// A file in `tests/io/inputs`.
pub fn input(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/io/inputs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn parts(name: &str, bytes: impl AsRef<[u8]>) -> Result<Vec<Part>, Error> {
    Model::parts_from_reader(name, Cursor::new(bytes.as_ref().to_vec()))
}

pub fn mesh(name: &str, bytes: impl AsRef<[u8]>) -> Mesh {
    match model(name, bytes).unwrap() {
        Model::Mesh(mesh) => mesh,
        other => panic!("{other:?} is not a mesh"),
    }
}

pub fn reader(bytes: impl AsRef<[u8]>, expect: Expect) -> Result<TableReader, Error> {
    TableReader::from_reader("table", Cursor::new(bytes.as_ref().to_vec()), expect)
}

pub fn table(bytes: impl AsRef<[u8]>, expect: Expect) -> Result<Vec<f64>, Error> {
    drain(reader(bytes, expect)?, 2)
}

pub fn drain(mut reader: TableReader, chunk_rows: usize) -> Result<Vec<f64>, Error> {
    let (mut chunk, mut values) = (Floats::default(), Vec::new());
    while reader.read_chunk(&mut chunk, chunk_rows)? > 0 {
        values.extend(widen(&chunk));
    }
    Ok(values)
}

pub fn widen(values: &Floats) -> Vec<f64> {
    (0..values.len()).map(|at| values.get(at).unwrap()).collect()
}

pub fn triangles(model: &Model) -> Vec<Triangle> {
    match model {
        Model::Mesh(mesh) => {
            let values = widen(&mesh.vertices);
            let vertices = values.as_chunks().0;
            mesh.triangles.iter().map(|corners| corners.map(|at| vertices[at as usize])).collect()
        }
        Model::Triangles(values) => widen(values).as_chunks().0.as_chunks().0.to_vec(),
        other => panic!("{other:?} has no triangles"),
    }
}

/// The normal, with twice the triangle's area as its length.
pub fn normal([a, b, c]: Triangle) -> [f64; 3] {
    [(1, 2), (2, 0), (0, 1)]
        .map(|(i, j)| (b[i] - a[i]) * (c[j] - a[j]) - (b[j] - a[j]) * (c[i] - a[i]))
}

#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T, Error>, line: Option<u64>, cause: &str) {
    let error = result.expect_err(cause);
    assert!(error.to_string().contains(cause), "`{error}` does not say `{cause}`");
    assert_eq!(error.line(), line, "{error}");
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A seeded linear congruential generator.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        self.0 ^ self.0 >> 32
    }

    /// Changes a few bytes, and keeps the length.
    pub fn damage(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        for _ in 0..=self.below(3) {
            let at = self.below(bytes.len());
            bytes[at] = [0, 1, 255, self.bits() as u8][self.below(4)];
        }
        bytes
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }
}

/// A further column of a short table of points.
pub fn kept(bytes: impl AsRef<[u8]>, name: &str) -> Vec<f64> {
    let mut reader = reader(bytes, Expect::Points).unwrap();
    reader.keep(name).unwrap();
    let rows = reader.read_chunk(&mut Floats::default(), 1000).unwrap();
    (0..rows).map(|row| reader.kept()[0].number(row).unwrap()).collect()
}
