"""What queries of movers return. Arrays have the query's leading shape, unless they are flat."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Flags, Indices, Reals
from ._columns import Lists, Result
from ._results import Named, Nearby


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
    _LEADING = "hit"


class Impacts(PairImpacts, Named):
    """`PairImpacts` with a scene, and what was hit: `object`, `instance` and `primitive`."""


class Overlaps(Nearby):
    """The primitives that each mover overlaps, laid out as `Nearby`: `row` numbers the movers.

    Attributes:
        depth: How far the mover has to go to leave this primitive. It is positive.
        normal: The unit direction of that shortest way out, of shape (n, 3).
    """

    depth: Reals
    normal: Reals


class Corners(Lists):
    """Points along each mover's path, in order, as flat rows. Movers are numbered in C order.

    Attributes:
        point: The points, of shape (n, 3).
        count: How many each mover has, in the shape of the movers.
        offsets: Those of mover `i` are the rows `offsets[i]:offsets[i + 1]`.
        mover: The number of each row's mover.
    """

    point: Reals
    mover: NDArray[np.int64]
    _OWNER = _LEADING = "mover"


class Touches(Corners, Named):
    """What stopped or turned each mover, laid out as `Corners`: `object`, `instance`, `primitive`.

    Attributes:
        point: Where the two touch.
        normal: The unit normal, from the obstacle to the mover.
    """

    normal: Reals


def _nest(result: Result, name: str, kind: type[Corners]) -> None:
    """Turns the flat columns of a result's contacts or corners into a result of their own."""
    columns = vars(result)
    shared = {"count": columns.pop(f"_{name}_count"), "_report": result._report}
    if result._labels:
        shared["_labels"] = result._labels
    columns[f"{name}s"] = kind(columns[f"{name}s"] | shared)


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
        _nest(self, "contact", Touches)
        _nest(self, "corner", Corners)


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
    _LEADING = "stuck"


class Walks(Result):
    """Where each walker ends, what it stands on there, and what it bumped into.

    All but the report is the same on every backend, bit for bit.

    Attributes:
        end: Where it ends, with a last axis of 3. It can be the next step's `positions`.
        grounded: Whether it stands on anything.
        ground_object: The object that it stands on, or -1.
        ground_instance: That object's instance, or -1.
        ground_primitive: The primitive, or -1.
        ground_name: The name of the instance or object, as in `Hits`.
        ground_element: The file's own polygon or atom for `ground_primitive`.
        ground_point: Where the two touch, with a last axis of 3. NaN in the air.
        ground_normal: The ground's unit normal: a face's, even on its edge. NaN in the air.
        freed: Whether it started overlapping, and was pushed out first.
        stuck: Whether it started overlapping and could not be, so that it stays.
        contacts: The walls, ceilings and steep slopes that it bumped into, each once. A step that
            it climbed is none of them.
    """

    end: Reals
    grounded: Flags
    ground_object: Indices
    ground_instance: Indices
    ground_primitive: Indices
    ground_name: NDArray[Any]
    ground_element: Indices
    ground_point: Reals
    ground_normal: Reals
    freed: Flags
    stuck: Flags
    contacts: Touches
    _LABELLED = ("ground_name", "ground_element")
    _LEADING = "stuck"

    def __init__(self, columns: dict[str, Any]) -> None:
        super().__init__(columns)
        _nest(self, "contact", Touches)

    def _derive(self, name: str) -> dict[str, Any]:
        if name == "ground_name":
            return {name: self._names(self.ground_object, self.ground_instance)}
        if name == "ground_element":
            return {name: self._elements(self.ground_object, self.ground_primitive)}
        return super()._derive(name)
