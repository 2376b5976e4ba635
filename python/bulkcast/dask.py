"""Queries over chunked arrays, on one machine or a cluster. Needs the extra `bulkcast[dask]`."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

try:
    import dask.array as da
    from dask.delayed import delayed
    from distributed import Client, get_client
except ImportError as error:
    raise ImportError("bulkcast.dask needs Dask: pip install 'bulkcast[dask]'") from error

from ._arrays import exactly, matrices
from ._chunks import Mapped, map_interpolation, map_query
from ._columns import DETAILS
from ._dask_results import (
    EXTENDED,
    Crossings,
    Exposure,
    Hits,
    Impacts,
    Moves,
    Nearby,
    Nearest,
    Overlaps,
    Places,
    Pushes,
    Walks,
)
from ._interpolation import VertexValues, tables_of
from ._options import ExposureOptions, FillRule, MoverOptions, PointOptions, RayOptions
from ._scene import Scene
from ._sensors import Sensor
from ._shipping import Parcel

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

__all__ = [
    "Crossings",
    "DaskScene",
    "Exposure",
    "Hits",
    "Impacts",
    "Moves",
    "Nearby",
    "Nearest",
    "Overlaps",
    "Places",
    "Pushes",
    "Walks",
]

_Result = TypeVar("_Result")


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
        self._stand_in = Scene.soup(np.empty((0, 3, 3), scene.dtype), dtype=scene._chosen_dtype)
        self._has_instances = scene._built.has_instances()
        self._vertex_counts = scene._built.objects().topology.sizes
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
        return self._ask(Hits, "cast", given, details)

    def scan(self, sensor: Sensor, pose: Any, *, details: bool = False, **options: Any) -> Hits:
        """As `Scene.scan` of `sensor.at(pose)`, with a task for each chunk of the poses."""
        pose = pose if isinstance(pose, da.Array) else da.asarray(matrices("pose", pose))
        if pose.shape[-2:] == (3, 4):
            last = da.broadcast_to(np.array([0, 0, 0, 1], pose.dtype), (*pose.shape[:-2], 1, 4))
            pose = da.concatenate([pose, last], axis=-2)
        if pose.shape[-2:] != (4, 4):
            raise ValueError(f"`pose` must have shape (..., 4, 4) or (..., 3, 4), not {pose.shape}")
        rows = pose.rechunk({pose.ndim - 2: 4, pose.ndim - 1: 4}).reshape(*pose.shape[:-2], 16)
        given = {"sensor": sensor, "pose": rows, "details": details, **options}
        return self._ask(Hits, "scan", given, details)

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
        return self._ask(Crossings, "all", given, details)

    def exposure(
        self,
        points: Any,
        directions: Any = None,
        normals: Any = None,
        weights: Any = None,
        cosine: bool = False,
        visible: bool = False,
        *,
        targets: Any = None,
        **options: Unpack[ExposureOptions],
    ) -> Exposure:
        """As `Scene.exposure`. Each task has a chunk of the points, and all of the directions."""
        shared = {"directions": directions, "targets": targets, "weights": weights}
        given = {
            name: it.compute() if isinstance(it, da.Array) else copy.deepcopy(it)
            for name, it in shared.items()
        }
        given |= {"points": points, "normals": normals, "cosine": cosine, "visible": visible}
        columns = Exposure._fields[: 3 if visible else 2]
        return Exposure(**self._map("exposure", columns, {**given, **options}).columns())

    def contains(
        self,
        points: Any,
        *,
        rule: FillRule = "even-odd",
        ignore_surface: Any = False,
        **options: Unpack[PointOptions],
    ) -> da.Array:
        """As `Scene.contains`."""
        return self.locate(points, rule=rule, ignore_surface=ignore_surface, **options).inside

    def locate(
        self,
        points: Any,
        *,
        rule: FillRule = "even-odd",
        ignore_surface: Any = False,
        **options: Unpack[PointOptions],
    ) -> Places:
        """As `Scene.locate`."""
        given = {"points": points, "rule": rule, "ignore_surface": ignore_surface, **options}
        return self._ask(Places, "locate", given)

    def nearest(self, points: Any, *, details: bool = True, **options: Any) -> Nearest:
        """As `Scene.nearest`."""
        given = {"points": points, "details": details, **options}
        return self._ask(Nearest, "nearest", given, details)

    def interpolate(self, result: Hits | Crossings | Nearest, values: VertexValues) -> da.Array:
        """As `bulkcast.Hits.interpolate`, for a result of this scene. Each task has all `values`."""
        if result.uv is None:
            raise ValueError("interpolate needs `uv`: run the query with details=True")
        tables = tables_of(values, self._vertex_counts)
        return map_interpolation(self._handle, tables, result.object, result.primitive, result.uv)

    def winding_number(
        self, points: Any, tolerance: float | None = None, **options: Unpack[PointOptions]
    ) -> da.Array:
        """As `Scene.winding_number`."""
        given = {"points": points, "tolerance": tolerance, **options}
        return self._map("winding_number", ("winding",), given).columns()["winding"]

    def within(self, points: Any, radius: Any, **options: Unpack[PointOptions]) -> Nearby:
        """As `Scene.within`, chunk after chunk. `row` numbers the points of the whole batch."""
        given = {"points": points, "radius": radius, **options}
        return Nearby(**self._map("within", Nearby._fields, given).flat())

    def sweep(self, positions: Any, to: Any, **options: Unpack[MoverOptions]) -> Impacts:
        """As `Scene.sweep`."""
        given = {"positions": positions, "to": to, **options}
        return self._ask(Impacts, "sweep", given)

    def overlaps(self, positions: Any, **options: Unpack[MoverOptions]) -> da.Array:
        """As `Scene.overlaps`."""
        given = {"positions": positions, **options}
        return self._map("overlaps", ("overlapped",), given).columns()["overlapped"]

    def overlapping(self, positions: Any, **options: Unpack[MoverOptions]) -> Overlaps:
        """As `Scene.overlapping`, chunk after chunk. `row` numbers the movers of the whole batch."""
        given = {"positions": positions, **options}
        return Overlaps(**self._map("overlapping", Overlaps._fields, given).flat())

    def move_to(self, positions: Any, to: Any, **options: Any) -> Moves:
        """As `Scene.move_to`, without `contacts` and `corners`."""
        given = {"positions": positions, "to": to, **options}
        return self._ask(Moves, "move_to", given)

    def slide(self, positions: Any, to: Any, **options: Any) -> Moves:
        """As `Scene.slide`, without `contacts` and `corners`."""
        given = {"positions": positions, "to": to, **options}
        return self._ask(Moves, "slide", given)

    def push_out(self, positions: Any, **options: Unpack[MoverOptions]) -> Pushes:
        """As `Scene.push_out`."""
        given = {"positions": positions, **options}
        return self._ask(Pushes, "push_out", given)

    def walk(self, positions: Any, to: Any, *, up: Any = (0.0, 0.0, 1.0), **options: Any) -> Walks:
        """As `Scene.walk`, without `contacts`."""
        given = {"positions": positions, "to": to, "up": exactly("up", up, (3,)), **options}
        return self._ask(Walks, "walk", given)

    def _map(self, method: str, columns: tuple[str, ...], given: dict[str, Any]) -> Mapped:
        return map_query(self._handle, self._stand_in, method, columns, given)

    def _ask(
        self, result: type[_Result], method: str, given: dict[str, Any], details: bool = True
    ) -> _Result:
        is_extended = self._has_instances or (result is Nearest and details)
        kind: Any = EXTENDED.get(result, result) if is_extended else result
        names = getattr(kind, "__dataclass_fields__", kind._fields)
        optional = ("normal", "uv") if result is Nearest else DETAILS
        columns = tuple(name for name in names if details or name not in optional)
        mapped = self._map(method, columns, given)
        answer: _Result = kind(**(mapped.flat() if method == "all" else mapped.columns()))
        return answer
