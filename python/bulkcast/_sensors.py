"""Cameras and scanners: as descriptions for `scene.scan`, and as rays for `scene.cast`."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arrays import Reals, affine, exactly, integer, is_single, matrices, reals

Rays = tuple[Reals, Reals]


class Sensor:
    """A camera or a lidar at one pose or many, for `Scene.scan`. It holds no rays.

    Make one with `pinhole`, `orthographic` or `lidar`, whose arguments are those of the functions
    of the same names. It never changes.

    Attributes:
        shape: That of its rays: the leading axes of its poses, and then two for its picture.
    """

    shape: tuple[int, ...]
    _model: Any
    _poses: Reals | None

    def __init__(self, model: Any, picture: tuple[int, int], pose: ArrayLike | None) -> None:
        poses = None if pose is None else matrices("pose", pose)
        self._model = model
        self._poses = None if poses is None else poses.reshape(-1, *poses.shape[-2:]).copy()
        self.shape = picture if poses is None else (*poses.shape[:-2], *picture)
        _native.check_sensor(self)

    @classmethod
    def _camera(
        cls,
        is_pinhole: bool,
        view: tuple[ArrayLike, ArrayLike, ArrayLike | None],
        extent: float,
        pixels: tuple[int, int],
        pose: ArrayLike | None,
    ) -> Sensor:
        eye, target = exactly("eye", view[0], (3,)), exactly("target", view[1], (3,))
        up = None if view[2] is None else exactly("up", view[2], (3,)).tolist()
        if np.shape(pixels) != (2,):
            raise ValueError(f"`pixels` must be (width, height), not {pixels!r}")
        width, height = (integer("pixels", count, 0, sys.maxsize) for count in pixels)
        extent = float(exactly("angle" if is_pinhole else "height", extent, ()))
        return cls((is_pinhole, eye.tolist(), target.tolist(), up, extent), (height, width), pose)

    @classmethod
    def pinhole(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        angle: float,
        pixels: tuple[int, int],
        *,
        up: ArrayLike | None = None,
        pose: ArrayLike | None = None,
    ) -> Sensor:
        """As `bulkcast.pinhole`."""
        return cls._camera(True, (eye, target, up), angle, pixels, pose)

    @classmethod
    def orthographic(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        height: float,
        pixels: tuple[int, int],
        *,
        up: ArrayLike | None = None,
        pose: ArrayLike | None = None,
    ) -> Sensor:
        """As `bulkcast.orthographic`."""
        return cls._camera(False, (eye, target, up), height, pixels, pose)

    @classmethod
    def lidar(cls, elevations: ArrayLike, steps: int, *, pose: ArrayLike | None = None) -> Sensor:
        """As `bulkcast.lidar`."""
        beams = reals("elevations", elevations).ravel().tolist()
        steps = integer("steps", steps, 0, sys.maxsize)
        if pose is not None and reals("pose", pose).ndim <= 2:
            pose = affine("pose", pose)
        return cls(beams, (len(beams), steps), pose)

    def at(self, pose: ArrayLike | None) -> Sensor:
        """The same sensor at this pose or these, in place of its own."""
        return Sensor(self._model, (self.shape[-2], self.shape[-1]), pose)

    def rays(self, dtype: DTypeLike = np.float64) -> Rays:
        """Its origins and unit directions: the very rays that a scan of this `dtype` casts."""
        origins, directions = _native.sensor_rays(self, is_single(dtype))
        return origins.reshape(*self.shape, 3), directions.reshape(*self.shape, 3)

    def __repr__(self) -> str:
        return f"<bulkcast.Sensor of shape {self.shape}>"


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
    return Sensor.pinhole(eye, target, angle, pixels, up=up, pose=pose).rays(dtype)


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
    return Sensor.orthographic(eye, target, height, pixels, up=up, pose=pose).rays(dtype)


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
    return Sensor.lidar(elevations, steps, pose=pose).rays(dtype)
