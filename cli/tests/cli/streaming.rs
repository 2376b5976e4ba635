//! Inputs of several chunks, and runs that end early.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Folder, MANY, lines, npy};

/// Only every third ray hits the cube.
fn many_rays() -> Vec<[f32; 6]> {
    (0..MANY).map(|row| [0.5 + 2.0 * (row % 3) as f32, 0.25, 5.0, 0.0, 0.0, -1.0]).collect()
}

#[test]
fn rows_keep_their_numbers_at_any_thread_count() {
    let folder = Folder::with(&[]);
    folder.write("rays.npy", npy(&many_rays()));
    let expected =
        "ray,hit\n".to_owned() + &lines(MANY, |row| format!("{row},{}", u8::from(row % 3 == 0)));
    for threads in [1, 3] {
        let run = folder
            .ok(&format!("cast cube.obj - <rays.npy --query any --stats --threads {threads}"));
        assert!(run.stdout == expected);
        assert_eq!(run.stats()["rows"], MANY);
    }
}

#[test]
fn refined_rows_are_summed_over_chunks() {
    let folder = Folder::with(&[("triangle.csv", "0,0,0,1,0,0,0,1,0")]);
    let mut rays = vec![[5.0, 5.0, 1.0, 0.0, 0.0, -1.0]; MANY];
    for row in [0, MANY - 1] {
        rays[row] = [0.5, 0.5, 1.0, 0.0, 0.0, -1.0];
    }
    folder.write("rays.npy", npy(&rays));
    let run =
        folder.ok("cast triangle.csv rays.npy --query count --backend simd --stats -o out.npy");
    assert_eq!(run.stats()["refined"], 2);
}

#[test]
fn more_crossings_than_a_chunk_come_in_order() {
    let folder = Folder::with(&[
        ("balls.csv", &lines(500, |ball| format!("{},0,0,1", 3 * ball + 3))),
        ("rays.csv", &lines(540, |ray| format!("0,{},0,1,0,0", ray % 2 * 9))),
    ]);
    let expected =
        (0..540).step_by(2).flat_map(|ray| (0..1000).map(move |at| format!("{ray},{}", at / 2)));
    let rows = folder.ok("cast balls.csv rays.csv --query all").pick("ray,primitive");
    assert!(rows.into_iter().eq(expected));
}

#[test]
fn a_late_error_names_its_line_and_spares_the_old_output() {
    let rays = lines(MANY, |_| "9,9,9,0,0,1".into()) + "# the last\n9,inf,9,0,0,1\n";
    let folder = Folder::with(&[("rays.csv", &rays), ("hits.csv", "old")]);
    let message = format!("rays.csv: line {} (row {MANY}): origins: inf is not a finite", MANY + 2);
    folder.fails("cast cube.obj rays.csv --query any -o hits.csv", 1, &message);
    assert_eq!(folder.read("hits.csv"), b"old");
    assert!(!folder.has_temporary_file());
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with(&[]);
    folder.write("rays.npy", npy(&many_rays()));
    let mut command = folder.command("cast cube.obj rays.npy");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_no_temporary_file() {
    use std::os::unix::process::{CommandExt, ExitStatusExt};

    for signal in [libc::SIGINT, libc::SIGTERM] {
        let folder = Folder::with(&[("hits.csv", "old")]);
        let mut command = folder.command("cast cube.obj - -o hits.csv");
        // The tests may run as a background job, which ignores Ctrl-C.
        // SAFETY: `signal` may be called between fork and exec.
        unsafe {
            command.pre_exec(move || {
                libc::signal(signal, libc::SIG_DFL);
                Ok(())
            });
        }
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let _open_input = child.stdin.take();
        while !folder.has_temporary_file() {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        // SAFETY: the call has no pointers, and the process is our child, not yet waited for.
        unsafe { libc::kill(child.id().cast_signed(), signal) };
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert!(!folder.has_temporary_file());
        assert_eq!(folder.read("hits.csv"), b"old");
    }
}
