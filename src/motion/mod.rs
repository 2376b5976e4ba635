//! Moving, sliding, pushing out and walking, as rounds of batched sweeps.
//!
//! Each mover has an [`MoverTask`](rounds::MoverTask) that asks for one sweep after another. The sweeps are
//! canonical, so their answers depend on the input alone, and all else is plain `f64` arithmetic on the
//! host. That is why every backend ends at the same bits.

mod contact_set;
mod grid;
mod move_state;
mod moves;
mod options;
mod planes;
mod push_out;
mod pushes;
mod rounds;
mod travel;
mod walk;

pub(crate) use move_state::MoveOptions;
pub use moves::{Contact, Move, Moves};
pub use options::Motion;
pub(crate) use push_out::push_out;
pub use pushes::{Push, Pushes};
pub(crate) use rounds::Rounds;
pub(crate) use travel::travel;
pub(crate) use walk::walk;
pub use walk::{Walk, Walking, Walks};
