"""The rays of cameras and scanners, as `(origins, directions)`: `scene.cast(*pinhole(...))`."""

import sys

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arrays import Reals, affine, exactly, integer, reals


def _is_single(dtype: DTypeLike) -> bool:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError(f"`dtype` must be float32 or float64, not {np.dtype(dtype)}")
    return bool(np.dtype(dtype) == np.float32)


def _camera(
    is_pinhole: bool,
    view: tuple[ArrayLike, ArrayLike, ArrayLike | None],
    extent: float,
    pixels: tuple[int, int],
    dtype: DTypeLike,
) -> tuple[Reals, Reals]:
    eye, target = exactly("eye", view[0], (3,)), exactly("target", view[1], (3,))
    up = None if view[2] is None else exactly("up", view[2], (3,))
    if np.shape(pixels) != (2,):
        raise ValueError(f"`pixels` must be (width, height), not {pixels!r}")
    width, height = (integer("pixels", count, 0, sys.maxsize) for count in pixels)
    extent = float(exactly("angle" if is_pinhole else "height", extent, ()))
    rays = _native.camera(is_pinhole, (eye, target, up), extent, (width, height), _is_single(dtype))
    return rays[0].reshape(height, width, 3), rays[1].reshape(height, width, 3)


def pinhole(
    eye: ArrayLike,
    target: ArrayLike,
    angle: float,
    pixels: tuple[int, int],
    *,
    up: ArrayLike | None = None,
    dtype: DTypeLike = np.float64,
) -> tuple[Reals, Reals]:
    """The origins and unit directions of a pinhole camera, each of shape (height, width, 3).

    Args:
        eye: Where the camera is.
        target: A point in the middle of the picture.
        angle: The radians from the top of the picture to its bottom.
        pixels: `(width, height)`. They are square, and the first is at the top left.
        up: What points up in the picture. By default it is +z, or +y when looking along z.
        dtype: float32 or float64.
    """
    return _camera(True, (eye, target, up), angle, pixels, dtype)


def orthographic(
    eye: ArrayLike,
    target: ArrayLike,
    height: float,
    pixels: tuple[int, int],
    *,
    up: ArrayLike | None = None,
    dtype: DTypeLike = np.float64,
) -> tuple[Reals, Reals]:
    """As `pinhole`, for parallel rays from a rectangle about `eye` that is `height` units high."""
    return _camera(False, (eye, target, up), height, pixels, dtype)


def lidar(
    elevations: ArrayLike,
    steps: int,
    *,
    pose: ArrayLike | None = None,
    dtype: DTypeLike = np.float64,
) -> tuple[Reals, Reals]:
    """The origins and unit directions of one turn of a lidar, each of shape (beams, steps, 3).

    Args:
        elevations: Each beam's radians above the horizontal.
        steps: How often the beams fire in a turn about the lidar's z axis, from +x towards +y.
        pose: An affine matrix from the lidar's coordinates to the scene's.
        dtype: float32 or float64.
    """
    beams = reals("elevations", elevations).ravel().tolist()
    steps = integer("steps", steps, 0, sys.maxsize)
    matrix = np.eye(4) if pose is None else affine("pose", pose)
    origins, directions = _native.lidar(beams, steps, matrix, _is_single(dtype))
    return origins.reshape(len(beams), steps, 3), directions.reshape(len(beams), steps, 3)
