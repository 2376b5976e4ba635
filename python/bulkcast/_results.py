"""What queries return. Each array has the leading shape of the query, unless it says otherwise."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import Flags, Indices, Reals
from ._labels import Labels

DETAILS = ("point", "normal", "uv", "face")


def offsets_of(count: Indices) -> NDArray[np.int64]:
    """Where each of several lists of these lengths starts among flat rows, and where all end."""
    return np.concatenate([np.zeros(1, np.int64), count.cumsum(dtype=np.int64)])


def owners_of(count: Indices) -> NDArray[np.int64]:
    """The number of the list that each flat row belongs to."""
    return np.arange(count.size, dtype=np.int64).repeat(count.ravel())


class _ReportTuple(NamedTuple):
    backend: str
    refined: int
    open_mesh: bool


# Dask rebuilds a dataclass from all of its fields.
@dataclass(init=False, repr=False, eq=False)
class Report(_ReportTuple):  # type: ignore[misc]
    """How a query ran. It is a named tuple of the first three.

    Attributes:
        backend: "scalar", "simd" or "gpu".
        refined: The rows with a decision that float32 left open, and exact arithmetic settled.
        open_mesh: Whether the answer depends on the inside of a mesh that is not closed.
        host_finished: Of the rows that went to a GPU, those whose answer the CPU had to finish.
        self_hits: Whether many rays hit the surface that they start or end on; see `SelfHitWarning`.
        inconsistent_orientation: Whether the answer is one that an `OrientationWarning` is about.
    """

    backend: str
    refined: int
    open_mesh: bool
    host_finished: int = 0
    self_hits: bool = False
    inconsistent_orientation: bool = False

    def __new__(  # noqa: PYI034
        cls,
        backend: str,
        refined: int,
        open_mesh: bool,
        host_finished: int = 0,
        self_hits: bool = False,
        inconsistent_orientation: bool = False,
    ) -> "Report":
        self = super().__new__(cls, backend, refined, open_mesh)
        self.host_finished, self.self_hits = host_finished, self_hits
        self.inconsistent_orientation = inconsistent_orientation
        return self


class Result:
    """Named arrays, and the report of the query that made them."""

    _report: tuple[str, int, bool, int, bool, bool]
    _labels: Labels | None = None
    # The columns that the labels give.
    _LABELLED: ClassVar[tuple[str, ...]] = ()

    def __init__(self, columns: dict[str, Any]) -> None:
        self.__dict__ = columns

    @property
    def report(self) -> Report:
        """How the query ran."""
        return Report(*self._report)

    def _derive(self, name: str) -> dict[str, Any]:
        """Computes the column `name`, which was put off, with any that come for free."""
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _names(self, object: Indices, instance: Indices) -> NDArray[Any]:
        if self._labels is None:
            return np.full(object.shape, "", np.object_)
        return self._labels.names(object, instance)

    def _elements(self, object: Indices, primitive: Indices) -> Indices:
        if self._labels is None:
            return primitive.copy()
        return self._labels.elements(object, primitive)

    def __getstate__(self) -> dict[str, Any]:
        # The labels grow with the scene, so only what they say of these rows is kept.
        for name in self._LABELLED if self._labels else ():
            getattr(self, name)
        return {name: it for name, it in vars(self).items() if name not in ("_deferred", "_labels")}

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            for derived, column in self._derive(name).items():
                self.__dict__.setdefault(derived, column)
            # Only now, so that a thread which finds it gone finds the columns.
            if all(detail in self.__dict__ for detail in DETAILS):
                self.__dict__.pop("_deferred", None)
            return self.__dict__[name]

    def __repr__(self) -> str:
        columns = (f"{name}={it!r}" for name, it in vars(self).items() if name[0] != "_")
        return f"{type(self).__name__}({', '.join(columns)})"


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

    def __getstate__(self) -> dict[str, Any]:
        if "_deferred" in vars(self):
            for detail in DETAILS:
                getattr(self, detail)
        return super().__getstate__()


class Hits(Contacts, Named):
    """`Contacts` with a scene, which also say what was hit: `object`, `instance`, `primitive`."""


class Crossings(Hits):
    """Every crossing of every ray. The columns of `Hits` are flat, with a row for each crossing.

    Rays are numbered in C order, and each one's crossings come nearest first.

    Attributes:
        count: How many crossings each ray has, in the shape of the rays.
        offsets: Those of ray `i` are the rows `offsets[i]:offsets[i + 1]`.
        ray: The number of each crossing's ray.
    """

    count: Indices
    offsets: NDArray[np.int64]
    ray: NDArray[np.int64]

    def _derive(self, name: str) -> dict[str, Any]:
        if name == "offsets":
            return {name: offsets_of(self.count)}
        if name == "ray":
            return {name: owners_of(self.count)}
        return super()._derive(name)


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


class Nearby(Named):
    """The primitives near each point. The columns of `Named` are flat, with a row for each.

    Points are numbered in C order. Each one's are sorted by `object`, `instance` and `primitive`.

    Attributes:
        count: How many each point has, in the shape of the points.
        offsets: Those of point `i` are the rows `offsets[i]:offsets[i + 1]`.
        row: The number of each one's point.
    """

    count: Indices
    offsets: NDArray[np.int64]
    row: NDArray[np.int64]

    def _derive(self, name: str) -> dict[str, Any]:
        if name == "offsets":
            return {name: offsets_of(self.count)}
        if name == "row":
            return {name: owners_of(self.count)}
        return super()._derive(name)


class Nearest(Named):
    """The nearest surface point for each point, with its `object`, `instance` and `primitive`.

    Attributes:
        found: Whether there is one, within `max_distance`.
        distance: How far it is; negative inside, if signed. Infinite where none was found.
        point: Where it is, with a last axis of 3. NaN where none was found.
    """

    found: Flags
    distance: Reals
    point: Reals
