"""What queries return. Each array has the leading shape of the query, unless it says otherwise."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Flags, Indices, Reals
from ._columns import DETAILS, Lists, Result
from ._columns import Report as Report  # noqa: PLC0414  (older pickles look for it here)
from ._interpolation import Topology, VertexValues, interpolate, tables_of


class Named(Result):
    """A result that names a primitive of a scene in each row.

    Attributes:
        primitive: The row of the face, sphere, box or capsule in its object. -1 where there is none.
        object: The object's position in the scene, or -1.
        instance: The row of the instance's pose, which is 0 for an ordinary object, or -1.
        name: The name of the instance, or else of the object, as an array of `str`. It is empty
            where there is none. Objects get names from `Scene.load(parts=True)` or `Object.named`.
        element: For such parts, the file's own polygon or atom. Otherwise it is `primitive`.
    """

    primitive: Indices
    object: Indices
    instance: Indices
    name: NDArray[Any]
    element: Indices
    _LABELLED = ("name", "element")
    _LEADING = "primitive"

    def _derive(self, name: str) -> dict[str, Any]:
        if name in ("object", "instance"):
            return {name: np.where(self.primitive >= 0, np.int32(0), np.int32(-1))}
        if name == "name":
            return {name: self._names(self.object, self.instance)}
        if name == "element":
            return {name: self._elements(self.object, self.primitive)}
        return super()._derive(name)


class Contacts(Result):
    """A hit or a miss for each ray.

    Attributes:
        hit: Whether the ray hit.
        t: The hit is at `origin + t * direction`. It is infinite for a miss.
        front: Whether it hit a triangle's counter-clockwise side, or entered another primitive.
        point: Where it hit, with a last axis of 3. NaN for a miss.
        normal: The unit normal there, outward or to a triangle's front. NaN for a miss.
        uv: The weights of a triangle's second and third corner. NaN unless one was hit.
        face: A box's face, from 0 to 5 for -x, +x, -y, +y, -z and +z. -1 unless one was hit.
    """

    hit: Flags
    t: Reals
    front: Flags
    point: Reals
    normal: Reals
    uv: Reals
    face: NDArray[np.int8]
    _LEADING = "hit"

    def _derive(self, name: str) -> dict[str, Any]:
        if name not in DETAILS:
            return super()._derive(name)
        if deferred := vars(self).get("_deferred"):
            # Many callers read one detail. One who reads a second is likely to read all.
            missing = [detail for detail in DETAILS if detail not in vars(self)]
            details: dict[str, Any] = deferred.details(
                [name] if len(missing) == len(DETAILS) else missing
            )
            return details
        if name in vars(self):
            return {}
        raise AttributeError(f"there is no `{name}`, since the query had details=False")


class OnTriangles(Named):
    """A result with a point of a surface in each row, which has a `uv` if that is a triangle."""

    _topology: Topology | None = None
    if TYPE_CHECKING:
        uv: Reals

    def interpolate(self, values: VertexValues) -> Reals:
        """Values that are given at the vertices, such as colours, at each row's point.

        The answer has the shape of the rows, and then that of one value. It is NaN for a miss, for
        what is no triangle, and for an object without values. Instances share their object's.

        Args:
            values: An array with a row for each vertex, and for each corner of a soup's triangles.
                With several objects it has the rows of one after another. Or it is a list with
                an array or `None` for each object, or a dict of arrays by the objects' indices.
        """
        if not hasattr(self, "uv"):
            raise ValueError("interpolate needs `uv`: run the query with details=True")
        known = self._vertices()
        if not known:
            raise ValueError("this result was pickled by an older release: run its query again")
        tables = tables_of(values, known["_vertex_counts"])
        return interpolate(tables, self.object, known["_corners"], self.uv)

    def _vertices(self) -> dict[str, Any]:
        """All that these rows need of the topology, which grows with the scene."""
        if self._topology is None:
            return {it: vars(self)[it] for it in ("_corners", "_vertex_counts") if it in vars(self)}
        corners = self._topology.corners(self.object, self.primitive)
        return {"_corners": corners, "_vertex_counts": self._topology.sizes}

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state | self._vertices() if "uv" in state else state


class Hits(Contacts, OnTriangles):
    """`Contacts` with a scene, which also say what was hit: `object`, `instance`, `primitive`."""


class Crossings(Lists, Hits):
    """Every crossing of every ray. The columns of `Hits` are flat, with a row for each crossing.

    Rays are numbered in C order, and each one's crossings come nearest first.

    Attributes:
        count: How many crossings each ray has, in the shape of the rays.
        offsets: Those of ray `i` are the rows `offsets[i]:offsets[i + 1]`.
        ray: The number of each crossing's ray.
    """

    ray: NDArray[np.int64]
    _OWNER = "ray"


class Bounces(Hits):
    """`Hits`, each with a point for a further ray to start from.

    Attributes:
        found: Whether there is such a point. A miss has none, and nor has a hit at `tmin`.
        origin: The point, with a last axis of 3. NaN where there is none.
    """

    found: Flags
    origin: Reals


class Places(Result):
    """Where each point is.

    Attributes:
        inside: Whether it is in an object or on a surface.
        on_surface: Whether it is exactly on a surface, even a buried one.
    """

    inside: Flags
    on_surface: Flags
    _LEADING = "inside"


class Nearby(Lists, Named):
    """The primitives near each point. The columns of `Named` are flat, with a row for each.

    Points are numbered in C order. Each one's are sorted by `object`, `instance` and `primitive`.

    Attributes:
        count: How many each point has, in the shape of the points.
        offsets: Those of point `i` are the rows `offsets[i]:offsets[i + 1]`.
        row: The number of each one's point.
    """

    row: NDArray[np.int64]
    _OWNER = "row"


class Nearest(OnTriangles):
    """The nearest surface point for each point, with its `object`, `instance` and `primitive`.

    Attributes:
        found: Whether there is one, within `max_distance`.
        distance: How far it is; negative inside, if signed. Infinite where none was found.
        point: Where it is, with a last axis of 3. NaN where none was found.
        normal: The unit normal there, outward or to a triangle's front. NaN where none was found.
        uv: The weights of a triangle's second and third corner. NaN unless one was found.
    """

    found: Flags
    distance: Reals
    point: Reals
    normal: Reals
    uv: Reals

    def _derive(self, name: str) -> dict[str, Any]:
        if name in ("normal", "uv"):
            raise AttributeError(f"there is no `{name}`, since the query had details=False")
        return super()._derive(name)
