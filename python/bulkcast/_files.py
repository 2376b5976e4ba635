"""Reading files."""

from __future__ import annotations

import inspect
import os
import warnings
from collections.abc import Iterable

from . import _native
from ._arrays import Reals, exactly
from ._errors import FileWarning

Path = str | os.PathLike[str]


def _names(columns: Iterable[str] | None) -> list[str] | None:
    if columns is None:
        return None
    is_list = isinstance(columns, Iterable) and not isinstance(columns, str)
    names = list(columns) if is_list else []
    if not is_list or not all(isinstance(name, str) for name in names):
        raise TypeError("`columns` must be a list of names, such as ['east', 'north', 'height']")
    return names


def _call(path: Path, radius: float | None, columns: Iterable[str] | None) -> _native._FileCall:
    size = None if radius is None else float(exactly("radius", radius, ()))
    return os.fsdecode(path), size, _names(columns)


def _warn(messages: list[str]) -> None:
    """Warns at the line that called the package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, FileWarning, stacklevel=level)


def read_model(path: Path, radius: float | None, columns: Iterable[str] | None) -> _native._Model:
    model, messages = _native.load(_call(path, radius, columns))
    _warn(messages)
    return model


def read_parts(
    path: Path, radius: float | None, columns: Iterable[str] | None
) -> list[_native._Part]:
    parts, messages = _native.load_parts(_call(path, radius, columns))
    _warn(messages)
    return parts


def load_points(
    path: Path, *, columns: Iterable[str] | None = None, skip_invalid: bool = False
) -> Reals:
    """The points of a CSV, .npy, PLY, LAS or LAZ file, in its order, of shape (n, 3).

    They are float32 if the file holds that, and otherwise float64. A NaN is read as it is.

    Args:
        path: The file.
        columns: The names of the three columns to read, if they are not the usual ones.
        skip_invalid: Whether an empty cell is read as NaN, for a query's option of the same name.

    Raises:
        OSError: If the file cannot be read.
        ValueError: If its content is bad. The message names the place.

    Warns:
        FileWarning: If a guess about the file is doubtful.
    """
    numbers, messages = _native.load_points(os.fsdecode(path), _names(columns), skip_invalid)
    _warn(messages)
    return numbers.reshape(-1, 3)
