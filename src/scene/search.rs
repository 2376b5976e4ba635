//! Finds the placed cells that one row may reach. Each is given with what the row sees of it.

use super::{
    AlongRay, FrameRay, NearPoint, Nodes, Placed, Placement, Region, SceneData, Visibility,
};
use crate::bvh::Link;
use crate::error_bounds::PLACEMENT_ERROR;
use crate::geom::{Delta, Ray};
use crate::predicate::is_near;
use crate::primitive::Aabb;
use crate::vector::{Each, Vec3, max, max_abs, min};

/// Takes a cell, and returns the `t` or distance beyond which nothing matters any more.
type Visit<'v, 'a> = &'v mut dyn FnMut(&Placed<'a>) -> f64;

impl SceneData {
    /// Those that a row of this world sees.
    #[inline]
    pub fn regions(&self, world: Option<u32>) -> [&[Region]; 2] {
        [self.top.regions(None), world.map_or(&[], |_| self.top.regions(world))]
    }

    /// Whether a row sees a triangle of one instance of a mesh within δ of `point`.
    pub fn is_near_mesh(
        &self,
        (point, delta): (Vec3, Delta),
        [object, instance]: [u32; 2],
        visibility: &Visibility,
    ) -> bool {
        let (group, delta) = (self.homes[object as usize].0, delta.on(self.precision_of(object)));
        let cells = 0..self.group(group).cells.len() as u32;
        cells.filter_map(|cell| self.seen(Placement { group, cell, instance }, visibility)).any(
            |placed| {
                let (view, tree, mut is_found) = (placed.view(), &placed.cell.trees[0], false);
                let limit = delta.ceiling(max_abs(placed.bounds().reach()));
                let mut examine = |link: Link| {
                    is_found = is_found
                        || tree.ids[link.slots()].iter().any(|&id| {
                            placed.visible(id).is_some_and(|name| name.object == object)
                                && is_near(point, &placed.shape(id), delta)
                        });
                    if is_found { -1.0 } else { limit }
                };
                view.nodes(tree).traverse(&mut NearPoint::new(
                    point,
                    &view.frame,
                    limit,
                    &mut examine,
                ));
                is_found
            },
        )
    }

    /// Visits those that a box with these `half` extents may reach on its `path` by `limit`: the base, and then the
    /// others roughly in order.
    #[inline(always)]
    pub fn along<'a>(
        &'a self,
        path: (&Ray, Vec3),
        visibility: &Visibility,
        mut limit: f64,
        visit: Visit<'_, 'a>,
    ) {
        if let Some(base) = self.seen_base(visibility) {
            limit = visit(&base);
        }
        if !self.is_flat() {
            for region in self.regions(visibility.world).into_iter().flatten() {
                limit = self.along_in(region, path, visibility, limit, visit);
            }
        }
    }

    /// The same within one region. Returns the new limit.
    #[inline(never)]
    pub fn along_in<'a>(
        &'a self,
        region: &Region,
        (ray, half): (&Ray, Vec3),
        visibility: &Visibility,
        mut limit: f64,
        visit: Visit<'_, 'a>,
    ) -> f64 {
        let line =
            FrameRay::new(ray, &region.frame).and_then(|it| it.thickened(half, &region.frame));
        let first_limit = limit;
        let mut examine = |link: Link| {
            if let Some(placed) = self.seen(region.placements[link.leaf()], visibility)
                && placed.may_meet(ray, half, limit)
            {
                limit = visit(&placed);
            }
            limit
        };
        Nodes::plain(&region.nodes).traverse(&mut AlongRay::new(
            line.as_ref(),
            first_limit,
            &mut examine,
        ));
        limit
    }

    /// Visits those that may be within `limit` of a point, roughly the nearest first.
    #[inline]
    pub fn around<'a>(
        &'a self,
        point: Vec3,
        visibility: &Visibility,
        limit: f64,
        visit: Visit<'_, 'a>,
    ) {
        let base = self.seen_base(visibility);
        if self.is_flat() {
            base.iter().for_each(|base| _ = visit(base));
        } else {
            self.around_in_order(point, base, visibility, limit, visit);
        }
    }

    #[inline(never)]
    fn around_in_order<'a>(
        &'a self,
        point: Vec3,
        base: Option<Placed<'a>>,
        visibility: &Visibility,
        mut limit: f64,
        visit: Visit<'_, 'a>,
    ) {
        let regions = self.regions(visibility.world).into_iter().flatten();
        let roots = base.iter().map(|it| (gap(point, &it.bounds()), None));
        let roots = roots.chain(regions.map(|it| (gap(point, &it.bounds), Some(it)))).enumerate();
        let nearest = roots.clone().min_by(|(_, a), (_, b)| a.0.total_cmp(&b.0));
        let others = roots.filter(|(at, _)| nearest.is_some_and(|(first, _)| first != *at));
        for (_, (least, region)) in nearest.into_iter().chain(others) {
            match (region, &base) {
                _ if least > limit => {}
                (Some(region), _) => {
                    let first_limit = limit;
                    let mut examine = |link: Link| {
                        if let Some(placed) = self.seen(region.placements[link.leaf()], visibility)
                            && !(placed.is_cut() && gap(point, &placed.bounds()) > limit)
                        {
                            limit = visit(&placed);
                        }
                        limit
                    };
                    let mut visitor =
                        NearPoint::new(point, &region.frame, first_limit, &mut examine);
                    Nodes::plain(&region.nodes).traverse(&mut visitor);
                }
                (None, base) => base.iter().for_each(|base| limit = visit(base)),
            }
        }
    }
}

impl Placed<'_> {
    /// False only if a box with these `half` extents, moved along `ray`, misses it up to `limit`.
    ///
    /// What is left when the fine parts are cut off may be too long for `f32` to tell how thin it is, as the
    /// triangles at a stray vertex are. So such cells get a slab test in the caller's numbers.
    #[inline(always)]
    pub fn may_meet(&self, ray: &Ray, half: Vec3, limit: f64) -> bool {
        !self.is_cut() || self.may_meet_bounds(ray, half, limit)
    }

    fn may_meet_bounds(&self, ray: &Ray, half: Vec3, limit: f64) -> bool {
        let direction = ray.rounded_direction();
        if !max_abs(direction).is_finite() {
            return true;
        }
        let (bounds, mut entry, mut exit) = (self.bounds(), 0.0, limit);
        let Aabb { min: low, max: high } =
            bounds.grown(half.each(|it| it * (1.0 + PLACEMENT_ERROR)));
        for (axis, speed) in direction.into_iter().enumerate() {
            // An overflow may only widen the slab.
            let least = min(low[axis] - ray.origin[axis], f64::MAX);
            let greatest = max(high[axis] - ray.origin[axis], f64::MIN);
            if speed != 0.0 {
                entry = max(entry, min(least / speed, greatest / speed));
                exit = min(exit, max(least / speed, greatest / speed));
            } else if least > 0.0 || greatest < 0.0 {
                return false;
            }
        }
        min(entry, f64::MAX) * (1.0 - PLACEMENT_ERROR) <= exit + f64::MIN_POSITIVE
    }
}

/// At most the distance from a point to a box.
fn gap(point: Vec3, bounds: &Aabb) -> f64 {
    let gaps =
        [0, 1, 2].each(|at| max(max(bounds.min[at] - point[at], point[at] - bounds.max[at]), 0.0));
    min(max_abs(gaps), f64::MAX) * (1.0 - PLACEMENT_ERROR)
}
