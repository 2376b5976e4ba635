"""Answers point queries with Open3D for the comparison program, one command a line.

The folder in the first argument holds raw `vertices`, `faces` and `points`. The commands
`contains` and `nearest` run that query on one thread; `save` writes the last answers there.
"""

import sys
from pathlib import Path

import numpy as np
import open3d


def main() -> None:
    folder = Path(sys.argv[1])

    def table(name: str, dtype: type) -> open3d.core.Tensor:
        return open3d.core.Tensor(np.fromfile(folder / name, dtype).reshape(-1, 3))

    scene = open3d.t.geometry.RaycastingScene(nthreads=1)
    scene.add_triangles(table("vertices", np.float32), table("faces", np.uint32))
    points = table("points", np.float32)
    queries = {"contains": scene.compute_occupancy, "nearest": scene.compute_distance}
    answers = scene.compute_distance(points[:1], nthreads=1)
    print("ready", flush=True)
    for line in sys.stdin:
        if line.strip() == "save":
            answers.numpy().astype(np.float32).tofile(folder / "answers")
        else:
            answers = queries[line.strip()](points, nthreads=1)
        print("ready", flush=True)


if __name__ == "__main__":
    main()
