"""Races bulkcast against Open3D and trimesh from NumPy to NumPy, and prints Markdown tables."""

import argparse
import math
import os
import statistics
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import open3d
import trimesh
from python_gpu import host_time
from python_oracle import Array, Rays, count_wrong
from python_protein import protein_areas
from python_race import Mesh, meshes, race, random_rays, recentred, row, table
from python_solids import WORKS, solids
from trimesh.ray.ray_pyembree import RayMeshIntersector

import bulkcast


def rays_at_edges(mesh: Mesh, count: int) -> tuple[Rays, Array]:
    """Rays aimed at the middles of edges, as nearly as their type can; and a face of each edge."""
    (vertices, faces), origins = mesh, random_rays(mesh[0], count)[0]
    aimed_at = np.random.default_rng(2).integers(len(faces), size=count)
    middles = vertices[faces[aimed_at, :2]].astype("f8").mean(1)
    return (origins, (middles - origins).astype(vertices.dtype)), aimed_at


class Open3d:
    def __init__(self, mesh: Mesh, threads: int) -> None:
        self.scene, self.threads = open3d.t.geometry.RaycastingScene(nthreads=threads), threads
        self.scene.add_triangles(mesh[0].astype("f4"), mesh[1].astype("u4"))

    def cast(self, rays: Array) -> Array:
        """The faces hit by float32 rays of six columns."""
        answer = self.scene.cast_rays(open3d.core.Tensor.from_numpy(rays), nthreads=self.threads)
        faces: Array = answer["primitive_ids"].numpy().view("i4")
        return faces


def embreex(mesh: Mesh) -> Any:
    intersector: Any = RayMeshIntersector
    return intersector(trimesh.Trimesh(*mesh, process=False))


def casts(mesh: Mesh, rays: Rays, threads: int) -> list[Callable[[], Array]]:
    """bulkcast's plain cast and its cast with details, Open3D's, and trimesh's."""
    bulkcast.set_threads(threads)
    scene = bulkcast.Scene.mesh(*mesh, backend="simd")
    return [
        lambda: scene.cast(*rays).primitive,
        lambda: scene.cast(*rays).normal,
        partial(Open3d(mesh, threads).cast, np.hstack(rays)),
        partial(embreex(mesh).intersects_first, *rays),
    ]


def speed(scenes: dict[str, Mesh], options: argparse.Namespace, threads: int) -> None:
    title = f"{options.rays:,} rays on {threads} thread{'s' * (threads > 1)} (Mray/s)"
    peers = ["Open3D", "trimesh", "× the faster", "× with details"]
    table(title, "Scene", "bulkcast", "with details", *peers)
    ratios = []
    for name, mesh in scenes.items():
        mesh = recentred(mesh)
        contenders = casts(mesh, random_rays(mesh[0], options.rays), threads)
        ours = contenders[0]() >= 0
        if any(np.mean(ours != (peer() >= 0)) > 0.01 for peer in contenders[2:]):
            raise SystemExit(f"{name}: the engines disagree on over 1% of the rays")
        seconds = race(options.rounds, contenders)
        ratios.append([min(seconds[2:]) / it for it in seconds[:2]])
        rates = (f"{options.rays / it / 1e6:.1f}" for it in seconds)
        row(name, *rates, *(f"{it:.2f}" for it in ratios[-1]))
    means = (f"**{statistics.geometric_mean(it):.2f}**" for it in zip(*ratios, strict=True))
    row("**geometric mean**", "", "", "", "", *means)


def variants(mesh: Mesh, rays: Rays) -> dict[str, Callable[[], object]]:
    """The plainest call, and then calls that differ from it in one way."""
    (vertices, faces), wide = mesh, [it.astype("f8") for it in rays]
    scene, wide_scene = (bulkcast.Scene.mesh(it, faces) for it in (vertices, vertices.astype("f8")))
    placed = bulkcast.Scene([bulkcast.Object.mesh(vertices, faces, transform=np.eye(4))])
    parts = enumerate(np.array_split(faces, 8))
    eight = bulkcast.Scene([bulkcast.Object.mesh(vertices, it, mask=1 << at) for at, it in parts])
    random, shape = np.random.default_rng(3), rays[1].shape[:-1]
    masks = np.uint32(255) | random.integers(1 << 8, size=shape, dtype="u4") << 8
    ignore = random.integers(len(faces), size=shape, dtype="i4")
    table = np.concatenate(np.broadcast_arrays(*rays), -1)
    return {
        "plain": partial(scene.cast, *rays, details=False),
        "default, .point": lambda: scene.cast(*rays).point,
        "float64": partial(wide_scene.cast, *wide, details=False),
        "a transform": partial(placed.cast, *rays, details=False),
        "float64, .point": lambda: wide_scene.cast(*wide).point,
        "eight objects": partial(eight.cast, *rays, details=False),
        "masks": partial(eight.cast, *rays, details=False, masks=masks),
        "ignore": partial(scene.cast, *rays, details=False, ignore=ignore),
        "strided": partial(scene.cast, table[..., :3], table[..., 3:], details=False),
    }


