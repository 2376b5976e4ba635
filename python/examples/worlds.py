"""Scans a thousand small worlds with a lidar each while their crates move, and draws one.

Usage: python python/examples/worlds.py [PICTURE.svg]
"""

import sys
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bulkcast import Object, Scene, Sensor

Array = NDArray[np.float64]

WORLDS, CRATES, STEPS = 1000, 12, 20
LIDAR = Sensor.lidar(np.radians([-8, -4, 0, 4]), 250)

# The cube from -1 to 1.
CORNERS = np.array([[x, y, z] for z in (-1, 1) for y in (-1, 1) for x in (-1, 1)], float)
QUADS = [[0, 2, 3, 1], [0, 1, 5, 4], [1, 3, 7, 5], [3, 2, 6, 7], [2, 0, 4, 6], [4, 5, 7, 6]]
FACES = np.array(QUADS)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def upright(positions: Array, headings: Array, sizes: Array) -> Array:
    """Poses that scale, turn about z, and then move, of shape (..., 3, 4)."""
    poses = np.zeros((*headings.shape, 3, 4))
    poses[..., 0, 0] = poses[..., 1, 1] = np.cos(headings)
    poses[..., 1, 0], poses[..., 0, 1] = np.sin(headings), -np.sin(headings)
    poses[..., 2, 2] = 1
    poses[..., :3] *= sizes[..., None, :]
    poses[..., 3] = positions
    return poses


def draw(path: Path, crates: Array, lidar: Array, points: Array, instances: Array) -> None:
    """One world from above: its crates, its lidar, and the points that this has seen."""
    shapes = ['<rect x="-10" y="-10" width="20" height="20" fill="#f4f1ea"/>']
    for pose in crates:
        outline = CORNERS[[0, 1, 3, 2]] @ pose[:2, :3].T + pose[:2, 3]
        corners = " ".join(f"{x:.2f},{y:.2f}" for x, y in outline)
        shapes.append(f'<polygon points="{corners}" fill="#c9c2b2"/>')
    for (x, y, _), instance in zip(points, instances, strict=True):
        color = "#789" if instance < 0 else f"hsl({instance * 360 // CRATES} 80% 40%)"
        shapes.append(f'<circle cx="{x:.2f}" cy="{y:.2f}" r="0.05" fill="{color}"/>')
    shapes.append(f'<circle cx="{lidar[0, 3]:.2f}" cy="{lidar[1, 3]:.2f}" r="0.25"/>')
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="800" viewBox="-10.5 -10.5 21 21">'
    path.write_text("\n".join([head, '<g transform="scale(1 -1)">', *shapes, "</g></svg>"]))


def main(picture: Path) -> None:
    random = np.random.default_rng(0)
    sizes = random.uniform(0.3, 0.9, (WORLDS, CRATES, 3))
    orbits, phases = random.uniform(3, 8, (WORLDS, CRATES)), random.uniform(0, 7, (WORLDS, CRATES))
    speeds = random.normal(0, 0.05, (WORLDS, CRATES))

    def crates_at(step: int) -> Array:
        angles = phases + step * speeds
        places = np.stack([orbits * np.cos(angles), orbits * np.sin(angles), sizes[..., 2]], -1)
        return upright(places, 3 * angles, sizes)

    # All worlds share one room, and the mesh of a crate is stored once.
    worlds = np.arange(WORLDS)
    room = Object.boxes([-10, -10, 0], [10, 10, 3])
    crates = Object.mesh(CORNERS, FACES).instances(crates_at(0), worlds=worlds[:, None])
    scene = Scene([room, crates], dtype=np.float32)

    places = random.uniform([-1, -1, 0.5], [1, 1, 0.5], (WORLDS, 3))
    start = time.perf_counter()
    for step in range(STEPS):
        scene.update(1, poses=crates_at(step))
        lidars = upright(places, np.full(WORLDS, 0.1 * step), np.ones(3))
        hits = scene.scan(LIDAR.at(lidars), worlds=worlds, dtype=np.float32)
    seconds = (time.perf_counter() - start) / STEPS

    print(f"{WORLDS} worlds, {hits.t.size:,} rays a step, {1000 * seconds:.0f} ms a step")
    print(f"{np.mean(hits.object == 1):.0%} of the last rays hit a crate")
    origins, directions = LIDAR.at(lidars[0]).rays()
    points = (origins + hits.t[0, ..., None] * directions).reshape(-1, 3)
    instances = np.where(hits.object[0] == 1, hits.instance[0], -1).ravel()
    draw(picture, crates_at(STEPS - 1)[0], lidars[0], points, instances)
    print(f"world 0 is drawn in {picture}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "worlds.svg"))
