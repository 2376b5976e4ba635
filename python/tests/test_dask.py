"""Queries over chunked arrays, with Dask's local scheduler and on a cluster of two processes."""

import os
import pickle
import time
from collections import Counter

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from support import DOWN, assert_same, moved, rays, torus

from bulkcast import MoverMesh, Object, RowError, Scene
from bulkcast.dask import DaskScene

# Runs in each worker as it starts, and notes every arrival and every build of a scene there.
SPY = """
import os
import pickle
from bulkcast import Scene, _shipping

def spy(owner, method, event):
    original = getattr(owner, method)
    def noted(*arguments, **keywords):
        with open({log!r}, "a") as log:
            log.write(f"{{event}} {{os.getpid()}}\\n")
        return original(*arguments, **keywords)
    setattr(owner, method, noted)

def dask_setup(worker):
    spy(_shipping.Parcel, "__setstate__", "arrived")
    spy(Scene, "__init__", "built")
"""


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster") / "log"


@pytest.fixture(scope="module")
def client(log):
    with (
        # On a busy machine, a killed worker can take longer to restart than a cluster waits.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10 minutes"}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(log.parent),
            preload=[SPY.format(log=str(log))],
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def computed(columns, **how):
    (result,) = dask.compute(columns, **how)
    for lazy, array in zip(columns, result, strict=True):
        assert lazy is None or (lazy.dtype, lazy.ndim) == (array.dtype, array.ndim)
    return result


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_every_query_equals_the_plain_one(random, dtype):
    ball = Object.spheres(np.zeros(3, dtype), np.array(0.25, dtype), mask=2)
    scene = Scene([Object.mesh(*torus(dtype=dtype), mask=1), ball])
    origins, directions = rays(random, 7, 1, dtype=dtype)[0], rays(random, 7, 50, dtype=dtype)[1]
    options = {"tmax": random.uniform(0, 2, 50).astype(dtype), "masks": 3, "sides": "front"}
    chunked = da.from_array(origins, (4, 1, 2)), da.from_array(directions, (3, 20, 3))
    remote = DaskScene(scene)

    hits = remote.cast(*chunked, **options)
    assert hits.point.shape == (7, 50, 3)
    assert_same(computed(hits), scene.cast(origins, directions, **options))
    assert remote.cast(*chunked, details=False).point is None
    for query in ("any", "count"):
        expected = getattr(scene, query)(origins, ends=directions)
        assert_array_equal(
            getattr(remote, query)(chunked[0], ends=chunked[1]), expected, strict=True
        )

    found, expected = computed(remote.all(*chunked)), scene.all(origins, directions)
    order = found.ray.argsort(kind="stable")
    assert_same(type(found)(*(it[order] for it in found)), expected, found._fields)

    points, places = chunked[1] / 2, scene.locate(directions / 2)
    assert_same(computed(remote.locate(points)), places, ["inside", "on_surface"])
    assert_array_equal(remote.contains(points), places.inside)
    near = computed(remote.nearest(points, signed=True, max_distance=0.3))
    assert_same(near, scene.nearest(directions / 2, signed=True, max_distance=0.3), near._fields)


def test_plain_arguments_and_empty_batches_work(ring):
    remote = DaskScene(ring)
    ring.update(transform=moved(9))
    assert remote.count([0.7, 0.01, 2], DOWN).compute() == 2
    assert remote.all([0.7, 0.01, 2], DOWN).ray.compute().tolist() == [0, 0]
    assert remote.cast(da.zeros((0, 3)), DOWN).point.compute().shape == (0, 3)


def test_bad_arguments_are_refused_before_any_task_runs(ring):
    remote, points = DaskScene(ring), da.ones((8, 3), chunks=4)
    with pytest.raises(ValueError, match="`sides` must be"):
        remote.cast(points, DOWN, sides="top")
    with pytest.raises(ValueError, match=r"`origins` \(8,\), `directions` \(7,\)"):
        remote.cast(points, points[1:])
    with pytest.raises(ValueError, match="`points` must have shape"):
        remote.contains(points.T)
    with pytest.raises(ValueError, match="`points` has chunks of unknown size"):
        remote.contains(points[points[:, 0] > 0])


def test_an_error_names_the_row_of_the_whole_array(ring, client):
    origins = np.zeros((9, 1, 3))
    origins[7] = np.nan
    with DaskScene(ring, client) as remote:
        hit = remote.any(da.from_array(origins, 2), da.ones((5, 3), chunks=3))
        with pytest.raises(RowError, match=r"`origins` row \(7, 0\): NaN"):
            hit.compute(scheduler=client)


def test_closing_frees_the_workers(ring, client):
    def parcels():
        names = client.run(lambda dask_worker: list(dask_worker.plugins))
        return sum(name.startswith("bulkcast") for found in names.values() for name in found)

    with DaskScene(ring, client) as remote:
        hit = remote.any(da.zeros((4, 3)), DOWN)
        assert parcels() == 2
    assert parcels() == 0
    with pytest.raises(RuntimeError, match="before it is closed"):
        hit.compute(scheduler=client)


def test_a_killed_worker_changes_no_result_and_each_worker_gets_the_scene_once(
    ring, random, client, log
):
    origins, directions = rays(random, 4800)
    gate, first_workers = log.with_name("gate"), set(client.run(os.getpid).values())

    def held_back(chunk, block_id=None):
        while block_id[0] >= 12 and not gate.exists():
            time.sleep(0.01)
        return chunk

    def pids(event):
        return Counter(int(it.split()[1]) for it in log.read_text().splitlines() if event in it)

    def wait_until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def cast_on_every_worker():
        for worker in client.nthreads():
            # A new name each time, so that no worker's result serves for another's.
            fresh = da.from_array(origins[:400], (100, 3), name=False)
            hit = remote.any(fresh, directions[:400])
            assert_array_equal(client.compute(hit, workers=[worker]).result(), expected.hit[:400])

    expected, chunked = ring.cast(origins, directions), da.from_array(origins, (200, 3))
    log.write_text("")
    with DaskScene(ring, client) as remote:
        cast_on_every_worker()
        hits = remote.cast(chunked.map_blocks(held_back, meta=chunked._meta), directions)
        early = client.persist(hits.t[:2400], priority=1)
        futures = client.compute(list(hits))

        # Half the chunks cannot finish yet, and the victim holds results of the others.
        wait_until(lambda: client.who_has(early) and any(client.who_has(early).values()))
        holder = next(it for it in client.who_has(early).values() if it)[0]
        victim = client.run(os.getpid, workers=[holder])[holder]
        assert not any(future.done() for future in futures)
        os.kill(victim, 9)
        gate.touch()
        assert_same(type(hits)(*client.gather(futures)), expected)

        wait_until(lambda: len(client.nthreads()) == 2 and holder not in client.nthreads())
        cast_on_every_worker()
        workers = first_workers | set(client.run(os.getpid).values())
    assert len(workers) == 3
    assert pids("arrived") == pids("built") == Counter(workers)


def test_queries_of_movers_equal_the_plain_ones(client, random):
    scene, (starts, ends) = Scene.mesh(*torus()), rays(random, 2, 20)
    chunked, turns = da.from_array(starts, (1, 12, 2)), random.normal(size=(20, 4))
    turned = {"mesh": MoverMesh(np.eye(3) / 9, [[0, 1, 2]]), "rotations": turns}
    with DaskScene(scene, client) as remote:
        for query, to, options in [
            ("sweep", [ends], turned),
            ("move_to", [ends], {"half_extents": [0.1, 0.2, 0.1], "skin": 0.01}),
            ("slide", [ends[0]], {"radius": np.linspace(0.01, 0.1, 20), "max_slides": 2}),
            ("push_out", [], {"radius": 0.1}),
        ]:
            found = computed(getattr(remote, query)(chunked, *to, **options), scheduler=client)
            assert_same(found, getattr(scene, query)(starts, *to, **options), found._fields)
        overlaps = remote.overlaps(chunked, **turned).compute(scheduler=client)
        assert_array_equal(overlaps, scene.overlaps(starts, **turned))


def test_masked_rows_are_refused_or_skipped(ring, random):
    (origins, directions), is_bad = rays(random, 40), np.arange(40) % 9 == 8
    holed = np.ma.array(origins, mask=np.outer(is_bad, [0, 1, 0]))
    chunked, scene = da.from_array(directions, (7, 3)), DaskScene(ring)
    for given, options, name in [
        (holed, {}, "origins"),
        (da.from_array(holed, (6, 2), asarray=False), {}, "origins"),
        (origins, {"masks": np.ma.array([1] * 40, mask=is_bad)}, "masks"),
    ]:
        with pytest.raises(RowError, match=f"`{name}` row (8|17|26|35): .* is masked"):
            scene.count(given, chunked, **options).compute()
        found = scene.count(given, chunked, skip_invalid=True, **options).compute()
        assert_array_equal(found, ring.count(origins, directions) * ~is_bad)


def test_nearest_has_its_details_outside_the_tuple(ring, random):
    points = rays(random, 30)[0]
    lazy, expected = DaskScene(ring).nearest(da.from_array(points, (7, 3))), ring.nearest(points)
    near = pickle.loads(pickle.dumps(computed(lazy)))
    assert len(near) == 5 and near[1] is near.distance and near[:1] == (near.found,)
    assert_same(near._replace(found=None), expected, ["distance", "instance", "normal", "uv"])
    far = expected.distance > 0.3
    assert_same(computed(lazy[lazy.distance > 0.3]), expected[far], ["point", "normal"])
    assert near[far].to_pandas().equals(expected[far].to_pandas()[near.to_pandas().columns])
    assert lazy.to_pandas().shape == (30, 13)
    assert DaskScene(ring).nearest(points, details=False).normal is None


@pytest.mark.parametrize("query", ["cast", "all"])
def test_interpolation_has_a_task_for_each_chunk(query, ring, random, client):
    (origins, directions), vertices = rays(random, 6, 9), torus()[0]
    with DaskScene(ring, client) as scene:
        hits = getattr(scene, query)(da.from_array(origins, (4, 5, 3)), directions)
        lazy = scene.interpolate(hits, vertices), scene.interpolate(hits, {0: vertices[:, 0]})
        points, values, xs = dask.compute(hits.point, *lazy, scheduler=client)
    np.testing.assert_allclose(values, points, atol=1e-9)
    assert_array_equal(xs, values[..., 0])
    assert lazy[0].shape[-1] == 3 and np.isfinite(xs).any()
