"""Threads, signals and forks. Those that could hang run in processes of their own."""

import os

import pytest
from support import run_script

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and POSIX signals")

# Hours of work in little memory: every triangle is as near as any other.
ENDLESS = """
        import os, signal, threading, time
        scene = bulkcast.Scene.soup(np.broadcast_to(np.eye(3), (50, 3, 3)))
        def endless():
            scene.any(np.broadcast_to([1.0, 1, 1], (2**31, 3)), [0, -1, -1], sides="back")
        def wait_for_endless():
            while time.process_time() < start + 0.3:
                time.sleep(0.01)
        start = time.process_time()
"""


@needs_fork
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_from_another_python_thread_stops_a_long_call(threads):
    """That thread can only run if the call has released the GIL."""
    said = run_script(f"""{ENDLESS}
        bulkcast.set_threads({threads})
        threading.Thread(target=lambda: (wait_for_endless(), os.kill(os.getpid(), 2))).start()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            endless()
        except KeyboardInterrupt:
            print("stopped", scene.count([1, 1, 1], [-1, -1, -1]))
    """)
    assert said == "stopped 50"


@needs_fork
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_each_query_on_solids(threads):
    """Each is slow, since all boxes of these slanting sheets meet, but no two sheets."""
    said = run_script(f"""
        import signal, time
        bulkcast.set_threads({threads})
        signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        def sheets(count):
            return bulkcast.Object.soup(np.eye(3) + np.linspace(0, 0.01, count)[:, None, None])
        few, some, many = (bulkcast.Scene([sheets(it)], backend="simd") for it in (20, 300, 20_000))
        stack = bulkcast.Scene([sheets(1000).instances([moved(z=it / 25) for it in range(99)])])
        points, axis = np.broadcast_to([0.1, 0.1, 0.1], (2**19, 3)), np.linspace(0, 0.1, 512)
        layer, block = bulkcast.Grid(0, axis, axis), bulkcast.Grid(axis, axis[::8], axis[::16])
        for query in [
            lambda: few.winding_number(points),
            lambda: few.winding_number(layer),
            lambda: few.contains(points, rule="winding"),
            lambda: few.contains(layer, rule="winding"),
            lambda: few.nearest(block),
            lambda: some.within(points, 0.2),
            lambda: many.self_intersections(),
            lambda: many.intersections(0, 0),
            lambda: stack.clashes(np.inf),
        ]:
            start = time.process_time()
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
                query()
            except KeyboardInterrupt:
                print(time.process_time() - start)
        assert few.within([0, 0, 0], 9).count == 20 and len(few.self_intersections()) == 0
    """)
    seconds = [float(it) for it in said.split()]
    assert len(seconds) == 9 and max(seconds) < 5


@needs_fork
def test_an_update_and_a_fork_do_not_wait_for_a_running_query():
    said = run_script(f"""{ENDLESS}
        threading.Thread(target=endless, daemon=True).start()
        wait_for_endless()
        child = os.fork()
        scene.update(transform=moved(z=-1))
        t = scene.cast(np.tile([0, 0, 3], (MANY, 1)), DOWN).t
        if child:
            os.waitpid(child, 0)
        print(set(t.tolist()), flush=True)
        os._exit(0)
    """)
    assert said == "{3.0}\n{3.0}"


def test_each_query_sees_one_state_of_a_scene_that_threads_update():
    run_script("""
        from concurrent.futures import ThreadPoolExecutor
        vertices, faces = cube()
        scene, origins = bulkcast.Scene.mesh(vertices, faces), np.tile([0.75, 0.25, 99], (5000, 1))
        def query(step):
            hits = scene.cast(origins[: 1 if step % 4 else None], DOWN)
            assert len(set(hits.t)) == 1 and np.allclose(hits.point[:, 2], 99 - hits.t)
        def work(step):
            query(step) if step % 3 else scene.update(vertices=vertices + [0, 0, step / 4])
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(120)))
        assert np.allclose(scene.objects[0].arrays["vertices"].max(0), scene.bounds[1])
    """)


@needs_fork
def test_forked_children_build_update_and_query():
    run_script("""
        import multiprocessing
        bulkcast.set_threads(3)
        batch, scene = rays(np.random.default_rng(1), MANY), bulkcast.Scene.mesh(*torus(50))
        def work(_):
            scene.update(vertices=torus(50)[0])
            assert_same(bulkcast.Scene.mesh(*torus(50)).cast(*batch), scene.cast(*batch))
            return scene.cast(*batch), bulkcast.get_threads()
        expected = scene.cast(*batch)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            for hits, threads in pool.map(work, range(2)):
                assert_same(hits, expected)
                assert threads == 3
    """)


@needs_fork
def test_a_child_of_a_process_that_used_the_gpu_is_told_so_and_keeps_the_cpu():
    said = run_script("""
        import os, sys
        scene = bulkcast.Scene.mesh(*cube(), backend="gpu")
        hits = scene.cast([0.5, 0.25, 3], DOWN)
        if child := os.fork():
            assert os.waitpid(child, 0)[1] == 0 and scene.any([0.5, 0.5, 3], DOWN)
            sys.exit()
        for use in (
            lambda: scene.any([0, 0, 0], DOWN),
            lambda: scene.update(mask=1),
            lambda: bulkcast.Scene([], backend="gpu"),
        ):
            try:
                use()
            except bulkcast.BackendError as error:
                print("spawn" in str(error))
        print(hits.point[2], bulkcast.Scene(scene.objects).count([0.5, 0.25, 3], DOWN), flush=True)
        del scene, hits, use
        os._exit(0)
    """)
    assert said.split() == ["True", "True", "True", "1.0", "2"]
