"""A signed distance field from a scan with holes.

Usage: python python/examples/scan_distance.py [SCAN.ply]
"""

import sys
import warnings

import generated
import numpy as np
import pictures

import bulkcast

scene = bulkcast.Scene.load(sys.argv[1]) if sys.argv[1:] else bulkcast.Scene([generated.scan()])
assert scene.bounds is not None

spacing = np.ptp(scene.bounds, axis=0).max() / 24
grid = bulkcast.Grid.around(scene.bounds, spacing, margin=2 * spacing)
field = scene.nearest(grid, signed=True, rule="winding").distance  # of the shape (nx, ny, nz)

volume = np.count_nonzero(field < 0) * spacing**3
print(f"{scene.edge_counts().open} edges are open, and the volume is about {volume:.3g}")

# A finer slice through the middle, to compare the two rules.
fine = bulkcast.Grid.around(scene.bounds, spacing / 4, margin=3 * spacing)
cut = bulkcast.Grid(fine.x, fine.y, scene.bounds[:, 2].mean())
by_winding = scene.nearest(cut, signed=True, rule="winding").distance
with warnings.catch_warnings():
    warnings.simplefilter("ignore", bulkcast.OpenMeshWarning)
    by_parity = np.where(scene.contains(cut), -1, 1) * abs(by_winding)
pictures.save_slices("scan_distance.png", cut, {"even-odd": by_parity, "winding": by_winding})
