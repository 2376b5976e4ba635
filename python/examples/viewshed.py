"""The parts of a terrain that a tower of 30 m sees.

Usage: python python/examples/viewshed.py [TERRAIN.ply]
"""

import sys

import generated
import numpy as np
import pictures

import bulkcast

scene = bulkcast.Scene.load(sys.argv[1]) if sys.argv[1:] else bulkcast.Scene([generated.terrain()])

cells = scene.face_points()
tower = cells.point[cells.point[:, 2].argmax()] + [0, 0, 30]
is_seen = ~scene.any(tower, ends=cells.point, end_on_surface=True)

print(f"{is_seen.sum()} of {is_seen.size} faces are seen, {cells.area[is_seen].sum():.0f} m²")
view = pictures.look_at(scene)
distances = np.where(is_seen, np.linalg.norm(cells.point - tower, axis=1) / 1000, np.inf)
pictures.save(
    "viewshed.png", view, distances[view.primitive[view.hit]], "km from the tower, if seen"
)
