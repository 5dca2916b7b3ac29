"""Reading probabilities so that their floating-point type does not matter."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_SIGNIFICANT_DIGITS = 7


def round_to_single(values: ArrayLike) -> NDArray[np.float64]:
    """Round to single precision, and then to the 7 significant digits that it holds.

    A float32 0.9 is 0.89999998. As a threshold, it would accept every float64 0.9, though the
    calibration counted on rejecting them. After this rounding both are 0.9.
    """
    array = np.asarray(values)
    if array.dtype == np.float16:
        array = array.astype(str)  # the shortest decimal that gives each value
    single = array.astype(np.float32).astype(np.float64)
    magnitude = np.floor(np.log10(np.abs(np.nan_to_num(single)).clip(1e-15, 1e6)))
    scale = 10.0 ** (_SIGNIFICANT_DIGITS - 1 - magnitude)
    return np.asarray(np.round(single * scale) / scale)
