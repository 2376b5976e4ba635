"""What points can ask of a scene."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from . import _native
from ._arrays import Flags, Reals, exactly
from ._columns import Report
from ._errors import OpenMeshWarning, OrientationWarning
from ._grid import Grid
from ._options import FillRule, PointOptions
from ._results import Nearby, Nearest, Places
from ._skipping import unmasked

if TYPE_CHECKING:
    from typing_extensions import Unpack

OPEN_MESH = (
    "a mesh is not closed, so it has no true inside; it was judged by crossings along +x, but "
    'rule="winding" is made for such meshes'
)
INCONSISTENT = (
    "a mesh has neighbouring triangles that face opposite ways, so its winding number does not "
    "tell inside from outside; orient them consistently"
)


def _call(
    points: ArrayLike | Grid,
    rule: FillRule,
    options: PointOptions,
    name: str = "",
    value: Any = None,
) -> tuple[_native._PointCall, Any]:
    """The points with their options, and the `value` of a query's own argument for each."""
    if isinstance(points, Grid):
        return ([points.x, points.y, points.z], rule, options), value
    if not options.get("skip_invalid"):
        return ([points], rule, options), value
    given = unmasked({"points": points, name: value, **options})
    return ([given["points"]], rule, {key: given[key] for key in options}), given[name]


def _warned(columns: dict[str, Any]) -> dict[str, Any]:
    report = Report(*columns["_report"])
    if report.open_mesh:
        warnings.warn(OPEN_MESH, OpenMeshWarning, stacklevel=3)
    if report.inconsistent_orientation:
        warnings.warn(INCONSISTENT, OrientationWarning, stacklevel=3)
    return columns


class PointQueries:
    """The queries of a `Scene` that take points."""

    _built: _native.Scene

    def contains(
        self,
        points: ArrayLike | Grid,
        *,
        rule: FillRule = "even-odd",
        ignore_surface: ArrayLike | None = False,
        **options: Unpack[PointOptions],
    ) -> Flags:
        """Whether each point is in an object or on a surface. `locate` tells those apart.

        Args:
            points: Of shape (..., 3), or a `Grid`.
            rule: What a mesh holds. With "nonzero", parts of it that overlap stay filled.
                "winding" is for meshes with holes: it holds a point if its winding number there
                is 1/2 or more in magnitude, less 2**-32.
            ignore_surface: Leaves out each sphere, box, capsule or mesh whose surface is within
                this distance of the point. `True` allows for the rounding of a computed point.
            **options: What each point sees; see `PointOptions`.

        Warns:
            OpenMeshWarning: If a mesh is not closed, unless the rule is "winding".
            OrientationWarning: Under that rule, if a mesh is not oriented consistently.
        """
        call = _call(points, rule, options, "ignore_surface", ignore_surface)
        inside: Flags = _warned(_native.locate(self._built, *call, False))["inside"]
        return inside

    def locate(
        self,
        points: ArrayLike | Grid,
        *,
        rule: FillRule = "even-odd",
        ignore_surface: ArrayLike | None = False,
        **options: Unpack[PointOptions],
    ) -> Places:
        """As `contains`, and also says which points are exactly on a surface."""
        call = _call(points, rule, options, "ignore_surface", ignore_surface)
        return Places(_warned(_native.locate(self._built, *call, True)))

    def nearest(
        self,
        points: ArrayLike | Grid,
        *,
        signed: bool = False,
        max_distance: ArrayLike | None = None,
        rule: FillRule = "even-odd",
        details: bool = True,
        **options: Unpack[PointOptions],
    ) -> Nearest:
        """The point of any surface, buried or not, that is nearest to each point.

        Args:
            points: Of shape (..., 3), or a `Grid`.
            signed: Whether distances are negative inside, as `contains` judges it.
            max_distance: A point that is farther than this from every surface finds nothing.
            rule: As for `contains`.
            details: Whether to compute `normal` and `uv`.
            **options: As for `contains`.
        """
        call, limits = _call(points, rule, options, "max_distance", max_distance)
        return Nearest(_warned(_native.nearest(self._built, call, signed, limits, details)))

    def winding_number(
        self,
        points: ArrayLike | Grid,
        tolerance: float | None = None,
        **options: Unpack[PointOptions],
    ) -> Reals:
        """The generalised winding number: the signed solid angle of all meshes, over 4π.

        It is 1 within a closed mesh that faces outwards and 0 outside, and changes smoothly across
        a hole. It is NaN on a mesh. Spheres, boxes and capsules have no part in it.

        Args:
            points: Of shape (..., 3), or a `Grid`.
            tolerance: The absolute error that is allowed, in place of 1e-4 in float32 and 1e-9 in
                float64. From about 0.01 on, meshes with many holes take far less time.
            **options: As for `contains`.

        Warns:
            OrientationWarning: If a mesh's triangles are not oriented consistently.
        """
        error = None if tolerance is None else float(exactly("tolerance", tolerance, ()))
        call, _ = _call(points, "winding", options)
        winding: Reals = _warned(_native.winding_number(self._built, call, error))["winding"]
        return winding

    def within(
        self, points: ArrayLike, radius: ArrayLike, **options: Unpack[PointOptions]
    ) -> Nearby:
        """All primitives that are at most `radius` from each point. All but triangles are solid.

        Args:
            points: Of shape (..., 3).
            radius: One for all points, or an array that broadcasts with them.
            **options: As for `contains`.

        Raises:
            MemoryError: If the answer cannot fit. The message gives its size.
        """
        call = _call(points, "even-odd", options, "radius", radius)
        return Nearby(_native.within(self._built, *call))
