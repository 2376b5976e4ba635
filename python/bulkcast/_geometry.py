"""The arrays that an object holds: its own read-only copies."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import matrices, reals, words

Kind = Literal["mesh", "soup", "spheres", "boxes", "capsules"]

# Empty, or else `poses`, and perhaps `masks` and `worlds`.
Instances = dict[str, NDArray[Any]]

# Each kind's arrays, with the shape of a row.
ROWS: dict[Kind, dict[str, tuple[int, ...]]] = {
    "mesh": {"vertices": (3,), "faces": (3,)},
    "soup": {"triangles": (3, 3)},
    "spheres": {"centers": (3,), "radii": ()},
    "boxes": {"lo": (3,), "hi": (3,)},
    "capsules": {"a": (3,), "b": (3,), "radii": ()},
}


def frozen(array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """A contiguous copy that cannot be made writable again."""
    return np.frombuffer(array.tobytes(), array.dtype).reshape(shape)


def flatten(kind: Kind, given: Mapping[str, ArrayLike]) -> dict[str, NDArray[Any]]:
    """Copies of the arrays, with one leading axis each. All but a mesh's broadcast."""
    rows = ROWS[kind]
    arrays: dict[str, NDArray[Any]] = {
        name: words(name, value, 0, (3,)) if name == "faces" else reals(name, value, rows[name])
        for name, value in given.items()
    }
    if kind != "mesh":
        shapes = {name: it.shape[: it.ndim - len(rows[name])] for name, it in arrays.items()}
        try:
            common = np.broadcast_shapes(*shapes.values())
        except ValueError:
            told = " and ".join(f"`{name}` {shape}" for name, shape in shapes.items())
            raise ValueError(f"the rows of {told} do not broadcast together") from None
        arrays = {name: np.broadcast_to(it, common + rows[name]) for name, it in arrays.items()}
    return {name: frozen(array, (-1, *rows[name])) for name, array in arrays.items()}


def _each(name: str, value: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.uint32]:
    """An integer for each instance, from an array that broadcasts to the poses' leading axes."""
    array = words(name, value, 0)
    if array.size != math.prod(shape) or 1 not in (array.ndim, len(shape)):
        try:
            array = np.broadcast_to(array, shape)
        except ValueError:
            raise ValueError(f"`{name}` has shape {array.shape}, but the poses {shape}") from None
    return frozen(array, (-1,))


def instances_with(old: Instances, given: Mapping[str, Any]) -> Instances:
    """The arrays of an object's instances, with any new `poses`, `masks` and `worlds`."""
    new = dict(old)
    poses = matrices("poses", given["poses"]) if "poses" in given else old["poses"]
    if "poses" in given:
        new["poses"] = frozen(poses, (-1, *poses.shape[-2:]))
    for name in ("masks", "worlds"):
        if name in given:
            new[name] = _each(name, given[name], poses.shape[:-2])
        elif name in old and len(old[name]) != len(new["poses"]):
            raise ValueError(f"`{name}` must be given again when the number of poses changes")
    return new


def arrays_of(kind: Kind, flat: list[NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Those that the native code has made. Nothing else refers to them, so they need no copy."""
    for array in flat:
        array.flags.writeable = False
    rows = ROWS[kind].items()
    return {name: array.reshape(-1, *row) for (name, row), array in zip(rows, flat, strict=True)}
