"""Options and warnings of files, files of points, and grids of heights."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import DOWN

import bulkcast
from bulkcast import FileWarning, Object, Scene, load_points

INPUTS = Path(__file__).parents[2] / "tests/io/inputs"
HEIGHTS = np.int16([[10, 20, 30], [40, 50, 60]])


@pytest.mark.parametrize("load", [Object.load, Object.load_parts, Scene.load])
def test_a_doubt_is_a_warning_at_the_callers_line(load):
    with pytest.warns(FileWarning, match="empty.csv") as caught:
        load(INPUTS / "empty.csv")
    assert [it.filename for it in caught] == [__file__]


def test_columns_and_a_radius_make_spheres(tmp_path):
    path = tmp_path / "trees.csv"
    path.write_text("id,up,across,along,crown\nA,3,1,2,0.5\nB,6,4,5,\n")
    with pytest.raises(ValueError, match="trees.csv"):
        Scene.load(path, columns=["across", "along", "up", "crown"])
    for parts in (False, True):
        scene = Scene.load(path, columns=("across", "along", "up"), radius=2, parts=parts)
        assert scene.sphere_count == 2 and scene.bounds.tolist() == [[-1, 0, 1], [6, 7, 8]]
    with pytest.raises(ValueError, match="radius"):
        Object.load(path, columns=["across", "along", "up"], radius=-1)
    with pytest.raises(TypeError, match="`columns` must be a list"):
        Object.load(path, columns="across")

    assert load_points(path, columns=["across", "along", "up"]).tolist() == [[1, 2, 3], [4, 5, 6]]
    points = load_points(path, columns=["across", "along", "crown"], skip_invalid=True)
    assert points[0].tolist() == [1, 2, 0.5] and np.isnan(points[1, 2])
    with pytest.raises(ValueError, match="line 3"):
        load_points(path, columns=["across", "along", "crown"])


@pytest.mark.parametrize(
    ("kind", "width"), [("spheres", 4), ("boxes", 6), ("capsules", 7), ("soup", 9)]
)
def test_a_table_gives_arrays_that_never_change(kind, width, tmp_path):
    table = np.arange(5 * width, dtype=np.float32).reshape(5, width)
    np.save(tmp_path / "table.npy", table)
    loaded = Object.load(tmp_path / "table.npy")
    arrays = loaded.arrays.values()
    assert loaded.kind == kind and Scene([loaded]).dtype == np.float32
    np.testing.assert_array_equal(np.hstack([it.reshape(5, -1) for it in arrays]), table)
    for array in arrays:
        for owner in (array, array.base):
            with pytest.raises(ValueError, match="WRITEABLE"):
                owner.flags.writeable = True


@pytest.mark.parametrize("count", [0, 1, 2**18, 2**19 + 3])
def test_points_keep_their_order_and_type(count, tmp_path, random):
    for dtype in (np.float32, np.float64):
        points = random.random((count, 3), dtype)
        np.save(tmp_path / "points.npy", points)
        np.testing.assert_array_equal(load_points(tmp_path / "points.npy"), points, strict=True)


def test_a_cloud_is_points_or_spheres():
    points = load_points(INPUTS / "points.ply")
    assert Scene.load(INPUTS / "cube.obj").nearest(points).distance.tolist() == [0.5, 1.5]
    balls = Object.load(INPUTS / "points.ply", radius=0.25).arrays
    assert (balls["centers"] == points).all() and balls["radii"].tolist() == [0.25, 0.25]
    with pytest.raises(FileNotFoundError, match="absent.las"):
        load_points(INPUTS / "absent.las")


@pytest.mark.parametrize(
    "place",
    [
        {"origin": (500_005, 4_000_015), "spacing": (10, -10)},
        {"x": [500_005, 500_015, 500_025], "y": np.float32([4_000_015, 4_000_005])},
        {"affine": SimpleNamespace(a=10, b=0, c=500_000, d=0, e=-10, f=4_000_020)},
        {"affine": (10, 0, 500_000, 0, -10, 4_000_020)},
        {"affine": (10, 0, 500_000, 0, -10, 4_000_020, 0, 0, 1)},
        {"affine": [[10, 0, 500_000], [0, -10, 4_000_020]]},
    ],
)
def test_heights_lie_at_their_map_coordinates(place):
    scene = Scene.heights(HEIGHTS, **place)
    assert scene.bounds.tolist() == [[500_005, 4_000_005, 10], [500_025, 4_000_015, 60]]
    hits = scene.cast([[500_005, 4_000_015, 100], [500_020, 4_000_010, 100]], DOWN)
    assert hits.t.tolist() == [90, 60] and hits.front.all() and scene.triangle_count == 4


def test_cells_without_a_height_are_left_out():
    holed = np.where(HEIGHTS == 30, np.nan, np.float32(HEIGHTS))
    for terrain in [
        Object.heights(HEIGHTS, nodata=30),
        Object.heights(np.ma.masked_equal(HEIGHTS, 30)),
        Object.heights(np.asfortranarray(holed), spacing=1, nodata=None),
    ]:
        vertices = terrain.arrays["vertices"].tolist()
        assert vertices == [[0, 0, 10], [1, 0, 20], [0, 1, 40], [1, 1, 50], [2, 1, 60]]
        assert len(terrain.arrays["faces"]) == 3
    turned = Object.heights(HEIGHTS, affine=[[0, 2, 10], [4, 0, 20]])
    assert turned.arrays["vertices"][1].tolist() == [11, 26, 20]
    assert Scene.heights(np.empty((0, 4))).triangle_count == 0


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"heights": [1, 2]}, ValueError, r"`heights` must have shape \(rows, columns\)"),
        ({"heights": [[1], [np.inf]]}, bulkcast.RowError, "`heights` row 1: inf"),
        ({"spacing": (1, 0)}, ValueError, "`spacing` must set the cells apart"),
        ({"affine": np.zeros((2, 3))}, ValueError, "`affine` must set the cells apart"),
        ({"affine": (500, 10, 0, 400, 0, -10)}, ValueError, "GDAL's order"),
        ({"affine": np.eye(4)}, ValueError, "`affine` must be an Affine"),
        ({"x": [0, 1], "y": [0, 1]}, ValueError, "`x` has 2 rows, but 3"),
        ({"x": [0, 1, 2]}, TypeError, "or `x` and `y`"),
        ({"affine": np.eye(3), "spacing": 2}, TypeError, "or `affine`"),
        ({"transform": np.eye(3)}, TypeError, "as `affine`"),
        ({"no_data": 0}, TypeError, "unexpected keyword argument 'no_data'"),
    ],
)
def test_a_bad_grid_is_named(options, kind, message):
    with pytest.raises(kind, match=message):
        Scene.heights(**{"heights": HEIGHTS} | options)
