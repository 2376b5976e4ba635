"""Building, changing and pickling scenes."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterable, Mapping
from types import EllipsisType
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native, _saved
from ._arrays import integer, is_single
from ._clashes import Clashing
from ._constructors import Constructors
from ._exposure import Exposures
from ._labels import Objects
from ._object import Object
from ._options import BackendName
from ._points import PointQueries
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


def _trimmed(objects: list[Object | None]) -> Objects:
    """The objects, without the free indices after the last."""
    while objects and objects[-1] is None:
        objects.pop()
    return Objects(objects)


def _find(objects: list[Object | None], key: int) -> tuple[int, Object]:
    """An object's index, and the object."""
    index = integer("object", key, 0, sys.maxsize if not objects else len(objects) - 1)
    if index >= len(objects) or (found := objects[index]) is None:
        raise ValueError(f"object {index} has been removed")
    return index, found


class Scene(Constructors, Queries, PointQueries, Exposures, Sweeps, Clashing):
    """Objects and their trees: built once, and then asked any number of times, from any thread.

    The arguments of a query broadcast over their leading axes, and its results have that shape.
    Numbers are float32 if every number of the scene and of the query is, and otherwise float64.

    Args:
        objects: What the scene holds. An object's index is its position here; `None` leaves one free.
        backend: "auto", "scalar", "simd", "gpu", or one of `adapters()`. All decide alike.
        dtype: float32 or float64 for the numbers of all results, whatever the input is. Decisions
            are still those of the input. Moves in float32 need starts that it can hold.

    Raises:
        RowError: If an array holds a bad value.
        BackendError: If the backend cannot run here.
    """

    def __init__(
        self,
        objects: Iterable[Object | None],
        *,
        backend: BackendName = "auto",
        dtype: DTypeLike | None = None,
    ) -> None:
        if not isinstance(objects, Iterable):
            raise TypeError(f"`objects` must be a list of Object, not {type(objects).__name__}")
        items = list(objects)
        for row, item in enumerate(items):
            if not isinstance(item, Object | None):
                raise TypeError(f"`objects` row {row}: {type(item).__name__} is not an Object")
        self._is_single = None if dtype is None else is_single(dtype)
        self._built = _native.Scene(_trimmed(items), backend, self._is_single)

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
        a: ArrayLike | None = None,
        b: ArrayLike | None = None,
        transform: ArrayLike | None = None,
        mask: int | None = None,
        world: int | EllipsisType | None = ...,
        poses: ArrayLike | None = None,
        masks: ArrayLike | None = None,
        worlds: ArrayLike | None = None,
    ) -> None:
        """Replaces an object's coordinates (row for row), transform, mask or world, or the `poses`,
        `masks` or `worlds` of its instances.

        It costs time for what changes, and the answers are those of a new scene. If the number of
        poses changes, any masks and worlds of the instances must be given again. `world=None` puts
        the object in all worlds. After an error the scene is as it was.

        Queries that other threads have begun finish on the old geometry. The whole scene is then
        built anew.
        """
        changes: dict[str, Any] = {"vertices": vertices, "triangles": triangles, "lo": lo, "hi": hi}
        changes |= {"centers": centers, "radii": radii, "transform": transform, "mask": mask}
        changes |= {"a": a, "b": b, "poses": poses, "masks": masks, "worlds": worlds}
        self.update_many({object: changes if world is ... else changes | {"world": world}})

    def update_many(self, changes: Mapping[int, Mapping[str, Any]]) -> None:
        """Updates several objects at once: `{0: {"transform": pose}, 3: ...}`."""
        with _UPDATING:
            before, has_same_labels = self._built.objects(), True
            objects, changed = list(before), []
            for key, fields in changes.items():
                index, old = _find(objects, key)
                given = {
                    name: it for name, it in fields.items() if it is not None or name == "world"
                }
                objects[index] = now = old._changed(given)
                has_same_labels &= now._label is old._label
                changed.append((index, list(given)))
            new = Objects(objects)
            if has_same_labels:
                new.keep_labels_of(before)
            if not self._built.try_update(new, changed):
                self._rebuild(objects)

    def insert(self, object: Object) -> int:
        """Adds an object, and returns its index: the lowest that is free."""
        if not isinstance(object, Object):
            raise TypeError(f"`object` must be an Object, not {type(object).__name__}")
        with _UPDATING:
            objects = [*self._built.objects(), None]
            index = objects.index(None)
            objects[index] = object
            if not self._built.try_insert(_trimmed(objects), index):
                self._rebuild(objects)
            return index

    def remove(self, object: int) -> None:
        """Takes an object out. No other object's index changes."""
        with _UPDATING:
            objects = list(self._built.objects())
            index, _ = _find(objects, object)
            objects[index] = None
            if not self._built.try_remove(_trimmed(objects), index):
                self._rebuild(objects)

    def _rebuild(self, objects: list[Object | None]) -> None:
        self._built = _native.Scene(_trimmed(objects), self.backend, self._is_single)

    @property
    def objects(self) -> tuple[Object, ...]:
        """The objects, as last updated. One that was removed before the last leaves `None`."""
        # Only callers who remove objects have to reckon with `None`.
        return cast("tuple[Object, ...]", self._built.objects())

    @property
    def backend(self) -> BackendName:
        """The backend that was asked for. A result's `report` names the one that ran."""
        return self._built.backend()

    @property
    def dtype(self) -> np.dtype[np.floating[Any]]:
        """The one chosen, or else float32 if every object is and has no transform or instances."""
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
        """The number of triangles in all objects and instances."""
        return self._built.counts()[0]

    @property
    def sphere_count(self) -> int:
        """The number of spheres in all objects and instances."""
        return self._built.counts()[1]

    @property
    def box_count(self) -> int:
        """The number of boxes in all objects and instances."""
        return self._built.counts()[2]

    @property
    def capsule_count(self) -> int:
        """The number of capsules in all objects and instances."""
        return self._built.counts()[3]

    @property
    def nbytes(self) -> int:
        """The memory that the scene and its objects hold on the host."""
        objects = (it for it in self._built.objects() if it is not None)
        held = (
            (*it._arrays.values(), *it._instances.values(), it._label.elements) for it in objects
        )
        arrays = {id(array): array for each in held for array in each if array is not None}
        return self._built.memory_bytes() + sum(array.nbytes for array in arrays.values())

    @property
    def _chosen_dtype(self) -> str | None:
        return None if self._is_single is None else self.dtype.name

    def __getstate__(self) -> dict[str, Any]:
        return _saved.stamp(objects=self.objects, backend=self.backend, dtype=self._chosen_dtype)

    def __setstate__(self, state: dict[str, Any]) -> None:
        _saved.check(state)
        Scene.__init__(self, state["objects"], backend=state["backend"], dtype=state.get("dtype"))

    def __repr__(self) -> str:
        triangles, spheres, boxes, capsules = self._built.counts()
        counts = f"{triangles} triangles, {spheres} spheres, {boxes} boxes"
        counts += f", {capsules} capsules" if capsules else ""
        return f"<Scene: {counts}; {self.backend}>"
