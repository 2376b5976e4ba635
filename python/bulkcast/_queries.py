"""What rays can ask of a scene."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arrays import Flags, Indices, is_single
from ._errors import SelfHitWarning
from ._options import RayOptions, ScanOptions
from ._results import Bounces, Crossings, Hits
from ._sensors import Sensor
from ._skipping import ray_call

if TYPE_CHECKING:
    from typing_extensions import Unpack

SELF_HITS = (
    "many rays hit the very surface that they start or end on; give start_on_surface=True for rays "
    "that start on one, and end_on_surface=True for segments that end on one (or False to keep "
    "such hits)"
)


def _hinted(columns: dict[str, Any], options: RayOptions) -> dict[str, Any]:
    has_self_hits = columns["_report"][4]
    if has_self_hits and all(
        options.get(name) is None for name in ("start_on_surface", "end_on_surface")
    ):
        warnings.warn(SELF_HITS, SelfHitWarning, stacklevel=3)
    return columns


class Queries:
    """The queries of a `Scene` that take rays."""

    _built: _native.Scene

    def cast(
        self,
        origins: ArrayLike,
        directions: ArrayLike | None = None,
        *,
        details: bool | None = None,
        **options: Unpack[RayOptions],
    ) -> Hits:
        """Each ray's hit of least `t`. Ties go to the lowest object, instance and primitive.

        Args:
            origins: Where the rays start, of shape (..., 3).
            directions: Where they point. `t` is a distance only if these have length 1.
            details: When to compute `point`, `normal`, `uv` and `face`. By default it is when one
                is first read, for which the result keeps a record of the rays. `True` computes
                them at once; `False` never does, and keeps no record.
            **options: `ends`, `tmin`, `tmax`, `sides`, `solid`, `start_on_surface`,
                `end_on_surface`, `masks`, `worlds`, `ignore`, `ignore_object`,
                `ignore_instance` and `skip_invalid`; see `RayOptions`.

        Warns:
            SelfHitWarning: If many rays hit the surface that they start or end on, and neither of
                those two options is given, nor `ignore`.
        """
        call = ray_call(origins, directions, options)
        return Hits(_hinted(_native.cast(self._built, call, details), options))

    def scan(
        self,
        sensor: Sensor,
        *,
        details: bool = False,
        dtype: DTypeLike = np.float64,
        **options: Unpack[ScanOptions],
    ) -> Hits:
        """As `cast(*sensor.rays(dtype))`, without storing the rays.

        Args:
            sensor: A camera or a lidar, at one pose or many.
            details: Whether to compute `point`, `normal`, `uv` and `face`.
            dtype: That of the rays. float32 is faster, and a GPU makes such rays itself. But it
                rounds their origins too: by up to 25 cm at survey coordinates.
            **options: See `ScanOptions`.
        """
        if not isinstance(sensor, Sensor):
            raise TypeError(f"`sensor` must be a Sensor, not {type(sensor).__name__}")
        return Hits(_native.scan(self._built, sensor, options, details, is_single(dtype)))

    def any(
        self, origins: ArrayLike, directions: ArrayLike | None = None, **options: Unpack[RayOptions]
    ) -> Flags:
        """Whether `cast` would find a hit for each ray. It stops at the first that it meets."""
        call = ray_call(origins, directions, options)
        hit: Flags = _hinted(_native.any(self._built, call), options)["hit"]
        return hit

    def count(
        self, origins: ArrayLike, directions: ArrayLike | None = None, **options: Unpack[RayOptions]
    ) -> Indices:
        """How many surfaces each ray crosses. The arguments are those of `cast`.

        A crossing through a shared edge or vertex counts once, and a graze counts 0 or 2, so a ray
        from outside a closed mesh has an even count.
        """
        call = ray_call(origins, directions, options)
        count: Indices = _hinted(_native.count(self._built, call), options)["count"]
        return count

    def all(
        self,
        origins: ArrayLike,
        directions: ArrayLike | None = None,
        *,
        details: bool = True,
        **options: Unpack[RayOptions],
    ) -> Crossings:
        """Every crossing that `count` counts. `details=False` leaves out `point` and the like."""
        call = ray_call(origins, directions, options)
        return Crossings(_hinted(_native.crossings(self._built, call, details), options))

    def bounce_origins(
        self, origins: ArrayLike, directions: ArrayLike | None = None, **options: Unpack[RayOptions]
    ) -> Bounces:
        """What `cast` gives, and for each hit an `origin` for a bounce or a shadow ray.

        That point is a few units in the last place before the hit, and an exact test has shown it
        to be on the near side of every surface. No offset has to be chosen.
        """
        call = ray_call(origins, directions, options)
        return Bounces(_hinted(_native.bounce(self._built, call), options))
