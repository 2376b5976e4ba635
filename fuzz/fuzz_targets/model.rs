//! Any bytes, under any extension, give an error or a model that keeps its promises.

#![no_main]

mod panics;

use std::io::{Cursor, Write};
use std::sync::LazyLock;

use bulkcast::io::{Model, ModelReader};
use libfuzzer_sys::fuzz_target;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

const NAMES: [&str; 10] =
    ["m", "m.obj", "m.off", "m.stl", "m.gltf", "m.pdb", "m.pdbqt", "m.pqr", "m.cif", "m.xyz"];
/// With this, all the time goes to the parser of one extension.
static ONLY: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("BULKCAST_FUZZ_NAME").ok());
/// Files that start so are read alike under every name.
const SIGNATURES: [&[u8]; 6] = [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"LASF", b"PK\x03\x04"];
const RELATIONSHIPS: &str = r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="r" Target="/3D/3dmodel.model" Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>
</Relationships>"#;

fn check_model(model: &Model) {
    let (values, width) = match model {
        Model::Mesh(mesh) => {
            let vertices = mesh.vertices.len() / 3;
            assert!(mesh.triangles.iter().flatten().all(|&index| (index as usize) < vertices));
            assert!(mesh.faces.as_ref().is_none_or(|faces| faces.len() == mesh.triangles.len()));
            (&mesh.vertices, 3)
        }
        Model::Triangles(values) => (values, 9),
        Model::Spheres(values) => (values, 4),
        Model::Boxes(values) => (values, 6),
        Model::Capsules(values) => (values, 7),
        model => panic!("no check for {model:?}"),
    };
    assert_eq!(values.len() % width, 0);
    assert!((0..values.len()).all(|at| values.get(at).is_some_and(f64::is_finite)));
}

fn check(mut reader: ModelReader, name: &str, bytes: &[u8]) {
    for part in reader.read_parts_from(name, Cursor::new(bytes.to_vec())).into_iter().flatten() {
        assert_eq!(part.poses.len(), part.instance_names.len());
        check_model(&part.model);
        if let Model::Mesh(mesh) = part.model {
            assert_eq!(part.elements.len(), mesh.triangles.len());
        }
    }
    match reader.read_from(name, Cursor::new(bytes.to_vec())) {
        Ok(model) => check_model(&model),
        Err(error) => assert!(error.to_string().starts_with(name)),
    }
}

/// An archive's checksums would keep mutations from the XML in it.
fn as_3mf(model: &[u8]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, bytes) in [("_rels/.rels", RELATIONSHIPS.as_bytes()), ("3D/3dmodel.model", model)] {
        archive.start_file(name, options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fuzz_target!(|bytes: &[u8]| {
    panics::allow_those_of_decoders();
    if let Some(name) = &*ONLY {
        let archive = (name.ends_with(".3mf") && bytes.starts_with(b"<")).then(|| as_3mf(bytes));
        return check(ModelReader::new().radius(0.1), name, archive.as_deref().unwrap_or(bytes));
    }
    check(ModelReader::new().radius(0.1), "m", bytes);
    if SIGNATURES.iter().any(|signature| bytes.starts_with(signature)) {
        return;
    }
    if bytes.starts_with(b"<") {
        return check(ModelReader::new(), "m.3mf", &as_3mf(bytes));
    }
    check(ModelReader::new().columns(["3", "x", "y", "4"]), "m.csv", bytes);
    for name in NAMES {
        check(ModelReader::new(), name, bytes);
    }
});
