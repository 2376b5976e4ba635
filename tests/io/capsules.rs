//! Tables of capsules, and the tables that resemble them.

use bulkcast::Floats;
use bulkcast::io::Expect::{Primitives, Segments};
use bulkcast::io::{Layout, Model};

use crate::samples::{npy, singles};
use crate::support::{assert_refused, model, parts, reader, table};

const ROW: [f64; 7] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];

#[test]
fn text_is_read_by_header_or_by_width() {
    for text in [
        "1 2 3 4 5 6 7",
        "ax,ay,az,bx,by,bz,radius\n1,2,3,4,5,6,7",
        "# ax ay az bx by bz r\n1 2 3 4 5 6 7",
        "r,x0,x1,y0,y1,z0,z1\n7,1,4,2,5,3,6",
        "id,x2,y2,z2,x1,y1,z1,radius\n9,4,5,6,1,2,3,7",
        "Start X;Start Y;Start Z;End X;End Y;End Z;Radius [m]\n1;2;3;4;5;6;7,0",
        "ox,oy,oz,end_x,end_y,end_z,radius,r,g,b\n1,2,3,4,5,6,7,0,0,0",
    ] {
        let expected = Model::Capsules(Floats::F64(ROW.to_vec()));
        assert_eq!(model("m.csv", text).unwrap(), expected, "{text}");
    }
}

#[test]
fn arrays_are_read_by_field_or_by_width() {
    let expected = Model::Capsules(Floats::F32(ROW.map(|it| it as f32).to_vec()));
    let fields = ["r", "bx", "by", "bz", "ax", "ay", "az"].map(|it| format!("('{it}', '<f4')"));
    let shuffled = singles(&[7.0, 4.0, 5.0, 6.0, 1.0, 2.0, 3.0]);
    for bytes in [
        npy("'<f4'", false, "(1, 7)", &singles(&ROW)),
        npy("'<f4'", false, "(7,)", &singles(&ROW)),
        npy(&format!("[{}]", fields.join(", ")), false, "(1,)", &shuffled),
    ] {
        assert_eq!(model("m.npy", bytes).unwrap(), expected);
    }
}

#[test]
fn a_part_has_an_element_for_each_capsule() {
    let parts = parts("rods.csv", "1 2 3 4 5 6 7\n".repeat(3)).unwrap();
    assert_eq!(parts[0].elements, [0, 1, 2]);
    assert_eq!(parts[0].model, Model::Capsules(Floats::F64(ROW.repeat(3))));
}

#[test]
fn another_kind_goes_before_capsules() {
    for (header, layout) in [
        ("x0,y0,z0,x1,y1,z1,x2,y2,z2,radius", Layout::Triangles),
        ("x,y,z,ax,ay,az,bx,by,bz,r", Layout::Spheres),
        ("x,y,z,to_x,to_y,to_z,r", Layout::Spheres),
        ("xmin,ymin,zmin,xmax,ymax,zmax,ax,ay,az,bx,by,bz,r", Layout::Boxes),
    ] {
        assert_eq!(reader(header, Primitives).unwrap().layout(), layout, "{header}");
    }
    assert_eq!(table("ax,ay,az,bx,by,bz,radius\n1,2,3,4,5,6,7", Segments).unwrap(), ROW[..6]);
}

#[test]
fn bad_tables_are_refused_with_their_cause() {
    const LISTED: &str = "capsules (7 columns: ax ay az bx by bz radius)";
    for (text, line, cause) in [
        ("1 2 3 4 5 6 0\n1 2 3 4 5 6 -1", 2, "radius is -1, but must not be negative"),
        ("1 2 3 4 inf 6 7", 1, "by is inf, but must be finite"),
        ("1 2 3 4 5", 1, LISTED),
        ("ax,ay,az,bx,by,bz,diameter\n1,2,3,4,5,6,7", 1, "for capsules, add the column radius"),
        ("ax,ay,az,bx,by,bz,r,g,b\n1,2,3,4,5,6,7,8,9", 1, "add the column radius"),
        ("ax,ay,az,bx,by,bz,r,radius\n1,2,3,4,5,6,7,8", 1, "`radius` more than once"),
        ("id,a,b,c,d,e,f\n1,2,3,4,5,6,7", 1, "does not name all columns"),
    ] {
        assert_refused(model("m.csv", text), Some(line), cause);
    }
    assert_refused(model("m.npy", npy("'<f4'", false, "(0, 5)", &[])), None, LISTED);
}
