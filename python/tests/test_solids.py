"""Winding numbers, grids, and the primitives near points."""

import pickle

import dask
import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import assert_same, cube, distances, moved, torus, winding_numbers

import bulkcast
from bulkcast import Grid, Object, OpenMeshWarning, OrientationWarning, RowError, Scene
from bulkcast.dask import DaskScene

MIDDLE = [0.5, 0.5, 0.5]
NEARBY = ["row", "object", "instance", "primitive"]


def torn(dtype=np.float64):
    """The triangles of a torus with a large hole and several small ones."""
    vertices, faces = torus(8, dtype)
    return vertices[faces[20:][np.arange(108) % 17 > 0]]


def uneven_grid(random, shape=(7, 5, 4), dtype=np.float64):
    return Grid(*(np.sort(random.uniform(-0.9, 0.9, count)).astype(dtype) for count in shape))


def written_out(grid):
    return np.array([[[(x, y, z) for z in grid.z] for y in grid.y] for x in grid.x])


@pytest.mark.parametrize(("dtype", "error"), [("f4", 1e-4), ("f8", 1e-9)])
def test_winding_numbers_are_sums_of_solid_angles(backend, random, dtype, error):
    triangles, points = torn(dtype), random.uniform(-0.9, 0.9, (3, 40, 3)).astype(dtype)
    scene, expected = Scene.soup(triangles, backend=backend), winding_numbers(triangles, points)
    found = scene.winding_number(points)
    assert found.dtype == dtype and backend in ("auto", bulkcast.last_report().backend)
    assert_allclose(found, expected, rtol=0, atol=error)
    assert_allclose(scene.winding_number(points, 0.05), expected, rtol=0, atol=0.05)

    is_inside, gaps = abs(expected) > 0.5, distances(triangles.astype(float), points).min(-1)
    assert 10 < is_inside.sum() < 60
    assert_array_equal(scene.contains(points, rule="winding"), is_inside, strict=True)
    signed = scene.nearest(points, signed=True, rule="winding").distance
    assert_allclose(signed, np.where(is_inside, -gaps, gaps), rtol=0, atol=error)


def test_the_mouth_of_an_open_box_is_inside_and_its_walls_have_no_winding_number(backend):
    vertices, faces = cube()
    points = [MIDDLE, [0.25, 0.5, 1], [0.25, 0.5, 1 + 1e-6], [0, 0.5, 0.5]]
    for sign, walls in [(1, faces[:10]), (-1, faces[:10, ::-1])]:
        box = Scene.mesh(vertices, walls, backend=backend)
        assert_allclose(sign * box.winding_number(points), [5 / 6, 0.5, 0.5, np.nan], atol=1e-5)
        places = box.locate(points, rule="winding")
        assert places.inside.tolist() == [True, True, False, True] and not places.report.open_mesh
        assert places.on_surface.tolist() == [False, False, False, True]


def test_winding_numbers_add_up_over_the_meshes_that_a_point_sees():
    twice = Object.mesh(*cube()).instances([moved(), moved(0.25)], masks=[1, 2], worlds=[0, 0])
    scene = Scene([twice, Object.spheres(MIDDLE, 3)])
    assert scene.winding_number(MIDDLE, masks=[1, 3, 4], worlds=0).tolist() == [1, 2, 0]
    assert scene.winding_number(MIDDLE, worlds=[0, 1]).tolist() == [2, 0]
    assert scene.winding_number(np.empty((0, 2, 3)), worlds=0).shape == (0, 2)


