//! The least distance between the primitives of two bodies, if it is within a clearance.

use super::traverse::{Leaf, Reach, Search};
use crate::bits::{SetBits, first_bits};
use crate::doubles::Doubles;
use crate::error::Result;
use crate::exact::Scaled;
use crate::predicate::clash::{Bracket, Corners, Direction, Gap, box_faces};
use crate::primitive::{Aabb, Kind, Shape};
use crate::scene::Body;
use crate::vector::{max, min};

pub(super) struct Nearest {
    kinds: [Kind; 2],
    clearance: f64,
    /// The share by which a pair has to be nearer than the best to matter.
    tolerance: f64,
    /// Nothing farther apart matters. It is negative once they are known to touch.
    limit: f64,
    reach: Reach,
    /// With its primitives.
    pub best: Option<(Gap, [u32; 2])>,
    /// Those that are being examined.
    ids: [u32; 2],
    /// One that parts the nearest triangles so far, and how many there have been.
    direction: Option<Direction>,
    stamp: u64,
    /// Whether a pair of triangles has had to be measured exactly.
    pub refined: bool,
}

impl Nearest {
    pub fn new(bodies: &[Body; 2], clearance: f64, tolerance: f64) -> Self {
        let (kinds, reach) = ([bodies[0].kind(), bodies[1].kind()], Reach::new(clearance, bodies));
        let (limit, best, direction) = (clearance, None, None);
        Self {
            kinds,
            clearance,
            tolerance,
            limit,
            reach,
            best,
            ids: [0; 2],
            direction,
            stamp: 0,
            refined: false,
        }
    }

    /// Takes one that is within the clearance.
    fn offer(&mut self, gap: Option<Gap>) {
        if let Some(gap) = gap
            .filter(|it| self.best.is_none_or(|best| it.distance.compare(best.0.distance).is_lt()))
        {
            let nearer = gap.distance.to_f64() * (1.0 - self.tolerance) + f64::MIN_POSITIVE;
            self.limit = if gap.distance.is_zero() {
                -1.0
            } else {
                min(self.clearance, if nearer < 1e308 { nearer } else { f64::INFINITY })
            };
            (self.best, self.reach) = (Some((gap, self.ids)), self.reach.to(self.limit));
        }
    }

    #[inline(never)]
    fn examine(&mut self, a: &Shape, b: &Shape) {
        let is_in = |aabb: &Aabb, at| aabb.meets(&Aabb { min: at, max: at });
        match (a, b) {
            (Shape::Sphere(ball), _) => self.offer(Gap::of_ball(ball, b, self.clearance)),
            (_, Shape::Sphere(ball)) => {
                self.offer(Gap::of_ball(ball, a, self.clearance).map(Gap::swapped))
            }
            (Shape::Capsule(capsule), _) => self.offer(Gap::of_capsule(capsule, b, self.clearance)),
            (_, Shape::Capsule(capsule)) => {
                self.offer(Gap::of_capsule(capsule, a, self.clearance).map(Gap::swapped))
            }
            (Shape::Box(a), Shape::Box(b)) => self.offer(Gap::of_boxes(a, b, self.clearance)),
            (Shape::Box(aabb), Shape::Triangle(it)) | (Shape::Triangle(it), Shape::Box(aabb))
                if is_in(aabb, it.corners[0]) =>
            {
                self.offer(Some(Gap::shared(it.corners[0])));
            }
            (Shape::Box(a), Shape::Triangle(b)) => {
                box_faces(*a).for_each(|a| self.examine_triangles(a, b.corners))
            }
            (Shape::Triangle(a), Shape::Box(b)) => {
                box_faces(*b).for_each(|b| self.examine_triangles(a.corners, b))
            }
            (Shape::Triangle(a), Shape::Triangle(b)) => {
                self.examine_triangles(a.corners, b.corners)
            }
        }
    }

    fn examine_triangles(&mut self, a: Corners, b: Corners) {
        if self.limit < 0.0
            || Direction::between(a, b).gap(a, b) > self.limit && self.direction.is_some()
        {
            return;
        }
        if let Some(Bracket { low, high, points, direction }) = Bracket::of(a, b) {
            if low > self.limit {
                self.direction = self.direction.or(Some(direction));
                self.stamp = self.stamp.max(1);
                return;
            }
            if high < self.limit {
                (self.direction, self.stamp) = (Some(direction), self.stamp + 1);
            }
            if high <= self.clearance && high * (1.0 - self.tolerance) <= low {
                return self.offer(Some(Gap { distance: Scaled::of(low.midpoint(high)), points }));
            }
        }
        self.refined = true;
        self.offer(Gap::of_triangles(a, b, self.clearance));
    }

    /// Gives a leaf of triangles the greatest height of each along the direction, or on `side` 1 the least, negated.
    /// Returns the greatest of those.
    #[inline(always)]
    fn measure(&self, direction: &Direction, leaf: &mut Leaf, side: usize) -> f64 {
        if std::mem::replace(&mut leaf.stamp, self.stamp) != self.stamp {
            leaf.heights.fill(f64::NEG_INFINITY);
            for at in 0..leaf.len {
                let [low, high] = direction.range(leaf.corners(at));
                leaf.heights[at] = if side == 0 { high } else { -low };
            }
        }
        leaf.heights.into_iter().fold(f64::NEG_INFINITY, max)
    }
}

impl Search for Nearest {
    const IS_ORDERED: bool = true;

    #[inline(always)]
    fn reach(&self) -> Reach {
        self.reach
    }

    #[inline(always)]
    fn visit<D: Doubles>(&mut self, [a, b]: [&mut Leaf; 2], _: bool) -> Result<()> {
        // The heights stay true of the direction that they were measured along.
        let direction = self.direction.filter(|_| self.kinds == [Kind::Triangle; 2]);
        let tops = direction.map(
            #[inline(always)]
            |it| [self.measure(&it, a, 0), self.measure(&it, b, 1)],
        );
        if tops.is_some_and(|[first, second]| -(first + second) > self.limit) {
            return Ok(());
        }
        for i in SetBits(a.boxes.near::<D>(&b.bounds(), self.reach).0 & first_bits(a.len)) {
            if tops.is_some_and(|[_, second]| -(a.heights[i] + second) > self.limit) {
                continue;
            }
            for j in SetBits(b.boxes.near::<D>(&a.boxes.get(i), self.reach).0 & first_bits(b.len)) {
                if self.limit >= 0.0
                    && !(tops.is_some() && -(a.heights[i] + b.heights[j]) > self.limit)
                {
                    self.ids = [a.ids[i], b.ids[j]];
                    self.examine(&a.shape(self.kinds[0], i), &b.shape(self.kinds[1], j));
                }
            }
        }
        Ok(())
    }
}
