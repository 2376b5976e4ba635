"""Shapes, types and layouts of what goes in and comes out."""

import copy
import itertools
import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import DOWN, HIT_COLUMNS, MANY, assert_same, cube, rays, torus

import bulkcast
from bulkcast import Object, Scene


@pytest.mark.parametrize(
    "shapes",
    [
        [(), (), ()],
        [(1,), (1, 1), ()],
        [(), (), (5,)],
        [(101, 1), (97,), ()],
        [(3, 1, 41), (43, 1), (3, 43, 41)],
        [(0,), (), ()],
        [(4, 1), (0,), (1,)],
    ],
)
def test_leading_axes_broadcast(ring, random, shapes):
    origins, directions = rays(random, *shapes[0])[0], rays(random, *shapes[1])[1]
    tmax, shape = random.uniform(0, 2, shapes[2]), np.broadcast_shapes(*shapes)
    flat = [np.broadcast_to(it, (*shape, 3)).reshape(-1, 3).copy() for it in (origins, directions)]
    expected = ring.cast(*flat, tmax=np.broadcast_to(tmax, shape).flatten())
    hits = ring.cast(origins, directions, tmax=tmax)
    for name in HIT_COLUMNS:
        column = getattr(expected, name)
        assert_array_equal(
            getattr(hits, name), column.reshape(shape + column.shape[1:]), strict=True
        )
    assert ring.count(origins, directions, tmax=tmax).shape == shape
    crossings = ring.all(origins, directions, tmax=tmax)
    assert (crossings.count.shape, len(crossings.offsets)) == (shape, len(flat[0]) + 1)
    assert ring.contains(origins).shape == shapes[0]
    assert ring.nearest(origins).point.shape == (*shapes[0], 3)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def in_records(array):
    records = np.zeros(len(array), [("tag", "u1"), ("xyz", array.dtype, 3)])
    records["xyz"] = array
    return records["xyz"]


