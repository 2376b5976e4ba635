//! Rays a second on the GPU, with and without transfers, beside the SIMD backend on all threads.

use std::time::Duration;

use bulkcast::backend::{Meter, Simd};
use bulkcast::wgpu::util::{BufferInitDescriptor, DeviceExt};
use bulkcast::{Answers, DeviceRays, Hits, Rays, Scene, wgpu};

use crate::input::{Batch, Subject};
use crate::{Result, Setup, table};

/// A query's result, which knows how to get itself.
trait Outcome: Default {
    const NAME: &str;

    fn cast(&mut self, scene: &Scene, rays: &Rays) -> Result;
    fn cast_on_device(&mut self, scene: &Scene, rays: &DeviceRays) -> Result;
    fn decides_as(&self, other: &Self) -> bool;
}

impl Outcome for Hits {
    const NAME: &str = "Closest hit";

    fn cast(&mut self, scene: &Scene, rays: &Rays) -> Result {
        Ok(scene.closest_into(rays, self)?)
    }

    fn cast_on_device(&mut self, scene: &Scene, rays: &DeviceRays) -> Result {
        Ok(scene.closest_on_device_into(rays, self)?)
    }

    fn decides_as(&self, other: &Self) -> bool {
        self.primitives() == other.primitives() && self.fronts() == other.fronts()
    }
}

impl Outcome for Answers<bool> {
    const NAME: &str = "Any hit";

    fn cast(&mut self, scene: &Scene, rays: &Rays) -> Result {
        Ok(scene.any_into(rays, self)?)
    }

    fn cast_on_device(&mut self, scene: &Scene, rays: &DeviceRays) -> Result {
        Ok(scene.any_on_device_into(rays, self)?)
    }

    fn decides_as(&self, other: &Self) -> bool {
        self[..] == other[..]
    }
}

pub fn print(setup: &Setup) -> Result {
    let subject = Subject::timed(setup)?;
    let fitting = (setup.device.limits().max_buffer_size / size_of::<[f32; 6]>() as u64).ilog2();
    let largest = fitting.min(if setup.is_quick { 16 } else { 24 });
    let batch = Batch::random(&subject.scene(Simd::new())?, 1 << largest)?;
    let rows: Vec<_> = batch.origins.iter().zip(&batch.directions).map(|(&o, &d)| [o, d]).collect();
    let buffer = setup.device.create_buffer_init(&BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(&rows),
        usage: wgpu::BufferUsages::STORAGE,
    });
    print_query::<Hits>(setup, &subject, &batch, &buffer)?;
    print_query::<Answers<bool>>(setup, &subject, &batch, &buffer)
}

fn print_query<O: Outcome>(
    setup: &Setup,
    subject: &Subject,
    batch: &Batch,
    buffer: &wgpu::Buffer,
) -> Result {
    let timed = setup.gpu.metered(Meter::Time);
    let (simd, gpu) = (subject.scene(Simd::new())?, subject.scene(setup.gpu.clone())?);
    let timed_scene = subject.scene(timed.clone())?;
    let title = format!("{}: random rays at the {} (Mray/s)", O::NAME, subject.name());
    let columns =
        ["Rays", "SIMD", "GPU, whole call", "× SIMD", "Rays on the device", "Shader alone"];
    table(&title, &columns);
    let mut wins_from = None;
    for rows in (10..=batch.origins.len().ilog2()).map(|power| 1 << power) {
        let (rays, given) = (batch.rays(rows), DeviceRays::new(buffer, rows));
        let [mut expected, mut whole, mut resident, mut metered] = [(); 4].map(|()| O::default());
        let mut shader_times = Vec::new();
        let [on_cpu, on_gpu, on_device, _] = setup.race([
            &mut || expected.cast(&simd, &rays),
            &mut || whole.cast(&gpu, &rays),
            &mut || resident.cast_on_device(&gpu, &given),
            &mut || {
                metered.cast_on_device(&timed_scene, &given)?;
                shader_times.extend(timed.take_usage().shader_time);
                Ok(())
            },
        ])?;
        if ![whole, resident, metered].iter().all(|found| found.decides_as(&expected)) {
            return Err(format!("the GPU and the SIMD backend disagree on {rows} rays").into());
        }
        let rate = |seconds: f64| format!("{:.2}", rows as f64 / seconds / 1e6);
        let shader =
            shader_times.iter().filter(|time| !time.is_zero()).min().map(Duration::as_secs_f64);
        let shader = shader.map_or("no timestamps".into(), rate);
        let (ratio, [cpu, whole, resident]) =
            (on_cpu / on_gpu, [on_cpu, on_gpu, on_device].map(rate));
        println!("| {rows} | {cpu} | {whole} | {ratio:.2} | {resident} | {shader} |");
        wins_from = if ratio > 1.0 { wins_from.or(Some(rows)) } else { None };
    }
    match wins_from {
        Some(rows) => println!("\nThe GPU's whole call wins from {rows} rays on."),
        None => println!("\nThe GPU's whole call does not win at the largest of these sizes."),
    }
    Ok(())
}
