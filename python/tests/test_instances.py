"""Instances, worlds, and objects that come and go."""

import pickle
import runpy
from pathlib import Path
from xml.etree import ElementTree

import dask
import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DOWN, MANY, assert_same, cube, moved, rays, torus

import bulkcast
from bulkcast import Object, RowError, Scene
from bulkcast.dask import DaskScene, Hits

BALL = Object.spheres([0, 0, 0], 1)
# Three balls, one above another.
STACK = BALL.instances([moved(z=z) for z in (0, 3, 6)])
ABOVE = [0, 0, 10]


def random_poses(random, count):
    poses = random.normal(size=(count, 3, 4))
    poses[..., :3] *= 0.4
    return poses


def test_instances_decide_as_transformed_objects_do(backend, random):
    poses, (origins, directions) = random_poses(random, 9), rays(random, MANY)
    scene = Scene([Object.mesh(*torus()).instances(poses)], backend=backend)
    written = Scene([Object.mesh(*torus(), transform=pose) for pose in poses], backend="scalar")
    assert scene.triangle_count == written.triangle_count
    starts, ends = origins[:500] * 3, directions[:500]
    for ask, value in [
        (lambda it: it.cast(origins, directions), "normal"),
        (lambda it: it.all(origins, directions), "t"),
        (lambda it: it.move_to(starts, ends, radius=0.05), "end"),
        (lambda it: it.slide(starts, ends, radius=0.05).contacts, "point"),
    ]:
        found, expected = ask(scene), ask(written)
        assert len(np.unique(found.instance)) >= 9
        assert_array_equal(found.instance, expected.object)
        assert_array_equal(found.object, expected.instance)
        assert_array_equal(found.primitive, expected.primitive)
        assert_allclose(getattr(found, value), getattr(expected, value), atol=1e-9)
    assert_array_equal(scene.contains(origins), written.contains(origins))
    found, expected = scene.nearest(starts), written.nearest(starts)
    assert_array_equal(found.instance, expected.object)
    assert_allclose(found.distance, expected.distance, atol=1e-6)


def test_masks_and_worlds(backend):
    stack = BALL.instances(STACK.poses, masks=[1, 2, 4], worlds=[7, 7, 9])
    scene = Scene([Object.spheres([0, 0, -3], 1), stack], backend=backend)
    hits = scene.cast(ABOVE, DOWN, worlds=[9, 7, 7, 8], masks=[7, 7, 1, 7])
    assert (hits.object.tolist(), hits.instance.tolist()) == ([1, 1, 1, 0], [2, 1, 0, 0])
    assert scene.contains([0, 0, 6], worlds=[7, 9]).tolist() == [False, True]
    assert scene.nearest(ABOVE, worlds=[7, 9]).distance.tolist() == [6, 3]
    assert scene.sweep(ABOVE, [0, 0, 0], radius=1, worlds=[7, 9]).instance.tolist() == [1, 2]
    with pytest.raises(ValueError, match="`worlds` must be given"):
        scene.any(ABOVE, DOWN)
    scene.update(0, world=7)
    assert scene.count(ABOVE, DOWN, worlds=[7, 8]).tolist() == [6, 0]
    scene.update_many({0: {"world": None}, 1: {"worlds": 8, "masks": [1, 1, 2]}})
    assert scene.count(ABOVE, DOWN, worlds=[7, 8, 8], masks=[3, 3, 1]).tolist() == [2, 8, 6]


def test_ignoring_objects_and_instances(backend):
    scene = Scene([STACK, Object.spheres([0, 0, -3], 1)], backend=backend)
    options = {"ignore_object": [-1, 0, 0], "ignore_instance": [-1, 2, -1]}
    assert scene.cast(ABOVE, DOWN, **options).t.tolist() == [3, 6, 12]
    assert scene.nearest(ABOVE, **options).distance.tolist() == [3, 6, 12]
    assert scene.contains([0, 0, 6], **options).tolist() == [True, False, False]
    assert scene.overlaps([0, 0, 7], radius=0.5, **options).tolist() == [True, False, False]
    assert scene.cast(ABOVE, DOWN, ignore=0, ignore_object=0, ignore_instance=2).t == 6
    assert scene.count(ABOVE, DOWN, ignore=0, ignore_object=1) == 6
    with pytest.raises(TypeError, match="`ignore` needs `ignore_instance`"):
        scene.cast(ABOVE, DOWN, ignore=0, ignore_object=[1, 0])
    with pytest.raises(TypeError, match="`ignore_instance` needs `ignore_object`"):
        scene.cast(ABOVE, DOWN, ignore_instance=0)
    with pytest.raises(RowError, match="`ignore_instance` row 1"):
        scene.contains(ABOVE, ignore_object=0, ignore_instance=[2, 3])


