//! CSV as people save it.

use std::fs;
use std::io::{self, Read};

use bulkcast::Floats;
use bulkcast::io::Expect::{Points, Primitives, Rays, Segments};
use bulkcast::io::{Expect, Layout, TableReader};

use crate::support::{assert_refused, drain, gzip, reader, table};

const POINTS: [f64; 6] = [1.5, -2.0, 3.0, 4.0, 0.25, 6.0];

#[test]
fn every_dialect_gives_the_clean_result() {
    let dialects = [
        "1.5,-2,3\n4,0.25,6",
        "\u{feff}X,Y,Z\r\n1.5,-2,3\r\n\r\n4,0.25,6\r\n,,\r\n\x1a",
        "x\ty\tz\r1,5\t-2\t3\r4\t0,25\t6\r",
        "1,500;-2;3\n4;0,250;6\n",
        "  1,5   -2 3 \n4\t0,25 6\n",
        "sep=;\nx;y;z\n1.5;-2;3\n4;.25;+6\n",
        "\"x\", \"y\", \"z\"\n\"1,5\", \"-2\", \"3\"\n\"4\", \" 0,25 \", \"6\"\n",
        "Survey 2024\nexported 25 12 2024\n\nz (m),id,Y [m],pos_x\n3,a,-2,1.5\n6,b,0.25,4\n",
        "x y z of the lamps\nz|y|x\n3|-2|1.5\n6|0.25|4\n",
        "Lamps of 2024\n1.5,-2,3\n# no more\n4,0.25,6 # last\n",
        "# z y x\n3,-2,1.5\n6,0.25,4\n",
        "# columns: z, y, x\n3 -2 1.5\n6 0.25 4\n",
        "#,z,y,x\n1,3,-2,1.5\n2,6,0.25,4\n",
        ",x,y,z\n0,1.5,-2,3\n1,4,0.25,6\n",
        ",1.5,-2,3,\n,4,0.25,6,\n",
        "east,north,up\n1.5,-2,3\n4,0.25,6\n",
        "x,note,y,z\n1.5,\"a, \"\"b\"\"\n7,8,9\",-2,3\n4,5\" nail,0.25,6\n",
        "x,y,z\n1.5,-2,3\nx,y,z\n4,0.25,6\n",
        "1.5D0,−2,3\u{a0}\n4,2.5E-1,6.\n",
    ];
    for text in dialects {
        assert_eq!(table(text, Points).expect(text), POINTS, "{text}");
    }
}

#[test]
fn utf16_latin1_and_gzip_are_read() {
    let text = "name;x;y;z\né;1,5;-2;3\nü;4;0,25;6\n";
    for mark in ["", "\u{feff}"] {
        for encode in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<_> = (mark.to_owned() + text).encode_utf16().flat_map(encode).collect();
            assert_eq!(table(&bytes, Points).unwrap(), POINTS);
            assert_eq!(table(gzip(bytes), Points).unwrap(), POINTS);
        }
    }
    assert_eq!(table(text.chars().map(|c| c as u8).collect::<Vec<_>>(), Points).unwrap(), POINTS);
}

