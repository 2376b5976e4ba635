"""Scenes of one object, of another library's meshes, and of a file."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _meshes
from ._heights import HeightOptions
from ._object import Object
from ._options import BackendName

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


def _of_trimesh(source: Any) -> list[Object]:
    """One for a mesh, or a named one for each mesh that a scene shows."""
    if not _meshes.is_trimesh_scene(source):
        return [Object.from_trimesh(source)]
    objects, others = [], []
    for name, geometry, nodes, poses in _meshes.uses_in_trimesh(source):
        if not hasattr(geometry, "faces"):
            others.append(repr(name))
        elif len(nodes) > 1:
            objects.append(Object.from_trimesh(geometry).instances(poses).named(name, nodes))
        else:
            pose = None if np.array_equal(poses[0], np.eye(3, 4)) else poses[0]
            objects.append(Object.from_trimesh(geometry, transform=pose).named(nodes[0]))
    if others:
        told = ", ".join(others[:5]) + (f" and {len(others) - 5} more" if others[5:] else "")
        warnings.warn(f"geometry that has no faces is left out: {told}", stacklevel=3)
    return objects


class Constructors:
    """The ways to make a `Scene` without a list of objects."""

    if TYPE_CHECKING:

        def __init__(
            self, objects: Iterable[Object | None], *, backend: BackendName, dtype: DTypeLike | None
        ) -> None: ...

    @classmethod
    def mesh(
        cls,
        vertices: ArrayLike,
        faces: ArrayLike,
        *,
        backend: BackendName = "auto",
        dtype: DTypeLike | None = None,
    ) -> Self:
        """A scene of one mesh: each row of `faces` names three rows of `vertices`."""
        return cls([Object.mesh(vertices, faces)], backend=backend, dtype=dtype)

    @classmethod
    def soup(
        cls, triangles: ArrayLike, *, backend: BackendName = "auto", dtype: DTypeLike | None = None
    ) -> Self:
        """A scene of triangles with their own corners, of shape (..., 3, 3)."""
        return cls([Object.soup(triangles)], backend=backend, dtype=dtype)

    @classmethod
    def spheres(
        cls,
        centers: ArrayLike,
        radii: ArrayLike,
        *,
        backend: BackendName = "auto",
        dtype: DTypeLike | None = None,
    ) -> Self:
        """A scene of spheres. One radius can serve for all."""
        return cls([Object.spheres(centers, radii)], backend=backend, dtype=dtype)

    @classmethod
    def boxes(
        cls,
        lo: ArrayLike,
        hi: ArrayLike,
        *,
        backend: BackendName = "auto",
        dtype: DTypeLike | None = None,
    ) -> Self:
        """A scene of axis-aligned boxes, from their least and greatest corners."""
        return cls([Object.boxes(lo, hi)], backend=backend, dtype=dtype)

    @classmethod
    def capsules(
        cls,
        a: ArrayLike,
        b: ArrayLike,
        radii: ArrayLike,
        *,
        backend: BackendName = "auto",
        dtype: DTypeLike | None = None,
    ) -> Self:
        """A scene of capsules, each around the segment from `a` to `b`. The arrays broadcast."""
        return cls([Object.capsules(a, b, radii)], backend=backend, dtype=dtype)

    @classmethod
    def heights(
        cls,
        heights: ArrayLike,
        *,
        backend: BackendName = "auto",
        dtype: DTypeLike | None = None,
        **options: Unpack[HeightOptions],
    ) -> Self:
        """A scene of the terrain through heights in rows and columns; see `Object.heights`."""
        if "transform" in options:
            raise TypeError("unexpected keyword argument 'transform': give rasterio's as `affine`")
        return cls([Object.heights(heights, **options)], backend=backend, dtype=dtype)

    @classmethod
    def from_trimesh(
        cls, mesh: Any, *, backend: BackendName = "auto", dtype: DTypeLike | None = None
    ) -> Self:
        """A scene of a `trimesh.Trimesh`, or of the meshes that a `trimesh.Scene` shows.

        Each of those is an object, in the order of that scene's `geometry`, and has the name of its
        node. One that several nodes show has its own name, and a named instance for each node.

        Warns:
            UserWarning: If paths or point clouds are left out.
        """
        return cls(_of_trimesh(mesh), backend=backend, dtype=dtype)

    @classmethod
    def from_open3d(
        cls, mesh: Any, *, backend: BackendName = "auto", dtype: DTypeLike | None = None
    ) -> Self:
        """A scene of one `TriangleMesh` of Open3D, legacy or tensor."""
        return cls([Object.from_open3d(mesh)], backend=backend, dtype=dtype)

    @classmethod
    def from_pyvista(
        cls, mesh: Any, *, backend: BackendName = "auto", dtype: DTypeLike | None = None
    ) -> Self:
        """A scene of one `pyvista.PolyData`; see `Object.from_pyvista`."""
        return cls([Object.from_pyvista(mesh)], backend=backend, dtype=dtype)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        parts: bool = False,
        radius: float | None = None,
        columns: Iterable[str] | None = None,
        backend: BackendName = "auto",
        dtype: DTypeLike | None = None,
    ) -> Self:
        """A scene of the geometry in a file; see `Object.load`, or with `parts` `Object.load_parts`."""
        options: dict[str, Any] = {"radius": radius, "columns": columns}
        objects = Object.load_parts(path, **options) if parts else [Object.load(path, **options)]
        return cls(objects, backend=backend, dtype=dtype)
