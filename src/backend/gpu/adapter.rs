//! Finding an adapter, and opening a device on it.

use pollster::block_on;
use wgpu::{Adapter, Device, DeviceType, Instance, InstanceDescriptor, Queue};

use crate::error::{Error, Result};

const DRIVER_ADVICE: &str = if cfg!(target_vendor = "apple") {
    "this machine has no Metal device"
} else if cfg!(windows) {
    "install the graphics card's Direct3D 12 or Vulkan driver"
} else {
    "install the Vulkan loader and the graphics card's Vulkan driver \
     (Mesa's lavapipe emulates one: `mesa-vulkan-drivers` on Debian and Ubuntu)"
};

/// Opens the best adapter among those that `is_wanted`, with all that its limits allow.
pub(super) fn open(is_wanted: fn(DeviceType) -> bool) -> Result<(Device, Queue)> {
    let mut failure = None;
    for adapter in ranked().iter().filter(|adapter| is_wanted(adapter.get_info().device_type)) {
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("bulkcast"),
            required_limits: adapter.limits(),
            ..Default::default()
        };
        match block_on(adapter.request_device(&descriptor)) {
            Ok(opened) => return Ok(opened),
            Err(error) => {
                failure.get_or_insert(format!("cannot open {}: {error}", adapter.get_info().name));
            }
        }
    }
    Err(Error::Unavailable(
        failure.unwrap_or_else(|| format!("no graphics adapter was found: {DRIVER_ADVICE}")),
    ))
}

/// Lower is better.
pub(super) fn rank(device_type: DeviceType) -> u8 {
    match device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu => 2,
        DeviceType::Other => 3,
        DeviceType::Cpu => 4,
    }
}

/// Every adapter, the best first.
pub(super) fn ranked() -> Vec<Adapter> {
    if Instance::enabled_backend_features().is_empty() {
        return Vec::new();
    }
    let mut adapters = block_on(instance().enumerate_adapters(wgpu::Backends::all()));
    adapters.sort_by_key(|adapter| rank(adapter.get_info().device_type));
    adapters
}

fn instance() -> Instance {
    // With the default flags a debug build would load validation layers, which print.
    let descriptor = InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..InstanceDescriptor::new_without_display_handle()
    }
    .with_env();
    #[cfg(target_os = "linux")]
    if let Some(instance) = without_wayland(&descriptor) {
        return instance;
    }
    Instance::new(descriptor)
}

/// A Vulkan instance that does not ask for Wayland, if there is no runtime directory to find it in.
/// Mesa's layer for choosing devices would look for a compositor, and print an error.
#[cfg(target_os = "linux")]
fn without_wayland(descriptor: &InstanceDescriptor) -> Option<Instance> {
    use wgpu::hal::{self, vulkan};

    let has_session = std::env::var("XDG_RUNTIME_DIR").is_ok_and(|path| path.starts_with('/'));
    if has_session || !descriptor.backends.contains(wgpu::Backends::VULKAN) {
        return None;
    }
    let descriptor = hal::InstanceDescriptor {
        name: "bulkcast",
        flags: descriptor.flags,
        memory_budget_thresholds: descriptor.memory_budget_thresholds,
        backend_options: descriptor.backend_options.clone(),
        telemetry: None,
        display: None,
    };
    let trim: Box<vulkan::CreateInstanceCallback> =
        Box::new(|asked| asked.extensions.retain(|&name| name != c"VK_KHR_wayland_surface"));
    // SAFETY: wgpu asks callbacks not to remove extensions, since it may depend on them. It does not
    // depend on this one: it drops it itself where the loader lacks it, and uses it only to make a
    // surface, after looking it up in the edited list. This instance is private, and makes no surface.
    let opened = unsafe { vulkan::Instance::init_with_callback(&descriptor, Some(trim)) }.ok()?;
    // SAFETY: `opened` is a valid Vulkan instance, and nothing else owns it.
    Some(unsafe { Instance::from_hal::<hal::api::Vulkan>(opened) })
}
