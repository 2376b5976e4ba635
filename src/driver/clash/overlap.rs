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
use crate::predicate::clash::{Corners, enters, has_area, meet, sides};
use crate::predicate::mesh::{
    ExactVector, Normal, Obstacle, Pair, PerturbedPoint, SeparatingAxis, Separation, Uncovered,
    has_way_out,
};
use crate::primitive::{Shape, Triangle};
use crate::query::Monitor;
use crate::scene::{Body, Faces};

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
        let side = |&pair| {
            with_pair(pair, |it| match it.separation() {
                Separation::Touching(side) => Some(side),
                _ => None,
            })
        };
        let sides: Vec<_> = self.touching.iter().filter_map(side).collect();
        if self.is_found || has_way_out(&sides) {
            return Ok(self.is_found);
        }
        let mut free = Uncovered::everything();
        for cone in self.touching.iter().filter_map(|&pair| with_pair(pair, |it| it.cone())) {
            self.monitor.map_or(Ok(()), |it| it.advance(0))?;
            if free.remove(&cone.into_iter().map(Normal::from).collect::<Vec<_>>()) {
                return Ok(true);
            }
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
        let (faces, have_area) = ([a, b], has_area(a) && has_area(b));
        if have_area && !meet(a, b) {
            return false;
        }
        let heights = [sides(b, a), sides(a, b)];
        let straddles = |sides: &[Ordering; 3]| sides.contains(&Less) && sides.contains(&Greater);
        let is_entering = |pair: &Pair| Some(matches!(pair.separation(), Separation::Entering));
        if heights.iter().all(straddles) && with_pair(faces, is_entering) == Some(true) {
            return true;
        }
        if self.are_solid == [false; 2] && have_area && heights[0] != [Equal; 3] {
            self.touching.push(faces);
        }
        (0..2).any(|own| {
            self.are_solid[1 - own]
                && (self.seen[own].insert(ids[own]) && self.is_corner_inside(own, faces[own])
                    || have_area
                        && self.is_inside_beside(
                            own,
                            faces[own],
                            (faces[1 - own], heights[1 - own]),
                        ))
        })
    }

    /// Whether a face of one body shows an overlap at its first corner. One of no area has only its corners.
    fn is_corner_inside(&self, own: usize, face: Corners) -> bool {
        let SeparatingAxis(first, second) = SeparatingAxis::normal(face);
        let at = |point, perturbations| PerturbedPoint {
            point,
            position: [0.0; 3],
            perturbations,
            stop: None,
        };
        if !has_area(face) {
            return face.iter().any(|&corner| self.bodies[1 - own].holds(&at(corner, &[])));
        }
        self.is_inside(own, &at(face[0], &[first, second]))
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
                let point = PerturbedPoint {
                    point: along.from,
                    position: [0.0; 3],
                    perturbations: &[along, across],
                    stop,
                };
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

/// Two triangles as a mover's face at rest and an obstacle, unless the second has no area.
fn with_pair<R>([a, b]: [Corners; 2], work: impl FnOnce(&Pair) -> Option<R>) -> Option<R> {
    match Obstacle::new(&Triangle { corners: b }.into(), ExactVector::default())? {
        Obstacle::Flat(polytope) => work(&Pair::new(a, &polytope)),
        Obstacle::Ball(_) => None,
    }
}

impl Search for Overlap<'_> {
    #[inline(always)]
    fn reach(&self) -> Reach {
        if self.is_found { Reach::NONE.to(-1.0) } else { Reach::NONE }
    }

    #[inline(always)]
    fn visit<D: Doubles>(&mut self, [a, b]: [&mut Leaf; 2], _: bool) -> Result<()> {
        let kinds = [self.bodies[0].kind(), self.bodies[1].kind()];
        self.is_found = SetBits(meeting_places::<D>([a, b])).any(|places| {
            let (i, j) = (places / WIDTH, places % WIDTH);
            self.examine([a.shape(kinds[0], i), b.shape(kinds[1], j)], [a.ids[i], b.ids[j]])
        });
        Ok(())
    }
}
