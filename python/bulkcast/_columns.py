"""What all results have: columns, a report, the selection of rows, and a way to pandas."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import Indices
from ._labels import Labels
from ._rows import data_frame, pick

if TYPE_CHECKING:
    import pandas
    from typing_extensions import Self

DETAILS = ("point", "normal", "uv", "face")


class _ReportTuple(NamedTuple):
    backend: str
    refined: int
    open_mesh: bool


# Dask rebuilds a dataclass from all of its fields.
@dataclass(init=False, repr=False, eq=False)
class Report(_ReportTuple):  # type: ignore[misc]
    """How a query ran. It is a named tuple of the first three.

    Attributes:
        backend: "scalar", "simd" or "gpu".
        refined: The rows with a decision that float32 left open, and exact arithmetic settled.
        open_mesh: Whether the answer depends on the inside of a mesh that is not closed.
        host_finished: Of the rows that went to a GPU, those whose answer the CPU had to finish.
        self_hits: Whether many rays hit the surface that they start or end on; see `SelfHitWarning`.
        inconsistent_orientation: Whether the answer is one that an `OrientationWarning` is about.
        skipped: The rows that `skip_invalid` gave an empty answer.
    """

    backend: str
    refined: int
    open_mesh: bool
    host_finished: int = 0
    self_hits: bool = False
    inconsistent_orientation: bool = False
    skipped: int = 0

    def __new__(  # noqa: PYI034
        cls,
        backend: str,
        refined: int,
        open_mesh: bool,
        host_finished: int = 0,
        self_hits: bool = False,
        inconsistent_orientation: bool = False,
        skipped: int = 0,
    ) -> Report:
        self = super().__new__(cls, backend, refined, open_mesh)
        self.host_finished, self.self_hits = host_finished, self_hits
        self.inconsistent_orientation, self.skipped = inconsistent_orientation, skipped
        return self


def _declared(kind: type) -> list[str]:
    """The public attributes that a class and its bases declare, those of the bases first."""
    inherited = [name for base in kind.__bases__ for name in _declared(base)]
    own = [name for name in inspect.get_annotations(kind) if name[0] != "_"]
    return list(dict.fromkeys(inherited + own))


class Result:
    """Named arrays, and the report of the query that made them.

    A mask, a slice or indices select rows, as in `hits[hits.hit]`, and `len` is that of the arrays.
    """

    _report: tuple[str, int, bool, int, bool, bool, int]
    _labels: Labels | None = None
    # The columns that the labels give.
    _LABELLED: ClassVar[tuple[str, ...]] = ()
    # A column that is always there, with one value in each row.
    _LEADING: ClassVar[str]

    def __init__(self, columns: dict[str, Any]) -> None:
        self.__dict__ = columns

    @classmethod
    def _of(cls, columns: dict[str, Any]) -> Self:
        self = cls.__new__(cls)
        self.__dict__ = columns
        return self

    @property
    def report(self) -> Report:
        """How the query ran. A selection of rows keeps that of the whole."""
        return Report(*self._report)

    def to_pandas(self) -> pandas.DataFrame:
        """A copy as a table, with the rows in C order. Needs the extra `bulkcast[pandas]`.

        A vector gives three columns, such as `point_x`, and `uv` gives `u` and `v`. Names and
        elements are there if the scene has any. What is not of one value or vector for each row,
        such as `offsets`, `contacts` or `visible`, is left out.
        """
        names = _declared(type(self))
        if self._labels is None and not vars(self).get("_is_labelled"):
            names = [name for name in names if name not in self._LABELLED]
        columns: dict[str, Any] = {name: getattr(self, name, None) for name in names}
        columns = {name: it for name, it in columns.items() if self._is_by_row(name, it)}
        columns.pop("visible", None)
        if isinstance(self, Lists):
            columns = {self._OWNER: columns[self._OWNER]} | columns
        return data_frame(columns, len(self._shape))

    @property
    def _shape(self) -> tuple[int, ...]:
        shape: tuple[int, ...] = getattr(self, self._LEADING).shape
        return shape

    def _is_by_row(self, name: str, value: object) -> bool:
        is_by_owner = isinstance(self, Lists) and name in ("count", "offsets")
        return isinstance(value, np.ndarray) and name != "_vertex_counts" and not is_by_owner

    def _complete(self) -> None:
        """Computes the columns that need the scene itself."""
        for detail in DETAILS if "_deferred" in vars(self) else ():
            getattr(self, detail)

    def _selected(self, key: Any) -> dict[str, Any]:
        """The columns of the rows that `key` selects."""
        self._complete()
        shape, columns = self._shape, dict(vars(self))
        # An error is about this array, and not one with more axes.
        pick(np.broadcast_to(False, shape), len(shape), key)
        columns.pop("offsets", None)
        for name, column in columns.items():
            if self._is_by_row(name, column):
                columns[name] = pick(column, len(shape), key)
            elif isinstance(column, Lists):
                owners = np.arange(column.count.size, dtype=np.int64).reshape(shape)
                columns[name] = column._of_owners(pick(owners, len(shape), key))
        return columns

    def __getitem__(self, key: Any) -> Self:
        return self._of(self._selected(key))

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("the result of a single row has no length")
        return self._shape[0]

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """To NumPy a result is one object, and not a sequence of rows."""
        array = np.empty((), np.object_)
        array[()] = self
        return array if dtype is None else array.astype(dtype)

    def __bool__(self) -> bool:
        return True

    def _derive(self, name: str) -> dict[str, Any]:
        """Computes the column `name`, which was put off, with any that come for free."""
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _names(self, object: Indices, instance: Indices) -> NDArray[Any]:
        if self._labels is None:
            return np.full(object.shape, "", np.object_)
        return self._labels.names(object, instance)

    def _elements(self, object: Indices, primitive: Indices) -> Indices:
        if self._labels is None:
            return primitive.copy()
        return self._labels.elements(object, primitive)

    def __getstate__(self) -> dict[str, Any]:
        self._complete()
        # The labels grow with the scene, so only what they say of these rows is kept.
        for name in self._LABELLED if self._labels else ():
            getattr(self, name)
        shared = ("_deferred", "_labels", "_topology")
        state = {name: it for name, it in vars(self).items() if name not in shared}
        return state | {"_is_labelled": True} if self._labels else state

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            for derived, column in self._derive(name).items():
                self.__dict__.setdefault(derived, column)
            # Only now, so that a thread which finds it gone finds the columns.
            if all(detail in self.__dict__ for detail in DETAILS):
                self.__dict__.pop("_deferred", None)
            return self.__dict__[name]

    def __repr__(self) -> str:
        columns = (f"{name}={it!r}" for name, it in vars(self).items() if name[0] != "_")
        return f"{type(self).__name__}({', '.join(columns)})"


class Lists(Result):
    """A result with any number of flat rows for each row of its query, which owns them."""

    count: Indices
    offsets: NDArray[np.int64]
    # The column that numbers the owners.
    _OWNER: ClassVar[str]

    def _derive(self, name: str) -> dict[str, Any]:
        if name == self._OWNER:
            return {name: np.arange(self.count.size, dtype=np.int64).repeat(self.count.ravel())}
        if name != "offsets":
            return super()._derive(name)
        if (np.diff(np.ravel(vars(self).get(self._OWNER, []))) < 0).any():
            raise AttributeError(
                f"there are no `offsets`: the rows are not sorted by {self._OWNER}"
            )
        return {name: np.concatenate([np.zeros(1, np.int64), self.count.cumsum(dtype=np.int64)])}

    def _selected(self, key: Any) -> dict[str, Any]:
        owners = getattr(self, self._OWNER)
        owners = pick(owners, owners.ndim, key)
        count = np.bincount(owners.ravel(), minlength=self.count.size).astype(np.int32)
        columns = super()._selected(key)
        return columns | {self._OWNER: owners, "count": count.reshape(self.count.shape)}

    def _of_owners(self, owners: NDArray[np.int64]) -> Self:
        """The lists of these owners, as if the query had had only their rows."""
        count = np.asarray(self.count.ravel()[owners])
        lengths = count.ravel().astype(np.int64)
        shifts = self.offsets[owners.ravel()] - (lengths.cumsum() - lengths)
        columns = Result._selected(self, np.arange(lengths.sum()) + shifts.repeat(lengths))
        columns.pop(self._OWNER, None)
        return type(self)._of(columns | {"count": count})
