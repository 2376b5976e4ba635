"""The lists of what movers overlap."""

import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import MANY, assert_same, cube, moved, rays, torus

from bulkcast import MoverMesh, Object, Scene
from bulkcast.dask import DaskScene

FLOOR, WALL = ([-9, -9, -1], [9, 9, 0]), ([4, -9, 0], [9, 9, 9])
PERSON = {"radius": 0.5, "half_axis": [0, 0, 0.5]}


@pytest.mark.parametrize(
    ("shape", "depths"),
    [
        ({"radius": 1}, [0.25, 0.75]),
        ({"half_extents": [0.5, 2, 1.25]}, [0.5, 0.25]),
        (PERSON, [0.25, 0.25]),
    ],
)
def test_each_overlap_has_its_way_out(backend, shape, depths):
    objects = [Object.boxes(*FLOOR, mask=1), Object.boxes(*WALL, mask=2).named("wall")]
    scene, positions = Scene(objects, backend=backend), [[0, 0, 5], [3.75, 0, 0.75]]
    found = pickle.loads(pickle.dumps(scene.overlapping(positions, **shape)))
    assert (found.offsets.tolist(), found.row.tolist()) == ([0, 0, 2], [1, 1])
    assert (found.object.tolist(), found.name.tolist()) == ([0, 1], ["", "wall"])
    assert found.primitive.tolist() == found.instance.tolist() == [0, 0]
    assert_allclose(found.depth, depths)
    assert_allclose(found.normal, [[0, 0, 1], [-1, 0, 0]], atol=1e-9)
    assert scene.overlapping(positions, masks=2, **shape).object.tolist() == [1]
    assert scene.overlapping(positions, ignore_object=1, **shape).object.tolist() == [0]


def test_instances_and_worlds_are_told_apart():
    balls = Object.spheres([[0, 0, 0], [0, 0, 1]], 1)
    scene = Scene([balls.instances([moved(-1.25), moved(9), moved(1)], worlds=[0, 0, 1])])
    found = scene.overlapping([0, 0, 0.5], worlds=[1, 0, 2], **PERSON)
    assert found.count.tolist() == [2, 2, 0]
    assert (found.instance.tolist(), found.primitive.tolist()) == ([2, 2, 0, 0], [0, 1, 0, 1])
    assert found.object.tolist() == [0] * 4
    assert_allclose(found.depth, [0.5, 0.5, 0.25, 0.25])
    assert_allclose(found.normal[:, 0], [-1, -1, 1, 1])


def test_lists_run_on_across_blocks_and_touching_is_no_overlap():
    heights = np.linspace(1.5, 0.5, MANY).round(3)
    found = Scene.boxes(*FLOOR).overlapping(heights[:, None] * [0, 0, 1], **PERSON)
    assert 1 in heights
    assert_array_equal(found.row, np.flatnonzero(heights < 1))
    assert_allclose(found.depth, 1 - heights[found.row], rtol=1e-9)


@pytest.mark.parametrize("rows", [(), (0,), (2, 3)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_results_have_the_shape_and_precision_of_the_arguments(rows, dtype):
    positions = np.full((*rows, 3), 0.5, dtype)
    found = Scene.boxes(*np.float32(FLOOR)).overlapping(positions, radius=np.float32(1))
    assert (found.count.shape, found.normal.shape) == (rows, (positions.size // 3, 3))
    assert found.depth.dtype == found.normal.dtype == dtype


def test_meshes_are_refused(ring):
    for scene in ring, DaskScene(ring):
        with pytest.raises(TypeError, match="not a `mesh`"):
            scene.overlapping([0, 0, 0], mesh=MoverMesh(*cube()))


def test_dask_numbers_the_movers_of_the_whole_batch(random):
    scene = Scene([Object.mesh(*torus()).instances([moved(), moved(z=0.5)])])
    positions, shape = rays(random, 3, 20)[0], {"radius": 0.1, "half_axis": [0, 0.1, 0]}
    lazy = DaskScene(scene).overlapping(da.from_array(positions, (2, 7, 3)), **shape)
    (found,), expected = da.compute(lazy), scene.overlapping(positions, **shape)
    order = found.row.argsort(kind="stable")
    assert set(found.instance) == {0, 1}
    assert_same(type(found)(*(it[order] for it in found)), expected, found._fields)
    assert_array_equal(expected.count > 0, scene.overlaps(positions, **shape))
