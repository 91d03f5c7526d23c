"""What every layer assumes of arrays: how tensors become them, and what counts as white."""

from typing import Any

import numpy as np

from salmark.errors import SalmarkError


def as_array(values: Any) -> np.ndarray:
    """Return a NumPy array for an array, a nested list or a torch tensor, without importing torch.

    The result may share memory with `values`, so it must not be written to.
    """
    if hasattr(values, "detach"):
        if str(values.layout) != "torch.strided":
            raise SalmarkError(f"A tensor is sparse or otherwise packed ({values.layout}). Pass its .to_dense().")
        values = values.detach().cpu()
        # NumPy has no bfloat16.
        if values.is_floating_point() and values.element_size() < 4:
            values = values.float()
        return values.numpy()
    return np.asarray(values)


def full_scale(values: np.ndarray) -> float:
    """The value that stands for 1 in an array of this type."""
    return float(256**values.itemsize - 1) if values.dtype.kind == "u" else 1.0


def frozen(values: np.ndarray) -> np.ndarray:
    """A contiguous read-only view: kernels cannot change it, and compile once for each element type."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


def words_of(flat: np.ndarray) -> np.ndarray:
    """Its entries, cut to a multiple of eight, as 64-bit words."""
    words = flat[: flat.size // 8 * 8].view(np.uint64)
    words = words if words.flags.aligned else words.copy()
    words.flags.writeable = False
    return words


def aligned_zeros(size: int, dtype: type = np.float32) -> np.ndarray:
    """Zeros that start on a line of the cache, which the widest instructions read twice as fast."""
    zeros: np.ndarray = np.zeros(size + 64, dtype)
    start = -zeros.ctypes.data % 64 // zeros.itemsize
    return zeros[start : start + size]
