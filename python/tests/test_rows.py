"""What can be done with a result: selecting its rows, interpolating at them, and pandas."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from support import DOWN, HIT_COLUMNS, assert_same, cube, moved, rays, torus

import bulkcast
from bulkcast import Object, Scene

VERTICES, FACES = cube()
KEYS = [
    np.arange(12).reshape(3, 4) % 5 == 0,
    [2, 0, 2],
    slice(1, None),
    1,
    (2, -1),
    (..., 1),
    ([0, 2], [3, 1]),
    np.zeros(3, bool),
]


@pytest.mark.parametrize("key", KEYS, ids=str)
def test_a_selection_is_the_answer_for_those_rows(key, random):
    ring = Object.mesh(*torus()).instances([moved(), moved(z=0.3)]).named("ring", ["a", "b"])
    scene, (origins, directions) = Scene([ring, Object.spheres(DOWN, 0.5)]), rays(random, 3, 4)
    rows = np.arange(12).reshape(3, 4)[key]
    some, towards = origins.reshape(-1, 3)[rows], directions.reshape(-1, 3)[rows]
    named = ["instance", "name", "element"]
    hits = scene.cast(origins, directions)
    assert_same(hits[key], scene.cast(some, towards), HIT_COLUMNS + named)
    assert type(hits[key]) is bulkcast.Hits and hits[key].report == hits.report
    assert_same(pickle.loads(pickle.dumps(hits))[key], hits[key], HIT_COLUMNS + named)
    assert_same(scene.nearest(origins)[key], scene.nearest(some), ["distance", "point", "uv"])
    light = scene.exposure(origins, np.eye(3)[:2], visible=True)
    assert_same(light[key], scene.exposure(some, np.eye(3)[:2], visible=True), ["count", "visible"])

    moves = scene.slide(origins * 2, directions, radius=0.05)
    assert len(moves.contacts.mover) > 3
    found, expected = moves[key], scene.slide(some * 2, towards, radius=0.05)
    assert_same(found, expected, ["end", "t", "exhausted", *named])
    assert_same(found.contacts, expected.contacts, ["count", "offsets", "mover", "normal", *named])
    assert_same(found.corners, expected.corners, ["count", "offsets", "mover", "point"])


def test_flat_rows_keep_their_owners():
    crossings = Scene.mesh(*cube()).all([[0.5, 0.25, 2], [9, 9, 9], [0.25, 0.5, 3]], DOWN)
    assert crossings.offsets.tolist() == [0, 2, 2, 4] and len(crossings) == 4
    entries = crossings[crossings.front]
    assert entries.t.tolist() == [1, 2] and entries.ray.tolist() == [0, 2]
    assert entries.count.tolist() == [1, 0, 1] and entries.offsets.tolist() == [0, 1, 1, 2]
    assert crossings[3].ray == 2 and crossings[::-1].ray.tolist() == [2, 2, 0, 0]
    with pytest.raises(AttributeError, match="not sorted by ray"):
        _ = crossings[::-1].offsets


def test_a_result_is_one_object_to_numpy():
    scene = Scene.mesh(*cube())
    hits = scene.cast(np.zeros((3, 3)), DOWN)
    both = np.array([hits, hits], dtype=object)
    assert both.shape == (2,) and both[1] is hits
    assert [row.t for row in hits] == hits.t.tolist()
    with pytest.raises(TypeError, match="single row"):
        iter(hits[0])
    with pytest.raises(TypeError, match="`ignore`"):
        scene.cast(np.zeros((3, 3)), DOWN, ignore=hits)


def test_lengths_truth_and_bad_keys():
    scene = Scene([Object.spheres(DOWN, 1), Object.spheres([0, 0, 0], 1)])
    hits, clashes = scene.cast(np.zeros((2, 3)), DOWN, details=False), scene.clashes()
    assert len(hits) == 2 and hits[:0] and scene.cast([9, 9, 9], DOWN)
    assert clashes[clashes.overlap] and not clashes[~clashes.overlap]
    assert not hasattr(hits[:1], "point")
    for key in (2, (0, 0), [True], "t"):
        with pytest.raises(IndexError):
            scene.cast(np.zeros((2, 3)), DOWN)[key]
    with pytest.raises(ValueError, match="is masked"):
        hits[np.ma.masked_equal([0, 1], 1)]


@pytest.mark.parametrize("query", ["cast", "all", "bounce_origins", "nearest", "scan"])
def test_interpolated_vertices_are_the_points(query, random):
    """The poses include a mirror, which keeps a triangle's front."""
    vertices, faces = torus()
    poses = np.array([moved(), np.diag([-1, 1, 2, 1]) @ moved(z=0.5)])
    scene, batch = Scene([Object.mesh(vertices, faces).instances(poses)]), rays(random, 20, 5)
    camera = bulkcast.Sensor.pinhole([0, 3, 2], [0, 0, 0], 1, (9, 8))
    if query == "scan":
        found = scene.scan(camera, details=True)
    else:
        found = getattr(scene, query)(*batch[: 1 if query == "nearest" else 2])
    assert {0, 1} <= set(found.instance.flat)
    for result in (found, pickle.loads(pickle.dumps(found))[::2], found[found.instance == 1]):
        own, pose = result.interpolate(vertices), poses[result.instance]
        placed = (pose[..., :3, :3] @ own[..., None])[..., 0] + pose[..., :3, 3]
        np.testing.assert_allclose(placed, result.point, atol=1e-9)
        np.testing.assert_array_equal(result.interpolate(vertices[:, 2]), own[..., 2])


