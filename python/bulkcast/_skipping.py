"""Masked entries under `skip_invalid`. The native code skips rows with a NaN, so they become that."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _native
from ._arrays import reals
from ._tensors import as_array, mask_of

# The arguments that have several numbers for each row, with how many, and those that have one.
VECTORS = dict.fromkeys(("origins", "directions", "ends", "points", "normals"), 3)
VECTORS |= {"positions": 3, "to": 3, "half_axis": 3, "half_extents": 3, "rotations": 4}
VECTORS |= dict.fromkeys(("centers", "lo", "hi", "a", "b"), 3)
INTEGERS = ("masks", "worlds", "ignore", "ignore_object", "ignore_instance")
SCALARS: tuple[str, ...] = ("tmin", "tmax", "max_distance", "radius", "radii")
SCALARS += ("start_on_surface", "end_on_surface", "ignore_surface")


def _with_nan(name: str, value: Any, mask: Any) -> Any:
    numbers = reals(name, value)
    return np.where(mask, numbers.dtype.type(np.nan), numbers)


def _are_integers(value: Any) -> bool:
    """Whether all are integers but for `np.ma.masked`, which is a float."""
    if isinstance(value, list | tuple):
        return all(map(_are_integers, value))
    return value is np.ma.masked or np.asarray(value).dtype.kind in "iu"


def unmasked(given: Mapping[str, Any]) -> dict[str, Any]:
    """A query's arguments, with a NaN in each row that any has masked."""
    arguments, masks = dict(given), []
    for name, value in given.items():
        is_by_row = name in (*VECTORS, *INTEGERS, *SCALARS, "triangles")
        if not is_by_row or not isinstance(value, np.ma.MaskedArray | list | tuple):
            continue
        array = as_array(name, value)
        if (mask := mask_of(value, array.ndim)) is not None:
            # What lies under a mask need not be a valid value.
            filled = np.where(mask, np.zeros((), array.dtype), array)
            if name in INTEGERS and _are_integers(value):
                filled = filled.astype(np.int64)
            arguments[name] = filled if name in INTEGERS else _with_nan(name, filled, mask)
            masks += [mask] if name in INTEGERS else []
    for mask in masks:
        # Integers have no NaN, so another argument gets it. A skipped mover keeps its position.
        host = next(
            it for it in ("to", "radius", "half_extents", *given) if given.get(it) is not None
        )
        numbers, rows = reals(host, arguments[host]), mask[..., None] if host in VECTORS else mask
        # If they do not broadcast, the query says so.
        with contextlib.suppress(ValueError):
            arguments[host] = _with_nan(host, numbers, rows)
    return arguments


def ray_call(origins: Any, directions: Any, options: Mapping[str, Any]) -> _native._RayCall:
    if not options.get("skip_invalid"):
        return origins, directions, options
    given = unmasked({"origins": origins, "directions": directions, **options})
    return given["origins"], given["directions"], {name: given[name] for name in options}


def mover_call(
    positions: Any, to: Any, options: Mapping[str, Any]
) -> tuple[_native._MoverCall, Any]:
    """The movers, and where they are bound."""
    if not options.get("skip_invalid"):
        return (positions, options), to
    given = unmasked({"positions": positions, "to": to, **options})
    return (given["positions"], {name: given[name] for name in options}), given["to"]
