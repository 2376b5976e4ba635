"""Rays and movers against primitives, row by row."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from . import _native
from ._arrays import reals
from ._impacts import PairImpacts
from ._options import BackendName, MoverOptions, RayOptions
from ._results import Contacts
from ._skipping import mover_call, ray_call, unmasked

if TYPE_CHECKING:
    from typing_extensions import Unpack

ARRAYS = {
    "triangles": ("triangles",),
    "spheres": ("centers", "radii"),
    "boxes": ("lo", "hi"),
    "capsules": ("a", "b", "radii"),
}


def pairs(
    origins: ArrayLike,
    directions: ArrayLike | None = None,
    *,
    triangles: ArrayLike | None = None,
    spheres: tuple[ArrayLike, ArrayLike] | None = None,
    boxes: tuple[ArrayLike, ArrayLike] | None = None,
    capsules: tuple[ArrayLike, ArrayLike, ArrayLike] | None = None,
    details: bool = True,
    backend: BackendName = "auto",
    **options: Unpack[RayOptions],
) -> Contacts:
    """The first hit of each ray on its own primitive, with no scene.

    Rays and primitives broadcast, so `origins[:, None]` tests every ray against every primitive.

    Args:
        origins: Where the rays start, of shape (..., 3).
        directions: Where they point.
        triangles: Corners, of shape (..., 3, 3). Give this or one of the next three.
        spheres: `(centers, radii)`.
        boxes: `(lo, hi)`.
        capsules: `(a, b, radii)`.
        details: Whether to compute `point`, `normal`, `uv` and `face`, which takes several times
            as long as the rest.
        backend: As for `Scene`.
        **options: `ends`, `tmin`, `tmax`, `sides`, `solid`, `start_on_surface` and
            `end_on_surface`; see `RayOptions`.
    """
    kind, arrays = _targets(triangles, spheres, boxes, capsules, options)
    call = ray_call(origins, directions, options)
    return Contacts(_native.pairs(call, (kind, arrays, backend), details))


def sweep_pairs(
    positions: ArrayLike,
    to: ArrayLike,
    *,
    triangles: ArrayLike | None = None,
    spheres: tuple[ArrayLike, ArrayLike] | None = None,
    boxes: tuple[ArrayLike, ArrayLike] | None = None,
    capsules: tuple[ArrayLike, ArrayLike, ArrayLike] | None = None,
    backend: BackendName = "auto",
    **options: Unpack[MoverOptions],
) -> PairImpacts:
    """The sweep of each sphere, box or capsule against its own primitive, with no scene.

    Args:
        positions: Where the movers start, of shape (..., 3).
        to: Where they are bound.
        triangles: Corners, of shape (..., 3, 3). Give this or one of the next three.
        spheres: `(centers, radii)`.
        boxes: `(lo, hi)`.
        capsules: `(a, b, radii)`.
        backend: As for `Scene`.
        **options: `radius` (with `half_axis` for capsules) or `half_extents`, and `sides`; see
            `MoverOptions`.
    """
    kind, arrays = _targets(triangles, spheres, boxes, capsules, options)
    call = mover_call(positions, to, options)
    return PairImpacts(_native.sweep_pairs(*call, (kind, arrays, backend)))


def _targets(
    triangles: ArrayLike | None,
    spheres: tuple[ArrayLike, ArrayLike] | None,
    boxes: tuple[ArrayLike, ArrayLike] | None,
    capsules: tuple[ArrayLike, ArrayLike, ArrayLike] | None,
    options: Mapping[str, Any],
) -> tuple[str, Sequence[ArrayLike]]:
    """The one kind of primitive that is given, and its arrays. Triangles have one for each corner."""
    corners = None if triangles is None else (triangles,)
    kinds: dict[str, Any] = {
        "triangles": corners,
        "spheres": spheres,
        "boxes": boxes,
        "capsules": capsules,
    }
    given = [(kind, arrays) for kind, arrays in kinds.items() if arrays is not None]
    if len(given) != 1:
        raise TypeError("give one of `triangles`, `spheres`, `boxes` and `capsules`")
    kind, arrays = given[0]
    if not isinstance(arrays, tuple | list):
        wanted = "three arrays" if kind == "capsules" else "a pair of arrays"
        raise TypeError(f"`{kind}` must be {wanted}, not {type(arrays).__name__}")
    if options.get("skip_invalid") and len(arrays) == len(ARRAYS[kind]):
        arrays = list(unmasked(dict(zip(ARRAYS[kind], arrays, strict=True))).values())
    if kind == "triangles":
        array = reals("triangles", arrays[0], (3, 3))
        arrays = [array[..., corner, :] for corner in range(3)]
    return kind, arrays
