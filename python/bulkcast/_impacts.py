"""What queries of movers return. Arrays have the query's leading shape, unless they are flat."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Flags, Indices, Reals
from ._results import Named, Result, offsets_of, owners_of


class PairImpacts(Result):
    """An impact or a miss for each mover.

    Attributes:
        hit: Whether its interior meets something on the way.
        t: The share of the motion before that, never later than the true one. Infinite for a miss.
        overlapped: Whether it does so from the start. Then `t` is 0.
        point: Where they touch, with a last axis of 3. NaN for a miss.
        normal: The unit normal there, from the obstacle to the mover. NaN for a miss.
        face: A box's face, from 0 to 5 for -x, +x, -y, +y, -z and +z. -1 unless one was hit.
    """

    hit: Flags
    t: Reals
    overlapped: Flags
    point: Reals
    normal: Reals
    face: NDArray[np.int8]


class Impacts(PairImpacts, Named):
    """`PairImpacts` with a scene, and what was hit: `object`, `instance` and `primitive`."""


class Corners(Result):
    """Points along each mover's path, in order, as flat rows. Movers are numbered in C order.

    Attributes:
        point: The points, of shape (n, 3).
        count: How many each mover has, in the shape of the movers.
        offsets: Those of mover `i` are the rows `offsets[i]:offsets[i + 1]`.
        mover: The number of each row's mover.
    """

    point: Reals
    count: Indices
    offsets: NDArray[np.int64]
    mover: NDArray[np.int64]

    def _derive(self, name: str) -> dict[str, Any]:
        if name == "offsets":
            return {name: offsets_of(self.count)}
        if name == "mover":
            return {name: owners_of(self.count)}
        return super()._derive(name)


class Touches(Corners, Named):
    """What stopped or turned each mover, laid out as `Corners`: `object`, `instance`, `primitive`.

    Attributes:
        point: Where the two touch.
        normal: The unit normal, from the obstacle to the mover.
    """

    normal: Reals


class Moves(Impacts):
    """Where each mover ends. The columns of `Impacts` are those of the straight way to its target.

    All but the report is the same on every backend, bit for bit.

    Attributes:
        end: Where it ends, with a last axis of 3. It can be the next step's `positions`.
        exhausted: Whether a slide was cut short by `max_slides`, or by dozens of planes at once.
        contacts: What stopped or turned it.
        corners: The points of its path between its start and its end.
    """

    end: Reals
    exhausted: Flags
    contacts: Touches
    corners: Corners

    def __init__(self, columns: dict[str, Any]) -> None:
        super().__init__(columns)
        for name, kind in (("contact", Touches), ("corner", Corners)):
            shared = {"count": columns.pop(f"_{name}_count"), "_report": self._report}
            if self._labels:
                shared["_labels"] = self._labels
            columns[f"{name}s"] = kind(columns[f"{name}s"] | shared)


class Pushes(Result):
    """Where each mover is after being pushed out. If neither flag is set, it overlapped nothing.

    Attributes:
        end: Where it is, with a last axis of 3.
        freed: Whether it was moved to where it overlaps nothing.
        stuck: Whether no such place was found, so that it stays.
    """

    end: Reals
    freed: Flags
    stuck: Flags
