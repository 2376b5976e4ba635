"""Every point in every direction, and points to ask that of."""

from __future__ import annotations

import sys
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Flags, Indices, Reals, integer
from ._columns import Report, Result
from ._errors import SelfHitWarning
from ._options import ExposureOptions
from ._rows import data_frame
from ._skipping import unmasked

if TYPE_CHECKING:
    import pandas
    from typing_extensions import Unpack


COARSE = (
    "the numbers are too coarse for their place, as float32 is at survey coordinates, so rays may "
    "pass through real walls; use float64, or give a small distance as start_on_surface"
)
ASTRAY = (
    "many points see nothing, and are close to a surface without being on it; if their coordinates "
    "are rounded, give a little more than that rounding as start_on_surface"
)


class Exposure(Result):
    """What each point sees.

    Attributes:
        count: How many of its rays are not blocked.
        total: The sum of their weights, each times its cosine if that was asked for.
        visible: Whether each ray is not blocked, or `None` unless that was asked for. Its shape is
            that of the points, and then that of the directions.
    """

    count: Indices
    total: Reals
    visible: Flags | None
    _LEADING = "count"


@dataclass(frozen=True, eq=False)
class SurfacePoints:
    """Points on a scene's surfaces, each near enough to its own for `start_on_surface=True`.

    They are float64 whatever the scene. A mask or a slice selects some, as in
    `faces[faces.normal[:, 2] > 0.9]`.

    Attributes:
        point: Where each is, of shape (n, 3).
        normal: The unit normal, outward or to a triangle's front. It is zero where there is no area.
        area: The area that each stands for.
        object: The object that each is on.
        instance: Its instance, which is 0 for an ordinary object.
        index: The row in its object of the primitive that it is on, or of the vertex that it is.
    """

    point: NDArray[np.float64]
    normal: NDArray[np.float64]
    area: NDArray[np.float64]
    object: Indices
    instance: Indices
    index: Indices

    def __len__(self) -> int:
        return len(self.area)

    def __getitem__(self, rows: Any) -> SurfacePoints:
        return SurfacePoints(*(column[rows] for column in vars(self).values()))

    def to_pandas(self) -> pandas.DataFrame:
        """A copy as a table, as for `Hits`."""
        return data_frame(vars(self), np.ndim(self.area))


class Exposures:
    """The queries of a `Scene` for light and sight."""

    _built: _native.Scene

    def exposure(
        self,
        points: ArrayLike,
        directions: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        cosine: bool = False,
        visible: bool = False,
        *,
        targets: ArrayLike | None = None,
        **options: Unpack[ExposureOptions],
    ) -> Exposure:
        """How much every point sees of all the directions: sun, sky, occlusion or a viewshed.

        The answer is that of `any` on a ray for each point and direction, with `start_on_surface`,
        and for targets `end_on_surface`, on by default. Those rays are never stored.

        Args:
            points: Of shape (..., 3). The results have their leading shape.
            directions: Of shape (..., 3). They do not broadcast with the points: each meets each.
            normals: One for each point. A direction `d` with `normal · d <= 0` is then blocked.
            weights: What each direction adds to `total`. By default it is 1.
            cosine: Whether each weight is multiplied by the cosine to the normal.
            visible: Whether to keep a truth value for each ray, which takes a byte.
            targets: In place of `directions`: points to look at.
            **options: As for `cast`, with a value for each point; see `ExposureOptions`.

        Warns:
            SelfHitWarning: If many points are just behind a surface, as rounded ones are.
            RuntimeWarning: If the rounding of the numbers is large beside the scene.
        """
        rows: dict[str, Any] = {"points": points, "normals": normals, **options}
        rows = unmasked(rows) if options.get("skip_invalid") else rows
        given = {"directions": directions, "targets": targets}
        given |= {"weights": weights, "cosine": cosine, "visible": visible}
        columns = _native.exposure(self._built, rows.pop("points"), given | rows)
        is_coarse, is_astray = columns.pop("_is_coarse"), Report(*columns["_report"]).self_hits
        if options.get("start_on_surface") is None:
            if is_coarse:
                warnings.warn(COARSE, RuntimeWarning, stacklevel=2)
            if is_astray:
                warnings.warn(ASTRAY, SelfHitWarning, stacklevel=2)
        shape, seen = (*columns["count"].shape, *columns.pop("_each")), columns.get("visible")
        return Exposure(columns | {"visible": None if seen is None else seen.reshape(shape)})

    def face_points(self) -> SurfacePoints:
        """The centroid, normal and area of every triangle, by object, instance and row."""
        return self._surface_points("faces")

    def vertex_points(self) -> SurfacePoints:
        """Every vertex of every mesh, likewise. Each corner of a soup is a vertex of its own.

        Its normal is the mean of its faces', weighted by their angles there, or zero where they
        cancel. It has a third of their area.
        """
        return self._surface_points("vertices")

    def sample_points(self, count: int, seed: int = 0) -> SurfacePoints:
        """Random points on all surfaces, buried ones included, each standing for the same area.

        Each primitive gets its share of `count` to within two points. The same `seed` gives the
        same points.
        """
        count, seed = integer("count", count, 0, sys.maxsize), integer("seed", seed, 0, 2**64 - 1)
        return self._surface_points("sample", count, seed)

    def _surface_points(self, kind: str, count: int = 0, seed: int = 0) -> SurfacePoints:
        point, normal, area, *indices = _native.surface_points(self._built, kind, count, seed)
        signed = (column.view(np.int32) for column in indices)
        return SurfacePoints(point.reshape(-1, 3), normal.reshape(-1, 3), area, *signed)
