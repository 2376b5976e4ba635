"""Rows of columns whose leading axes are alike: selecting them, and handing them to pandas."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import plain

if TYPE_CHECKING:
    import pandas


def pick(column: NDArray[Any], axes: int, key: Any) -> NDArray[Any]:
    """The rows that `key` selects from the first `axes` axes, also if it has an ellipsis."""
    parts = key if isinstance(key, tuple) else (key,)
    parts = tuple(plain("index", it) if hasattr(it, "__dlpack__") else it for it in parts)
    return np.asarray(column[(*parts, *[slice(None)] * (column.ndim - axes))], column.dtype)


def data_frame(columns: Mapping[str, NDArray[Any]], axes: int) -> pandas.DataFrame:
    """A copy with the rows in C order, and a column for each number of a vector."""
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_pandas needs pandas: pip install 'bulkcast[pandas]'") from error
    flat = {}
    for name, column in columns.items():
        rows = column.reshape(math.prod(column.shape[:axes]), *column.shape[axes:])
        if rows.ndim == 1:
            flat[name] = rows
        else:
            parts = ("u", "v") if name == "uv" else (f"{name}_x", f"{name}_y", f"{name}_z")
            flat |= dict(zip(parts, rows.T, strict=True))
    return pandas.DataFrame(flat)
