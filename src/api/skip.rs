//! The queries of batches that [skip](crate::Rays::skip_invalid) their invalid rows.
//!
//! Each calls `query` with the valid rows alone.

use crate::driver::indexed_pairs::IndexedPairs;
use crate::driver::pairs::Pairs;
use crate::driver::sweep::SweepPairs;
use crate::error::Result;
use crate::geom::Floats;
use crate::primitive::Shapes;
use crate::query::{
    Buffer, Columns, Copies, Exposure, ExposureQuery, Hits, Impacts, PointQuery, Rays, Spread,
    Sweeps, Takes,
};

#[inline(never)]
pub(super) fn rays<B: Spread>(
    rays: &Rays,
    out: &mut B,
    query: &dyn Fn(&Rays, &mut B) -> Result<()>,
) -> Result<()> {
    out.fill(|out| {
        let (rows, mut copies, mut rays) =
            (rays.rows()?, Copies::default(), rays.skip_invalid(false));
        let skipped = rays.columns_mut().keep_valid(rows, &mut copies)?;
        skipped.complete(query(&rays, out), out)
    })
}

/// `limit` is the name that the query has for the maximum distance, if it has one.
#[inline(never)]
pub(super) fn points<B: Spread>(
    given: &PointQuery,
    limit: Option<&'static str>,
    out: &mut B,
    query: &dyn Fn(&PointQuery, &mut B) -> Result<()>,
) -> Result<()> {
    out.fill(|out| {
        let (mut copies, mut written) = (Copies::default(), Floats::default());
        let (rows, mut points) = (given.rows()?, given.skip_invalid(false));
        let limit = limit.map_or(("max_distance", Takes::All), |it| (it, Takes::PositiveInfinity));
        let skipped = points.columns_mut(limit).keep_valid(rows, &mut copies)?;
        if given.is_grid && !skipped.is_empty() {
            given.grid_axes()?;
            written
                .resize(given.points.precision(), 3 * skipped.kept_len())?
                .fill(skipped.kept().flat_map(|row| given.point(row)));
            points = PointQuery { points: (&written).into(), is_grid: false, ..points };
        }
        given.advance(skipped.len())?;
        skipped.complete(query(&points, out), out)
    })
}

#[inline(never)]
pub(super) fn exposure(
    given: &ExposureQuery,
    out: &mut Exposure,
    query: &dyn Fn(&ExposureQuery, &mut Exposure) -> Result<()>,
) -> Result<()> {
    out.fill(|out| {
        let [rows, directions] = given.shape()?;
        let (mut copies, mut points) = (Copies::default(), given.skip_invalid(false));
        let mut skipped = points.columns_mut().keep_valid(rows, &mut copies)?;
        skipped.others = &["directions", "targets", "weights"];
        given.advance(skipped.len() * directions)?;
        skipped.complete(query(&points, out), out)
    })
}

/// `ends` gives the column, if any, in which a skipped mover is to keep its position.
#[inline(never)]
pub(super) fn sweeps<B: Spread>(
    given: &Sweeps,
    out: &mut B,
    ends: Option<fn(&mut B) -> &mut Floats>,
    query: &dyn Fn(&Sweeps, &mut B) -> Result<()>,
) -> Result<()> {
    out.fill(|out| {
        let (rows, mut copies) = (given.rows()?, Copies::default());
        let mut sweeps = Sweeps { movers: given.movers.skip_invalid(false), ..*given };
        let skipped = sweeps.columns_mut().keep_valid(rows, &mut copies)?;
        let report = skipped.complete(query(&sweeps, out), out)?;
        if let Some(ends) = ends {
            skipped.copy_rows(&given.movers.positions, ends(out));
        }
        Ok(report)
    })
}

#[inline(never)]
pub(super) fn pairs(
    (rays, shapes): (&Rays, &Shapes),
    out: &mut Hits,
    query: &dyn Fn(&Rays, &Shapes, &mut Hits) -> Result<()>,
) -> Result<()> {
    out.fill(|out| {
        let mut copies = Copies::default();
        let Pairs { mut rays, mut shapes, rows, .. } =
            Pairs::new(&rays.skip_invalid(false), shapes)?;
        let has_many = shapes.rows()? > 1;
        let skipped = with_shapes(rays.columns_mut(), &mut shapes).keep_valid(rows, &mut copies)?;
        let report = skipped.complete(query(&rays, &shapes, out), out)?;
        if has_many {
            name_by_row(out.primitives_mut());
        }
        Ok(report)
    })
}

#[inline(never)]
pub(super) fn sweep_pairs(
    (given, shapes): (&Sweeps, &Shapes),
    out: &mut Impacts,
    query: &dyn Fn(&Sweeps, &Shapes, &mut Impacts) -> Result<()>,
) -> Result<()> {
    out.fill(|out| {
        let given = &Sweeps { movers: given.movers.skip_invalid(false), ..*given };
        let mut copies = Copies::default();
        let SweepPairs { mut sweeps, mut shapes, rows, .. } = SweepPairs::new(given, shapes)?;
        let has_many = shapes.rows()? > 1;
        let skipped =
            with_shapes(sweeps.columns_mut(), &mut shapes).keep_valid(rows, &mut copies)?;
        let report = skipped.complete(query(&sweeps, &shapes, out), out)?;
        if has_many {
            name_by_row(out.primitives_mut());
        }
        Ok(report)
    })
}

#[inline(never)]
pub(super) fn indexed_pairs(
    (rays, names, rows): (&Rays, IndexedPairs, usize),
    out: &mut Hits,
    query: &dyn Fn(&Rays, IndexedPairs) -> Result<Hits>,
) -> Result<()> {
    out.fill(|out| {
        let (mut copies, mut rays, mut names) =
            (Copies::default(), rays.skip_invalid(false), names);
        let mut columns = rays.columns_mut();
        columns.integers([&mut names.objects, &mut names.instances, &mut names.primitives]);
        let skipped = columns.keep_valid(rows, &mut copies)?;
        skipped.complete(query(&rays, names).map(|hits| *out = hits), out)
    })
}

fn with_shapes<'b, 'a>(
    mut columns: Columns<'b, 'a>,
    shapes: &'b mut Shapes<'a>,
) -> Columns<'b, 'a> {
    shapes.arrays_mut().for_each(|(name, array)| columns.finite(name, array));
    columns
}

/// Where each pair has its own primitive, that is named by its row.
fn name_by_row(primitives: &mut [u32]) {
    let named = (0..).zip(primitives).filter(|it| *it.1 != crate::NONE);
    named.for_each(|(row, primitive)| *primitive = row);
}