LAYOUTS = {
    "fortran": np.asfortranarray,
    "reversed": lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    "columns of a table": lambda array: np.hstack([array, array])[:, 3:],
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "read-only": lambda array: np.broadcast_to(array, array.shape),
    "unaligned": unaligned,
    "records": in_records,
    "memoryview": memoryview,
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_changes_nothing(random, layout, dtype):
    (vertices, faces), (origins, directions) = torus(dtype=dtype), rays(random, 5000, dtype=dtype)
    lay = LAYOUTS[layout]
    hits = Scene.mesh(lay(vertices), lay(faces)).cast(lay(origins), lay(directions))
    assert_same(hits, Scene.mesh(vertices, faces).cast(origins, directions))


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8", "u8", "f2", "longdouble"])
def test_other_numbers_are_converted(dtype):
    vertices, faces = cube()
    scene = Scene.mesh(vertices.astype(dtype), faces.astype("u1"))
    assert scene.cast(np.array([1, 1, 3], dtype), (0, 0, -1)).t == 2


def test_lists_keep_their_values():
    wall = Scene.boxes([0, 0, 0], [1, 1, 2**40])
    assert wall.any([0, 0, 2**40 + 1], DOWN, tmax=[0.5, 1]).tolist() == [False, True]
    assert wall.cast([], DOWN).t.shape == (0,)
    assert not Scene.mesh([], []).any([0, 0, 0], DOWN)
    assert Scene([]).nearest([0, 0, 0]).primitive == -1
    assert Scene([]).bounds is None


def test_results_are_float32_only_if_all_input_is(random):
    scene, single = Scene.mesh(*torus(dtype="f4")), rays(random, 9, dtype="f4")
    hits = scene.cast(*single, tmax=np.float32(9))
    assert {scene.dtype, hits.t.dtype, hits.point.dtype, hits.uv.dtype} == {np.dtype("f4")}
    assert scene.cast(*single, tmax=9.0).t.dtype == np.float64
    assert scene.cast(single[0], single[1].astype("f8")).normal.dtype == np.float64
    assert Scene.mesh(*torus()).nearest(single[0]).distance.dtype == np.float64


def test_float64_is_never_rounded():
    vertices, faces = cube()
    beside = [[1, 0.5, 2], [np.nextafter(1, 2), 0.5, 2]]
    scene = Scene.mesh(vertices.astype("f4"), faces)
    assert scene.any(beside, DOWN).tolist() == [True, False]
    assert [scene.any(point, DOWN) for point in beside] == [True, False]
    far = Scene.mesh(vertices * 0.01 + 5e6, faces)
    assert far.contains(5e6 + np.array([[0.005] * 3, [0.015] * 3])).tolist() == [True, False]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_arrays_are_not_copied(random, dtype):
    scene, table = Scene.mesh(*cube()), random.normal(size=(20_000, 6)).astype(dtype)
    origins = table[:, :3].copy()
    tracemalloc.start()
    scene.any(origins, table[:, 3:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(table) <= peak < 2 * len(table)


def mixed(random, dtype):
    centers = random.uniform(-1, 1, (20, 3)).astype(dtype)
    balls, boxes = Object.spheres(centers[:10], dtype(0.3)), Object.boxes(centers, centers + 0.25)
    return Scene([Object.mesh(*torus(dtype=dtype)), balls, boxes])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("options", [{}, {"solid": True}, {"sides": "back"}])
def test_details_read_later_are_those_computed_at_once(random, dtype, options):
    scene, (starts, ends) = mixed(random, dtype), rays(random, 5000, dtype=dtype)
    options = {"ends": ends, "tmin": random.uniform(0, 0.3, 5000).astype(dtype), **options}
    details = ["hit", "primitive", "object", "point", "normal", "uv", "face"]
    assert_same(scene.cast(starts, **options), scene.cast(starts, details=True, **options), details)


def test_a_mirror_keeps_the_weights_of_the_callers_corners():
    mirrored = Object.soup([[0, 0, 0], [-4, 0, 0], [0, 4, 0]], transform=np.diag([-1, 1, 1, 1]))
    assert Scene([mirrored]).cast([1, 2, 3], DOWN).uv.tolist() == [0.25, 0.5]


def test_details_read_later_survive_changes_to_everything(ring, random):
    origins, directions = rays(random, MANY)
    expected, hits = ring.cast(origins, directions, details=True), ring.cast(origins, directions)
    origins[:], directions[:], hits.primitive[:], hits.t[:] = 0, 1, 3, 0
    ring.update(vertices=2 * torus()[0])
    assert_same(hits, expected, ["point", "normal", "uv", "face"])


@pytest.mark.parametrize("order", [*itertools.permutations(["point", "normal", "uv", "face"], 2)])
def test_details_can_be_read_in_any_order(ring, random, order):
    batch = rays(random, 500)
    expected, hits = ring.cast(*batch, details=True), ring.cast(*batch)
    assert_same(hits, expected, order[:1])
    assert order[1] not in vars(hits)
    assert_same(pickle.loads(pickle.dumps(copy.copy(hits))), expected)
    assert_same(hits, expected, [*order, "point", "normal", "uv", "face"])
    assert "_deferred" not in vars(hits)


def test_related_rays_are_answered_as_they_are_among_unrelated_ones(ring, random):
    """There are more of them than a block of related rays has."""
    origins, directions = bulkcast.pinhole([2, 1, 3], [0, 0, 0], 0.6, (390, 350))
    eye = np.broadcast_to(origins[0, 0], origins.shape)
    together, order = ring.cast(eye, directions), random.permutation(390 * 350)
    flat = directions.reshape(-1, 3)
    shuffled = ring.cast(origins[0, 0], flat[order])
    others = rays(random, len(flat))
    mixed = [np.stack(it, 1) for it in zip(others, (eye.reshape(-1, 3), flat), strict=True)]
    apart = ring.cast(*mixed)
    assert 0.2 < together.hit.mean() < 0.8
    for name in ["primitive", "t", "point"]:
        expected = getattr(apart, name)[:, 1]
        np.testing.assert_array_equal(getattr(together, name).reshape(expected.shape), expected)
        np.testing.assert_array_equal(getattr(shuffled, name), expected[order])


@pytest.mark.parametrize("repeated", ["origins", "tmax", "masks"])
def test_a_batch_whose_rows_are_all_one_row_keeps_its_length(repeated):
    scene = Scene.spheres([0, 0, 0], 1)
    call = {"origins": np.array([0.0, 0, 3]), "tmax": np.float64(9), "masks": np.uint32(1)}
    call[repeated] = np.broadcast_to(call[repeated], (MANY, *call[repeated].shape))
    origins = call.pop("origins")
    assert scene.any(origins, DOWN, **call).tolist() == [True] * MANY
    assert scene.count(origins, DOWN, **call).tolist() == [2] * MANY
    assert scene.all(origins, DOWN, **call).t.tolist() == [2, 4] * MANY
    assert scene.cast(origins, DOWN, **call).point.tolist() == [[0, 0, 1]] * MANY


def test_repeated_points_and_movers_keep_their_length():
    scene, points = Scene.spheres([0, 0, 0], 4), np.broadcast_to([0.0, 0, 3], (MANY, 3))
    assert scene.contains(points).tolist() == [True] * MANY
    assert scene.nearest(points).distance.tolist() == [1] * MANY
    assert scene.overlaps(points, radius=2).tolist() == [True] * MANY
    assert bulkcast.pairs(points, DOWN, spheres=([0, 0, 0], 1)).t.tolist() == [2] * MANY


def test_details_can_be_declined(ring):
    for query in (ring.cast, ring.all):
        with pytest.raises(AttributeError, match="details=False"):
            _ = query([0, 0, 0], [1, 0, 0], details=False).point
    assert not hasattr(ring.cast([0, 0, 0], DOWN), "colour")


def test_an_object_keeps_its_own_numbers():
    vertices, faces = cube()
    item = Object.mesh(vertices, faces)
    vertices += 10
    assert Scene([item]).bounds.tolist() == [[0, 0, 0], [1, 1, 1]]
    with pytest.raises(ValueError, match="read-only"):
        item.arrays["vertices"][0] = 1


def test_results_do_not_depend_on_the_threads(ring, random):
    batch, results = rays(random, MANY), []
    for count in (1, 3):
        bulkcast.set_threads(count)
        assert bulkcast.get_threads() == count
        results.append(ring.cast(*batch))
    assert_same(*results)
