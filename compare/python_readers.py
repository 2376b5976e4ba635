"""The readers of height grids, point clouds and 3MF, beside rasterio, laspy and trimesh.

Each file is generated at a size and at ten times that. Both sides give the same arrays: a grid's
vertices and triangles, a cloud's coordinates, or a mesh. Exits with an error if they disagree, or
if bulkcast is less than half as fast.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import laspy
import numpy as np
import rasterio
import trimesh
from python_oracle import Array
from python_race import race, row, table

import bulkcast

NO_DATA = -9999.0
# Prints the bytes by which a load raises a new process's peak of memory.
PEAK = """
import sys, bulkcast
def peak(): return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
before = peak()
bulkcast.Object.load(sys.argv[1], radius=1.0 if sys.argv[2] == "points" else None)
print(peak() - before)
"""


def ground(x: Array, y: Array) -> Array:
    noise = np.random.default_rng(1).normal(0, 0.05, np.broadcast(x, y).shape)
    return np.asarray(300 + 40 * np.sin(x / 90) * np.cos(y / 70) + noise)


def write_grid(path: Path, cells: int, dtype: str = "float32", **options: Any) -> None:
    side = round(cells**0.5)
    rows, columns = np.ogrid[:side, :side]
    heights = ground(columns, rows).round(2)
    heights[np.hypot(rows - side / 3, columns - side / 2) < side / 10] = NO_DATA
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(2, 0, 5e5, 0, -2, 4e6)}
    shape = {"width": side, "height": side, "count": 1, "dtype": dtype, "nodata": NO_DATA}
    with rasterio.open(path, "w", **place, **shape, **options) as file:
        file.write(heights.astype(dtype), 1)


def read_grid(path: Path) -> list[Array]:
    # GDAL would round the numbers of a text to float32.
    with rasterio.Env(AAIGRID_DATATYPE="Float64"), rasterio.open(path) as file:
        heights, place = file.read(1), file.transform
        valid = heights != file.nodata
    rows, columns = np.nonzero(valid)
    x, y = place.c + place.a * (columns + 0.5), place.f + place.e * (rows + 0.5)
    index = np.cumsum(valid, dtype=np.int32).reshape(valid.shape) - 1
    index[~valid] = -1
    a, b, c, d = index[1:, :-1], index[1:, 1:], index[:-1, 1:], index[:-1, :-1]
    # Without a or c, the square's other diagonal may still give a triangle.
    corners = [np.where(a < 0, d, a), b, np.where(c < 0, d, c), a, c, d]
    triangles = np.stack(corners, axis=-1).reshape(-1, 3)
    whole = (triangles[:, 0] | triangles[:, 1] | triangles[:, 2]) >= 0
    return [np.column_stack([x, y, heights[valid]]), triangles[whole]]


def scan(count: int) -> Array:
    """Points in the order of an airborne scanner's lines."""
    line, along = np.divmod(np.arange(count), 1000)
    x, y = np.random.default_rng(2).normal([along / 2, line / 2], 0.05)
    return np.column_stack([5e5 + x, 4e6 + y, ground(x, y)])


def write_las(path: Path, count: int, point_format: int) -> None:
    cloud = laspy.create(point_format=point_format)
    cloud.header.scales, cloud.header.offsets = [0.001] * 3, [5e5, 4e6, 0]
    cloud.x, cloud.y, cloud.z = scan(count).T
    cloud.intensity = np.random.default_rng(3).integers(0, 4096, count)
    cloud.gps_time = np.arange(count) * 1e-5
    cloud.write(path)


def read_las(path: Path) -> list[Array]:
    cloud = laspy.read(path)
    return [np.column_stack([cloud.x, cloud.y, cloud.z])]


def write_ply(path: Path, count: int, encoding: str) -> None:
    colors = np.random.default_rng(4).integers(0, 256, (count, 4), np.uint8)
    # Text has eight decimals, which hold these exactly. So rounding to float32 changes nothing.
    points = np.round((scan(count) - [5e5, 4e6, 0]) * 256) / 256
    cloud: Any = trimesh.PointCloud
    cloud(points, colors).export(path, encoding=encoding)


def read_ply(path: Path) -> list[Array]:
    cloud: Any = trimesh.load(path, process=False)
    return [np.asarray(cloud.vertices)]


