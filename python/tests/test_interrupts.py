"""Ctrl-C stops loads and builds. Each test runs in a process of its own."""

import os

import pytest
from support import run_script

pytestmark = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs POSIX pipes and signals")


@pytest.mark.parametrize(
    ("call", "name", "line"),
    [
        ("Scene.load", "endless.obj", "v 1 2 3"),
        ("Object.load_parts", "endless.csv", "1,2,3,4"),
        ("load_points", "endless.csv", "1,2,3"),
    ],
)
def test_a_load_stops_and_closes_its_file(call, name, line, tmp_path):
    """The file has no end, and its writer only stops once the reader has closed it."""
    os.mkfifo(path := tmp_path / name)
    said = run_script(f"""
        import itertools, os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def write():
            pipe = os.open({str(path)!r}, os.O_WRONLY)
            try:
                for piece in itertools.count():
                    os.write(pipe, b"{line}\\n" * 500)
                    if piece == 300:
                        os.kill(os.getpid(), signal.SIGINT)
            except BrokenPipeError:
                pass
        (writer := threading.Thread(target=write)).start()
        try:
            bulkcast.{call}({str(path)!r})
        except KeyboardInterrupt:
            writer.join()
            print("stopped")
    """)
    assert said == "stopped"


# `large` takes a second of CPU time or more to build, on any machine.
LARGE = """
        import pickle, signal, time
        bulkcast.set_threads(threads)
        def cost(work):
            start = time.process_time()
            work()
            return time.process_time() - start
        for side in (2**k for k in range(7, 13)):
            large = bulkcast.Object.mesh(*torus(side))
            built = []
            if (whole := cost(lambda: built.append(bulkcast.Scene([large])))) > 1:
                break
"""


@pytest.mark.parametrize("threads", [1, 2])
def test_a_build_stops_long_before_its_end(threads):
    run_script(f"""
        threads = {threads}{LARGE}
        signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        def interrupted(work):
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, whole / 4)
                work()
            except KeyboardInterrupt:
                return
            raise AssertionError("it ran to its end")
        class Saved:
            def __reduce__(self):
                state = built[0].__getstate__() | {{"objects": [large] * 8}}
                return object.__new__, (bulkcast.Scene,), state
        saved = pickle.dumps(Saved())
        assert cost(lambda: interrupted(lambda: bulkcast.Scene([large] * 8))) < 4 * whole
        assert cost(lambda: interrupted(lambda: pickle.loads(saved))) < 4 * whole
    """)


def test_a_change_that_is_stopped_leaves_the_scene_as_it_was():
    """The handler interrupts only while the scene is being changed, when it cannot be used."""
    run_script(f"""
        threads = 1{LARGE}
        scene, = built
        def interrupt(*_):
            try:
                scene.bounds
            except RuntimeError as error:
                assert "signal handler" in str(error)
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
                raise KeyboardInterrupt from None
        signal.signal(signal.SIGVTALRM, interrupt)
        batch = rays(np.random.default_rng(1), 100)
        before, objects = scene.cast(*batch, details=True), scene.objects
        shuffled = np.random.default_rng(1).permutation(large.arrays["vertices"])
        for change in (lambda: scene.insert(large), lambda: scene.update(vertices=shuffled)):
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
                change()
            except KeyboardInterrupt:
                assert scene.objects is objects and scene.triangle_count == 2 * side**2
                assert_same(scene.cast(*batch, details=True), before)
            else:
                raise AssertionError("it ran to its end")
    """)


def test_a_signal_in_the_first_call_is_no_panic(tmp_path):
    """It comes while the file is read, and so is pending when the first array is made."""
    os.mkfifo(path := tmp_path / "late.csv")
    said = run_script(f"""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def write():
            with open({str(path)!r}, "w") as pipe:
                os.kill(os.getpid(), signal.SIGINT)
                pipe.write("1,2,3,4")
        threading.Thread(target=write).start()
        try:
            bulkcast.Scene.load({str(path)!r})
        except KeyboardInterrupt:
            print("stopped")
    """)
    assert said == "stopped"
