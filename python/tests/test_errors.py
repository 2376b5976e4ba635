"""Bad input raises ValueError or TypeError, which names the argument and the row."""

import pickle
import re

import numpy as np
import pytest
from support import DOWN, MANY, cube, moved, rays, run_script

import bulkcast
from bulkcast import Object, RowError, Scene, pairs

ZERO, ONES, NAN = [0, 0, 0], [1, 1, 1], [0, np.nan, 0]
VERTICES, FACES = cube()
BALL = Object.spheres(ZERO, 1)


def box():
    return Scene.mesh(VERTICES, FACES)


BAD_VALUES = {
    "`origins` row 1: NaN is not a finite": lambda: box().cast([ZERO, NAN], DOWN),
    "`origins` row 1: inf": lambda: box().any([ZERO, [np.inf] * 3], ends=ZERO),
    "`directions` row 0: NaN": lambda: box().count([ZERO, ZERO], NAN),
    "`ends` row (1, 0): NaN": lambda: box().all([ZERO] * 5, ends=[[ZERO], [NAN]]),
    "`tmin` row 2: -1.0 is negative": lambda: box().cast(ZERO, DOWN, tmin=[0, 0, -1]),
    "`tmax` row 0: NaN": lambda: box().bounce_origins(ZERO, DOWN, tmax=np.nan),
    "`masks` row 1: -1 is out of range": lambda: box().any(ZERO, DOWN, masks=[1, -1]),
    "`masks` row 0: 4294967296 is out": lambda: box().any(ZERO, DOWN, masks=2**32),
    "`ignore` row 1: index 12 is out": lambda: box().any(ZERO, DOWN, ignore=[-1, 12]),
    "`ignore` row 0: -2 is out": lambda: box().any(ZERO, DOWN, ignore=-2),
    "`points` row 1: NaN": lambda: box().contains([ZERO, NAN]),
    "`max_distance` row 1: -2.0": lambda: box().nearest(ZERO, max_distance=[1, -2]),
    "`points` row 1: 9007199254740993 is not": lambda: box().nearest([ZERO, [0, 0, 2**53 + 1]]),
    "`points` row 1: 0 is masked": lambda: box().nearest(np.ma.masked_equal([ONES, ZERO], 0)),
    "`vertices` row 8: NaN": lambda: Scene.mesh([*VERTICES, NAN], FACES),
    "`faces` row 1: index 8 is out": lambda: Scene.mesh(VERTICES, [[0, 1, 2], [0, 1, 8]]),
    "`faces` row 1: -1 is out": lambda: Scene.mesh(VERTICES, [[0, 1, 2], [0, 1, -1]]),
    "`faces` row 0: 4294967298 is out": lambda: Scene.mesh(VERTICES, [[0, 1, 2**32 + 2]]),
    "`triangles` row 0: NaN": lambda: Scene.soup([ZERO, ONES, NAN]),
    "`radii` row 1: -1.0 is negative": lambda: Scene.spheres(ZERO, [1, -1]),
    "`lo` row 1: the box's min exceeds": lambda: Scene.boxes([ZERO, ONES], ZERO),
    "object 1: `hi` row 0: NaN": lambda: Scene([BALL, Object.boxes(ZERO, NAN)]),
    "`radii` row 1: -1.0": lambda: pairs([[ZERO]] * 3, DOWN, spheres=(ZERO, [1, -1])),
    "`transform` row 3": lambda: Object.spheres(ZERO, 1, transform=moved(1).T),
    "`transform` must have shape (4, 4)": lambda: Object.spheres(ZERO, 1, transform=np.eye(3)),
    "`transform` would stretch": lambda: Scene([BALL]).update(transform=np.diag([1, 2, 1, 1])),
    "`mask` must be from 0": lambda: Object.spheres(ZERO, 1, mask=-1),
    "`origins` must have shape (..., 3), not (3, 2)": lambda: box().cast(np.eye(3, 2), DOWN),
    "`directions` must have shape (..., 3), not ()": lambda: box().cast(ZERO, 1.0),
    "`faces` must have shape (..., 3)": lambda: Scene.mesh(VERTICES, [[0, 1, 2, 3]]),
    "`origins` is not an array": lambda: box().cast([ZERO, [1]], DOWN),
    "`tmax` have shape (3,), which does not broadcast with the (2,) of `origins`": (
        lambda: box().cast([ZERO, ZERO], DOWN, tmax=ONES)
    ),
    "`centers` (2,) and `radii` (3,)": lambda: Scene.spheres([ZERO, ZERO], ONES),
    "`sides` must be one of 'both', 'front', 'back'": lambda: box().cast(ZERO, DOWN, sides="top"),
    "`rule` must be one of": lambda: box().contains(ZERO, rule="odd"),
    "`backend` must be auto, scalar, simd or gpu": lambda: Scene([], backend="cuda"),
    "`masks` applies to scenes": lambda: pairs(ZERO, DOWN, spheres=(ZERO, 1), masks=1),
    "`vertices` has 7 rows, but 8": lambda: box().update(vertices=VERTICES[1:]),
    "`object` must be from 0 to 0, not 1": lambda: box().update(1, mask=1),
    "`count` must be from 1": lambda: bulkcast.set_threads(0),
    "`angle` must be between": lambda: bulkcast.pinhole(ZERO, ONES, 60, (4, 4)),
    "`pixels` must be (width, height)": lambda: bulkcast.pinhole(ZERO, ONES, 1, 4),
}

