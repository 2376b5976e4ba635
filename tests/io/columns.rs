//! Integer columns that are read beside a layout, and tables that are written by column.

use std::fs;

use bulkcast::io::{Cell, ColumnType, Error, Expect, Output, TableFormat, TableWriter, Values};
use bulkcast::{Floats, NONE, Precision};

use crate::samples::{npy, singles};
use crate::support::{assert_refused, reader};

fn integers(bytes: impl AsRef<[u8]>, name: &str) -> Result<Vec<u32>, Error> {
    let mut reader = reader(bytes, Expect::Points)?;
    let column = reader.select_integers(name)?;
    let mut all = Vec::new();
    while reader.read_chunk(&mut Floats::default(), 2)? > 0 {
        all.extend(reader.integers(column));
    }
    Ok(all)
}

#[test]
fn integers_are_read_by_name_from_text() {
    let text = "x;Hit Mask;y;z\n1;7;2;3\n\n1;;2;3\n1;-1;2;3 # note\n1;16777217,0;2;3\n";
    assert_eq!(integers(text, "hit_mask").unwrap(), [7, NONE, NONE, 16_777_217]);
    assert_eq!(integers("# x y z id\n1 2 3 4\n", "id").unwrap(), [4]);
    for cell in ["1.5", "-2", "4294967296", "nan"] {
        let text = format!("x,y,z,id\n1,2,3,0\n1,2,3,{cell}\n");
        assert_refused(integers(text, "id"), Some(3), "column id");
    }
    assert_refused(integers("1,2,3\n", "id"), None, "no header names");
    assert_refused(integers("x,y,z,id,ID\n", "id"), None, "more than once");
}

#[test]
fn integers_do_not_widen_an_array_of_singles() {
    let row = |id: i64| [&singles(&[1.0])[..], &id.to_le_bytes(), &singles(&[2.0, 3.0])].concat();
    let header = "{'descr': [('x', '<f4'), ('id', '<i8'), ('y', '<f4'), ('z', '<f4')], \
                  'fortran_order': False, 'shape': (3,), }\n";
    let length = (header.len() as u16).to_le_bytes();
    let rows = [16_777_217, -1, 0].map(row).concat();
    let bytes = [b"\x93NUMPY\x01\0", &length[..], header.as_bytes(), &rows].concat();
    assert_eq!(integers(&bytes, "id").unwrap(), [16_777_217, NONE, 0]);
    assert_eq!(reader(&bytes, Expect::Points).unwrap().precision(), Precision::F32);
    let plain = npy("'<f4'", false, "(1, 3)", &singles(&[1.0, 2.0, 3.0]));
    assert_refused(integers(plain, "x"), None, "no header names");
}

const COLUMNS: [(&str, ColumnType); 7] = [
    ("ray", ColumnType::Integer),
    ("front", ColumnType::Bool),
    ("primitive", ColumnType::Integer),
    ("t", ColumnType::F32),
    ("x", ColumnType::F64),
    ("y", ColumnType::F32),
    ("z", ColumnType::F64),
];

fn written(
    format: TableFormat,
    write: impl FnOnce(&mut TableWriter) -> Result<(), Error>,
) -> Result<Vec<u8>, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    let mut table = TableWriter::new(Output::create(&path)?, format, &COLUMNS)?;
    write(&mut table)?;
    table.finish().map(|()| fs::read(path).unwrap())
}

#[test]
fn columns_give_the_bytes_that_rows_give() {
    // More than one group of blocks, and not a whole number of blocks.
    const ROWS: usize = 35_001;
    let is_hit: Vec<_> = (0..ROWS).map(|row| row % 3 != 0).collect();
    let fronts: Vec<_> = (0..ROWS).map(|row| row % 2 == 0).collect();
    let primitives: Vec<_> =
        (0..ROWS).map(|at| if is_hit[at] { at as u32 } else { NONE }).collect();
    let t = Floats::F32((0..ROWS).map(|row| row as f32 / 7.0).collect());
    let coordinate = |at: usize| if is_hit[at / 3] { at as f64 / 11.0 } else { f64::NAN };
    let points = Floats::F64((0..3 * ROWS).map(coordinate).collect());
    let columns = [
        Values::sequence(5),
        Values::flags(&fronts).only_where(&is_hit),
        Values::indices(&primitives),
        Values::floats(&t, 1, 0).only_where(&is_hit),
        Values::floats(&points, 3, 0),
        Values::floats(&points, 3, 1),
        Values::floats(&points, 3, 2),
    ];
    let cells = |row: usize| {
        let [x, y, z] = [0, 1, 2].map(|axis| Cell::Float(coordinate(3 * row + axis)));
        let (ray, t) = (Cell::Integer(row as i64 + 5), Cell::Float(t.get(row).unwrap()));
        let mut cells = [ray, Cell::Bool(fronts[row]), Cell::Integer(row as i64), t, x, y, z];
        if !is_hit[row] {
            cells[1..].fill(Cell::Missing);
        }
        cells
    };
    for format in [TableFormat::Csv, TableFormat::Npy, TableFormat::Ply] {
        let by_rows =
            written(format, |table| (0..ROWS).try_for_each(|at| table.write_row(&cells(at))));
        let by_columns = written(format, |table| table.write_columns(ROWS, &columns));
        assert!(by_rows.unwrap() == by_columns.unwrap(), "{format:?}");

        let too_many = written(format, |table| table.write_columns(ROWS + 1, &columns));
        assert_refused(too_many, None, "column front needs");
        let wrong_type = written(format, |table| table.write_columns(1, &[columns[0]; 7]));
        assert_refused(wrong_type, None, "column front needs");
    }
}

