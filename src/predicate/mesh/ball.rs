//! One face of a mover against a ball with volume.
//!
//! The gap from the face to the ball's centre is `w − t·d`. Its length is convex in `t`, and is at each
//! moment the distance to one *feature*: a corner, an edge's line, or the plane.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::{Arrow, Axis, Gap, Normal};
use crate::exact::{Big, Estimate, Number, Scaled, VALUE_ERROR, sign, value, values};
use crate::geom::Sphere;
use crate::predicate::sweep::no_later;
use crate::predicate::unit;
use crate::vector::{Vec3, add, cross, dot, norm_squared, scale};

/// Bounds the relative error of an arrival's time: a quotient of at most three values, and roundings.
const ROOT_ERROR: f64 = 3.01 * VALUE_ERROR;

pub(crate) struct BallPair {
    pub face: [Vec3; 3],
    pub ball: Sphere,
    pub path: Arrow,
}

#[derive(Clone, Copy, Debug)]
enum Feature {
    Corner(Vec3),
    Edge(Arrow),
    Plane,
}

/// Where along the path a feature is nearest to the centre.
#[derive(Clone, Copy, Debug)]
enum When {
    /// At this end.
    At(Vec3),
    Between,
}

/// How a face and a ball meet.
pub(crate) enum BallMeeting {
    Apart,
    /// They only touch, and a shift along this normal parts them.
    Touching(Normal),
    Entering,
}

impl BallPair {
    pub fn meeting(&self) -> BallMeeting {
        match self.nearest() {
            None => BallMeeting::Apart,
            Some((Less, ..)) => BallMeeting::Entering,
            Some((_, feature, when)) => BallMeeting::Touching(self.outward::<Big>(feature, when)),
        }
    }

    /// When a pair that enters or touches first meets, and the normal from the ball to the face then.
    /// `None` if the face starts within the ball.
    pub fn entry(&self) -> Option<(f64, Vec3)> {
        let at_rest = Self { path: Arrow { to: self.path.from, ..self.path }, ..*self };
        let (t, normal) = match at_rest.nearest() {
            Some((Less, ..)) => return None,
            Some((_, feature, when)) => (0.0, values!(N => self.outward::<N>(feature, when))),
            None => {
                let arrivals = self.features().filter_map(|feature| self.arrival(feature));
                let (t, normal) = arrivals.min_by(|a, b| a.0.compare(b.0))?;
                (no_later(Estimate { value: t, error: ROOT_ERROR }, |_| false), normal)
            }
        };
        Some((t, unit(normal)?))
    }

    fn features(&self) -> impl Iterator<Item = Feature> {
        let plane = (!Axis::normal(self.face).is_zero()).then_some(Feature::Plane);
        let edges = Arrow::around(self.face).into_iter().filter(|edge| !edge.is_zero());
        plane.into_iter().chain(edges.map(Feature::Edge)).chain(self.face.map(Feature::Corner))
    }

    /// A feature that comes within the radius (`Less`), or else one that comes to it.
    fn nearest(&self) -> Option<(Ordering, Feature, When)> {
        let mut touch = None;
        for feature in self.features() {
            let when = self.when(feature);
            match self.excess(feature, when) {
                Greater => {}
                _ if !self.is_over(feature, when) => {}
                Less => return Some((Less, feature, when)),
                Equal => touch = Some((Equal, feature, when)),
            }
        }
        touch
    }

    fn gap(&self, position: Vec3, vertex: Vec3) -> Gap {
        Gap { point: self.ball.center, position, vertex }
    }

    fn radius_squared<N: Number>(&self) -> N {
        square(N::of(self.ball.radius))
    }

    fn when(&self, feature: Feature) -> When {
        let (path, normal) = (self.path, Axis::normal(self.face));
        let is_closing = |position: Vec3| match feature {
            Feature::Corner(at) => {
                sign!(N => dot(self.gap(position, at).exact::<N>(), path.exact()))
            }
            Feature::Edge(edge) => sign!(N => self.closing::<N>(position, edge)),
            Feature::Plane => {
                times(normal.across(&self.gap(position, self.face[0])), normal.along(&path))
            }
        };
        if path.is_zero() || is_closing(path.from).is_le() {
            When::At(path.from)
        } else if is_closing(path.to).is_ge() {
            When::At(path.to)
        } else {
            When::Between
        }
    }

    /// How fast the centre closes on an edge's line, times positive lengths.
    #[inline(always)]
    fn closing<N: Number>(&self, position: Vec3, edge: Arrow) -> N {
        let area = cross(self.gap(position, edge.from).exact::<N>(), edge.exact());
        dot(area, Axis(self.path, edge).exact())
    }

