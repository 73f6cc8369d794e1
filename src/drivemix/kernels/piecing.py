"""Bottom-up cutting of a series into pieces that a few principal axes describe well."""

import numpy as np

from drivemix.arrays import Floats, Ints
from drivemix.kernels.jit import kernel

NOISE = 1e-9
"""Variance below this fraction of the whole is round-off."""


@kernel
def scatter(series: Floats, start: int, end: int) -> Floats:
    """The sum of outer products of rows `start` to `end` about their mean."""
    signals = series.shape[1]
    sums, products = np.zeros(signals), np.zeros((signals, signals))
    for step in range(start, end):
        for a in range(signals):
            # Counting from the first row keeps a constant signal's variance at exactly zero.
            offset = series[step, a] - series[start, a]
            sums[a] += offset
            for b in range(signals):
                products[a, b] += offset * (series[step, b] - series[start, b])
    for a in range(signals):
        for b in range(signals):
            products[a, b] -= sums[a] * sums[b] / (end - start)
    return products


@kernel
def _residual(series: Floats, start: int, end: int, components: int) -> float:
    """The mean squared distance of these rows from their leading principal axes."""
    variances = np.linalg.eigvalsh(scatter(series, start, end))
    rest = 0.0
    for axis in range(len(variances) - components):
        rest += variances[axis]
    return rest / (end - start) if rest > NOISE * variances[-1] else 0.0


@kernel
def merge_pieces(series: Floats, cuts: Ints, pieces: int, components: int) -> Ints:
    """Join the two neighbours whose union has the least residual, until `pieces` are left.

    Piece i is `series[cuts[i] : cuts[i + 1]]`. `cuts` is overwritten, and its head returned.
    """
    count = len(cuts) - 1
    costs = np.zeros(count)
    stale_from, stale_to = 0, count
    while count > pieces:
        for i in range(stale_from, min(stale_to, count - 1)):
            costs[i] = _residual(series, cuts[i], cuts[i + 2], components)
        best = 0
        for i in range(count - 1):
            if costs[i] < costs[best] * (1 - NOISE):
                best = i
        count -= 1
        for i in range(best + 1, count + 1):
            cuts[i], costs[i - 1] = cuts[i + 1], costs[i]
        stale_from, stale_to = max(best - 1, 0), best + 1
    return cuts[: count + 1]
