//! Wrong usage, bad input, and the help that prevents both.

use crate::support::{Folder, MANY, lines, npy_of};

#[test]
fn wrong_usage_ends_with_status_2() {
    let folder = Folder::with(&[]);
    for (arguments, message) in [
        ("", "Usage"),
        ("cast cube.obj", "<RAYS>"),
        ("cast cube.obj rays.csv --query first", "closest"),
        ("cast cube.obj rays.csv --backend cuda", "scalar"),
        ("cast cube.obj rays.csv --threads 0", "--threads"),
        ("cast cube.obj rays.csv --query any --face", "--face needs"),
        ("cast cube.obj rays.csv --query all --bounce", "--bounce needs"),
        ("cast - -", "only one input"),
        ("pairs - -", "only one input"),
        ("contains cube.obj - --add -", "only one input"),
        ("nearest cube.obj points.csv --max-distance -1", "not negative"),
        ("render cube.obj --size 0x9", "800x600"),
        ("render cube.obj --eye 1,1,1", "must differ"),
        ("render cube.obj -o picture.jpg", ".png"),
        ("rays camera --eye 1,2,3", "<SCENE>"),
    ] {
        folder.fails(arguments, 2, message);
    }
}

#[test]
fn bad_input_ends_with_status_1_and_names_its_place() {
    let folder = Folder::with(&[
        ("rays.csv", "0,0,0,1,0,0,0,1\n0,0,0,1,0,0,-1,1"),
        ("short.csv", "0,0,0,1,0,0\n0,0,0,1,0"),
        ("points.csv", "x,y,z\n0,nan,0"),
        ("bad.obj", "v 0 0 0\nf 1 2 3"),
    ]);
    for (arguments, message) in [
        ("cast gone.ply rays.csv", "gone.ply"),
        ("cast bad.obj rays.csv", "bad.obj: line 2"),
        ("cast cube.obj rays.csv", "rays.csv: line 2 (row 1): tmin: -1.0 is negative"),
        ("bench cube.obj rays.csv", "rays.csv: line 2 (row 1): tmin"),
        ("cast cube.obj - <short.csv", "standard input: line 2"),
        ("cast cube.obj rays.csv -o gone/hits.csv", "gone/hits.csv"),
        ("contains cube.obj points.csv", "points.csv: line 2 (row 0): points"),
        ("nearest cube.obj points.csv", "points.csv: line 2 (row 0): points"),
    ] {
        folder.fails(arguments, 1, message);
    }
}

#[test]
fn the_lowest_bad_row_is_named_whatever_its_fault() {
    // `good` in each row, but a NaN in row `nan` and a word in row `word`.
    let table = |good: &str, rows: usize, nan: usize, word: usize| {
        lines(rows, |row| match row {
            _ if row == nan => good.replacen('0', "nan", 1),
            _ if row == word => good.replacen('0', "zero", 1),
            _ => good.to_owned(),
        })
    };
    let (ray, ball, never) = ("0,0,0,1,0,0", "0,0,0,1", usize::MAX);
    let folder = Folder::with(&[
        ("nan.csv", &table(ray, 9, 3, 6)),
        ("word.csv", &table(ray, 9, 6, 1)),
        ("late.csv", &table(ray, MANY, MANY - 5, MANY - 2)),
        ("ray.csv", ray),
        ("points.csv", &table("0,0,0", 9, 3, 6)),
        ("ball.csv", ball),
        ("few.csv", &table(ball, 5, never, never)),
        ("balls.csv", &table(ball, 9, 2, 7)),
        ("words.csv", &table(ball, 9, never, 2)),
        ("masks.csv", "ox,oy,oz,dx,dy,dz,m\n0,0,0,1,0,0,1\nnan,0,0,1,0,0,1\n0,0,0,1,0,0,0.5"),
    ]);
    // No `f64` holds this integer, and an array is read column by column.
    let inexact = (1_i64 << 53) + 1;
    for (name, x) in [("inexact.npy", 0), ("negative.npy", -1)] {
        let rows = [[0, 0, 0, 1], [0, 0, 0, x], [0, 0, inexact, 1], [inexact, 0, 0, 1]];
        folder.write(name, npy_of("<i8", &rows, i64::to_le_bytes));
    }
    for (arguments, message) in [
        ("cast cube.obj nan.csv", "nan.csv: line 4 (row 3): origins"),
        ("cast cube.obj nan.csv --query all", "nan.csv: line 4 (row 3): origins"),
        ("cast cube.obj word.csv", "word.csv: line 2 (row 1): column ox"),
        ("cast cube.obj late.csv --query any", &format!("(row {}): origins", MANY - 5)),
        ("cast cube.obj masks.csv --mask m", "masks.csv: line 3 (row 1): origins"),
        ("cast balls.csv ray.csv", "balls.csv: line 3 (row 2)"),
        ("cast inexact.npy ray.csv", "inexact.npy: row 2"),
        ("cast negative.npy ray.csv", "negative.npy: row 1"),
        ("bench cube.obj nan.csv", "nan.csv: line 4 (row 3): origins"),
        ("bench cube.obj word.csv", "word.csv: line 2 (row 1): column ox"),
        ("contains cube.obj points.csv", "points.csv: line 4 (row 3): points"),
        ("pairs nan.csv ball.csv", "nan.csv: line 4 (row 3): origins"),
        ("pairs nan.csv few.csv", "nan.csv: line 4 (row 3): origins"),
        ("pairs nan.csv balls.csv", "balls.csv: line 3 (row 2): centers"),
        ("pairs nan.csv words.csv", "words.csv: line 3 (row 2): column x"),
        ("pairs word.csv balls.csv", "word.csv: line 2 (row 1): column ox"),
        ("pairs ray.csv balls.csv", "balls.csv: line 3 (row 2): centers"),
    ] {
        folder.fails(arguments, 1, message);
    }
}

#[cfg(feature = "gpu")]
#[test]
fn the_gpu_adds_nothing_to_standard_error_outside_a_desktop_session() {
    let folder = Folder::with(&[("rays.csv", "1,1,5,0,0,-1")]);
    let mut command = folder.command("cast cube.obj rays.csv --backend gpu --stats");
    let output =
        command.env_remove("XDG_RUNTIME_DIR").env_remove("NODEVICE_SELECT").output().unwrap();
    let stats: serde_json::Value = serde_json::from_slice(&output.stderr).unwrap();
    assert_eq!(stats["backend"], "gpu");
}

#[test]
fn every_command_has_help_with_an_example_and_completions() {
    let folder = Folder::with(&[]);
    let (help, completions) = (folder.ok("--help").stdout, folder.ok("completions bash").stdout);
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let commands: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"cast"));
    for command in commands.into_iter().filter(|&command| command != "help") {
        let help = folder.ok(&format!("{command} --help")).stdout;
        let example = help.split_once("Example").expect(command).1;
        assert!(example.contains(&format!("bulkcast {command}")));
        assert!(completions.contains(command));
    }
    assert_eq!(folder.ok("--version").stdout, format!("bulkcast {}\n", env!("CARGO_PKG_VERSION")));
}
