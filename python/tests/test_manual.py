"""Every `python` block of the manual runs. Those of one page share their variables.

A `py` block is an excerpt of a program in `python/examples`, which the test of that program checks.
"""

import doctest
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest
from support import cube

import bulkcast

ROOT = Path(__file__).parents[2]
BLOCKS = re.compile(r"(?ms)^( *)```(python|py)\n(.*?)^\1```")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture
def given(tmp_path, monkeypatch):
    """Writes the files that examples take as given, and returns such variables."""
    monkeypatch.chdir(tmp_path)
    vertices, faces = cube()
    with open("city.obj", "w") as file:
        np.savetxt(file, vertices * 10, "v %g %g %g")
        np.savetxt(file, faces + 1, "f %d %d %d")
    Path("trees.csv").write_text("id,east,north,height\nT1,20,5,4\nT2,30,5,6\n")
    Path("scan.csv").write_text("x,y,z\n5,5,11\n5,5,12\n")
    return {"np": np, "bulkcast": bulkcast, "vertices": vertices, "faces": faces}


@pytest.mark.parametrize(
    "page", [it for it in PAGES if BLOCKS.search(it.read_text("utf-8"))], ids=lambda it: it.name
)
def test_the_examples_of_a_page_run(page, given):
    text = page.read_text("utf-8")
    programs = [it.read_text("utf-8") for it in ROOT.glob("python/examples/*.py")]
    for block in BLOCKS.finditer(text):
        source, line = textwrap.dedent(block[3]), text.count("\n", 0, block.start(3))
        if block[2] == "py":
            assert any(source in program for program in programs), f"{page.name}, line {line}"
        else:
            exec(compile("\n" * line + source, str(page), "exec"), given)  # noqa: S102


def test_the_example_of_the_package_runs():
    assert doctest.testmod(bulkcast) == (0, 4)
