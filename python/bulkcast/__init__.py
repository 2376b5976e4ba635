"""Millions of geometric questions a call, from NumPy to NumPy, with every decision exact.

>>> import bulkcast
>>> scene = bulkcast.Scene.mesh([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]])
>>> hits = scene.cast([[0.5, 0.5, 2], [0.6, 0.6, 2]], [0, 0, -1])
>>> hits.t.tolist(), hits.primitive.tolist()
([2.0, inf], [0, -1])

`bulkcast.trimesh` plugs into trimesh, and `bulkcast.dask` spreads queries over a cluster.
"""

import importlib
from typing import TYPE_CHECKING

from . import _native, directions
from ._clashes import Clashes, EdgeCounts, Intersections
from ._columns import Report
from ._engine import Backend, adapters, backends, get_threads, last_report, set_threads
from ._errors import (
    BackendError,
    FileWarning,
    OpenMeshWarning,
    OrientationWarning,
    RowError,
    SelfHitWarning,
)
from ._exposure import Exposure, SurfacePoints
from ._files import load_points
from ._grid import Grid
from ._heights import HeightOptions
from ._impacts import Corners, Impacts, Moves, Overlaps, PairImpacts, Pushes, Touches, Walks
from ._mover_mesh import MoverMesh
from ._object import Object
from ._options import (
    ExposureOptions,
    MoverOptions,
    PointOptions,
    RayOptions,
    ScanOptions,
    Visibility,
)
from ._pairs import pairs, sweep_pairs
from ._results import Bounces, Contacts, Crossings, Hits, Nearby, Nearest, Places
from ._scene import Scene
from ._sensors import Sensor, lidar, orthographic, pinhole

__version__: str = _native.VERSION

__all__ = [
    "Backend",
    "BackendError",
    "Bounces",
    "Clashes",
    "Contacts",
    "Corners",
    "Crossings",
    "EdgeCounts",
    "Exposure",
    "ExposureOptions",
    "FileWarning",
    "Grid",
    "HeightOptions",
    "Hits",
    "Impacts",
    "Intersections",
    "MoverMesh",
    "MoverOptions",
    "Moves",
    "Nearby",
    "Nearest",
    "Object",
    "OpenMeshWarning",
    "OrientationWarning",
    "Overlaps",
    "PairImpacts",
    "Places",
    "PointOptions",
    "Pushes",
    "RayOptions",
    "Report",
    "RowError",
    "ScanOptions",
    "Scene",
    "SelfHitWarning",
    "Sensor",
    "SurfacePoints",
    "Touches",
    "Visibility",
    "Walks",
    "adapters",
    "backends",
    "directions",
    "get_threads",
    "last_report",
    "lidar",
    "load_points",
    "orthographic",
    "pairs",
    "pinhole",
    "set_threads",
    "sweep_pairs",
]

if TYPE_CHECKING:
    from . import dask as dask
    from . import trimesh as trimesh
else:

    def __getattr__(name: str) -> object:
        if name in ("dask", "trimesh"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
