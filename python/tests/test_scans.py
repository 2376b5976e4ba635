"""Cameras and lidars as descriptions."""

import pickle

import dask
import dask.array as da
import numpy as np
import pytest
from support import cube, moved, run_script

import bulkcast
from bulkcast import Object, Report, RowError, Scene, Sensor
from bulkcast.dask import DaskScene

POSES = np.array([moved(x=0.1 * at, z=0.3) for at in range(6)]).reshape(2, 3, 4, 4)
WORLDS = np.array([0, 1, 2])
SENSORS = [
    Sensor.lidar(np.linspace(-1, 1, 9), 50, pose=POSES),
    Sensor.pinhole([3, 2.5, 2], [0, 0, 0], 0.9, (30, 21), pose=POSES),
    Sensor.orthographic([3, 2.5, 2], [0, 0, 0], 4, (21, 30), pose=POSES),
]


def rooms(backend="auto"):
    poses = np.array([moved(x=-0.4 * at, y=-0.3) for at in range(3)])
    objects = [Object.mesh(*cube()).instances(poses, worlds=WORLDS), Object.spheres([0, 0, -2], 1)]
    return Scene(objects, backend=backend, dtype=np.float32)


@pytest.mark.parametrize("backend", ["scalar", "simd", "gpu"])
@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_scan_is_a_cast_of_the_sensors_rays(backend, sensor, dtype):
    scene, hidden = rooms(backend), np.array([[-1], [1]])
    options = {"tmax": 4.7, "details": True}
    hits = scene.scan(sensor, worlds=WORLDS, ignore_object=hidden, dtype=dtype, **options)
    by_ray = {"worlds": WORLDS[:, None, None], "ignore_object": hidden[..., None, None]}
    expected = rooms().cast(*sensor.rays(dtype), **by_ray, **options)
    assert hits.t.shape == sensor.shape and hits.t.dtype == np.float32 and hits.hit.sum() > 200
    for name in ("primitive", "object", "instance", "front"):
        np.testing.assert_array_equal(getattr(hits, name), getattr(expected, name))
    np.testing.assert_allclose(hits.point, expected.point, atol=1e-4)
    assert hits.report.backend == backend


def test_a_scan_of_many_blocks_and_one_of_none():
    scene = Scene.spheres(np.zeros(3, "f4"), np.float32(1))
    camera = Sensor.pinhole([0, -5, 0], [0, 0, 0], 0.5, (700, 500))
    hits = scene.scan(pickle.loads(pickle.dumps(camera)), dtype=np.float32)
    np.testing.assert_array_equal(hits.hit, scene.any(*camera.rays(np.float32)))
    assert scene.scan(camera.at(np.empty((0, 4, 4)))).t.shape == (0, 500, 700)
    assert scene.scan(Sensor.lidar([], 9)).t.shape == (0, 9)
    assert np.array_equal(
        Sensor.lidar([0.1], 8, pose=POSES).at(None).rays(), bulkcast.lidar([0.1], 8)
    )


@pytest.mark.parametrize("backend", ["simd", "gpu"])
def test_float32_results_do_not_move_a_sensor(backend):
    wall = Object.boxes([499995, 5700000.05, -5], [500005, 5700000.1, 5])
    lidar = Sensor.lidar([0], 4, pose=moved(x=5e5, y=5700000.2))
    hits = Scene([wall], dtype=np.float32, backend=backend).scan(lidar)
    assert hits.t.dtype == np.float32
    np.testing.assert_allclose(hits.t, [[np.inf, np.inf, np.inf, 0.1]], rtol=1e-4)


def test_errors_name_the_argument_and_the_pose():
    scene, sensor, flat = rooms(), SENSORS[0], POSES.copy()
    flat[1, 2, :3, :3] = 0
    with pytest.raises(RowError, match=r"`pose` row \(1, 2\)"):
        sensor.at(flat)
    large = Sensor.lidar(np.zeros(100), 1000, pose=POSES)
    with pytest.raises(RowError, match=r"`ignore_object` row \(1, 0\)"):
        scene.scan(large, worlds=0, ignore_object=[[0], [7]])
    for options, words in [
        ({}, "`worlds` must be given"),
        ({"worlds": np.zeros((4, 2, 3), int)}, r"`worlds` must have one value for each pose"),
        ({"worlds": 0, "tmax": [1, 2]}, r"`tmax` must have shape \(\)"),
        ({"worlds": 0, "tmin": -1}, "`tmin` row 0:"),
    ]:
        with pytest.raises(ValueError, match=words):
            scene.scan(sensor, **options)
    with pytest.raises(TypeError, match="must be a Sensor"):
        scene.scan(sensor.rays())


@pytest.mark.parametrize("rows", [3, 4])
def test_dask_divides_the_poses(rows):
    scene, sensor = rooms(), SENSORS[1]
    poses = da.from_array(POSES[..., :rows, :], chunks=(1, 2, 2, 4))
    with DaskScene(scene) as spread:
        (hits,) = dask.compute(spread.scan(sensor, poses, worlds=WORLDS, tmax=5.0, details=True))
    expected = scene.scan(sensor, worlds=WORLDS, tmax=5.0, details=True)
    for name in ("primitive", "instance", "point"):
        np.testing.assert_array_equal(getattr(hits, name), getattr(expected, name))


def test_the_report_counts_the_hosts_rows_outside_its_tuple():
    scene = Scene.mesh(*cube(), backend="gpu")
    report = scene.cast([[0.3, 0.1, 5], [0, 0, 5], [1, 1, 5]], [0, 0, -1], details=False).report
    assert tuple(report) == ("gpu", 2, False) and report.host_finished in (2, 3)
    for copy in (pickle.loads(pickle.dumps(report)), *dask.compute(report), bulkcast.last_report()):
        assert (copy, copy.host_finished) == (report, report.host_finished)
    assert Report("simd", 1, False).host_finished == 0 and len({report, report}) == 1


def test_a_gpu_opens_without_the_gil_and_without_a_word():
    said = run_script("""
        import os, sys, tempfile, threading
        for name in ("NODEVICE_SELECT", "XDG_RUNTIME_DIR", "DISPLAY", "WAYLAND_DISPLAY"):
            os.environ.pop(name, None)
        # Another thread now runs only while this one has let go of the GIL.
        sys.setswitchinterval(1000)
        began, noticed = threading.Event(), []
        threading.Thread(target=lambda: (began.wait(), noticed.append(True))).start()
        with tempfile.TemporaryFile() as errors:
            os.dup2(errors.fileno(), 2)
            began.set()
            bulkcast._native.describe("gpu")
            print(noticed[:], os.fstat(2).st_size)
    """)
    assert said == "[True] 0"
