"""Rays that start or end on a surface, exposure, and the points and directions for it."""

import pickle
import warnings

import dask
import dask.array as da
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from support import DOWN, MANY, assert_same, cube, moved, run_script, torus

import bulkcast
from bulkcast import Object, RowError, Scene, SelfHitWarning, Sensor, directions
from bulkcast.dask import DaskScene

UP = [0, 0, 1]


def test_rays_start_and_end_on_a_surface(backend):
    scene, top = Scene.mesh(*cube(), backend=backend), [0.3, 0.6, 1]
    assert scene.cast(top, DOWN).t == 0 and scene.cast(top, DOWN, start_on_surface=True).t == 1
    above = [0.3, 0.6, 1.25]
    assert scene.count(above, DOWN, start_on_surface=[0.2, 0.25, 2]).tolist() == [2, 1, 0]
    assert scene.all(top, DOWN, start_on_surface=np.True_).t.tolist() == [1]
    assert scene.any(above, ends=top) and not scene.any(above, ends=top, end_on_surface=True)
    assert scene.bounce_origins(top, DOWN, start_on_surface=True).origin[2] < 1e-9
    lidar = Sensor.lidar([-np.pi / 2], 1, pose=moved(*top))
    assert_allclose(scene.scan(lidar, start_on_surface=True).t, 1)
    assert scene.scan(lidar, start_on_surface=3.0).t == np.inf
    assert bulkcast.pairs(UP, DOWN, spheres=([0, 0, 0], 1), start_on_surface=True).t == 2
    inside = scene.contains([top, [0.5, 0.5, 0.5]], ignore_surface=[[0.1], [0.5]])
    assert inside.tolist() == [[False, True], [False, False]]
    assert not scene.locate(top, ignore_surface=True).on_surface


def test_details_that_are_put_off_pass_the_same_surface(random):
    ball, normals = Scene.spheres([0, 0, 0], 1), directions.sphere(MANY)
    distances = np.full(MANY, 0.5)
    hits = ball.cast(1.25 * normals, -normals, start_on_surface=distances)
    distances[:] = 0
    assert_allclose(hits.point, -normals, atol=1e-12)


def test_a_distance_has_no_say_in_the_type_of_results():
    scene, ray = Scene.mesh(*torus(dtype=np.float32)), np.float32([[0.7, 0, 2], DOWN])
    assert scene.cast(*ray, start_on_surface=0.001).t.dtype == np.float32
    assert scene.exposure(*ray, start_on_surface=0.001).total.dtype == np.float32
    assert scene.exposure(*ray, weights=0.5).total.dtype == np.float64


@pytest.mark.parametrize("query", ["cast", "any", "count", "all", "bounce_origins"])
def test_self_hits_are_warned_of_once(ring, query):
    spots, ask = ring.sample_points(MANY), getattr(ring, query)
    with pytest.warns(SelfHitWarning, match="start_on_surface=True") as caught:
        ask(spots.point, spots.normal)
    assert [it.filename for it in caught] == [__file__] and bulkcast.last_report().self_hits
    for options in [{"start_on_surface": True}, {"start_on_surface": False}, {"ignore": -1}]:
        ask(spots.point, spots.normal, **options)
    ask(spots.point + 1e-3 * spots.normal, spots.normal)
    assert not bulkcast.last_report().self_hits and len(bulkcast.last_report()) == 3


def test_a_few_self_hits_in_a_large_call_are_not_warned_of(ring):
    spots = ring.sample_points(10 * MANY)
    lifts = np.where(np.arange(10 * MANY) < 2000, 0, 1e-3)
    assert not ring.cast(spots.point + lifts[:, None] * spots.normal, spots.normal).report.self_hits


def test_an_exposure_warns_of_short_decimals_and_of_a_coarse_model(ring):
    (vertices, faces), sky = torus(), directions.sphere(20)
    far, short = (
        Scene.mesh(np.float32(vertices + 1e4), faces),
        ring.sample_points(200).point.round(3),
    )
    for scene, points, kind in [
        (ring, short, SelfHitWarning),
        (far, far.face_points().point, RuntimeWarning),
    ]:
        with pytest.warns(kind) as caught:
            scene.exposure(points, sky)
        assert [it.filename for it in caught] == [__file__]
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            scene.exposure(points, sky, start_on_surface=0.001)


