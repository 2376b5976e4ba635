"""The mesh through heights in rows and columns, at their place on a map."""

from __future__ import annotations

from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import exactly, reals
from ._tensors import as_array, mask_of


class HeightOptions(TypedDict, total=False):
    """The keywords that place a grid of heights, in one of three ways.

    By default x is a cell's column and y its row.

    Attributes:
        origin: The (x, y) of the first height, so of its cell's centre.
        spacing: What x gains with each column and y with each row: two numbers, or one for both.
            The second is negative if the first row is the northernmost.
        x: In place of those, with `y`: the coordinate of each column. They ascend or descend.
        y: That of each row.
        affine: In place of those, a rasterio `transform`, or its matrix of shape (2, 3) or (3, 3).
            It maps (column, row) to a cell's corner, and the height is put at the centre.
        nodata: Cells with this value are left out, as are those that are NaN or masked.
    """

    origin: ArrayLike | None
    spacing: ArrayLike | None
    x: ArrayLike | None
    y: ArrayLike | None
    affine: Any
    nodata: float | None


def _of_affine(affine: Any) -> NDArray[np.float64]:
    if all(hasattr(affine, name) for name in "abcdef"):
        affine = [[getattr(affine, name) for name in row] for row in ("abc", "def")]
    matrix = reals("affine", affine).astype(np.float64)
    if matrix.shape == (6,) and (matrix[1] != 0 or matrix[3] != 0):
        raise ValueError(
            "`affine` has six numbers that may be in GDAL's order: give Affine.from_gdal(*numbers), "
            "or the rows [[a, b, c], [d, e, f]]"
        )
    matrix = matrix.reshape(-1, 3) if matrix.shape in ((6,), (9,)) else matrix
    if matrix.shape not in ((2, 3), (3, 3)) or matrix[2:].tolist() not in ([], [[0, 0, 1]]):
        raise ValueError("`affine` must be an Affine, or the two or three rows of one")
    return np.column_stack([matrix[:2, :2], matrix[:2, 2] + matrix[:2, :2].sum(axis=1) / 2])


def _axis(name: str, value: ArrayLike) -> NDArray[np.float64]:
    axis = reals(name, value)
    if axis.ndim != 1:
        raise ValueError(f"`{name}` must have one axis, not the shape {axis.shape}")
    return np.ascontiguousarray(axis, np.float64)


def _place(given: dict[str, Any]) -> Any:
    """Two axes, or the matrix from (column, row, 1) to a height's (x, y)."""
    if given.keys() == {"x", "y"}:
        return _axis("x", given["x"]), _axis("y", given["y"])
    if given.keys() == {"affine"}:
        return _of_affine(given["affine"]).tolist()
    if given.keys() - {"origin", "spacing"}:
        raise TypeError("give `origin` and `spacing`, or `x` and `y`, or `affine`")
    x, y = exactly("origin", given.get("origin", (0, 0)), (2,))
    spacing = reals("spacing", given.get("spacing", 1))
    across, down = exactly("spacing", spacing.repeat(2) if spacing.ndim == 0 else spacing, (2,))
    return [[across, 0, x], [0, down, y]]


def terrain(heights: ArrayLike, options: HeightOptions) -> list[NDArray[Any]]:
    """The vertices and the faces, as flat arrays."""
    for name in options.keys() - HeightOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    given: dict[str, Any] = {name: it for name, it in options.items() if it is not None}
    nodata = float(exactly("nodata", given.pop("nodata", np.nan), ()))
    array = as_array("heights", heights)
    mask, array = mask_of(heights, array.ndim), reals("heights", array)
    if array.ndim != 2:
        raise ValueError(f"`heights` must have shape (rows, columns), not {array.shape}")
    if mask is not None:
        array = np.where(mask, array.dtype.type(np.nan), array)
    try:
        return _native.terrain(np.ascontiguousarray(array), _place(given), nodata)
    except ValueError as error:
        if not str(error).startswith("`transform`"):
            raise
        name = "affine" if "affine" in given else "spacing"
        raise ValueError(str(error).replace("transform", name, 1)) from None
