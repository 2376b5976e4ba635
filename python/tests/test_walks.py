"""The character controller."""

import pickle
from functools import partial

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import assert_same, cube, moved

from bulkcast import MoverMesh, Object, RowError, Scene
from bulkcast.dask import DaskScene

FLOOR = Object.boxes([-9, -9, -1], [9, 9, 0], mask=1).named("floor")
STEP = Object.boxes([1, -9, 0], [9, 9, 0.25], mask=2).named("step")
WALL = Object.boxes([4, -9, 0], [9, 9, 9]).named("wall")
# Each reaches 1 below its centre.
PERSON = {"radius": 0.5, "half_axis": [0, 0, 0.5]}
CRATE = {"half_extents": [0.5, 0.5, 1]}


@pytest.mark.parametrize("shape", [PERSON, CRATE])
def test_a_walker_climbs_a_step_jumps_and_falls(backend, shape):
    scene = Scene([FLOOR, STEP], backend=backend)
    starts, ends = [[-1, 0, 1], [-3, 0, 1], [-3, 0, 3]], [[2, 0, 0.9], [-3, 1, 2], [-3, 0, -5]]
    walks = pickle.loads(pickle.dumps(scene.walk(starts, ends, step_height=0.3, **shape)))
    assert_allclose(walks.end, [[2, 0, 1.25], [-3, 1, 2], [-3, 0, 1]], atol=1e-9)
    assert walks.grounded.tolist() == [True, False, True]
    assert walks.ground_object.tolist() == [1, -1, 0]
    assert walks.ground_name.tolist() == ["step", "", "floor"]
    for indices in walks.ground_instance, walks.ground_primitive, walks.ground_element:
        assert indices.tolist() == [0, -1, 0]
    assert_array_equal(walks.ground_normal, [[0, 0, 1], [np.nan] * 3, [0, 0, 1]])
    assert_allclose(walks.ground_point[:, 2], [0.25, np.nan, 0], atol=1e-9)
    assert walks.contacts.offsets.tolist() == [0] * 4
    assert not walks.freed.any() and not walks.stuck.any()


def test_a_step_that_is_too_high_is_a_wall():
    walk = partial(Scene([FLOOR, STEP]).walk, [0, 0, 1], [2, 3, 0.9], step_height=0.2, **CRATE)
    walks = walk(masks=[1, 3])
    assert_allclose(walks.end, [[2, 3, 1], [0.5, 3, 1]])
    contacts = walks.contacts
    assert (contacts.mover.tolist(), contacts.name.tolist()) == ([1], ["step"])
    assert (contacts.normal.tolist(), contacts.point[0, 0]) == ([[-1, 0, 0]], 1)


def test_the_skin_keeps_a_gap():
    walks = Scene([FLOOR, WALL]).walk([0, 0, 1.125], [8, 0, 1], skin=0.125, **PERSON)
    assert_allclose(walks.end, [3.375, 0, 1.125])
    assert walks.grounded


def test_snapping_keeps_a_walker_on_the_ground():
    walk = partial(Scene([FLOOR, STEP]).walk, [2, 0, 1.25], [-1, 0, 1.25], **PERSON)
    assert (walk(snap_distance=0.2).end[2], walk(snap_distance=0.2).grounded) == (1.25, False)
    assert (walk(snap_distance=0.3).end[2], walk(snap_distance=0.3).ground_object) == (1, 0)


def test_the_steepest_slope_is_in_degrees():
    # It rises 3 in 4, which is 36.87°. A ball of radius 1 rests 1.25 above it.
    ramp = Scene.soup([[-40, -40, -30], [40, 0, 30], [-40, 40, -30]])
    drop = partial(ramp.walk, [0, 0, 2], [0, 0, 0], radius=1)
    for walks in drop(), drop(max_slope=37):
        assert_allclose(walks.end, [0, 0, 1.25], atol=1e-9)
        assert_allclose(walks.ground_normal, [-0.6, 0, 0.8], atol=1e-9)
    walks = drop(max_slope=36)
    assert not walks.grounded and walks.end[0] < -0.1


