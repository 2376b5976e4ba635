"""The arrays of other libraries, and NumPy's masked ones."""

from itertools import chain
from typing import Any

import numpy as np

# DLPack's devices whose memory the CPU reads: its own, and that pinned for CUDA or ROCm, or managed.
HOST_DEVICES = (1, 3, 11, 13)


def _from_dlpack(name: str, tensor: Any) -> Any:
    """A view of a tensor on the CPU, or else whatever copy it offers to NumPy."""
    if getattr(tensor, "requires_grad", False):
        raise TypeError(f"`{name}` requires grad, but results have no gradient: pass its detach()")
    if hasattr(tensor, "resolve_neg"):
        # PyTorch can put off a negation, and DLPack would lose it.
        tensor = tensor.resolve_neg()
    problem = "is not on the CPU: copy it there first, as with its cpu()"
    try:
        device = tensor.__dlpack_device__()[0]
        # Some libraries give a member of a plain enumeration.
        if getattr(device, "value", device) in HOST_DEVICES:
            return np.from_dlpack(tensor)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        problem = f"is a tensor that NumPy cannot read: {error}"
    if not hasattr(tensor, "__array__"):
        raise TypeError(f"`{name}` {problem}")
    try:
        return np.asarray(tensor)
    except (RuntimeError, TypeError) as error:
        raise TypeError(f"`{name}` {problem}") from error


def as_array(name: str, value: Any) -> Any:
    """`value` as a plain array, without a copy if it is one of any library. Any mask is dropped."""
    if not isinstance(value, np.ndarray) and hasattr(value, "__dlpack_device__"):
        return _from_dlpack(name, value)
    try:
        return np.asarray(value)
    except ValueError as error:
        raise ValueError(f"`{name}` is not an array: {error}") from None


def _holds_masked(items: Any, depth: int) -> bool:
    """Whether there is a masked array in the first levels of nested lists."""
    for level in range(depth):
        if level:
            items = list(chain.from_iterable(it for it in items if isinstance(it, list | tuple)))
        if any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, items))):
            return True
    return False


def _masks(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_masks(item) for item in value]
    return np.ma.getmaskarray(value)


def mask_of(value: Any, axes: int) -> Any:
    """Which entries are masked, in what makes an array of so many axes. `None` if none is."""
    if isinstance(value, np.ma.MaskedArray):
        return value.mask if np.ma.is_masked(value) else None
    if isinstance(value, list | tuple) and _holds_masked(value, max(1, axes - 1)):
        mask = np.array(_masks(value))
        return mask if mask.any() else None
    return None
