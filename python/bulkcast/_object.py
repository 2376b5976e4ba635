"""The objects that scenes are made of."""

from __future__ import annotations

import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _saved
from ._arrays import ALL_BITS, affine, integer, reals, words

Kind = Literal["mesh", "soup", "spheres", "boxes"]

# Each kind's arrays, with the shape of a row.
ROWS: dict[Kind, dict[str, tuple[int, ...]]] = {
    "mesh": {"vertices": (3,), "faces": (3,)},
    "soup": {"triangles": (3, 3)},
    "spheres": {"centers": (3,), "radii": ()},
    "boxes": {"lo": (3,), "hi": (3,)},
}


def _frozen(array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """A contiguous copy that cannot be made writable again."""
    return np.frombuffer(array.tobytes(), array.dtype).reshape(shape)


def _flatten(kind: Kind, given: Mapping[str, ArrayLike]) -> dict[str, NDArray[Any]]:
    """Copies of the arrays, with one leading axis each. Those of spheres and boxes broadcast."""
    rows = ROWS[kind]
    arrays: dict[str, NDArray[Any]] = {
        name: words(name, value, 0, (3,)) if name == "faces" else reals(name, value, rows[name])
        for name, value in given.items()
    }
    if kind != "mesh":
        shapes = {name: it.shape[: it.ndim - len(rows[name])] for name, it in arrays.items()}
        try:
            common = np.broadcast_shapes(*shapes.values())
        except ValueError:
            told = " and ".join(f"`{name}` {shape}" for name, shape in shapes.items())
            raise ValueError(f"the rows of {told} do not broadcast together") from None
        arrays = {name: np.broadcast_to(it, common + rows[name]) for name, it in arrays.items()}
    return {name: _frozen(array, (-1, *rows[name])) for name, array in arrays.items()}


class Object:
    """A mesh, or a set of triangles, spheres or boxes, to put in a `Scene`.

    It holds its own copy of the numbers, and never changes. Leading axes are flattened in C order,
    and a primitive's index is its row. Values are checked when a scene is built.

    Every constructor takes two keywords:

    - `transform`, an affine matrix of shape (4, 4) or (3, 4), places the object. It is evaluated
      in float64. Spheres take only similarities, and boxes only maps that keep the axes.
    - `mask` shows the object only to rays and points whose mask shares one of its 32 bits.
    """

    __slots__ = ("_arrays", "_kind", "_mask", "_transform")
    _arrays: dict[str, NDArray[Any]]
    _kind: Kind
    _mask: int
    _transform: NDArray[np.float64] | None

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("use Object.mesh, .soup, .spheres, .boxes or .load")

    @classmethod
    def _of(
        cls, kind: Kind, arrays: dict[str, NDArray[Any]], transform: ArrayLike | None, mask: int
    ) -> Object:
        self = cls.__new__(cls)
        self._kind, self._arrays, self._mask = kind, arrays, integer("mask", mask, 0, ALL_BITS)
        self._transform = (
            None if transform is None else _frozen(affine("transform", transform), (4, 4))
        )
        return self

    @classmethod
    def mesh(
        cls,
        vertices: ArrayLike,
        faces: ArrayLike,
        *,
        transform: ArrayLike | None = None,
        mask: int = ALL_BITS,
    ) -> Object:
        """An indexed mesh: each row of `faces` names three rows of `vertices`."""
        arrays = _flatten("mesh", {"vertices": vertices, "faces": faces})
        return cls._of("mesh", arrays, transform, mask)

    @classmethod
    def soup(
        cls, triangles: ArrayLike, *, transform: ArrayLike | None = None, mask: int = ALL_BITS
    ) -> Object:
        """Triangles with their own corners, of shape (..., 3, 3)."""
        return cls._of("soup", _flatten("soup", {"triangles": triangles}), transform, mask)

    @classmethod
    def spheres(
        cls,
        centers: ArrayLike,
        radii: ArrayLike,
        *,
        transform: ArrayLike | None = None,
        mask: int = ALL_BITS,
    ) -> Object:
        """Spheres. The arrays broadcast, so one radius can serve for all."""
        arrays = _flatten("spheres", {"centers": centers, "radii": radii})
        return cls._of("spheres", arrays, transform, mask)

    @classmethod
    def boxes(
        cls,
        lo: ArrayLike,
        hi: ArrayLike,
        *,
        transform: ArrayLike | None = None,
        mask: int = ALL_BITS,
    ) -> Object:
        """Axis-aligned boxes, from their least and greatest corners."""
        return cls._of("boxes", _flatten("boxes", {"lo": lo, "hi": hi}), transform, mask)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        transform: ArrayLike | None = None,
        mask: int = ALL_BITS,
    ) -> Object:
        """The geometry in an OBJ, STL, PLY, OFF, glTF, PDB, mmCIF, CSV or .npy file.

        Raises:
            OSError: If the file cannot be read.
            ValueError: If its content is bad. The message names the place.
        """
        kind, numbers, faces = _native.load(os.fsdecode(path))
        given: dict[str, ArrayLike]
        if kind == "mesh":
            given = {"vertices": numbers.reshape(-1, 3), "faces": faces.reshape(-1, 3)}
        elif kind == "soup":
            given = {"triangles": numbers.reshape(-1, 3, 3)}
        elif kind == "spheres":
            given = {"centers": numbers.reshape(-1, 4)[:, :3], "radii": numbers[3::4]}
        else:
            given = {"lo": numbers.reshape(-1, 6)[:, :3], "hi": numbers.reshape(-1, 6)[:, 3:]}
        return cls._of(kind, _flatten(kind, given), transform, mask)

    @property
    def kind(self) -> Kind:
        """The name of the constructor: "mesh", "soup", "spheres" or "boxes"."""
        return self._kind

    @property
    def arrays(self) -> Mapping[str, NDArray[Any]]:
        """The read-only numbers, before the transform, named as that constructor's arguments."""
        return MappingProxyType(self._arrays)

    @property
    def transform(self) -> NDArray[np.float64] | None:
        """The read-only matrix, of shape (4, 4), if there is one."""
        return self._transform

    @property
    def mask(self) -> int:
        """The object's 32 bits."""
        return self._mask

    def _changed(self, changes: Mapping[str, Any]) -> Object:
        """This object with other numbers, for as many primitives."""
        given = {name: value for name, value in changes.items() if value is not None}
        transform, mask = given.pop("transform", self._transform), given.pop("mask", self._mask)
        arrays = dict(self._arrays) if given else self._arrays
        for name, value in given.items():
            if name not in arrays or name == "faces":
                raise TypeError(f"an object of kind {self._kind!r} has no `{name}` to update")
            row, shape = ROWS[self._kind][name], arrays[name].shape
            array = reals(name, value, row)
            if array.shape == row and self._kind in ("spheres", "boxes"):
                array = np.broadcast_to(array, shape)
            if (rows := len(array.reshape(-1, *row))) != shape[0]:
                raise ValueError(f"`{name}` has {rows} rows, but {shape[0]} are expected")
            arrays[name] = _frozen(array, shape)
        return self._of(self._kind, arrays, transform, mask)

    def __getstate__(self) -> dict[str, Any]:
        return _saved.stamp(
            kind=self._kind,
            arrays={name: _saved.pack(array) for name, array in self._arrays.items()},
            transform=None if self._transform is None else self._transform.tolist(),
            mask=self._mask,
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        _saved.check(state)
        arrays = {name: _saved.unpack(packed) for name, packed in state["arrays"].items()}
        kind = state["kind"]
        whole = self._of(kind, _flatten(kind, arrays), state["transform"], state["mask"])
        for name in Object.__slots__:
            setattr(self, name, getattr(whole, name))

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in self._arrays.items())
        return f"<Object.{self._kind}: {shapes}>"
