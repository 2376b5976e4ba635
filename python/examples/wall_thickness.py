"""The thickness of a part at each of its vertices.

Usage: python python/examples/wall_thickness.py [PART.ply]
"""

import sys

import generated
import numpy as np
import pictures

import bulkcast

part = bulkcast.Object.load(sys.argv[1]) if sys.argv[1:] else generated.part()

scene = bulkcast.Scene([part])
vertices = scene.vertex_points()
thickness = scene.cast(vertices.point, -vertices.normal, start_on_surface=True).t

print(f"the thinnest wall is {thickness.min():.3g}, and the median {np.median(thickness):.3g}")
view = pictures.look_at(scene)
faces = part.arrays["faces"] if part.kind == "mesh" else np.arange(len(thickness)).reshape(-1, 3)
weights = np.column_stack([1 - view.uv[view.hit].sum(axis=1), view.uv[view.hit]])
values = (weights * thickness[faces[view.primitive[view.hit]]]).sum(axis=1)
pictures.save("wall_thickness.png", view, values, "thickness", 2 * float(np.median(thickness)))
