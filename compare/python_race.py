"""What the Python benchmarks share: their inputs, their timing and their tables."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import trimesh
from python_oracle import Array, Rays

import bulkcast

Mesh = tuple[Array, Array]


def meshes(folder: Path, names: Sequence[str]) -> Iterator[tuple[str, Mesh]]:
    """The folder's meshes, or else a ball and a terrain. Those in float64 are surveyed."""
    paths = sorted(folder.glob("meshes/*.ply"))
    for path in paths:
        if not names or path.stem in names:
            arrays = bulkcast.Object.load(path).arrays
            yield path.stem, (arrays["vertices"], arrays["faces"])
    if not paths:
        ball = trimesh.creation.icosphere(6)
        yield "ball", (np.asarray(ball.vertices, "f4"), np.asarray(ball.faces))
        x, y = np.mgrid[:200, :200].reshape(2, -1)
        ground = np.column_stack([0.37 * x + 5e5, 0.37 * y + 5e6, np.sin(x / 7) * np.cos(y / 9)])
        cells = (200 * x + y)[(x < 199) & (y < 199), None]
        yield "terrain", (ground, (cells + [0, 200, 201, 0, 201, 1]).reshape(-1, 3))


def random_rays(vertices: Array, count: int) -> Rays:
    """From a point of the mesh's box, grown by a tenth on each side, through another within it."""
    random, low, high = np.random.default_rng(1), vertices.min(0), vertices.max(0)
    origins = random.uniform(low - (high - low) / 10, high + (high - low) / 10, (count, 3))
    directions = random.uniform(low, high, (count, 3)) - origins
    return origins.astype(vertices.dtype), directions.astype(vertices.dtype)


def race(
    rounds: int,
    contenders: Sequence[Callable[[], object]],
    calls: int = 1,
    clock: Callable[[], float] = time.perf_counter,
) -> list[float]:
    """Each one's best seconds a call. They take turns, after a round that does not count."""
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds + 1):
        for contender, its in zip(contenders, times, strict=True):
            start = clock()
            for _ in range(calls):
                contender()
            its.append((clock() - start) / calls)
    return [min(its[1:]) for its in times]


def recentred(mesh: Mesh) -> Mesh:
    vertices, faces = mesh
    return (vertices - vertices.mean(0)).astype("f4") if vertices.dtype == "f8" else vertices, faces


def table(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
