"""Sweeps, overlaps, moves, slides and pushes."""

import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import MANY, assert_same, cube, moved, rays, torus

import bulkcast
from bulkcast import MoverMesh, Object, RowError, Scene

IMPACT_COLUMNS = ["hit", "t", "overlapped", "point", "normal", "face"]
MOVE_COLUMNS = [*IMPACT_COLUMNS, "primitive", "object", "end", "exhausted"]
FLOOR, WALL = ([-9, -9, -1], [9, 9, 0]), ([4, -9, 0], [9, 9, 9])
SHAPES = ["radius", "half_extents", "mesh"]


def unit(shape, dtype=np.float64):
    """The option for a mover that reaches 1 along each axis."""
    vertices, faces = cube()
    mesh = MoverMesh((2 * vertices - 1).astype(dtype), faces)
    return {shape: {"radius": dtype(1), "half_extents": np.ones(3, dtype), "mesh": mesh}[shape]}


def room(backend="auto"):
    return Scene([Object.boxes(*FLOOR, mask=1), Object.boxes(*WALL, mask=2)], backend=backend)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_sweep_stops_at_a_wall_and_glides_over_a_floor(backend, shape):
    starts, ends = [[0, 0, 2], [0, 0, 1], [4, 0, 5]], [[12, 0, 2], [3, 5, 1], [0, 0, 5]]
    sweep = partial(room(backend).sweep, starts, ends, **unit(shape))
    impacts = sweep()
    assert impacts.hit.tolist() == [True, False, True]
    assert impacts.t.tolist() == [0.25, np.inf, 0]
    assert impacts.overlapped.tolist() == [False, False, True]
    assert (impacts.object.tolist(), impacts.primitive.tolist()) == ([1, -1, 1], [0, -1, 0])
    assert (impacts.normal[0].tolist(), impacts.point[0, 0]) == ([-1, 0, 0], 4)
    assert impacts.face[:2].tolist() == [0, -1]
    assert np.isnan(impacts.point[1]).all()
    ran_on = "simd" if (backend, shape) == ("gpu", "mesh") else backend
    assert ran_on in ("auto", impacts.report.backend)
    assert room(backend).overlaps(starts, **unit(shape)).tolist() == [False, False, True]
    assert sweep(masks=[1, 3, 2]).hit.tolist() == [False, False, True]
    assert sweep(ignore=0, ignore_object=[0, 0, 1]).hit.tolist() == [True, False, False]


def test_sides_let_a_mover_leave_a_mesh():
    leave = partial(Scene.mesh(*cube()).sweep, [0.5] * 3, [0.5, 0.5, 1.5], radius=0.25)
    assert (leave().t, leave().object) == (0.25, 0)
    assert (leave(sides="front").hit, leave(sides="front").object) == (False, -1)


def test_arguments_broadcast_over_many_blocks():
    radii, starts = np.linspace(0.5, 1, MANY), np.array([[[0.0, 0, 2]], [[2, 0, 2]]])
    impacts = room().sweep(starts, [8, 0, 2], radius=radii)
    assert impacts.normal.shape == (2, MANY, 3)
    assert_allclose(impacts.t, [(4 - radii) / 8, (2 - radii) / 6], rtol=1e-9)
    assert_same(
        bulkcast.sweep_pairs(starts, [8, 0, 2], radius=radii, boxes=WALL), impacts, IMPACT_COLUMNS
    )


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rows", [(), (0,), (2, 0), (2, 3)])
def test_results_have_the_shape_and_precision_of_the_arguments(shape, rows):
    scene, starts = Scene.mesh(*torus(dtype="f4")), np.full((*rows, 3), 2, "f4")
    for dtype in (np.float32, np.float64):
        options = unit(shape, dtype)
        impacts = scene.sweep(starts, -starts, **options)
        moves = scene.slide(starts, -starts, skin=0.1, **options)
        assert (impacts.t.shape, impacts.t.dtype) == (rows, dtype)
        assert (moves.end.shape, moves.end.dtype) == (starts.shape, dtype)
        assert (moves.contacts.count.shape, moves.contacts.point.dtype) == (rows, dtype)
        assert scene.overlaps(starts, **options).shape == rows


def test_a_mesh_is_posed_for_all_rows_or_turned_for_each():
    vertices, faces = cube()
    plank = MoverMesh(vertices * [2, 1, 1], faces)
    sweep = partial(room().sweep, [0, 0, 2], [8, 0, 2])
    turns = [[0, 0, 0, 1], [0, 0, 1, 0], [0, 1, 0, 0]]
    assert sweep(mesh=plank, rotations=turns).t.tolist() == [0.25, 0.5, 0.5]
    many = room().sweep(np.tile([0, 0, 2], (300, 1)), [8, 0, 2], mesh=plank, rotations=turns[1])
    assert many.t.tolist() == [0.5] * 300

    posed = plank.posed(moved(x=0.5)).posed(np.diag([0.5, 1, 1, 1]))
    for mesh in (posed, pickle.loads(pickle.dumps(posed))):
        assert (mesh.bounds[:, 0].tolist(), mesh.is_closed) == ([0.25, 1.25], True)
        assert sweep(mesh=mesh).t == 2.75 / 8
    assert not MoverMesh(vertices, faces[1:]).is_closed


