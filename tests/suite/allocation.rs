//! What queries allocate. The allocator of this binary counts a thread's blocks, and can refuse large ones.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use bulkcast::{Answers, BackendKind, Crossings, Details, Error, Hits, Object, Points, Rays};

use crate::support::engines;

thread_local! {
    static LARGEST_BLOCK: Cell<usize> = const { Cell::new(usize::MAX) };
    static BLOCKS: Cell<usize> = const { Cell::new(0) };
}

struct Rationed;

#[global_allocator]
static ALLOCATOR: Rationed = Rationed;

// SAFETY: every block comes from the system's allocator and goes back to it, and null is the way to
// refuse one.
unsafe impl GlobalAlloc for Rationed {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BLOCKS.set(BLOCKS.get() + 1);
        if layout.size() > LARGEST_BLOCK.get() {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promises are those that the system's allocator needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from `System.alloc` with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn all_allocates_for_its_hits_and_an_answer_too_large_is_an_error() {
    const SHELLS: usize = 400;
    let radii: Vec<f64> = (1..=SHELLS).map(|shell| shell as f64).collect();
    // With their points, 400,000 crossings need a block of 9.6 MB.
    let dense = vec![0.25; 500];
    // Room for the longest list in every row would need 1.9 GB.
    let mut sparse = vec![1e4; 100_000];
    sparse[77] = 0.25;
    let rays =
        |xs| Rays::new(Points::columns(xs, 0.0, -1e3), [0.0, 0.0, 1.0]).details(Details::POINT);
    for (name, engine) in engines() {
        let scene = engine.scene([Object::spheres([0.0; 3], &radii)]).unwrap();
        let mut all = Crossings::default();
        // A backend may keep working memory of its own from one call to the next.
        scene.all_into(&rays(&sparse), &mut all).unwrap();
        LARGEST_BLOCK.set(9_000_000);
        let small = scene.all(&rays(&sparse)).map(|all| all.hits().len());
        let large = scene.all_into(&rays(&dense), &mut all);
        LARGEST_BLOCK.set(usize::MAX);
        assert_eq!(small, Ok(2 * SHELLS), "{name}");
        assert!(matches!(large, Err(Error::TooLarge(_))), "{name}: {large:?}");
        assert!(all.is_empty() && all.hits().is_empty(), "{name}");
    }
}

#[test]
fn one_ray_into_a_reused_buffer_allocates_nothing() {
    let soup = [[[0.0_f32, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]];
    let on_cpu = engines().iter().filter(|(_, it)| it.info().kind != BackendKind::Gpu);
    for (name, engine) in on_cpu.chain([&("auto".into(), bulkcast::Engine::default())]) {
        let scene = engine.scene([Object::soup(&soup)]).unwrap();
        let (mut hits, mut any, mut counts) =
            (Hits::default(), Answers::default(), Answers::default());
        let mut cast = |x: f32| {
            let before = BLOCKS.get();
            let ray = Rays::new([x, 0.25, 2.0], [0.0_f32, 0.0, -1.0]);
            scene.closest_into(&ray.details(Details::ALL), &mut hits).unwrap();
            scene.any_into(&ray, &mut any).unwrap();
            scene.count_into(&ray, &mut counts).unwrap();
            assert_eq!(scene.closest_one(ray.details(Details::ALL)), Ok(hits.get(0)));
            assert_eq!((scene.any_one(ray), scene.count_one(ray)), (Ok(any[0]), Ok(counts[0])));
            (any[0], BLOCKS.get() - before)
        };
        assert_ne!(cast(0.1).1, 0, "{name}: the first call fills the buffers");
        // Inside, on an edge, and past it.
        assert_eq!([0.5, 0.75, 1.0].map(cast), [(true, 0), (true, 0), (false, 0)], "{name}");

        // A new thread has nothing to reuse. These rays are near, far and masked.
        let from = |z: f32| Rays::new([0.25, 0.25, z], [0.0_f32, 0.0, -1.0]);
        let by_value = || {
            let before = BLOCKS.get();
            let found = [from(2.0), from(1e6), from(2.0).masks(1)].map(|ray| scene.any_one(ray));
            assert_eq!(
                (found, BLOCKS.get() - before),
                ([Ok(true), Ok(true), Ok(true)], 0),
                "{name}"
            );
        };
        std::thread::scope(|scope| _ = scope.spawn(by_value));
    }
}
