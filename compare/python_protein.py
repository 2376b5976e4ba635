"""A protein's solvent-accessible area, beside FreeSASA's by the same method."""

import argparse
from collections.abc import Callable
from pathlib import Path

import freesasa
import numpy as np
from python_oracle import Array
from python_race import race, row, table

import bulkcast

PROBE, DOTS = 1.4, 100


def own_area(centers: Array, radii: Array) -> float:
    grown = radii + PROBE
    dots = centers[:, None] + grown[:, None, None] * bulkcast.directions.sphere(DOTS)
    is_buried = bulkcast.Scene.spheres(centers, grown).contains(dots, ignore_surface=True)
    return float(np.sum(4 * np.pi * grown**2 * (1 - is_buried.mean(axis=1))))


def compare(path: Path, rounds: int) -> None:
    atoms = bulkcast.Object.load(path).arrays
    centers, radii = atoms["centers"], atoms["radii"]
    method = {"algorithm": freesasa.ShrakeRupley, "probe-radius": PROBE, "n-points": DOTS}
    given = centers.ravel().tolist(), radii.tolist(), freesasa.Parameters(method)
    contenders: list[Callable[[], float]] = [
        lambda: own_area(centers, radii),
        lambda: freesasa.calcCoord(*given).totalArea(),
    ]
    areas, times = [area() for area in contenders], race(rounds, contenders)
    if abs(areas[0] / areas[1] - 1) > 0.01:
        raise SystemExit(f"{path.stem}: the areas differ by more than 1%: {areas}")
    row(
        path.stem,
        f"{len(radii):,}",
        *(f"{it:,.0f}" for it in areas),
        *(f"{it:.3g}" for it in times),
    )


def protein_areas(_: object, options: argparse.Namespace) -> None:
    bulkcast.set_threads(1)
    columns = ["Protein", "Atoms", "bulkcast (Å²)", "FreeSASA (Å²)", "bulkcast (s)", "FreeSASA (s)"]
    table("Solvent-accessible area, one thread", *columns)
    # Only the smallest: FreeSASA 2.2 crashes in its second call on 290,000 atoms.
    for path in sorted(options.data.glob("spheres/*.csv"), key=lambda it: it.stat().st_size)[:1]:
        compare(path, options.rounds)
