//! All that a backend finds for the rays of a tile, undecided as it is.

use crate::driver::collect::{Collectors, Proved, RayQueryKind};
use crate::driver::tile::{Row, Tile};
use crate::error::Result;
use crate::geom::Side;
use crate::memory::{self, List};
use crate::parallel::Split;
use crate::predicate::Contact;
use crate::scene::Name;

/// A primitive that a ray may cross or touch.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    row: u32,
    pub name: Name,
    /// If a filter has proved a crossing: its side, its `t` and the error of that. A solid can have two.
    pub proved: Option<(Side, [f64; 2])>,
}

#[derive(Default)]
pub(crate) struct CandidateList(List<Candidate>);

/// A list's candidates in the order of their rows.
pub(super) struct ByRow {
    all: Vec<Candidate>,
    ends: Vec<u32>,
}

impl CandidateList {
    pub(super) fn by_row(&self, rows: usize) -> Result<ByRow> {
        self.0.check()?;
        let (mut all, mut ends) = (memory::copied(&self.0)?, vec![0_u32; rows + 1]);
        self.0.iter().for_each(|it| ends[it.row as usize + 1] += 1);
        (1..rows).for_each(|row| ends[row] += ends[row - 1]);
        for candidate in self.0.iter() {
            let end = &mut ends[candidate.row as usize];
            all[*end as usize] = *candidate;
            *end += 1;
        }
        ends.pop();
        Ok(ByRow { all, ends })
    }
}

impl ByRow {
    pub fn iter(&self) -> impl Iterator<Item = &[Candidate]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.all[start as usize..end as usize])
    }
}

impl Collectors for CandidateList {
    fn query_kind(&self) -> RayQueryKind {
        RayQueryKind::Line
    }

    fn limit(&self, _: usize) -> f64 {
        f64::INFINITY
    }

    fn accept(&mut self, row: Row, Proved { name, side, t, error }: Proved) -> f64 {
        self.0.push(Candidate { row: row.index as u32, name, proved: Some((side, [t, error])) });
        f64::INFINITY
    }

    fn accept_border(&mut self, row: Row, hit: Proved, _: Contact, _: u32) -> f64 {
        self.examine(row, hit.name)
    }

    fn accept_count(&mut self, _: Row, _: u32) -> f64 {
        unreachable!("only a count can do without its hits");
    }

    fn examine(&mut self, row: Row, name: Name) -> f64 {
        self.0.push(Candidate { row: row.index as u32, name, proved: None });
        f64::INFINITY
    }
}

/// The output of some rays whose candidates go to `take`, a tile at a time.
#[derive(Clone, Copy)]
pub(crate) struct Candidates<'a> {
    pub rows: usize,
    pub take: &'a (dyn Fn(&Tile, &CandidateList) -> Result<()> + Sync),
}

impl Split for Candidates<'_> {
    type Reborrowed<'s>
        = Candidates<'s>
    where
        Self: 's;

    fn rows(&self) -> usize {
        self.rows
    }

    fn split_at(self, row: usize) -> (Self, Self) {
        (Self { rows: row, ..self }, Self { rows: self.rows - row, ..self })
    }

    fn reborrow(&mut self) -> Candidates<'_> {
        *self
    }
}
