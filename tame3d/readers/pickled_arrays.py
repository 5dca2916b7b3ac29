"""Read a `.npy` file of pickled dicts without importing or calling anything that it names."""

import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from tame3d.errors import InputError
from tame3d.readers.limits import require_readable_size

MAX_BYTES = 5_000_000  # the largest of Transcrib3D's files has about 60,000


class _Placeholder:
    """Record the arguments and state of an array or a dtype, so that nothing is allocated."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


def _read_scalar(dtype: _Placeholder, raw: bytes) -> object:
    code, byte_order = dtype.arguments[0], dtype.state[1]
    return np.frombuffer(raw, byte_order + code).item()


_ALLOWED = {
    "numpy.ndarray": _Placeholder,
    "numpy.dtype": _Placeholder,
    "numpy.core.multiarray._reconstruct": _Placeholder,
    "numpy.core.multiarray.scalar": _read_scalar,
}


# The pure-Python unpickler: the C one allocates whatever memo size a file declares.
class _Unpickler(pickle._Unpickler):
    def find_class(self, module: str, name: str) -> object:
        if allowed := _ALLOWED.get(f"{module.replace('._core.', '.core.')}.{name}"):
            return allowed
        raise pickle.UnpicklingError(f"it names {module}.{name}, which is not allowed")


def read_pickled_array(path: Path) -> list[Any]:
    """Return the items of a one-dimensional object array, as dicts, lists, text and numbers."""
    require_readable_size(path, MAX_BYTES)
    file = io.BytesIO(path.read_bytes())
    try:
        np.lib.format.read_magic(file)
        np.lib.format.read_array_header_1_0(file)
        match _Unpickler(file).load():
            case _Placeholder(state=[*_, list(items)]):
                return items
        raise ValueError("it holds something else")
    except Exception as error:  # pickle documents no complete list of what bad data raises
        raise InputError(f"{path} is not a plain array of objects: {error!s:.200}") from error
