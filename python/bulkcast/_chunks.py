"""Makes a query into a Dask task for each chunk of its arguments."""

from __future__ import annotations

from dataclasses import dataclass
from operator import getitem
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray

from . import _skipping
from ._arrays import reals
from ._errors import RowError
from ._grid import Grid
from ._interpolation import blank, interpolate
from ._scene import Scene
from ._shipping import Parcel, scene_of
from ._tensors import as_array, mask_of

# The arguments that have several numbers for each row, with how many, and those that have one.
VECTORS = _skipping.VECTORS | {"pose": 16}
SCALARS = (*_skipping.INTEGERS, *_skipping.SCALARS)
# What a grid is passed as.
AXES = ("points.x", "points.y", "points.z")
# About as many points as a task gets of a grid.
GRID_POINTS = 1 << 22

Columns = dict[str, NDArray[Any]]


@dataclass
class Query:
    """A method of `Scene`, and what is the same for all its chunks."""

    method: str
    names: list[str]
    options: dict[str, Any]
    columns: tuple[str, ...]

    def ask(self, scene: Scene, arrays: Any) -> Columns:
        """The answer for arrays that all end in an axis along their rows."""
        given = zip(self.names, arrays, strict=True)
        arguments = {name: it if name in VECTORS else it[..., 0] for name, it in given}
        if "pose" in arguments:
            poses = arguments.pop("pose")
            sensor = self.options["sensor"].at(poses.reshape(*poses.shape[:-1], 4, 4))
            arguments["sensor"] = sensor
        if AXES[0] in arguments:
            arguments["points"] = Grid(*(arguments.pop(name).ravel() for name in AXES))
        answer = getattr(scene, self.method)(**(self.options | arguments))
        if isinstance(answer, np.ndarray):
            return {self.columns[0]: answer}
        return {name: getattr(answer, name) for name in self.columns}


def _ask_chunk(*arguments: Any, query: Query, block_info: Any = None) -> Columns:
    """Answers one chunk, and numbers its rows as the whole arrays do."""
    *arrays, handle = arguments
    try:
        columns = query.ask(scene_of(handle), arrays)
    except RowError as error:
        given = query.names.index(error.argument) if error.argument in query.names else None
        spans = block_info[given]["array-location"]
        index = [at + start for at, (start, _) in zip(error.index, spans, strict=False)]
        raise RowError(error.argument, index, error.problem, error.object) from None
    spans, shape = block_info[None]["array-location"], block_info[None]["shape"]
    for name in {"ray", "row"} & columns.keys() if shape else ():
        within = np.unravel_index(columns[name], [stop - start for start, stop in spans])
        whole = [at + start for at, (start, _) in zip(within, spans, strict=True)]
        columns[name] = np.ravel_multi_index(whole, shape)
    return columns


class Mapped(NamedTuple):
    """A query's tasks, as an array whose chunks are really `Columns`, and an empty answer."""

    tasks: da.Array
    empty: Columns

    def columns(self) -> dict[str, da.Array]:
        """The columns of a query that has an answer for each row."""
        columns, tasks = {}, self.tasks
        for name, empty in self.empty.items():
            row = empty.shape[1:]
            columns[name] = tasks.map_blocks(
                getitem,
                name,
                chunks=(*tasks.chunks, *((width,) for width in row)),
                new_axis=[tasks.ndim + at for at in range(len(row))] or None,
                meta=np.empty((0,) * (tasks.ndim + len(row)), empty.dtype),
            )
        return columns

    def flat(self) -> dict[str, da.Array]:
        """The columns of a query that has any number of answers for each row."""
        chunks = self.tasks.to_delayed(optimize_graph=False).ravel()
        return {
            name: da.concatenate(
                [da.from_delayed(it[name], (np.nan, *empty.shape[1:]), meta=empty) for it in chunks]
            )
            for name, empty in self.empty.items()
        }


