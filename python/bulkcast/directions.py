"""Unit vectors to look in, for `Scene.exposure` or for rays."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import ALL_BITS, exactly, integer, reals, refuse

__all__ = ["from_angles", "hemisphere", "sphere"]


def sphere(count: int) -> NDArray[np.float64]:
    """Even directions on the whole sphere, of shape (count, 3). Each stands for 4π / `count`."""
    return _native.even_directions(integer("count", count, 0, ALL_BITS), None).reshape(-1, 3)


def hemisphere(count: int, up: ArrayLike = (0, 0, 1)) -> NDArray[np.float64]:
    """Even directions on the half of the sphere around `up`. Each stands for 2π / `count`."""
    count, pole = integer("count", count, 0, ALL_BITS), exactly("up", up, (3,)).tolist()
    return _native.even_directions(count, pole).reshape(-1, 3)


def from_angles(azimuth: ArrayLike, elevation: ArrayLike) -> NDArray[np.float64]:
    """The directions of the sun, or of anything in the sky, where x is east, y north and z up.

    Args:
        azimuth: The radians clockwise from north, so that π/2 is east.
        elevation: The radians above the horizon. It broadcasts with `azimuth`.
    """
    around, above = reals("azimuth", azimuth), reals("elevation", elevation)
    refuse("azimuth", around, ~np.isfinite(around), (), "is not a finite number")
    is_steep = ~(np.abs(above) <= np.float32(np.pi / 2))
    refuse("elevation", above, is_steep, (), "is not from -π/2 to π/2: angles are in radians")
    around, above = np.broadcast_arrays(around.astype(np.float64), above.astype(np.float64))
    level = np.cos(above)
    return np.stack([level * np.sin(around), level * np.cos(around), np.sin(above)], axis=-1)
