"""What can be asked of shapes that move in a scene."""

from __future__ import annotations

from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from . import _native
from ._arrays import ALL_BITS, Flags, exactly, integer
from ._impacts import Impacts, Moves, Overlaps, Pushes, Walks
from ._options import MoverOptions
from ._skipping import mover_call

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _distances(skin: float, least_move: float) -> tuple[float, float]:
    return float(exactly("skin", skin, ())), float(exactly("least_move", least_move, ()))


class Sweeps:
    """The queries of a `Scene` that take movers."""

    _built: _native.Scene

    def sweep(
        self, positions: ArrayLike, to: ArrayLike, **options: Unpack[MoverOptions]
    ) -> Impacts:
        """Moves each mover in a straight line, and finds what its interior meets first.

        No step is too long and no wall too thin. Touching is not a hit, so a mover can rest on a
        floor and slide along it; pushing into it is a hit at 0.

        Args:
            positions: Where the movers start, of shape (..., 3).
            to: Where they are bound.
            **options: One of `radius` (with `half_axis` for capsules), `half_extents` and `mesh`;
                and `rotations`, `sides`, `masks`, `worlds`, `ignore`, `ignore_object` and
                `ignore_instance`. See `MoverOptions`.
        """
        return Impacts(_native.sweep(self._built, *mover_call(positions, to, options)))

    def overlaps(self, positions: ArrayLike, **options: Unpack[MoverOptions]) -> Flags:
        """Whether each mover's interior meets a primitive where it stands.

        Touching is no overlap, and nor is lying wholly within a mesh. `sides` does not apply.
        """
        overlapped: Flags = _native.overlaps(self._built, mover_call(positions, None, options)[0])[
            "overlapped"
        ]
        return overlapped

    def overlapping(self, positions: ArrayLike, **options: Unpack[MoverOptions]) -> Overlaps:
        """The primitives that each sphere, box or capsule `overlaps`, with the way out of each."""
        return Overlaps(_native.overlapping(self._built, mover_call(positions, None, options)[0]))

    def move_to(
        self,
        positions: ArrayLike,
        to: ArrayLike,
        *,
        skin: float = 0.0,
        least_move: float = 0.0,
        **options: Unpack[MoverOptions],
    ) -> Moves:
        """Moves each mover straight towards `to`, as far as it can go.

        One that starts free ends free. One that starts overlapping stays, unless `sides` lets it
        leave; see also `push_out`.

        Args:
            positions: Where the movers start, of shape (..., 3).
            to: Where they are bound.
            skin: Stops a mover this far from what it would hit. None is needed to keep it free.
            least_move: Leaves a mover where it is if it would end nearer than this to its start.
            **options: As for `sweep`.
        """
        distances = _distances(skin, least_move)
        return Moves(
            _native.travel(self._built, *mover_call(positions, to, options), *distances, None)
        )

    def slide(
        self,
        positions: ArrayLike,
        to: ArrayLike,
        *,
        skin: float = 0.0,
        least_move: float = 0.0,
        max_slides: int = _native.DEFAULT_MAX_SLIDES,
        **options: Unpack[MoverOptions],
    ) -> Moves:
        """As `move_to`, but spends the rest of each motion along what the mover touches.

        A slide turns at up to `max_slides` contacts. Movers do not meet each other.
        """
        distances = _distances(skin, least_move)
        count = integer("max_slides", max_slides, 0, ALL_BITS)
        return Moves(
            _native.travel(self._built, *mover_call(positions, to, options), *distances, count)
        )

    def push_out(self, positions: ArrayLike, **options: Unpack[MoverOptions]) -> Pushes:
        """Finds a near position for each sphere, box or capsule at which it overlaps nothing.

        That it is free is exact. The search is bounded, so it need not find the nearest, or any.
        """
        return Pushes(_native.push_out(self._built, mover_call(positions, None, options)[0]))

    def walk(
        self,
        positions: ArrayLike,
        to: ArrayLike,
        *,
        up: ArrayLike = (0.0, 0.0, 1.0),
        max_slope: float = 45.0,
        step_height: float = 0.0,
        snap_distance: float = 0.0,
        skin: float = 0.0,
        **options: Unpack[MoverOptions],
    ) -> Walks:
        """Moves each sphere, box or capsule as a character: along the ground and up low steps.

        A mover that starts overlapping is pushed out first. Nothing is kept from one call to the
        next, and movers do not meet each other.

        Args:
            positions: Where the movers start, of shape (..., 3).
            to: Where they are bound. The part of the motion along `up` is a jump or a fall, so add
                gravity to it.
            up: The direction against gravity, for all movers. It may have any length but zero.
            max_slope: The steepest ground, from 0 to 90 degrees. Anything steeper is a wall.
            step_height: The highest step that a mover on the ground climbs.
            snap_distance: A mover that was on the ground, and does not jump, is put back on ground
                that is at most this far below it.
            skin: As for `move_to`.
            **options: As for `sweep`, without `mesh` and `rotations`.
        """
        given = {"max_slope": max_slope, "step_height": step_height}
        given |= {"snap_distance": snap_distance, "skin": skin}
        settings = [float(exactly(name, it, ())) for name, it in given.items()]
        direction = exactly("up", up, (3,)).tolist()
        return Walks(
            _native.walk(self._built, *mover_call(positions, to, options), direction, settings)
        )
