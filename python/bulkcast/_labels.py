"""What a file calls an object, its instances and its primitives."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Indices

# An object's name, those of its instances or none, and its primitives' elements if it has any.
Label = tuple[str, tuple[str, ...], Indices | None]
NO_LABEL: Label = ("", (), None)


def scene_labels(objects: Iterable[Any]) -> tuple[Label, ...]:
    """That of each index, or none at all if no object has one."""
    labels = tuple(NO_LABEL if it is None else it._label for it in objects)
    return labels if any(label is not NO_LABEL for label in labels) else ()


def _starts(lengths: list[int]) -> NDArray[np.int64]:
    return np.cumsum([0, *lengths], dtype=np.int64)


def names(labels: tuple[Label, ...], object: Indices, instance: Indices) -> NDArray[Any]:
    """The name of each row's instance, or else of its object. It is empty where there is none."""
    lists = [each or (name,) for name, each, _ in labels] + [("",)]
    table = np.array([name for each in lists for name in each], dtype=np.object_)
    owner = np.where(object < len(labels), object, -1)
    starts = _starts([len(each) for each in lists])[:-1]
    has_several = np.array([len(each) > 1 for each in lists])
    return np.asarray(table[starts[owner] + instance * has_several[owner]], dtype=np.object_)


def elements(labels: tuple[Label, ...], object: Indices, primitive: Indices) -> Indices:
    """The file's own polygon or atom for each row. It is the primitive if its object has none."""
    lists = [np.empty(0, np.int32) if each is None else each for *_, each in labels]
    found = np.array(primitive)
    if any(len(each) for each in lists):
        rows = np.array([len(each) > 0 for each in lists])[object] & (primitive >= 0)
        starts = _starts([len(each) for each in lists])
        found[rows] = np.concatenate(lists)[starts[object[rows]] + primitive[rows]]
    return found