def test_objects_come_and_go(backend):
    scene = Scene([Object.spheres([0, 0, z], 1) for z in (6, 3, 0)], backend=backend)
    early = scene.cast(ABOVE, DOWN)
    scene.remove(0)
    assert scene.objects[0] is None and scene.cast(ABOVE, DOWN).object == 1
    for copy in (pickle.loads(pickle.dumps(scene)), Scene(scene.objects)):
        assert copy.cast(ABOVE, DOWN).object == 1 and copy.insert(BALL) == 0
    for change in (scene.remove, lambda index: scene.update(index, mask=1)):
        with pytest.raises(ValueError, match="object 0 has been removed"):
            change(0)
    with pytest.raises(RowError, match="removed"):
        scene.any(ABOVE, DOWN, ignore_object=0)
    assert [scene.insert(STACK), scene.insert(BALL)] == [0, 3]
    assert scene.cast(ABOVE, DOWN).instance == 2
    for index in range(4):
        scene.remove(index)
    assert scene.objects == () and scene.cast(ABOVE, DOWN).instance == -1
    assert early.point.tolist() == [0, 0, 7]


def test_bad_changes_leave_the_scene_as_it_was():
    scene = Scene([BALL, Object.mesh(*cube()).instances(STACK.poses, masks=1)])
    before, bad = scene.objects, np.array(STACK.poses)
    for at, value, problem in [((1, 0, 3), np.nan, "not a finite"), ((1, 3, 0), 1, "last row")]:
        poses = bad.copy()
        poses[at] = value
        with pytest.raises(RowError, match=problem) as caught:
            scene.update(1, poses=poses)
        assert (caught.value.argument, caught.value.index, caught.value.object) == (
            "poses",
            (1,),
            1,
        )
        with pytest.raises(RowError, match="`poses` row 1"):
            scene.insert(BALL.instances(poses))
    for error, words, change in [
        (ValueError, "`masks` must be given again", {"poses": bad[:2]}),
        (ValueError, "`worlds` has shape", {"worlds": [1, 2]}),
        (RowError, "`worlds` row 2", {"worlds": [1, 2, -1]}),
        (ValueError, "`world` must be from", {"world": 2**32}),
        (ValueError, "`poses` must have shape", {"poses": np.eye(3)}),
    ]:
        with pytest.raises(error, match=words):
            scene.update(1, **change)
    with pytest.raises(TypeError, match="has no `poses`"):
        scene.update(0, poses=bad)
    assert scene.objects is before and scene.cast([0.5, 0.25, 10], DOWN).t == 3
    scene.update(1, poses=bad[:2], masks=[1, 2])
    assert scene.cast([0.5, 0.25, 10], DOWN, masks=[1, 2]).t.tolist() == [9, 6]


def test_float32_moves_end_free(backend, random):
    walls = Object.mesh(*cube()).instances(random_poses(random, 5))
    scene = Scene([walls], backend=backend, dtype=np.float32)
    starts = (random.normal(size=(500, 3)) * 4).astype(np.float32)
    starts = starts[~scene.overlaps(starts, radius=0.1)]
    moves = scene.move_to(starts, random.normal(size=starts.shape), radius=0.1)
    assert scene.dtype == moves.end.dtype == moves.t.dtype == np.float32 and moves.hit.sum() > 30
    assert not scene.overlaps(moves.end, radius=0.1).any()
    hits = scene.cast(starts.astype(float), -starts)
    scene.update(poses=moved())
    assert hits.point.dtype == pickle.loads(pickle.dumps(scene)).dtype == np.float32
    with pytest.raises(RowError, match="`positions` row 1"):
        scene.move_to([[9, 0, 0], [9.1, 0, 0]], [0, 0, 0], radius=0.1)
    assert Scene.mesh(*torus(dtype=np.float32), dtype=float).nearest(starts).point.dtype == float