#[test]
fn what_could_be_misread_is_refused_with_its_line() {
    let cases = [
        ("1,2,3\n4,5\n", 2, "3 columns, but the row has 2"),
        ("x,y,z\n1,5,2,3\n", 2, "decimal commas need semicolons"),
        ("x,y,z\n1,,3\n", 2, "column y: the cell is empty"),
        ("1,n/a,3\n4,5,6\n", 1, "`n/a` is not a number"),
        ("1m,2m,3m\n4,5,6\n", 1, "`1m` is not a number"),
        ("1,2\n4,5,6\n", 1, "the row has 2"),
        ("7\n4,5,6\n", 1, "the row has 1"),
        ("NA,NA,NA\n4,5,6\n", 1, "does not name all columns"),
        ("x,y,z\n#N/A,2,3\n", 2, "`#N/A` is not a number"),
        ("id,x,y,z\n#7,1,2,3\n", 2, "comment or a row"),
        ("1,234\t2\t3\n", 1, "ambiguous"),
        ("1,5;2;3\n1.234;5;6\n", 2, "mixes decimal points and commas"),
        ("x;y;z\n1.234,5;2;3\n", 2, "thousands separators"),
        ("9007199254740993,0,0\n", 1, "cannot hold exactly"),
        ("1e999,0,0\n", 1, "too large"),
        ("0,1,2\n0.5,0.5,0.5\n", 1, "header or a row"),
        ("id,east,north\n1,2,3\n", 1, "does not name all columns"),
        ("lamp_z,lamp_y,lamp_x\n1,2,3\n", 1, "does not name all columns"),
        ("x,y,height\n1,2,3\n", 1, "does not name all columns"),
        ("x,y,z,X\n1,2,3,4\n", 1, "`x` more than once"),
        ("a,1,2,3\nid,x,y,z\nb,4,5,6\n", 1, "before the header"),
        ("n,x,y,z\n\"a,1,2,3\nb,4,5,6\n", 2, "quote is not closed"),
        ("n,x,y,z\n\"a,1,2,3\n\"b\",4,5,6\n", 2, "follows a closing quote"),
        ("id,x,y,z\na,1,2,3\nTotal,1,2,3\n", 3, "`Total` marks a summary"),
        (",2,3,4,5\n", 1, "the first cell is empty"),
        ("1,2,3,4\n", 1, "found 4 columns"),
        ("hello\n", 1, "no rows of numbers"),
    ];
    for (text, line, cause) in cases {
        assert_refused(table(text, Points), Some(line), cause);
    }
}

#[test]
fn large_integers_that_name_a_double_are_read() {
    let text = "9007199254740992,100000000000000000000000,-9007199254740994\n";
    assert_eq!(table(text, Points).unwrap(), [9007199254740992.0, 1e23, -9007199254740994.0]);
}

#[test]
fn a_header_may_name_one_end_of_the_range() {
    let rays = |end| table(format!("{end},dx,dy,dz,ox,oy,oz\n7,4,5,6,1,2,3"), Rays).unwrap();
    assert_eq!(rays("tmin"), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, f64::INFINITY]);
    assert_eq!(rays("T_Max"), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 7.0]);
    assert_eq!(table("1 2 3 4 5 6 7 inf", Rays).unwrap(), rays("tmin"));
}

#[test]
fn aliases_select_the_layout() {
    let cases = [
        ("origin_x,origin_y,origin_z,Dir X,Dir Y,Dir Z", Rays, Layout::Rays),
        ("x,y,z,dx,dy,dz,near,far", Rays, Layout::RaysWithRange),
        ("x1,y1,z1,x2,y2,z2", Segments, Layout::Segments),
        ("from.x,from.y,from.z,to.x,to.y,to.z", Segments, Layout::Segments),
        ("cx,cy,cz,radius,r,g,b", Primitives, Layout::Spheres),
        ("min_x,max_x,min_y,max_y,min_z,max_z", Primitives, Layout::Boxes),
        ("v0x,v0y,v0z,v1x,v1y,v1z,v2x,v2y,v2z", Primitives, Layout::Triangles),
    ];
    for (header, expect, layout) in cases {
        assert_eq!(reader(header, expect).unwrap().layout(), layout, "{header}");
    }
}

#[test]
fn rays_and_segments_are_not_taken_for_each_other() {
    let (rays, segments) = ("ox,oy,oz,dx,dy,dz\n1,2,3,4,5,6", "# ax ay az bx by bz\n1 2 3 4 5 6");
    assert_refused(table(rays, Segments), Some(1), "read the table as rays");
    assert_refused(table(segments, Rays), Some(1), "read the table as segments");
    assert_refused(table(rays, Primitives), Some(1), "the header names rays");
}

#[test]
fn columns_that_would_change_the_meaning_are_not_ignored_or_guessed() {
    assert_refused(table("x,y,z,r,g,b\n1,2,3,4,5,6", Primitives), Some(1), "names points");
    assert_refused(table("ax,ay,az,bx,by,bz,tmax\n", Segments), Some(1), "has no range");
}

