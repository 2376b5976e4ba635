"""Capsules, as primitives and as movers."""

import pickle
from functools import partial
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DOWN, MANY, assert_same, cube, moved, rays, torus

import bulkcast
from bulkcast import MoverMesh, Object, RowError, Scene
from bulkcast.dask import DaskScene

# It lies along x, and reaches from -5 to 9.
LOG = ([0, 0, 0], [4, 0, 0], 5)
# Above its side, 3 beside that, above one end's cap, and just past its side.
ABOVE = [[2, 0, 9], [2, 3, 9], [7, 0, 9], [2, 5.5, 9]]
FLOOR, WALL = ([-9, -9, -1], [9, 9, 0]), ([4, -9, 0], [9, 9, 9])


def room(backend="auto"):
    return Scene([Object.boxes(*FLOOR), Object.boxes(*WALL)], backend=backend)


def test_rays_meet_the_side_and_the_caps(backend):
    scene = Scene.capsules(*LOG, backend=backend)
    for hits in scene.cast(ABOVE, DOWN), bulkcast.pairs(ABOVE, DOWN, capsules=LOG, backend=backend):
        assert_allclose(hits.t, [4, 5, 5, np.inf])
        assert_allclose(hits.normal[:3], [[0, 0, 1], [0, 0.6, 0.8], [0.6, 0, 0.8]], atol=1e-9)
        assert hits.face.tolist() == [-1] * 4
    assert scene.count(ABOVE, DOWN).tolist() == [2, 2, 2, 0]


def test_points_are_placed_and_measured(backend):
    scene, points = Scene.capsules(*LOG, backend=backend), [[2, 0, 1], [7, 0, 4], [-7, 0, 0]]
    places = scene.locate(points)
    assert places.inside.tolist() == [True, True, False]
    assert places.on_surface.tolist() == [False, True, False]
    assert_allclose(scene.nearest(points, signed=True).distance, [-4, 0, 2], atol=1e-9)
    assert scene.within(points[2], [1.99, 2]).count.tolist() == [0, 1]


def test_arrays_broadcast_and_are_counted():
    posts = Object.capsules([[0, 0, 0], [3, 0, 0]], [0, 0, 4], 0.5)
    assert repr(posts) == "<Object.capsules: a (2, 3), b (2, 3), radii (2,)>"
    scene = Scene([posts.instances([moved(), moved(y=2), moved(y=4)])], backend="scalar")
    assert (scene.capsule_count, scene.sphere_count) == (6, 0)
    assert repr(scene) == "<Scene: 0 triangles, 0 spheres, 0 boxes, 6 capsules; scalar>"
    assert_allclose(scene.bounds, [[-0.5, -0.5, -0.5], [3.5, 4.5, 4.5]])
    hit = scene.cast([3, 4, -2], [0, 0, 1])
    assert (hit.instance, hit.primitive) == (2, 1)
    assert Scene.capsules(*(np.float32(it) for it in LOG)).dtype == np.float32


def test_updates_replace_ends_and_radii():
    scene = Scene.capsules(*LOG)
    height = lambda x: 20 - scene.cast([x, 0, 20], DOWN).t
    scene.update(radii=1)
    assert_allclose([height(2), height(7)], [1, -np.inf])
    scene.update(a=[0, 0, 2], b=[[8, 0, 2]])
    assert_allclose(height(7), 3)
    scene.update(transform=np.diag([2, 2, 2, 1]))
    assert_allclose(height(15), 6)
    with pytest.raises(ValueError, match="stretch or shear capsules"):
        scene.update(transform=np.diag([1, 2, 1, 1]))
    with pytest.raises(TypeError, match="no `centers`"):
        scene.update(centers=[0, 0, 0])
    with pytest.raises(RowError, match="`b` row 0: NaN"):
        scene.update(b=[0, np.nan, 0])
    assert_allclose(height(15), 6)


def test_a_table_of_seven_columns_is_capsules(tmp_path):
    table = [[0, 0, 0, 4, 0, 0, 5], [1, 2, 30, 4, 5, 60, 0.5]]
    np.save(tmp_path / "rods.npy", table)
    np.savetxt(tmp_path / "rods.csv", table, delimiter=",")
    for name, parts in ("rods.npy", False), ("rods.csv", False), ("rods.csv", True):
        scene = Scene.load(tmp_path / name, parts=parts)
        (rods,) = scene.objects
        assert (rods.kind, list(rods.arrays)) == ("capsules", ["a", "b", "radii"])
        assert np.column_stack(list(rods.arrays.values())).tolist() == table
        assert_allclose(scene.cast(ABOVE[1], DOWN).t, 5)


def test_format_3_opens():
    """The file has `LOG` in float32, as two instances: in place, and 20 along y."""
    saved = pickle.loads((Path(__file__).parent / "data/scene-format-3.pickle").read_bytes())
    for scene in saved, pickle.loads(pickle.dumps(saved)):
        assert scene.objects[0].arrays["radii"].dtype == np.float32
        hits = scene.cast([[2, 0, 9], [2, 23, 9]], DOWN)
        assert hits.instance.tolist() == [0, 1]
        assert_allclose(hits.t, [4, 5])


