"""The meshes and tensors of other libraries. All but trimesh are stand-ins with their interfaces."""

from enum import Enum
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from support import DOWN, assert_same, cube, moved, rays

import bulkcast
from bulkcast import Object, Scene
from bulkcast._arrays import reals

VERTICES, FACES = cube()
Device = Enum("Device", ["CPU", "CUDA"])


class Tensor:
    """Offers only DLPack."""

    def __init__(self, values, device=1, requires_grad=False):
        self.values, self.device, self.requires_grad = np.asarray(values), device, requires_grad

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return Device(self.device), 0


def test_tensors_serve_as_any_array(random):
    origins, directions = rays(random, 50, dtype=np.float32)
    assert np.shares_memory(reals("origins", Tensor(origins[::2]), (3,)), origins)

    def ask(wrap):
        mesh = Object.mesh(wrap(VERTICES), wrap(FACES), transform=wrap(moved(-0.5)))
        scene = Scene([mesh.instances(wrap([moved()] * 2), masks=wrap([1, 2]))])
        limits = {"tmax": wrap(np.linspace(0, 3, 50)), "masks": wrap(np.arange(50) % 4)}
        hits = scene.cast(wrap(origins), wrap(directions), **limits)
        return hits[wrap(hits.hit)], hits.interpolate(wrap(VERTICES))

    (found, values), (expected, expected_values) = ask(Tensor), ask(np.asarray)
    assert len(found) > 3
    assert_same(found, expected)
    np.testing.assert_array_equal(values, expected_values)


def test_a_tensor_that_cannot_be_read_is_named():
    class Refuses(Tensor):
        def __array__(self, dtype=None, copy=None):
            raise TypeError("cannot convert")

    class Copies(Tensor):
        def __array__(self, dtype=None, copy=None):
            return self.values.copy()

    scene = Scene.mesh(*cube())
    for tensor, message in [
        (Tensor(DOWN, device=2), "`points` is not on the CPU"),
        (Refuses(DOWN, device=2), "`points` is not on the CPU"),
        (Tensor(DOWN, requires_grad=True), "`points` requires grad.*detach"),
        (Tensor(np.array(DOWN, object)), "`points` is a tensor that NumPy cannot read"),
    ]:
        with pytest.raises(TypeError, match=message):
            scene.nearest(tensor)
    assert scene.nearest(Copies(DOWN, device=2)).distance == 1


def test_a_trimesh_scene_keeps_names_and_shares_geometry():
    source, box = trimesh.Scene(), trimesh.creation.box()
    source.add_geometry(box, "left", "crate", transform=moved(-3))
    source.graph.update("shelf", matrix=moved(3))
    source.graph.update("right", "shelf", matrix=np.diag([-1, 1, 4, 1]), geometry="crate")
    source.add_geometry(trimesh.PointCloud(VERTICES), geom_name="dots")
    source.add_geometry(box.copy(), "floor", "slab", transform=moved(z=-2))
    source.geometry["unused"] = box.copy()
    with pytest.warns(UserWarning, match="left out: 'dots'") as caught:
        scene = Scene.from_trimesh(source, backend="scalar")
    assert caught[0].filename == __file__
    assert [it.name for it in scene.objects] == ["crate", "floor"] and scene.triangle_count == 36
    hits = scene.cast([[-3, 0, 9], [3, 0, 9], [0, 0, 9]], DOWN)
    assert hits.name.tolist() == ["left", "right", "floor"] and hits.front.all()
    assert hits.t.tolist() == [8.5, 7, 10.5] and scene.objects[0].poses.shape == (2, 3, 4)
    with pytest.raises(TypeError, match="Scene.from_trimesh takes a scene"):
        Object.from_trimesh(source)


def test_a_trimesh_keeps_its_rows():
    mesh = trimesh.creation.icosphere(1)
    mesh.visual.vertex_colors = [10, 20, 30, 255]
    hits = Scene.from_trimesh(mesh).cast(mesh.triangles_center * 2, -mesh.triangles_center)
    assert hits.primitive.tolist() == list(range(80))
    assert (hits.interpolate(mesh.visual.vertex_colors) == [10, 20, 30, 255]).all()
    assert Object.from_trimesh(mesh, mask=4).mask == 4


def test_both_meshes_of_open3d():
    def tensor(array):
        return SimpleNamespace(cpu=lambda: SimpleNamespace(numpy=lambda: array))

    legacy = SimpleNamespace(vertices=memoryview(VERTICES), triangles=FACES.astype(np.int32))
    modern = SimpleNamespace(
        vertex={"positions": tensor(np.float32(VERTICES))}, triangle={"indices": tensor(FACES)}
    )
    for mesh, dtype in [(legacy, np.float64), (modern, np.float32)]:
        scene = Scene.from_open3d(mesh)
        assert scene.dtype == dtype and scene.cast([0.75, 0.25, 2], DOWN).primitive == 10
    assert Scene.from_open3d(SimpleNamespace(vertex={}, triangle={})).triangle_count == 0


def test_polygons_and_strips_of_pyvista():
    """A fan from the first corner of the L would cover its notch."""
    bent = [[2, 1], [1, 1], [1, 2], [0, 2], [0, 0], [2, 0]]
    band = [[x, y] for x in (3, 4, 5) for y in (1, 0)]
    points = np.float32([[x, y, 0] for x, y in bent + band])
    faces, strips = [2, 0, 1, 6, *range(6), 3, 5, 7, 6], [1, 0, 6, *range(6, 12)]
    mesh = SimpleNamespace(points=points, faces=faces, strips=strips, n_verts=7, n_lines=3)
    scene = Scene.from_pyvista(mesh)
    assert scene.triangle_count == 9 and scene.dtype == np.float32
    assert scene.face_points().area.sum() == 5.5 and (scene.face_points().normal[:, 2] == 1).all()
    hits = scene.cast([[1.25, 1.25, 1], [0.5, 1.5, 1], [2.75, 0.25, 1], [4.5, 0.25, 1]], DOWN)
    assert hits.element.tolist() == [-1, 11, 12, 14]
    np.testing.assert_allclose(hits.interpolate(points), hits.point)

    plain = SimpleNamespace(points=VERTICES, faces=np.insert(FACES, 0, 3, axis=1).ravel())
    np.testing.assert_array_equal(Object.from_pyvista(plain).arrays["faces"], FACES)
    for cells, message in [([4, 0, 1, 2], "ends within a cell"), ([4, 0, 1, 2, 99], "99")]:
        with pytest.raises(ValueError, match=message):
            Scene.from_pyvista(SimpleNamespace(points=points, faces=cells))
    assert Scene.from_pyvista(SimpleNamespace(points=points, faces=[])).triangle_count == 0


@pytest.mark.parametrize("library", ["trimesh", "open3d", "pyvista"])
def test_what_is_no_mesh_is_refused(library):
    with pytest.raises(TypeError, match="`mesh` must be a .*, not SimpleNamespace"):
        getattr(bulkcast.Scene, f"from_{library}")(SimpleNamespace(points=VERTICES))
