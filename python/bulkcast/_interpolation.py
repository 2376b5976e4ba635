"""From values at a mesh's vertices to values at points of its triangles."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Indices, Reals, integer, plain, reals

if TYPE_CHECKING:
    from ._object import Object

VertexValues = ArrayLike | Sequence[ArrayLike | None] | Mapping[int, ArrayLike | None]


class Topology:
    """Which vertices the triangles of a scene's objects have. It shares the objects' `faces`.

    Attributes:
        sizes: How many vertices each object has. Each corner of a soup is one.
    """

    def __init__(self, objects: Iterable[Object | None]) -> None:
        arrays = [{} if it is None else it._arrays for it in objects]
        self._faces = [it.get("faces") for it in arrays]
        sizes = (len(it.get("vertices", ())) + 3 * len(it.get("triangles", ())) for it in arrays)
        self.sizes = np.fromiter(sizes, np.int64)

    def corners(self, object: Indices, primitive: Indices) -> NDArray[np.uint32]:
        """Each row's three vertices, in its object. They mean nothing unless it names a triangle."""
        primitives = primitive.ravel().astype(np.uint32)
        corners: NDArray[Any] = 3 * primitives[:, None] + np.arange(3, dtype=np.uint32)
        for index, rows in _by_object(object):
            if (faces := self._faces[index]) is not None:
                corners[rows] = faces[primitives[rows]]
        return corners.reshape(*primitive.shape, 3)


def _by_object(object: Indices) -> Iterable[tuple[int, NDArray[np.intp]]]:
    """Each object that is named, and the flat rows that name it."""
    objects = object.ravel()
    rows = np.flatnonzero(objects >= 0)
    rows = rows[objects[rows].argsort(kind="stable")]
    groups = np.split(rows, np.flatnonzero(np.diff(objects[rows])) + 1)
    return ((int(objects[group[0]]), group) for group in groups if len(group))


def _numbers(name: str, value: Any, size: int) -> Reals:
    """An array with a row for each of so many vertices."""
    array = plain(name, value)
    array = reals(name, array.astype(np.float32) if array.dtype == bool else array)
    if array.shape[:1] != (size,):
        raise ValueError(
            f"`{name}` must have a row for each of {size} vertices, but has shape {array.shape}"
        )
    return array


def tables_of(values: Any, sizes: NDArray[np.int64]) -> dict[int, Reals]:
    """The values of each object that has some. It has at least one array, to tell their type."""
    total, is_list = int(sizes.sum()), isinstance(values, list | tuple)
    if total == 0:
        raise ValueError("the scene has no triangles, so there are no vertices to interpolate")
    if is_list and len(values) == len(sizes):
        is_by_object = len(values) != total or any(it is None for it in values)
        values = dict(enumerate(values)) if is_by_object else values
    if not isinstance(values, Mapping):
        whole = np.split(_numbers("values", values, total), sizes.cumsum()[:-1])
        return {index: table for index, table in enumerate(whole) if len(table)}
    tables = {}
    for key, value in values.items():
        index = integer("object", key, 0, len(sizes) - 1)
        if value is not None:
            tables[index] = _numbers(f"values[{index}]", value, int(sizes[index]))
    shapes = sorted({table.shape[1:] for table in tables.values()})
    if len(shapes) != 1:
        told = f"rows of the shapes {shapes}" if shapes else "none"
        raise ValueError(f"`values` must have arrays with rows of one shape, but has {told}")
    return tables


def blank(tables: Mapping[int, Reals], uv: Any, rows: int) -> Reals:
    """So many rows of the answer, all NaN."""
    dtype = np.result_type(uv.dtype, *{table.dtype for table in tables.values()})
    return np.full((rows, *next(iter(tables.values())).shape[1:]), np.nan, dtype)


def interpolate(
    tables: Mapping[int, Reals], object: Indices, corners: NDArray[np.uint32], uv: Reals
) -> Reals:
    """The values at these weights of the second and third corners."""
    found, corners, uv = blank(tables, uv, object.size), corners.reshape(-1, 3), uv.reshape(-1, 2)
    for index, rows in _by_object(object):
        if len(tables.get(index, ())):
            a, b, c = (tables[index][it].astype(found.dtype, copy=False) for it in corners[rows].T)
            u, v = uv[rows].T.reshape(2, -1, *[1] * (found.ndim - 1))
            # Differences keep a constant exact, and a large offset out of the rounding.
            with np.errstate(invalid="ignore", over="ignore"):
                found[rows] = a + (u * (b - a) + v * (c - a))
    return found.reshape((*object.shape, *found.shape[1:]))
