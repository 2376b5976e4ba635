//! Casting a sensor's rays from their description.

use super::Scene;
use crate::backends::Job;
use crate::driver::ray::RayOutput;
use crate::error::Result;
use crate::query::{Buffer, Hits, Layout, Report};
use crate::sensors::Scan;

impl Scene {
    /// As [`closest`](Self::closest) of the scan's [rays](Scan::rays), which are never all held. A GPU makes `f32` ones
    /// itself. An error in an array of the scan names the row of its pose.
    pub fn scan(&self, scan: &Scan) -> Result<Hits> {
        Hits::filled(|hits| self.scan_into(scan, hits))
    }

    /// As [`scan`](Self::scan), into a buffer that is reused.
    pub fn scan_into(&self, scan: &Scan, hits: &mut Hits) -> Result<()> {
        hits.fill(|hits| {
            scan.check(&self.data)?;
            let (options, precision) =
                (&scan.options(), self.data.result_precision(scan.precision));
            let out = hits.resize(scan.len(), Layout { precision, ..self.layout(options) })?;
            let report = self.run(Job::Scan(&self.data, scan, RayOutput::Closest(out)))?;
            Ok(Report {
                ambiguous_ignore: self.data.is_ignore_ambiguous(&options.visibility),
                ..report
            })
        })
    }
}
