//! Formats that are not read, files that only look like them, and loads that are stopped.

use std::io::{self, Cursor, Read, Write};
use std::sync::Arc;

use bulkcast::Monitor;
use bulkcast::io::{ErrorKind, Expect, Model, ModelReader, TableReader};

use crate::samples::{self, OBJ, TRIANGLE};
use crate::support::{assert_refused, drain, gzip, input, model, parts, table, triangles, warned};

fn as_table(name: &str, bytes: impl AsRef<[u8]>) -> Result<Vec<f64>, bulkcast::io::Error> {
    drain(TableReader::from_reader(name, Cursor::new(bytes.as_ref().to_vec()), Expect::Points)?, 2)
}

#[track_caller]
fn assert_named(name: &str, bytes: &[u8], format: &str, advice: &str) {
    for error in [model(name, bytes).unwrap_err(), as_table(name, bytes).unwrap_err()] {
        let message = error.to_string();
        assert!(message.contains(format) && message.contains(advice), "{message}");
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{message}");
    }
}

fn zip(entry: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file(entry, zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(b"1,2,3\n").unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn known_formats_are_named_by_their_content() {
    let iges = format!("{:72}S      1\n", "A part");
    let tar = [&[b'a'; 1][..], &[0; 256], b"ustar\0"].concat();
    let cases: [(&[u8], _, _); 26] = [
        (br#"{ "type": "CityJSON", "version": "2.0" }"#, "CityJSON", "cjio"),
        (b"{\"type\":\"CityJSON\"}\n{\"type\":\"CityJSONFeature\"}", "CityJSONSeq", "cjseq"),
        (b"<?xml version='1.0'?>\n<core:CityModel>", "CityGML", "citygml-tools"),
        (br#"{"type": "FeatureCollection", "features": []}"#, "GeoJSON", "ogr2ogr"),
        (b"ISO-10303-21;\nHEADER;\nFILE_SCHEMA (('IFC4'));", "IFC", "IfcConvert"),
        (b"ISO-10303-21;\nHEADER;\nFILE_SCHEMA(('AUTOMOTIVE_DESIGN'));", "STEP", "FreeCAD"),
        (iges.as_bytes(), "IGES", "FreeCAD"),
        (b"Kaydara FBX Binary  \0", "FBX", "assimp"),
        (b"; FBX 7.4.0 project file\n", "FBX", "assimp"),
        (b"#usda 1.0\n", "USD", "Blender"),
        (&zip("scene.usdc"), "USDZ", "Blender"),
        (b"<COLLADA>", "DAE", "assimp"),
        (b"  0\r\nSECTION\r\n  2\r\nHEADER\r\n", "DXF", "assimp"),
        (b"AC1032\0\0", "DWG", "export"),
        (b"# vtk DataFile Version 3.0\n", "VTK", "PyVista"),
        (b"ASTM-E57\x01\0", "E57", "pdal"),
        (b"# .PCD v0.7\nVERSION 0.7\nFIELDS x y z\nDATA ascii\n1 2 3\n", "PCD", "pcl_pcd2ply"),
        (b"PAR1\x15\x04", "Parquet", "read_parquet"),
        (b"ARROW1\0\0", "Arrow", "read_feather"),
        (b"\x89HDF\r\n\x1a\n", "HDF5", "h5py"),
        (b"\0\0\x27\x0a\0\0\0\0", "Shapefile", "ogr2ogr"),
        (b"BZh51AY&SY\x01", "bzip2", "bzip2 -d"),
        (b"7z\xbc\xaf\x27\x1c", "7z", "7z x"),
        (&tar, "tar", "tar -xf"),
        (&zip("xl/workbook.xml"), "spreadsheet", "CSV"),
        (&zip("arr_0.npy"), "NumPy", "unzip"),
    ];
    for (bytes, format, advice) in cases {
        assert_named("bare", bytes, format, advice);
        assert_named("wrong.csv.gz", &gzip(bytes), format, advice);
    }
}

#[test]
fn known_formats_are_named_by_their_extension() {
    for (name, format) in [
        ("a.FBX", "FBX"),
        ("a.skp", "SketchUp"),
        ("a.gpkg", "GeoPackage"),
        ("a.nc", "NetCDF"),
        ("a.obj.zst", "Zstandard"),
        ("a.e57.gz", "E57"),
    ] {
        assert_named(name, b"\x01\x02\x03", format, ";");
        assert_named(name, b"words\n", format, ";");
    }
    assert_named("a.zip", &zip("points.csv"), "a zip archive", "unpack");
    assert_refused(as_table("bare", zip("points.csv")), None, "a zip archive; unpack");
    assert_refused(as_table("bare", zip("3D/3dmodel.model")), None, "3MF, not a table");
    for name in ["grid.asc", "survey/scaled.tif"] {
        assert_refused(as_table(name, input(name)), None, "a height grid, not a table");
    }
}

#[test]
fn files_that_are_read_are_not_taken_for_others() {
    for name in ["out.geojson", "out.parquet", "cloud.pcd", "cloud.asc", "cloud.las", "a.tif"] {
        assert_eq!(as_table(name, "x,y,z\n1,2,3\n").unwrap(), [1.0, 2.0, 3.0], "{name}");
        assert!(matches!(model(name, "1 2 3 4\n"), Ok(Model::Spheres(_))), "{name}");
    }
    for first in ["PAR1", "LASF", "BZh9", "ply", "ncols", "DRACO", "AC1015", "CDF"] {
        let text = format!("{first},x,y,z\n0,1,2,3\n0,1,2,3\n0,1,2,3\n");
        assert_eq!(table(text, Expect::Points).unwrap().len(), 9, "{first}");
        let mut stl = samples::binary_stl(1);
        stl[..first.len()].copy_from_slice(first.as_bytes());
        assert_eq!(triangles(&model("bare", stl).unwrap()), [TRIANGLE], "{first}");
    }
    let mut gltf = samples::gltf(&TRIANGLE);
    gltf["extras"] = serde_json::json!({"type": "CityJSON"});
    assert_eq!(triangles(&model("bare", gltf.to_string()).unwrap()), [TRIANGLE]);
}

#[test]
fn gzip_may_be_padded_with_zeros_but_nothing_else() {
    assert_eq!(triangles(&model("padded.obj.gz", input("padded.obj.gz")).unwrap()).len(), 1);
    let (head, tail) = OBJ.split_at(20);
    let members = [gzip(head), vec![0; 70_000], gzip(tail), vec![0]].concat();
    assert_eq!(triangles(&model("m.obj", &members).unwrap()), [TRIANGLE]);
    let error = model("m.obj", [members, vec![7]].concat()).unwrap_err();
    assert!(error.to_string().contains("the gzip data is damaged"), "{error}");
}

#[test]
fn an_empty_model_gets_one_warning() {
    let no_vertices = "ply\nformat ascii 1.0\nelement vertex 0\nend_header\n";
    for (name, text) in [("empty.csv", ""), ("m.csv", "x,y,z,radius\n"), ("m.ply", no_vertices)] {
        let warnings = warned(ModelReader::new(), name, text).1;
        assert_eq!(warnings, [format!("{name}: the model is empty, so there is nothing to hit")]);
        let mut reader = ModelReader::new();
        assert_eq!(reader.read_parts_from(name, text.as_bytes()).ok(), parts(name, text).ok());
        assert_eq!(reader.warnings().len(), 1);
    }
}

/// Endless lines, which cancel the load after a megabyte and allow it little more.
struct Endless(Arc<Monitor>, usize);

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        assert!(self.1 < 2 << 20, "the load goes on");
        if self.1 > 1 << 20 {
            self.0.cancel();
        }
        buffer.fill(b'\n');
        self.1 += buffer.len();
        Ok(buffer.len())
    }
}

#[test]
fn a_monitor_stops_a_load() {
    for start in [OBJ.into(), input("grid.asc"), input("survey/scaled.tif"), zip("3D/a.model")] {
        let monitor = Arc::new(Monitor::new());
        let stream = Cursor::new(start).chain(Endless(monitor.clone(), 0));
        let error = ModelReader::new().monitor(monitor).read_from("bare", stream).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Cancelled, "{error}");
    }
}