BAD_TYPES = {
    "`origins` must hold real numbers, not NoneType": lambda: box().cast(None, DOWN),
    "`directions` must hold real numbers, not complex128": lambda: box().cast(ZERO, [0, 0, 1j]),
    "`tmax` must hold real numbers, not str": lambda: box().cast(ZERO, DOWN, tmax="far"),
    "`faces` must hold integers, not float64": lambda: Scene.mesh(VERTICES, FACES * 1.0),
    "`solid` must be True or False": lambda: box().cast(ZERO, DOWN, solid="no"),
    "either `directions` or `ends`": lambda: box().cast(ZERO),
    "give either": lambda: box().cast(ZERO, DOWN, ends=ONES),
    "unexpected keyword argument 't_max'": lambda: box().cast(ZERO, DOWN, t_max=1),
    "`ignore` needs `ignore_object`": lambda: Scene([BALL, BALL]).any(ZERO, DOWN, ignore=0),
    "`objects` row 1: list is not": lambda: Scene([BALL, ZERO]),
    "`objects` must be a list": lambda: Scene(BALL),
    "no `radii` to update": lambda: box().update(radii=1),
    "give one of `triangles`": lambda: pairs(ZERO, DOWN),
    "`spheres` must be a pair": lambda: pairs(ZERO, DOWN, spheres=np.ones((2, 4))),
    "`dtype` must be float32 or float64": lambda: bulkcast.lidar([0], 4, dtype=int),
}


@pytest.mark.parametrize("message", [*BAD_VALUES, *BAD_TYPES])
def test_bad_input_is_named(message):
    kind, call = (ValueError, BAD_VALUES) if message in BAD_VALUES else (TypeError, BAD_TYPES)
    with pytest.raises(kind, match=re.escape(message)):
        call[message]()


def test_the_lowest_bad_row_is_named_in_a_long_batch(backend, random):
    bulkcast.set_threads(4)
    origins, directions = rays(random, 3, MANY)
    directions[1, 6376:], origins[2] = np.inf, np.nan
    with pytest.raises(RowError) as caught:
        Scene.mesh(VERTICES, FACES, backend=backend).cast(origins, directions)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.argument, error.index) == ("directions", (1, 6376))
    assert str(error) == "`directions` row (1, 6376): inf is not a finite number"


def test_an_answer_beyond_all_memory_is_refused():
    with pytest.raises(MemoryError):
        box().cast(np.broadcast_to(0.0, (2**55, 3)), DOWN)


def test_bad_files_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.obj"):
        Scene.load(tmp_path / "absent.obj")
    (tmp_path / "bad.obj").write_text("v 0 0 0\nv 1 zero 0\n")
    with pytest.raises(ValueError, match="bad.obj: line 2"):
        Scene.load(tmp_path / "bad.obj")


def test_a_missing_gpu_is_an_error_only_if_asked_for():
    said = run_script("""
        import os
        os.environ["WGPU_BACKEND"] = "noop"
        print([backend.name for backend in bulkcast.backends()])
        try:
            bulkcast.Scene([], backend="gpu")
        except bulkcast.BackendError as error:
            print(error)
    """)
    assert said.startswith("['scalar', 'simd']\nbackend unavailable: no graphics adapter")
