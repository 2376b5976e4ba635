//! Arguments that broadcast together, and the running of a query over their rows.

use std::cell::Cell;
use std::convert::Infallible;
use std::sync::Arc;

use bulkcast::{Monitor, Precision, Report};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::error::{raise, raise_at};
use crate::input::{Block, Reals, Words, unravel};
use crate::memory::{collect, unzip};
use crate::scene::State;
use crate::table::{Column, Part, Table};
use crate::threads::{Plan, watched};

/// The backend that ran, the rows that were refined, whether an open mesh was judged, the rows that the host
/// finished for a GPU, whether many rays hit their own surface, whether a mesh is oriented inconsistently, and the
/// rows that were skipped.
type Summary = (&'static str, usize, bool, usize, bool, bool, usize);

/// An exposure of more rays than this can outlast a round of signal handlers.
const MANY_RAYS: usize = 1 << 19;
/// So can more points than this, if each has a long boundary or a long list.
const MANY_POINTS: usize = 16;

thread_local! {
    static LAST_REPORT: Cell<Option<Summary>> = const { Cell::new(None) };
}

/// How this thread's last query ran.
#[pyfunction]
pub fn last_report() -> Option<Summary> {
    LAST_REPORT.get()
}

/// Adds any labels and the summary of a query's blocks to its columns, and makes that this thread's last report.
pub fn reported<'py>(
    answer: Bound<'py, PyDict>,
    labels: Option<&Bound<PyAny>>,
    reports: &[Report],
) -> Answer<'py> {
    let (py, failed) = (answer.py(), reports.iter().find(|report| report.gpu_failed));
    if failed.is_some() {
        let category = py.get_type::<pyo3::exceptions::PyRuntimeWarning>();
        PyErr::warn(py, &category, c"the GPU failed, so the CPU has taken over", 2)?;
    }
    let summary = (
        failed.unwrap_or(&reports[0]).backend.name(),
        reports.iter().map(|report| report.refined).sum(),
        reports.iter().any(|report| report.open_mesh),
        reports.iter().map(|report| report.host_finished).sum(),
        // A few blocks do not make many rays.
        8 * reports.iter().filter(|report| report.self_hits).count() >= reports.len(),
        reports.iter().any(|report| report.inconsistent_orientation),
        reports.iter().map(|report| report.skipped).sum(),
    );
    LAST_REPORT.set(Some(summary));
    labels.map_or(Ok(()), |it| answer.set_item(pyo3::intern!(py, "_labels"), it))?;
    answer.set_item(pyo3::intern!(py, "_report"), summary).map(|()| answer)
}

fn grid_shape(axes: &[Reals; 3]) -> [usize; 3] {
    axes.each_ref().map(|axis| axis.shape().iter().product())
}

/// What the arguments of one call have in common.
pub struct Batch<'py> {
    pub py: Python<'py>,
    pub shape: Vec<usize>,
    pub rows: usize,
    /// Of the answer's numbers.
    pub precision: Precision,
    arguments: Vec<(&'static str, Vec<usize>)>,
    /// As in a [`Block`].
    varies: bool,
    /// The last axes of `shape`, which no argument spans. The library then numbers the arguments' rows itself.
    own_axes: usize,
    plan: Plan,
    /// The arguments that every row meets all of.
    each: Option<Box<Self>>,
    /// What stops a block, if one can outlast a round of signal handlers.
    monitor: Option<Arc<Monitor>>,
    /// Those of the scene, in the state that is asked.
    labels: Option<Bound<'py, PyAny>>,
    /// Likewise, if the answer can interpolate.
    topology: Option<Bound<'py, PyAny>>,
}

/// A query's columns by name.
pub type Answer<'py> = PyResult<Bound<'py, PyDict>>;

/// A query's columns by name, and what it kept of each block.
pub type Outcome<'py, K> = (Bound<'py, PyDict>, Vec<K>);

impl<'py> Batch<'py> {
    pub fn new(py: Python<'py>) -> Self {
        let (shape, arguments) = (Vec::new(), Vec::new());
        Self {
            py,
            shape,
            rows: 1,
            precision: Precision::F32,
            arguments,
            varies: false,
            own_axes: 0,
            plan: Plan::CPU,
            each: None,
            monitor: None,
            labels: None,
            topology: None,
        }
    }

    /// Adds an argument with three numbers for each row.
    pub fn points(&mut self, name: &'static str, value: &Bound<PyAny>) -> PyResult<Reals> {
        self.reals(name, Reals::new(name, value, 3)?)
    }

    /// Adds an argument with one number for each row.
    pub fn scalars(&mut self, name: &'static str, value: &Bound<PyAny>) -> PyResult<Reals> {
        self.reals(name, Reals::new(name, value, 1)?)
    }