def test_trimesh_never_warns_of_self_hits():
    mesh = trimesh.Trimesh(*cube())
    rays, caster = (
        np.tile([[0.3, 0.6, 1], UP], (MANY, 1, 1)),
        bulkcast.trimesh.RayMeshIntersector(mesh),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert caster.intersects_any(rays[:, 0], rays[:, 1]).all()
        assert (caster.intersects_first(rays[:, 0], rays[:, 1]) >= 10).all()
        assert len(caster.intersects_location(rays[:, 0], rays[:, 1])[0]) == MANY


def test_exposure_is_any_on_the_written_out_rays(backend, random):
    scene = Scene([Object.mesh(*torus()), Object.spheres(UP, 0.3, mask=2)], backend=backend)
    spots, sky = scene.sample_points(120), directions.sphere(60).reshape(6, 10, 3)
    points, normals = spots.point.reshape(4, 30, 3), spots.normal.reshape(4, 30, 3)
    weights, masks = random.uniform(size=(6, 1)), np.array([[1], [3], [3], [1]])
    light = scene.exposure(points, sky, normals, weights, True, True, masks=masks, tmax=1.5)
    each = points[:, :, None, None]
    rules = {"start_on_surface": True, "masks": masks[..., None, None], "tmax": 1.5}
    cosines = np.einsum("abk,cdk->abcd", normals, sky)
    expected = ~scene.any(each, sky, **rules) & (cosines > 0)
    assert_array_equal(light.visible, expected, strict=True)
    assert_array_equal(light.count, expected.sum((2, 3), dtype=np.int32), strict=True)
    assert_allclose(light.total, (expected * cosines * weights).sum((2, 3)), rtol=1e-9)
    assert 0.2 < expected.mean() < 0.5 and backend in ("auto", light.report.backend)

    sight = scene.exposure(points, targets=points[0], visible=True)
    blocked = scene.any(
        points[:, :, None], ends=points[0], start_on_surface=True, end_on_surface=True
    )
    assert_array_equal(sight.visible, ~blocked)
    assert_same(pickle.loads(pickle.dumps(sight)), sight, ["count", "total", "visible"])


@pytest.mark.parametrize("points", [(), (0,), (1,), (5,)])
@pytest.mark.parametrize("each", [(), (0,), (1,), (3,)])
def test_shapes_follow_the_points_and_then_the_directions(ring, points, each):
    given = np.broadcast_to([0.0, 0, 5], (*points, 3)), np.broadcast_to([0.0, 0, 1], (*each, 3))
    light = ring.exposure(*given, weights=2, visible=True)
    assert_array_equal(light.visible, np.ones((*points, *each), bool), strict=True)
    assert_array_equal(light.total, np.full(points, 2.0 * np.prod(each)), strict=True)
    assert ring.exposure(*given).visible is None


def test_bad_input_names_its_array_and_row(ring):
    good = {"points": np.zeros((2, 3, 3)), "normals": np.ones((2, 3, 3))}
    good |= {"directions": np.ones((4, 5, 3)), "weights": np.ones((4, 1))}
    good |= {"start_on_surface": np.zeros(3), "tmax": np.ones((2, 1))}
    places = {"points": (1, 2), "normals": (1, 0), "directions": (3, 4), "weights": (2, 0)}
    for name, index in (places | {"start_on_surface": (2,), "tmax": (1, 0)}).items():
        bad = good[name].copy()
        bad[index] = np.nan
        with pytest.raises(RowError) as caught:
            ring.exposure(**good | {name: bad})
        assert (caught.value.argument, caught.value.index) == (name, index)
    with pytest.raises(RowError, match="`ignore_surface` row 1: -1.0 is negative"):
        ring.contains(UP, ignore_surface=[0, -1])
    for error, message, arguments in [
        (TypeError, "either `directions` or `targets`", {"directions": UP, "targets": UP}),
        (TypeError, "unexpected keyword argument 'ends'", {"directions": UP, "ends": UP}),
        (ValueError, "`cosine` needs normals", {"directions": UP, "cosine": True}),
        (
            ValueError,
            "one value for each direction",
            {"directions": [UP, UP], "weights": [[1], [2]]},
        ),
        (ValueError, "needs targets", {"directions": UP, "end_on_surface": True}),
        (ValueError, "does not broadcast", {"directions": [UP, UP], "weights": [1, 2, 3]}),
        (MemoryError, None, {"targets": np.broadcast_to(UP, (2**16, 3)), "visible": True}),
    ]:
        with pytest.raises(error, match=message):
            ring.exposure(
                np.broadcast_to(0.0, (2**34 if error is MemoryError else 1, 3)), **arguments
            )


@pytest.mark.parametrize("threads", [1, 2])
def test_other_queries_go_on_during_an_exposure_and_ctrl_c_stops_it(threads):
    said = run_script(f"""
        import signal, threading
        bulkcast.set_threads({threads})
        signal.signal(signal.SIGINT, signal.default_int_handler)
        scene = bulkcast.Scene.mesh(*torus(), backend="simd")
        points, sky = scene.sample_points(100_000).point, bulkcast.directions.sphere(200_000)
        
        def meanwhile():
            scene.exposure(points[:4000], sky[:150])
            scene.any(points + 9, [0, 0, 1])
            signal.raise_signal(signal.SIGINT)

        threading.Timer(1, meanwhile).start()
        try:
            scene.exposure(points, sky)
        except KeyboardInterrupt:
            print("stopped", scene.exposure([0, 0, 0], [0, 0, 1]).count)
    """)
    assert said == "stopped 1"


def test_points_on_faces_and_vertices_and_samples():
    scene = Scene([Object.spheres(UP, 0), Object.mesh(*cube()).instances([moved(), moved(x=5)])])
    faces, vertices, sample = (
        scene.face_points(),
        scene.vertex_points(),
        scene.sample_points(600, 7),
    )
    assert_allclose(faces.point[-1], [5 + 1 / 3, 2 / 3, 1])
    assert (faces.object[-1], faces.instance[-1], faces.index[-1]) == (1, 1, 11)
    assert len(faces) == 24 and faces[faces.normal[:, 2] > 0].index.tolist() == [10, 11, 10, 11]
    assert faces.normal[-1].tolist() == UP and faces.index.dtype == np.int32
    assert_allclose(vertices.normal[:8], (2 * cube()[0] - 1) / np.sqrt(3))
    assert_allclose([it.area.sum() for it in (faces, vertices, sample)], 12)
    assert_array_equal(sample.point, scene.sample_points(600, seed=7).point)
    assert not np.array_equal(sample.point, scene.sample_points(600).point)
    with pytest.raises(MemoryError):
        scene.sample_points(2**60)


def test_directions_are_even_and_follow_the_compass():
    assert_allclose(directions.sphere(1000).mean(0), 0, atol=1e-3)
    assert_allclose(directions.hemisphere(1000, [0, 3, 0]).mean(0), [0, 0.5, 0], atol=1e-3)
    compass = directions.from_angles(np.radians([0, 90, 180]), np.radians([0, 0, 90]))
    assert_allclose(compass, [[0, 1, 0], [1, 0, 0], UP], atol=1e-15)
    with pytest.raises(RowError, match="`elevation` row 1: 45.0 .* radians"):
        directions.from_angles(180, [1, 45])
    with pytest.raises(ValueError, match="`up` must be finite, and not zero"):
        directions.hemisphere(5, [0, 0, 0])


def test_dask_divides_the_points(ring):
    spots, sky, lazy = ring.sample_points(90), directions.sphere(50), DaskScene(ring)
    points, weights = da.from_array(spots.point, (40, 3)), np.arange(50.0)
    (light,) = dask.compute(lazy.exposure(points, sky, spots.normal, weights, True, True))
    expected = ring.exposure(spots.point, sky, spots.normal, weights, True, True)
    assert_same(light, expected, ["count", "visible"])
    assert_allclose(light.total, expected.total)
    sight = lazy.exposure(points, targets=points[:7])
    assert sight.visible is None
    assert_array_equal(sight.count, ring.exposure(spots.point, targets=spots.point[:7]).count)
    for nearness in [True, da.full(90, 1e-9, chunks=25)]:
        assert lazy.count(points, -spots.normal, start_on_surface=nearness).compute().min() == 1
        assert not lazy.contains(points, ignore_surface=nearness).compute().any()
    with pytest.raises(RowError, match="`start_on_surface` row 77"):
        lazy.exposure(
            points, sky, start_on_surface=np.where(np.arange(90) == 77, -1, 0)
        ).count.compute()


def test_the_protein_example_agrees_with_plain_distances(example):
    found = example("protein_area", "exposure.md")
    dots, centers, radii = found["dots"], found["centers"], found["radii"]
    for atom in range(0, len(radii), 10):
        within = np.linalg.norm(dots[atom, :, None] - centers, axis=-1) < radii
        assert_array_equal(found["is_buried"][atom], np.delete(within, atom, axis=1).any(axis=1))
    assert 0.5 < found["is_buried"].mean() < 0.99


def test_the_viewshed_example_agrees_with_ignoring_each_face(example):
    found = example("viewshed", "exposure.md")
    cells, is_seen = found["cells"], found["is_seen"]
    assert_array_equal(
        is_seen, ~found["scene"].any(found["tower"], ends=cells.point, ignore=cells.index)
    )
    assert 0.1 < is_seen.mean() < 0.9


def test_the_city_example_lights_the_highest_roof_all_day(example):
    found = example("city_shade", "exposure.md")
    heights, hours = found["spots"].point[:, 2], found["hours"]
    assert_allclose(hours[heights == heights.max()], len(found["sun"]) / 6)
    assert 12 <= hours.max() < 12.5 and hours.min() == 0


def test_the_thickness_example_measures_the_wall(example):
    found = example("wall_thickness", "exposure.md")
    vertices, thickness = found["vertices"], found["at_vertices"]
    on_outside = np.isclose(np.hypot(*vertices.point[:, :2].T), 15) & (vertices.point[:, 2] == 10)
    assert_allclose([thickness[on_outside].min(), thickness[on_outside].max()], [2, 6])
    assert thickness.min() > 1.9 and 1.9 < found["at_faces"].min() < 2.1
