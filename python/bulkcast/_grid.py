"""Points on a grid."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Reals, exactly, reals, refuse

# An axis of more would itself take gigabytes.
MOST_STEPS = 2**30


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
        spacing = float(exactly("spacing", spacing, ()))
        margin = float(exactly("margin", margin, ()))
        if not (0 < spacing < math.inf and 0 <= margin < math.inf):
            raise ValueError(
                "`spacing` must be positive and `margin` not negative, and both finite"
            )
        if not (np.isfinite([low, high]).all() and (low <= high).all()):
            raise ValueError("`bounds` must be finite, with the least corner first")
        spans = zip((low - margin).tolist(), (high + margin).tolist(), strict=True)
        return cls(*(_covering(least, most, spacing) for least, most in spans))

    @property
    def shape(self) -> tuple[int, int, int]:
        """The number of points along each axis."""
        return len(self.x), len(self.y), len(self.z)

    def points(self) -> Reals:
        """All of them, written out, with the shape (nx, ny, nz, 3)."""
        return np.stack(np.meshgrid(self.x, self.y, self.z, indexing="ij"), axis=-1)

    def __repr__(self) -> str:
        return "<Grid: {} × {} × {} points>".format(*self.shape)


def _covering(least: float, most: float, spacing: float) -> Reals:
    """The fewest evenly spaced numbers that reach from one to the other, centred on them."""
    steps = (most - least) / spacing
    if steps > MOST_STEPS:
        raise MemoryError(f"too large: this `spacing` gives {steps:.3g} points along one axis")
    last = math.ceil(steps)
    axis = least / 2 + most / 2 + spacing * (np.arange(last + 1.0) - last / 2)
    # Rounding must not leave the ends short.
    axis[0], axis[-1] = min(axis[0], least), max(axis[-1], most)
    return axis


def _axis(name: str, value: ArrayLike) -> Reals:
    axis = np.array(reals(name, value), ndmin=1)
    if axis.ndim != 1:
        raise ValueError(f"`{name}` must have one axis, not the shape {axis.shape}")
    refuse(name, axis, ~np.isfinite(axis), (), "is not a finite number")
    falls = np.concatenate([[False], axis[1:] < axis[:-1]])[: len(axis)]
    refuse(name, axis, falls, (), "is below the number before it, but a grid's axes must ascend")
    axis.flags.writeable = False
    return axis