def test_up_may_point_any_way():
    walks = Scene([FLOOR, WALL]).walk([0, 0, 5], [8, 1, 5], up=[-7, 0, 0], radius=1)
    assert_allclose(walks.end, [3, 1, 5])
    assert (walks.ground_object, walks.ground_normal.tolist()) == (1, [-1, 0, 0])


def test_a_walker_is_pushed_out_first_or_is_stuck():
    walks = Scene([FLOOR]).walk([[0, 0, 0.75], [0, 0, 1]], [2, 0, 0.5], **PERSON)
    assert_allclose(walks.end, [[2, 0, 1]] * 2)
    assert (walks.freed.tolist(), walks.stuck.tolist()) == ([True, False], [False, False])
    walks = Scene.mesh(*cube()).walk([0.5] * 3, [2, 0, 0], radius=0.75)
    assert (walks.stuck, walks.freed, walks.grounded) == (True, False, False)
    assert walks.end.tolist() == [0.5] * 3


def test_rows_keep_their_own_ground_and_contacts_across_blocks():
    storeys = FLOOR.instances([moved(), moved(z=2)], worlds=[0, 1])
    worlds, reach = np.arange(301) % 2, np.linspace(0, 6, 301)
    ends = np.column_stack([reach, 0 * reach, 0 * reach])
    walks = Scene([storeys, WALL]).walk([0, 0, 3], ends, worlds=worlds, **CRATE)
    assert_array_equal(walks.ground_instance, worlds)
    assert_allclose(walks.end[:, ::2], np.column_stack([reach.clip(0, 3.5), 1 + 2 * worlds]))
    assert_array_equal(walks.contacts.mover, np.flatnonzero(reach > 3.5))
    assert set(walks.contacts.object) == {1} and set(walks.contacts.instance) == {0}


@pytest.mark.parametrize("rows", [(), (0,), (2, 3)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_results_have_the_shape_and_precision_of_the_arguments(rows, dtype):
    scene, starts = Scene.boxes(*np.float32([[-9] * 3, [9, 9, 0]])), np.full((*rows, 3), 2, dtype)
    walks = scene.walk(starts, -starts, radius=np.float32(1), step_height=0.1)
    assert walks.grounded.shape == walks.contacts.count.shape == walks.ground_name.shape == rows
    for vectors in walks.end, walks.ground_point, walks.ground_normal:
        assert (vectors.shape, vectors.dtype) == (starts.shape, dtype)


@pytest.mark.parametrize("wrap", [lambda scene: scene, DaskScene])
def test_bad_settings_are_named(wrap):
    walk = partial(wrap(Scene([FLOOR])).walk, [0, 0, 1], [1, 0, 1])
    for name, values in {
        "up": [[0, 0, 0], [0, np.nan, 1], [0, 1], [[0, 0, 1]] * 2],
        "max_slope": [-1, 90.5, np.nan, [30, 40]],
        "step_height": [-1, np.inf],
        "snap_distance": [-1, np.nan],
        "skin": [-1],
    }.items():
        for value in values:
            with pytest.raises(ValueError, match=f"`{name}`"):
                walk(radius=1, **{name: value})
    with pytest.raises(TypeError, match="can walk, not a `mesh`"):
        walk(mesh=MoverMesh(*cube()))


def test_bad_sizes_are_named():
    for name, value in ("radius", [1, -1]), ("half_extents", [[1, 1, 1], [1, 0, 1]]):
        with pytest.raises(RowError, match=f"`{name}` row 1"):
            Scene([FLOOR]).walk([0, 0, 1], [1, 0, 1], **{name: value})


def test_dask_walks_as_the_plain_scene_does(random):
    scene = Scene([FLOOR, STEP.instances([moved(), moved(1, 0, 0.25)]), WALL])
    starts = random.uniform([-2, -2, 0.8], [4, 2, 2], (2, 20, 3))
    ends, options = starts + [1, 0, -0.3], {"step_height": 0.3, "up": [0, 0, 2], **PERSON}
    (found,) = da.compute(DaskScene(scene).walk(da.from_array(starts, (1, 7, 3)), ends, **options))
    assert_same(found, scene.walk(starts, ends, **options), found._fields)
    assert set(found.ground_instance.ravel()) == {-1, 0, 1} and found.freed.any()
