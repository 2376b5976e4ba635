"""The parts of an assembly that run into each other, or are too close.

Usage: python python/examples/clash_report.py [ASSEMBLY.glb [CLEARANCE]]
"""

import sys

import generated
import numpy as np
import pictures

import bulkcast

path = sys.argv[1] if sys.argv[1:] else generated.assembly()
clearance = float(sys.argv[2]) if sys.argv[2:] else 2.0

scene = bulkcast.Scene.load(path, parts=True)
found = scene.clashes(clearance)
is_close = found.distance > 0  # the others overlap, or only touch
for row in np.flatnonzero(found.overlap | is_close):
    how = "overlap" if found.overlap[row] else f"are {found.distance[row]:.3g} apart"
    print(f"{found.a_name[row]} and {found.b_name[row]} {how} at {found.point_a[row].round(1)}")

print(f"{np.sum(~found.overlap & ~is_close)} other pairs only touch")
names = np.stack([found.a_name, found.b_name], axis=1)
marks = {"too close": ("gold", names[is_close]), "overlaps": ("tomato", names[found.overlap])}
pictures.save_marked("clash_report.png", pictures.look_at(scene, (0.3, -1, 0.6)), marks)
