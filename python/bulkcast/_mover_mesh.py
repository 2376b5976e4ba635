"""Meshes that move."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _saved
from ._arrays import affine
from ._object import Object


class MoverMesh:
    """A mesh for the `mesh` option of sweeps: convex or not, open or closed.

    It holds a copy of the numbers and a tree over them, so build it once. It never changes.

    Args:
        vertices: Of shape (..., 3). A mover's position is added to them.
        faces: Each row names three rows of `vertices`.

    Raises:
        RowError: If an array holds a bad value.
    """

    def __init__(self, vertices: ArrayLike, faces: ArrayLike) -> None:
        self._source = Object.mesh(vertices, faces)
        self._poses: list[list[list[float]]] = []
        self._built = _native.MoverMesh(**self._source.arrays)

    def posed(self, pose: ArrayLike) -> MoverMesh:
        """A float64 copy, with an affine matrix of shape (4, 4) or (3, 4) applied to it."""
        rows = affine("pose", pose).tolist()
        mesh = MoverMesh.__new__(MoverMesh)
        mesh._source, mesh._poses = self._source, [*self._poses, rows]
        mesh._built = self._built.posed(rows)
        return mesh

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The least and greatest corner of its faces, of shape (2, 3)."""
        return np.array(self._built.bounds())

    @property
    def is_closed(self) -> bool:
        """Whether it uses every edge an even number of times. Only then has it an interior."""
        return self._built.is_closed()

    def __getstate__(self) -> dict[str, Any]:
        return _saved.stamp(source=self._source, poses=self._poses)

    def __setstate__(self, state: dict[str, Any]) -> None:
        _saved.check(state)
        self._source, self._poses = state["source"], state["poses"]
        self._built = _native.MoverMesh(**self._source.arrays)
        for pose in self._poses:
            self._built = self._built.posed(pose)

    def __repr__(self) -> str:
        return f"<MoverMesh: {len(self._source.arrays['faces'])} triangles>"
