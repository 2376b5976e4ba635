"""Winding numbers, grids, intersections, distances and neighbours, beside their peers.

libigl and coal take as many threads as the process may run on, so this keeps it to one.
"""

import argparse
import os
import warnings
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import coal
import igl
import igl.copyleft.cgal
import numpy as np
import open3d
from python_oracle import Array
from python_race import Mesh, race, recentred, row, table
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

import bulkcast

POINTS, SIDE, POSES, RADIUS = 500_000, 256, 200, 5.0

Scenes = dict[str, Mesh]
Call = Callable[[], Any]
Point = tuple[float, ...]


def agree(what: str, are_same: Any, share: float = 1.0) -> None:
    if np.mean(are_same) < share:
        raise SystemExit(f"{what}: the engines agree on only {np.mean(are_same):.2%}")


def timed(rounds: int, ours: Call, *peers: Call) -> list[str]:
    """Each one's milliseconds, and then each peer's time over ours."""
    own, *others = race(rounds, [ours, *peers])
    return [f"{it * 1e3:,.1f}" for it in (own, *others)] + [f"{it / own:.2f}" for it in others]


def around(vertices: Array) -> tuple[Array, Array]:
    low, high = vertices.min(0).astype("f8"), vertices.max(0).astype("f8")
    return low - (high - low) / 10, high + (high - low) / 10


def winding(name: str, mesh: Mesh, rounds: int) -> list[str]:
    points = np.random.default_rng(1).uniform(*around(mesh[0]), (POINTS, 3))
    given = mesh[0].astype("f8"), mesh[1].astype("i8"), points

    def ours(rule: Any) -> Any:
        return bulkcast.Scene.mesh(*mesh, backend="simd").contains(points, rule=rule)

    def peer() -> Any:
        return np.abs(igl.fast_winding_number(*given)) > 0.5

    agree(name, ours("winding") == peer(), 0.98)
    edges = f"{bulkcast.Scene.mesh(*mesh).edge_counts().open:,}"
    return [edges, *timed(rounds, partial(ours, "winding"), peer, partial(ours, "even-odd"))]


