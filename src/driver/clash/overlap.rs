//! Whether two bodies that touch also overlap, where neither has a whole component within the other.
//!
//! Derivation: docs/solid-numerics.md, "Overlap".

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::collections::HashSet;

use super::traverse::{Leaf, Reach, Search, meeting_places};
use crate::bits::SetBits;
use crate::bvh::WIDTH;
use crate::doubles::Doubles;
use crate::error::Result;
use crate::memory::{self, OutOfMemory, TryGrow};
use crate::predicate::clash::{Corners, enters, has_area, meet, passes_through, sides};
use crate::predicate::mesh::{
    ExactVector, Normal, Obstacle, Pair, PerturbedPoint, SeparatingAxis, Separation, Uncovered,
    has_way_out,
};
use crate::primitive::{Shape, Triangle};
use crate::query::Monitor;
use crate::scene::{Body, Faces};
use crate::vector::Vec3;

pub(super) struct Overlap<'a> {
    bodies: [Body<'a>; 2],
    /// Whether each is a mesh that has an inside.
    are_solid: [bool; 2],
    monitor: Option<&'a Monitor>,
    is_found: bool,
    /// The triangles of each whose corners have been looked at.
    seen: [HashSet<u32>; 2],
    /// For two open meshes: the pairs that touch.
    touching: Vec<[Corners; 2]>,
}

impl<'a> Overlap<'a> {
    pub fn new(bodies: [Body<'a>; 2], are_solid: [bool; 2], monitor: Option<&'a Monitor>) -> Self {
        Self {
            bodies,
            are_solid,
            monitor,
            is_found: false,
            seen: Default::default(),
            touching: Vec::new(),
        }
    }

    /// Two open meshes also overlap if the shifts that keep some pair together leave no direction free.
    pub fn finish(self) -> Result<bool> {
        let heed = || self.monitor.map_or(Ok(()), |it| it.advance(0));
        let (mut sides, mut cones) = (Vec::new(), Vec::new());
        for &pair in self.touching.iter().filter(|_| !self.is_found) {
            heed()?;
            if let Separation::Touching(side) = separation(pair) {
                sides.try_push(side)?;
            }
        }
        if self.is_found || has_way_out(&sides) {
            return Ok(self.is_found);
        }
        for &pair in &self.touching {
            heed()?;
            memory::check_spare()?;
            cones.try_extend(cone(pair))?;
        }
        // Most cones add nothing, so each is taken only when it covers a direction that seems free.
        let (mut free, mut taken) = (Uncovered::everything(), 0);
        while taken < cones.len() {
            heed()?;
            let shift = ExactVector::of(free.sample());
            let covers =
                |cone: &Vec<SeparatingAxis>| cone.iter().all(|side| side.along(&shift).is_le());
            match cones[taken..].iter().position(covers) {
                Some(at) => cones.swap(taken, taken + at),
                None if cones[..taken].iter().any(covers) => {}
                None => break,
            }
            if free.remove(&Vec::from_iter(cones[taken].iter().copied().map(Normal::from)))? {
                return Ok(true);
            }
            taken += 1;
        }
        Ok(false)
    }

    #[inline(never)]
    fn examine(&mut self, shapes: [Shape; 2], ids: [u32; 2]) -> bool {
        let [Shape::Triangle(Triangle { corners: a }), Shape::Triangle(Triangle { corners: b })] =
            shapes
        else {
            return enters(&shapes[0], &shapes[1]);
        };
        let (faces, have_area) = ([a, b], [has_area(a), has_area(b)]);
        if have_area == [true; 2] && !meet(a, b) {
            return false;
        }
        let heights = [sides(b, a), sides(a, b)];
        let straddles = |own: usize| {
            !have_area[1 - own] || heights[own].contains(&Less) && heights[own].contains(&Greater)
        };
        if (0..2).all(straddles) && matches!(separation(faces), Separation::Entering) {
            return true;
        }
        if self.are_solid == [false; 2] && heights != [[Equal; 3]; 2] {
            self.touching.push(faces);
        }
        let are_solid = self.are_solid;
        (0..2).filter(|&own| are_solid[1 - own]).any(|own| {
            let (face, other) = (faces[own], faces[1 - own]);
            let is_new = self.seen[own].insert(ids[own]);
            if !have_area[own] {
                return wire_enters(face, (other, heights[own]), &self.bodies[1 - own], is_new);
            }
            is_new && self.is_corner_inside(own, face)
                || have_area[1 - own] && self.is_inside_beside(own, face, (other, heights[1 - own]))
        })
    }

    /// Whether a face of one body shows an overlap at its first corner.
    fn is_corner_inside(&self, own: usize, face: Corners) -> bool {
        let SeparatingAxis(first, second) = SeparatingAxis::normal(face);
        self.is_inside(own, &perturbed(face[0], &[first, second], None))
    }

    /// The same beside an edge of the `other` face that lies in it, at each end of what it has of that edge.
    fn is_inside_beside(
        &self,
        own: usize,
        face: Corners,
        (other, heights): (Corners, [Ordering; 3]),
    ) -> bool {
        let is_edge = |&at: &usize| {
            heights[at].is_ne() && heights[(at + 1) % 3].is_eq() && heights[(at + 2) % 3].is_eq()
        };
        let Some(apex) = (0..3).find(is_edge) else { return false };
        let (edge, own_edges) =
            (ExactVector::around(other)[(apex + 1) % 3], ExactVector::around(face));
        // Each of these holds an edge of the face, and no more of its plane.
        let walls = own_edges.map(|it| [it.from, it.to, other[apex]]);
        let ends = walls.map(|wall| sides(wall, [edge.from, edge.to]));
        // An edge that runs along the face's border does not divide it.
        let Some(&across) = own_edges
            .iter()
            .find(|&&it| !SeparatingAxis(edge, it).is_zero())
            .filter(|_| !ends.contains(&[Equal; 2]))
        else {
            return false;
        };
        let crossed =
            (0..3).filter(|&at| ends[at][0].is_ne() && ends[at][0] == ends[at][1].reverse());
        let mut starts = [(edge, None), (-edge, None)]
            .into_iter()
            .chain(crossed.flat_map(|at| [edge, -edge].map(|it| (it, Some(walls[at])))));
        starts.any(|(along, stop)| {
            [across, -across].into_iter().any(|across| {
                let ways = [along, across];
                let point = perturbed(along.from, &ways, stop);
                point.is_on(face) && self.is_inside(own, &point)
            })
        })
    }

    /// Whether a point within a face of one body has the other's inside on both sides, or that of both on one.
    fn is_inside(&self, own: usize, point: &PerturbedPoint) -> bool {
        match [false, true].map(|backwards| self.bodies[1 - own].is_odd(point, backwards)) {
            [front, back] if front == back => front,
            [_, backwards] => self.are_solid[own] && self.bodies[own].is_odd(point, backwards),
        }
    }
}

fn perturbed(
    point: Vec3,
    perturbations: &[ExactVector],
    stop: Option<Corners>,
) -> PerturbedPoint<'_> {
    PerturbedPoint { point, position: [0.0; 3], perturbations, stop }
}