/// Keeps these columns of a table of points, and writes them a row at a time.
fn kept(bytes: impl AsRef<[u8]>, names: &[&str], format: TableFormat) -> Result<Vec<u8>, Error> {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut reader) = (folder.path().join("out"), reader(bytes, Expect::Points)?);
    names.iter().try_for_each(|name| reader.keep(name))?;
    let columns =
        Vec::from_iter(reader.kept().iter().map(|it| (it.name(), it.values().column_type())));
    let mut table = TableWriter::with_any_text(Output::create(&path)?, format, &columns)?;
    while reader.read_chunk(&mut Floats::default(), 1)? > 0 {
        table.write_columns(1, &Vec::from_iter(reader.kept().iter().map(|it| it.values())))?;
    }
    table.finish().map(|()| fs::read(path).unwrap())
}

fn kept_csv(bytes: impl AsRef<[u8]>, names: &[&str]) -> String {
    String::from_utf8(kept(bytes, names, TableFormat::Csv).unwrap()).unwrap()
}

#[test]
fn kept_cells_are_unchanged_but_for_formulas() {
    let cells = [
        ("007", "007"),
        ("123456789012345678901234567890", "123456789012345678901234567890"),
        ("1.50", "1.50"),
        ("-3e2", "-3e2"),
        ("-1,5", "\"-1,5\""),
        ("NA", "NA"),
        ("Zürich 東", "Zürich 東"),
        ("5\" nail", "\"5\"\" nail\""),
        ("\" a;\"\"b\"\"\nc \"", "\" a;\"\"b\"\"\nc \""),
        ("=1+1", "'=1+1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("", ""),
    ];
    for (cell, written) in cells {
        let text = format!("x;y;z;=Nº;n\n1;2;3;{cell};1\n");
        assert_eq!(kept_csv(text, &["=Nº", "N", "n"]), format!("'=Nº,n\n{written},1\n"));
    }
    assert_eq!(kept_csv(",x,y,z\n04,1,2,3\n", &["1", "y"]), "column_1,y\n04,2\n");
    assert_refused(kept(b"x,y,z,n\n1,2,3,\xe9", &["n"], TableFormat::Csv), Some(2), "not UTF-8");
    assert_refused(kept(b"x,y,z,\xe9\n1,2,3,4", &["4"], TableFormat::Csv), None, "not UTF-8");
}

#[test]
fn kept_fields_keep_their_types_and_texts_grow_to_fit() {
    let fields = "[('p', '<f4', (3,)), ('u', '>u8'), ('i', '<i8'), ('b', '|b1'), ('s', '|S3')]";
    let row = |text: &[u8]| {
        let numbers = [u64::MAX.to_be_bytes(), (i64::MIN + 1).to_le_bytes()].concat();
        [&singles(&[1.0, 2.0, 0.5]), &numbers, &[1][..], text].concat()
    };
    let array = npy(fields, false, "(3,)", &[&b"a\0\0"[..], b"bcd", b"ef\0"].map(row).concat());
    let lines =
        ["a", "bcd", "ef"].map(|it| format!("{it},1.0,2.0,0.5,{},{},1\n", u64::MAX, i64::MIN + 1));
    let (expected, names) =
        (format!("s,p_x,p_y,p_z,u,i,b\n{}", lines.concat()), ["s", "p", "u", "i", "b"]);
    assert_eq!(kept_csv(&array, &names), expected);
    let written = kept(&array, &names, TableFormat::Npy).unwrap();
    assert!(String::from_utf8_lossy(&written).contains("[('s', '<U3'), ('p_x', '<f4')"));
    assert_eq!(kept_csv(written, &names), expected);

    let wide = kept("x,y,z,Höhe 東\n1,2,3,東\n", &["Höhe 東"], TableFormat::Npy).unwrap();
    assert!(wide[6] == 3 && String::from_utf8_lossy(&wide).contains("('Höhe 東', '<U1')"));
    let long = format!("x,y,z,n\n1,2,3,{}", "a".repeat(1025));
    assert_refused(kept(long, &["n"], TableFormat::Npy), None, "write CSV");
}
