"""The thickness of a part at each of its faces and vertices.

Usage: python python/examples/wall_thickness.py [PART.ply]
"""

import sys

import generated
import numpy as np
import pictures

import bulkcast

scene = bulkcast.Scene.load(sys.argv[1]) if sys.argv[1:] else bulkcast.Scene([generated.part()])

faces, vertices = scene.face_points(), scene.vertex_points()
at_faces = scene.cast(faces.point, -faces.normal, start_on_surface=True).t
at_vertices = scene.cast(vertices.point, -vertices.normal, start_on_surface=True).t

print(f"the least is {at_faces.min():.3g} at a face, and {at_vertices.min():.3g} at a vertex")
view, most = pictures.look_at(scene), 2 * float(np.median(at_faces))
pictures.save("wall_thickness.png", view, at_faces[view.primitive[view.hit]], "thickness", most)