def test_several_objects_and_a_scene_that_changes():
    soup = Object.soup([[[2, 0, 0], [6, 0, 0], [2, 4, 0]]])
    scene = Scene([Object.mesh(VERTICES, FACES), None, Object.spheres([9, 0, 0], 1), soup])
    hits = scene.cast([[0.25, 0.5, 5], [9, 0, 5], [3, 2, 5], [-9, 0, 5]], DOWN)
    scene.remove(0)
    scene.insert(Object.mesh(*torus()))
    first, last, nan = 8 * VERTICES[:, 0], np.uint8([100, 20, 60]), np.nan
    for values in ([first, None, None, last], {3: last, 0: first}, [*first, *last]):
        np.testing.assert_array_equal(hits.interpolate(values), [2, nan, 60, nan])
    np.testing.assert_array_equal(hits.interpolate({3: last > 50}), [nan, nan, 0.75, nan])
    assert hits[2].interpolate({3: np.ones((3, 2, 2))}).tolist() == [[1, 1], [1, 1]]
    assert hits[:0].interpolate({0: VERTICES}).shape == (0, 3)
    for values, message in [
        (first, "`values` must have a row for each of 11 vertices"),
        ({0: last}, r"`values\[0\]` must have a row for each of 8"),
        ({0: VERTICES, 3: last}, "rows of one shape"),
        ({4: last}, "`object` must be from 0 to 3"),
        ({3: np.ma.masked_equal(last, 20)}, "row 1: 20 is masked"),
    ]:
        with pytest.raises(ValueError, match=message):
            hits.interpolate(values)


def test_what_cannot_interpolate_says_why():
    with pytest.raises(ValueError, match="details=True"):
        Scene.mesh(*cube()).cast([0, 0, 2], DOWN, details=False).interpolate(VERTICES)
    with pytest.raises(ValueError, match="no triangles"):
        Scene.spheres(DOWN, 1).cast([0, 0, 2], DOWN).interpolate([1])
    old = pickle.loads((Path(__file__).parent / "data/results-format-1.pickle").read_bytes())
    hits = old["cast"]
    assert hits[...].to_pandas().t.tolist() == hits.t.ravel().tolist() and not hits.report.skipped
    with pytest.raises(ValueError, match="older release"):
        hits.interpolate(VERTICES)


def test_nearest_has_the_normal_and_the_weights():
    triangle = Object.soup([[[0, 0, 0], [4, 0, 0], [0, 4, 0]]])
    scene, nan = Scene([triangle, Object.spheres([9, 0, 0], 1)]), np.nan
    near = scene.nearest([[1, 2, -1], [9, 2, 0], [99, 0, 0]], max_distance=5)
    np.testing.assert_array_equal(near.normal, [[0, 0, 1], [0, 1, 0], [nan] * 3])
    np.testing.assert_array_equal(near.uv, [[0.25, 0.5], [nan] * 2, [nan] * 2])
    assert scene.nearest(bulkcast.Grid([1, 2], 1, 1)).uv.shape == (2, 1, 1, 2)
    with pytest.raises(AttributeError, match="details=False"):
        _ = scene.nearest(DOWN, details=False).normal


def test_tables_have_a_column_for_each_number():
    scene, origins = Scene.mesh(*cube()), [[[0.75, 0.25, 3], [9, 9, 9]]] * 2
    table = scene.cast(origins, DOWN).to_pandas()
    assert " ".join(table) == (
        "hit t front point_x point_y point_z normal_x normal_y normal_z u v face "
        "primitive object instance"
    )
    assert table.t.tolist() == [2, np.inf] * 2 and table.point_x[2] == 0.75
    assert table.primitive.dtype == np.int32 and table.hit.dtype == bool
    assert "u" not in scene.cast(origins, DOWN, details=False).to_pandas()
    assert scene.all(origins, DOWN).to_pandas().ray.tolist() == [0, 0, 2, 2]
    light = scene.exposure(origins, np.eye(3), visible=True)
    assert list(light.to_pandas()) == ["count", "total"]

    named = Scene([Object.mesh(*cube()).named("box"), Object.spheres([1, 1, 1], 1).named("ball")])
    assert named.clashes().to_pandas()[["a_name", "b_name"]].values.tolist() == [["box", "ball"]]
    copy = pickle.loads(pickle.dumps(named.nearest([0, 0, -1])))
    assert copy.to_pandas().name.tolist() == ["box"]
    walks = named.walk(origins, [0.5, 0.25, 0], radius=0.1)
    for result in [
        *(named.locate(origins), named.within(origins, 3), named.bounce_origins(origins, DOWN)),
        *(named.sweep(origins, DOWN, radius=1), named.overlapping(origins, radius=3), walks),
        *(walks.contacts, named.push_out(origins, radius=1), named.self_intersections()),
        *(named.face_points(), bulkcast.pairs(origins, DOWN, spheres=(DOWN, 1))),
    ]:
        assert len(result[:1].to_pandas()) <= len(result.to_pandas()) in (4, len(result))


def test_pandas_is_optional(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"bulkcast\[pandas\]"):
        Scene.mesh(*cube()).locate(DOWN).to_pandas()
