//! Table writers and whole-or-nothing output.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use bulkcast::NONE;
use bulkcast::io::Cell::{Bool, Float, Integer, Missing};
use bulkcast::io::{
    ColumnType, Error, Expect, Output, TableFormat, TableReader, TableWriter, Values,
};

use crate::support::{Random, assert_refused, drain};

const COLUMNS: [(&str, ColumnType); 6] = [
    ("hit", ColumnType::Bool),
    ("t", ColumnType::F32),
    ("primitive", ColumnType::Integer),
    ("x", ColumnType::F32),
    ("y", ColumnType::F64),
    ("z", ColumnType::F64),
];

fn writer(path: &Path, format: TableFormat) -> TableWriter {
    TableWriter::new(Output::create(path).unwrap(), format, &COLUMNS).unwrap()
}

fn write_hit_and_miss(path: &Path, format: TableFormat) -> Result<(), Error> {
    let mut table = writer(path, format);
    table.write_row(&[Bool(true), Float(2.5), Integer(7), Float(0.1), Float(0.1), Float(-0.0)])?;
    table.write_row(&[Missing; 6])?;
    table.finish()
}

fn hit_and_miss(format: TableFormat) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    write_hit_and_miss(&folder.path().join("out"), format).unwrap();
    fs::read(folder.path().join("out")).unwrap()
}

fn packed(hit: u8, t: f32, primitive: &[u8], (x, y, z): (f32, f64, f64)) -> Vec<u8> {
    [&[hit], &t.to_le_bytes()[..], primitive, &x.to_le_bytes(), &y.to_le_bytes(), &z.to_le_bytes()]
        .concat()
}

#[test]
fn csv_leaves_missing_cells_empty_and_writes_singles_in_full() {
    let expected = "hit,t,primitive,x,y,z\n1,2.5,7,0.10000000149011612,0.1,-0.0\n,,,,,\n";
    assert_eq!(String::from_utf8(hit_and_miss(TableFormat::Csv)).unwrap(), expected);
}

#[test]
fn npy_is_a_structured_array_with_marked_misses() {
    let bytes = hit_and_miss(TableFormat::Npy);
    let (header, data) = bytes.split_at(10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]])));
    assert_eq!(header.len() % 64, 0);
    assert_eq!(
        str::from_utf8(&header[10..]).unwrap().trim_end(),
        "{'descr': [('hit', '|b1'), ('t', '<f4'), ('primitive', '<i8'), ('x', '<f4'), \
         ('y', '<f8'), ('z', '<f8')], 'fortran_order': False, 'shape': (2,), }"
    );
    let hit = packed(1, 2.5, &7i64.to_le_bytes(), (0.1, 0.1, -0.0));
    let miss = packed(0, f32::INFINITY, &[0xff; 8], (f32::NAN, f64::NAN, f64::NAN));
    assert_eq!(data, [hit, miss].concat());
}

#[test]
fn ply_holds_only_the_rows_that_have_a_point() {
    let header = "element vertex 1\nproperty uchar hit\nproperty float t\nproperty int primitive\n\
        property float x\nproperty double y\nproperty double z\nend_header\n";
    let hit = packed(1, 2.5, &7i32.to_le_bytes(), (0.1, 0.1, -0.0));
    let bytes = hit_and_miss(TableFormat::Ply);
    assert!(bytes.starts_with(b"ply\nformat binary_little_endian 1.0\n"));
    assert!(bytes.ends_with(&[header.as_bytes(), &hit].concat()));
}

#[test]
fn ply_refuses_an_integer_beyond_32_bits() {
    let folder = tempfile::tempdir().unwrap();
    let row = [Bool(true), Missing, Integer(1 << 31), Float(0.0), Float(0.0), Float(0.0)];
    let result = writer(&folder.path().join("out"), TableFormat::Ply).write_row(&row);
    assert_refused(result, None, "column primitive cannot hold");
}

#[test]
fn numbers_read_back_to_the_same_bits() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["out.csv", "out.NPY"] {
        let path = folder.path().join(name);
        let mut table = writer(&path, TableFormat::for_path(&path).unwrap());
        let (mut random, mut expected) = (Random(3), Vec::new());
        while expected.len() < 60_000 {
            let single = f32::from_bits(random.bits() as u32).into();
            let point = [single, f64::from_bits(random.bits()), (random.bits() >> 7) as f64];
            if point.iter().all(|value| !value.is_nan()) {
                table.write_row(&[[Missing; 3], point.map(Float)].concat()).unwrap();
                expected.extend(point.map(f64::to_bits));
            }
        }
        table.finish().unwrap();
        let read = drain(TableReader::open(&path, Expect::Points).unwrap(), 999).unwrap();
        assert!(read.into_iter().map(f64::to_bits).eq(expected), "{name}");
    }
}

