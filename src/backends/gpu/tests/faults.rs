//! What real devices do wrong, injected.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::sample::{Twins, points, soup};
use super::{Budget, Gpu, destroy, gpu_on_budget};
use crate::backends::Meter;
use crate::backends::gpu::layout::Entry;
use crate::backends::gpu::pace::Pace;
use crate::backends::gpu::shader::{RawQuery, Task};
use crate::backends::job::Job;
use crate::driver::ray::{RayOutput, RayQuery};
use crate::parallel::lock;
use crate::scene::SceneData;
use crate::{Change, Details, Engine, Error, Movers, Object, Rays, Shapes};

type Corruption = Box<dyn FnMut(&mut [u32], &mut [Entry]) + Send>;

#[derive(Default)]
pub struct Faults {
    /// Whether submissions are dropped without a word.
    pub aborts: AtomicBool,
    corruption: Mutex<Option<Corruption>>,
    /// The most bytes that have waited for one submission.
    pub most_staged: AtomicUsize,
}

impl Faults {
    /// It is given some records or the list, and the other is empty.
    pub fn corrupt(&self, records: &mut [u32], list: &mut [Entry]) {
        lock(&self.corruption).iter_mut().for_each(|corrupt| corrupt(records, list));
    }
}

fn corrupt(gpu: &Gpu, corruption: impl FnMut(&mut [u32], &mut [Entry]) + Send + 'static) {
    *lock(&gpu.link.latest().faults.corruption) = Some(Box::new(corruption));
}

/// Makes wgpu seem to panic in one read of what has come back, as it can when a device is lost.
pub fn fail_at_read(gpu: &Gpu, fatal: usize) {
    let mut reads = 0..;
    corrupt(gpu, move |_, _| assert_ne!(reads.next(), Some(fatal), "the device is lost"));
}

#[track_caller]
fn assert_fails<T>(result: crate::Result<T>, words: &str) {
    let error = result.err();
    assert!(matches!(&error, Some(Error::Device(text)) if text.contains(words)), "{error:?}");
}

#[test]
fn an_aborted_submission_never_yields_an_earlier_ones_answers() {
    let gpu = gpu_on_budget(Budget::default());
    let (twins, engine, starts) =
        (Twins::mixed(gpu.clone(), 20), Engine::from(gpu.clone()), points(1, 200));
    let (rays, ball) = (Rays::new(&starts, [1.0_f32; 3]), Shapes::spheres([0.5_f32; 3], 0.3_f32));
    let queries: [&dyn Fn() -> crate::Result<()>; 3] = [
        &|| twins.tested.closest(&rays).map(drop),
        &|| twins.tested.closest(&rays.details(Details::ALL)).map(drop),
        &|| engine.pairs(&rays, &ball).map(drop),
    ];
    for query in queries {
        // The buffers now hold good records, in the very places that the next call reads.
        (0..3).for_each(|_| query().unwrap());
        gpu.link.latest().faults.aborts.store(true, Ordering::Relaxed);
        assert_fails(query(), "dropped a submission");
        gpu.link.latest().faults.aborts.store(false, Ordering::Relaxed);
    }
    twins.agree(100);
}

#[test]
fn a_malformed_record_is_an_error() {
    let gpu = gpu_on_budget(Budget::default());
    let (scene, starts) = (Twins::mixed(gpu.clone(), 20).tested, points(1, 200));
    let rays = Rays::new(&starts, [1.0_f32; 3]);
    let in_records = |place: usize, word: u32| {
        corrupt(&gpu, move |records, _| {
            records.iter_mut().skip(place).take(1).for_each(|it| *it = word)
        });
    };
    // As primitives and as objects.
    for word in [20, Entry::FRONT | 80, Entry::PROVED] {
        corrupt(&gpu, move |records, _| records.fill(word));
        assert_fails(scene.closest(&rays), "faulty record");
        assert_fails(scene.closest(&rays.details(Details::ALL)), "faulty record");
        assert_fails(scene.nearest(&starts), "faulty record");
    }
    // Rays of no length are all pending.
    for row in [1, 200] {
        corrupt(&gpu, move |_, list| {
            list.iter_mut().take(1).for_each(|it| it.link = if it.link == 1 { 2 } else { row })
        });
        assert_fails(scene.any(&Rays::new(&starts, [0.0_f32; 3])), "faulty record");
    }
    let (link, movers) =
        (|number: u32| number << Entry::LINK_SHIFT | 4, Movers::spheres(&starts, 0.1_f32));
    for (place, word, words) in [
        (0, link(99_999), "faulty record"),
        (1, Entry::PROVED | 80, "faulty record"),
        (0, 0, "unanswered"),
    ] {
        in_records(place, word);
        assert_fails(scene.sweep(&movers, [0.5_f32; 3]), words);
    }
    // Each triangle is listed with its copy.
    let scene = Engine::from(gpu.clone()).scene([Object::soup(&soup(20, 0.4).repeat(2))]).unwrap();
    let movers = Movers::spheres(&starts, 0.01_f32);
    corrupt(&gpu, move |_, list| list.iter_mut().for_each(|it| it.link = link(1)));
    assert_fails(scene.sweep(&movers, [0.5_f32; 3]), "faulty record");
    corrupt(&gpu, |_, list| list.iter_mut().for_each(|it| it.numbers[0] = f32::NAN));
    assert_fails(scene.sweep(&movers, [0.5_f32; 3]), "faulty record");
}