    /// Adds an argument with four numbers for each row.
    pub fn quaternions(&mut self, name: &'static str, value: &Bound<PyAny>) -> PyResult<Reals> {
        self.reals(name, Reals::new(name, value, 4)?)
    }

    /// Adds an argument with an integer of `least` or more for each row.
    pub fn words(
        &mut self,
        name: &'static str,
        value: &Bound<PyAny>,
        least: i32,
    ) -> PyResult<Words> {
        let words = Words::new(name, value, least)?;
        self.varies |= !words.0.has_one_row();
        self.broadcast(name, &words.0.shape).map(|()| words)
    }

    fn reals(&mut self, name: &'static str, reals: Reals) -> PyResult<Reals> {
        self.precision = self.precision.max(reals.precision());
        self.varies |= !reals.has_one_row();
        self.broadcast(name, reals.shape()).map(|()| reals)
    }

    /// Adds the points of a grid that has these axes.
    pub fn grid(&mut self, [x, y, z]: [&Bound<PyAny>; 3]) -> PyResult<[Reals; 3]> {
        let axes = [Reals::new("x", x, 1)?, Reals::new("y", y, 1)?, Reals::new("z", z, 1)?];
        self.precision = axes.iter().map(Reals::precision).fold(self.precision, Precision::max);
        self.varies = true;
        self.broadcast("points", &grid_shape(&axes)).map(|()| axes)
    }

    /// An error if another argument has made the rows more than the grid's.
    pub fn check_grid(&self, axes: &[Reals; 3]) -> PyResult<()> {
        if self.shape == grid_shape(axes) {
            return Ok(());
        }
        let shape = PyTuple::new(self.py, grid_shape(axes))?;
        Err(PyValueError::new_err(format!(
            "the options must broadcast to the grid's shape, {shape}"
        )))
    }

    /// Gives each row of the arguments so far a picture of this `shape`.
    pub fn add_axes(&mut self, shape: [usize; 2]) {
        self.shape.extend(shape);
        (self.rows, self.own_axes) = (self.rows * shape[0] * shape[1], shape.len());
    }

    pub fn broadcast(&mut self, name: &'static str, shape: &[usize]) -> PyResult<()> {
        let clashes = |other: &[usize]| {
            shape.iter().rev().zip(other.iter().rev()).any(|(&a, &b)| a != b && a != 1 && b != 1)
        };
        if let Some((other, its)) = self.arguments.iter().find(|(_, its)| clashes(its)) {
            let (shape, its) = (PyTuple::new(self.py, shape)?, PyTuple::new(self.py, its)?);
            return Err(PyValueError::new_err(format!(
                "the rows of `{name}` have shape {shape}, which does not broadcast with the \
                 {its} of `{other}`"
            )));
        }
        while self.shape.len() < shape.len() {
            self.shape.insert(0, 1);
        }
        for (common, &len) in self.shape.iter_mut().rev().zip(shape.iter().rev()) {
            *common = if len == 1 { *common } else { len };
        }
        let rows = self.shape.iter().try_fold(1_usize, |rows, &len| rows.checked_mul(len));
        self.rows = rows.ok_or_else(|| PyMemoryError::new_err("too large: too many rows"))?;
        self.arguments.push((name, shape.to_vec()));
        Ok(())
    }

    /// Says which scene is asked, once all arguments are in.
    pub fn aim_at(&mut self, state: &State) -> PyResult<()> {
        self.precision = state.precision.unwrap_or(self.precision.max(state.scene.precision()));
        (self.plan, self.labels) = (state.plan(self.py, self.rows)?, state.labels(self.py)?);
        Ok(())
    }

    /// Lets the answer interpolate values at the scene's vertices.
    pub fn add_topology(&mut self, state: &State) -> PyResult<()> {
        let objects = state.objects.bind(self.py);
        self.topology = Some(objects.getattr(pyo3::intern!(self.py, "topology"))?);
        Ok(())
    }

    /// As [`aim_at`](Self::aim_at), for rows that have a ray for every row of `each`. The query must heed the result.
    pub fn aim_each_at(
        &mut self,
        state: &State,
        each: Self,
        block_rows: usize,
    ) -> PyResult<Arc<Monitor>> {
        self.precision = state
            .precision
            .unwrap_or(self.precision.max(each.precision).max(state.scene.precision()));
        // This opens the GPU if the library would.
        state.plan(self.py, self.rows.min(block_rows).saturating_mul(each.rows))?;
        let is_long = self.rows.saturating_mul(each.rows) > MANY_RAYS;
        self.each = Some(Box::new(each));
        Ok(self.watch_if(is_long, block_rows))
    }