def test_inconsistent_orientation_is_warned_of_only_under_the_winding_rule():
    vertices, faces = cube()
    faces[0] = faces[0, ::-1]
    scene = Scene.mesh(vertices, faces)
    assert scene.contains(MIDDLE) and not bulkcast.last_report().inconsistent_orientation
    assert not scene.nearest(MIDDLE, rule="winding").report.inconsistent_orientation
    for query, options in [
        (scene.winding_number, {}),
        (scene.contains, {"rule": "winding"}),
        (scene.locate, {"rule": "winding"}),
        (scene.nearest, {"rule": "winding", "signed": True}),
    ]:
        for points in (MIDDLE, Grid(*MIDDLE)):
            with pytest.warns(OrientationWarning, match="opposite ways") as caught:
                query(points, **options)
            assert [it.filename for it in caught] == [__file__]
            assert pickle.loads(pickle.dumps(bulkcast.last_report())).inconsistent_orientation


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_grid_answers_as_its_written_out_points(backend, random, dtype):
    scene, grid = Scene.soup(torn(dtype), backend=backend), uneven_grid(random, dtype=dtype)
    points = written_out(grid)
    assert_array_equal(grid.points(), points, strict=True)
    expected = winding_numbers(torn(dtype), points)
    assert_allclose(scene.winding_number(grid), expected, rtol=0, atol=1e-4)
    assert_array_equal(scene.contains(grid, rule="winding"), abs(expected) > 0.5, strict=True)
    with pytest.warns(OpenMeshWarning):
        assert_array_equal(scene.contains(grid), scene.contains(points), strict=True)

    near = scene.nearest(grid, signed=True, rule="winding", max_distance=np.float32(0.2))
    gaps = distances(torn(dtype).astype(float), points).min(-1)
    assert near.distance.dtype == dtype and 0.2 < near.found.mean() < 0.9
    assert_array_equal(near.found, gaps <= 0.2)
    rows = near.found
    assert_allclose(
        near.distance[rows], np.where(abs(expected) > 0.5, -gaps, gaps)[rows], atol=1e-5
    )
    assert_allclose(np.linalg.norm(near.point - points, axis=-1)[rows], gaps[rows], atol=1e-5)


def test_a_grid_through_faces_edges_and_corners(backend):
    axis = [-1, 0, 0.5, 0.5, 1, 2]
    grid = Grid(axis, axis, axis)
    places = Scene.mesh(*cube(), backend=backend).locate(grid)
    reach = abs(written_out(grid) - 0.5).max(-1)
    assert_array_equal(places.inside, reach <= 0.5)
    assert_array_equal(places.on_surface, reach == 0.5)


def test_options_broadcast_over_a_grid(random):
    scene = Scene([Object.mesh(*torus(6), mask=1), Object.spheres([0, 0, 0], 0.7, mask=2)])
    grid, masks = uneven_grid(random), random.integers(0, 4, (7, 1, 4))
    points, limits = written_out(grid), np.linspace(0, 0.4, 5)[:, None]
    for query, options in [
        (scene.contains, {"masks": masks}),
        (scene.contains, {"ignore_surface": limits}),
        (scene.winding_number, {"masks": masks}),
        (lambda it, **how: scene.nearest(it, **how).distance, {"max_distance": limits}),
    ]:
        assert_allclose(query(grid, **options), query(points, **options), atol=1e-9)
    with pytest.raises(ValueError, match=r"broadcast to the grid's shape, \(7, 5, 4\)"):
        scene.contains(grid, masks=np.ones((2, 1, 1, 1), int))
    limits[3] = -1
    with pytest.raises(RowError, match=r"`max_distance` row \(3, 0\)"):
        scene.nearest(grid, max_distance=limits)


@pytest.mark.parametrize("shape", [(0, 2, 3), (2, 0, 3), (2, 3, 0), (1, 1, 1)])
def test_grids_may_be_empty_or_one_point(ring, random, shape):
    grid = uneven_grid(random, shape)
    assert ring.contains(grid).shape == ring.winding_number(grid).shape == grid.shape == shape
    assert ring.nearest(grid).point.shape == grid.points().shape == (*shape, 3)
    assert DaskScene(ring).nearest(grid).point.compute().shape == (*shape, 3)


def test_a_grid_around_a_box_covers_it_evenly(random):
    grid = Grid.around([[0, 0, 5], [2, 1.25, 5]], 0.5, margin=0.25)
    assert grid.x.tolist() == [-0.25, 0.25, 0.75, 1.25, 1.75, 2.25]
    assert grid.y.tolist() == [-0.375, 0.125, 0.625, 1.125, 1.625]
    assert repr(pickle.loads(pickle.dumps(grid))) == "<Grid: 6 × 5 × 2 points>"
    for low in random.normal(size=(50, 3)):
        corners = Grid.around([low, low + 0.7], 0.1).points()
        assert (corners[0, 0, 0] <= low).all() and (corners[-1, -1, -1] >= low + 0.7).all()


def test_a_grid_keeps_its_own_axes():
    axis = np.arange(3.0)
    grid = Grid(axis, 0, 0)
    axis[0] = 9
    assert grid.x.tolist() == [0, 1, 2] and not grid.x.flags.writeable


