"""Geometry with known answers, and ways to compare results."""

import os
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


def winding_numbers(triangles, points):
    """The plain sum of solid angles, by Van Oosterom and Strackee's formula."""
    a, b, c = np.moveaxis(triangles - np.asarray(points, float)[..., None, None, :], -2, 0)
    p, q, r = np.linalg.norm([a, b, c], axis=-1)
    below = p * q * r + (a * b).sum(-1) * r + (b * c).sum(-1) * p + (c * a).sum(-1) * q
    return np.arctan2((a * np.cross(b, c)).sum(-1), below).sum(-1) / (2 * np.pi)


def distances(triangles, points):
    """From each point to each triangle, along a new last axis."""
    starts, edges = triangles, np.roll(triangles, -1, axis=1) - triangles
    ways = np.asarray(points, float)[..., None, None, :] - starts
    along = ((ways * edges).sum(-1) / (edges * edges).sum(-1)).clip(0, 1)
    to_edges = np.linalg.norm(ways - along[..., None] * edges, axis=-1).min(-1)
    normals = np.cross(edges[:, 0], edges[:, 1])
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    is_over = ((np.cross(edges, ways) * normals[:, None]).sum(-1) > 0).all(-1)
    return np.where(is_over, abs((ways[..., 0, :] * normals).sum(-1)), to_edges)


def assert_same(found, expected, columns=HIT_COLUMNS):
    for name in columns:
        np.testing.assert_array_equal(
            getattr(found, name), getattr(expected, name), name, strict=True
        )


def run_script(source, **environment):
    """Runs Python in a process of its own, and returns its output. A hang fails the test."""
    preamble = "import numpy as np, bulkcast\nfrom support import *\n"
    done = subprocess.run(
        [sys.executable, "-c", preamble + textwrap.dedent(source)],
        cwd=Path(__file__).parent,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
