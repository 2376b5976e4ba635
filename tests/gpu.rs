//! Opening the GPU backend, as a program that uses the crate does it. These tests need an adapter.

#![cfg(feature = "gpu")]

use std::process::{Command, Output};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bulkcast::backend::Gpu;
use bulkcast::{BackendKind, DeviceRays, Engine, Error, Object, Rays, Scene, wgpu};

fn cast_at_a_ball(engine: &Engine) {
    let scene = engine.scene([Object::spheres([4.0_f32, 0.0, 0.0], 1.0_f32)]).unwrap();
    let hits = scene.closest(&Rays::new([0.0_f32; 3], [1.0_f32, 0.0, 0.0])).unwrap();
    assert!((hits.get(0).unwrap().t - 3.0).abs() < 1e-4);
    assert_eq!((hits.report().backend, hits.report().refined), (BackendKind::Gpu, 0));
}

fn open() -> (wgpu::Adapter, wgpu::Device, wgpu::Queue) {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    (adapter, device, queue)
}

#[test]
fn rays_in_the_callers_buffer_are_cast_or_refused_with_a_reason() {
    let (_, device, queue) = open();
    let buffer = |usage, mapped_at_creation| {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 48,
            usage,
            mapped_at_creation,
        })
    };
    let storage = buffer(wgpu::BufferUsages::STORAGE, false);
    let rows = [[0.0_f32, 0.0, 0.0, 2.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 1.0, 0.0]];
    queue.write_buffer(&storage, 0, bytemuck::cast_slice(&rows));
    let ball = Object::spheres([4.0_f32, 0.0, 0.0], 1.0_f32);
    let scene =
        Engine::from(Gpu::with_device(device.clone(), queue).unwrap()).scene([ball]).unwrap();
    let rays = DeviceRays::new(&storage, 2);
    let mut hits = scene.closest_on_device(&rays).unwrap();
    assert!((hits.get(0).unwrap().t - 1.5).abs() < 1e-4 && hits.get(1).is_none());
    assert!(scene.any_on_device(&DeviceRays::new(&storage, 0)).unwrap().is_empty());

    let uniform = buffer(wgpu::BufferUsages::UNIFORM, false);
    for (rays, reason) in [
        (DeviceRays::new(&uniform, 2), "`buffer` lacks the usage STORAGE"),
        (DeviceRays::new(&storage, 3), "`buffer` has 48 bytes, but 3 rows need 72"),
        (DeviceRays::new(&storage, usize::MAX), "`buffer` has 48 bytes"),
        (rays.offset(4), "2 rows need 52"),
        (rays.offset(u64::MAX - 3), "`buffer` has 48 bytes"),
        (rays.offset(2), "`offset` is 2, which is no multiple of 4"),
        (rays.stride(0), "`stride` is 0"),
        (rays.stride(20), "`heads_at` is 12, which overruns a row of 20 bytes"),
        (rays.tmax_at(24), "`tmax_at` is 24"),
        (rays.tmin(-1.0), "`tmin` row 0"),
    ] {
        let error = scene.closest_on_device_into(&rays, &mut hits).unwrap_err().to_string();
        assert!(error.contains(reason) && hits.is_empty(), "{error}");
    }
    let error = Scene::new([ball]).unwrap().any_on_device(&rays).unwrap_err().to_string();
    assert!(error.contains("GPU backend"), "{error}");
    let (mapped, destroyed) =
        (buffer(wgpu::BufferUsages::STORAGE, true), buffer(wgpu::BufferUsages::STORAGE, false));
    destroyed.destroy();
    for unusable in [mapped, destroyed] {
        let error = scene.any_on_device(&DeviceRays::new(&unusable, 2)).unwrap_err();
        assert!(matches!(error, Error::Device(_)), "{error}");
    }
    assert_eq!(scene.any_on_device(&rays).unwrap()[..], [true, false]);
}

#[test]
fn the_callers_device_serves_and_keeps_its_handler() {
    let (adapter, device, queue) = open();
    let errors = Arc::new(AtomicUsize::new(0));
    let counter = errors.clone();
    device.on_uncaptured_error(Arc::new(move |_| _ = counter.fetch_add(1, Ordering::Relaxed)));

    let engine = Engine::from(Gpu::with_device(device.clone(), queue).unwrap());
    cast_at_a_ball(&engine);
    let (info, adapter) = (engine.info(), adapter.get_info());
    assert!(info.device.contains(&adapter.name));
    assert_eq!(info.is_software, adapter.device_type == wgpu::DeviceType::Cpu);

    assert_eq!(errors.load(Ordering::Relaxed), 0);
    let usage = wgpu::BufferUsages::empty();
    let unusable =
        wgpu::BufferDescriptor { label: None, size: 4, usage, mapped_at_creation: false };
    let _ = device.create_buffer(&unusable);
    assert_eq!(errors.load(Ordering::Relaxed), 1);
}

#[test]
#[ignore = "the tests below run it in a process of its own"]
fn open_and_cast() {
    match Engine::new(BackendKind::Gpu) {
        Ok(engine) => cast_at_a_ball(&engine),
        Err(error) => println!("{error}"),
    }
}

fn in_own_process(configure: impl FnOnce(&mut Command) -> &mut Command) -> (String, String) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["open_and_cast", "--exact", "--ignored", "--nocapture"]);
    // Without a desktop session, Mesa's layer for choosing devices prints an error of its own.
    command.env("NODEVICE_SELECT", "1");
    let Output { status, stdout, stderr } = configure(&mut command).output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(status.success() && stdout.contains("1 passed"), "{stdout}{stderr}");
    (stdout, stderr)
}

#[test]
fn opening_without_a_display_prints_nothing() {
    let (stdout, stderr) = in_own_process(|command| {
        command.env_remove("XDG_RUNTIME_DIR").env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY")
    });
    assert!(!stdout.contains("unavailable"), "{stdout}");
    assert_eq!(stderr, "");
}

#[cfg(target_os = "linux")]
#[test]
fn a_missing_driver_is_named() {
    let (stdout, stderr) = in_own_process(|command| {
        command.env("VK_DRIVER_FILES", "/dev/null").env("VK_ICD_FILENAMES", "/dev/null")
    });
    assert!(stdout.contains("backend unavailable") && stdout.contains("Vulkan driver"), "{stdout}");
    assert_eq!(stderr, "");
}