/// Whether a triangle of no area is within a solid mesh on either side of a `face` of that, whose plane has its corners
/// at these heights. If it `is_new`, it is also tested beside its corners.
fn wire_enters(
    wire: Corners,
    (face, heights): (Corners, [Ordering; 3]),
    solid: &Body,
    is_new: bool,
) -> bool {
    let holds = |way: ExactVector, stop| {
        solid.holds(&perturbed(way.from, &[way][..usize::from(!way.is_zero())], stop))
    };
    ExactVector::around(wire).into_iter().enumerate().any(|(at, edge)| {
        let crosses = heights[at].is_ne() && heights[at] == heights[(at + 1) % 3].reverse();
        is_new && holds(edge, None)
            || crosses
                && passes_through([edge.from, edge.to], face)
                && (holds(edge, Some(face)) || holds(-edge, Some(face)))
    })
}

/// As that of a [`Pair`] whose mover is the first triangle.
fn separation(pair: [Corners; 2]) -> Separation {
    let separation = with_pair(pair, |it, is_swapped| match it.separation() {
        Separation::Touching(side) if is_swapped => Separation::Touching(-side),
        other => other,
    });
    separation.unwrap_or(Separation::Apart)
}

/// Likewise.
fn cone(pair: [Corners; 2]) -> Option<Vec<SeparatingAxis>> {
    with_pair(pair, |it, is_swapped| {
        Some(it.cone()?.into_iter().map(|side| if is_swapped { -side } else { side }).collect())
    })?
}

/// Two triangles as a mover's face at rest and an obstacle. That must have area, so they may have to be swapped.
fn with_pair<R>([a, b]: [Corners; 2], work: impl Fn(&Pair, bool) -> R) -> Option<R> {
    [(a, b, false), (b, a, true)].into_iter().find_map(|(face, corners, is_swapped)| {
        match Obstacle::new(&Triangle { corners }.into(), ExactVector::default())? {
            Obstacle::Flat(polytope) => Some(work(&Pair::new(face, &polytope), is_swapped)),
            Obstacle::Round(_) => None,
        }
    })
}

impl Search for Overlap<'_> {
    #[inline(always)]
    fn reach(&self) -> Reach {
        if self.is_found { Reach::NONE.to(-1.0) } else { Reach::NONE }
    }

    #[inline(always)]
    fn visit<D: Doubles>(&mut self, [a, b]: [&mut Leaf; 2], _: bool) -> Result<()> {
        let kinds = [self.bodies[0].kind(), self.bodies[1].kind()];
        if self.are_solid == [false; 2] {
            self.touching.try_grow(WIDTH * WIDTH)?;
        } else {
            self.seen
                .iter_mut()
                .try_for_each(|it| it.try_reserve(WIDTH))
                .map_err(OutOfMemory::from)?;
        }
        self.is_found = SetBits(meeting_places::<D>([a, b])).any(|places| {
            let (i, j) = (places / WIDTH, places % WIDTH);
            self.examine([a.shape(kinds[0], i), b.shape(kinds[1], j)], [a.ids[i], b.ids[j]])
        });
        Ok(())
    }
}