def on_grid(mesh: Mesh, step: int) -> tuple[Any, Any, bulkcast.Grid, Any]:
    """Both scenes, and every `step`th slab of 32 planes of the grid for each."""
    x, y, z = np.linspace(*around(mesh[0]), SIDE, dtype="f4").T
    peer = open3d.t.geometry.RaycastingScene(nthreads=1)
    peer.add_triangles(mesh[0].astype("f4"), mesh[1].astype("u4"))
    grid = bulkcast.Grid(x.reshape(-1, 32)[step // 2 :: step].ravel(), y, z)
    points = open3d.core.Tensor.from_numpy(grid.points())
    return bulkcast.Scene.mesh(*mesh, backend="simd"), peer, grid, points


def occupancy(name: str, mesh: Mesh, rounds: int) -> list[str]:
    scene, peer, grid, points = on_grid(mesh, 1)
    ours, theirs = partial(scene.contains, grid), partial(peer.compute_occupancy, points, 1)
    if not scene.edge_counts().open:
        agree(name, ours() == theirs().numpy(), 0.999)
    return timed(rounds, ours, theirs)


def signed_distance(name: str, mesh: Mesh, rounds: int) -> list[str]:
    scene, peer, grid, points = on_grid(mesh, 4)

    def ours() -> Any:
        return scene.nearest(grid, signed=True).distance

    theirs = partial(peer.compute_signed_distance, points, 1)
    error = np.abs(np.abs(ours()) - np.abs(theirs().numpy()))
    agree(name, error < 1e-4 * np.ptp(mesh[0]), 0.999)
    return timed(rounds, ours, theirs)


def by_cgal(vertices: Array, faces: Array) -> Array:
    given = np.asarray(vertices, "f8"), np.asarray(faces, "i8")
    pairs: Array = igl.copyleft.cgal.remesh_self_intersections(*given, detect_only=True)[2]
    return pairs


def is_folded(first: set[Point], second: set[Point]) -> bool:
    """Whether two triangles are the same, or lie in one plane on one side of a common edge."""
    if len(first & second) != 2:
        return first == second
    corners = [*(first & second), *(first - second), *(second - first)]
    p, q, a, b = np.array([[Fraction(it) for it in corner] for corner in corners])
    m, n = np.cross(q - p, a - p), np.cross(q - p, b - p)
    return bool(not np.cross(m, n).any() and m @ n > 0)


def same_pairs(name: str, vertices: Array, faces: Array) -> int:
    """Returns their number. libigl leaves out repeated faces, and misses some folds."""
    found = bulkcast.Scene.mesh(vertices, faces).self_intersections()
    ours = set(zip(found.a.tolist(), found.b.tolist(), strict=True))
    theirs = {(min(pair), max(pair)) for pair in by_cgal(vertices, faces).tolist()}
    corners = [set(map(tuple, face)) for face in vertices[faces].tolist()]
    if theirs - ours or not all(is_folded(corners[a], corners[b]) for a, b in ours - theirs):
        raise SystemExit(f"{name}: CGAL lists other pairs: {sorted(ours ^ theirs)[:5]}")
    return len(ours)


def self_intersections(name: str, mesh: Mesh, rounds: int) -> list[str]:
    def ours() -> Any:
        return bulkcast.Scene.mesh(*mesh, backend="simd").self_intersections()

    return [f"{same_pairs(name, *mesh):,}", *timed(rounds, ours, partial(by_cgal, *mesh))]


def lattice_triangles() -> None:
    random, count = np.random.default_rng(2), 0
    for side in (2, 3, 4, 6) * 10:
        corners = random.integers(side, size=(200, 3, 3)).astype("f8")
        count += same_pairs("lattice", corners.reshape(-1, 3), np.arange(600).reshape(-1, 3))
    print(f"\nOn lattices, both list the same pairs but for repeated faces: {count:,} in all.")


def poses(size: float) -> Iterator[Array]:
    """Any turn, and a shift by nine tenths of `size`."""
    random = np.random.default_rng(3)
    for _ in range(POSES):
        pose, way = np.eye(4), random.normal(size=3)
        pose[:3, :3] = Rotation.from_quat(random.normal(size=4)).as_matrix()
        pose[:3, 3] = 0.9 * size * way / np.linalg.norm(way)
        yield pose


def distance(name: str, mesh: Mesh, rounds: int) -> list[str]:
    low, high = mesh[0].min(0).astype("f8"), mesh[0].max(0).astype("f8")
    vertices, faces, size = mesh[0] - (low + high) / 2, mesh[1], float(np.linalg.norm(high - low))
    scene = bulkcast.Scene([bulkcast.Object.mesh(vertices, faces)] * 2, backend="simd")
    model = coal.BVHModelOBBRSS()
    model.beginModel(len(faces), len(vertices))
    model.addVertices(vertices)
    model.addTriangles(faces.astype("i8"))
    model.endModel()
    placed = [coal.Transform3s(it[:3, :3], it[:3, 3]) for it in poses(size)]
    still, request, matrices = coal.Transform3s(), coal.DistanceRequest(), list(poses(size))

    def own(pose: Array) -> float:
        scene.update(1, transform=pose)
        return float(scene.clashes(np.inf).distance[0])

    def ours() -> list[float]:
        return [own(pose) for pose in matrices]

    def peer() -> list[float]:
        return [
            coal.distance(model, still, model, it, request, coal.DistanceResult()) for it in placed
        ]

    agree(name, np.abs(np.subtract(ours(), np.maximum(peer(), 0))) < 1e-5 * size)
    return timed(rounds, ours, peer)


def within(path: Path, rounds: int) -> list[str]:
    atoms = bulkcast.Object.load(path).arrays["centers"].astype("f8")

    def ours() -> Any:
        return bulkcast.Scene.spheres(atoms, 0.0, backend="simd").within(atoms, RADIUS)

    def lists() -> Any:
        return cKDTree(atoms).query_ball_point(atoms, RADIUS, return_sorted=True)

    agree(path.stem, ours().count == [len(it) for it in lists()], 0.999)

    def pairs() -> Any:
        return cKDTree(atoms).query_pairs(RADIUS, output_type="ndarray")

    return [f"{len(atoms):,}", *timed(rounds, ours, lists, pairs)]


WORKS: dict[str, tuple[Callable[[str, Mesh, int], list[str]], str, list[str]]] = {
    "winding": (
        winding,
        f"The winding rule at {POINTS:,} points, with the build",
        ["Open edges", "bulkcast", "libigl", "even-odd", "× libigl", "× even-odd"],
    ),
    "occupancy": (occupancy, f"Occupancy at {SIDE}³ points", ["bulkcast", "Open3D", "×"]),
    "sdf": (
        signed_distance,
        f"Signed distance at a quarter of {SIDE}³",
        ["bulkcast", "Open3D", "×"],
    ),
    "self": (
        self_intersections,
        "Self-intersections, with the build",
        ["Pairs", "bulkcast", "CGAL", "×"],
    ),
    "distance": (distance, f"The distance to a copy, in {POSES} poses", ["bulkcast", "coal", "×"]),
}


def solids(scenes: Scenes, options: argparse.Namespace) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ["IGL_NUM_THREADS"] = "1"
    bulkcast.set_threads(1)
    warnings.simplefilter("ignore", bulkcast.OpenMeshWarning)
    warnings.simplefilter("ignore", bulkcast.OrientationWarning)
    for work in (it for it in WORKS if it in options.tables):
        measure, title, columns = WORKS[work]
        table(f"{title} (ms, one thread)", "Scene", *columns)
        for name, mesh in scenes.items():
            row(name, *measure(name, mesh if work == "self" else recentred(mesh), options.rounds))
        if work == "self":
            lattice_triangles()
    if "within" in options.tables:
        title = f"The atoms within {RADIUS:g} Å of each, with the build (ms, one thread)"
        table(title, "Protein", "Atoms", "bulkcast", "lists", "pairs", "× lists", "× pairs")
        for path in sorted(options.data.glob("spheres/*.csv")):
            row(path.stem, *within(path, options.rounds))
