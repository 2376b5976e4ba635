"""The area of a protein that water can reach, by Shrake and Rupley's method.

Usage: python python/examples/protein_area.py [PROTEIN.pdb]
"""

import sys

import generated
import numpy as np
import pictures

import bulkcast

atoms = bulkcast.Object.load(sys.argv[1]) if sys.argv[1:] else generated.protein()

centers, radii = atoms.arrays["centers"], atoms.arrays["radii"] + 1.4  # grown by water's radius
scene = bulkcast.Scene.spheres(centers, radii)
dots = centers[:, None] + radii[:, None, None] * bulkcast.directions.sphere(100)
is_buried = scene.contains(dots, ignore_surface=True)  # in an atom other than its own
areas = 4 * np.pi * radii**2 * (1 - is_buried.mean(axis=1))

print(f"{areas.sum():.0f} Å² of {len(areas)} atoms are accessible")
view = pictures.look_at(scene)
pictures.save("protein_area.png", view, areas[view.primitive[view.hit]], "an atom's area in Å²")
