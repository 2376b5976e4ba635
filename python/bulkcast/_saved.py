"""The format that scenes, objects and mover meshes are pickled in.

It has only Python's own types, so it does not depend on NumPy's version. Pickles also name
`bulkcast._scene.Scene`, `bulkcast._object.Object` and `bulkcast._mover_mesh.MoverMesh`, which must
stay importable. A change of format raises `VERSION`, keeps a reader for the old one, and adds a
file to `tests/data`.
"""

import pickle
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Format 2 adds objects' worlds, instances and names, and scenes' dtypes and removed objects.
# Format 3 adds capsules.
VERSION = 3

# A little-endian dtype, a shape, and the values in C order.
Packed = tuple[str, tuple[int, ...], bytes]


def stamp(**state: Any) -> dict[str, Any]:
    """The state, with the format's version."""
    return {"version": VERSION, **state}


def check(state: dict[str, Any]) -> None:
    """Refuses a state in a format that this release cannot read."""
    if state["version"] > VERSION:
        raise pickle.UnpicklingError(
            f"this was pickled in bulkcast's format {state['version']}, but the installed release "
            f"reads only up to format {VERSION}: upgrade bulkcast"
        )


def pack(array: NDArray[Any]) -> Packed:
    """An array in plain types."""
    dtype = array.dtype.newbyteorder("<")
    return dtype.str, array.shape, array.astype(dtype, copy=False).tobytes()


def unpack(packed: Packed) -> NDArray[Any]:
    """The array that was packed."""
    dtype, shape, data = packed
    return np.frombuffer(data, dtype).reshape(shape)
