"""The rays of cameras and scanners, as `(origins, directions)`: `scene.cast(*pinhole(...))`."""

import sys
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arrays import Reals, affine, exactly, integer, is_single, matrices, reals
from ._errors import RowError

Rays = tuple[Reals, Reals]


def _from_each(
    pose: ArrayLike, shape: tuple[int, int], make: Callable[[Reals], list[Reals]]
) -> Rays:
    """The rays of this `shape` that `make` gives for each of an array of poses."""
    poses = matrices("pose", pose)
    try:
        origins, directions = make(np.ascontiguousarray(poses.reshape(-1, *poses.shape[-2:])))
    except RowError as error:
        index = [int(at) for at in np.unravel_index(error.index[0], poses.shape[:-2])]
        raise RowError("pose", index, error.problem, None) from None
    whole = (*poses.shape[:-2], *shape, 3)
    return origins.reshape(whole), directions.reshape(whole)


def _camera(
    is_pinhole: bool,
    view: tuple[ArrayLike, ArrayLike, ArrayLike | None],
    extent: float,
    pixels: tuple[int, int],
    pose: ArrayLike | None,
    dtype: DTypeLike,
) -> Rays:
    eye, target = exactly("eye", view[0], (3,)), exactly("target", view[1], (3,))
    up = None if view[2] is None else exactly("up", view[2], (3,))
    if np.shape(pixels) != (2,):
        raise ValueError(f"`pixels` must be (width, height), not {pixels!r}")
    width, height = (integer("pixels", count, 0, sys.maxsize) for count in pixels)
    extent = float(exactly("angle" if is_pinhole else "height", extent, ()))

    def make(poses: Reals | None) -> list[Reals]:
        size = (width, height)
        return _native.camera(is_pinhole, (eye, target, up), extent, size, poses, is_single(dtype))

    if pose is not None:
        return _from_each(pose, (height, width), make)
    origins, directions = make(None)
    return origins.reshape(height, width, 3), directions.reshape(height, width, 3)


def pinhole(
    eye: ArrayLike,
    target: ArrayLike,
    angle: float,
    pixels: tuple[int, int],
    *,
    up: ArrayLike | None = None,
    pose: ArrayLike | None = None,
    dtype: DTypeLike = np.float64,
) -> Rays:
    """The origins and unit directions of a pinhole camera, each of shape (height, width, 3).

    Args:
        eye: Where the camera is.
        target: A point in the middle of the picture.
        angle: The radians from the top of the picture to its bottom.
        pixels: `(width, height)`. They are square, and the first is at the top left.
        up: What points up in the picture. By default it is +z, or +y when looking along z.
        pose: Carries the camera, whose `eye`, `target` and `up` are then in its coordinates. An
            array of poses, of shape (..., 4, 4) or (..., 3, 4), adds its leading axes to the rays.
        dtype: float32 or float64.
    """
    return _camera(True, (eye, target, up), angle, pixels, pose, dtype)


def orthographic(
    eye: ArrayLike,
    target: ArrayLike,
    height: float,
    pixels: tuple[int, int],
    *,
    up: ArrayLike | None = None,
    pose: ArrayLike | None = None,
    dtype: DTypeLike = np.float64,
) -> Rays:
    """As `pinhole`, for parallel rays from a rectangle about `eye` that is `height` units high."""
    return _camera(False, (eye, target, up), height, pixels, pose, dtype)


def lidar(
    elevations: ArrayLike,
    steps: int,
    *,
    pose: ArrayLike | None = None,
    dtype: DTypeLike = np.float64,
) -> Rays:
    """The origins and unit directions of one turn of a lidar, each of shape (beams, steps, 3).

    Args:
        elevations: Each beam's radians above the horizontal.
        steps: How often the beams fire in a turn about the lidar's z axis, from +x towards +y.
        pose: An affine matrix from the lidar's coordinates to the scene's. An array of them, of
            shape (..., 4, 4) or (..., 3, 4), adds its leading axes to the rays.
        dtype: float32 or float64.
    """
    beams = reals("elevations", elevations).ravel().tolist()
    steps = integer("steps", steps, 0, sys.maxsize)
    single = is_single(dtype)
    if pose is not None and reals("pose", pose).ndim > 2:
        shape = (len(beams), steps)
        return _from_each(pose, shape, lambda poses: _native.lidar(beams, steps, poses, single))
    matrix = np.eye(4) if pose is None else affine("pose", pose)
    origins, directions = _native.lidar(beams, steps, matrix.tolist(), single)
    return origins.reshape(len(beams), steps, 3), directions.reshape(len(beams), steps, 3)
