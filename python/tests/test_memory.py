"""Running out of memory is a `MemoryError`. Each test caps the address space of its own process."""

import sys

import pytest
from support import run_script

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")

# The C library then keeps no address space in reserve, so a cap is met where it is set.
ALLOCATOR = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "65536"}

CAPPED = """
        import pickle, resource
        from bulkcast import Object, Scene
        def capped(megabytes, work):
            with open("/proc/self/statm") as sizes:
                used = int(sizes.read().split()[0]) * resource.getpagesize()
            limits = resource.getrlimit(resource.RLIMIT_AS)
            resource.setrlimit(resource.RLIMIT_AS, (used + int(megabytes * 2**20), limits[1]))
            try:
                work()
            except MemoryError as error:
                return error
            finally:
                resource.setrlimit(resource.RLIMIT_AS, limits)
        bulkcast.set_threads(2)
"""

WORK = {
    "load": "Scene.load(folder + '/ring.obj')",
    "parts": "Scene.load(folder + '/ring.obj', parts=True)",
    "points": "bulkcast.load_points(folder + '/points.npy')",
    "heights": "Scene.heights(np.ones((150, 150)))",
    "build": "Scene.mesh(vertices, faces)",
    "objects": "Scene([ball] * 3000)",
    "instances": "Scene([ball.instances(np.broadcast_to(np.eye(4), (20_000, 4, 4)))])",
    "update": "scene.update(vertices=vertices[::-1])",
    "insert": "scene.insert(scene.objects[0])",
    "pickle": "pickle.loads(pickle.dumps(scene))",
    "cast": "scene.cast(far[:, ::-1], DOWN, tmax=far[:, 0]).point",
    "all": "scene.all(far[:30_000] * [0, 0, 1] + [0.7, 0, 0], DOWN)",
    "within": "scene.within(far[:, ::-1], 1)",
    "exposure": "scene.exposure(far[:, ::-1], [[0, 0, 1]], visible=True)",
    "overlapping": "scene.overlapping(vertices[:3000], radius=0.02)",
    "slide": "Scene.boxes([-9] * 3, [99, 99, 0]).slide(far[:10_000], DOWN, radius=1)",
}


@pytest.mark.parametrize("name", WORK)
def test_every_cap_gives_an_answer_or_an_error(name, tmp_path):
    said = run_script(
        f"""{CAPPED}
        folder, (vertices, faces) = {str(tmp_path)!r}, torus(130)
        far, ball = np.full((200_000, 3), 9.0), Object.spheres(DOWN, 1)
        np.save(folder + "/points.npy", far.repeat(3, axis=0))
        with open(folder + "/ring.obj", "w") as file:
            np.savetxt(file, vertices, "v %.6f %.6f %.6f")
            np.savetxt(file, faces + 1, "f %d %d %d")
        scene, batch = Scene.mesh(vertices, faces), rays(np.random.default_rng(1), 20)
        before, megabytes, errors = scene.cast(*batch), 0.25, 0
        while capped(megabytes, lambda: {WORK[name]}):
            assert_same(scene.cast(*batch), before, ["t", "primitive", "object"])
            megabytes, errors = megabytes * 1.3 + 0.25, errors + 1
        print(errors)
        """,
        **ALLOCATOR,
    )
    assert int(said) > 0


def test_threads_that_cannot_start_are_started_later():
    run_script(
        f"""{CAPPED}
        megabytes = 0.5
        while capped(megabytes, lambda: Scene.mesh(*cube()).any(np.ones((MANY, 3)), DOWN)):
            megabytes += 0.5
        assert megabytes > 2 and bulkcast.get_threads() == 2
        """,
        **ALLOCATOR,
    )


def test_many_small_parts_on_threads_without_an_arena(tmp_path):
    """By default, glibc then maps a page for each allocation."""
    said = run_script(f"""{CAPPED}
        import os
        path, (vertices, faces) = {str(tmp_path / "parts.obj")!r}, torus(100)
        with open(path, "w") as file:
            np.savetxt(file, vertices, "v %.3f %.3f %.3f")
            for part, rows in enumerate(np.split(faces + 1, 2000)):
                np.savetxt(file, rows, "f %d %d %d", header=f"o {{part}}", comments="")
        for step in range(20):
            if not (child := os.fork()):
                capped(46.09 + step * 0.73, lambda: Object.load_parts(path))
                os._exit(0)
            print(os.waitpid(child, 0)[1])
    """)
    assert said.split() == ["0"] * 20


@pytest.mark.parametrize(
    "query", ["all(rows, rows * DOWN, details=False)", "overlapping(rows, radius=2)"]
)
def test_lists_are_checked_as_a_whole(query):
    """Each block of rows fits. Where only the first rows have long lists, so does the whole."""
    said = run_script(
        f"""{CAPPED}
        scene, rows = Scene.spheres(np.zeros((20, 3)), 1), np.linspace([0, 0, 2], [0, 0, 2.5], 50_000)
        print(capped(20, lambda: scene.{query}))
        rows[3000:], found = 9, []
        assert not capped(20, lambda: found.append(scene.{query}))
        assert found[0].count[:3000].min() >= 20 and not found[0].count[3000:].any()
        """,
        **ALLOCATOR,
    )
    assert "the answer has at least" in said
