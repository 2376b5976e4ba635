"""The types of the queries' options."""

from typing import Literal, TypedDict

from numpy.typing import ArrayLike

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
