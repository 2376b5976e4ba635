//! Rays against primitives of a scene that the caller names.

use super::{Scene, skip};
use crate::driver::indexed_pairs::IndexedPairs;
use crate::error::{Error, Result};
use crate::geom::{Integers, common_len};
use crate::query::{Buffer, Hits, Rays, Report};

impl Scene {
    /// The first hit of ray `i` on the primitive that row `i` of `objects` and `primitives` names.
    /// A primitive of [`NONE`](crate::NONE) is a miss. One ray is tested against them all.
    ///
    /// Given what [`closest`](Self::closest) found, this finds the same hits without the tree, so their
    /// details can be computed later. Masks, worlds and `ignore` apply. It runs on the CPU.
    ///
    /// ```
    /// use bulkcast::{Details, Rays, Scene};
    ///
    /// let scene = Scene::boxes([0.0; 3], [1.0; 3])?;
    /// let rays = Rays::new(&[[0.5, 0.5, 3.0], [2.0, 2.0, 3.0]], [0.0, 0.0, -1.0]);
    /// let hits = scene.closest(&rays)?;
    /// let again = scene.pairs(&rays.details(Details::NORMAL), 0, hits.primitives())?;
    /// assert_eq!(again.get(0).and_then(|hit| hit.normal), Some([0.0, 0.0, 1.0]));
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    ///
    /// # Errors
    /// As a query, or if an object or primitive does not exist. A scene that has instances needs
    /// [`instance_pairs`](Self::instance_pairs).
    pub fn pairs<'a>(
        &self,
        rays: &Rays,
        objects: impl Into<Integers<'a>>,
        primitives: impl Into<Integers<'a>>,
    ) -> Result<Hits> {
        if self.has_instances() {
            return Err(Error::argument(
                "instances",
                "must be given to `instance_pairs`, since the scene has some",
            ));
        }
        self.instance_pairs(rays, objects, 0, primitives)
    }

    /// As [`pairs`](Self::pairs), for primitives of [instances](crate::Object::instances).
    pub fn instance_pairs<'a>(
        &self,
        rays: &Rays,
        objects: impl Into<Integers<'a>>,
        instances: impl Into<Integers<'a>>,
        primitives: impl Into<Integers<'a>>,
    ) -> Result<Hits> {
        let [objects, instances, primitives] =
            [objects.into(), instances.into(), primitives.into()];
        self.indexed_pairs(rays, IndexedPairs { objects, instances, primitives })
    }

    fn indexed_pairs(&self, rays: &Rays, indexed_pairs: IndexedPairs) -> Result<Hits> {
        let (given, lens) = (rays, indexed_pairs.lens());
        let is_one = rays.rows()? == 1 && rays.visibility.is_empty();
        let (rays, len) =
            if is_one { (&rays.repeated(0), None) } else { (rays, Some(rays.rows()?)) };
        let rows = common_len([("rays", len)].into_iter().chain(lens))?;
        if rays.skip_invalid {
            // The only ray of the only pair stands for no other.
            let batch = (if rows == 1 { given } else { rays }, indexed_pairs, rows);
            return Hits::filled(|hits| {
                skip::indexed_pairs(batch, hits, &|rays, names| self.indexed_pairs(rays, names))
            });
        }

        indexed_pairs.check(&self.data, rows)?;
        Hits::filled(|hits| {
            hits.fill(|hits| {
                indexed_pairs.fill(
                    self.isa,
                    &self.data,
                    rays,
                    hits.resize(rows, self.layout(rays))?,
                )?;
                let ambiguous_ignore = self.data.is_ignore_ambiguous(&rays.visibility);
                Ok(Report { ambiguous_ignore, ..Report::new(self.isa.backend(), 0) })
            })
        })
    }
}
