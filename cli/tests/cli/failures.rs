//! Wrong usage, bad input, and the help that prevents both.

use crate::support::Folder;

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
