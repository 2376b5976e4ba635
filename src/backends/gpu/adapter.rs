//! Finding an adapter, and opening a device on it.

use pollster::block_on;
use wgpu::{Adapter, Device, DeviceType, Instance, InstanceDescriptor, Queue};

use crate::backends::BackendInfo;
use crate::error::{Error, Result};
use crate::query::BackendKind;

const DRIVER_ADVICE: &str = if cfg!(target_vendor = "apple") {
    "this machine has no Metal device"
} else if cfg!(windows) {
    "install the graphics card's Direct3D 12 or Vulkan driver"
} else {
    "install the Vulkan loader and the graphics card's Vulkan driver \
     (Mesa's lavapipe emulates one: `mesa-vulkan-drivers` on Debian and Ubuntu)"
};

/// Chooses among adapters if the caller has not.
const VARIABLE: &str = "WGPU_ADAPTER_NAME";

/// The adapters that a device may come from.
#[derive(Clone)]
pub(super) struct Choice {
    /// A place in the [ranking](ranked), or a part of a name.
    name: Option<String>,
    is_wanted: fn(DeviceType) -> bool,
}

impl Choice {
    pub fn new(name: Option<&str>, is_wanted: fn(DeviceType) -> bool) -> Self {
        let name = name.map(str::to_owned).or_else(|| std::env::var(VARIABLE).ok());
        Self { name: name.filter(|name| !name.is_empty()), is_wanted }
    }

    /// The places of those that it names among adapters with these `names`.
    pub fn among(&self, names: &[String]) -> Result<Vec<usize>> {
        let Some(name) = self.name.as_ref().filter(|_| !names.is_empty()) else {
            return Ok((0..names.len()).collect());
        };
        // A lone digit is in too many names to stand for one.
        let place = name.parse().ok().filter(|&place: &usize| place < names.len().max(10));
        let matches = |&at: &usize| match place {
            Some(place) => at == place,
            None => names[at].to_lowercase().contains(&name.to_lowercase()),
        };
        let found: Vec<_> = (0..names.len()).filter(matches).collect();
        if found.is_empty() {
            let all: Vec<_> =
                names.iter().enumerate().map(|(at, it)| format!("{at} ({it})")).collect();
            return Err(Error::Unavailable(format!(
                "no graphics adapter matches {name:?}: the choices are {}",
                all.join(", ")
            )));
        }
        Ok(found)
    }
}

pub(super) fn describe(adapter: &wgpu::AdapterInfo) -> BackendInfo {
    BackendInfo {
        kind: BackendKind::Gpu,
        device: format!("{} on {:?}", adapter.name, adapter.backend),
        is_software: adapter.device_type == DeviceType::Cpu,
    }
}

/// Opens the best adapter that is chosen, with all that its limits allow.
pub(super) fn open(choice: &Choice) -> Result<(Device, Queue)> {
    let (all, mut failure) = (ranked(), None);
    let names: Vec<_> = all.iter().map(|adapter| describe(&adapter.get_info()).device).collect();
    let chosen = choice.among(&names)?.into_iter().map(|at| &all[at]);
    for adapter in chosen.filter(|adapter| (choice.is_wanted)(adapter.get_info().device_type)) {
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("bulkcast"),
            required_features: adapter.features()
                & (wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::SHADER_F64),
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