def _chunked(name: str, value: Any) -> Any:
    """An argument as a Dask array that ends in one whole axis along its rows."""
    width = VECTORS.get(name)
    if not isinstance(value, da.Array):
        array = as_array(name, value)
        mask = mask_of(value, array.ndim)
        array = array if width is None else reals(name, array, (width,))
        # Each task refuses or skips its own masked rows.
        value = da.asarray(array) if mask is None else da.ma.masked_array(array, mask)
    if np.isnan(value.shape).any():
        raise ValueError(f"`{name}` has chunks of unknown size: call its compute_chunk_sizes()")
    if width is None:
        return value[..., None]
    if value.shape[-1:] != (width,):
        raise ValueError(f"`{name}` must have shape (..., {width}), not {value.shape}")
    return value.rechunk({value.ndim - 1: width})


def _axes(grid: Grid) -> dict[str, Any]:
    """Arrays that broadcast to a grid. They are chunked along y, so each task has whole rows along x."""
    layers = max(1, GRID_POINTS // max(1, len(grid.x) * len(grid.z)))
    y = da.from_array(grid.y[None, :, None], chunks=(1, layers, 1))
    return dict(zip(AXES, (grid.x[:, None, None], y, grid.z[None, None, :]), strict=True))


def map_query(
    handle: Parcel | str | Any,
    stand_in: Scene,
    method: str,
    columns: tuple[str, ...],
    given: dict[str, Any],
) -> Mapped:
    """The tasks that call `method(**given)` of the scene that `handle` leads to.

    `stand_in` answers an empty batch here, which checks the options and gives the types.
    """
    grid = given["points"] if isinstance(given.get("points"), Grid) else None
    if grid is not None:
        given = _axes(grid) | {name: it for name, it in given.items() if name != "points"}
    by_row = (*VECTORS, *AXES, *(_skipping.INTEGERS if method == "scan" else SCALARS))
    shared = ("directions",) if method == "exposure" else ()
    names = [name for name in given if name in by_row and name not in shared]
    names = [name for name in names if not isinstance(given[name], bool | np.bool_ | None)]
    query = Query(method, names, {key: given[key] for key in given if key not in names}, columns)
    arrays = [_chunked(name, given[name]) for name in names]
    empty = query.ask(stand_in, [np.empty((0, array.shape[-1]), array.dtype) for array in arrays])
    if grid is not None:
        empty = {name: it.reshape(0, *it.shape[3:]) for name, it in empty.items()}
    try:
        shape = np.broadcast_shapes(*(array.shape[:-1] for array in arrays))
    except ValueError:
        named = zip(names, arrays, strict=True)
        told = ", ".join(f"`{name}` {array.shape[:-1]}" for name, array in named)
        raise ValueError(f"the rows of {told} do not broadcast together") from None
    if grid is not None and shape != grid.shape:
        raise ValueError(f"the options must broadcast to the grid's shape, {grid.shape}")
    axes, indexed = len(shape), []
    for name, array in zip(names, arrays, strict=True):
        indexed += [array, (*range(axes + 1 - array.ndim, axes), name)]
    chunks, arrays = da.unify_chunks(*indexed)
    tasks = da.map_blocks(
        _ask_chunk,
        *arrays,
        handle,
        query=query,
        chunks=tuple(chunks[axis] for axis in range(axes)),
        drop_axis=axes,
        meta=np.empty((0,) * axes, object),
    )
    return Mapped(tasks, empty)


def _interpolate_chunk(object: Any, primitive: Any, uv: Any, tables: Any, handle: Any) -> Any:
    corners = scene_of(handle)._built.objects().topology.corners(object, primitive)
    return interpolate(tables, object, corners, uv)


def map_interpolation(handle: Any, tables: Any, object: Any, primitive: Any, uv: Any) -> da.Array:
    """The tasks that interpolate `tables` at the rows of a result's columns."""
    empty, rows = blank(tables, uv, 0), tuple(range(object.ndim))
    added = dict(enumerate(empty.shape[1:], len(rows)))
    shared = delayed({index: it.copy() for index, it in tables.items()}, traverse=False)
    columns = (da.asarray(object), rows, da.asarray(primitive), rows, da.asarray(uv), (*rows, -1))
    values: da.Array = da.blockwise(
        _interpolate_chunk,
        (*rows, *added),
        *(*columns, shared, None, handle, None),
        new_axes=added,
        concatenate=True,
        align_arrays=not np.isnan(object.shape).any(),
        meta=np.empty((0,) * (len(rows) + len(added)), empty.dtype),
    )
    return values