def write_3mf(path: Path, triangles: int) -> None:
    side = round((triangles / 2) ** 0.5) + 1
    x, y = np.mgrid[:side, :side].reshape(2, -1)
    squares = (side * x + y)[(x < side - 1) & (y < side - 1), None]
    faces = (squares + [0, side, side + 1, 0, side + 1, 1]).reshape(-1, 3)
    vertices = np.column_stack([x / 2, y / 2, ground(x, y).round(3)])
    trimesh.Trimesh(vertices, faces, process=False).export(path)


def read_3mf(path: Path) -> list[Array]:
    (mesh,) = trimesh.load_scene(path, process=False).geometry.values()
    return [np.asarray(mesh.vertices), np.asarray(mesh.faces)]


class Case(NamedTuple):
    title: str
    suffix: str
    write: Callable[[Path, int], None]
    peer: str
    read: Callable[[Path], list[Array]]
    unit: str
    size: int


def grid(title: str, suffix: str, **options: Any) -> Case:
    return Case(
        title, suffix, partial(write_grid, **options), "rasterio", read_grid, "cells", 10**6
    )


def las(suffix: str, point_format: int) -> Case:
    title, write = (
        f"{suffix.upper()}, format {point_format}",
        partial(write_las, point_format=point_format),
    )
    return Case(title, suffix, write, "laspy", read_las, "points", 500_000)


def ply(title: str, encoding: str, size: int) -> Case:
    return Case(
        title, "ply", partial(write_ply, encoding=encoding), "trimesh", read_ply, "points", size
    )


CASES = [
    grid("ESRI grid", "asc", driver="AAIGrid", decimal_precision=2),
    grid("GeoTIFF, plain", "tif"),
    grid("GeoTIFF, deflate tiles", "tif", tiled=True, compress="deflate", predictor=3),
    grid("GeoTIFF, LZW int16", "tif", dtype="int16", compress="lzw", predictor=2),
    las("las", 3),
    las("laz", 3),
    las("laz", 6),
    ply("PLY cloud, binary", "binary", 500_000),
    ply("PLY cloud, text", "ascii", 100_000),
    Case("3MF", "3mf", write_3mf, "trimesh", read_3mf, "triangles", 100_000),
]


def load(path: Path, unit: str) -> list[Array]:
    if unit == "points":
        return [bulkcast.Object.load(path, radius=1.0).arrays["centers"]]
    arrays = bulkcast.Object.load(path).arrays
    return [arrays["vertices"], arrays["faces"]]


def agree(ours: list[Array], theirs: list[Array]) -> bool:
    """Whether the points are equal, and the triangles too but for the corner that comes first."""

    def turned(faces: Array) -> Array:
        return np.take_along_axis(faces, (faces.argmin(1)[:, None] + np.arange(3)) % 3, axis=1)

    pairs = [
        (ours[0], theirs[0]),
        *zip(map(turned, ours[1:]), map(turned, theirs[1:]), strict=True),
    ]
    return all(np.array_equal(*pair) for pair in pairs)


def measure(case: Case, size: int, options: argparse.Namespace) -> tuple[float, float, int]:
    """Our seconds, the peer's, and our peak of memory."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"generated.{case.suffix}")
        case.write(path, size)
        if not agree(load(path, case.unit), case.read(path)):
            raise SystemExit(f"{case.title}: bulkcast and {case.peer} disagree")
        contenders = [partial(load, path, case.unit), partial(case.read, path)]
        clock = time.process_time if options.cpu_time else time.perf_counter
        ours, theirs = race(options.rounds, contenders, clock=clock)
        peak = subprocess.check_output([sys.executable, "-c", PEAK, path, case.unit])
        return ours, theirs, int(peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the rows whose titles have one of these")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    options, slow = parser.parse_args(), []
    columns = ["Size", "Peer", "bulkcast (ms)", "Speed against the peer", "Peak memory (MB)"]
    table("Readers, at a size and at ten times that", "File", *columns)
    for case in CASES:
        if options.names and not any(name in case.title for name in options.names):
            continue
        size = round(case.size * options.scale)
        both = [measure(case, times * size, options) for times in (1, 10)]
        row(
            case.title,
            f"{size:,} {case.unit}",
            case.peer,
            " / ".join(f"{1e3 * ours:,.0f}" for ours, _, _ in both),
            " / ".join(f"{theirs / ours:.1f}×" for ours, theirs, _ in both),
            " / ".join(f"{peak / 1e6:,.0f}" for _, _, peak in both),
        )
        if any(ours > 2 * theirs for ours, theirs, _ in both):
            slow.append(case.title)
    if slow:
        raise SystemExit(f"less than half as fast as the peer: {'; '.join(slow)}")


if __name__ == "__main__":
    main()
