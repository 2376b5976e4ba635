"""Building, changing and pickling scenes."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _saved
from ._arrays import integer
from ._object import Object
from ._options import BackendName
from ._queries import Queries
from ._sweeps import Sweeps

# Updates take turns, and a fork waits for its turn, so that no child has a half-updated scene.
_UPDATING = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_UPDATING.acquire,
        after_in_parent=_UPDATING.release,
        after_in_child=_UPDATING.release,
    )


class Scene(Queries, Sweeps):
    """Objects and their trees: built once, and then asked any number of times, from any thread.

    The arguments of a query broadcast over their leading axes, and its results have that shape.
    Numbers are float32 if every number of the scene and of the query is, and otherwise float64.

    Args:
        objects: What the scene holds. An object's index is its position here.
        backend: "auto", "scalar", "simd" or "gpu". All make the same decisions.

    Raises:
        RowError: If an array holds a bad value.
        BackendError: If the backend cannot run here.
    """

    def __init__(self, objects: Iterable[Object], *, backend: BackendName = "auto") -> None:
        if not isinstance(objects, Iterable):
            raise TypeError(f"`objects` must be a list of Object, not {type(objects).__name__}")
        objects = tuple(objects)
        for row, item in enumerate(objects):
            if not isinstance(item, Object):
                raise TypeError(f"`objects` row {row}: {type(item).__name__} is not an Object")
        self._built = _native.Scene(objects, backend)

    @classmethod
    def mesh(cls, vertices: ArrayLike, faces: ArrayLike, *, backend: BackendName = "auto") -> Scene:
        """A scene of one mesh: each row of `faces` names three rows of `vertices`."""
        return cls([Object.mesh(vertices, faces)], backend=backend)

    @classmethod
    def soup(cls, triangles: ArrayLike, *, backend: BackendName = "auto") -> Scene:
        """A scene of triangles with their own corners, of shape (..., 3, 3)."""
        return cls([Object.soup(triangles)], backend=backend)

    @classmethod
    def spheres(
        cls, centers: ArrayLike, radii: ArrayLike, *, backend: BackendName = "auto"
    ) -> Scene:
        """A scene of spheres. One radius can serve for all."""
        return cls([Object.spheres(centers, radii)], backend=backend)

    @classmethod
    def boxes(cls, lo: ArrayLike, hi: ArrayLike, *, backend: BackendName = "auto") -> Scene:
        """A scene of axis-aligned boxes, from their least and greatest corners."""
        return cls([Object.boxes(lo, hi)], backend=backend)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, backend: BackendName = "auto") -> Scene:
        """A scene of the geometry in a file; see `Object.load`."""
        return cls([Object.load(path)], backend=backend)

    def update(
        self,
        object: int = 0,
        *,
        vertices: ArrayLike | None = None,
        triangles: ArrayLike | None = None,
        centers: ArrayLike | None = None,
        radii: ArrayLike | None = None,
        lo: ArrayLike | None = None,
        hi: ArrayLike | None = None,
        transform: ArrayLike | None = None,
        mask: int | None = None,
    ) -> None:
        """Replaces an object's coordinates (row for row), its transform or its mask.

        The trees are refitted, which is much quicker than a build, and the answers are those of a
        new scene. Queries slow down once primitives are far from their old neighbours; then build
        `Scene(scene.objects)`. After an error the scene is as it was.

        Queries that other threads have begun finish on the old geometry. The trees are then built
        anew, and not refitted.
        """
        arrays = {"vertices": vertices, "triangles": triangles, "centers": centers, "radii": radii}
        changes = {**arrays, "lo": lo, "hi": hi, "transform": transform, "mask": mask}
        self.update_many({object: changes})

    def update_many(self, changes: Mapping[int, Mapping[str, Any]]) -> None:
        """Updates several objects at once, with one refit: `{0: {"transform": pose}, 3: ...}`."""
        with _UPDATING:
            objects, changed = list(self.objects), []
            for key, fields in changes.items():
                index = integer("object", key, 0, len(objects) - 1)
                old, objects[index] = objects[index], objects[index]._changed(fields)
                changed.append((index, objects[index]._arrays is not old._arrays))
            if not self._built.try_update(tuple(objects), changed):
                self._built = _native.Scene(tuple(objects), self.backend)

    @property
    def objects(self) -> tuple[Object, ...]:
        """The objects, as last updated."""
        return self._built.objects()

    @property
    def backend(self) -> BackendName:
        """The backend that was asked for. A result's `report` names the one that ran."""
        return self._built.backend()

    @property
    def dtype(self) -> np.dtype[np.floating[Any]]:
        """float32 if every object is and has no transform, or else float64."""
        return np.dtype(np.float32 if self._built.is_single_precision() else np.float64)

    @property
    def bounds(self) -> NDArray[np.float64] | None:
        """The least and greatest corner of all primitives, of shape (2, 3), if there are any."""
        bounds = self._built.bounds()
        return None if bounds is None else np.array(bounds)

    @property
    def is_closed(self) -> bool:
        """Whether each mesh uses every edge, matched by position, an even number of times."""
        return self._built.is_closed()

    @property
    def triangle_count(self) -> int:
        """The number of triangles in all objects."""
        return self._built.counts()[0]

    @property
    def sphere_count(self) -> int:
        """The number of spheres in all objects."""
        return self._built.counts()[1]

    @property
    def box_count(self) -> int:
        """The number of boxes in all objects."""
        return self._built.counts()[2]

    @property
    def nbytes(self) -> int:
        """The memory that the scene and its objects hold on the host."""
        arrays = {id(array): array for item in self.objects for array in item.arrays.values()}
        return self._built.memory_bytes() + sum(array.nbytes for array in arrays.values())

    def __getstate__(self) -> dict[str, Any]:
        return _saved.stamp(objects=self.objects, backend=self.backend)

    def __setstate__(self, state: dict[str, Any]) -> None:
        _saved.check(state)
        Scene.__init__(self, state["objects"], backend=state["backend"])

    def __repr__(self) -> str:
        triangles, spheres, boxes = self._built.counts()
        return f"<Scene: {triangles} triangles, {spheres} spheres, {boxes} boxes; {self.backend}>"