def test_each_mover_has_its_own_axis(backend):
    axes = [[0, 0, 2], [2, 0, 0], [-1, 0, 1], [0, 0, 0]]
    given = {"positions": [0, 0, 5], "to": [8, 0, 5], "radius": 1, "half_axis": axes}
    for impacts in (
        room(backend).sweep(**given),
        bulkcast.sweep_pairs(**given, boxes=WALL, backend=backend),
    ):
        assert_allclose(impacts.t, [3 / 8, 1 / 8, 2 / 8, 3 / 8])
        assert_allclose(impacts.point[1:], [[4, 0, 5], [4, 0, 4], [4, 0, 5]], atol=1e-9)
    assert_allclose(room(backend).move_to(**given).end[:, 0], [3, 1, 2, 3])
    overlaps = room(backend).overlaps([0, 0, 2], radius=1, half_axis=axes)
    assert overlaps.tolist() == [True, False, False, False]


def test_a_capsule_slides_and_is_pushed_out(backend):
    person = {"radius": 0.5, "half_axis": [0, 0, 0.5]}
    assert_allclose(room(backend).slide([0, 0, 2], [8, 4, -6], **person).end, [3.5, 4, 1])
    pushes = room(backend).push_out([[0, 3, 0.75], [0, 0, 1]], **person)
    assert_allclose(pushes.end, [[0, 3, 1], [0, 0, 1]])
    assert pushes.freed.tolist() == [True, False]


@pytest.mark.parametrize(
    "shape", [{"radius": 1}, {"half_extents": [1, 1, 1]}, {"radius": 0.5, "half_axis": [0, 0, 0.5]}]
)
def test_every_mover_lands_on_a_capsule(backend, shape):
    fall = [2, 0, 10], [2, 0, 2]
    assert_allclose(Scene.capsules(*LOG, backend=backend).sweep(*fall, **shape).t, 0.5)
    assert_allclose(bulkcast.sweep_pairs(*fall, capsules=LOG, backend=backend, **shape).t, 0.5)


def test_the_axis_has_a_say_in_the_shape_and_precision():
    scene, start = Scene.boxes(*np.float32(WALL)), np.float32([0, 0, 5])
    for dtype in np.float32, np.float64:
        axes = np.linspace([0, 0, 0], [2, 0, 0], MANY, dtype=dtype)
        t = scene.sweep(start, np.float32([8, 0, 5]), radius=np.float32(1), half_axis=axes).t
        assert t.dtype == dtype
        assert_allclose(t, (3 - axes[:, 0]) / 8, rtol=1e-4)


@pytest.mark.parametrize("argument", ["positions", "radius", "half_axis", "a", "b", "radii"])
def test_a_bad_row_is_named_in_its_own_argument(argument):
    given = dict.fromkeys(["positions", "half_axis", "a", "b"], np.ones((MANY, 3)))
    given |= dict.fromkeys(["radius", "radii"], np.ones(MANY))
    given[argument] = given[argument].copy()
    given[argument][5000] = np.nan
    rods, scene = [given.pop(name) for name in ("a", "b", "radii")], room()
    queries = [partial(bulkcast.sweep_pairs, to=DOWN, capsules=rods)]
    if argument in given:
        queries += [partial(it, to=DOWN) for it in (scene.sweep, scene.slide, scene.walk)]
        queries += [scene.overlaps, scene.overlapping, scene.push_out]
    else:
        queries += [lambda **_: Scene.capsules(*rods)]
    for query in queries:
        with pytest.raises(RowError) as caught:
            query(**given)
        assert (caught.value.argument, caught.value.index) == (argument, (5000,))


def test_bad_options_are_explained():
    sweep, pairs = partial(room().sweep, DOWN, DOWN), partial(bulkcast.pairs, DOWN, DOWN)
    axis, alone = {"half_axis": DOWN}, "`half_axis` needs `radius`"
    for query, options, kind, message in [
        (sweep, axis, TypeError, alone),
        (sweep, {**axis, "half_extents": [1, 1, 1]}, TypeError, alone),
        (sweep, {**axis, "radius": 1, "half_extents": [1, 1, 1]}, TypeError, alone),
        (sweep, {**axis, "mesh": MoverMesh(*cube())}, TypeError, alone),
        (sweep, {**axis, "radius": 0}, RowError, "`radius` row 0"),
        (sweep, {"half_axis": 1, "radius": 1}, ValueError, r"`half_axis` must have shape"),
        (sweep, {"half_axis": [DOWN] * 2, "radius": [1] * 3}, ValueError, "of `half_axis`"),
        (pairs, {"capsules": LOG[:2]}, ValueError, "`capsules` must be three arrays"),
        (pairs, {"capsules": np.ones(7)}, TypeError, "`capsules` must be three arrays"),
        (pairs, {"capsules": LOG, "boxes": WALL}, TypeError, "give one of"),
        (Scene.capsules, {"a": DOWN, "b": DOWN, "radii": [1, -1]}, RowError, "`radii` row 1"),
    ]:
        with pytest.raises(kind, match=message):
            query(**options)
    assert not sweep(radius=1, half_axis=None, masks=0).hit


def test_dask_divides_the_axes(random):
    scene = Scene([Object.mesh(*torus()), Object.capsules([0, 0, -1], [0, 0, 1], 0.1)])
    (starts, ends), axes = rays(random, 30), random.normal(size=(30, 3)) / 20
    remote, chunked = DaskScene(scene), da.from_array(axes, (7, 2))
    (found,) = da.compute(remote.slide(starts, ends, radius=0.05, half_axis=chunked))
    assert_same(found, scene.slide(starts, ends, radius=0.05, half_axis=axes), found._fields)
    assert_array_equal(remote.overlaps(starts, radius=0.05, half_axis=chunked), found.overlapped)
    axes[20] = np.inf
    with pytest.raises(RowError, match="`half_axis` row 20"):
        remote.overlaps(starts, radius=1, half_axis=da.from_array(axes, 7)).compute()
