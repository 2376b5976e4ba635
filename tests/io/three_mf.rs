//! 3MF packages.

use std::fs;
use std::io::{Cursor, Write};

use bulkcast::Scene;
use bulkcast::io::{ErrorKind, Model};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::misread_models::warnings;
use crate::samples::TRIANGLE;
use crate::support::{Triangle, assert_refused, gzip, model, normal, parts, triangles};

const ROOT: &str = "3D/3dmodel.model";
const SCHEMAS: &str = "http://schemas.microsoft.com/3dmanufacturing";
const MESH: &str = r#"<mesh><vertices>
 <vertex x="0" y="0" z="0.5"/><vertex z=' .5' y='0' x='2e0'></vertex><vertex x="0" y="+3" z="0.5"/>
</vertices><triangles><triangle v1="0" v2="1" v3="2" pid="7"/></triangles></mesh>"#;

pub fn zip(entries: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
    for (name, content) in entries {
        archive.start_file(*name, options).unwrap();
        archive.write_all(content.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A model file, in whose resources `MESH` stands for the one triangle.
fn xml(resources: &str, build: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<model unit="inch" xmlns="{SCHEMAS}/core/2015/02" xmlns:p="{SCHEMAS}/production/2015/06" requiredextensions="p">
<metadata name="Title">A &amp; B <![CDATA[<item objectid="9"/>]]></metadata>
<resources>{}</resources><build>{build}</build></model>"#,
        resources.replace("MESH", MESH)
    )
}

fn plain() -> String {
    xml(r#"<object id="1">MESH</object>"#, r#"<item objectid="1"/>"#)
}

pub fn package(model: impl AsRef<[u8]>) -> Vec<u8> {
    zip(&[(ROOT, model)])
}

fn read(package: &[u8]) -> Vec<Triangle> {
    triangles(&model("m.3mf", package).unwrap())
}

/// The name of each part, and those of its instances.
fn outline(package: &[u8]) -> String {
    let parts = parts("m.3mf", package).unwrap();
    Vec::from_iter(parts.iter().map(|it| format!("{}[{}]", it.name, it.instance_names.join(","))))
        .join(" ")
}

#[test]
fn a_package_is_read_from_files_and_streams_in_its_own_unit() {
    let (folder, bytes) = (tempfile::tempdir().unwrap(), package(plain()));
    for (name, bytes) in [("m.3MF", &bytes), ("bare", &bytes), ("m.3mf.gz", &gzip(&bytes))] {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        assert_eq!(triangles(&Model::read(path).unwrap()), [TRIANGLE], "{name}");
        assert_eq!(triangles(&model(name, bytes).unwrap()), [TRIANGLE], "{name}");
    }
    assert_eq!((outline(&bytes), warnings("m.3mf", &bytes)), ("object 1[]".into(), "".into()));
}

#[test]
fn the_relationships_name_the_root_model() {
    let relationships = format!(
        r#"<Relationships><Relationship Target="/a.png" Type="{SCHEMAS}/thumbnail"/>
        <Relationship Target="/My%20Models/MAIN.xml" Type="{SCHEMAS}/2013/01/3dmodel"/></Relationships>"#
    );
    let entries =
        [("_rels/.rels", relationships), ("my models/main.xml", plain()), (ROOT, xml("", ""))];
    assert_eq!(read(&zip(&entries)), [TRIANGLE]);
    assert_refused(model("m.3mf", zip(&entries[..1])), None, "lacks its model `/My%20Models");
}

#[test]
fn the_xml_may_have_a_prefix_a_mark_or_utf_16() {
    let text = plain().replace("<![CDATA[<item objectid=\"9\"/>]]>", "");
    let prefixed = text.replace('<', "<m:").replace("<m:/", "</m:").replace("<m:?", "<?");
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [prefixed.into_bytes(), marked.into_bytes(), wide] {
        assert_eq!(read(&package(bytes)), [TRIANGLE]);
    }
    let foreign =
        text.replace("</vertices>", r#"<q:vertex x="1"/><q:a><vertex/></q:a></vertices>"#);
    assert_eq!(read(&package(foreign)), [TRIANGLE]);
}

pub fn assembly() -> String {
    xml(
        r#"<object id="1" name="nut &amp; bolt">MESH</object><object id="4">MESH</object>
        <object id="2" name="pair"><components>
         <component objectid="1" transform="0 1 0 -1 0 0 0 0 1 5 0 0"/><component objectid="3"/>
        </components></object><object id="3">MESH</object>"#,
        r#"<item objectid="2" transform="2 0 0 0 1 0 0 0 1 5000000.1 0 0"/>
        <item objectid="1" partnumber="N-1" transform="1 0 0 0 1 0 0 0 -1 0 0 0"/>"#,
    )
}

#[test]
fn components_are_placed_within_their_items_and_mirrors_keep_their_front() {
    let found = read(&package(assembly()));
    let turned = TRIANGLE.map(|[x, y, z]| [-2.0 * y + (10.0 + 5_000_000.1), x, z]);
    assert_eq!(found[..2], [turned, TRIANGLE.map(|[x, y, z]| [2.0 * x + 5_000_000.1, y, z])]);
    assert_eq!((found.len(), found[2][0][2], normal(found[2])[2]), (3, -0.5, -6.0));
}

#[test]
fn an_object_that_is_used_twice_is_one_part_with_instances() {
    let bytes = package(assembly());
    assert_eq!(outline(&bytes), "nut & bolt[pair,N-1] pair[]");
    let [shared, single] = &parts("m.3mf", &bytes).unwrap()[..] else { panic!() };
    assert_eq!(triangles(&shared.model), [TRIANGLE]);
    assert_eq!(shared.poses[0][..2], [[0.0, -2.0, 0.0, 10.0 + 5_000_000.1], [1.0, 0.0, 0.0, 0.0]]);
    assert_eq!(triangles(&single.model), read(&bytes)[1..2]);
    assert_eq!(Scene::new([shared.object()]).unwrap().instance_count(0), Some(2));
}

#[test]
fn each_model_file_has_its_own_ids() {
    let root = xml(
        r#"<object id="1"><components><component p:path="/3D/Objects/a.model" objectid="1"/></components></object>"#,
        r#"<item objectid="1"/><item objectid="2" p:path="/3D/Objects/a.model"/>"#,
    );
    let other = xml(
        r#"<object id="1">MESH</object><object id="2"><components>
        <component objectid="1" transform="1 0 0 0 1 0 0 0 1 0 0 1"/></components></object>"#,
        r#"<item objectid="1"/>"#,
    );
    let mut entries = [(ROOT, root), ("3D/Objects/a.model", other)];
    assert_eq!(read(&zip(&entries)), [TRIANGLE, TRIANGLE.map(|[x, y, z]| [x, y, z + 1.0])]);
    assert_refused(
        model("m.3mf", zip(&entries[..1])),
        None,
        "lacks its model `/3D/Objects/a.model`",
    );
    entries[1].1 = entries[1].1.replace("inch", "meter");
    assert!(warnings("m.3mf", zip(&entries)).contains("differ in their units"));
}

#[test]
fn supports_are_read_and_what_is_left_out_is_named() {
    let typed = |kind: &str| package(plain().replace("t id=", &format!("t type='{kind}' id=")));
    for kind in ["model", "support", "solidsupport", "surface"] {
        assert_eq!(read(&typed(kind)), [TRIANGLE], "{kind}");
    }
    assert!(read(&typed("other")).is_empty());
    for (bytes, cause) in [
        (typed("other"), "type `other` are left out"),
        (package(xml(r#"<object id="1">MESH</object>"#, "")), "its build has no items"),
        (
            package(plain().replace("</mesh>", "<b:beamlattice/></mesh>")),
            "`<beamlattice>` is left out",
        ),
    ] {
        assert!(warnings("m.3mf", bytes).contains(cause), "{cause}");
    }
}

/// The files of a slicer's project, which has three components, and an object of three volumes.
pub fn project() -> [(&'static str, String); 3] {
    let three = r#"<triangle v1="1" v2="2" v3="0"/><triangle v1="2" v2="0" v3="1"/></triangles>"#;
    let resources = format!(
        r#"<object id="1">MESH</object><object id="2">MESH</object><object id="3">MESH</object>
        <object id="4"><components><component objectid="1"/><component objectid="2"/>
        <component objectid="3"/></components></object><object id="5">{}</object>"#,
        MESH.replace("</triangles>", three)
    );
    let parts = r#"<config><object id="4"><metadata key="name" value="box"/>
        <part id="3" subtype="modifier_part"/><part id="2" subtype="normal_part"/>
        <part id="1" subtype="normal_part"><metadata key="name" value="lid"/></part>
        </object><plate><metadata key="name" value="plate"/></plate></config>"#;
    let volumes = r#"<config><object id="5"><metadata type="object" key="name" value="cup"/>
        <volume firstid="0" lastid="0"><metadata key="volume_type" value="ModelPart"/></volume>
        <volume firstid="1" lastid="1"><metadata key="volume_type" value="NegativeVolume"/></volume>
        <volume firstid="2" lastid="2"/></object></config>"#;
    [
        (ROOT, xml(&resources, r#"<item objectid="4"/><item objectid="5"/>"#)),
        ("Metadata/model_settings.config", parts.into()),
        ("Metadata/Slic3r_PE_model.config", volumes.into()),
    ]
}

#[test]
fn a_slicers_names_are_used_and_its_modifiers_left_out() {
    let (mut entries, [a, b, c]) = (project(), TRIANGLE);
    let bytes = zip(&entries);
    assert_eq!(read(&bytes), [TRIANGLE, TRIANGLE, TRIANGLE, [c, a, b]]);
    assert_eq!(outline(&bytes), "lid[] box[] cup[]");
    let said = warnings("m.3mf", bytes);
    assert!(said.contains("negative volumes") && said.contains("modifiers"), "{said}");
    entries[1].1 = "<config".into();
    assert!(warnings("m.3mf", zip(&entries)).contains("may be read as solids"));
}

#[test]
fn parts_that_share_a_mesh_keep_their_own_roles() {
    let resources = r#"<object id="1">MESH</object><object id="2"><components><component objectid="1"/>
        <component objectid="1" transform="1 0 0 0 1 0 0 0 1 5 0 0"/></components></object>"#;
    for (roles, shift) in [(["normal", "modifier"], 0.0), (["modifier", "normal"], 5.0)] {
        let parts = roles.map(|role| format!(r#"<part id="1" subtype="{role}_part"/>"#)).concat();
        let settings = format!(r#"<config><object id="2">{parts}</object></config>"#);
        let model = xml(resources, r#"<item objectid="2"/>"#);
        let bytes = zip(&[(ROOT, model), ("Metadata/model_settings.config", settings)]);
        assert_eq!(read(&bytes), [TRIANGLE.map(|[x, y, z]| [x + shift, y, z])]);
    }
}

#[test]
fn required_extensions_that_change_geometry_are_refused_by_name() {
    let requiring = |space: &str| {
        let attributes = format!(r#"xmlns:x="{SCHEMAS}/{space}" requiredextensions="x p""#);
        package(plain().replace(r#"requiredextensions="p""#, &attributes))
    };
    assert_eq!(read(&requiring("material/2015/02")), [TRIANGLE]);
    for (space, name) in [
        ("beamlattice/2017/02", "`beam lattice`"),
        ("production/alternatives/2021/04", "`production alternatives`"),
        ("lofts/2030", "3dmanufacturing/lofts/2030"),
    ] {
        assert_refused(model("m.3mf", requiring(space)), None, name);
    }
}

#[test]
fn broken_models_are_refused_with_the_place() {
    for (old, new, cause) in [
        (r#"v3="2""#, r#"v3="3""#, "3dmodel.model`: object 1, triangle 0: vertex index 3 is out"),
        (r#"y="+3""#, r#"y="3,5""#, "object 1, vertex 2: `3,5` is not a number"),
        (r#"y="+3""#, r#"y="nan""#, "must be finite"),
        (r#"y="+3""#, "", "`<vertex>` lacks `y`"),
        ("5 0 0", "5 0", "does not have 12 numbers"),
        ("2 0 0 0 1", "1e308 0 0 0 1", "finite"),
        (r#"objectid="3""#, r#"objectid="8""#, "has no object 8"),
        (r#"objectid="3""#, r#"objectid="2""#, "object 2 is a component of itself"),
        (r#"id="4""#, r#"id="3""#, "two objects with the id 3"),
        ("</model>", "", "truncated"),
        ("</build>", "</built>", "the XML is not valid"),
    ] {
        let bytes = package(assembly().replace(old, new));
        assert_refused(model("m.3mf", &bytes), None, cause);
        assert_refused(parts("m.3mf", &bytes), None, cause);
    }
    let bytes = package(plain());
    for length in 1..bytes.len() {
        assert!(model("m.3mf", &bytes[..length]).is_err(), "cut to {length}");
    }
}

#[test]
fn other_archives_are_refused_by_name() {
    for (entry, name) in [
        ("xl/workbook.xml", "a spreadsheet"),
        ("arr_0.npy", "a NumPy archive"),
        ("scene.usdc", "USDZ"),
        ("doc.kml", "KML"),
        ("notes.txt", "a zip archive without a 3MF model"),
    ] {
        let error = model("m.3mf", zip(&[(entry, "a")])).unwrap_err();
        assert!(
            error.to_string().contains(name) && error.kind() == ErrorKind::Unsupported,
            "{error}"
        );
    }
}

#[test]
fn absurd_sizes_are_refused_before_they_are_reached() {
    let declaring = |size: u32| {
        let mut bytes = package(plain());
        let record = bytes.windows(4).position(|it| it == b"PK\x01\x02").unwrap();
        for at in [22, record + 24] {
            bytes[at..at + 4].copy_from_slice(&size.to_le_bytes());
        }
        bytes
    };
    let nested = |levels: usize, uses: usize, first: &str| {
        let object = |id: usize| {
            let components = format!(r#"<component objectid="{}"/>"#, id - 1).repeat(uses);
            format!(r#"<object id="{id}"><components>{components}</components></object>"#)
        };
        let objects: String = (1..=levels).map(object).collect();
        package(xml(
            &format!(r#"<object id="0">{first}</object>{objects}"#),
            &format!(r#"<item objectid="{levels}"/>"#),
        ))
    };
    let large = MESH
        .replace("</vertices>", &(r#"<vertex x="0" y="0" z="0"/>"#.repeat(50_000) + "</vertices>"));
    for (bytes, cause) in [
        (declaring(4_000_000_000), "expand to 4000000000 bytes"),
        (nested(100, 2, ""), "instances, and the limit is"),
        (nested(4, 10, &large), "vertices and triangles, and the limit is"),
        (package(plain().replace("<build>", &"<a>".repeat(300))), "256 levels"),
        (package(plain().replace("Title", &"a".repeat(17 << 20))), "longer than 16 MiB"),
    ] {
        let error = model("m.3mf", bytes).unwrap_err();
        assert!(error.to_string().contains(cause) && error.kind() == ErrorKind::Limit, "{error}");
    }
    assert_refused(model("m.3mf", declaring(100)), None, "larger than its declared");
    assert_eq!(read(&nested(20_000, 1, MESH)), [TRIANGLE]);
}
