"""Points on a grid."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Reals, exactly, reals, refuse


class Grid:
    """Each `x` with each `y` and each `z`, as the points of `contains`, `nearest` and the like.

    The answers are those of the written-out points, with the shape (nx, ny, nz). The points are
    never stored, and neighbours share their work.

    Args:
        x: Ascending coordinates, at any spacing. One number makes a slice.
        y: Likewise.
        z: Likewise.
    """

    def __init__(self, x: ArrayLike, y: ArrayLike, z: ArrayLike) -> None:
        self.x, self.y, self.z = _axis("x", x), _axis("y", y), _axis("z", z)

    @classmethod
    def around(cls, bounds: ArrayLike, spacing: float, margin: float = 0.0) -> Grid:
        """An even grid that is centred on a box, such as a scene's `bounds`, and covers it.

        Args:
            bounds: The box's least and greatest corner.
            spacing: The distance between neighbouring points.
            margin: How far beyond the box it reaches at least.
        """
        low, high = exactly("bounds", bounds, (2, 3))
        if not (0 < spacing < math.inf and 0 <= margin < math.inf):
            raise ValueError("`spacing` must be positive and `margin` not negative, and both finite")
        if not (np.isfinite([low, high]).all() and (low <= high).all()):
            raise ValueError("`bounds` must be finite, with the least corner first")
        steps = np.ceil((high - low + 2 * margin) / spacing)
        axes = zip((low + high) / 2, steps, strict=True)
        return cls(*(middle + spacing * (np.arange(last + 1) - last / 2) for middle, last in axes))

    @property
    def shape(self) -> tuple[int, int, int]:
        """The number of points along each axis."""
        return len(self.x), len(self.y), len(self.z)

    def points(self) -> Reals:
        """All of them, written out, with the shape (nx, ny, nz, 3)."""
        return np.stack(np.meshgrid(self.x, self.y, self.z, indexing="ij"), axis=-1)

    def __repr__(self) -> str:
        return "<Grid: {} × {} × {} points>".format(*self.shape)


def _axis(name: str, value: ArrayLike) -> Reals:
    axis = np.array(reals(name, value), ndmin=1)
    if axis.ndim != 1:
        raise ValueError(f"`{name}` must have one axis, not the shape {axis.shape}")
    refuse(name, axis, ~np.isfinite(axis), (), "is not a finite number")
    falls = np.concatenate([[False], axis[1:] < axis[:-1]])[: len(axis)]
    refuse(name, axis, falls, (), "is below the number before it, but a grid's axes must ascend")
    axis.flags.writeable = False
    return axis
