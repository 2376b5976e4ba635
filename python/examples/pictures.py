"""What the examples share to draw their answers. It needs Matplotlib."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import ArrayLike, NDArray

from bulkcast import Grid, Hits, Scene, Sensor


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
    shade = _shade(view)
    shade += is_grey * (0.15 + shade)
    axes.imshow(np.dstack([np.zeros((*shade.shape, 3)), shade]), interpolation="nearest")
    axes.set_axis_off()
    figure.colorbar(shown, figure.add_axes((0.86, 0.1, 0.025, 0.8)), label=label)
    _write(figure, name)


def save_marked(name: str, view: Hits, marks: Mapping[str, tuple[str, ArrayLike]]) -> None:
    """Draws the scene in grey. Each mark is a colour, and the names of the parts that get it."""
    image = np.where(view.hit[..., None], [0.85, 0.85, 0.85], 1.0)
    for color, names in marks.values():
        image[np.isin(view.name, names)] = to_rgb(color)
    figure = Figure(figsize=(6.4, 4))
    axes = figure.add_axes((0, 0, 0.84, 1))
    axes.imshow(image * (1 - _shade(view)[..., None]), interpolation="nearest")
    axes.set_axis_off()
    keys = [Patch(color=color, label=label) for label, (color, _) in marks.items()]
    figure.legend(handles=keys[::-1], loc="center right", frameon=False)
    _write(figure, name)


def save_slices(name: str, grid: Grid, fields: Mapping[str, NDArray[Any]]) -> None:
    """Draws the middle layers of signed distance fields side by side, under their titles."""
    layers = [field[:, :, len(grid.z) // 2].T for field in fields.values()]
    most = max(abs(layer).max() for layer in layers)
    figure = Figure(figsize=(7.2, 3), layout="constrained")
    for axes, title, layer in zip(figure.subplots(1, len(layers)), fields, layers, strict=True):
        shown = axes.pcolormesh(grid.x, grid.y, layer, cmap="RdBu", vmin=-most, vmax=most)
        axes.contour(grid.x, grid.y, layer, [0], colors="black", linewidths=0.6)
        axes.set(title=title, aspect="equal", xticks=[], yticks=[])
    figure.colorbar(shown, ax=figure.axes, label="signed distance", shrink=0.8)
    _write(figure, name)


def _shade(view: Hits) -> NDArray[np.float64]:
    return np.asarray(0.4 * (1 - np.abs(np.nan_to_num(view.normal @ [-0.36, -0.48, 0.8], nan=1))))


def _write(figure: Figure, name: str) -> None:
    figure.savefig(name)
    print(f"drawn in {name}", file=sys.stderr)