#[test]
fn no_flipped_bit_gets_out_as_a_panic() {
    let gpu = gpu_on_budget(Budget::default());
    let (scene, starts) = (Twins::mixed(gpu.clone(), 20).tested, points(1, 20));
    let (rays, mut random) = (Rays::new(&starts, [1.0_f32; 3]), fastrand::Rng::with_seed(1));
    corrupt(&gpu, move |records, list| {
        let words = if list.is_empty() { records } else { bytemuck::cast_slice_mut(list) };
        if !words.is_empty() && random.bool() {
            words[random.usize(..words.len())] ^= 1 << random.u32(..32);
        }
    });
    let mut refused = 0;
    for _ in 0..60 {
        let results = [
            scene.closest(&rays).map(drop),
            scene.closest(&rays.details(Details::ALL)).map(drop),
            scene.count(&rays).map(drop),
            scene.contains(&starts).map(drop),
            scene.nearest(&starts).map(drop),
            scene.sweep(&Movers::boxes(&starts, [0.1_f32; 3]), [0.5_f32; 3]).map(drop),
        ];
        for error in results.into_iter().filter_map(Result::err) {
            assert!(matches!(error, Error::Device(_)), "{error}");
            refused += 1;
        }
    }
    assert!(refused > 30, "{refused}");
}

#[test]
fn the_call_after_a_loss_opens_a_new_device() {
    let gpu = Gpu::new().unwrap();
    let [mut changed, kept] =
        [(); 2].map(|()| Twins::new(gpu.clone(), &[Object::soup(&soup(50, 0.4))]));
    let (starts, ball) = (points(1, 100), Shapes::spheres([0.5_f32; 3], 0.3_f32));
    let rays = Rays::new(&starts, [1.0_f32; 3]);
    let first = gpu.link.latest();
    destroy(&gpu);
    // It depends on the driver whether the loss is known before a call fails.
    assert!(matches!(kept.tested.any(&rays), Ok(_) | Err(Error::Device(_))));
    kept.agree_on_rays(&rays);
    assert!(first.is_lost() && !gpu.link.latest().is_lost());
    for scene in [&mut changed.tested, &mut changed.reference] {
        scene.update([Change::shapes(0, Shapes::soup(&soup(50, 0.2)))]).unwrap();
    }
    changed.agree_on_rays(&rays);
    assert!(Engine::from(gpu).pairs(&rays, &ball).unwrap().iter().any(|hit| hit.is_some()));
}

#[test]
fn a_slow_scene_gets_small_chunks() {
    let gpu = super::SHARED.metered(Meter::Time);
    let (data, starts) = (
        SceneData::build(&[Object::soup(&soup(50, 0.4))], crate::error::GO_ON).unwrap(),
        points(1, 4096),
    );
    let (scene, rays) = (gpu.upload(&data).unwrap(), &Rays::new(&starts, [1.0_f32; 3]));
    let bytes_sent = |rows| {
        lock(&scene.paces).insert(Task::Raw(RawQuery::Any), Pace(rows));
        let mut hits = vec![false; starts.len()];
        let job = Job::Rays(RayQuery { scene: &data, rays }, RayOutput::Any(&mut hits));
        gpu.run_from(0, job, Some(&scene)).unwrap();
        (gpu.take_usage().bytes_sent, hits)
    };
    let (whole, divided) = (bytes_sent(4096), bytes_sent(256));
    gpu.link.latest().faults.aborts.store(true, Ordering::Relaxed);
    let (task, mut hits) = (Task::Raw(RawQuery::Any), vec![false; starts.len()]);
    lock(&scene.paces).insert(task, Pace(1 << 20));
    let job = Job::Rays(RayQuery { scene: &data, rays }, RayOutput::Any(&mut hits));
    assert_fails(gpu.run_from(0, job, Some(&scene)), "dropped");
    assert_eq!(lock(&scene.paces)[&task], Pace(512), "the next try is an eighth as long");
    // Each chunk sends its options. Three are launched before the first is timed.
    assert!(divided.0 - whole.0 >= 3 * size_of::<super::super::layout::Options>() as u64);
    assert_eq!(divided.1, whole.1);
}

#[test]
fn a_large_upload_is_submitted_in_parts() {
    let context = gpu_on_budget(Budget::default()).link.latest();
    let piece = vec![0; 4 << 20];
    let buffer =
        context.guard(|| Ok(context.buffer(piece.len(), wgpu::BufferUsages::STORAGE))).unwrap();
    (0..20).for_each(|_| context.send(&buffer, 0, &piece).unwrap());
    context.flush().unwrap();
    assert_eq!(context.faults.most_staged.load(Ordering::Relaxed), 32 << 20);
}