    /// The squared distance along `axis`, less the squared radius, times the axis's squared length.
    #[inline(always)]
    fn beyond_plane<N: Number>(&self, axis: Axis, gap: Gap) -> N {
        square(dot(axis.exact::<N>(), gap.exact()))
            - self.radius_squared::<N>() * norm_squared(axis.exact())
    }

    /// The same for the distance square to `line`.
    #[inline(always)]
    fn beyond_line<N: Number>(&self, line: Arrow, gap: Gap) -> N {
        norm_squared(cross(gap.exact::<N>(), line.exact()))
            - self.radius_squared::<N>() * norm_squared(line.exact())
    }

    fn plane_excess(&self, axis: Axis, gap: Gap) -> Scaled {
        value!(N => self.beyond_plane::<N>(axis, gap))
    }

    fn line_excess(&self, line: Arrow, gap: Gap) -> Scaled {
        value!(N => self.beyond_line::<N>(line, gap))
    }

    fn point_excess(&self, gap: Gap) -> Scaled {
        value!(N => norm_squared(gap.exact::<N>()) - self.radius_squared())
    }

    /// How the feature's distance compares with the radius.
    fn excess(&self, feature: Feature, when: When) -> Ordering {
        let (path, from) = (self.path, self.path.from);
        let excess = match (feature, when) {
            (Feature::Corner(at), When::At(end)) => self.point_excess(self.gap(end, at)),
            (Feature::Corner(at), When::Between) => self.line_excess(path, self.gap(from, at)),
            (Feature::Edge(edge), When::At(end)) => {
                self.line_excess(edge, self.gap(end, edge.from))
            }
            (Feature::Edge(edge), When::Between) => {
                self.plane_excess(Axis(path, edge), self.gap(from, edge.from))
            }
            (Feature::Plane, When::At(end)) => {
                self.plane_excess(Axis::normal(self.face), self.gap(end, self.face[0]))
            }
            (Feature::Plane, When::Between) => return Less,
        };
        excess.sign()
    }

    /// Whether the nearest point of the feature's line or plane belongs to the face.
    fn is_over(&self, feature: Feature, when: When) -> bool {
        let (path, normal) = (self.path, Axis::normal(self.face));
        let within = |edge: Arrow, past: &dyn Fn(Vec3) -> Ordering| {
            past(edge.from).is_ge() && past(edge.to).is_le()
        };
        let mut edges = Arrow::around(self.face).into_iter();
        match (feature, when) {
            (Feature::Corner(_), _) => true,
            (Feature::Edge(edge), When::At(end)) => {
                within(edge, &|at| sign!(N => dot(self.gap(end, at).exact::<N>(), edge.exact())))
            }
            (Feature::Edge(edge), When::Between) => {
                within(edge, &|at| sign!(N => self.past::<N>(edge, at)))
            }
            (Feature::Plane, When::At(end)) => edges.all(|edge| {
                let gap = self.gap(end, edge.from);
                sign!(N => dot(cross(normal.exact::<N>(), edge.exact()), gap.exact())).is_ge()
            }),
            (Feature::Plane, When::Between) => edges.all(|edge| {
                let weight = Axis(path, edge).across(&self.gap(path.from, edge.from));
                times(weight, normal.along(&path)).is_ge()
            }),
        }
    }

    /// How far past `vertex` the centre's line comes nearest to an edge's, times positive lengths.
    #[inline(always)]
    fn past<N: Number>(&self, edge: Arrow, vertex: Vec3) -> N {
        let area = cross(self.gap(self.path.from, vertex).exact::<N>(), self.path.exact());
        dot(area, Axis(edge, self.path).exact())
    }

    /// A positive multiple of the vector from the centre to the feature's nearest point.
    fn outward<N: Number>(&self, feature: Feature, when: When) -> [N; 3] {
        let position = if let When::At(end) = when { end } else { self.path.from };
        let gap = |vertex| self.gap(position, vertex).exact::<N>();
        let off_line = |line: Arrow, gap| cross(line.exact(), cross(line.exact(), gap));
        let off_plane = |axis: Axis, gap| scale(axis.exact(), -dot(axis.exact::<N>(), gap));
        match (feature, when) {
            (Feature::Corner(at), When::At(_)) => gap(at).map(|part| -part),
            (Feature::Corner(at), When::Between) => off_line(self.path, gap(at)),
            (Feature::Edge(edge), When::At(_)) => off_line(edge, gap(edge.from)),
            (Feature::Edge(edge), When::Between) => {
                off_plane(Axis(self.path, edge), gap(edge.from))
            }
            (Feature::Plane, _) => off_plane(Axis::normal(self.face), gap(self.face[0])),
        }
    }

