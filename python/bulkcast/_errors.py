"""The package's own exceptions and warnings."""


class RowError(ValueError):
    """An array holds a bad value.

    Attributes:
        argument: The array's name.
        index: Its lowest bad row, with a number for each of its leading axes.
        problem: What is wrong there.
        object: In a scene of several objects, the one that the array belongs to.
    """

    def __init__(
        self, argument: str, index: "list[int] | tuple[int, ...]", problem: str, object: int | None
    ) -> None:
        self.argument, self.problem, self.object = argument, problem, object
        self.index = tuple(map(int, index))
        super().__init__(argument, self.index, problem, object)

    def __str__(self) -> str:
        owner = "" if self.object is None else f"object {self.object}: "
        row = self.index if len(self.index) > 1 else sum(self.index)
        return f"{owner}`{self.argument}` row {row}: {self.problem}"


class BackendError(RuntimeError):
    """A backend cannot run on this machine or in this process, lacks a query, or has failed."""


class OpenMeshWarning(UserWarning):
    """An answer depends on the inside of a mesh that is not closed."""


class OrientationWarning(UserWarning):
    """An answer depends on the winding number of a mesh that is not oriented consistently."""


class SelfHitWarning(UserWarning):
    """Many rays hit the very surface that they start or end on."""


class FileWarning(UserWarning):
    """A file was read, but a guess about it is doubtful, or something in it was left out."""
