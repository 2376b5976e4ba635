//! The pairs of triangles that share a point: of two meshes, or of one.

use super::traverse::{Leaf, Reach, Search, Traversal, Trees, meeting_places};
use crate::bits::{SetBits, first_bits};
use crate::bvh::WIDTH;
use crate::doubles::{Doubles, DoublesKernel, MOST_DOUBLES};
use crate::driver::tally::Tally;
use crate::driver::{BULK, Isa};
use crate::error::Result;
use crate::memory::{TryGrow, try_reserve};
use crate::parallel::in_pieces;
use crate::predicate::clash::{
    Corners, has_area, is_beyond_edge, is_beyond_plane, meet, meet_beyond_shared,
};
use crate::query::{BackendKind, Monitor};
use crate::scene::Body;

/// Threads share about one task for this many triangles, and no more than this many tasks.
const TASK_TRIANGLES: usize = 256;
const MOST_TASKS: usize = 1 << 12;
/// The tasks that a thread takes at a time.
const PIECE_TASKS: usize = 16;

/// Without a second body, those of the first with itself. They are sorted, and each is the first triangle times 2^32
/// plus the second. Also returns how many pairs the filter left undecided.
pub(crate) fn intersections(
    isa: Isa,
    (first, second): (Body, Option<Body>),
    monitor: Option<&Monitor>,
) -> Result<(Vec<u64>, usize)> {
    let bodies = [first, second.unwrap_or(first)];
    let trees = &Trees::new(bodies, second.is_none(), monitor);
    let mut tasks =
        trees.tasks(((bodies[0].len() + bodies[1].len()) / TASK_TRIANGLES).min(MOST_TASKS));
    let mut search = |tally: &Tally| {
        let work = |_, tasks: &mut [_]| {
            monitor.map_or(Ok(()), |it| it.advance(0)).and(tally.add(0))?;
            let mut search = Pairs::new(isa, second.is_none(), tally);
            isa.in_doubles(Traversal { trees, waiting: tasks.to_vec(), search: &mut search })?;
            search.flush().map(|()| (vec![search.found], search.refined))
        };
        in_pieces(0, &mut tasks[..], PIECE_TASKS, &work, |a: Result<(Vec<_>, usize)>, b| {
            let ((mut lists, first), (others, second)) = (a?, b?);
            lists.extend(others);
            Ok((lists, first + second))
        })
    };
    // The pairs are held twice while they are sorted and divided into columns.
    let tally = Tally::new("pairs of triangles", 2 * size_of::<u64>());
    let (mut found, mut pairs) = (search(&tally)?, Vec::new());
    tally.check()?;
    if !tally.keeps() {
        found = search(&tally.keeping_all())?;
    }
    try_reserve(&mut pairs, tally.total())?;
    found.0.into_iter().for_each(|list| pairs.extend(list));
    pairs.sort_unstable();
    Ok((pairs, found.1))
}

/// Pairs whose boxes meet wait in a queue for the filter.
struct Pairs<'a> {
    isa: Isa,
    is_one_mesh: bool,
    tally: &'a Tally,
    queue: Queue,
    found: Vec<u64>,
    refined: usize,
}

struct Queue {
    corners: [[Corners; 2]; BULK],
    ids: [[u32; 2]; BULK],
    len: usize,
}

impl<'a> Pairs<'a> {
    fn new(isa: Isa, is_one_mesh: bool, tally: &'a Tally) -> Self {
        let queue = Queue { corners: [Default::default(); BULK], ids: [[0; 2]; BULK], len: 0 };
        Self { isa, is_one_mesh, tally, queue, found: Vec::new(), refined: 0 }
    }

    /// Decides the pairs that wait.
    #[inline(never)]
    fn flush(&mut self) -> Result<()> {
        let (mut left, before) = (first_bits(self.queue.len), self.found.len());
        if self.isa.backend() != BackendKind::Scalar {
            left = self.isa.in_doubles(Filter(&self.queue, self.is_one_mesh));
            self.refined += left.count_ones() as usize;
        }
        for at in SetBits(left) {
            let ([a, b], [i, j]) = (self.queue.corners[at], self.queue.ids[at].map(u64::from));
            if has_area(a)
                && has_area(b)
                && if self.is_one_mesh { meet_beyond_shared(a, b) } else { meet(a, b) }
            {
                self.found.try_push(if self.is_one_mesh {
                    i.min(j) << 32 | i.max(j)
                } else {
                    i << 32 | j
                })?;
            }
        }
        self.queue.len = 0;
        if self.found.len() > before {
            self.tally.add(self.found.len() - before)?;
            if !self.tally.keeps() {
                self.found.clear();
            }
        }
        Ok(())
    }
}

impl Search for Pairs<'_> {
    #[inline(always)]
    fn reach(&self) -> Reach {
        Reach::NONE
    }

    #[inline(always)]
    fn visit<D: Doubles>(&mut self, [a, b]: [&mut Leaf; 2], is_same: bool) -> Result<()> {
        // The places of each pair whose second comes after its first.
        const ASCENDING: u64 = 0x0080_c0e0_f0f8_fcfe;
        for places in
            SetBits(meeting_places::<D>([a, b]) & if is_same { ASCENDING } else { u64::MAX })
        {
            let (at, i, j) = (self.queue.len % BULK, places / WIDTH % WIDTH, places % WIDTH);
            // As one assignment, these would go through the stack, which takes a fifth of the query's time.
            self.queue.corners[at][0] = a.corners(i);
            self.queue.corners[at][1] = b.corners(j);
            self.queue.ids[at] = [a.ids[i], b.ids[j]];
            self.queue.len += 1;
            if self.queue.len == BULK {
                self.flush()?;
            }
        }
        Ok(())
    }
}

/// Gives a bit for each pair that may count. Each of its tests takes what the one before has left.
struct Filter<'a>(&'a Queue, bool);

impl DoublesKernel<u64> for Filter<'_> {
    #[inline(always)]
    fn run<D: Doubles>(self) -> u64 {
        let (Self(queue, is_one_mesh), mut places) = (self, std::array::from_fn(|at| at as u8));
        let mut len = queue.len.min(BULK);
        for test in 0..3 {
            let (waiting, count): ([u8; BULK + MOST_DOUBLES], _) =
                (places, std::mem::take(&mut len));
            for first in (0..count).step_by(D::COUNT) {
                let (own, mut pair) = (&waiting[first..][..D::COUNT], [[[D::splat(0.0); 3]; 3]; 2]);
                for (side, triangle) in pair.iter_mut().enumerate() {
                    for (at, corner) in triangle.iter_mut().enumerate() {
                        *corner = D::gather(
                            #[inline(always)]
                            |lane| {
                                &queue.corners[usize::from(own[lane]) % BULK][side ^ (test / 2)][at]
                            },
                        );
                    }
                }
                let parted = if test != 1 {
                    is_beyond_edge(pair, is_one_mesh)
                } else {
                    is_beyond_plane(pair)
                };
                let left = !D::bits(parted) & first_bits(D::COUNT.min(count - first));
                for (lane, &place) in own.iter().enumerate() {
                    places[len] = place;
                    len += (left >> lane & 1) as usize;
                }
            }
        }
        places[..len].iter().fold(0, |left, place| left | 1 << place)
    }
}