#[test]
fn directions_normals_and_weights_are_names_only_where_they_are_expected() {
    for (text, expect, layout, values) in [
        (
            "w,dz,dy,dx\n1,2,3,4",
            Expect::Directions,
            Layout::WeightedDirections,
            &[4.0, 3.0, 2.0, 1.0][..],
        ),
        ("1,2,3", Expect::Directions, Layout::Directions, &[1.0, 2.0, 3.0]),
        ("time;Alt;Az\n12:00;2,5;180", Expect::Directions, Layout::Angles, &[180.0, 2.5]),
        (
            "nx,ny,nz,x,y,z\n1,2,3,4,5,6",
            Expect::PointsWithNormals,
            Layout::PointsWithNormals,
            &[4.0, 5.0, 6.0, 1.0, 2.0, 3.0],
        ),
        ("east,north,elevation\n1,2,3", Points, Layout::Points, &[1.0, 2.0, 3.0]),
        (
            "elevation,apparent_elevation,Solar azimuth angle\n1,2,3",
            Expect::Directions,
            Layout::Angles,
            &[3.0, 2.0],
        ),
        ("x,y,z,weight\n1,2,3,4", Points, Layout::Points, &[1.0, 2.0, 3.0]),
    ] {
        assert_eq!(
            (reader(text, expect).unwrap().layout(), &table(text, expect).unwrap()[..]),
            (layout, values)
        );
    }
    for (text, expect) in [
        ("zenith,azimuth\n1,2", Expect::Directions),
        ("azi,elev,hours\n1,2,3", Expect::Directions),
        ("azimuth,elevation,weight\n1,2,3", Points),
    ] {
        assert_refused(table(text, expect), Some(1), "does not name all columns");
    }
    assert_refused(table("x,y,z,azimuth,elevation\n", Expect::Directions), Some(1), "names both");
}

#[test]
fn an_empty_table_has_no_rows() {
    for text in ["", "\n\n", "# nothing\n", "x,y,z\n"] {
        assert_eq!(table(text, Points).unwrap(), [0.0; 0]);
    }
}

#[test]
fn rows_of_a_chunk_map_to_lines() {
    let mut reader = reader("x,y,z\n1,2,3\n1,2,3\n\n# gap\n1,nan,3\nbad\n", Points).unwrap();
    let mut chunk = Floats::default();
    assert_eq!(reader.read_chunk(&mut chunk, 1).unwrap(), 1);
    assert_eq!(reader.read_chunk(&mut chunk, 2).unwrap(), 2);
    assert_eq!(reader.first_row(), 1);
    assert_eq!(reader.row_error(1, "y is NaN").to_string(), "table: line 6 (row 2): y is NaN");
    assert_eq!(reader.read_chunk(&mut chunk, 2).unwrap_err().row(), Some(3));
    assert!(chunk.is_empty());
    assert!(reader.read_chunk(&mut chunk, 2).is_err());
}

#[test]
fn a_long_file_is_read_as_needed_and_reports_progress() {
    let text: String = (0..100_000).map(|row| format!("{row},0.5,{row}\r\n")).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &text).unwrap();
    let mut reader = TableReader::open(&file, Points).unwrap();
    let mut chunk = Floats::default();
    assert_eq!(reader.read_chunk(&mut chunk, 10).unwrap(), 10);
    assert_eq!(reader.progress().total_bytes, Some(text.len() as u64));
    assert!(reader.progress().bytes_read < text.len() as u64 / 4);
    assert_eq!(reader.read_chunk(&mut chunk, usize::MAX).unwrap(), 99_990);
    assert_eq!(reader.progress().bytes_read, text.len() as u64);
    assert_eq!(chunk.get(chunk.len() - 1), Some(99_999.0));
    assert_eq!(reader.row_error(99_989, "").line(), Some(100_000));
}

#[test]
fn a_pipe_that_yields_single_bytes_gives_the_same_rows() {
    struct Drip(io::Cursor<String>);
    impl Read for Drip {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.by_ref().take(1).read(buffer)
        }
    }
    let drip = Drip(io::Cursor::new("1.5,-2,3\r\n4,0.25,6\r\n".repeat(2000)));
    let reader = TableReader::from_reader("pipe", drip, Points).unwrap();
    assert_eq!(drain(reader, 7).unwrap(), POINTS.repeat(2000));
}
