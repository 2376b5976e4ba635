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
            required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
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
    };
    Instance::new(descriptor.with_env())
}
