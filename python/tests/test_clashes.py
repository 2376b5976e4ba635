"""Objects against each other, and meshes against themselves."""

import itertools
import pickle
import re
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import assert_same, cube, distances, moved, run_script, torus

import bulkcast
from bulkcast import Object, Scene

SIDES = ["a", "a_instance", "b", "b_instance"]


def rows(result, names=("a", "b")):
    return list(zip(*(getattr(result, name).tolist() for name in names), strict=True))


def crossing(first, second):
    """Which triangles of one list meet which of another, if their corners are in general position."""

    def side(a, b, c, d):
        return (np.cross(b - a, c - a) * (d - a)).sum(-1) > 0

    def pierces(edges, faces):
        p, q = edges[:, None], np.roll(edges, 1, axis=1)[:, None]
        a, b, c = np.moveaxis(faces[None, :, None], -2, 0)
        turns = sum(side(p, q, *edge).astype(int) for edge in [(a, b), (b, c), (c, a)])
        return ((side(a, b, c, p) != side(a, b, c, q)) & (turns % 3 == 0)).any(-1)

    return pierces(first, second) | pierces(second, first).T


def scattered(random, count):
    return random.uniform(-1, 1, (count, 1, 3)) + random.normal(0, 0.4, (count, 3, 3))


@pytest.mark.parametrize("clearance", [0, 1, np.inf])
def test_cubes_on_a_lattice_clash_as_integers_say(backend, random, clearance):
    (vertices, faces), lo = cube(), random.integers(0, 5, (9, 3))
    hi = lo + random.integers(1, 4, (9, 3))
    # One is repeated in place, one holds another, and two meet at a corner.
    lo[1], hi[1], lo[3], hi[3] = lo[0], hi[0], lo[2] - 1, hi[2] + 1
    lo[5], hi[5] = hi[4], hi[4] + 1
    objects = [
        Object.mesh(low + vertices * (high - low), faces) if row % 3 else Object.boxes(low, high)
        for row, (low, high) in enumerate(zip(lo, hi, strict=True))
    ]
    gaps = np.maximum(lo[:, None] - hi, lo - hi[:, None])
    apart = np.linalg.norm(gaps.clip(0), axis=-1)
    a, b = np.nonzero(np.triu(apart <= clearance, 1))

    found = Scene(objects, backend=backend).clashes(clearance)
    assert_array_equal([found.a, found.b], [a, b])
    assert_array_equal(found.overlap, (gaps[a, b] < 0).all(-1), strict=True)
    assert_allclose(found.distance, apart[a, b], atol=1e-12)
    assert_allclose(np.linalg.norm(found.point_a - found.point_b, axis=1), apart[a, b], atol=1e-9)
    for points, owner in [(found.point_a, a), (found.point_b, b)]:
        assert_allclose(points, points.clip(lo[owner], hi[owner]), atol=1e-9)
    assert len(found) == len(a) and 2 <= found.overlap.sum() < np.sum(found.distance == 0)
    assert found.report.backend == ("scalar" if backend == "scalar" else "simd")
    assert bulkcast.last_report() == found.report


def test_the_distance_from_balls_to_a_mesh_is_the_least_of_all_pairs(backend, random):
    (vertices, faces), centers = torus(6), random.uniform([-1, -1, 0.8], [1, 1, 2], (4, 5, 3))
    objects = [Object.mesh(vertices, faces), *(Object.spheres(it, 0.1) for it in centers)]
    found = Scene(objects, backend=backend).clashes(np.inf)
    assert rows(found) == list(itertools.combinations(range(5), 2))
    gaps = distances(vertices[faces], centers) - 0.1
    assert_allclose(found.distance[:4], gaps.min((1, 2)))
    assert_allclose(gaps[range(4), found.b_primitive[:4], found.a_primitive[:4]], gaps.min((1, 2)))


def test_instances_clash_within_their_worlds_whatever_their_masks():
    poses = [moved(x) for x in (0, 1, 1.5, 0.5)]
    cubes = Object.mesh(*cube()).instances(poses, masks=[1, 2, 0, 1], worlds=[0, 0, 0, 1])
    scene = Scene([None, cubes, Object.spheres([0.75, 0.5, 0.5], 0.125)])
    found = scene.clashes()
    assert rows(found, [*SIDES, "overlap"]) == [
        (1, 0, 1, 1, False),
        (1, 0, 2, 0, True),
        (1, 1, 1, 2, True),
        (1, 3, 2, 0, True),
    ]
    assert found.a_primitive[1] == found.a_element[1] == -1 and set(found.a_name) == {""}
    scene.remove(2)
    scene.update(1, poses=[moved(2 * x) for x in range(4)])
    assert len(scene.clashes()) == 0 and scene.clashes(1).distance.tolist() == [1, 1]


def test_clashes_pickle_print_and_follow_the_dtype():
    balls = [Object.spheres([x, 0, 0], 1) for x in (0, 3)]
    found = Scene(balls, dtype=np.float32).clashes(1)
    assert found.point_a.tolist() == [[1, 0, 0]] and found.point_b.tolist() == [[2, 0, 0]]
    assert found.distance.dtype == found.point_a.dtype == np.float32 and found.a.dtype == np.int32
    assert repr(found).startswith("Clashes(a=array([0], dtype=int32), b=array([1],")
    assert_same(pickle.loads(pickle.dumps(found)), found, bulkcast.Clashes.__annotations__)
    assert len(Scene(balls).clashes(np.nextafter(1, 0))) == 0
    none = Scene([]).clashes(np.inf)
    assert none.point_a.shape == (0, 3) and none.a_name.shape == none.b_element.shape == (0,)