def test_within_lists_what_plain_distances_do(backend, random):
    vertices, faces = torus(6)
    centers, lo = random.uniform(-1, 1, (2, 9, 3))
    rings = Object.mesh(vertices, faces).instances([moved(), moved(z=0.5)])
    objects = [Object.spheres(centers, 0.3), None, rings, Object.boxes(lo, lo + 0.5)]
    points, radii = random.uniform(-1, 1, (4, 10, 3)), np.linspace(0, 0.5, 10)
    each = points[..., None, :]
    gaps = {
        (0, 0): np.linalg.norm(each - centers, axis=-1) - 0.3,
        (2, 0): distances(vertices[faces], points),
        (2, 1): distances(vertices[faces] + [0, 0, 0.5], points),
        (3, 0): np.linalg.norm(each - each.clip(lo, lo + 0.5), axis=-1),
    }
    expected = sorted(
        (row, *owner, primitive)
        for owner, gap in gaps.items()
        for row, primitive in np.argwhere((gap <= radii[:, None]).reshape(40, -1)).tolist()
    )
    near = Scene(objects, backend=backend).within(points, radii)
    assert_array_equal(np.column_stack([getattr(near, name) for name in NEARBY]), expected)
    assert len(expected) > 100 and backend in ("auto", near.report.backend)
    assert_array_equal(near.count, np.bincount(near.row, minlength=40).reshape(4, 10))
    assert_array_equal(near.offsets, np.searchsorted(near.row, np.arange(41)))
    assert_same(pickle.loads(pickle.dumps(near)), near, [*NEARBY, "count", "offsets", "element"])


def test_within_includes_the_radius_itself_and_heeds_the_options(backend):
    atoms = Object.spheres([[0, 0, 0], [3, 4, 0], [9, 0, 0]], 1)
    scene = Scene([atoms], backend=backend)
    assert scene.within([0, 0, 0], [0, np.nextafter(4, 0), 4, np.inf]).count.tolist() == [
        1,
        1,
        2,
        3,
    ]
    near = scene.within([0, 0, 0], 4, ignore=0)
    assert [getattr(near, name).tolist() for name in NEARBY] == [[0], [0], [0], [1]]
    assert near.count.shape == () and repr(near).startswith("Nearby(count=array(1,")
    assert scene.within(np.empty((0, 3)), 1).offsets.tolist() == [0]
    assert Scene([], backend=backend).within([0, 0, 0], 1).object.tolist() == []
    near = Scene([atoms.instances([moved(20), moved()])], backend=backend).within([0, 0, 0], 0)
    assert [getattr(near, name).tolist() for name in NEARBY] == [[0], [0], [1], [0]]