#[test]
fn a_failed_table_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    fs::write(&path, "old").unwrap();
    for format in [TableFormat::Csv, TableFormat::Npy, TableFormat::Ply] {
        let mut table = writer(&path, format);
        assert_refused(table.write_row(&[Float(1.0); 6]), None, "column hit cannot hold");
        assert_refused(table.finish(), None, "already failed");
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[test]
fn wrong_columns_and_names_are_refused() {
    let new = |format, columns: &[_]| TableWriter::new(Output::stdout(), format, columns);
    assert_refused(new(TableFormat::Ply, &COLUMNS[..3]), None, "needs the columns x, y and z");
    assert_refused(new(TableFormat::Csv, &[("a,b", ColumnType::F32)]), None, "invalid or repeated");
    assert_refused(new(TableFormat::Csv, &COLUMNS).unwrap().write_row(&[]), None, "0 cells for 6");
    assert_refused(TableFormat::for_path("out.csv.gz"), None, "only as .csv");
    assert_refused(Output::create("no/such/out.csv"), None, "no/such/out.csv: ");
}

/// A table of the texts with these indices, each followed by a 1.
fn text_table(format: TableFormat, texts: &[&str], indices: &[u32]) -> Result<Vec<u8>, Error> {
    let folder = tempfile::tempdir().unwrap();
    let (path, flags) = (folder.path().join("out"), vec![true; indices.len()]);
    let texts: Vec<Arc<str>> = texts.iter().map(|&it| it.into()).collect();
    let values = [Values::texts(&texts, indices), Values::flags(&flags)];
    let columns =
        [("name", values[0].column_type(), values[0].text_width()), ("flag", ColumnType::Bool, 0)];
    let mut table = TableWriter::with_text_widths(Output::create(&path)?, format, &columns)?;
    table.write_columns(indices.len(), &values)?;
    table.finish().map(|()| fs::read(path).unwrap())
}

#[test]
fn csv_keeps_a_text_whole_and_from_being_a_formula() {
    for (text, cell) in [
        ("Tür 1-2", "Tür 1-2"),
        ("", r#""""#),
        ("a,b", r#""a,b""#),
        ("a;b", r#""a;b""#),
        ("Box #2", r#""Box #2""#),
        ("2\" pipe", r#""2"" pipe""#),
        ("a\nb", "\"a\nb\""),
        ("=1+1", "'=1+1"),
        ("+x", "'+x"),
        ("-inf", "'-inf"),
        ("@home", "'@home"),
        (" =SUM(1,2)", r#""' =SUM(1,2)""#),
        ("\ta", "\"'\ta\""),
        ("-1.5", "-1.5"),
    ] {
        let bytes = text_table(TableFormat::Csv, &[text], &[0, NONE, 1]).unwrap();
        assert_eq!(String::from_utf8(bytes).unwrap(), format!("name,flag\n{cell},1\n,1\n,1\n"));
    }
}

#[test]
fn npy_has_texts_as_they_are() {
    let bytes = text_table(TableFormat::Npy, &["=ü𝄞", "a"], &[1, 0, NONE]).unwrap();
    assert!(String::from_utf8_lossy(&bytes).contains("[('name', '<U3'), ('flag', '|b1')]"));
    let row = |codes: [u32; 3]| [codes.map(u32::to_le_bytes).as_flattened(), &[1]].concat();
    assert!(bytes.ends_with(&[[0x61, 0, 0], [0x3d, 0xfc, 0x1d11e], [0; 3]].map(row).concat()));
}

#[test]
fn texts_that_do_not_fit_are_refused() {
    let long = "a".repeat(1025);
    assert_refused(text_table(TableFormat::Npy, &[&long], &[0]), None, "1025 characters");
    assert_refused(text_table(TableFormat::Ply, &["a"], &[0]), None, "PLY cannot hold the text");
    let folder = tempfile::tempdir().unwrap();
    let new = |format| {
        let output = Output::create(folder.path().join("out")).unwrap();
        TableWriter::with_text_widths(output, format, &[("name", ColumnType::Text, 2)]).unwrap()
    };
    for format in [TableFormat::Csv, TableFormat::Npy] {
        let written = new(format).write_columns(1, &[Values::texts(&["abc".into()], &[0])]);
        assert_refused(written, None, "column name needs 1 values");
        assert_refused(new(format).write_row(&[Integer(0)]), None, "column name cannot hold");
    }
}

#[test]
fn a_file_appears_only_at_commit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.png");
    let mut output = Output::create(&path).unwrap();
    output.write_all(b"new").unwrap();
    assert!(!path.exists());
    assert_eq!(output.temporary_path().unwrap().parent(), Some(folder.path()));
    output.commit().unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    use std::process::Command;
    use std::thread;

    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    fn make_fifo(path: &Path) {
        assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
    }

    #[test]
    fn links_stay_links_and_permissions_are_normal_or_kept() {
        let folder = tempfile::tempdir().unwrap();
        let [link, target, plain] =
            ["link", "target", "plain"].map(|name| folder.path().join(name));
        symlink("target", &link).unwrap();
        fs::write(&plain, "").unwrap();
        write_hit_and_miss(&link, TableFormat::Csv).unwrap();
        assert_eq!(mode(&target), mode(&plain));

        fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
        write_hit_and_miss(&link, TableFormat::Npy).unwrap();
        assert!(link.is_symlink());
        assert_eq!(mode(&target), 0o640);
        assert_eq!(fs::read(&target).unwrap(), hit_and_miss(TableFormat::Npy));
    }

    #[test]
    fn a_fifo_gets_the_same_bytes_as_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("fifo");
        make_fifo(&path);
        for format in [TableFormat::Csv, TableFormat::Npy, TableFormat::Ply] {
            thread::scope(|scope| {
                let received = scope.spawn(|| fs::read(&path).unwrap());
                write_hit_and_miss(&path, format).unwrap();
                assert_eq!(received.join().unwrap(), hit_and_miss(format));
            });
            assert!(fs::metadata(&path).unwrap().file_type().is_fifo());
        }
    }

    #[test]
    fn a_closed_pipe_can_be_told_from_other_errors() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("fifo");
        make_fifo(&path);
        let mut output = thread::scope(|scope| {
            scope.spawn(|| drop(fs::File::open(&path).unwrap()));
            Output::create(&path).unwrap()
        });
        let error = Error::from(output.write_all(&vec![0; 4 << 20]).unwrap_err());
        assert!(error.is_broken_pipe());
        assert_eq!(error.path(), path);
    }

    #[test]
    fn devices_are_written_in_place() {
        for device in ["/dev/null", "/dev/stdout", "-"] {
            assert_eq!(Output::create(device).unwrap().temporary_path(), None);
        }
    }
}
