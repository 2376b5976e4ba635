"""Made-up models for the examples, so that they run without a file."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bulkcast import Object

Array = NDArray[np.float64]


def sheet(grid: Array, is_closed: bool = False) -> Object:
    """The mesh of a grid of vertices, of shape (m, n, 3). A closed one joins its opposite sides."""
    rows = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    rows = np.pad(rows, (0, 1), "wrap") if is_closed else rows
    a, b, c, d = rows[:-1, :-1], rows[1:, :-1], rows[1:, 1:], rows[:-1, 1:]
    return Object.mesh(grid.reshape(-1, 3), np.stack([a, b, c, a, c, d], -1).reshape(-1, 3))


def protein() -> Object:
    """A chain of 2,000 atoms that is coiled into a lump, in ångströms."""
    random, centers = np.random.default_rng(1), [np.zeros(3)]
    for step in random.normal(size=(1999, 3)):
        way = step - (centers[-1] / 16) ** 3
        centers.append(centers[-1] + 1.5 * way / np.linalg.norm(way))
    return Object.spheres(centers, random.choice([1.52, 1.55, 1.7, 1.7, 1.7], 2000))


def terrain() -> Object:
    """Hills of 4 km by 4 km, at map coordinates."""
    x, y = 20.0 * np.mgrid[:200, :200]
    waves = np.random.default_rng(3).normal(size=(40, 3)) * np.geomspace(1, 12, 40)[:, None]
    z = sum(np.sin((a * x + b * y) / 700 + 9 * c) * 30 / (1 + np.hypot(a, b)) for a, b, c in waves)
    return sheet(np.stack([x + 560_000, y + 5_110_000, z + 900], -1))


def city() -> Object:
    """Blocks on level ground, each turned a little, in metres."""
    random = np.random.default_rng(2)
    cube = np.array([[x, y, z] for z in (0, 1) for y in (-1, 1) for x in (-1, 1)])
    quads = np.array([[0, 1, 5, 4], [1, 3, 7, 5], [3, 2, 6, 7], [2, 0, 4, 6], [4, 5, 7, 6]])
    faces = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    blocks = [cube[faces[-2:]] * [110.0, 110, 0]]
    for x, y in 36 * np.mgrid[-2:3, -2:3].reshape(2, -1).T:
        angle, size = random.normal(0.3, 0.2), random.uniform([6, 6, 6], [12, 12, 36])
        turn = [[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]]
        blocks.append(((cube * size) @ turn + [x, y, 0])[faces])
    return Object.soup(np.concatenate(blocks))


def part() -> Object:
    """A bushing 20 mm long, whose bore is off centre: its wall is from 2 mm to 6 mm thick."""
    ring, steps = np.exp(2j * np.pi * np.arange(96) / 96)[:, None], np.linspace(0, 1, 20, False)
    outer, inner = 15 * ring, 11 * ring + 2
    corners = [(outer, 0), (outer, 20), (inner, 20), (inner, 0), (outer, 0)]
    sides = [
        (a + (b - a) * steps, np.broadcast_to(low + (high - low) * steps, (96, 20)))
        for (a, low), (b, high) in itertools.pairwise(corners)
    ]
    plan, z = (np.hstack(columns) for columns in zip(*sides, strict=True))
    return sheet(np.stack([plan.real, plan.imag, z], -1), is_closed=True)


def scan() -> Object:
    """A lumpy stone about 20 cm across, with three holes where the scanner did not see it."""
    down, around = np.meshgrid(np.linspace(0, np.pi, 25), np.arange(49) % 48, indexing="ij")
    ring = np.sin(down).round(12) * np.exp(2j * np.pi * around / 48)
    x, y, z = ring.real, ring.imag, np.cos(down)
    reach = 8 + 1.2 * np.sin(4 * x + 1) * np.cos(3 * y) + 0.8 * np.sin(5 * y + 2 * z)
    stone = sheet(np.stack([1.25 * x * reach, y * reach, z * reach], -1)).arrays
    triangles = stone["vertices"][stone["faces"]]
    holes = np.array([[10, 3, 0], [-4, 7, 0], [-8, -5, 0]])
    is_seen = np.linalg.norm(triangles.mean(1)[:, None] - holes, axis=-1).min(1) > 2.7
    return Object.soup(triangles[is_seen])


def _prism(plan: NDArray[np.complexfloating[Any, Any]], low: float, high: float) -> list[Array]:
    """The polygons of an upright prism over a convex, counter-clockwise plan."""
    bottom, top = (np.stack([plan.real, plan.imag, 0 * plan.real + z], -1) for z in (low, high))
    walls = np.stack([bottom, np.roll(bottom, -1, 0), np.roll(top, -1, 0), top], 1)
    return [bottom[::-1], top, *walls]


def assembly(path: str = "assembly.obj") -> str:
    """Writes a drive on a base plate as an OBJ file, in millimetres, and returns its path.

    The shaft runs into the guard, a bolt into the motor, and the sensor is 1 mm from the pulley.
    """

    def block(
        x: float, y: float, size: tuple[float, float], low: float, high: float
    ) -> list[Array]:
        corners = size[0] * np.array([0, 1, 1, 0]) + size[1] * np.array([0, 0, 1j, 1j])
        return _prism(complex(x, y) + corners, low, high)

    def rod(x: float, y: float, radius: float, low: float, high: float) -> list[Array]:
        return _prism(complex(x, y) + radius * np.exp(2j * np.pi * np.arange(16) / 16), low, high)

    parts = {
        "base": block(0, 0, (160, 100), -8, 0),
        "motor": rod(42, 50, 26, 0, 50),
        "cap": rod(42, 50, 16, 50, 58),
        "bearing": block(95, 35, (30, 30), 0, 14),
        "pulley": rod(110, 50, 22, 14, 24),
        "shaft": rod(110, 50, 5, 24, 62),
        "post": block(100, 80, (20, 10), 0, 52),
        "guard": block(100, 48, (20, 42), 52, 57),
        "sensor": block(133, 42, (14, 16), 0, 22),
    }
    for number, (x, y) in enumerate([(10, 10), (150, 10), (150, 90), (10, 90), (52, 24)], 1):
        parts[f"bolt_{number}"] = rod(x, y, 5, 0, 7)
    lines = []
    for name, polygons in parts.items():
        lines.append(f"o {name}")
        for polygon in polygons:
            lines += ["v {} {} {}".format(*corner) for corner in polygon.tolist()]
            lines.append("f " + " ".join(map(str, range(-len(polygon), 0))))
    Path(path).write_text("\n".join(lines) + "\n")
    return path
