"""The meshes of trimesh, Open3D and PyVista. They are known by their attributes, without imports."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Indices, reals, words

Arrays = tuple[Any, Any]


def _expect(mesh: object, wanted: str, *attributes: str) -> None:
    if not all(hasattr(mesh, name) for name in attributes):
        raise TypeError(f"`mesh` must be {wanted}, not {type(mesh).__name__}")


def is_trimesh_scene(value: object) -> bool:
    return hasattr(value, "graph") and hasattr(value, "geometry")


def of_trimesh(mesh: Any) -> Arrays:
    """Its vertices and faces."""
    hint = " (Scene.from_trimesh takes a scene)" if is_trimesh_scene(mesh) else ""
    _expect(mesh, f"a Trimesh{hint}", "vertices", "faces")
    return mesh.vertices, mesh.faces


def uses_in_trimesh(scene: Any) -> Iterator[tuple[str, Any, list[str], list[Any]]]:
    """Each geometry that a scene shows: its name, itself, and the names and poses of its nodes."""
    uses: dict[Any, list[tuple[str, Any]]] = {}
    for node in scene.graph.nodes_geometry:
        pose, name = scene.graph[node]
        uses.setdefault(name, []).append((str(node), pose[:3]))
    for name, geometry in scene.geometry.items():
        if nodes := uses.get(name):
            yield str(name), geometry, [it[0] for it in nodes], [it[1] for it in nodes]


def of_open3d(mesh: Any) -> Arrays:
    """The vertices and faces of a legacy or a tensor mesh, on any device."""
    if hasattr(mesh, "vertices") and hasattr(mesh, "triangles") and not hasattr(mesh, "faces"):
        return mesh.vertices, mesh.triangles
    _expect(mesh, "a TriangleMesh of Open3D", "vertex", "triangle")
    return _attribute(mesh.vertex, "positions"), _attribute(mesh.triangle, "indices")


def _attribute(tensors: Any, name: str) -> Any:
    return tensors[name].cpu().numpy() if name in tensors else []


def _starts(name: str, cells: NDArray[np.uint32]) -> NDArray[np.int64]:
    """Where the cells start, in VTK's layout: each has its number of points, and then those."""
    step = int(cells[0]) + 1 if len(cells) else 1
    if len(cells) % step == 0 and (cells[::step] == step - 1).all():
        return np.arange(0, len(cells), step, dtype=np.int64)
    starts, at, numbers = [], 0, cells.data
    while at < len(numbers):
        starts.append(at)
        at += numbers[at] + 1
    if at > len(numbers):
        raise ValueError(f"`{name}` ends within a cell")
    return np.array(starts, np.int64)


def _cells(name: str, value: Any) -> tuple[NDArray[Any], ...]:
    """The numbers and the cells' starts; and for each triangle, its cell and its place in that."""
    numbers = words(name, value, 0).ravel()
    starts = _starts(name, numbers)
    counts = np.maximum(numbers[starts].astype(np.int64) - 2, 0)
    cells = np.arange(len(starts)).repeat(counts)
    return numbers, starts, cells, np.arange(len(cells)) - (counts.cumsum() - counts)[cells]


def _triangulated(points: Any, numbers: NDArray[np.uint32], starts: NDArray[np.int64]) -> Any:
    """The triangles of polygons, convex or not, cut as a file's are: VTK's layout is also PLY's."""
    sizes = numbers[starts].astype(np.int64)
    if (sizes == 3).all():
        return numbers.reshape(-1, 4)[:, 1:]
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
        "property double x\nproperty double y\nproperty double z\n"
        f"element face {(sizes >= 3).sum()}\nproperty list uint uint vertex_indices\nend_header\n"
    )
    faces = numbers[(sizes >= 3).repeat(sizes + 1)].astype("<u4", copy=False)
    data = b"".join([header.encode(), points.astype("<f8").tobytes(), faces.tobytes()])
    return _native.triangles_of_ply("`mesh`", data) if len(faces) else faces


def of_pyvista(mesh: Any) -> tuple[Any, Any, Indices]:
    """The vertices and triangles of its polygons and strips, and the cell of each triangle."""
    wanted = "a PolyData (another data set has extract_surface() for that)"
    _expect(mesh, wanted, "points", "faces")
    points = reals("points", mesh.points, (3,))
    numbers, starts, polygons, _ = _cells("faces", mesh.faces)
    faces = _triangulated(points, numbers, starts).reshape(-1, 3)
    numbers, strip_starts, strips, places = _cells("strips", getattr(mesh, "strips", []))
    # Every second triangle of a strip is turned, so that all face one way.
    at, is_odd = strip_starts[strips] + 1 + places, places % 2
    striped = numbers[np.column_stack([at + is_odd, at + 1 - is_odd, at + 2])]
    # VTK numbers its cells in this order: vertices, lines, polygons, strips.
    before = getattr(mesh, "n_verts", 0) + getattr(mesh, "n_lines", 0)
    cells = before + np.concatenate([polygons, len(starts) + strips])
    return points, np.concatenate([faces, striped]), cells.astype(np.int32)
