"""What the examples share to draw their answers. It needs Matplotlib."""

import sys

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from bulkcast import Hits, Scene, Sensor


def look_at(scene: Scene, way: ArrayLike = (0.5, -1, 0.8)) -> Hits:
    """What an eye sees of the whole scene from that side."""
    assert scene.bounds is not None
    middle, size = scene.bounds.mean(0), float(np.linalg.norm(np.ptp(scene.bounds, axis=0)))
    eye = middle + size * np.asarray(way) / np.linalg.norm(way)
    return scene.scan(Sensor.orthographic(eye, middle, 0.75 * size, (560, 420)), details=True)


def save(name: str, view: Hits, values: ArrayLike, label: str, most: float | None = None) -> None:
    """Draws a value for each pixel that has hit, or grey if it is infinite. Slopes are shaded."""
    image = np.full(view.t.shape, np.nan)
    image[view.hit] = values
    is_grey = view.hit & ~np.isfinite(image)
    figure = Figure(figsize=(6.4, 4))
    axes = figure.add_axes((0, 0, 0.84, 1))
    shown = axes.imshow(image, vmin=0, vmax=most, interpolation="nearest")
    shade = 0.4 * (1 - np.abs(np.nan_to_num(view.normal @ [-0.36, -0.48, 0.8], nan=1)))
    shade += is_grey * (0.15 + shade)
    axes.imshow(np.dstack([np.zeros((*shade.shape, 3)), shade]), interpolation="nearest")
    axes.set_axis_off()
    figure.colorbar(shown, figure.add_axes((0.86, 0.1, 0.025, 0.8)), label=label)
    figure.savefig(name)
    print(f"drawn in {name}", file=sys.stderr)
