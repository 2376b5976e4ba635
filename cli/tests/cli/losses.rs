//! Outputs that would replace an input or belie their name, and memory that runs out.

use crate::support::Folder;

const RAYS: &str = "1,1,5,0,0,-1\n";
const REPLACES: &str = "is one of the inputs";

#[test]
fn replacing_an_input_is_warned_of() {
    let gltf =
        r#"{"asset": {"version": "2.0"}, "buffers": [{"uri": "my%2Bdata.bin", "byteLength": 1}]}"#;
    let files = [
        ("rays.csv", RAYS),
        ("balls.csv", "0,0,0,1"),
        ("poses.csv", "1,0,0,0,0,1,0,0,0,0,1,0"),
        ("list.json", r#"{"objects": [{"file": "balls.csv", "poses": "poses.csv"}]}"#),
        ("model.gltf", gltf),
        ("my+data.bin", "0"),
        ("old.csv", ""),
    ];
    for arguments in [
        "cast cube.obj rays.csv -o ./rays.csv",
        "cast cube.obj rays.csv --add balls.csv -o balls.csv",
        "cast list.json rays.csv -o balls.csv",
        "cast list.json rays.csv -o poses.csv",
        "cast model.gltf rays.csv -o my+data.bin",
        "pairs rays.csv balls.csv -o balls.csv",
        "clashes cube.obj --add balls.csv -o old.csv -o balls.csv",
        "rays lidar --steps 1 --poses poses.csv -o poses.csv",
    ] {
        let stderr = Folder::with(&files).ok(arguments).stderr;
        assert_eq!(stderr.matches(REPLACES).count(), 1, "{arguments}: {stderr}");
    }
    assert_eq!(Folder::with(&files).ok("cast list.json rays.csv -o old.csv").stderr, "");
}

#[test]
fn csv_under_another_name_is_warned_of() {
    let folder = Folder::with(&[("rays.csv", RAYS)]);
    for command in
        ["cast cube.obj rays.csv", "exposure cube.obj --faces sphere:1", "clashes cube.obj --self"]
    {
        for (name, is_odd) in [("x.geojson", true), ("x.JPG", true), ("x.txt", false), ("x", false)]
        {
            let stderr = folder.ok(&format!("{command} -o {name}")).stderr;
            assert_eq!(stderr.contains("written as CSV"), is_odd, "{command} {name}: {stderr}");
        }
    }
}

#[cfg(unix)]
#[test]
fn an_input_is_known_through_links_and_redirection() {
    for arguments in [
        "cast cube.obj link.csv -o rays.csv",
        "cast cube.obj rays.csv -o link.csv",
        "cast cube.obj - <rays.csv -o rays.csv",
    ] {
        let folder = Folder::with(&[("rays.csv", RAYS)]);
        std::os::unix::fs::symlink("rays.csv", folder.path("link.csv")).unwrap();
        assert!(folder.ok(arguments).stderr.contains(REPLACES), "{arguments}");
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::File;
    use std::io::{Read, Write};
    use std::os::fd::FromRawFd;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::Stdio;
    use std::ptr::{null, null_mut};

    use super::RAYS;
    use crate::support::{Folder, lines, npy};

    /// The user's end of a new terminal, and the program's.
    fn terminal() -> [File; 2] {
        let [mut user, mut program] = [0; 2];
        // SAFETY: the call fills in two new descriptors, which nothing else owns, and may be given null for the rest.
        unsafe {
            assert_eq!(
                libc::openpty(&raw mut user, &raw mut program, null_mut(), null(), null()),
                0
            );
            [user, program].map(|it| File::from_raw_fd(it))
        }
    }

    #[test]
    fn a_terminal_is_asked_before_an_input_is_replaced() {
        for (answer, is_replaced) in [("\n", false), ("no\n", false), ("y\n", true)] {
            let (folder, [mut user, program]) = (Folder::with(&[("rays.csv", RAYS)]), terminal());
            let mut command = folder.command("cast cube.obj rays.csv -o rays.csv");
            command.stdin(program.try_clone().unwrap()).stderr(program);
            let mut child = command.spawn().unwrap();
            drop(command);
            let (mut question, mut byte) = (Vec::new(), [0]);
            while !question.ends_with(b"Replace it? [y/N] ") {
                user.read_exact(&mut byte).unwrap();
                question.extend(byte);
            }
            user.write_all(answer.as_bytes()).unwrap();
            assert_eq!(child.wait().unwrap().success(), is_replaced);
            assert_eq!(folder.read("rays.csv") != RAYS.as_bytes(), is_replaced);
            assert!(!folder.has_temporary_file());
        }
    }

    #[test]
    fn an_abort_leaves_no_temporary_file() {
        let folder = Folder::with(&[]);
        let mut command = folder.command("cast cube.obj - -o out.csv");
        let mut child = limited(command.stdin(Stdio::piped()), u64::MAX).spawn().unwrap();
        // Once it has taken more than a pipe holds, it has opened its output.
        child.stdin.as_ref().unwrap().write_all(RAYS.repeat(20_000).as_bytes()).unwrap();
        assert!(folder.has_temporary_file());
        // SAFETY: the process is this test's child, which has not been waited for.
        unsafe { libc::kill(child.id().cast_signed(), libc::SIGABRT) };
        while folder.has_temporary_file() {
            assert_eq!(
                child
                    .try_wait()
                    .unwrap()
                    .and_then(|it| it.signal())
                    .filter(|_| folder.has_temporary_file()),
                None
            );
            std::thread::yield_now();
        }
        child.kill().and_then(|()| child.wait()).unwrap();
    }

    /// With so many `bytes` of address space, and no core dump.
    fn limited(command: &mut std::process::Command, bytes: u64) -> &mut std::process::Command {
        let limit = move || {
            for (resource, most) in [(libc::RLIMIT_AS, bytes), (libc::RLIMIT_CORE, 0)] {
                // SAFETY: the pointer is to a valid limit.
                unsafe {
                    libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most })
                };
            }
            Ok(())
        };
        // SAFETY: `setrlimit` is a plain system call, which takes no lock and allocates nothing.
        unsafe { command.env("MALLOC_ARENA_MAX", "1").pre_exec(limit) }
    }

    #[test]
    fn running_out_of_memory_is_an_error() {
        const ROWS: usize = 100_000;
        let folder = Folder::with(&[("rays.csv", RAYS), ("point.csv", "1,1,1")]);
        let header = "ncols 200\nnrows 200\nxllcorner 0\nyllcorner 0\ncellsize 1\n";
        folder.write("sheet.asc", header.to_owned() + &lines(200, |_| "1 ".repeat(200)));
        folder
            .write("line.npy", npy(&Vec::from_iter((0..ROWS).map(|at| [1.0, 1.0, -(at as f32)]))));
        folder.write(
            "named.csv",
            "x,y,z,id\n".to_owned() + &lines(ROWS, |at| format!("1,1,5,{at:060}")),
        );
        let run = |arguments: &str, megabytes: u64| {
            let mut command = folder.command(&format!("{arguments} --backend simd --threads 1"));
            limited(&mut command, megabytes << 20).output().unwrap()
        };
        // Below this, the program and its threads do not fit.
        let can_start =
            |&megabytes: &u64| run("cast cube.obj rays.csv -o out.csv", megabytes).status.success();
        let first = (4..1000).step_by(4).find(can_start).unwrap() + 4;
        for arguments in [
            "cast line.npy rays.csv --radius 0.25 --query all -o out.npy",
            "nearest cube.obj named.csv --keep id -o out.npy",
            "exposure cube.obj line.npy sphere:1 -o out.ply",
            "contains sheet.asc point.csv -o out.csv",
        ] {
            // The caps rise until one is enough.
            let is_enough = |&megabytes: &u64| {
                let output = run(arguments, megabytes);
                let stderr = String::from_utf8_lossy(&output.stderr);
                let is_refused = output.status.code() == Some(1)
                    && ["too large", "out of memory"].iter().any(|it| stderr.contains(it));
                assert!(
                    output.status.success() || is_refused,
                    "{arguments} in {megabytes} MB: {stderr}"
                );
                assert!(!folder.has_temporary_file());
                !is_refused
            };
            let enough = (first..first + 1000).step_by(5).find(is_enough).expect(arguments);
            assert!(enough > first, "{arguments} never ran out of memory");
        }
    }
}
