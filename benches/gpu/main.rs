//! The GPU backend's figures, as Markdown. `scripts/bench-gpu` runs this on a machine with a GPU.
//!
//! `cargo bench --features gpu,io --bench gpu -- [--quick] [--data FOLDER] [speed] [update] [steps]`

mod input;
#[path = "../shapes/mod.rs"]
mod shapes;
mod speed;
mod work;

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use bulkcast::backend::{Backend, Gpu};
use bulkcast::wgpu;
use pollster::block_on;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// What is measured, and how thoroughly.
struct Setup {
    gpu: Gpu,
    device: wgpu::Device,
    /// It has `meshes` and `spheres`, if it exists.
    data: PathBuf,
    is_quick: bool,
}

impl Setup {
    /// The least of several times for each of `runs`, in seconds. They take turns, after a round that
    /// compiles shaders and sizes buffers.
    fn race<const N: usize>(&self, mut runs: [&mut dyn FnMut() -> Result; N]) -> Result<[f64; N]> {
        let mut best = [f64::INFINITY; N];
        for round in 0..if self.is_quick { 3 } else { 8 } {
            for (run, best) in runs.iter_mut().zip(&mut best) {
                let start = Instant::now();
                run()?;
                if round > 0 {
                    *best = best.min(start.elapsed().as_secs_f64());
                }
            }
        }
        Ok(best)
    }
}

fn main() -> Result {
    let sections = [
        ("speed", speed::print as fn(&Setup) -> Result),
        ("update", work::print_update),
        ("steps", work::print_steps),
    ];
    let (mut data, mut is_quick, mut wanted) = (PathBuf::from("../shared/data"), false, Vec::new());
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            // Cargo passes this.
            "--bench" => {}
            "--quick" => is_quick = true,
            "--data" => data = arguments.next().ok_or("--data needs a folder")?.into(),
            name if sections.iter().any(|section| section.0 == name) => wanted.push(argument),
            _ => return Err(format!("unknown argument {argument}").into()),
        }
    }
    let (device, queue) = open()?;
    let gpu = Gpu::with_device(device.clone(), queue)?;
    let info = gpu.info();
    println!("Adapter: {}. CPU threads: {}.", info.device, rayon::current_num_threads());
    let warning =
        "\n**This adapter is software. Its times are NOT GPU speed.** Only the counts hold.";
    if info.is_software {
        println!("{warning}");
    }
    if cfg!(debug_assertions) {
        println!("\n**This is not a release build, so the host's times are too long.**");
    }
    // A software adapter would take hours over the full sizes.
    let setup = Setup { gpu, device, data, is_quick: is_quick || info.is_software };
    for (name, print) in sections {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            print(&setup)?;
        }
    }
    if info.is_software {
        println!("{warning}");
    }
    Ok(())
}

/// A device of our own, so that rays can be put in its memory.
fn open() -> Result<(wgpu::Device, wgpu::Queue)> {
    let flags = wgpu::InstanceFlags::empty();
    let descriptor = wgpu::InstanceDescriptor {
        flags,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let power_preference = wgpu::PowerPreference::HighPerformance;
    let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    let adapter = block_on(wgpu::Instance::new(descriptor.with_env()).request_adapter(&options))
        .map_err(|error| {
            format!("no graphics adapter; is the card's Vulkan driver installed? ({error})")
        })?;
    Ok(block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: adapter.features()
            & (wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::SHADER_F64),
        required_limits: adapter.limits(),
        ..Default::default()
    }))?)
}

/// Starts a table whose first column is text, and whose others are numbers.
fn table(title: &str, columns: &[&str]) {
    println!(
        "\n## {title}\n\n| {} |\n|---|{}",
        columns.join(" | "),
        "--:|".repeat(columns.len() - 1)
    );
}