    /// Gives the library blocks of so many points, one at a time. The query must heed the result.
    pub fn watch(&mut self, block_rows: usize) -> Arc<Monitor> {
        self.watch_if(self.rows > MANY_POINTS, block_rows.min(self.rows.max(1)))
    }

    fn watch_if(&mut self, is_long: bool, block_rows: usize) -> Arc<Monitor> {
        let monitor = Arc::<Monitor>::default();
        (self.plan, self.monitor) = (Plan::serial(block_rows), is_long.then(|| monitor.clone()));
        monitor
    }

    /// Says how the rows are divided, where no scene does.
    pub fn follow(&mut self, plan: Plan) {
        self.plan = plan;
    }

    /// Divides the rows more finely, unless they go to a GPU.
    pub fn expect_slow_rows(&mut self) {
        if self.plan == Plan::CPU {
            self.plan = Plan::SLOW;
        }
    }

    /// Divides the rows less finely, unless they go to a GPU.
    pub fn expect_related_rows(&mut self) {
        if self.plan == Plan::CPU {
            self.plan = Plan::RELATED;
        }
    }

    /// Makes the columns, and has `query` write each block's part of them.
    pub fn answer(
        &self,
        columns: &[Column],
        query: impl Fn(&Block, &mut Part) -> bulkcast::Result<Report> + Sync,
    ) -> PyResult<Bound<'py, PyDict>> {
        Ok(self.answer_and_keep(columns, |block, part| Ok((query(block, part)?, ())))?.0)
    }

    /// As [`answer`](Self::answer), for a query that also keeps something of each block.
    pub fn answer_and_keep<K: Send>(
        &self,
        columns: &[Column],
        query: impl Fn(&Block, &mut Part) -> bulkcast::Result<(Report, K)> + Sync,
    ) -> PyResult<Outcome<'py, K>> {
        let (shape, rows, size) = (&self.shape[..], self.rows, self.plan.block_rows);
        let varies = self.varies;
        // An empty batch is one empty block, so that it has a report too.
        let blocks = (0..rows.div_ceil(size).max(1)).map(|at| at * size..rows.min((at + 1) * size));
        let mut table = Table::new(self.py, shape, self.precision, columns)?;
        let jobs = blocks.clone().zip(table.parts(blocks.map(|rows| rows.len())));
        let work = |(rows, mut part): (std::ops::Range<usize>, Part)| {
            let start = rows.start;
            query(&Block { shape, rows, varies }, &mut part).map_err(|error| (start, error))
        };
        let rays = self.each.as_ref().map_or(rows, |each| rows.saturating_mul(each.rows));
        let done = match &self.monitor {
            Some(monitor) => watched(self.py, monitor, || jobs.map(work).collect())?,
            None => self.plan.run(self.py, rays, jobs, work)?,
        };
        let done = done.map_err(|(start, error)| {
            raise_at(error, |argument, row| self.index_in(argument, start, row))
        })?;
        let ((reports, kept), answer) = (unzip(done)?, table.into_dict()?);
        if let Some(topology) = &self.topology {
            answer.set_item(pyo3::intern!(self.py, "_topology"), topology)?;
        }
        Ok((reported(answer, self.labels.as_ref(), &reports)?, kept))
    }

    /// Makes flat columns, with `len` rows for each of the `blocks` that a query has kept.
    pub fn flatten<K: Send>(
        &self,
        blocks: Vec<K>,
        columns: &[Column],
        len: impl Fn(&K) -> usize,
        write: impl Fn(K, &mut Part) + Sync,
    ) -> Answer<'py> {
        let lens = collect(blocks.iter().map(len)).map_err(raise)?;
        let rows = lens.iter().sum();
        let mut table = Table::new(self.py, &[rows], self.precision, columns)?;
        let jobs = blocks.into_iter().zip(table.parts(lens.into_iter()));
        let Ok(_) = Plan::CPU.run(self.py, rows, jobs, |(block, mut part)| {
            write(block, &mut part);
            Ok::<_, Infallible>(())
        })?;
        table.into_dict()
    }

    /// The index, in one argument, of what the block from `start` on has in `row`.
    fn index_in(&self, argument: &str, start: usize, row: usize) -> Vec<usize> {
        if let Some(each) = &self.each
            && each.arguments.iter().any(|&(name, _)| name == argument)
        {
            return each.index_in(argument, 0, row);
        }
        let Some((_, shape)) = self.arguments.iter().find(|&&(name, _)| name == argument) else {
            return unravel(start + row, &self.shape);
        };
        let row = if self.own_axes == 0 { start + row } else { row };
        let index = unravel(row, &self.shape[..self.shape.len() - self.own_axes]);
        let own = index[index.len() - shape.len()..].iter().zip(shape);
        own.map(|(&at, &len)| if len == 1 { 0 } else { at }).collect()
    }
}
