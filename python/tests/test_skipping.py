"""Masked entries are refused, and `skip_invalid` gives their rows, and those with a NaN, no answer."""

import pickle
import warnings

import dask
import numpy as np
import pytest
from support import DOWN, MANY, assert_same, cube, moved

import bulkcast
from bulkcast import Grid, Object, RowError, Scene

VERTICES, FACES = cube()
POINTS = np.array([[0.75, 0.25, 2], [0.25, 0.5, 0.875], [0.5, 0.25, 0.875]])
ONES, ZEROS = np.ones(3), np.zeros(3, int)
SEEING = dict.fromkeys(["worlds", "ignore_object", "ignore_instance"], ZEROS)
SEEING |= {"masks": ZEROS + 1, "ignore": ZEROS + 2}
RAYS = {"origins": POINTS, "directions": np.tile(np.float32(DOWN), (3, 1))}
RAYS |= {"tmin": ONES / 9, "tmax": ONES * 9, "start_on_surface": ONES / 99}
BALLS = {"positions": POINTS, "radius": ONES / 4, "half_axis": POINTS / 9, **SEEING}
MOVES = {**BALLS, "radius": ONES / 99, "half_axis": POINTS / 99, "to": POINTS - [0, 0, 2]}

# Each query's arguments, a column, and what that has for a skipped row.
QUERIES = {
    "cast": (RAYS | SEEING, "t", np.inf),
    "any": ({"origins": POINTS, "ends": -POINTS, "end_on_surface": ONES / 99}, None, False),
    "count": (RAYS, None, 0),
    "all": (RAYS, "count", 0),
    "bounce_origins": (RAYS, "origin", np.nan),
    "contains": ({"points": POINTS, "ignore_surface": ONES / 99, **SEEING}, None, False),
    "locate": ({"points": POINTS}, "inside", False),
    "nearest": ({"points": POINTS, "max_distance": ONES * 9}, "primitive", -1),
    "winding_number": ({"points": POINTS}, None, np.nan),
    "within": ({"points": POINTS, "radius": ONES}, "count", 0),
    "exposure": ({"points": POINTS + 1, "normals": POINTS, "tmax": ONES}, "count", 0),
    "sweep": (MOVES, "hit", False),
    "overlaps": ({"positions": POINTS, "half_extents": POINTS}, None, False),
    "overlapping": (BALLS, "count", 0),
    "move_to": (MOVES, "end", POINTS[1]),
    "slide": (MOVES, "end", POINTS[1]),
    "push_out": (BALLS, "end", POINTS[1]),
    "walk": (MOVES, "end", POINTS[1]),
}


def masked(array):
    """Masks one entry of row 1, and hides a bad value under it."""
    spoiled = np.ma.array(array, copy=True)
    at = (1,) * spoiled.ndim
    spoiled[at] = -7
    spoiled[at] = np.ma.masked
    return spoiled


@pytest.mark.parametrize("method", QUERIES)
def test_each_argument_of_each_query(method):
    scene, (given, column, empty) = Scene.mesh(*cube()), QUERIES[method]
    shared = {"directions": np.eye(3)} if method == "exposure" else {}

    def ask(**changes):
        answer = getattr(scene, method)(**(given | shared | changes))
        return answer if column is None else getattr(answer, column)

    expected = ask()
    assert not np.array_equal(expected[1], empty + expected[1] * 0, equal_nan=True)
    expected[1] = empty
    for name, array in given.items():
        if column == "end":
            expected[1, 1] = np.nan if name == "positions" else POINTS[1, 1]
        spoiled = [masked(array)] + [
            masked(array).filled(np.nan) for _ in "f" if array.dtype != int
        ]
        for value in spoiled:
            with pytest.raises(RowError, match=f"`{name}` row 1: (-7.* is masked|NaN)"):
                ask(**{name: value})
            np.testing.assert_array_equal(ask(**{name: value}, skip_invalid=True), expected, name)
            assert bulkcast.last_report().skipped == 1
        ask(**{name: np.ma.array(array, mask=False)})


def test_pairs_skip_by_either_side():
    corners = np.float64([[[0, 0, 0], [9, 0, 0], [0, 9, 0]]] * 3)
    for origins, targets in [
        (masked(POINTS), {"triangles": corners}),
        (POINTS, {"triangles": masked(corners)}),
        (POINTS, {"triangles": masked(corners).filled(np.nan)}),
        (POINTS, {"spheres": (POINTS, masked(ONES))}),
        (POINTS, {"boxes": (masked(POINTS - 9), [9, 9, 0.5])}),
    ]:
        with pytest.raises(RowError):
            bulkcast.pairs(origins, DOWN, **targets)
        for found in (
            bulkcast.pairs(origins, DOWN, skip_invalid=True, **targets),
            bulkcast.sweep_pairs(origins, POINTS * DOWN, radius=0.1, skip_invalid=True, **targets),
        ):
            assert found.hit.tolist() == [True, False, True] and found.report.skipped == 1


