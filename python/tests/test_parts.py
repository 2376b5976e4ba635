"""The named parts of files, and the names and elements in results."""

import base64
import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import DOWN, cube, moved, torus

from bulkcast import Object, Scene, Sensor, _native
from bulkcast.dask import DaskScene

# A triangle and a square at z = 0, and between them in the file a square at z = 1.
OBJ = """
v 0 0 0\nv 1 0 0\nv 0 1 0\nv 2 0 0\nv 3 0 0\nv 3 1 0\nv 2 1 0
v 4 0 1\nv 5 0 1\nv 5 1 1\nv 4 1 1
g floor\nf 1 2 3\ng Tür 2\nf 8 9 10 11\ng floor\nf 4 5 6 7
"""
ABOVE = np.array([[x, 0.5, 3] for x in (0.25, 2.25, 2.75, 4.25, 9)])
NAMES, ELEMENTS = ["floor", "floor", "floor", "Tür 2", ""], [0, 2, 2, 1, -1]


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def room(write):
    return Scene.load(write("room.obj", OBJ), parts=True)


def labels(result):
    return result.name.tolist(), result.element.tolist()


def ball(x):
    return Object.spheres([x, 0, 0], 1)


def name_above(scene, *xs):
    return scene.cast([[x, 0.25, 9] for x in xs], DOWN).name.tolist()


def test_obj_groups_are_parts_and_polygons_are_elements(write, backend):
    scene = Scene.load(write("room.obj", OBJ), parts=True, backend=backend, dtype=np.float32)
    assert [(it.name, len(it.arrays["faces"])) for it in scene.objects] == [
        ("floor", 3),
        ("Tür 2", 2),
    ]
    assert repr(scene.objects[0]) == "<Object.mesh 'floor': vertices (7, 3), faces (3, 3)>"
    hits = scene.cast(ABOVE, DOWN)
    assert labels(hits) == (NAMES, ELEMENTS) and hits.primitive.tolist() == [0, 2, 1, 1, -1]
    assert hits.t.dtype == np.float32 and hits.element.dtype == np.int32


def test_a_file_that_is_loaded_whole_has_no_names(write):
    hits = Scene.load(write("room.obj", OBJ)).cast(ABOVE, DOWN)
    assert labels(hits) == ([""] * 5, [0, 4, 3, 2, -1])
    assert not np.shares_memory(hits.element, hits.primitive)


def test_every_result_that_names_a_primitive_has_labels(room):
    below, expected = ABOVE - [0, 0, 4], (NAMES, ELEMENTS)
    assert labels(room.bounce_origins(ABOVE, DOWN)) == expected
    assert labels(room.nearest(ABOVE * [1, 1, 0.2], max_distance=0.7)) == expected
    assert labels(room.sweep(ABOVE, below, radius=0.01)) == expected
    flat = (NAMES[:4], ELEMENTS[:4])
    assert labels(room.all(ABOVE, DOWN)) == flat
    assert labels(room.within(ABOVE * [1, 1, 1 / 6], 0.5)) == flat
    for move in (room.move_to, room.slide):
        moves = move(ABOVE, below, radius=0.01)
        for it in (moves, pickle.loads(pickle.dumps(moves))):
            assert labels(it) == expected and labels(it.contacts) == flat
    beams = Sensor.lidar([-np.pi / 2], 1, pose=[moved(*it) for it in ABOVE])
    assert_array_equal(room.scan(beams).name, np.reshape(NAMES, (5, 1, 1)))
    for origin, name, element in zip(ABOVE, NAMES, ELEMENTS, strict=True):
        one = room.cast(origin, DOWN)
        assert labels(one) == (name, element) and one.name.shape == one.element.shape == ()
    assert labels(room.cast(np.empty((0, 3)), DOWN)) == ([], [])


def test_clashes_have_labels_for_both_sides(room):
    pins = Object.spheres([[9, 9, 9], [0, 0.5, 0]], 0.125).instances(
        [moved(2.25), moved(4.5, 0, 1)]
    )
    room.insert(pins.named("pins", ["low", "high"]))
    for found in (room.clashes(), pickle.loads(pickle.dumps(room.clashes()))):
        assert found.a_name.tolist() == ["floor", "Tür 2"] and found.a_element.tolist() == [2, 1]
        assert found.b_name.tolist() == ["low", "high"] and found.b_element.tolist() == [1, 1]


