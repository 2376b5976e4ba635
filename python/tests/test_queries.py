"""Each query and option reaches the library, and comes back in the right columns."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DOWN, MANY, assert_same, cube, moved, rays, torus

import bulkcast
from bulkcast import Object, Scene


def brute_force(triangles, origins, directions):
    """The `t` of every ray on every triangle, infinite for a miss."""
    a, b, c = triangles[:, 0], triangles[:, 1], triangles[:, 2]
    across, offset = np.cross(directions[:, None], c - a), origins[:, None] - a
    up, scale = np.cross(offset, b - a), 1 / ((b - a) * across).sum(-1)
    u, v = (offset * across).sum(-1) * scale, (directions[:, None] * up).sum(-1) * scale
    t = ((c - a) * up).sum(-1) * scale
    return np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t >= 0), t, np.inf)


def test_ray_queries_agree_with_brute_force(backend, random):
    vertices, faces = torus(5)
    scene, (origins, directions) = Scene.mesh(vertices, faces, backend=backend), rays(random, MANY)
    t = brute_force(vertices[faces], origins, directions)
    hit = np.isfinite(t).any(1)

    hits = scene.cast(origins, directions)
    assert hits.report.backend == ("simd" if backend == "auto" else backend)
    assert_array_equal(hits.hit, hit)
    assert_array_equal(hits.primitive, np.where(hit, t.argmin(1), -1))
    assert_allclose(hits.t, t.min(1), rtol=1e-8)
    expected = origins[hit] + t.min(1)[hit, None] * directions[hit]
    assert_allclose(hits.point[hit], expected, atol=1e-9)
    assert_array_equal(scene.any(origins, directions), hit)
    assert_array_equal(scene.count(origins, directions), np.isfinite(t).sum(1))

    crossings, ordered = scene.all(origins, directions), np.sort(t, axis=1)
    assert_allclose(crossings.t, ordered[np.isfinite(ordered)], rtol=1e-8)
    assert_array_equal(crossings.ray, np.nonzero(np.isfinite(ordered))[0])
    assert_array_equal(crossings.primitive, t.argsort(1)[np.isfinite(ordered)])
    assert_array_equal(crossings.point[crossings.offsets[:-1][hit]], hits.point[hit])


def test_a_hit_and_a_miss_fill_every_column():
    hits = Scene.mesh(*cube()).cast([[0.75, 0.25, 3], [2, 2, 3]], DOWN)
    nowhere = [np.nan] * 3
    expected = {
        "hit": [True, False],
        "t": [2, np.inf],
        "primitive": [10, -1],
        "object": [0, -1],
        "front": [True, False],
        "point": [[0.75, 0.25, 1], nowhere],
        "normal": [[0, 0, 1], nowhere],
        "uv": [[0.5, 0.25], nowhere[:2]],
        "face": [-1, -1],
    }
    for name, values in expected.items():
        assert_array_equal(getattr(hits, name), values, name)


def test_ranges_segments_sides_and_solid():
    ball, above = Scene.spheres([0, 0, 0], 1), [0, 0, 3]
    assert ball.cast(above, DOWN, tmin=[0, 2, 3, 5]).t.tolist() == [2, 2, 4, math.inf]
    assert ball.any(above, DOWN, tmax=[np.nextafter(2, 0), 2]).tolist() == [False, True]
    assert ball.cast(above, ends=[[0, 0, 1], [0, 0, 2]]).t.tolist() == [1, math.inf]
    assert ball.count(above, ends=[[0, 0, 0], [0, 0, -2]]).tolist() == [1, 2]
    assert ball.cast(above, DOWN, sides="back").t == 4
    assert not ball.any([0, 0, 0], DOWN, sides="front")
    assert [ball.cast([0, 0, 0], DOWN, solid=it).t for it in (False, True)] == [1, 0]


def test_a_box_names_its_faces():
    inward = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]])
    hits = Scene.boxes([-1, -1, -1], [1, 1, 1]).cast(-3 * inward, inward)
    assert hits.face.tolist() == [0, 1, 2, 3, 4, 5]
    assert_array_equal(hits.normal, -inward)


def test_objects_have_transforms_and_masks(backend):
    vertices, faces = cube()
    objects = [
        Object.mesh(vertices, faces, mask=1),
        Object.spheres([0.75, 0.25, 0], 0.5, transform=moved(z=3), mask=2),
        Object.boxes([0, 0, 0], [1, 1, 1], transform=moved(z=5)[:3], mask=4),
        Object.soup(vertices[faces], transform=moved(z=7), mask=1 << 31),
    ]
    scene, above = Scene(objects, backend=backend), [0.75, 0.25, 10]
    assert (scene.triangle_count, scene.sphere_count, scene.box_count) == (24, 1, 1)
    assert scene.bounds.tolist() == [[0, -0.25, 0], [1.25, 1, 8]]
    hits = scene.cast(above, DOWN, masks=[1, 3, 7, 2**32 - 1, 8])
    assert hits.object.tolist() == [0, 1, 2, 3, -1]
    assert_allclose(hits.point[:4, 2], [1, 3.5, 6, 8])
    behind = scene.cast(above, DOWN, masks=7, ignore=hits.primitive, ignore_object=hits.object)
    assert behind.object.tolist() == [2, 2, 1, 2, 2]
    assert scene.all(above, DOWN).object.tolist() == [3, 3, 2, 2, 1, 1, 0, 0]
    assert scene.contains([0.5, 0.5, 5.5], masks=[4, 3]).tolist() == [True, False]
    assert scene.nearest(above, masks=[1, 2]).object.tolist() == [0, 1]


def test_contains_and_nearest(backend):
    scene = Scene.mesh(*cube(), backend=backend)
    points = [[0.5, 0.5, 0.75], [0.5, 0.5, 1], [0.5, 0.5, 3]]
    assert scene.contains(points).tolist() == [True, True, False]
    assert scene.locate(points).on_surface.tolist() == [False, True, False]
    assert_allclose(scene.nearest(points).distance, [0.25, 0, 2])
    assert_allclose(scene.nearest(points).point, [[0.5, 0.5, 1]] * 3)
    near = scene.nearest(points, signed=True, max_distance=[1, 0, 1.5])
    assert_allclose(near.distance, [-0.25, 0, np.inf])
    assert near.found.tolist() == [True, True, False]
    assert near.primitive[2] == -1


def test_the_fill_rule_decides_where_parts_overlap():
    vertices, faces = cube()
    scene = Scene.soup([vertices[faces], vertices[faces] + 0.5])
    both = [0.7, 0.8, 0.9]
    assert [scene.contains(both, rule=rule) for rule in ("even-odd", "nonzero")] == [False, True]
    assert scene.nearest(both, signed=True, rule="nonzero").distance < 0


def test_an_open_mesh_warns_at_the_callers_line():
    vertices, faces = cube()
    scene = Scene.mesh(vertices, faces[:-1])
    assert not scene.is_closed
    scene.nearest([0, 0, 0])
    for query in (scene.contains, scene.locate, lambda it: scene.nearest(it, signed=True)):
        with pytest.warns(bulkcast.OpenMeshWarning, match='rule="winding"') as caught:
            query([0.5, 0.5, 0.5])
        assert [warning.filename for warning in caught] == [__file__]
        assert bulkcast.last_report().open_mesh


def test_the_report_sums_over_the_whole_batch():
    scene, corner = Scene.mesh(*cube()), np.broadcast_to([1.0, 1.0, 2.0], (MANY, 3))
    assert scene.cast(corner, DOWN).report == ("simd", MANY, False)
    scene.any([5, 5, 5], DOWN)
    assert bulkcast.last_report() == ("simd", 0, False)


def test_bounce_origins_are_on_the_near_side(ring, random):
    origins, directions = rays(random, 50, 100)
    bounces = ring.bounce_origins(origins, directions)
    assert_same(bounces, ring.cast(origins, directions))
    found = bounces.found
    assert_array_equal(found, bounces.hit)
    assert np.isnan(bounces.origin[~found]).all()
    assert_allclose(bounces.origin[found], bounces.point[found], atol=1e-9)
    assert not ring.any(origins[found], ends=bounces.origin[found]).any()
    assert ring.any(origins[found], ends=bounces.point[found], end_on_surface=False).any()


def test_pairs_broadcast_rays_against_primitives(backend, random):
    (vertices, faces), (origins, directions) = torus(5), rays(random, 201, 1)
    table = bulkcast.pairs(origins, directions, triangles=vertices[faces], backend=backend)
    assert table.report.backend == ("simd" if backend == "auto" else backend)
    assert_allclose(table.t, brute_force(vertices[faces], origins[:, 0], directions[:, 0]), 1e-8)

    balls = bulkcast.pairs([0, 0, 3], ends=[0, 0, -1], spheres=([0, 0, 0], [1, 2]), backend=backend)
    assert_allclose(balls.t, [0.5, 0.25])
    box = bulkcast.pairs([0, 0, 3], DOWN, boxes=([0, 0, 0], [1, 1, 1]), sides="back")
    assert (box.t, box.face, box.point.tolist()) == (3, 4, [0, 0, 0])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_cameras_and_lidars_make_images(dtype):
    floor = Scene.boxes([-9, -9, -1], [9, 9, 0])
    seen = floor.cast(*bulkcast.pinhole([0, 0, 1], [0, 0, 0], math.pi / 2, (4, 2), dtype=dtype))
    assert_allclose(seen.point[0, 0], [-1.5, 0.5, 0], atol=1e-6)
    origins, _ = bulkcast.orthographic([0, 0, 1], [0, 0, 0], 2, (4, 2), up=[1, 0, 0], dtype=dtype)
    assert (origins.shape, origins.dtype) == ((2, 4, 3), dtype)
    assert origins[0, 0].tolist() == [0.5, 1.5, 1]
    scan = floor.cast(*bulkcast.lidar([-math.pi / 6, 0.1], 4, pose=moved(z=2), dtype=dtype))
    assert_allclose(scan.t, [[4] * 4, [np.inf] * 4], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("quad.obj", "v 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\nf 1 2 3 4\n", "mesh"),
        ("soup.csv", "0,0,1,2,0,1,0,2,1\n5,5,5,6,5,5,5,6,5\n", "soup"),
        ("balls.csv", "9,9,9,2\n0.25,0.5,0.5,0.5\n", "spheres"),
        ("boxes.csv", "7,7,7,8,8,8\n0,0,-1,2,3,1\n", "boxes"),
    ],
)
def test_files_load(tmp_path, name, text, kind):
    (tmp_path / name).write_text(text)
    scene = Scene.load(tmp_path / name)
    assert scene.objects[0].kind == kind
    assert_allclose(scene.cast([0.25, 0.5, 3], DOWN).t, 2)


def test_backends_are_listed():
    assert [backend.name for backend in bulkcast.backends()] == ["scalar", "simd", "gpu"]
