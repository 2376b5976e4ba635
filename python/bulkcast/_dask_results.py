"""What queries through Dask return.

They are named tuples, which `dask.compute` takes as they are. Callers may unpack them, so `instance`
is an attribute outside the tuple.
"""

from __future__ import annotations

from dataclasses import make_dataclass
from typing import Any, NamedTuple

import dask.array as da
import numpy as np


def _only_instance(primitive: da.Array) -> da.Array:
    instance: da.Array = (primitive >= 0).astype(np.int32) - 1
    return instance


class Hits(NamedTuple):
    """The columns of `bulkcast.Hits`, as Dask arrays. The details are `None` if not asked for."""

    hit: da.Array
    t: da.Array
    primitive: da.Array
    object: da.Array
    front: da.Array
    point: da.Array | None = None
    normal: da.Array | None = None
    uv: da.Array | None = None
    face: da.Array | None = None

    @property
    def instance(self) -> da.Array:
        """The instance that is named in each row."""
        return _only_instance(self.primitive)


class Crossings(NamedTuple):
    """The flat columns of `bulkcast.Crossings`, as Dask arrays of unknown length."""

    ray: da.Array
    t: da.Array
    primitive: da.Array
    object: da.Array
    front: da.Array
    point: da.Array | None = None
    normal: da.Array | None = None
    uv: da.Array | None = None
    face: da.Array | None = None

    @property
    def instance(self) -> da.Array:
        """The instance that is named in each row."""
        return _only_instance(self.primitive)


class Places(NamedTuple):
    """The columns of `bulkcast.Places`, as Dask arrays."""

    inside: da.Array
    on_surface: da.Array


class Exposure(NamedTuple):
    """The columns of `bulkcast.Exposure`, as Dask arrays. `visible` is `None` if not asked for."""

    count: da.Array  # type: ignore[assignment]
    total: da.Array
    visible: da.Array | None = None


class Nearest(NamedTuple):
    """The columns of `bulkcast.Nearest`, as Dask arrays."""

    found: da.Array
    distance: da.Array
    primitive: da.Array
    object: da.Array
    point: da.Array

    @property
    def instance(self) -> da.Array:
        """The instance that is named in each row."""
        return _only_instance(self.primitive)


class Nearby(NamedTuple):
    """The flat columns of `bulkcast.Nearby`, as Dask arrays of unknown length."""

    row: da.Array
    object: da.Array
    instance: da.Array
    primitive: da.Array


class Impacts(NamedTuple):
    """The columns of `bulkcast.Impacts`, as Dask arrays."""

    hit: da.Array
    t: da.Array
    overlapped: da.Array
    primitive: da.Array
    object: da.Array
    point: da.Array
    normal: da.Array
    face: da.Array

    @property
    def instance(self) -> da.Array:
        """The instance that is named in each row."""
        return _only_instance(self.primitive)


class Overlaps(NamedTuple):
    """The flat columns of `bulkcast.Overlaps`, as Dask arrays of unknown length."""

    row: da.Array
    object: da.Array
    instance: da.Array
    primitive: da.Array
    depth: da.Array
    normal: da.Array


class Moves(NamedTuple):
    """The columns of `bulkcast.Moves` that have a row for each mover, as Dask arrays."""

    end: da.Array
    exhausted: da.Array
    hit: da.Array
    t: da.Array
    overlapped: da.Array
    primitive: da.Array
    object: da.Array
    point: da.Array
    normal: da.Array
    face: da.Array

    @property
    def instance(self) -> da.Array:
        """The instance that is named in each row."""
        return _only_instance(self.primitive)


class Pushes(NamedTuple):
    """The columns of `bulkcast.Pushes`, as Dask arrays."""

    end: da.Array
    freed: da.Array
    stuck: da.Array


class Walks(NamedTuple):
    """The columns of `bulkcast.Walks` that have a row for each mover, as Dask arrays."""

    end: da.Array
    grounded: da.Array
    ground_object: da.Array
    ground_instance: da.Array
    ground_primitive: da.Array
    ground_point: da.Array
    ground_normal: da.Array
    freed: da.Array
    stuck: da.Array


def _with_instance(base: Any) -> Any:
    """A subclass that stores `instance`. Dask rebuilds a dataclass from all of its fields."""

    def new(cls: type, *columns: Any, **named: Any) -> Any:
        size = len(base._fields)
        instance = columns[size] if columns[size:] else named.pop("instance", None)
        self = base.__new__(cls, *columns[:size], **named)
        self.instance = instance
        return self

    def replace(self: Any, **changes: Any) -> Any:
        return type(self)(**{**self._asdict(), "instance": self.instance, **changes})

    kind = make_dataclass(
        f"Instance{base.__name__}",
        [*base._fields, "instance"],
        bases=(base,),
        namespace={"__new__": new, "_replace": replace, "instance": None},
        init=False,
        repr=False,
        eq=False,
    )
    kind.__module__ = __name__
    return kind


# Pickles find them by these names.
InstanceHits = _with_instance(Hits)
InstanceCrossings = _with_instance(Crossings)
InstanceNearest = _with_instance(Nearest)
InstanceImpacts = _with_instance(Impacts)
InstanceMoves = _with_instance(Moves)

WITH_INSTANCE: dict[type, Any] = {
    Hits: InstanceHits,
    Crossings: InstanceCrossings,
    Nearest: InstanceNearest,
    Impacts: InstanceImpacts,
    Moves: InstanceMoves,
}
