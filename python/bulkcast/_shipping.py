"""Gets a scene to each of Dask's workers once, and builds it there once."""

from __future__ import annotations

import pickle
import threading
import uuid
from typing import Any

from distributed import WorkerPlugin, get_worker

from ._scene import Scene


class Parcel(WorkerPlugin):
    """A pickled scene, which the first task to need it builds. The scheduler never does.

    As a plugin, the scheduler keeps it, and gives it to every worker that joins or restarts.
    """

    def __init__(self, scene: Scene) -> None:
        self.__setstate__((f"bulkcast-scene-{uuid.uuid4().hex}", pickle.dumps(scene)))

    def __getstate__(self) -> tuple[str, bytes]:
        return self.name, self._pickled

    def __setstate__(self, state: tuple[str, bytes]) -> None:
        self.name, self._pickled = state
        self._lock = threading.Lock()
        self._scene: Scene | None = None

    def open(self) -> Scene:
        """The scene."""
        with self._lock:
            if self._scene is None:
                self._scene = pickle.loads(self._pickled)
            return self._scene


def scene_of(handle: Parcel | str) -> Scene:
    """The scene in a parcel, or in the one of that name on this worker."""
    if isinstance(handle, Parcel):
        return handle.open()
    try:
        parcel: Any = get_worker().plugins[handle]
    except (KeyError, ValueError):
        raise RuntimeError(
            "the scene is not here: compute a DaskScene's results before it is closed, "
            "and on the client that it was made with"
        ) from None
    return scene_of(parcel)
