"""Ray queries for trimesh: `mesh.ray = bulkcast.trimesh.RayMeshIntersector(mesh)`."""

from __future__ import annotations

from typing import Any, Literal, Protocol, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Flags, Reals, integer, reals
from ._options import BackendName, RayOptions
from ._scene import Scene

__all__ = ["RayMeshIntersector"]

Rows = NDArray[np.int64]

# trimesh's own algorithms start rays on the mesh, and their user can do nothing about a warning.
QUIET: RayOptions = {"start_on_surface": False}


class Mesh(Protocol):
    """What is needed of a `trimesh.Trimesh`, whose hash changes with its content."""

    @property
    def vertices(self) -> Any: ...
    @property
    def faces(self) -> Any: ...


def _rays(origins: ArrayLike, directions: ArrayLike) -> tuple[Reals, Reals]:
    """The rays as two arrays of shape (n, 3)."""
    arrays = reals("ray_origins", origins, (3,)), reals("ray_directions", directions, (3,))
    try:
        starts, headings = np.broadcast_arrays(*arrays)
    except ValueError:
        shapes = f"`ray_origins` {arrays[0].shape} and `ray_directions` {arrays[1].shape}"
        raise ValueError(f"{shapes} do not match") from None
    return starts.reshape(-1, 3), headings.reshape(-1, 3)


class RayMeshIntersector:
    """Has the methods of trimesh's own intersectors, with every decision exact.

    The scene is built by the first query, and again whenever the mesh has changed.

    Args:
        geometry: The `trimesh.Trimesh`.
        scale_to_box: Accepted as trimesh's Embree intersector does. No scale needs it here.
        backend: As for `Scene`.
    """

    def __init__(
        self,
        geometry: Mesh | None = None,
        scale_to_box: bool = True,
        *,
        mesh: Mesh | None = None,
        backend: BackendName = "auto",
    ) -> None:
        # trimesh's two intersectors name the argument differently.
        given = mesh if geometry is None else geometry
        # Reading the arrays would make a primitive generate them, perhaps before it is ready.
        if given is None or not {"vertices", "faces"} <= set(dir(given)):
            raise TypeError(f"`geometry` must be a Trimesh, not {type(given).__name__}")
        self.mesh, self.backend = given, backend
        self._cached: tuple[int, Scene] | None = None

    @property
    def scene(self) -> Scene:
        """The mesh as it is now, for the queries that trimesh has no method for."""
        key, cached = hash(self.mesh), self._cached
        if cached is None or cached[0] != key:
            scene = Scene.mesh(self.mesh.vertices, self.mesh.faces, backend=self.backend)
            cached = self._cached = key, scene
        return cached[1]

    @overload
    def intersects_id(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        multiple_hits: bool = ...,
        max_hits: int | None = ...,
        return_locations: Literal[False] = ...,
    ) -> tuple[Rows, Rows]: ...
    @overload
    def intersects_id(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        multiple_hits: bool = ...,
        max_hits: int | None = ...,
        *,
        return_locations: Literal[True],
    ) -> tuple[Rows, Rows, Reals]: ...
    def intersects_id(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        multiple_hits: bool = True,
        max_hits: int | None = None,
        return_locations: bool = False,
        **_: object,
    ) -> tuple[NDArray[Any], ...]:
        """The faces that the rays hit, ray after ray and nearest first.

        Args:
            ray_origins: Of shape (n, 3).
            ray_directions: Of shape (n, 3).
            multiple_hits: Whether to give every crossing, or only each ray's first hit. A ray that
                touches the mesh without crossing it has its first hit in either case.
            max_hits: The most hits to give for a ray.
            return_locations: Whether to give the points too.

        Returns:
            `index_tri` and `index_ray`, of shape (m,), and perhaps `locations`, of shape (m, 3).
        """
        scene, (origins, directions) = self.scene, _rays(ray_origins, ray_directions)
        names = ["primitive", "point"] if return_locations else ["primitive"]

        def first_hits(rows: Rows | slice) -> list[NDArray[Any]]:
            hits = scene.cast(origins[rows], directions[rows], details=return_locations, **QUIET)
            rays = np.arange(len(origins), dtype=np.int64)[rows]
            return [column[hits.hit] for column in (rays, *(getattr(hits, it) for it in names))]

        if multiple_hits:
            crossings = scene.all(origins, directions, details=return_locations, **QUIET)
            touches = first_hits(np.flatnonzero(crossings.count == 0))
            places = crossings.offsets[touches[0]]
            columns = [
                np.insert(getattr(crossings, name), places, values, axis=0)
                for name, values in zip(["ray", *names], touches, strict=True)
            ]
        else:
            columns = first_hits(slice(None))
        if max_hits is not None:
            rank = np.arange(len(columns[0])) - np.searchsorted(columns[0], columns[0])
            is_kept = rank < integer("max_hits", max_hits, 0, 2**63 - 1)
            columns = [column[is_kept] for column in columns]
        rays, faces, *locations = columns
        return faces.astype(np.int64), rays, *locations

    def intersects_location(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        multiple_hits: bool = True,
        max_hits: int | None = None,
        **_: object,
    ) -> tuple[Reals, Rows, Rows]:
        """What `intersects_id` finds, as `locations`, `index_ray` and `index_tri`."""
        faces, rays, locations = self.intersects_id(
            ray_origins, ray_directions, multiple_hits, max_hits, return_locations=True
        )
        return locations, rays, faces

    def intersects_first(
        self, ray_origins: ArrayLike, ray_directions: ArrayLike, **_: object
    ) -> Rows:
        """The first face that each ray hits, or -1."""
        hits = self.scene.cast(*_rays(ray_origins, ray_directions), details=False, **QUIET)
        return hits.primitive.astype(np.int64)

    def intersects_any(
        self, ray_origins: ArrayLike, ray_directions: ArrayLike, **_: object
    ) -> Flags:
        """Whether each ray hits the mesh."""
        return self.scene.any(*_rays(ray_origins, ray_directions), **QUIET)

    def contains_points(self, points: ArrayLike) -> Flags:
        """Whether each point is inside the mesh or on it; see `Scene.contains`."""
        return self.scene.contains(reals("points", points, (3,)).reshape(-1, 3))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_cached": None}