def test_a_long_batch_counts_its_skipped_rows(backend, random):
    scene, origins = Scene.mesh(*cube(), backend=backend), random.random((2, MANY, 3)) + [0, 0, 1]
    is_bad = random.random(MANY) < 0.3
    clean = scene.cast(origins[:, ~is_bad], DOWN)
    hits = scene.cast(origins, DOWN, masks=np.ma.array([1] * MANY, mask=is_bad), skip_invalid=True)
    assert_same(hits[:, ~is_bad], clean, ["hit", "primitive", "point"])
    assert not hits.hit[:, is_bad].any() and np.isnan(hits.point[:, is_bad]).all()
    for report in (pickle.loads(pickle.dumps(hits)).report, *dask.compute(hits.report)):
        assert report.skipped == 2 * is_bad.sum() and len(report) == 3
    assert clean.report.skipped == 0


@pytest.mark.parametrize("rows", [1, 2, 4097])
def test_a_row_is_skipped_however_the_batch_is_divided(rows):
    """The last may be a block of its own, and one value may stand for all."""
    scene, is_last = Scene.mesh(*cube()), np.arange(rows) == rows - 1
    points = np.full((rows, 3), 0.5)
    for bad in (np.nan, np.inf):
        hits = scene.cast(np.where(is_last[:, None], bad, points), DOWN, skip_invalid=True)
        assert (hits.hit == ~is_last).all() and np.isnan(hits.point[-1]).all()
        found = scene.overlaps(points, radius=np.where(is_last, bad, 1), skip_invalid=True)
        assert (found == ~is_last).all()
        assert scene.cast(points, [0, 0, bad], skip_invalid=True).report.skipped == rows
    assert scene.nearest(points, masks=np.ma.array(1, mask=True), skip_invalid=True).report.skipped


def test_integers_may_be_masked_one_by_one():
    scene = Scene.mesh(*cube())
    for masks, skipped in [([1, np.ma.masked, np.uint32(1)], 1), (np.ma.masked, 3)]:
        with warnings.catch_warnings():
            # NumPy's own, about a masked element in a list.
            warnings.simplefilter("ignore", UserWarning)
            assert scene.nearest(POINTS, masks=masks, skip_invalid=True).report.skipped == skipped


def test_other_faults_are_not_skipped():
    scene = Scene.mesh(*cube())
    with pytest.raises(RowError, match="`tmin` row 2: -1.0 is negative"):
        scene.cast(masked(POINTS), DOWN, tmin=[0, 0, -1], skip_invalid=True)
    with pytest.raises(RowError, match="`directions` row 1: -7.0 is masked"):
        scene.exposure(POINTS, masked(POINTS), skip_invalid=True)
    with pytest.raises(ValueError, match="does not broadcast"):
        scene.cast(POINTS[:2], DOWN, tmax=masked(ONES), skip_invalid=True)
    with pytest.raises(TypeError, match="`skip_invalid` must be True or False"):
        scene.cast(POINTS, DOWN, skip_invalid="yes")


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("vertices", lambda: Scene.mesh(masked(VERTICES), FACES)),
        ("faces", lambda: Scene.mesh(VERTICES, masked(FACES))),
        ("radii", lambda: Scene.spheres(POINTS, ONES).update(radii=masked(ONES))),
        ("poses", lambda: Object.spheres(DOWN, 1).instances(masked([moved()] * 2))),
        ("y", lambda: Grid(0, masked(ONES), 0)),
        ("up", lambda: Scene.mesh(*cube()).walk(DOWN, DOWN, radius=1, up=masked(ONES))),
        ("points", lambda: Scene.mesh(*cube()).nearest(list(masked(POINTS)))),
        ("points", lambda: Scene.mesh(*cube()).nearest([list(POINTS), list(masked(POINTS))])),
        ("weights", lambda: Scene.mesh(*cube()).exposure(DOWN, POINTS, weights=masked(ONES))),
    ],
)
def test_no_argument_drops_a_mask(name, call):
    with pytest.raises(RowError, match=rf"`{name}` row \(?1.* is masked"):
        call()
