"""Backends, threads and reports."""

from typing import NamedTuple

from . import _native
from ._arrays import integer
from ._columns import Report
from ._errors import BackendError
from ._options import BackendName


class Backend(NamedTuple):
    """A backend that can run here.

    Attributes:
        name: What to pass as `backend`.
        device: Its instruction set or graphics adapter.
        is_software: Whether its driver only emulates a GPU.
    """

    name: BackendName
    device: str
    is_software: bool


def backends() -> list[Backend]:
    """The backends that can run here. This opens the GPU, if there is one."""
    names: list[BackendName] = ["scalar", "simd", "gpu"]
    found = []
    for name in names:
        try:
            found.append(Backend(name, *_native.describe(name)))
        except BackendError:
            continue
    return found


def adapters() -> list[Backend]:
    """The graphics adapters, the best first, under names such as "gpu:0". This loads drivers."""
    return [Backend(f"gpu:{at}", *it) for at, it in enumerate(_native.adapters())]


def set_threads(count: int | None) -> None:
    """Sets how many threads builds and queries use, in the whole process.

    With 1, work stays on the calling thread, except that a load, a large build or a long query may
    have one of its own. `None` restores the default: the environment's `RAYON_NUM_THREADS`, or else one for
    each core.
    """
    _native.set_threads(0 if count is None else integer("count", count, 1, 2**16 - 1))


def get_threads() -> int:
    """How many threads builds and queries use."""
    return _native.get_threads()


def last_report() -> Report | None:
    """How this thread's last query ran; also for those that return a plain array."""
    report = _native.last_report()
    return None if report is None else Report(*report)
