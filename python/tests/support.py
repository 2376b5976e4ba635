"""Geometry with known answers, and ways to compare results."""

import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

# More rows than the native code takes at a time, and no multiple of that.
MANY = 10_007
DOWN = [0, 0, -1]
HIT_COLUMNS = ["hit", "t", "primitive", "object", "front", "point", "normal", "uv", "face"]


def cube():
    """The cube from 0 to 1, facing outward. Faces 10 and 11 are its top."""
    vertices = np.array([[x, y, z] for z in (0, 1) for y in (0, 1) for x in (0, 1)], float)
    quads = [[0, 2, 3, 1], [0, 1, 5, 4], [1, 3, 7, 5], [3, 2, 6, 7], [2, 0, 4, 6], [4, 5, 7, 6]]
    return vertices, np.array(quads)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def torus(side=12, dtype=np.float64):
    i, j = (axis.ravel() for axis in np.mgrid[:side, :side])
    u, v = 2 * np.pi * i / side, 2 * np.pi * j / side
    reach = 0.7 + 0.3 * np.cos(v)
    vertices = np.column_stack([reach * np.cos(u), reach * np.sin(u), 0.5 * np.sin(v)])
    steps = [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)]
    corners = [(i + di) % side * side + (j + dj) % side for di, dj in steps]
    return vertices.astype(dtype), np.column_stack(corners).reshape(-1, 3)


def rays(random, *shape, dtype=np.float64):
    origins, directions = random.uniform(-1, 1, (*shape, 3)), random.normal(size=(*shape, 3))
    return origins.astype(dtype), directions.astype(dtype)


def moved(x=0, y=0, z=0):
    matrix = np.eye(4)
    matrix[:3, 3] = x, y, z
    return matrix


def assert_same(found, expected, columns=HIT_COLUMNS):
    for name in columns:
        np.testing.assert_array_equal(
            getattr(found, name), getattr(expected, name), name, strict=True
        )


def run_script(source):
    """Runs Python in a process of its own, and returns its output. A hang fails the test."""
    preamble = "import numpy as np, bulkcast\nfrom support import *\n"
    done = subprocess.run(
        [sys.executable, "-c", preamble + textwrap.dedent(source)],
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
