"""Queries over chunked arrays, on one machine or a cluster. Needs the extra `bulkcast[dask]`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

try:
    import dask.array as da
    from dask.delayed import delayed
    from distributed import Client, get_client
except ImportError as error:
    raise ImportError("bulkcast.dask needs Dask: pip install 'bulkcast[dask]'") from error

from ._chunks import Mapped, map_query
from ._options import FillRule, MoverOptions, RayOptions
from ._results import DETAILS
from ._scene import Scene
from ._shipping import Parcel

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

__all__ = ["Crossings", "DaskScene", "Hits", "Impacts", "Moves", "Nearest", "Places", "Pushes"]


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


class Places(NamedTuple):
    """The columns of `bulkcast.Places`, as Dask arrays."""

    inside: da.Array
    on_surface: da.Array


class Nearest(NamedTuple):
    """The columns of `bulkcast.Nearest`, as Dask arrays."""

    found: da.Array
    distance: da.Array
    primitive: da.Array
    object: da.Array
    point: da.Array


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


class Pushes(NamedTuple):
    """The columns of `bulkcast.Pushes`, as Dask arrays."""

    end: da.Array
    freed: da.Array
    stuck: da.Array


class DaskScene:
    """A scene whose queries take and give Dask arrays, with a task for each chunk.

    The methods have the arguments of `Scene`'s. Leading axes may be chunked in any way, and NumPy
    arrays and lists broadcast with Dask arrays. Later updates of `scene` are not followed.

    The scene is sent to each worker once, and built there once, also on workers that join or
    restart later. It stays until `close` or the end of a `with` block.

    Args:
        scene: What to query.
        client: The cluster. By default it is the current client, or else Dask's local scheduler.
    """

    def __init__(self, scene: Scene, client: Client | None = None) -> None:
        if not isinstance(scene, Scene):
            raise TypeError(f"`scene` must be a Scene, not {type(scene).__name__}")
        try:
            self._client: Client | None = client or get_client()
        except ValueError:
            self._client = None
        # It answers in the types that the scene does.
        self._stand_in = Scene.soup(np.empty((0, 3, 3), scene.dtype))
        parcel = Parcel(scene)
        self._name = parcel.name
        if self._client is None:
            self._handle = delayed(parcel, name=parcel.name, traverse=False)
        else:
            self._client.register_plugin(parcel, name=parcel.name)
            self._handle = parcel.name

    def close(self) -> None:
        """Frees the scene on the cluster. Results that were not computed no longer can be."""
        client, self._client = self._client, None
        if client is not None and client.status == "running":
            client.unregister_worker_plugin(self._name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def cast(
        self,
        origins: Any,
        directions: Any = None,
        *,
        details: bool = True,
        **options: Unpack[RayOptions],
    ) -> Hits:
        """As `Scene.cast`. `details=False` leaves out `point` and the like, which saves time."""
        # Details that are put off leave `t` with the very bits of a plain `Scene.cast`.
        when = None if details else False
        given = {"origins": origins, "directions": directions, "details": when, **options}
        return Hits(**self._map("cast", _wanted(Hits._fields, details), given).columns())

    def any(self, origins: Any, directions: Any = None, **options: Unpack[RayOptions]) -> da.Array:
        """As `Scene.any`."""
        given = {"origins": origins, "directions": directions, **options}
        return self._map("any", ("hit",), given).columns()["hit"]

    def count(
        self, origins: Any, directions: Any = None, **options: Unpack[RayOptions]
    ) -> da.Array:
        """As `Scene.count`."""
        given = {"origins": origins, "directions": directions, **options}
        return self._map("count", ("count",), given).columns()["count"]

    def all(
        self,
        origins: Any,
        directions: Any = None,
        *,
        details: bool = True,
        **options: Unpack[RayOptions],
    ) -> Crossings:
        """As `Scene.all`, chunk after chunk. `ray` numbers the rays of the whole batch."""
        given = {"origins": origins, "directions": directions, "details": details, **options}
        return Crossings(**self._map("all", _wanted(Crossings._fields, details), given).flat())

    def contains(self, points: Any, *, rule: FillRule = "even-odd", masks: Any = None) -> da.Array:
        """As `Scene.contains`."""
        return self.locate(points, rule=rule, masks=masks).inside

    def locate(self, points: Any, *, rule: FillRule = "even-odd", masks: Any = None) -> Places:
        """As `Scene.locate`."""
        given = {"points": points, "rule": rule, "masks": masks}
        return Places(**self._map("locate", Places._fields, given).columns())

    def nearest(self, points: Any, **options: Any) -> Nearest:
        """As `Scene.nearest`."""
        given = {"points": points, **options}
        return Nearest(**self._map("nearest", Nearest._fields, given).columns())

    def sweep(self, positions: Any, to: Any, **options: Unpack[MoverOptions]) -> Impacts:
        """As `Scene.sweep`."""
        given = {"positions": positions, "to": to, **options}
        return Impacts(**self._map("sweep", Impacts._fields, given).columns())

    def overlaps(self, positions: Any, **options: Unpack[MoverOptions]) -> da.Array:
        """As `Scene.overlaps`."""
        given = {"positions": positions, **options}
        return self._map("overlaps", ("overlapped",), given).columns()["overlapped"]

    def move_to(self, positions: Any, to: Any, **options: Any) -> Moves:
        """As `Scene.move_to`, without `contacts` and `corners`."""
        given = {"positions": positions, "to": to, **options}
        return Moves(**self._map("move_to", Moves._fields, given).columns())

    def slide(self, positions: Any, to: Any, **options: Any) -> Moves:
        """As `Scene.slide`, without `contacts` and `corners`."""
        given = {"positions": positions, "to": to, **options}
        return Moves(**self._map("slide", Moves._fields, given).columns())

    def push_out(self, positions: Any, **options: Unpack[MoverOptions]) -> Pushes:
        """As `Scene.push_out`."""
        given = {"positions": positions, **options}
        return Pushes(**self._map("push_out", Pushes._fields, given).columns())

    def _map(self, method: str, columns: tuple[str, ...], given: dict[str, Any]) -> Mapped:
        return map_query(self._handle, self._stand_in, method, columns, given)


def _wanted(fields: tuple[str, ...], details: bool) -> tuple[str, ...]:
    return tuple(name for name in fields if details or name not in DETAILS)
