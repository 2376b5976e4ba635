"""The most that a GPU could gain: the SIMD backend's time over the GPU backend's time on the host.

With one thread, all of bulkcast's work is the calling thread's. A software adapter runs its shaders
and its copies on others, so that thread's CPU time is true there too.
"""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from python_race import Mesh, race, random_rays, recentred, row, table

import bulkcast

BEAMS, STEPS = 64, 1024


def calls(mesh: Mesh, rows: int, backend: str) -> dict[str, Callable[[], object]]:
    (vertices, faces), rays = mesh, random_rays(mesh[0], rows)
    scene = bulkcast.Scene.mesh(vertices, faces, backend=backend)
    wide_mesh = vertices.astype("f8"), faces
    wide_scene = bulkcast.Scene.mesh(*wide_mesh, backend=backend)
    wide = random_rays(wide_mesh[0], rows)
    poses = np.tile(np.eye(4), (max(round(rows / (BEAMS * STEPS)), 1), 1, 1))
    poses[:, :3, 3] = rays[0][: len(poses)]
    lidar = bulkcast.Sensor.lidar(np.linspace(-0.43, 0.26, BEAMS), STEPS, pose=poses)
    return {
        "float32, t only": partial(scene.cast, *rays, details=False),
        "float32, with details": partial(scene.cast, *rays, details=True),
        "float64, with details": partial(wide_scene.cast, *wide, details=True),
        "float64, any": partial(wide_scene.any, *wide),
        "contains": partial(scene.contains, rays[0]),
        "nearest": partial(scene.nearest, rays[0]),
        "a lidar's scan, t only": partial(scene.scan, lidar, dtype=np.float32),
    }


def host_time(scenes: dict[str, Mesh], options: argparse.Namespace) -> None:
    bulkcast.set_threads(1)
    warnings.simplefilter("ignore", bulkcast.OpenMeshWarning)
    found: dict[str, list[tuple[float, float, float, str]]] = {}
    for scene, mesh in scenes.items():
        simd, gpu = (calls(recentred(mesh), options.rays, it) for it in ("simd", "gpu"))
        for name in simd:
            seconds = race(options.rounds, [simd[name], gpu[name]], clock=time.thread_time)
            report = bulkcast.last_report()
            assert report is not None and report.backend == "gpu"
            nanos = [1e9 * it / options.rays for it in seconds]
            share = report.host_finished / options.rays
            found.setdefault(name, []).append((nanos[0], nanos[1], share, scene))
    columns = ["SIMD, ns", "GPU's host, ns", "Ceiling", "Lowest", "Finished by the host", "Most"]
    table(f"The calling thread's time for each of {options.rays:,} rows", "Call", *columns)
    for name, each in found.items():
        simd_nanos, host_nanos = map(statistics.geometric_mean, list(zip(*each, strict=True))[:2])
        lowest, most = min(each, key=lambda it: it[0] / it[1]), max(each, key=lambda it: it[2])
        row(
            name,
            f"{simd_nanos:.0f}",
            f"{host_nanos:.1f}",
            f"**{simd_nanos / host_nanos:.1f}×**",
            f"{lowest[0] / lowest[1]:.1f}×, {lowest[3]}",
            f"{statistics.mean(it[2] for it in each):.2%}",
            f"{most[2]:.2%}, {most[3]}",
        )