def test_bad_arguments_are_named(ring):
    box, bad = [[0, 0, 0], [1, 1, 1]], np.zeros((2, 20, 3))
    bad[1, 7] = np.nan
    for call, error, message in [
        (lambda: Grid([0, 2, 1], 0, 0), RowError, "`x` row 2: .* must ascend"),
        (lambda: Grid(0, [0, np.inf], 0), RowError, "`y` row 1: inf is not a finite"),
        (lambda: Grid(0, 0, [[0, 1]]), ValueError, "`z` must have one axis"),
        (lambda: Grid("0", 0, 0), TypeError, "`x` must hold real numbers"),
        (lambda: Grid.around(box, 0), ValueError, "`spacing` must be positive"),
        (lambda: Grid.around(box, [1, 2, 3]), ValueError, "`spacing` must have shape"),
        (lambda: Grid.around(box, 1, np.nan), ValueError, "`margin` not negative"),
        (lambda: Grid.around(box, 1e-300), MemoryError, r"1e\+300 points"),
        (lambda: Grid.around(box[::-1], 1), ValueError, "least corner first"),
        (lambda: Grid.around(Scene([]).bounds, 1), TypeError, "`bounds`"),
        (lambda: ring.contains(MIDDLE, rule="wind"), ValueError, "`rule` must be .*'winding'"),
        (lambda: ring.contains(bad, rule="winding"), RowError, r"`points` row \(1, 7\): NaN"),
        (lambda: ring.winding_number(bad), RowError, r"`points` row \(1, 7\): NaN"),
        (lambda: ring.winding_number(MIDDLE, 0), ValueError, "`tolerance` must be positive"),
        (lambda: ring.winding_number(MIDDLE, [1, 2]), ValueError, "`tolerance` must have shape"),
        (lambda: ring.winding_number(MIDDLE, rule="winding"), TypeError, "argument 'rule'"),
        (lambda: ring.within(bad, 1), RowError, r"`points` row \(1, 7\): NaN"),
        (lambda: ring.within(bad[0], [[1], [-1]]), RowError, r"`radius` row \(1, 0\)"),
        (lambda: ring.within(bad[0], [1, 2]), ValueError, "`radius` .* does not broadcast"),
        (lambda: ring.within(MIDDLE, None), TypeError, "`radius` must hold real numbers"),
        (lambda: ring.within(Grid(0, 0, 0), 1), ValueError, "`points` .* not a grid"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_the_answer_for_too_many_points_is_refused_with_its_size(ring):
    axis = np.arange(2.0**17)
    for query in (ring.contains, ring.nearest, ring.winding_number):
        with pytest.raises(MemoryError, match=r"\d PiB"):
            query(Grid(axis, axis, axis))
    with pytest.raises(MemoryError, match=r"\d PiB"):
        ring.within(np.broadcast_to(0.0, (2**50, 3)), 1)


def test_dask_gives_the_plain_answers(random):
    scene = Scene([Object.soup(torn()).instances([moved(), moved(z=0.25)])])
    points, remote = random.uniform(-0.9, 0.9, (4, 10, 3)), DaskScene(scene)
    chunked, radii = da.from_array(points, (3, 6, 2)), np.linspace(0, 0.3, 10)
    expected = winding_numbers(np.concatenate([torn(), torn() + [0, 0, 0.25]]), points)
    assert_allclose(remote.winding_number(chunked), expected, rtol=0, atol=1e-9)
    assert_allclose(remote.winding_number(chunked, 0.05), expected, rtol=0, atol=0.05)
    inside = remote.contains(chunked, rule="winding")
    assert_array_equal(inside, scene.contains(points, rule="winding"), strict=True)

    (near,) = dask.compute(remote.within(chunked, radii))
    order = near.row.argsort(kind="stable")
    assert_same(type(near)(*(it[order] for it in near)), scene.within(points, radii), NEARBY)
    assert len(order) > 100 and set(remote.within(MIDDLE, 1).row.compute()) == {0}


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_dask_divides_a_grid(random, monkeypatch, dtype):
    monkeypatch.setattr("bulkcast._chunks.GRID_POINTS", 60)
    scene, grid = Scene.soup(torn(dtype)), uneven_grid(random, dtype=dtype)
    remote, masks = DaskScene(scene), random.integers(0, 2, (7, 1, 4))
    winding = remote.winding_number(grid)
    assert winding.chunks == ((7,), (2, 2, 1), (4,)) and winding.dtype == dtype
    assert_allclose(winding, winding_numbers(torn(dtype), written_out(grid)), rtol=0, atol=1e-4)
    inside = remote.contains(grid, rule="winding", masks=da.from_array(masks, 4))
    assert_array_equal(inside, scene.contains(grid, rule="winding", masks=masks), strict=True)
    near = remote.nearest(grid, signed=True, rule="winding")
    expected = scene.nearest(grid, signed=True, rule="winding")
    assert near.point.shape == (7, 5, 4, 3) and near.point.dtype == dtype
    assert_allclose(near.distance, expected.distance, atol=1e-5)


def test_dask_refuses_bad_arguments_before_any_task_runs(ring):
    remote, grid = DaskScene(ring), Grid([0, 1], 0, 0)
    for call, error, message in [
        (lambda: remote.winding_number(MIDDLE, -1), ValueError, "`tolerance` must be positive"),
        (lambda: remote.within(grid, 1), ValueError, "not a grid"),
        (lambda: remote.exposure(grid, [0, 0, 1]), TypeError, "`points` .* not Grid"),
        (lambda: remote.contains(grid, masks=[1, 2]), ValueError, "the grid's shape"),
        (lambda: remote.contains(MIDDLE, x=1), TypeError, "argument 'x'"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_the_scan_example_fills_the_stone_and_nothing_else(example):
    found = example("scan_distance", "solids.md")
    triangles = found["scene"].objects[0].arrays["triangles"]
    points, field = found["grid"].points()[::4, ::4, ::4], found["field"][::4, ::4, ::4]
    assert_array_equal(field < 0, abs(winding_numbers(triangles, points)) > 0.5)
    assert_allclose(found["volume"], 4 / 3 * np.pi * 10 * 8 * 8, rtol=0.1)
    assert 0.05 < np.mean(found["by_parity"] != found["by_winding"]) < 0.4
