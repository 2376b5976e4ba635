"""Choosing among graphics adapters."""

import os
import pickle
import subprocess
import sys

import pytest

import bulkcast
from bulkcast import BackendError, Scene


def test_a_scene_keeps_the_adapter_that_it_was_given():
    first = bulkcast.adapters()[0]
    assert first.name == "gpu:0"
    for name in (first.name, "gpu:" + first.device.upper()):
        scene = pickle.loads(pickle.dumps(Scene.spheres([0, 0, 3], 1, backend=name)))
        hits = scene.cast([0, 0, 0], [0, 0, 1])
        assert (scene.backend, hits.report.backend, hits.t) == (name, "gpu", 2)
    with pytest.raises(BackendError, match=r"no graphics adapter matches .*: the choices are 0 \("):
        Scene.spheres([0, 0, 3], 1, backend="gpu:abacus")


@pytest.mark.parametrize(("name", "is_found"), [("0", True), ("abacus", False)])
def test_the_environment_chooses_for_a_whole_process(name, is_found, tmp_path):
    code = "import bulkcast; bulkcast.Scene.spheres([0, 0, 3], 1, backend='gpu')"
    environment = {**os.environ, "WGPU_ADAPTER_NAME": name}
    run = subprocess.run(
        [sys.executable, "-c", code],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        check=False,
    )
    assert (run.returncode == 0, b"abacus" in run.stderr) == (is_found, not is_found)