def test_stl_solids_are_parts_and_one_without_a_name_has_the_file_s(write):
    def solid(name, *xs):
        loop = "outer loop\nvertex {0} 0 0\nvertex {0}.9 0 0\nvertex {0} 1 0\nendloop"
        facets = "".join(f"facet normal 0 0 1\n{loop.format(x)}\nendfacet\n" for x in xs)
        return f"solid {name}\n{facets}endsolid {name}\n"

    text = solid("left wing", 0, 1) + solid("", 2) + solid("left wing", 3)
    scene = Scene.load(write("plane.stl", text), parts=True)
    hits = scene.cast([[x + 0.25, 0.25, 1] for x in range(4)], DOWN)
    assert labels(hits) == (["left wing", "left wing", "plane", "left wing"], [0, 1, 2, 3])
    assert hits.object.tolist() == [0, 0, 1, 2] and hits.primitive.tolist() == [0, 1, 0, 0]


def test_chains_are_parts_and_atoms_are_elements(write):
    line = "ATOM  {:5}  CA  GLY {}   1    {:8.3f}   0.000   0.000  1.00  0.00           C\n"
    text = "".join(line.format(row + 1, chain, 9 * row) for row, chain in enumerate("AABA"))
    scene = Scene.load(write("pair.pdb", text), parts=True)
    assert [(it.kind, it.name) for it in scene.objects] == [("spheres", "A"), ("spheres", "B")]
    assert labels(scene.within([0, 0, 0], 99)) == (["A", "A", "A", "B"], [0, 1, 3, 2])


def test_a_gltf_mesh_that_is_used_several_times_is_stored_once(write):
    data = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 0], [2, 0, 0]]).tobytes()
    vectors, instancing = {"componentType": 5126, "type": "VEC3"}, "EXT_mesh_gpu_instancing"
    row = {instancing: {"attributes": {"TRANSLATION": 1}}}
    document = {
        "asset": {"version": "2.0"},
        "extensionsUsed": [instancing],
        "buffers": [{"byteLength": 60, "uri": f"data:;base64,{base64.b64encode(data).decode()}"}],
        "bufferViews": [{"buffer": 0, "byteLength": 60}],
        "accessors": [
            {"bufferView": 0, "count": 3, **vectors},
            {"bufferView": 0, "count": 2, "byteOffset": 36, **vectors},
        ],
        "meshes": [
            {"name": name, "primitives": [{"attributes": {"POSITION": 0}}]}
            for name in ("tile", "lid")
        ],
        "nodes": [
            {"name": "first", "mesh": 0},
            {"name": "top", "mesh": 1, "translation": [2, 0, 1]},
            {"name": "row", "mesh": 0, "translation": [4, 0, 2], "extensions": row},
        ],
    }
    path = write("tiles.gltf", json.dumps(document))
    tiles, lid = Object.load_parts(path)
    assert (tiles.name, len(tiles.arrays["faces"]), len(tiles.instance_names)) == ("tile", 1, 3)
    assert_array_equal(tiles.poses, [moved(x, 0, z)[:3] for x, z in [(0, 0), (4, 2), (6, 2)]])
    assert (lid.name, lid.poses, lid.instance_names) == ("top", None, ())
    origins = [[x + 0.25, 0.25, 3] for x in (0, 2, 4, 6)]
    hits = Scene([tiles, lid]).cast(origins, DOWN)
    assert labels(hits) == (["first", "top", "row", "row"], [0, 0, 0, 0])
    assert hits.t.tolist() == Scene.load(path).cast(origins, DOWN).t.tolist() == [3, 2, 1, 1]


def test_an_instance_has_its_own_name_or_else_its_object_s():
    row = ball(0).instances([moved(), moved(3)])
    only = ball(9).instances([moved()]).named("object", ["instance"])
    scene = Scene([row.named("row", ["left", ""]), ball(6), only])
    assert name_above(scene, 0, 3, 6, 9, 12) == ["left", "row", "", "instance", ""]
    assert name_above(Scene([row.named("row")]), 0, 3) == ["row", "row"] and row.name == ""
    again = scene.objects[0].instances([moved(), moved(3)])
    assert (again.name, again.instance_names) == ("row", ())


