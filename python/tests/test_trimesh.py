"""The intersector for trimesh, beside trimesh's own."""

import copy
import pickle

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from support import DOWN, cube, rays, torus

import bulkcast


def ours(vertices, faces):
    mesh = trimesh.Trimesh(vertices, faces)
    mesh.ray = bulkcast.trimesh.RayMeshIntersector(mesh)
    return mesh


@pytest.mark.parametrize("multiple_hits", [False, True])
def test_answers_are_those_of_trimesh(random, multiple_hits):
    mesh, batch = ours(*torus()), rays(random, 300)
    theirs = trimesh.ray.ray_triangle.RayMeshIntersector(mesh)
    found, expected = (
        it.intersects_location(*batch, multiple_hits=multiple_hits) for it in (mesh.ray, theirs)
    )
    mine, other = (np.lexsort((faces, rows)) for _, rows, faces in (found, expected))
    for column, wanted in zip(found, expected, strict=True):
        assert column.dtype == wanted.dtype
        assert_allclose(column[mine], wanted[other], atol=1e-9)
    faces, rows = mesh.ray.intersects_id(*batch, multiple_hits=multiple_hits)
    assert_array_equal([rows, faces], found[1:])
    for method in ("intersects_first", "intersects_any"):
        answers = [getattr(it, method)(*batch) for it in (mesh.ray, theirs)]
        assert_array_equal(*answers, strict=True)
    assert_array_equal(mesh.contains(batch[0]), theirs.contains_points(batch[0]), strict=True)


def test_no_hits_have_the_same_shapes():
    ray = ours(*cube()).ray
    for origins in ([[5, 5, 5]], np.empty((0, 3))):
        assert [it.shape for it in ray.intersects_location(origins, DOWN)] == [(0, 3), (0,), (0,)]


def test_shared_edges_count_once_and_borders_are_hit():
    vertices, faces = cube()
    grid = [[x, y, 2] for x in (0, 0.5, 1) for y in (0, 0.5, 1)]
    locations, rows, _ = ours(vertices, faces[10:]).ray.intersects_location(grid, [DOWN] * 9)
    assert rows.tolist() == list(range(9))
    assert_array_equal(locations, np.add(grid, DOWN))


def test_max_hits_keeps_the_nearest():
    origins = [[2, 0.01, 0.01], [0, 0.01, 0.01], [9, 9, 9]]
    locations, rows, _ = ours(*torus()).ray.intersects_location(origins, [-1, 0, 0], max_hits=3)
    assert rows.tolist() == [0, 0, 0, 1, 1]
    assert np.sign(locations[:, 0]).tolist() == [1, 1, -1, -1, -1]


def test_changes_to_the_mesh_are_followed():
    mesh, ray = ours(*cube()), ([[0.75, 0.25, 5]], [DOWN])

    def heights():
        return mesh.ray.intersects_location(*ray)[0][:, 2].tolist()

    scene = mesh.ray.scene
    assert heights() == [1, 0] and mesh.ray.scene is scene
    mesh.apply_translation([0, 0, 1])
    assert heights() == [2, 1]
    mesh.vertices[:, 2] *= 2
    assert heights() == [4, 2]
    mesh.update_faces(np.arange(12) < 10)
    assert heights() == [2]


def test_a_primitive_is_followed():
    ball = trimesh.primitives.Sphere(subdivisions=1)
    ball.ray = bulkcast.trimesh.RayMeshIntersector(mesh=ball)
    assert ball.contains([[0, 0, 2]]).tolist() == [False]
    ball.primitive.radius = 3
    assert ball.contains([[0, 0, 2]]).tolist() == [True]


def test_it_can_replace_the_intersector_of_every_new_mesh(monkeypatch):
    monkeypatch.setattr(trimesh.ray, "has_embree", False)
    intersector = bulkcast.trimesh.RayMeshIntersector
    monkeypatch.setattr(trimesh.ray.ray_triangle, "RayMeshIntersector", intersector)
    box = trimesh.primitives.Box()
    assert isinstance(box.ray, intersector) and box.contains([[0.5, 0.5, 0.5]])


def test_a_mesh_pickles_and_copies_with_its_intersector():
    mesh = ours(*cube())
    assert mesh.contains([[0.5, 0.5, 0.5]])
    twin = pickle.loads(pickle.dumps(mesh))
    twin.apply_translation([5, 0, 0])
    assert isinstance(twin.ray, bulkcast.trimesh.RayMeshIntersector)
    assert twin.contains([[5.5, 0.5, 0.5]])
    assert copy.deepcopy(mesh.ray).contains_points([[0.5, 0.5, 0.5]])


def test_rays_that_do_not_match_are_refused():
    with pytest.raises(ValueError, match=r"`ray_origins` \(2, 3\) and `ray_directions` \(3, 3\)"):
        ours(*cube()).ray.intersects_any(np.ones((2, 3)), np.ones((3, 3)))
