"""What a file calls an object, its instances and its primitives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import Indices
from ._interpolation import Topology

if TYPE_CHECKING:
    from ._object import Object


class Label(NamedTuple):
    """An object's name, those of all its instances or none, and any elements of its primitives."""

    name: str = ""
    instances: tuple[str, ...] = ()
    elements: Indices | None = None


NO_LABEL = Label()


class _once:
    """As `functools.cached_property`, without its lock, which a fork could inherit while held."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self.compute = compute

    def __get__(self, owner: object, _: type) -> Any:
        return vars(owner).setdefault(self.compute.__name__, self.compute(owner))


def _lengths_and_starts(lists: Sequence[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    lengths = np.array([len(each) for each in lists], np.int64)
    return lengths, lengths.cumsum() - lengths


class Labels:
    """Those of a scene's objects. The tables to look rows up in are made when first needed."""

    def __init__(self, labels: Iterable[Label]) -> None:
        # The last serves for the index -1.
        self._labels = (*labels, NO_LABEL)

    @_once
    def _names(self) -> tuple[NDArray[Any], ...]:
        lists = [[own or it.name for own in it.instances] or [it.name] for it in self._labels]
        table = np.array([name for each in lists for name in each], np.object_)
        return table, *_lengths_and_starts(lists)

    @_once
    def _elements(self) -> tuple[NDArray[Any], ...]:
        none = np.empty(0, np.int32)
        lists = [none if it.elements is None else it.elements for it in self._labels]
        return np.concatenate(lists), *_lengths_and_starts(lists)

    def names(self, object: Indices, instance: Indices) -> NDArray[Any]:
        """The name of each row's instance, or else of its object. It is empty where there is none."""
        table, lengths, starts = self._names
        return np.asarray(table[starts[object] + instance * (lengths[object] > 1)], np.object_)

    def elements(self, object: Indices, primitive: Indices) -> Indices:
        """The file's own polygon or atom for each row, or the primitive if its object has none."""
        table, lengths, starts = self._elements
        found, rows = primitive.copy(), (lengths[object] > 0) & (primitive >= 0)
        found[rows] = table[starts[object[rows]] + primitive[rows]]
        return found


class Objects(tuple["Object | None", ...]):
    """Those of one state of a scene. The native code gives each answer what it needs of them."""

    @_once
    def labels(self) -> Labels | None:
        """`None` if no object has one."""
        labels = [NO_LABEL if it is None else it._label for it in self]
        return Labels(labels) if any(label is not NO_LABEL for label in labels) else None

    @_once
    def topology(self) -> Topology:
        """An update never changes it."""
        return Topology(self)

    def keep_labels_of(self, other: Objects) -> None:
        """Saves making them and the topology again, if they are known to be the same."""
        vars(self).update(vars(other))

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)