@pytest.mark.parametrize("shape", SHAPES)
def test_a_move_stops_and_a_slide_goes_on(shape):
    scene, options = room(), unit(shape)
    starts, ends = [[0, 0, 2], [0, 0, 5]], [[8, 4, -6], [1, 1, 5]]
    moves = scene.move_to(starts, ends, **options)
    assert_allclose(moves.end, [[1, 0.5, 1], ends[1]])
    assert moves.t.tolist() == [0.125, np.inf]
    assert_allclose(scene.move_to(starts, ends, skin=0.5, **options).end[0], [0.5, 0.25, 1.5])
    assert scene.move_to(starts, ends, least_move=2, **options).end.tolist() == starts

    slides = pickle.loads(pickle.dumps(scene.slide(starts, ends, **options)))
    assert_allclose(slides.end, [[3, 4, 1], ends[1]])
    contacts, corners = slides.contacts, slides.corners
    assert (contacts.object[0], contacts.normal[0].tolist()) == (0, [0, 0, 1])
    assert [-1, 0, 0] in contacts.normal.tolist()
    assert contacts.offsets.tolist() == [0, len(contacts.point), len(contacts.point)]
    assert set(corners.mover) == {0}
    assert_allclose(corners.point[[0, -1]], [[1, 0.5, 1], [3, 1.5, 1]])
    assert not slides.exhausted.any()
    assert scene.slide(starts, ends, max_slides=1, **options).exhausted.tolist() == [True, False]


def test_slides_are_the_same_on_every_backend_and_end_free(backend, random):
    scene, reference = (Scene.mesh(*torus(), backend=it) for it in (backend, "scalar"))
    starts, ends = rays(random, 2, 300)
    found, expected = (it.slide(starts, ends, radius=0.05) for it in (scene, reference))
    assert_same(found, expected, MOVE_COLUMNS)
    assert_same(found.contacts, expected.contacts, ["count", "primitive", "point", "normal"])
    assert_array_equal(scene.overlaps(found.end, radius=0.05), found.overlapped)
    # A mover's first contact is where its straight way hits.
    blocked = (found.hit & ~found.overlapped).ravel()
    firsts = found.contacts.point[found.contacts.offsets[:-1][blocked]]
    assert len(firsts) > 50
    assert_allclose(firsts, found.point.reshape(-1, 3)[blocked], atol=1e-6)


def test_movers_are_pushed_out(backend):
    pushes = room(backend).push_out([[0, 3, 0.25], [0, 0, 5]], half_extents=[1, 1, 1])
    assert pushes.end.tolist() == [[0, 3, 1], [0, 0, 5]]
    assert (pushes.freed.tolist(), pushes.stuck.tolist()) == ([True, False], [False, False])


def test_pairs_take_every_kind_of_primitive(backend):
    sweep = partial(bulkcast.sweep_pairs, [0, 0, 1], [[8, 0, 1], [3, 0, 1]], backend=backend)
    triangle = [[4, -9, -9], [4, 9, -9], [4, 0, 9]]
    for target in ({"triangles": triangle}, {"spheres": ([6, 0, 1], 2)}, {"boxes": WALL}):
        for shape in SHAPES[:2]:
            assert sweep(**target, **unit(shape)).t.tolist() == [0.375, np.inf]


@pytest.mark.parametrize("argument", ["positions", "to", "radius", "centers", "radii"])
def test_a_bad_row_is_named_in_its_own_argument(argument):
    points, sizes = np.ones((MANY, 3)), np.ones(MANY)
    given = {"positions": points, "to": points, "radius": sizes, "centers": points, "radii": sizes}
    given[argument] = given[argument].copy()
    given[argument][5000] = np.nan
    ball = given.pop("centers"), given.pop("radii")
    queries = [partial(bulkcast.sweep_pairs, spheres=ball)]
    queries += [room().sweep, room().slide] if argument in given else []
    for query in queries:
        with pytest.raises(RowError) as caught:
            query(**given)
        assert (caught.value.argument, caught.value.index) == (argument, (5000,))


def test_bad_options_are_explained():
    scene, here, mesh = room(), [0, 0, 2], unit("mesh")
    slide, pairs = partial(scene.slide, here, here), partial(bulkcast.sweep_pairs, here, here)
    for query, options, kind, message in [
        (slide, {}, TypeError, "give one of `radius`"),
        (slide, {"radius": 1, **mesh}, TypeError, "give one of `radius`"),
        (slide, {"radii": 1}, TypeError, "unexpected keyword argument 'radii'"),
        (slide, {"mesh": scene}, TypeError, "must be a MoverMesh, not Scene"),
        (slide, {"radius": 1, "rotations": [0, 0, 0, 1]}, TypeError, "needs `mesh`"),
        (slide, {"rotations": [0, 0, 1], **mesh}, ValueError, r"shape \(..., 4\)"),
        (slide, {"rotations": [[0, 0, 0, 1], [0] * 4], **mesh}, RowError, "`rotations` row 1"),
        (slide, {"half_extents": [1, 0, 1]}, RowError, "`half_extents` row 0"),
        (slide, {"radius": 1, "ignore": 0}, TypeError, "needs `ignore_object`"),
        (slide, {"radius": 1, "skin": -1}, ValueError, "`skin`"),
        (slide, {"radius": 1, "least_move": "far"}, TypeError, "`least_move`"),
        (slide, {"radius": 1, "max_slides": -1}, ValueError, "`max_slides`"),
        (partial(scene.push_out, here), mesh, TypeError, "only spheres, boxes and capsules"),
        (pairs, {"boxes": WALL, **mesh}, TypeError, "only spheres, boxes and capsules"),
        (pairs, {"boxes": WALL, "radius": 1, "masks": 1}, ValueError, "`masks`"),
        (MoverMesh, {"vertices": np.eye(3), "faces": [[0, 1, 3]]}, RowError, "`faces` row 0"),
        (MoverMesh, {"vertices": np.eye(3), "faces": []}, ValueError, "`faces`"),
    ]:
        with pytest.raises(kind, match=message):
            query(**options)
