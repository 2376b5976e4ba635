//! Opening the GPU backend, as a program that uses the crate does it. These tests need an adapter.

#![cfg(feature = "gpu")]

use std::process::{Command, Output};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bulkcast::backend::Gpu;
use bulkcast::{BackendKind, Engine, Object, Rays, wgpu};

fn cast_at_a_ball(engine: &Engine) {
    let scene = engine.scene([Object::spheres([4.0_f32, 0.0, 0.0], 1.0_f32)]).unwrap();
    let hits = scene.closest(&Rays::new([0.0_f32; 3], [1.0_f32, 0.0, 0.0])).unwrap();
    assert!((hits.get(0).unwrap().t - 3.0).abs() < 1e-4);
    assert_eq!((hits.report().backend, hits.report().refined), (BackendKind::Gpu, 0));
}

#[test]
fn the_callers_device_serves_and_keeps_its_handler() {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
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
