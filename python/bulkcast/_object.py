"""The objects that scenes are made of."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _files, _meshes, _saved
from ._arrays import ALL_BITS, affine, integer, reals
from ._geometry import ROWS, Instances, Kind, arrays_of, flatten, frozen, instances_with
from ._heights import HeightOptions, terrain
from ._labels import NO_LABEL, Label

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _without_instance_names(label: Label) -> Label:
    return label._replace(instances=()) if label.instances else label


class Object:
    """A mesh, or a set of triangles, spheres, boxes or capsules, to put in a `Scene`.

    It holds its own copy of the numbers, and never changes. Leading axes are flattened in C order,
    and a primitive's index is its row. Values are checked when a scene is built.

    Every constructor takes three keywords:

    - `transform`, an affine matrix of shape (4, 4) or (3, 4), places the object. It is evaluated
      in float64. Spheres and capsules take only similarities, and boxes only maps that keep
      the axes.
    - `mask` shows the object only to rays and points whose mask shares one of its 32 bits.
    - `world` shows it only to the rows of that world. By default it is in all.
    """

    __slots__ = ("_arrays", "_instances", "_kind", "_label", "_mask", "_transform", "_world")
    _arrays: dict[str, NDArray[Any]]
    _instances: Instances
    _kind: Kind
    _label: Label
    _mask: int
    _world: int | None
    _transform: NDArray[np.float64] | None

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("use Object.mesh, .soup, .spheres, .boxes, .capsules or .load")

    @classmethod
    def _of(
        cls,
        kind: Kind,
        arrays: dict[str, NDArray[Any]],
        transform: ArrayLike | None,
        mask: int,
        world: int | None,
    ) -> Object:
        self = cls.__new__(cls)
        self._kind, self._arrays, self._mask = kind, arrays, integer("mask", mask, 0, ALL_BITS)
        self._transform = (
            None if transform is None else frozen(affine("transform", transform), (4, 4))
        )
        self._world = None if world is None else integer("world", world, 0, ALL_BITS)
        self._instances, self._label = {}, NO_LABEL
        return self

    @classmethod
    def mesh(
        cls,
        vertices: ArrayLike,
        faces: ArrayLike,
        *,
        transform: ArrayLike | None = None,
        mask: int = ALL_BITS,
        world: int | None = None,
    ) -> Object:
        """An indexed mesh: each row of `faces` names three rows of `vertices`."""
        arrays = flatten("mesh", {"vertices": vertices, "faces": faces})
        return cls._of("mesh", arrays, transform, mask, world)

    @classmethod
    def soup(
        cls,
        triangles: ArrayLike,
        *,
        transform: ArrayLike | None = None,
        mask: int = ALL_BITS,
        world: int | None = None,
    ) -> Object:
        """Triangles with their own corners, of shape (..., 3, 3)."""
        return cls._of("soup", flatten("soup", {"triangles": triangles}), transform, mask, world)

    @classmethod
    def spheres(
        cls,
        centers: ArrayLike,
        radii: ArrayLike,
        *,
        transform: ArrayLike | None = None,
        mask: int = ALL_BITS,
        world: int | None = None,
    ) -> Object:
        """Spheres. The arrays broadcast, so one radius can serve for all."""
        arrays = flatten("spheres", {"centers": centers, "radii": radii})
        return cls._of("spheres", arrays, transform, mask, world)

    @classmethod
    def boxes(
        cls,
        lo: ArrayLike,
        hi: ArrayLike,
        *,
        transform: ArrayLike | None = None,
        mask: int = ALL_BITS,
        world: int | None = None,
    ) -> Object:
        """Axis-aligned boxes, from their least and greatest corners."""
        return cls._of("boxes", flatten("boxes", {"lo": lo, "hi": hi}), transform, mask, world)

    @classmethod
    def capsules(
        cls,
        a: ArrayLike,
        b: ArrayLike,
        radii: ArrayLike,
        *,
        transform: ArrayLike | None = None,
        mask: int = ALL_BITS,
        world: int | None = None,
    ) -> Object:
        """Capsules: all points within a radius of the segment from `a` to `b`.

        A length or a radius may be 0. The arrays broadcast.
        """
        arrays = flatten("capsules", {"a": a, "b": b, "radii": radii})
        return cls._of("capsules", arrays, transform, mask, world)

    @classmethod
    def heights(
        cls,
        heights: ArrayLike,
        *,
        transform: ArrayLike | None = None,
        mask: int = ALL_BITS,
        world: int | None = None,
        **options: Unpack[HeightOptions],
    ) -> Object:
        """A mesh through heights of shape (rows, columns), placed as `HeightOptions` say.

        It has a vertex for each cell that has a height, row by row, and its triangles face up.
        """
        return cls._of("mesh", arrays_of("mesh", terrain(heights, options)), transform, mask, world)

    @classmethod
    def from_trimesh(
        cls,
        mesh: Any,
        *,
        transform: ArrayLike | None = None,
        mask: int = ALL_BITS,
        world: int | None = None,
    ) -> Object:
        """A `trimesh.Trimesh`, with the same rows of vertices and faces."""
        return cls.mesh(*_meshes.of_trimesh(mesh), transform=transform, mask=mask, world=world)

    @classmethod
    def from_open3d(
        cls,
        mesh: Any,
        *,
        transform: ArrayLike | None = None,
        mask: int = ALL_BITS,
        world: int | None = None,
    ) -> Object:
        """A `TriangleMesh` of Open3D, legacy or tensor, with the same rows."""
        return cls.mesh(*_meshes.of_open3d(mesh), transform=transform, mask=mask, world=world)

    @classmethod
    def from_pyvista(
        cls,
        mesh: Any,
        *,
        transform: ArrayLike | None = None,
        mask: int = ALL_BITS,
        world: int | None = None,
    ) -> Object:
        """The polygons and strips of a `pyvista.PolyData`, as triangles over the same points.

        A result's `element` is the index of the cell. Vertices and lines are left out.
        """
        points, faces, cells = _meshes.of_pyvista(mesh)
        new = cls.mesh(points, faces, transform=transform, mask=mask, world=world)
        new._label = Label(elements=frozen(cells, (-1,)))
        return new

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        radius: float | None = None,
        columns: Iterable[str] | None = None,
        transform: ArrayLike | None = None,
        mask: int = ALL_BITS,
        world: int | None = None,
    ) -> Object:
        """The geometry in a file: a mesh, a molecule, a height grid, a point cloud or a table.

        Args:
            path: The file.
            radius: Makes spheres of a point cloud, or of a table of points.
            columns: The names of a table's columns to read, such as `["east", "north", "z", "r"]`.
            transform: As for every constructor, and so are `mask` and `world`.

        Raises:
            OSError: If the file cannot be read.
            ValueError: If its content is bad. The message names the place.

        Warns:
            FileWarning: If a guess about the file is doubtful, or something was left out.
        """
        model = _files.read_model(path, radius, columns)
        return cls._of(model[0], arrays_of(*model), transform, mask, world)

    @classmethod
    def load_parts(
        cls,
        path: str | os.PathLike[str],
        *,
        radius: float | None = None,
        columns: Iterable[str] | None = None,
    ) -> list[Object]:
        """As `load`, with a named object for each OBJ object or group, STL solid, glTF node or chain.

        A glTF mesh that is used several times is one object, with an instance for each use.
        """
        parts = []
        for model, (name, names, elements), poses in _files.read_parts(path, radius, columns):
            part = cls._of(model[0], arrays_of(*model), None, ALL_BITS, None)
            part = part.instances(poses.reshape(-1, 3, 4)) if names else part
            part._label = Label(name, tuple(names), frozen(elements.view(np.int32), (-1,)))
            parts.append(part)
        return parts

    def named(self, name: str, instances: Iterable[str] = ()) -> Object:
        """This object with a name, and perhaps one for each instance, in place of any that it has.

        Results give those as `name`.
        """
        is_list = isinstance(instances, Iterable) and not isinstance(instances, str)
        names = tuple(instances) if is_list else ()
        if not is_list or not all(isinstance(it, str) for it in (name, *names)):
            raise TypeError("`name` must be a str, and `instances` a list of them")
        if names and len(names) != (count := 0 if self.poses is None else len(self.poses)):
            raise ValueError(f"`instances` has {len(names)} names, but the object {count} poses")
        new = self._changed({})
        # NumPy's strings would tie a pickle to NumPy.
        new._label = Label(str(name), tuple(map(str, names)), self._label.elements)
        return new

    def instances(
        self, poses: ArrayLike, masks: ArrayLike | None = None, worlds: ArrayLike | None = None
    ) -> Object:
        """This object once for each pose, in place of any instances that it has. It is stored once.

        Each instance decides exactly as a copy with that pose as its `transform` would. The
        object's own transform is applied first. Results name an instance by its row.

        Args:
            poses: Affine matrices, of shape (..., 4, 4) or (..., 3, 4).
            masks: Bits for each instance, which are ANDed with the object's.
            worlds: A world for each instance, in place of the object's.
        """
        options = {"masks": masks, "worlds": worlds}
        given = {"poses": poses} | {name: it for name, it in options.items() if it is not None}
        new = self._of(self._kind, self._arrays, self._transform, self._mask, self._world)
        new._instances, new._label = instances_with({}, given), _without_instance_names(self._label)
        return new

    @property
    def kind(self) -> Kind:
        """The name of the constructor: "mesh", "soup", "spheres", "boxes" or "capsules"."""
        return self._kind

    @property
    def name(self) -> str:
        """The one that its file or `named` has given it. It is empty if it has none."""
        return self._label.name

    @property
    def instance_names(self) -> tuple[str, ...]:
        """Those of its instances, if they have their own. They go if the number of poses changes."""
        return self._label.instances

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

    @property
    def world(self) -> int | None:
        """The object's world, or `None` if it is in all."""
        return self._world

    @property
    def poses(self) -> NDArray[np.floating[Any]] | None:
        """The read-only poses of its instances, of shape (n, 4, 4) or (n, 3, 4), if it has any."""
        return self._instances.get("poses")

    @property
    def instance_masks(self) -> NDArray[np.uint32] | None:
        """The read-only masks of its instances, if they have their own."""
        return self._instances.get("masks")

    @property
    def instance_worlds(self) -> NDArray[np.uint32] | None:
        """The read-only worlds of its instances, if they have their own."""
        return self._instances.get("worlds")

    def _changed(self, changes: Mapping[str, Any]) -> Object:
        """This object with other numbers, for as many primitives."""
        given = dict(changes)
        transform, mask = given.pop("transform", self._transform), given.pop("mask", self._mask)
        world = given.pop("world", self._world)
        posing: dict[str, Any] = {
            name: given.pop(name) for name in ("poses", "masks", "worlds") if name in given
        }
        if posing and not self._instances:
            raise TypeError(f"an object without instances has no `{next(iter(posing))}` to update")
        arrays = dict(self._arrays)
        for name, value in given.items():
            if name not in arrays or name == "faces":
                raise TypeError(f"an object of kind {self._kind!r} has no `{name}` to update")
            row, shape = ROWS[self._kind][name], arrays[name].shape
            array = reals(name, value, row)
            if array.shape == row and self._kind in ("spheres", "boxes", "capsules"):
                array = np.broadcast_to(array, shape)
            if (rows := len(array.reshape(-1, *row))) != shape[0]:
                raise ValueError(f"`{name}` has {rows} rows, but {shape[0]} are expected")
            arrays[name] = frozen(array, shape)
        new = self._of(self._kind, arrays, transform, mask, world)
        new._instances = instances_with(self._instances, posing) if posing else self._instances
        is_counted = len(self._label.instances) == len(new._instances.get("poses", ()))
        new._label = self._label if is_counted else _without_instance_names(self._label)
        return new

    def __getstate__(self) -> dict[str, Any]:
        name, names, elements = self._label
        packed = None if elements is None else _saved.pack(elements)
        return _saved.stamp(
            kind=self._kind,
            arrays={name: _saved.pack(array) for name, array in self._arrays.items()},
            transform=None if self._transform is None else self._transform.tolist(),
            mask=self._mask,
            world=self._world,
            instances={name: _saved.pack(array) for name, array in self._instances.items()},
            label=None if self._label is NO_LABEL else (name, names, packed),
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        _saved.check(state)
        arrays = {name: _saved.unpack(packed) for name, packed in state["arrays"].items()}
        kind, options = state["kind"], (state["transform"], state["mask"], state.get("world"))
        whole = self._of(kind, flatten(kind, arrays), *options)
        if packed := state.get("instances"):
            whole = whole.instances(**{name: _saved.unpack(it) for name, it in packed.items()})
        if label := state.get("label"):
            name, names, elements = label
            whole._label = Label(name, names, None if elements is None else _saved.unpack(elements))
        for name in Object.__slots__:
            setattr(self, name, getattr(whole, name))

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in self._arrays.items())
        instances = "" if self.poses is None else f"; {len(self.poses)} instances"
        name = f" {self.name!r}" if self.name else ""
        return f"<Object.{self._kind}{name}: {shapes}{instances}>"
