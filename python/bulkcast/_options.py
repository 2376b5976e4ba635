"""The types of the queries' options."""

from typing import TYPE_CHECKING, Literal, TypedDict

from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from ._mover_mesh import MoverMesh

# The others name an adapter, as "gpu:1" does.
BackendName = Literal["auto", "scalar", "simd", "gpu"] | str
FillRule = Literal["even-odd", "nonzero", "winding"]
Sides = Literal["both", "front", "back"]


class Visibility(TypedDict, total=False):
    """The keywords that say what each point, ray or mover sees. Arrays broadcast with the rows.

    Attributes:
        masks: A row sees the objects and instances whose mask shares one of 32 bits with its own.
        worlds: A row sees its own world, and what is in all. A scene that has worlds needs this.
        ignore: A primitive that the row does not see, or -1; such as an earlier `hits.primitive`.
        ignore_object: That primitive's object, in a scene of several. Without `ignore`, the row
            sees nothing of this object. -1 hides nothing.
        ignore_instance: The instance of that primitive or object. -1 stands for all.
    """

    masks: ArrayLike | None
    worlds: ArrayLike | None
    ignore: ArrayLike | None
    ignore_object: ArrayLike | None
    ignore_instance: ArrayLike | None


class PointOptions(Visibility, total=False):
    """The keywords of every query of points, rays or movers: those of `Visibility`, and one more.

    Attributes:
        skip_invalid: Whether a row with a NaN, a masked entry or an infinity where none is allowed
            gets an empty answer, and counts in the report's `skipped`. Otherwise it is a `RowError`.
    """

    skip_invalid: bool


class ExposureOptions(PointOptions, total=False):
    """The keywords that say which hits a ray keeps, with those of `PointOptions`. Arrays broadcast.

    Attributes:
        tmin: Keeps hits with `t >= tmin`. It must not be negative; by default it is 0.
        tmax: Keeps hits with `t <= tmax`. By default it is infinite, or 1 for segments.
        sides: Keeps "both" sides (the default), or only "front" or "back" hits.
        solid: Whether a ray that starts in a sphere, box or capsule hits it there, and not where
            it leaves.
        start_on_surface: Passes through the surface that the ray starts on: all that is within
            this distance of its origin. `True` allows for the rounding of a computed point.
        end_on_surface: Likewise at a segment's end.
    """

    tmin: ArrayLike | None
    tmax: ArrayLike | None
    sides: Sides
    solid: bool
    start_on_surface: ArrayLike | None
    end_on_surface: ArrayLike | None


class RayOptions(ExposureOptions, total=False):
    """The keywords that every ray query takes, with those of `ExposureOptions`. Arrays broadcast.

    Attributes:
        ends: In place of `directions`: makes segments, with `t` from 0 to 1.
    """

    ends: ArrayLike | None


class ScanOptions(Visibility, total=False):
    """The keywords of a scan. Those of `Visibility` have a value for each pose, or one for all.

    Attributes:
        tmin: As in `RayOptions`, but one number, which has no say in the results' type.
        tmax: Likewise.
        start_on_surface: As in `RayOptions`, but one value.
        sides: As in `RayOptions`.
        solid: As in `RayOptions`.
    """

    tmin: float | None
    tmax: float | None
    start_on_surface: bool | float | None
    sides: Sides
    solid: bool


class MoverOptions(PointOptions, total=False):
    """The keywords of every query of movers, with those of `PointOptions`. Arrays broadcast.

    Give one of `radius`, `half_extents` and `mesh`.

    Attributes:
        radius: Makes the movers spheres. It must be positive.
        half_axis: With `radius`, makes them capsules, each around the segment from its position
            less this to its position plus this. Of shape (..., 3). It may be zero.
        half_extents: Makes them axis-aligned boxes. Of shape (..., 3), and positive.
        mesh: Makes them copies of this mesh, each with its position added to the vertices.
        rotations: Turns each mesh about its own origin, by a quaternion (x, y, z, w). For one
            pose, `MoverMesh.posed` is quicker.
        sides: Keeps all triangles ("both", the default), or those whose "front" or "back" the
            motion opposes.
    """

    radius: ArrayLike | None
    half_axis: ArrayLike | None
    half_extents: ArrayLike | None
    mesh: "MoverMesh | None"
    rotations: ArrayLike | None
    sides: Sides
