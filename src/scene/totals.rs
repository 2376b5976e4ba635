//! Sums over a scene's objects, which a change corrects without looking at the others.

use super::stored::Stored;
use crate::bvh::MAX_BOXES;
use crate::error::{Error, Result};
use crate::geom::Precision;
use crate::primitive::Kind;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Totals {
    /// Numbers of objects.
    pub with_instances: i64,
    pub with_worlds: i64,
    pub in_f64: i64,
    /// The primitives of each kind, once for each instance.
    pub placed: [i64; Kind::ALL.len()],
    stored: i64,
    instances: i64,
}

impl Totals {
    pub fn replace(&mut self, old: Option<&Stored>, new: Option<&Stored>) {
        for (object, sign) in [(old, -1), (new, 1)] {
            let Some(object) = object else { continue };
            let (len, instances) = (sign * object.len() as i64, object.instance_count() as i64);
            self.with_instances += sign * i64::from(object.has_instances());
            self.with_worlds += sign * i64::from(object.has_worlds());
            self.in_f64 += sign * i64::from(object.precision() == Precision::F64);
            let placed = &mut self.placed[object.baked.geometry.kind as usize];
            *placed = placed.wrapping_add(len.wrapping_mul(instances));
            self.stored += len;
            self.instances += sign * instances;
        }
    }

    /// An error if a scene cannot hold so much.
    pub fn check(&self) -> Result<()> {
        for (count, what) in [(self.stored, "primitives"), (self.instances, "instances")] {
            if count > MAX_BOXES as i64 {
                return Err(Error::TooLarge(format!("a scene holds at most {MAX_BOXES} {what}")));
            }
        }
        Ok(())
    }
}
