"""The types of the queries' options."""

from typing import TYPE_CHECKING, Literal, TypedDict

from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from ._mover_mesh import MoverMesh

BackendName = Literal["auto", "scalar", "simd", "gpu"]
FillRule = Literal["even-odd", "nonzero"]
Sides = Literal["both", "front", "back"]


class RayOptions(TypedDict, total=False):
    """The keywords that every ray query takes. Arrays broadcast with the rays.

    Attributes:
        ends: In place of `directions`: makes segments, with `t` from 0 to 1.
        tmin: Keeps hits with `t >= tmin`. It must not be negative; by default it is 0.
        tmax: Keeps hits with `t <= tmax`. By default it is infinite, or 1 for segments.
        sides: Keeps "both" sides (the default), or only "front" or "back" hits.
        solid: Whether a ray that starts in a sphere or box hits it there, and not where it leaves.
        masks: A ray sees the objects whose mask shares one of 32 bits with its own.
        ignore: A primitive that the ray does not see, or -1; such as an earlier `hits.primitive`.
        ignore_object: That primitive's object, in a scene of several.
    """

    ends: ArrayLike | None
    tmin: ArrayLike | None
    tmax: ArrayLike | None
    sides: Sides
    solid: bool
    masks: ArrayLike | None
    ignore: ArrayLike | None
    ignore_object: ArrayLike | None


class MoverOptions(TypedDict, total=False):
    """The keywords of every query of movers. Give one of the first three. Arrays broadcast.

    Attributes:
        radius: Makes the movers spheres. It must be positive.
        half_extents: Makes them axis-aligned boxes. Of shape (..., 3), and positive.
        mesh: Makes them copies of this mesh, each with its position added to the vertices.
        rotations: Turns each mesh about its own origin, by a quaternion (x, y, z, w). That costs
            time for every face of every row, so prefer `MoverMesh.posed` for one pose.
        sides: Keeps all triangles ("both", the default), or those whose "front" or "back" the
            motion opposes.
        masks: A mover meets the objects whose mask shares one of 32 bits with its own.
        ignore: A primitive that the mover does not meet, such as its own, or -1.
        ignore_object: That primitive's object, in a scene of several.
    """

    radius: ArrayLike | None
    half_extents: ArrayLike | None
    mesh: "MoverMesh | None"
    rotations: ArrayLike | None
    sides: Sides
    masks: ArrayLike | None
    ignore: ArrayLike | None
    ignore_object: ArrayLike | None
