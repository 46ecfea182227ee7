"""Small, medium and large tongues (Eq. 3 and 4)."""

from collections.abc import Sequence

import numpy as np

SIZES = ("small", "medium", "large")


def strata(areas: Sequence[float | np.integer]) -> np.ndarray:
    """Each area's index in SIZES, which cut the range of the areas into equal parts."""
    values = np.array(areas, float)
    if not len(values):
        return np.zeros(0, int)
    return np.digitize(values, np.linspace(values.min(), values.max(), len(SIZES) + 1)[1:-1])
