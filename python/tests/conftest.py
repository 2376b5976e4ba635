"""Scenes and rays that the tests share."""

import numpy as np
import pytest
from support import torus

import bulkcast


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
