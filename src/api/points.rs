//! The queries of points.

use std::sync::Mutex;

use super::{Scene, skip};
use crate::backends::Job;
use crate::driver::collect::ContainsOutput;
use crate::driver::inside::{InsideJob, InsideOutput};
use crate::driver::nearest::NearestQuery;
use crate::driver::ray::RayOutput;
use crate::driver::tally::{MOST_KEPT, Tally};
use crate::driver::within::{WithinOutput, WithinQuery};
use crate::driver::{TILE, in_tiles};
use crate::error::{Error, Result};
use crate::geom::Scalars;
use crate::memory;
use crate::parallel::{Split, lock};
use crate::query::{
    Answers, Buffer, CPU_POINTS, Containment, DEVICE_POINTS, Details, DetailsMut, FillRule, Nearby,
    NearestPoints, PointQuery, Rays, Report, WindingNumbers,
};
use crate::scene::Name;

impl Scene {
    /// Whether each point is outside every object, inside one, or on a surface.
    ///
    /// A mesh that is not [closed](Self::is_closed) has no true inside. It is judged all the same, by
    /// the crossings along +x, and the report's [`open_mesh`](Report::open_mesh) is set. For such meshes,
    /// use [the winding rule](FillRule::Winding).
    pub fn contains<'a>(&self, points: impl Into<PointQuery<'a>>) -> Result<Answers<Containment>> {
        Answers::filled(|places| self.contains_into(points, places))
    }

    /// As [`contains`](Self::contains), into a buffer that is reused.
    pub fn contains_into<'a>(
        &self,
        points: impl Into<PointQuery<'a>>,
        places: &mut Answers<Containment>,
    ) -> Result<()> {
        let given = points.into();
        if given.skip_invalid {
            return skip::points(&given, None, places, &|points, out| {
                self.contains_into(*points, out)
            });
        }
        places.fill(|places| {
            let (rows, is_winding) = (self.check_points(&given)?, given.rule == FillRule::Winding);
            // Without a boundary, a winding number is the sum of the crossings.
            let is_whole = is_winding
                && given.visibility.primitives.is_none()
                && self.data.open_meshes()?.len() == 0;
            let query = &if is_whole { given.rule(FillRule::NonZero) } else { given };
            let out = places.resize(rows)?;
            let report =
                match query.is_plain_grid() || !query.is_grid && query.rule == FillRule::Winding {
                    true => self.locate(query, out),
                    false => self.in_blocks(query, out, &|block, out| self.locate(block, out)),
                }?;
            Ok(Report {
                open_mesh: !is_winding && !self.try_is_closed()?,
                inconsistent_orientation: is_winding && self.data.is_inconsistent()?,
                ambiguous_ignore: self.data.is_ignore_ambiguous(&query.visibility),
                ..report
            })
        })
    }

    fn locate(&self, query: &PointQuery, places: &mut [Containment]) -> Result<Report> {
        if query.is_grid || query.rule == FillRule::Winding {
            let mut rows =
                0..query.ignore_surface.distances().map_or(0, |it| it.len().unwrap_or(1));
            rows.try_for_each(|row| query.ignore_surface.check("ignore_surface", row))?;
            return self.run(Job::Inside(
                InsideJob { scene: &self.data, query },
                InsideOutput::Places(places),
            ));
        }
        let rays = Rays {
            visibility: query.visibility,
            nearness: [query.ignore_surface, false.into()],
            ..Rays::new(query.points, [1.0_f32, 0.0, 0.0]).solid(true)
        };
        let output = RayOutput::Contains(ContainsOutput { places, rule: query.rule });
        self.cast(&rays, output).map_err(|error| match error {
            Error::Invalid { array: "origins", row, fault } => fault.at("points", row),
            Error::Invalid { array: "start_on_surface", row, fault } => {
                fault.at("ignore_surface", row)
            }
            _ => error,
        })
    }

    /// The generalised winding number at each point: the signed solid angle of all meshes, over 4π.
    ///
    /// It is 1 within a closed mesh whose triangles face outwards and 0 outside, and changes smoothly across a hole.
    /// It is NaN on a mesh. Spheres, boxes and capsules have no part in it. Its absolute error is at most 1e-4 in `f32` and 1e-9
    /// in `f64`, or else the points' [`tolerance`](PointQuery::tolerance).
    ///
    /// ```
    /// use bulkcast::Scene;
    ///
    /// let scene = Scene::soup(&[[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]])?;
    /// let winding = scene.winding_number([0.0; 3])?;
    /// assert!(winding.values().get(0).is_some_and(|it| (it - 0.125).abs() < 1e-9));
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    pub fn winding_number<'a>(&self, points: impl Into<PointQuery<'a>>) -> Result<WindingNumbers> {
        WindingNumbers::filled(|windings| self.winding_number_into(points, windings))
    }

    /// As [`winding_number`](Self::winding_number), into a buffer that is reused.
    pub fn winding_number_into<'a>(
        &self,
        points: impl Into<PointQuery<'a>>,
        windings: &mut WindingNumbers,
    ) -> Result<()> {
        let query = &points.into().ignore_surface(false);
        if query.skip_invalid {
            return skip::points(query, None, windings, &|points, out| {
                self.winding_number_into(*points, out)
            });
        }
        windings.fill(|windings| {
            let precision = self.data.result_precision(query.points.precision());
            let tolerance = query.tolerance.unwrap_or(precision.tolerance());
            if !(tolerance > 0.0 && tolerance.is_finite()) {
                return Err(Error::argument(
                    "tolerance",
                    format!("must be positive and finite, not {tolerance}"),
                ));
            }
            let out = windings.resize(self.check_points(query)?, precision)?;
            let run = |query: &PointQuery, out| {
                self.run(Job::Inside(
                    InsideJob { scene: &self.data, query },
                    InsideOutput::Windings(out, tolerance),
                ))
            };
            let is_whole = query.is_plain_grid() || !query.is_grid;
            let report = if is_whole { run(query, out) } else { self.in_blocks(query, out, &run) }?;
            Ok(Report {
                inconsistent_orientation: self.data.is_inconsistent()?,
                ambiguous_ignore: self.data.is_ignore_ambiguous(&query.visibility),
                ..report
            })
        })
    }

    /// The point of any surface, buried or not, that is nearest to each point.
    ///
    /// The distance is as accurate as a ray's `t`, and any primitive that is nearest within that
    /// accuracy may be named.
    pub fn nearest<'a>(&self, points: impl Into<PointQuery<'a>>) -> Result<NearestPoints> {
        NearestPoints::filled(|nearest| self.nearest_into(points, nearest))
    }

    /// As [`nearest`](Self::nearest), into a buffer that is reused.
    pub fn nearest_into<'a>(
        &self,
        points: impl Into<PointQuery<'a>>,
        nearest: &mut NearestPoints,
    ) -> Result<()> {
        let query = &points.into().ignore_surface(false);
        if query.skip_invalid {
            return skip::points(query, Some("max_distance"), nearest, &|points, out| {
                self.nearest_into(*points, out)
            });
        }
        nearest.fill(|nearest| {
            let (rows, precision) =
                (self.check_points(query)?, self.data.result_precision(query.precision()));
            let (scene, out) = (&self.data, nearest.resize(rows, precision, self.data.naming())?);
            let run = |points: &PointQuery, out| {
                self.run(Job::Nearest(NearestQuery { scene, points }, out))
            };
            let report = match query.is_plain_grid() {
                true => self.run(Job::NearestOnGrid(NearestQuery { scene, points: query }, out)),
                false => self.in_blocks(query, out, &run),
            }?;
            self.describe(query, nearest)?;
            let ambiguous_ignore = self.data.is_ignore_ambiguous(&query.visibility);
            let report = Report { ambiguous_ignore, ..report };
            if !query.signed {
                return Ok(report);
            }
            let places = self.contains(PointQuery {
                counts_rows: false,
                max_distance: Scalars::constant(0.0),
                ..*query
            })?;
            nearest.apply_signs(&places);
            let Report { open_mesh, inconsistent_orientation, .. } = places.report();
            Ok(Report {
                open_mesh,
                inconsistent_orientation,
                ..places.report().then(report).at_most(rows)
            })
        })
    }

    /// Adds the details that the points ask for.
    fn describe(&self, query: &PointQuery, nearest: &mut NearestPoints) -> Result<()> {
        let out = nearest.resize_details(query.details)?;
        if query.details.contains(Details::NORMAL) || query.details.contains(Details::UV) {
            in_tiles(0, out, TILE, &|start, out: DetailsMut| {
                out.write(&self.data, query, start);
                query.advance(0).map(|()| 0)
            })?;
        }
        Ok(())
    }

    /// The primitives that are at most `radius` from each point, exactly. A sphere, box or capsule counts as solid.
    ///
    /// ```
    /// use bulkcast::Scene;
    ///
    /// let atoms = Scene::spheres(&[[0.0, 0.0, 0.0], [3.0, 4.0, 0.0], [9.0, 0.0, 0.0]], 1.0)?;
    /// assert_eq!(atoms.within([0.0; 3], 4.0)?.primitives(), [0, 1]);
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for any query, or if the points are a grid. An answer that cannot fit is refused while it is counted.
    pub fn within<'a>(
        &self,
        points: impl Into<PointQuery<'a>>,
        radius: impl Into<Scalars<'a>>,
    ) -> Result<Nearby> {
        Nearby::filled(|nearby| self.within_into(points, radius, nearby))
    }

    /// As [`within`](Self::within), into a buffer that is reused.
    pub fn within_into<'a>(
        &self,
        points: impl Into<PointQuery<'a>>,
        radius: impl Into<Scalars<'a>>,
        nearby: &mut Nearby,
    ) -> Result<()> {
        let query = &points.into().ignore_surface(false).max_distance(radius);
        if query.skip_invalid && !query.is_grid && query.rows().is_ok() {
            return skip::points(query, Some("radius"), nearby, &|points, out| {
                self.within_into(*points, points.max_distance, out)
            });
        }
        nearby.fill(|nearby| {
            if query.is_grid {
                return Err(Error::argument("points", "must be a list for `within`, not a grid"));
            }
            let rows = self.check_points(query).map_err(|error| match error {
                Error::Length { array: "max_distance", expected, found } => {
                    Error::Length { array: "radius", expected, found }
                }
                _ => error,
            })?;
            let tally = Tally::new("primitives", Nearby::item_bytes(self.data.naming()));
            let (lists, report) =
                self.list_within(query, &tally, nearby.counts(rows, self.data.naming())?)?;
            tally.check()?;
            nearby.reserve()?;
            if tally.keeps() {
                lists.into_iter().for_each(|(_, names)| nearby.append(&names));
            } else {
                drop(lists);
                self.list_again(query, &tally, nearby)?;
            }
            Ok(Report {
                ambiguous_ignore: self.data.is_ignore_ambiguous(&query.visibility),
                ..report
            })
        })
    }

    /// Returns the lists that the tally has kept, in order.
    fn list_within(
        &self,
        points: &PointQuery,
        tally: &Tally,
        counts: &mut [usize],
    ) -> Result<(Lists, Report)> {
        let lists = &Mutex::default();
        let query = WithinQuery { scene: &self.data, points, tally, lists };
        let report = self.run(Job::Within(query, WithinOutput { counts }))?;
        let mut lists = std::mem::take(&mut *lock(lists));
        lists.sort_unstable_by_key(|it| it.0);
        Ok((lists, report))
    }

    /// Fills an answer that has only been counted, with as many rows at a time as can be kept.
    fn list_again(&self, query: &PointQuery, tally: &Tally, nearby: &mut Nearby) -> Result<()> {
        let mut start = 0;
        while start < nearby.len() {
            let offsets = &nearby.offsets()[start..];
            let len = offsets[1..].partition_point(|end| end - offsets[0] <= MOST_KEPT).max(1);
            let block = PointQuery { counts_rows: false, ..query.slice(start..start + len) };
            let (lists, _) =
                self.list_within(&block, &tally.keeping_all(), &mut memory::filled(0, len)?)?;
            lists.into_iter().for_each(|(_, names)| nearby.append(&names));
            start += len;
        }
        Ok(())
    }

    /// The number of points, if they and their options are fit to begin on.
    fn check_points(&self, query: &PointQuery) -> Result<usize> {
        let rows = query.rows()?;
        self.data.check_worlds(&query.visibility)?;
        query.grid_axes().map(|_| rows)
    }

    /// Calls `run` with points that are written out, and few enough at a time for any monitor.
    fn in_blocks<S: Split>(
        &self,
        query: &PointQuery,
        out: S,
        run: &dyn Fn(&PointQuery, S) -> Result<Report>,
    ) -> Result<Report> {
        if !query.is_grid && query.monitor.is_none() {
            return run(query, out);
        }
        query.in_blocks(out, if self.is_on_cpu { CPU_POINTS } else { DEVICE_POINTS }, run)
    }
}

type Lists = Vec<(usize, Vec<Name>)>;