    /// When the ball's surface reaches the feature from outside, at a point of the face, and the
    /// normal then. Each `t` is the lesser root of a quadratic, in the form that does not cancel.
    fn arrival(&self, feature: Feature) -> Option<(Scaled, [Scaled; 3])> {
        let (path, from) = (self.path, self.path.from);
        let positive = |value: Scaled| value.sign().is_gt().then_some(value);
        let root = |excess: Scaled| excess.sign().is_le().then(|| excess.abs().sqrt());
        let length = |arrow: Arrow| values!(N => arrow.exact::<N>());
        let sideways = || values!(N => self.outward::<N>(feature, When::Between));
        match feature {
            Feature::Corner(at) => {
                let gap = self.gap(from, at);
                let root = root(self.line_excess(path, gap))?;
                let closing = positive(value!(N => dot(gap.exact::<N>(), path.exact())))?;
                let normal = add(sideways(), scale(length(path), -root));
                Some((self.point_excess(gap) / (closing + root), normal))
            }
            Feature::Edge(edge) => {
                let (gap, across) = (self.gap(from, edge.from), Axis(path, edge));
                let closing = positive(value!(N => self.closing::<N>(from, edge)))?;
                let root = root(self.plane_excess(across, gap))?;
                let outside = positive(self.line_excess(edge, gap))?;
                let size = norm_squared(length(edge)).sqrt();
                let back = values!(N => cross(across.exact::<N>(), edge.exact()));
                let normal = add(sideways(), scale(back, root / size));
                self.arrives_within(edge).then(|| (outside / (closing + root * size), normal))
            }
            Feature::Plane => {
                let (gap, axis) =
                    (self.gap(from, self.face[0]), Axis::normal(self.face).against(&path)?);
                let height = positive(-value!(N => dot(axis.exact::<N>(), gap.exact())))?;
                let outside = positive(self.plane_excess(axis, gap))?;
                let speed = -value!(N => dot(axis.exact::<N>(), path.exact()));
                let normal = values!(N => axis.exact::<N>());
                let depth = Scaled::of(self.ball.radius) * norm_squared(normal).sqrt();
                self.arrives_on_face().then(|| (outside / (speed * (height + depth)), normal))
            }
        }
    }

    /// Whether the ball reaches an edge's line between its ends.
    fn arrives_within(&self, edge: Arrow) -> bool {
        let (path, gap) = (self.path, self.gap(self.path.from, edge.from));
        let excess = self.plane_excess(Axis(path, edge), gap).sign();
        let lean = times(sign!(N => dot(path.exact::<N>(), edge.exact())), excess.reverse());
        let past = |vertex: Vec3| {
            sum_sign(sign!(N => self.past::<N>(edge, vertex)), lean, || {
                sign!(N => {
                    norm_squared(edge.exact::<N>()) * square(self.past::<N>(edge, vertex))
                        + square(dot(path.exact::<N>(), edge.exact())) * self.beyond_plane(Axis(path, edge), gap)
                })
            })
        };
        past(edge.from).is_ge() && past(edge.to).is_le()
    }

    /// Whether the ball reaches the plane within the face.
    fn arrives_on_face(&self) -> bool {
        let (path, normal) = (self.path, Axis::normal(self.face));
        Arrow::around(self.face).into_iter().all(|edge| {
            let (wall, gap) = (Axis(path, edge), self.gap(path.from, edge.from));
            let lean = sign!(N => dot(wall.exact::<N>(), normal.exact())).reverse();
            let sign = sum_sign(times(wall.across(&gap), normal.along(&path)), lean, || {
                sign!(N => {
                    square(dot(wall.exact::<N>(), gap.exact())) * norm_squared(normal.exact())
                        - self.radius_squared::<N>() * square(dot(wall.exact::<N>(), normal.exact()))
                })
            });
            sign.is_ge()
        })
    }
}

fn square<N: Number>(value: N) -> N {
    value.clone() * value
}

fn times(a: Ordering, b: Ordering) -> Ordering {
    (a as i8 * b as i8).cmp(&0)
}

/// The sign of `a + b`, from the sign of each and that of `a² − b²`.
fn sum_sign(a: Ordering, b: Ordering, squares: impl FnOnce() -> Ordering) -> Ordering {
    if times(a, b).is_ge() { a.then(b) } else { times(a, squares()) }
}
