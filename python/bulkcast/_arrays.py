"""Turns what callers pass into arrays that the native code can read, without changing a value."""

import operator
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import RowError
from ._tensors import as_array, mask_of

Reals = NDArray[np.floating[Any]]
Indices = NDArray[np.int32]
Flags = NDArray[np.bool_]

ALL_BITS = 2**32 - 1


def _array(name: str, value: ArrayLike, kinds: str, what: str, row: tuple[int, ...]) -> Any:
    array = as_array(name, value)
    if row and array.shape == (0,):
        array = array.reshape(0, *row)
    # An empty list has no type of its own.
    if array.dtype.kind not in kinds and not (array.size == 0 and array.dtype.kind == "f"):
        found = type(value).__name__ if array.shape == () else array.dtype
        raise TypeError(f"`{name}` must hold {what}, not {found}")
    if row and array.shape[-len(row) :] != row:
        wanted = ", ".join(map(str, row))
        raise ValueError(f"`{name}` must have shape (..., {wanted}), not {array.shape}")
    return _unless_masked(name, value, array, row)


def _unless_masked(name: str, value: Any, array: Any, row: tuple[int, ...]) -> Any:
    if (mask := mask_of(value, array.ndim)) is not None:
        refuse(name, array, mask, row, "is masked")
    return array


def plain(name: str, value: Any) -> NDArray[Any]:
    """`value` as an array of any type, whose rows are along its first axis."""
    array = as_array(name, value)
    checked: NDArray[Any] = _unless_masked(name, value, array, array.shape[1:])
    return checked


def refuse(name: str, array: Any, is_bad: Any, row: tuple[int, ...], problem: str) -> None:
    if is_bad.any():
        index = tuple(map(int, np.unravel_index(is_bad.argmax(), array.shape)))
        raise RowError(name, index[: array.ndim - len(row)], f"{array[index]!s} {problem}", None)


def reals(name: str, value: ArrayLike, row: "list[int] | tuple[int, ...]" = ()) -> Reals:
    """`value` as aligned float32 or float64, whose last axes have the shape `row`."""
    row = tuple(row)
    array = _array(name, value, "fiu", "real numbers", row)
    is_narrow = array.dtype.kind == "f" and array.itemsize <= 4
    with np.errstate(over="ignore", invalid="ignore"):
        converted: Reals = array.astype(np.float32 if is_narrow else np.float64, copy=False)
        if array.itemsize > (8 if array.dtype.kind == "f" else 4):
            is_rounded = (converted.astype(array.dtype) != array) & ~np.isnan(converted)
            refuse(name, array, is_rounded, row, "is not exactly a float64")
    return converted if converted.flags.aligned else converted.copy()


def words(name: str, value: ArrayLike, least: int, row: tuple[int, ...] = ()) -> NDArray[np.uint32]:
    """Integers of `least` or more as aligned uint32, in which -1 has all bits set."""
    array = _array(name, value, "iu", "integers", row)
    limits = np.iinfo(array.dtype) if array.size else None
    if limits and (
        (limits.min < least and int(array.min()) < least)
        or (limits.max > ALL_BITS and int(array.max()) > ALL_BITS)
    ):
        is_bad = (array < least) | (array.astype(np.float64) > ALL_BITS)
        refuse(name, array, is_bad, row, f"is out of range ({least} to {ALL_BITS})")
    if array.dtype == np.int32:
        array = array.view(np.uint32)
    converted: NDArray[np.uint32] = array.astype(np.uint32, copy=False)
    return converted if converted.flags.aligned else converted.copy()


def integer(name: str, value: SupportsIndex, least: int, most: int) -> int:
    """One integer in a range."""
    if isinstance(value, np.ndarray):
        plain(name, value)
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"`{name}` must be an integer, not {type(value).__name__}") from None
    if not least <= number <= most:
        raise ValueError(f"`{name}` must be from {least} to {most}, not {number}")
    return number


def exactly(name: str, value: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """A new float64 array, which must have just this shape."""
    array = reals(name, value).astype(np.float64)
    if array.shape != shape:
        raise ValueError(f"`{name}` must have shape {shape}, not {array.shape}")
    return array


def affine(name: str, value: ArrayLike) -> NDArray[np.float64]:
    """An affine map of shape (4, 4) or (3, 4), as a new array of the first."""
    matrix = reals(name, value)
    last = [0.0, 0.0, 0.0, 1.0]
    square = exactly(name, np.vstack([matrix, last]) if matrix.shape == (3, 4) else matrix, (4, 4))
    if square[3].tolist() != last:
        raise RowError(name, (3,), f"{square[3].tolist()} must be {last}", None)
    return square


def matrices(name: str, value: ArrayLike) -> Reals:
    """Matrices of shape (..., 4, 4) or (..., 3, 4). The native code checks their values."""
    array = reals(name, value)
    if array.shape == (0,):
        return array.reshape(0, 4, 4)
    if array.shape[-2:] not in ((4, 4), (3, 4)):
        raise ValueError(f"`{name}` must have shape (..., 4, 4) or (..., 3, 4), not {array.shape}")
    return array


def is_single(dtype: DTypeLike) -> bool:
    """Whether `dtype` is float32, and not float64."""
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError(f"`dtype` must be float32 or float64, not {np.dtype(dtype)}")
    return bool(np.dtype(dtype) == np.float32)
