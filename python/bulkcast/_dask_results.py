"""What queries through Dask return.

They are named tuples, which `dask.compute` takes as they are. Callers may unpack them, so what
was added later, such as `instance`, is an attribute outside the tuple.
"""

from __future__ import annotations

from dataclasses import make_dataclass
from typing import Any, NamedTuple

import dask.array as da
import numpy as np

from ._rows import data_frame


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

    @property
    def normal(self) -> da.Array | None:
        """The unit normal at each point. It is `None` without details."""
        return None

    @property
    def uv(self) -> da.Array | None:
        """The weights of a triangle's second and third corner, likewise."""
        return None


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


def _columns_of(result: Any) -> dict[str, Any]:
    """Those in the tuple and those outside it."""
    outside = {"instance": result.instance} if hasattr(result, "instance") else {}
    return {**result._asdict(), **outside, **getattr(result, "__dict__", {})}


def _row_axes(result: Any) -> int:
    return int(min(it.ndim for it in result if it is not None))


def _select(self: Any, key: Any) -> Any:
    """An array selects rows. A number or a slice selects columns, as in any tuple."""
    if not isinstance(key, list | np.ndarray | da.Array) or np.ndim(key) == 0:
        return tuple.__getitem__(self, key)
    columns = self._asdict() | getattr(self, "__dict__", {})
    return type(self)(**{name: it if it is None else it[key] for name, it in columns.items()})


def _to_pandas(self: Any) -> Any:
    """Computes it, and gives the table that `bulkcast.Hits.to_pandas` does."""
    columns = {name: it for name, it in _columns_of(self).items() if it is not None}
    columns.pop("visible", None)
    return data_frame(da.compute(columns)[0], _row_axes(self))


# A named tuple's class can have no other base.
for _kind in (
    *(Hits, Crossings, Places, Exposure, Nearest, Nearby),
    *(Impacts, Overlaps, Moves, Pushes, Walks),
):
    _kind.__getitem__ = _select  # type: ignore[method-assign]
    _kind.to_pandas = _to_pandas  # type: ignore[union-attr]


def _extended(base: Any, *more: str) -> Any:
    """A subclass that stores `instance` and `more`. Dask rebuilds a dataclass from all of its fields."""
    outside, size = ("instance", *more), len(base._fields)

    def new(cls: type, *columns: Any, **named: Any) -> Any:
        attributes = {name: named.pop(name, None) for name in outside}
        self = base.__new__(cls, *columns[:size], **named)
        vars(self).update(attributes | dict(zip(outside, columns[size:], strict=False)))
        return self

    def replace(self: Any, **changes: Any) -> Any:
        return type(self)(**(_columns_of(self) | changes))

    kind = make_dataclass(
        f"Instance{base.__name__}",
        [*base._fields, *outside],
        bases=(base,),
        namespace={"__new__": new, "_replace": replace} | dict.fromkeys(outside),
        init=False,
        repr=False,
        eq=False,
    )
    kind.__module__ = __name__
    return kind


# Pickles find them by these names.
InstanceHits = _extended(Hits)
InstanceCrossings = _extended(Crossings)
InstanceNearest = _extended(Nearest, "normal", "uv")
InstanceImpacts = _extended(Impacts)
InstanceMoves = _extended(Moves)

EXTENDED: dict[type, Any] = {
    Hits: InstanceHits,
    Crossings: InstanceCrossings,
    Nearest: InstanceNearest,
    Impacts: InstanceImpacts,
    Moves: InstanceMoves,
}
