"""Objects against each other."""

from __future__ import annotations

import sys
import warnings
from typing import Any, NamedTuple

from numpy.typing import NDArray

from . import _native
from ._arrays import Flags, Indices, Reals, exactly, integer
from ._columns import Result
from ._errors import OpenMeshWarning

MAY_HOLD = "a mesh is not closed, so a part that is wholly inside it is not listed"
ALONE = (
    "the scene has only one object, so nothing can clash; load a file's parts with `parts=True`, "
    "or use `self_intersections`"
)


class Intersections(Result):
    """Pairs of triangles that share a point, sorted. `len` gives their number.

    Attributes:
        a: The row of the first in its mesh.
        b: That of the second.
    """

    a: Indices
    b: Indices
    _LEADING = "a"

    def __bool__(self) -> bool:
        return self.a.size > 0


class Clashes(Result):
    """Pairs of objects or instances that overlap, touch or are near. `len` gives their number.

    They are sorted by `a`, `a_instance`, `b` and `b_instance`, and the lower of each comes first.
    Each attribute that begins with `a_` has its like for `b`.

    Attributes:
        a: The first object.
        b: The second.
        overlap: Whether they run into each other, rather than only touch.
        distance: How far apart they are: 0 if they overlap or touch.
        point_a: The point of the first that is nearest to the second, or one that they share.
        point_b: That of the second. It is `point_a` if they overlap or touch.
        a_instance: The first's instance, which is 0 for an ordinary object.
        a_primitive: Its primitive that has `point_a`, or -1 if that is in the interior of a mesh.
        a_name: The name of its instance or object, as in `Hits`.
        a_element: The file's own polygon or atom for `a_primitive`.
    """

    a: Indices
    b: Indices
    overlap: Flags
    distance: Reals
    point_a: Reals
    point_b: Reals
    a_instance: Indices
    b_instance: Indices
    a_primitive: Indices
    b_primitive: Indices
    a_name: NDArray[Any]
    b_name: NDArray[Any]
    a_element: Indices
    b_element: Indices
    _LABELLED = ("a_name", "b_name", "a_element", "b_element")
    _LEADING = "a"

    def __bool__(self) -> bool:
        return self.a.size > 0

    def _derive(self, name: str) -> dict[str, Any]:
        side, columns = name[:1], vars(self)
        if name in ("a_name", "b_name"):
            return {name: self._names(columns[side], columns[f"{side}_instance"])}
        if name in ("a_element", "b_element"):
            primitive = columns[f"{side}_primitive"]
            return {name: self._elements(columns[side], primitive)}
        return super()._derive(name)


class EdgeCounts(NamedTuple):
    """The edges that keep a mesh from having a true inside. They are matched by position.

    Attributes:
        open: How many are used by an odd number of triangles.
        inconsistent: How many lie between triangles that face opposite ways.
    """

    open: int
    inconsistent: int


def _index(name: str, value: int) -> int:
    return integer(name, value, 0, sys.maxsize)


class Clashing:
    """The queries of a `Scene` that set its objects against each other. All run on the CPU."""

    _built: _native.Scene

    def clashes(self, clearance: float = 0) -> Clashes:
        """Each pair of objects or instances that overlap, or are at most `clearance` apart.

        Two solids overlap if their interiors share a point, so a part that rests on another only
        touches it. An open mesh overlaps a solid whose interior it meets, and another open mesh if
        no small shift frees it. Pairs in different worlds are left out, and masks have no say.
        With `clearance=np.inf`, every pair is listed with its distance.

        Warns:
            OpenMeshWarning: If a part may be wholly inside a mesh that is not closed.
            UserWarning: If the scene has only one object or instance.
        """
        distance = float(exactly("clearance", clearance, ()))
        found = Clashes(_native.clashes(self._built, distance))
        if found.report.open_mesh:
            warnings.warn(MAY_HOLD, OpenMeshWarning, stacklevel=2)
        objects = (it for it in self._built.objects() if it is not None)
        if not found and sum(len(it._instances.get("poses", [0])) for it in objects) == 1:
            warnings.warn(ALONE, stacklevel=2)
        return found

    def intersections(self, a: int, b: int, instances: tuple[int, int] = (0, 0)) -> Intersections:
        """The pairs of triangles, one of object `a` and one of `b`, that share a point.

        Edges and corners belong to a triangle. Those of no area are left out.
        """
        try:
            first, second = instances
        except (TypeError, ValueError):
            raise TypeError("`instances` must be a pair: that of `a`, and that of `b`") from None
        meshes = (
            (_index("a", a), _index("instances", first)),
            (_index("b", b), _index("instances", second)),
        )
        return Intersections(_native.intersections(self._built, *meshes))

    def self_intersections(self, object: int = 0, instance: int = 0) -> Intersections:
        """The pairs `a < b` of a mesh's triangles that meet beyond any common corner or edge.

        Those are matched by position. A repeated face counts, and one of no area does not.
        """
        mesh = _index("object", object), _index("instance", instance)
        return Intersections(_native.intersections(self._built, mesh, None))

    def edge_counts(self, object: int = 0) -> EdgeCounts:
        """How many of an object's edges are open, and how many are oriented inconsistently."""
        counts = self._built.edge_counts(_index("object", object))
        if counts is None:
            raise ValueError(f"`object` is {object}, but the scene has no such object")
        return EdgeCounts(*counts)