def test_names_follow_changes_of_the_scene_and_earlier_results_do_not():
    scene = Scene([ball(0)])
    assert name_above(scene, 0) == [""]
    scene.insert(ball(3).instances([moved(), moved(3)]).named("row", ["left", "right"]))
    earlier = scene.cast([[3, 0, 9], [6, 0, 9]], DOWN)
    scene.update(1, radii=0.5, poses=[moved(3), moved()])
    assert name_above(scene, 0, 3, 6) == ["", "right", "left"]
    scene.update(1, poses=[moved(), moved(3), moved(6)])
    assert name_above(scene, 3, 9) == ["row", "row"] and scene.objects[1].instance_names == ()
    scene.remove(1)
    scene.remove(0)
    assert [scene.insert(ball(0).named("new")), scene.insert(ball(3))] == [0, 1]
    assert name_above(scene, 0, 3) == ["new", ""] and earlier.name.tolist() == ["left", "right"]


def test_a_query_has_the_names_of_the_state_that_it_saw(monkeypatch):
    scene, cast = Scene([ball(0).named("old")]), _native.cast

    def overtaken(*arguments):
        columns = cast(*arguments)
        scene.remove(0)
        scene.insert(ball(5).named("new"))
        return columns

    monkeypatch.setattr("bulkcast._native.cast", overtaken)
    assert name_above(scene, 0) == ["old"] and name_above(scene, 5) == ["new"]


def test_pickles_keep_names_and_elements_in_plain_types(room):
    room.insert(ball(20).instances([moved(), moved(3)]).named(np.str_("row"), np.array(["a", "b"])))
    assert name_above(room, 23) == ["b"]
    pickled = pickle.dumps(room)
    assert b"numpy" not in pickled and b"_labels" not in pickled
    scene = pickle.loads(pickled)
    assert labels(scene.cast(ABOVE, DOWN)) == (NAMES, ELEMENTS)
    assert name_above(scene, 20, 23) == ["a", "b"] and scene.objects[2].name == "row"
    renamed = Scene([it.named("all") for it in scene.objects])
    assert labels(renamed.cast(ABOVE, DOWN)) == (["all"] * 4 + [""], ELEMENTS)
    assert DaskScene(room).cast(ABOVE, DOWN).object.compute().tolist() == [0, 0, 0, 1, -1]


def test_a_pickled_result_has_only_its_own_labels(write):
    vertices, faces = torus(24)
    lines = ["v {} {} {}".format(*it) for it in vertices]
    lines += ["f {} {} {}".format(*it) for it in faces + 1]
    path = write("ring.obj", "\n".join(lines))
    scene, origin = Scene.load(path, parts=True), [0.7, 0.01, 2]
    assert scene.nbytes == Scene.load(path).nbytes + 4 * len(faces)
    hits = scene.cast(origin, DOWN)
    assert labels(pickle.loads(pickle.dumps(hits))) == ("ring", hits.primitive)
    assert all(len(pickle.dumps(it)) < 1500 for it in (hits, scene.locate(origin)))


def test_bad_names_and_files_are_refused(write, tmp_path):
    row = Object.mesh(*cube()).instances([moved(), moved(3)])
    for arguments in [(1,), (None,), ("row", "ab"), ("row", None), ("row", [1, 2])]:
        with pytest.raises(TypeError, match="`name` must be a str, and `instances` a list"):
            row.named(*arguments)
    with pytest.raises(ValueError, match="3 names, but the object 2 poses"):
        row.named("row", ["a", "b", "c"])
    with pytest.raises(ValueError, match="1 names, but the object 0 poses"):
        ball(0).named("ball", ["a"])
    with pytest.raises(FileNotFoundError, match=r"none\.obj"):
        Scene.load(tmp_path / "none.obj", parts=True)
    with pytest.raises(ValueError, match=r"bad\.obj.*2"):
        Object.load_parts(write("bad.obj", "o a\nf 1 2 3\n"))