def camera_rays(vertices: Array, count: int) -> Rays:
    """A square picture from just outside a corner of the mesh's box."""
    low, high = vertices.min(0).astype("f8"), vertices.max(0).astype("f8")
    eye = (low + high) / 2 + np.array([0.5, 0.4, 0.6]) * np.linalg.norm(high - low)
    origins, directions = bulkcast.pinhole(eye, (low + high) / 2, 0.7, (math.isqrt(count),) * 2)
    return origins.astype("f4", order="C"), directions.astype("f4")


def calls(scenes: dict[str, Mesh], options: argparse.Namespace) -> None:
    bulkcast.set_threads(1)
    shares: dict[str, list[list[float]]] = {"random": [], "camera": []}
    for mesh in map(recentred, scenes.values()):
        for kind, make in [("random", random_rays), ("camera", camera_rays)]:
            contenders = variants(mesh, make(mesh[0], options.rays))
            plain, *others = race(options.rounds, list(contenders.values()))
            shares[kind].append([plain / it for it in others])
    title = "Calls on one thread, as a share of the plainest one's speed"
    table(title, "Call", "Random rays", "Camera rays", "Both", "Lowest")
    for at, name in enumerate(list(contenders)[1:]):
        random, camera = ([mesh[at] for mesh in it] for it in shares.values())
        means = map(statistics.geometric_mean, (random, camera, random + camera))
        row(name, *(f"{it:.2f}" for it in (*means, min(random + camera))))


def one_ray(scenes: dict[str, Mesh], options: argparse.Namespace) -> None:
    table("One ray that hits (µs a call)", "Scene", "bulkcast", "with details", "Open3D", "trimesh")
    for name in (pick(scenes, key=lambda name: len(scenes[name][1])) for pick in (min, max)):
        mesh = recentred(scenes[name])
        origins, directions = random_rays(mesh[0], 1000)
        at = bulkcast.Scene.mesh(*mesh).any(origins, directions).argmax()
        contenders = casts(mesh, (origins[at : at + 1], directions[at : at + 1]), 1)
        row(name, *(f"{it * 1e6:.1f}" for it in race(options.rounds, contenders, 2000)))


def wrong_answers(scenes: dict[str, Mesh], options: argparse.Namespace) -> None:
    title = f"Wrong faces among {options.checked:,} rays (and those that are not even neighbours)"
    table(title, "Rays", "bulkcast", "Open3D", "Open3D, recentred", "trimesh")
    for name, mesh in scenes.items():
        (vertices, faces), center = mesh, mesh[0].mean(0, dtype="f8")
        cases = {f"{name}, at edges": rays_at_edges(mesh, options.checked)}
        if vertices.dtype == "f8":
            rays = random_rays(vertices, options.checked)
            cases[f"{name}, random, at survey coordinates"] = rays, np.full(options.checked, -1)
        for case, ((origins, directions), aimed_at) in cases.items():
            # Unlike `intersects_first`, this recentres the origins before it rounds them.
            found, rows = embreex(mesh).intersects_id(origins, directions, multiple_hits=False)
            by_trimesh = np.full(len(origins), -1)
            by_trimesh[rows] = found
            answers = [bulkcast.Scene.mesh(*mesh).cast(origins, directions).primitive]
            for shift in (0, center):
                rounded = np.hstack([origins - shift, directions]).astype("f4")
                answers.append(Open3d((vertices - shift, faces), 1).cast(rounded))
            counts = count_wrong(mesh, (origins, directions), [*answers, by_trimesh], aimed_at)
            row(case, *(f"{wrong:,} ({far:,})" for wrong, far in counts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", help="the meshes to use; by default all")
    parser.add_argument(
        "--data", type=Path, default=Path("../shared/data"), help="has meshes/*.ply"
    )
    parser.add_argument("--rays", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=7, help="the fastest of this many counts")
    parser.add_argument("--threads", type=int, nargs="*", default=sorted({1, os.cpu_count() or 1}))
    parser.add_argument("--checked", type=int, default=20_000, help="rays to judge exactly")
    tables = ["speed", "calls", "one", "wrong"]
    on_solids = [*WORKS, "within"]
    choices = [*tables, "gpu", "protein", *on_solids]
    parser.add_argument("--tables", nargs="+", choices=choices, default=tables)
    options = parser.parse_args()
    scenes = dict(meshes(options.data, options.scenes))
    if not scenes:
        parser.error("no such scene")
    print(", ".join(f"{it} {version(it)}" for it in ["open3d-cpu", "trimesh", "embreex", "numpy"]))
    for threads in options.threads if "speed" in options.tables else []:
        speed(scenes, options, threads)
    others = {"calls": calls, "one": one_ray, "wrong": wrong_answers, "gpu": host_time}
    for name, print_table in (others | {"protein": protein_areas}).items():
        if name in options.tables:
            print_table(scenes, options)
    if set(on_solids) & set(options.tables):
        solids(scenes, options)


if __name__ == "__main__":
    main()