def test_intersections_are_those_of_all_pairs(backend, random):
    first, second = scattered(random, 40), scattered(random, 30)
    twice = Object.soup(second).instances([moved(9), moved(0.25)])
    scene = Scene([Object.soup(first), twice], backend=backend)
    expected = crossing(first, second + [0.25, 0, 0])
    for pairs, table in [
        (scene.intersections(0, 1, instances=(0, 1)), expected),
        (scene.intersections(1, 0, np.array([1, 0])), expected.T),
        (scene.self_intersections(), np.triu(crossing(first, first), 1)),
        (scene.self_intersections(1, 1), np.triu(crossing(second, second), 1)),
    ]:
        assert_array_equal([pairs.a, pairs.b], np.nonzero(table))
        assert len(pairs) == table.sum() > 5 and pairs.a.dtype == np.int32
        assert rows(pickle.loads(pickle.dumps(pairs))) == rows(pairs)
    assert repr(scene.intersections(0, 1)).startswith("Intersections(a=array([], dtype=int32), b=")


def test_neighbours_do_not_intersect_but_a_repeated_face_does(ring):
    vertices, faces = cube()
    assert len(ring.self_intersections()) == 0
    assert len(Scene.soup(vertices[faces]).self_intersections()) == 0
    flawed = Scene.mesh(vertices, [*faces, faces[3], [0, 7, 7]])
    assert rows(flawed.self_intersections()) == [(3, 12)]


def test_edges_are_counted():
    vertices, faces = cube()
    meshes = [faces, faces[:10], [faces[0, ::-1], *faces[1:]]]
    scene = Scene([*(Object.soup(vertices[it]) for it in meshes), Object.spheres([0, 0, 0], 1)])
    assert [scene.edge_counts(it) for it in range(4)] == [(0, 0), (4, 0), (0, 3), (0, 0)]
    assert scene.edge_counts(1).open == 4 and scene.edge_counts(2).inconsistent == 3


def test_bad_arguments_are_named():
    scene = Scene([Object.mesh(*cube()), None, Object.spheres([0, 0, 0], 1)])
    for call, error, message in [
        (lambda: scene.clashes(-1), ValueError, "`clearance` must be 0 or more, not -1"),
        (lambda: scene.clashes(np.nan), ValueError, "`clearance` must be 0 or more, not NaN"),
        (lambda: scene.clashes([0, 1]), ValueError, "`clearance` must have shape"),
        (lambda: scene.clashes("1"), TypeError, "`clearance` must hold real numbers"),
        (lambda: scene.self_intersections(1), ValueError, "object.* 1"),
        (lambda: scene.self_intersections(2), ValueError, "object.* 2"),
        (lambda: scene.self_intersections(2**32), ValueError, "object.* 4294967296"),
        (lambda: scene.self_intersections(0, 1), ValueError, "instance.* 1"),
        (lambda: scene.self_intersections(0, 2**32), ValueError, "instance.* 4294967296"),
        (lambda: scene.self_intersections(0.0), TypeError, "`object` must be an integer"),
        (lambda: scene.intersections(0, -1), ValueError, "`b` must be from 0"),
        (lambda: scene.intersections(0, 3), ValueError, "object.* 3"),
        (lambda: scene.intersections(0, 0, 1), TypeError, "`instances` must be a pair"),
        (lambda: scene.intersections(0, 0, (0, 0, 0)), TypeError, "`instances` must be a pair"),
        (lambda: scene.edge_counts(1), ValueError, "no such object"),
        (lambda: scene.edge_counts(2**32), ValueError, "no such object"),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_an_answer_that_cannot_fit_is_refused_with_its_size():
    said = run_script("""
        import resource
        bulkcast.set_threads(1)
        poses = np.broadcast_to(np.eye(4), (20_000, 4, 4))
        heap = bulkcast.Scene([bulkcast.Object.spheres([0, 0, 0], 1).instances(poses)])
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 400_000_000,) * 2)
        try:
            heap.clashes(np.inf)
        except MemoryError as error:
            print(error)
    """)
    assert re.search(r"at least \d+ clashes, which need [\d.]+ GB", said)


def test_the_clash_example_reports_the_three_flaws(example, capsys):
    example("clash_report", "solids.md")
    assert [line.split(" at ")[0] for line in capsys.readouterr().out.splitlines()] == [
        "motor and bolt_5 overlap",
        "pulley and sensor are 1 apart",
        "shaft and guard overlap",
        "13 other pairs only touch",
    ]


def test_a_check_that_may_miss_a_clash_warns():
    corners = np.array([[0, 0, 0], [9, 0, 0], [0, 9, 0], [0, 0, 9]])
    housing = bulkcast.Object.mesh(corners, [[0, 2, 1], [0, 1, 3], [0, 3, 2]])
    with pytest.warns(bulkcast.OpenMeshWarning, match="wholly inside"):
        assert len(bulkcast.Scene([housing, bulkcast.Object.spheres([2, 2, 2], 1)]).clashes()) == 0
    with pytest.warns(UserWarning, match="parts=True"):
        assert len(bulkcast.Scene([housing]).clashes()) == 0