def test_pickles_keep_instances_as_instances(random):
    forest = Scene([Object.mesh(*torus(40)).instances(random_poses(random, 1000))])
    assert len(pickle.dumps(forest)) < 300_000 and forest.nbytes < 2_000_000
    batch = rays(random, 100)
    assert_same(pickle.loads(pickle.dumps(forest)).cast(*batch), forest.cast(*batch), ["instance"])


def test_format_2_opens():
    """The file has a removed object, a stack with masks and worlds, and a ball in world 9."""
    scene = pickle.loads((Path(__file__).parent / "data/scene-format-2.pickle").read_bytes())
    assert scene.objects[0] is None and scene.dtype == np.float32
    hits = scene.cast(ABOVE, DOWN, worlds=[7, 7, 9, 9], masks=[7, 1, 7, 1])
    assert (hits.object.tolist(), hits.instance.tolist()) == ([1, 1, 1, 2], [1, 0, 2, 0])


def test_sensors_take_many_poses(random):
    poses = random_poses(random, 6).reshape(2, 3, 3, 4)
    for make in [
        lambda pose: bulkcast.lidar([0, 0.1], 5, pose=pose),
        lambda pose: bulkcast.pinhole([0, 0, 0], [1, 0, 0], 1, (5, 2), pose=pose),
        lambda pose: bulkcast.orthographic([0, 0, 0], [1, 0, 0], 1, (5, 2), pose=pose),
    ]:
        both = np.array(make(poses))
        assert both.shape == (2, 2, 3, 2, 5, 3)
        assert_array_equal(both[:, 1, 2], make(poses[1, 2]))
        assert_allclose(make(moved(x=2))[0], make(None)[0] + [2, 0, 0])
        with pytest.raises(RowError, match="flattens") as caught:
            make(poses * np.array([[1, 1, 1], [1, 0, 1]])[..., None, None])
        assert (caught.value.argument, caught.value.index) == ("pose", (1, 1))


def test_dask_names_instances(random):
    stack = BALL.instances(STACK.poses, worlds=[0, 1, 2])
    scene = DaskScene(Scene([stack], dtype=np.float32))
    worlds = da.from_array(np.array([2, 0, 5, 1]), chunks=3)
    for lazy in [
        scene.cast(ABOVE, DOWN, worlds=worlds),
        scene.nearest(ABOVE, worlds=worlds),
        scene.sweep(ABOVE, [0, 0, 0], radius=1, worlds=worlds),
        scene.slide(ABOVE, [0, 0, 0], radius=1, worlds=worlds),
    ]:
        (found,) = pickle.loads(pickle.dumps(dask.compute(lazy)))
        assert found.instance.tolist() == [2, 0, -1, 1]
        assert lazy.point.dtype == found.point.dtype == np.float32
    assert len(found) == len(lazy) == len(found._fields) and "instance" not in found._fields
    hits = scene.cast(ABOVE, DOWN, worlds=0)
    assert isinstance(hits, Hits) and len(hits) == 9
    assert dask.delayed(lambda it: it._replace(t=None).instance)(hits).compute() == 0
    assert scene.all(ABOVE, DOWN, worlds=worlds).instance.compute().tolist() == [2, 2, 0, 0, 1, 1]
    inside = scene.contains([0, 0, 3], worlds=1, ignore_instance=worlds % 3)
    assert inside.compute().tolist() == [True, True, True, False]
    (plain,) = dask.compute(DaskScene(Scene([BALL])).cast([ABOVE, [5, 0, 0]], DOWN))
    assert len(plain) == 9 and plain.instance.tolist() == [0, -1]


def test_the_example_draws_a_world(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/worlds.py"))
    example["main"].__globals__["STEPS"] = 1
    example["main"](tmp_path / "world.svg")
    shapes = ElementTree.parse(tmp_path / "world.svg").getroot()[0]
    assert sum("hsl" in shape.get("fill", "") for shape in shapes) > 50
