//! A real limit on address space, in a process of its own.

use std::process::Command;

use bulkcast::{Change, Error, Motion, Movers, Object, Rays, Result, Scene};

use crate::trap::on_one_thread;
use crate::{points, sheet};

const CHILD: &str = "BULKCAST_TEST_CAPPED";

/// Lets the address space grow by so many bytes, or without a limit.
fn allow(more: Option<u64>) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let size =
        status.lines().find_map(|line| line.strip_prefix("VmSize:")?.strip_suffix("kB")).unwrap();
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call writes only to `limit`.
    assert_eq!(unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) }, 0);
    limit.rlim_cur =
        more.map_or(limit.rlim_max, |it| 1024 * size.trim().parse::<u64>().unwrap() + it);
    // SAFETY: the call only reads `limit`.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
}

/// Gives `work` ever more room, until that is enough.
fn squeeze(mut work: impl FnMut() -> Result<()>) {
    for step in 0.. {
        allow(Some(step * step * (200 << 10)));
        let result = work();
        allow(None);
        match result {
            Ok(()) => return assert!(step > 0, "the limit had no effect"),
            Err(error) => assert!(matches!(error, Error::TooLarge(_)), "{error}"),
        }
    }
}

#[test]
fn a_limit_on_address_space_gives_errors() {
    if std::env::var_os(CHILD).is_none() {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["a_limit_on_address_space", "--test-threads=1"]).env(CHILD, "1");
        // Else the allocator has room in reserve, which the limit does not see.
        let output = child
            .env("MALLOC_ARENA_MAX", "1")
            .env("MALLOC_MMAP_THRESHOLD_", "65536")
            .output()
            .unwrap();
        return assert!(output.status.success(), "{output:?}");
    }
    on_one_thread(|| {
        let ((vertices, faces), scattered) = (sheet(120), points(1, 120 * 120, 10.0));
        let (mut scene, down) =
            (Scene::mesh(&vertices, &faces).unwrap(), Rays::new([0.1, 0.2, 9.0], [0.0, 0.0, -1.0]));
        let before = scene.closest_one(down).unwrap();
        squeeze(|| Scene::mesh(&vertices, &faces).map(drop));
        let fall = [0.0, 0.0, -20.0];
        squeeze(|| {
            scene.slide(&Movers::spheres(&scattered[..4000], 0.01), fall, Motion::new()).map(drop)
        });
        squeeze(|| {
            assert_eq!(scene.closest_one(down).unwrap(), before);
            scene.update([Change::vertices(0, &scattered)])
        });
        // Most of this is small allocations.
        squeeze(|| {
            Scene::new((0..3000).map(|at| Object::spheres(scattered[at], 0.1).world(at as u32)))
                .map(drop)
        });
    });
}
