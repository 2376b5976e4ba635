"""Scenes and rays that the tests share."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from support import torus

import bulkcast

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(params=["auto", "scalar", "simd", "gpu"])
def backend(request):
    """Each backend. A GPU that does not open is a failure."""
    return request.param


@pytest.fixture
def ring():
    return bulkcast.Scene.mesh(*torus())


@pytest.fixture
def random():
    return np.random.default_rng(6)


@pytest.fixture(autouse=True)
def default_threads():
    yield
    bulkcast.set_threads(None)


@pytest.fixture
def example(tmp_path, monkeypatch):
    """Runs an example, checks its picture and its lines on a page, and gives its variables."""

    def run(name, page):
        monkeypatch.chdir(tmp_path)
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setattr(sys, "argv", [name])
        names = runpy.run_path(str(EXAMPLES / f"{name}.py"))
        red, _, blue, _ = np.moveaxis(imread(f"{name}.png")[:, :500], -1, 0)
        assert np.mean(abs(red - blue) > 0.1) > 0.03
        manual = (EXAMPLES.parents[1] / "docs" / page).read_text("utf-8")
        shown = re.search(rf"(?ms)examples/{name}\.py.*?^```py\n(.*?)^```", manual)[1]
        assert shown in (EXAMPLES / f"{name}.py").read_text("utf-8")
        return names

    return run
