//! The native part of the Python package. `../bulkcast` is its public face, and `_native.pyi` there
//! gives these functions' types.
//!
//! A query reads its arguments into a [`batch::Batch`], names the [`table::Column`]s of its answer,
//! and gives a closure that answers one block of rows. The batch does the rest: broadcasting, threads,
//! signals, the report, and the rows in errors. `any` in `queries.rs` is the shortest example.

mod batch;
mod clashes;
mod deferred;
mod engine;
mod error;
mod exposure;
mod files;
mod heights;
mod hits;
mod input;
mod lists;
mod memory;
mod motion;
mod movers;
mod nearness;
mod objects;
mod points;
mod queries;
mod rays;
mod scene;
mod sensors;
mod sweeps;
mod table;
mod targets;
mod threads;
mod visibility;

// The statics' locks are only taken under the GIL, so that no fork can find one held.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::{
        batch::last_report,
        clashes::{clashes, intersections},
        deferred::Deferred,
        engine::{adapters, describe},
        exposure::{even_directions, exposure, surface_points},
        files::{load, load_parts, load_points, triangles_of_ply},
        heights::terrain,
        motion::{push_out, travel, walk},
        movers::MoverMesh,
        points::{locate, nearest, winding_number, within},
        queries::{any, bounce, cast, count, crossings, pairs},
        scene::Scene,
        sensors::{check_sensor, scan, sensor_rays},
        sweeps::{overlapping, overlaps, sweep, sweep_pairs},
        threads::{get_threads, set_threads},
    };

    /// The `numpy` crate finds its tables at their first use, and panics if a signal is pending then.
    #[pymodule_init]
    fn find_numpy(module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        use numpy::{PyArray1, PyArrayMethods};
        PyArray1::from_vec(module.py(), vec![0_u8]).try_readonly()?;
        Ok(())
    }

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const DEFAULT_MAX_SLIDES: u32 = bulkcast::Motion::DEFAULT_MAX_SLIDES;
}
