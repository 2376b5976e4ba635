"""Judges the faces that engines name for rays, in Python's own integers."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rays = tuple[Array, Array]
Vector = Sequence[int]


def integers(arrays: Sequence[Array]) -> list[list[Vector]]:
    """The arrays' rows, all multiplied by a power of two that makes them whole."""
    shift = 53 - min(int(np.frexp(array)[1].min()) for array in arrays)
    scaled = (np.ldexp(array.astype("f8"), shift).tolist() for array in arrays)
    return [[[int(number) for number in row] for row in rows] for rows in scaled]


def volume(a: Vector, b: Vector, c: Vector) -> int:
    return sum(a[i] * (b[i - 2] * c[i - 1] - b[i - 1] * c[i - 2]) for i in range(3))


def exact_t(origin: Vector, direction: Vector, corners: Sequence[Vector]) -> Fraction | None:
    """Where a ray hits a closed triangle, if it does."""
    a, b, c = ([at - start for at, start in zip(corner, origin, strict=True)] for corner in corners)
    weights = [volume(direction, *edge) for edge in [(b, c), (c, a), (a, b)]]
    if min(weights) < 0 < max(weights) or not any(weights):
        return None
    t = Fraction(volume(a, b, c), sum(weights))
    return t if t >= 0 else None


def count_wrong(
    mesh: tuple[Array, Array], rays: Rays, answers: Sequence[Array], aimed_at: Array
) -> list[tuple[int, int]]:
    """For each engine, how many of its answers are provably wrong, and how many of those are far off.

    An answer is a face, or -1. It is wrong if the ray does not hit that face, or first hits one that
    another engine named or that it was aimed at. It is far off unless it shares a corner with the
    nearest of these.
    """
    vertices, origins, directions = integers([mesh[0], *rays])
    wrong, far = [0] * len(answers), [0] * len(answers)
    for origin, direction, *named in zip(origins, directions, *answers, aimed_at, strict=True):
        corners = {face: [vertices[at] for at in mesh[1][face]] for face in set(named) - {-1}}
        found = {face: exact_t(origin, direction, its) for face, its in corners.items()}
        hits = {face: t for face, t in found.items() if t is not None}
        least = min(hits.values(), default=None)
        right = [face for face, t in hits.items() if t == least] or [-1]
        around = [corner for face in right for corner in corners.get(face, [])]
        for engine, face in enumerate(named[:-1]):
            if face not in right:
                wrong[engine] += 1
                far[engine] += not any(corner in around for corner in corners.get(face, []))
    return list(zip(wrong, far, strict=True))
