"""Changing scenes, and pickling them."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import DOWN, assert_same, cube, moved, rays, torus

from bulkcast import Object, RowError, Scene, _saved, pairs

DECISIONS = ["hit", "primitive", "object", "front", "point", "normal"]


def test_an_updated_scene_answers_as_a_new_one(backend, random):
    (vertices, faces), centers = torus(), random.uniform(-1, 1, (9, 3))
    corners, batch = vertices[faces[::9]], rays(random, 1000)
    before = [
        Object.mesh(vertices.astype("f4"), faces),
        Object.soup(corners),
        Object.spheres(centers, 0.1, transform=moved(y=0.25)),
        Object.boxes(centers, centers + 0.1),
    ]
    scene = Scene(before, backend=backend)
    scene.update(vertices=vertices * 0.5, transform=moved(0.125))
    scene.update(1, triangles=-corners)
    scene.update(2, radii=0.2)
    scene.update_many({2: {"centers": -centers}, 3: {"lo": centers - 0.2, "mask": 2}})
    after = [
        Object.mesh(vertices * 0.5, faces, transform=moved(0.125)),
        Object.soup(-corners),
        Object.spheres(-centers, 0.2, transform=moved(y=0.25)),
        Object.boxes(centers - 0.2, centers + 0.1, mask=2),
    ]
    masks = random.integers(1, 3, 1000)
    expected = Scene(after).cast(*batch, masks=masks)
    assert set(expected.object) == {-1, 0, 1, 2, 3}
    assert_same(scene.cast(*batch, masks=masks), expected, DECISIONS)
    assert_same(pickle.loads(pickle.dumps(scene)).cast(*batch, masks=masks), expected, DECISIONS)


def test_a_failed_update_changes_nothing():
    scene = Scene([Object.spheres([0, 0, 0], 1)] * 2)
    objects = scene.objects
    with pytest.raises(RowError, match="object 1: `radii` row 0"):
        scene.update_many({0: {"radii": 2}, 1: {"radii": -1}})
    assert scene.objects is objects
    assert scene.cast([0, 0, 3], DOWN).t == 2


@pytest.mark.parametrize("protocol", range(2, pickle.HIGHEST_PROTOCOL + 1))
def test_scenes_and_results_pickle(protocol, random):
    scene, batch = Scene.mesh(*torus(dtype="f4"), backend="scalar"), rays(random, 99, dtype="f4")
    twin, hits = pickle.loads(pickle.dumps((scene, scene.cast(*batch)), protocol))
    assert (twin.backend, twin.dtype, hits.report.backend) == ("scalar", np.float32, "scalar")
    assert_same(twin.cast(*batch), hits)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_is_updated_on_its_own(duplicate):
    scene = Scene.mesh(*cube())
    duplicate(scene).update(transform=moved(9))
    assert scene.any([0.5, 0.5, 2], DOWN)


def test_format_1_still_opens():
    """The file has the scene of `test_objects_have_transforms_and_masks`, with a float32 mesh."""
    scene = pickle.loads((Path(__file__).parent / "data/scene-format-1.pickle").read_bytes())
    assert scene.backend == "scalar"
    assert [item.kind for item in scene.objects] == ["mesh", "spheres", "boxes", "soup"]
    assert scene.objects[0].arrays["vertices"].dtype == np.float32
    hits = scene.cast([0.75, 0.25, 10], DOWN, masks=[1, 2, 4, 1 << 31])
    assert (hits.t.tolist(), hits.primitive.tolist()) == ([9, 6.5, 4, 2], [10, 0, 0, 10])


def test_what_the_first_release_pickled_is_whole():
    """The file has a scene, a mover, and the results of each call below, from commit 2e1f030."""
    saved = pickle.loads((Path(__file__).parent / "data/results-format-1.pickle").read_bytes())
    scene, origins = saved["scene"], saved["origins"]
    points, ends = origins - [0, 0, 3.5], origins - [0, 0, 8]
    fresh = {
        "cast": scene.cast(origins, DOWN),
        "plain": scene.cast(origins, DOWN, details=False),
        "all": scene.all(origins, DOWN),
        "bounce": scene.bounce_origins(origins, DOWN),
        "locate": scene.locate(points),
        "nearest": scene.nearest(points, signed=True, details=False),
        "pairs": pairs(origins, DOWN, spheres=([3, 0.5, 0], 1)),
        "sweep": scene.sweep(origins, ends, mesh=saved["mover"]),
        "slide": scene.slide(origins, ends, radius=0.125),
        "push": scene.push_out(points, radius=0.125),
    }
    assert saved["cast"].t.tolist() == [3, 2, 2, np.inf]
    assert saved["cast"].object.tolist() == [0, 1, 2, -1]
    assert saved["all"].offsets.tolist() == [0, 2, 4, 6, 6]
    for query, result in fresh.items():
        old, new = saved[query], pickle.loads(pickle.dumps(result))
        assert type(old) is type(new) and old.report.backend == "simd", query
        for name in (name for name in vars(new) if name[0] != "_"):
            if isinstance(column := getattr(old, name), np.ndarray):
                assert column.dtype == getattr(new, name).dtype, (query, name)
                np.testing.assert_allclose(column, getattr(new, name), atol=1e-9, err_msg=name)
    assert saved["slide"].contacts.object.tolist() == fresh["slide"].contacts.object.tolist()


@pytest.mark.parametrize("make", [Scene.mesh, Object.mesh, lambda *_: Scene([])])
def test_a_newer_format_is_refused(monkeypatch, make):
    with monkeypatch.context() as future:
        future.setattr(_saved, "VERSION", _saved.VERSION + 1)
        pickled = pickle.dumps(make(*cube()))
    with pytest.raises(pickle.UnpicklingError, match=r"format \d+, but .* upgrade bulkcast"):
        pickle.loads(pickled)
