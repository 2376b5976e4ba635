//! A scratch folder to run the command in, and readers for what it writes.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// With the feature `gpu`, a missing adapter fails the tests.
pub const BACKENDS: &[&str] =
    if cfg!(feature = "gpu") { &["scalar", "simd", "gpu"] } else { &["scalar", "simd"] };

/// More than the rows of one chunk.
pub const MANY: usize = 270_000;

pub const HIT_COLUMNS: &str = "ray,hit,t,primitive,front,x,y,z,nx,ny,nz,u,v";

/// The cube from 0 to 2, as six outward quads: −z, +z, −y, +y, −x, +x.
pub const CUBE: &str = "v 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\nv 0 0 2\nv 2 0 2\nv 2 2 2\nv 0 2 2
f 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 3 4 8 7\nf 1 5 8 4\nf 2 3 7 6\n";

/// An OBJ object of a cube with this least corner and side, whose faces are in the order of [`CUBE`]'s.
pub fn cube_object(name: &str, corner: [f64; 3], side: f64) -> String {
    let line = |line: &str| {
        let numbers = line[2..].split(' ').map(|it| it.parse::<f64>().unwrap());
        let numbers: Vec<_> = match &line[..1] {
            "v" => numbers.zip(corner).map(|(at, least)| least + at / 2.0 * side).collect(),
            _ => numbers.map(|index| index - 9.0).collect(),
        };
        numbers.iter().fold(line[..1].to_owned(), |text, it| format!("{text} {it}")) + "\n"
    };
    format!("o {name}\n") + &CUBE.lines().map(line).collect::<String>()
}

pub struct Folder(TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    /// A folder with `cube.obj` and these files.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("cube.obj", CUBE);
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn has_temporary_file(&self) -> bool {
        let mut entries = fs::read_dir(self.0.path()).unwrap();
        entries.any(|entry| entry.unwrap().path().extension().is_some_and(|it| it == "tmp"))
    }

    /// The arguments are split at spaces. `<FILE` is standard input.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bulkcast"));
        command.current_dir(&self.0).stdin(Stdio::null());
        for argument in arguments.split_whitespace() {
            match argument.strip_prefix('<') {
                Some(name) => command.stdin(fs::File::open(self.path(name)).unwrap()),
                None => command.arg(argument),
            };
        }
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Run { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        let run = self.run(arguments);
        assert_eq!(run.status, Some(0), "{arguments}: {}", run.stderr);
        run
    }

    /// Checks the picked columns, with rows between spaces, on every backend.
    #[track_caller]
    pub fn expect(&self, arguments: &str, columns: &str, rows: &str) {
        for backend in BACKENDS {
            let run = self.ok(&format!("{arguments} --backend {backend}"));
            assert_eq!(run.pick(columns).join(" "), rows, "{arguments} on {backend}");
        }
    }

    #[track_caller]
    pub fn fails(&self, arguments: &str, status: i32, message: &str) {
        let run = self.run(arguments);
        assert_eq!(run.status, Some(status), "{arguments}: {}", run.stderr);
        assert!(run.stderr.contains(message), "`{}` does not say `{message}`", run.stderr);
    }
}

impl Run {
    pub fn header(&self) -> &str {
        self.stdout.lines().next().unwrap()
    }

    /// These columns of each row, with numbers rounded to six places.
    pub fn pick(&self, columns: &str) -> Vec<String> {
        let round = |cell: &str| match cell.parse::<f64>() {
            Ok(number) => ((number * 1e6).round() / 1e6 + 0.0).to_string(),
            Err(_) => cell.to_owned(),
        };
        let columns: Vec<_> = columns.split(',').map(|name| self.column(name)).collect();
        let row = |at: usize| columns.iter().map(|it| round(it[at])).collect::<Vec<_>>().join(",");
        (0..columns[0].len()).map(row).collect()
    }

    pub fn column(&self, name: &str) -> Vec<&str> {
        let at = self.header().split(',').position(|other| other == name).expect(name);
        self.stdout.lines().skip(1).map(|line| line.split(',').nth(at).unwrap()).collect()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn stats(&self) -> Value {
        serde_json::from_str(self.stderr.lines().last().unwrap()).unwrap()
    }
}

pub fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|row| line(row) + "\n").collect()
}

/// A plain `.npy` array of `f32`.
pub fn npy<const N: usize>(rows: &[[f32; N]]) -> Vec<u8> {
    npy_of("<f4", rows, f32::to_le_bytes)
}

/// A plain `.npy` array of the type `descr`, whose numbers `encode` spells.
pub fn npy_of<T: Copy, const N: usize, const SIZE: usize>(
    descr: &str,
    rows: &[[T; N]],
    encode: fn(T) -> [u8; SIZE],
) -> Vec<u8> {
    let shape = (rows.len(), N);
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape:?}, }}\n");
    let mut bytes =
        [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat();
    bytes.extend(rows.as_flattened().iter().flat_map(|&number| encode(number)));
    bytes
}

/// The header and the data of an `.npy` file.
pub fn split_npy(bytes: &[u8]) -> (String, &[u8]) {
    let (header, data) = bytes[10..].split_at(u16::from_le_bytes([bytes[8], bytes[9]]).into());
    (String::from_utf8(header.to_vec()).unwrap(), data)
}
